//! From what was observed of a failed run to whose fault it is, or to the control run that would decide. No I/O.
//!
//! The rules stand in one table, in one order for every case. Evidence against the machine comes first. What is left of
//! a declared case is the skill's fault; what is left of a derived one is nobody's. A run's text alone only picks a
//! control run, or speaks where no observer could see.

pub mod crash;
pub mod hooks;
mod idle;
mod machine;
pub mod notes;
mod packages;
pub mod prompt;
mod remainder;
mod shell;
mod skill;
mod stated;
mod traceback;
pub mod work;

use std::path::Path;

use self::crash::{Crash, Traces};
use self::notes::Notes;
use crate::config::symptoms::{Sighting, Symptom};
use crate::model::{
    Blame, Burden, Cause, Ending, Evidence, InstallProblem, Origin, Policy, Reason, Run, RunFailure, Shortfall, Tier,
    shortened,
};
use crate::parse::manifest::Requirement;
use crate::skill::{Needs, Script, Skill};
use crate::wording::Remark;

/// Where a case's input came from, and so how much a failure on it proves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inputs {
    /// All of it is the author's.
    AsWritten,
    /// We chose among the skill's own samples.
    Sampled,
    MadeUp,
}

/// What is known of a case before it runs.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub skill: &'a Skill,
    pub script: Option<&'a Script>,
    pub needs: &'a Needs,
    pub policy: Policy,
    pub tier: Tier,
    pub inputs: Inputs,
    /// Whether the command is one that SKILL.md gives, in full.
    pub is_documented: bool,
    /// Whether reading the script showed that it does not take this command.
    pub misfits: bool,
    /// Whether no documented command of the script misfits.
    pub documents_agree: bool,
    pub has_documented_example: bool,
    /// How its stdin breaks `input_schema`.
    pub breaks_input_schema: Option<&'a str>,
    pub stdin: &'a [u8],
    /// The files that the skill's own earlier steps made from nothing of ours.
    pub own_products: &'a [String],
}

impl<'a> Setting<'a> {
    /// For a command that a model chose.
    pub fn plain(skill: &'a Skill, needs: &'a Needs, tier: Tier) -> Self {
        Self {
            skill,
            script: None,
            needs,
            policy: Origin::Eval.policy(),
            tier,
            inputs: Inputs::MadeUp,
            is_documented: false,
            misfits: false,
            documents_agree: true,
            has_documented_example: false,
            breaks_input_schema: None,
            stdin: &[],
            own_products: &[],
        }
    }
}

/// What was seen of one run that did not pass.
#[derive(Clone, Copy)]
pub struct Failure<'a> {
    pub run: &'a Run,
    pub notes: &'a Notes,
    /// The end of stdout, then of stderr, without what it only quoted from its input.
    pub text: &'a str,
    pub shortfall: &'a Shortfall,
    /// Whether it printed a report of several lines on stdout, and no complaint.
    pub has_report: bool,
    /// The skill's copy, as the case saw it.
    pub folder: &'a Path,
    pub installed: &'a [Requirement],
    /// Why it ran without some of what the skill declares, or with other releases than the author's.
    pub refusal: Option<(Cause, &'a InstallProblem)>,
    /// Variables that the script reads and that the case did not have.
    pub unset: &'a [String],
    /// A path that the script or its output names, and that the sandbox hid.
    pub hidden_path: Option<&'a str>,
    /// What a weaker sandbox denied it.
    pub withheld: Option<&'a Reason>,
    /// Programs that the case did not have, and that its code, its text or an observer names.
    pub missing_programs: &'a [String],
    /// Programs that the skill says it needs, and that the case did not have.
    pub unmet_programs: &'a [String],
    pub confined: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Control {
    /// With packages that were not installed.
    Install(Vec<Requirement>),
    /// With the next Python, where this one is known to be too old.
    NewerPython,
    /// With the newest Python, whose standard library may have what this one's lacks.
    NewestPython,
    /// With older releases of the package that provides this import.
    Older(String),
    DummyVariables(Vec<String>),
    /// With a program that does nothing in place of each of these. It fails alike only if none was started.
    StandIns(Vec<String>),
    /// In a fresh sandbox, with no other case running.
    Alone,
    /// The script's documented command in place of the case's.
    Documented,
    /// With its copy under a path that has no space.
    PlainPath,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Passed,
    /// With this bound on a package.
    PassedWith(String),
    FailedDifferently,
    FailedAlike,
    /// With the reason, where an install failed.
    Impossible(Option<InstallProblem>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    pub blame: Blame,
    pub cause: Cause,
    pub evidence: Box<Evidence>,
}

impl Judgement {
    pub fn new(blame: Blame, cause: Cause, evidence: impl Into<Evidence>) -> Self {
        Self { blame, cause, evidence: Box::new(evidence.into()) }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Decided(Judgement),
    /// The run is no failure after all, for this reason.
    Excused(Remark),
    Try(Control),
}

/// All that a blame may rest on.
pub struct Observations<'a> {
    pub setting: Setting<'a>,
    pub failure: Failure<'a>,
    pub crash: Option<Crash>,
    pub tried: Vec<(Control, Effect)>,
}

/// A judgement for which `reason` is evidence enough.
fn decided(blame: Blame, cause: Cause, reason: Reason) -> Option<Step> {
    Some(Step::Decided(Judgement::new(blame, cause, reason)))
}

impl<'a> Observations<'a> {
    pub fn new(setting: Setting<'a>, failure: Failure<'a>) -> Self {
        let Failure { notes, text, folder, run, .. } = failure;
        let crash = crash::find(Traces { notes, text, folder, ended_well: run.exit_code == Some(0) }, setting.skill);
        Self { setting, failure, crash, tried: Vec::new() }
    }

    pub fn next(&self) -> Step {
        let rules = [
            Self::past_limit,
            Self::as_hosted,
            Self::unreadable_case,
            Self::misspelling,
            Self::interpreter,
            Self::missing_script,
            Self::missing_package,
            Self::changed_package,
            Self::bug,
            Self::rejected_command,
            Self::lacking_install,
            Self::foreign_package,
            Self::weaker_sandbox,
            Self::blocked_network,
            Self::stopped,
            Self::reported_findings,
            Self::unset_variable,
            Self::missing_program,
            Self::lacking_machine,
            Self::stale_case,
            Self::users_settings,
        ];
        self.unless_unequipped(rules.iter().find_map(|rule| rule(self)).unwrap_or_else(|| self.remainder()))
    }

    fn is_promised(&self) -> bool {
        self.setting.policy.is_promised()
    }

    fn only_starts(&self) -> bool {
        self.setting.policy.burden == Burden::Starts
    }

    /// The crash, unless the script caught it.
    fn uncaught(&self) -> Option<&Crash> {
        self.crash.as_ref().filter(|crash| !crash.caught)
    }

    /// After a crash only its own message counts: a traceback quotes source, and earlier lines may be mere warnings.
    fn sees(&self, symptom: Symptom) -> Option<Sighting> {
        symptom.find(self.crash.as_ref().map_or(self.failure.text, |crash| &crash.summary))
    }

    /// The same for what only an error says. Where errors were observed, a script's own words do not count.
    fn sees_raised(&self, symptom: Symptom) -> Option<Sighting> {
        let notes = self.failure.notes;
        self.sees(symptom).filter(|_| self.crash.is_some() || !notes.rule_out_the_machine())
    }

    /// The effect of a control run, or the step that asks for it.
    fn effect(&self, control: Control) -> Result<&Effect, Option<Step>> {
        let found = self.tried.iter().find(|(tried, _)| *tried == control);
        found.map(|(_, effect)| effect).ok_or(Some(Step::Try(control)))
    }

    pub fn run_failure(&self) -> RunFailure {
        let Failure { run, text, shortfall, .. } = self.failure;
        let ended_badly = run.ending != Ending::Exit || run.exit_code != Some(0);
        let error = self.crash.as_ref().map(Crash::error);
        let said = (ended_badly && error.is_none()).then(|| gist_of(text)).flatten();
        RunFailure { shortfall: shortfall.clone(), said, error }
    }

    /// A judgement that rests on `reason` and on how the run failed.
    fn judgement(&self, blame: Blame, cause: Cause, reason: Reason) -> Judgement {
        Judgement::new(blame, cause, Evidence { failure: Some(self.run_failure()), ..reason.into() })
    }

    fn judged(&self, blame: Blame, cause: Cause, reason: Reason) -> Option<Step> {
        Some(Step::Decided(self.judgement(blame, cause, reason)))
    }
}

/// The line of a run's text that best says what went wrong.
pub fn gist_of(text: &str) -> Option<String> {
    let mut lines = text.lines().rev().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    let telling =
        lines.clone().take(12).find(|line| crate::parse::pattern!("(?i)error|fail|not found|错误").is_match(line));
    telling.or_else(|| lines.next()).map(|line| shortened(line, 200))
}
