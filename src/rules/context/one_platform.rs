//! Shell that fails on one operating system: a flag of only BSD's or only GNU's tools, and syntax newer than bash 3.2.

use std::sync::LazyLock;

use regex::Regex;

use crate::config::platforms::{self, Flag};
use crate::model::Platform;
use crate::parse::script::Language;
use crate::parse::{pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::platforms::named_in;
use crate::skill::{Document, Script, Skill};

/// Each use of a listed program that has a flag: its offset, and the words after its name.
fn uses(source: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    static PROGRAMS: LazyLock<Regex> = LazyLock::new(|| {
        let names: Vec<_> = platforms::get().flag.iter().map(|flag| flag.program.as_str()).collect();
        Regex::new(&format!("(?:{}) ", names.join("|"))).expect("names of programs are a valid pattern")
    });
    PROGRAMS.find_iter(source).filter_map(move |found| {
        let line = text::line_around(source, found.start());
        let (before, after) = (&source[line.start..found.start()], source[found.end()..line.end].trim_start());
        let starts_command =
            || pattern!(r"(^\s*(\$ )?|[|;&(`{] *|\b(then|do|if|sudo|xargs|-exec|!) +)$").is_match(before);
        let is_remark = || before.trim_start().starts_with('#') || before.contains(" # ");
        (after.contains('-') && starts_command() && !is_remark())
            .then(|| (found.start(), found.as_str().trim_end(), after))
    })
}

/// The flags of one system in a file that has no other way to do the same.
fn lone_flags(source: &str) -> Vec<(usize, &'static Flag)> {
    let rules = platforms::get();
    let flag_of = |(offset, program, words): (usize, &str, &str)| {
        Some((offset, rules.flag.iter().find(|flag| flag.program == program && flag.pattern.is_match(words))?))
    };
    let all: Vec<_> = uses(source).filter_map(flag_of).collect();
    let is_lone = |(offset, flag): &(usize, &Flag)| {
        let has_twin = all.iter().any(|(_, other)| other.program == flag.program && other.only != flag.only);
        let line = text::line_around(source, *offset);
        let tries_again =
            source[*offset..].lines().take(if source[line].ends_with('\\') { 2 } else { 1 }).any(|line| {
                line.split("||")
                    .skip(1)
                    .any(|rest| !pattern!(r"^\s*(true|:|echo|exit|return|continue|\{|\\?$)").is_match(rest))
            });
        let is_second_try = source[text::line_around(source, *offset).start..*offset].contains("||");
        let own_system = if flag.only == Platform::Linux { &rules.signs.linux } else { &rules.signs.macos };
        !has_twin
            && !tries_again
            && !is_second_try
            && !own_system.is_match(source)
            && !rules.signs.either.is_match(source)
    };
    all.iter().copied().filter(is_lone).collect()
}

/// Whether a document gives the line as a command for any system.
fn is_for_anyone(document: &Document, offset: usize) -> bool {
    let Some((fence, true)) = document.fence_at(offset) else { return false };
    let heading = document.text[..fence.start].lines().rfind(|line| line.starts_with("##")).unwrap_or_default();
    [&document.text[fence.clone()], document.lead_in(offset), heading].iter().all(|text| named_in(text).is_empty())
}

fn report<'f>(
    skill: &Skill,
    flag: &Flag,
    at: (&str, u32),
    out: &'f mut Findings,
) -> Option<&'f mut crate::rules::Draft> {
    let (fails_on, tools) =
        if flag.only == Platform::Linux { (Platform::Macos, "GNU") } else { (Platform::Linux, "BSD") };
    let asks_for_gnu = || fails_on == Platform::Macos && skill.is_told(&platforms::get().signs.gnu_tools);
    let severity = skill.concern_for(fails_on).filter(|_| !asks_for_gnu())?;
    let message = format!("`{}` is the {tools} form, and fails on {}", flag.shown, fails_on.name());
    let draft = out.add("platform-command", &flag.shown, at, message).remedy(flag.instead.clone());
    draft.finding.severity = severity;
    Some(draft)
}

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let entry = skill.entry();
    for (offset, flag) in lone_flags(&entry.text).into_iter().filter(|(offset, _)| is_for_anyone(entry, *offset)) {
        report(skill, flag, (&entry.path, entry.line_at(offset)), out);
    }
    for script in skill.scripts.iter().filter(|script| script.is_live() && script.language == Language::Shell) {
        for (offset, flag) in lone_flags(&script.source) {
            let at = (script.path.as_str(), text::line_at(&script.source, offset));
            report(skill, flag, at, out).map(|draft| draft.script(&script.path));
        }
        old_bash(skill, script, out);
    }
}

fn old_bash(skill: &Skill, script: &Script, out: &mut Findings) {
    let (rules, source) = (platforms::get(), &script.source);
    let is_code = |offset: &usize| !source[text::line_around(source, *offset).start..*offset].contains("# ");
    let first = |syntax: &'static platforms::Syntax| {
        Some((syntax.pattern.find_iter(source).map(|found| found.end() - 1).find(is_code)?, &syntax.shown))
    };
    let Some((offset, shown)) = rules.syntax.iter().filter_map(first).min() else { return };
    let is_told = rules.signs.new_bash.is_match(source) || skill.is_told(&rules.signs.new_bash);
    if is_told || source.lines().next().is_some_and(|line| line.contains("zsh")) || rules.signs.linux.is_match(source) {
        return;
    }
    let Some(severity) = skill.concern_for(Platform::Macos) else { return };
    let message = format!("`{}` uses `{shown}`, which the bash 3.2 of macOS lacks", script.path);
    let draft = out.add("old-bash", &script.path, (&script.path, text::line_at(source, offset)), message);
    draft.script(&script.path).finding.severity = severity;
}
