//! `health.toml`: the cases that a skill's author declares.

mod case;
mod expect;
mod mock;
mod set_up;
mod stand_in;

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::case::DeclaredCase;
pub use self::expect::{Expect, ExpectedFile, ExpectedRequest, ExpectedText};
pub use self::mock::{Mock, MockReply};
pub use self::set_up::{DeclaredStep, SetUpFile};
pub use self::stand_in::StandIn;
use super::prompt::{EvalSettings, MAX_RUNS};
use super::toml_file::{self, Document, Invalid, Place};
use crate::parse::path;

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

/// Where the case with this id is written.
pub fn place_of_case<'d>(top: Place<'d>, id: &str) -> Place<'d> {
    top.key("case").find(|case| case.key("id").is(id))
}

fn validate_timeouts(table: Place, timeout: Option<f64>, cold_timeout: Option<f64>) -> Result<(), Invalid> {
    for (key, seconds) in [("timeout", timeout), ("cold_timeout", cold_timeout)] {
        if let Some(seconds) = seconds.filter(|seconds| !(*seconds > 0.0 && *seconds <= LONGEST_TIMEOUT)) {
            let message = format!("a timeout of {seconds} seconds is out of range");
            return Err(table.key(key).invalid(message, "Give a number of seconds above 0 and at most 86400."));
        }
    }
    Ok(())
}

fn validate_repeats(table: Place, runs: Option<usize>, threshold: Option<f64>) -> Result<(), Invalid> {
    if let Some(runs) = runs.filter(|runs| !(1..=MAX_RUNS).contains(runs)) {
        return Err(table.key("runs").invalid(format!("`runs` is {runs}, which is out of range"), "Give 1 to 100."));
    }
    if let Some(share) = threshold.filter(|share| !(*share > 0.0 && *share <= 1.0)) {
        let message = format!("a threshold of {share} is out of range");
        return Err(table.key("threshold").invalid(message, "Give a fraction above 0 and at most 1."));
    }
    Ok(())
}

/// Checks a list of at most `most` tables.
fn validate_each<T>(
    (table, key): (Place, &str),
    items: &[T],
    most: usize,
    validate: impl Fn(&T, Place) -> Result<(), Invalid>,
) -> Result<(), Invalid> {
    if items.len() > most {
        let message = format!("there are {} `{key}` tables, which is too many", items.len());
        return Err(table.key(key).item(most).invalid(message, format!("Keep at most {most}.")));
    }
    items.iter().enumerate().try_for_each(|(index, item)| validate(item, table.key(key).item(index)))
}

/// Whether a path names something below the folder that it counts from.
fn stays_below(written: &str) -> bool {
    let folded = path::join("", written);
    !written.starts_with('/') && !written.contains(['\0', '\\']) && !folded.is_empty() && !path::leaves_root(&folded)
}

/// Checks a key that names a bundled file, in place of the text under another key.
fn validate_source(table: Place, (key, file): (&str, &Option<String>), text_key: &str) -> Result<(), Invalid> {
    match file {
        Some(_) if table.key(text_key).line().is_some() => {
            Err(table.key(key).invalid(format!("both `{text_key}` and `{key}` are given"), "Keep one of them."))
        }
        Some(file) if !stays_below(file) || file.starts_with("~/") => Err(table.key(key).invalid(
            format!("`{file}` is not a path inside the skill"),
            "Write it relative to the folder of SKILL.md, with `/` between its parts.",
        )),
        _ => Ok(()),
    }
}

fn validate_overrides(table: Place, overrides: &BTreeMap<String, String>) -> Result<(), Invalid> {
    for (name, value) in overrides {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            let message = format!("`{name}` cannot be used as the name of an environment variable");
            return Err(table.key("env_overrides").key(name).invalid(message, "Use letters, digits and `_`."));
        }
    }
    Ok(())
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
            let remedy = "Give a package name, with a version range if you like.";
            return Err(place.invalid(format!("`{text}` is not a package"), remedy));
        }
        let mut taken = HashSet::new();
        for (index, case) in self.cases.iter().enumerate() {
            let table = top.key("case").item(index);
            if case.id.trim().is_empty() || !taken.insert(&case.id) {
                let message = format!("the case id `{}` is empty or already in use", case.id);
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
