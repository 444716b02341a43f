//! Six questions that tell a broken skill from a broken check, each answered from what the scan recorded.

use crate::model::{Blame, CaseResult, Cause, Check, ControlChange, ControlRun, Ending, Outcome, Reason, SkillReport};

pub struct Answer {
    pub question: &'static str,
    pub answer: String,
}

type Question = (&'static str, fn(&SkillReport, &CaseResult) -> String);

const QUESTIONS: [Question; 6] = [
    ("Were the packages that it needs listed and installed?", packages),
    ("Does the case use arguments that the script accepts?", parameters),
    ("Did its first run have enough time?", cold_start),
    ("Were the environment variables that it needs set?", variables),
    ("Was the output checked for its structure, or for exact text?", judging),
    ("Is the failing dependency optional?", optional),
];

/// Nothing for a case that passed or never ran. A prompt has questions of its own.
pub fn about_case(skill: &SkillReport, case: &CaseResult) -> Vec<Answer> {
    if case.prompt.is_some() {
        return super::prompts::of_case(case)
            .into_iter()
            .map(|(question, answer)| Answer { question, answer })
            .collect();
    }
    let asked = QUESTIONS.iter().filter(|_| case.outcome != Outcome::Passed && !case.runs.is_empty());
    asked.map(|(question, answer)| Answer { question, answer: answer(skill, case) }).collect()
}

/// For a zero that no case caused.
pub fn about_skill(skill: &SkillReport) -> Vec<Answer> {
    let answers = [
        "No package is involved: no agent program loads the skill.",
        "No case is involved: the score of 0 comes from reading SKILL.md.",
        "No run is involved.",
        "No variable is involved.",
        "Neither: no output is involved.",
        "No dependency is involved.",
    ];
    let asked = QUESTIONS
        .iter()
        .zip(answers)
        .filter(|_| skill.score == Some(0) && !skill.cases.iter().any(CaseResult::is_fatal));
    asked.map(|((question, _), answer)| Answer { question, answer: answer.into() }).collect()
}

fn evidence(case: &CaseResult) -> &str {
    case.evidence.as_deref().unwrap_or_default()
}

fn packages(_: &SkillReport, case: &CaseResult) -> String {
    let installed =
        case.installed.iter().map(|(name, version)| format!("{name} {version}")).collect::<Vec<_>>().join(", ");
    let added = case.lacked().collect::<Vec<_>>().join(", ");
    match case.cause {
        Some(Cause::Package | Cause::Requirements | Cause::Interpreter) => format!("No: {}.", evidence(case)),
        Some(Cause::DependencyDrift) => {
            format!("Yes ({installed}), but the skill's requirements allow a release that breaks it.")
        }
        _ if !added.is_empty() => format!("No: {added} had to be added. It ran with {installed}."),
        _ if case.packages.is_empty() => "Yes: the skill lists no packages for it, so none were installed.".into(),
        _ => format!("Yes: the requirements {} were installed as {installed}.", case.packages.join(", ")),
    }
}

fn parameters(skill: &SkillReport, case: &CaseResult) -> String {
    let drift = skill.findings.iter().find(|finding| finding.rule == "flag-drift" && finding.script == case.script);
    match (case.cause, drift) {
        _ if case.blame == Some(Blame::Case) => format!("No: {}.", evidence(case)),
        (Some(Cause::RejectedCommand | Cause::MissingScript), _) => format!("No: {}.", evidence(case)),
        (Some(Cause::DoesNothing), Some(finding)) => format!("No: {}.", finding.message),
        (Some(Cause::Crash), _) if case.blames_skill() || case.made_up.is_empty() => {
            "Probably: the script crashed, and did not reject its input.".into()
        }
        (_, Some(finding)) => format!("Perhaps not: at {}:{}, {}.", finding.file, finding.line, finding.message),
        _ if !case.made_up.is_empty() => {
            format!("Perhaps not: skillpulse made up some of the input ({}).", case.made_up.join("; "))
        }
        _ if case.blame == Some(Blame::Undetermined) && case.runs[0].exit_code == Some(2) => {
            "Perhaps not: the script ended with exit code 2, which usually means wrong arguments.".into()
        }
        _ => "Probably: the script was not seen to reject its arguments, and the documented commands fit it.".into(),
    }
}

fn cold_start(_: &SkillReport, case: &CaseResult) -> String {
    let ([cold, _], first) = (case.timeouts.unwrap_or_default(), &case.runs[0]);
    let alone =
        case.control_runs.iter().any(|control| control.changed == Some(ControlChange::Alone) && !control.passed);
    match first.ending {
        Ending::Timeout => format!(
            "Perhaps not: the first run used all of its {cold} s{}. Raise cold_timeout in health.toml if it needs more.",
            if alone { ", even with no other case running" } else { "" }
        ),
        _ => format!("Yes: the first run took {:.2} s of the {cold} s allowed.", first.seconds),
    }
}

fn variables(_: &SkillReport, case: &CaseResult) -> String {
    let (had, lacked) = (case.variables.join(", "), case.unset_variables.join(", "));
    let had_dummies = |control: &&ControlRun| matches!(control.changed, Some(ControlChange::DummyValues { .. }));
    match case.control_runs.iter().find(had_dummies) {
        _ if lacked.is_empty() && had.is_empty() => "Yes: it is not known to need any.".into(),
        _ if lacked.is_empty() => format!("Yes: it had {had}."),
        Some(control) => format!(
            "No: nothing was set for {lacked}. With a dummy value it {}.",
            if control.passed { "passed" } else { "failed too" }
        ),
        None => format!("Not all: nothing was set for {lacked}."),
    }
}

fn judging(_: &SkillReport, case: &CaseResult) -> String {
    let check = case.grounds.as_ref().and_then(|grounds| grounds.unmet_check());
    let failed_early = case.runs.iter().all(|run| run.exit_code != Some(0)) && check.is_none();
    let by_substring =
        matches!(check, Some(Check::Contains | Check::NotContains | Check::StderrContains | Check::StderrNotContains));
    match case.cause {
        _ if by_substring => {
            format!("For exact text: {}. Such a check fails whenever the wording changes.", evidence(case))
        }
        _ if failed_early => "Neither: the command itself failed, so its output was not checked.".into(),
        Some(Cause::Expectation) if check.is_some() => format!("For its structure: {}.", evidence(case)),
        _ => format!("Neither: {}.", evidence(case)),
    }
}

fn optional(_: &SkillReport, case: &CaseResult) -> String {
    match case.cause {
        _ if matches!(case.reason(), Some(Reason::NoFallback { .. } | Reason::DeclinesWithoutOptional { .. })) => {
            "Yes: it is in optional_requirements, which extension cases run without.".into()
        }
        Some(Cause::Package | Cause::Requirements | Cause::DependencyDrift) => {
            "No: it is not in optional_requirements.".into()
        }
        Some(Cause::Program | Cause::Device) => "What is missing is a program or a device, not a package.".into(),
        _ => "No dependency is named in the failure.".into(),
    }
}
