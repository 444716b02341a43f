//! The commands that a skill's documents give, made runnable with as few changes as possible.

use std::sync::Arc;

use super::inputs::{Supplier, is_output};
use super::{Case, launch, numbered, quote};
use crate::blame::Inputs;
use crate::model::Origin;
use crate::parse::command::{Command, Launcher, Word};
use crate::parse::interface::{Interface, Mismatch, Parameter, ValueType, looks_like_flag};
use crate::parse::{one_of, path, pattern};
use crate::rules::mismatches;
use crate::skill::resolve::{Base, has_placeholder, resolve};
use crate::skill::{Invocation, Needs, Script, Skill};

/// The most for one script, beyond those that reading showed to be wrong.
const MAX_COMMANDS: usize = 12;
const MAX_EARLIER_STEPS: usize = 4;
/// Programs that only lay the ground for a later step.
const PREPARES: &str = "mkdir echo printf cat cp touch";

pub fn cases(skill: &Skill, script: &Script, needs: &Arc<Needs>) -> Vec<Case> {
    let calls = skill.invocations.iter().filter(|call| call.script == skill.script_index(&script.path));
    let mut seen = std::collections::HashSet::new();
    let all = numbered(
        calls.filter_map(|call| case(skill, script, call, needs)).filter(|case| seen.insert(case.command.clone())),
    );
    let (mut fitting, mut misfitting) = (0, 0);
    let within_budget = |case: &Case| {
        let count = if case.misfits { &mut misfitting } else { &mut fitting };
        *count += 1;
        *count <= MAX_COMMANDS
    };
    all.into_iter().filter(within_budget).collect()
}

fn case(skill: &Skill, script: &Script, call: &Invocation, needs: &Arc<Needs>) -> Option<Case> {
    let (wrong, arguments) = (mismatches(skill, call)?, call.arguments(skill));
    let asks_for_help = arguments.iter().any(|word| one_of(&word.text, "--help -h"));
    let interface = &script.facts.interface;
    let only_names_it = arguments.is_empty()
        && (interface.parameters.iter().any(|parameter| parameter.required) || !interface.subcommands.is_empty());
    let is_part = |found: &Mismatch| matches!(found, Mismatch::MissingValue { .. } | Mismatch::MissingRequired { .. });
    let quotes_a_part =
        call.block(skill).inline && wrong.is_empty() && interface.check(arguments, true).iter().any(is_part);
    if asks_for_help || only_names_it || quotes_a_part {
        return None;
    }
    let mut rewriter =
        Rewriter { skill, supplier: Supplier::new(skill, script), abridged: false, folder: String::new() };
    let (setup, scripts) = rewriter.earlier_steps(call);
    let (command, plain) = rewriter.command(call)?;
    let needs = if scripts.iter().all(|other| other.path == script.path) {
        needs.clone()
    } else {
        Arc::new(launch::needs(skill, &[&scripts[..], &[script]].concat()))
    };
    let case = Case {
        arguments: plain,
        setup,
        source: Some((call.document(skill).path.clone(), call.line_of(skill, call.script_word(skill)))),
        is_documented: !call.block(skill).inline && !rewriter.abridged && call.document == 0,
        misfits: wrong.iter().any(|wrong| !rewriter.abridged || !matches!(wrong, Mismatch::MissingRequired { .. })),
        ..Case::new(skill, Origin::Documented, Some(script), command, needs)
    };
    Some(rewriter.supplier.finish(case))
}

struct Rewriter<'s> {
    skill: &'s Skill,
    supplier: Supplier<'s>,
    /// Whether a part of the command was left out or guessed.
    abridged: bool,
    /// The skill's folder in which the command runs.
    folder: String,
}

/// The files that a command names.
fn files_in(command: &Command) -> impl Iterator<Item = &str> {
    let words = command.words.iter().skip(command.launch().map_or(1, |launch| launch.script + 1));
    words
        .chain(&command.writes)
        .chain(&command.reads)
        .map(|word| word.text.as_str())
        .filter(|text| text.contains(['.', '/']) && text.len() > 2)
}

/// The files that a command writes, as far as its form shows.
fn outputs_of(command: &Command) -> impl Iterator<Item = &str> {
    let after_flag = command
        .words
        .windows(2)
        .filter(|pair| pair[0].text.starts_with('-') && is_output(&pair[0].text))
        .map(|pair| &pair[1]);
    after_flag.chain(&command.writes).map(|word| word.text.as_str())
}

impl<'s> Rewriter<'s> {
    /// The steps of the block that the command may depend on, and the scripts that they run.
    fn earlier_steps(&mut self, call: &Invocation) -> (Vec<String>, Vec<&'s Script>) {
        let (skill, own) = (self.skill, call.command(self.skill));
        let (mut lines, mut scripts) = (Vec::new(), Vec::new());
        let has_subcommands =
            call.script.is_some_and(|index| !skill.scripts[index].facts.interface.subcommands.is_empty());
        for (index, step) in call.block(skill).steps[..call.step].iter().enumerate() {
            let earlier = skill
                .invocations
                .iter()
                .find(|other| (other.document, other.block, other.step) == (call.document, call.block, index));
            let earlier = earlier.filter(|other| other.script.is_some() && !other.is_sourced());
            let makes_input =
                step.commands.iter().flat_map(outputs_of).any(|made| files_in(own).any(|used| used.starts_with(made)));
            let sets_state = |other: &&Invocation| {
                let starts = other
                    .arguments(skill)
                    .first()
                    .is_some_and(|word| pattern!("^(init|create|new|add|setup|start)").is_match(&word.text));
                makes_input
                    || starts && has_subcommands && other.script == call.script
                    || pattern!("init|setup").is_match(&other.resolved.rest) && other.script != call.script
            };
            let prepares = step.commands.iter().all(|command| {
                one_of(command.program(), PREPARES)
                    && !command.words.iter().any(|word| !word.quoted && word.is_placeholder())
            });
            let line = match earlier.filter(sets_state) {
                _ if lines.len() == MAX_EARLIER_STEPS => None,
                Some(other) => self
                    .command(other)
                    .map(|(line, _)| line)
                    .inspect(|_| scripts.extend(other.script.map(|at| &skill.scripts[at]))),
                None => (prepares && (makes_input || step.text.starts_with("mkdir"))).then(|| step.text.clone()),
            };
            if let Some(line) = line {
                self.supplier
                    .produced
                    .extend(step.commands.iter().flat_map(outputs_of).map(|made| path::join("", made)));
                lines.push(line);
            }
        }
        self.abridged = false;
        (lines, scripts)
    }

    /// The shell line, and the script's arguments where the line is no more than those. `None` where it cannot run here.
    fn command(&mut self, call: &Invocation) -> Option<(String, Option<Vec<String>>)> {
        let (skill, step, command) = (self.skill, call.step(self.skill), call.command(self.skill));
        let script = &skill.scripts[call.script?];
        self.folder = call.folder.clone().unwrap_or_default();
        let mut line = if self.folder.is_empty() { String::new() } else { format!("cd {} && ", quote(&self.folder)) };
        let here_document = step.text.contains("<<").then(|| step.text.find("<<").map(|at| &step.text[at..])).flatten();
        if command.fed && here_document.is_none() {
            line += &self.feeder(step.commands[..call.command].last()?, &step.text)?;
        }
        for (name, value) in command.assignments().filter(|(_, value)| !has_placeholder(value)) {
            line += &format!("{name}={} ", quote(value));
        }
        let is_plain = line.is_empty();
        let as_module = call.launch.launcher == Launcher::PythonModule;
        let launcher = match as_module {
            true => format!("python -m {}", quote(&call.script_word(skill).text)),
            false => {
                format!("{} {}", launch::program(skill, script), quote(&path::relative(&self.folder, &script.path)))
            }
        };
        let arguments = self.arguments(&script.facts.interface, call.arguments(skill));
        line += &launch::with_arguments(&launcher, &arguments);
        if let Some(file) = &command.reads {
            line += &format!(" < {}", quote(&self.argument(file, &file.text, None, "")));
        }
        let writes = command
            .writes
            .first()
            .filter(|file| !file.is_placeholder() && !file.text.starts_with(['/', '~']) && !step.text.contains("2>"));
        if let Some(file) = writes.filter(|_| !command.fed || here_document.is_none()) {
            self.output_folder(&file.text);
            line += &format!(" > {}", quote(&file.text));
        }
        line.extend(here_document.filter(|_| command.fed).map(|text| format!(" {text}")));
        Some((line, (is_plain && !command.fed && command.reads.is_none()).then_some(arguments)))
    }

    /// What pipes into the command, if that needs nothing of the user's project.
    fn feeder(&mut self, feeder: &Command, text: &str) -> Option<String> {
        match (feeder.program(), &feeder.words[..]) {
            _ if feeder.fed => None,
            ("cat", [_, file]) => Some(format!("cat {} | ", quote(&self.argument(file, &file.text, None, "")))),
            ("echo" | "printf", [first, .., last]) => {
                if feeder.words.iter().any(Word::is_placeholder) {
                    self.supplier.note(Inputs::MadeUp, "stdin holds a placeholder".into());
                }
                Some(format!("{} | ", &text[first.span.start..last.span.end]))
            }
            _ => None,
        }
    }

    fn arguments(&mut self, mut interface: &Interface, words: &[Word]) -> Vec<String> {
        let (mut rewritten, mut position, mut flag) = (Vec::new(), 0, None::<&str>);
        for word in words {
            let text = word.text.as_str();
            if !word.quoted
                && (text.starts_with('[')
                    || text.trim_matches(['.', '…']).is_empty() && text.len() > 2
                    || one_of(text, "$@ $ARGUMENTS"))
            {
                self.abridged |= !text.starts_with('[');
            } else if looks_like_flag(text) {
                flag = (!text.contains('=') && interface.flag(text).is_none_or(|known| known.max_values > 0))
                    .then_some(text);
                rewritten.push(match text.split_once('=') {
                    Some((name, value)) => format!("{name}={}", self.argument(word, value, interface.flag(name), name)),
                    None => text.into(),
                });
            } else if let Some(subcommand) = interface.subcommand(text).filter(|_| flag.is_none()) {
                (interface, position) = (subcommand, 0);
                rewritten.push(text.into());
            } else {
                let parameter = flag.map_or_else(|| interface.positionals().nth(position), |name| interface.flag(name));
                position += usize::from(flag.is_none());
                rewritten.push(self.argument(word, text, parameter, flag.unwrap_or_default()));
                flag = flag.filter(|_| parameter.is_some_and(|parameter| parameter.max_values > 1));
            }
        }
        rewritten
    }

    fn output_folder(&mut self, file: &str) {
        let folder = path::parent(&path::join(&self.folder, file)).to_owned();
        self.supplier.files.extend((!folder.is_empty()).then(|| (folder + "/", Vec::new())));
    }

    /// One value, with the file that it names supplied.
    fn argument(&mut self, word: &Word, text: &str, parameter: Option<&Parameter>, flag: &str) -> String {
        let resolved = resolve(self.skill, &self.folder, text);
        let is_path =
            !text.contains("://") && !text.contains([' ', ',', '=', '@', ':']) && text.contains(char::is_alphabetic);
        let has_extension = pattern!(r"\.[a-z][a-z0-9]{0,6}$|[A-Z][a-z]+file$").is_match(text)
            && !one_of(path::extension(text), "com org io net ai dev");
        let is_typed =
            parameter.is_some_and(|parameter| parameter.value_type != ValueType::Text || !parameter.choices.is_empty());
        let stands_in = is_typed
            && !text.contains(|c: char| c.is_lowercase() || c.is_ascii_digit())
            && parameter.is_some_and(|p| !p.choices.iter().any(|c| c == text));
        let writes =
            is_output(flag) || flag.is_empty() && is_output(parameter.map_or(path::stem(text), Parameter::name));
        if let Some(file) =
            resolved.file().filter(|file| !file.is_empty() && is_path && (has_extension || text.contains('/')))
        {
            return path::relative(&self.folder, file);
        } else if resolved.base == Base::Skill && !has_placeholder(&resolved.rest) {
            return self.argument(
                &Word { text: resolved.rest.clone(), ..word.clone() },
                &resolved.rest,
                parameter,
                flag,
            );
        } else if word.is_placeholder() && has_placeholder(text)
            || stands_in
            || text.contains('|') && is_typed
            || text.contains('*') && !word.quoted
        {
            self.abridged |= parameter.is_none() && flag.is_empty();
            let value = self.supplier.value(parameter, &format!("{flag} {text}"));
            return if self.folder.is_empty() || !value.starts_with("sample-") {
                value
            } else {
                path::relative(&self.folder, &value)
            };
        } else if is_typed || !is_path || !has_extension && !text.contains('/') {
            if pattern!(r"(?i)^(your|my)[-_]|xxx").is_match(text)
                || pattern!("^[A-Z][A-Z_]{3,}$").is_match(text) && !is_typed
                || text == "."
            {
                self.supplier.note(Inputs::MadeUp, format!("`{text}` stands for something of the user's"));
            }
            return text.into();
        }
        // A path of the user's machine becomes one in the skill's copy.
        let local = if text.starts_with(['/', '~']) || text.starts_with("..") {
            path::file_name(text.trim_end_matches('/'))
        } else {
            text
        };
        let in_copy = path::join(&self.folder, local);
        match () {
            () if writes => self.output_folder(local),
            () if has_extension => self.supplier.file(&in_copy, flag),
            () => self.supplier.folder(&in_copy),
        }
        local.into()
    }
}
