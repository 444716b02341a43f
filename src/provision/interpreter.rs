//! The real interpreters of this machine. With the home folder hidden, `PATH` would silently find others.

use std::io;
use std::path::{Path, PathBuf};

use tokio::sync::OnceCell;

use crate::parse::manifest::admits_python;
use crate::parse::pattern;
use crate::parse::script::PythonVersion;
use crate::process::Tool;

/// Python runs this line as it starts, even with `-I`. Only a case's sandbox sets the variable.
const STARTS_OBSERVER: &str = "import os, sys; observer = os.environ.get('SKILLPULSE_OBSERVER'); \
    observer and (sys.path.insert(0, observer), __import__('skillpulse_observer'), sys.path.remove(observer))\n";

#[derive(Debug, Clone)]
pub struct Python {
    pub executable: PathBuf,
    prefix: PathBuf,
    pub version: PythonVersion,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub executable: PathBuf,
    /// The major version.
    pub version: String,
    pub release: String,
}

#[derive(Default)]
pub struct Interpreters {
    usual: OnceCell<Option<Python>>,
    others: OnceCell<Vec<Python>>,
    node: OnceCell<Option<Node>>,
}

/// A version manager picks its version by the current folder, and the scanned tree must have no say.
fn neutral() -> &'static Path {
    Path::new("/")
}

impl Python {
    async fn probe(program: &Path) -> Option<Self> {
        let question = "import sys; print(getattr(sys, '_base_executable', sys.executable), sys.base_prefix, *sys.version_info[:2], sep='\\n')";
        let answer = Tool::new(program, neutral()).args(["-I", "-c", question]).ask().await?;
        let [executable, prefix, major, minor] = answer.lines().collect::<Vec<_>>()[..] else { return None };
        let (executable, prefix) = (Path::new(executable).canonicalize().ok()?, Path::new(prefix).canonicalize().ok()?);
        Some(Self { executable, prefix, version: (major.parse().ok()?, minor.parse().ok()?) })
    }

    /// The folders that it needs. Its prefix may be `~/.local`, which holds much else.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let parts = ["bin", "lib", "lib64", "ssl"].map(|part| self.prefix.join(part));
        parts.into_iter().chain([self.executable.clone()]).filter(|path| path.exists())
    }

    pub fn site_packages(&self, environment: &Path) -> PathBuf {
        environment.join(format!("lib/python{}.{}/site-packages", self.version.0, self.version.1))
    }

    /// An empty virtual environment. The `venv` module is slower, and some systems leave it out.
    pub fn create_environment(&self, folder: &Path) -> io::Result<()> {
        std::fs::create_dir_all(self.site_packages(folder))?;
        std::fs::write(self.site_packages(folder).join("skillpulse.pth"), STARTS_OBSERVER)?;
        std::fs::create_dir(folder.join("bin"))?;
        for name in ["python".into(), "python3".into(), format!("python3.{}", self.version.1)] {
            std::os::unix::fs::symlink(&self.executable, folder.join("bin").join::<String>(name))?;
        }
        let home = self.executable.parent().unwrap_or(&self.prefix).display();
        std::fs::write(
            folder.join("pyvenv.cfg"),
            format!("home = {home}\ninclude-system-site-packages = false\nrelocatable = true\n"),
        )
    }
}

impl Node {
    fn new(executable: PathBuf, release: &str) -> Option<Self> {
        Some(Self { executable, version: release.split('.').next()?.into(), release: release.into() })
    }

    /// The program, and npm's code where that lies beside it.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let prefix = self.executable.ancestors().nth(2).map(Path::to_owned).unwrap_or_default();
        [prefix.join("bin"), prefix.join("lib"), self.executable.clone()].into_iter().filter(|path| path.exists())
    }
}

impl Interpreters {
    pub async fn python(&self, range: Option<&str>, oldest: Option<PythonVersion>) -> Option<Python> {
        self.python_in(range.as_slice(), oldest).await
    }

    /// The usual `python3` if it is in all the ranges, or else the oldest other one that is.
    pub async fn python_in(&self, ranges: &[&str], oldest: Option<PythonVersion>) -> Option<Python> {
        let fits = |python: &&Python| {
            Some(python.version) >= oldest && ranges.iter().all(|range| admits_python(range, python.version))
        };
        let usual = self.usual.get_or_init(|| async {
            Python::probe(&which::which("python3").or_else(|_| which::which("python")).ok()?).await
        });
        match usual.await.as_ref().filter(fits) {
            Some(usual) => Some(usual.clone()),
            None => self.others.get_or_init(other_pythons).await.iter().find(fits).cloned(),
        }
    }

    pub async fn node(&self) -> Option<&Node> {
        let probe = async {
            let found = which::which("node").ok()?;
            let tool = Tool::new(&found, neutral()).envs([("NODE_OPTIONS", "")]);
            // Only a version manager's shim must be asked where the real one is, which takes ten times as long.
            let is_real =
                |file: &PathBuf| file.ends_with("bin/node") && file.metadata().is_ok_and(|file| file.len() > 20 << 20);
            if let Some(executable) = found.canonicalize().ok().filter(is_real) {
                let answer = tool.args(["--version"]).ask().await?;
                return Node::new(executable, answer.trim().trim_start_matches('v'));
            }
            let answer = tool.args(["-p", "process.versions.node + ' ' + process.execPath"]).ask().await?;
            let (version, executable) = answer.trim().split_once(' ')?;
            Node::new(executable.into(), version)
        };
        self.node.get_or_init(|| probe).await.as_ref()
    }
}

/// Those on `PATH`, and those that pyenv and uv keep.
async fn other_pythons() -> Vec<Python> {
    let home = std::env::home_dir().unwrap_or_default();
    let pyenv = std::env::var_os("PYENV_ROOT").map_or(home.join(".pyenv"), PathBuf::from);
    let kept = [pyenv.join("versions"), home.join(".local/share/uv/python")]
        .into_iter()
        .flat_map(|shelf| shelf.read_dir().into_iter().flatten().flatten());
    let kept =
        kept.filter(|entry| pattern!(r"^(cpython-)?3\.([89]|1\d)\.").is_match(&entry.file_name().to_string_lossy()));
    let on_path = (8..20)
        .filter_map(|minor| which::which(format!("python3.{minor}")).ok())
        .filter(|path| !path.starts_with(&pyenv));
    let programs: Vec<_> = kept.map(|entry| entry.path().join("bin/python3")).chain(on_path).collect();
    let mut found = Vec::new();
    for program in programs {
        found.extend(Python::probe(&program).await);
    }
    found.sort_by(|a, b| (a.version, &a.executable).cmp(&(b.version, &b.executable)));
    found
}
