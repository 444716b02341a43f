//! Paths in one person's home folder, where the skill acts on them. Sample output and containers' paths are left alone.

use crate::config::catalogue;
use crate::model::Severity;
use crate::parse::{pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::Document;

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
        let anybody = catalogue::rule(RULE).words("nobody").has(found[1].trim_end_matches('.'));
        (!inside_another && !is_file && !anybody).then(|| (start, &text[start..whole.end()]))
    })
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
    let message = |home: &str| format!("`{home}` is one person's home folder");
    for script in skill.scripts.iter().filter(|script| script.is_live()) {
        for literal in script.facts.absolute_paths.iter().filter(|literal| !literal.overridable) {
            if let Some((_, home)) = homes(&literal.path).next() {
                out.add(RULE, home, (&script.path, literal.line), message(home)).script(&script.path);
            }
        }
    }
    for (index, document) in
        skill.documents.iter().enumerate().filter(|(index, found)| *index == 0 || !found.is_specimen())
    {
        for (offset, home) in homes(&document.text) {
            if let Some(severity) = use_of(document, offset) {
                out.add(RULE, home, (&document.path, document.line_at(offset)), message(home))
                    .soften_if(true, severity)
                    .soften_if(index > 0, Severity::Warning);
            }
        }
    }
}
