//! `rules/agents.toml`, and the user's choice of an agent and a model.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;

use super::prompt::Tool;
use crate::model::{Agent, words};

words! {
    /// The protocol in which a model is asked.
    Wire { Chat = "chat", Responses = "responses", Messages = "messages" }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Driving {
    pub wire: Wire,
    pub skills: String,
    pub call: Option<String>,
    pub listed: Vec<String>,
    #[serde(default)]
    pub line: String,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Other programs that it starts.
    #[serde(default)]
    pub needs: Vec<String>,
    #[serde(default)]
    pub settings: Vec<String>,
    #[serde(default)]
    pub own_files: Vec<String>,
    #[serde(default)]
    pub own_hosts: Vec<String>,
    /// Its name for each tool, and the input that this takes.
    pub tools: BTreeMap<Tool, (String, serde_json::Map<String, serde_json::Value>)>,
}

pub fn get(agent: Agent) -> &'static Driving {
    static AGENTS: LazyLock<BTreeMap<Agent, Driving>> =
        LazyLock::new(|| super::embedded(include_str!("../../rules/agents.toml")));
    &AGENTS[&agent]
}

/// Start from `AgentOptions::new` and set what differs. Each field is a flag of `skillpulse scan`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AgentOptions {
    pub agent: Agent,
    /// Its program, where that is not on `PATH` under the agent's name.
    pub command: Option<PathBuf>,
    /// Without one, no model is called.
    pub model: Option<String>,
    pub endpoint: Option<String>,
    /// The variable that holds the key.
    pub key_env: Option<String>,
    pub judge_model: Option<String>,
    pub judge_endpoint: Option<String>,
    pub judge_key_env: Option<String>,
    /// For each case that does not give its own.
    pub runs: usize,
    pub threshold: f64,
    pub lift: bool,
    pub token_budget: u64,
    /// Requests at a time.
    pub model_jobs: usize,
    /// How long a provider may be silent.
    pub model_timeout: Duration,
}

impl AgentOptions {
    pub fn new(agent: Agent) -> Self {
        Self {
            agent,
            command: None,
            model: None,
            endpoint: None,
            key_env: None,
            judge_model: None,
            judge_endpoint: None,
            judge_key_env: None,
            runs: 3,
            threshold: 0.5,
            lift: false,
            token_budget: 2_000_000,
            model_jobs: 4,
            model_timeout: Duration::from_secs(180),
        }
    }
}
