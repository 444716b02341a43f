//! `skillpulse init`.

use std::io::Write;

use clap::Args;

use super::scan::{Running, Selection, with_progress};
use super::skills::for_each_skill;
use super::{Exit, Failure, Outcome, notice, print};
use crate::parse::path;
use crate::render::text::one_line;
use crate::scaffold;
use crate::scan::Options;
use crate::store::StoreError;

/// Write health.toml from the derived cases that pass, and requirements.txt and .env.example from the scripts
///
/// No file is overwritten.
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse init skills/pdf")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    running: Running,
}

pub fn run(arguments: Arguments) -> Outcome {
    let scratch =
        tempfile::tempdir().map_err(|source| StoreError::Unwritable { path: std::env::temp_dir(), source })?;
    let options = Options { out: scratch.path().into(), ..arguments.running.apply(arguments.selection.options()) };
    let report = with_progress(&options)?;
    if report.interrupted {
        return Ok(Exit::Interrupted);
    } else if let Some(fault) = report.self_check.faults.first() {
        return Err(Failure(
            Exit::Incomplete,
            format!("nothing was written, since the scan faulted: {}", fault.message),
        ));
    }
    let wanted = for_each_skill(&options, |skill, _| {
        let scanned = report.skills.iter().find(|scanned| scanned.path == skill.found.path);
        (skill.found.clone(), scanned.map(|scanned| scaffold::files(skill, scanned)).unwrap_or_default())
    })?;
    for (found, (name, content)) in wanted.iter().flat_map(|(found, files)| files.iter().map(move |file| (found, file)))
    {
        let (file, label) = (found.dir.join(name), one_line(&path::join(&found.path, name)));
        let write = || {
            let mut draft = tempfile::Builder::new()
                .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
                .tempfile_in(&found.dir)?;
            draft.write_all(content.as_bytes())?;
            draft.persist_noclobber(&file).map_err(|error| error.error)
        };
        match write() {
            Ok(_) => print(&format!("wrote {label}\n")),
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                print(&format!("kept {label}, which was there\n"))
            }
            Err(source) => return Err(StoreError::Unwritable { path: file, source }.into()),
        }
    }
    if wanted.iter().all(|(_, files)| files.is_empty()) {
        notice("Nothing to write: no derived case passed, and no script needs a package or a variable.");
    }
    Ok(Exit::Finished)
}
