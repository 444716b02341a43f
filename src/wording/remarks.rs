//! What is said beside a judgement: remarks, control runs, what a pass shows, and remedies.

use std::fmt::{Display, Formatter, Result};

use crate::model::{Blocks, ControlChange, Evidence, LeftOut, Remedy, Work};

/// A note on a case. It costs no points.
#[derive(Debug, Clone, PartialEq)]
pub enum Remark {
    TimedOutBesideOthers,
    FailedBesideOthers,
    RefusedCleanly,
    HasNoHelp,
    Blocks,
    ListsTools { count: usize },
    ReportsFindings { code: i32 },
    SlowWhenWarm { seconds: f64 },
    TripsOnLeftovers,
    NotJudged { file: String, is_too_deep: bool },
    ProvesLittle(Work),
    PartlyScored { scored: usize, of: usize, why: Box<Evidence> },
    SkippedCheck(String),
    ExpectsNothing,
    HeldAgainstPackages(Blocks),
}

impl Display for Remark {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::TimedOutBesideOthers => {
                write!(f, "it timed out while other cases were running, but passed when run alone")
            }
            Self::FailedBesideOthers => {
                write!(f, "it failed while other cases were running, but passed when run alone")
            }
            Self::RefusedCleanly => write!(f, "it refused the input without a crash"),
            Self::Blocks => {
                write!(f, "it blocked the event with exit code 2, which is normal for a hook that guards an action")
            }
            Self::ListsTools { count } => write!(f, "it starts, and lists {}", crate::model::counted(*count, "tool")),
            Self::HasNoHelp => write!(f, "it starts, but has no --help"),
            Self::ReportsFindings { code } => {
                write!(
                    f,
                    "it read its input and finished, so exit code {code} is taken to mean that it found problems, not that it failed"
                )
            }
            Self::SlowWhenWarm { seconds } => {
                write!(f, "slow: the first run passed, but a repeat run took over {seconds} s")
            }
            Self::TripsOnLeftovers => {
                write!(f, "repeat runs fail because of what the first run left behind; in a fresh sandbox it passes")
            }
            Self::NotJudged { file, is_too_deep } => {
                write!(f, "the quality of its output was not judged: {}", super::unread(file, *is_too_deep))
            }
            Self::ProvesLittle(work) => write!(f, "this shows only that the script starts: {}", what_it_did(*work)),
            Self::PartlyScored { scored, of, why } => write!(f, "{scored} of {of} runs were scored: {why}"),
            Self::SkippedCheck(check) => write!(f, "skipped: {check}"),
            Self::ExpectsNothing => write!(f, "the case gives no expected result, so any answer passes"),
            Self::HeldAgainstPackages(blocks) => write!(f, "{}", super::proof::in_full((*blocks).into())),
        }
    }
}

pub fn what_it_did(work: Work) -> &'static str {
    match work {
        Work::Done => "it did its job",
        Work::Help => "it only printed its help, its version or its settings",
        Work::Refused => "it refused its input",
        Work::FoundNothing => "it found nothing to work on",
        Work::UnreadInput => "it did not read the input that it was given",
        Work::SameWhenHollow => "its output is the same when its input is empty",
        Work::Placeholder => "it only said that it is a placeholder",
        Work::DryRun => "it only said what it would do",
        Work::Silent => "it printed and wrote nothing",
    }
}

impl Display for ControlChange {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::BeforeInstall { python: Some(version), .. } => write!(f, "without a Python newer than {version}"),
            Self::BeforeInstall { packages, .. } => write!(f, "without {}", packages.join(", ")),
            Self::BeforeMending => write!(f, "before skillpulse supplied what was missing"),
            Self::OlderRelease { bound } => write!(f, "with {bound}"),
            Self::NewestPython { version } => write!(f, "with Python {version}"),
            Self::DummyValues { names } => write!(f, "with a dummy value for {}", names.join(", ")),
            Self::StandIns { names } => write!(f, "with a stand-in for {}", names.join(", ")),
            Self::Alone => write!(f, "with no other case running"),
            Self::FreshSandbox => write!(f, "in a fresh sandbox"),
            Self::DocumentedCommand => write!(f, "its documented command"),
            Self::HollowInput => write!(f, "with an empty input"),
            Self::PlainPath => write!(f, "installed under a path with no space"),
            Self::WindowsEncoding => write!(f, "under the default encoding of Windows"),
            Self::WithoutSkill => write!(f, "without the skill"),
        }
    }
}

/// Each is an order, so that it can head a line of the "Not checked" list.
impl Display for Remedy {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::InstallProgram { name } => write!(f, "install {name}"),
            Self::SetVariable { name } if name.contains(", ") => {
                write!(f, "set those of {name} that the skill needs, and scan with --pass-env for each")
            }
            Self::SetVariable { name } => write!(f, "set {name}, and scan with --pass-env {name}"),
            Self::MockHost { host } => {
                write!(
                    f,
                    "add a case to health.toml that mocks {host}, or let cases reach the real one with --allow-network"
                )
            }
            Self::MendInstall { problem } => write!(f, "{}", problem.remedy()),
            Self::ProvidePackage { name } => {
                write!(f, "add the package that provides `{name}` to the skill's requirements")
            }
            Self::NewerPython => write!(f, "install a newer Python, with its whole standard library"),
            Self::DeclareCase => write!(f, "add a case to health.toml that gives the script a real input"),
            Self::DeclareStdin => write!(f, "add a case to health.toml whose stdin holds what a user would type"),
            Self::AllowReading { path } => write!(f, "give the user who runs the scan permission to read `{path}`"),
            Self::AllowOpenFiles => write!(f, "raise the limit on open files to 1024, with `ulimit -n`"),
            Self::TryByHand => write!(f, "run the example by hand, with real data"),
            Self::NameFolder => {
                write!(f, "add a case to health.toml, and pass the folder that it needs in an environment variable")
            }
            Self::UseOtherMachine => {
                write!(f, "scan on a machine that has the device or the software that the error names")
            }
            Self::UseNamespaces => write!(f, "scan where user namespaces are allowed; `skillpulse doctor` says how"),
            Self::RaiseLimit => write!(f, "raise the timeout in health.toml, or the limits in skillpulse.toml"),
            Self::MendCase => write!(f, "correct the case in health.toml or in its eval file"),
            Self::ReviewTests => {
                write!(f, "see the failing tests with `skillpulse show`, and correct the test or the script")
            }
            Self::CheckProvider => write!(f, "check the agent, the model and its provider, and scan again"),
            Self::RunDoctor => write!(f, "run `skillpulse doctor`, and read self-check.md in the report folder"),
            Self::Scan { why } => f.write_str(match why {
                LeftOut::Static => "scan without --static",
                LeftOut::NotSelected => "scan without --case",
                LeftOut::Interrupted => "scan again, and let the scan finish",
                LeftOut::NoCheck => "say in the eval file what each prompt should give, or run `skillpulse triggers`",
                LeftOut::NoAgent => "scan with --agent openai, which needs no model here",
                LeftOut::NoModel => "scan with --agent and --model, so that a model answers the prompts",
            }),
        }
    }
}
