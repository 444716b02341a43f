//! The error that ended a run or that it swallowed, and whether any input could have caused that.

use std::path::Path;

use super::notes::{Notes, Raised};
use super::traceback;
use crate::model::{Lack, RaisedError, Site, shortened};
use crate::parse::{one_of, path, pattern, text};
use crate::skill::Skill;

const PROGRAMMING_ERRORS: &str =
    "TypeError AttributeError KeyError IndexError ZeroDivisionError UnboundLocalError NameError RecursionError";
/// A script that stops within this many lines of catching an error has stopped for it.
const LINES_OF_A_HANDLER: usize = 8;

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
    /// The installed package whose object lacks what the skill asked of it.
    pub about_package: Option<String>,
    pub is_of_standard_library: bool,
    /// Whether it came while the parser was building its help.
    pub is_in_parser: bool,
    /// Whether it came while a program was being started.
    pub while_spawning: bool,
    /// Whether the skill raised it itself.
    pub deliberate: bool,
    /// Whether the script caught it, and then printed it or stopped.
    pub caught: bool,
    pub lack: Option<Lack>,
    pub nature: Nature,
}

/// What there is to tell a run's crash by.
#[derive(Clone, Copy)]
pub struct Traces<'a> {
    pub notes: &'a Notes,
    /// Its output, without what it only quoted from its input.
    pub text: &'a str,
    pub ended_well: bool,
    /// The skill's copy, as the case saw it.
    pub folder: &'a Path,
}

pub fn find(traces: Traces, skill: &Skill) -> Option<Crash> {
    let Traces { notes, text, ended_well, folder } = traces;
    let of = |raised: &Raised| Crash::of(raised, skill, folder);
    let printed = || traceback::read(text, skill).map(|raised| of(&raised));
    if !notes.sees_errors {
        return printed().filter(|crash| !ended_well || crash.site.is_some());
    }
    if let Some(crash) = notes.errors.iter().rfind(|raised| raised.is_uncaught).map(of) {
        // Node gives the place of a syntax error only in what it prints.
        let crash =
            if crash.site.is_none() { printed().filter(|it| it.kind == crash.kind).unwrap_or(crash) } else { crash };
        if !ended_well || crash.site.is_some() {
            return Some(crash);
        }
    }
    let caught = notes.errors.iter().rev().filter_map(|raised| {
        let (crash, message) = (of(raised), raised.message.lines().next().unwrap_or_default());
        let is_printed = message.len() > 2 && text.contains(message);
        let stopped_for_it = !ended_well && raised.lines_after.is_some_and(|lines| lines <= LINES_OF_A_HANDLER);
        let counts = match crash.nature {
            _ if crash.site.is_none() => false,
            Nature::Bug => is_printed || stopped_for_it && !raised.is_expected,
            // To log a bad record and go on is how a script survives its data.
            Nature::DependsOnInput if ended_well && (notes.has_parsed || !notes.read.is_empty()) => false,
            // A clause that names the error is the script's way to refuse an input.
            Nature::DependsOnInput => !raised.is_expected && (is_printed || stopped_for_it),
            Nature::Other => {
                let is_of_package = one_of(&crash.kind, "ImportError ModuleNotFoundError") || raised.package.is_some();
                is_of_package && !ended_well && (is_printed || stopped_for_it)
            }
        };
        counts.then_some(crash)
    });
    caught.min_by_key(|crash| crash.nature != Nature::Bug)
}

impl Crash {
    fn of(raised: &Raised, skill: &Skill, folder: &Path) -> Self {
        let own = |(file, line): &(String, u32)| {
            let file = path::join("", Path::new(file).strip_prefix(folder).map_or(Some(file.as_str()), Path::to_str)?);
            let source = text::excerpt(&skill.script(&file)?.source, *line);
            Some(Site { file, line: *line, source })
        };
        let (frames, message) = (&raised.frames, raised.message.lines().next().unwrap_or_default());
        let (site, raised_here) = (frames.iter().find_map(own), frames.first().and_then(own).is_some());
        let package = pattern!(r"(?:site-packages|node_modules)/(@[^/]+/[^/]+|[\w-]+)");
        let outer_frames = frames.iter().take_while(|frame| own(frame).is_none());
        let kind = raised.kind.split(' ').next().unwrap_or_default();
        let source = site.as_ref().map_or("", |site| &site.source);
        let innermost_is = |name: &str| frames.first().is_some_and(|(file, _)| path::file_name(file) == name);
        // A script may run code that it was given, and that code's faults are not its own.
        let is_given =
            |file: &str| file.ends_with('>') && !file.contains("<frozen") || Path::new(file).starts_with(folder);
        let is_in_given_code = outer_frames.clone().any(|(file, _)| is_given(file) && !package.is_match(file));
        let mut crash = Self {
            kind: kind.into(),
            summary: shortened(format!("{}: {message}", raised.kind).trim_end_matches([':', ' ']), 300),
            inside_package: outer_frames.filter_map(|(file, _)| Some(package.captures(file)?[1].to_owned())).last(),
            about_package: raised.package.clone(),
            is_of_standard_library: raised.is_of_standard_library,
            is_in_parser: innermost_is("argparse.py"),
            while_spawning: innermost_is("subprocess.py") && kind == "FileNotFoundError",
            deliberate: raised.is_deliberate
                || raised_here && pattern!(r"^(raise|assert|throw)\b").is_match(source)
                || pattern!(r"argv\[|environ\[").is_match(source)
                    && one_of(kind, "KeyError IndexError")
                    && !raised.is_own,
            caught: !raised.is_uncaught,
            lack: raised.lack.clone(),
            nature: Nature::Other,
            site,
        };
        if !is_in_given_code {
            crash.nature = crash.nature(raised.is_own, raised_here, skill, folder);
        }
        crash.point_at_help_text(skill);
        crash
    }

    /// argparse fails on a lone `%` only as it prints the help, far from the line that has it.
    fn point_at_help_text(&mut self, skill: &Skill) {
        let is_of_a_format = pattern!(r"format character|incomplete format|for format string|format: .* not dict");
        let Some(site) = self.site.as_mut().filter(|_| self.is_in_parser && is_of_a_format.is_match(&self.summary))
        else {
            return;
        };
        let Some(script) = skill.script(&site.file) else { return };
        if let Some(help) = pattern!(r#"\bhelp\s*=\s*\(?\s*f?["'](?:[^%\n]|%%|%\()*%[^%(]"#).find(&script.source) {
            site.line = text::line_at(&script.source, help.end() - 1);
            site.source = text::excerpt(&script.source, site.line);
            self.summary += "; a `%` in a help text must be written `%%`";
        }
    }

    fn nature(&self, is_own: bool, raised_here: bool, skill: &Skill, folder: &Path) -> Nature {
        let (Some(site), summary) = (self.site.as_ref().filter(|_| !self.deliberate), &self.summary) else {
            return Nature::Other;
        };
        let is_sound = skill.script(&site.file).is_some_and(|script| script.facts.syntax_error.is_none());
        match self.kind.as_str() {
            "ReferenceError" | "NameError" if !raised_here => Nature::Other,
            "SyntaxError" if is_sound && site.source.contains("require(") || summary.contains("JSON") => Nature::Other,
            "SyntaxError" | "IndentationError" | "TabError" if raised_here && !self.caught => Nature::Bug,
            "ImportError" if raised_here && summary.contains("cannot import name") && !self.caught => {
                if summary.contains(&*folder.to_string_lossy()) { Nature::Bug } else { Nature::Other }
            }
            _ if self.inside_package.is_some() => Nature::Other,
            _ if is_own => Nature::Bug,
            "ValueError" if raised_here && summary.contains("values to unpack") => Nature::DependsOnInput,
            kind if one_of(kind, PROGRAMMING_ERRORS) => Nature::DependsOnInput,
            _ => Nature::Other,
        }
    }

    pub fn error(&self) -> RaisedError {
        let undefined = pattern!(r"^(?:NameError: name '|ReferenceError: )([\w$]+)").captures(&self.summary);
        RaisedError {
            summary: self.summary.clone(),
            at: self.site.as_ref().map(|site| (site.file.clone(), site.line)),
            caught: self.caught,
            undefined: undefined.map(|found| found[1].into()),
        }
    }
}
