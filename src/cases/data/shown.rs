//! The samples that a skill's documents and a script's comments show.

use serde_json::Value;

use super::formats;
use crate::cases::samples;
use crate::parse::{markdown, pattern};
use crate::skill::{Script, Skill};

const MAX_DOCUMENTS: usize = 24;
const MAX_SAMPLES: usize = 200;

pub struct Shown {
    /// The file that shows it.
    pub file: String,
    /// The usual extension for its language.
    pub format: String,
    pub text: String,
    pub data: Option<Value>,
    /// Whether parts of it were left out.
    pub is_abridged: bool,
    /// The words that lead up to it.
    pub lead_in: String,
}

fn shown(file: &str, language: &str, text: &str, before: &str) -> Shown {
    let is_json = language.starts_with("json") || language.is_empty() && text.trim_start().starts_with(['{', '[']);
    let format = if is_json && language != "jsonl" { "json" } else { samples::usual(language) };
    let whole = formats::read(format, text);
    let lines: Vec<_> = before.lines().rev().filter(|line| !line.trim().is_empty()).skip(1).take(2).collect();
    let own = text.lines().next().filter(|line| line.starts_with(['#', '/'])).unwrap_or_default();
    Shown {
        file: file.into(),
        format: format.into(),
        is_abridged: whole.is_none() && text.contains("..."),
        data: whole.or_else(|| formats::read_abridged(text).filter(|_| is_json)),
        lead_in: format!(
            "{own} {}",
            lines.into_iter().take_while(|line| !line.starts_with("```")).collect::<Vec<_>>().join(" ")
        ),
        text: text.into(),
    }
}

/// The bracketed text at the start.
fn enclosed(text: &str) -> Option<&str> {
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from(matches!(c, '{' | '[')) - i32::from(matches!(c, '}' | ']'));
        depth == 0
    };
    text.find(closes).map(|at| &text[..=at])
}

pub fn all(skill: &Skill, script: &Script) -> Vec<Shown> {
    let mut all = Vec::new();
    for comment in pattern!(r#"(?s)""".*?"""|/\*.*?\*/"#).find_iter(&script.source) {
        let comment = pattern!(r"(?m)^ ?\* ").replace_all(comment.as_str(), "");
        let mut from = 0;
        while let Some(start) = pattern!(r#"\[?\s*\{\s*""#).find_at(&comment, from) {
            let rest = comment[start.start()..].trim_start();
            let Some(text) = enclosed(rest) else { break };
            all.push(shown(&script.path, "json", text, ""));
            from = comment.len() - rest.len() + text.len();
        }
    }
    let readme = skill.read("README.md").filter(|_| skill.documents.iter().all(|own| own.path != "README.md"));
    let documents = skill.documents.iter().map(|document| (document.path.as_str(), document.text.as_str()));
    for (file, text) in documents.take(MAX_DOCUMENTS).chain(readme.as_deref().map(|text| ("README.md", text))) {
        let mut from = 0;
        for (language, content) in markdown::fenced_blocks(text).into_iter().take(MAX_SAMPLES.saturating_sub(all.len()))
        {
            let first = content.lines().next().unwrap_or_default();
            let opening = text[from..].find("```").map_or(from, |at| from + at);
            let start = text[opening..].find(first).map_or(opening, |at| opening + at);
            all.push(shown(file, &language, &content, &text[..start]));
            from = text[start..].find("```").map_or(start, |at| start + at + 3);
        }
    }
    all
}
