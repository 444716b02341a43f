//! The fields of a report that hold sentences. Ids, keys, fingerprints and a skill's own text are never translated.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Catalogue, catalogue};
use crate::model::{CaseResult, Comparison, Finding, Report};

fn of_findings(findings: &mut [Finding]) -> impl Iterator<Item = &mut String> {
    findings.iter_mut().flat_map(|finding| [&mut finding.message].into_iter().chain(&mut finding.remedy))
}

fn of_cases(cases: &mut [CaseResult]) -> impl Iterator<Item = &mut String> {
    cases.iter_mut().flat_map(|case| {
        let runs = case.runs.iter_mut().flat_map(|run| &mut run.conversation).flat_map(|talk| &mut talk.reason);
        let controls = case.control_runs.iter_mut().map(|control| &mut control.change);
        let problems = case.output.iter_mut().flat_map(|output| &mut output.problems);
        case.evidence
            .iter_mut()
            .chain(&mut case.notes)
            .chain(&mut case.made_up)
            .chain(runs)
            .chain(controls)
            .chain(problems)
    })
}

fn of_comparison(comparison: &mut Comparison) -> impl Iterator<Item = &mut String> {
    let changes = comparison.changes.iter_mut();
    changes.flat_map(|change| [&mut change.message].into_iter().chain(&mut change.cause)).chain(&mut comparison.notices)
}

/// A library repeats its sentences, so each is looked up once.
fn translate<'a>(catalogue: &Catalogue, texts: impl IntoIterator<Item = &'a mut String>) {
    let mut known = HashMap::new();
    for text in texts {
        if let Some(new) = known.entry(text.clone()).or_insert_with(|| catalogue.sentences(text)) {
            text.clone_from(new);
        }
    }
}

pub fn changes(mut comparison: Comparison) -> Comparison {
    catalogue().inspect(|catalogue| translate(catalogue, of_comparison(&mut comparison)));
    comparison
}

/// The report in the reader's language.
pub fn of_report(report: &Report) -> Cow<'_, Report> {
    let Some(catalogue) = catalogue() else { return Cow::Borrowed(report) };
    let (mut report, mut texts) = (report.clone(), Vec::new());
    for skill in &mut report.skills {
        texts.extend(of_findings(&mut skill.findings).chain(of_cases(&mut skill.cases)).chain(&mut skill.reason));
        texts.extend(skill.deductions.iter_mut().map(|it| &mut it.reason).chain(skill.dropped_because.values_mut()));
        let scripts = skill.proof.iter_mut().flat_map(|proof| &mut proof.scripts);
        texts.extend(scripts.flat_map(|script| script.reason.iter_mut().chain(&mut script.advice)));
    }
    for plugin in &mut report.plugins {
        texts.extend(
            of_findings(&mut plugin.findings).chain(of_cases(&mut plugin.cases)).chain(&mut plugin.not_checked),
        );
        texts.extend(plugin.installs.iter_mut().flat_map(|install| &mut install.reason));
    }
    texts.extend(of_findings(&mut report.library_findings).chain(&mut report.notices));
    texts.extend(report.rules.values_mut().flat_map(|rule| [&mut rule.title, &mut rule.why, &mut rule.remedy]));
    texts.extend(report.self_check.faults.iter_mut().map(|fault| &mut fault.message));
    texts.extend(report.comparison.iter_mut().flat_map(of_comparison));
    translate(catalogue, texts);
    Cow::Owned(report)
}
