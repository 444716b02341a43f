//! A comparison, and a history of scores, as text.

use super::say;
use super::terminal::{BOLD, DIM, verdict_style};
use super::text::{markdown, one_line};
use crate::model::{Change, Comparison, Verdict, counted, shortened};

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
    let (mut out, changes, red) = (String::new(), worst_first(comparison), verdict_style(Verdict::Fatal));
    say!(out, "{BOLD}Since the baseline: {}{BOLD:#}", headline(comparison));
    comparison.notices.iter().for_each(|notice| say!(out, "{DIM}Note: {}.{DIM:#}", one_line(notice)));
    for (index, change) in changes.iter().enumerate().take(most) {
        if index == 0 || changes[index - 1].skill != change.skill {
            say!(out, "{}", one_line(&change.skill));
        }
        let mark = if change.regression { format!("{red}REGRESSION{red:#} ") } else { String::new() };
        say!(out, "  {mark}{}", one_line(&shortened(&change.message, 300)));
    }
    if changes.len() > most {
        say!(out, "{DIM}and {} more; --all lists everything{DIM:#}", changes.len() - most);
    }
    out
}

pub fn table(comparison: &Comparison, most: usize) -> String {
    let (mut out, changes) = (String::new(), worst_first(comparison));
    say!(out, "**Since the baseline: {}**", headline(comparison));
    comparison.notices.iter().for_each(|notice| say!(out, "\nNote: {}.", markdown(notice)));
    if !changes.is_empty() {
        say!(out, "\n| Skill | | Change |\n|---|---|---|");
    }
    for change in changes.iter().take(most) {
        let mark = if change.regression { "**regression**" } else { "" };
        say!(
            out,
            "| {} | {mark} | {} |",
            markdown(&shortened(&change.skill, 120)),
            markdown(&shortened(&change.message, 200))
        );
    }
    if changes.len() > most {
        say!(out, "\n{} more are in the full report.", changes.len() - most);
    }
    out
}

/// One row for each skill, with a score for each of `labels`.
pub fn history(labels: &[&str], rows: &[(&str, Vec<Option<u8>>)]) -> String {
    let labels: Vec<_> = labels.iter().map(|label| one_line(&shortened(label, 12))).collect();
    let width = |column: usize| console::measure_text_width(&labels[column]).max(3);
    let mut out = String::new();
    say!(out, "{DIM}{}  skill{DIM:#}", labels.iter().map(|label| format!("{label:>3}")).collect::<Vec<_>>().join("  "));
    for (skill, scores) in rows {
        let cell = |(column, score): (usize, &Option<u8>)| {
            format!("{:>1$}", score.map_or("-".into(), |score| score.to_string()), width(column))
        };
        say!(out, "{}  {}", scores.iter().enumerate().map(cell).collect::<Vec<_>>().join("  "), one_line(skill));
    }
    out
}
