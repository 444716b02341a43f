//! The keys of `health.toml` that only prompt cases have.

use serde::{Deserialize, Serialize};

use crate::model::words;

pub const MAX_RUNS: usize = 100;

words! {
    /// A tool by the name that is the same for every agent.
    Tool { Shell = "shell", Read = "read", Write = "write", Skill = "skill" }
}

/// One turn of a scripted model: a tool call, or the final answer.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    pub say: Option<String>,
    pub shell: Option<String>,
    pub read: Option<String>,
    pub write: Option<String>,
    /// For `write`.
    pub content: String,
    /// Seconds after which the user aborts, while this call runs.
    pub abort_after: Option<f64>,
    /// Loads a skill the way that the host does. Only the check of our own detection uses it.
    #[serde(skip)]
    pub skill: Option<String>,
}

impl Reply {
    /// The tool that it calls, with the command, the path or the name.
    pub fn call(&self) -> Option<(Tool, &str)> {
        let given = [&self.shell, &self.read, &self.write, &self.skill];
        Tool::ALL.iter().zip(given).find_map(|(tool, argument)| Some((*tool, argument.as_deref()?)))
    }

    /// What is wrong with it, and the remedy.
    pub(super) fn flaw(&self, is_last: bool) -> Option<(&'static str, &'static str)> {
        match [&self.say, &self.shell, &self.read, &self.write].iter().filter(|key| key.is_some()).count() {
            0 | 2.. => Some(("does not have exactly one action", "Give it one of `say`, `shell`, `read` and `write`.")),
            _ if self.say.is_some() && !is_last => {
                Some(("ends the conversation although more replies follow", "Put `say` last."))
            }
            _ if self.abort_after.is_some_and(|seconds| self.shell.is_none() || !(0.0..=3600.0).contains(&seconds)) => {
                Some(("cannot be aborted", "Give `abort_after` a number of seconds, beside `shell`."))
            }
            _ => None,
        }
    }
}

/// Calls are expected in their order, and others may stand between them.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedCall {
    pub tool: Option<Tool>,
    /// A part of the command or the path.
    pub arguments: Option<String>,
    /// A part of what the model is told.
    pub result: Option<String>,
    /// Whether the model is told of a failure.
    #[serde(default)]
    pub error: bool,
}

/// Settings for the cases of the skill's eval files.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvalSettings {
    /// The ids of those that are core cases, or `*` for all.
    pub core: Vec<String>,
    pub runs: Option<usize>,
    pub threshold: Option<f64>,
}
