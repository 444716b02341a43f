//! Frontmatter that parses, but not to what its author meant.

use crate::config::{catalogue, hosts};
use crate::model::{Host, Severity};
use crate::parse::frontmatter::{Entry, quoted};
use crate::rules::{Context, Findings, Repair};

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, mut unknown) = (context.skill, Vec::new());
    let (frontmatter, specified) = (&skill.frontmatter, catalogue::rule("unknown-key").words("specified"));
    let host_keys = || Host::ALL.iter().flat_map(|host| &hosts::get(*host).keys);
    for Entry { key, line, raw } in frontmatter.entries.iter().filter(|_| frontmatter.fields.is_some()) {
        let (at, value) = ((skill.found.entry.as_str(), *line), frontmatter.get(key));
        let quote = || {
            let old = skill.entry().text.lines().nth(*line as usize - 1)?;
            Some(Repair::Replace { old: old.into(), new: quoted(old)? })
        };
        let is_plain = !raw.starts_with(['"', '\'', '|', '>', '[', '{']);
        if let Some((_, lost)) =
            raw.split_once(" #").filter(|_| is_plain && ["description", "when_to_use"].contains(&&**key))
            && frontmatter.text(key).is_some_and(|kept| !kept.contains(" #"))
        {
            // `# like this` may be a real comment.
            let certain = !lost.starts_with(' ');
            out.add(
                "lost-text",
                key,
                at,
                format!(
                    "YAML takes ` #` in `{key}` for the start of a comment, so `#{}` is lost",
                    crate::model::shortened(lost, 40)
                ),
            )
            .repair(quote().filter(|_| certain));
        } else if key == "version"
            && value.is_some_and(|number| number.is_f64() && number.to_string().as_str() != raw)
            && !raw.contains('#')
        {
            out.add(
                "lost-text",
                key,
                at,
                format!("`version: {raw}` is read as the number {}", value.cloned().unwrap_or_default()),
            )
            .soften_if(true, Severity::Note)
            .repair(quote());
        } else if value.is_some_and(|value| value.is_array())
            && raw.ends_with(']')
            && catalogue::rule("field-type").words("text").has(key)
        {
            out.add("field-type", key, at, format!("`{key}: {raw}` is read as a list, not as text"))
                .soften_if(key != "argument-hint", Severity::Note)
                .repair(quote());
        }
        if !specified.list().contains(key) && !host_keys().any(|known| known == key) {
            unknown.push((key.as_str(), *line));
        }
    }
    if let Some((_, line)) = unknown.first() {
        let keys: Vec<_> = unknown.iter().map(|(key, _)| *key).collect();
        let misspelt = keys.iter().find_map(|key| {
            let mut known = specified.list().iter().chain(host_keys()).filter(|known| {
                known.len() > 5
                    && known.len().abs_diff(key.len()) < 2
                    && known.bytes().take(2).any(|letter| key.bytes().take(2).any(|own| own == letter))
            });
            known
                .find(|known| strsim::damerau_levenshtein(key, known) <= 1)
                .map(|known| format!("Is `{key}` meant to be `{known}`?"))
        });
        let message =
            format!("the Agent Skills specification does not have the frontmatter key `{}`", keys.join("`, `"));
        out.add("unknown-key", "frontmatter", (&skill.found.entry, *line), message).remedy(misspelt);
    }
}
