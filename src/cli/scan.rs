//! `skillpulse scan`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::watch::Watch;
use super::{Failure, Outcome, agent, interrupt, one_word_of, progress, publish};
use crate::config::agents::AgentOptions;
use crate::config::{EnvPolicy, Permissions, SandboxChoice};
use crate::model::{Host, Platform, Report};
use crate::scan::Options;

/// Score every skill below the given paths
///
/// A PATH may also be git:URL@REF, npm:NAME@VERSION, or a .zip or .skill file.
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse scan skills/ --fail-on error
  skillpulse scan skills/ --fail-on error,unverified --min-coverage 0.8
  skillpulse scan --skill pdf --case merge
  skillpulse scan --watch
  skillpulse scan --installed --static --host codex
  skillpulse scan --agent openai --endpoint http://localhost:8080/v1 --model NAME")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Only this case, or those whose id starts with `ID:`
    #[arg(long, value_name = "ID")]
    case: Vec<String>,
    /// Scan the folders that the hosts read, for this user and this project
    #[arg(long)]
    installed: bool,
    /// Read the skills, and run nothing
    #[arg(long = "static")]
    static_only: bool,
    /// Also try boundary inputs and API faults
    #[arg(long)]
    boundary: bool,
    /// Reuse no earlier result (installed environments are still reused)
    #[arg(long)]
    no_cache: bool,
    /// Only the skills affected since this git ref, by uncommitted changes too
    #[arg(long, value_name = "REF")]
    changed_since: Option<String>,
    /// Only the skills that these files affect [default: the variable CHANGED_FILES, if it is not empty]
    #[arg(long, value_name = "FILE", num_args = 0..)]
    changed_files: Option<Vec<PathBuf>>,
    /// With --changed-files, add the files whose deletion git has staged. pre-commit leaves those out
    #[arg(long)]
    with_deleted: bool,
    /// Only part I of N; `skillpulse merge` joins the parts
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Keep running: after each save, run the cases that it reaches again, and say what changed
    #[arg(long, conflicts_with_all = ["changed_since", "changed_files", "shard", "installed"])]
    watch: bool,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    agent: agent::WithJudge,
    /// Also run each prompt without its skill, and report the difference
    #[arg(long, requires = "model", help_heading = "Agents")]
    lift: bool,
    #[command(flatten)]
    output: publish::Arguments,
}

/// Which skills a command works on.
#[derive(Args)]
pub struct Selection {
    /// Skills, or folders that hold skills
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Only this skill or plugin, by name or path
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,
    /// Judge for these hosts [default: pi, codex, claude-code and opencode]
    #[arg(long, value_parser = one_word_of!(Host), value_delimiter = ',')]
    host: Vec<Host>,
    /// Judge for these systems, and make what fails on one an error [default: all that a skill does not exclude]
    #[arg(long, value_parser = one_word_of!(Platform), value_delimiter = ',')]
    platform: Vec<Platform>,
    /// More settings, which may also grant permissions
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// How cases are run.
#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// Cases at a time [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Install nothing; what is not in the cache is not checked
    #[arg(long)]
    no_install: bool,
    /// How cases are isolated [default: auto]
    #[arg(long, value_parser = one_word_of!(SandboxChoice))]
    sandbox: Option<SandboxChoice>,
    /// Which of your variables reach a case [default: inherit]
    #[arg(long, value_parser = one_word_of!(EnvPolicy))]
    env: Option<EnvPolicy>,
    /// Give every case this variable, even if it is a credential
    #[arg(long, value_name = "NAME", value_parser = variable_name)]
    pass_env: Vec<String>,
    /// Open HOST (ports 80 and 443) or HOST:PORT to declared cases
    #[arg(long, value_name = "HOST", value_parser = crate::config::host_and_port)]
    allow_network: Vec<String>,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parsed = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    parsed.filter(|(index, count)| (1..=*count).contains(index)).ok_or("give the number of this part and the number of parts, such as 2/4 for the second of four; the first number must be from 1 to the second")
}

/// A JSON list, a file on each line, or one line with spaces or commas between the files.
fn listed_files(text: &str) -> Vec<PathBuf> {
    let separators: &[char] =
        if text.trim().contains('\n') || std::path::Path::new(text.trim()).exists() { &['\n'] } else { &[' ', ','] };
    serde_json::from_str(text).unwrap_or_else(|_| {
        text.split(separators).map(str::trim).filter(|file| !file.is_empty()).map(Into::into).collect()
    })
}

/// From the current folder. Outside a repository there are none.
fn staged_deletions() -> Vec<PathBuf> {
    let question = ["diff", "--cached", "--name-only", "--no-renames", "--diff-filter=D", "--relative", "-z"];
    let answer = std::process::Command::new("git").args(question).output().map(|done| done.stdout).unwrap_or_default();
    String::from_utf8_lossy(&answer).split_terminator('\0').map(Into::into).collect()
}

pub fn variable_name(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains('=') {
        Err("give only the variable's name, and set the variable in your shell")
    } else {
        Ok(text.into())
    }
}

impl Selection {
    pub fn options(self) -> Options {
        let Self { paths, skill: skills, host, platform: platforms, config } = self;
        let (insists_on_hosts, hosts) = if host.is_empty() { (false, Host::DEFAULT.into()) } else { (true, host) };
        Options { paths, skills, hosts, insists_on_hosts, platforms, config, ..Options::default() }
    }
}

impl Running {
    pub fn apply(self, options: Options) -> Options {
        let Self { jobs, no_install, sandbox, env, pass_env, allow_network } = self;
        let permissions = Permissions { sandbox, env, pass_env, allow_network, ..Permissions::default() };
        Options {
            jobs: jobs.map_or(options.jobs, |jobs| jobs.get().min(1024)),
            may_install: !no_install,
            permissions,
            stop: interrupt::flag(),
            ..options
        }
    }
}

pub fn with_progress(options: &Options) -> Result<Report, Failure> {
    let reading = interrupt::while_reading(options.stop.clone());
    Ok(progress::shown(|tell| {
        crate::scan(options, &|event| {
            _ = reading.try_send(());
            tell(event);
        })
    })?)
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments {
        selection,
        case,
        installed,
        static_only,
        boundary,
        no_cache,
        changed_since,
        changed_files,
        with_deleted,
        shard,
        watch,
        running,
        agent,
        lift,
        output,
    } = arguments;
    publish::check_out(&output.out)?;
    let baseline = output.baseline()?;
    let _claim = publish::claim(&output.out)?;
    // A variable that a pipeline failed to fill must not turn into a scan of nothing.
    let listed =
        std::env::var("CHANGED_FILES").ok().filter(|text| !text.trim().is_empty() && changed_since.is_none() && !watch);
    let mut changed_files = changed_files.or(listed.as_deref().map(listed_files));
    changed_files.iter_mut().filter(|_| with_deleted).for_each(|files| files.extend(staged_deletions()));
    let options = Options {
        may_reuse: !no_cache,
        changed_since,
        changed_files,
        shard,
        cases: case,
        installed,
        static_only,
        boundary,
        agent: agent.options().map(|agent| AgentOptions { lift, ..agent }),
        out: output.out.clone(),
        is_watching: watch,
        ..running.apply(selection.options())
    };
    let watch = watch.then(|| Watch::start(&options)).transpose()?;
    let mut report = with_progress(&options)?;
    let outcome = output.publish(&mut report, baseline);
    if let Some(watch) = watch.filter(|_| !report.interrupted) {
        outcome.err().inspect(|Failure(_, message)| super::notice(&format!("error: {message}")));
        return watch.follow(report, &options);
    }
    // Freeing a large report takes longer than leaving it to the end of the process.
    std::mem::forget(report);
    outcome
}
