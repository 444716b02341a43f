//! What to scan, and how.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::config::Permissions;
use crate::model::Host;

/// Start from `Options::default()` and set what differs. Each field is a flag of `skillpulse scan`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    pub paths: Vec<PathBuf>,
    /// The report folder.
    pub out: PathBuf,
    pub static_only: bool,
    /// Names or paths; empty for all.
    pub skills: Vec<String>,
    /// Ids, or their leading parts; empty for all.
    pub cases: Vec<String>,
    pub hosts: Vec<Host>,
    pub installed: bool,
    pub jobs: usize,
    pub may_install: bool,
    pub config: Option<PathBuf>,
    pub permissions: Permissions,
    pub boundary: bool,
    /// Where installed environments are kept.
    pub cache: PathBuf,
    /// Set it to end the scan early, with a report of what is done.
    pub stop: Arc<AtomicBool>,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Whether what the user typed is one of a skill's names or paths.
pub fn names(typed: &str, aliases: &[String]) -> bool {
    aliases.iter().any(|alias| alias == typed || alias == typed.trim_start_matches("./").trim_end_matches('/'))
}

impl Default for Options {
    fn default() -> Self {
        Self {
            paths: vec![".".into()],
            out: "skillpulse-report".into(),
            static_only: false,
            skills: Vec::new(),
            cases: Vec::new(),
            hosts: Host::ALL.into(),
            installed: false,
            jobs: cores(),
            may_install: true,
            config: None,
            permissions: Permissions::default(),
            boundary: false,
            cache: crate::config::cache_folder(),
            stop: Arc::default(),
        }
    }
}

impl Options {
    pub(super) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub(crate) fn selects(&self, aliases: &[String]) -> bool {
        self.skills.is_empty() || self.skills.iter().any(|name| names(name, aliases))
    }
}
