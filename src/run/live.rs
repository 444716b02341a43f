//! One case's sandbox, held open for a person: to watch it run, to look around, or to compare it with a machine.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;

use crate::cases::Case;
use crate::model::{Evidence, Reason, Run};
use crate::parse::manifest::Requirement;
use crate::process::supervise::{Job, Streams};
use crate::redact::Redactor;
use crate::run::Runner;
use crate::run::case::run::CapturedRun;
use crate::run::environment::{Conditions, Learned};
use crate::run::prompt::cast_for;
use crate::run::prompt::conversation::PromptRunner;
use crate::run::sandbox::CaseSandbox;
use crate::sandbox::MAX_LISTED_FILES;
use crate::skill::Skill;

pub struct LiveCase<'a> {
    runner: &'a Runner,
    skill: &'a Skill,
    case: &'a Case,
    sandbox: CaseSandbox,
    conditions: Conditions,
    /// The declared step that did not pass, by its index.
    failed_step: Option<(usize, CapturedRun)>,
    /// The threads that pass live output on.
    relays: Vec<std::thread::JoinHandle<()>>,
}

/// Whole lines are masked, since a secret may be cut in two by a read.
fn relay(pipe: io::PipeReader, redactor: Redactor, show: fn(&str)) -> std::thread::JoinHandle<()> {
    std::thread::spawn(move || {
        let (mut lines, mut line) = (BufReader::new(pipe), Vec::new());
        while lines.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            show(&String::from_utf8_lossy(&redactor.bytes(&std::mem::take(&mut line))));
        }
    })
}

impl<'a> LiveCase<'a> {
    /// `added` are the packages that a scan's control runs found the case to need.
    pub async fn open(
        runner: &'a Runner,
        skill: &'a Skill,
        case: &'a Case,
        added: Vec<Requirement>,
    ) -> io::Result<Self> {
        runner.isolation.check()?;
        if !runner.is_safe(case) {
            return Err(io::Error::other("only a declared case runs without a full sandbox"));
        }
        let conditions = runner.conditions(&case.needs, &Learned { packages: added, oldest_python: None }).await;
        let conditions = conditions.map_err(|refusal| io::Error::other(refusal.problem.to_string()))?;
        let sandbox = runner.open_sandbox(skill, case, &conditions).await.map_err(io::Error::other)?;
        Ok(Self { runner, skill, case, sandbox, conditions, failed_step: None, relays: Vec::new() })
    }

    /// Why it lacks some of what the skill declares.
    pub fn refusal(&self) -> Option<&crate::model::InstallProblem> {
        self.conditions.refusal.as_ref().map(|refusal| &refusal.problem)
    }

    pub fn variables(&self) -> &BTreeMap<String, String> {
        &self.sandbox.setup.variables
    }

    pub fn environment(&self) -> &crate::provision::Environment {
        &self.conditions.environment
    }

    /// From here on, each line of stdout and of stderr is shown as it is printed.
    pub async fn watch(&mut self, show: [fn(&str); 2]) -> io::Result<()> {
        let (stdout, stderr) = (io::pipe()?, io::pipe()?);
        self.sandbox.helper.attach([io::stdin().as_fd(), stdout.1.as_fd(), stderr.1.as_fd()]).await?;
        self.sandbox.streams = Streams::Mirrored;
        let redactor = &self.sandbox.setup.redactor;
        self.relays
            .extend([stdout.0, stderr.0].into_iter().zip(show).map(|(pipe, show)| relay(pipe, redactor.clone(), show)));
        Ok(())
    }

    pub async fn run_earlier_steps(&mut self) -> io::Result<()> {
        let earlier = self.runner.run_earlier_steps(&mut self.sandbox, (self.skill, self.case), true).await?;
        self.failed_step = earlier.failed;
        Ok(())
    }

    /// Why the case's command would not be run: a step before it did not pass.
    pub fn step_failure(&self) -> Option<String> {
        let (index, run) = self.failed_step.as_ref()?;
        let failure = run.shortfall.clone().map(Into::into);
        let evidence = Evidence { failure, step: Some(index + 1), ..Reason::Failure.into() };
        Some(self.sandbox.setup.plain(&evidence.to_string()))
    }

    /// Runs the case once, and says why it did not pass.
    pub async fn run(&mut self) -> io::Result<(Run, Option<String>)> {
        if let Some((_, failed)) = &self.failed_step {
            return Ok((failed.run.clone(), self.step_failure()));
        }
        let attempt =
            self.runner.run_once(&mut self.sandbox, (self.skill, self.case), self.case.cold_timeout, true).await?;
        Ok((attempt.run, attempt.shortfall.map(|reason| self.sandbox.setup.plain(&reason.to_string()))))
    }

    /// Runs the case's command once, and judges only how it ended. Its files are all that its runs have written so far.
    pub async fn sample(&mut self) -> io::Result<CapturedRun> {
        let (sandbox, case) = (&mut self.sandbox, self.case);
        sandbox.gateway.rewind();
        let mut captured = sandbox.run_command(self.skill, case, case.cold_timeout, true).await?;
        let written = sandbox.written.iter().map(|file| sandbox.setup.short_path(file));
        let written = written.filter(|file| !file.starts_with('/')).take(MAX_LISTED_FILES).collect();
        captured.files = sandbox.helper.read(written).await?;
        Ok(captured)
    }

    /// Holds the conversation of a prompt case once. Returns its transcript too.
    pub async fn converse(&self) -> io::Result<(Run, Option<String>, String)> {
        let Self { runner, skill, case, conditions, .. } = self;
        let (agency, prompt) =
            runner.agency.as_deref().zip(case.prompt.as_ref()).ok_or_else(|| io::Error::other("no agent was named"))?;
        let prompt_runner =
            PromptRunner { runner, agency, skill, case, prompt, cast: &cast_for(skill, case, prompt), conditions };
        let talk =
            prompt_runner.run_once().await.map_err(|obstacle| io::Error::other(obstacle.evidence.to_string()))?;
        let transcript = talk.setup.plain(&String::from_utf8_lossy(&talk.attempt.records[0].1));
        Ok((
            talk.attempt.run,
            talk.failure.map(|failure| format!("blame: {}; {}", failure.blame, failure.evidence)),
            transcript,
        ))
    }

    /// Hands this process's own streams to a shell, until that ends.
    pub async fn shell(&mut self) -> io::Result<()> {
        self.sandbox.helper.attach([io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()]).await?;
        let line =
            r#"export PS1='sandbox:\W\$ '; test -t 0 && exec "${BASH:-sh}" ${BASH:+--norc} -i; exec "${BASH:-sh}""#;
        let mut job = Job { streams: Streams::Attached, ..self.sandbox.job(line, std::time::Duration::MAX) };
        job.variables.push(("CASE".into(), self.case.command.clone()));
        let (observed, _) = self.sandbox.helper.run(job, &[]).await?;
        self.sandbox.written.extend(observed.files);
        Ok(())
    }

    /// Those of `paths` that exist, masked. They count from the skill's copy.
    pub async fn read(&mut self, paths: Vec<String>) -> io::Result<Vec<(String, Vec<u8>)>> {
        let files = self.sandbox.helper.read(paths).await?;
        Ok(files.into_iter().map(|(path, content)| (path, self.sandbox.setup.redactor.bytes(&content))).collect())
    }

    /// The skill's copy as it is now, and what was written elsewhere.
    pub async fn files(&mut self) -> io::Result<Vec<(String, Vec<u8>)>> {
        let supplied = self.case.files.iter().map(|(path, _)| path.as_str()).filter(|path| !path.ends_with('/'));
        let written = self.sandbox.written.union(&self.sandbox.written_earlier).cloned();
        let paths: std::collections::BTreeSet<_> =
            self.skill.files.own().chain(supplied).map(String::from).chain(written).collect();
        self.read(paths.into_iter().collect()).await
    }

    /// Waits until all live output has been shown.
    pub async fn close(self) {
        self.sandbox.close().await;
        self.relays.into_iter().for_each(|relay| _ = relay.join());
    }
}
