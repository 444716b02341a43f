//! What running a library's scripts proved: `cargo bench --bench tally -- REPORT_DIR...` prints one row for each report.

use std::collections::BTreeMap;

use skillpulse::Report;
use skillpulse::model::{CaseResult, Origin, Verdict};

/// What came of one script, from the best-founded result to the weakest.
fn standing(cases: &[&CaseResult]) -> &'static str {
    match () {
        () if cases.iter().any(|case| case.blames_skill()) => "faulty",
        () if cases.iter().any(|case| case.passed() && case.origin != Origin::Startup) => "proved",
        () if cases.iter().any(|case| case.passed()) => "only starts",
        () => "not checked",
    }
}

fn row(name: &str, report: &Report) -> String {
    let (mut counts, mut reasons) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    for (skill, script) in
        report.skills.iter().flat_map(|skill| skill.scripts.iter().map(move |script| (skill, script)))
    {
        let cases: Vec<_> = skill.cases.iter().filter(|case| case.script.as_ref() == Some(script)).collect();
        *counts.entry(standing(&cases)).or_default() += 1;
        if let Some(cause) = cases.iter().find_map(|case| case.cause).filter(|_| standing(&cases) == "not checked") {
            *reasons.entry(cause.as_str()).or_default() += 1;
        }
    }
    let (scripts, count) = (counts.values().sum::<usize>(), |kind| counts.get(kind).copied().unwrap_or(0));
    let shares = ["proved", "only starts", "faulty", "not checked"]
        .map(|kind| format!("{} ({}%)", count(kind), (100 * count(kind) + scripts / 2) / scripts.max(1)));
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let reasons: Vec<_> = reasons.iter().take(3).map(|(cause, count)| format!("{cause} {count}")).collect();
    let zeros = report.skills.iter().filter(|skill| skill.verdict == Verdict::Fatal).count();
    let exits_badly = |case: &CaseResult| {
        case.origin == Origin::Startup && case.runs.first().is_none_or(|run| run.exit_code != Some(0))
    };
    let by_exit_code = report.skills.iter().filter(|skill| skill.cases.iter().any(exits_badly)).count();
    format!(
        "| {name} | {} | {scripts} | {} | {} | {zeros} | {by_exit_code} |",
        report.skills.len(),
        shares.join(" | "),
        reasons.join(", ")
    )
}

fn main() -> std::io::Result<()> {
    println!(
        "| Library | Skills | Scripts | Proved | Only start | Faulty | Not checked | Mostly for | Zeros | Zeros by exit code |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|---|--:|--:|");
    for folder in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let report = serde_json::from_slice(&std::fs::read(format!("{folder}/report.json"))?)?;
        println!("{}", row(folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default(), &report));
    }
    Ok(())
}
