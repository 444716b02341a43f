//! Runs cases: schedules them, repeats them, makes the control runs that blame asks for, and keeps their logs.

mod canary;
mod case;
mod environment;
mod examples;
mod live;
pub mod logs;
mod prompt;
mod sandbox;
mod schedule;
mod series;
mod settings;

use std::cell::{Cell, LazyCell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tokio::sync::{RwLock, Semaphore};

pub use self::canary::all_right;
pub use self::case::run::CapturedRun;
pub use self::case::uses::used_earlier;
pub use self::live::LiveCase;
use self::logs::Logs;
pub use self::prompt::picks::Pick;
pub use self::schedule::{Event, SkillCases};
pub use self::settings::{CacheSettings, Settings};
use crate::agent::Agency;
use crate::cache::{Cache, Lease};
use crate::cases::Case;
use crate::config::Permissions;
use crate::config::profile::Profiles;
use crate::model::hex;
use crate::provision::Provisioner;
use crate::redact::Redactor;
use crate::sandbox::nursery::{Nursery, own_program};
use crate::sandbox::probe::Isolation;
use crate::sandbox::view;
use crate::skill::content::file_digest;

/// All that the cases of one scan share.
pub struct Runner {
    nursery: Nursery,
    pub isolation: Isolation,
    pub agency: Option<Rc<Agency>>,
    provisioner: Provisioner,
    permissions: Permissions,
    profiles: Profiles,
    logs: Logs,
    host_variables: Vec<(String, String)>,
    /// Masks the secrets among those.
    redactor: Redactor,
    /// A digest of this program, which is worked out while the first cases are set up.
    own_digest: LazyCell<String, Box<dyn FnOnce() -> String>>,
    boundary: bool,
    jobs: usize,
    turns: Semaphore,
    /// Held by the cases whose sandboxes are set up while they wait for a turn.
    next_up: Semaphore,
    /// Cases and installs share this; a case that must run alone takes it whole.
    machine: RwLock<()>,
    /// Our own folders, which a case must not see even where they lie in its library.
    own_folders: Vec<PathBuf>,
    private_paths: RefCell<HashMap<PathBuf, Rc<[PathBuf]>>>,
    beside_skills: RefCell<HashMap<PathBuf, Rc<[PathBuf]>>>,
    cache: CacheSettings,
    _lease: Lease,
    /// Of the results that it has added to the cache.
    kept_bytes: Cell<u64>,
    digests: RefCell<HashMap<PathBuf, String>>,
    /// Digests of the names in folders.
    listings: RefCell<HashMap<PathBuf, String>>,
    programs: LazyCell<Vec<(String, PathBuf)>>,
    state_of_programs: OnceCell<String>,
    started: std::time::SystemTime,
}

/// The variables of this process that are text.
pub fn host_variables() -> Vec<(String, String)> {
    let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(as_text).collect()
}

/// A model's key is a secret whatever its variable is called.
fn redactor_for(variables: &[(String, String)], agency: Option<&Agency>) -> Redactor {
    let is_key = |name: &str| agency.is_some_and(|agency| agency.has_key_in(name));
    Redactor::new(
        variables.iter().map(|(name, value)| (if is_key(name) { "KEY" } else { name.as_str() }, value.as_str())),
    )
}

impl Drop for Runner {
    fn drop(&mut self) {
        Cache(&self.cache.folder).grew(Some(self.kept_bytes.get()));
    }
}

impl Runner {
    pub fn new(
        settings: Settings,
        (nursery, isolation): (Nursery, Isolation),
        logs: Logs,
        agency: Option<Rc<Agency>>,
    ) -> Self {
        let Settings { permissions, profiles, jobs, boundary, cache } = settings;
        let (lease, host_variables) = (Cache(&cache.folder).lease(), host_variables());
        let hashing = std::thread::spawn(|| hex(&file_digest(&own_program()), 32));
        Self {
            own_folders: [logs.report_folder(), &cache.folder]
                .iter()
                .filter_map(|folder| folder.canonicalize().ok())
                .collect(),
            _lease: lease,
            kept_bytes: Cell::new(0),
            digests: RefCell::default(),
            programs: LazyCell::new(case::key::programs_on_path),
            listings: RefCell::default(),
            state_of_programs: OnceCell::new(),
            started: std::time::SystemTime::now(),
            provisioner: Provisioner::new(cache.folder.clone(), cache.may_install, permissions.clone()),
            redactor: redactor_for(&host_variables, agency.as_deref()),
            own_digest: LazyCell::new(Box::new(|| hashing.join().unwrap_or_default())),
            host_variables,
            turns: Semaphore::new(jobs),
            next_up: Semaphore::new(jobs),
            machine: RwLock::new(()),
            private_paths: RefCell::default(),
            beside_skills: RefCell::default(),
            boundary: boundary && isolation.holds_signals,
            cache,
            nursery,
            isolation,
            agency,
            permissions,
            profiles,
            logs,
            jobs,
        }
    }

    /// What documents and models say to run includes `pkill` and `rm -rf`. Where the sandbox would not hold those, only the
    /// author's own cases run.
    pub fn is_safe(&self, case: &Case) -> bool {
        self.isolation.holds_signals || case.is_authors_own()
    }

    /// All in a folder that is no skill. It is listed once.
    fn beside_skills(&self, folder: &Path) -> Rc<[PathBuf]> {
        let entries = || folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let list = || entries().filter(|entry| !entry.join(crate::skill::ENTRY).exists()).collect();
        self.beside_skills.borrow_mut().entry(folder.into()).or_insert_with(list).clone()
    }

    /// What to hide in a library. It is walked once.
    fn private_paths(&self, library: &Path) -> Rc<[PathBuf]> {
        let is_private = |path: &Path| view::is_private(path) || self.own_folders.iter().any(|own| own == path);
        let mut known = self.private_paths.borrow_mut();
        known.entry(library.into()).or_insert_with(|| view::paths_to_hide(library, is_private).into()).clone()
    }
}
