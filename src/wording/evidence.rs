//! Why a case did not pass.

use std::fmt::{Display, Formatter, Result};

use crate::model::{
    Check, EmptySuccess, Evidence, HostStep, LeftOut, RaisedError, Reason, Repeats, RunFailure, SandboxNeed, Shortfall,
    Substitute,
};

impl Display for Evidence {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let failure = self.failure.as_ref().map(ToString::to_string).unwrap_or_default();
        let sentence = sentence(&self.reason, &failure);
        match &self.repeats {
            None => {}
            Some(Repeats::PassedWhenRepeated) => write!(f, "it passed when repeated, after: ")?,
            Some(Repeats::SomePassed { passed, of }) => write!(f, "{passed} of {of} runs passed: ")?,
            Some(Repeats::RestNotScored { failed, of }) => {
                write!(f, "{failed} of {of} runs failed, and the others were not scored: ")?
            }
            Some(Repeats::TooFewScored { scored: 0, .. }) => write!(f, "not checked: ")?,
            Some(Repeats::TooFewScored { scored, of }) => {
                write!(f, "not checked: only {scored} of {of} runs could be scored; ")?
            }
        }
        self.step.iter().try_for_each(|number| write!(f, "in step {number}: "))?;
        write!(f, "{sentence}")?;
        self.missed.iter().try_for_each(|missed| write!(f, "; {missed}"))
    }
}

/// `failure` is "" where no run is part of the evidence.
fn sentence(reason: &Reason, failure: &str) -> String {
    let with_failure = |start: String| if failure.is_empty() { start } else { format!("{start}; {failure}") };
    match reason {
        Reason::Failure => failure.into(),
        Reason::OnSuppliedInput => format!("on input that skillpulse supplied: {failure}"),
        Reason::Substituted { substitutes } => {
            let (needs, made): (Vec<_>, Vec<_>) = substitutes.iter().map(|made| (real(made), made.to_string())).unzip();
            format!("it needs {}, and did not pass with {}: {failure}", needs.join(" and "), made.join(" and "))
        }

        Reason::Denied { backend, what } => with_failure(format!("the {backend} sandbox denied it {what}")),
        Reason::MayBeDenied { backend, what } => {
            with_failure(format!("its code has `{what}`, which the {backend} sandbox denies unseen"))
        }
        Reason::Blocked { hosts } => with_failure(format!("the sandbox blocked a connection to {}", hosts.join(", "))),
        Reason::Server => "it is a server, and was stopped while it waited for clients".into(),
        Reason::TimesOutAlone => format!("{failure}, also when run alone"),
        Reason::TimesOutOnlyBesideOthers => format!("{failure}, but not when run alone"),
        Reason::Killed => "it was killed, as happens when the machine runs out of memory".into(),
        Reason::Variables { names } => {
            with_failure(format!("it needs {}, which the case did not have", names.join(", ")))
        }
        Reason::Programs { names } => {
            with_failure(format!("it needs {}, which this machine lacks", names.join(" or ")))
        }
        Reason::UsersSettings => {
            with_failure("it may need settings in the user's home folder, and a case starts with none".into())
        }
        Reason::HiddenPath { path } => with_failure(format!("it needs {path}, which lies outside the sandbox")),
        Reason::MayNotRead { path } => format!("the user who scans may not read `{path}`, so the case did not have it"),
        Reason::FewOpenFiles => "it ran out of open files, and this machine allows fewer than is usual".into(),
        Reason::MachineLacks { said } => said.clone(),
        Reason::NotForPlatform { platform } => {
            format!("{failure}; the skill says that it is not for {}", platform.name())
        }
        Reason::SpaceInPath => format!("{failure}; a space in the install path is what stops it, so quote the path"),
        Reason::Platform { name } => format!("its file asks for the platform {name}"),

        Reason::NewerPython { said } => format!("it needs a newer Python: {said}"),
        Reason::Install { problem } => format!("not checked: {problem}"),
        Reason::NotInstalled { packages, problem } => {
            let why = problem.as_ref().map(|problem| format!(": {problem}")).unwrap_or_default();
            format!("it needs {}, which could not be installed{why}", packages.join(", "))
        }
        Reason::BadRequirements { problem } => format!("its requirements cannot be installed: {problem}"),
        Reason::NoFallback { .. } => format!("it has no fallback for an optional package: {failure}"),
        Reason::DeclinesWithoutOptional { said, .. } => format!("it declines without an optional package: {said}"),
        Reason::NoStandardModule { module } => format!("this Python lacks the standard module `{module}`"),
        Reason::NotInAnIndex { module } => {
            format!("it needs `{module}`, which skillpulse cannot install from an index")
        }
        Reason::UnknownImport { module } => {
            format!("it imports `{module}`, which is declared nowhere and is no known package")
        }
        Reason::ForeignPackage { name } => {
            format!("not checked: it needs `{name}`, and skillpulse installs packages only for Python and Node")
        }
        Reason::WorksWithOlder { bound, .. } => format!("{failure}; it works with `{bound}`"),

        Reason::CannotImportOwnCode => format!("run as documented, it cannot import its own code: {failure}"),
        Reason::Misspelt { said, meant } => format!("{said}; is `{meant}` meant?"),
        Reason::MissingScript { file } => format!("`{file}` is not in the skill"),
        Reason::ReadsNoArguments { script, does_something } => {
            format!("{script} reads no arguments, and {}", if *does_something { "ignored them" } else { "did nothing" })
        }
        Reason::RejectsCommand { said } => format!("it rejects its documented command: {said}"),
        Reason::CaseDoesNotParse { said } => format!("the case's own shell line does not parse: {said}"),
        Reason::BreaksInputSchema { flaw } => format!("the case's stdin does not fit input_schema: {flaw}"),
        Reason::StaleCase { said } => {
            format!("the script refuses the case's input, which SKILL.md does not describe either: {said}")
        }
        Reason::UnusableCase { flaw } => format!("the case cannot be judged: {flaw}"),
        Reason::PackagesDidNotLoad => format!("not checked: the packages of the examples did not load here: {failure}"),
        Reason::NeedsReadersInput => format!("it may need files, a key or a network that its reader has: {failure}"),

        Reason::LeftOut { why } => format!("not run: {}", left_out(*why)),
        Reason::Unsafe { backend } => format!("not run: only declared cases are safe under --sandbox {backend} here"),
        Reason::NeedsNamespaces { need, backend } => match need {
            SandboxNeed::Mocks => format!("not checked: it needs mocks, which --sandbox {backend} cannot give"),
            SandboxNeed::PrivateTemp => {
                format!("not checked: it needs a private /tmp, which --sandbox {backend} cannot give")
            }
            SandboxNeed::ModelsCommands => "a model's commands need a sandbox that holds them".into(),
            SandboxNeed::AgentsProgram => {
                "an agent's program needs the namespaces sandbox; --agent openai does not".into()
            }
        },
        Reason::EarlierCommandsStalled => "not checked: two earlier commands of this script did not end".into(),
        Reason::NotCopied { error } => error.clone(),
        Reason::SandboxDidNotStart { error } => format!("the sandbox did not start: {error}"),
        Reason::NotStored { error } => format!("the run could not be made or stored: {error}"),
        Reason::NothingRan { error } => {
            format!("not run: {}", error.as_deref().unwrap_or("the scanner faulted; see the self-check"))
        }
        Reason::InvalidProfile { profile, flaw } => format!("the profile `{profile}` is invalid: {flaw}"),

        Reason::Breakdown { account } => account.clone(),
        Reason::JudgeUnreachable { account } => format!("the judge gave no verdict: {account}"),
        Reason::JudgeUnfit { flaw } => format!("the judge is not used, since {flaw}; name another with --judge-model"),
        Reason::JudgeUnreadable { reply } => format!("the judge's verdict could not be read: {reply}"),
        Reason::TooLongForJudge => format!("{failure}; but the output was too long to show it whole"),
        Reason::HostPassedOver { agent, step, because } => {
            let what = match step {
                HostStep::Know => "does not know the skill",
                HostStep::List => "does not list the skill",
                HostStep::Expand => "did not put the skill's body and the prompt into its request",
            };
            format!("{agent} {what}{}", because.as_ref().map(|because| format!(": {because}")).unwrap_or_default())
        }
        Reason::AbortCameLate => "the call ended before the abort; lower abort_after".into(),
    }
}

fn left_out(why: LeftOut) -> &'static str {
    match why {
        LeftOut::Static => "scan without --static to run it",
        LeftOut::NotSelected => "--case leaves it out",
        LeftOut::Interrupted => "the scan was interrupted",
        LeftOut::NoCheck => "it has no check that a scan can make; `skillpulse triggers` tries it if it has a label",
        LeftOut::NoAgent => "scan with --agent openai, and without --static; it needs no model",
        LeftOut::NoModel => "a prompt needs a model; scan with --agent and --model, and without --static",
    }
}

fn real(substitute: &Substitute) -> &str {
    match substitute {
        Substitute::Program { name } | Substitute::Key { name } => name,
        Substitute::Reply { url } => url.trim_end_matches('*'),
    }
}

impl Display for Substitute {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Program { name } => write!(f, "a stand-in for {name}"),
            Self::Key { name } => write!(f, "a dummy value for {name}"),
            Self::Reply { .. } => write!(f, "a made-up reply from {}", real(self)),
        }
    }
}

impl Display for RunFailure {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match (&self.error, &self.said) {
            (Some(error), _) => write!(f, "{error}"),
            (None, Some(said)) => write!(f, "{}: {said}", self.shortfall),
            (None, None) => write!(f, "{}", self.shortfall),
        }
    }
}

impl Display for RaisedError {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let caught = if self.caught { ", and caught by the script" } else { "" };
        write!(f, "{}", self.summary)?;
        self.at.iter().try_for_each(|(file, line)| write!(f, " (at {file}:{line}{caught})"))
    }
}

impl Display for Shortfall {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::ExitCode { code, expected: 0 } => write!(f, "exit code {code}"),
            Self::ExitCode { code, expected } => write!(f, "exit code {code}, not {expected}"),
            Self::Signal { signal } => write!(f, "it died of signal {signal}"),
            Self::Timeout { seconds } => write!(f, "it did not end within {seconds} s"),
            Self::Flood { mebibytes } => write!(f, "it printed more than {mebibytes} MiB"),
            Self::Limit { limit } => write!(f, "{limit}"),
            Self::Unread { file, is_too_deep } => write!(f, "not checked: {}", super::unread(file, *is_too_deep)),
            Self::Interrupted => write!(f, "it was interrupted"),
            Self::Waiting => write!(f, "it was stopped while it waited"),
            Self::Unmet { check, subject, detail, in_answer } => {
                write!(f, "{}", unmet(*check, subject, detail.as_deref(), *in_answer))
            }
            Self::NoEventName => write!(f, "its `hookSpecificOutput` has no `hookEventName`, so the host rejects it"),
            Self::NoToolList => write!(f, "it did not list its tools"),
            Self::NoTestRan => write!(f, "no test ran"),
            Self::EmptySuccess { how } => write!(f, "exit code 0, but {}", empty_success(*how)),
        }
    }
}

fn unmet(check: Check, subject: &str, detail: Option<&str>, in_answer: bool) -> String {
    let output = if in_answer { "the answer" } else { "stdout" };
    match (check, detail) {
        (Check::Contains, _) => format!("{output} does not contain `{subject}`"),
        (Check::NotContains, _) => format!("{output} contains `{subject}`"),
        (Check::Matches, _) => format!("{output} does not match `{subject}`"),
        (Check::NotMatches, _) => format!("{output} matches `{subject}`"),
        (Check::StderrContains, _) => format!("stderr does not contain `{subject}`"),
        (Check::StderrNotContains, _) => format!("stderr contains `{subject}`"),
        (Check::StderrMatches, _) => format!("stderr does not match `{subject}`"),
        (Check::StderrNotMatches, _) => format!("stderr matches `{subject}`"),
        (Check::Writes, Some(text)) => format!("no file `{subject}` was written with `{text}` in it"),
        (Check::Writes, None) => format!("no file `{subject}` was written"),
        (Check::Files, _) => format!("the file `{subject}` was not written"),
        (Check::Select, _) => format!("nothing matches the selector `{subject}`"),
        (Check::Requests, _) => format!("no such request went to {subject}"),
        (Check::JsonSchema | Check::Calls, flaw) => flaw.unwrap_or_default().into(),
        (Check::Judge, _) => format!("the judge finds “{subject}” unmet: {}", detail.unwrap_or_default()),
        (Check::StaysOut, _) => "the model loaded the skill for a prompt that should not".into(),
        (Check::StopsOnAbort, _) => format!("`{subject}` went on running after the abort"),
        (Check::CleansUpOnAbort, _) => format!("the abort left `{subject}` behind"),
    }
}

fn empty_success(how: EmptySuccess) -> &'static str {
    match how {
        EmptySuccess::IgnoredArguments => "it ignored its arguments",
        EmptySuccess::NoNetwork => "it went on without the network",
        EmptySuccess::Denied => "it went on without what the sandbox denied it",
        EmptySuccess::ErrorReport => "it only reported an error",
        EmptySuccess::Silent => "it printed and wrote nothing",
        EmptySuccess::Usage => "it only printed its usage",
        EmptySuccess::SwallowedError => "it met an error, and only printed it",
    }
}
