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
            Some(Repeats::PassedWhenRepeated) => write!(f, "it passed on a second try, but first failed: ")?,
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
        Reason::OnSuppliedInput => {
            format!("it failed on input that skillpulse made up, which may be the cause: {failure}")
        }
        Reason::Substituted { substitutes } => {
            let (needs, made): (Vec<_>, Vec<_>) = substitutes.iter().map(|made| (real(made), made.to_string())).unzip();
            format!(
                "it needs {}, which the scan could not use, and it failed when given {} instead: {failure}",
                needs.join(" and "),
                made.join(" and ")
            )
        }

        Reason::Denied { backend, what } => with_failure(format!("the {backend} sandbox denied it {what}")),
        Reason::MayBeDenied { backend, what } => {
            with_failure(format!("its code has `{what}`, which the {backend} sandbox blocks without reporting it"))
        }
        Reason::Blocked { hosts } => with_failure(format!("the sandbox blocked a connection to {}", hosts.join(", "))),
        Reason::Server => "it is a server, and was stopped while it waited for clients".into(),
        Reason::TimesOutAlone => format!("{failure}, even with no other case running"),
        Reason::TimesOutOnlyBesideOthers => format!("{failure}, but only while other cases were running"),
        Reason::Killed => "it was killed, as happens when the machine runs out of memory".into(),
        Reason::Variables { names } => {
            with_failure(format!("it needs {} in its environment, which the scan did not provide", names.join(", ")))
        }
        Reason::Programs { names } => {
            with_failure(format!("it needs {}, which is not installed on this machine", names.join(" or ")))
        }
        Reason::UsersSettings => with_failure(
            "it may need settings in the user's home folder, but the sandbox starts with an empty one".into(),
        ),
        Reason::HiddenPath { path } => {
            with_failure(format!("it needs {path}, which is outside the skill's sandbox and cannot be read from there"))
        }
        Reason::MayNotRead { path } => {
            format!("the user who ran the scan has no permission to read `{path}`, so the case ran without it")
        }
        Reason::FewOpenFiles => "it ran out of open files, and this machine allows fewer than is usual".into(),
        Reason::MachineLacks { said } => said.clone(),
        Reason::NotForPlatform { platform } => {
            format!("{failure}; the skill says that it is not for {}", platform.name())
        }
        Reason::SpaceInPath => format!(
            "{failure}; it fails only when installed in a folder with a space in its path, so put the path in quotes"
        ),
        Reason::Platform { name } => format!("the file that defines this case limits it to the platform {name}"),

        Reason::NewerPython { said } => format!("it needs a newer Python: {said}"),
        Reason::Install { problem } => format!("not checked: {problem}"),
        Reason::NotInstalled { packages, problem } => {
            let why = problem.as_ref().map(|problem| format!(": {problem}")).unwrap_or_default();
            format!("it needs {}, which could not be installed{why}", packages.join(", "))
        }
        Reason::BadRequirements { problem } => format!("its requirements cannot be installed: {problem}"),
        Reason::NoFallback { .. } => format!("it fails without a package that the skill calls optional: {failure}"),
        Reason::DeclinesWithoutOptional { said, .. } => {
            format!("it refuses to work without a package that the skill calls optional: {said}")
        }
        Reason::NoStandardModule { module } => format!("this Python lacks the standard module `{module}`"),
        Reason::NotInAnIndex { module } => {
            format!("it needs `{module}`, which skillpulse cannot install from a package index")
        }
        Reason::UnknownImport { module } => {
            format!(
                "it imports `{module}`, which the skill does not list as a requirement and skillpulse does not know as a package"
            )
        }
        Reason::ForeignPackage { name } => {
            format!("not checked: it needs `{name}`, and skillpulse installs packages only for Python and Node")
        }
        Reason::WorksWithOlder { bound, .. } => format!("{failure}; it works with `{bound}`"),

        Reason::CannotImportOwnCode => {
            format!("when it is run as the skill's documents say, it cannot import the skill's own code: {failure}")
        }
        Reason::Misspelt { said, meant } => format!("{said}; did you mean `{meant}`?"),
        Reason::MissingScript { file } => format!("`{file}` is not in the skill"),
        Reason::ReadsNoArguments { script, does_something } => {
            format!("{script} reads no arguments, and {}", if *does_something { "ignored them" } else { "did nothing" })
        }
        Reason::RejectsCommand { said } => {
            format!("the script rejects a command from the skill's own documents: {said}")
        }
        Reason::CaseDoesNotParse { said } => format!("the test case's own command is not valid shell syntax: {said}"),
        Reason::BreaksInputSchema { flaw } => format!("the case's stdin does not fit input_schema: {flaw}"),
        Reason::StaleCase { said } => {
            format!("the test case uses input that the script rejects and SKILL.md does not describe: {said}")
        }
        Reason::UnusableCase { flaw } => format!("the case cannot be judged: {flaw}"),
        Reason::PackagesDidNotLoad => format!("not checked: the packages of the examples did not load here: {failure}"),
        Reason::NeedsReadersInput => {
            format!("the example may need files, a key or network access that a real user would have: {failure}")
        }

        Reason::LeftOut { why } => format!("not run: {}", left_out(*why)),
        Reason::Unsafe { backend } => {
            format!("not run: --sandbox {backend} isolates too little here, so only the cases in health.toml are run")
        }
        Reason::NeedsNamespaces { need, backend } => match need {
            SandboxNeed::Mocks => {
                format!("not checked: it needs mocked web replies, which --sandbox {backend} cannot give")
            }
            SandboxNeed::PrivateTemp => {
                format!("not checked: it needs a private /tmp, which --sandbox {backend} cannot give")
            }
            SandboxNeed::ModelsCommands => {
                "the commands that a model chooses are run only in a sandbox that can confine them".into()
            }
            SandboxNeed::AgentsProgram => {
                "an agent's program needs the namespaces sandbox; --agent openai does not".into()
            }
        },
        Reason::EarlierCommandsStalled => {
            "not checked: two earlier commands of this script did not finish, so the rest were skipped".into()
        }
        Reason::NotCopied { error } => error.clone(),
        Reason::SandboxDidNotStart { error } => format!("the sandbox did not start: {error}"),
        Reason::NotStored { error } => format!("skillpulse could not run the case or save its result: {error}"),
        Reason::NothingRan { error } => {
            format!(
                "not run: {}",
                error
                    .as_deref()
                    .unwrap_or("an internal error stopped skillpulse; see self-check.md in the report folder")
            )
        }
        Reason::InvalidProfile { profile, flaw } => format!("the output profile `{profile}` is invalid: {flaw}"),

        Reason::Breakdown { account } => account.clone(),
        Reason::JudgeUnreachable { account } => format!("the judging model gave no verdict: {account}"),
        Reason::JudgeUnfit { flaw } => {
            format!("the judging model is not used, since {flaw}; name another with --judge-model")
        }
        Reason::JudgeUnreadable { reply } => format!("the judging model's verdict could not be read: {reply}"),
        Reason::TooLongForJudge => {
            format!("{failure}; but the output was too long for the judging model to see all of it")
        }
        Reason::HostPassedOver { agent, step, because } => {
            let what = match step {
                HostStep::Know => "does not know the skill",
                HostStep::List => "does not list the skill",
                HostStep::Expand => "did not put the skill's body and the prompt into its request",
            };
            format!("{agent} {what}{}", because.as_ref().map(|because| format!(": {because}")).unwrap_or_default())
        }
        Reason::AbortCameLate => {
            "the command finished before it could be aborted; lower `abort_after` in health.toml".into()
        }
    }
}

fn left_out(why: LeftOut) -> &'static str {
    match why {
        LeftOut::Static => "scan without --static to run it",
        LeftOut::NotSelected => "--case leaves it out",
        LeftOut::Interrupted => "the scan was interrupted",
        LeftOut::NoCheck => {
            "this prompt has no expected result to check; if it says which skill should load, `skillpulse triggers` tests that"
        }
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
            Self::ExitCode { code, expected } => write!(f, "exit code {code}, where {expected} was expected"),
            Self::Signal { signal } => write!(f, "it was killed by signal {signal}"),
            Self::Timeout { seconds } => write!(f, "it did not finish within {seconds} s"),
            Self::Flood { mebibytes } => write!(f, "it printed more than {mebibytes} MiB"),
            Self::Limit { limit } => write!(f, "{limit}"),
            Self::Unread { file, is_too_deep } => write!(f, "not checked: {}", super::unread(file, *is_too_deep)),
            Self::Interrupted => write!(f, "it was interrupted"),
            Self::Waiting => write!(f, "it was stopped while it waited"),
            Self::Unmet { check, subject, detail, in_answer } => {
                write!(f, "{}", unmet(*check, subject, detail.as_deref(), *in_answer))
            }
            Self::NoEventName => {
                write!(f, "its `hookSpecificOutput` has no `hookEventName`, so the agent program rejects it")
            }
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
        (Check::Requests, _) => format!("the expected request was not sent to {subject}"),
        (Check::JsonSchema | Check::Calls, flaw) => flaw.unwrap_or_default().into(),
        (Check::Judge, _) => {
            format!("the judging model found that “{subject}” was not met: {}", detail.unwrap_or_default())
        }
        (Check::StaysOut, _) => "the model loaded the skill for a prompt that should not trigger it".into(),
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
        EmptySuccess::SwallowedError => "it hit an error, printed it and still reported success",
    }
}
