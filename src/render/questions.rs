//! Six questions that tell a broken skill from a broken check, each answered from what the scan recorded.

use crate::model::{Blame, CaseResult, Cause, Check, ControlChange, ControlRun, Ending, Outcome, Reason, SkillReport};

pub struct Answer {
    pub question: &'static str,
    pub answer: String,
}

type Question = (&'static str, fn(&SkillReport, &CaseResult) -> String);

const QUESTIONS: [Question; 6] = [
    ("Do the installed packages match the declaration?", packages),
    ("Does the case fit the current parameters?", parameters),
    ("Did its first run have enough time?", cold_start),
    ("Were the needed variables there?", variables),
    ("Was the output judged by structure or by substring?", judging),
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
        "No package is involved: no host loads the skill.",
        "No case is involved: the zero comes from reading the entry file.",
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
            format!("Yes ({installed}), but the declaration allows a release that breaks it.")
        }
        _ if !added.is_empty() => format!("No: {added} had to be added. It ran with {installed}."),
        _ if case.packages.is_empty() => "Yes: none is declared for it, and none was installed.".into(),
        _ => format!("Yes: {} gave {installed}.", case.packages.join(", ")),
    }
}

fn parameters(skill: &SkillReport, case: &CaseResult) -> String {
    let drift = skill.findings.iter().find(|finding| finding.rule == "flag-drift" && finding.script == case.script);
    match (case.cause, drift) {
        _ if case.blame == Some(Blame::Case) => format!("No: {}.", evidence(case)),
        (Some(Cause::RejectedCommand | Cause::MissingScript), _) => format!("No: {}.", evidence(case)),
        (Some(Cause::DoesNothing), Some(finding)) => format!("No: {}.", finding.message),
        (_, Some(finding)) => format!("In doubt: at {}:{}, {}.", finding.file, finding.line, finding.message),
        _ if !case.made_up.is_empty() => format!("In doubt: skillpulse supplied input ({}).", case.made_up.join("; ")),
        (Some(Cause::Crash), _) => "As far as can be seen: it crashed, and did not refuse its input.".into(),
        _ => "As far as can be seen: no refusal of its arguments was recognised, and no documented command misfits."
            .into(),
    }
}

fn cold_start(_: &SkillReport, case: &CaseResult) -> String {
    let ([cold, _], first) = (case.timeouts.unwrap_or_default(), &case.runs[0]);
    let alone =
        case.control_runs.iter().any(|control| control.changed == Some(ControlChange::Alone) && !control.passed);
    match first.ending {
        Ending::Timeout => format!(
            "Perhaps not: the first run used all of its {cold} s{}. Raise cold_timeout if it needs more.",
            if alone { ", also alone on the machine" } else { "" }
        ),
        _ => format!("Yes: the first run took {:.2} s of the {cold} s allowed.", first.seconds),
    }
}

fn variables(_: &SkillReport, case: &CaseResult) -> String {
    let (had, lacked) = (case.variables.join(", "), case.unset_variables.join(", "));
    let had_dummies = |control: &&ControlRun| matches!(control.changed, Some(ControlChange::DummyValues { .. }));
    match case.control_runs.iter().find(had_dummies) {
        _ if lacked.is_empty() && had.is_empty() => "Yes: none is declared or read without a default.".into(),
        _ if lacked.is_empty() => format!("Yes: it had {had}."),
        Some(control) => format!(
            "No: {lacked} unset. With a dummy value it {}.",
            if control.passed { "passed" } else { "failed too" }
        ),
        None => format!("Not all: {lacked} unset."),
    }
}

fn judging(_: &SkillReport, case: &CaseResult) -> String {
    let check = case.grounds.as_ref().and_then(|grounds| grounds.unmet_check());
    let failed_early = case.runs.iter().all(|run| run.exit_code != Some(0)) && check.is_none();
    let by_substring =
        matches!(check, Some(Check::Contains | Check::NotContains | Check::StderrContains | Check::StderrNotContains));
    match case.cause {
        _ if by_substring => format!("By substring: {}. A change of wording breaks such a check.", evidence(case)),
        _ if failed_early => "Neither: it failed by how it ended, before its output was judged.".into(),
        Some(Cause::Expectation) if check.is_some() => format!("By structure: {}.", evidence(case)),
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
        Some(Cause::Program | Cause::Device) => "It is a program or a device of the machine, and not a package.".into(),
        _ => "No dependency is named in the failure.".into(),
    }
}
