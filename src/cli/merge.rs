//! `skillpulse merge`.

use std::path::PathBuf;

use clap::Args;

use super::{Outcome, notice, publish, usage};
use crate::compare::merge::merge;
use crate::run::logs::{self, Logs};
use crate::score::capabilities;
use crate::store::{self, StoreError};

/// Join the reports of `scan --shard I/N` into one
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse merge shard-1 shard-2 --out skillpulse-report")]
pub struct Arguments {
    /// The report folder of each shard
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    output: publish::Arguments,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (out, baseline) = (&arguments.output.out, arguments.output.baseline()?);
    let _claim = publish::claim(out)?;
    let (mut parts, mut files) = (Vec::new(), Vec::new());
    for folder in &arguments.shards {
        if out.canonicalize().is_ok_and(|out| folder.canonicalize().is_ok_and(|own| own == out)) {
            return Err(usage(format!(
                "--out names {}, which is one of the reports to merge. Choose another folder.",
                folder.display()
            )));
        }
        let report = store::read_report(folder)?;
        files.extend(report.logs().map(|path| (folder, path.clone())));
        parts.push((folder.display().to_string(), report));
    }
    let mut report = merge(parts).map_err(|reason| usage(format!("{reason}.")))?;
    report.capability_map = capabilities::map(&report.skills);
    let unwritable = |source| StoreError::Unwritable { path: out.clone(), source };
    let (kept, mut missing) = (Logs::start(out).map_err(unwritable)?, 0);
    for (folder, path) in files {
        match logs::read(folder, &path) {
            Some(content) => kept.store_at(&path, &content).map_err(unwritable)?,
            None => missing += 1,
        }
    }
    logs::commit(out, store::REPORT).map_err(unwritable)?;
    if missing > 0 {
        notice(&format!(
            "notice: {missing} logs are missing from the shards. Copy the whole report folder of each shard, not only report.json."
        ));
    }
    arguments.output.publish(&mut report, baseline)
}
