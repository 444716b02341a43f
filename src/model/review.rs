use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Verdict, words};

words! {
    Ruling {
        Confirmed = "confirmed",
        FalseAlarm = "false-alarm",
        /// A known fault. It still costs points, and fails no gate.
        Accepted = "accepted",
    }
}

/// What people decided about a skill's findings and cases, and its score with their decisions.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reviewed {
    pub score: Option<u8>,
    pub verdict: Verdict,
    /// Absent from reports of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<super::ProofCounts>,
    pub decisions: Vec<AppliedDecision>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AppliedDecision {
    /// A finding's fingerprint, or a case's id.
    pub target: String,
    pub ruling: Ruling,
    pub reason: String,
    /// True where what it was about has changed since, so that the decision no longer counts.
    pub lapsed: bool,
}

impl super::SkillReport {
    /// Whether a standing decision calls this finding or case a false alarm.
    pub fn is_dismissed(&self, target: &str) -> bool {
        let mut decisions = self.reviewed.iter().flat_map(|reviewed| &reviewed.decisions);
        decisions.any(|decision| decision.target == target && decision.ruling == Ruling::FalseAlarm && !decision.lapsed)
    }

    /// Whether a standing decision keeps this finding or case out of the gates.
    pub fn is_waived(&self, target: &str) -> bool {
        let mut decisions = self.reviewed.iter().flat_map(|reviewed| &reviewed.decisions);
        decisions.any(|decision| decision.target == target && decision.ruling != Ruling::Confirmed && !decision.lapsed)
    }

    /// The score and the verdict, with decisions where there are any. Gates use these.
    pub fn standing(&self) -> (Option<u8>, Verdict) {
        self.reviewed.as_ref().map_or((self.score, self.verdict), |reviewed| (reviewed.score, reviewed.verdict))
    }
}
