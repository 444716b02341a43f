//! One run of a case's command, and whether it passed.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::time::Duration;

use crate::blame::crash::{self, Crash, Nature, Traces};
use crate::blame::hooks::{blocks_on_purpose, flaw_in_answer};
use crate::blame::notes::Notes;
use crate::cases::Case;
use crate::config::profile;
use crate::model::{Burden, EmptySuccess, Ending, Origin, Run, Shortfall};
use crate::output::{self, Product};
use crate::parse::{path, pattern};
use crate::process::capture::MAX_OUTPUT_BYTES;
use crate::process::supervise::{Exit, Job};
use crate::run::Runner;
use crate::run::sandbox::{CaseSandbox, SandboxSetup, hosting, notes};
use crate::sandbox::MAX_LISTED_FILES;
use crate::skill::Skill;

/// How much of the end of each stream blame reads.
const TAIL_BYTES: usize = 16 << 10;
const MAX_FILES_READ: usize = 12;
/// A line of output that ends as a line of the input does, for so many bytes, is a quotation.
const QUOTED_BYTES: usize = 20;

pub struct CapturedRun {
    /// Its logs have no paths until they are stored.
    pub run: Run,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The end of stdout, then of stderr, without colours and without what it only quoted from its input.
    pub text: String,
    pub notes: Notes,
    pub files: Vec<(String, Vec<u8>)>,
    /// More logs, by name: what a conversation leaves beside its answer.
    pub records: Vec<(&'static str, Vec<u8>)>,
    /// Why it did not pass.
    pub shortfall: Option<Shortfall>,
}

impl CapturedRun {
    pub fn new(run: Run, stdout: Vec<u8>, stderr: Vec<u8>) -> Self {
        let [out, err] =
            [&stdout, &stderr].map(|all| String::from_utf8_lossy(&all[all.len().saturating_sub(TAIL_BYTES)..]));
        let text = pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(&format!("{out}\n{err}"), "").into_owned();
        Self {
            run,
            stdout,
            stderr,
            text,
            notes: Notes::default(),
            files: Vec::new(),
            records: Vec::new(),
            shortfall: None,
        }
    }

    pub fn passed(&self) -> bool {
        self.shortfall.is_none()
    }

    pub fn product(&self) -> Product<'_> {
        Product { stdout: &self.stdout, stderr: &self.stderr, files: &self.files, requests: &self.run.requests }
    }

    pub fn wrote(&self) -> bool {
        self.files.iter().any(|(_, content)| !content.is_empty())
    }

    pub fn crash(&self, skill: &Skill, setup: &SandboxSetup) -> Option<Crash> {
        let ended_well = self.run.exit_code == Some(0);
        crash::find(Traces { notes: &self.notes, text: &self.text, ended_well, folder: &setup.view.skill }, skill)
    }

    /// Takes the lines of its inputs out of its text. A log analyser prints errors that are not its own.
    fn drop_quotations(&mut self, skill: &Skill, case: &Case) {
        let named = case.command.split([' ', '\'', '"', '=', '<']).map(|word| path::join("", word));
        let read: BTreeSet<_> = named.chain(self.notes.read.iter().cloned()).collect();
        let bundled = read.iter().filter(|file| skill.script(file).is_none()).take(MAX_FILES_READ);
        let bundled: Vec<_> = bundled.filter_map(|file| skill.read_bytes(file)).collect();
        let inputs = bundled.iter().chain(case.files.iter().map(|(_, content)| content)).chain([&case.stdin]);
        fn ending(line: &[u8]) -> Option<&[u8]> {
            let line = line.trim_ascii();
            (2 * line.len() >= QUOTED_BYTES).then(|| &line[line.len().saturating_sub(QUOTED_BYTES)..])
        }
        let endings: HashSet<_> =
            inputs.flat_map(|input| input.split(|byte| *byte == b'\n')).filter_map(ending).collect();
        let is_own = |line: &&str| ending(line.as_bytes()).is_none_or(|end| !endings.contains(end));
        self.text = self.text.split_inclusive('\n').filter(is_own).collect();
    }
}

fn shortfall_of(exit: &Exit, expected: i32, timeout: Duration) -> Option<Shortfall> {
    Some(match exit.ending {
        Ending::Exit if exit.code == Some(expected) => return None,
        Ending::Exit => Shortfall::ExitCode { code: exit.code.unwrap_or(-1), expected },
        Ending::Signal => Shortfall::Signal { signal: exit.signal.unwrap_or(0) },
        Ending::Timeout => Shortfall::Timeout { seconds: timeout.as_secs_f64() },
        Ending::Flood => Shortfall::Flood { mebibytes: MAX_OUTPUT_BYTES >> 20 },
        Ending::Limit => Shortfall::Limit { limit: exit.excess.clone()? },
        Ending::Aborted => Shortfall::Interrupted,
        Ending::Waiting => Shortfall::Waiting,
    })
}

impl CaseSandbox {
    /// Runs an earlier step of a case, which must exit with 0.
    pub async fn run_step(&mut self, case: &Case, line: &str) -> io::Result<CapturedRun> {
        let job = Job { impatient: case.origin.policy().is_impatient(), ..self.job(line, case.cold_timeout) };
        self.run_job(job, &[], 0).await
    }

    /// Judges only how it ended.
    async fn run_job(&mut self, job: Job, stdin: &[u8], expected: i32) -> io::Result<CapturedRun> {
        let (line, timeout) = (job.line.clone(), job.timeout);
        let (mut observed, [stdout, stderr]) = self.helper.run(job, stdin).await?;
        observed.files.retain(|file| !notes::is_ours(file));
        self.written.extend(observed.files.iter().cloned());
        observed.files.truncate(MAX_LISTED_FILES);
        self.setup.is_blind |= observed.blocked.is_blind;
        let exit = observed.exit;
        let run = Run {
            exit_code: exit.code,
            signal: exit.signal,
            files: observed.files,
            blocked_hosts: observed.blocked.hosts,
            denied: observed.blocked.denied,
            ..self.blank_run(&line, exit.ending, exit.seconds)
        };
        Ok(CapturedRun { shortfall: shortfall_of(&exit, expected, timeout), ..CapturedRun::new(run, stdout, stderr) })
    }

    /// Runs a case's command, with the observers if `is_observed`.
    pub async fn run_command(
        &mut self,
        skill: &Skill,
        case: &Case,
        timeout: Duration,
        is_observed: bool,
    ) -> io::Result<CapturedRun> {
        let mut job = Job { impatient: case.origin.policy().is_impatient(), ..self.job(&case.command, timeout) };
        self.runs += 1;
        let file = notes::file(&self.setup.view, self.runs);
        if is_observed {
            job.variables.extend(self.observers.variables(&self.setup, &file));
        }
        let (job, stdin) = hosting::start(job, case, &self.setup.view);
        let mut captured = self.run_job(job, &stdin, case.expect.exit).await?;
        if is_observed {
            let files = self.helper.read(vec![format!("{file}.sh"), file]).await?;
            let exists = |asked: &str| {
                let written = self.written.iter().chain(&self.written_earlier).map(|file| self.setup.short_path(file));
                let mut others = case.files.iter().map(|(file, _)| file.clone()).chain(written);
                matches!(asked, "" | "~/")
                    || skill.files.get(asked).is_some()
                    || others.any(|file| file == asked || path::is_below(&file, asked))
            };
            captured.notes = notes::read(&files, skill, &self.setup, &exists);
        }
        captured.drop_quotations(skill, case);
        Ok(captured)
    }

    pub fn job(&self, line: &str, timeout: Duration) -> Job {
        Job {
            line: line.into(),
            folder: self.setup.view.skill.clone().into(),
            variables: self.setup.variables.clone().into_iter().collect(),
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
            inputs: Default::default(),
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

    fn short_paths(&self, files: &BTreeSet<String>) -> BTreeSet<String> {
        files.iter().map(|file| self.setup.short_path(file)).collect()
    }

    /// The files that a case expects, and some of the others that a run `made`.
    pub async fn read_products(
        &mut self,
        skill: &Skill,
        case: &Case,
        made: &[String],
    ) -> io::Result<Vec<(String, Vec<u8>)>> {
        let expect = &case.expect;
        let is_given = |file: &str| case.files.iter().any(|(input, _)| input == file);
        let (written, earlier) = (self.short_paths(&self.written), self.short_paths(&self.written_earlier));
        // A file that was there before, and that no run touched, is not one that the case wrote.
        let is_stale = |file: &&String| {
            let file = self.setup.short_path(file);
            (skill.files.own().any(|own| own == file) || is_given(&file) || earlier.contains(&file))
                && !written.contains(&file)
        };
        let matching = self.written.union(&written).filter(|file| expect.writes.iter().any(|it| it.is_at(file)));
        // An eval may ask no more than that a file is there.
        let asks_little = case.origin.policy().burden == Burden::Answers;
        let named = expect.writes.iter().map(|wanted| &wanted.path).filter(|file| asks_little && !is_given(file));
        let wanted = expect.files.iter().filter(|file| !is_stale(file)).chain(matching).chain(named);
        let mut seen = HashSet::new();
        let wanted =
            wanted.chain(made.iter().take(MAX_FILES_READ)).filter(|file| seen.insert(*file)).cloned().collect();
        self.helper.read(wanted).await
    }
}

impl Runner {
    /// Runs a case's command once, and checks what it produced.
    pub async fn run_once(
        &self,
        sandbox: &mut CaseSandbox,
        (skill, case): (&Skill, &Case),
        timeout: Duration,
        is_observed: bool,
    ) -> io::Result<CapturedRun> {
        let policy = case.origin.policy();
        let mut captured = sandbox.run_command(skill, case, timeout, is_observed).await?;
        if case.origin == Origin::Hook && blocks_on_purpose(captured.run.exit_code, &captured.notes, &captured.text) {
            captured.shortfall = None;
            return Ok(captured);
        } else if !captured.passed() {
            return Ok(captured);
        } else if policy.has_product {
            captured.files = sandbox.read_products(skill, case, &captured.run.files).await?;
        }
        let swallowed = || {
            let crash = captured.crash(skill, &sandbox.setup);
            let counts = |crash: &Crash| !crash.caught || crash.nature == Nature::Bug || policy.burden == Burden::Works;
            crash.filter(counts).map(|_| EmptySuccess::SwallowedError)
        };
        let empty = |how| Shortfall::EmptySuccess { how };
        let shortfall = match policy.burden {
            Burden::Promised => output::broken_expectation(&case.expect, case.schema.as_ref(), captured.product()),
            Burden::Works => self.empty_success(skill, case, &captured).or_else(swallowed).map(empty),
            Burden::Hosted if case.origin == Origin::Server => {
                hosting::tools_listed(&captured.stdout).is_none().then_some(Shortfall::NoToolList)
            }
            Burden::Hosted => flaw_in_answer(&captured.stdout).or_else(|| swallowed().map(empty)),
            Burden::Tested => pattern!(r"Ran 0 tests|(?m)^\d+ skipped in|# pass 0")
                .is_match(&captured.text)
                .then_some(Shortfall::NoTestRan),
            Burden::Starts | Burden::Survives | Burden::Answers => swallowed().map(empty),
        };
        let excuse = |_| output::limits::excuse(&case.expect, case.schema.as_ref(), captured.product());
        match shortfall.as_ref().and_then(excuse) {
            Some(excuse) => (captured.run.ending, captured.shortfall) = (Ending::Limit, Some(excuse)),
            None => captured.shortfall = shortfall,
        }
        Ok(captured)
    }

    /// Why exit code 0 proves nothing of a derived case.
    fn empty_success(&self, skill: &Skill, case: &Case, captured: &CapturedRun) -> Option<EmptySuccess> {
        let [stdout, stderr] = [&captured.stdout, &captured.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let said = if stdout.trim().is_empty() { &stderr } else { &stdout };
        let generic = self.profiles.get(profile::DEFAULT).and_then(|profile| profile.as_ref().ok());
        let script = case.script.as_ref().and_then(|script| skill.script(script));
        let is_quoted = || said.lines().next().is_some_and(|line| !captured.text.contains(line.trim()));
        Some(match () {
            () if case.misfits && script.is_some_and(|script| script.facts.interface.takes_no_arguments()) => {
                EmptySuccess::IgnoredArguments
            }
            () if !captured.run.blocked_hosts.is_empty() => EmptySuccess::NoNetwork,
            () if !captured.run.denied.is_empty() => EmptySuccess::Denied,
            () if generic.is_some_and(|generic| output::is_error_report(generic, said)) && !is_quoted() => {
                EmptySuccess::ErrorReport
            }
            () if captured.wrote() => return None,
            () if said.trim().is_empty() => EmptySuccess::Silent,
            () if pattern!(r"\A\s*(?i:usage|用法) ?[:：]").is_match(said) => EmptySuccess::Usage,
            () => return None,
        })
    }
}
