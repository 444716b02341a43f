//! Whose fault it is that a conversation fell short, and what a prompt's runs come to.

use super::crash::Nature;
use super::{Inquiry, Judgement, Step};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Cause, Outcome, Rate, Tier};
use crate::parse::text::has_word;

impl Inquiry<'_> {
    /// What a failed tool call shows, by the rules for scripts that need no control run. A model's own slips show nothing.
    pub fn of_tool_call(&self) -> Option<Judgement> {
        let skill = self.setting.skill;
        let judged = |blame, cause, evidence: String| Some(Judgement { blame, cause, evidence });
        if let Some(crash) = self.crash.as_ref().filter(|crash| crash.nature == Nature::Bug && crash.site.is_some()) {
            return judged(Blame::Skill, Cause::Crash, crash.describe());
        } else if let Some(seen) = self.sees(Symptom::Module).or_else(|| self.sees(Symptom::NodePackage)) {
            let reason = self.failure.refusal.map_or(seen.line, |(_, reason)| reason.into());
            return judged(
                Blame::Environment,
                Cause::Package,
                format!("a tool call lacked `{}`: {reason}", seen.subject),
            );
        } else if let Some(name) = self.failure.unset.iter().find(|name| has_word(self.failure.text, name)) {
            return judged(
                Blame::Environment,
                Cause::Variable,
                format!("it needs {name}, which the case did not have; {}", self.gist()),
            );
        }
        let mut texts = skill
            .documents
            .iter()
            .map(|document| &document.text)
            .chain(skill.scripts.iter().map(|script| &script.source));
        let is_models_own = self
            .sees(Symptom::Program)
            .is_some_and(|seen| !seen.subject.is_empty() && !texts.any(|text| has_word(text, &seen.subject)));
        match self.lacking_machine().filter(|_| !is_models_own) {
            Some(Step::Decided(judgement)) => Some(judgement),
            _ => None,
        }
    }
}

/// The outcome of a prompt, from each run's failure. A run that is not the skill's fault is not scored.
pub fn tally(failures: &[Option<Judgement>], threshold: f64, tier: Tier) -> (Outcome, Option<Judgement>, Option<Rate>) {
    let is_skills = |judgement: &&Judgement| judgement.blame == Blame::Skill;
    let scored = failures.iter().filter(|failure| failure.as_ref().is_none_or(|judgement| is_skills(&judgement)));
    let (rate, all) = (Rate::of(scored.map(Option::is_none)), failures.len());
    let (wrong, obstacle) =
        (failures.iter().flatten().find(is_skills), failures.iter().flatten().rfind(|judgement| !is_skills(judgement)));
    let with = |judgement: &Judgement, start: String| {
        Some(Judgement { evidence: format!("{start}{}", judgement.evidence), ..judgement.clone() })
    };
    let (outcome, judgement) = match (rate.filter(|rate| 2 * rate.of > all), wrong, obstacle) {
        (Some(rate), ..) if rate.reaches(threshold) => (Outcome::Passed, None),
        // Only a case that fails in all its runs may give a zero.
        (Some(rate), Some(wrong), Some(_)) if rate.count == 0 && tier == Tier::Core => {
            let start = format!("{} of {all} runs failed, and the others were not scored: ", rate.of);
            (Outcome::Failed, with(&Judgement { blame: Blame::Undetermined, ..wrong.clone() }, start))
        }
        (Some(rate), Some(wrong), _) => {
            let outcome = if rate.count == 0 { Outcome::Failed } else { Outcome::Flaky };
            (outcome, with(wrong, format!("{} of {} runs passed: ", rate.count, rate.of)))
        }
        (_, _, obstacle) => {
            let start = rate.map_or("not checked: ".into(), |rate| {
                format!("not checked: only {} of {all} runs could be scored; ", rate.of)
            });
            (Outcome::Skipped, obstacle.and_then(|obstacle| with(obstacle, start)))
        }
    };
    (outcome, judgement, rate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_majority_must_be_scored_and_a_zero_takes_every_run() {
        for (runs, tier, outcome, blame) in [
            ("++-", Tier::Core, Outcome::Passed, None),
            ("++?", Tier::Core, Outcome::Passed, None),
            ("+--", Tier::Core, Outcome::Flaky, Some(Blame::Skill)),
            ("---", Tier::Core, Outcome::Failed, Some(Blame::Skill)),
            ("--?", Tier::Core, Outcome::Failed, Some(Blame::Undetermined)),
            ("--?", Tier::Extension, Outcome::Failed, Some(Blame::Skill)),
            ("-??", Tier::Extension, Outcome::Skipped, Some(Blame::Environment)),
            ("+??", Tier::Core, Outcome::Skipped, Some(Blame::Environment)),
        ] {
            let failure = |mark| {
                let blame = if mark == '-' { Blame::Skill } else { Blame::Environment };
                (mark != '+').then(|| Judgement { blame, cause: Cause::Expectation, evidence: String::new() })
            };
            let (found, judgement, _) = tally(&runs.chars().map(failure).collect::<Vec<_>>(), 0.5, tier);
            assert_eq!((found, judgement.map(|judgement| judgement.blame)), (outcome, blame), "{runs}");
        }
    }
}
