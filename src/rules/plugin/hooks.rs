//! Hooks and MCP servers that the host ignores or cannot start, and variables that it never gives them.

use super::flaws;
use crate::config::plugins;
use crate::model::Severity;
use crate::parse::command::Launcher;
use crate::parse::script::Language;
use crate::parse::{path, pattern};
use crate::rules::{Context, Findings, Repair};
use crate::skill::plugin::hooks::{HOST, Hook};
use crate::skill::plugin::paths::{self, Named, Obstacle, ROOT};
use crate::skill::{Script, Skill};

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, automation) = (context.skill, &context.skill.automation);
    automation.flaws.iter().for_each(|flaw| _ = flaws::report(flaw, &[HOST], out));
    for hook in &automation.hooks {
        let (who, at) = (format!("a hook of `{}`", hook.event), (hook.file.as_str(), hook.line));
        for (named, obstacle) in skill.obstacles(&hook.command, &hook.root) {
            report(skill, (&who, &hook.command), at, (&named, &obstacle), out);
        }
        variables(skill, hook, out);
        line_endings(skill, hook, out);
    }
    for server in &automation.servers {
        let (who, at) = (format!("the MCP server `{}`", server.name), (server.file.as_str(), server.line));
        for (named, obstacle) in skill.obstacles(&server.command, &skill.found.dir) {
            report(skill, (&who, &server.command), at, (&named, &obstacle), out);
        }
    }
}

fn report(
    skill: &Skill,
    (who, command): (&str, &str),
    at: (&str, u32),
    (named, obstacle): (&Named, &Obstacle),
    out: &mut Findings,
) {
    let file = if named.path.is_empty() { ROOT } else { &named.path };
    let quoted = format!("Write `\"{}\"`.", path::join(&format!("${{{ROOT}}}"), &named.path));
    let (rule, message, remedy) = match obstacle {
        Obstacle::Unquoted => (
            "hook-path",
            format!("{who} names `{file}` without quotes, so it fails where the install path has a space"),
            quoted,
        ),
        Obstacle::SingleQuotes => {
            ("hook-path", format!("{who} names `{file}` in single quotes, where `{ROOT}` is not filled in"), quoted)
        }
        Obstacle::InProject => {
            ("hook-path", format!("{who} looks for `{file}` in the user's project, where it runs"), quoted)
        }
        Obstacle::Unset(name) => {
            ("hook-variable", format!("{who} looks for `{file}` under `{name}`, which {HOST} never sets for a hook"), {
                format!("Start the path at `${{{ROOT}}}`: that is the plugin's root, or else the skill's folder.")
            })
        }
        Obstacle::Absent => {
            let blocks = if named.launcher == Some(Launcher::Python) && who.contains("PreToolUse") {
                "; Python then exits with 2, which blocks the call"
            } else {
                ""
            };
            let near = skill.files.ending_with(path::file_name(file)).next();
            let remedy = near
                .map_or("Add the file, or correct the path.".into(), |near| format!("Did you mean `{}`?", near.path));
            ("missing-file", format!("{who} runs `{file}`, which is not in the plugin{blocks}"), remedy)
        }
        Obstacle::NotExecutable => (
            "not-executable",
            format!("{who} runs `{file}` directly, but it is not executable"),
            "Commit it with its execute bit, or name its interpreter.".into(),
        ),
    };
    let subject = if let Obstacle::Unset(name) = obstacle { name } else { file };
    let has_fallback = pattern!(r"\|\| *[^ t:e]").is_match(command);
    let draft = out.add(rule, subject, at, message).remedy(remedy);
    draft.soften_if(*obstacle == Obstacle::Unquoted || has_fallback, Severity::Warning);
    draft.attempt =
        rewritten(skill, command, named, obstacle).map(|new| Repair::ReplaceValue { old: command.into(), new });
    if let Some(script) = skill.script(file).filter(|_| subject == file) {
        let can_repair = *obstacle == Obstacle::NotExecutable && script.source.starts_with("#!");
        draft.script(file).repair(can_repair.then(|| Repair::MakeExecutable(file.into())));
    }
}

/// The command with the path started at the root, and each such path in double quotes.
fn rewritten(skill: &Skill, command: &str, named: &Named, obstacle: &Obstacle) -> Option<String> {
    let root = format!("${{{ROOT}}}");
    let rooted = match obstacle {
        Obstacle::Unquoted | Obstacle::SingleQuotes => command.to_owned(),
        Obstacle::Unset(name) => command.replace(&format!("${{{name}}}"), &root).replace(&format!("${name}"), &root),
        Obstacle::InProject => {
            let starts = ["${CLAUDE_PROJECT_DIR}/", "$CLAUDE_PROJECT_DIR/", "./", ""];
            let old = starts.iter().map(|start| format!("{start}{}", named.path)).find(|old| command.contains(old))?;
            command.replace(&old, &path::join(&root, &named.path))
        }
        Obstacle::Absent => {
            let moved = skill.files.ending_with(path::file_name(&named.path)).next().map(|file| file.path.as_str());
            command.replace(&named.path, moved.or_else(|| crate::parse::text::nearest(&named.path, skill.files.own()))?)
        }
        Obstacle::NotExecutable => return None,
    };
    let word = pattern!(r#""[^"]*"|'(\$\{?CLAUDE_PLUGIN_ROOT[^']*)'|'[^']*'|(\$\{?CLAUDE_PLUGIN_ROOT[^\s;|&)"']*)"#);
    let quote = |found: &regex::Captures| {
        found.get(1).or(found.get(2)).map_or(found[0].into(), |path| format!("\"{}\"", path.as_str()))
    };
    Some(word.replace_all(&rooted, quote).into_owned()).filter(|new| new != command)
}

fn reads_its_event(script: &Script) -> bool {
    script.facts.reads_stdin
        || pattern!(r"stdin|\$\((\w+ \S+ )?cat( -)?( *[)|]| 2>)|\$\(jq |Sync\(0|\bread -").is_match(&script.source)
}

fn variables(skill: &Skill, hook: &Hook, out: &mut Findings) {
    let scripts: Vec<_> = skill
        .scripts_named_by(&hook.command, &hook.root)
        .into_iter()
        .flat_map(|script| skill.closure(script))
        .collect();
    let is_assigned = |name: &str| {
        let mut texts = scripts.iter().filter(|script| script.ecosystem().is_none()).map(|script| &script.source);
        hook.command.contains(&format!("{name}=")) || texts.any(|text| text.contains(&format!("export {name}=")))
    };
    let in_line = pattern!(r"\$\{?(\w+)(:?-[^}])?").captures_iter(&hook.command);
    let in_line = in_line.filter_map(|found| Some((found.get(1)?.as_str(), found.get(2).is_some(), None)));
    let in_code = scripts.iter().flat_map(|script| {
        script.facts.variables.iter().map(move |used| (used.name.as_str(), !used.required, Some((*script, used.line))))
    });
    let has_event = scripts.iter().any(|script| reads_its_event(script));
    for (name, is_optional, site) in in_line.chain(in_code) {
        let is_folder = name.ends_with("_DIR");
        if !plugins::hooks().never_sets(name) || is_assigned(name) || is_folder && is_optional {
            continue;
        }
        let at = site.map_or((hook.file.as_str(), hook.line), |(script, line)| (script.path.as_str(), line));
        let message = format!("a hook of `{}` reads `{name}`, which {HOST} never sets for a hook", hook.event);
        let draft = out.add("hook-variable", name, at, message);
        draft.soften_if(has_event && !is_folder, Severity::Note);
        draft.finding.script = site.map(|(script, _)| script.path.clone());
    }
}

fn line_endings(skill: &Skill, hook: &Hook, out: &mut Findings) {
    let scripts = skill.scripts_named_by(&hook.command, &hook.root).into_iter();
    // Any interpreter's name gains the carriage return where the system reads the first line.
    let named = paths::named_in(&hook.command);
    let is_direct = |script: &Script| {
        named.iter().any(|named| named.launcher == Some(Launcher::Direct) && path::ends_with(&named.path, &script.path))
    };
    for script in scripts.filter(|script| script.has_crlf && (script.language == Language::Shell || is_direct(script)))
    {
        out.add(
            "crlf-script",
            &script.path,
            (&script.path, 1),
            format!("`{}` has Windows (CRLF) line endings", script.path),
        )
        .script(&script.path)
        .repair(Repair::UnixLineEndings);
    }
}
