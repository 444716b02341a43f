//! Whose fault it is that a conversation fell short, and what a prompt's runs come to.

use super::crash::Nature;
use super::{Judgement, Observations, Step};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Cause, Evidence, Outcome, Rate, Reason, Repeats, Tier};
use crate::parse::pattern;
use crate::parse::text::has_word;

impl Observations<'_> {
    /// What a tool call shows, by the rules for scripts that need no control run. A model's own slips show nothing.
    pub fn of_tool_call(&self) -> Option<Judgement> {
        let (skill, command, failed) =
            (self.setting.skill, &self.failure.run.command, self.failure.run.exit_code != Some(0));
        let lacks = |cause, reason: Reason| Some(Judgement::new(Blame::Environment, cause, reason));
        let texts = || {
            skill
                .documents
                .iter()
                .map(|document| &document.text)
                .chain(skill.scripts.iter().map(|script| &script.source))
        };
        let is_skills = |program: &str| {
            self.setting.is_documented || texts().any(|text| has_word(&text.to_lowercase(), &program.to_lowercase()))
        };
        // The model may only have printed one of the skill's own pages on troubleshooting.
        let sees = |symptom| {
            self.sees(symptom)
                .filter(|seen| failed || !texts().any(|text| text.contains(seen.line.trim_end_matches('…'))))
        };
        let looked_for = pattern!(r"\b(?:which|command -v|type) +([\w.+-]+)")
            .captures(command)
            .filter(|_| failed || self.failure.text.trim().is_empty());
        let program = sees(Symptom::Program).map(|seen| seen.subject).or(looked_for.map(|found| found[1].to_owned()));
        let reads = |name: &&String| {
            self.setting.script.is_some_and(|script| {
                failed && has_word(&script.source, name) && skill.declarations().declares_variable(name)
            })
        };
        let variable = self
            .failure
            .unset
            .iter()
            .find(|name| failed && has_word(self.failure.text, name) || has_word(command, name) || reads(name));
        if self.crash.as_ref().is_some_and(|crash| crash.nature == Nature::Bug) {
            Some(self.judgement(Blame::Skill, Cause::Crash, Reason::Failure))
        } else if let Some(seen) = sees(Symptom::Module).or_else(|| sees(Symptom::NodePackage)) {
            let problem = self.failure.refusal.map(|(_, problem)| problem.clone());
            lacks(Cause::Package, Reason::NotInstalled { packages: vec![seen.subject], problem })
        } else if let Some(name) = variable {
            lacks(Cause::Variable, Reason::Variables { names: vec![name.clone()] })
        } else if let Some(program) = program {
            is_skills(&program).then(|| lacks(Cause::Program, Reason::Programs { names: vec![program] }))?
        } else if let Some(Step::Decided(judgement)) = self.lacking_machine().filter(|_| failed) {
            Some(judgement)
        } else {
            None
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
    let with = |judgement: &Judgement, repeats: Repeats| {
        let evidence = Evidence { repeats: Some(repeats), ..*judgement.evidence.clone() };
        Some(Judgement::new(judgement.blame, judgement.cause, evidence))
    };
    let (outcome, judgement) = match (rate.filter(|rate| 2 * rate.of > all), wrong, obstacle) {
        (Some(rate), ..) if rate.reaches(threshold) => (Outcome::Passed, None),
        // Only a case that fails in all its runs may give a zero.
        (Some(rate), Some(wrong), Some(_)) if rate.count == 0 && tier == Tier::Core => {
            let start = Repeats::RestNotScored { failed: rate.of, of: all };
            (Outcome::Failed, with(&Judgement { blame: Blame::Undetermined, ..wrong.clone() }, start))
        }
        (Some(rate), Some(wrong), _) => {
            let outcome = if rate.count == 0 { Outcome::Failed } else { Outcome::Flaky };
            (outcome, with(wrong, Repeats::SomePassed { passed: rate.count, of: rate.of }))
        }
        (_, _, obstacle) => {
            let start = Repeats::TooFewScored { scored: rate.map_or(0, |rate| rate.of), of: all };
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
                (mark != '+').then(|| Judgement::new(blame, Cause::Expectation, Reason::Failure))
            };
            let (found, judgement, _) = tally(&runs.chars().map(failure).collect::<Vec<_>>(), 0.5, tier);
            assert_eq!((found, judgement.map(|judgement| judgement.blame)), (outcome, blame), "{runs}");
        }
    }
}
