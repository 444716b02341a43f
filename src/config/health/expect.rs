//! `expect`: what a command must produce.

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::config::prompt::ExpectedCall;
use crate::config::toml_file::{Invalid, Place};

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
    #[serde(deserialize_with = "only_a_table", skip_serializing_if = "ExpectedText::is_empty")]
    pub stderr: ExpectedText,
}

/// What a stream must hold, and must not.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectedText {
    pub contains: Vec<String>,
    pub not_contains: Vec<String>,
    pub matches: Vec<String>,
    pub not_matches: Vec<String>,
}

/// Serde would take a list as the fields in turn, and then ask for a list.
fn only_a_table<'de, D: Deserializer<'de>>(source: D) -> Result<ExpectedText, D::Error> {
    struct Table;
    impl<'de> Visitor<'de> for Table {
        type Value = ExpectedText;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a table such as { contains = [\"warning\"] }")
        }

        fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<ExpectedText, A::Error> {
            ExpectedText::deserialize(MapAccessDeserializer::new(table))
        }
    }
    source.deserialize_map(Table)
}

impl ExpectedText {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn asks_for_text(&self) -> bool {
        self.contains.len() + self.matches.len() > 0
    }
}

impl Expect {
    /// Whether it asks anything of a run that takes no judge.
    pub fn has_typed_checks(&self) -> bool {
        let lists = [&self.contains, &self.not_contains, &self.matches, &self.not_matches, &self.files, &self.select];
        lists.iter().any(|list| !list.is_empty())
            || self.writes.len() + self.requests.len() + self.calls.len() > 0
            || self.json_schema.is_some()
    }

    pub(super) fn validate(&self, table: Place) -> Result<(), Invalid> {
        for (place, patterns) in [
            (table.key("matches"), &self.matches),
            (table.key("not_matches"), &self.not_matches),
            (table.key("stderr").key("matches"), &self.stderr.matches),
            (table.key("stderr").key("not_matches"), &self.stderr.not_matches),
        ] {
            if let Some(source) = patterns.iter().find(|source| regex::Regex::new(source).is_err()) {
                let message = format!("`{source}` is not a valid regular expression");
                let remedy =
                    "Escape any bracket that is meant literally; look-ahead and look-behind are not supported.";
                return Err(place.text(source).invalid(message, remedy));
            }
        }
        if let Some(index) = self.writes.iter().position(|file| globset::Glob::new(&file.path).is_err()) {
            let message = format!("`{}` is not a valid file pattern", self.writes[index].path);
            return Err(table.key("writes").item(index).key("path").invalid(message, "Write one such as `out/*.md`."));
        }
        if let Some(selector) = self.select.iter().find(|text| scraper::Selector::parse(text).is_err()) {
            let message = format!("`{selector}` is not a CSS selector");
            return Err(table.key("select").text(selector).invalid(message, "Write one such as `svg rect`."));
        }
        Ok(())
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
