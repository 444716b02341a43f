//! What a case changed in its folders, and the helper's reading and writing there.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use super::view::View;
use super::workspace::below;
use crate::parse::{one_of, path};
use crate::process::capture::MAX_OUTPUT_BYTES;

const MAX_WATCHED_FILES: usize = 20_000;
/// Of the files that a run changed, a report lists so many.
pub const MAX_LISTED_FILES: usize = 50;
/// Stands for the content of a file for which there is no room.
pub const TOO_LARGE: &[u8] = b"[skillpulse: too large to keep]\n";

/// With no mounts the helper sees the whole machine, where a case's link could lead it.
fn stays_inside(view: &View, path: &Path) -> bool {
    let real = || path.ancestors().find(|part| part.symlink_metadata().is_ok())?.canonicalize().ok();
    view.scratch
        .as_ref()
        .filter(|_| view.is_confined())
        .is_none_or(|scratch| real().is_some_and(|real| real.starts_with(scratch)))
}

/// The size and time of each file that a case may write.
pub struct Snapshot(BTreeMap<PathBuf, (u64, i64, i64)>);

impl Snapshot {
    pub fn take(view: &View) -> Self {
        let mut files = BTreeMap::new();
        let temp = if view.scratch.is_none() { Path::new("/tmp") } else { &view.temp };
        for top in [&view.skill, temp].into_iter().chain((!view.home_is_agents).then_some(view.home.as_path())) {
            if !stays_inside(view, top) {
                continue;
            }
            let device = walkdir::metadata(top).map(|folder| folder.dev()).ok();
            let walk = WalkDir::new(top).min_depth(1).same_file_system(true).into_iter();
            let entries = walk
                .filter_entry(|entry| !one_of(&entry.file_name().to_string_lossy(), "__pycache__ node_modules .cache"));
            let found = entries.flatten().filter_map(|entry| Some((entry.metadata().ok()?, entry.into_path())));
            let own = found.filter(|(file, _)| !file.is_dir() && Some(file.dev()) == device);
            let room = MAX_WATCHED_FILES.saturating_sub(files.len());
            files.extend(own.take(room).map(|(file, path)| (path, (file.len(), file.mtime(), file.mtime_nsec()))));
        }
        Self(files)
    }

    /// The files that are new or changed. Those of the skill's copy come first, with relative paths.
    pub fn changes(&self, before: &Self, view: &View) -> Vec<String> {
        let changed = self.0.iter().filter(|(path, state)| before.0.get(*path) != Some(state));
        let mut paths: Vec<_> = changed.map(|(path, _)| path.strip_prefix(&view.skill).unwrap_or(path)).collect();
        paths.sort_by_key(|path| path.is_absolute());
        paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect()
    }
}

pub fn read(view: &View, paths: Vec<String>) -> (Vec<String>, Vec<Vec<u8>>) {
    let mut room = 4 * MAX_OUTPUT_BYTES as u64;
    let read_one = |path: String| {
        let file = path.strip_prefix("~/").map_or_else(|| view.skill.join(&path), |rest| view.home.join(rest));
        let found = file.metadata().ok().filter(|_| stays_inside(view, &file))?;
        if found.is_file() && found.len() > room {
            return Some((path, TOO_LARGE.into()));
        }
        // What is no regular file still counts as there.
        let readable = found.is_file() && found.len() > 0;
        room -= if readable { found.len() } else { 0 };
        Some((path, readable.then(|| fs::read(file).ok()).flatten().unwrap_or_default()))
    };
    paths.into_iter().filter_map(read_one).unzip()
}

/// A file that cannot be written is left out, and the case finds it missing.
pub fn write(view: &View, paths: &[String], contents: &[Vec<u8>]) {
    for (path, content) in paths.iter().zip(contents).filter(|(path, _)| !path::leaves_root(&path::join("", path))) {
        let (top, path) = path.strip_prefix("~/").map_or((&view.skill, path.as_str()), |rest| (&view.home, rest));
        let folder = below(top, Path::new(path::parent(path)));
        if !stays_inside(view, &folder) {
            continue;
        }
        _ = fs::create_dir_all(folder);
        if !path.ends_with('/') {
            let file = below(top, Path::new(path));
            _ = fs::remove_file(&file);
            _ = fs::write(file, content);
        }
    }
}
