//! The state of each script, from the cases and the findings that concern it.

use std::collections::BTreeSet;

use crate::model::{
    Blame, CaseResult, Cause, Finding, LinesRun, Origin, PassedShare, Proof, Remedy, ScriptProof, ScriptState,
    Severity, SkillReport, Work,
};
use crate::parse::path;
use crate::wording::what_it_did;

/// A script has worked in another's case, or in a test, if this share of its lines ran there.
const MOST_LINES: f64 = 0.6;

pub fn of(skill: &SkillReport) -> Proof {
    let scripts: Vec<_> = skill.scripts.iter().map(|script| of_script(skill, script)).collect();
    let count = |state| scripts.iter().filter(|script| script.state == state).count();
    let tried = |case: &&CaseResult| case.origin == Origin::Documented && (case.blame.is_some() || case.passed());
    let documented: Vec<_> = skill.cases.iter().filter(tried).collect();
    let (passed, of) = (documented.iter().filter(|case| case.passed()).count(), documented.len());
    Proof {
        worked: count(ScriptState::Worked),
        started: count(ScriptState::Started),
        faulty: count(ScriptState::Faulty),
        unchecked: count(ScriptState::Unchecked),
        documented_commands: (of > 0).then(|| PassedShare { passed, of, share: share(passed, of) }),
        examples: skill.cases.iter().filter_map(|case| case.blocks).reduce(std::ops::Add::add),
        scripts,
    }
}

fn share(part: usize, whole: usize) -> f64 {
    (part as f64 / whole.max(1) as f64 * 100.0).round().min(100.0) / 100.0
}

fn shows_work(case: &CaseResult, script: &str) -> bool {
    let conversations =
        case.runs.iter().filter_map(|run| run.conversation.as_deref()).filter(|seen| seen.passed == Some(true));
    let mut calls = conversations.flat_map(|seen| &seen.calls).filter(|call| call.tool == "shell" && !call.failed);
    let is_called =
        calls.any(|call| call.arguments.contains(path::file_name(script)) && !call.arguments.contains("--help"));
    let has_run =
        case.script.as_deref() == Some(script) || case.lines_run.get(script).is_some_and(|it| it.share() >= MOST_LINES);
    let worked_in_a_step = case.worked_in_steps.iter().any(|worked| worked == script);
    worked_in_a_step || case.proves_work() && (is_called || case.work == Some(Work::Done) && has_run)
}

/// The share of its lines that ran in any case.
fn lines_run(skill: &SkillReport, script: &str) -> Option<f64> {
    let all: Vec<&LinesRun> = skill.cases.iter().filter_map(|case| case.lines_run.get(script)).collect();
    let numbers: BTreeSet<_> = all.iter().flat_map(|lines| lines.numbers()).collect();
    Some(share(numbers.len(), all.iter().map(|lines| lines.of).max()?))
}

fn of_script(skill: &SkillReport, script: &str) -> ScriptProof {
    let own = || skill.cases.iter().filter(|case| case.script.as_deref() == Some(script));
    let shown = |state, case: Option<&CaseResult>| ScriptProof {
        script: script.into(),
        state,
        case: case.map(|case| case.id.clone()),
        finding: None,
        against: Vec::new(),
        lines_run: lines_run(skill, script),
        reason: case.and_then(|case| case.evidence.clone()),
        remedy: None,
        advice: None,
    };
    let crashed_in_it =
        skill.cases.iter().filter(|case| case.crash_site.as_ref().is_some_and(|site| site.file == script));
    let proves_fault =
        |finding: &&Finding| finding.severity == Severity::Error && finding.script.as_deref() == Some(script);
    let worked = skill.cases.iter().filter(|case| shows_work(case, script));
    if let Some(case) = own().chain(crashed_in_it).find(|case| case.blames_skill()) {
        return shown(ScriptState::Faulty, Some(case));
    } else if let Some(finding) = skill.findings.iter().find(proves_fault) {
        let (finding, reason) = (Some(finding.fingerprint.clone()), Some(finding.message.clone()));
        return ScriptProof { finding, reason, ..shown(ScriptState::Faulty, None) };
    } else if let Some(case) = worked.min_by_key(|case| (case.against.len(), case.script.as_deref() != Some(script))) {
        return ScriptProof { against: case.against.clone(), ..shown(ScriptState::Worked, Some(case)) };
    }

    // A script that got as far as its own refusal, or as asking for a key, has started too.
    let has_started = own().any(|case| {
        let cause = case.cause.filter(|_| case.lines_run.contains_key(script) && case.crash_site.is_none());
        case.passed()
            || matches!(cause, Some(Cause::Variable | Cause::Network | Cause::Input | Cause::ExitCode | Cause::Program))
    });
    // What the machine lacks says the most about how to get further.
    let nearest = own()
        .min_by_key(|case| (case.origin == Origin::Startup && has_started, case.blame != Some(Blame::Environment)));
    let remedy = nearest.and_then(|case| case.remedy.clone()).unwrap_or(Remedy::DeclareCase);
    let proof = shown(if has_started { ScriptState::Started } else { ScriptState::Unchecked }, nearest);
    let without_failure = match nearest.and_then(|case| case.work) {
        Some(work) => format!("it starts, but {}", what_it_did(work)),
        None => "it starts, but no test case gave it real input to work on".into(),
    };
    let reason = proof.reason.clone().unwrap_or(without_failure);
    ScriptProof { reason: Some(reason), advice: Some(remedy.to_string()), remedy: Some(remedy), ..proof }
}
