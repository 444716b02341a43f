//! What a skill says that it needs, wherever its author put it.

mod files;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use super::Skill;
use crate::parse::manifest::lock::Lock;
use crate::parse::manifest::{Ecosystem, Manifest, Requirement, dotenv_names};
use crate::parse::text::has_word;
use crate::parse::{install, one_of, path, pattern};

/// Each with its path from the skill.
type Manifests = Vec<(String, Manifest)>;

#[derive(Debug, Default)]
pub struct Declarations {
    /// The skill's own manifests, with what they include. A script's inline block stands under its path.
    pub manifests: Manifests,
    /// Those of the enclosing plugin or repository, nearest first.
    pub(super) enclosing: Manifests,
    /// The install lines that have more to say than names.
    pub(super) install_lines: Manifests,
    /// From install lines, frontmatter, and the manifests of the enclosing plugin or repository.
    pub loose: Vec<Requirement>,
    /// The members of all workspaces, with their names and folders.
    pub(super) members: OnceLock<Vec<(Ecosystem, String, String)>>,
    /// The Python packages that some manifest takes from a folder.
    pub(super) projects: OnceLock<Vec<(Manifests, String)>>,
    pub(super) locks: Mutex<HashMap<String, Option<Arc<Lock>>>>,
    /// Named in `.env.example` or `env_overrides`.
    pub variables: BTreeSet<String>,
    /// Every document of the skill, joined.
    prose: String,
    lower_prose: String,
}

/// A requirements file for tests or for one device, or prose that only has the name.
pub(super) fn is_variant(file: &str) -> bool {
    file.ends_with(".txt") && path::file_name(file) != "requirements.txt"
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

impl Declarations {
    pub fn read(skill: &Skill) -> Self {
        let mut this = Self::default();
        for file in skill.files.own() {
            let name = path::file_name(file);
            if let Some(mut manifest) = skill.manifest(file) {
                if is_variant(file) {
                    manifest.optional.append(&mut manifest.requirements);
                    manifest.error = None;
                }
                this.manifests.push((file.into(), manifest));
            } else if name.contains("env") && one_of(path::extension(name), "example sample template dist") {
                this.variables.extend(dotenv_names(&skill.read(file).unwrap_or_default()).map(str::to_owned));
            } else if let Some(document) = skill.documents.iter().find(|document| document.path == file) {
                this.prose.extend([&document.text, "\n"]);
            } else if one_of(path::extension(name), "md rst")
                || name.starts_with("environment.y")
                || name == "Dockerfile"
                || file == name && one_of(path::extension(name), "yaml yml")
            {
                this.prose.extend([&skill.read(file).unwrap_or_default(), "\n"]);
            }
        }
        this.lower_prose = this.prose.to_ascii_lowercase();
        this.add_install_lines(skill, &skill.found.entry, install::lines(&this.prose));
        for script in &skill.scripts {
            if let Some(mut manifest) = Manifest::inline(&script.source) {
                skill.complete(path::parent(&script.path), &mut manifest);
                this.manifests.push((script.path.clone(), manifest));
            }
            this.add_install_lines(skill, &script.path, install::lines(&script.source));
        }
        let keys = "dependencies requires requirements packages pip python-packages python_packages install";
        for text in skill.frontmatter.find(|key| one_of(key, keys)).into_iter().flat_map(strings) {
            this.loose.extend(text.split(", ").filter_map(|one| Requirement::python(one.trim()).ok()));
        }
        for folder in skill.folders_above() {
            for name in ["requirements.txt", "pyproject.toml", "uv.toml", "Pipfile", "package.json"] {
                let file = path::join(&folder, name);
                if let Some(manifest) = skill.manifest(&file) {
                    this.loose.extend(manifest.declared().cloned());
                    this.enclosing.push((file, manifest));
                }
            }
        }
        let overrides = skill.health.cases.iter().flat_map(|case| case.env_overrides.keys());
        this.variables.extend(overrides.chain(skill.health.env_overrides.keys()).cloned());
        this
    }

    fn add_install_lines(&mut self, skill: &Skill, file: &str, lines: Vec<Manifest>) {
        for mut line in lines {
            // A line may count from any folder, or speak of the reader's own project.
            let bundled = |written: &String| {
                let from_skill = path::join("", written);
                let endings = written.match_indices('/').map(|(at, _)| &written[at + 1..]);
                let found =
                    [from_skill.as_str()].into_iter().chain(endings).find(|file| skill.read_near(file).is_some());
                found.map(str::to_owned).or_else(|| Some(skill.files.ending_with(&from_skill).next()?.path.clone()))
            };
            let by_address = line.constraint_files.iter().filter(|written| written.contains("://"));
            line.unread.extend(by_address.map(|written| format!("-c {}", path::file_name(written))));
            line.includes = line.includes.iter().filter_map(bundled).collect();
            line.constraint_files = line.constraint_files.iter().filter_map(bundled).collect();
            let is_package = |folder: &str| {
                let mut files = Ecosystem::Python.package_files().iter().map(|name| path::join(folder, name));
                files.any(|file| skill.files.get(&file).is_some() && skill.manifest(&file).is_some())
            };
            line.folders.retain(|local| is_package(&local.path));
            skill.complete("", &mut line);
            self.loose.extend(line.released().cloned());
            let is_plain = line.folders.is_empty() && line.sources.is_empty() && line.unread.is_empty();
            if !is_plain || line.has_own_index || line.terms != Default::default() {
                self.install_lines.push((file.into(), line));
            }
        }
    }

    pub fn declares_variable(&self, name: &str) -> bool {
        self.variables.contains(name) || has_word(&self.prose, name)
    }

    /// Whether the documents name a package as a package. "requests" and "YAML" are also ordinary words.
    pub fn names_package(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let as_package = pattern!("depend|requir|install|librar|packag|prerequisite|import |依赖|安装|库");
        let is_ordinary = one_of(
            &name,
            "requests rich click fire datasets transformers evaluate markdown magic mcp ray \
            docker redis schedule toml canvas sharp open ws ms glob docx openai anthropic cryptography tabulate",
        );
        let marked = |line: &str| line.contains(&format!("`{name}`")) || line.contains(&format!("**{name}**"));
        // The heading, or the head of a table, says what its items are.
        let mut is_list_of_packages = false;
        let mut lines = self.lower_prose.lines().peekable();
        let mut names_it = || {
            while let Some(line) = lines.next() {
                if line.starts_with('#') || lines.peek().is_some_and(|next| pattern!(r"^\| ?:?--").is_match(next)) {
                    is_list_of_packages = as_package.is_match(line) || is_list_of_packages && !line.starts_with('#');
                }
                let item = line.trim_start_matches(['-', '*', '|', ' ']);
                let is_item = item.strip_prefix(&name).is_some_and(|rest| {
                    rest.is_empty()
                        || pattern!(r"^ ?[<>=~!]=").is_match(rest)
                        || is_list_of_packages && item.len() < line.len()
                });
                if has_word(line, &name) && (is_item || marked(line) || as_package.is_match(line) && line.len() < 200) {
                    return true;
                }
            }
            false
        };
        has_word(&self.lower_prose, &name) && (!is_ordinary || names_it())
    }

    /// Whether a code sample in the documents imports this module.
    pub fn shows_import(&self, root: &str) -> bool {
        has_word(&self.prose, &format!("import {root}")) || self.prose.contains(&format!("from {root} import"))
    }

    /// The oldest Python that the documents promise to work on.
    pub fn stated_python(&self) -> Option<String> {
        let stated = pattern!(r"python\W{0,6}(?:>=? ?(3\.[0-9]+)|(3\.[0-9]+)(?:\+| or (?:later|newer|higher|above)))");
        let version = stated.captures(&self.lower_prose)?.iter().skip(1).flatten().next()?.as_str();
        Some(format!(">={version}"))
    }

    /// The packages in `optional_requirements`.
    pub fn optional(skill: &Skill, ecosystem: Ecosystem) -> Vec<Requirement> {
        skill.health.optional_requirements.iter().filter_map(|text| Requirement::named(ecosystem, text)).collect()
    }
}
