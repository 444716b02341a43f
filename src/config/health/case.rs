//! `[[case]]`: its keys, and which of them go together.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{DeclaredStep, Expect, Mock, SetUpFile, StandIn};
use super::{validate_each, validate_overrides, validate_repeats, validate_timeouts};
use crate::config::prompt::Reply;
use crate::config::toml_file::{Invalid, Place};
use crate::model::Tier;

const MAX_FILES: usize = 200;
const MAX_STEPS: usize = 20;
const MAX_STAND_INS: usize = 50;

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredCase {
    pub id: String,
    pub tier: Option<Tier>,
    /// Empty for a case with a `prompt`.
    #[serde(default)]
    pub run: String,
    pub prompt: Option<String>,
    #[serde(default, rename = "reply")]
    pub replies: Vec<Reply>,
    /// Bundled files that the prompt speaks of, which the agent gets also where the skill is taken away.
    #[serde(default)]
    pub inputs: Vec<String>,
    pub runs: Option<usize>,
    pub threshold: Option<f64>,
    pub stdin: Option<String>,
    pub profile: Option<String>,
    pub cold_timeout: Option<f64>,
    pub timeout: Option<f64>,
    #[serde(default)]
    pub env_overrides: BTreeMap<String, String>,
    #[serde(default)]
    pub expect: Expect,
    #[serde(default, rename = "mock")]
    pub mocks: Vec<Mock>,
    // A key that 0.1.0 lacked is left out where it is empty, so that the digest of older settings stays.
    #[serde(default, rename = "file", skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<SetUpFile>,
    #[serde(default, rename = "stand_in", skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<StandIn>,
    #[serde(default, rename = "step", skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<DeclaredStep>,
}

impl DeclaredCase {
    /// The shell lines of its steps, then its own.
    pub fn commands(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.steps.iter().map(|step| step.run.as_str()).chain([self.run.as_str()])
    }

    pub(super) fn validate(&self, table: Place) -> Result<(), Invalid> {
        validate_timeouts(table, self.timeout, self.cold_timeout)?;
        validate_repeats(table, self.runs, self.threshold)?;
        validate_overrides(table, &self.env_overrides)?;
        if let Some((flaw, remedy)) = self.flaw() {
            return Err(table.key("id").invalid(format!("the case `{}` {flaw}", self.id), remedy));
        }
        self.expect.validate(table.key("expect"))?;
        validate_each((table, "mock"), &self.mocks, usize::MAX, Mock::validate)?;
        validate_each((table, "file"), &self.files, MAX_FILES, SetUpFile::validate)?;
        validate_each((table, "step"), &self.steps, MAX_STEPS, DeclaredStep::validate)?;
        validate_each((table, "stand_in"), &self.stand_ins, MAX_STAND_INS, StandIn::validate)?;
        let (mut paths, mut calls) = (HashSet::new(), HashSet::new());
        if let Some(index) = self.files.iter().position(|file| !paths.insert(file.target())) {
            let message = format!("the file `{}` is set up twice", self.files[index].path);
            return Err(table.key("file").item(index).key("path").invalid(message, "Keep one of them."));
        }
        if let Some(index) = self.stand_ins.iter().position(|it| !calls.insert((&it.program, &it.args))) {
            let message = format!("`{}` has two stand-ins for the same arguments", self.stand_ins[index].program);
            let place = table.key("stand_in").item(index).key("program");
            return Err(place.invalid(message, "Keep one of them, or give each its own `args`."));
        }
        Ok(())
    }

    /// Keys that do not go together, and the remedy.
    fn flaw(&self) -> Option<(String, &'static str)> {
        let (expect, flaw) = (&self.expect, |flaw: &str, remedy| Some((flaw.into(), remedy)));
        let for_prompts = [
            ("reply", !self.replies.is_empty()),
            ("inputs", !self.inputs.is_empty()),
            ("runs", self.runs.is_some()),
            ("threshold", self.threshold.is_some()),
            ("expect.judge", !expect.judge.is_empty()),
            ("expect.calls", !expect.calls.is_empty()),
            ("expect.loads", expect.loads.is_some()),
        ];
        let text = self.prompt.as_ref().unwrap_or(&self.run);
        match &self.prompt {
            Some(_) if !self.run.is_empty() => flaw("has both `run` and `prompt`", "Keep one of them."),
            _ if text.trim().is_empty() || text.contains('\0') => flaw(
                "has no usable `run` or `prompt`",
                "Set `run` to a shell command, or `prompt` to a request for an agent.",
            ),
            None => flaw(
                &format!("has `{}`, which needs a `prompt`", for_prompts.iter().find(|(_, given)| *given)?.0),
                "Remove it, or give a `prompt` in place of `run`.",
            ),
            Some(_) if self.stdin.is_some() || expect.exit != 0 => {
                flaw("is a prompt, so it cannot have `stdin` or `exit`", "Remove that key.")
            }
            Some(_) if !self.steps.is_empty() || !expect.stderr.is_empty() => {
                flaw("is a prompt, so it cannot have `step` or `expect.stderr`", "Remove that key.")
            }
            Some(_) if !self.replies.is_empty() && (!expect.judge.is_empty() || expect.loads.is_some()) => flaw(
                "has fixed replies in place of a model, so `judge` and `loads` would prove nothing",
                "Remove those keys, or remove the replies.",
            ),
            Some(_) if expect.loads == Some(false) && (expect.has_typed_checks() || !expect.judge.is_empty()) => flaw(
                "expects the skill not to load, so checks on the answer would say nothing about the skill",
                "Keep `loads = false` as its only expectation.",
            ),
            Some(_) => self.replies.iter().zip(1..).find_map(|(reply, number)| {
                let (flaw, remedy) = reply.flaw(number == self.replies.len())?;
                Some((format!("has a reply, number {number}, that {flaw}"), remedy))
            }),
        }
    }
}
