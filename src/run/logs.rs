//! The raw output of each run, kept beside the report.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::model::digest;
use crate::parse::script::Language;
use crate::skill::ENTRY;

const FOLDER: &str = "logs";
/// Lists the files that scans wrote. Nothing else in the report folder is ever deleted.
const LEDGER: &str = "logs/.written";
/// Of a longer log, this much of the start and of the end is kept.
const KEPT_BYTES: usize = 256 << 10;

pub struct Logs {
    report_folder: PathBuf,
    /// Holds the new logs until `commit`, so that a scan which is killed leaves the last report whole. With no earlier logs, it is the report folder.
    draft: PathBuf,
}

/// A name that any file system takes, and that no other text gives.
pub fn file_safe(text: &str) -> String {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    if !text.is_empty() && text.len() <= 60 && text.chars().all(plain) {
        return text.into();
    }
    let kept: String = text.to_ascii_lowercase().chars().map(|c| if plain(c) { c } else { '-' }).collect();
    format!("{}.{}", kept[kept.len().saturating_sub(50)..].trim_matches('-'), digest([text], 6))
        .trim_start_matches('.')
        .into()
}

/// The start and the end of a long output.
pub fn clipped(bytes: &[u8]) -> Vec<u8> {
    match bytes.len().checked_sub(2 * KEPT_BYTES) {
        Some(left_out @ 1..) => {
            let gap = format!("\n[skillpulse: {left_out} bytes left out]\n");
            [&bytes[..KEPT_BYTES], gap.as_bytes(), &bytes[bytes.len() - KEPT_BYTES..]].concat()
        }
        _ => bytes.into(),
    }
}

/// Whether a relative path stays in `folder`. The folder may lie in the scanned tree, and hold links.
pub fn stays_inside(folder: &Path, path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        && Path::new(path).ancestors().all(|part| part.as_os_str().is_empty() || !folder.join(part).is_symlink())
}

/// A log of a report. A report may come from anywhere, so its paths are not trusted.
pub fn read(report_folder: &Path, path: &str) -> Option<Vec<u8>> {
    let file = report_folder.join(path);
    (Path::new(path).starts_with(FOLDER) && stays_inside(report_folder, path) && file.is_file())
        .then(|| fs::read(file).ok())
        .flatten()
}

/// Removes the files of the ledger, the ledger, and the folders that this leaves empty.
fn clear(report_folder: &Path) {
    let ledger = fs::read_to_string(report_folder.join(LEDGER)).unwrap_or_default();
    let mut folders = BTreeMap::new();
    for path in ledger.lines().chain([LEDGER]).map(Path::new) {
        let Some(folder) = path.parent().filter(|folder| folder.starts_with(FOLDER)) else { continue };
        let is_ours = || stays_inside(report_folder, &folder.to_string_lossy());
        if *folders.entry(folder).or_insert_with(is_ours) {
            _ = fs::remove_file(report_folder.join(path));
        }
    }
    let emptied = folders.into_iter().filter(|(_, is_ours)| *is_ours).flat_map(|(folder, _)| folder.ancestors());
    let emptied: BTreeSet<_> = emptied.filter(|folder| folder.starts_with(FOLDER)).collect();
    emptied.iter().rev().for_each(|folder| _ = fs::remove_dir(report_folder.join(folder)));
}

fn draft_in(report_folder: &Path) -> PathBuf {
    report_folder.join(format!("{}{FOLDER}", crate::store::DRAFT))
}

/// Puts the logs that were stored since `Logs::start` in place of the earlier ones. The file that describes those goes first.
pub fn commit(report_folder: &Path, outdated: &str) -> io::Result<()> {
    let draft = draft_in(report_folder);
    if !draft.is_dir() {
        return Ok(());
    }
    _ = fs::remove_file(report_folder.join(outdated));
    clear(report_folder);
    let Ok(ledger) = fs::read_to_string(draft.join(LEDGER)) else { return fs::remove_dir_all(draft) };
    // The user's own files may keep the folder there.
    if fs::rename(draft.join(FOLDER), report_folder.join(FOLDER)).is_err() {
        for path in [LEDGER].into_iter().chain(ledger.lines().collect::<BTreeSet<_>>()) {
            if !stays_inside(report_folder, path) {
                return Err(io::Error::other(format!("{path} leads out of the report's logs")));
            }
            let file = report_folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&file))?;
            fs::rename(draft.join(path), file)?;
        }
    }
    fs::remove_dir_all(draft)
}

/// Whether a report folder holds a part of a skill. Cases never see that folder, so they would lack the part.
pub fn hides_a_skill(report_folder: &Path) -> bool {
    let names: Vec<_> =
        report_folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
    let is_ours = |name: &str| name == crate::store::REPORT || name == FOLDER || name.starts_with(crate::store::DRAFT);
    let is_the_skills = |name: &str| name == ENTRY || Language::of_path(name).is_some();
    report_folder.ancestors().any(|folder| folder.join(ENTRY).is_file())
        && (names.iter().any(|name| is_the_skills(name))
            || !names.is_empty() && !names.iter().any(|name| is_ours(name)))
}

impl Logs {
    /// Removes what a killed scan left unfinished.
    pub fn start(report_folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(report_folder)?;
        if !stays_inside(report_folder, LEDGER) {
            return Err(io::Error::other(format!("`{FOLDER}` in it is a link")));
        }
        let entries = report_folder.read_dir()?.flatten();
        for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(crate::store::DRAFT)) {
            _ = fs::remove_file(draft.path()).or_else(|_| fs::remove_dir_all(draft.path()));
        }
        let draft = if report_folder.join(LEDGER).exists() { draft_in(report_folder) } else { report_folder.into() };
        fs::create_dir_all(&draft)?;
        Ok(Self { report_folder: report_folder.into(), draft })
    }

    /// Adds to the logs that are there.
    pub fn in_place(report_folder: &Path) -> Self {
        Self::apart(report_folder, report_folder)
    }

    /// Stores in `folder`, and leaves the report's own logs alone.
    pub fn apart(report_folder: &Path, folder: &Path) -> Self {
        Self { report_folder: report_folder.into(), draft: folder.into() }
    }

    /// A log that was stored since the start.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        read(&self.draft, path)
    }

    pub fn report_folder(&self) -> &Path {
        &self.report_folder
    }

    /// Stores one file of a case, and returns its path in the report folder.
    pub fn store(&self, skill: &str, case: &str, name: &str, content: &[u8]) -> io::Result<String> {
        let path = format!("{FOLDER}/{}/{}/{name}", file_safe(skill), file_safe(case));
        self.store_at(&path, content).map(|()| path)
    }

    pub fn store_at(&self, path: &str, content: &[u8]) -> io::Result<()> {
        if !stays_inside(&self.report_folder, path)
            || !stays_inside(&self.draft, path)
            || !Path::new(path).starts_with(FOLDER)
        {
            return Err(io::Error::other(format!("{path} leads out of the report's logs")));
        }
        let file = self.draft.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        let mut ledger = fs::File::options().create(true).append(true).open(self.draft.join(LEDGER))?;
        ledger.write_all(format!("{path}\n").as_bytes())?;
        fs::write(file, content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_names_never_share_a_file() {
        let names = [".", "..", "", "a/b", "a-b", "A-b", "技能", "说明"].map(file_safe);
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
        assert!(names.iter().all(|name| !name.is_empty() && !name.starts_with('.') && !name.contains('/')));
    }

    #[test]
    fn only_our_own_logs_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let ours = Logs::start(folder.path()).unwrap().store("a", "b", "run-1.stdout", b"x").unwrap();
        commit(folder.path(), "report.json").unwrap();
        for file in ["logs/mine.txt", "notes.txt"] {
            fs::write(folder.path().join(file), "mine").unwrap();
        }
        std::os::unix::fs::symlink("..", folder.path().join("logs/up")).unwrap();
        let ledger = format!("{ours}\nlogs/../notes.txt\nlogs/up/notes.txt\nlogs/..\nnotes.txt\n");
        fs::write(folder.path().join(LEDGER), ledger).unwrap();
        Logs::start(folder.path()).unwrap();
        commit(folder.path(), "report.json").unwrap();
        assert!(!folder.path().join("logs/a").exists());
        assert!(folder.path().join("logs/mine.txt").exists() && folder.path().join("notes.txt").exists());
    }
}
