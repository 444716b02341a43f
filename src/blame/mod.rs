//! From the evidence of a failed run to whose fault it is, or to the control run that would decide. No I/O.
//!
//! The rules stand in one order for every case. Evidence against the machine comes first. What is left of a declared
//! case is the skill's fault; what is left of a derived one is nobody's.

pub mod crash;
mod machine;
mod packages;
pub mod prompt;
mod shell;
mod skill;

use std::path::Path;

use self::crash::Crash;
use crate::config::symptoms::{Sighting, Symptom};
use crate::model::{Blame, Cause, Ending, Origin, Run, Tier, shortened};
use crate::parse::manifest::Requirement;
use crate::skill::{Needs, Script, Skill};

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
    pub origin: Origin,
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
}

impl<'a> Setting<'a> {
    /// For a command that a model chose.
    pub fn plain(skill: &'a Skill, needs: &'a Needs, tier: Tier) -> Self {
        Self {
            skill,
            script: None,
            needs,
            origin: Origin::Eval,
            tier,
            inputs: Inputs::MadeUp,
            is_documented: false,
            misfits: false,
            documents_agree: true,
            has_documented_example: false,
            breaks_input_schema: None,
            stdin: &[],
        }
    }
}

/// What was seen of one run that did not pass.
pub struct Failure<'a> {
    pub run: &'a Run,
    /// The end of stdout, then of stderr.
    pub text: &'a str,
    /// Why it did not pass.
    pub shortfall: &'a str,
    /// The skill's copy, as the case saw it.
    pub folder: &'a Path,
    pub installed: &'a [Requirement],
    /// Why it ran without some of what the skill declares.
    pub refusal: Option<(Cause, &'a crate::model::InstallProblem)>,
    /// Variables that the script reads and that the case did not have.
    pub unset: &'a [String],
    /// A path that the script or its output names, and that the sandbox hid.
    pub hidden_path: Option<&'a str>,
    /// What a weaker sandbox denied it.
    pub withheld: Option<&'a str>,
    /// Programs that the script starts or looks for, and that the case did not have.
    pub missing_programs: &'a [String],
    pub confined: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Control {
    /// With packages that were not installed.
    Install(Vec<Requirement>),
    NewerPython,
    /// With older releases of the package that provides this import.
    Older(String),
    DummyVariables(Vec<String>),
    /// With a program that does nothing in place of each of these. It fails alike only if none was started.
    StandIns(Vec<String>),
    /// In a fresh sandbox, with no other case running.
    Alone,
    /// The script's documented command in place of the case's.
    Documented,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// With what was changed.
    Passed(String),
    FailedDifferently,
    FailedAlike,
    /// With the reason.
    Impossible(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    pub blame: Blame,
    pub cause: Cause,
    pub evidence: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Decided(Judgement),
    /// The run is no failure after all, for this reason.
    Excused(String),
    Try(Control),
}

pub struct Observations<'a> {
    pub setting: Setting<'a>,
    pub failure: Failure<'a>,
    pub crash: Option<Crash>,
    pub tried: Vec<(Control, Effect)>,
}

fn decided(blame: Blame, cause: Cause, evidence: impl Into<String>) -> Option<Step> {
    Some(Step::Decided(Judgement { blame, cause, evidence: evidence.into() }))
}

impl<'a> Observations<'a> {
    pub fn new(setting: Setting<'a>, failure: Failure<'a>) -> Self {
        // A run that ends well may print a traceback that it handled.
        let crash = crash::find(failure.text, setting.skill, failure.folder)
            .filter(|_| failure.run.exit_code != Some(0) || failure.text.contains("Traceback"));
        Self { setting, failure, crash, tried: Vec::new() }
    }

    pub fn next(&self) -> Step {
        let rules = [
            Self::past_limit,
            Self::unreadable_case,
            Self::misspelling,
            Self::interpreter,
            Self::missing_script,
            Self::missing_package,
            Self::changed_package,
            Self::bug,
            Self::rejected_command,
            Self::lacking_install,
            Self::weaker_sandbox,
            Self::blocked_network,
            Self::stopped,
            Self::unset_variable,
            Self::lacking_machine,
            Self::missing_program,
            Self::stale_case,
            Self::users_settings,
        ];
        rules.iter().find_map(|rule| rule(self)).unwrap_or_else(|| self.remainder())
    }

    fn is_declared(&self) -> bool {
        self.setting.origin == Origin::Declared
    }

    /// After a crash only its own message counts: a traceback quotes source, and earlier lines may be mere warnings.
    fn sees(&self, symptom: Symptom) -> Option<Sighting> {
        symptom.find(self.crash.as_ref().map_or(self.failure.text, |crash| &crash.summary))
    }

    /// The effect of a control run, or the step that asks for it.
    fn effect(&self, control: Control) -> Result<&Effect, Option<Step>> {
        let found = self.tried.iter().find(|(tried, _)| *tried == control);
        found.map(|(_, effect)| effect).ok_or(Some(Step::Try(control)))
    }

    /// The failure in one line.
    fn gist(&self) -> String {
        let said = || gist_of(self.failure.text).map(|line| format!("{}: {line}", self.failure.shortfall));
        let ended_badly = self.failure.run.ending != Ending::Exit || self.failure.run.exit_code != Some(0);
        self.crash
            .as_ref()
            .map(Crash::describe)
            .or_else(|| said().filter(|_| ended_badly))
            .unwrap_or_else(|| self.failure.shortfall.into())
    }
}

/// The line of a run's text that best says what went wrong.
pub fn gist_of(text: &str) -> Option<String> {
    let mut lines = text.lines().rev().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    let telling =
        lines.clone().take(12).find(|line| crate::parse::pattern!("(?i)error|fail|not found|错误").is_match(line));
    telling.or_else(|| lines.next()).map(|line| shortened(line, 200))
}
