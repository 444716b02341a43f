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
            Self::TimedOutBesideOthers => write!(f, "it timed out beside other cases, and passed alone"),
            Self::FailedBesideOthers => write!(f, "it failed beside other cases, and passed alone"),
            Self::RefusedCleanly => write!(f, "it refused the input without a crash"),
            Self::Blocks => write!(f, "it refused the event with exit code 2, as a guard does"),
            Self::ListsTools { count } => write!(f, "it starts, and lists {}", crate::model::counted(*count, "tool")),
            Self::HasNoHelp => write!(f, "it starts, and has no --help"),
            Self::ReportsFindings { code } => {
                write!(f, "it read its input and ran to its end, so exit code {code} is taken to report what it found")
            }
            Self::SlowWhenWarm { seconds } => write!(f, "slow: it passed cold, but a warm run took over {seconds} s"),
            Self::TripsOnLeftovers => {
                write!(f, "later runs fail on what the first one left; in a fresh sandbox it passes")
            }
            Self::NotJudged { file, is_too_deep } => {
                write!(f, "not judged by its profile: {}", super::unread(file, *is_too_deep))
            }
            Self::ProvesLittle(work) => write!(f, "this shows only that the script starts: {}", what_it_did(*work)),
            Self::PartlyScored { scored, of, why } => write!(f, "{scored} of {of} runs were scored: {why}"),
            Self::SkippedCheck(check) => write!(f, "skipped: {check}"),
            Self::ExpectsNothing => write!(f, "it expects nothing, so any answer passes"),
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
        Work::Silent => "it printed and wrote nothing",
    }
}

impl Display for ControlChange {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::BeforeInstall { python: Some(version), .. } => write!(f, "without a Python newer than {version}"),
            Self::BeforeInstall { packages, .. } => write!(f, "without {}", packages.join(", ")),
            Self::BeforeMending => write!(f, "before it was given what it lacked"),
            Self::OlderRelease { bound } => write!(f, "with {bound}"),
            Self::NewestPython { version } => write!(f, "with Python {version}"),
            Self::DummyValues { names } => write!(f, "with a dummy value for {}", names.join(", ")),
            Self::StandIns { names } => write!(f, "with a stand-in for {}", names.join(", ")),
            Self::Alone => write!(f, "alone on the machine"),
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
            Self::SetVariable { name } => write!(f, "set {name}, and scan with --pass-env {name}"),
            Self::MockHost { host } => write!(f, "declare a case with a mock of {host}, or use --allow-network"),
            Self::MendInstall { problem } => write!(f, "{}", problem.remedy()),
            Self::ProvidePackage { name } => write!(f, "declare a package from an index that provides `{name}`"),
            Self::NewerPython => write!(f, "install a newer or a complete Python"),
            Self::DeclareCase => write!(f, "declare a case in health.toml that gives the script a real input"),
            Self::DeclareStdin => write!(f, "declare a case in health.toml with the typed input as its stdin"),
            Self::AllowReading { path } => write!(f, "let the user who scans read `{path}`"),
            Self::AllowOpenFiles => write!(f, "raise the limit on open files to 1024, with `ulimit -n`"),
            Self::TryByHand => write!(f, "run the example by hand, with real data"),
            Self::NameFolder => {
                write!(f, "declare a case in health.toml, and name the folder that it needs by a variable")
            }
            Self::UseOtherMachine => write!(f, "scan on a machine that has the device or the software that it needs"),
            Self::UseNamespaces => write!(f, "scan where user namespaces are allowed; `skillpulse doctor` says how"),
            Self::RaiseLimit => write!(f, "raise the timeout in health.toml, or the limits in skillpulse.toml"),
            Self::MendCase => write!(f, "correct the case in health.toml or in its eval file"),
            Self::ReviewTests => write!(f, "review the failing tests: a failed assertion may be the test's fault"),
            Self::CheckProvider => write!(f, "check the agent, the model and its provider, and scan again"),
            Self::RunDoctor => write!(f, "run `skillpulse doctor`, and read the self-check"),
            Self::Scan { why } => f.write_str(match why {
                LeftOut::Static => "scan without --static",
                LeftOut::NotSelected => "scan without --case",
                LeftOut::Interrupted => "scan again, to the end",
                LeftOut::NoCheck => "say in the eval file what each prompt should give, or run `skillpulse triggers`",
                LeftOut::NoAgent => "scan with --agent openai, which needs no model here",
                LeftOut::NoModel => "scan with --agent and --model",
            }),
        }
    }
}
