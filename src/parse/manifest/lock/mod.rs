//! Lock files, each read into the same list of releases. Their addresses are never kept.

mod npm;
mod pnpm;
mod python;
mod yarn;

use std::collections::HashMap;
use std::fmt;

use super::{Ecosystem, Requirement, split_node};
use crate::model::digest;
use crate::parse::{path, pattern};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Release {
    pub name: String,
    pub version: String,
    /// The package for which `name` is an alias.
    pub alias_of: Option<String>,
    pub integrity: Option<String>,
    /// Where it holds, if a Python package is locked in several versions.
    pub marker: Option<String>,
    /// The ranges that it was chosen for, where the file says.
    pub chosen_for: Vec<String>,
    /// Positions in the lock.
    pub dependencies: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub struct Lock {
    pub file: String,
    pub ecosystem: Ecosystem,
    /// Those nearest the top of the tree come first.
    pub releases: Vec<Release>,
    digest: String,
}

/// Cache keys are made of this, and a lock may have thousands of releases.
impl fmt::Debug for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.digest)
    }
}

impl Ecosystem {
    /// In the order in which they count.
    pub fn lock_files(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock"],
            Self::Node => {
                &["npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml", "bun.lock", "yarn.lock", "bun.lockb"]
            }
        }
    }
}

impl Lock {
    /// `None` where the file is binary, damaged or of an unknown format.
    pub fn parse(file: &str, source: &str) -> Option<Self> {
        let (ecosystem, releases) = match path::file_name(file) {
            "bun.lockb" => return None,
            "npm-shrinkwrap.json" | "package-lock.json" => (Ecosystem::Node, link(npm::package_lock(source)?)),
            "bun.lock" => (Ecosystem::Node, link(npm::bun_lock(source)?)),
            "pnpm-lock.yaml" => (Ecosystem::Node, link(pnpm::read(source)?)),
            "yarn.lock" => (Ecosystem::Node, link(yarn::read(source)?)),
            "Pipfile.lock" => (Ecosystem::Python, python::pipfile_lock(source)?),
            _ => (Ecosystem::Python, python::toml_lock(source)?),
        };
        Some(Self { file: file.into(), ecosystem, releases, digest: digest([source], 20) })
    }

    /// The position of the release that serves a requirement. There is none where the lock is older than its manifest.
    pub fn find(&self, package: &Requirement) -> Option<usize> {
        let fitting = self.releases.iter().enumerate();
        let fitting = fitting.filter(|(_, release)| release.name == package.name && package.admits(&release.version));
        let is_chosen = |release: &Release| release.chosen_for.iter().any(|range| range == package.node_range());
        fitting.min_by_key(|(_, release)| !is_chosen(release)).map(|(position, _)| position)
    }
}

/// A Node release under the keys by which its file knows it and its dependencies.
struct Entry {
    keys: Vec<String>,
    release: Release,
    dependencies: Vec<String>,
}

/// `None` for what is no release in a registry. `version` may be an alias, as in `npm:other@1.0.0`.
fn node_release(name: &str, version: &str, integrity: Option<&str>) -> Option<Release> {
    let (real, version) = version.strip_prefix("npm:").map_or((name, version), split_node);
    Requirement::node(name, "").and(Requirement::node(real, ""))?;
    let is_hash = |text: &&str| pattern!(r"^(sha\d+-[A-Za-z0-9+/]+=* ?)+$").is_match(text);
    pattern!(r"^\d+\.\d+\.\d+([-+][\w.+-]+)?$").is_match(version).then(|| Release {
        name: name.into(),
        version: version.into(),
        alias_of: (real != name).then(|| real.into()),
        integrity: integrity.filter(is_hash).map(Into::into),
        ..Release::default()
    })
}

fn link(entries: Vec<Entry>) -> Vec<Release> {
    let keys = entries.iter().enumerate().flat_map(|(at, entry)| entry.keys.iter().map(move |key| (key, at)));
    let positions: HashMap<_, _> = keys.collect();
    let linked = |entry: &Entry| Release {
        dependencies: entry.dependencies.iter().filter_map(|key| positions.get(key).copied()).collect(),
        ..entry.release.clone()
    };
    entries.iter().map(linked).collect()
}

fn members(value: &serde_json::Value) -> impl Iterator<Item = (&String, &serde_json::Value)> {
    value.as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each file, `a` 1.0.0 needs `@s/b` 1.0.0, and the project has `@s/b` 2.0.0.
    const NODE: &[(&str, &str)] = &[
        (
            "package-lock.json",
            r#"{"lockfileVersion": 3, "packages": {"": {}, "node_modules/a/node_modules/@s/b": {"version": "1.0.0"},
                "node_modules/a": {"version": "1.0.0", "resolved": "https://h.example/a/-/a-1.0.0.tgz", "dependencies": {"@s/b": "1"}},
                "node_modules/@s/b": {"version": "2.0.0"}, "node_modules/g": {"version": "1.0.0", "resolved": "git+ssh://h.example/g"}}}"#,
        ),
        (
            "npm-shrinkwrap.json",
            r#"{"lockfileVersion": 1, "dependencies": {"@s/b": {"version": "2.0.0"}, "g": {"version": "github:h/g"},
                "a": {"version": "1.0.0", "requires": {"@s/b": "1"}, "dependencies": {"@s/b": {"version": "1.0.0"}}}}}"#,
        ),
        (
            "bun.lock",
            r#"{"packages": {"a": ["a@1.0.0", "", {"dependencies": {"@s/b": "1"}}, "sha512-AA=="], "g": ["g@github:h/g", {}],
                "a/@s/b": ["@s/b@1.0.0", "", {}, ""], "@s/b": ["@s/b@2.0.0", "", {}, ""],},}"#,
        ),
        (
            "pnpm-lock.yaml",
            "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      '@s/b': {specifier: '*', version: 2.0.0}\n\
             packages:\n  a@1.0.0: {}\nsnapshots:\n  '@s/b@1.0.0': {}\n  '@s/b@2.0.0': {}\n  a@1.0.0(x@1.0.0):\n    dependencies: {'@s/b': 1.0.0}\n",
        ),
        (
            "pnpm-lock.yaml",
            "lockfileVersion: 5.4\nspecifiers: {'@s/b': '*'}\ndependencies: {'@s/b': 2.0.0}\npackages:\n  /@s/b/1.0.0: {}\n  \
             /@s/b/2.0.0: {}\n  /a/1.0.0_x@1.0.0:\n    dependencies: {'@s/b': 1.0.0}\n",
        ),
        (
            "yarn.lock",
            "# yarn lockfile v1\n\n\"@s/b@1\":\n  version \"1.0.0\"\n\n\"@s/b@*\", \"@s/b@2\":\n  version \"2.0.0\"\n\n\
             a@^1:\n  version \"1.0.0\"\n  dependencies:\n    \"@s/b\" \"1\"\n\n\"g@github:h/g\":\n  version \"1.0.0\"\n",
        ),
        (
            "yarn.lock",
            "__metadata:\n  version: 8\n\"@s/b@npm:1\":\n  version: 1.0.0\n\"@s/b@npm:*, @s/b@npm:2\":\n  version: 2.0.0\n\
             \"a@npm:^1\":\n  version: 1.0.0\n  dependencies:\n    \"@s/b\": \"npm:1\"\n",
        ),
    ];

    #[test]
    fn every_node_format_gives_the_same_tree() {
        for (file, source) in NODE {
            let lock = Lock::parse(file, source).expect(source);
            let release = |name| &lock.releases[lock.find(&Requirement::node(name, "*").unwrap()).expect(source)];
            assert_eq!((lock.releases.len(), release("@s/b").version.as_str()), (3, "2.0.0"), "{source}");
            assert_eq!(lock.releases[release("a").dependencies[0]].version, "1.0.0", "{source}");
            assert_eq!(lock.find(&Requirement::node("a", "^3").unwrap()), None);
        }
    }

    #[test]
    fn every_python_format_gives_what_an_index_has() {
        for (file, source) in [
            (
                "uv.lock",
                "version = 1\n[[package]]\nname = 'A_b'\nversion = '1.0'\nsource = { registry = 'x' }\n\
                [[package]]\nname = 'own'\nversion = '1'\nsource = { editable = '.' }",
            ),
            (
                "poetry.lock",
                "[[package]]\nname = 'a.b'\nversion = '1.0'\n[[package]]\nname = 'g'\nversion = '1'\nsource = { type = 'git' }",
            ),
            (
                "pylock.toml",
                "[[packages]]\nname = 'a-b'\nversion = '1.0'\n[[packages]]\nname = 'g'\nversion = '1'\nvcs = {}",
            ),
            ("Pipfile.lock", r#"{"default": {"a-b": {"version": "==1.0"}, "g": {"git": "x"}}}"#),
        ] {
            let expected = Release { name: "a-b".into(), version: "1.0".into(), ..Release::default() };
            assert_eq!(Lock::parse(file, source).unwrap().releases, [expected], "{file}");
        }
    }

    #[test]
    fn a_damaged_lock_is_no_empty_one() {
        for file in [Ecosystem::Python, Ecosystem::Node].iter().flat_map(|ecosystem| ecosystem.lock_files()) {
            assert_eq!(Lock::parse(file, "<<<<<<< HEAD\n{"), None, "{file}");
        }
    }
}
