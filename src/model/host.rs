use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words;

words! {
    /// A program that loads skills.
    Host {
        Pi = "pi",
        Codex = "codex",
        ClaudeCode = "claude-code",
        Opencode = "opencode",
        Gemini = "gemini",
        Copilot = "copilot",
        Cursor = "cursor",
        Openclaw = "openclaw",
        ClaudeAi = "claude-ai",
    }
}

impl Host {
    /// Those that a scan judges for unless it is told otherwise. A new host is not among them, so that it moves no verdict.
    pub const DEFAULT: &[Self] = &[Self::Pi, Self::Codex, Self::ClaudeCode, Self::Opencode];
}

words! {
    /// An operating system.
    Platform { Linux = "linux", Macos = "macos", Windows = "windows" }
}

impl Platform {
    /// The one that cases run on.
    pub(crate) const HERE: Self = if cfg!(target_os = "macos") { Self::Macos } else { Self::Linux };

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::Macos => "macOS",
            Self::Windows => "Windows",
        }
    }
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
    /// How its behaviour is known. Absent from reports of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}
