//! The raw output of each run, kept beside the report.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::thread::JoinHandle;

use crate::model::digest;

const FOLDER: &str = "logs";
/// Lists the files that scans wrote. Nothing else in the report folder is ever deleted.
const LEDGER: &str = "logs/.written";
/// Of a longer log, this much of the start and of the end is kept.
const KEPT_BYTES: usize = 256 << 10;

pub struct Logs {
    report_folder: PathBuf,
    clearing: Cell<Option<JoinHandle<()>>>,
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

impl Drop for Logs {
    fn drop(&mut self) {
        self.await_clearing();
    }
}

impl Logs {
    /// Removes the logs of an earlier scan, while this one looks for its interpreters.
    pub fn start(report_folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(report_folder)?;
        if !stays_inside(report_folder, LEDGER) {
            return Err(io::Error::other(format!("`{FOLDER}` in it is a link")));
        }
        let entries = report_folder.read_dir()?.flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(crate::store::DRAFT))
            .for_each(|draft| _ = fs::remove_file(draft.path()));
        let (report_folder, folder) = (report_folder.to_owned(), report_folder.to_owned());
        let clearing = std::thread::Builder::new().spawn(move || clear(&folder))?;
        Ok(Self { report_folder, clearing: Cell::new(Some(clearing)) })
    }

    fn await_clearing(&self) {
        self.clearing.take().map(JoinHandle::join);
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
        self.await_clearing();
        if !stays_inside(&self.report_folder, path) || !Path::new(path).starts_with(FOLDER) {
            return Err(io::Error::other(format!("{path} leads out of the report's logs")));
        }
        let file = self.report_folder.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        let mut ledger = fs::File::options().create(true).append(true).open(self.report_folder.join(LEDGER))?;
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
        for file in ["logs/mine.txt", "notes.txt"] {
            fs::write(folder.path().join(file), "mine").unwrap();
        }
        std::os::unix::fs::symlink("..", folder.path().join("logs/up")).unwrap();
        let ledger = format!("{ours}\nlogs/../notes.txt\nlogs/up/notes.txt\nlogs/..\nnotes.txt\n");
        fs::write(folder.path().join(LEDGER), ledger).unwrap();
        Logs::start(folder.path()).unwrap();
        assert!(!folder.path().join("logs/a").exists());
        assert!(folder.path().join("logs/mine.txt").exists() && folder.path().join("notes.txt").exists());
    }
}
