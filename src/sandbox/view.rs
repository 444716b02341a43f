//! What a case sees of this machine, and where.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_with::{FromInto, serde_as};
use walkdir::WalkDir;

use super::Backend;
use crate::config::hosts;
use crate::parse::one_of;

/// Shown read-only where they exist. `/run`, `/var` and `/home` are not, since sockets and secrets live there.
#[cfg(target_os = "linux")]
pub const SYSTEM: &[&str] = &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix"];
#[cfg(not(target_os = "linux"))]
pub const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/etc",
    "/opt",
    "/nix",
    "/System/Library",
    "/System/Cryptexes",
    "/System/Volumes/Preboot",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Applications/Xcode.app",
    "/var/db/dyld",
    "/var/db/timezone",
    "/var/select",
];
pub const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// Root can read these without any capability.
const SYSTEM_SECRETS: &str = "shadow shadow- gshadow gshadow- ssh ssl/private pip.conf npmrc uv environment";
const PRIVATE_NAMES: &str = ".env .envrc .git .git-credentials .npmrc .netrc .pypirc .ssh .aws .gnupg .mcp.json";

/// Serde takes a path only if it is UTF-8, and the paths of a scanned tree need not be.
type Raw = FromInto<OsString>;

#[serde_as]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct View {
    pub backend: Backend,
    /// Holds the case's own folders, where there are no mounts.
    pub scratch: Option<PathBuf>,
    /// Holds the skill's library, or else its copy.
    pub libraries: PathBuf,
    /// The skill's folder on the host.
    #[serde_as(as = "Raw")]
    pub source: PathBuf,
    /// Host paths that the copy leaves out.
    #[serde_as(as = "Vec<Raw>")]
    pub left_out: Vec<PathBuf>,
    /// The skill's writable copy.
    #[serde_as(as = "Raw")]
    pub skill: PathBuf,
    pub home: PathBuf,
    /// Whether an agent keeps its own state there, which is no product of the case.
    pub home_is_agents: bool,
    pub temp: PathBuf,
    /// Holds our own small files, and is on `PATH`.
    pub tools: PathBuf,
    pub node_modules: Option<PathBuf>,
    /// Where a skill has Node packages of its own: each entry of its `node_modules`, and where that leads.
    #[serde_as(as = "Vec<(Raw, Raw)>")]
    pub node_links: Vec<(PathBuf, PathBuf)>,
    /// Host paths that are shown read-only, and where.
    #[serde_as(as = "Vec<(Raw, Raw)>")]
    pub shown: Vec<(PathBuf, PathBuf)>,
    /// With no mounts, what gets a link beside the copy and the folders above it. `None` for all that is there.
    #[serde_as(as = "Option<Vec<Raw>>")]
    pub neighbours: Option<Vec<PathBuf>>,
    /// Paths that are covered with something empty; with no mounts, host paths that are denied.
    #[serde_as(as = "Vec<Raw>")]
    pub hidden: Vec<PathBuf>,
}

/// Whether a path in a library holds credentials, history or a host's settings.
pub fn is_private(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut of_hosts = hosts::all().flat_map(|host| &host.settings_folders).map(String::as_str);
    let is_host_folder = of_hosts.any(|folder| path.parent().is_some_and(|up| up.ends_with(folder)));
    one_of(&name, PRIVATE_NAMES)
        || hosts::all().flat_map(|host| &host.settings_files).any(|file| *file == name)
        || name.strip_prefix(".env.").is_some_and(|ending| !one_of(ending, "example sample template dist"))
        || is_host_folder && !one_of(&name, "skills skill agent agents commands plugins")
}

/// The paths below `folder` that `hide` picks, and every socket or pipe: a read-only mount leaves those usable.
pub fn paths_to_hide(folder: &Path, hide: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let kind = entry.file_type();
        if !kind.is_symlink() && (hide(entry.path()) || !kind.is_dir() && !kind.is_file()) {
            if kind.is_dir() {
                walk.skip_current_dir();
            }
            found.push(entry.into_path());
        }
    }
    found
}

impl View {
    /// `label` names the case's own folders. Every back end but namespaces keeps them below `scratch`, on the host.
    pub fn new(backend: Backend, source: &Path, label: &str, scratch: Option<&Path>) -> Self {
        let own = |path: &str| scratch.unwrap_or(Path::new("/")).join(path);
        let label = if scratch.is_some() { "" } else { label };
        let home = std::env::home_dir()
            .filter(|home| SYSTEM.iter().any(|system| home.starts_with(system) && home != Path::new(system)));
        Self {
            backend,
            scratch: scratch.map(Into::into),
            source: source.into(),
            left_out: Vec::new(),
            libraries: own("library"),
            skill: own("library").join(&*source.file_name().unwrap_or_default().to_string_lossy()),
            home: own("home").join(label).components().collect(),
            home_is_agents: false,
            temp: own("tmp").join(label).components().collect(),
            tools: own("env/tools"),
            node_modules: None,
            node_links: Vec::new(),
            shown: Vec::new(),
            neighbours: None,
            hidden: SYSTEM_SECRETS.split(' ').map(|name| Path::new("/etc").join(name)).chain(home).collect(),
        }
    }

    pub fn is_confined(&self) -> bool {
        self.backend != Backend::Unconfined
    }

    /// Shows the library around the skill, without the paths given.
    pub fn show_library(&mut self, library: &Path, private: &[PathBuf]) {
        let Some(below) = self.source.strip_prefix(library).ok().filter(|below| !below.as_os_str().is_empty()) else {
            return;
        };
        // The library keeps its own name, which scripts may look for.
        let (target, source) = (self.libraries.join(library.file_name().unwrap_or_default()), self.source.clone());
        self.skill = target.join(below);
        self.shown.push((library.into(), target));
        // With no mounts, the original is still there beside its copy.
        let is_covered = |path: &&PathBuf| self.scratch.is_none() && path.starts_with(&source);
        let private: Vec<_> = private.iter().filter(|path| !is_covered(path) && !source.starts_with(path)).collect();
        private.into_iter().for_each(|path| self.hide(path));
    }

    /// Hides a host path that lies in a folder which is shown.
    pub fn hide(&mut self, path: &Path) {
        self.hidden.extend(if self.scratch.is_some() { Some(path.into()) } else { self.inside(path) });
    }

    /// The host paths that a case may read.
    pub fn readable(&self) -> Vec<PathBuf> {
        SYSTEM
            .iter()
            .map(PathBuf::from)
            .chain(self.shown.iter().map(|(source, _)| source.clone()))
            .filter(|path| path.exists())
            .collect()
    }

    /// Gives the case an empty folder, with a name that says nothing, in place of the skill's copy.
    pub fn empty_skill(&mut self) {
        self.left_out.push(self.source.clone());
        self.skill.set_file_name("work");
    }

    /// Keeps a file of the skill or of its library from the case.
    pub fn conceal(&mut self, path: PathBuf) {
        if self.scratch.is_some() || !path.starts_with(&self.source) {
            self.hide(&path);
        }
        self.left_out.push(path);
    }

    /// Shows a host path read-only, at `target` if there are mounts, and returns where the case finds it.
    pub fn show(&mut self, source: &Path, target: &Path) -> PathBuf {
        let target = if self.scratch.is_some() { source } else { target };
        if self.inside(source).as_deref() != Some(target) {
            self.shown.push((source.into(), target.into()));
        }
        target.into()
    }

    /// Where the case finds a host path, if it can.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let shown = self.shown.iter().rev().map(|(source, target)| (source.as_path(), target.as_path()));
        let system = SYSTEM.iter().map(|folder| (Path::new(folder), Path::new(folder)));
        let everything = (!self.is_confined()).then_some((Path::new("/"), Path::new("/")));
        let mut mounts = shown.chain([(self.source.as_path(), self.skill.as_path())]).chain(system).chain(everything);
        mounts.find_map(|(source, target)| Some(target.join(path.strip_prefix(source).ok()?).components().collect()))
    }

    /// Which of the host's paths a case saw at `path`. `None` for its own folders, and for what the kernel makes up.
    pub fn on_host(&self, path: &Path) -> Option<PathBuf> {
        let mut shown = self.shown.iter().rev();
        let is_own = [&self.skill, &self.home, &self.temp, &self.tools].iter().any(|own| path.starts_with(own));
        let is_the_hosts = || {
            let is_in_scratch = self.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch));
            !is_in_scratch && !self.is_confined() || SYSTEM.iter().any(|system| path.starts_with(system))
        };
        if is_own || ["/proc", "/dev", "/sys"].iter().any(|kernel| path.starts_with(kernel)) {
            return None;
        }
        // With no mounts, a link leads to the host's own path.
        let below = |(source, target): &(PathBuf, PathBuf)| {
            Some(source.join(path.strip_prefix(target).or(path.strip_prefix(source)).ok()?).components().collect())
        };
        shown.find_map(below).or_else(|| is_the_hosts().then(|| path.into()))
    }

    /// Whether a path exists on the host and not, under the same name, in the sandbox.
    pub fn hides(&self, path: &Path) -> bool {
        let own = ["/tmp", "/var/tmp", "/home"].iter().any(|own| path == Path::new(own))
            || self.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch))
            || path.starts_with("/proc")
            || path.starts_with("/dev");
        let covered = self.hidden.iter().any(|hidden| path.starts_with(hidden));
        let same_name = self
            .shown
            .iter()
            .any(|(source, target)| source == target && (path.starts_with(source) || source.starts_with(path)));
        self.is_confined()
            && !own
            && path.exists()
            && (covered || !same_name && !SYSTEM.iter().any(|system| path.starts_with(system)))
    }
}
