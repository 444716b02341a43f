//! What a skill finds around it, on a machine where it works or in its sandbox, and the differences between the two.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::packages;
use crate::parse::manifest::{Ecosystem, normalise};
use crate::parse::mention::has_file_extension;
use crate::parse::{path, pattern};
use crate::process::Tool;
use crate::redact::{Redactor, is_credential};
use crate::rules::is_ambient;
use crate::run::{LiveCase, host_variables};
use crate::skill::Skill;

pub const FORMAT: u32 = 1;
const SET: &str = "set";

/// Each kind of thing by name. A variable has its value only if the skill uses it and it is no secret.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub format: u32,
    pub skill: String,
    pub interpreters: BTreeMap<String, String>,
    pub packages: BTreeMap<String, String>,
    pub variables: BTreeMap<String, String>,
    /// The relative paths of the skill's code and documents that reach a file, and from where.
    pub files: BTreeMap<String, String>,
    /// The paths in the home folder that the skill names and that exist, each a "file" or a "folder". 0.1.0 took none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub home: BTreeMap<String, String>,
}

pub struct Difference {
    pub is_used: bool,
    pub kind: &'static str,
    pub name: String,
    pub outside: Option<String>,
    pub inside: Option<String>,
}

fn uses_variable(skill: &Skill, name: &str) -> bool {
    let is_read = skill.scripts.iter().flat_map(|script| &script.facts.variables).any(|used| used.name == name);
    is_read || name.len() > 1 && !is_ambient(name) && skill.declarations().declares_variable(name)
}

fn uses_package(skill: &Skill, name: &str) -> bool {
    let imports = |script: &crate::skill::Script| {
        script.ecosystem().is_some_and(|kind| {
            script
                .facts
                .imports
                .iter()
                .any(|import| packages::get(kind).provides(name, packages::import_root(kind, &import.module)))
        })
    };
    let mut declared = skill.declarations().manifests.iter().flat_map(|(_, manifest)| &manifest.requirements);
    skill.scripts.iter().any(imports) || declared.any(|package| package.name == name)
}

/// Each relative path that the skill names, with the folder of the file that names it.
fn relative_paths(skill: &Skill) -> BTreeSet<(String, String)> {
    let literal = pattern!(r#"['"]([\w.][\w./-]{2,200})['"]"#);
    let in_code = skill.scripts.iter().filter(|script| script.is_live()).flat_map(|script| {
        let paths = literal.captures_iter(&script.source).map(|found| found[1].to_owned());
        paths
            .filter(|text| text.contains('/') || text.starts_with(".env") || has_file_extension(text))
            .map(|text| (text, path::parent(&script.path).to_owned()))
    });
    let in_documents = skill
        .references
        .iter()
        .map(|found| (found.resolved.rest.clone(), path::parent(&skill.documents[found.document].path).to_owned()));
    in_code.chain(in_documents).filter(|(text, _)| !text.is_empty() && !text.starts_with(['/', '~'])).collect()
}

/// Each path below the home folder that the skill's code or its entry file names, whole or joined from parts.
fn home_paths(skill: &Skill) -> BTreeSet<String> {
    let whole =
        pattern!(r#"(?:~|\$HOME|\$\{HOME(?::-[^}]*)?\}|\{(?:\w+\.)?home(?:dir)?(?:\(\))?\})"?/([\w.][\w./-]*)"#);
    let joined = pattern!(
        r#"(?:\bhome(?:dir)?\(\)|expanduser\(['"]~['"]\)|['"]HOME['"][\])]|env\.HOME|\b(?i:home(?:_?dir)?)\b)\)?((?:\s*(?:[/,+]|\.joinpath\()\s*['"][\w./-]+['"])+)"#
    );
    let code = skill.scripts.iter().filter(|script| script.is_live()).map(|script| &script.source);
    let mut paths = BTreeSet::new();
    for text in code.chain([&skill.entry().text]) {
        paths.extend(whole.captures_iter(text).map(|found| path::join("", found[1].trim_end_matches('.'))));
        let parts =
            |found: regex::Captures| found[1].split(['"', '\'']).skip(1).step_by(2).collect::<Vec<_>>().join("/");
        paths.extend(joined.captures_iter(text).map(|found| path::join("", parts(found).trim_start_matches('/'))));
    }
    paths.retain(|below| !below.is_empty() && !path::leaves_root(below));
    paths
}

impl Snapshot {
    fn new<'a>(skill: &Skill, variables: impl Iterator<Item = (&'a String, &'a String)>) -> Self {
        let redactor = Redactor::of_host();
        let describe = |(name, value): (&String, &String)| {
            let mut shown = if uses_variable(skill, name) && !is_credential(name, value) && !is_ambient(name) {
                value.clone()
            } else {
                SET.into()
            };
            redactor.mask(&mut shown);
            (name.clone(), shown)
        };
        Self {
            format: FORMAT,
            skill: skill.name.clone(),
            variables: variables.map(describe).collect(),
            ..Self::default()
        }
    }

    fn add_node_packages(&mut self, skill: &Skill, version_of: impl Fn(&str) -> Option<String>) {
        let imports =
            skill.scripts.iter().filter(|script| script.language.is_node()).flat_map(|script| &script.facts.imports);
        let roots = imports
            .map(|import| packages::import_root(Ecosystem::Node, &import.module))
            .filter(|root| !root.starts_with(['.', '/']));
        self.packages.extend(roots.filter_map(|root| Some((root.to_owned(), version_of(root)?))));
    }

    /// As a shell in the current folder finds things. No code of the skill's runs.
    pub async fn of_machine(skill: &Skill) -> Self {
        let variables = host_variables();
        let mut this = Self::new(skill, variables.iter().map(|(name, value)| (name, value)));
        let ask = async |program: &str, arguments: [&str; 2]| {
            Tool::new(which::which(program).ok()?, Path::new("/")).args(arguments).ask().await
        };
        let question = "import sys, importlib.metadata as m\nprint('%d.%d' % sys.version_info[:2])\nfor d in m.distributions(): print(d.metadata['Name'], d.version)";
        if let Some((version, listed)) =
            ask("python3", ["-c", question]).await.as_ref().and_then(|answer| answer.split_once('\n'))
        {
            this.interpreters.insert("python".into(), version.into());
            // The first on the search path is the one that is imported.
            this.packages.extend(
                listed
                    .lines()
                    .rev()
                    .filter_map(|line| line.split_once(' '))
                    .map(|(name, version)| (normalise(name), version.into())),
            );
        }
        this.add_node_packages(skill, |name| {
            let below = skill.found.dir.join("scripts");
            below.ancestors().find_map(|folder| crate::provision::node_version(&folder.join("node_modules"), name))
        });
        for below in home_paths(skill) {
            let found = std::env::home_dir().and_then(|home| home.join(&below).metadata().ok());
            this.home.extend(
                found.map(|found| (format!("~/{below}"), if found.is_dir() { "folder" } else { "file" }.into())),
            );
        }
        for (written, folder) in relative_paths(skill) {
            let places = [
                (skill.found.dir.clone(), "from the skill"),
                (skill.found.dir.join(folder), "from the skill"),
                (".".into(), "from the current folder"),
            ];
            this.files.extend(
                places.into_iter().find(|(from, _)| from.join(&written).exists()).map(|(_, how)| (written, how.into())),
            );
        }
        this
    }

    pub async fn of_sandbox(skill: &Skill, bench: &mut LiveCase<'_>) -> std::io::Result<Self> {
        let (mut this, environment) = (Self::new(skill, bench.variables().iter()), bench.environment());
        this.interpreters.extend(
            environment
                .python
                .iter()
                .map(|(_, python)| ("python".into(), format!("{}.{}", python.version.0, python.version.1))),
        );
        this.packages.extend(environment.python_versions());
        this.add_node_packages(skill, |name| environment.node_version(name));
        for (written, folder) in relative_paths(skill) {
            if !bench.read(vec![written.clone(), format!("./{folder}/{written}")]).await?.is_empty() {
                this.files.insert(written, "from the skill".into());
            }
        }
        let home = bench.variables().get("HOME").cloned().unwrap_or_default();
        for below in home_paths(skill) {
            if !bench.read(vec![format!("{home}/{below}")]).await?.is_empty() {
                this.home.insert(format!("~/{below}"), "file".into());
            }
        }
        Ok(this)
    }

    /// What the skill uses comes first.
    pub fn differences(&self, sandbox: &Self, skill: &Skill) -> Vec<Difference> {
        let mut all = Vec::new();
        let mut compare = |kind, part: fn(&Self) -> &BTreeMap<String, String>, is_used: &dyn Fn(&str) -> bool| {
            for name in part(self).keys().chain(part(sandbox).keys()).collect::<BTreeSet<_>>() {
                let [outside, inside] = [self, sandbox].map(|side| part(side).get(name).cloned());
                all.extend((outside != inside).then(|| Difference {
                    is_used: is_used(name),
                    kind,
                    name: name.clone(),
                    outside,
                    inside,
                }));
            }
        };
        compare("interpreter", |side| &side.interpreters, &|_| true);
        compare("package", |side| &side.packages, &|name| uses_package(skill, name));
        compare("variable", |side| &side.variables, &|name| uses_variable(skill, name));
        compare("file", |side| &side.files, &|_| true);
        compare("home", |side| &side.home, &|_| true);
        all.sort_by_key(|difference| !difference.is_used);
        all
    }
}
