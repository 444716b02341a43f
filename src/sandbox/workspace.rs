//! The folders that a case may write to: filling them, and removing them.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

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
        let mut pending = vec![self.0.clone()];
        while let Some(folder) = pending.pop() {
            _ = fs::set_permissions(&folder, fs::Permissions::from_mode(0o700));
            let entries = folder.read_dir().into_iter().flatten().flatten();
            pending.extend(
                entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
            );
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
            let entries =
                real.read_dir().into_iter().flatten().flatten().filter(|entry| !view.hidden.contains(&entry.path()));
            entries.for_each(|entry| _ = symlink(entry.path(), mirror.join(entry.file_name())));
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
            copy(Path::new("."), &below(root, &view.skill), view, &mut spec.limits.disk_bytes())?;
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

fn copy(from: &Path, to: &Path, view: &View, room: &mut u64) -> io::Result<()> {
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
            () if kind.is_dir() => fs::create_dir(&target).and_then(|()| copy(&source, &target, view, room)),
            () if kind.is_symlink() => {
                source.read_link().and_then(|link| symlink(view.inside(&link).unwrap_or(link), &target))
            }
            () if kind.is_file() => entry.metadata().and_then(|file| {
                *room =
                    room.checked_sub(file.len()).ok_or_else(|| io::Error::other("it is larger than limits.disk_mb"))?;
                fs::copy(&source, &target)?;
                fs::set_permissions(&target, fs::Permissions::from_mode(file.mode() & 0o777 | 0o600))
            }),
            () => Ok(()),
        };
        // A file that the user cannot read is one that the skill cannot use either.
        copied.or_else(|error| if error.kind() == io::ErrorKind::PermissionDenied { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}
