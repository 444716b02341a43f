//! `skillpulse diff`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Exit, Outcome, baseline, print};
use crate::compare::compare;
use crate::render::changes;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

/// What changed between two reports or baselines
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse diff skillpulse-baseline.json skillpulse-report")]
pub struct Arguments {
    old: PathBuf,
    new: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Exit with 1 on this
    #[arg(long, value_name = "GATE", value_parser = ["regression"])]
    fail_on: Option<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let comparison = compare(&baseline::read(&arguments.old)?, &baseline::read(&arguments.new)?);
    print(&match arguments.format {
        Format::Text => changes::text(&comparison, usize::MAX),
        Format::Json => format!("{:#}\n", serde_json::json!(comparison)),
        Format::Markdown => changes::table(&comparison, usize::MAX),
    });
    Ok(if arguments.fail_on.is_some() && comparison.regressions().next().is_some() {
        Exit::GateFailed
    } else {
        Exit::Finished
    })
}
