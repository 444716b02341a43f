use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words;

words! {
    ChangeKind {
        NewFinding = "new-finding",
        Outcome = "outcome",
        Structure = "structure",
        Score = "score",
        Slower = "slower",
        FixedFinding = "fixed-finding",
        NoLongerChecked = "no-longer-checked",
        Added = "added",
        Removed = "removed",
        Moved = "moved",
        /// A case that passed no longer does after an edit, though no blame is proved.
        LostProof = "lost-proof",
    }
}

/// One difference from an earlier scan.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    pub skill: String,
    pub kind: ChangeKind,
    /// Whether something got worse by the skill's fault.
    pub regression: bool,
    /// Whether something got better.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub improvement: bool,
    pub message: String,
    /// What is wrong, in the same words for all the changes that it is behind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The finding's fingerprint in the newer scan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// The case's id in the newer scan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// Sorted by skill.
    pub changes: Vec<Change>,
    /// How the two scans are unlike.
    pub notices: Vec<String>,
}

impl Comparison {
    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.regression)
    }
}

/// One saved version of a library.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Version {
    pub label: String,
    pub date: String,
    /// The scores that differ from the version before, by path; null for a skill that is gone.
    pub scores: BTreeMap<String, Option<u8>>,
    /// The verdict and the proof of each skill whose score, verdict or proof differs. 0.1.0 saved none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub standings: BTreeMap<String, super::Standing>,
}
