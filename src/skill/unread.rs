//! The part that a file plays where its language is not read, and so only its place and its outline can tell.

use std::collections::HashSet;

use super::scripts::MATERIAL;
use super::{Role, Script, Skill};
use crate::parse::command::Launcher;
use crate::parse::script::{self, Language};
use crate::parse::toolchain::Foreign;
use crate::parse::{one_of, path, pattern};

const LIBRARY_FOLDERS: &str = "lib libs src internal pkg include modules";

/// A `.sh` file that the documents start only with zsh is for zsh, unless its `#!` line says otherwise.
pub fn follow_documented_dialect(skill: &mut Skill, index: usize) {
    let mut launchers =
        skill.invocations.iter().filter(|call| call.script == Some(index)).map(|call| call.launch.launcher);
    let script = &mut skill.scripts[index];
    if let Some(first @ Launcher::Other(dialect)) = launchers.next()
        && launchers.all(|launcher| launcher == first)
        && dialect.runs(&script.path)
        && !script.source.starts_with("#!")
    {
        script.language = Language::Other(dialect);
        script.facts = script::analyse(script.language, &script.path, &script.source);
    }
}

pub fn role(skill: &Skill, script: &Script, foreign: &Foreign, loaded: &HashSet<String>) -> Role {
    let (file, folder) = (script.path.as_str(), path::parent(&script.path));
    let is_in = |names: &str| folder.split('/').any(|folder| one_of(folder, names));
    let is_sample = pattern!(r"(?i)(^|[._-])(template|example|sample)$").is_match(path::stem(file));
    let is_test = pattern!(r"(_test|_spec|\.Tests|Tests?)$").is_match(path::stem(file));
    let is_named = || skill.references.iter().any(|found| found.document == 0 && found.resolved.file() == Some(file));
    let is_loaded = loaded.contains(path::stem(file)) && !script.source.starts_with("#!");
    if script.documented {
        Role::Entry
    } else if is_sample || folder.split('/').any(|folder| one_of(&folder.to_lowercase(), MATERIAL)) {
        Role::Material
    } else if is_test || is_in("tests test spec t") {
        Role::Test
    } else if foreign.is_library(script.code()) || is_in(LIBRARY_FOLDERS) || is_loaded {
        Role::Module
    } else if script.is_among_programs() && !is_in("references reference docs")
        || folder.is_empty() && (script.source.starts_with("#!") || is_named())
    {
        Role::Entry
    } else {
        Role::Material
    }
}

/// The words of all lines that load a file, but for each script's own name.
pub fn loaded_names(skill: &Skill) -> HashSet<String> {
    let loads = pattern!(r#"(?m)^[^#\n]*?(?:\b(?:require\w*|include\w*|source|dofile|Import-Module)|^\s*\.)[ ("'].*"#);
    let mut names = HashSet::new();
    for script in skill.scripts.iter().filter(|script| !script.is_understood()) {
        let words = loads.find_iter(&script.source).flat_map(|line| pattern!(r"[\w-]+").find_iter(line.as_str()));
        names.extend(words.map(|word| word.as_str()).filter(|word| *word != path::stem(&script.path)).map(Into::into));
    }
    names
}

/// Forgets the files that are no part of any program of the skill, such as a sample project. True if there were some.
pub fn drop_bystanders(skill: &mut Skill) -> bool {
    let (before, run) = (skill.scripts.len(), skill.entry_points().map(|entry| entry.language).collect::<Vec<_>>());
    skill.scripts.retain(|script| match script.role {
        // One that only its first line marks as code must lie among the programs, or be run.
        _ if script.is_understood() => {
            script.documented || script.is_among_programs() || Language::of_path(&script.path).is_some()
        }
        Role::Entry => true,
        Role::Module | Role::Test => run.contains(&script.language),
        Role::Material => false,
    });
    skill.scripts.len() < before
}
