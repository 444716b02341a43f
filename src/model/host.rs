use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words;

words! {
    /// A program that loads skills.
    Host { Pi = "pi", Codex = "codex", ClaudeCode = "claude-code", Opencode = "opencode" }
}

words! {
    /// Whether a host shows a skill to its model.
    Load { Loads = "loads", Dropped = "dropped" }
}

/// The release of a host whose behaviour the load verdicts describe.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HostVersion {
    pub host: Host,
    pub version: String,
}
