//! Tries each subcommand, choice, switch and output option of a script, starting from a command that works.

use super::inputs::{Supplier, is_output, takes_file};
use super::{Case, launch};
use crate::blame::Inputs;
use crate::model::Origin;
use crate::parse::interface::{Interface, Parameter};
use crate::parse::pattern;
use crate::skill::{Script, Skill};

/// The most sweep cases for one script.
pub const BUDGET: usize = 24;
const SAMPLES_TRIED: usize = 3;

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
        files: base.files.clone(),
        made_up: base.made_up.clone(),
        inputs: base.inputs,
        mocks: base.mocks.clone(),
        stand_ins: base.stand_ins.clone(),
        dummies: base.dummies.clone(),
        ..fresh
    }
}

pub fn branches<'s>(skill: &'s Skill, script: &'s Script, startup: &Case) -> Vec<Branch<'s>> {
    let root = &script.facts.interface;
    let branch = |subcommand: Option<&'s Interface>| {
        let own = subcommand.unwrap_or(root);
        let input = own
            .parameters
            .iter()
            .filter(|p| takes_file(p) && !is_output(p.name()))
            .min_by_key(|p| (!p.required, p.is_flag()));
        let supplier = Supplier::new(skill, script);
        let samples = input.map(|input| {
            supplier.bundled(&supplier.file_type(&format!("{} {}", input.name(), input.help)), input.name())
        });
        let samples = samples.into_iter().flatten().take(SAMPLES_TRIED).map(|sample| input.zip(Some(sample)));
        let starts = samples.chain([None]).map(|sample| built(skill, script, startup, subcommand, sample));
        Branch {
            subcommand: subcommand.and_then(|own| own.names.first()).map(String::as_str),
            starts: starts.collect(),
        }
    };
    match &root.subcommands[..] {
        _ if !root.has_parser() || root.parameters.is_empty() && root.subcommands.is_empty() => Vec::new(),
        [] => vec![branch(None)],
        all => all
            .iter()
            .filter(|own| own.subcommands.is_empty() && !own.names.iter().any(|name| waits(name)))
            .map(Some)
            .map(branch)
            .collect(),
    }
}

/// A command with what the parser requires, and `sample` for its input.
fn built(
    skill: &Skill,
    script: &Script,
    startup: &Case,
    subcommand: Option<&Interface>,
    sample: Option<(&Parameter, &str)>,
) -> Case {
    let (mut supplier, mut arguments) = (Supplier::new(skill, script), Vec::new());
    for level in [Some(&script.facts.interface), subcommand].into_iter().flatten() {
        arguments
            .extend(level.names.first().filter(|_| subcommand.is_some_and(|own| std::ptr::eq(own, level))).cloned());
        for parameter in level.positionals().chain(level.flags()) {
            let sample = sample.filter(|(input, _)| std::ptr::eq(*input, parameter)).map(|(_, file)| file);
            if parameter.required || sample.is_some() {
                arguments.extend(parameter.is_flag().then(|| parameter.name().to_owned()));
                sample.inspect(|file| supplier.note(Inputs::Sampled, format!("{file} for {}", parameter.name())));
                let count = parameter.min_values.max(1).min(parameter.max_values);
                arguments
                    .extend((0..count).map(|_| sample.map_or_else(|| supplier.value(Some(parameter), ""), Into::into)));
            }
        }
    }
    supplier.finish(with_arguments(skill, script, startup, arguments))
}

/// `base` with one option changed, taking the options in turn so that a small budget reaches them all.
pub fn variations(skill: &Skill, script: &Script, base: &Case) -> Vec<Case> {
    let (root, Some(arguments)) = (&script.facts.interface, &base.arguments) else { return Vec::new() };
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
            vec![set(parameter, Some(&Supplier::new(skill, script).value(Some(parameter), "")))]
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
        .map(|changed| with_arguments(skill, script, base, changed.clone()))
        .collect()
}
