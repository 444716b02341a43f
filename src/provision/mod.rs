//! Environments of a skill's own, cached by their requirements, interpreter and platform.
//!
//! Installers get only parsed names and bounds, take only built packages, and start outside the scanned tree, so no
//! code of a skill or of its packages runs here.

mod bytecode;
pub mod interpreter;
mod node;
pub mod npm;
mod python;
mod shelf;
mod uv;
mod uv_errors;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use self::interpreter::{Interpreters, Python};
use self::shelf::Shelf;
use crate::config::{Permissions, packages};
use crate::model::{Cause, InstallProblem};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::script::PythonVersion;
use crate::skill::{Gap, LocalPackage, Locked, Setup};

const TIME_BUDGET: Duration = Duration::from_secs(180);
const SIZE_BUDGET_MB: u64 = 500;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wish {
    pub packages: Vec<Requirement>,
    /// The `requires-python` range.
    pub python: Option<String>,
    pub oldest_python: Option<PythonVersion>,
    pub setup: Setup,
    pub purpose: Purpose,
}

/// What an environment is for, which says how much work it is worth.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Cases,
    /// Its packages are imported once, so compiling all their files would be wasted.
    OneImport,
    /// Its packages are read, and their own dependencies are left out.
    Reading,
    /// Only whether the index has the packages. Nothing is installed.
    LookUp,
}

#[derive(Debug, Clone, Default)]
pub struct Environment {
    /// A virtual environment, and the interpreter that it is built on.
    pub python: Option<(PathBuf, Python)>,
    pub node_modules: Option<PathBuf>,
    pub packages: Vec<Requirement>,
    pub locals: Vec<LocalPackage>,
    /// Where the install, though it succeeded, is not the one that the author would get.
    pub gaps: Vec<Gap>,
}

/// Why an environment could not be made, or not as the author meant it.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub cause: Cause,
    pub problem: InstallProblem,
}

/// Only where it is proved do the requirements take the blame, so this never gives it to them.
impl From<InstallProblem> for Refusal {
    fn from(problem: InstallProblem) -> Self {
        let cause = match problem {
            InstallProblem::NoPython { .. }
            | InstallProblem::UnfitPython { .. }
            | InstallProblem::OtherInterpreter { .. } => Cause::Interpreter,
            InstallProblem::NoProgram { .. } => Cause::Program,
            _ => Cause::Package,
        };
        Self { cause, problem }
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Self::from(match error.kind() {
            std::io::ErrorKind::TimedOut => InstallProblem::TooSlow { seconds: TIME_BUDGET.as_secs() },
            _ => InstallProblem::System { error: error.to_string() },
        })
    }
}

/// The part of a wish that falls to one ecosystem.
struct Order<'a> {
    wish: &'a Wish,
    packages: Vec<&'a Requirement>,
    lock: Option<&'a Locked>,
    locals: Vec<&'a LocalPackage>,
}

impl<'a> Order<'a> {
    fn new(wish: &'a Wish, ecosystem: Ecosystem) -> Self {
        let mut packages: Vec<_> = wish.packages.iter().filter(|package| package.ecosystem == ecosystem).collect();
        packages.sort();
        packages.dedup();
        let lock = wish.setup.locks.iter().find(|locked| locked.lock.ecosystem == ecosystem);
        let locals = wish.setup.locals.iter().filter(|local| local.ecosystem == ecosystem).collect();
        Self { wish, packages, lock, locals }
    }

    /// The same for two orders that give the same environment.
    fn key(&self) -> String {
        let choice = (!self.packages.is_empty()).then_some((&self.wish.setup.terms, self.lock));
        let purpose = Some(self.wish.purpose).filter(|_| !self.packages.is_empty());
        format!("{:?}", (&self.packages, choice, &self.locals, purpose))
    }
}

trait Installer {
    /// Adds this ecosystem's part to an environment.
    fn provide<'a>(
        &'a self,
        provisioner: &'a Provisioner,
        order: Order<'a>,
        environment: &'a mut Environment,
    ) -> LocalBoxFuture<'a, Result<(), Refusal>>;
}

pub struct Provisioner {
    shelf: Shelf,
    permissions: Permissions,
    pub interpreters: Interpreters,
    installers: [(Ecosystem, Box<dyn Installer>); 2],
}

impl Provisioner {
    pub fn new(cache: PathBuf, may_install: bool, permissions: Permissions) -> Self {
        Self {
            shelf: Shelf::new(cache, may_install),
            permissions,
            interpreters: Interpreters::default(),
            installers: [
                (Ecosystem::Python, Box::new(python::PythonInstaller::default())),
                (Ecosystem::Node, Box::new(node::NodeInstaller)),
            ],
        }
    }

    pub async fn prepare(&self, wish: &Wish) -> Result<Environment, Refusal> {
        let mut environment = Environment {
            packages: wish.packages.clone(),
            locals: wish.setup.locals.clone(),
            ..Environment::default()
        };
        for (ecosystem, installer) in &self.installers {
            installer.provide(self, Order::new(wish, *ecosystem), &mut environment).await?;
        }
        Ok(environment)
    }
}

/// The user's variables that an installer must not see.
fn steering_variables() -> impl Iterator<Item = OsString> {
    std::env::vars_os().map(|(name, _)| name).filter(|name| name.to_str().is_some_and(packages::is_steering_variable))
}

/// Writes a local package's program, unless an installed one has its name.
fn write_program(file: &Path, line: &str) -> std::io::Result<()> {
    use std::io::Write;
    use std::os::unix::fs::OpenOptionsExt;
    match std::fs::File::options().write(true).create_new(true).mode(0o755).open(file) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
        opened => writeln!(opened?, "#!/bin/sh\nexec {line} \"$@\""),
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
