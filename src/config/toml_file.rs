//! Reads a user's TOML, with errors that give the place and the remedy.

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::parse::{pattern, text};

/// With more names than this to choose from, only the nearest are listed.
const MAX_LISTED: usize = 16;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{line}:{column}: {message}. {remedy}")]
pub struct Invalid {
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub remedy: String,
}

impl Invalid {
    pub fn whole_file(message: String, remedy: &str) -> Self {
        Self { line: 1, column: 1, message, remedy: remedy.into() }
    }

    fn at(source: &str, offset: usize, message: String, remedy: String) -> Self {
        Self { line: text::line_at(source, offset), column: text::column_at(source, offset), message, remedy }
    }
}

/// A TOML text with the place of each key, for faults that show only after it was read.
pub struct Document<'s> {
    source: &'s str,
    root: Option<DeValue<'s>>,
}

impl<'s> Document<'s> {
    pub fn of(source: &'s str) -> Self {
        Self { source, root: DeTable::parse(source).ok().map(|root| DeValue::Table(root.into_inner())) }
    }

    pub fn top(&self) -> Place<'_> {
        Place { source: self.source, value: self.root.as_ref(), offset: 0 }
    }
}

/// A key, or an item of a list. A step to one that is not written stays at the last that is.
#[derive(Clone, Copy)]
pub struct Place<'d> {
    source: &'d str,
    value: Option<&'d DeValue<'d>>,
    offset: usize,
}

impl Place<'_> {
    pub fn key(self, name: &str) -> Self {
        match self.value.and_then(DeValue::as_table).and_then(|table| table.get_key_value(name)) {
            Some((key, value)) => Self { value: Some(value.get_ref()), offset: key.span().start, ..self },
            None => Self { value: None, ..self },
        }
    }

    pub fn item(self, index: usize) -> Self {
        match self.value.and_then(|list| list.get(index)) {
            Some(item) => Self { value: Some(item.get_ref()), offset: item.span().start, ..self },
            None => Self { value: None, ..self },
        }
    }

    /// The first item of a list that `is_it` picks.
    pub fn find(self, is_it: impl Fn(Self) -> bool) -> Self {
        let count = self.value.and_then(DeValue::as_array).map_or(0, |list| list.len());
        (0..count).map(|index| self.item(index)).find(|item| is_it(*item)).unwrap_or(Self { value: None, ..self })
    }

    /// The item of a list that is this text.
    pub fn text(self, text: &str) -> Self {
        self.find(|item| item.is(text))
    }

    pub fn is(self, text: &str) -> bool {
        self.value.and_then(DeValue::as_str) == Some(text)
    }

    /// `None` where it is not written.
    pub fn line(self) -> Option<u32> {
        self.value.map(|_| text::line_at(self.source, self.offset))
    }

    pub fn invalid(self, message: impl Into<String>, remedy: impl Into<String>) -> Invalid {
        Invalid::at(self.source, self.offset, message.into(), remedy.into())
    }
}

pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T, Invalid> {
    toml::from_str(source).map_err(|error| {
        let (message, remedy) = reword(error.message());
        Invalid::at(source, error.span().map_or(0, |span| span.start), message, remedy)
    })
}

/// Reads a file that skillpulse wrote, whose `format` is at most `known`.
pub fn read_versioned<T: DeserializeOwned>(path: &std::path::Path, known: u32) -> Result<T, super::ConfigError> {
    let source = super::library::read(path)?;
    let format = source.parse::<toml::Table>().ok().and_then(|table| table.get("format")?.as_integer());
    let read = match format.filter(|found| *found > known.into()) {
        Some(found) => {
            let message = format!("the file has format {found}, which is too new for this version of skillpulse");
            Err(Document::of(&source).top().key("format").invalid(message, "Upgrade skillpulse."))
        }
        None => parse(&source),
    };
    read.map_err(|source| super::ConfigError::Invalid { path: path.into(), source })
}

/// Turns serde's wording into a message and a remedy.
pub fn reword(message: &str) -> (String, String) {
    let quoted: Vec<_> = pattern!("`([^`]*)`").captures_iter(message).map(|found| found.extract::<1>().1[0]).collect();
    match &quoted[..] {
        [wrong, known @ ..] if message.starts_with("unknown ") => {
            let kind = if message.starts_with("unknown field") { "key" } else { "value" };
            (format!("unknown {kind} `{wrong}`"), suggest(wrong, known.iter().copied()))
        }
        [key] if message.starts_with("missing field") => (format!("the key `{key}` is missing"), "Add it here.".into()),
        _ if message.starts_with("invalid type") => {
            let plain = message.replace("f64", "a number").replace("a sequence", "a list").replace("a map", "a table");
            (
                pattern!(r"\b[iu](8|16|32|64)\b").replace(&plain, "a whole number").into(),
                "Give a value of the expected type.".into(),
            )
        }
        _ => (message.trim().into(), "Correct the TOML at this place.".into()),
    }
}

pub fn suggest<'a>(wrong: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match text::nearest(wrong, known.clone()) {
        Some(right) => format!("Did you mean `{right}`?"),
        None => {
            let mut names: Vec<_> = known.collect();
            if names.len() > MAX_LISTED {
                names.sort_by_cached_key(|name| strsim::damerau_levenshtein(wrong, name));
                names.dedup();
                return format!("The closest names are: {}.", names[..names.len().min(5)].join(", "));
            }
            if names.is_empty() {
                "There are none to choose from.".into()
            } else {
                format!("Use one of: {}.", names.join(", "))
            }
        }
    }
}
