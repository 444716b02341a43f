//! `skillpulse render`.

use std::path::PathBuf;

use clap::Args;

use super::publish::Format;
use super::{Exit, Outcome, print};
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
}

pub fn run(arguments: &Arguments) -> Outcome {
    print(&arguments.format.render(&store::read_report(&arguments.report)?, &arguments.report, arguments.all));
    Ok(Exit::Finished)
}
