//! What running a library's scripts proved: `cargo bench --bench tally -- REPORT_DIR...` prints one row for each report.

use skillpulse::Report;
use skillpulse::model::{ScriptState, Verdict};

fn row(name: &str, report: &Report) -> String {
    let scripts: Vec<_> =
        report.skills.iter().flat_map(|skill| &skill.proof).flat_map(|proof| &proof.scripts).collect();
    let share = |count: usize| format!("{count} ({}%)", (100 * count + scripts.len() / 2) / scripts.len().max(1));
    let states = ScriptState::ALL.iter().map(|state| scripts.iter().filter(|script| script.state == *state).count());
    let with_substitutes = scripts.iter().filter(|script| !script.against.is_empty()).count();
    let zeros = report.skills.iter().filter(|skill| skill.verdict == Verdict::Fatal).count();
    let states = states.map(share).collect::<Vec<_>>().join(" | ");
    format!("| {name} | {} | {} | {states} | {with_substitutes} | {zeros} |", report.skills.len(), scripts.len())
}

fn main() -> std::io::Result<()> {
    println!(
        "| Library | Skills | Scripts | Worked | Started | Faulty | Unchecked | Worked only with substitutes | Zeros |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for folder in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let report = serde_json::from_slice(&std::fs::read(format!("{folder}/report.json"))?)?;
        println!("{}", row(folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default(), &report));
    }
    Ok(())
}
