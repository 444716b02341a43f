//! `skillpulse repro`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::one_sandbox::with_runner;
use super::scan::Running;
use super::show::{Stored, find_case, find_skill};
use super::skills::{load_plugin, load_skill};
use super::{Exit, Outcome, notice, print, usage};
use crate::cases::Plan;
use crate::model::LeftOut;
use crate::parse::manifest::Requirement;
use crate::render::text::inert;
use crate::run::LiveCase;
use crate::scan::{Options, Selection};

/// Run one case of a report again, alone, in the same sandbox, with live output
///
/// It runs the skill as it is now. Exit code 0 means that the case passed, and 1 that it did not. Permissions are not
/// taken from the report: give the flags that the scan had.
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse repro pdf merge
  skillpulse repro pdf merge --shell")]
pub struct Arguments {
    /// Its name or path; `plugin:NAME` for a plugin
    skill: String,
    /// Its id, or a part of it that no other has
    case: String,
    #[command(flatten)]
    report: Stored,
    /// Open a shell in the sandbox, in place of running the case
    #[arg(long)]
    shell: bool,
    /// Copy the case's folder out afterwards, and say where
    #[arg(long)]
    keep: bool,
    /// Where the scanned folder is now, if it has moved
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
    /// More settings, which may also grant permissions
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    agent: super::agent::WithJudge,
}

/// What was written outside the skill's copy goes below `outside`.
fn keep(files: &[(String, Vec<u8>)]) -> std::io::Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("skillpulse-kept-").tempdir()?.keep();
    for (path, content) in files {
        let below = if path.starts_with('/') { format!("outside{path}") } else { format!("skill/{path}") };
        if crate::run::logs::stays_inside(&folder, &below) {
            std::fs::create_dir_all(folder.join(crate::parse::path::parent(&below)))?;
            std::fs::write(folder.join(below), content)?;
        }
    }
    Ok(folder)
}

pub fn run(arguments: Arguments) -> Outcome {
    let report = arguments.report.read()?;
    let scanned = &find_skill(&report, &arguments.skill)?;
    let result = find_case(scanned, &arguments.case)?;
    let options = Options {
        config: arguments.config,
        agent: arguments.agent.options(),
        ..super::skills::of_report(&report, arguments.library)?
    };
    let options = arguments.running.apply(options);
    let (skill, config) = match scanned.is_plugin {
        true => load_plugin(&options, &scanned.path)?,
        false => load_skill(&options, Some(&scanned.path))?,
    };
    let gone = || usage(format!("{} no longer has the case `{}`. Scan it again.", scanned.name, result.id));
    let case = Plan::full(
        &skill,
        report.agent.as_ref().map(|ran| ran.agent).or(options.agent.as_ref().map(|named| named.agent)),
    )
    .find(&skill, &result.id)
    .ok_or_else(gone)?;
    let case = case.as_mended(&skill, &result.lacks);
    if let Some(why) = Selection::of(&options).lacks_agent(&case).filter(|_| !arguments.shell) {
        return Err(usage(match why {
            LeftOut::NoAgent => "this case is run by an agent, so add --agent openai; it needs no model.",
            LeftOut::NoModel => "this case is a prompt, which needs a model; add --agent and --model.",
            _ => {
                "this prompt has no expected result to check. If it says which skill should load, `skillpulse triggers` tests that."
            }
        }));
    } else if case.prompt.is_some() && arguments.keep {
        return Err(usage(
            "--keep works only for a case that runs a command, and this one is a prompt. The files that it wrote are with the logs in the report folder.",
        ));
    } else if !scanned.is_plugin
        && skill.content_hash(&arguments.report.folder().canonicalize().unwrap_or_default()) != scanned.content_hash
    {
        notice("notice: the skill has changed since the report.");
    }
    let added = result.lacked().filter_map(|name| Requirement::named(case.ecosystem(&skill), name)).collect();

    let mut command = case.command.clone();
    crate::redact::Redactor::of_host().mask(&mut command);
    let (ended, kept) = with_runner(&options, &config, async |runner| {
        let mut live = LiveCase::open(runner, &skill, &case, added).await?;
        live.refusal().inspect(|reason| notice(&format!("notice: some of the case's packages are missing: {reason}")));
        let ended = if arguments.shell {
            live.run_earlier_steps().await?;
            live.step_failure().inspect(|failure| notice(&format!("notice: the case did not pass {failure}")));
            notice(&format!(
                "You are in the case's sandbox; type `exit` to leave it. Type `eval \"$CASE\"` to run the case's command: {command}"
            ));
            live.shell().await.map(|()| None)?
        } else if case.prompt.is_some() {
            notice(&format!("> {command}"));
            let (run, shortfall, transcript) = live.converse().await?;
            print(&inert(&transcript));
            Some((run, shortfall))
        } else {
            notice(&format!("$ {command}"));
            live.watch([|line| print(&inert(line)), |line| _ = std::io::stderr().write_all(inert(line).as_bytes())])
                .await?;
            live.run_earlier_steps().await?;
            Some(live.run().await?)
        };
        let kept = if arguments.keep { Some(keep(&live.files().await?)?) } else { None };
        live.close().await;
        Ok((ended, kept))
    })?;
    kept.as_deref()
        .map(Path::display)
        .inspect(|folder| notice(&format!("The case's working folder is kept in {folder}")));
    let Some((run, shortfall)) = ended else { return Ok(Exit::Finished) };
    run.requests.iter().for_each(|request| {
        notice(&format!("requested: {} {}", request.method, request.url.split('?').next().unwrap_or_default()))
    });
    run.blocked_hosts.iter().for_each(|host| notice(&format!("blocked: {host}")));
    let before = result.judgement();
    notice(&format!(
        "{} in {:.2} s. In the report: {before}.",
        shortfall.as_ref().map_or("Passed".into(), |reason| format!("Did not pass ({reason})")),
        run.seconds
    ));
    Ok(if shortfall.is_none() { Exit::Finished } else { Exit::GateFailed })
}
