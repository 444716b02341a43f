//! Brings a report up to date after some files changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Options, ScanError, scan};
use crate::model::{Report, SkillReport};
use crate::run::Event;
use crate::run::logs::{self, Logs};
use crate::score::capabilities;
use crate::skill::ENTRY;

/// Scans what the files affect, and puts that into `report` and its folder. Returns the skills and plugins that were scanned.
pub fn again(
    report: &mut Report,
    changed: &BTreeSet<PathBuf>,
    options: &Options,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Vec<SkillReport>, ScanError> {
    let unwritable = |source| ScanError::Out { path: options.out.clone(), source };
    // Inside the report folder, which neither a case nor a digest sees.
    let scratch = tempfile::Builder::new().prefix(crate::store::DRAFT).tempdir_in(&options.out).map_err(unwritable)?;
    let changed_files = Some(changed.iter().cloned().collect());
    let new =
        scan(&Options { changed_files, logs: Some(scratch.path().into()), may_reuse: true, ..options.clone() }, tell)?;
    if new.interrupted {
        return Err(ScanError::Interrupted);
    }
    let kept = Logs::in_place(&options.out);
    for path in new.logs() {
        kept.store_at(path, &logs::read(scratch.path(), path).unwrap_or_default()).map_err(unwritable)?;
    }
    let reached = new.clone().into_parts();
    let root = PathBuf::from(&report.settings.root);
    let is_touched = |folder: &Path| changed.iter().any(|file| file.starts_with(folder) || folder.starts_with(file));
    let is_gone = |folder: &Path, mark: &str| is_touched(folder) && !folder.join(mark).exists();
    report
        .skills
        .retain(|old| new.skills.iter().all(|it| it.path != old.path) && !is_gone(&root.join(&old.path), ENTRY));
    report
        .plugins
        .retain(|old| new.plugins.iter().all(|it| it.path != old.path) && !is_gone(&root.join(&old.path), ""));
    report.skills.extend(new.skills);
    report.plugins.extend(new.plugins);
    report.skills.sort_by(|a, b| a.path.cmp(&b.path));
    report.plugins.sort_by(|a, b| a.path.cmp(&b.path));
    report.rules.extend(new.rules);
    report.capability_map = capabilities::map(&report.skills);
    (report.settings.skills_found, report.settings.digest) = (new.settings.skills_found, new.settings.digest);
    (report.library_findings, report.started, report.comparison) = (new.library_findings, new.started, None);
    if !new.self_check.ok {
        report.self_check = new.self_check;
    }
    Ok(reached)
}
