//! Text in, our own facts out. Third-party syntax trees never leave this module.

pub mod action;
pub mod blocks;
pub mod command;
pub mod evals;
pub mod frontmatter;
pub mod install;
pub mod interface;
pub mod javascript;
pub mod json;
pub mod manifest;
pub mod markdown;
pub mod mention;
pub mod neighbours;
pub mod path;
pub mod python;
pub mod script;
mod sections;
pub mod shape;
pub mod shell;
pub mod text;
pub mod toolchain;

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

#[cfg(test)]
mod tests {
    /// A pattern is compiled only when a skill reaches it, so a bad one could lie in wait.
    #[test]
    fn every_pattern_in_the_source_compiles() {
        let literal = pattern!(r##"pattern!\(\s*(?:r#"((?s).*?)"#|r"([^"]*)"|"([^"\\]*)")"##);
        let (mut pending, mut count) = (vec![std::path::PathBuf::from("src")], 0);
        while let Some(path) = pending.pop() {
            pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            for found in literal.captures_iter(&std::fs::read_to_string(&path).unwrap_or_default()) {
                let source = found.iter().skip(1).flatten().next().unwrap().as_str();
                assert!(regex::Regex::new(source).is_ok(), "{}: {source}", path.display());
                count += 1;
            }
        }
        assert!(count > 50);
    }
}
