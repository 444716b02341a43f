//! Reads an uncaught error of Python or node out of a run's text.

use std::path::Path;

use crate::config::symptoms::Symptom;
use crate::model::{Site, shortened};
use crate::parse::{one_of, pattern, text};
use crate::skill::Skill;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// No input can cause it in correct code.
    Bug,
    /// A programming error, unless the input was of the wrong shape.
    DependsOnInput,
    /// Raised on purpose, or by the world outside.
    Other,
}

#[derive(Debug, Clone)]
pub struct Crash {
    pub kind: String,
    /// The error's own line.
    pub summary: String,
    /// The innermost line of the skill's own code.
    pub site: Option<Site>,
    /// The installed package in which it was raised, by its import name.
    pub inside_package: Option<String>,
    /// Whether it came while a program was being started.
    pub while_spawning: bool,
    /// Whether the skill raised it itself.
    pub deliberate: bool,
    pub nature: Nature,
}

/// Each frame's file and line, innermost first, and the error's line.
type Trace<'t> = (Vec<(&'t str, u32)>, &'t str);

fn python_trace(text: &str) -> Option<Trace<'_>> {
    let block = &text[text.rfind("Traceback (most recent call last):").unwrap_or(0)..];
    let frames: Vec<_> = pattern!(r#"(?m)^(?:E )? +File "([^"]+)", line (\d+)"#).captures_iter(block).collect();
    let after = &block[frames.last()?.get_match().end()..];
    let error = pattern!(r"(?m)^(?:E +)?([A-Za-z_][\w.]*(?::.*)?)$").captures(after)?.get(1)?.as_str();
    let frames =
        frames.iter().rev().map(|frame| frame.extract()).map(|(_, [file, line])| (file, line.parse().unwrap_or(1)));
    Some((frames.collect(), error))
}

/// The framed traceback that typer and rich print.
fn rich_trace(text: &str) -> Option<Trace<'_>> {
    let block = &text[text.rfind("Traceback (most recent call last) ─")?..];
    let frames = pattern!(r"(?m)^│ (/\S+\.py):(\d+) in").captures_iter(block).map(|frame| frame.extract());
    let mut frames: Vec<_> = frames.map(|(_, [file, line])| (file, line.parse().unwrap_or(1))).collect();
    frames.reverse();
    Some((frames, pattern!(r"╯\n(\w+.*)").captures(block)?.get(1)?.as_str()))
}

fn node_trace(text: &str) -> Option<Trace<'_>> {
    let error = pattern!(r"(?m)^(\w*Error(?: \[\w+\])?: .*)\n(?:.*\n){0,8}? +at ").captures(text)?.get(1)?;
    let place = pattern!(r"(?m)(?:^|\(|at )(?:file://)?(/[^\n():]+):(\d+)(?::\d+)?\)?$");
    let frames = place
        .captures_iter(text)
        .map(|frame| frame.extract())
        .map(|(_, [file, line])| (file, line.parse().unwrap_or(1)));
    Some((frames.collect(), error.as_str()))
}

/// Whether a class of the skill's own lacks a member that no line of the skill defines.
fn lacks_own_member(summary: &str, skill: &Skill) -> bool {
    let Some((_, [class, member])) =
        pattern!(r"'(\w+)' object has no attribute '(\w+)'").captures(summary).map(|found| found.extract())
    else {
        return false;
    };
    let anywhere = |words: &str| skill.scripts.iter().any(|script| script.source.contains(words));
    let definitions =
        [format!("def {member}("), format!("{member} ="), format!("{member}:"), "setattr(".into(), "__dict__".into()];
    skill.scripts.iter().any(|script| text::has_word(&script.source, &format!("class {class}")))
        && !definitions.iter().any(|words| anywhere(words))
}

/// `folder` is the skill's copy as the case saw it.
pub fn find(text: &str, skill: &Skill, folder: &Path) -> Option<Crash> {
    let (frames, summary) = rich_trace(text).or_else(|| python_trace(text)).or_else(|| node_trace(text))?;
    let own = |(file, line): &(&str, u32)| {
        let file =
            crate::parse::path::join("", Path::new(file).strip_prefix(folder).map_or(Some(*file), Path::to_str)?);
        let source = text::excerpt(&skill.script(&file)?.source, *line);
        Some(Site { file, line: *line, source })
    };
    let site = frames.iter().find_map(own);
    let raised_here = frames.first().and_then(own).is_some();
    let package = pattern!(r"(?:site-packages|node_modules)/(@[^/]+/[^/]+|[\w-]+)");
    let outer_frames = frames.iter().take_while(|frame| own(frame).is_none());
    let inside_package = outer_frames.filter_map(|(file, _)| Some(package.captures(file)?[1].to_owned())).last();
    let kind = summary.split([':', ' ']).next().unwrap_or_default();
    let source = site.as_ref().map(|site| site.source.clone()).unwrap_or_default();
    let deliberate = raised_here && pattern!(r"^(raise|assert|throw)\b").is_match(&source)
        || pattern!(r"argv\[|environ\[").is_match(&source) && !one_of(kind, "NameError ReferenceError");
    let bad_call = pattern!(
        r"unexpected keyword argument|required (positional|keyword-only) argument|positional arguments? but|multiple values for"
    );
    let script = site.as_ref().and_then(|site| skill.script(&site.file));
    let is_sound_javascript = script
        .is_some_and(|script| script.language.is_node() && script.facts.syntax_error.is_none())
        && source.contains("require(");
    let nature = match kind {
        _ if site.is_none() || deliberate => Nature::Other,
        // A script may run code that it was given, and that code's faults are not its own.
        "ReferenceError" | "NameError" if !raised_here => Nature::Other,
        "SyntaxError" if is_sound_javascript || summary.contains("JSON") => Nature::Other,
        "SyntaxError" | "IndentationError" | "TabError" if raised_here => Nature::Bug,
        "ImportError"
            if summary.contains("cannot import name")
                && raised_here
                && summary.contains(&*folder.to_string_lossy()) =>
        {
            Nature::Bug
        }
        "AttributeError" if raised_here && lacks_own_member(summary, skill) => Nature::Bug,
        "ValueError" if raised_here && summary.contains("values to unpack") => Nature::DependsOnInput,
        // Two texts joined as if they were paths.
        "TypeError"
            if summary.contains("for /: 'str' and 'str'") && pattern!(r#"/ f?["']|["'] /"#).is_match(&source) =>
        {
            Nature::Bug
        }
        "TypeError" if bad_call.is_match(summary) && raised_here && !source.contains('*') => Nature::Bug,
        _ if inside_package.is_none() && Symptom::Bug.find(summary).is_some() => Nature::Bug,
        _ if inside_package.is_none()
            && one_of(
                kind,
                "TypeError AttributeError KeyError IndexError ZeroDivisionError UnboundLocalError RecursionError",
            ) =>
        {
            Nature::DependsOnInput
        }
        _ => Nature::Other,
    };
    let while_spawning =
        frames.first().is_some_and(|(file, _)| file.ends_with("/subprocess.py")) && kind == "FileNotFoundError";
    Some(Crash {
        kind: kind.into(),
        summary: shortened(summary.trim(), 300),
        site,
        inside_package,
        while_spawning,
        deliberate,
        nature,
    })
}

impl Crash {
    pub fn describe(&self) -> String {
        match &self.site {
            Some(Site { file, line, .. }) => format!("{} (at {file}:{line})", self.summary),
            None => self.summary.clone(),
        }
    }
}
