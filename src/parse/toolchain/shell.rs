//! Scripts for bash and the POSIX shell.

use super::{Code, Toolchain, Unsupported, Usage, words};
use crate::parse::command::Launcher;
use crate::parse::script::Facts;
use crate::parse::{one_of, shell};

pub struct Shell;

impl Toolchain for Shell {
    fn name(&self) -> &'static str {
        "shell"
    }

    fn extensions(&self) -> &'static str {
        "sh bash"
    }

    fn interpreters(&self) -> &'static str {
        "bash sh dash ash"
    }

    fn launcher(&self, name: &str) -> Option<Launcher> {
        match name {
            "." | "source" => Some(Launcher::Sourced),
            _ => one_of(name, self.interpreters()).then_some(Launcher::Shell),
        }
    }

    fn analyse(&self, code: Code) -> Result<Facts, Unsupported> {
        Ok(shell::analyse(code.source))
    }

    fn program(&self, _: Code, _: &Usage) -> Result<Vec<String>, Unsupported> {
        Ok(words("bash"))
    }
}
