//! One expectation of an eval, typed or in prose.

use serde_json::Value;

use super::{first, text};
use crate::parse::pattern;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Check {
    /// For the judge.
    Prose(String),
    Contains(String),
    NotContains(String),
    Matches(String),
    NotMatches(String),
    /// A path or a glob, and what one such file must hold.
    File(String, Option<String>),
    SkillActivated(String),
    /// With its type.
    Unknown(String),
}

pub fn read(item: &Value) -> Result<Check, String> {
    let field = |keys: &[&str]| text(first(item, keys));
    let Some(kind) = field(&["type"]) else {
        let prose = text(Some(item)).or_else(|| field(&["text", "description", "name"]));
        return prose.map(Check::Prose).ok_or("a check has neither a text nor a type".into());
    };
    let needed = |keys: &[&str]| field(keys).ok_or(format!("a `{kind}` check has no `{}`", keys[0]));
    let phrase = || needed(&["phrase", "pattern", "value"]);
    // Other engines have look-around, so a pattern that ours refuses may still be right.
    let regex = |make: fn(String) -> Check| {
        let source = needed(&["pattern", "value"])?;
        match regex::Regex::new(&source) {
            Ok(_) => Ok(make(source)),
            Err(_) if pattern!(r"\(\?<?[=!]|\\[1-9Z]|\{").is_match(&source) => {
                Ok(Check::Unknown(format!("{kind} `{source}`")))
            }
            Err(_) => Err(format!("`{source}` is not a regular expression")),
        }
    };
    let file = |holding| {
        let glob = needed(&["path", "glob", "file", "pattern"])?;
        globset::Glob::new(&glob)
            .map(|_| Check::File(glob.clone(), holding))
            .map_err(|_| format!("`{glob}` is not a glob"))
    };
    match kind.as_str() {
        "contains" | "contains_phrase" => phrase().map(Check::Contains),
        "not_contains" | "not_contains_phrase" => phrase().map(Check::NotContains),
        "contains_pattern" | "regex" | "matches" => regex(Check::Matches),
        "not_contains_pattern" | "not_matches" => regex(Check::NotMatches),
        "file_exists" | "file_list" => file(None),
        "file_contains" if field(&["path", "glob", "file"]).is_some() => {
            file(Some(needed(&["pattern", "phrase", "value", "text"])?))
        }
        "skill_activated" => needed(&["pattern", "skill", "name"]).map(Check::SkillActivated),
        _ => Ok(Check::Unknown(kind)),
    }
}
