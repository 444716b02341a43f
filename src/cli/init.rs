//! `skillpulse init`.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use clap::Args;

use super::one_sandbox::with_runner;
use super::scan::{Running, Selection, with_progress};
use super::skills::for_each_skill;
use super::{Exit, Failure, Outcome, notice, tell};
use crate::config::health;
use crate::parse::path;
use crate::render::text::one_line;
use crate::run::logs::stays_inside;
use crate::scaffold;
use crate::scan::Options;
use crate::store::StoreError;

/// Write health.toml from the derived cases that did their job, and requirements.txt and .env.example from the scripts
///
/// Each case comes with its inputs, steps, mocks and expectations. No file is overwritten.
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
            format!("nothing was written, since the scan had an internal error: {}", fault.message),
        ));
    }
    let wanted = for_each_skill(&options, |skill, config| {
        let Some(scanned) = report.skills.iter().find(|scanned| scanned.path == skill.found.path) else {
            return Ok((skill.found.clone(), Vec::new()));
        };
        let mut files = match skill.files.get(health::FILE) {
            // It is kept, so there is nothing to draft.
            Some(_) => vec![(health::FILE.into(), None)],
            None if !scaffold::has_candidates(scanned) => Vec::new(),
            None => {
                let drafted =
                    with_runner(&options, config, async |runner| scaffold::health_files(runner, skill, scanned).await)?;
                drafted.into_iter().map(|(name, content)| (name, Some(content))).collect()
            }
        };
        files.extend(scaffold::manifests(skill, scanned).into_iter().map(|(name, content)| (name, Some(content))));
        Ok((skill.found.clone(), files))
    })?;
    let wanted: Vec<_> = wanted.into_iter().collect::<Result<_, Failure>>()?;
    for (found, files) in &wanted {
        for (name, content) in files {
            let written = content.as_ref().map_or(Ok(false), |content| write_new(&found.dir, name, content));
            let label = one_line(&path::join(&found.path, name));
            match written.map_err(|source| StoreError::Unwritable { path: found.dir.join(name), source })? {
                true => tell(&format!("wrote {label}\n")),
                false => tell(&format!("kept {label} unchanged, since it already exists\n")),
            }
        }
    }
    if wanted.iter().all(|(_, files)| files.is_empty()) {
        notice(
            "Nothing to write: none of the commands that skillpulse tried passed reliably, and no script needs a package or a variable.",
        );
    }
    Ok(Exit::Finished)
}

/// Writes a file whole, or not at all. False where one of that name is there.
fn write_new(skill: &Path, name: &str, content: &[u8]) -> io::Result<bool> {
    let folder = skill.join(path::parent(name));
    if !stays_inside(skill, path::parent(name)) {
        return Err(io::Error::other("its folder is a symbolic link"));
    }
    std::fs::create_dir_all(&folder)?;
    let mut draft = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
    draft.write_all(content)?;
    match draft.persist_noclobber(skill.join(name)) {
        Ok(_) => Ok(true),
        Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(refused) => Err(refused.error),
    }
}
