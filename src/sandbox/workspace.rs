//! The folders that a case may write to: filling them, and seeing what it changed.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::protocol::{SetupError, Spec};
use super::view::{View, is_private};
use crate::parse::{one_of, path};
use crate::process::supervise::MAX_OUTPUT_BYTES;

const MAX_WATCHED_FILES: usize = 20_000;
pub const MAX_LISTED_FILES: usize = 50;

/// An absolute path, taken as one below `root`.
pub fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

/// Copies the skill from the current folder, and writes our own files, into a view whose `/` is at `root`.
pub fn furnish(spec: &Spec, root: &Path) -> Result<(), SetupError> {
    let view = &spec.view;
    let furnish = || {
        for folder in [&view.skill, &view.home, &view.temp, &view.tools] {
            fs::create_dir_all(below(root, folder))?;
        }
        if !view.left_out.contains(&view.source) {
            copy(Path::new("."), &below(root, &view.skill), view)?;
        }
        for (name, content) in &spec.tools {
            let file = below(root, &view.tools).join(name);
            fs::write(&file, content)?;
            fs::set_permissions(file, fs::Permissions::from_mode(0o755))?;
        }
        // ES modules ignore NODE_PATH. A bundled folder of that name stays.
        view.node_modules
            .iter()
            .for_each(|modules| _ = symlink(modules, below(root, &view.skill).join("node_modules")));
        io::Result::Ok(())
    };
    furnish().map_err(|error| SetupError::Workspace(format!("the skill could not be copied into the sandbox: {error}")))
}

fn copy(from: &Path, to: &Path, view: &View) -> io::Result<()> {
    for entry in from.read_dir().into_iter().flatten().flatten() {
        let (name, kind, source) = (entry.file_name(), entry.file_type()?, entry.path());
        let (target, real) = (to.join(&name), view.source.join(&source));
        let copied = match () {
            () if is_private(&real)
                || one_of(&name.to_string_lossy(), "__pycache__ .venv")
                || view.left_out.contains(&real) =>
            {
                Ok(())
            }
            () if kind.is_dir() => fs::create_dir(&target).and_then(|()| copy(&source, &target, view)),
            () if kind.is_symlink() => {
                source.read_link().and_then(|link| symlink(view.inside(&link).unwrap_or(link), &target))
            }
            () if kind.is_file() => fs::copy(&source, &target).and_then(|_| {
                fs::set_permissions(&target, fs::Permissions::from_mode(entry.metadata()?.mode() & 0o777 | 0o600))
            }),
            () => Ok(()),
        };
        // A file that the user cannot read is one that the skill cannot use either.
        copied.or_else(|error| if error.kind() == io::ErrorKind::PermissionDenied { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}

/// The size and time of each file that a case may write.
pub struct Snapshot(BTreeMap<PathBuf, (u64, i64, i64)>);

impl Snapshot {
    pub fn take(view: &View) -> Self {
        let mut files = BTreeMap::new();
        let temp = if view.confined { Path::new("/tmp") } else { &view.temp };
        for top in [&view.skill, temp].into_iter().chain((!view.home_is_agents).then_some(view.home.as_path())) {
            let device = top.metadata().map(|folder| folder.dev()).ok();
            let mut pending = vec![top.to_owned()];
            while let Some(folder) = pending.pop().filter(|_| files.len() < MAX_WATCHED_FILES) {
                for entry in folder.read_dir().into_iter().flatten().flatten() {
                    let is_cache = one_of(&entry.file_name().to_string_lossy(), "__pycache__ node_modules .cache");
                    match entry.metadata() {
                        Ok(found) if is_cache || Some(found.dev()) != device => {}
                        Ok(found) if found.is_dir() => pending.push(entry.path()),
                        Ok(found) => _ = files.insert(entry.path(), (found.len(), found.mtime(), found.mtime_nsec())),
                        Err(_) => {}
                    }
                }
            }
        }
        Self(files)
    }

    /// The files that are new or changed. Those of the skill's copy come first, with relative paths.
    pub fn changes(&self, before: &Self, view: &View) -> Vec<String> {
        let changed = self.0.iter().filter(|(path, state)| before.0.get(*path) != Some(state));
        let mut paths: Vec<_> = changed.map(|(path, _)| path.strip_prefix(&view.skill).unwrap_or(path)).collect();
        paths.sort_by_key(|path| path.is_absolute());
        paths.into_iter().take(MAX_LISTED_FILES).map(|path| path.to_string_lossy().into_owned()).collect()
    }
}

pub fn read(view: &View, paths: Vec<String>) -> (Vec<String>, Vec<Vec<u8>>) {
    let mut room = 4 * MAX_OUTPUT_BYTES as u64;
    let read_one = |path: String| {
        let file = path.strip_prefix("~/").map_or_else(|| view.skill.join(&path), |rest| view.home.join(rest));
        let found = file.metadata().ok()?;
        // What is too large, or no regular file, still counts as there.
        let readable = found.is_file() && found.len() > 0 && found.len() <= room;
        room -= if readable { found.len() } else { 0 };
        Some((path, readable.then(|| fs::read(file).ok()).flatten().unwrap_or_default()))
    };
    paths.into_iter().filter_map(read_one).unzip()
}

/// A file that cannot be written is left out, and the case finds it missing.
pub fn write(view: &View, paths: &[String], contents: &[Vec<u8>]) {
    for (path, content) in paths.iter().zip(contents).filter(|(path, _)| !path::leaves_root(&path::join("", path))) {
        let (top, path) = path.strip_prefix("~/").map_or((&view.skill, path.as_str()), |rest| (&view.home, rest));
        _ = fs::create_dir_all(below(top, Path::new(path::parent(path))));
        if !path.ends_with('/') {
            let file = below(top, Path::new(path));
            _ = fs::remove_file(&file);
            _ = fs::write(file, content);
        }
    }
}
