//! What is known of a script without running it, in any language.

use std::sync::atomic::{AtomicU8, Ordering};

use super::interface::Interface;
use super::text;
pub use super::toolchain::Language;
use super::toolchain::{Code, Unsupported};

/// Larger files are generated or bundled, and could nest deeply enough to overflow the stack.
pub const MAX_SOURCE_BYTES: usize = 512 * 1024;

static HALVINGS: AtomicU8 = AtomicU8::new(0);

/// Halves the size of what is parsed as often as the threads' stacks were halved.
pub fn shrink_limit(halvings: u8) {
    HALVINGS.fetch_max(halvings, Ordering::Relaxed);
}

/// A fault at one line of a script.
#[derive(Debug, Clone)]
pub struct Problem {
    pub subject: String,
    pub message: String,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Imported whenever the file loads.
    AtLoad,
    /// Imported in a function or a branch.
    Later,
    /// Its absence is handled.
    Optional,
}

#[derive(Debug, Clone)]
pub struct Import {
    /// As written: `a.b`, `.sibling`, `@scope/name`, `./file.js`.
    pub module: String,
    /// The names after `from ... import`.
    pub members: Vec<String>,
    pub need: Need,
    pub line: u32,
}

#[derive(Debug, Clone)]
pub struct VariableUse {
    pub name: String,
    /// Whether the script gives a value of its own when the variable is unset.
    pub has_default: bool,
    /// Whether the lookup itself fails when it is unset.
    pub required: bool,
    pub line: u32,
}

/// A literal that starts at the root of a file system or at the home folder.
#[derive(Debug, Clone)]
pub struct AbsolutePath {
    pub path: String,
    /// A default that a flag or a variable replaces.
    pub overridable: bool,
    pub line: u32,
}

pub type PythonVersion = (u8, u8);

#[derive(Debug, Default)]
pub struct Facts {
    pub syntax_error: Option<Problem>,
    /// The oldest Python whose grammar accepts the file, with the line that needs it.
    pub needs_python: Option<(PythonVersion, Problem)>,
    /// The line of an annotation with `|` that is evaluated as the file loads.
    pub union_annotation: Option<u32>,
    pub undefined: Vec<Problem>,
    pub imports: Vec<Import>,
    pub variables: Vec<VariableUse>,
    pub absolute_paths: Vec<AbsolutePath>,
    pub interface: Interface,
    pub actions: Vec<super::action::Action>,
    /// Whether running the file does more than define things.
    pub acts: bool,
    /// Whether it has a main guard, or reads its arguments as it loads.
    pub is_program: bool,
    pub reads_stdin: bool,
    /// Whether it was too large or too deep to be parsed.
    pub is_past_limits: bool,
    /// Why nothing was read. The other facts are then empty, and prove nothing.
    pub unsupported: Option<Unsupported>,
}

/// `name` is the file's path, or "" for a block of a document.
pub fn analyse(language: Language, name: &str, source: &str) -> Facts {
    if language.is_understood()
        && (source.len() > MAX_SOURCE_BYTES >> HALVINGS.load(Ordering::Relaxed) || text::too_deep_at(source).is_some())
    {
        return Facts { acts: true, is_past_limits: true, ..Facts::default() };
    }
    let unread = |reason| Facts { acts: true, unsupported: Some(reason), ..Facts::default() };
    language.toolchain().analyse(Code { name, source }).unwrap_or_else(unread)
}

pub fn is_absolute_path(text: &str) -> bool {
    let drive = matches!(text.as_bytes(), [letter, b':', b'\\' | b'/', _, ..] if letter.is_ascii_alphabetic());
    (drive || text.starts_with("~/") || text.starts_with('/') && text[1..].contains('/')) && !text.contains('\n')
}
