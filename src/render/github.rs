//! Annotations for GitHub Actions.

use super::text::one_line;
use super::{problems, say, summary};
use crate::model::{Report, Severity, counted};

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
    say!(out, "{}: {}", counted(report.skills.len(), "skill"), summary::verdicts(report));
    out
}
