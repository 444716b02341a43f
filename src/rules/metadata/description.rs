//! The description: its length in each host's unit, and whether it says what and when.

use crate::config::catalogue;
use crate::config::hosts::{self, Unit};
use crate::model::Severity;
use crate::parse::text;
use crate::rules::{Context, Findings};

pub fn check(context: &Context, out: &mut Findings) {
    length(context, "description", out);
    length(context, "compatibility", out);
    let (skill, rule) = (context.skill, catalogue::rule("vague-description"));
    let Some(description) = skill.frontmatter.text("description") else { return };
    let at = (skill.found.entry.as_str(), skill.frontmatter.line_of("description"));
    let says_when = || rule.words("when").occur_in(description) || skill.frontmatter.get("when_to_use").is_some();
    let picked_by_user = skill.frontmatter.get("disable-model-invocation").is_some_and(|flag| *flag == true);
    if text::tokens(description) < rule.limit("tokens")
        || description == skill.name
        || description.len() < 120 && rule.words("unfinished").occur_in(description)
    {
        out.add(&rule.id, "description", at, "the description does not say what the skill does".into());
    } else if !says_when() && !picked_by_user {
        out.add(&rule.id, "description", at, "the description does not say when to use the skill".into())
            .soften_if(true, Severity::Note);
    }
}

fn length(context: &Context, key: &str, out: &mut Findings) {
    let (frontmatter, rule) = (&context.skill.frontmatter, catalogue::rule("description-length"));
    let Some(value) = frontmatter.text(key) else { return };
    let count = |text: &str, unit| if unit == Unit::Utf16 { text.encode_utf16().count() } else { text.chars().count() };
    let cuts = context.hosts.iter().filter(|_| key == "description").filter_map(|host| {
        let limit = hosts::get(*host).description.as_ref()?;
        let more = limit.with.as_deref().and_then(|other| frontmatter.text(other)).unwrap_or_default();
        let together =
            limit.with.iter().filter(|_| !more.is_empty()).map(|other| format!(", together with `{other}`,"));
        (count(value, limit.unit) + count(more, limit.unit) > limit.limit)
            .then(|| format!("; {host} cuts it{} at {}", together.collect::<String>(), limit.limit))
    });
    let (cuts, characters) = (cuts.collect::<String>(), count(value, Unit::CodePoints));
    if characters > rule.limit(key) || !cuts.is_empty() {
        let message =
            format!("`{key}` has {characters} characters; the specification allows {}{cuts}", rule.limit(key));
        out.add(&rule.id, key, (&context.skill.found.entry, frontmatter.line_of(key)), message)
            .soften_if(cuts.is_empty(), Severity::Note);
    }
}
