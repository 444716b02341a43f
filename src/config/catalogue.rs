//! `rules/<dimension>.toml`: what each rule is for, its thresholds and its word lists.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::model::{Dimension, RuleSummary, Severity};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    #[serde(skip, default = "first_dimension")]
    pub dimension: Dimension,
    /// The usual severity. A rule lowers it for an instance that it is less sure of.
    pub severity: Severity,
    pub title: String,
    pub why: String,
    pub remedy: String,
    #[serde(default)]
    limits: BTreeMap<String, usize>,
    #[serde(default)]
    words: BTreeMap<String, Words>,
    /// Files of a skill in a folder `demo` that the rule reports, by path.
    pub bad: BTreeMap<String, String>,
    /// The files that differ in one that it leaves alone.
    pub good: BTreeMap<String, String>,
}

fn first_dimension() -> Dimension {
    Dimension::Files
}

/// Words and phrases, separated by commas. A final `*` allows any ending.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Words {
    text: String,
    #[serde(skip)]
    pattern: OnceLock<Regex>,
    #[serde(skip)]
    list: OnceLock<Vec<String>>,
}

impl Words {
    pub fn list(&self) -> &[String] {
        self.list.get_or_init(|| self.text.split(',').map(|word| word.trim().to_owned()).collect())
    }

    pub fn has(&self, word: &str) -> bool {
        self.list().iter().any(|known| known.eq_ignore_ascii_case(word))
    }

    /// Whether one of the words stands in `text`, in any letter case.
    pub fn occur_in(&self, text: &str) -> bool {
        let edge = |c: Option<char>| if c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
        let pattern = self.pattern.get_or_init(|| {
            let alternatives = self.list().iter().map(|word| {
                let core = regex::escape(word.strip_suffix('*').unwrap_or(word));
                format!("{}{core}{}", edge(word.chars().next()), edge(word.chars().last()))
            });
            Regex::new(&alternatives.collect::<Vec<_>>().join("|")).expect("escaped words are a valid pattern")
        });
        pattern.is_match(&text.to_ascii_lowercase())
    }
}

impl Rule {
    pub fn limit(&self, name: &str) -> usize {
        self.limits[name]
    }

    pub fn words(&self, name: &str) -> &Words {
        &self.words[name]
    }

    pub fn summary(&self) -> RuleSummary {
        RuleSummary { title: self.title.clone(), why: self.why.clone(), remedy: self.remedy.clone() }
    }
}

pub fn all() -> &'static [Rule] {
    #[derive(Deserialize)]
    struct File {
        rule: Vec<Rule>,
    }
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
        let files = [
            (Dimension::Files, include_str!("../../rules/files.toml")),
            (Dimension::Metadata, include_str!("../../rules/metadata.toml")),
            (Dimension::Consistency, include_str!("../../rules/consistency.toml")),
            (Dimension::Context, include_str!("../../rules/context.toml")),
            (Dimension::Execution, include_str!("../../rules/execution.toml")),
            (Dimension::Output, include_str!("../../rules/output.toml")),
        ];
        let read = |(dimension, source)| {
            super::embedded::<File>(source).rule.into_iter().map(move |rule| Rule { dimension, ..rule })
        };
        files.into_iter().flat_map(read).collect()
    });
    &RULES
}

pub fn find(id: &str) -> Option<&'static Rule> {
    all().iter().find(|rule| rule.id == id)
}

/// A rule that the code names.
pub fn rule(id: &str) -> &'static Rule {
    find(id).unwrap_or_else(|| panic!("the rule `{id}` is not in the catalogue"))
}
