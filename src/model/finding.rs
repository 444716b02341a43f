use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dimension, digest, words};

words! {
    /// Ordered from worst to mildest.
    Severity {
        /// An agent that follows the skill will hit this.
        Error = "error",
        /// Likely to be hit, or hit on some hosts.
        Warning = "warning",
        /// Off-spec, or advice.
        Note = "note",
    }
}

words! {
    /// How sure it is that a finding is true, whatever harm it would do. Ordered from surest to least sure.
    Confidence {
        /// A run, a parser or the files themselves show it.
        Sure = "sure",
        /// It rests on a reading of what the author meant.
        Likely = "likely",
        /// The evidence points both ways, so the finding is only a note.
        Doubtful = "doubtful",
    }
}

/// One fault or remark about one subject in one skill.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    /// Absent from reports of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Confidence>,
    pub dimension: Dimension,
    pub message: String,
    /// The path, flag, subcommand or module concerned, as written.
    pub subject: String,
    /// Relative to the skill's folder.
    pub file: String,
    pub line: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// The bundled script concerned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// The case whose run showed it, where reading alone did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    /// The text of that line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// What to do in this instance; the rule has the general remedy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// Stays the same when lines move or the wording changes.
    pub fingerprint: String,
}

impl Finding {
    /// Two findings of a skill with the same identity are one fault. A package is one, whichever scripts import it.
    pub(crate) fn identity(&self) -> [&str; 3] {
        let script = self.script.as_deref().filter(|_| self.rule != "undeclared-dependency");
        [&self.rule, &self.subject, script.unwrap_or_default()]
    }

    pub fn fingerprint_in(&self, skill_path: &str) -> String {
        let script = self.script.as_deref().unwrap_or_default();
        digest([&self.rule, skill_path, &self.file, &self.subject, script], 16)
    }

    pub fn is_serious(&self) -> bool {
        self.severity != Severity::Note
    }
}

/// What a rule is for, as far as a reader of its findings needs it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RuleSummary {
    pub title: String,
    pub why: String,
    pub remedy: String,
}
