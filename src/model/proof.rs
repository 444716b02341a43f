//! How far each script of a skill was shown to work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Remedy, Substitute, words};

words! {
    ScriptState {
        /// A case gave it what it needs, and it did its job.
        Worked = "worked",
        /// It starts, and no more is known.
        Started = "started",
        /// A case or a finding proves a fault in it.
        Faulty = "faulty",
        /// It never started here, or its language is not run.
        Unchecked = "unchecked",
    }
}

words! {
    /// What a case that passed shows. Only `done` proves that a script does its job.
    Work {
        Done = "done",
        /// It printed its help, its version or its settings.
        Help = "help",
        /// It refused its input, as the case expects or as it should.
        Refused = "refused",
        /// It looked for something to work on, and found nothing.
        FoundNothing = "found-nothing",
        /// It did not read what it was given.
        UnreadInput = "unread-input",
        /// A control run with a hollow input gave the same output.
        SameWhenHollow = "same-when-hollow",
        /// It printed and wrote nothing.
        Silent = "silent",
        /// All that it prints is that it is still to be written.
        Placeholder = "placeholder",
        /// It was asked only to say what it would do.
        DryRun = "dry-run",
    }
}

/// The lines of one file that ran.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LinesRun {
    /// Numbers and ranges, as in `1-20,25`.
    pub lines: String,
    /// How many of its lines could run.
    pub of: usize,
}

/// How many of a skill's scripts are in each state. All are 0 for a skill that has none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proof {
    pub worked: usize,
    pub started: usize,
    pub faulty: usize,
    pub unchecked: usize,
    pub scripts: Vec<ScriptProof>,
    /// The commands that its documents give and that were tried; null where none was.
    pub documented_commands: Option<PassedShare>,
    /// The code blocks of its documents; absent where none was held against its packages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub examples: Option<Blocks>,
}

/// How many code blocks are in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Blocks {
    /// They ran to their end.
    pub worked: usize,
    /// The names and calls that could be followed are in the real packages, and no more is known.
    pub names_found: usize,
    pub faulty: usize,
    pub unchecked: usize,
}

impl std::ops::Add for Blocks {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            worked: self.worked + other.worked,
            names_found: self.names_found + other.names_found,
            faulty: self.faulty + other.faulty,
            unchecked: self.unchecked + other.unchecked,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PassedShare {
    pub passed: usize,
    pub of: usize,
    pub share: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ScriptProof {
    pub script: String,
    pub state: ScriptState,
    /// The id of the case that shows the state, or that came nearest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    /// The fingerprint of the finding that shows it, where no case does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// What it worked against, where it never worked without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub against: Vec<Substitute>,
    /// The share of its lines that ran in any case; null where its language is not traced.
    pub lines_run: Option<f64>,
    /// Why it is in no better state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What would show more of a script that only started or is unchecked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// That remedy in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

impl LinesRun {
    /// `numbers` are in order.
    pub(crate) fn new(numbers: impl IntoIterator<Item = u32>, of: usize) -> Self {
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for number in numbers {
            match ranges.last_mut() {
                Some((_, last)) if last.checked_add(1) == Some(number) => *last = number,
                _ => ranges.push((number, number)),
            }
        }
        let spelt =
            |(first, last): &(u32, u32)| if first == last { first.to_string() } else { format!("{first}-{last}") };
        Self { lines: ranges.iter().map(spelt).collect::<Vec<_>>().join(","), of }
    }

    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(first.parse().ok()?..=last.parse().ok()?)
        };
        self.lines.split(',').filter_map(range).flatten().take(self.of)
    }

    pub fn share(&self) -> f64 {
        self.numbers().count() as f64 / self.of.max(1) as f64
    }
}
