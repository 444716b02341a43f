//! Findings, and cases that fail by a skill's fault, as one list of places in a repository.

use crate::model::{CaseResult, ChangeKind, Report, Severity, SkillReport, digest};
use crate::parse::path;

/// The rule under which formats that know only rules list a failed case.
pub const FAILED_CASE: &str = "failed-case";

pub struct Problem {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// From the repository's root.
    pub file: String,
    pub line: u32,
    pub fingerprint: String,
    /// Whether a person called it a false alarm, or accepted it.
    pub dismissed: bool,
    /// Whether it is a regression from the baseline.
    pub regression: bool,
    /// Whether the baseline lacks it; `None` without a baseline.
    pub is_new: Option<bool>,
}

fn place(case: &CaseResult) -> (&str, u32) {
    let site = case.crash_site.as_ref().map(|site| (site.file.as_str(), site.line));
    site.or(case.file.as_deref().zip(case.line)).unwrap_or((case.script.as_deref().unwrap_or("SKILL.md"), 1))
}

pub fn of_skill(report: &Report, skill: &SkillReport) -> Vec<Problem> {
    let locate = |file: &str| path::join(&report.settings.root_in_repository, &skill.locate(file));
    let regression = |target: &String| {
        let mut regressions = report.comparison.iter().flat_map(|comparison| comparison.regressions());
        regressions.find(|change| {
            change.skill == skill.path && [&change.finding, &change.case].iter().any(|own| own.as_ref() == Some(target))
        })
    };
    let is_new = |target: &String| {
        let changes = &report.comparison.as_ref()?.changes;
        let own = changes[changes.partition_point(|it| it.skill < skill.path)..]
            .iter()
            .take_while(|it| it.skill == skill.path);
        Some(own.into_iter().any(|it| {
            it.kind == ChangeKind::Added || [&it.finding, &it.case].iter().any(|own| own.as_ref() == Some(target))
        }))
    };
    let findings = skill.findings.iter().map(|finding| Problem {
        rule: finding.rule.clone(),
        severity: finding.severity,
        message: finding
            .remedy
            .as_ref()
            .map_or(finding.message.clone(), |remedy| format!("{}. {remedy}", finding.message)),
        file: locate(&finding.file),
        line: finding.line,
        fingerprint: finding.fingerprint.clone(),
        dismissed: skill.is_waived(&finding.fingerprint),
        regression: regression(&finding.fingerprint).is_some(),
        is_new: is_new(&finding.fingerprint),
    });
    let failure = |case: &CaseResult| {
        case.blames_skill()
            .then(|| format!("case `{}` {}: {}", case.id, case.outcome, case.evidence.as_deref().unwrap_or_default()))
    };
    let cases = skill.cases.iter().filter_map(|case| {
        Some(Problem {
            rule: FAILED_CASE.into(),
            severity: Severity::Error,
            message: failure(case).or_else(|| Some(regression(&case.id)?.message.clone()))?,
            file: locate(place(case).0),
            line: place(case).1,
            fingerprint: digest([&skill.path, &case.id], 16),
            dismissed: skill.is_waived(&case.id),
            regression: regression(&case.id).is_some(),
            is_new: is_new(&case.id),
        })
    });
    findings.chain(cases).collect()
}

pub fn all(report: &Report) -> Vec<Problem> {
    let shared = report.library_findings.iter().map(|finding| Problem {
        rule: finding.rule.clone(),
        severity: finding.severity,
        message: finding.message.clone(),
        file: Some(path::join(&report.settings.root_in_repository, &finding.file))
            .filter(|folder| !folder.is_empty())
            .unwrap_or(".".into()),
        line: 1,
        fingerprint: finding.fingerprint.clone(),
        dismissed: false,
        regression: false,
        is_new: None,
    });
    let of_plugins = report.plugins.iter().flat_map(|plugin| of_skill(report, &plugin.as_skill()));
    report.skills.iter().flat_map(|skill| of_skill(report, skill)).chain(of_plugins).chain(shared).collect()
}
