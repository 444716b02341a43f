//! Frontmatter or an encoding for which a selected host drops the skill.

use crate::config::hosts::{Obstacle, listed};
use crate::model::Severity;
use crate::parse::text::{self, Saved};
use crate::rules::{Context, Findings, Repair};
use crate::skill::loading;

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    for found in loading::hindrances(skill) {
        if matches!(found.obstacle, Obstacle::WrongCaseEntry | Obstacle::LinkedEntry) {
            continue;
        }
        let (stopped, others): (Vec<_>, Vec<_>) = context.hosts.iter().partition(|host| found.stops(**host));
        // Such a host lists the skill, but with the first line of its body for a description.
        let loses_description =
            matches!(found.obstacle, Obstacle::NoFrontmatter | Obstacle::UnreadableYaml | Obstacle::NoDescription);
        if stopped.is_empty() {
            if loses_description {
                let message =
                    format!("{}, so the first line of the file stands in for the description", found.description);
                out.add("vague-description", "description", (&skill.found.entry, found.line), message);
            }
            continue;
        }
        let repaired = found.flaw.and_then(|flaw| flaw.repaired.clone());
        let mut message = format!("{}: dropped by {}", found.description, listed(&stopped));
        if !others.is_empty() {
            message += &format!("; {} by {}", if repaired.is_some() { "repaired" } else { "loaded" }, listed(&others));
        }
        let keys = skill.frontmatter.entries.iter().map(|entry| entry.key.as_str()).filter(|key| *key != found.subject);
        let (remedy, repair) = match repaired {
            Some(new) => {
                let old = skill.entry().text.lines().nth(found.line as usize - 1).unwrap_or_default().into();
                (
                    Some("Put the value in quotes. `skillpulse fix` does this.".into()),
                    Some(Repair::Replace { old, new }),
                )
            }
            None if found.subject == "encoding" => {
                let certain = matches!(skill.saved, Saved::Utf8Bom | Saved::Utf16);
                (Some("Save the file as UTF-8 without a BOM.".into()), certain.then_some(Repair::Recode))
            }
            None => (
                text::nearest(&found.subject, keys).map(|key| format!("Is `{key}` meant to be `{}`?", found.subject)),
                None,
            ),
        };
        let draft = out.add("bad-frontmatter", &found.subject, (&skill.found.entry, found.line), message);
        draft.soften_if(stopped.len() <= others.len(), Severity::Warning).remedy(remedy).repair(repair);
        draft.finding.column = found.flaw.map(|flaw| flaw.column);
    }
}
