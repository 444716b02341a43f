//! Prompt back ends: the built-in loop, the hosts' own programs, the model behind them, and the judge.
//!
//! Every request to a model passes through a `Line` in the scanner. So the key stays outside the sandbox, an outage is
//! seen whatever a program makes of it, and what a host really sent can be checked.

mod builtin;
mod cast;
pub mod events;
pub mod judge;
mod line;
mod program;
pub mod provider;
mod refusal;
mod relay;
mod script;
mod transcript;
pub mod wire;

use std::cell::OnceCell;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

pub use self::cast::Cast;
use self::judge::Judge;
use self::line::{Line, Source};
pub use self::program::Program;
use self::provider::{Meter, Provider, Target};
pub use self::relay::ADDRESS as RELAY_ADDRESS;
pub use self::transcript::{Breakdown, Transcript, clipped};
use crate::config::agents::{self, AgentOptions, Driving, Wire};
use crate::config::prompt::Reply;
use crate::model::AgentReport;
use crate::process::supervise::Job;
use crate::sandbox::Sandbox;
use crate::sandbox::view::View;

/// The sandbox in which an agent works.
pub struct Desk<'a> {
    pub sandbox: &'a mut Sandbox,
    pub view: &'a View,
    /// The folder and the variables of its jobs, and the time allowed for one command.
    pub job: Job,
    /// At `RELAY_ADDRESS`, for a program.
    pub listener: Option<std::net::TcpListener>,
}

/// What one conversation is to be.
pub struct Brief<'a> {
    pub prompt: &'a str,
    pub cast: &'a Cast,
    /// The model's replies; `None` for a real model.
    pub script: Option<&'a [Reply]>,
    pub timeout: Duration,
}

/// The agent, the model and the judge of one scan.
pub struct Agency {
    pub options: AgentOptions,
    pub driving: &'static Driving,
    pub program: Option<Program>,
    pub provider: Option<Rc<Provider>>,
    pub judge: Option<Judge>,
    /// Why it failed the check with a known result.
    pub unfit: OnceCell<String>,
}

impl Agency {
    /// Fails with what the user must change. It calls no model.
    pub async fn new(options: &AgentOptions) -> Result<Self, String> {
        let driving = agents::get(options.agent);
        let meter = Rc::new(Meter::new(options));
        let target = |wire, endpoint: &Option<String>, model: &String, key_env: &Option<String>| {
            Provider::new(
                Target { wire, endpoint: endpoint.as_deref(), model, key_env: key_env.as_deref() },
                meter.clone(),
            )
        };
        let provider =
            options.model.as_ref().map(|model| target(driving.wire, &options.endpoint, model, &options.key_env));
        let judge =
            options.judge_model.as_ref().or(options.model.as_ref()).map(|model| match &options.judge_endpoint {
                Some(_) => target(Wire::Chat, &options.judge_endpoint, model, &options.judge_key_env),
                None => target(
                    driving.wire,
                    &options.endpoint,
                    model,
                    &options.judge_key_env.clone().or(options.key_env.clone()),
                ),
            });
        let program = match options.agent.host() {
            Some(_) => Some(Program::find(options, driving).await?),
            None => None,
        };
        Ok(Self {
            provider: provider.transpose()?.map(Rc::new),
            judge: judge.transpose()?.map(Judge::new),
            options: options.clone(),
            unfit: OnceCell::new(),
            program,
            driving,
        })
    }

    fn providers(&self) -> impl Iterator<Item = &Provider> {
        self.provider.as_deref().into_iter().chain(self.judge.iter().map(|judge| &judge.provider))
    }

    /// Whether a variable holds the key of the model or of the judge.
    pub fn has_key_in(&self, variable: &str) -> bool {
        self.providers().any(|provider| provider.key_env == variable)
    }

    pub async fn converse(&self, desk: Desk<'_>, brief: Brief<'_>) -> io::Result<Transcript> {
        let source = match (brief.script, &self.provider) {
            (Some(replies), _) => Source::Scripted(script::calls(replies, self.driving, desk.view, brief.cast)),
            (None, Some(provider)) => Source::Live(provider.clone()),
            (None, None) => return Err(io::Error::other("no model was named")),
        };
        let (line, started) = (Rc::new(Line::new(source, self.driving.wire, brief.cast)), Instant::now());
        let (view, mut desk) = (desk.view, desk);
        brief.cast.install(&mut desk, self.driving).await?;
        let mut transcript = match &self.program {
            Some(program) => program.converse(desk, &brief, &line, &self.options).await?,
            None => builtin::converse(desk, &brief, &line, self.driving).await?,
        };
        transcript.seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        transcript.complete(line.take_record(), &brief, self.driving, view);
        Ok(transcript)
    }

    pub fn report(&self) -> AgentReport {
        let judge = self.judge.as_ref().map(|judge| &judge.provider);
        AgentReport {
            agent: self.options.agent,
            version: self.program.as_ref().and_then(|program| program.version.clone()),
            model: self.options.model.clone(),
            endpoint: self.provider.as_ref().map(|provider| provider.shown_endpoint()),
            usage: self.provider.as_ref().map(|provider| provider.usage()).unwrap_or_default(),
            judge_model: judge.map(|judge| judge.model.clone()),
            judge_usage: judge.map(Provider::usage).unwrap_or_default(),
            judge_fit: self.judge.as_ref().and_then(Judge::is_fit),
            stopped: self.unfit.get().cloned().or_else(|| self.providers().find_map(Provider::stopped)),
        }
    }
}
