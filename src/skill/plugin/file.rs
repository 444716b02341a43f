//! One file of a plugin's settings, and what is wrong in it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::model::Severity;
use crate::parse::text::{self, Saved};
use crate::parse::{json, pattern};
use crate::skill::place::Place;
use crate::skill::read_text;

/// What a flaw does to an install.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    RefusesMarketplace,
    Refuses,
    LoadsNothing,
    LeavesOut,
    Harmless,
}

#[derive(Debug, Clone)]
pub struct Flaw {
    pub rule: &'static str,
    pub effect: Effect,
    pub severity: Severity,
    pub file: Arc<File>,
    pub line: u32,
    pub subject: String,
    /// What is so. Its effect is said apart, with the hosts that it has it on.
    pub fact: String,
    pub remedy: Option<String>,
}

impl Flaw {
    pub fn remedy(self, remedy: impl Into<Option<String>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    pub fn at(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}

#[derive(Debug)]
pub struct File {
    /// The plugin, marketplace or skill that holds it.
    pub folder: PathBuf,
    /// Its path from there.
    pub name: String,
    pub text: String,
    /// Null where it cannot be read.
    pub value: Value,
    pub has_bom: bool,
    /// The line at which reading failed, and why.
    pub error: Option<(u32, String)>,
    places: OnceLock<json::Places>,
}

fn parsed(text: &str, saved: Saved) -> Result<Value, (u32, String)> {
    if saved == Saved::Utf16 {
        return Err((1, "is saved as UTF-16".into()));
    }
    match serde_json::from_str(text) {
        Ok(value @ Value::Object(_)) => Ok(value),
        Ok(_) => Err((1, "holds no JSON object".into())),
        Err(error) => Err((error.line().max(1) as u32, format!("is not JSON: {error}"))),
    }
}

impl File {
    /// `None` where there is no such file.
    pub fn read(folder: &Path, name: &str, place: &Place) -> Option<Arc<Self>> {
        let path = folder.join(name);
        path.symlink_metadata().ok()?;
        // A link could put any file of this machine into the report.
        let read = match place.holds(&path) {
            true => read_text(&path).map_err(|error| format!("cannot be read: {error}")),
            false => Err("is a link that leads nowhere or out of the library".into()),
        };
        let (text, saved) = read.clone().unwrap_or_default();
        let value = read.map_err(|reason| (1, reason)).and_then(|_| parsed(&text, saved));
        Some(Arc::new(Self {
            folder: folder.into(),
            name: name.into(),
            has_bom: saved == Saved::Utf8Bom,
            error: value.as_ref().err().cloned(),
            value: value.unwrap_or_default(),
            text,
            places: OnceLock::new(),
        }))
    }

    /// A skill's frontmatter, with the fields that its YAML gave.
    pub fn of_frontmatter(folder: &Path, name: &str, text: &str, value: Value) -> Arc<Self> {
        let (folder, name, text) = (folder.into(), name.into(), text.into());
        Arc::new(Self { folder, name, text, value, has_bom: false, error: None, places: OnceLock::new() })
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer)
    }

    pub fn text_at(&self, pointer: &str) -> Option<&str> {
        self.get(pointer)?.as_str()
    }

    /// The text at `pointer`, or each text of the list there, with its own pointer.
    pub fn texts_at(&self, pointer: &str) -> Vec<(String, &str)> {
        match self.get(pointer) {
            Some(Value::String(text)) => vec![(pointer.into(), text)],
            Some(Value::Array(items)) => {
                let numbered = items.iter().enumerate();
                numbered.filter_map(|(index, item)| Some((format!("{pointer}/{index}"), item.as_str()?))).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn line(&self, pointer: &str) -> u32 {
        if self.text.trim_start().starts_with('{') {
            return self.places.get_or_init(|| json::Places::of(&self.text)).line(pointer);
        }
        // YAML keeps no places, so this looks for the keys in turn, and then for the value's longest plain piece.
        let piece = self.text_at(pointer).and_then(|value| {
            pattern!(r"[\w./-]+").find_iter(value).map(|found| found.as_str()).max_by_key(|piece| piece.len())
        });
        let keys = pointer.split('/').filter(|key| !key.is_empty() && key.parse::<usize>().is_err());
        let marks = keys.map(|key| format!("{key}:")).chain(piece.map(String::from));
        text::line_at(&self.text, marks.fold(0, |from, mark| from + self.text[from..].find(&mark).unwrap_or(0)))
    }

    /// An error at `pointer`.
    pub fn flaw(
        self: &Arc<Self>,
        rule: &'static str,
        effect: Effect,
        pointer: &str,
        subject: &str,
        fact: String,
    ) -> Flaw {
        let (file, line, subject) = (self.clone(), self.line(pointer), subject.into());
        Flaw { rule, effect, severity: Severity::Error, file, line, subject, fact, remedy: None }
    }

    /// Why a host cannot read the file at all.
    pub fn unreadable(self: &Arc<Self>, rule: &'static str, effect: Effect, takes_bom: bool) -> Option<Flaw> {
        let bom = (self.has_bom && !takes_bom).then(|| (1, "starts with a byte-order mark (BOM)".to_owned()));
        let (line, reason) = self.error.clone().or(bom)?;
        let flaw = self.flaw(rule, effect, "", &self.name, format!("`{}` {reason}", self.name));
        let remedy = "Save it as plain JSON in UTF-8: no BOM, no comments, and no comma before a closing bracket.";
        Some(Flaw { line, ..flaw.remedy(remedy.to_owned()) })
    }
}
