//! What a script's own words show of a run that had nothing to do.

use crate::parse::{one_of, pattern};

/// Whether an output says that the input was passed over, or all that it counts is zero. A count of faults says neither.
pub fn came_to_nothing(text: &str) -> bool {
    let passed_over = pattern!(
        r"(?im)^\W*warn(ing)?\W+(skipping|(could not|cannot|failed to) (detect|parse|read)|no [\w ]{1,30} found)|\A\W*no [\w ]{1,40} to \w+\W*\z"
    );
    let tally = pattern!(
        r#"(?i)\b(?<label>total[a-z_ ]{0,30}|count|(?:[a-z]+ )?(?:applied|created|processed|converted|extracted|parsed|imported))["*]*: ?\**\$?(?<n>\d[\d.,]*)|\b(?:applied|created|updated|wrote|added|processed|converted|extracted|parsed|imported|loaded|found) (?<m>\d+) (?<noun>[a-z ]{1,24})|\b(?<k>\d+) (?<thing>[a-z]+) (?:written|created|updated|added|processed|converted|extracted)\b"#
    );
    let fault = pattern!(
        r"(?i)issue|error|warning|violation|finding|problem|fail|vulnerab|risk|secret|duplicate|conflict|broken|missing|skip"
    );
    let is_about_faults =
        |found: &regex::Captures| match ["label", "noun", "thing"].iter().find_map(|part| found.name(part)) {
            Some(label) if !one_of(&label.as_str().to_lowercase(), "total count") => fault.is_match(label.as_str()),
            _ => fault.is_match(text),
        };
    let is_zero = |found: regex::Captures| {
        let number = ["n", "m", "k"].iter().find_map(|part| found.name(part));
        number.is_some_and(|number| number.as_str().trim_matches(['0', '.', ',']).is_empty())
    };
    let mut counts = tally.captures_iter(text).filter(|found| !is_about_faults(found)).peekable();
    passed_over.is_match(text) || counts.peek().is_some() && counts.all(is_zero)
}

#[cfg(test)]
mod tests {
    use super::came_to_nothing;

    #[test]
    fn only_counts_of_work_that_are_all_zero_show_an_idle_run() {
        for idle in
            ["Updated 0 skills, skipped 137", "Done: 0 comments written", "Total Cost: $0.00", "No nodes to approve."]
        {
            assert!(came_to_nothing(idle), "{idle}");
        }
        for done in
            ["Found 0 problems", "Total: 0\nNo issues.", "Loaded 3 rows, created 0 reports", "Total: 10", "Saved"]
        {
            assert!(!came_to_nothing(done), "{done}");
        }
    }
}
