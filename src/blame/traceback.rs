//! Reads an error out of a run's text, where no observer ran: under another interpreter, or in an agent's tool call.

use super::notes::Raised;
use crate::config::symptoms::Symptom;
use crate::parse::{pattern, text};
use crate::skill::Skill;

/// Each frame's file and line, innermost first, and the error's line.
type Trace<'t> = (Vec<(String, u32)>, &'t str);

fn frame(found: regex::Captures) -> (String, u32) {
    (found[1].into(), found[2].parse().unwrap_or(1))
}

fn python(text: &str) -> Option<Trace<'_>> {
    let block = &text[text.rfind("Traceback (most recent call last):").unwrap_or(0)..];
    let frames: Vec<_> = pattern!(r#"(?m)^(?:E )? +File "([^"]+)", line (\d+)"#).captures_iter(block).collect();
    let after = &block[frames.last()?.get_match().end()..];
    let error = pattern!(r"(?m)^(?:E +)?([A-Za-z_][\w.]*(?::.*)?)$").captures(after)?.get(1)?.as_str();
    Some((frames.into_iter().rev().map(frame).collect(), error))
}

/// The framed traceback that typer and rich print.
fn rich(text: &str) -> Option<Trace<'_>> {
    let block = &text[text.rfind("Traceback (most recent call last) ─")?..];
    let mut frames: Vec<_> = pattern!(r"(?m)^│ (/\S+\.py):(\d+) in").captures_iter(block).map(frame).collect();
    frames.reverse();
    Some((frames, pattern!(r"╯\n(\w+.*)").captures(block)?.get(1)?.as_str()))
}

fn node(text: &str) -> Option<Trace<'_>> {
    let error = pattern!(r"(?m)^(\w*Error(?: \[\w+\])?: .*)\n(?:.*\n){0,8}? +at ").captures(text)?.get(1)?;
    let place = pattern!(r"(?m)(?:^|\(|at )(?:file://)?(/[^\n():]+):(\d+)(?::\d+)?\)?$");
    Some((place.captures_iter(text).map(frame).collect(), error.as_str()))
}

/// Whether a class of the skill's own lacks a member that no line of the skill defines.
fn lacks_own_member(summary: &str, skill: &Skill) -> bool {
    let Some(found) = pattern!(r"'(\w+)' object has no attribute '(\w+)'").captures(summary) else { return false };
    let (_, [class, member]) = found.extract();
    let anywhere = |words: &str| skill.scripts.iter().any(|script| script.source.contains(words));
    let definitions =
        [format!("def {member}("), format!("{member} ="), format!("{member}:"), "setattr(".into(), "__dict__".into()];
    skill.scripts.iter().any(|script| text::has_word(&script.source, &format!("class {class}")))
        && !definitions.iter().any(|words| anywhere(words))
}

pub fn read(text: &str, skill: &Skill) -> Option<Raised> {
    let (frames, summary) = [rich, python, node].iter().find_map(|read| read(text))?;
    // `parseArgs` refuses a command by throwing.
    if summary.contains("ERR_PARSE_ARGS") {
        return None;
    }
    let (kind, message) = summary.split_once(':').unwrap_or((summary, ""));
    Some(Raised {
        kind: kind.into(),
        message: message.trim().into(),
        frames,
        is_uncaught: true,
        is_own: Symptom::Bug.find(summary).is_some() || lacks_own_member(summary, skill),
        ..Raised::default()
    })
}
