//! Scans a folder, and prints each skill that is not healthy with the cases that are its own fault.
//!
//! `cargo run --example worst_skills -- fixtures/library`

use skillpulse::model::Verdict;

fn main() -> Result<(), skillpulse::ScanError> {
    // Sandboxes start this program again as their helper, so this call comes first.
    skillpulse::serve_if_helper();

    let mut options = skillpulse::Options::default();
    options.paths = vec![std::env::args_os().nth(1).unwrap_or(".".into()).into()];
    let report = skillpulse::scan(&options, &|_progress| {})?;

    for skill in report.skills.iter().filter(|skill| skill.verdict != Verdict::Healthy) {
        println!("{:?} is {}", skill.path, skill.verdict);
        for case in skill.cases.iter().filter(|case| case.blames_skill()) {
            println!("  {:?}: {:?}", case.id, case.evidence.as_deref().unwrap_or_default());
        }
    }
    Ok(())
}
