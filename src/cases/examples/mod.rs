//! The code that a skill teaches, and its own scripts, as units to be held against the real packages.

mod packages;

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

pub use self::packages::InstallLine;
use super::Case;
use crate::config::catalogue;
use crate::model::Origin;
use crate::parse::blocks;
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::script::{self, Import, Language};
use crate::rules::is_claim;
use crate::skill::{Needs, Script, Skill};

/// Where the checker and its request lie in the skill's copy.
const FOLDER: &str = ".skillpulse";
const PYTHON: [(&str, &str); 4] = [
    ("check_examples.py", include_str!("checker/check_examples.py")),
    ("example_names.py", include_str!("checker/example_names.py")),
    ("example_objects.py", include_str!("checker/example_objects.py")),
    ("example_runs.py", include_str!("checker/example_runs.py")),
];
const NODE: [(&str, &str); 1] = [("check_examples.cjs", include_str!("checker/check_examples.cjs"))];
const MAX_UNITS: usize = 1500;

/// A block of a document, or a script.
#[derive(Debug, Clone, Serialize)]
pub struct Unit {
    pub file: String,
    /// That of its first line.
    pub line: u32,
    pub source: String,
    pub is_script: bool,
    pub is_typed: bool,
}

/// Units of one language that are checked together, in one environment, with one import of each package.
#[derive(Debug, Clone)]
pub struct Check {
    pub case: Case,
    pub ecosystem: Ecosystem,
    pub units: Vec<Unit>,
}

/// All that there is to check in one skill.
#[derive(Debug, Default)]
pub struct Examples {
    pub checks: Vec<Check>,
    pub install_lines: Vec<InstallLine>,
    /// Stands for the look-up of those when cases are selected. It runs no command.
    pub look_up: Option<Case>,
}

fn language_of(fence: &str) -> Option<Language> {
    match fence {
        "python" | "python3" | "py" => Some(Language::Python),
        "javascript" | "js" | "jsx" | "mjs" | "cjs" => Some(Language::JavaScript),
        "typescript" | "ts" | "tsx" => Some(Language::TypeScript),
        _ => None,
    }
}

impl Examples {
    pub fn of(skill: &Skill) -> Self {
        let (mut this, mut found) = (Self::default(), Vec::<(Ecosystem, Unit, Vec<Import>)>::new());
        for document in skill.documents.iter().filter(|document| !document.path.to_lowercase().contains("changelog")) {
            let (blocks, spans) = blocks::read(&document.text);
            let blocks: Vec<_> = blocks.into_iter().filter(|block| is_claim(document, block)).collect();
            this.install_lines.extend(packages::install_lines(document, &blocks, &spans));
            for block in blocks.into_iter().take(MAX_UNITS.saturating_sub(found.len())) {
                let Some(language) = language_of(&block.language) else { continue };
                let facts = script::analyse(language, "", &block.source);
                let (ecosystem, is_typed) = (
                    if language.is_node() { Ecosystem::Node } else { Ecosystem::Python },
                    language == Language::TypeScript,
                );
                let imports = if language.is_node() { packages::node_imports(&block.source) } else { facts.imports };
                // Python that does not parse is a sketch, a signature or a transcript.
                if language.is_node() || facts.syntax_error.is_none() && !facts.is_past_limits {
                    let unit = Unit {
                        file: document.path.clone(),
                        line: block.line,
                        source: block.source,
                        is_script: false,
                        is_typed,
                    };
                    found.push((ecosystem, unit, imports));
                }
            }
        }
        for ecosystem in [Ecosystem::Python, Ecosystem::Node] {
            let own = || found.iter().filter(move |(of, ..)| *of == ecosystem);
            let imports: Vec<_> = own().flat_map(|(.., imports)| imports).collect();
            let needs = packages::needs(skill, ecosystem, &imports, &this.install_lines);
            if !needs.packages.is_empty() || ecosystem == Ecosystem::Python && packages::uses_standard_library(&imports)
            {
                let units = own().map(|(_, unit, _)| unit.clone()).collect();
                this.checks.push(Check::new(skill, name_of(ecosystem).into(), (ecosystem, units), needs));
            }
        }
        this.checks.extend(of_scripts(skill));
        let look_up = || Case::new(skill, Origin::Example, None, String::new(), Arc::default());
        this.look_up = (!this.install_lines.is_empty()).then(look_up);
        this
    }

    /// The case that runs one block by itself, or a whole check.
    pub fn find(&self, id: &str) -> Option<Case> {
        let blocks = self.checks.iter().flat_map(|check| (0..check.units.len()).map(move |index| (check, index)));
        let block = blocks.into_iter().find(|(check, index)| check.id_of(*index) == id);
        let whole = || self.checks.iter().find(|check| check.case.id == id).map(|check| check.case.clone());
        block.map(|(check, index)| check.case_of(index)).or_else(whole)
    }
}

fn name_of(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::Python => "python",
        Ecosystem::Node => "node",
    }
}

/// A check for each group of scripts that need the same packages. What they import without declaring it is not installed.
fn of_scripts(skill: &Skill) -> Vec<Check> {
    let mut groups = Vec::<(Ecosystem, Needs, Vec<&Script>)>::new();
    for script in skill.scripts.iter().filter(|script| script.is_live() && script.facts.syntax_error.is_none()) {
        let (Some(ecosystem), needs) = (script.ecosystem(), skill.needs(&[script])) else { continue };
        let is_alike = |(of, known, _): &&mut (_, Needs, _)| {
            *of == ecosystem && known.packages == needs.packages && known.setup == needs.setup
        };
        match groups.iter_mut().find(is_alike) {
            Some((.., scripts)) => scripts.push(script),
            None if ecosystem == Ecosystem::Python || !needs.packages.is_empty() => {
                groups.push((ecosystem, needs, vec![script]))
            }
            None => {}
        }
    }
    let unit = |script: &Script| Unit {
        file: script.path.clone(),
        line: 1,
        source: script.source.clone(),
        is_script: true,
        is_typed: script.language == Language::TypeScript,
    };
    let check = |(ecosystem, needs, scripts): (_, _, Vec<&Script>)| {
        let name = format!("names:{}", scripts[0].path);
        Check::new(skill, name, (ecosystem, scripts.into_iter().map(unit).collect()), needs)
    };
    groups.into_iter().map(check).collect()
}

impl Check {
    fn new(skill: &Skill, name: String, (ecosystem, units): (Ecosystem, Vec<Unit>), needs: Needs) -> Self {
        let own: Vec<_> = skill.scripts.iter().map(|script| path::stem(&script.path)).collect();
        let names: Vec<_> = needs.packages.iter().map(|package| &package.name).collect();
        let disowns = catalogue::rule("broken-example").words("disowns").list();
        let request = json!({ "packages": names, "own_modules": own, "units": units, "disowns": disowns });
        let case = Case { id: format!("example:{name}"), ..asking(skill, ecosystem, &request, needs) };
        Self { case, ecosystem, units }
    }

    pub fn is_of_scripts(&self) -> bool {
        self.units.iter().all(|unit| unit.is_script)
    }

    fn id_of(&self, unit: usize) -> String {
        format!("example:{}:{}", self.units[unit].file, self.units[unit].line)
    }

    pub fn case_of(&self, unit: usize) -> Case {
        Case {
            id: self.id_of(unit),
            command: format!("{} --run {unit}", self.case.command),
            source: Some((self.units[unit].file.clone(), self.units[unit].line)),
            ..self.case.clone()
        }
    }

    /// The case that only asks whether these names, each with a keyword or none, are in `package`.
    pub fn probe(&self, skill: &Skill, package: Option<&Requirement>, names: &[(&str, Option<&str>)]) -> Case {
        let request = json!({ "packages": Vec::from_iter(package.map(|package| &package.name)), "probes": names });
        Case { id: self.case.id.clone(), ..asking(skill, self.ecosystem, &request, Needs::default()) }
    }
}

fn asking(skill: &Skill, ecosystem: Ecosystem, request: &serde_json::Value, needs: Needs) -> Case {
    let checker = if ecosystem == Ecosystem::Python { &PYTHON[..] } else { &NODE };
    let request = [("request.json", request.to_string())];
    let files = checker.iter().map(|(name, source)| (*name, source.to_string())).chain(request);
    let command = format!("{} {FOLDER}/{}", name_of(ecosystem), checker[0].0);
    Case {
        files: files.map(|(name, content)| (format!("{FOLDER}/{name}"), content.into())).collect(),
        cold_timeout: std::time::Duration::from_secs(180),
        ..Case::new(skill, Origin::Example, None, command, Arc::new(needs))
    }
}
