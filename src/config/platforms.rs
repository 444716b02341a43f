//! `rules/platforms.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer};

use crate::model::Platform;

fn pattern<'de, D: Deserializer<'de>>(source: D) -> Result<Regex, D::Error> {
    RegexBuilder::new(&String::deserialize(source)?).multi_line(true).build().map_err(serde::de::Error::custom)
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signs {
    #[serde(deserialize_with = "pattern")]
    pub linux: Regex,
    #[serde(deserialize_with = "pattern")]
    pub macos: Regex,
    #[serde(deserialize_with = "pattern")]
    pub either: Regex,
    #[serde(deserialize_with = "pattern")]
    pub new_bash: Regex,
    #[serde(deserialize_with = "pattern")]
    pub device: Regex,
    #[serde(deserialize_with = "pattern")]
    pub gnu_tools: Regex,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flag {
    pub program: String,
    pub only: Platform,
    pub shown: String,
    #[serde(deserialize_with = "pattern")]
    pub pattern: Regex,
    pub instead: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Syntax {
    pub shown: String,
    #[serde(deserialize_with = "pattern")]
    pub pattern: Regex,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Differences {
    pub signs: Signs,
    pub flag: Vec<Flag>,
    pub syntax: Vec<Syntax>,
    /// By the minor version of Python 3.
    pub library: BTreeMap<u8, Vec<String>>,
}

pub fn get() -> &'static Differences {
    static ALL: LazyLock<Differences> = LazyLock::new(|| super::embedded(include_str!("../../rules/platforms.toml")));
    &ALL
}
