//! A summary that fits a pull request's comment.

use super::text::markdown;
use super::{say, summary};
use crate::model::{Report, Severity, counted, shortened};

const ROWS: usize = 25;
const CAUSES: usize = 15;

fn cell(text: &str) -> String {
    markdown(&shortened(text, 200))
}

pub fn render(report: &Report) -> String {
    let mut out = String::new();
    say!(out, "## skillpulse\n\n**{}: {}**\n", counted(report.skills.len(), "skill"), summary::verdicts(report));
    say!(out, "- Findings: {}", summary::findings(report));
    summary::cases(report).inspect(|cases| say!(out, "- Cases: {cases}"));
    super::prompts::of_report(report).iter().for_each(|(label, text)| say!(out, "- {label}: {}", cell(text)));
    summary::decisions(report).inspect(|decisions| say!(out, "- Decisions: {decisions}"));
    summary::gaps(report).iter().for_each(|gap| say!(out, "- Not checked: {}", cell(&gap.describe())));
    say!(
        out,
        "- Self-check: {}",
        if report.self_check.ok { "ok" } else { "**faults**, for which no skill lost points" }
    );
    if report.interrupted {
        say!(out, "- **Interrupted**: this report is partial");
    }
    report.comparison.iter().for_each(|comparison| out += &format!("\n{}", super::changes::table(comparison, ROWS)));
    let worst = summary::worst(report);
    if !worst.is_empty() {
        say!(out, "\n| Score | Coverage | Verdict | Skill | Why |\n|--:|--:|---|---|---|");
    }
    for skill in worst.iter().take(ROWS) {
        let reason = cell(skill.reason.as_deref().unwrap_or_default())
            + &summary::reviewed(skill).map(|reviewed| format!(" ({reviewed})")).unwrap_or_default();
        say!(
            out,
            "| {} | {:.0}% | {} | {} | {reason} |",
            summary::score(skill),
            skill.coverage * 100.0,
            skill.verdict,
            cell(&skill.path)
        );
    }
    if worst.len() > ROWS {
        say!(out, "\n{} more are in the full report.", worst.len() - ROWS);
    }
    let causes = summary::causes(report, Severity::Warning);
    if !causes.is_empty() {
        say!(out, "\n| Skills | Finding | First at |\n|--:|---|---|");
    }
    for cause in causes.iter().take(CAUSES) {
        let (finding, place) = (cause.finding, cause.skills[0].locate(&cause.finding.file));
        say!(
            out,
            "| {} | {} `{}`: {} | {}:{} |",
            cause.skills.len(),
            finding.severity,
            finding.rule,
            cell(&finding.message),
            cell(&place),
            finding.line
        );
    }
    out
}
