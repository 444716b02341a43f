//! Where cases come from: `health.toml`, and what can be derived from a skill's scripts and documents.

pub mod boundary;
mod data;
pub mod declared;
mod documented;
pub mod examples;
pub mod hooks;
pub mod inputs;
mod launch;
pub mod mend;
mod plan;
pub mod prompts;
mod result;
mod samples;
mod startup;
mod study;
pub mod sweep;
mod tests;
mod usage;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use self::plan::{Plan, Series};
use self::prompts::Prompt;
use crate::blame::Inputs;
use crate::config::health::{Expect, Mock, StandIn};
use crate::config::profile;
use crate::model::{Mode, Origin, Scenario, Tier};
use crate::parse::manifest::Ecosystem;
use crate::skill::{Needs, Script, Skill};

const TIMEOUT: f64 = 15.0;

#[derive(Debug, Clone)]
pub struct Case {
    pub id: String,
    /// The id that release 0.1.0 gave it, where that was another.
    pub former_id: Option<String>,
    pub tier: Tier,
    pub origin: Origin,
    pub script: Option<String>,
    /// A shell line, started in the skill's copy; or the text of its prompt.
    pub command: String,
    pub prompt: Option<Prompt>,
    /// For a hook or an MCP server.
    pub hosting: Option<hooks::Hosting>,
    /// The script's arguments, where the command is no more than a launcher and these.
    pub arguments: Option<Vec<String>>,
    /// Earlier steps of the same block.
    pub setup: Vec<String>,
    /// The file and line that give the command.
    pub source: Option<(String, u32)>,
    pub stdin: Vec<u8>,
    /// Files to put into the skill's copy first.
    pub files: Vec<(String, Vec<u8>)>,
    /// The paths that its steps and its command are to write.
    pub outputs: Vec<String>,
    /// The arguments that we chose, and so may change.
    pub guesses: Vec<String>,
    pub made_up: Vec<String>,
    pub inputs: Inputs,
    /// Whether the command is one that the documents give in full.
    pub is_documented: bool,
    /// Whether reading the script showed that it does not take this command.
    pub misfits: bool,
    pub breaks_input_schema: Option<String>,
    pub cold_timeout: Duration,
    pub timeout: Duration,
    pub profile: String,
    pub env_overrides: BTreeMap<String, String>,
    pub expect: Expect,
    pub schema: Option<serde_json::Value>,
    pub mocks: Vec<Mock>,
    pub stand_ins: Vec<StandIn>,
    pub steps: Vec<declared::Step>,
    /// Made-up values for variables that it would lack.
    pub dummies: BTreeMap<String, String>,
    pub scenario: Option<Scenario>,
    pub needs: Arc<Needs>,
    /// Why it cannot be judged, where that is known before it runs.
    pub unusable: Option<String>,
}

impl Case {
    /// An extension case with the skill's settings.
    fn new(skill: &Skill, origin: Origin, script: Option<&Script>, command: String, needs: Arc<Needs>) -> Self {
        let health = &skill.health;
        Self {
            id: format!("{origin}:{}", script.map_or("", |script| &script.path)),
            former_id: None,
            tier: Tier::Extension,
            origin,
            script: script.map(|script| script.path.clone()),
            command,
            prompt: None,
            hosting: None,
            arguments: None,
            setup: Vec::new(),
            source: None,
            stdin: Vec::new(),
            files: Vec::new(),
            outputs: Vec::new(),
            guesses: Vec::new(),
            made_up: Vec::new(),
            inputs: Inputs::AsWritten,
            is_documented: false,
            misfits: false,
            breaks_input_schema: None,
            cold_timeout: health.command_timeout(),
            timeout: Duration::from_secs_f64(health.timeout.unwrap_or(TIMEOUT)),
            profile: profile::DEFAULT.into(),
            env_overrides: health.env_overrides.clone(),
            expect: Expect::default(),
            schema: None,
            mocks: Vec::new(),
            stand_ins: Vec::new(),
            steps: Vec::new(),
            dummies: BTreeMap::new(),
            scenario: None,
            needs,
            unusable: None,
        }
    }

    /// Its script, then the bundled scripts that this imports. A model may run any script.
    pub fn code<'s>(&self, skill: &'s Skill) -> Vec<&'s Script> {
        if self.prompt.is_some() {
            return skill.scripts.iter().collect();
        }
        self.script
            .as_ref()
            .and_then(|script| skill.script(script))
            .map(|script| skill.closure(script))
            .unwrap_or_default()
    }

    pub fn mode(&self) -> Option<Mode> {
        self.prompt.as_ref().map(|prompt| prompt.mode)
    }

    /// Whether it is a shell line that the skill's author wrote down as a case.
    pub fn is_declared_script(&self) -> bool {
        self.origin == Origin::Declared && self.prompt.is_none()
    }

    /// Whether the skill's author chose every command that it runs.
    pub fn is_authors_own(&self) -> bool {
        self.origin == Origin::Declared && self.mode().is_none_or(|mode| !mode.needs_model())
    }

    /// Where the packages that it lacks would come from.
    pub fn ecosystem(&self, skill: &Skill) -> Ecosystem {
        self.script.as_ref().and_then(|script| skill.script(script)?.ecosystem()).unwrap_or(Ecosystem::Python)
    }
}

/// Gives each case an id that ends with its number.
fn numbered(cases: impl IntoIterator<Item = Case>) -> Vec<Case> {
    let with_number = |(case, number): (Case, usize)| Case {
        id: format!("{}:{number}", case.id),
        former_id: case.former_id.as_ref().map(|former| format!("{former}:{number}")),
        ..case
    };
    cases.into_iter().zip(1..).map(with_number).collect()
}

fn asks_for_help(word: &crate::parse::command::Word) -> bool {
    matches!(word.text.as_str(), "--help" | "-h")
}

fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./=:,+@%".contains(c));
    if is_plain { word.into() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}
