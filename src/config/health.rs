//! `health.toml`: the cases that a skill's author declares.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::toml_file::{self, Invalid};
use crate::model::Tier;

pub const FILE: &str = "health.toml";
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
    #[serde(rename = "case")]
    pub cases: Vec<DeclaredCase>,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredCase {
    pub id: String,
    pub tier: Option<Tier>,
    pub run: String,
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
    pub files: Vec<String>,
    pub select: Vec<String>,
    pub json_schema: Option<String>,
    pub requests: Vec<ExpectedRequest>,
    /// For `profile test`: a stdout that the case must accept, and one that it must reject.
    pub good: Option<String>,
    pub bad: Option<String>,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedRequest {
    /// The start of the URL.
    pub url: String,
    pub method: Option<String>,
    pub body_contains: Option<String>,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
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

/// The `id = "…"` of a case as `source` spells it; "" where it has none.
pub fn written_id<'s>(source: &'s str, id: &str) -> &'s str {
    let mut all = crate::parse::pattern!(r#"\bid *= *(?:"([^"\n]*)"|'([^'\n]*)')"#).captures_iter(source);
    all.find(|found| found.get(1).or(found.get(2)).is_some_and(|own| own.as_str() == id))
        .map_or("", |found| found.get_match().as_str())
}

impl Health {
    pub fn parse(source: &str) -> Result<Self, Invalid> {
        let health: Self = toml_file::parse(source)?;
        health.validate(source).map(|()| health)
    }

    /// Checks what the types cannot. `source` is the text that this was read from.
    pub fn validate(&self, source: &str) -> Result<(), Invalid> {
        let refuse = |needle: &str, message: String, remedy: &str| Err(Invalid::near(source, needle, message, remedy));
        let timeouts = self.cases.iter().flat_map(|case| [case.timeout, case.cold_timeout]);
        for seconds in timeouts.chain([self.timeout, self.cold_timeout]).flatten() {
            if !(seconds > 0.0 && seconds <= LONGEST_TIMEOUT) {
                let message = format!("a timeout of {seconds} seconds is out of range");
                return refuse(&format!("timeout = {seconds}"), message, "Give more than 0 and at most 86400.");
            }
        }
        for text in &self.optional_requirements {
            if text.trim().is_empty() || text.contains("://") {
                return refuse(
                    text,
                    format!("`{text}` is not a package"),
                    "Give a name, with a version bound if you like.",
                );
            }
        }
        let overrides = self.cases.iter().flat_map(|case| &case.env_overrides).chain(&self.env_overrides);
        for (name, value) in overrides {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                return refuse(name, format!("`{name}` cannot be set as a variable"), "Use letters, digits and `_`.");
            }
        }
        for (index, case) in self.cases.iter().enumerate() {
            let (place, id) = (written_id(source, &case.id), format!("`{}`", case.id));
            if case.id.trim().is_empty() || self.cases[..index].iter().any(|earlier| earlier.id == case.id) {
                return refuse(
                    place,
                    format!("the case id {id} is empty or taken"),
                    "Give each case an id of its own.",
                );
            }
            if case.run.trim().is_empty() || case.run.contains('\0') {
                return refuse(place, format!("the case {id} has no usable `run`"), "Give it a shell line.");
            }
            if let Some(selector) = case.expect.select.iter().find(|text| scraper::Selector::parse(text).is_err()) {
                return refuse(
                    selector,
                    format!("`{selector}` is not a CSS selector"),
                    "Write one such as `svg rect`.",
                );
            }
            for mock in &case.mocks {
                if !url::Url::parse(&mock.url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
                    return refuse(
                        &mock.url,
                        format!("`{}` is not a web address", mock.url),
                        "Start it with https://.",
                    );
                }
                if !(200..600).contains(&mock.status.unwrap_or(200)) || !(0.0..=LONGEST_TIMEOUT).contains(&mock.delay) {
                    let message = format!("the mock of {} has a status or delay out of range", mock.url);
                    return refuse(&mock.url, message, "Give a status from 200 to 599, and a delay in seconds.");
                }
            }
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
        self.tags.extend(above.tags);
        self.optional_requirements.extend(above.optional_requirements);
        self.env_overrides.extend(above.env_overrides);
        self.cases.retain(|own| above.cases.iter().all(|case| case.id != own.id));
        self.cases.extend(above.cases);
    }
}
