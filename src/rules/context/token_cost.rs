//! What the skill costs in a model's context.

use crate::config::catalogue;
use crate::model::{Severity, Tokens};
use crate::parse::text;
use crate::rules::{Context, Findings};
use crate::skill::Skill;

pub fn tokens(skill: &Skill) -> Tokens {
    Tokens {
        description: text::tokens(skill.frontmatter.text("description").unwrap_or_default()),
        body: text::tokens(skill.body()),
        references: skill.documents[1..].iter().map(|document| text::tokens(&document.text)).sum(),
    }
}

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, rule) = (context.skill, catalogue::rule("token-cost"));
    for (index, document) in skill.documents.iter().enumerate() {
        let (content, limit) =
            if index == 0 { (skill.body(), "body_note") } else { (document.text.as_str(), "reference") };
        if let Some(tokens) =
            (content.len() > rule.limit(limit)).then(|| text::tokens(content)).filter(|t| *t > rule.limit(limit))
        {
            out.add(
                &rule.id,
                &document.path,
                (&document.path, 1),
                format!("`{}` is long: it takes about {tokens} tokens of the model's context", document.path),
            )
            .soften_if(index > 0 || tokens <= rule.limit("body"), Severity::Note);
        }
    }
}
