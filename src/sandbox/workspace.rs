//! The folders that a case may write to: filling them, and removing them.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::protocol::{SetupError, Spec, cannot};
use super::view::{View, is_private};
use crate::parse::one_of;

/// A temporary folder on the host, which goes with all that is in it.
pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new(label: &str) -> io::Result<Self> {
        Ok(Self(
            tempfile::Builder::new()
                .prefix(&format!("skillpulse-{label}-"))
                .permissions(fs::Permissions::from_mode(0o700))
                .tempdir()?
                .keep()
                .canonicalize()?,
        ))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.0).is_ok() {
            return;
        }
        // A case may have made a folder that even its owner cannot enter.
        // The walk gives each folder before it opens it.
        let entries = WalkDir::new(&self.0).follow_root_links(false).into_iter().flatten();
        for folder in entries.filter(|entry| entry.file_type().is_dir()) {
            _ = fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o700));
        }
        _ = fs::remove_dir_all(&self.0);
    }
}

/// Gives the next job a folder to start in, if the last one removed or locked it.
pub fn reopen(view: &View) {
    _ = fs::create_dir(&view.skill);
    if view.skill.symlink_metadata().is_ok_and(|folder| folder.is_dir() && folder.mode() & 0o700 != 0o700) {
        _ = fs::set_permissions(&view.skill, fs::Permissions::from_mode(0o755));
    }
}

/// Furnishes a view that has no mounts. Links stand for the library's other entries, so that `../sibling` resolves.
pub fn furnish_in_place(spec: &Spec) -> Result<(), SetupError> {
    let view = &spec.view;
    std::env::set_current_dir(&view.source).map_err(cannot("enter the skill's folder"))?;
    furnish(spec, Path::new("/"))?;
    for (library, _) in view.shown.iter().filter(|(source, target)| source != target) {
        let levels = view
            .source
            .ancestors()
            .zip(view.skill.ancestors())
            .skip(1)
            .take_while(|(real, _)| real.starts_with(library));
        for (real, mirror) in levels {
            let all = || real.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
            let entries = view.neighbours.clone().unwrap_or_else(all);
            for entry in entries.iter().filter(|entry| entry.parent() == Some(real) && !view.hidden.contains(entry)) {
                _ = symlink(entry, mirror.join(entry.file_name().unwrap_or_default()));
            }
        }
    }
    Ok(())
}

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
            copy_skill(&below(root, &view.skill), view, spec.limits.disk_bytes())?;
        }
        for (name, content) in &spec.tools {
            let file = below(root, &view.tools).join(name);
            fs::write(&file, content)?;
            fs::set_permissions(file, fs::Permissions::from_mode(0o755))?;
        }
        // ES modules ignore NODE_PATH. A bundled folder of that name stays.
        let modules = below(root, &view.skill).join("node_modules");
        if view.node_links.is_empty() {
            view.node_modules.iter().for_each(|installed| _ = symlink(installed, &modules));
        } else if fs::create_dir(&modules).is_ok() {
            // Folders come first, so that nothing is made through a link.
            for scope in view.node_links.iter().filter_map(|(name, _)| name.parent()) {
                fs::create_dir_all(modules.join(scope))?;
            }
            view.node_links.iter().for_each(|(name, target)| _ = symlink(target, modules.join(name)));
        }
        io::Result::Ok(())
    };
    furnish().map_err(|error| SetupError::Workspace(format!("the skill could not be copied into the sandbox: {error}")))
}

/// Copies the current folder, as far as `room` bytes allow.
fn copy_skill(to: &Path, view: &View, mut room: u64) -> io::Result<()> {
    let is_wanted = |entry: &DirEntry| {
        let real = view.source.join(entry.relative_path());
        !is_private(&real)
            && !one_of(&entry.file_name().to_string_lossy(), "__pycache__ .venv")
            && !view.left_out.contains(&real)
    };
    for entry in WalkDir::new(".").min_depth(1).into_iter().filter_entry(is_wanted).flatten() {
        match copy_entry(&entry, &to.join(entry.relative_path()), view, &mut room) {
            // A file that the user cannot read is one that the skill cannot use either.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
            copied => copied?,
        }
    }
    Ok(())
}

fn copy_entry(entry: &DirEntry, target: &Path, view: &View, room: &mut u64) -> io::Result<()> {
    let (source, kind) = (entry.path(), entry.file_type());
    if kind.is_dir() {
        fs::create_dir(target)
    } else if kind.is_symlink() {
        let link = source.read_link()?;
        symlink(view.inside(&link).unwrap_or(link), target)
    } else if kind.is_file() {
        let file = source.symlink_metadata()?;
        *room = room.checked_sub(file.len()).ok_or_else(|| io::Error::other("it is larger than limits.disk_mb"))?;
        fs::copy(source, target)?;
        fs::set_permissions(target, fs::Permissions::from_mode(file.mode() & 0o777 | 0o600))
    } else {
        Ok(())
    }
}
