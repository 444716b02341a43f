//! Environments of a skill's own, cached by their requirements, interpreter and platform.
//!
//! Installers get only parsed names and bounds, take only built packages, and start outside the scanned tree, so no
//! code of a skill or of its packages runs here.

mod bytecode;
pub mod interpreter;
pub mod npm;
mod uv;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OnceCell, Semaphore};

use self::interpreter::{Interpreters, Python};
use crate::cache::{self, Cache};
use crate::config::Permissions;
use crate::model::{Cause, InstallProblem, digest};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::script::PythonVersion;

const TIME_BUDGET: Duration = Duration::from_secs(180);
const SIZE_BUDGET_MB: u64 = 500;
const PARALLEL_INSTALLS: usize = 3;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wish {
    pub packages: Vec<Requirement>,
    /// The `requires-python` range.
    pub python: Option<String>,
    pub oldest_python: Option<PythonVersion>,
}

#[derive(Debug, Clone, Default)]
pub struct Environment {
    /// A virtual environment, and the interpreter that it is built on.
    pub python: Option<(PathBuf, Python)>,
    pub node_modules: Option<PathBuf>,
    pub packages: Vec<Requirement>,
}

/// Why an environment could not be made.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub cause: Cause,
    pub problem: InstallProblem,
}

impl Refusal {
    fn machine(reason: impl Into<String>) -> Self {
        Self { cause: Cause::Package, problem: reason.into().into() }
    }

    /// The requirements could not be met on any machine.
    fn requirements(reason: String) -> Self {
        Self { cause: Cause::Requirements, problem: reason.into() }
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Self::machine(match error.kind() {
            std::io::ErrorKind::TimedOut => {
                format!("the install took longer than its budget of {} s", TIME_BUDGET.as_secs())
            }
            _ => format!("the install could not be made: {error}"),
        })
    }
}

type Slot = Arc<OnceCell<Result<PathBuf, Refusal>>>;

pub struct Provisioner {
    cache: PathBuf,
    may_install: bool,
    permissions: Permissions,
    pub interpreters: Interpreters,
    uv: OnceCell<Result<uv::Uv, Refusal>>,
    slots: Mutex<HashMap<PathBuf, Slot>>,
    installs: Semaphore,
}

impl Provisioner {
    pub fn new(cache: PathBuf, may_install: bool, permissions: Permissions) -> Self {
        let (interpreters, installs) = (Interpreters::default(), Semaphore::new(PARALLEL_INSTALLS));
        Self { cache, may_install, permissions, interpreters, uv: OnceCell::new(), slots: Mutex::default(), installs }
    }

    pub async fn prepare(&self, wish: &Wish) -> Result<Environment, Refusal> {
        let specs = |ecosystem| {
            let mut packages: Vec<_> = wish.packages.iter().filter(|package| package.ecosystem == ecosystem).collect();
            packages.sort();
            packages.dedup();
            packages
        };
        let (for_python, for_node) = (specs(Ecosystem::Python), specs(Ecosystem::Node));
        let mut environment = Environment { packages: wish.packages.clone(), ..Environment::default() };
        let mut python = self.interpreters.python(wish.python.as_deref(), wish.oldest_python).await;
        while let Some(chosen) = python.take() {
            match self.python_environment(&chosen, &for_python).await {
                Ok(folder) => environment.python = Some((folder, chosen)),
                Err(refusal) if refusal.cause == Cause::Interpreter => {
                    let newer = Some((chosen.version.0, chosen.version.1 + 1));
                    python = Some(self.interpreters.python(wish.python.as_deref(), newer).await.ok_or(refusal)?);
                }
                Err(refusal) => return Err(refusal),
            }
        }
        if environment.python.is_none()
            && (!for_python.is_empty() || wish.python.is_some() || wish.oldest_python.is_some())
        {
            let oldest = wish.oldest_python.map(|(major, minor)| format!(">={major}.{minor}"));
            let wanted: Vec<_> = wish.python.iter().cloned().chain(oldest).collect();
            return Err(Refusal {
                cause: Cause::Interpreter,
                problem: format!("this machine has no Python {}", wanted.join(",")).into(),
            });
        }
        if !for_node.is_empty() {
            let node = self
                .interpreters
                .node()
                .await
                .ok_or(Refusal { cause: Cause::Program, problem: "this machine has no node".into() })?;
            let install = async |folder: &Path| npm::install(folder, &for_node, &self.cache, &self.permissions).await;
            environment.node_modules =
                Some(self.cached("node", &node.version, &for_node, install).await?.join("node_modules"));
        }
        Ok(environment)
    }

    async fn python_environment(&self, python: &Python, packages: &[&Requirement]) -> Result<PathBuf, Refusal> {
        let install = async |folder: &Path| {
            python.create_environment(folder)?;
            if !packages.is_empty() {
                let uv = self.uv.get_or_init(|| uv::Uv::find(python, &self.cache, &self.permissions)).await;
                uv.as_ref().map_err(Refusal::clone)?.install(folder, packages).await?;
                bytecode::compile(python, folder, &self.cache).await;
            }
            Ok(())
        };
        self.cached("python", &format!("{:?} {}", python.version, python.executable.display()), packages, install).await
    }

    /// Builds an environment beside its place and renames it, so that one that exists is whole.
    async fn cached(
        &self,
        kind: &str,
        interpreter: &str,
        packages: &[&Requirement],
        build: impl AsyncFnOnce(&Path) -> Result<(), Refusal>,
    ) -> Result<PathBuf, Refusal> {
        let parts = [env!("CARGO_PKG_VERSION"), interpreter, std::env::consts::ARCH, std::env::consts::OS];
        let shelf = self.cache.join(kind);
        let folder =
            shelf.join(digest(parts.into_iter().chain(packages.iter().map(|package| package.spec.as_str())), 20));
        let slot = self
            .slots
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
            .entry(folder.clone())
            .or_default()
            .clone();
        let make = async {
            if folder.is_dir() {
                cache::touch(&folder);
                return Ok(folder);
            } else if !self.may_install && !packages.is_empty() {
                return Err(Refusal::machine("its packages are not in the cache, and --no-install was given"));
            }
            let _turn = if packages.is_empty() { None } else { self.installs.acquire().await.ok() };
            std::fs::create_dir_all(&shelf).map_err(|error| {
                Refusal::machine(format!(
                    "the cache {} cannot be written ({error}); set SKILLPULSE_CACHE_DIR",
                    self.cache.display()
                ))
            })?;
            let draft = tempfile::Builder::new().prefix(cache::DRAFT).tempdir_in(&shelf)?;
            let built = build(draft.path()).await;
            Cache(&self.cache).grew(packages.is_empty().then_some(0));
            built?;
            match std::fs::rename(draft.path(), &folder) {
                // Another scan may have got there first.
                Err(error) if !folder.is_dir() => Err(error.into()),
                _ => Ok(folder),
            }
        };
        slot.get_or_init(|| make).await.clone()
    }
}

pub fn node_version(modules: &Path, package: &str) -> Option<String> {
    let manifest = crate::parse::text::decode(std::fs::read(modules.join(package).join("package.json")).ok()?).0;
    Some(serde_json::from_str::<serde_json::Value>(&manifest).ok()?["version"].as_str()?.into())
}

impl Environment {
    pub fn node_version(&self, package: &str) -> Option<String> {
        node_version(self.node_modules.as_ref()?, package)
    }

    /// The release of each package that was asked for.
    pub fn releases(&self) -> std::collections::BTreeMap<String, String> {
        let of_python = if self.packages.is_empty() { Vec::new() } else { self.python_versions() };
        let release = |package: &Requirement| match package.ecosystem {
            Ecosystem::Python => of_python.iter().find(|(name, _)| *name == package.name).cloned(),
            Ecosystem::Node => Some((package.name.clone(), self.node_version(&package.name)?)),
        };
        self.packages.iter().filter_map(release).collect()
    }

    /// The installed Python packages, by normalised name, with their versions.
    pub fn python_versions(&self) -> Vec<(String, String)> {
        let folders =
            self.python.iter().flat_map(|(folder, python)| bytecode::distributions(&python.site_packages(folder)));
        let split = |name: String| {
            name.rsplit_once('-').map(|(name, version)| (crate::parse::manifest::normalise(name), version.to_owned()))
        };
        folders.filter_map(split).collect()
    }
}
