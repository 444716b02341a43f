//! The text of files that an editor has open. It stands in for what is on disk wherever a skill's file is read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::RwLock;

/// By real path. Only the language server fills it, and that never runs a case.
static OPEN: RwLock<BTreeMap<PathBuf, String>> = RwLock::new(BTreeMap::new());

/// `None` goes back to what is on disk.
pub fn set(real: &Path, text: Option<String>) {
    if let Ok(mut open) = OPEN.write() {
        _ = text.map(|text| open.insert(real.into(), text)).unwrap_or_else(|| open.remove(real));
    }
}

pub fn get(path: &Path) -> Option<String> {
    let open = OPEN.read().ok()?;
    let may_be_open = open.keys().any(|real| real.file_name() == path.file_name());
    may_be_open.then(|| open.get(&path.canonicalize().ok()?).cloned())?
}
