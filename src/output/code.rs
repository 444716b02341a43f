//! Whether produced code parses.

use crate::parse::script::{Language, analyse};
use crate::parse::{markdown, one_of, path, pattern};

/// `name` is the file's, or "" for stdout. `None` where there is no code.
pub fn check(name: &str, text: &str) -> Option<Result<(), String>> {
    let fenced = markdown::fenced_blocks(text);
    if let Some(verdict) = parses_as(path::extension(name), text) {
        Some(verdict)
    } else if fenced.is_empty() {
        unlabelled(text).filter(|_| name.is_empty())
    } else {
        let check_block = |(language, code): &(String, String)| {
            parses_as(language, code).or_else(|| unlabelled(code).filter(|_| language.is_empty()))
        };
        fenced.iter().filter_map(check_block).reduce(Result::and)
    }
}

fn parses_as(label: &str, code: &str) -> Option<Result<(), String>> {
    let script = |language| {
        analyse(language, "", code).syntax_error.map(|error| format!("line {}: {}", error.line, error.message))
    };
    let error = match label {
        "py" | "python" | "python3" => script(Language::Python),
        "js" | "mjs" | "cjs" | "jsx" | "javascript" => script(Language::JavaScript),
        "ts" | "typescript" => script(Language::TypeScript),
        "sh" | "bash" | "shell" if crate::parse::text::too_deep_at(code).is_some() => None,
        "sh" | "bash" | "shell" => {
            crate::process::shell_syntax_error(code).map(|(line, error)| format!("line {line}: {error}"))
        }
        "json" => serde_json::from_str::<serde_json::Value>(code).err().map(|error| error.to_string()),
        "toml" => code.parse::<toml::Table>().err().map(|error| error.message().to_owned()),
        // For these there is no parser here, so only code that was cut short is caught.
        _ if one_of(label, "rs rust go c cpp java kotlin swift cs csharp php rb ruby sql css tsx") => {
            let bare = pattern!(r#""(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])?'|//.*"#).replace_all(code, "");
            (!is_balanced(&bare)).then(|| "its brackets do not match".into())
        }
        _ => return None,
    };
    Some(error.map_or(Ok(()), |error| Err(format!("the {label} code does not parse: {error}"))))
}

fn unlabelled(code: &str) -> Option<Result<(), String>> {
    if code.starts_with("#!") && Language::of_shebang(code) == Some(Language::Shell) {
        return parses_as("shell", code);
    }
    // A lone word is a valid program in most languages.
    pattern!(r"[(=]|import ").find(code)?;
    ["python", "javascript", "typescript"]
        .iter()
        .filter_map(|label| parses_as(label, code))
        .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
}

pub fn is_balanced(text: &str) -> bool {
    [('(', ')'), ('[', ']'), ('{', '}')]
        .iter()
        .all(|(open, close)| text.matches(*open).count() == text.matches(*close).count())
}
