//! The commands that a skill's documents give, made runnable with as few changes as possible.

mod arguments;
pub mod rewrite;
mod steps;

use std::rc::Rc;
use std::sync::Arc;

use self::rewrite::{Rewriter, Written};
pub use self::steps::stage;
use super::study::Study;
use super::{Case, asks_for_help, numbered};
use crate::model::Origin;
use crate::parse::interface::Mismatch;
use crate::parse::one_of;
use crate::rules::mismatches;
use crate::skill::{Invocation, Needs, Script, Skill};

/// The most for one script, beyond those that reading showed to be wrong.
const MAX_COMMANDS: usize = 12;

pub fn cases(skill: &Skill, script: &Script, needs: &Arc<Needs>) -> Vec<Case> {
    let study = Rc::new(Study::new(skill, script));
    let index = skill.script_index(&script.path);
    let mut calls: Vec<_> = skill.invocations.iter().filter(|call| call.script == index).collect();
    // Release 0.1.0 left these out, and the others keep their numbers.
    calls.sort_by_key(|call| {
        let feeder = call.step(skill).commands[..call.command].last().filter(|_| call.command(skill).fed);
        feeder.is_some_and(|feeder| feeder.fed || !one_of(feeder.program(), "cat echo printf"))
    });
    let (mut written, mut seen) = (std::collections::HashSet::new(), std::collections::HashSet::new());
    let calls = calls
        .into_iter()
        .filter(|call| written.insert((&call.step(skill).text, call.command, call.block(skill).inline)));
    let all =
        numbered(calls.filter_map(|call| case(&study, call, needs)).filter(|case| seen.insert(case.command.clone())));
    let (mut fitting, mut misfitting) = (0, 0);
    let within_budget = |case: &Case| {
        let count = if case.misfits { &mut misfitting } else { &mut fitting };
        *count += 1;
        *count <= MAX_COMMANDS
    };
    all.into_iter().filter(within_budget).collect()
}

fn case<'s>(study: &Rc<Study<'s>>, call: &'s Invocation, needs: &Arc<Needs>) -> Option<Case> {
    let (skill, script) = (study.skill, study.script);
    let (wrong, arguments) = (mismatches(skill, call)?, call.arguments(skill));
    let interface = &script.facts.interface;
    let only_names_it = arguments.is_empty()
        && (interface.parameters.iter().any(|parameter| parameter.required) || !interface.subcommands.is_empty());
    let is_part = |found: &Mismatch| matches!(found, Mismatch::MissingValue { .. } | Mismatch::MissingRequired { .. });
    let quotes_a_part =
        call.block(skill).inline && wrong.is_empty() && interface.check(arguments, true).iter().any(is_part);
    if arguments.iter().any(asks_for_help) || only_names_it || quotes_a_part {
        return None;
    }
    let mut rewriter = Rewriter::new(study);
    rewriter.set_up_state(call);
    let line = rewriter.main(&Written::of(skill, call));
    let abridged = rewriter.abridged || call.passes_on_arguments(skill);
    let case = Case {
        source: Some((call.document(skill).path.clone(), call.line_of(skill, call.script_word(skill)))),
        is_documented: !call.block(skill).inline && !abridged && call.document == 0,
        misfits: wrong.iter().any(|wrong| !abridged || !matches!(wrong, Mismatch::MissingRequired { .. })),
        arguments: line.is_plain.then_some(line.arguments),
        ..Case::new(skill, Origin::Documented, Some(script), line.text, needs.clone())
    };
    Some(rewriter.finish(case))
}
