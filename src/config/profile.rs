//! Output profiles: those in `profiles/`, and the user's own.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;

use super::toml_file::{reword, suggest};
use crate::model::words;

pub const DEFAULT: &str = crate::model::DEFAULT_PROFILE;

const SHIPPED: &[(&str, &str)] = &[
    ("code", include_str!("../../profiles/code.toml")),
    ("generic", include_str!("../../profiles/generic.toml")),
    ("html", include_str!("../../profiles/html.toml")),
    ("image", include_str!("../../profiles/image.toml")),
    ("json", include_str!("../../profiles/json.toml")),
    ("markdown-report", include_str!("../../profiles/markdown-report.toml")),
    ("mermaid", include_str!("../../profiles/mermaid.toml")),
    ("story", include_str!("../../profiles/story.toml")),
    ("svg", include_str!("../../profiles/svg.toml")),
];

words! {
    Structure {
        Code = "code",
        Html = "html",
        Image = "image",
        Json = "json",
        Markdown = "markdown",
        Mermaid = "mermaid",
        Svg = "svg",
    }
}

/// A part that the output must have, known by any one of its words.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    pub name: String,
    pub any: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    #[serde(skip)]
    pub name: String,
    pub description: String,
    pub max_bytes: usize,
    error_reports: Vec<String>,
    /// What makes a whole output an error report.
    #[serde(skip)]
    pub error_patterns: Vec<Regex>,
    pub structure: Option<Structure>,
    #[serde(default, rename = "section")]
    pub sections: Vec<Section>,
    #[serde(default)]
    pub select: Vec<String>,
    #[serde(default)]
    pub contains: Vec<String>,
    #[serde(default)]
    pub not_contains: Vec<String>,
    /// Turns on strict mode.
    pub json_schema: Option<serde_json::Value>,
    /// What is wrong with it by its own samples, once that has been asked.
    #[serde(skip)]
    pub flaw: std::sync::OnceLock<Option<String>>,
    /// An output that it must accept.
    pub good: Option<String>,
    /// One that it must reject.
    pub bad: Option<String>,
}

/// Every profile by name; one that cannot be read is kept as its error.
pub struct Profiles(BTreeMap<String, Result<Profile, String>>);

type Definitions = BTreeMap<String, toml::Value>;

pub fn names(own: &Definitions) -> impl Iterator<Item = &str> + Clone {
    SHIPPED.iter().map(|(name, _)| *name).filter(|name| !own.contains_key(*name)).chain(own.keys().map(String::as_str))
}

impl Profiles {
    pub fn new(own: &Definitions) -> Self {
        Self(names(own).map(|name| (name.to_owned(), build(name, own))).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Result<Profile, String>> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Result<Profile, String>)> {
        self.0.iter()
    }
}

fn build(name: &str, own: &Definitions) -> Result<Profile, String> {
    let mut profile: Profile = flatten(name, own, 0)?.try_into().map_err(|error: toml::de::Error| {
        let (message, remedy) = reword(error.message());
        format!("{message}. {remedy}")
    })?;
    profile.name = name.into();
    let patterns = profile
        .error_reports
        .iter()
        .map(|text| Regex::new(text).map_err(|_| format!("`{text}` is not a valid regular expression")));
    profile.error_patterns = patterns.collect::<Result<_, _>>()?;
    match profile.select.iter().find(|text| scraper::Selector::parse(text).is_err()) {
        Some(selector) => Err(format!("`{selector}` is not a CSS selector")),
        None => Ok(profile),
    }
}

/// A profile's keys laid over those of the one that it extends. A user's profile extends its shipped namesake.
fn flatten(name: &str, own: &Definitions, depth: usize) -> Result<toml::Table, String> {
    let shipped = SHIPPED.iter().find(|(known, _)| *known == name).map(|(_, source)| *source);
    let mut table = match (own.get(name), shipped) {
        _ if depth > 16 => return Err("the profiles name each other in `extends`, in a loop".into()),
        (Some(toml::Value::Table(table)), _) => table.clone(),
        (Some(other), _) => return Err(other.as_str().unwrap_or("a profile must be a table").into()),
        (None, Some(source)) => super::embedded(source),
        (None, None) => {
            return Err(format!("it extends `{name}`, which does not exist. {}", suggest(name, names(own))));
        }
    };
    let extends = table.remove("extends");
    let mut base = match extends.as_ref().and_then(toml::Value::as_str).filter(|base| *base != name) {
        Some(base) => flatten(base, own, depth + 1)?,
        None if own.contains_key(name) && shipped.is_some() => flatten(name, &Definitions::new(), depth + 1)?,
        None if name == DEFAULT => return Ok(table),
        None => flatten(DEFAULT, own, depth + 1)?,
    };
    base.retain(|key, _| key != "good" && key != "bad");
    for (key, value) in table {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Array(inherited)), toml::Value::Array(more)) => inherited.extend(more),
            (_, value) => _ = base.insert(key, value),
        }
    }
    Ok(base)
}
