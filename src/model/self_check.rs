use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The scanner's account of itself, kept apart from the skills' faults.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SelfCheck {
    pub ok: bool,
    pub canaries: Vec<Canary>,
    pub rules: Vec<PartCheck>,
    pub profiles: Vec<PartCheck>,
    pub faults: Vec<Fault>,
}

/// A case with a known result, sent through the same sandbox and blame as the skills' cases.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Canary {
    pub name: String,
    pub expected: String,
    pub observed: String,
    pub ok: bool,
}

/// How one rule or profile behaved in this scan.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PartCheck {
    pub id: String,
    /// Findings of a rule; outputs judged by a profile.
    pub results: usize,
    /// A rule got through every skill that it was given; a profile's definition could be read.
    pub input_valid: bool,
    /// A rule's findings all name a real place; a profile told its good sample from its bad one.
    pub output_valid: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fault {
    /// The rule, profile or stage that faulted.
    pub part: String,
    pub skill: Option<String>,
    pub message: String,
}
