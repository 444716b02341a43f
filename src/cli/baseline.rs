//! `skillpulse baseline`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::{Exit, Failure, Outcome, notice};
use crate::compare::baseline::{self, Baseline};
use crate::model::counted;
use crate::store::{self, StoreError};

pub const FILE: &str = "skillpulse-baseline.json";

/// Save a scan's results, for later scans to be compared with
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse baseline save skillpulse-report --to skillpulse-baseline.json")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Write a baseline; saving over an earlier one adds a version to its history
    Save {
        #[arg(value_name = "REPORT_DIR", default_value = "skillpulse-report")]
        report: PathBuf,
        #[arg(long, value_name = "FILE", default_value = FILE)]
        to: PathBuf,
        /// The version's name in the history [default: the scan's date]
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
}

fn read_saved(file: &Path) -> Result<Baseline, StoreError> {
    let remedy = if file.exists() {
        "Restore it from git, or remove it and run `skillpulse baseline save`."
    } else {
        "Check the path, or run `skillpulse baseline save` after a scan to save its results as a baseline."
    };
    let mut saved: Baseline = store::read_json(file, ("baseline", baseline::FORMAT), remedy)?;
    saved.skills.sort_by(|a, b| a.path.cmp(&b.path));
    saved.complete_history();
    Ok(saved)
}

/// A baseline, a report, or a report's folder.
pub fn read(path: &Path) -> Result<Baseline, StoreError> {
    match if path.is_dir() {
        store::read_report(path).map(|report| Baseline::of(&report, None))
    } else {
        read_saved(path)
    } {
        Err(damaged @ StoreError::Damaged { .. }) if !path.is_dir() => match store::read_report(path) {
            Err(StoreError::Damaged { .. }) => Err(damaged),
            other => other.map(|report| Baseline::of(&report, None)),
        },
        other => other,
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let Action::Save { report, to, label } = arguments.action;
    let report = store::read_report(&report)?;
    if report.interrupted || !report.self_check.ok {
        return Err(Failure(
            Exit::Incomplete,
            "that scan was interrupted or had an internal error, so no baseline was saved. Scan again.".into(),
        ));
    }
    let mut baseline = Baseline::of(&report, label.as_deref());
    if to.metadata().is_ok_and(|file| file.len() > 0) {
        let earlier = read_saved(&to)?;
        let lost = baseline.skills.iter().filter_map(|skill| Some((skill, earlier.skill_at(&skill.path)?))).flat_map(
            |(now, before)| {
                before
                    .cases
                    .iter()
                    .filter(|was| was.is_judged() && now.cases.iter().any(|case| case.is(was) && !case.is_judged()))
            },
        );
        if let count @ 1.. = lost.count() {
            notice(&format!(
                "notice: this scan did not check {} that had a result in the old baseline. They cannot be reported as regressions until you save a scan that checks them.",
                counted(count, "case")
            ));
        }
        baseline.succeed(&earlier);
        // A scan of some skills updates those, and leaves the others as they were.
        if baseline.partial {
            let others: Vec<_> =
                earlier.skills.into_iter().filter(|skill| baseline.skill_at(&skill.path).is_none()).collect();
            baseline.skills.extend(others);
            baseline.skills.sort_by(|a, b| a.path.cmp(&b.path));
            baseline.partial = earlier.partial;
        }
    }
    store::write_json(&to, &baseline)?;
    notice(&format!(
        "Saved {} to {}, which holds {}.",
        counted(report.skills.len(), "skill"),
        to.display(),
        counted(baseline.history.len(), "version")
    ));
    Ok(Exit::Finished)
}
