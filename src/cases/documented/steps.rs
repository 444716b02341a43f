//! The steps that come before a command: those that write its inputs, and those that start the state it works on.

use std::rc::Rc;

use super::rewrite::{Rewriter, Written};
use crate::blame::Inputs;
use crate::cases::inputs::{Role, Slot, is_output};
use crate::cases::study::Study;
use crate::model::AccessKind;
use crate::parse::command::{Command, Step};
use crate::parse::interface::looks_like_flag;
use crate::parse::shape::Access;
use crate::parse::{one_of, path, pattern};
use crate::skill::{Invocation, Script};

const MAX_STEPS: usize = 4;
/// Programs that only lay the ground for a later step.
const PREPARES: &str = "mkdir echo printf cat cp touch";

/// How early a subcommand comes in a script's work: 0 starts its state, 1 adds to it, and 2 is any other.
pub fn stage(word: &str) -> u8 {
    match word.trim_start_matches('-').split(['-', '_']).next().unwrap_or_default() {
        "init" | "setup" => 0,
        "create" | "new" | "add" | "start" => 1,
        _ => 2,
    }
}

/// Whether `made` is the path `used`, or a folder above it.
fn covers(made: &str, used: &str) -> bool {
    let [made, used] = [made, used].map(|text| path::join("", text));
    !made.is_empty() && (made == used || path::is_below(&used, &made))
}

/// Whether a command of the script writes this path.
fn writes(study: &Study, written: &Written, used: &str) -> bool {
    let root = &study.script.facts.interface;
    let interface = written.arguments.iter().find_map(|word| root.subcommand(&word.text)).unwrap_or(root);
    let (mut position, mut flag) = (0, None);
    for word in written.arguments.iter().filter(|word| root.subcommand(&word.text).is_none()) {
        let (name, value) = match word.text.split_once('=') {
            Some((name, value)) if looks_like_flag(name) => (Some(name), value),
            _ if looks_like_flag(&word.text) => {
                let takes_value = !root.has_parser() || interface.flag(&word.text).is_none_or(|own| own.max_values > 0);
                flag = takes_value.then_some(word.text.as_str());
                continue;
            }
            _ => (flag.take(), word.text.as_str()),
        };
        position += usize::from(name.is_none());
        if covers(value, used) {
            let slot = match name {
                Some(name) => interface.flag(name).map_or_else(|| Slot::after(name), Slot::of),
                None => interface.positionals().nth(position - 1).map_or_else(|| Slot::at(study, position), Slot::of),
            };
            return matches!(slot.role(study, value), Role::OutputFile | Role::OutputFolder);
        }
    }
    let is_default = || interface.flags().any(|own| is_output(own.name()) && own.default.as_deref() == Some(used));
    let is_fixed = || study.paths().any(|(own, use_)| use_.access == Access::Write && path::join("", own) == used);
    written.step.commands[written.command].writes.iter().any(|file| covers(&file.text, used))
        || study.script.source.contains(used) && (is_default() || is_fixed())
}

/// Whether a script can do its work here, with no service to call.
fn is_self_contained(script: &Script) -> bool {
    script.facts.actions.iter().all(|action| action.kind != AccessKind::NetworkHost)
}

/// Whether a step of plain shell writes this path.
fn prepares(step: &Step, used: &str) -> bool {
    let is_plain = |command: &Command| {
        one_of(command.program(), PREPARES) && !command.words.iter().any(|word| !word.quoted && word.is_placeholder())
    };
    let mut made = step.commands.iter().flat_map(|command| &command.writes);
    step.commands.iter().all(is_plain) && !used.starts_with(['/', '~']) && made.any(|file| covers(&file.text, used))
}

impl<'s> Rewriter<'s> {
    /// The line of another command, with its inputs added to the case's.
    fn line_by(&mut self, study: Rc<Study<'s>>, written: &Written) -> Option<String> {
        if self.scripts.len() > MAX_STEPS {
            return None;
        }
        self.scripts.push(study.script);
        let outer = (self.abridged, self.folder.clone(), self.place, self.supplier.has_input);
        let (study, stdin) = (std::mem::replace(&mut self.supplier.study, study), self.supplier.stdin.clone());
        let line = self.line(written).text;
        (self.abridged, self.folder, self.place, self.supplier.has_input) = outer;
        (self.supplier.study, self.supplier.stdin) = (study, stdin);
        Some(line)
    }

    fn study_of(&self, call: &Invocation) -> Option<Rc<Study<'s>>> {
        let (script, own) = (&self.skill.scripts[call.script.filter(|_| !call.is_sourced())?], &self.supplier.study);
        Some(if script.path == own.script.path { own.clone() } else { Rc::new(Study::new(self.skill, script)) })
    }

    pub(super) fn other_line(&mut self, call: &Invocation) -> Option<String> {
        let study = self.study_of(call).filter(|study| is_self_contained(study.script))?;
        self.supplier.inputs = self.supplier.inputs.max(Inputs::Sampled);
        self.line_by(study, &Written::of(self.skill, call))
    }

    /// Adds the step that writes a path: the nearest before the command, or else any other script's.
    pub(super) fn produce(&mut self, used: &str) {
        let (skill, place) = (self.skill, self.place);
        let steps = place.into_iter().flat_map(|(document, block, step)| {
            let blocks = &skill.documents[document].markdown.blocks;
            blocks[..block].iter().flat_map(|block| &block.steps).chain(&blocks[block].steps[..step])
        });
        if let Some(step) = steps.filter(|step| prepares(step, used)).last() {
            self.supplier.output(&path::join("", used));
            return self.supplier.setup.push(step.text.clone());
        }
        let name = path::file_name(used.trim_end_matches('/'));
        let place_of = |call: &Invocation| Some((call.document, call.block, call.step));
        let is_earlier = |call: &Invocation| place.is_some_and(|own| own.0 == call.document) && place_of(call) < place;
        let is_new = |script: &Script| self.scripts.iter().all(|known| known.path != script.path);
        let may_write = |call: &&Invocation| {
            let Some(script) = call.script.map(|index| &skill.scripts[index]) else { return false };
            (is_earlier(call) || is_new(script) && !has_brackets(used))
                && (call.step(skill).text.contains(used.split('/').find(|part| part.len() > 1).unwrap_or(used))
                    || script.source.contains(name))
        };
        let mut calls: Vec<_> = skill.invocations.iter().filter(may_write).collect();
        calls.sort_by_key(|call| std::cmp::Reverse(is_earlier(call).then(|| place_of(call))));
        let documented = calls.into_iter().take(12).filter_map(|call| Some((self.study_of(call)?, Some(call))));
        let others = skill.entry_points().filter(|script| {
            is_new(script) && !has_brackets(used) && name.contains('.') && script.source.contains(name)
        });
        let candidates: Vec<_> =
            documented.chain(others.take(6).map(|script| (Rc::new(Study::new(skill, script)), None))).collect();
        for (study, call) in candidates.into_iter().filter(|(study, _)| is_self_contained(study.script)) {
            let examples = study.examples().iter().filter(|_| call.is_none()).map(Written::example);
            let mut all = call.map(|call| Written::of(skill, call)).into_iter().chain(examples);
            let Some(written) = all.find(|written| writes(&study, written, used)) else { continue };
            if let Some(line) = self.line_by(study.clone(), &written) {
                self.supplier.setup.push(line);
                self.supplier
                    .produced
                    .extend((!used.starts_with(['/', '~']) && !has_brackets(used)).then(|| path::join("", used)));
            }
            return;
        }
    }

    /// Adds the earlier commands of the document that start or fill the state which this one works on.
    pub(super) fn set_up_state(&mut self, call: &Invocation) {
        let skill = self.skill;
        let stage_of = |call: &Invocation| call.arguments(skill).first().map_or(2, |word| stage(&word.text));
        let is_earlier = |other: &&Invocation| {
            other.document == call.document
                && (other.block, other.step) < (call.block, call.step)
                && other.is_whole(skill)
        };
        let shares_a_word = |other: &Invocation| {
            let mut words =
                other.arguments(skill).iter().filter(|word| !word.text.starts_with('-') && word.text.len() > 2);
            words.any(|word| call.arguments(skill).iter().any(|own| covers(&word.text, &own.text)))
        };
        let starts_project = |other: &&Invocation| {
            let name = path::stem(&other.resolved.rest);
            other.script != call.script
                && pattern!("^(init|setup|scaffold)").is_match(name)
                && (other.block == call.block || shares_a_word(other))
        };
        let earlier = || skill.invocations.iter().filter(is_earlier);
        let own = (0..stage_of(call))
            .filter_map(|stage| earlier().find(|other| other.script == call.script && stage_of(other) == stage));
        for other in earlier().find(starts_project).into_iter().chain(own) {
            let line = self.other_line(other);
            self.supplier.setup.extend(line);
        }
    }
}

fn has_brackets(text: &str) -> bool {
    crate::skill::resolve::has_placeholder(text) || !text.contains(char::is_lowercase)
}
