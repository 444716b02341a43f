//! An eval file that cannot be read, or that names an input or a skill which is not there.

use crate::config::toml_file::suggest;
use crate::model::Severity;
use crate::parse::evals::{Check, Label};
use crate::rules::{Context, Findings};

const RULE: &str = "bad-eval-file";

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let place = &skill.found.place;
    for evals in &skill.evals {
        for flaw in &evals.file.flaws {
            out.add(RULE, &flaw.subject, (&evals.path, flaw.line), flaw.message.clone())
                .remedy(flaw.remedy.to_owned())
                .soften_if(flaw.is_advice, Severity::Note);
        }
        for eval in &evals.file.evals {
            let at = (evals.path.as_str(), eval.line);
            for input in eval.files.iter().flatten().filter(|input| skill.eval_input(evals, input).is_none()) {
                out.add(RULE, input, at, format!("the case `{}` needs `{input}`, which is not there", eval.id))
                    .remedy("Add the file, or correct its path; it counts from the skill's folder.".to_owned());
            }
            let labelled = if let Label::Skill(name) = &eval.label { Some(name) } else { None };
            let activated = eval
                .checks
                .iter()
                .filter_map(|check| if let Check::SkillActivated(name) = check { Some(name) } else { None });
            for name in labelled.into_iter().chain(activated).filter(|name| !skill.is_called(name)) {
                if place.skill_called(&skill.found.dir, name).is_some() {
                    continue;
                }
                let others = place.skills().iter().map(|other| other.name.as_str());
                let remedy = if skill.is_meant_by(name) {
                    format!("Did you mean `{}`?", skill.name)
                } else {
                    suggest(name, others)
                };
                // A skill that is scanned apart from its library cannot show its neighbours.
                let is_alone = place.skills().len() < 2 && !skill.is_meant_by(name);
                out.add(
                    RULE,
                    name,
                    at,
                    format!("the case `{}` expects the skill `{name}`, which is not in the library", eval.id),
                )
                .remedy(remedy)
                .soften_if(is_alone, Severity::Note);
            }
        }
    }
}
