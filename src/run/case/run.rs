//! One run of a case's command, and whether it passed.

use std::io;
use std::time::Duration;

use crate::cases::Case;
use crate::config::profile;
use crate::model::{Ending, Origin, Run};
use crate::output::{self, Product};
use crate::parse::pattern;
use crate::process::capture::MAX_OUTPUT_BYTES;
use crate::process::supervise::Job;
use crate::run::Runner;
use crate::run::sandbox::CaseSandbox;
use crate::sandbox::MAX_LISTED_FILES;
use crate::skill::Skill;

/// How much of the end of each stream blame reads.
const TAIL_BYTES: usize = 16 << 10;
const MAX_FILES_READ: usize = 12;

pub struct CapturedRun {
    /// Its logs have no paths until they are stored.
    pub run: Run,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub files: Vec<(String, Vec<u8>)>,
    /// More logs, by name: what a conversation leaves beside its answer.
    pub records: Vec<(&'static str, Vec<u8>)>,
    /// Why it did not pass.
    pub shortfall: Option<String>,
}

impl CapturedRun {
    pub fn passed(&self) -> bool {
        self.shortfall.is_none()
    }

    pub fn product(&self) -> Product<'_> {
        Product { stdout: &self.stdout, files: &self.files, requests: &self.run.requests }
    }

    /// The end of stdout, then of stderr, without colours.
    pub fn text(&self) -> String {
        let [stdout, stderr] = [&self.stdout, &self.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]));
        pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(&format!("{stdout}\n{stderr}"), "").into_owned()
    }
}

impl CaseSandbox {
    /// Runs a shell line, and judges only how it ended.
    pub async fn run_line(
        &mut self,
        case: &Case,
        line: &str,
        stdin: &[u8],
        timeout: Duration,
    ) -> io::Result<CapturedRun> {
        let impatient = !matches!(case.origin, Origin::Declared | Origin::Boundary | Origin::Tests);
        let job = Job { impatient, ..self.job(line, timeout) };
        let (observed, [stdout, stderr]) = self.helper.run(job, stdin).await?;
        self.written.extend(observed.files.iter().cloned());
        self.setup.is_blind |= observed.blocked.is_blind;
        let exit = observed.exit;
        let shortfall = match (exit.ending, exit.code) {
            (Ending::Exit, Some(code)) if code == case.expect.exit => None,
            (Ending::Exit, code) if case.expect.exit != 0 => {
                Some(format!("exit code {}, not {}", code.unwrap_or(-1), case.expect.exit))
            }
            (Ending::Exit, code) => Some(format!("exit code {}", code.unwrap_or(-1))),
            (Ending::Signal, _) => Some(format!("it died of signal {}", exit.signal.unwrap_or(0))),
            (Ending::Timeout, _) => Some(format!("it did not end within {} s", timeout.as_secs_f64())),
            (Ending::Flood, _) => Some(format!("it printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)),
            (Ending::Limit, _) => exit.excess,
            (Ending::Aborted, _) => Some("it was interrupted".into()),
            (Ending::Waiting, _) => Some("it was stopped while it waited".into()),
        };
        let run = Run {
            exit_code: exit.code,
            signal: exit.signal,
            files: observed.files,
            blocked_hosts: observed.blocked.hosts,
            denied: observed.blocked.denied,
            ..self.blank_run(line, exit.ending, exit.seconds)
        };
        Ok(CapturedRun { run, stdout, stderr, files: Vec::new(), records: Vec::new(), shortfall })
    }

    pub fn job(&self, line: &str, timeout: Duration) -> Job {
        let (folder, variables) =
            (self.setup.view.skill.clone().into(), self.setup.variables.clone().into_iter().collect());
        Job {
            line: line.into(),
            folder,
            variables,
            timeout,
            discounts_load: self.is_alone,
            impatient: false,
            streams: self.streams,
        }
    }

    /// A run with the requests that the mocks have had since the last one.
    pub fn blank_run(&self, command: &str, ending: Ending, seconds: f64) -> Run {
        let (stdout, stderr, files, kept_files, blocked_hosts) = Default::default();
        Run {
            command: command.into(),
            folder: self.setup.view.skill.to_string_lossy().into(),
            exit_code: None,
            signal: None,
            requests: self.gateway.take_requests(),
            conversation: None,
            denied: Vec::new(),
            ending,
            seconds,
            stdout,
            stderr,
            files,
            kept_files,
            blocked_hosts,
        }
    }

    /// The files that a case expects, and some of the others that a run `made`.
    pub async fn read_products(
        &mut self,
        skill: &Skill,
        case: &Case,
        made: &[String],
    ) -> io::Result<Vec<(String, Vec<u8>)>> {
        let expect = &case.expect;
        // A file that came with the skill, and that no run touched, is not one that the case wrote.
        let is_stale = |file: &&String| {
            let file = crate::parse::path::join("", file);
            (skill.files.own().any(|own| own == file) || case.files.iter().any(|(input, _)| *input == file))
                && !self.written.contains(&file)
                && self.written.len() < MAX_LISTED_FILES
        };
        let matching = self.written.iter().filter(|file| expect.writes.iter().any(|wanted| wanted.is_at(file)));
        // An eval may ask no more than that a file is there.
        let named = expect
            .writes
            .iter()
            .map(|wanted| &wanted.path)
            .filter(|file| case.origin == Origin::Eval && case.files.iter().all(|(input, _)| input != *file));
        let mut wanted: Vec<_> =
            expect.files.iter().filter(|file| !is_stale(file)).chain(matching).chain(named).cloned().collect();
        wanted.extend(made.iter().take(MAX_FILES_READ).cloned());
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|file| seen.insert(file.clone()));
        self.helper.read(wanted).await
    }
}

impl Runner {
    pub async fn attempt(
        &self,
        sandbox: &mut CaseSandbox,
        skill: &Skill,
        case: &Case,
        timeout: Duration,
    ) -> io::Result<CapturedRun> {
        let mut attempt = sandbox.run_line(case, &case.command, &case.stdin, timeout).await?;
        if attempt.passed() && !matches!(case.origin, Origin::Startup | Origin::Tests) {
            attempt.files = sandbox.read_products(skill, case, &attempt.run.files).await?;
        }
        if attempt.passed() {
            attempt.shortfall = match case.origin {
                Origin::Declared => output::broken_expectation(&case.expect, case.schema.as_ref(), attempt.product()),
                Origin::Documented | Origin::Sweep => self.empty_success(skill, case, &attempt),
                Origin::Tests => pattern!(r"Ran 0 tests|(?m)^\d+ skipped in|# pass 0")
                    .is_match(&attempt.text())
                    .then(|| "no test ran".into()),
                Origin::Startup | Origin::Boundary | Origin::Eval | Origin::Host => printed_traceback(&attempt),
            };
            let excuse = |_| output::limits::excuse(&case.expect, case.schema.as_ref(), attempt.product());
            if let Some(excuse) = attempt.shortfall.as_ref().and_then(excuse) {
                (attempt.run.ending, attempt.shortfall) = (Ending::Limit, Some(excuse));
            }
        }
        Ok(attempt)
    }

    /// Why exit code 0 proves nothing of a derived case.
    fn empty_success(&self, skill: &Skill, case: &Case, attempt: &CapturedRun) -> Option<String> {
        let [stdout, stderr] = [&attempt.stdout, &attempt.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let said = if stdout.trim().is_empty() { &stderr } else { &stdout };
        let generic = self.profiles.get(profile::DEFAULT).and_then(|profile| profile.as_ref().ok());
        let ignores_arguments = case
            .script
            .as_ref()
            .and_then(|script| skill.script(script))
            .is_some_and(|script| script.facts.interface.takes_no_arguments());
        let wrote = attempt.files.iter().any(|(_, content)| !content.is_empty());
        let reason = match () {
            () if case.misfits && ignores_arguments => "it ignored its arguments",
            () if !attempt.run.blocked_hosts.is_empty() => "it went on without the network",
            () if !attempt.run.denied.is_empty() => "it went on without what the sandbox denied it",
            () if generic.is_some_and(|generic| output::is_error_report(generic, said)) => "it only reported an error",
            () if said.trim().is_empty() && !wrote => "it printed and wrote nothing",
            () if pattern!(r"\A\s*(?i:usage|用法) ?[:：]").is_match(said) && !wrote => "it only printed its usage",
            () => return printed_traceback(attempt),
        };
        Some(format!("exit code 0, but {reason}"))
    }
}

fn printed_traceback(attempt: &CapturedRun) -> Option<String> {
    let found = memchr::memmem::find(&attempt.stderr, b"Traceback (most recent call last)");
    found.map(|_| "exit code 0, but it printed a traceback".into())
}
