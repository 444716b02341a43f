//! The scanner's account of itself, as a page of its own.

use super::say;
use super::text::markdown;
use crate::model::{PartCheck, Report};

fn table(out: &mut String, heading: &str, parts: &[PartCheck]) {
    let word = |valid| if valid { "valid" } else { "**invalid**" };
    say!(out, "{heading}\n|---|--:|---|---|");
    for part in parts {
        say!(
            out,
            "| {} | {} | {} | {} |",
            markdown(&part.id),
            part.results,
            word(part.input_valid),
            word(part.output_valid)
        );
    }
}

pub fn render(report: &Report) -> String {
    let check = &report.self_check;
    let verdict = if check.ok {
        "skillpulse found no fault in itself."
    } else {
        "**skillpulse had an internal error.** No skill lost points for what is listed here."
    };
    let mut out = format!(
        "# Self-check\n\n{verdict} Sandbox: {}.\n",
        report.settings.sandbox.as_deref().unwrap_or("nothing was run")
    );
    if !check.faults.is_empty() {
        say!(out, "\n## Faults\n\n| Part | Skill | Fault |\n|---|---|---|");
    }
    for fault in &check.faults {
        say!(
            out,
            "| {} | {} | {} |",
            markdown(&fault.part),
            markdown(fault.skill.as_deref().unwrap_or_default()),
            markdown(&fault.message)
        );
    }
    if !check.canaries.is_empty() {
        say!(
            out,
            "\n## Canaries\n\nA canary is a built-in case with a known result, which tests the sandbox.\n\n| Canary | Expected | Observed |\n|---|---|---|"
        );
    }
    check
        .canaries
        .iter()
        .for_each(|canary| say!(out, "| {} | {} | {} |", canary.name, canary.expected, markdown(&canary.observed)));
    if !check.profiles.is_empty() {
        table(
            &mut out,
            "\n## Profiles\n\n| Profile | Outputs judged | Its definition is valid | It judges its own samples correctly |",
            &check.profiles,
        );
    }
    table(
        &mut out,
        "\n## Rules\n\n| Rule | Findings | It ran on every skill | Each finding has a location |",
        &check.rules,
    );
    out
}
