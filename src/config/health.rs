//! `health.toml`: the cases that a skill's author declares.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::prompt::{EvalSettings, ExpectedCall, MAX_RUNS, Reply};
use super::toml_file::{self, Document, Invalid, Place};
use crate::model::Tier;

pub const FILE: &str = "health.toml";
const COLD_TIMEOUT: f64 = 60.0;
const LONGEST_TIMEOUT: f64 = 86_400.0;

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Health {
    pub profile: Option<String>,
    pub tags: Vec<String>,
    pub cold_timeout: Option<f64>,
    pub timeout: Option<f64>,
    pub input_schema: Option<String>,
    pub optional_requirements: Vec<String>,
    pub env_overrides: BTreeMap<String, String>,
    pub evals: EvalSettings,
    #[serde(rename = "case")]
    pub cases: Vec<DeclaredCase>,
}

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
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub exit: i32,
    pub contains: Vec<String>,
    pub not_contains: Vec<String>,
    pub matches: Vec<String>,
    pub not_matches: Vec<String>,
    pub files: Vec<String>,
    pub writes: Vec<ExpectedFile>,
    pub select: Vec<String>,
    pub json_schema: Option<String>,
    pub requests: Vec<ExpectedRequest>,
    /// Points in prose, for the judge.
    pub judge: Vec<String>,
    pub calls: Vec<ExpectedCall>,
    /// False for a prompt that must not load the skill.
    pub loads: Option<bool>,
    /// For `profile test`: a stdout that the case must accept, and one that it must reject.
    pub good: Option<String>,
    pub bad: Option<String>,
}

impl Expect {
    /// Whether it asks anything of a run that takes no judge.
    pub fn has_typed_checks(&self) -> bool {
        let lists = [&self.contains, &self.not_contains, &self.matches, &self.not_matches, &self.files, &self.select];
        lists.iter().any(|list| !list.is_empty())
            || self.writes.len() + self.requests.len() + self.calls.len() > 0
            || self.json_schema.is_some()
    }
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedFile {
    /// A glob.
    pub path: String,
    pub contains: Option<String>,
}

impl ExpectedFile {
    pub fn is_at(&self, path: &str) -> bool {
        globset::Glob::new(self.path.trim_start_matches("./")).is_ok_and(|glob| glob.compile_matcher().is_match(path))
    }
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedRequest {
    /// The start of the URL.
    pub url: String,
    pub method: Option<String>,
    pub body_contains: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Mock {
    pub url: String,
    pub method: Option<String>,
    pub status: Option<u16>,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Seconds before the answer.
    #[serde(default)]
    pub delay: f64,
}

/// A program that prints what it is told to, in place of the real one.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct StandIn {
    pub program: String,
    pub stdout: String,
    pub stderr: String,
    pub exit: u8,
    /// Shell lines that a derived case's stand-in runs first.
    #[serde(skip)]
    pub prelude: String,
}

impl StandIn {
    /// The shell script that plays it.
    pub fn script(&self) -> String {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|text| shlex::try_quote(text).unwrap_or_default());
        format!("#!/bin/sh\n{}\nprintf %s {stdout}\nprintf %s {stderr} >&2\nexit {}\n", self.prelude, self.exit)
    }
}

/// Where the case with this id is written.
pub fn place_of_case<'d>(top: Place<'d>, id: &str) -> Place<'d> {
    top.key("case").find(|case| case.key("id").is(id))
}

fn validate_timeouts(table: Place, timeout: Option<f64>, cold_timeout: Option<f64>) -> Result<(), Invalid> {
    for (key, seconds) in [("timeout", timeout), ("cold_timeout", cold_timeout)] {
        if let Some(seconds) = seconds.filter(|seconds| !(*seconds > 0.0 && *seconds <= LONGEST_TIMEOUT)) {
            let message = format!("a timeout of {seconds} seconds is out of range");
            return Err(table.key(key).invalid(message, "Give more than 0 and at most 86400."));
        }
    }
    Ok(())
}

fn validate_repeats(table: Place, runs: Option<usize>, threshold: Option<f64>) -> Result<(), Invalid> {
    if let Some(runs) = runs.filter(|runs| !(1..=MAX_RUNS).contains(runs)) {
        return Err(table.key("runs").invalid(format!("{runs} runs are out of range"), "Give 1 to 100."));
    }
    if let Some(share) = threshold.filter(|share| !(*share > 0.0 && *share <= 1.0)) {
        let message = format!("a threshold of {share} is out of range");
        return Err(table.key("threshold").invalid(message, "Give a share above 0 and at most 1."));
    }
    Ok(())
}

fn validate_overrides(table: Place, overrides: &BTreeMap<String, String>) -> Result<(), Invalid> {
    for (name, value) in overrides {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            let message = format!("`{name}` cannot be set as a variable");
            return Err(table.key("env_overrides").key(name).invalid(message, "Use letters, digits and `_`."));
        }
    }
    Ok(())
}

impl Expect {
    fn validate(&self, table: Place) -> Result<(), Invalid> {
        for (key, patterns) in [("matches", &self.matches), ("not_matches", &self.not_matches)] {
            if let Some(source) = patterns.iter().find(|source| regex::Regex::new(source).is_err()) {
                let message = format!("`{source}` is not a regular expression");
                let remedy = "Escape its brackets; look-around is not supported.";
                return Err(table.key(key).text(source).invalid(message, remedy));
            }
        }
        if let Some(index) = self.writes.iter().position(|file| globset::Glob::new(&file.path).is_err()) {
            let message = format!("`{}` is not a glob", self.writes[index].path);
            return Err(table.key("writes").item(index).key("path").invalid(message, "Write one such as `out/*.md`."));
        }
        if let Some(selector) = self.select.iter().find(|text| scraper::Selector::parse(text).is_err()) {
            let message = format!("`{selector}` is not a CSS selector");
            return Err(table.key("select").text(selector).invalid(message, "Write one such as `svg rect`."));
        }
        Ok(())
    }
}

impl Mock {
    fn validate(&self, table: Place) -> Result<(), Invalid> {
        if !url::Url::parse(&self.url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            let message = format!("`{}` is not a web address", self.url);
            return Err(table.key("url").invalid(message, "Start it with https://."));
        }
        let in_range = [
            ("status", (200..600).contains(&self.status.unwrap_or(200))),
            ("delay", (0.0..=LONGEST_TIMEOUT).contains(&self.delay)),
        ];
        if let Some((key, _)) = in_range.iter().find(|(_, holds)| !holds) {
            let message = format!("the mock of {} has a {key} out of range", self.url);
            return Err(table.key(key).invalid(message, "Give a status from 200 to 599, and a delay in seconds."));
        }
        Ok(())
    }
}

impl DeclaredCase {
    fn validate(&self, table: Place) -> Result<(), Invalid> {
        validate_timeouts(table, self.timeout, self.cold_timeout)?;
        validate_repeats(table, self.runs, self.threshold)?;
        validate_overrides(table, &self.env_overrides)?;
        if let Some((flaw, remedy)) = self.flaw() {
            return Err(table.key("id").invalid(format!("the case `{}` {flaw}", self.id), remedy));
        }
        self.expect.validate(table.key("expect"))?;
        self.mocks.iter().enumerate().try_for_each(|(index, mock)| mock.validate(table.key("mock").item(index)))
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
            _ if text.trim().is_empty() || text.contains('\0') => {
                flaw("has no usable `run` or `prompt`", "Give it a shell line, or a prompt for an agent.")
            }
            None => flaw(
                &format!("has `{}`, which needs a `prompt`", for_prompts.iter().find(|(_, given)| *given)?.0),
                "Remove it, or give a `prompt` in place of `run`.",
            ),
            Some(_) if self.stdin.is_some() || expect.exit != 0 => {
                flaw("is a prompt, which has no `stdin` or `exit`", "Remove that key.")
            }
            Some(_) if !self.replies.is_empty() && (!expect.judge.is_empty() || expect.loads.is_some()) => {
                flaw("scripts the model, so `judge` and `loads` would prove nothing", "Remove them, or the replies.")
            }
            Some(_) if expect.loads == Some(false) && (expect.has_typed_checks() || !expect.judge.is_empty()) => flaw(
                "must not load the skill, so the answer is not the skill's",
                "Keep `loads = false` as its only expectation.",
            ),
            Some(_) => self.replies.iter().zip(1..).find_map(|(reply, number)| {
                let (flaw, remedy) = reply.flaw(number == self.replies.len())?;
                Some((format!("has a reply, number {number}, that {flaw}"), remedy))
            }),
        }
    }
}

impl Health {
    /// For a command's first run, unless its case says otherwise.
    pub fn command_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.cold_timeout.unwrap_or(COLD_TIMEOUT))
    }

    pub fn parse(source: &str) -> Result<Self, Invalid> {
        let health: Self = toml_file::parse(source)?;
        health.validate(Document::of(source).top()).map(|()| health)
    }

    /// Checks what the types cannot. `top` is the table that this was read from.
    pub fn validate(&self, top: Place) -> Result<(), Invalid> {
        validate_timeouts(top, self.timeout, self.cold_timeout)?;
        validate_repeats(top.key("evals"), self.evals.runs, self.evals.threshold)?;
        validate_overrides(top, &self.env_overrides)?;
        if let Some(text) =
            self.optional_requirements.iter().find(|text| text.trim().is_empty() || text.contains("://"))
        {
            let place = top.key("optional_requirements").text(text);
            let remedy = "Give a name, with a version bound if you like.";
            return Err(place.invalid(format!("`{text}` is not a package"), remedy));
        }
        let mut taken = HashSet::new();
        for (index, case) in self.cases.iter().enumerate() {
            let table = top.key("case").item(index);
            if case.id.trim().is_empty() || !taken.insert(&case.id) {
                let message = format!("the case id `{}` is empty or taken", case.id);
                return Err(table.key("id").invalid(message, "Give each case an id of its own."));
            }
            case.validate(table)?;
        }
        Ok(())
    }

    /// Lays a library's settings for this skill over the skill's own.
    pub fn overlay(&mut self, above: &Self) {
        let above = above.clone();
        self.profile = above.profile.or(self.profile.take());
        self.cold_timeout = above.cold_timeout.or(self.cold_timeout);
        self.timeout = above.timeout.or(self.timeout);
        self.input_schema = above.input_schema.or(self.input_schema.take());
        self.evals.core.extend(above.evals.core);
        self.evals.runs = above.evals.runs.or(self.evals.runs);
        self.evals.threshold = above.evals.threshold.or(self.evals.threshold);
        self.tags.extend(above.tags);
        self.optional_requirements.extend(above.optional_requirements);
        self.env_overrides.extend(above.env_overrides);
        self.cases.retain(|own| above.cases.iter().all(|case| case.id != own.id));
        self.cases.extend(above.cases);
    }
}
