//! What a case sees of this machine, and where.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::parse::one_of;

/// Shown read-only where they exist. `/run`, `/var` and `/home` are not, since sockets and secrets live there.
pub const SYSTEM: &[&str] = &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix"];
/// Root can read these without any capability.
const SYSTEM_SECRETS: &str = "shadow shadow- gshadow gshadow- ssh ssl/private pip.conf npmrc uv environment";
const PRIVATE_NAMES: &str =
    ".env .envrc .git .git-credentials .npmrc .netrc .pypirc .ssh .aws .gnupg .mcp.json .claude.json";
const HOST_FOLDERS: &str = ".claude .codex .pi .opencode .gemini .cursor";
pub const LIBRARY: &str = "/library";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct View {
    pub confined: bool,
    /// The skill's folder on the host.
    pub source: PathBuf,
    /// Host paths that the copy leaves out.
    pub left_out: Vec<PathBuf>,
    /// The skill's writable copy.
    pub skill: PathBuf,
    pub home: PathBuf,
    /// Whether an agent keeps its own state there, which is no product of the case.
    pub home_is_agents: bool,
    pub temp: PathBuf,
    /// Holds our own small files, and is on `PATH`.
    pub tools: PathBuf,
    pub node_modules: Option<PathBuf>,
    /// Host paths that are shown read-only, and where.
    pub shown: Vec<(PathBuf, PathBuf)>,
    /// Paths in the sandbox that are covered with something empty.
    pub hidden: Vec<PathBuf>,
}

/// Whether a path in a library holds credentials, history or a host's settings.
pub fn is_private(path: &Path) -> bool {
    let name_of =
        |path: Option<&Path>| path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    let (name, parent) = (name_of(Some(path)), name_of(path.parent()));
    let is_host_folder = one_of(&parent, HOST_FOLDERS)
        || path.parent().is_some_and(|up| up.ends_with(".pi/agent") || up.ends_with(".config/opencode"));
    one_of(&name, PRIVATE_NAMES)
        || name.strip_prefix(".env.").is_some_and(|ending| !one_of(ending, "example sample template dist"))
        || is_host_folder && !one_of(&name, "skills skill agent agents commands plugins")
}

/// The paths below `folder` that `hide` picks, and every socket or pipe: a read-only mount leaves those usable.
pub fn paths_to_hide(folder: &Path, hide: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_symlink() => {}
                Ok(kind) if hide(&entry.path()) || !kind.is_dir() && !kind.is_file() => found.push(entry.path()),
                Ok(kind) if kind.is_dir() => pending.push(entry.path()),
                _ => {}
            }
        }
    }
    found
}

impl View {
    /// `label` names the case's own folders. `library` is shown around the skill, without the paths given.
    pub fn confined(source: &Path, label: &str, library: Option<(&Path, &[PathBuf])>) -> Self {
        let mut view = Self {
            confined: true,
            source: source.into(),
            skill: Path::new(LIBRARY).join(source.file_name().unwrap_or_default()),
            home: Path::new("/home").join(label),
            temp: Path::new("/tmp").join(label),
            tools: "/env/tools".into(),
            hidden: SYSTEM_SECRETS.split(' ').map(|name| Path::new("/etc").join(name)).collect(),
            ..Self::default()
        };
        view.hidden.extend(
            std::env::home_dir()
                .filter(|home| SYSTEM.iter().any(|system| home.starts_with(system) && home != Path::new(system))),
        );
        if let Some((library, private)) =
            library.filter(|(library, _)| source.starts_with(library) && source != *library)
        {
            // The library keeps its own name, which scripts may look for.
            let target = Path::new(LIBRARY).join(library.file_name().unwrap_or_default());
            view.shown.push((library.into(), target));
            view.skill = view.inside(source).unwrap_or(view.skill);
            let outside_skill = private.iter().filter(|path| !path.starts_with(source) && !source.starts_with(path));
            view.hidden.extend(outside_skill.filter_map(|path| view.inside(path)).collect::<Vec<_>>());
        }
        view
    }

    /// With no isolation, a case only gets folders of its own, below `scratch`.
    pub fn unconfined(source: &Path, scratch: &Path) -> Self {
        let [skill, home, temp, tools] = ["skill", "home", "tmp", "tools"].map(|name| scratch.join(name));
        let skill = skill.join(source.file_name().unwrap_or_default());
        Self { source: source.into(), skill, home, temp, tools, ..Self::default() }
    }

    /// Gives the case an empty folder, with a name that says nothing, in place of the skill's copy.
    pub fn empty_skill(&mut self) {
        self.left_out.push(self.source.clone());
        self.skill.set_file_name("work");
    }

    /// Keeps a file of the skill or of its library from the case.
    pub fn conceal(&mut self, path: PathBuf) {
        match path.starts_with(&self.source) {
            true => self.left_out.push(path),
            false => self.hidden.extend(self.inside(&path)),
        }
    }

    /// Shows a host path read-only at `target`, and returns where the case finds it.
    pub fn show(&mut self, source: &Path, target: &Path) -> PathBuf {
        if !self.confined {
            return source.into();
        }
        if self.inside(source).as_deref() != Some(target) {
            self.shown.push((source.into(), target.into()));
        }
        target.into()
    }

    /// Where the case finds a host path, if it can.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let shown = self.shown.iter().rev().map(|(source, target)| (source.as_path(), target.as_path()));
        let system = SYSTEM.iter().map(|folder| (Path::new(folder), Path::new(folder)));
        let everything = (!self.confined).then_some((Path::new("/"), Path::new("/")));
        let mut mounts = shown.chain([(self.source.as_path(), self.skill.as_path())]).chain(system).chain(everything);
        mounts.find_map(|(source, target)| Some(target.join(path.strip_prefix(source).ok()?).components().collect()))
    }

    /// Whether a path exists on the host and not, under the same name, in the sandbox.
    pub fn hides(&self, path: &Path) -> bool {
        let own = ["/tmp", "/var/tmp", "/home"].iter().any(|own| path == Path::new(own))
            || path.starts_with("/proc")
            || path.starts_with("/dev");
        let covered = self.hidden.iter().any(|hidden| path.starts_with(hidden));
        let same_name = self
            .shown
            .iter()
            .any(|(source, target)| source == target && (path.starts_with(source) || source.starts_with(path)));
        self.confined
            && !own
            && path.exists()
            && (covered || !same_name && !SYSTEM.iter().any(|system| path.starts_with(system)))
    }
}
