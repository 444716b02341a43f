//! What to scan, and how.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::config::agents::AgentOptions;
use crate::config::profile::Profiles;
use crate::config::{Config, Permissions};
use crate::model::{Host, Platform};
use crate::run::{CacheSettings, Settings};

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
    /// Left as it is by default, the settings may name others.
    pub hosts: Vec<Host>,
    /// Whether `hosts` counts over the settings even where it is the default.
    pub insists_on_hosts: bool,
    /// Empty for those that the settings name, or else for all that a skill does not exclude.
    pub platforms: Vec<Platform>,
    pub installed: bool,
    pub jobs: usize,
    pub may_install: bool,
    /// Whether an earlier scan's results may stand in for runs.
    pub may_reuse: bool,
    /// Only the skills that have been affected since this git ref.
    pub changed_since: Option<String>,
    /// Only the skills that these files affect.
    pub changed_files: Option<Vec<PathBuf>>,
    /// Only one part, counted from 1, of so many.
    pub shard: Option<(usize, usize)>,
    /// Ignore the tree's own settings and decisions, and pass it no variables by default. Sources are always treated so.
    pub third_party: bool,
    pub config: Option<PathBuf>,
    pub permissions: Permissions,
    pub boundary: bool,
    /// Without one, prompt cases are only listed.
    pub agent: Option<AgentOptions>,
    /// Where installed environments are kept.
    pub cache: PathBuf,
    /// Set it to end the scan early, with a report of what is done.
    pub stop: Arc<AtomicBool>,
    /// Whether a case's result outlasts an edit to a script that it does not reach.
    pub(crate) is_watching: bool,
    /// Where to put the logs, so that those in the report folder stay.
    pub(crate) logs: Option<PathBuf>,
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
            hosts: Host::DEFAULT.into(),
            insists_on_hosts: false,
            platforms: Vec::new(),
            installed: false,
            jobs: cores(),
            may_install: true,
            may_reuse: true,
            changed_since: None,
            changed_files: None,
            shard: None,
            third_party: false,
            config: None,
            permissions: Permissions::default(),
            boundary: false,
            agent: None,
            cache: crate::cache::own_folder(crate::config::cache_folder()),
            stop: Arc::default(),
            is_watching: false,
            logs: None,
        }
    }
}

impl Options {
    /// Those that find a report's skills again: at `root`, or else where they were.
    pub(crate) fn of_report(report: &crate::Report, root: Option<PathBuf>) -> Self {
        let settings = &report.settings;
        Self {
            paths: vec![root.unwrap_or(settings.root.clone().into())],
            installed: settings.installed,
            hosts: settings.hosts.iter().map(|known| known.host).collect(),
            third_party: !settings.sources.is_empty(),
            ..Self::default()
        }
    }

    /// The part that `run` gets. `config` holds the permissions of these options already.
    pub(crate) fn for_running(&self, config: &Config) -> Settings {
        let Self { jobs, boundary, may_install, may_reuse, is_watching, .. } = *self;
        let cache =
            CacheSettings { folder: self.cache.clone(), may_install, may_reuse, is_watching, digest: config.digest() };
        Settings { permissions: config.permissions(), profiles: Profiles::new(&config.profiles), jobs, boundary, cache }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub(crate) fn selects(&self, aliases: &[String]) -> bool {
        self.skills.is_empty() || self.skills.iter().any(|name| names(name, aliases))
    }
}
