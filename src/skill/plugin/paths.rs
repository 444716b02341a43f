//! The files that a hook's or a server's command names, and why the host's shell would not reach one.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::hooks::Hook;
use crate::config::plugins;
use crate::parse::command::{self, Command, Launcher, Step};
use crate::parse::script::Language;
use crate::parse::{one_of, path, pattern};
use crate::skill::{Script, Skill};

pub const ROOT: &str = "CLAUDE_PLUGIN_ROOT";
const PROJECT: &str = "CLAUDE_PROJECT_DIR";

/// What a path counts from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Base {
    Root,
    /// The user's project, in which the host starts the command.
    Project,
    /// A variable that the host never sets.
    Unset(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Safe,
    None,
    Single,
}

#[derive(Debug, Clone)]
pub struct Named {
    pub base: Base,
    pub path: String,
    pub quoting: Quoting,
    /// How it is started, if it is the command's script.
    pub launcher: Option<Launcher>,
    /// Whether the line tests for a file, and so expects that one may be absent.
    pub is_guarded: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    SingleQuotes,
    Unset(String),
    InProject,
    Absent,
    NotExecutable,
    /// Stops it only where the install path has a space.
    Unquoted,
}

pub fn named_in(line: &str) -> Vec<Named> {
    let mut found = Vec::new();
    read(line, false, 0, &mut found);
    let is_guarded = pattern!(r"(\[|test) +(! +)?-[efxr] ").is_match(line);
    found.into_iter().map(|named| Named { is_guarded, ..named }).collect()
}

/// `is_expanded` says that an outer shell has already filled the variables in.
fn read(line: &str, is_expanded: bool, depth: usize, found: &mut Vec<Named>) {
    // Where a relative path leads: `None` after a `cd` to somewhere unknown.
    let mut folder = Some((Base::Project, String::new()));
    for step in &command::steps(line) {
        for command in &step.commands {
            let is_shell = one_of(path::file_name(command.program()), "sh bash zsh");
            let inner = command.words.iter().skip_while(|word| !one_of(&word.text, "-c -lc -ec")).nth(1);
            if let Some(inner) = inner.filter(|_| is_shell && depth < 2) {
                read(
                    &inner.text,
                    step.text.get(inner.span.clone()).is_some_and(|raw| raw.starts_with('"')),
                    depth + 1,
                    found,
                );
                continue;
            }
            let before = found.len();
            read_command(step, command, (folder.as_ref(), is_expanded), found);
            if command.program() == "cd" {
                folder = found[before..].first().map(|named| (named.base.clone(), named.path.clone()));
            }
        }
    }
}

fn read_command(
    step: &Step,
    command: &Command,
    (folder, is_expanded): (Option<&(Base, String)>, bool),
    found: &mut Vec<Named>,
) {
    let (launch, before) = (command.launch(), found.len());
    for (index, word) in command.words.iter().enumerate() {
        let launcher = launch.filter(|launch| launch.script == index).map(|launch| launch.launcher);
        let launcher = launcher.filter(|launcher| *launcher != Launcher::PythonModule);
        let variable = pattern!(r"^\$(?:\{(\w+)(:?-[^}]*)?\}|(\w+))(/.*)?$").captures(&word.text);
        let Some(variable) = variable else {
            // After an option that names the root, such as `--directory`, a relative path may count from there.
            let is_relative = !word.text.starts_with(['/', '~']) && !word.is_placeholder() && found.len() == before;
            if let Some((base, folder)) = folder.filter(|_| launcher.is_some() && is_relative) {
                let path = path::join(folder, &word.text);
                found.push(Named { base: base.clone(), path, quoting: Quoting::Safe, launcher, is_guarded: false });
            }
            continue;
        };
        let base = match variable.get(1).or(variable.get(3)).map_or("", |name| name.as_str()) {
            ROOT => Base::Root,
            PROJECT => Base::Project,
            name if plugins::hooks().never_sets(name) && variable.get(2).is_none() && variable.get(4).is_some() => {
                Base::Unset(name.into())
            }
            _ => continue,
        };
        let quoting = match step.text.get(word.span.clone()).and_then(|raw| raw.chars().next()) {
            Some('\'') if !is_expanded => Quoting::Single,
            Some('$') if !one_of(command.program(), "[[ echo case") => Quoting::None,
            _ => Quoting::Safe,
        };
        let path = path::join("", variable.get(4).map_or("", |rest| rest.as_str()));
        found.push(Named { base, path, quoting, launcher, is_guarded: false });
    }
}

impl Named {
    /// Whether it is code that the command starts or hands to a program.
    pub fn is_code(&self) -> bool {
        !self.path.is_empty() && (self.launcher.is_some() || Language::of_path(&self.path).is_some())
    }

    /// What stops it under any path. `dir` is the folder of the skill or plugin that declares the command.
    fn obstacle(&self, root: &Path, dir: &Path) -> Option<Obstacle> {
        let is_plain = !self.path.contains(['$', '*', '{', '`']) && !self.path.is_empty();
        let file = root.join(&self.path);
        // Node adds the ending itself.
        let is_there = || file.exists() || self.launcher == Some(Launcher::Node) && file.with_extension("js").exists();
        let may_run = || file.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
        match &self.base {
            Base::Unset(name) => Some(Obstacle::Unset(name.clone())),
            Base::Project => {
                // A path into a host's folder of the project is meant for a checkout of it.
                let is_own =
                    is_plain && self.is_code() && !self.path.starts_with('.') && dir.join(&self.path).is_file();
                is_own.then_some(Obstacle::InProject)
            }
            Base::Root if self.quoting == Quoting::Single => Some(Obstacle::SingleQuotes),
            Base::Root
                if is_plain && self.is_code() && !self.is_guarded && (path::leaves_root(&self.path) || !is_there()) =>
            {
                Some(Obstacle::Absent)
            }
            Base::Root if is_plain && self.launcher == Some(Launcher::Direct) && file.is_file() && !may_run() => {
                Some(Obstacle::NotExecutable)
            }
            Base::Root => None,
        }
    }
}

impl Skill {
    /// What keeps the host from running the files that a hook's or a server's command names.
    pub fn obstacles(&self, command: &str, root: &Path) -> Vec<(Named, Obstacle)> {
        let sets_up = |hook: &Hook| one_of(&hook.event, "SessionStart Setup") && hook.command != command;
        let may_be_made = |path: &str| {
            path.split('/').any(|folder| {
                one_of(folder, "node_modules .venv venv")
                    || one_of(folder, "dist build target") && self.automation.hooks.iter().any(sets_up)
            })
        };
        let found = named_in(command).into_iter().flat_map(|named| {
            let always =
                named.obstacle(root, &self.found.dir).filter(|it| *it != Obstacle::Absent || !may_be_made(&named.path));
            let at_a_space = (named.base == Base::Root && named.quoting == Quoting::None).then_some(Obstacle::Unquoted);
            always.into_iter().chain(at_a_space).map(move |obstacle| (named.clone(), obstacle))
        });
        found.collect()
    }

    /// The bundled scripts that such a command names.
    pub fn scripts_named_by(&self, command: &str, root: &Path) -> Vec<&Script> {
        let script = |named: &Named| {
            let from = if named.base == Base::Root { root } else { &self.found.dir };
            self.script(from.join(&named.path).strip_prefix(&self.found.dir).ok()?.to_str()?)
        };
        named_in(command).iter().filter_map(script).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_is_that_of_the_shell_which_reads_the_word() {
        for (line, quoting) in [
            ("$R/x.sh", Quoting::None),
            ("bash ${R}/x.sh", Quoting::None),
            (r#""$R/x.sh""#, Quoting::Safe),
            (r#""${R}"/x.sh"#, Quoting::Safe),
            ("'${R}/x.sh'", Quoting::Single),
            (r#"sh -c '"${R}/x.sh"'"#, Quoting::Safe),
            ("sh -c '${R}/x.sh'", Quoting::None),
            (r#"sh -c "'${R}/x.sh'""#, Quoting::Safe),
        ] {
            let named = named_in(&line.replace('R', ROOT));
            assert_eq!((named[0].quoting, named[0].path.as_str()), (quoting, "x.sh"), "{line}");
        }
    }

    #[test]
    fn a_relative_path_follows_cd() {
        let named = named_in(&format!(r#"cd "${{{ROOT}}}/hooks" && node start.js"#));
        assert_eq!((&named[1].base, named[1].path.as_str()), (&Base::Root, "hooks/start.js"));
        assert!(named_in("cd /srv && node start.js").is_empty());
    }
}
