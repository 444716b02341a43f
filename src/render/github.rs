//! Annotations for GitHub Actions.

use super::text::one_line;
use super::{problems, proof, say, summary};
use crate::model::{Report, Severity, Verdict, counted};
use crate::parse::path;

fn data(text: &str) -> String {
    one_line(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// GitHub shows only the first few of a step, so regressions and errors come first, and notes not at all.
pub fn render(report: &Report) -> String {
    let (mut out, mut problems) = (String::new(), problems::all(report));
    problems.retain(|problem| problem.severity != Severity::Note && !problem.dismissed);
    problems.sort_by_key(|problem| (!problem.regression, problem.severity));
    report
        .self_check
        .faults
        .iter()
        .for_each(|fault| say!(out, "::error title=skillpulse faulted::{}", data(&fault.message)));
    for problem in problems {
        let title = property(&format!("{}{}", problem.rule, if problem.regression { " (regression)" } else { "" }));
        say!(
            out,
            "::{} file={},line={},title={title}::{}",
            problem.severity,
            property(&problem.file),
            problem.line,
            data(&problem.message)
        );
    }
    for skill in report.skills.iter().filter(|skill| skill.standing().1 == Verdict::Unverified) {
        let file = path::join(&report.settings.root_in_repository, &skill.locate("SKILL.md"));
        let text = proof::of_skill(skill).into_iter().chain(skill.reason.clone()).collect::<Vec<_>>().join(". Why: ");
        say!(out, "::notice file={},line=1,title=unverified::{}", property(&file), data(&text));
    }
    super::plugins::tally(report).inspect(|tally| say!(out, "Plugins: {tally}"));
    let proof: String = proof::of_report(report).iter().map(|text| format!("; {text}")).collect();
    say!(out, "{}: {}{proof}", counted(report.skills.len(), "skill"), summary::verdicts(report));
    out
}
