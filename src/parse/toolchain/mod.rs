//! What skillpulse can do with each language: know its files, read them, start them and test them.
//!
//! A language that is read has a file here and an entry in `READ`. One that is only started is a row of `foreign::ALL`.

mod foreign;
mod node;
mod python;
mod shell;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use self::foreign::Foreign;
use super::command::Launcher;
use super::manifest::Ecosystem;
use super::script::Facts;
use super::{one_of, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    Shell,
    JavaScript,
    TypeScript,
    /// One whose code is not read.
    Other(&'static Foreign),
}

const READ: [(Language, &dyn Toolchain); 4] = [
    (Language::Python, &python::Python),
    (Language::Shell, &shell::Shell),
    (Language::JavaScript, &node::Node::JavaScript),
    (Language::TypeScript, &node::Node::TypeScript),
];

/// What a toolchain cannot do. It says nothing of the code, good or bad.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unsupported {
    Reading,
    /// The code has to be built first.
    Starting,
    /// The file holds no tests of a kind that is run.
    Testing,
}

/// A unit of code: a file, or a block of a document.
#[derive(Debug, Clone, Copy)]
pub struct Code<'a> {
    /// The file's path in its skill; "" for a block.
    pub name: &'a str,
    pub source: &'a str,
}

/// How the documents start a unit of code.
#[derive(Debug, Default)]
pub struct Usage<'a> {
    pub launcher: Option<Launcher>,
    /// The words before the script, in all of its commands.
    pub words: Vec<&'a str>,
}

/// How a file of tests is run from its skill's folder.
pub struct TestRun {
    pub words: Vec<String>,
    /// The package that provides the runner.
    pub runner: Option<&'static str>,
}

pub trait Toolchain: Sync {
    /// As people write it.
    fn name(&self) -> &'static str;

    /// The endings of its files, with spaces between.
    fn extensions(&self) -> &'static str;

    /// The programs that run its files, as a `#!` line names them less any version.
    fn interpreters(&self) -> &'static str;

    /// How a command whose program is `name` starts a script, if that is one of this toolchain's programs.
    fn launcher(&self, name: &str) -> Option<Launcher>;

    fn analyse(&self, code: Code) -> Result<Facts, Unsupported>;

    /// The words that start the code when its path follows them.
    fn program(&self, code: Code, usage: &Usage) -> Result<Vec<String>, Unsupported>;

    fn tests(&self, _code: Code, _usage: &Usage) -> Result<TestRun, Unsupported> {
        Err(Unsupported::Testing)
    }

    /// Where its packages are installed from. With none, nothing is installed for it.
    fn ecosystem(&self) -> Option<Ecosystem> {
        None
    }
}

fn words(line: &str) -> Vec<String> {
    line.split_ascii_whitespace().map(Into::into).collect()
}

/// A program's name without its folder, its version and `.exe`.
fn program_name(word: &str) -> &str {
    path::file_name(word).trim_end_matches(".exe").trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// The program and arguments of a `#!` line, without `env` and its own arguments.
fn shebang(source: &str) -> Option<Vec<&str>> {
    let line = source.strip_prefix("#!")?.lines().next()?;
    let is_of_env = |word: &&str| path::file_name(word) == "env" || word.starts_with('-') || word.contains('=');
    let words: Vec<_> = line.split_ascii_whitespace().skip_while(is_of_env).collect();
    // `#![allow(...)]` opens a Rust file.
    words.first().is_some_and(|program| !program.starts_with('[')).then_some(words)
}

/// How a command that begins with this program starts a script.
pub fn launcher(program: &str) -> Option<Launcher> {
    let name = if program == "." { program } else { program_name(program) };
    Language::all().find_map(|language| language.toolchain().launcher(name))
}

impl Language {
    fn all() -> impl Iterator<Item = Self> {
        READ.iter().map(|(language, _)| *language).chain(foreign::ALL.iter().map(Self::Other))
    }

    pub fn toolchain(self) -> &'static dyn Toolchain {
        match self {
            Self::Other(foreign) => foreign,
            _ => READ.iter().find(|(language, _)| *language == self).expect("each language has its entry").1,
        }
    }

    pub fn name(self) -> &'static str {
        self.toolchain().name()
    }

    pub fn of_extension(ending: &str) -> Option<Self> {
        // Every dot of every document asks, so this avoids the cost of a hash.
        static BY_ENDING: LazyLock<BTreeMap<(usize, &str), Language>> = LazyLock::new(|| {
            let endings = |language: Language| language.toolchain().extensions().split_ascii_whitespace();
            Language::all()
                .flat_map(|language| endings(language).map(move |ending| ((ending.len(), ending), language)))
                .collect()
        });
        BY_ENDING.get(&(ending.len(), ending)).copied()
    }

    pub fn of_path(file: &str) -> Option<Self> {
        Self::of_extension(path::extension(file)).filter(|_| !file.ends_with(".d.ts"))
    }

    /// Any `#!` line makes a script, even where its program is unknown here.
    pub fn of_shebang(source: &str) -> Option<Self> {
        let known = shebang(source)?
            .into_iter()
            .map(program_name)
            .find_map(|name| Self::all().find(|language| one_of(name, language.toolchain().interpreters())));
        known.or(Some(Self::Other(&foreign::BY_SHEBANG)))
    }

    /// By its name, unless its `#!` line names another dialect: a `.sh` file may be for zsh.
    pub fn of(code: Code) -> Option<Self> {
        match Self::of_shebang(code.source) {
            Some(Self::Other(dialect)) if dialect.runs(code.name) => Some(Self::Other(dialect)),
            by_shebang => Self::of_path(code.name).or(by_shebang),
        }
    }

    pub fn is_node(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript)
    }

    /// Whether its code is read.
    pub fn is_understood(self) -> bool {
        !matches!(self, Self::Other(_))
    }

    /// Whether a shell starts its files by their name, with no `#!` line and no execute bit.
    pub fn is_of_windows(self) -> bool {
        matches!(self, Self::Other(foreign) if foreign.is_of_windows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started(name: &str, source: &str) -> (&'static str, Option<String>) {
        let code = Code { name, source };
        let language = Language::of(code).unwrap();
        (language.name(), language.toolchain().program(code, &Usage::default()).ok().map(|words| words.join(" ")))
    }

    #[test]
    fn a_file_is_known_by_its_name_and_its_first_line() {
        for (name, source, language, program) in [
            ("a", "#!/usr/bin/env -S uv run --script", "Python", "python"),
            ("a", "#!/usr/bin/python3.11\r\n", "Python", "python"),
            ("a.py", "#!/usr/bin/env pipx run", "Python", "python"),
            ("a.sh", "#!/bin/zsh", "zsh", "zsh"),
            ("a.ts", "#!/usr/bin/env -S deno run --allow-read", "Deno", "deno run --allow-read"),
            ("a.pl", "#!/usr/bin/perl -T", "Perl", "perl -T"),
            ("a.R", "", "R", "Rscript"),
            ("a", "#!/opt/tcl/bin/tclsh8.6", "an unknown language", "tclsh8.6"),
        ] {
            assert_eq!(started(name, source), (language, Some(program.into())), "{name}: {source}");
        }
        assert_eq!(started("main.rs", "#![allow(unused)]"), ("Rust", None));
    }

    #[test]
    fn no_two_languages_claim_one_ending() {
        for language in Language::all() {
            for ending in language.toolchain().extensions().split_ascii_whitespace() {
                assert_eq!(Language::of_extension(ending), Some(language));
            }
        }
    }
}
