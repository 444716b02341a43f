use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words;

words! {
    Dimension {
        Files = "files",
        Metadata = "metadata",
        Consistency = "consistency",
        Context = "context",
        Execution = "execution",
        Output = "output",
    }
}

words! {
    /// Ordered from worst to best.
    Verdict { Fatal = "fatal", Degraded = "degraded", Unverified = "unverified", Healthy = "healthy" }
}

/// Points taken from one dimension, and the finding or case that cost them.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Deduction {
    pub dimension: Dimension,
    /// Negative where a floor gives points back.
    pub points: i32,
    pub reason: String,
    /// The finding's fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// The case's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
}
