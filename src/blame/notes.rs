//! What the observers inside Python, Node and bash saw of one run.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::model::{Lack, LinesRun};

/// Paths count from the skill's copy, or start with `~/` or `/`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// Whether an observer ran that sees errors and files. Without one, only the run's text tells of a crash.
    #[serde(skip)]
    pub sees_errors: bool,
    /// Whether some of the work was done by a shell script, whose reads are not seen.
    #[serde(skip)]
    pub has_shell: bool,
    /// In the order in which they were last raised.
    pub errors: Vec<Raised>,
    pub lacks: Vec<Lack>,
    pub read: Vec<String>,
    /// Whether it parsed JSON or its like, from wherever.
    pub has_parsed: bool,
    pub listed: Vec<String>,
    pub programs: Vec<String>,
    /// The whole paths outside its own folders that it opened, tested for or handed to a program.
    pub used: BTreeSet<String>,
    /// The variables that it read, with `*` where it may have read any.
    pub variables: BTreeSet<String>,
    pub urls: Vec<String>,
    pub lines: BTreeMap<String, Lines>,
    /// What its own parser said in refusing the command.
    pub rejection: Option<String>,
    /// Whether its parser took the command, where that was seen.
    pub accepted: Option<bool>,
    pub printed_help: bool,
    /// The script and the line of its own `exit`.
    pub stopped_at: Option<(String, u32)>,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Lines {
    pub run: BTreeSet<u32>,
    pub of: usize,
}

/// An error that was raised, whether or not it was then caught.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Raised {
    pub kind: String,
    pub message: String,
    /// Each frame's file and line, innermost first.
    pub frames: Vec<(String, u32)>,
    pub is_uncaught: bool,
    /// Whether the clause that caught it names its kind, as opposed to catching everything.
    pub is_expected: bool,
    pub is_deliberate: bool,
    /// Whether the values that it is about were all of the script's own making.
    pub is_own: bool,
    /// Whether it is about the standard library, to which a newer Python may add.
    pub is_of_standard_library: bool,
    /// The package whose object or function it is about, by its import name.
    pub package: Option<String>,
    /// What the input lacked, where that explains it.
    pub lack: Option<Lack>,
    /// How many of the skill's lines ran after it.
    pub lines_after: Option<usize>,
}

impl Notes {
    /// Adds what another process of the same run saw.
    pub fn join(&mut self, other: Self) {
        self.errors.extend(other.errors);
        self.lacks.extend(other.lacks);
        self.read.extend(other.read);
        self.has_parsed |= other.has_parsed;
        self.listed.extend(other.listed);
        self.programs.extend(other.programs);
        self.used.extend(other.used);
        self.variables.extend(other.variables);
        self.urls.extend(other.urls);
        for (file, lines) in other.lines {
            let known = self.lines.entry(file).or_default();
            known.run.extend(lines.run);
            known.of = known.of.max(lines.of);
        }
        // The process that the command started ends last.
        (self.rejection, self.accepted, self.printed_help) = (other.rejection, other.accepted, other.printed_help);
        self.stopped_at = other.stopped_at.or(self.stopped_at.take());
    }

    pub fn missing_programs(&self) -> impl Iterator<Item = &String> {
        self.lacks.iter().filter_map(|lack| if let Lack::Program { name } = lack { Some(name) } else { None })
    }

    /// Whether all was seen, and nothing that it asked of the machine can have been refused.
    pub fn rule_out_the_machine(&self) -> bool {
        self.sees_errors
            && !self.has_shell
            && self.errors.is_empty()
            && self.lacks.is_empty()
            && self.programs.is_empty()
    }

    pub fn share_run(&self, script: &str) -> Option<f64> {
        self.lines.get(script).map(|lines| lines.run.len() as f64 / lines.of.max(1) as f64)
    }

    pub fn lines_run(&self) -> impl Iterator<Item = (&String, LinesRun)> {
        self.lines.iter().map(|(file, lines)| (file, LinesRun::new(lines.run.iter().copied(), lines.of)))
    }
}
