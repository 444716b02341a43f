//! Where cases come from: `health.toml`, and what can be derived from a skill's scripts and documents.

pub mod boundary;
mod declared;
mod documented;
mod inputs;
mod launch;
mod office;
pub mod prompts;
mod samples;
mod startup;
pub mod sweep;
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use self::inputs::supply_line;
use self::prompts::Prompt;
use crate::blame::{Inputs, Judgement};
use crate::config::health::{Expect, Mock};
use crate::config::profile;
use crate::model::{Agent, CaseResult, Cause, Layers, Mode, Origin, Outcome, PromptResult, Scenario, Tier};
use crate::parse::manifest::Ecosystem;
use crate::skill::{Needs, Script, Skill};

const TIMEOUT: f64 = 15.0;

#[derive(Debug, Clone)]
pub struct Case {
    pub id: String,
    pub tier: Tier,
    pub origin: Origin,
    pub script: Option<String>,
    /// A shell line, started in the skill's copy; or the text of its prompt.
    pub command: String,
    pub prompt: Option<Prompt>,
    /// The script's arguments, where the command is no more than a launcher and these.
    pub arguments: Option<Vec<String>>,
    /// Earlier steps of the same block.
    pub setup: Vec<String>,
    /// The file and line that give the command.
    pub source: Option<(String, u32)>,
    pub stdin: Vec<u8>,
    /// Files to put into the skill's copy first.
    pub files: Vec<(String, Vec<u8>)>,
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
            tier: Tier::Extension,
            origin,
            script: script.map(|script| script.path.clone()),
            command,
            prompt: None,
            arguments: None,
            setup: Vec::new(),
            source: None,
            stdin: Vec::new(),
            files: Vec::new(),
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

    /// Its result where that is known without a run.
    pub fn decided(&self, outcome: Outcome, judgement: Judgement) -> CaseResult {
        let mut result = self.left_out("");
        result.conclude(outcome, judgement);
        result
    }

    /// Its result as long as it has not run.
    pub fn left_out(&self, reason: &str) -> CaseResult {
        CaseResult {
            id: self.id.clone(),
            tier: self.tier,
            origin: self.origin,
            script: self.script.clone(),
            command: self.command.clone(),
            file: self.source.as_ref().map(|(file, _)| file.clone()),
            line: self.source.as_ref().map(|(_, line)| *line),
            scenario: self.scenario.clone(),
            prompt: self.mode().map(|mode| PromptResult {
                mode,
                layers: Layers::default(),
                rate: None,
                threshold: None,
                skipped_checks: Vec::new(),
                lift: None,
            }),
            outcome: Outcome::Skipped,
            blame: None,
            cause: Some(Cause::LeftOut),
            evidence: Some(reason.into()),
            crash_site: None,
            made_up: self.made_up.clone(),
            supplied: self.files.clone(),
            setup: Vec::new(),
            runs: Vec::new(),
            control_runs: Vec::new(),
            output: None,
            host_folders: Vec::new(),
            packages: Vec::new(),
            installed: BTreeMap::new(),
            cached: false,
            variables: Vec::new(),
            unset_variables: Vec::new(),
            timeouts: None,
            structure: Vec::new(),
            notes: Vec::new(),
        }
    }
}

/// The derived cases of one script. They run in turn, since each builds on what the one before showed.
#[derive(Debug)]
pub struct Series {
    pub startup: Case,
    pub documented: Vec<Case>,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Declared cases, tests and prompts, which stand alone.
    pub single: Vec<Case>,
    pub series: Vec<Series>,
}

impl Plan {
    /// The declared, eval and startup cases: all that a scan which runs nothing lists.
    pub fn outline(skill: &Skill) -> Self {
        let series = skill
            .entry_points()
            .map(|script| Series { startup: startup::case(skill, script, Arc::default()), documented: Vec::new() });
        Self { single: [declared::cases(skill), prompts::from_evals(skill, false)].concat(), series: series.collect() }
    }

    /// Without an agent, prompts are only listed.
    pub fn full(skill: &Skill, agent: Option<Agent>) -> Self {
        let series = skill.entry_points().map(|script| {
            let needs = Arc::new(launch::needs(skill, &[script]));
            Series {
                documented: documented::cases(skill, script, &needs),
                startup: startup::case(skill, script, needs),
            }
        });
        let probe = agent.and_then(Agent::host).map(|_| prompts::host_probe(skill));
        let prompts = probe.into_iter().chain(prompts::from_evals(skill, agent.is_some()));
        Self {
            single: declared::cases(skill).into_iter().chain(tests::cases(skill)).chain(prompts).collect(),
            series: series.collect(),
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.single
            .iter()
            .chain(self.series.iter().flat_map(|series| std::iter::once(&series.startup).chain(&series.documented)))
    }

    /// The case with this id, among all that a scan could derive from these.
    pub fn find(&self, skill: &Skill, id: &str) -> Option<Case> {
        let mut all: Vec<_> = self.cases().cloned().collect();
        for series in &self.series {
            let Some(script) = series
                .startup
                .script
                .as_ref()
                .filter(|script| id.contains(*script))
                .and_then(|script| skill.script(script))
            else {
                continue;
            };
            let starts: Vec<_> =
                sweep::branches(skill, script, &series.startup).into_iter().flat_map(|branch| branch.starts).collect();
            let varied: Vec<_> = series
                .documented
                .iter()
                .chain(&starts)
                .flat_map(|base| sweep::variations(skill, script, base))
                .collect();
            all.extend(starts.into_iter().chain(varied));
        }
        let bases = all.iter().filter(|base| id.starts_with(&format!("boundary:{}:", base.id)));
        let at_boundary = bases.flat_map(|base| boundary::cases(skill, base)).find(|case| case.id == id);
        at_boundary.or_else(|| all.into_iter().find(|case| case.id == id))
    }

    /// A documented command of the case's script that ought to work.
    pub fn example_for(&self, case: &Case) -> Option<&Case> {
        let documented = self.series.iter().flat_map(|series| &series.documented);
        documented
            .filter(|example| example.script == case.script && !example.misfits)
            .min_by_key(|example| example.inputs)
    }
}

/// Gives each case an id that ends with its number.
fn numbered(cases: impl IntoIterator<Item = Case>) -> Vec<Case> {
    cases.into_iter().zip(1..).map(|(case, number)| Case { id: format!("{}:{number}", case.id), ..case }).collect()
}

fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./=:,+@%".contains(c));
    if is_plain { word.into() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}
