//! A drafted case as TOML, with the inputs that do not fit into it.

use toml::Value;

use super::NewFile;
use crate::cases::Case;
use crate::config::health::{Expect, SetUpFile};
use crate::model::say;
use crate::parse::path;
use crate::skill::Skill;

const FOLDER: &str = "health-files";
const MAX_INLINE_BYTES: usize = 2000;
/// A run that takes longer gets timeouts of its own, with room for a slower machine.
const SLOW_SECONDS: f64 = 5.0;

pub struct Draft {
    /// The derived case as it ran, with its new id and its expectations.
    pub case: Case,
    pub seconds: f64,
    pub does_work: bool,
}

/// The inputs that are kept as files.
pub struct SampleFiles<'s> {
    skill: &'s Skill,
    pub files: Vec<NewFile>,
}

impl<'s> SampleFiles<'s> {
    pub fn new(skill: &'s Skill) -> Self {
        Self { skill, files: Vec::new() }
    }

    /// The path of a file with this content: a bundled one, one that is kept already, or a new one.
    fn keep(&mut self, file: &str, content: &[u8]) -> String {
        let mut same_type = self.skill.files.own().filter(|own| path::extension(own) == path::extension(file));
        let is_same = |own: &&str| self.skill.case_file(own, SetUpFile::MAX_BYTES).is_ok_and(|own| own == content);
        let kept = self.files.iter().find(|(_, kept)| kept == content).map(|(name, _)| name.as_str());
        if let Some(known) = kept.or_else(|| same_type.find(is_same)) {
            return known.into();
        }
        // Under its own name, a sample of a script, a manifest or a SKILL.md would count as part of the skill.
        let ending = if as_text(content).is_some() { ".sample" } else { "" };
        let name = path::file_name(file).trim_start_matches('.');
        let numbered = (2..).map(|number| format!("{FOLDER}/{number}-{name}{ending}"));
        let is_free =
            |name: &String| self.skill.files.get(name).is_none() && self.files.iter().all(|(kept, _)| kept != name);
        let name = std::iter::once(format!("{FOLDER}/{name}{ending}")).chain(numbered).find(is_free);
        self.files.push_mut((name.unwrap_or_default(), content.into())).0.clone()
    }
}

fn as_text(content: &[u8]) -> Option<&str> {
    std::str::from_utf8(content).ok().filter(|text| !text.contains('\0'))
}

/// Writes a key, unless its value is empty.
fn key(out: &mut String, name: &str, value: impl Into<Value>) {
    match value.into() {
        Value::String(text) if text.is_empty() => {}
        Value::Integer(0) => {}
        Value::Array(items) if items.is_empty() => {}
        Value::Array(items) if Value::Array(items.clone()).to_string().len() > 90 => {
            say!(out, "{name} = [\n{}]", items.iter().map(|item| format!("    {item},\n")).collect::<String>());
        }
        Value::Table(table) if table.is_empty() => {}
        value => say!(out, "{name} = {value}"),
    }
}

fn tables(items: &[impl serde::Serialize]) -> Vec<Value> {
    items.iter().filter_map(|item| Value::try_from(item).ok()).collect()
}

fn expectations(out: &mut String, expect: &Expect) {
    key(out, "exit", expect.exit);
    key(out, "contains", expect.contains.clone());
    key(out, "matches", expect.matches.clone());
    key(out, "stderr.contains", expect.stderr.contains.clone());
    key(out, "stderr.matches", expect.stderr.matches.clone());
    key(out, "writes", tables(&expect.writes));
    key(out, "requests", tables(&expect.requests));
}

impl Draft {
    pub fn expects_the_same(&self, other: &Self) -> bool {
        Value::try_from(&self.case.expect).ok() == Value::try_from(&other.case.expect).ok()
    }

    pub fn text(&self, samples: &mut SampleFiles) -> String {
        let (case, mut out) = (&self.case, String::from("\n"));
        if !self.does_work {
            say!(out, "# This proves only that the script starts. Give it something to work on.");
        }
        say!(out, "[[case]]");
        key(&mut out, "id", case.id.as_str());
        key(&mut out, "run", case.command.as_str());
        key(&mut out, "stdin", &*String::from_utf8_lossy(&case.stdin));
        if self.seconds > SLOW_SECONDS {
            key(&mut out, "cold_timeout", (self.seconds * 12.0).ceil() as i64);
            key(&mut out, "timeout", (self.seconds * 3.0).ceil() as i64);
        }
        key(&mut out, "env_overrides", case.dummies.clone());
        say!(out, "\n[case.expect]");
        expectations(&mut out, &case.expect);
        for (file, content) in &case.files {
            say!(out, "\n[[case.file]]");
            key(&mut out, "path", file.as_str());
            match as_text(content).filter(|text| text.len() <= MAX_INLINE_BYTES) {
                _ if file.ends_with('/') => {}
                Some(text) => say!(out, "content = {}", Value::from(text)),
                None => key(&mut out, "from", samples.keep(file, content)),
            }
        }
        for line in &case.setup {
            say!(out, "\n[[case.step]]");
            key(&mut out, "run", line.as_str());
        }
        self.substitutes(&mut out);
        out
    }

    fn substitutes(&self, out: &mut String) {
        for mock in &self.case.mocks {
            say!(out, "\n[[case.mock]]");
            key(out, "url", mock.url.as_str());
            key(out, "method", mock.method.clone().unwrap_or_default());
            key(out, "status", i64::from(mock.status.unwrap_or_default()));
            key(out, "headers", mock.headers.clone());
            key(out, "body", mock.body.as_str());
        }
        for stand_in in &self.case.stand_ins {
            say!(out, "\n[[case.stand_in]]");
            key(out, "program", stand_in.program.as_str());
            key(out, "args", stand_in.args.clone());
            key(out, "run", stand_in.prelude.as_str());
            key(out, "stdout", stand_in.stdout.as_str());
            key(out, "stderr", stand_in.stderr.as_str());
            key(out, "exit", stand_in.exit);
        }
    }
}
