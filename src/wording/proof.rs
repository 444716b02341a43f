//! A score and its proof, as people see them.

use crate::model::{
    CaseResult, Cause, Dimension, Origin, PassedShare, ProofCounts, ScriptProof, ScriptState, Substitute, Verdict,
    Work, counted,
};

use super::what_it_did;

/// Follows a brief proof in which something worked only against a substitute.
pub const MARK: &str = "*";
pub const SUBSTITUTES: &str = "a fake program, a dummy key or a made-up web reply";
pub const WHY_NO_SCORE: &str = "No score is shown, since too much of the skill is unchecked.";

/// The number of an unverified skill says only that nothing was found, so it is not shown.
pub fn score(score: Option<u8>, verdict: Verdict) -> String {
    match score {
        None => "-".into(),
        Some(_) if verdict == Verdict::Unverified => "?".into(),
        Some(score) => score.to_string(),
    }
}

/// What stands in place of a full mark in an unverified skill; `None` where the number is shown.
pub fn withheld(dimension: Dimension, value: u8, verdict: Verdict) -> Option<&'static str> {
    let needs_a_run = matches!(dimension, Dimension::Execution | Dimension::Output);
    (verdict == Verdict::Unverified && value == 100).then_some(if needs_a_run { "?" } else { "ok" })
}

pub fn dimension(dimension: Dimension, value: Option<u8>, verdict: Verdict) -> String {
    value.map_or("-".into(), |value| withheld(dimension, value, verdict).map_or(value.to_string(), Into::into))
}

pub fn cap(uncapped: u8, score: u8) -> String {
    format!("a degraded skill can score at most {score}, so {uncapped} becomes {score}")
}

/// For a column: "2/4 worked", "1/1 cases worked*", "5/6 examples fit" or "read".
pub fn brief(proof: Option<ProofCounts>) -> String {
    let Some(proof) = proof else { return "-".into() };
    let (unit, mark) = (if proof.of_cases { " cases" } else { "" }, if proof.substituted > 0 { MARK } else { "" });
    if proof.of_examples {
        return format!("{}/{} examples fit", proof.worked + proof.started, proof.total());
    }
    if proof.total() == 0 { "read".into() } else { format!("{}/{}{unit} worked{mark}", proof.worked, proof.total()) }
}

/// "2 of 4 scripts worked, 1 only started, 1 unchecked".
pub fn in_full(proof: ProofCounts) -> String {
    if proof.total() == 0 {
        return "checked by reading only, as there is nothing to run".into();
    }
    let (unit, only) = match proof {
        ProofCounts { of_examples: true, .. } => ("example", "only had their names looked up"),
        ProofCounts { of_cases: true, .. } => ("case", "only started"),
        _ => ("script", "only started"),
    };
    let all = counted(proof.total(), unit);
    let mut text = format!("{} of {all} worked", proof.worked);
    if proof.substituted > 0 {
        text += &format!(" ({} only against {SUBSTITUTES})", proof.substituted);
    }
    let others = [(proof.started, only), (proof.faulty, "faulty"), (proof.unchecked, "unchecked")];
    others.iter().filter(|(count, _)| *count > 0).for_each(|(count, state)| text += &format!(", {count} {state}"));
    text
}

/// "79 degraded [1 of 2 scripts worked, 1 faulty]", or "unverified […]".
pub fn standing(score: Option<u8>, verdict: Verdict, proof: Option<ProofCounts>) -> String {
    let number = score.filter(|_| verdict != Verdict::Unverified).map(|score| format!("{score} "));
    let proof = proof.map(|proof| format!(" [{}]", in_full(proof)));
    format!("{}{verdict}{}", number.unwrap_or_default(), proof.unwrap_or_default())
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn documented(PassedShare { passed, of, share }: PassedShare) -> String {
    format!("{passed} of {} passed ({})", counted(of, "documented command"), percent(share))
}

/// "a stand-in for ffmpeg and a dummy value for API_KEY"; `None` where all was real.
pub fn against(substitutes: &[Substitute]) -> Option<String> {
    substitutes.iter().map(ToString::to_string).reduce(|a, b| format!("{a} and {b}"))
}

/// "worked only against a stand-in for ffmpeg", or "started".
pub fn state(script: &ScriptProof) -> String {
    match against(&script.against).filter(|_| script.state == ScriptState::Worked) {
        Some(substitutes) => format!("worked only against {substitutes}"),
        None => script.state.to_string(),
    }
}

/// Where a case comes from, for a reader who does not know the word.
pub fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Declared => "a case that the author wrote in health.toml",
        Origin::Startup => "a check that the script starts",
        Origin::Documented => "a command from the skill's documents",
        Origin::Sweep => "a command that skillpulse built from the script's options",
        Origin::Tests => "the skill's own tests",
        Origin::Boundary => "a repeat of another case, with an unusual input or a failing API",
        Origin::Eval => "a prompt from the skill's eval file",
        Origin::Host => "a check that the agent's program finds the skill",
        Origin::Hook => "a hook, given the event that the agent program would send it",
        Origin::Server => "an MCP server, asked for its tools",
        Origin::Example => "code from the skill's documents",
    }
}

/// What the passing of a case shows; `None` where it did not pass, or that was not recorded.
pub fn proved_by(case: &CaseResult) -> Option<String> {
    let work = case.work.filter(|_| case.passed())?;
    Some(match against(&case.against) {
        _ if work != Work::Done => format!("only that it starts: {}", what_it_did(work)),
        _ if !case.proves_work() => "only that it starts".into(),
        Some(_) => "that it does its job against substitutes; the real ones were not tried".into(),
        None => "that it does its job".into(),
    })
}

/// A report of 0.1.0 has the cause of a gap, but not the name of what was lacking.
pub fn remedy_without_names(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::Network => "add a case with a mocked web reply to health.toml, or scan with --allow-network",
        Cause::Variable => "set the variable or the key, and scan with --pass-env NAME",
        Cause::Program => "install the program that is missing",
        Cause::Package => "fix what keeps the packages from being installed",
        Cause::LeftOut => "scan with the flags that run these cases",
        _ => return None,
    })
}

/// "a, b, c and 4 more".
pub fn some_of(names: &[&str], most: usize) -> String {
    match names.len().saturating_sub(most) {
        0 => names.join(", "),
        rest => format!("{} and {rest} more", names[..most].join(", ")),
    }
}

/// "a, b, c and 4 more skills".
pub fn some_skills(names: &[&str], most: usize) -> String {
    match names.len().saturating_sub(most) {
        0 => names.join(", "),
        1 => format!("{} and 1 more skill", names[..most].join(", ")),
        rest => format!("{} and {rest} more skills", names[..most].join(", ")),
    }
}
