//! What a skill says that it needs, wherever its author put it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Skill, read_text};
use crate::parse::manifest::{Ecosystem, Manifest, Requirement, dotenv_names};
use crate::parse::text::has_word;
use crate::parse::{install, one_of, path, pattern};

#[derive(Debug, Default)]
pub struct Declarations {
    /// The skill's own manifests by path, with what they include. A script's inline block stands under its path.
    pub manifests: Vec<(String, Manifest)>,
    /// From install lines, frontmatter, and the manifests of the enclosing plugin or repository.
    pub loose: Vec<Requirement>,
    /// Named in `.env.example` or `env_overrides`.
    pub variables: BTreeSet<String>,
    /// Every document of the skill, joined.
    prose: String,
    lower_prose: String,
}

fn parse_manifest(file: &str, read: impl Fn() -> Option<String>) -> Option<Manifest> {
    match path::file_name(file) {
        "pyproject.toml" => Some(Manifest::pyproject(&read()?)),
        "package.json" => Some(Manifest::package_json(&read()?)),
        name if name.contains("requirements") && name.ends_with(".txt") => {
            let mut manifest = Manifest::requirements_txt(&read()?);
            if name != "requirements.txt" {
                // A variant for tests or for one device, or prose that only has the name.
                manifest =
                    Manifest { optional: manifest.requirements, unindexed: manifest.unindexed, ..Manifest::default() };
            }
            Some(manifest)
        }
        _ => None,
    }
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
            if let Some(mut manifest) = parse_manifest(file, || skill.read(file)) {
                include(skill, file, &mut manifest);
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
        this.loose = install::requirements(&this.prose);
        for script in &skill.scripts {
            this.manifests.extend(Manifest::inline(&script.source).map(|manifest| (script.path.clone(), manifest)));
            this.loose.extend(install::requirements(&script.source));
        }
        let keys = "dependencies requires requirements packages pip python-packages python_packages install";
        for text in skill.frontmatter.find(|key| one_of(key, keys)).into_iter().flat_map(strings) {
            this.loose.extend(text.split(", ").filter_map(|one| Requirement::python(one.trim()).ok()));
        }
        for folder in skill.found.place.above(&skill.found.dir) {
            for name in ["requirements.txt", "pyproject.toml", "package.json"] {
                let manifest = parse_manifest(name, || Some(read_text(&folder.join(name)).ok()?.0)).unwrap_or_default();
                this.loose.extend(manifest.requirements.into_iter().chain(manifest.optional));
            }
        }
        let overrides = skill.health.cases.iter().flat_map(|case| case.env_overrides.keys());
        this.variables.extend(overrides.chain(skill.health.env_overrides.keys()).cloned());
        this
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
        has_word(&self.lower_prose, &name)
            && (!is_ordinary
                || self.lower_prose.lines().any(|line| {
                    has_word(line, &name)
                        && (marked(line)
                            || as_package.is_match(line) && line.len() < 200
                            || line.trim_start_matches(['-', '*', ' ']) == name)
                }))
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

/// Adds what a requirements file names with `-r`, as far as it is bundled.
fn include(skill: &Skill, file: &str, manifest: &mut Manifest) {
    let mut pending: Vec<_> = manifest.includes.iter().map(|other| path::join(path::parent(file), other)).collect();
    let mut read = vec![file.to_owned()];
    while let Some(other) = pending.pop() {
        if let Some(source) = skill.read(&other).filter(|_| !read.contains(&other)) {
            let included = Manifest::requirements_txt(&source);
            pending.extend(included.includes.iter().map(|next| path::join(path::parent(&other), next)));
            manifest.requirements.extend(included.requirements);
            manifest.unindexed.extend(included.unindexed);
            read.push(other);
        }
    }
}
