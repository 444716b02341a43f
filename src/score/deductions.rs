//! What each finding and case costs. One root cause deducts once.

use std::collections::{HashMap, HashSet};

use crate::config::scoring;
use crate::model::{Burden, CaseResult, Cause, Deduction, Dimension, Finding, Origin, Severity, SkillReport, Tier};

/// These report what a case showed or what was not checked, and cost nothing of their own.
const FREE: &[&str] = &["case-drift", "poor-output", "not-read"];

pub fn of(skill: &SkillReport) -> Vec<Deduction> {
    let mut all = for_findings(&skill.findings);
    all.extend(for_cases(skill));
    all.extend(for_output(&skill.cases));
    all
}

fn for_findings(findings: &[Finding]) -> Vec<Deduction> {
    let points = &scoring::get().findings;
    let mut worst_first: Vec<_> = findings.iter().filter(|finding| !FREE.contains(&&*finding.rule)).collect();
    worst_first.sort_by_key(|finding| finding.severity);
    let (mut by_rule, mut by_notes, mut lines) = (HashMap::new(), HashMap::new(), HashSet::new());
    let deduct = |finding: &Finding| {
        let usual = points.of(finding.severity);
        // Several wrong flags of one command are one outdated command.
        if finding.rule == "flag-drift" && !lines.insert((finding.file.clone(), finding.line)) {
            return None;
        }
        let room = match finding.severity {
            Severity::Note => by_notes.entry(finding.dimension).or_insert(points.all_notes),
            _ => by_rule.entry(finding.rule.clone()).or_insert(usual * points.per_rule),
        };
        let taken = usual.min(*room);
        *room -= taken;
        let reason = finding.rule.clone();
        (taken > 0).then(|| Deduction {
            dimension: finding.dimension,
            points: taken,
            reason,
            finding: Some(finding.fingerprint.clone()),
            case: None,
        })
    };
    worst_first.into_iter().filter_map(deduct).collect()
}

/// Whether a finding already stands for what made the case fail.
fn is_explained(case: &CaseResult, finding: &Finding) -> bool {
    let at_site = case.crash_site.as_ref().is_some_and(|site| site.file == finding.file);
    let same_script = finding.script.is_some() && finding.script == case.script;
    let undefined = case.grounds.as_ref().and_then(|grounds| grounds.error()?.undefined.as_ref());
    finding.is_serious()
        && match (finding.rule.as_str(), case.cause) {
            ("flag-drift", Some(Cause::RejectedCommand | Cause::DoesNothing)) | ("crlf-script", _) => same_script,
            ("hook-path" | "hook-variable" | "not-executable", _) if case.origin == Origin::Hook => {
                case.line == Some(finding.line) || same_script
            }
            ("syntax-error", Some(Cause::Crash)) => at_site || same_script,
            ("undefined-name", Some(Cause::Crash)) => undefined == Some(&finding.subject),
            ("missing-file", Some(Cause::MissingScript)) | ("bad-requirements", Some(Cause::Requirements)) => true,
            ("broken-example", Some(Cause::Crash)) => finding.case.as_ref() == Some(&case.id),
            ("dependency-drift", Some(Cause::DependencyDrift)) => true,
            _ => false,
        }
}

fn for_cases(skill: &SkillReport) -> Vec<Deduction> {
    let at = |site: &crate::model::Site| format!("{}:{}", site.file, site.line);
    let fatal_sites = skill.cases.iter().filter(|case| case.is_fatal()).flat_map(|case| &case.crash_site);
    let (points, mut causes) = (&scoring::get().cases, fatal_sites.map(at).collect::<HashSet<_>>());
    let blamed = skill.cases.iter().filter(|case| case.blames_skill() && !case.is_fatal());
    let deduct = |case: &CaseResult| {
        let cause = match (&case.crash_site, case.origin) {
            (Some(site), _) => at(site),
            (None, origin) if origin.policy().is_named => case.id.clone(),
            (None, _) => format!("{:?} {:?}", case.script, case.cause),
        };
        let points = match (case.tier, case.origin.policy().burden) {
            (Tier::Core, _) => points.flaky_core,
            (_, Burden::Survives) => points.boundary,
            _ => points.extension,
        };
        let reason = format!("{} case {}", case.origin, case.outcome);
        causes.insert(cause).then(|| Deduction {
            dimension: Dimension::Execution,
            points,
            reason,
            finding: None,
            case: Some(case.id.clone()),
        })
    };
    blamed.filter(|case| !skill.findings.iter().any(|finding| is_explained(case, finding))).filter_map(deduct).collect()
}

/// `output` is the mean of the judged outputs: those of declared cases, if there are any.
fn for_output(cases: &[CaseResult]) -> Vec<Deduction> {
    let judged = cases.iter().filter_map(|case| Some((case, case.output.as_ref()?)));
    let has_declared = judged.clone().any(|(case, _)| case.origin == Origin::Declared);
    let judged: Vec<_> = judged.filter(|(case, _)| !has_declared || case.origin == Origin::Declared).collect();
    let deduct = |(case, output): &(&CaseResult, &crate::model::OutputCheck)| Deduction {
        dimension: Dimension::Output,
        points: (100 - usize::from(output.score)).div_ceil(judged.len()) as i32,
        reason: format!("{} profile: {}", output.profile, output.problems.join("; ")),
        finding: None,
        case: Some(case.id.clone()),
    };
    judged.iter().filter(|(_, output)| output.score < 100).map(deduct).collect()
}
