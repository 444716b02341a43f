//! The judgement where nothing speaks against the machine: each kind of case has its own burden of proof.

use super::crash::{Crash, Nature};
use super::{Control, Effect, Inputs, Observations, Step};
use crate::model::{Blame, Burden, Cause, Ending, Input, Lack, Reason};
use crate::parse::interface::Style;
use crate::parse::pattern;
use crate::skill::Script;
use crate::wording::Remark;

/// A script that ran this share of its lines did not turn its input away at the door.
const MOST_LINES: f64 = 0.5;
/// Nor did one that ran this share, and printed a long report.
const MANY_LINES: f64 = 0.3;
const LINES_OF_A_LONG_REPORT: usize = 15;

impl Observations<'_> {
    fn verdict(&self, blame: Blame, cause: Cause) -> Step {
        Step::Decided(self.judgement(blame, cause, Reason::Failure))
    }

    /// Linters and validators exit with a small code when they have found something.
    pub(super) fn reported_findings(&self) -> Option<Step> {
        let (notes, code) = (self.failure.notes, self.failure.run.exit_code.filter(|code| (1..=3).contains(code))?);
        let has_read = !notes.read.is_empty() || !self.setting.stdin.is_empty();
        let share = if self.failure.text.lines().count() >= LINES_OF_A_LONG_REPORT { MANY_LINES } else { MOST_LINES };
        let is_report = self.setting.policy.burden == Burden::Works
            && self.failure.has_report
            && self.crash.is_none()
            && has_read
            && notes.rejection.is_none()
            && !notes.printed_help
            && notes.missing_programs().next().is_none()
            && notes.errors.iter().all(|raised| !self.failure.text.contains(&raised.message))
            && notes.share_run(&self.setting.script?.path)? >= share;
        is_report.then_some(Step::Excused(Remark::ReportsFindings { code }))
    }

    pub(super) fn remainder(&self) -> Step {
        let (policy, run) = (self.setting.policy, self.failure.run);
        let has_parser = self.setting.script.is_some_and(|script| script.facts.interface.has_parser());
        let breaks_help = |crash: &Crash| {
            // Node's parsers may pass `--help` on to a script that then lacks its arguments.
            let is_node = self.setting.script.is_some_and(|script| script.language.is_node());
            crash.is_in_parser || self.has_programming_error() && !is_node && self.failure.notes.accepted != Some(true)
        };
        match policy.burden {
            Burden::Promised => self.broken_promise(),
            Burden::Survives if self.uncaught().is_some() => self.verdict(Blame::Skill, Cause::Crash),
            Burden::Survives if run.exit_code.is_some_and(|code| code == 0 || !self.failure.text.trim().is_empty()) => {
                Step::Excused(Remark::RefusedCleanly)
            }
            Burden::Tested if self.is_in_tested_code() && self.is_of_authors_input() => {
                self.verdict(Blame::Skill, Cause::Crash)
            }
            Burden::Tested => self.verdict(Blame::Undetermined, Cause::FailingTests),
            Burden::Starts
                if has_parser && self.uncaught().is_some_and(breaks_help) && self.failure.unset.is_empty() =>
            {
                self.verdict(Blame::Skill, Cause::Crash)
            }
            Burden::Hosted if self.fails_on_its_event() => self.verdict(Blame::Skill, Cause::Crash),
            Burden::Starts if self.refuses_help() => Step::Excused(Remark::HasNoHelp),
            Burden::Works if self.has_programming_error() && self.is_of_authors_input() => {
                self.verdict(Blame::Skill, Cause::Crash)
            }
            _ if self.setting.inputs != Inputs::AsWritten && (run.exit_code != Some(0) || self.crash.is_some()) => {
                Step::Decided(self.judgement(Blame::Undetermined, Cause::Input, Reason::OnSuppliedInput))
            }
            _ if run.exit_code == Some(0) => self.verdict(Blame::Undetermined, Cause::DoesNothing),
            _ if self.crash.is_some() => self.verdict(Blame::Undetermined, Cause::Crash),
            _ => self.verdict(Blame::Undetermined, Cause::ExitCode),
        }
    }

    fn broken_promise(&self) -> Step {
        // Without a private /tmp, another case may have got in its way.
        match (!self.failure.confined).then(|| self.effect(Control::Alone)) {
            Some(Err(Some(ask))) => ask,
            Some(Ok(Effect::Passed)) => Step::Excused(Remark::FailedBesideOthers),
            _ if self.crash.is_some() => self.verdict(Blame::Skill, Cause::Crash),
            _ if self.failure.run.ending == Ending::Timeout => self.verdict(Blame::Skill, Cause::Timeout),
            _ => self.verdict(Blame::Skill, Cause::Expectation),
        }
    }

    /// Whether it died of an error that correct code avoids, given an input of the right shape.
    fn has_programming_error(&self) -> bool {
        let Self { setting, crash: Some(crash), .. } = self else { return false };
        // A command of our making may have left out an option that the script needs and does not mark as required.
        let lacks_option = setting.policy.explores
            && !setting.is_documented
            && pattern!("NoneType|undefined|null").is_match(&crash.summary);
        // Nor is a module that others import, and that no document runs, meant to be run.
        let is_module = setting.script.is_some_and(|script| {
            let imports_it = |other: &Script| setting.skill.closure(other)[1..].iter().any(|it| it.path == script.path);
            !script.documented && setting.skill.scripts.iter().any(imports_it)
        });
        crash.nature == Nature::DependsOnInput && !lacks_option && !is_module
    }

    /// Whether a crash came on data that is the author's, with nothing absent that the script looked for.
    fn is_of_authors_input(&self) -> bool {
        let Some(crash) = self.crash.as_ref().filter(|crash| crash.nature == Nature::DependsOnInput) else {
            return false;
        };
        match &crash.lack {
            Some(Lack::Key { input: Input::File { path }, .. }) if self.setting.own_products.contains(path) => true,
            _ => self.setting.inputs == Inputs::AsWritten && self.failure.notes.lacks.is_empty(),
        }
    }

    /// Whether the script loaded, looked at its arguments, and said that they are not what it takes.
    pub(super) fn refuses_help(&self) -> bool {
        let text = self.failure.text;
        match self.uncaught() {
            Some(crash) => crash.summary.contains("'--help") || crash.summary.contains("/--help"),
            None if pattern!(r"(?i)usage|用法|--help|\$\d: unbound variable|unknown (flag|option|arg)")
                .is_match(text) =>
            {
                true
            }
            // One that reads its arguments by hand takes the flag for a file, and says in its own words that there is none.
            None => {
                self.setting.script.is_some_and(|script| script.facts.interface.style == Style::ByHand)
                    && matches!(self.failure.run.exit_code, Some(1 | 2))
                    && pattern!("(?i)not found|not exist|no such file|not a (dir|file)|不存在").is_match(text)
            }
        }
    }
}
