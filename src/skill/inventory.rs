//! The files of one skill, by their exact names, so that results are the same on any file system.

use std::collections::HashSet;
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::parse::text::{Saved, decode};
use crate::parse::{one_of, path};

/// Folders that tools make, and that are no part of a skill's own text.
pub const GENERATED: &str = ".git node_modules __pycache__ .venv site-packages";
const MAX_TEXT_BYTES: u64 = 8 << 20;

pub fn is_generated(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_type().is_dir() && one_of(&entry.file_name().to_string_lossy(), GENERATED)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A link that leads nowhere, or round in a circle.
    Dangling,
    /// A pipe, a socket or a device.
    Special,
}

#[derive(Debug)]
pub struct File {
    pub path: String,
    /// Its real path, where that is not UTF-8.
    spelt_otherwise: Option<PathBuf>,
    /// For a link, the kind of its target.
    pub kind: Kind,
    pub is_link: bool,
    /// Whether it belongs to a skill inside this one.
    pub nested: bool,
    /// Set by whoever reads it first, so that it is read once.
    pub digest: std::sync::OnceLock<[u8; 32]>,
}

#[derive(Debug, Default)]
pub struct Inventory {
    /// Sorted by path.
    files: Vec<File>,
    /// The folders that could not be listed.
    pub closed: Vec<String>,
}

impl Inventory {
    pub fn of(dir: &Path) -> Self {
        let (mut files, mut closed) = (Vec::new(), Vec::new());
        let mut walk = WalkDir::new(dir).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            match entry {
                Ok(entry) => {
                    if is_generated(&entry) {
                        walk.skip_current_dir();
                    }
                    files.push(File::of(&entry));
                }
                Err(error) => {
                    let folder = error.path().and_then(|folder| folder.strip_prefix(dir).ok());
                    closed.extend(folder.map(|folder| path::text_of(folder.as_os_str())));
                }
            }
        }
        mark_nested(&mut files);
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Self { files, closed }
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }

    /// Makes the nested skill that holds `path` a part of this one.
    pub fn adopt_skill_of(&mut self, path: &str) {
        let is_skill = |folder: &&str| !folder.is_empty() && self.get(&path::join(folder, super::ENTRY)).is_some();
        let Some(skill) = path::ancestors(path).find(is_skill) else { return };
        self.files.iter_mut().filter(|file| path::is_below(&file.path, skill)).for_each(|file| file.nested = false);
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.get(path).is_some_and(|file| file.kind == Kind::Folder)
    }

    pub fn iter(&self) -> impl Iterator<Item = &File> + Clone {
        self.files.iter()
    }

    /// The regular files, without those of nested skills.
    pub fn own(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().filter(|file| file.kind == Kind::File && !file.nested).map(|file| file.path.as_str())
    }

    pub fn in_any_case(&self, path: &str) -> Option<&File> {
        self.iter().find(|file| file.path.eq_ignore_ascii_case(path))
    }

    /// The files whose path ends with `tail`.
    pub fn ending_with<'a>(&'a self, tail: &str) -> impl Iterator<Item = &'a File> {
        self.iter().filter(move |file| path::ends_with(&file.path, tail))
    }
}

/// Marks what lies below a folder that has an entry file of its own.
fn mark_nested(files: &mut [File]) {
    let entries = files.iter().filter_map(|file| file.path.rsplit_once('/')).filter(|(_, name)| *name == super::ENTRY);
    let skills: HashSet<String> = entries.map(|(folder, _)| folder.to_owned()).collect();
    for file in files {
        file.nested = file.path.match_indices('/').any(|(end, _)| skills.contains(&file.path[..end]));
    }
}

impl File {
    fn of(entry: &DirEntry) -> Self {
        let is_link = entry.file_type().is_symlink();
        let target = if is_link {
            walkdir::metadata(entry.path()).map(|target| target.file_type())
        } else {
            Ok(entry.file_type())
        };
        let kind = match target {
            Err(_) => Kind::Dangling,
            Ok(kind) if kind.is_dir() => Kind::Folder,
            Ok(kind) if kind.is_file() => Kind::File,
            Ok(_) => Kind::Special,
        };
        let path = path::text_of(entry.relative_path().as_os_str());
        let spelt_otherwise = path.contains("\\x").then(|| entry.path().to_owned());
        Self { path, spelt_otherwise, kind, is_link, nested: false, digest: Default::default() }
    }

    pub fn on_disk(&self, dir: &Path) -> PathBuf {
        self.spelt_otherwise.clone().unwrap_or_else(|| dir.join(&self.path))
    }

    pub fn read(&self, dir: &Path) -> io::Result<Vec<u8>> {
        let (bytes, mode) = read_with_mode(&dir.join(&self.path))?;
        self.digest.get_or_init(|| super::content::digest_of(mode, &bytes));
        Ok(bytes)
    }

    pub fn is_executable(&self, dir: &Path) -> bool {
        dir.join(&self.path).metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
    }
}

/// Reads a regular file of bounded size, and never waits on a pipe. Returns its content and its mode.
fn read_with_mode(path: &Path) -> io::Result<(Vec<u8>, u32)> {
    let mut file = std::fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let metadata = match file.metadata()? {
        metadata if !metadata.is_file() => return Err(io::Error::other("it is not a regular file")),
        metadata if metadata.len() > MAX_TEXT_BYTES => {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 8 MiB"));
        }
        metadata => metadata,
    };
    if let Some(text) = super::unsaved::get(path) {
        return Ok((text.into(), metadata.permissions().mode()));
    }
    let mut bytes = vec![0; metadata.len() as usize];
    file.read_exact(&mut bytes)?;
    Ok((bytes, metadata.permissions().mode()))
}

pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    read_with_mode(path).map(|(bytes, _)| bytes)
}

pub fn read_text(path: &Path) -> io::Result<(String, Saved)> {
    read_bytes(path).map(decode)
}
