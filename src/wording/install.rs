//! Why an install was not made, or not as the skill's author would make it.

use std::fmt::{Display, Formatter, Result};

use crate::model::InstallProblem;

impl Display for InstallProblem {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}; {}", self.fact(), self.remedy())
    }
}

impl InstallProblem {
    fn fact(&self) -> String {
        match self {
            Self::BrokenManifest { file, line, reason } => format!("{file}:{line}: {reason}"),
            Self::Unsatisfiable { installer, said, .. } | Self::InstallerFailed { installer, said, .. } => {
                format!("{installer} says: {said}")
            }
            Self::NoPython { range } => format!("this machine has no Python {range}").trim_end().into(),
            Self::UnfitPython { said, .. } => format!("uv says: {said}"),
            Self::OtherInterpreter { program, range, found, asked_by } => {
                format!("`{asked_by}` asks for {program} {range}, but the case ran with {found}")
            }
            Self::NoProgram { program } => format!("this machine has no {program}"),
            Self::NoInstaller { said } => format!("uv is not on PATH, and pip could not install it: {said}"),
            Self::NoWheel { package, unbuilt } if package == unbuilt => {
                format!("`{package}` has no prebuilt wheel for this machine, and skillpulse does not compile packages")
            }
            Self::NoWheel { package, unbuilt } => {
                format!(
                    "`{package}` needs `{unbuilt}`, which has no prebuilt wheel for this machine, and skillpulse does not compile packages"
                )
            }
            Self::OlderRelease { package, version } => {
                format!(
                    "the case ran with `{package}` {version}, because newer releases must be compiled, which skillpulse does not do"
                )
            }
            Self::NoExtra { package, version, extra } => format!("{package} {version} has no extra `{extra}`"),
            Self::TooLarge { megabytes: Some(megabytes), budget } => {
                format!("its packages come to {megabytes} MB, and skillpulse installs at most {budget} MB")
            }
            Self::TooLarge { megabytes: None, budget } => {
                format!("its packages include the CUDA libraries, and skillpulse installs at most {budget} MB")
            }
            Self::TooSlow { seconds } => format!("the install took longer than the limit of {seconds} s"),
            Self::NotCached => "its packages are not in the cache, and --no-install was given".into(),
            Self::Cache { folder, error } => format!("the cache {folder} cannot be written ({error})"),
            Self::System { error } => format!("the packages could not be installed: {error}"),
            Self::Address { package, file } => {
                format!("`{file}` takes `{package}` from git, a URL or an archive, which skillpulse does not install")
            }
            Self::OtherIndex { package, file } => {
                format!("`{file}` names its own package index for `{package}`, but skillpulse uses only the index that is set on this machine")
            }
            Self::Conda { package, file } => {
                format!("`{file}` takes `{package}` from conda, which skillpulse does not use")
            }
            Self::MissingFolder { folder, file } => {
                format!("`{file}` names the local package `{folder}`, which is not in the scanned library")
            }
            Self::Build { package } => {
                format!("the local package `{package}` must be compiled, which skillpulse does not do")
            }
            Self::InstallScript { package } => {
                format!("`{package}` has an install script, which skillpulse does not run")
            }
            Self::OwnInstallScript { file, script } => {
                format!("`{file}` has a `{script}` script, which skillpulse does not run")
            }
            Self::UnreadKey { file, key } => {
                format!(
                    "`{file}` has `{key}`, which may change what is installed and which skillpulse could not follow"
                )
            }
            Self::UnreadLock { file } => {
                format!("the lock file `{file}` cannot be read, so its versions were not used")
            }
            Self::OtherReleases { lock: Some(file) } => {
                format!("the versions in `{file}` could not be installed here, so the case ran with other versions")
            }
            Self::OtherReleases { lock: None } => {
                "the versions of its `exclude-newer` date could not be installed here, so the case ran with other versions".into()
            }
            Self::Held { package } => format!("a lock file or an override holds `{package}` at another version"),
            Self::TwoVersions { package } => {
                format!("its local packages need different versions of `{package}`, but only one could be installed")
            }
            Self::OtherLanguage { language, file } => {
                format!("`{file}` lists {language} packages, which skillpulse does not install")
            }
        }
    }

    /// What to do next, in a few words.
    pub(crate) fn remedy(&self) -> String {
        match self {
            Self::BrokenManifest { .. } => "correct that line".into(),
            Self::Unsatisfiable { .. } => "check the package's name and version range".into(),
            Self::InstallerFailed { installer, .. } => format!("check that {installer} can reach its package index"),
            Self::NoPython { range } => format!("install Python {range}").trim_end().into(),
            Self::UnfitPython { .. } => "install a newer Python".into(),
            Self::OtherInterpreter { program, range, .. } => format!("install {program} {range}"),
            Self::NoProgram { program } => format!("install {program}"),
            Self::NoInstaller { .. } => "install uv".into(),
            Self::NoWheel { unbuilt: package, .. } => {
                format!("build a wheel of `{package}` into a folder that PIP_FIND_LINKS names")
            }
            Self::OlderRelease { .. } => "build the missing wheels into a folder that PIP_FIND_LINKS names".into(),
            Self::NoExtra { .. } => "name an extra that the package has".into(),
            Self::TooSlow { .. } => "scan again, as finished downloads are kept".into(),
            Self::NotCached => "scan without --no-install".into(),
            Self::Cache { .. } => "set SKILLPULSE_CACHE_DIR to a writable folder".into(),
            Self::System { .. } => "run `skillpulse doctor`".into(),
            Self::Address { package, .. } | Self::Conda { package, .. } => {
                format!("require a release of `{package}` from a package index instead")
            }
            Self::OtherIndex { .. } => "add that package index to your own pip or npm settings".into(),
            Self::MissingFolder { folder, .. } => format!("bundle `{folder}` with the skill"),
            Self::OwnInstallScript { .. } => "include the files that this script generates in the skill".into(),
            Self::UnreadLock { .. } => "write the lock file again, as text".into(),
            Self::OtherReleases { .. } => {
                "scan with the author's Python or Node version, and a package index that has those releases".into()
            }
            Self::Held { package } | Self::TwoVersions { package } => format!("settle on one version of `{package}`"),
            Self::OtherLanguage { language, .. } => format!("install its {language} packages system-wide"),
            Self::TooLarge { .. } | Self::Build { .. } | Self::InstallScript { .. } | Self::UnreadKey { .. } => {
                "install the packages yourself, and try the script by hand".into()
            }
        }
    }
}
