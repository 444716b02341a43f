//! `skillpulse render`.

use std::path::PathBuf;

use clap::Args;

use super::publish::{Format, Gates};
use super::{Outcome, print, usage};
use crate::store;

/// Print a stored report in another format, without scanning again
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse render skillpulse-report --format sarif > report.sarif")]
pub struct Arguments {
    #[arg(value_name = "REPORT_DIR", default_value = "skillpulse-report")]
    report: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List every skill and finding, and not just one screen
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    gates: Gates,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let report = store::read_report(&arguments.report)?;
    if arguments.gates.need_baseline() && report.comparison.is_none() {
        return Err(usage(
            "--fail-on regression needs a report that was scanned with --baseline. To compare this report with a baseline, use `skillpulse diff`.",
        ));
    }
    print(&arguments.format.render(&report, &arguments.report, arguments.all));
    arguments.gates.apply_to_stored(Some(&report), report.comparison.as_ref())
}
