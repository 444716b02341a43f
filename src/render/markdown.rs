//! A summary that fits a pull request's comment.

use super::text::markdown;
use super::{gaps, proof, say, summary};
use crate::model::{Report, Severity, counted, shortened};
use crate::wording::proof as words;

const ROWS: usize = 25;
const CAUSES: usize = 15;
const GAPS: usize = 10;
const SKILLS_PER_GAP: usize = 5;
const SUBSTITUTED: usize = 10;

fn cell(text: &str) -> String {
    markdown(&shortened(text, 200))
}

pub fn render(report: &Report) -> String {
    let mut out = String::new();
    say!(out, "## skillpulse\n");
    summary::outage(report).inspect(|outage| say!(out, "**{}**\n", cell(outage)));
    report.comparison.iter().for_each(|comparison| say!(out, "{}", super::changes::table(comparison, ROWS)));
    say!(out, "**{}: {}**\n", counted(report.skills.len(), "skill"), summary::verdicts(report));
    proof::of_report(report).iter().for_each(|text| say!(out, "- Proof: {text}"));
    super::plugins::tally(report).inspect(|tally| say!(out, "- Plugins: {tally}"));
    say!(out, "- Findings: {}", summary::findings(report));
    summary::cases(report).inspect(|cases| say!(out, "- Cases: {cases}"));
    super::prompts::of_report(report).iter().for_each(|(label, text)| say!(out, "- {label}: {}", cell(text)));
    summary::decisions(report).inspect(|decisions| say!(out, "- Decisions: {decisions}"));
    say!(
        out,
        "- Self-check: {}",
        if report.self_check.ok { "ok" } else { "**faults**, for which no skill lost points" }
    );
    if report.interrupted {
        say!(out, "- **Interrupted**: the scan did not finish, so this report is incomplete");
    }
    let worst = summary::worst(report);
    if !worst.is_empty() {
        say!(out, "\n| Score | Proof | Coverage | Verdict | Skill | Why |\n|--:|---|--:|---|---|---|");
    }
    for skill in worst.iter().take(ROWS) {
        let reason = cell(skill.reason.as_deref().unwrap_or_default())
            + &summary::reviewed(skill).map(|reviewed| format!(" ({reviewed})")).unwrap_or_default();
        say!(
            out,
            "| {} | {} | {:.0}% | {} | {} | {reason} |",
            summary::score(skill),
            cell(&words::brief(skill.proof_counts())),
            skill.coverage * 100.0,
            skill.verdict,
            cell(&skill.path)
        );
    }
    proof::legend(worst.iter().take(ROWS).map(|skill| (skill.verdict, skill.proof_counts())))
        .inspect(|legend| say!(out, "\n{}", cell(legend)));
    if worst.len() > ROWS {
        say!(out, "\n{} more are in the full report.", worst.len() - ROWS);
    }
    let causes = summary::causes(report, Severity::Warning);
    if !causes.is_empty() {
        say!(out, "\n| Skills | Finding | First found at |\n|--:|---|---|");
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
    super::plugins::table(&mut out, report, CAUSES);
    not_checked(&mut out, report);
    super::plugins::gaps(report).iter().take(GAPS).for_each(|gap| say!(out, "\nNot checked in plugins: {}", cell(gap)));
    substituted(&mut out, report);
    out
}

fn not_checked(out: &mut String, report: &Report) {
    let gaps = gaps::of_report(report);
    if !gaps.is_empty() {
        say!(out, "\n**Not checked**, which costs no points. Each line says what to do, and what that would check:\n");
    }
    for gap in gaps.iter().take(GAPS) {
        say!(out, "- {} {}", cell(&gap.headline()), cell(&gap.whereabouts(SKILLS_PER_GAP)));
    }
    if gaps.len() > GAPS {
        say!(out, "- {} more are in the full report.", gaps.len() - GAPS);
    }
}

/// Their skills may be healthy, and so in no table.
fn substituted(out: &mut String, report: &Report) {
    let of_skills = report.skills.iter().flat_map(|skill| proof::substituted(skill).map(move |text| (skill, text)));
    let all: Vec<_> = of_skills.collect();
    if !all.is_empty() {
        say!(out, "\n**Tested only with fake programs, keys or web replies**\n");
    }
    all.iter().take(SUBSTITUTED).for_each(|(skill, text)| say!(out, "- In {}, {}", cell(&skill.name), cell(text)));
    if all.len() > SUBSTITUTED {
        say!(out, "- {} more are in the full report.", all.len() - SUBSTITUTED);
    }
}
