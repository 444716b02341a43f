//! How a script is started, and what that takes beyond its imports.

use super::quote;
use crate::parse::command::Launcher;
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::toolchain::{Unsupported, Usage};
use crate::skill::{Needs, Script, Skill};

/// How the documents start a script.
pub fn usage<'s>(skill: &'s Skill, script: &Script) -> Usage<'s> {
    let index = skill.script_index(&script.path);
    let calls = skill.invocations.iter().filter(|call| call.script == index);
    let before_script = calls.clone().flat_map(|call| &call.command(skill).words[..call.launch.script]);
    Usage {
        launcher: calls.map(|call| call.launch.launcher).find(|launcher| *launcher != Launcher::Direct),
        words: before_script.map(|word| word.text.as_str()).collect(),
    }
}

pub fn line(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// The start of a shell line that runs the script when its path follows.
pub fn try_program(skill: &Skill, script: &Script) -> Result<String, Unsupported> {
    script.language.toolchain().program(script.code(), &usage(skill, script)).map(|words| line(&words))
}

/// A script that has to be built has no program but itself. No document runs one, and its startup case is not run.
pub fn program(skill: &Skill, script: &Script) -> String {
    try_program(skill, script).unwrap_or_else(|_| "exec".into())
}

/// The words that start a script from the skill's folder.
pub fn command(skill: &Skill, script: &Script) -> String {
    let top = script.path.split('/').next().unwrap_or_default();
    let in_package = script
        .facts
        .imports
        .iter()
        .any(|import| import.module.starts_with('.') || import.module.split('.').next() == Some(top));
    let extends_path = script.source.contains("sys.path");
    let as_module = usage(skill, script).launcher == Some(Launcher::PythonModule) || in_package && !extends_path;
    match script
        .path
        .strip_suffix(".py")
        .filter(|module| as_module && !module.contains('.') && !path::parent(module).is_empty())
    {
        Some(module) => format!("python -m {}", quote(&module.replace('/', "."))),
        None => format!("{} {}", program(skill, script), quote(&script.path)),
    }
}

pub fn with_arguments(launcher: &str, arguments: &[String]) -> String {
    arguments.iter().fold(launcher.to_owned(), |line, argument| format!("{line} {}", quote(argument)))
}

pub fn needs(skill: &Skill, scripts: &[&Script]) -> Needs {
    let mut needs = skill.needs(scripts);
    for script in scripts.iter().filter(|script| script.language.is_node()) {
        let runner = match program(skill, script).as_str() {
            "tsx" => "tsx",
            // The `bun` package needs an install script; this is the one that it would pick.
            "bun" if cfg!(target_arch = "aarch64") => "@oven/bun-linux-aarch64",
            "bun" => "@oven/bun-linux-x64-baseline",
            _ => continue,
        };
        if needs.packages.iter().all(|package| package.name != runner) {
            needs.packages.extend(Requirement::named(Ecosystem::Node, runner));
        }
    }
    needs
}
