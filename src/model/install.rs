//! Why a case did not get the packages or the interpreter that its skill asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A `file` counts from the skill's folder, and `said` holds an installer's own words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum InstallProblem {
    /// A manifest does not parse.
    BrokenManifest { file: String, line: u32, reason: String },
    /// The index lacks a package or a version, or two bounds exclude each other.
    Unsatisfiable { installer: String, package: Option<String>, said: String },
    /// The installer failed for another reason, such as an index that is down.
    InstallerFailed { installer: String, package: Option<String>, said: String },
    /// No Python on the machine is in this range.
    NoPython { range: String },
    /// A package has no release for the machine's Pythons.
    UnfitPython { package: Option<String>, said: String },
    /// The interpreter that ran is not one that a file or a package asks for.
    OtherInterpreter { program: String, range: String, found: String, asked_by: String },
    /// An interpreter or an installer is not on the machine.
    NoProgram { program: String },
    /// uv is not on the machine, and pip could not install it.
    NoInstaller { said: String },
    /// `package` needs `unbuilt`, which may be itself, and that has no wheel for this machine.
    NoWheel { package: String, unbuilt: String },
    /// Newer releases of a package than the one installed would have to be built.
    OlderRelease { package: String, version: String },
    /// A package has no extra of this name.
    NoExtra { package: String, version: String, extra: String },
    /// The download is over the budget. Its size is not always known.
    TooLarge { megabytes: Option<u64>, budget: u64 },
    /// The install ran out of time.
    TooSlow { seconds: u64 },
    /// The packages are not in the cache, and installs are turned off.
    NotCached,
    /// The cache cannot be written.
    Cache { folder: String, error: String },
    /// Another error of the operating system.
    System { error: String },
    /// A package comes from git, a URL or an archive.
    Address { package: String, file: String },
    /// A package may come from an index that the skill names.
    OtherIndex { package: String, file: String },
    /// A package comes from conda.
    Conda { package: String, file: String },
    /// A local package is not in the skill or in its library.
    MissingFolder { folder: String, file: String },
    /// A local package has parts that must be compiled.
    Build { package: String },
    /// A package's install script was not run.
    InstallScript { package: String },
    /// A script that the skill's own manifest runs on install was not run.
    OwnInstallScript { file: String, script: String },
    /// A manifest has a key or an option that was not followed.
    UnreadKey { file: String, key: String },
    /// A lock file is binary, damaged or of an unknown format.
    UnreadLock { file: String },
    /// The releases of a lock file, or else those of a date, could not be had, so others were installed.
    OtherReleases { lock: Option<String> },
    /// A lock file or an override holds a package at another version than the one asked for.
    Held { package: String },
    /// The skill's parts need versions of a package that exclude each other.
    TwoVersions { package: String },
    /// The manifest of a language whose packages are not installed.
    OtherLanguage { language: String, file: String },
}

impl InstallProblem {
    /// The package, program or interpreter concerned.
    pub(crate) fn subject(&self) -> Option<&str> {
        match self {
            Self::Unsatisfiable { package, .. }
            | Self::InstallerFailed { package, .. }
            | Self::UnfitPython { package, .. } => package.as_deref(),
            Self::NoWheel { package, .. }
            | Self::OlderRelease { package, .. }
            | Self::NoExtra { package, .. }
            | Self::Address { package, .. }
            | Self::OtherIndex { package, .. }
            | Self::Conda { package, .. }
            | Self::Build { package }
            | Self::InstallScript { package }
            | Self::Held { package }
            | Self::TwoVersions { package } => Some(package),
            Self::OtherInterpreter { program, .. } | Self::NoProgram { program } => Some(program),
            Self::NoPython { .. } => Some("python"),
            Self::NoInstaller { .. } => Some("uv"),
            _ => None,
        }
    }
}
