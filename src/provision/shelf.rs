//! The environments in the cache. Each is built once, however many cases ask for it at a time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::{OnceCell, Semaphore};
use walkdir::WalkDir;

use super::{Order, Refusal};
use crate::cache::{self, Cache};
use crate::model::{InstallProblem, digest};
use crate::skill::Gap;

const PARALLEL_INSTALLS: usize = 3;
/// Keeps what an install showed about itself.
const GAPS: &str = "gaps.json";
const CONTENTS: &str = "skillpulse-contents.txt";

/// An environment's folder, and its gaps.
type Built = Result<(PathBuf, Vec<Gap>), Refusal>;

pub struct Shelf {
    pub cache: PathBuf,
    may_install: bool,
    slots: Mutex<HashMap<PathBuf, Arc<OnceCell<Built>>>>,
    installs: Semaphore,
    /// An environment shares its files with the downloads, which may then be damaged too.
    pub has_seen_damage: AtomicBool,
}

/// How many files an environment has, and their bytes. Python adds its compiled files where it may.
fn contents(folder: &Path) -> String {
    let walk = WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "__pycache__" && entry.file_name() != CONTENTS);
    let files = walk.flatten().filter(|entry| !entry.file_type().is_dir()).filter_map(|entry| entry.metadata().ok());
    let (count, bytes) = files.fold((0, 0), |(count, bytes), file| (count + 1, bytes + file.len()));
    format!("{count} files, {bytes} bytes")
}

fn is_damaged(folder: &Path) -> bool {
    std::fs::read_to_string(folder.join(CONTENTS)).is_ok_and(|built| built != contents(folder))
}

impl Shelf {
    pub fn new(cache: PathBuf, may_install: bool) -> Self {
        Self {
            cache,
            may_install,
            slots: Mutex::default(),
            installs: Semaphore::new(PARALLEL_INSTALLS),
            has_seen_damage: false.into(),
        }
    }

    pub async fn get(
        &self,
        kind: &str,
        interpreter: &str,
        order: &Order<'_>,
        build: impl AsyncFnOnce(&Path) -> Result<Vec<Gap>, Refusal>,
    ) -> Built {
        let key = [env!("CARGO_PKG_VERSION"), interpreter, std::env::consts::ARCH, std::env::consts::OS, &order.key()];
        let folder = self.cache.join(kind).join(digest(key, 20));
        let slot = self
            .slots
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
            .entry(folder.clone())
            .or_default()
            .clone();
        let make = async || {
            if is_damaged(&folder) {
                self.has_seen_damage.store(true, Ordering::Relaxed);
                cache::remove(&folder)?;
            }
            if folder.is_dir() {
                cache::touch(&folder);
            } else {
                self.build(&folder, !order.packages.is_empty(), build).await?;
            }
            let gaps = std::fs::read(folder.join(GAPS)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            Ok((folder.clone(), gaps.unwrap_or_default()))
        };
        slot.get_or_init(make).await.clone()
    }

    /// Builds an environment beside its place and renames it, so that one that exists is whole.
    async fn build(
        &self,
        folder: &Path,
        downloads: bool,
        build: impl AsyncFnOnce(&Path) -> Result<Vec<Gap>, Refusal>,
    ) -> Result<(), Refusal> {
        if downloads && !self.may_install {
            return Err(InstallProblem::NotCached.into());
        }
        let _turn = if downloads { self.installs.acquire().await.ok() } else { None };
        let beside = folder.parent().unwrap_or(&self.cache);
        std::fs::create_dir_all(beside).map_err(|error| InstallProblem::Cache {
            folder: self.cache.display().to_string(),
            error: error.to_string(),
        })?;
        let draft = tempfile::Builder::new().prefix(cache::DRAFT).tempdir_in(beside)?;
        let built = build(draft.path()).await;
        Cache(&self.cache).grew((!downloads).then_some(0));
        std::fs::write(draft.path().join(GAPS), serde_json::to_vec(&built?).map_err(std::io::Error::from)?)?;
        std::fs::write(draft.path().join(CONTENTS), contents(draft.path()))?;
        match std::fs::rename(draft.path(), folder) {
            // Another scan may have got there first.
            Err(error) if !folder.is_dir() => Err(error.into()),
            _ => Ok(()),
        }
    }
}
