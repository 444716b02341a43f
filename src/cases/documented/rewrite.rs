//! Turns a command as an author wrote it into a shell line that runs in the skill's copy.

use std::rc::Rc;
use std::sync::Arc;

use crate::blame::Inputs;
use crate::cases::inputs::{Role, Slot, Supplier};
use crate::cases::study::Study;
use crate::cases::usage::Example;
use crate::cases::{Case, launch, quote};
use crate::parse::command::{Command, Launcher, Step, Word};
use crate::parse::{one_of, path};
use crate::skill::resolve::has_placeholder;
use crate::skill::{Invocation, Script, Skill};

/// A command that runs a script, in a document or in the script's own text.
pub struct Written<'a> {
    pub step: &'a Step,
    pub command: usize,
    pub arguments: &'a [Word],
    pub call: Option<&'a Invocation>,
}

pub struct Line {
    pub text: String,
    pub arguments: Vec<String>,
    /// Whether it is no more than a launcher and the arguments.
    pub is_plain: bool,
}

pub struct Rewriter<'s> {
    pub skill: &'s Skill,
    pub supplier: Supplier<'s>,
    /// Whether a part of the command was left out or guessed.
    pub abridged: bool,
    /// The skill's folder in which the command runs.
    pub folder: String,
    /// The document's command that is being rewritten, as its document, block and step.
    pub place: Option<(usize, usize, usize)>,
    /// The scripts whose commands are in the case, or are being written for it.
    pub scripts: Vec<&'s Script>,
}

impl<'a> Written<'a> {
    pub fn of(skill: &'a Skill, call: &'a Invocation) -> Self {
        Self { step: call.step(skill), command: call.command, arguments: call.arguments(skill), call: Some(call) }
    }

    pub fn example(example: &'a Example) -> Self {
        Self { step: &example.step, command: example.command, arguments: example.arguments(), call: None }
    }
}

impl<'s> Rewriter<'s> {
    pub fn new(study: &Rc<Study<'s>>) -> Self {
        let (skill, supplier, scripts) = (study.skill, Supplier::new(study), vec![study.script]);
        Self { skill, supplier, abridged: false, folder: String::new(), place: None, scripts }
    }

    /// The case's own command.
    pub fn main(&mut self, written: &Written) -> Line {
        let line = self.line(written);
        self.supplier.surround(&line.arguments);
        line
    }

    /// Gives the case its inputs, and the packages of its earlier steps. It runs without those that cannot be had.
    pub fn finish(self, mut case: Case) -> Case {
        if self.scripts.iter().any(|script| script.path != self.scripts[0].path) {
            let mut needs = (*case.needs).clone();
            for package in launch::needs(self.skill, &self.scripts[1..]).packages {
                if needs.packages.iter().all(|known| known.name != package.name) {
                    needs.dispensable.push(package.clone());
                    needs.packages.push(package);
                }
            }
            case.needs = Arc::new(needs);
        }
        self.supplier.finish(case)
    }

    pub fn line(&mut self, written: &Written) -> Line {
        let (skill, script, step) = (self.skill, self.supplier.study.script, written.step);
        let command = &step.commands[written.command];
        self.folder = written.call.and_then(|call| call.folder.clone()).unwrap_or_default();
        self.place = written.call.map(|call| (call.document, call.block, call.step));
        let mut text = if self.folder.is_empty() { String::new() } else { format!("cd {} && ", quote(&self.folder)) };
        let here_document = step.text.find("<<").map(|at| &step.text[at..]).filter(|_| command.fed);
        self.supplier.has_input = command.fed;
        if let Some(feeder) = step.commands[..written.command].last().filter(|_| command.fed && here_document.is_none())
        {
            text += &self.feeder(feeder, written);
        }
        for (name, value) in command.assignments().filter(|(_, value)| !has_placeholder(value)) {
            text += &format!("{name}={} ", quote(value));
        }
        let is_plain = text.is_empty() && here_document.is_none() && command.reads.is_none();
        let launcher = match written.call {
            Some(call) if call.launch.launcher == Launcher::PythonModule => {
                format!("python -m {}", quote(&call.script_word(skill).text))
            }
            Some(_) => {
                format!("{} {}", launch::program(skill, script), quote(&path::relative(&self.folder, &script.path)))
            }
            None => launch::command(skill, script),
        };
        let sentence = written.call.map_or("", |call| call.document(skill).lead_in(call.block(skill).start));
        let arguments = self.arguments(written.arguments, sentence);
        text += &launch::with_arguments(&launcher, &arguments);
        if let Some(file) = &command.reads {
            text += &format!(" < {}", quote(&self.piped_file(file)));
        }
        let is_kept =
            |file: &&Word| !file.text.starts_with("/dev/") && !step.text.contains("2>") && here_document.is_none();
        // A command is judged by what it prints, so only a step that another needs must write outside the copy.
        let is_local = |file: &&Word| !file.is_placeholder() && !file.text.starts_with(['/', '~']) || self.is_step();
        if let Some(file) = command.writes.first().filter(is_kept).filter(is_local) {
            text += &format!(" > {}", quote(&self.path(&file.text, &Slot::default(), Role::OutputFile)));
        }
        text.extend(here_document.map(|document| format!(" {document}")));
        Line { text, arguments, is_plain }
    }

    fn is_step(&self) -> bool {
        self.supplier.study.script.path != self.scripts[0].path
    }

    fn piped_file(&mut self, file: &Word) -> String {
        let marks = Vec::new();
        let format =
            self.supplier.study.parsed(|source| *source == crate::parse::shape::Source::Stdin).map(|found| found.0);
        self.argument(
            file,
            &file.text,
            Slot { name: format!("stdin file {}", format.unwrap_or("")), marks, ..Slot::default() },
        )
    }

    /// What pipes into the command. Where that needs the user's project, the case gets stdin instead.
    fn feeder(&mut self, feeder: &Command, written: &Written) -> String {
        let is_feeder = |other: &&Invocation| {
            Some((other.document, other.block, other.step)) == self.place && other.command + 1 == written.command
        };
        let own_script =
            self.skill.invocations.iter().find(is_feeder).filter(|_| !feeder.fed && self.folder.is_empty());
        let text = match (feeder.program(), &feeder.words[..]) {
            ("cat", [_, file]) if !feeder.fed => Some(format!("cat {}", quote(&self.piped_file(file)))),
            ("echo" | "printf", [first, .., last]) if !feeder.words.iter().any(Word::is_placeholder) => {
                Some(written.step.text[first.span.start..last.span.end].into())
            }
            _ => own_script.and_then(|call| self.other_line(call)),
        };
        if text.is_none() {
            let is_diff = feeder.words.iter().any(|word| one_of(&word.text, "diff show"));
            self.supplier.give_stdin(is_diff.then_some("diff"));
            self.supplier.inputs = Inputs::MadeUp;
        }
        text.map(|text| text + " | ").unwrap_or_default()
    }
}
