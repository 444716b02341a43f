//! What stands beside a score wherever it is shown or saved.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Blocks, CaseResult, Mode, ScriptState, SkillReport, Substitute, Verdict};

/// A skill's proof as numbers alone. All are 0 for a skill that has nothing to run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProofCounts {
    pub worked: usize,
    pub started: usize,
    pub faulty: usize,
    pub unchecked: usize,
    /// How many of `worked` did so only against a stand-in, a dummy key or a made-up reply.
    pub substituted: usize,
    /// Whether these count cases, because the skill has no script.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_cases: bool,
    /// Whether these count code blocks, because it has no script and no case. `started` are those whose names were found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_examples: bool,
}

/// What a saved score meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Standing {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<ProofCounts>,
}

impl ProofCounts {
    pub(crate) fn of<'a>(all: impl IntoIterator<Item = (ScriptState, &'a [Substitute])>) -> Self {
        let mut counts = Self::default();
        for (state, against) in all {
            match state {
                ScriptState::Worked => counts.worked += 1,
                ScriptState::Started => counts.started += 1,
                ScriptState::Faulty => counts.faulty += 1,
                ScriptState::Unchecked => counts.unchecked += 1,
            }
            counts.substituted += usize::from(state == ScriptState::Worked && !against.is_empty());
        }
        counts
    }

    pub fn total(&self) -> usize {
        self.worked + self.started + self.faulty + self.unchecked
    }
}

impl From<Blocks> for ProofCounts {
    fn from(Blocks { worked, names_found, faulty, unchecked }: Blocks) -> Self {
        Self { worked, started: names_found, faulty, unchecked, of_examples: true, ..Self::default() }
    }
}

fn state_shown_by(case: &CaseResult) -> ScriptState {
    match () {
        () if case.proves_work() => ScriptState::Worked,
        () if case.passed() => ScriptState::Started,
        () if case.blames_skill() => ScriptState::Faulty,
        () => ScriptState::Unchecked,
    }
}

impl SkillReport {
    /// `None` in a report of 0.1.0, and for a skill of which nothing was measured.
    pub fn proof_counts(&self) -> Option<ProofCounts> {
        let scripts = &self.proof.as_ref().filter(|_| self.score.is_some())?.scripts;
        if !scripts.is_empty() {
            return Some(ProofCounts::of(scripts.iter().map(|script| (script.state, &script.against[..]))));
        }
        let could_prove = |case: &&CaseResult| {
            let policy = case.origin.policy();
            policy.can_prove
                && !policy.explores
                && !matches!(case.mode(), Some(Mode::Probe | Mode::TriggerOnly | Mode::Offered))
        };
        let cases = self.cases.iter().filter(could_prove);
        let counts = ProofCounts::of(cases.map(|case| (state_shown_by(case), &case.against[..])));
        let examples = self.proof.as_ref()?.examples.filter(|_| counts.total() == 0);
        Some(examples.map_or(ProofCounts { of_cases: counts.total() > 0, ..counts }, Into::into))
    }
}
