//! The flags that name an agent and a model.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::one_word_of;
use super::scan::variable_name;
use crate::config::agents::AgentOptions;
use crate::config::prompt::MAX_RUNS;
use crate::model::Agent;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Agents")]
pub struct Flags {
    /// Run prompt cases through the built-in loop (openai), or through a host's own program
    #[arg(long, value_parser = one_word_of!(Agent))]
    agent: Option<Agent>,
    /// The model to ask. Without one, only scripted cases run, and nothing is sent anywhere
    #[arg(long, value_name = "NAME", requires = "agent")]
    model: Option<String>,
    /// Such as http://localhost:8080/v1 [default: OPENAI_BASE_URL, or else OpenAI's; for claude, ANTHROPIC_BASE_URL, or else Anthropic's]
    #[arg(long, value_name = "URL", requires = "model")]
    endpoint: Option<String>,
    /// The variable that holds the key [default: OPENAI_API_KEY; ANTHROPIC_API_KEY for claude]
    #[arg(long, value_name = "NAME", requires = "model", value_parser = variable_name)]
    key_env: Option<String>,
    /// The agent's program, where it is not on PATH
    #[arg(long, value_name = "FILE", requires = "agent")]
    agent_command: Option<PathBuf>,
    /// Runs of each prompt, unless its case says [default: 3]
    #[arg(long, value_name = "N", requires = "agent", value_parser = clap::value_parser!(u16).range(1..=MAX_RUNS as i64))]
    runs: Option<u16>,
    /// The share of its runs that a prompt must pass, unless its case says [default: 0.5]
    #[arg(long, value_name = "SHARE", requires = "agent", value_parser = share)]
    threshold: Option<f64>,
    /// Ask the model no more after this many tokens, the judge's included [default: 2000000]
    #[arg(long, value_name = "N", requires = "agent")]
    token_budget: Option<u64>,
    /// Requests at a time [default: 4]
    #[arg(long, value_name = "N", requires = "agent")]
    model_jobs: Option<std::num::NonZeroUsize>,
    /// How long the provider may be silent [default: 180]
    #[arg(long, value_name = "SECONDS", requires = "agent", value_parser = seconds)]
    model_timeout: Option<Duration>,
}

/// For the commands that score answers.
#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Agents")]
pub struct WithJudge {
    #[command(flatten)]
    agent: Flags,
    /// The model that judges expectations in prose [default: --model]
    #[arg(long, value_name = "NAME", requires = "model")]
    judge_model: Option<String>,
    /// An OpenAI-compatible endpoint for the judge [default: --endpoint]
    #[arg(long, value_name = "URL", requires = "model")]
    judge_endpoint: Option<String>,
    /// The variable that holds the judge's key
    #[arg(long, value_name = "NAME", requires = "model", value_parser = variable_name)]
    judge_key_env: Option<String>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| *share > 0.0 && *share <= 1.0)
        .ok_or("give a fraction above 0 and at most 1, such as 0.6 for 60%")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    number.map(Duration::from_secs_f64).ok_or("give a number of seconds above 0 and at most 86400")
}

impl Flags {
    pub fn options(self) -> Option<AgentOptions> {
        let usual = AgentOptions::new(self.agent?);
        Some(AgentOptions {
            command: self.agent_command,
            model: self.model,
            endpoint: self.endpoint,
            key_env: self.key_env,
            runs: self.runs.map_or(usual.runs, usize::from),
            threshold: self.threshold.unwrap_or(usual.threshold),
            token_budget: self.token_budget.unwrap_or(usual.token_budget),
            model_jobs: self.model_jobs.map_or(usual.model_jobs, usize::from),
            model_timeout: self.model_timeout.unwrap_or(usual.model_timeout),
            ..usual
        })
    }
}

impl WithJudge {
    pub fn options(self) -> Option<AgentOptions> {
        let Self { agent, judge_model, judge_endpoint, judge_key_env } = self;
        Some(AgentOptions { judge_model, judge_endpoint, judge_key_env, ..agent.options()? })
    }
}
