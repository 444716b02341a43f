//! SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::problems::{self, FAILED_CASE, Problem};
use crate::model::{Report, SkillReport};

const IN_A_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// SARIF reads `[text](target)` as a link and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")})
}

fn rule(id: &str, title: &str, why: &str, remedy: &str) -> Value {
    json!({"id": id, "shortDescription": {"text": title}, "fullDescription": {"text": why}, "help": {"text": remedy}})
}

fn result(problem: &Problem) -> Value {
    let location = json!({"artifactLocation": {"uri": utf8_percent_encode(&problem.file, IN_A_URI).to_string()}, "region": {"startLine": problem.line.max(1)}});
    let mut result = json!({
        "ruleId": problem.rule,
        "level": problem.severity,
        "message": message(&problem.message),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"skillpulse/v1": problem.fingerprint},
    });
    if let Some(is_new) = problem.is_new {
        result["baselineState"] = json!(if is_new { "new" } else { "unchanged" });
    }
    result
}

fn skill(skill: &SkillReport) -> Value {
    let SkillReport { path, score, verdict, coverage, proof, .. } = skill;
    json!({"path": path, "score": score, "verdict": verdict, "coverage": coverage, "proof": proof})
}

pub fn render(report: &Report) -> String {
    let failed_case = rule(
        FAILED_CASE,
        "A test case failed because of a fault in the skill",
        "It was run in a sandbox with the skill's requirements.",
        "Run `skillpulse show SKILL CASE` for its log.",
    );
    let rules = report.rules.iter().map(|(id, own)| rule(id, &own.title, &own.why, &own.remedy));
    let faults = report
        .self_check
        .faults
        .iter()
        .map(|fault| json!({"level": "error", "message": message(&format!("{}: {}", fault.part, fault.message))}));
    let notices = report.notices.iter().map(|notice| json!({"level": "warning", "message": message(notice)}));
    let plugins = report.plugins.iter().map(|plugin| json!({"path": plugin.path, "installs": plugin.installs}));
    let run = json!({
        "tool": {"driver": {"name": "skillpulse", "version": report.version, "rules": rules.chain([failed_case]).collect::<Vec<_>>()}},
        "invocations": [{"executionSuccessful": report.self_check.ok && !report.interrupted, "toolExecutionNotifications": faults.chain(notices).collect::<Vec<_>>()}],
        "properties": {"skills": report.skills.iter().map(skill).collect::<Vec<_>>(), "plugins": plugins.collect::<Vec<_>>()},
        // GitHub ignores `suppressions`, and would raise an alert for each.
        "results": problems::all(report).iter().filter(|problem| !problem.dismissed).map(result).collect::<Vec<_>>(),
    });
    format!(
        "{:#}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}
