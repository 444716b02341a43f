//! `rules/symptoms.toml`: what the text of a failed run suggests.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::model::shortened;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    Module,
    NodePackage,
    Script,
    ChangedApi,
    NewerPython,
    Usage,
    Refusal,
    Program,
    SystemPart,
    ForeignPackage,
    Absent,
    Device,
    Credential,
    Interactive,
    ReadOnly,
    Resources,
    Leftovers,
    Bug,
    ShellBug,
}

#[derive(Deserialize)]
struct Entry {
    kind: Symptom,
    pattern: String,
    sample: String,
}

#[derive(Debug, Clone)]
pub struct Sighting {
    /// The line that shows it.
    pub line: String,
    pub subject: String,
}

fn entries() -> &'static [(Entry, Regex)] {
    #[derive(Deserialize)]
    struct File {
        symptom: Vec<Entry>,
    }
    static ENTRIES: LazyLock<Vec<(Entry, Regex)>> = LazyLock::new(|| {
        let compile = |entry: Entry| {
            let pattern = Regex::new(&format!("(?m){}", entry.pattern)).expect("embedded patterns are valid");
            debug_assert!(pattern.is_match(&entry.sample), "{} misses its sample", entry.pattern);
            (entry, pattern)
        };
        super::embedded::<File>(include_str!("../../rules/symptoms.toml")).symptom.into_iter().map(compile).collect()
    });
    &ENTRIES
}

impl Symptom {
    /// Its last occurrence in `text`.
    pub fn find(self, text: &str) -> Option<Sighting> {
        let mut patterns = entries().iter().filter(|(entry, _)| entry.kind == self);
        let found = patterns.find_map(|(_, pattern)| pattern.captures_iter(text).last())?;
        let line = text[crate::parse::text::line_around(text, found.get_match().start())].trim_matches([' ', '│']);
        Some(Sighting {
            line: shortened(line, 300),
            subject: found.get(1).map_or("", |subject| subject.as_str()).into(),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_pattern_matches_its_sample() {
        for (entry, pattern) in super::entries() {
            assert!(pattern.is_match(&entry.sample), "{}", entry.pattern);
        }
    }
}
