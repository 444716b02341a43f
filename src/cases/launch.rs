//! How a script is started, and what that takes beyond its imports.

use super::quote;
use crate::parse::command::Launcher;
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::script::Language;
use crate::skill::{Needs, Script, Skill};

/// The launcher that the documents use for a script.
fn documented_launcher(skill: &Skill, script: &Script) -> Option<Launcher> {
    let index = skill.script_index(&script.path);
    skill
        .invocations
        .iter()
        .filter(|call| call.script == index)
        .map(|call| call.launch.launcher)
        .find(|launcher| *launcher != Launcher::Direct)
}

/// Whether the documents start it with `python -I`, which a script may insist on.
fn is_isolated(skill: &Skill, script: &Script) -> bool {
    let mut calls = skill.invocations.iter().filter(|call| call.script == skill.script_index(&script.path));
    calls.any(|call| call.command(skill).words[..call.launch.script].iter().any(|word| word.text == "-I"))
        || script.source.contains("sys.flags.isolated")
}

pub fn program(skill: &Skill, script: &Script) -> &'static str {
    let shebang = script.source.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
    let wants_bun = documented_launcher(skill, script) == Some(Launcher::Bun)
        || shebang.contains("bun")
        || script.source.contains("Bun.");
    match script.language {
        Language::Python if is_isolated(skill, script) => "python -I",
        Language::Python => "python",
        Language::Shell => "bash",
        _ if wants_bun => "bun",
        Language::JavaScript => "node",
        Language::TypeScript => "tsx",
    }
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
    let as_module = documented_launcher(skill, script) == Some(Launcher::PythonModule) || in_package && !extends_path;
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
    for script in scripts {
        let runner = match program(skill, script) {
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
