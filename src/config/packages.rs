//! `rules/packages.toml`: which package provides which import.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::parse::manifest::{Ecosystem, Requirement, normalise};
use crate::parse::pattern;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Table {
    standard: HashSet<String>,
    same: HashSet<String>,
    platform: HashSet<String>,
    renamed: HashMap<String, Vec<String>>,
    brings: HashMap<String, Vec<String>>,
    idle_scripts: HashSet<String>,
    /// The packages of `same` and `renamed`.
    #[serde(skip)]
    listed: HashSet<String>,
}

/// A language whose packages are not installed.
#[derive(Deserialize)]
pub struct OtherLanguage {
    pub name: String,
    pub manifests: Vec<String>,
    pub extensions: Vec<String>,
    pub programs: Vec<String>,
}

#[derive(Deserialize)]
struct Settings {
    prefixes: Vec<String>,
    of_access: Vec<String>,
}

#[derive(Deserialize)]
struct Tables {
    python: Table,
    node: Table,
    other_language: Vec<OtherLanguage>,
    settings: Settings,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut tables: Tables = super::embedded(include_str!("../../rules/packages.toml"));
    tables.python.brings = tables.python.brings.into_iter().map(|(name, list)| (normalise(&name), list)).collect();
    for table in [&mut tables.python, &mut tables.node] {
        table.listed = table.same.iter().chain(table.renamed.values().flatten()).map(|name| normalise(name)).collect();
    }
    tables
});

pub fn get(ecosystem: Ecosystem) -> &'static Table {
    match ecosystem {
        Ecosystem::Python => &TABLES.python,
        Ecosystem::Node => &TABLES.node,
    }
}

pub fn other_languages() -> &'static [OtherLanguage] {
    &TABLES.other_language
}

/// Whether a setting of pip, uv or npm says how an index is reached, and not what is taken from it.
pub fn is_access_setting(name: &str) -> bool {
    let name = name.to_ascii_uppercase().replace('-', "_");
    TABLES.settings.of_access.iter().any(|word| name.contains(word))
}

/// Whether a variable of the user's would change what is installed, or how Python or Node runs a script.
pub fn is_steering_variable(name: &str) -> bool {
    let capitals = name.to_ascii_uppercase();
    TABLES.settings.prefixes.iter().any(|prefix| capitals.starts_with(prefix)) && !is_access_setting(name)
}

/// The part of an import that names a package: `a` of `a.b`, `google.genai`, `@scope/name` of `@scope/name/x`.
pub fn import_root(ecosystem: Ecosystem, module: &str) -> &str {
    let prefixes = |separator| module.match_indices(separator).map(|(at, _)| &module[..at]).chain([module]);
    let root = match ecosystem {
        Ecosystem::Node => prefixes('/').nth(usize::from(module.starts_with('@'))),
        Ecosystem::Python => {
            prefixes('.').rfind(|prefix| get(ecosystem).renamed.contains_key(*prefix)).or(prefixes('.').next())
        }
    };
    root.unwrap_or(module)
}

/// The package that may be installed for an import, if the table knows one.
pub fn known_package(ecosystem: Ecosystem, root: &str) -> Option<Requirement> {
    let table = get(ecosystem);
    let name = table.renamed.get(root).and_then(|names| names.first()).or_else(|| table.same.get(root));
    Requirement::named(ecosystem, name?)
}

impl Table {
    pub fn is_standard(&self, root: &str) -> bool {
        self.standard.contains(root) || root.starts_with('_') || root.contains(':')
    }

    /// Whether it comes with a device toolkit or a host application, and not from an index.
    pub fn is_platform(&self, root: &str) -> bool {
        self.platform.contains(root)
    }

    /// The names of the packages that provide an import.
    pub fn providers<'a>(&'a self, root: &'a str) -> Vec<&'a str> {
        self.renamed.get(root).map_or(vec![root], |names| names.iter().map(String::as_str).collect())
    }

    pub fn provides(&self, package: &str, root: &str) -> bool {
        let package = normalise(package);
        let bare = package.trim_start_matches("python-").trim_end_matches("-python");
        // A fork or another build keeps the module's name, as `docopt-ng` does. A listed package is known by itself.
        let original = pattern!(r"^py-?|-(ng|py|binary|headless|fork|next)$|-?[23]$").replace_all(bare, "");
        bare == normalise(root)
            || original == normalise(root) && !self.lists(&package)
            || self.providers(root).iter().any(|name| normalise(name) == package)
    }

    /// Whether a package is one of those that may be installed unasked.
    pub fn lists(&self, package: &str) -> bool {
        self.listed.contains(package)
    }

    /// Whether a package is known to work without its install script.
    pub fn has_idle_script(&self, package: &str) -> bool {
        self.idle_scripts.contains(package)
    }

    /// Whether installing `package` also installs the provider of an import.
    pub fn brings(&self, package: &str, root: &str) -> bool {
        self.brings.get(package).is_some_and(|imports| imports.iter().any(|import| import == root))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_provides_the_module_of_its_original() {
        let table = get(Ecosystem::Python);
        assert!(table.provides("docopt-ng", "docopt") && !table.provides("markdown2", "markdown"));
    }
}
