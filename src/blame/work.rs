//! Whether a run that passed did its job, or only started.

use super::Inputs;
use super::idle::came_to_nothing;
use super::notes::Notes;
use crate::model::{Lack, Run, Work};
use crate::parse::{one_of, pattern};
use crate::skill::Skill;

/// An output of no more lines than this may be all about having nothing to do.
const FEW_LINES: usize = 6;

/// What was seen of one run that passed.
pub struct Pass<'a> {
    pub skill: &'a Skill,
    pub run: &'a Run,
    pub notes: &'a Notes,
    /// Its stdout, then its stderr.
    pub text: &'a str,
    pub wrote: bool,
    pub expects_refusal: bool,
    pub inputs: Inputs,
    /// The files that it was given to work on.
    pub given: &'a [&'a str],
    pub had_stdin: bool,
    /// Whether the author wrote the case, and so chose what it shows.
    pub is_declared: bool,
    /// Whether its one output file is a copy of a file that it was given.
    pub only_copied: bool,
}

pub enum Showing {
    Plain(Work),
    /// It worked if its output depends on what we made up, which a control run tells.
    IfInputMatters,
}

impl Pass<'_> {
    pub fn showing(&self) -> Showing {
        let took_input = self.took_input();
        Showing::Plain(match () {
            () if self.is_help() || self.only_shows_settings() => Work::Help,
            () if self.expects_refusal && !took_input => Work::Refused,
            () if self.text.trim().is_empty() && !self.wrote && self.run.requests.is_empty() => Work::Silent,
            () if self.is_placeholder() => Work::Placeholder,
            () if self.is_dry_run() => Work::DryRun,
            () if !took_input && self.only_lists_choices() => Work::Help,
            () if !took_input && !self.wrote && self.asks_for_more() => Work::Refused,
            () if !took_input && self.says_usage() => Work::Help,
            () if (!took_input || self.inputs == Inputs::MadeUp) && self.reports_too_little() => Work::FoundNothing,
            () if !took_input && self.found_nothing() => Work::FoundNothing,
            () if self.inputs == Inputs::MadeUp && (self.gave_empty_result() || self.only_copied) => Work::FoundNothing,
            () if !self.is_declared
                && (self.inputs != Inputs::AsWritten || !took_input)
                && came_to_nothing(self.text) =>
            {
                Work::FoundNothing
            }
            () if self.is_fully_seen() && !self.given.is_empty() && !took_input && !self.listed_given() => {
                Work::UnreadInput
            }
            () if self.inputs == Inputs::MadeUp && !self.acted_outside() => return Showing::IfInputMatters,
            () => Work::Done,
        })
    }

    fn is_help(&self) -> bool {
        let last_line = self.run.command.lines().last().unwrap_or_default();
        let words: Vec<_> = last_line.split_whitespace().collect();
        let asks = words.contains(&"--help") || words.last().is_some_and(|word| one_of(word, "-h help --version -V"));
        asks || self.notes.printed_help
    }

    /// Whether all that it was asked is how it is set up, by a script that has other things to do.
    fn only_shows_settings(&self) -> bool {
        let words: Vec<_> = self.run.command.lines().last().unwrap_or_default().split_whitespace().collect();
        let Some((at, script)) = words.iter().enumerate().find_map(|(at, word)| Some((at, self.skill.script(word)?)))
        else {
            return false;
        };
        let asks = pattern!(
            r"^((config|settings|doctor|version|paths|env|setup|auth)( (show|get|list|status|--show|--status|--check))?|--(list-\w+|(show|print)-config|check-(setup|deps|env|config)))( --json)?$"
        );
        let interface = &script.facts.interface;
        let has_more = interface.subcommands.len() + interface.parameters.len() > 2
            || !interface.takes_no_arguments() && self.notes.lines.len() > 1;
        has_more && asks.is_match(&words[at + 1..].join(" "))
    }

    fn only_lists_choices(&self) -> bool {
        !self.wrote
            && self.run.command.contains(" --list-")
            && pattern!(r"(?i)\A\W*(available|supported|known)\b").is_match(self.text)
    }

    fn is_dry_run(&self) -> bool {
        let mut words = self.run.command.lines().last().unwrap_or_default().split_whitespace();
        !self.is_declared && !self.wrote && words.any(|word| one_of(word, "--dry-run --dryrun --dry_run --what-if"))
    }

    /// Some scripts refuse a command and still exit with 0.
    fn asks_for_more(&self) -> bool {
        pattern!(r"(?im)^\W*error:.*\b((is|are) required|must (specify|provide)|missing required)").is_match(self.text)
    }

    fn is_placeholder(&self) -> bool {
        let says_so = pattern!(
            r"(?i)^\W*(this is )?(an? )?(example|placeholder|sample) (\w+ )?script\b|^\W*(todo\b|not (yet )?implemented)"
        );
        !self.wrote && self.text.trim().lines().count() == 1 && says_so.is_match(self.text)
    }

    /// A whole report may have no more to say than this.
    fn reports_too_little(&self) -> bool {
        pattern!(
            r"(?im)^\W*(verdict|status|result|decision|conclusion)\W+(insufficient|not enough|no)[ _](data|evidence)"
        )
        .is_match(self.text)
    }

    fn says_usage(&self) -> bool {
        !self.wrote
            && pattern!(r"(?mi)^\W{0,4}(usage|用法|使用方法)( examples?)?\W{0,3}([:：]|$)|\A.*\busage examples?$")
                .is_match(self.text)
    }

    /// Whether its reads were all observed. Another program may read for it.
    fn is_fully_seen(&self) -> bool {
        self.notes.sees_errors && !self.notes.has_shell && self.notes.programs.is_empty()
    }

    fn listed_given(&self) -> bool {
        let holds = |folder: &String| self.given.iter().any(|file| crate::parse::path::is_below(file, folder));
        self.notes.listed.iter().any(holds)
    }

    /// Whether it read something that it did not make itself, and that no earlier step left empty.
    fn took_input(&self) -> bool {
        let is_input = |file: &String| {
            self.given.contains(&file.as_str()) || self.skill.files.get(file).is_some() || !self.says_nothing_is_there()
        };
        let names_input = || {
            let mut words = self.run.command.split([' ', '\'', '"', '=']);
            let is_data = |word: &str| self.skill.files.get(word).is_some() && self.skill.script(word).is_none();
            !self.given.is_empty() || words.any(is_data)
        };
        self.had_stdin
            || self.run.requests.iter().any(|request| request.status.is_some())
            || self.notes.read.iter().any(is_input)
            || !self.is_fully_seen() && names_input()
    }

    /// Whether the work shows in something other than its output: a request that changes something, or a repository.
    fn acted_outside(&self) -> bool {
        self.run.requests.iter().any(|request| request.method != "GET")
            || self.notes.programs.iter().any(|program| program == "git") && !self.says_nothing_is_there()
    }

    fn found_nothing(&self) -> bool {
        let searched_in_vain = self.notes.lacks.iter().any(|lack| match lack {
            Lack::Entries { folder, .. } => !self.skill.files.has_folder(folder) && !self.listed_given(),
            other => matches!(other, Lack::File { .. } | Lack::Program { .. } | Lack::Repository),
        });
        // With no words of its own to work from, what it searched for was all that it had.
        let has_arguments =
            self.run.command.split_whitespace().skip(2).filter(|word| !word.starts_with('-')).count() > 1;
        let had_nothing = self.mentions_nothing() || !has_arguments && !self.listed_given();
        self.says_nothing_is_there() || searched_in_vain && !self.wrote && had_nothing
    }

    /// Whether its whole result is an empty list, or that our input lacks what it looks for. Finding no fault is a result.
    fn gave_empty_result(&self) -> bool {
        let none = pattern!(
            r"(?im)^\W*(?:no (\w+ )?(tables?|images?|files?|rows?|records?|entries|items|data|text|pages) (were )?found|processed:? 0\b)"
        );
        !self.wrote
            && (self.text.lines().next().is_some_and(|line| line.trim() == "[]")
                || none.is_match(self.text) && self.text.lines().count() <= 2 * FEW_LINES)
    }

    fn says_nothing_is_there(&self) -> bool {
        self.text.lines().filter(|line| line.contains(char::is_alphanumeric)).count() <= FEW_LINES
            && self.mentions_nothing()
    }

    fn mentions_nothing(&self) -> bool {
        let nothing = pattern!(
            r"(?im)(^|[\s(])(no|0|zero) [\w ./*-]{1,40}(found|yet|available|configured|detected|matched|processed|to \w+)\b|^\W*(no|0) \w+|\b(found|processed|scanned|checked|total|count):? 0\b|nothing (to|found)|not found|is empty|does not exist|\A\s*(\[\]|\{\}|null|None)\s*\z|未找到|没有|暂无|不存在"
        );
        nothing.is_match(self.text)
    }
}

/// An output without what differs from one run to the next by chance.
pub fn steady(output: &str) -> String {
    let by_chance = pattern!(
        r"\d\d:\d\d(:\d\d(\.\d+)?)?|\d{8}[_T-]?\d{6}|\b1\d{9,12}(\.\d+)?|[\d.]+ ?(ms|s|seconds)\b|[0-9a-f-]{32,}"
    );
    by_chance.replace_all(output, "").into_owned()
}
