//! A copy of the scanned folders that scans as they do, and can be changed freely.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use crate::scan::{Options, ScanError, Survey};
use crate::skill::place::Place;

pub struct Copy {
    /// Those that scan it.
    pub options: Options,
    /// The repository or the library, and where it stands in the copy.
    from: PathBuf,
    to: PathBuf,
    _scratch: tempfile::TempDir,
}

fn copy_tree(from: &Path, to: &Path, depth: usize, left_out: &[PathBuf]) -> io::Result<()> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || entry.file_name() != ".git" && !left_out.iter().any(|own| own == entry.path())
    };
    // What cannot be read is absent from the sandbox of a scan too.
    for entry in WalkDir::new(from).max_depth(depth).into_iter().filter_entry(is_wanted).flatten() {
        let (target, kind) = (to.join(entry.relative_path()), entry.file_type());
        if kind.is_dir() {
            fs::create_dir_all(target)?;
        } else if kind.is_symlink() && target.symlink_metadata().is_err() {
            std::os::unix::fs::symlink(entry.path().read_link()?, target)?;
        } else if kind.is_file() && fs::File::open(entry.path()).is_ok() && !target.exists() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

impl Copy {
    /// The whole of the library, and of the folders above it the files that may be its manifests or settings.
    pub fn of(options: &Options) -> Result<Self, ScanError> {
        let (tops, root) = Survey::folders(options)?;
        let place = Place::of(&root);
        let (from, library) = (place.boundary.clone(), place.library.as_ref().unwrap_or(&root));
        let failed = |error: io::Error| {
            let (library, scratch) = (library.display(), std::env::temp_dir());
            ScanError::Usage(format!(
                "cannot copy {library} to {}: {error}. Set TMPDIR to a folder with room.",
                scratch.display()
            ))
        };
        let scratch = tempfile::Builder::new().prefix("skillpulse-repair-").tempdir().map_err(failed)?;
        let real = scratch.path().canonicalize().map_err(failed)?;
        let to = real.join("copy").join(from.file_name().unwrap_or_default());
        let inside = |path: &Path| to.join(path.strip_prefix(&from).unwrap_or(Path::new("")));
        let usual = Options::default().out;
        let left_out: Vec<_> = [&options.cache, &usual, &real].iter().flat_map(|own| own.canonicalize()).collect();
        copy_tree(library, &inside(library), usize::MAX, &left_out).map_err(failed)?;
        for folder in place.above(library) {
            copy_tree(folder, &inside(folder), 1, &left_out).map_err(failed)?;
        }
        if from.join(".git").exists() {
            fs::create_dir(to.join(".git")).map_err(failed)?;
        }
        let options = Options {
            paths: tops.iter().map(|top| inside(top)).collect(),
            out: real.join("report"),
            ..options.clone()
        };
        Ok(Self { options, from, to, _scratch: scratch })
    }

    /// `None` for a folder that a link led to, and that lies outside.
    pub fn path_of(&self, folder: &Path) -> Option<PathBuf> {
        let copied = self.to.join(folder.strip_prefix(&self.from).ok()?);
        copied.canonicalize().ok().filter(|real| real.starts_with(&self.to))
    }
}
