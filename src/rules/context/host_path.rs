//! Paths in one person's home folder, where the skill acts on them. Sample output and containers' paths are left alone.

use crate::config::catalogue;
use crate::model::{Confidence, Severity};
use crate::parse::{pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::resolve::Base;
use crate::skill::{Document, Skill};

const RULE: &str = "host-path";

/// Each person's home folder in `text`, with its offset.
fn homes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    pattern!(r"(?-u)[/\\](?:home|Users)[/\\]+([A-Za-z][A-Za-z0-9._-]*)").captures_iter(text).filter_map(|found| {
        let (whole, before) = (found.get_match(), &text[..found.get_match().start()]);
        let before = before.trim_end_matches('\\');
        let root = pattern!(r"(?:[A-Za-z]:|/mnt/[a-z])$")
            .find(&before[before.floor_char_boundary(before.len().saturating_sub(6))..]);
        let start = before.len() - root.map_or(0, |root| root.len());
        let inside_another = text[..start].ends_with(|c: char| c.is_alphanumeric() || "/.:}~_-".contains(c));
        let is_file = crate::parse::mention::has_file_extension(&found[1]);
        let anybody = catalogue::rule(RULE).words("nobody").has(found[1].trim_end_matches('.'))
            || pattern!(
                r"(?i)^(my|your|some|the|other|another)[_-]?(user|name|login|home|account)|user[_-]?(name|id)?\d*$"
            )
            .is_match(&found[1]);
        (!inside_another && !is_file && !anybody).then(|| (start, &text[start..whole.end()]))
    })
}

/// Whether the text also names the home's owner as an account or a program. An author does not introduce their own name.
fn is_of_a_role(text: &str, home: &str) -> bool {
    let name = home.strip_prefix("/home/").unwrap_or_default();
    let stands_alone = |(at, _): (usize, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        before.ends_with([' ', '=', '`', '"', '\''])
            && !after.starts_with(|c: char| c.is_alphanumeric() || "/_-.".contains(c))
    };
    !name.is_empty() && text.match_indices(name).any(stands_alone)
}

/// A path to the skill's own file through the folder in which its author keeps it.
fn authors_checkout(skill: &Skill, out: &mut Findings) {
    for reference in
        skill.references.iter().filter(|it| it.resolved.base == Base::Named && it.resolved.file().is_some())
    {
        let (document, written) = (&skill.documents[reference.document], &reference.mention.path);
        let Some(from_home) = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| written.strip_prefix(home)) else {
            continue;
        };
        let first = from_home.split('/').next().unwrap_or_default();
        let makes_it =
            |line: &str| pattern!(r"\b(clone|mkdir|cp|ln) ").is_match(line) && line.contains(&format!("/{first}"));
        if !first.contains(['<', '{', '$']) && first != "path" && !document.text.lines().any(makes_it) {
            let folder = written.strip_suffix(&reference.resolved.rest).unwrap_or(written);
            let at = (document.path.as_str(), document.line_at(reference.mention.span.start));
            out.add(
                RULE,
                folder,
                at,
                format!("`{folder}` is where the author keeps the skill, and no host installs it there"),
            )
            .soften_if(reference.document > 0, Severity::Warning)
            .remedy(format!("Write `{}`.", reference.resolved.rest))
            .attempt(written, Some(&reference.resolved.rest));
        }
    }
}

/// How surely the agent acts on the path at `offset`.
fn use_of(document: &Document, offset: usize) -> Option<Severity> {
    let before = &document.text[text::line_around(&document.text, offset).start..offset];
    let command = pattern!(
        r"(?:^|`|&& )\s*(?:\$ )?(cd|source|python[0-9.]*|bash|sh|node|pwsh|powershell|uv run)( -\S+( Bypass)?)* +['\x22]?$"
    );
    let in_shell = document.fence_at(offset).map(|(_, is_shell)| *is_shell);
    let is_sample = || catalogue::rule("missing-file").words("example").occur_in(before);
    match in_shell {
        _ if before.trim_start().starts_with('#') || is_sample() => None,
        _ if command.is_match(before) => Some(Severity::Error),
        Some(true) if !before.contains(" -v ") && !before.trim_start().starts_with("-v ") => Some(Severity::Warning),
        None if before.ends_with('`') => Some(Severity::Warning),
        _ => None,
    }
}

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let message = |home: &str| format!("`{home}` is one person's home folder, which other users do not have");
    authors_checkout(skill, out);
    for script in skill.scripts.iter().filter(|script| script.is_live()) {
        for literal in script.facts.absolute_paths.iter().filter(|literal| !literal.overridable) {
            if let Some((_, home)) = homes(&literal.path).find(|(_, home)| !is_of_a_role(&script.source, home)) {
                out.add(RULE, home, (&script.path, literal.line), message(home)).script(&script.path);
            }
        }
    }
    for (index, document) in
        skill.documents.iter().enumerate().filter(|(index, found)| *index == 0 || !found.is_specimen())
    {
        for (offset, home) in homes(&document.text) {
            if let Some(severity) = use_of(document, offset).filter(|_| !is_of_a_role(&document.text, home)) {
                // On Linux, `/home` also holds the folders of services and of data, and a reference shows them as samples.
                let is_bare = !document.text[offset + home.len()..].starts_with(['/', '\\']);
                let is_doubtful = home.starts_with("/home/") && severity != Severity::Error && (index > 0 || is_bare);
                out.add(RULE, home, (&document.path, document.line_at(offset)), message(home))
                    .soften_if(true, severity)
                    .confidence(if is_doubtful { Confidence::Doubtful } else { Confidence::Likely })
                    .soften_if(index > 0, Severity::Warning);
            }
        }
    }
}
