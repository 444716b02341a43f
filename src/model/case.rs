use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Blocks, ControlChange, Evidence, Lack, LinesRun, Reason, Remedy, Substitute, Work, words};

words! {
    Tier { Core = "core", Extension = "extension" }
}

words! {
    /// Where a case comes from.
    Origin {
        Declared = "declared",
        Startup = "startup",
        Documented = "documented",
        Sweep = "sweep",
        Tests = "tests",
        Boundary = "boundary",
        Eval = "eval",
        /// Asks the agent's program whether it lists and expands the skill.
        Host = "host",
        /// A hook of a plugin or of a skill's frontmatter, given its event.
        Hook = "hook",
        /// Starts a plugin's MCP server, and asks for its tools.
        Server = "server",
        /// A document's code block, or the check of many blocks against their packages.
        Example = "example",
    }
}

words! {
    Outcome { Passed = "passed", Flaky = "flaky", Failed = "failed", Skipped = "skipped" }
}

words! {
    /// Whose fault it is that a case did not pass. Only `skill` costs points.
    Blame {
        Skill = "skill",
        Environment = "environment",
        Case = "case",
        Scanner = "scanner",
        Undetermined = "undetermined",
    }
}

words! {
    /// The kind of evidence behind a blame.
    Cause {
        Crash = "crash",
        RejectedCommand = "rejected-command",
        MissingScript = "missing-script",
        DoesNothing = "does-nothing",
        Expectation = "expectation",
        FailingTests = "failing-tests",
        Requirements = "requirements",
        DependencyDrift = "dependency-drift",
        Timeout = "timeout",
        Resources = "resources",
        Package = "package",
        Program = "program",
        Variable = "variable",
        Interpreter = "interpreter",
        Device = "device",
        Network = "network",
        HiddenPath = "hidden-path",
        Interactive = "interactive",
        Server = "server",
        Input = "input",
        ExitCode = "exit-code",
        Sandbox = "sandbox",
        Profile = "profile",
        LeftOut = "left-out",
        /// The model's provider refused, failed or fell silent, or the token budget ran out.
        Provider = "provider",
        /// The agent's program did not do its part.
        Agent = "agent",
        Judge = "judge",
    }
}

words! {
    /// How a run ended.
    #[derive(Default)]
    Ending {
        #[default]
        Exit = "exit",
        Signal = "signal",
        Timeout = "timeout",
        /// Stopped for printing more than the limit.
        Flood = "flood",
        /// A derived case, stopped early because it only waited for clients or for the network.
        Waiting = "waiting",
        /// Stopped at a limit on memory, disk or processes, or its output is past a limit on reading.
        Limit = "limit",
        /// Interrupted, as a user's Ctrl-C would.
        Aborted = "aborted",
    }
}

/// What was observed of one command, with no judgement.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Run {
    pub command: String,
    /// The folder in which it started, as the case saw it.
    pub folder: String,
    pub ending: Ending,
    pub exit_code: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    pub seconds: f64,
    /// Path of the log, relative to the report folder.
    pub stdout: String,
    /// Path of the log, relative to the report folder.
    pub stderr: String,
    /// Files that the run made or changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Copies of some of those files, by path relative to the report folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kept_files: BTreeMap<String, String>,
    /// Copies of the text files that the case was given, and of its stdin as `[stdin]`. Only a first run has them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    /// Hosts that it tried to reach and the sandbox blocked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_hosts: Vec<String>,
    /// What it tried and a weaker sandbox denied, such as writing to `/tmp`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
    /// What it asked of mocks and allowed hosts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Request>,
    /// For a prompt, which `command` then holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Box<super::Conversation>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// `CONNECT` for a connection to an allowed host, whose content is not read.
    pub method: String,
    pub url: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// Null where no mock matched, or the mock did not answer.
    pub status: Option<u16>,
}

/// The same case with one thing changed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ControlRun {
    /// `changed` in words.
    pub change: String,
    /// Absent from reports of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<ControlChange>,
    pub passed: bool,
    /// What this run lacked, and the case was then given: packages, or a newer Python.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacked: Vec<String>,
    pub run: Run,
}

/// What a profile made of a case's output.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OutputCheck {
    pub profile: String,
    pub score: u8,
    pub problems: Vec<String>,
}

/// A host folder that a case could read because a variable named it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HostFolder {
    pub variable: String,
    pub path: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CaseResult {
    pub id: String,
    /// The id that 0.1.0 gave it, where that was another. Baselines, decisions and `--case` take either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_id: Option<String>,
    pub tier: Tier,
    pub origin: Origin,
    pub script: Option<String>,
    pub command: String,
    /// The file that gives the command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// What a boundary case varies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<Scenario>,
    /// For a case that goes through an agent. `command` is then its prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<super::PromptResult>,
    pub outcome: Outcome,
    pub blame: Option<Blame>,
    pub cause: Option<Cause>,
    /// `grounds` in words.
    pub evidence: Option<String>,
    /// Why it did not pass. Absent from reports of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grounds: Option<Evidence>,
    /// What would get it judged, where it was not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// What its passing shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<Work>,
    /// The scripts that did their job in its declared steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub worked_in_steps: Vec<String>,
    /// The stand-ins, dummy keys and mocks that it ran with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub against: Vec<Substitute>,
    /// For each time that it was given more and ran again, what it had lacked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<Vec<Lack>>,
    /// By script.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lines_run: BTreeMap<String, LinesRun>,
    /// What it showed of the code blocks that it held against their packages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Blocks>,
    /// Whether the script's parser took a command that reading had found wrong.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overrules_reading: bool,
    /// The skill's own line at which it crashed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crash_site: Option<Site>,
    /// Files and values that skillpulse supplied in the user's place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub made_up: Vec<String>,
    /// Earlier steps of the same block, run first in the same sandbox.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<Run>,
    pub runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub control_runs: Vec<ControlRun>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<OutputCheck>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_folders: Vec<HostFolder>,
    /// The requirements that were installed for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<String>,
    /// The release of each of those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub installed: BTreeMap<String, String>,
    /// Whether the result is an earlier scan's, of the same content in the same environment.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cached: bool,
    /// The names of the variables that it had, of those that the skill declares or reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// Those that it did not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unset_variables: Vec<String>,
    /// Seconds allowed for the first run, and for later ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeouts: Option<[f64; 2]>,
    /// The files, headings, JSON keys and elements of its output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub structure: Vec<String>,
    /// Remarks that cost no points, such as a slow warm run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Site {
    pub file: String,
    pub line: u32,
    /// The text of that line.
    pub source: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scenario {
    pub kind: ScenarioKind,
    /// The input or the URL that was varied.
    pub target: String,
}

words! {
    ScenarioKind {
        Ordinary = "ordinary",
        Options = "options",
        Empty = "empty",
        Overlong = "overlong",
        Special = "special-characters",
        NotUtf8 = "not-utf8",
        ApiTimeout = "api-timeout",
        ApiRateLimit = "api-429",
        ApiError = "api-500",
        ApiMalformed = "api-malformed",
    }
}

impl ScenarioKind {
    pub fn is_api_fault(self) -> bool {
        self >= Self::ApiTimeout
    }
}

/// The most parts of an output's structure that are recorded.
pub const MAX_STRUCTURE: usize = 120;

impl Run {
    /// The paths of all that was kept of it.
    pub fn logs(&self) -> impl Iterator<Item = &String> {
        [&self.stdout, &self.stderr].into_iter().chain(self.kept_files.values()).chain(self.inputs.values())
    }
}

impl CaseResult {
    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    pub fn blames_skill(&self) -> bool {
        self.blame == Some(Blame::Skill)
    }

    /// Whether the case told us anything about the skill, good or bad.
    pub fn judged(&self) -> bool {
        self.passed() || self.blames_skill()
    }

    pub fn mode(&self) -> Option<super::Mode> {
        self.prompt.as_ref().map(|prompt| prompt.mode)
    }

    /// Whether its passing shows that the skill does its job, and not just that it starts or stays out.
    pub fn proves_work(&self) -> bool {
        self.passed()
            && self.origin.policy().can_prove
            && self.mode() != Some(super::Mode::Offered)
            && self.work.is_none_or(|work| work == Work::Done)
    }

    pub fn reason(&self) -> Option<&Reason> {
        self.grounds.as_ref().map(|grounds| &grounds.reason)
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.id == id || self.former_id.as_deref() == Some(id)
    }

    /// "passed", or "failed, blame: skill".
    pub fn judgement(&self) -> String {
        self.blame.map_or(self.outcome.to_string(), |blame| format!("{}, blame: {blame}", self.outcome))
    }

    /// What control runs showed it to lack.
    pub fn lacked(&self) -> impl Iterator<Item = &str> {
        self.control_runs.iter().flat_map(|control| &control.lacked).map(String::as_str)
    }

    pub fn all_runs(&self) -> impl Iterator<Item = &Run> {
        self.setup.iter().chain(&self.runs).chain(self.control_runs.iter().map(|control| &control.run))
    }

    pub fn is_fatal(&self) -> bool {
        self.tier == Tier::Core && self.outcome == Outcome::Failed && self.blames_skill()
    }
}
