//! What the checker prints.

use serde::Deserialize;

use crate::cases::examples::Check;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub faults: Vec<Absence>,
    /// The units in which at least one name was found in a package.
    pub checked: Vec<usize>,
    pub runs: Vec<BlockRun>,
    /// Whether each name that was asked about is there; `None` where that cannot be told.
    pub probes: Vec<Option<bool>>,
}

/// A name that a package lacks, or a call that it refuses.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Absence {
    pub unit: usize,
    /// In the unit.
    pub line: u32,
    pub name: String,
    /// "" for the standard library.
    pub package: String,
    pub keyword: Option<String>,
    /// Why the arguments do not fit.
    pub complaint: Option<String>,
    pub nearest: Option<String>,
    /// The names beside it, where the checker chose none.
    pub among: Vec<String>,
    /// Whether a `try` hides it.
    pub is_swallowed: bool,
}

#[derive(Debug, Deserialize)]
pub struct BlockRun {
    pub unit: usize,
    /// `None` where it ran out of time.
    pub exit_code: Option<i32>,
    pub seconds: f64,
    pub stdout: String,
    pub stderr: String,
    pub error: Option<BlockError>,
}

#[derive(Debug, Deserialize)]
pub struct BlockError {
    pub summary: String,
    /// In the document.
    pub line: Option<u32>,
    /// What the block asked of a package that the package does not offer.
    pub name: Option<String>,
}

impl Answer {
    /// Without what points outside the check. The packages ran in the checker's process, and could have printed anything.
    pub fn within(mut self, check: &Check) -> Self {
        let lines = |unit: usize| check.units.get(unit).map_or(0, |unit| unit.source.lines().count());
        self.faults.retain(|fault| (1..=lines(fault.unit)).contains(&(fault.line as usize)) && !fault.name.is_empty());
        self.runs.retain(|run| run.unit < check.units.len());
        self
    }
}
