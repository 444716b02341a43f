//! The cache as a whole: who is using it, how large it is, and what goes when it is too large.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

/// Starts the name of whatever is not whole yet, or not whole any more.
pub const DRAFT: &str = "draft-";
const LOCK: &str = "skillpulse.lock";
/// Holds the size at the last measuring, and what has been added since. Without it, the size is unknown.
const SIZE: &str = "skillpulse.size";
/// Folders whose entries are named by digests. Nothing else in them is ours: the user may have chosen any folder.
const SHELVES: [&str; 4] = ["python", "node", "sources", "results"];
/// These only save time, and go first.
const DOWNLOADS: [&str; 4] = ["uv", "npm", "bytecode", "installer"];

/// Held while the cache is in use, so that no other scan removes anything.
pub struct Lease(#[expect(dead_code, reason = "closing it releases the lock")] Option<File>);

pub struct Cache<'a>(pub &'a Path);

/// The folder to use where the user has chosen this one. A folder that already holds other things gets one of ours inside it.
pub fn own_folder(chosen: PathBuf) -> PathBuf {
    let is_ours = chosen.join(LOCK).exists() || children(&chosen).next().is_none();
    if is_ours { chosen } else { chosen.join("skillpulse-cache") }
}

/// Marks an entry as used just now.
pub fn touch(entry: &Path) {
    _ = File::open(entry).and_then(|file| file.set_modified(SystemTime::now()));
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A file with several links counts a part for each.
fn size_of(top: &Path) -> u64 {
    let entries = WalkDir::new(top).follow_root_links(false).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir()).filter_map(|entry| entry.metadata().ok());
    files.map(|file| file.blocks() * 512 / file.nlink().max(1)).sum()
}

/// Renames first, so that an entry which exists is whole even if this is cut off.
pub fn remove(entry: &Path) -> io::Result<()> {
    tracing::debug!(entry = %entry.display(), "removing from the cache");
    if !entry.symlink_metadata()?.is_dir() {
        return fs::remove_file(entry);
    }
    let grave = tempfile::Builder::new().prefix(DRAFT).tempdir_in(entry.parent().unwrap_or(entry))?;
    fs::rename(entry, grave.path().join("old"))?;
    grave.close()
}

impl Cache<'_> {
    fn lock_file(&self) -> io::Result<File> {
        fs::create_dir_all(self.0)?;
        File::options().create(true).append(true).open(self.0.join(LOCK))
    }

    /// A cache that cannot be written cannot be pruned either.
    pub fn lease(&self) -> Lease {
        Lease(self.lock_file().ok().filter(|file| file.lock_shared().is_ok()))
    }

    fn take_alone(&self) -> io::Result<File> {
        let file = self.lock_file()?;
        file.try_lock().map_err(|_| io::Error::other("a scan is using it"))?;
        Ok(file)
    }

    /// Notes that it has grown: by so many bytes, or by an unknown amount.
    pub fn grew(&self, bytes: Option<u64>) {
        match self.known_size().zip(bytes) {
            Some((size, more)) => _ = fs::write(self.0.join(SIZE), size.saturating_add(more).to_string()),
            None => _ = fs::remove_file(self.0.join(SIZE)),
        }
    }

    fn known_size(&self) -> Option<u64> {
        fs::read_to_string(self.0.join(SIZE)).ok()?.parse().ok()
    }

    fn entries(&self, shelf: &str) -> Vec<PathBuf> {
        let is_digest = |path: &PathBuf, least| {
            let stem = name(path).trim_end_matches(".zip").trim_end_matches(".json");
            stem.len() >= least && stem.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        match shelf {
            "results" => children(&self.0.join(shelf))
                .filter(|part| is_digest(part, 2))
                .flat_map(|part| children(&part))
                .filter(|file| is_digest(file, 16) || name(file).starts_with(crate::store::DRAFT))
                .collect(),
            _ if SHELVES.contains(&shelf) => {
                children(&self.0.join(shelf)).filter(|entry| is_digest(entry, 12)).collect()
            }
            _ => Some(self.0.join(shelf)).filter(|folder| folder.is_dir()).into_iter().collect(),
        }
    }

    /// The bytes of each part.
    pub fn sizes(&self) -> Vec<(&'static str, u64)> {
        SHELVES
            .into_iter()
            .chain(DOWNLOADS)
            .map(|shelf| (shelf, self.entries(shelf).iter().map(|entry| size_of(entry)).sum()))
            .collect()
    }

    fn size(&self) -> u64 {
        self.sizes().iter().map(|(_, bytes)| bytes).sum()
    }

    /// Removes what killed scans left, and then what was used longest ago, until it fits. Fails while it is in use.
    pub fn prune(&self, limit: u64) -> io::Result<()> {
        let _alone = self.take_alone()?;
        let folders = SHELVES.iter().map(|shelf| self.0.join(shelf)).chain([self.0.to_owned()]);
        let is_draft = |entry: &PathBuf| name(entry).strip_prefix(DRAFT).is_some_and(|rest| rest.len() == 6);
        folders.flat_map(|folder| children(&folder)).filter(is_draft).for_each(|draft| _ = fs::remove_dir_all(draft));
        let mut size = self.known_size().filter(|size| *size < limit).unwrap_or_else(|| self.size());
        tracing::debug!(folder = %self.0.display(), bytes = size, limit, "measured the cache");
        if size >= limit {
            DOWNLOADS.iter().flat_map(|shelf| self.entries(shelf)).try_for_each(|entry| remove(&entry))?;
            // Environments share files with what has just gone, and with each other.
            size = self.size();
            let mut entries: Vec<_> = SHELVES.iter().flat_map(|shelf| self.entries(shelf)).collect();
            entries.sort_by_cached_key(|entry| {
                std::cmp::Reverse(entry.metadata().and_then(|found| found.modified()).ok())
            });
            // A shared file is freed only with its last link, so one more measuring says whether that was enough.
            while size >= limit && !entries.is_empty() {
                while let Some(entry) = entries.pop_if(|_| size >= limit - limit / 10) {
                    size = size.saturating_sub(size_of(&entry));
                    remove(&entry)?;
                }
                size = self.size();
            }
        }
        fs::write(self.0.join(SIZE), size.to_string())
    }
}
