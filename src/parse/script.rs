//! What is known of a script without running it, in any language.

use super::interface::Interface;
use super::{javascript, path, python, shell, text};

/// Larger files are generated or bundled, and could nest deeply enough to overflow the stack.
pub const MAX_SOURCE_BYTES: usize = 512 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    Shell,
    JavaScript,
    TypeScript,
}

impl Language {
    pub fn of_path(file: &str) -> Option<Self> {
        match path::extension(file) {
            "py" => Some(Self::Python),
            "sh" | "bash" => Some(Self::Shell),
            "js" | "mjs" | "cjs" => Some(Self::JavaScript),
            "ts" | "mts" if !file.ends_with(".d.ts") => Some(Self::TypeScript),
            _ => None,
        }
    }

    pub fn of_shebang(source: &str) -> Option<Self> {
        let line = source.strip_prefix("#!")?.lines().next()?;
        line.split([' ', '/']).find_map(|word| match word {
            "uv" => Some(Self::Python),
            _ if word.starts_with("python") => Some(Self::Python),
            "bash" | "sh" => Some(Self::Shell),
            "node" => Some(Self::JavaScript),
            "bun" | "tsx" => Some(Self::TypeScript),
            _ => None,
        })
    }

    pub fn is_node(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript)
    }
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
}

pub fn analyse(language: Language, file: &str, source: &str) -> Facts {
    match language {
        _ if source.len() > MAX_SOURCE_BYTES || text::too_deep_at(source).is_some() => {
            Facts { acts: true, is_past_limits: true, ..Facts::default() }
        }
        Language::Python => python::analyse(source),
        Language::Shell => shell::analyse(source),
        Language::JavaScript | Language::TypeScript => javascript::analyse(language, file, source),
    }
}

pub fn is_absolute_path(text: &str) -> bool {
    let drive = matches!(text.as_bytes(), [letter, b':', b'\\' | b'/', _, ..] if letter.is_ascii_alphabetic());
    (drive || text.starts_with("~/") || text.starts_with('/') && text[1..].contains('/')) && !text.contains('\n')
}
