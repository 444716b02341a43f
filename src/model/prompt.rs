//! What a report says of cases that go through an agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Host, words};

words! {
    /// What runs a prompt: the built-in loop, or a host's own program.
    Agent { Openai = "openai", Pi = "pi", Codex = "codex", Claude = "claude", Opencode = "opencode" }
}

impl Agent {
    pub fn host(self) -> Option<Host> {
        match self {
            Self::Openai => None,
            Self::Pi => Some(Host::Pi),
            Self::Codex => Some(Host::Codex),
            Self::Claude => Some(Host::ClaudeCode),
            Self::Opencode => Some(Host::Opencode),
        }
    }
}

words! {
    /// How a prompt is put to the agent.
    Mode {
        /// The skill is called by name, and a real model answers.
        Called = "called",
        /// The skill is installed but not called, and must not load.
        Offered = "offered",
        /// The skill is called by name, and the case gives the model's replies.
        Scripted = "scripted",
        /// Only shows whether the host lists and expands the skill. It costs no points and earns none.
        Probe = "probe",
        /// It has no check that a scan can make; `skillpulse triggers` may use its label.
        TriggerOnly = "trigger-only",
    }
}

impl Mode {
    pub fn needs_model(self) -> bool {
        !matches!(self, Self::Scripted | Self::Probe)
    }
}

/// What was asked of a real model. Tokens are estimated where the provider does not count them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.requests += more.requests;
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolCall {
    /// `shell`, `read`, `write`, `skill`, or else the host's own name for it.
    pub tool: String,
    /// The command, the path, or the skill's name.
    pub arguments: String,
    pub result: String,
    pub failed: bool,
    /// Whether a later request to the model held the result.
    pub reached_model: bool,
}

/// The judge's verdict on one expectation in prose.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Point {
    pub text: String,
    pub passed: bool,
    pub evidence: String,
}

/// One run of a prompt. The run's stdout is the final answer, and its kept files hold the whole transcript.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conversation {
    /// Whether the first request listed the skill; null where there was no request.
    pub listed: Option<bool>,
    /// Whether a request held the skill's body, with the prompt.
    pub expanded: Option<bool>,
    /// The skills that the model loaded by itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loaded: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<Point>,
    pub usage: Usage,
    /// Null where the run was not scored.
    pub passed: Option<bool>,
    /// Why it failed, or was not scored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// A share of runs, with its 95% Wilson interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rate {
    pub count: usize,
    pub of: usize,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// `None` where there are no runs.
    pub fn of(runs: impl IntoIterator<Item = bool>) -> Option<Self> {
        const Z: f64 = 1.96;
        let (count, of) = runs.into_iter().fold((0, 0), |(count, of), holds| (count + usize::from(holds), of + 1));
        let (share, n) = (count as f64 / of as f64, of as f64);
        let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
        let [low, high] = [-spread, spread].map(|side| (share + Z * Z / (2.0 * n) + side) / (1.0 + Z * Z / n));
        let [rate, low, high] = [share, low, high].map(|value| (value * 1000.0).round().abs() / 1000.0);
        (of > 0).then_some(Self { count, of, rate, low, high })
    }

    pub fn reaches(self, threshold: f64) -> bool {
        self.count as f64 / self.of as f64 >= threshold
    }
}

impl std::fmt::Display for Rate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [rate, low, high] = [self.rate, self.low, self.high].map(|share| share * 100.0);
        f.pad(&format!("{}/{} {rate:.0}% ({low:.0}-{high:.0}%)", self.count, self.of))
    }
}

/// Each layer's verdict; null where the case says nothing of it. Triggering has a report of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Layers {
    /// The host lists the skill.
    pub load: Option<bool>,
    /// Calling it by name puts its body and the arguments into the request.
    pub expand: Option<bool>,
    /// The real tools did what the scripted case expects.
    pub flow: Option<bool>,
}

/// The same case without the skill. Those runs are among its control runs.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lift {
    pub without: Option<Rate>,
    /// The rate with the skill, less the rate without; null unless `proved`.
    pub difference: Option<f64>,
    /// Whether the skill's body was in every scored run with it, and neither its body nor its name in any without.
    pub proved: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PromptResult {
    pub mode: Mode,
    pub layers: Layers,
    /// The runs that passed, of those that were scored.
    pub rate: Option<Rate>,
    /// The rate that it needed.
    pub threshold: Option<f64>,
    /// What its file expects and skillpulse did not check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_checks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lift: Option<Lift>,
}

/// Who answered the prompts of a scan, and at what cost.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AgentReport {
    pub agent: Agent,
    /// As its program says.
    pub version: Option<String>,
    /// Null where none was named, so that only scripted cases ran.
    pub model: Option<String>,
    pub endpoint: Option<String>,
    pub usage: Usage,
    pub judge_model: Option<String>,
    pub judge_usage: Usage,
    /// Whether the judge told a known-good answer from a known-bad one; null where it was not asked, or did not answer.
    pub judge_fit: Option<bool>,
    /// Why no more requests were made.
    pub stopped: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::Rate;

    #[test]
    fn intervals_are_wilsons() {
        let rate = |count, of| Rate::of((0..of).map(|run| run < count)).map(|rate| (rate.low, rate.high));
        assert_eq!([rate(0, 3), rate(5, 10), rate(0, 0)], [Some((0.0, 0.562)), Some((0.237, 0.763)), None]);
    }
}
