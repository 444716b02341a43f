//! JavaScript and TypeScript, run by Node, tsx or Bun.

use super::{Code, Language, TestRun, Toolchain, Unsupported, Usage, program_name, shebang, words};
use crate::parse::command::Launcher;
use crate::parse::javascript;
use crate::parse::manifest::Ecosystem;
use crate::parse::script::Facts;

pub enum Node {
    JavaScript,
    TypeScript,
}

impl Node {
    fn either<T>(&self, javascript: T, typescript: T) -> T {
        match self {
            Self::JavaScript => javascript,
            Self::TypeScript => typescript,
        }
    }
}

impl Toolchain for Node {
    fn name(&self) -> &'static str {
        self.either("JavaScript", "TypeScript")
    }

    fn extensions(&self) -> &'static str {
        self.either("js mjs cjs", "ts mts")
    }

    fn interpreters(&self) -> &'static str {
        self.either("node", "bun tsx ts-node")
    }

    fn launcher(&self, name: &str) -> Option<Launcher> {
        match name {
            "node" => Some(Launcher::Node),
            "tsx" | "ts-node" => Some(Launcher::Tsx),
            "bun" | "${BUN_X}" => Some(Launcher::Bun),
            _ => None,
        }
    }

    fn analyse(&self, code: Code) -> Result<Facts, Unsupported> {
        Ok(javascript::analyse(self.either(Language::JavaScript, Language::TypeScript), code.name, code.source))
    }

    fn program(&self, code: Code, usage: &Usage) -> Result<Vec<String>, Unsupported> {
        let wants_bun = usage.launcher == Some(Launcher::Bun)
            || shebang(code.source).into_iter().flatten().any(|word| program_name(word).starts_with("bun"))
            || code.source.contains("Bun.");
        Ok(words(if wants_bun { "bun" } else { self.either("node", "tsx") }))
    }

    fn tests(&self, code: Code, usage: &Usage) -> Result<TestRun, Unsupported> {
        let words = if code.source.contains("bun:test") {
            vec!["bun".into(), "test".into(), format!("./{}", code.name)]
        } else if code.source.contains("node:test") {
            [self.program(code, usage)?, vec!["--test".into(), code.name.into()]].concat()
        } else {
            return Err(Unsupported::Testing);
        };
        Ok(TestRun { words, runner: None })
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Node)
    }
}
