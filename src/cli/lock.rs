//! `skillpulse lock`.

use std::path::PathBuf;

use clap::Args;

use super::scan::{Running, with_progress};
use super::show::{Stored, find_only_skill};
use super::skills::{self, for_each_skill};
use super::{Exit, Failure, Outcome, notice, publish, tell, usage};
use crate::config::toml_file;
use crate::lock::{self, Lock, Status};
use crate::model::{Report, counted};
use crate::render::text::one_line;
use crate::scan::{Options, ScanError};
use crate::store;

/// Record each skill's source, content and capabilities, approve or block it, and check that later
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse lock npm:some-skills@1.2.0 --approve pdf
  skillpulse lock npm:some-skills@1.3.0 --check")]
pub struct Arguments {
    /// Scan these first [default: use the report that is there, or else scan the current folder]
    #[arg(value_name = "PATH|SOURCE")]
    paths: Vec<PathBuf>,
    /// Write nothing; exit with 1 if a skill is blocked, or has gained a capability since it was approved
    #[arg(long, conflicts_with_all = ["approve", "block"])]
    check: bool,
    /// Mark this skill as reviewed, with the capabilities that it has now
    #[arg(long, value_name = "SKILL")]
    approve: Vec<String>,
    /// Mark this skill as blocked
    #[arg(long, value_name = "SKILL")]
    block: Vec<String>,
    #[arg(long, value_name = "FILE", default_value = "skillpulse.lock")]
    file: PathBuf,
    /// When scanning, run nothing
    #[arg(long = "static")]
    static_only: bool,
    /// More settings, which may also grant permissions
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    report: Stored,
    #[command(flatten)]
    running: Running,
}

/// A report of other content would pass a check that the skills fail.
fn ensure_current(report: &Report, folder: &std::path::Path, config: Option<PathBuf>) -> Result<(), Failure> {
    let Ok(options) = skills::of_report(report, None).map(|found| Options { config, ..found }) else {
        notice(
            "notice: the report's skills are not on this machine, so skillpulse cannot tell whether they have changed since the scan.",
        );
        return Ok(());
    };
    let out = folder.canonicalize().unwrap_or_default();
    let on_disk = for_each_skill(&options, |skill, _| (skill.found.path.clone(), skill.content_hash(&out)))?;
    let is_whole = !report.settings.partial && report.settings.shard.is_none() && report.settings.paths.len() == 1;
    let hashes: std::collections::HashMap<_, _> =
        report.skills.iter().map(|skill| (&skill.path, &skill.content_hash)).collect();
    let stale = on_disk.iter().find(|(path, hash)| hashes.get(path).map_or(is_whole, |reported| *reported != hash));
    stale.map_or(Ok(()), |(path, _)| {
        Err(usage(format!("{path} has changed since the report was made. Scan again, or give the library's path to this command so that it scans first.")))
    })
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { paths, check, approve, block, file, static_only, config, report: stored, running } = arguments;
    let mut lock: Lock = match file.exists() {
        true => toml_file::read_versioned(&file, lock::FORMAT).map_err(ScanError::from)?,
        false if check => {
            return Err(usage(format!(
                "there is no {} to check against. Run `skillpulse lock` first, to record the skills as they are now.",
                file.display()
            )));
        }
        false => Lock::default(),
    };
    lock.adopt_edits();
    let report = if paths.is_empty() && stored.folder().join(store::REPORT).exists() {
        stored.read().and_then(|report| ensure_current(&report, stored.folder(), config).map(|()| report))?
    } else {
        let _claim = publish::claim(stored.folder())?;
        let paths = if paths.is_empty() { vec![".".into()] } else { paths };
        let report = with_progress(&running.apply(Options {
            paths,
            static_only,
            config,
            out: stored.folder().into(),
            ..Options::default()
        }))?;
        publish::write(&report, stored.folder()).map(|()| report)?
    };
    if report.interrupted || !report.self_check.ok || report.skills.is_empty() {
        return Err(Failure(
            Exit::Incomplete,
            "the scan is incomplete or found no skill, so the lock file was neither checked nor changed. Scan again."
                .into(),
        ));
    } else if check {
        let (failures, remarks) = lock.check(&report);
        remarks.iter().for_each(|remark| notice(&format!("notice: {remark}")));
        failures.iter().for_each(|failure| tell(&format!("{}\n", one_line(failure))));
        notice(&format!("{} checked, {}.", counted(report.skills.len(), "skill"), counted(failures.len(), "failure")));
        return Ok(if failures.is_empty() { Exit::Finished } else { Exit::GateFailed });
    }
    let named =
        approve.iter().map(|name| (name, Status::Reviewed)).chain(block.iter().map(|name| (name, Status::Blocked)));
    let decisions = named
        .map(|(name, status)| Ok((&find_only_skill(&report, name)?.path, status)))
        .collect::<Result<std::collections::HashMap<_, _>, Failure>>()?;
    lock.update(&report, &stored.folder().to_string_lossy(), |skill| decisions.get(&skill.path).copied());
    store::write_toml(&file, "Written by `skillpulse lock`.", &lock)?;
    let count =
        |status: &Status| format!("{} {status}", lock.skills.iter().filter(|entry| entry.status == *status).count());
    notice(&format!("Wrote {}: {}.", file.display(), Status::ALL.iter().map(count).collect::<Vec<_>>().join(", ")));
    Ok(Exit::Finished)
}
