//! What `skillpulse triggers` measured.

use serde::{Deserialize, Serialize};

use super::{AgentReport, Rate, words};

/// The version of the format of `triggers.json`.
pub const TRIGGERS_FORMAT: u32 = 1;

words! {
    /// What the model did with one input in one run.
    Choice {
        /// It loaded the expected skill, or one that is acceptable in its place.
        Hit = "hit",
        /// It loaded none, where one was expected.
        Miss = "miss",
        WrongSkill = "wrong-skill",
        /// It loaded a skill that should have stayed out.
        FalsePositive = "false-positive",
        StayedOut = "stayed-out",
        NotScored = "not-scored",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TriggerRun {
    pub choice: Choice,
    pub loaded: Vec<String>,
    pub tool_calls: usize,
    /// Why it was not scored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Path of the log, relative to the report folder.
    pub transcript: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TriggerInput {
    /// The path of the skill whose rates it counts for.
    pub skill: String,
    pub input: String,
    pub file: String,
    pub line: u32,
    /// Null where the skill, or every skill, should stay out.
    pub expected_skill: Option<String>,
    /// How many other skills were installed.
    pub rivals: usize,
    pub runs: Vec<TriggerRun>,
    /// Null where most of its runs were not scored.
    pub passed: Option<bool>,
}

/// The first three are shares of the scored runs that expect a skill; the last, of those that expect it to stay out.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TriggerRates {
    pub hit: Option<Rate>,
    pub miss: Option<Rate>,
    pub wrong_skill: Option<Rate>,
    pub false_positive: Option<Rate>,
    pub not_scored: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Confusion {
    pub expected: String,
    pub loaded: String,
    pub runs: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TriggerReport {
    pub format: u32,
    /// The release of skillpulse that measured.
    pub version: String,
    pub interrupted: bool,
    pub agent: AgentReport,
    pub notices: Vec<String>,
    pub overall: TriggerRates,
    /// By path.
    pub skills: std::collections::BTreeMap<String, TriggerRates>,
    /// The commonest first.
    pub confusions: Vec<Confusion>,
    pub inputs: Vec<TriggerInput>,
}

impl TriggerRates {
    pub fn of<'a>(inputs: impl IntoIterator<Item = &'a TriggerInput>) -> Self {
        let choices: Vec<_> = inputs.into_iter().flat_map(|input| &input.runs).map(|run| run.choice).collect();
        let share = |wanted, among: &[Choice]| {
            Rate::of(choices.iter().filter(|choice| among.contains(choice)).map(|choice| *choice == wanted))
        };
        let [hit, miss, wrong_skill] = [Choice::Hit, Choice::Miss, Choice::WrongSkill]
            .map(|wanted| share(wanted, &[Choice::Hit, Choice::Miss, Choice::WrongSkill]));
        let false_positive = share(Choice::FalsePositive, &[Choice::FalsePositive, Choice::StayedOut]);
        Self {
            hit,
            miss,
            wrong_skill,
            false_positive,
            not_scored: choices.iter().filter(|choice| **choice == Choice::NotScored).count(),
        }
    }
}
