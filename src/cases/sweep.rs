//! Builds a command for a script that no document runs, and tries each subcommand, choice, switch and output option of
//! a script, starting from a command that works.

use std::rc::Rc;

use super::data::{self, Wanted};
use super::documented::rewrite::{Rewriter, Written};
use super::documented::stage;
use super::inputs::{Role, Slot, Supplier, is_demonstration, is_output};
use super::study::Study;
use super::usage::Example;
use super::{Case, launch};
use crate::blame::Inputs;
use crate::model::Origin;
use crate::parse::interface::{Interface, Parameter};
use crate::parse::pattern;
use crate::parse::shape::{Source, argument_mark};
use crate::skill::{Script, Skill};

/// The most sweep cases for one script.
pub const BUDGET: usize = 24;
const SAMPLES_TRIED: usize = 2;
const EXAMPLES_TRIED: usize = 2;
/// The most arguments that are given to a script which reads them by hand.
const MAX_BY_HAND: usize = 5;

/// A script, or one of its subcommands, with the commands that may get it to work, likeliest first.
pub struct Branch<'s> {
    pub subcommand: Option<&'s str>,
    pub starts: Vec<Case>,
}

/// Options that make a script wait, and so can only time out.
fn waits(name: &str) -> bool {
    pattern!("interactive|watch|serve|daemon|follow|loop|monitor|help|version|stdin").is_match(name)
}

fn with_arguments(skill: &Skill, script: &Script, base: &Case, arguments: Vec<String>) -> Case {
    let command = launch::with_arguments(&launch::command(skill, script), &arguments);
    let fresh = Case::new(skill, Origin::Sweep, Some(script), command, base.needs.clone());
    Case {
        id: format!("{}:{}", fresh.id, if arguments.is_empty() { "plain".into() } else { arguments.join(",") }),
        former_id: Some(format!("{}:{}", fresh.id, crate::model::digest([&fresh.command], 4))),
        arguments: Some(arguments),
        setup: base.setup.clone(),
        stdin: base.stdin.clone(),
        files: base.files.clone(),
        outputs: base.outputs.clone(),
        guesses: base.guesses.clone(),
        made_up: base.made_up.clone(),
        inputs: base.inputs,
        mocks: base.mocks.clone(),
        stand_ins: base.stand_ins.clone(),
        dummies: base.dummies.clone(),
        ..fresh
    }
}

/// What a built command has beyond what the parser requires.
#[derive(Clone, Copy)]
enum Extra<'a> {
    Nothing,
    /// This parameter, with a value that is made up.
    Given(&'a Parameter),
    /// This parameter, with a bundled sample.
    Sample(&'a Parameter, &'a str),
}

pub fn branches<'s>(skill: &'s Skill, script: &'s Script, startup: &Case) -> Vec<Branch<'s>> {
    let (root, study) = (&script.facts.interface, Rc::new(Study::new(skill, script)));
    let branch = |subcommand: Option<&'s Interface>| {
        let mut starts = match root.has_parser() {
            true => from_parser(&study, startup, subcommand),
            false => by_hand(&study, startup),
        };
        let mut seen = std::collections::HashSet::new();
        starts.retain(|case| seen.insert(case.id.clone()));
        Branch { subcommand: subcommand.and_then(|own| own.names.first()).map(String::as_str), starts }
    };
    match &root.subcommands[..] {
        [] => vec![branch(None)],
        all => all
            .iter()
            .filter(|own| own.subcommands.is_empty() && !own.names.iter().any(|name| waits(name)))
            .map(Some)
            .map(branch)
            .collect(),
    }
}

fn finished(mut rewriter: Rewriter, startup: &Case, arguments: Vec<String>) -> Case {
    rewriter.supplier.surround(&arguments);
    let case = with_arguments(rewriter.skill, rewriter.scripts[0], startup, arguments);
    rewriter.finish(case)
}

/// The commands that the script gives for itself.
fn from_examples(study: &Rc<Study>, startup: &Case, subcommand: Option<&Interface>) -> Vec<Case> {
    let fits = |example: &&Example| {
        let words = example.arguments();
        words.iter().all(|word| !waits(&word.text) || word.text.contains('.'))
            && subcommand.is_none_or(|own| words.iter().any(|word| own.names.contains(&word.text)))
    };
    let case = |example: &Example| {
        let mut rewriter = Rewriter::new(study);
        set_up_state(&mut rewriter, subcommand);
        let line = rewriter.main(&Written::example(example));
        // Only a pattern told this line from the prose around it.
        rewriter.supplier.inputs = rewriter.supplier.inputs.max(Inputs::Sampled);
        let case = with_arguments(study.skill, study.script, startup, line.arguments);
        rewriter.finish(if line.is_plain { case } else { Case { command: line.text, arguments: None, ..case } })
    };
    study.examples().iter().filter(fits).take(EXAMPLES_TRIED).map(case).collect()
}

fn by_hand(study: &Rc<Study>, startup: &Case) -> Vec<Case> {
    let mut rewriter = Rewriter::new(study);
    if study.script.facts.interface.takes_no_arguments() {
        return vec![finished(rewriter, startup, Vec::new())];
    }
    let is_read = |position: &usize| {
        let mark = argument_mark(&position.to_string());
        let is_it =
            |source: &Source| matches!(source, Source::File(own) | Source::Argument(own) if own.starts_with(&mark));
        study.flow().names.iter().any(|(own, _)| *own == mark) || study.flow().uses.iter().any(|own| is_it(&own.source))
    };
    let slots = (1..=MAX_BY_HAND).take_while(is_read).map(|position| Slot::at(study, position));
    let arguments = slots.map(|slot| rewriter.supplier.value(&slot)).collect();
    rewriter.supplier.note(Inputs::MadeUp, "a command that is guessed from the script's code".into());
    [from_examples(study, startup, None), vec![finished(rewriter, startup, arguments)]].concat()
}

fn from_parser(study: &Rc<Study>, startup: &Case, subcommand: Option<&Interface>) -> Vec<Case> {
    let own = subcommand.unwrap_or(&study.script.facts.interface);
    let role = |parameter: &Parameter| Slot::of(parameter).role(study, "");
    let inputs =
        own.parameters.iter().filter(|own| own.max_values > 0 && matches!(role(own), Role::File | Role::Folder));
    let input = inputs.min_by_key(|own| (!own.required, own.is_flag(), own.name().contains("config")));
    let samples = input.filter(|input| role(input) == Role::File).map(|input| {
        let slot = Slot::of(input);
        let format = slot.file_type(study);
        let shape = study.shape(&format, |source| slot.is_source(source));
        data::bundled(study, &Wanted { name: "", hint: input.name(), format: &format, shape: &shape })
    });
    let build = |extra| built(study, startup, subcommand, extra);
    let samples =
        samples.into_iter().flatten().take(SAMPLES_TRIED).filter_map(|file| Some(Extra::Sample(input?, file)));
    let demonstration = own.flags().find(|flag| flag.max_values == 0 && is_demonstration(flag.name()));
    let mut starts: Vec<_> = samples.chain(demonstration.map(Extra::Given)).map(build).collect();
    let (plain, examples) = (build(Extra::Nothing), from_examples(study, startup, subcommand));
    let given = input.map(|input| build(Extra::Given(input)));
    // The author's own values are likelier to work than ours, and a script with a sample of its own needs none.
    let has_own_input = input.is_none_or(|input| input.default.is_some())
        || pattern!("(?i-u)sample|demo").is_match(&study.script.source);
    match plain.inputs != Inputs::MadeUp && has_own_input {
        true => starts.extend([plain].into_iter().chain(examples).chain(given)),
        false => starts.extend(examples.into_iter().chain(given).chain([plain])),
    }
    starts
}

/// Adds the subcommands that start and fill the state which this one works on.
fn set_up_state(rewriter: &mut Rewriter, subcommand: Option<&Interface>) {
    let (skill, script) = (rewriter.skill, rewriter.scripts[0]);
    let stage_of = |own: &Interface| own.names.first().map_or(2, |name| stage(name));
    for earlier in 0..subcommand.map_or(0, stage_of) {
        if let Some(own) = script.facts.interface.subcommands.iter().find(|own| stage_of(own) == earlier) {
            let arguments = required(rewriter, Some(own), Extra::Nothing);
            rewriter.supplier.setup.push(launch::with_arguments(&launch::command(skill, script), &arguments));
            rewriter.supplier.note(Inputs::Sampled, format!("the state that `{}` leaves", own.names[0]));
        }
    }
}

fn built(study: &Rc<Study>, startup: &Case, subcommand: Option<&Interface>, extra: Extra) -> Case {
    let mut rewriter = Rewriter::new(study);
    set_up_state(&mut rewriter, subcommand);
    let arguments = required(&mut rewriter, subcommand, extra);
    finished(rewriter, startup, arguments)
}

/// The arguments that the parser requires, and the extra one.
fn required(rewriter: &mut Rewriter, subcommand: Option<&Interface>, extra: Extra) -> Vec<String> {
    let (study, mut arguments) = (rewriter.supplier.study.clone(), Vec::new());
    for level in [Some(&study.script.facts.interface), subcommand].into_iter().flatten() {
        arguments.extend(level.names.first().cloned());
        for parameter in level.positionals().chain(level.flags()) {
            let (slot, flag) = (Slot::of(parameter), parameter.is_flag().then(|| parameter.name().to_owned()));
            match extra {
                Extra::Sample(own, file) if std::ptr::eq(own, parameter) => {
                    rewriter.supplier.note(Inputs::Sampled, format!("{file} for {}", parameter.name()));
                    rewriter.supplier.has_input = true;
                    rewriter.supplier.guesses.push(file.into());
                    arguments.extend(flag.into_iter().chain([file.to_owned()]));
                }
                _ if parameter.required || matches!(extra, Extra::Given(own) if std::ptr::eq(own, parameter)) => {
                    let count = parameter.min_values.max(1).min(parameter.max_values);
                    arguments.extend(flag.into_iter().chain((0..count).map(|_| rewriter.supplier.value(&slot))));
                }
                // The file that it reads when it is told of none.
                _ => {
                    let default = parameter.default.as_ref().filter(|file| pattern!(r"^\w[\w-]*\.\w+$").is_match(file));
                    if let Some(file) = default.filter(|file| {
                        slot.role(&study, file) == Role::File && study.parsed(|source| slot.is_source(source)).is_some()
                    }) {
                        rewriter.supply(file, file, &slot, Role::File);
                    }
                }
            }
        }
    }
    arguments
}

/// `base` with one option changed, taking the options in turn so that a small budget reaches them all.
pub fn variations(skill: &Skill, script: &Script, base: &Case) -> Vec<Case> {
    let (root, Some(arguments)) = (&script.facts.interface, &base.arguments) else { return Vec::new() };
    if !root.has_parser() {
        return Vec::new();
    }
    let study = Rc::new(Study::new(skill, script));
    let own = arguments.iter().find_map(|word| root.subcommand(word)).unwrap_or(root);
    let position = |parameter: &Parameter| arguments.iter().position(|word| parameter.names.contains(word));
    let excluded = |parameter: &Parameter| {
        own.flags().any(|other| {
            other.group.is_some()
                && other.group == parameter.group
                && other.name() != parameter.name()
                && position(other).is_some()
        })
    };
    let set = |parameter: &Parameter, value: Option<&String>| {
        let mut changed = arguments.clone();
        let given = if parameter.is_flag() {
            position(parameter).map(|at| at + 1)
        } else {
            arguments.iter().position(|word| parameter.choices.contains(word))
        };
        match (given.and_then(|at| changed.get_mut(at)), value) {
            (Some(old), Some(new)) => old.clone_from(new),
            _ => changed
                .extend(parameter.is_flag().then(|| parameter.name().to_owned()).into_iter().chain(value.cloned())),
        }
        changed
    };
    let options = own.parameters.iter().filter(|parameter| !waits(parameter.name()) && !excluded(parameter));
    let each = options.map(|parameter| match &parameter.choices[..] {
        [] if !parameter.is_flag() || position(parameter).is_some() => Vec::new(),
        [] if parameter.max_values == 0 => vec![set(parameter, None)],
        [] if is_output(parameter.name()) && !parameter.name().contains("format") => {
            vec![set(parameter, Some(&Supplier::new(&study).value(&Slot::of(parameter))))]
        }
        choices => choices
            .iter()
            .filter(|choice| parameter.default.as_ref() != Some(choice))
            .map(|choice| set(parameter, Some(choice)))
            .collect(),
    });
    let each: Vec<Vec<_>> = each.collect();
    let in_turn = (0..BUDGET).flat_map(|turn| each.iter().filter_map(move |changes| changes.get(turn)));
    in_turn
        .filter(|changed| *changed != arguments)
        .map(|changed| {
            let added =
                own.flags().find(|flag| position(flag).is_none() && changed.iter().any(|word| word == flag.name()));
            let is_documented = base.is_documented && added.is_some_and(|flag| is_offered_alone(skill, flag));
            Case { is_documented, ..with_arguments(skill, script, base, changed.clone()) }
        })
        .collect()
}

/// Whether SKILL.md tells of an option, and neither that nor its help ties it to another.
fn is_offered_alone(skill: &Skill, option: &Parameter) -> bool {
    let flags =
        |text| pattern!(r"(?:^|[^\w-])(--?[a-zA-Z][\w-]*)").captures_iter(text).map(|found| found.extract::<1>().1[0]);
    let is_own = |flag: &str| option.names.iter().any(|name| name == flag);
    let is_tied =
        |text| pattern!(r"(?i)requir|\bneeds?\b|\bonly\b|together|需要").is_match(text) || !flags(text).all(is_own);
    let mut lines = skill.body().lines().filter(|line| flags(line).any(is_own)).peekable();
    lines.peek().is_some() && !lines.chain([option.help.as_str()]).any(|text| is_tied(text) || text.ends_with('\\'))
}
