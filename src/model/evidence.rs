//! Why a case did not pass, as data. `wording` makes the sentences from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Agent, InstallProblem, words};

/// Declares an enum whose JSON is an object with a `kind`.
macro_rules! tagged {
    ($(#[$meta:meta])* $name:ident { $($body:tt)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(tag = "kind", rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum $name { $($body)* }
    };
}

/// What a blame rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    pub reason: Reason,
    /// How the run ended, where that is part of the evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<RunFailure>,
    /// For a prompt, the expectation that it missed as a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed: Option<Shortfall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    /// The declared step that did not pass, counted from 1. The case's own command was then not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunFailure {
    pub shortfall: Shortfall,
    /// The line of its output that best says what went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub said: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<RaisedError>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RaisedError {
    /// Its type and its message, as in `KeyError: 'total'`.
    pub summary: String,
    /// The innermost file and line of the skill's own code.
    pub at: Option<(String, u32)>,
    /// Whether the script caught it, and only printed or exited.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub caught: bool,
    /// The name that a `NameError` or a `ReferenceError` is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undefined: Option<String>,
}

tagged! {
    /// Why one run did not pass.
    Shortfall {
        ExitCode { code: i32, expected: i32 },
        Signal { signal: i32 },
        Timeout { seconds: f64 },
        Flood { mebibytes: usize },
        /// It passed a limit of the sandbox, which `limit` describes.
        Limit { limit: String },
        /// A part of its output, named by its file or "" for stdout, could not be read.
        Unread { file: String, is_too_deep: bool },
        Interrupted,
        Waiting,
        /// `detail` is the text that a file should hold, or what a schema, a call or the judge found.
        Unmet { check: Check, subject: String, detail: Option<String>, in_answer: bool },
        NoTestRan,
        /// A hook answered with `hookSpecificOutput`, and without the event's name in it.
        NoEventName,
        /// An MCP server ended well, and never listed its tools.
        NoToolList,
        /// It exited with 0, and yet did not do its job.
        EmptySuccess { how: EmptySuccess },
    }
}

words! {
    /// A kind of expectation.
    Check {
        Contains = "contains",
        NotContains = "not-contains",
        Matches = "matches",
        NotMatches = "not-matches",
        Writes = "writes",
        Files = "files",
        Select = "select",
        Requests = "requests",
        JsonSchema = "json-schema",
        Calls = "calls",
        Judge = "judge",
        StaysOut = "stays-out",
        StopsOnAbort = "stops-on-abort",
        CleansUpOnAbort = "cleans-up-on-abort",
        StderrContains = "stderr-contains",
        StderrNotContains = "stderr-not-contains",
        StderrMatches = "stderr-matches",
        StderrNotMatches = "stderr-not-matches",
    }
}

words! {
    EmptySuccess {
        IgnoredArguments = "ignored-arguments",
        NoNetwork = "no-network",
        Denied = "denied",
        ErrorReport = "error-report",
        Silent = "silent",
        Usage = "usage",
        SwallowedError = "swallowed-error",
    }
}

tagged! {
    /// What was seen, or what a control run showed. `said` is a line of the run's output.
    Reason {
        /// The failure speaks for itself.
        Failure,
        OnSuppliedInput,
        /// It did not pass with these in place of what it lacked, either.
        Substituted { substitutes: Vec<Substitute> },

        Denied { backend: String, what: String },
        /// The sandbox cannot tell what it denied, and the code names `what`.
        MayBeDenied { backend: String, what: String },
        Blocked { hosts: Vec<String> },
        Server,
        TimesOutAlone,
        TimesOutOnlyBesideOthers,
        Killed,
        Variables { names: Vec<String> },
        /// One of them at least.
        Programs { names: Vec<String> },
        UsersSettings,
        HiddenPath { path: String },
        /// The user who scans may not read this file or folder of the skill.
        MayNotRead { path: String },
        FewOpenFiles,
        MachineLacks { said: String },
        Platform { name: String },
        /// The skill says that it is not for the system that it ran on.
        NotForPlatform { platform: super::Platform },
        /// It gets further where the path of its copy has no space.
        SpaceInPath,

        NewerPython { said: String },
        Install { problem: InstallProblem },
        NotInstalled { packages: Vec<String>, problem: Option<InstallProblem> },
        BadRequirements { problem: InstallProblem },
        NoFallback { module: String },
        DeclinesWithoutOptional { module: String, said: String },
        NoStandardModule { module: String },
        NotInAnIndex { module: String },
        UnknownImport { module: String },
        /// A package of a language for which nothing is installed.
        ForeignPackage { name: String },
        WorksWithOlder { module: String, bound: String },

        CannotImportOwnCode,
        Misspelt { said: String, meant: String },
        MissingScript { file: String },
        ReadsNoArguments { script: String, does_something: bool },
        RejectsCommand { said: String },
        CaseDoesNotParse { said: String },
        BreaksInputSchema { flaw: String },
        StaleCase { said: String },
        UnusableCase { flaw: String },
        /// Importing the packages of a skill's examples ended the process that checks them.
        PackagesDidNotLoad,
        /// An example failed in a way that its reader's own files, keys or network might avoid.
        NeedsReadersInput,

        LeftOut { why: LeftOut },
        /// Only a declared case runs under this back end.
        Unsafe { backend: String },
        NeedsNamespaces { need: SandboxNeed, backend: String },
        EarlierCommandsStalled,
        NotCopied { error: String },
        SandboxDidNotStart { error: String },
        NotStored { error: String },
        /// Nothing ran, for this reason, or else because the scanner faulted.
        NothingRan { error: Option<String> },
        InvalidProfile { profile: String, flaw: String },

        /// The provider or the agent's program failed, as `account` tells.
        Breakdown { account: String },
        JudgeUnreachable { account: String },
        JudgeUnfit { flaw: String },
        JudgeUnreadable { reply: String },
        TooLongForJudge,
        HostPassedOver { agent: Agent, step: HostStep, because: Option<String> },
        AbortCameLate,
    }
}

words! {
    LeftOut {
        Static = "static",
        NotSelected = "not-selected",
        Interrupted = "interrupted",
        NoCheck = "no-check",
        NoAgent = "no-agent",
        NoModel = "no-model",
    }
}

words! {
    SandboxNeed { Mocks = "mocks", PrivateTemp = "private-temp", ModelsCommands = "models-commands", AgentsProgram = "agents-program" }
}

words! {
    HostStep { Know = "know", List = "list", Expand = "expand" }
}

tagged! {
    /// How the other runs of the case went.
    Repeats {
        PassedWhenRepeated,
        SomePassed { passed: usize, of: usize },
        RestNotScored { failed: usize, of: usize },
        TooFewScored { scored: usize, of: usize },
    }
}

tagged! {
    /// Something of skillpulse's making, in the place of a real one.
    Substitute {
        Program { name: String },
        Key { name: String },
        Reply { url: String },
    }
}

tagged! {
    /// The one thing that differs in a control run.
    ControlChange {
        /// The run before these packages, or a Python newer than `python`, were installed.
        BeforeInstall { packages: Vec<String>, python: Option<String> },
        /// The run before it was given what it lacked.
        BeforeMending,
        OlderRelease { bound: String },
        NewestPython { version: String },
        DummyValues { names: Vec<String> },
        StandIns { names: Vec<String> },
        Alone,
        FreshSandbox,
        DocumentedCommand,
        HollowInput,
        WithoutSkill,
        /// The copy lies under a path with no space.
        PlainPath,
        WindowsEncoding,
    }
}

tagged! {
    /// What would get a case checked.
    Remedy {
        InstallProgram { name: String },
        SetVariable { name: String },
        MockHost { host: String },
        MendInstall { problem: InstallProblem },
        ProvidePackage { name: String },
        NewerPython,
        DeclareCase,
        DeclareStdin,
        TryByHand,
        AllowReading { path: String },
        AllowOpenFiles,
        NameFolder,
        UseOtherMachine,
        UseNamespaces,
        RaiseLimit,
        MendCase,
        ReviewTests,
        Scan { why: LeftOut },
        CheckProvider,
        RunDoctor,
    }
}

impl From<Reason> for Evidence {
    fn from(reason: Reason) -> Self {
        Self { reason, failure: None, missed: None, repeats: None, step: None }
    }
}

impl From<Shortfall> for RunFailure {
    fn from(shortfall: Shortfall) -> Self {
        Self { shortfall, said: None, error: None }
    }
}

impl Shortfall {
    pub(crate) fn unmet(check: Check, subject: &str, detail: Option<String>) -> Self {
        Self::Unmet { check, subject: subject.into(), detail, in_answer: false }
    }
}

impl Evidence {
    pub fn error(&self) -> Option<&RaisedError> {
        self.failure.as_ref()?.error.as_ref()
    }

    /// The kind of expectation that was not met, if one was not.
    pub fn unmet_check(&self) -> Option<Check> {
        match self.failure.as_ref()?.shortfall {
            Shortfall::Unmet { check, .. } => Some(check),
            _ => None,
        }
    }
}
