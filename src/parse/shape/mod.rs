//! What a script reads, and the shape that it expects: the keys, columns and types that its code uses.
//!
//! Python and JavaScript are brought into one small tree, which is then run on symbols instead of data. The result is
//! a guess. It chooses inputs, and is never evidence against a skill.

mod calls;
mod javascript;
mod methods;
mod operators;
mod python;
mod shell;
#[cfg(test)]
mod tests;
mod tree;
mod value;
mod walk;

use serde_json::Value as Json;

use crate::parse::script::{Language, MAX_SOURCE_BYTES};
use crate::parse::{STACK_BYTES, path, text};

/// In a path, stands for a part that is known only when the script runs.
pub const ANY: &str = "*";
/// Stands for the folder that holds the script.
pub const OWN_FOLDER: &str = "‹.›";

/// How a path or an address spells the value of an argument. A positional one that is read by hand is named by its
/// number, from 1.
pub fn argument_mark(name: &str) -> String {
    format!("‹{}›", name.trim_start_matches('-').replace(['-', '_'], "").to_lowercase())
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// A path, which may hold marks and `ANY`.
    File(String),
    Stdin,
    /// The text of the argument with this mark.
    Argument(String),
    Reply(String),
    Program(String),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It reads the source, in the format with this extension if that is known.
    Read(Option<&'static str>),
    Write,
    /// It lists the folder, or asks whether it is one.
    Folder,
    /// It asks whether anything is there.
    Test,
    /// It converts or compares an argument.
    Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Sliced, measured or searched, as both a text and a list can be.
    Sized,
    Flag,
    Text,
    Number,
    Date,
    List,
    Object,
}

#[derive(Debug, Clone, Default)]
pub struct Shape {
    pub kind: Option<Kind>,
    pub keys: Vec<(String, Shape)>,
    /// Each item of a list.
    pub item: Option<Box<Shape>>,
    /// Each value of an object whose keys are data.
    pub entry: Option<Box<Shape>>,
    /// Whether the code fails without this key.
    pub is_required: bool,
    /// Whether the code gives up when this is set.
    pub is_unwanted: bool,
    /// The constants that it is compared with or falls back on, likeliest first.
    pub examples: Vec<Json>,
    /// The numbers that it is ordered against.
    pub bounds: Vec<f64>,
}

/// One thing that a script does with one source. The shape of a table or of JSON lines is that of one row.
#[derive(Debug, Clone)]
pub struct Use {
    pub source: Source,
    pub access: Access,
    pub shape: Shape,
}

#[derive(Debug, Default)]
pub struct Flow {
    pub uses: Vec<Use>,
    /// The literals that the script itself calls samples.
    pub samples: Vec<Json>,
    /// The first variable that the script gives each argument, by the argument's mark.
    pub names: Vec<(String, String)>,
}

impl Shape {
    pub fn key(&self, name: &str) -> Option<&Self> {
        self.keys.iter().find(|(key, _)| key == name).map(|(_, shape)| shape)
    }

    fn parts(&self) -> impl Iterator<Item = &Self> {
        self.keys.iter().map(|(_, shape)| shape).chain(self.item.as_deref()).chain(self.entry.as_deref())
    }

    /// The number of keys, at any depth.
    pub fn size(&self) -> usize {
        self.keys.len() + self.parts().map(Self::size).sum::<usize>()
    }

    /// The first key with this name, at any depth.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.key(name).or_else(|| self.parts().find_map(|part| part.find(name)))
    }
}

/// Reads a script's path and source, then those of the modules that it imports.
pub fn analyse(language: Language, files: &[(&str, &str)]) -> Flow {
    let is_readable = |source: &str| source.len() <= MAX_SOURCE_BYTES && text::too_deep_at(source).is_none();
    let read = || {
        let readable = files.iter().filter(|(_, source)| is_readable(source));
        let modules = readable.map(|(file, source)| match language {
            Language::Python => (path::stem(file), python::lower(source)),
            _ => (path::stem(file), javascript::lower(file, source)),
        });
        walk::run(&modules.collect::<Vec<_>>(), language.is_node())
    };
    match files.first() {
        Some((_, source)) if language == Language::Shell => shell::read(source),
        // The caller may be on a thread with a small stack.
        Some((_, source)) if is_readable(source) && (language == Language::Python || language.is_node()) => {
            std::thread::scope(|scope| {
                let reader = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read);
                reader.ok().and_then(|reader| reader.join().ok()).unwrap_or_default()
            })
        }
        _ => Flow::default(),
    }
}
