//! A comparison, and a history of scores, as text.

use std::collections::BTreeMap;

use console::{Alignment, measure_text_width, pad_str};

use super::terminal::{BOLD, DIM, verdict_style};
use super::text::{markdown, one_line};
use super::{say, tell};
use crate::compare::history::Point;
use crate::language::{translated, word};
use crate::model::{Change, Comparison, SkillReport, Verdict, counted, shortened};
use crate::wording::proof as words;

fn headline(comparison: &Comparison) -> String {
    match comparison.changes.len() {
        0 => "no change".into(),
        count => {
            format!("{}, among {}", counted(comparison.regressions().count(), "regression"), counted(count, "change"))
        }
    }
}

/// The skills with a regression come first.
fn worst_first(comparison: &Comparison) -> Vec<&Change> {
    let regressed: std::collections::HashSet<_> = comparison.regressions().map(|change| &change.skill).collect();
    let mut changes: Vec<_> = comparison.changes.iter().collect();
    changes.sort_by_key(|change| !regressed.contains(&change.skill));
    changes
}

pub fn text(comparison: &Comparison, most: usize) -> String {
    let mut out = String::new();
    tell!(out, "{BOLD}Since the baseline: {}{BOLD:#}", headline(comparison));
    listed(out, comparison, most)
}

/// What one save changed. `reached` are the skills and plugins that were scanned again.
pub fn after_save(files: &[String], reached: &[SkillReport], comparison: &Comparison) -> String {
    let mut out = String::new();
    let files = one_line(&words::some_of(&files.iter().map(String::as_str).collect::<Vec<_>>(), 3));
    let cases = reached.iter().flat_map(|skill| &skill.cases).filter(|case| !case.runs.is_empty());
    let (reused, ran): (Vec<_>, Vec<_>) = cases.partition(|case| case.cached);
    tell!(out, "\n{BOLD}After the edit of {files}: {}{BOLD:#}", headline(comparison));
    tell!(out, "{DIM}{} ran again, and {} reused an earlier result.{DIM:#}", counted(ran.len(), "case"), reused.len());
    listed(out, comparison, usize::MAX)
}

fn listed(mut out: String, comparison: &Comparison, most: usize) -> String {
    let (changes, [red, green]) = (worst_first(comparison), [Verdict::Fatal, Verdict::Healthy].map(verdict_style));
    comparison.notices.iter().for_each(|notice| tell!(out, "{DIM}Note: {}.{DIM:#}", one_line(notice)));
    for (index, change) in changes.iter().enumerate().take(most) {
        if index == 0 || changes[index - 1].skill != change.skill {
            say!(out, "{}", one_line(&change.skill));
        }
        let mark = match change {
            Change { regression: true, .. } => format!("{red}{}{red:#} ", word("REGRESSION")),
            Change { improvement: true, .. } => format!("{green}{}{green:#} ", word("better")),
            _ => String::new(),
        };
        say!(out, "  {mark}{}", one_line(&shortened(&translated(&change.message), 300)));
    }
    if changes.len() > most {
        tell!(out, "{DIM}{} not shown; add --all to list them.{DIM:#}", counted(changes.len() - most, "more change"));
    }
    out
}

/// The regressions with one cause, the most widespread first.
fn by_cause(comparison: &Comparison) -> Vec<(&str, Vec<&Change>)> {
    let mut groups = BTreeMap::<&str, Vec<_>>::new();
    comparison
        .regressions()
        .for_each(|it| groups.entry(it.cause.as_deref().unwrap_or(&it.message)).or_default().push(it));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, changes)| std::cmp::Reverse(changes.len()));
    groups
}

/// The outcome, then what broke, then all else that changed.
pub fn table(comparison: &Comparison, most: usize) -> String {
    let (mut out, broken) = (String::new(), by_cause(comparison));
    let outcome =
        if broken.is_empty() { "This change broke nothing that was checked" } else { "This change broke something" };
    say!(out, "**{outcome}. Since the baseline: {}**", headline(comparison));
    comparison.notices.iter().for_each(|notice| say!(out, "\nNote: {}.", markdown(notice)));
    if !broken.is_empty() {
        say!(out, "\n| Cause | Skills | The first regression |\n|---|---|---|");
    }
    let cell = |text: &str| markdown(&shortened(text, 200));
    for (cause, changes) in broken.iter().take(most) {
        let mut skills: Vec<_> = changes.iter().map(|change| change.skill.as_str()).collect();
        skills.dedup();
        let more = if changes.len() > 1 { format!(" ({} in all)", changes.len()) } else { String::new() };
        let first = changes[0].message.strip_suffix(cause).unwrap_or(&changes[0].message).trim_end_matches([':', ' ']);
        say!(out, "| {} | {} | {}{more} |", cell(cause), cell(&words::some_of(&skills, 5)), cell(first));
    }
    let others: Vec<_> = worst_first(comparison).into_iter().filter(|change| !change.regression).collect();
    if !others.is_empty() {
        say!(out, "\n| Skill | Other changes |\n|---|---|");
    }
    others.iter().take(most).for_each(|change| say!(out, "| {} | {} |", cell(&change.skill), cell(&change.message)));
    let left_out = broken.len().saturating_sub(most) + others.len().saturating_sub(most);
    if left_out > 0 {
        say!(out, "\n{left_out} more are in the full report.");
    }
    out
}

/// "79 1/2 worked".
fn point(Point { score, standing }: Point) -> String {
    match (score, standing) {
        (None, _) => "-".into(),
        (Some(score), None) => format!("({score})"),
        (Some(_), Some(standing)) => {
            let proof = standing.proof.map(|proof| format!(" {}", word(&translated(&words::brief(Some(proof))))));
            words::score(score, standing.verdict) + &proof.unwrap_or_default()
        }
    }
}

/// One row for each skill, with a score and its proof for each of `labels`.
pub fn history(labels: &[&str], rows: &[(&str, Vec<Point>)]) -> String {
    let labels: Vec<_> = labels.iter().map(|label| one_line(&shortened(label, 12))).collect();
    let cells: Vec<Vec<_>> = rows.iter().map(|(_, points)| points.iter().copied().map(point).collect()).collect();
    let width = |column: usize| cells.iter().chain([&labels]).map(|row| measure_text_width(&row[column])).max();
    let widths: Vec<_> = (0..labels.len()).map(|column| width(column).unwrap_or(0).max(3)).collect();
    let line = |row: &[String]| {
        let padded = row.iter().zip(&widths).map(|(cell, width)| pad_str(cell, *width, Alignment::Right, None));
        padded.collect::<Vec<_>>().join("  ")
    };
    let mut out = String::new();
    tell!(out, "{DIM}{}  {}{DIM:#}", line(&labels), word("skill"));
    rows.iter().zip(&cells).for_each(|((skill, _), row)| say!(out, "{}  {}", line(row), one_line(skill)));
    let points = || rows.iter().flat_map(|(_, points)| points);
    let standings = || points().filter_map(|point| point.standing);
    if let Some(legend) = super::proof::legend(standings().map(|standing| (standing.verdict, standing.proof))) {
        tell!(out, "{DIM}{legend}{DIM:#}");
    }
    if points().any(|point| point.score.is_some() && point.standing.is_none()) {
        tell!(
            out,
            "{DIM}A score in brackets was saved without its verdict, so the skill may have been unverified.{DIM:#}"
        );
    }
    out
}
