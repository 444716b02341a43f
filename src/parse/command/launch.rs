//! Which script a command runs, and with what.

use super::{Command, assignment};
use crate::parse::toolchain::{self, Foreign, Language};
use crate::parse::{one_of, path};

/// How a command starts a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launcher {
    /// The script's own path is the program.
    Direct,
    Python,
    /// `python -m package.module`.
    PythonModule,
    Shell,
    /// `source` or `.`.
    Sourced,
    Node,
    Tsx,
    Bun,
    /// The interpreter of a language that is not read.
    Other(&'static Foreign),
}

/// A command's script, and where the parts of the command lie among its words.
#[derive(Debug, Clone, Copy)]
pub struct Launch {
    pub launcher: Launcher,
    /// The first word after any `NAME=value`.
    pub start: usize,
    pub script: usize,
}

const WRAPPERS: &str = "sudo time nohup exec env then do if ! uv poetry pipenv pdm run npx bunx pnpm dlx bundle xcrun";
const WRAPPER_FLAGS_WITH_VALUE: &str =
    "--with --python -p --project --directory --extra --group --with-requirements --env-file --index -X -W -r --import";
/// With these an interpreter takes its code from the command, or only checks the file.
const RUNS_NO_FILE: &str = "-c -e -n --check --test --eval test";

impl Command {
    /// The script that the command runs, if it runs one.
    pub fn launch(&self) -> Option<Launch> {
        let start = self.assignments().count();
        let (mut launcher, mut at, mut through_uv) = (Launcher::Direct, start, false);
        loop {
            let word = self.words.get(at)?.text.as_str();
            // `scripts/go` is a script, whatever its name.
            let is_bundled = word.starts_with("./") && !word.contains("bin/") || word.contains("scripts/");
            match toolchain::launcher(word) {
                Some(Launcher::Other(foreign)) if launcher == Launcher::Direct && !is_bundled => {
                    let script = self.foreign_script(foreign, at + 1)?;
                    return Some(Launch { launcher: Launcher::Other(foreign), start, script });
                }
                Some(found)
                    if matches!(launcher, Launcher::Direct | Launcher::Bun) && !matches!(found, Launcher::Other(_)) =>
                {
                    launcher = found
                }
                _ if one_of(word, WRAPPERS) || assignment(word).is_some() => through_uv |= word == "uv",
                _ if word == "timeout" || at > start && one_of(word, WRAPPER_FLAGS_WITH_VALUE) => at += 1,
                _ if word == "-m" && launcher == Launcher::Python => launcher = Launcher::PythonModule,
                _ if one_of(word, RUNS_NO_FILE) => return None,
                _ if at > start && word.starts_with('-') => {}
                _ => {
                    let scripted = Language::of_extension(path::extension(word)).is_some();
                    if launcher == Launcher::Direct && through_uv && word.ends_with(".py") {
                        launcher = Launcher::Python;
                    }
                    let runs = scripted || word.contains('/') || launcher == Launcher::PythonModule;
                    return runs.then_some(Launch { launcher, start, script: at });
                }
            }
            at += 1;
        }
    }

    /// Where the script stands among the words from `at` on, which follow its interpreter.
    fn foreign_script(&self, foreign: &Foreign, mut at: usize) -> Option<usize> {
        if !foreign.verb.is_empty() {
            at += self.words.get(at).filter(|word| word.text == foreign.verb).map(|_| 1)?;
        }
        loop {
            let word = self.words.get(at)?.text.as_str();
            if one_of(&word.to_lowercase(), foreign.flags_with_value) {
                at += 1;
            } else if one_of(word, RUNS_NO_FILE) || one_of(word, "-l -pe -ne -jar") {
                return None;
            } else if !word.starts_with('-') && !one_of(word, "/c /C") {
                let is_plain_path = word.contains('/') && !word.contains(' ') && path::extension(word).is_empty();
                return (foreign.runs(word) || is_plain_path).then_some(at);
            }
            at += 1;
        }
    }
}
