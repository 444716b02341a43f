//! Files that outlive a scan: written whole or not at all, and read with errors that say what to do.

use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::model::{Report, SCHEMA};
use crate::skill::read_text;

pub const REPORT: &str = "report.json";
/// Starts the name of a file that is still being written.
pub const DRAFT: &str = ".skillpulse-draft-";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot read {path}: {source}. {remedy}")]
    Unreadable { path: PathBuf, source: io::Error, remedy: &'static str },
    #[error("{path} is damaged, or is not what it should be: {source}. It was left as it is. {remedy}")]
    Damaged { path: PathBuf, source: serde_json::Error, remedy: &'static str },
    #[error(
        "{path} has format {found}, and this skillpulse reads up to {known}. Upgrade skillpulse; the file was left as it is."
    )]
    Newer { path: PathBuf, found: u64, known: u32 },
    #[error("cannot write {path}: {source}. Check the folder, its permissions and the free space.")]
    Unwritable { path: PathBuf, source: io::Error },
}

/// Writes beside `path` and renames. A file that is there keeps its permissions.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), StoreError> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let draft = tempfile::Builder::new()
            .prefix(DRAFT)
            .permissions(std::fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        if let Some(old) = path.symlink_metadata().ok().filter(|old| old.is_file()) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        let mut writer = BufWriter::with_capacity(1 << 16, draft);
        fill(&mut writer)?;
        writer.into_inner()?.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|source| StoreError::Unwritable { path: path.into(), source })
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), StoreError> {
    write_with(path, |file| file.write_all(content.as_ref()))
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), StoreError> {
    write_with(path, |file| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        serde_json::to_writer_pretty(&mut buffered, value)?;
        buffered.write_all(b"\n").and_then(|()| buffered.flush())
    })
}

pub fn write_toml(path: &Path, comment: &str, value: &impl serde::Serialize) -> Result<(), StoreError> {
    write_with(path, |file| write!(file, "# {comment}\n{}", toml::to_string(value).map_err(io::Error::other)?))
}

/// Reads a JSON file whose format's version stands under `key`.
pub fn read_json<T: DeserializeOwned>(
    path: &Path,
    (key, known): (&str, u32),
    remedy: &'static str,
) -> Result<T, StoreError> {
    let unreadable = |source| StoreError::Unreadable { path: path.into(), source, remedy };
    let text = match path.is_file() {
        true => crate::parse::text::decode(std::fs::read(path).map_err(unreadable)?).0,
        false => read_text(path).map_err(unreadable)?.0,
    };
    let damaged = |source| StoreError::Damaged { path: path.into(), source, remedy };
    let top: std::collections::HashMap<String, &serde_json::value::RawValue> =
        serde_json::from_str(&text).map_err(damaged)?;
    match top.get(key).and_then(|version| version.get().parse().ok()) {
        Some(found) if found > u64::from(known) => Err(StoreError::Newer { path: path.into(), found, known }),
        _ => serde_json::from_str(&text).map_err(damaged),
    }
}

/// `path` is a report folder, or the `report.json` in one.
pub fn read_report(path: &Path) -> Result<Report, StoreError> {
    let file = if path.is_file() { path.into() } else { path.join(REPORT) };
    read_json(
        &file,
        ("schema", SCHEMA),
        "Run `skillpulse scan`, which writes a report to skillpulse-report, or name another report folder.",
    )
}
