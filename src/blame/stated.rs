//! A skill that says what it needs is not blamed on a machine without that.

use super::crash::Nature;
use super::{Observations, Step};
use crate::model::{Blame, Cause, Platform, Reason};

impl Observations<'_> {
    /// `step`, unless it blames the skill or nobody for what the lack may explain.
    pub(super) fn unless_unequipped(&self, step: Step) -> Step {
        let Step::Decided(judgement) = &step else { return step };
        let is_open = matches!(judgement.blame, Blame::Skill | Blame::Undetermined)
            && matches!(judgement.cause, Cause::Crash | Cause::Expectation | Cause::ExitCode | Cause::Timeout);
        let is_bug = self.crash.as_ref().is_some_and(|crash| crash.nature == Nature::Bug);
        // What reading finds too is a fault on any system.
        let is_read =
            self.setting.script.is_some_and(|it| !it.facts.undefined.is_empty() || it.facts.syntax_error.is_some());
        let (stated, lacking) = (self.setting.skill.stated(), self.failure.unmet_programs);
        let (cause, reason) = match Platform::HERE {
            _ if !is_open || is_bug && is_read => return step,
            here if stated.excluded.contains(&here) => (Cause::Device, Reason::NotForPlatform { platform: here }),
            _ if !lacking.is_empty() && !is_bug => (Cause::Program, Reason::Programs { names: lacking.into() }),
            _ => return step,
        };
        Step::Decided(self.judgement(Blame::Environment, cause, reason))
    }
}
