//! Cold and warm times. They cost no points.

use super::say;
use super::text::markdown;
use crate::model::{CaseResult, Origin, Report};

const SLOWEST_DERIVED: usize = 20;

fn cold(case: &CaseResult) -> f64 {
    case.runs.first().map_or(0.0, |run| run.seconds)
}

pub fn render(report: &Report) -> String {
    let mut out = format!(
        "# Performance\n\nThe scan took {} s. The times below do not include installing packages, and do not affect any score. Cold is a case's first run, and warm is a repeat.\n",
        report.seconds
    );
    let mut ran: Vec<_> = report.cases().filter(|(_, case)| !case.runs.is_empty() && case.prompt.is_none()).collect();
    ran.sort_by(|(_, a), (_, b)| cold(b).total_cmp(&cold(a)));
    let (declared, derived): (Vec<_>, Vec<_>) = ran.into_iter().partition(|(_, case)| case.origin == Origin::Declared);
    if !declared.is_empty() {
        say!(
            out,
            "\n## Cases from health.toml\n\n| Skill | Case | Outcome | Cold (s) | Warm (s) | Note |\n|---|---|---|--:|--:|---|"
        );
    }
    for (skill, case) in declared {
        let warm: Vec<_> = case.runs[1..].iter().map(|run| format!("{:.2}", run.seconds)).collect();
        let (path, id, notes) = (markdown(&skill.path), markdown(&case.id), markdown(&case.notes.join("; ")));
        say!(out, "| {path} | {id} | {} | {:.2} | {} | {notes} |", case.outcome, cold(case), warm.join(", "));
    }
    if !derived.is_empty() {
        say!(
            out,
            "\n## The slowest of the cases that skillpulse generated\n\nThese run once.\n\n| Skill | Case | Outcome | Cold (s) |\n|---|---|---|--:|"
        );
    }
    for (skill, case) in derived.iter().take(SLOWEST_DERIVED) {
        say!(out, "| {} | {} | {} | {:.2} |", markdown(&skill.path), markdown(&case.id), case.outcome, cold(case));
    }
    out
}
