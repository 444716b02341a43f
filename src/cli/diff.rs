//! `skillpulse diff`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::publish::Gates;
use super::{Outcome, baseline, print, usage};
use crate::compare::compare;
use crate::render::changes;
use crate::{language, store};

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
    #[command(flatten)]
    gates: Gates,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let comparison = compare(&baseline::read(&arguments.old)?, &baseline::read(&arguments.new)?);
    let report =
        arguments.gates.need_report().then(|| store::read_report(&arguments.new)).transpose().map_err(|_| {
            let new = arguments.new.display();
            usage(format!(
                "{new} is a baseline, which holds only enough for --fail-on regression. For any other condition, give a report folder instead."
            ))
        })?;
    let translated = || language::changes(comparison.clone());
    print(&match arguments.format {
        Format::Text => changes::text(&comparison, usize::MAX),
        Format::Json if language::is_for_machines_too() => format!("{:#}\n", serde_json::json!(translated())),
        Format::Json => format!("{:#}\n", serde_json::json!(comparison)),
        Format::Markdown if language::is_for_machines_too() => {
            language::laid_out(&changes::table(&translated(), usize::MAX)).into()
        }
        Format::Markdown => changes::table(&comparison, usize::MAX),
    });
    arguments.gates.apply_to_stored(report.as_ref(), Some(&comparison))
}
