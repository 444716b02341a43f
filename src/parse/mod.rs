//! Text in, our own facts out. Third-party syntax trees never leave this module.

pub mod command;
pub mod frontmatter;
pub mod install;
pub mod interface;
pub mod javascript;
pub mod manifest;
pub mod markdown;
pub mod mention;
pub mod path;
pub mod python;
pub mod script;
pub mod shell;
pub mod text;

/// The stack that a thread needs to parse the deepest source of `script::MAX_SOURCE_BYTES`.
pub const STACK_BYTES: usize = 1 << 30;

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Whether `word` is one of the space-separated `words`.
pub fn one_of(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|known| known == word)
}
