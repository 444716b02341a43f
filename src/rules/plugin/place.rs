//! A skill in its plugin: whether the host finds it, what the root's variable leads to, and what is not copied.

use std::path::Path;

use crate::config::catalogue;
use crate::config::hosts::listed;
use crate::model::{Confidence, Severity};
use crate::parse::script::{Language, Need};
use crate::parse::{path, pattern};
use crate::rules::{Context, Findings};
use crate::skill::plugin::hooks::HOST;
use crate::skill::plugin::paths::ROOT;
use crate::skill::plugin::{Unloaded, below};
use crate::skill::resolve::{Base, Target};
use crate::skill::{ENTRY, Reference, Skill};

pub fn check(context: &Context, out: &mut Findings) {
    not_loaded(context, out);
    let description = context.skill.frontmatter.text("description").unwrap_or_default();
    if context.hosts.contains(&HOST) && !catalogue::rule("plugin-root").words("teaching").occur_in(description) {
        match context.skill.plugin_root() {
            Some(root) => from_the_root(context.skill, root, out),
            None => without_a_plugin(context.skill, out),
        }
    }
    for reference in &context.skill.references {
        if let Some(plugin) = leaves_plugin(context, reference) {
            let (document, written) = (&context.skill.documents[reference.document], &reference.mention.path);
            let at = (document.path.as_str(), document.line_at(reference.mention.span.start));
            let message = format!("`{written}` lies outside the plugin `{plugin}`, and is not copied with it");
            // A pointer to another skill, or to the repository's own pages, is advice.
            let is_pointer =
                matches!(path::file_name(written), ENTRY | "README.md") || path::extension(written).is_empty();
            out.add("outside-plugin", written, at, message)
                .soften_if(is_pointer || reference.document > 0, Severity::Note);
        }
    }
}

fn not_loaded(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let holders = skill.holders().filter(|holder| context.hosts.contains(&holder.host));
    let lost: Vec<_> = holders.clone().filter_map(|holder| Some((holder, holder.unloaded.as_ref()?))).collect();
    let Some((holder, why)) = lost.first() else { return };
    let hosts: Vec<_> = lost.iter().map(|(holder, _)| holder.host).collect();
    let own = below(&skill.found.dir, &holder.root);
    let (severity, remedy) = match why {
        Unloaded::TooDeep { is_on_purpose: true, .. } => {
            (Severity::Note, format!("To ship it, list `./{own}` under `skills`."))
        }
        Unloaded::TooDeep { shelf, .. } => (
            Severity::Error,
            format!(
                "Move it directly into `{shelf}`, or list `./{}` under `skills` in the manifest.",
                path::parent(&own)
            ),
        ),
        Unloaded::AtRoot => {
            (Severity::Warning, "Move it into a folder of `skills`, or list `./` under `skills`.".into())
        }
    };
    let message = format!(
        "`{}` of the plugin `{}` is not loaded by {}: {why}",
        path::join(&own, ENTRY),
        holder.name,
        listed(&hosts)
    );
    out.add("skill-not-loaded", &holder.name, (&skill.found.entry, 1), message)
        .soften_if(true, severity)
        .soften_if(holders.count() > lost.len(), Severity::Warning)
        .remedy(remedy);
}

/// Commands that reach the skill's own scripts through the root of a plugin, where no manifest makes the skill one.
fn without_a_plugin(skill: &Skill, out: &mut Findings) {
    // Outside a whole repository, the manifest may have been left behind.
    let is_all_here = || skill.found.place.boundary.join(".git").exists();
    let own = skill.invocations.iter().filter(|call| matches!(call.resolved.target, Target::Bundled(_)));
    for call in own.filter(|call| call.document == 0 && call.resolved.base == Base::Plugin) {
        let (word, rest) = (call.script_word(skill), &call.resolved.rest);
        if word.text.contains(ROOT) && !word.text.contains(":-") && skill.plugin().is_none() && is_all_here() {
            let message = format!(
                "`{rest}` is reached through `{ROOT}`, but no manifest here makes this skill's folder the root of a plugin"
            );
            // A marketplace in another repository may yet list this folder.
            out.add("plugin-root", rest, (&skill.found.entry, call.line_of(skill, word)), message)
                .soften_if(true, Severity::Warning)
                .confidence(Confidence::Likely)
                .remedy(format!("Write `${{CLAUDE_SKILL_DIR}}/{rest}`, or just `{rest}`."));
        }
    }
}

/// Imports that begin with the name of the plugin's folder. A host installs it in a folder that is named for its version.
pub fn imports_by_folder_name(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let folder = &*skill.found.dir.file_name().unwrap_or_default().to_string_lossy();
    // A package of that name, or a manifest that installs one, is there wherever the plugin is.
    let has_package =
        skill.files.ending_with(folder).chain(skill.files.ending_with(&format!("{folder}.py"))).count() > 0;
    if has_package || skill.declarations().names_package(folder) && skill.files.get("pyproject.toml").is_some() {
        return;
    }
    for script in skill.scripts.iter().filter(|script| script.is_live() && script.language == Language::Python) {
        for import in script.facts.imports.iter().filter(|import| import.need != Need::Optional) {
            let Some(rest) = import.module.strip_prefix(folder).and_then(|rest| rest.strip_prefix('.')) else {
                continue;
            };
            if ["", ".py"].iter().any(|end| skill.files.get(&(rest.replace('.', "/") + end)).is_some()) {
                let message = format!(
                    "`{}` is found only while the plugin's folder is named `{folder}`, and a host installs it under another name",
                    import.module
                );
                out.add("install-location", &import.module, (&script.path, import.line), message)
                    .script(&script.path)
                    .remedy(format!("Put the plugin's root on `sys.path`, and import `{rest}`."));
            }
        }
    }
}

/// Paths after the root's variable that are not in the plugin, though they are in the skill or above the plugin.
fn from_the_root(skill: &Skill, root: &Path, out: &mut Findings) {
    let from_root = pattern!(r#"\$\{?CLAUDE_PLUGIN_ROOT\}?"?/([\w.@/-]+)"#);
    for (index, document) in skill.documents.iter().enumerate().filter(|(index, it)| *index == 0 || !it.is_specimen()) {
        let from = if index == 0 { skill.frontmatter.body_offset } else { 0 };
        for found in from_root.captures_iter(&document.text[from..]) {
            let rest = path::join("", found[1].trim_end_matches('.'));
            let at = (document.path.as_str(), document.line_at(from + found.get_match().start()));
            let is_above = || skill.found.place.above(root).any(|folder| folder.join(&rest).is_file());
            let draft = if path::leaves_root(&rest)
                || !root.join(&rest).exists() && skill.files.get(&rest).is_none() && is_above()
            {
                out.add(
                    "outside-plugin",
                    &rest,
                    at,
                    format!("`{rest}` lies outside the plugin, and is not copied with it"),
                )
            } else if !root.join(&rest).exists() && skill.files.get(&rest).is_some() {
                let message = format!("`{rest}` is in the skill's folder, but `{ROOT}` is the root of its plugin");
                out.add("plugin-root", &rest, at, message)
                    .remedy(format!("Write `${{CLAUDE_SKILL_DIR}}/{rest}`, or just `{rest}`."))
            } else {
                continue;
            };
            draft.soften_if(index > 0, Severity::Warning);
        }
    }
}

/// The name of the skill's plugin, where a file that the skill names lies outside every plugin that brings the skill.
pub fn leaves_plugin<'s>(context: &Context<'s>, reference: &Reference) -> Option<&'s str> {
    let skill = context.skill;
    let mut holders = skill.holders().filter(|holder| context.hosts.contains(&holder.host));
    let first = holders.clone().next().filter(|_| reference.resolved.target == Target::Outside)?;
    let beside = skill.found.dir.join(path::parent(&skill.documents[reference.document].path));
    let real =
        [&beside, &skill.found.dir].iter().find_map(|from| from.join(&reference.resolved.rest).canonicalize().ok())?;
    // A skill that a link brings in is copied, and what it then has around it is not known here.
    let is_outside = holders.all(|holder| skill.found.dir.starts_with(&holder.root) && !real.starts_with(&holder.root));
    is_outside.then_some(&first.name)
}
