//! Files that declare what a skill needs. Installers get only what is parsed here, never the file or an address in it.

mod conda;
pub mod lock;
mod package_json;
mod pipfile;
mod poetry;
mod pyproject;
mod requirement;
mod requirements_txt;
mod setuptools;
mod uv;

use std::collections::BTreeMap;

pub use self::requirement::{Ecosystem, Requirement, admits_node, admits_python, normalise, split_node};
use super::{path, pattern, text};

/// Where a package comes from, if not from the usual index.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// A git repository, a URL or an archive.
    Address,
    /// An index that is named for this package.
    Index,
    Conda,
    /// Counted from the manifest's folder.
    Folder(String),
    /// The member of the workspace that has its name.
    Workspace,
    /// The usual index, in a range that its workspace lists.
    Catalog,
}

/// A requirement that is a folder, as in `-e ./lib[cli]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    pub path: String,
    pub extras: Vec<String>,
}

/// A version that replaces what other packages ask for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Override {
    /// For npm: the packages below which it holds, then its own selector, each as `name` or `name@range`.
    pub selectors: Vec<String>,
    pub package: Requirement,
}

/// What steers the choice of versions, and installs nothing itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Terms {
    pub constraints: Vec<Requirement>,
    pub overrides: Vec<Override>,
    /// A date or a duration, for one package or for all.
    pub exclude_newer: Vec<(Option<String>, String)>,
    pub prerelease: Option<String>,
    pub resolution: Option<String>,
}

/// What a manifest says of its own folder as a package.
#[derive(Debug, Clone, Default)]
pub struct Package {
    pub name: Option<String>,
    pub version: Option<String>,
    /// The folders that hold its modules, where it names them.
    pub roots: Vec<String>,
    /// Its programs by name: `module:function` for Python, a file for Node.
    pub programs: BTreeMap<String, String>,
    pub extras: BTreeMap<String, Vec<Requirement>>,
    /// Whether its author's tool installs it along with what it needs.
    pub installs_itself: bool,
    pub is_compiled: bool,
    /// The name of a script that an install runs.
    pub install_script: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Manifest {
    pub requirements: Vec<Requirement>,
    /// Declared, but installed only for a script that imports them: extras and development groups.
    pub optional: Vec<Requirement>,
    pub sources: BTreeMap<String, Source>,
    pub folders: Vec<Folder>,
    /// Patterns for the folders of its workspace.
    pub workspaces: Vec<String>,
    /// Other requirements files that it names with `-r`.
    pub includes: Vec<String>,
    /// Those that it names with `-c`.
    pub constraint_files: Vec<String>,
    pub terms: Terms,
    /// Whether any of its packages may come from an index of the author's choice.
    pub has_own_index: bool,
    /// Keys and options that may change what is installed, and that are not understood.
    pub unread: Vec<String>,
    pub package: Package,
    pub python: Option<String>,
    /// The `engines.node` range.
    pub node: Option<String>,
    /// The line and the reason.
    pub error: Option<(u32, String)>,
}

impl Terms {
    /// What is set already stays.
    pub fn add(&mut self, other: &Self) {
        self.constraints.extend(other.constraints.iter().cloned());
        self.overrides.extend(other.overrides.iter().cloned());
        for (package, date) in &other.exclude_newer {
            if self.exclude_newer.iter().all(|(known, _)| known != package) {
                self.exclude_newer.push((package.clone(), date.clone()));
            }
        }
        self.prerelease = self.prerelease.take().or_else(|| other.prerelease.clone());
        self.resolution = self.resolution.take().or_else(|| other.resolution.clone());
    }
}

impl Manifest {
    /// The manifest that a file is, by its name. Other files are not read.
    pub fn of_file(file: &str, read: impl Fn() -> Option<String>) -> Option<Self> {
        match path::file_name(file) {
            "pyproject.toml" => Some(Self::pyproject(&read()?)),
            "uv.toml" => Some(Self::uv_toml(&read()?)),
            "setup.py" => Self::setup_py(&read()?),
            "setup.cfg" => Self::setup_cfg(&read()?),
            "Pipfile" => Some(Self::pipfile(&read()?)),
            "environment.yml" | "environment.yaml" => Self::conda(&read()?),
            "package.json" => Some(Self::package_json(&read()?)),
            name if name.contains("requirements") && name.ends_with(".txt") => Some(Self::requirements_txt(&read()?)),
            _ => None,
        }
    }

    /// Every package that it names with bounds.
    pub fn declared(&self) -> impl Iterator<Item = &Requirement> + Clone {
        self.requirements.iter().chain(&self.optional)
    }

    /// The requirements that the usual index is to serve.
    pub fn released(&self) -> impl Iterator<Item = &Requirement> {
        self.requirements.iter().filter(|package| !self.sources.contains_key(&package.name))
    }

    fn broken(line: u32, reason: impl Into<String>) -> Self {
        Self { error: Some((line, reason.into())), ..Self::default() }
    }

    /// `above` is the number of lines that stand before `source` in its file.
    fn from_toml(source: &str, above: u32, read: impl FnOnce(&mut Self, &toml::Value)) -> Self {
        let mut manifest = Self::default();
        match source.parse::<toml::Table>() {
            Ok(table) => read(&mut manifest, &table.into()),
            Err(error) => {
                let line = text::line_at(source, error.span().map_or(0, |span| span.start));
                return Self::broken(above + line, error.message());
            }
        }
        manifest
    }
}

/// The value at a dotted key.
fn at<'a>(value: &'a toml::Value, key: &str) -> Option<&'a toml::Value> {
    key.split('.').try_fold(value, |value, part| value.get(part))
}

fn string<'a>(value: &'a toml::Value, key: &str) -> Option<&'a str> {
    at(value, key)?.as_str()
}

/// The items of an array, or a lone value.
fn items(value: Option<&toml::Value>) -> &[toml::Value] {
    value.map_or(&[], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
}

fn strings(value: Option<&toml::Value>) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(toml::Value::as_str)
}

fn entries(value: Option<&toml::Value>) -> impl Iterator<Item = (&String, &toml::Value)> {
    value.and_then(toml::Value::as_table).into_iter().flatten()
}

/// The names in a dotenv file, those of commented-out lines included. Values are never read.
pub fn dotenv_names(source: &str) -> impl Iterator<Item = &str> {
    let line = pattern!(r"(?m)^[ \t]*(?:#[ \t]*)?(?:export[ \t]+)?([A-Za-z_][A-Za-z0-9_]*)[ \t]*=");
    line.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The scopes for which an `.npmrc` names a registry, with "" for all packages. Addresses and tokens are never read.
pub fn registry_scopes(source: &str) -> impl Iterator<Item = &str> {
    let line = pattern!(r"(?m)^[ \t]*(?:(@[\w.-]+):)?registry[ \t]*=");
    line.captures_iter(source).map(|found| found.get(1).map_or("", |scope| scope.as_str()))
}

/// The patterns under `compilerOptions.paths` in a `tsconfig.json`.
pub fn path_aliases(source: &str) -> Vec<String> {
    let read = || jsonc_parser::parse_to_serde_value::<serde_json::Value>(source, &Default::default()).ok();
    let file = text::too_deep_at(source).is_none().then(read).flatten().unwrap_or_default();
    file["compilerOptions"]["paths"].as_object().into_iter().flat_map(|paths| paths.keys().cloned()).collect()
}

#[cfg(test)]
pub(super) fn specs(packages: &[Requirement]) -> Vec<&str> {
    packages.iter().map(|package| package.spec.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dotenv_names_survive_odd_spacing() {
        assert_eq!(dotenv_names("# keys\n export A = 1\n#B=\nC='x=y'").collect::<Vec<_>>(), ["A", "B", "C"]);
    }

    #[test]
    fn an_npmrc_gives_only_scopes() {
        let source = "@acme:registry=https://h.example\n//h.example/:_authToken=x\n; registry=no\nregistry = y";
        assert_eq!(registry_scopes(source).collect::<Vec<_>>(), ["@acme", ""]);
    }
}
