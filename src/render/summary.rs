//! The counts and groupings that several formats show.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Blame, CaseResult, Cause, Finding, Report, Severity, SkillReport, Verdict, counted};

/// "3 fatal, 22 healthy".
pub fn verdicts(report: &Report) -> String {
    tally(report, |skill| skill.verdict)
}

fn tally(report: &Report, verdict_of: impl Fn(&SkillReport) -> Verdict) -> String {
    let count = |verdict: &Verdict| report.skills.iter().filter(|skill| verdict_of(skill) == *verdict).count();
    Verdict::ALL.iter().map(|verdict| format!("{} {verdict}", count(verdict))).collect::<Vec<_>>().join(", ")
}

pub fn findings(report: &Report) -> String {
    let all = || report.findings().map(|(_, finding)| finding).chain(&report.library_findings);
    let counts = Severity::ALL
        .iter()
        .map(|severity| counted(all().filter(|finding| finding.severity == *severity).count(), severity.as_str()));
    let suppressed: usize = report.skills.iter().map(|skill| skill.suppressed).sum();
    counts.chain((suppressed > 0).then(|| format!("{suppressed} suppressed"))).collect::<Vec<_>>().join(", ")
}

/// `None` where there are no cases.
pub fn cases(report: &Report) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for (_, case) in report.cases() {
        let kind = match case.blame {
            None if case.passed() => (0, "passed"),
            Some(Blame::Skill) => (1, "the skill's fault"),
            Some(Blame::Case) => (2, "out of date"),
            Some(Blame::Environment) => (3, "the environment's lack"),
            Some(Blame::Undetermined) => (4, "undetermined"),
            Some(Blame::Scanner) => (5, "the scanner's fault"),
            None => (6, "not run"),
        };
        *counts.entry(kind).or_default() += 1;
    }
    let parts: Vec<_> = counts.iter().map(|((_, kind), count)| format!("{count} {kind}")).collect();
    let cached = Some(report.cases().filter(|(_, case)| case.cached).count()).filter(|count| *count > 0);
    (!parts.is_empty())
        .then(|| parts.join(", ") + &cached.map(|count| format!(" ({count} cached)")).unwrap_or_default())
}

/// `None` where nobody has decided anything.
pub fn decisions(report: &Report) -> Option<String> {
    let all = report.skills.iter().flat_map(|skill| &skill.reviewed).flat_map(|reviewed| &reviewed.decisions);
    let (lapsed, standing): (Vec<_>, Vec<_>) = all.partition(|decision| decision.lapsed);
    let verdicts = || tally(report, |skill| skill.standing().1);
    (standing.len() + lapsed.len() > 0)
        .then(|| format!("{} standing, {} lapsed; with them, {}", standing.len(), lapsed.len(), verdicts()))
}

/// "96, healthy, with decisions".
pub fn reviewed(skill: &SkillReport) -> Option<String> {
    skill
        .reviewed
        .as_ref()
        .and_then(|reviewed| Some(format!("{}, {}, with decisions", reviewed.score?, reviewed.verdict)))
}

/// The skills that are not healthy, worst first.
pub fn worst(report: &Report) -> Vec<&SkillReport> {
    let mut skills: Vec<_> = report.skills.iter().filter(|skill| skill.verdict != Verdict::Healthy).collect();
    skills.sort_by_key(|skill| (skill.verdict, skill.score));
    skills
}

pub fn score(skill: &SkillReport) -> String {
    skill.score.map_or("-".into(), |score| score.to_string())
}

/// One finding, as all the skills that have it.
pub struct SharedFinding<'a> {
    pub finding: &'a Finding,
    /// The first of them has `finding`.
    pub skills: Vec<&'a SkillReport>,
}

/// Each cause once: the worst first, and of those the commonest.
pub fn causes(report: &Report, mildest: Severity) -> Vec<SharedFinding<'_>> {
    let mut groups = BTreeMap::new();
    for (skill, finding) in report.findings().filter(|(_, finding)| finding.severity <= mildest) {
        // What the message quotes beyond the subject, such as a link's target, makes no new cause.
        let wording: String = finding.message.split('`').step_by(2).collect();
        let key = (finding.severity, &finding.rule, &finding.subject, &finding.script, wording);
        groups.entry(key).or_insert(SharedFinding { finding, skills: Vec::new() }).skills.push(skill);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| {
        (
            group.finding.severity,
            Reverse(group.skills.len()),
            group.skills[0].score,
            &group.skills[0].path,
            group.finding.line,
        )
    });
    groups
}

/// Why cases were not checked, each reason once.
pub struct Gap<'a> {
    pub cause: Cause,
    pub cases: usize,
    pub skills: BTreeSet<&'a str>,
    pub example: &'a CaseResult,
}

pub fn gaps(report: &Report) -> Vec<Gap<'_>> {
    let mut gaps = BTreeMap::new();
    for (skill, case) in report.cases().filter(|(_, case)| matches!(case.blame, None | Some(Blame::Environment))) {
        if let Some(cause) = case.cause {
            let gap = gaps.entry((cause, case.blame.is_none().then_some(&case.evidence))).or_insert(Gap {
                cause,
                cases: 0,
                skills: BTreeSet::new(),
                example: case,
            });
            gap.cases += 1;
            gap.skills.insert(&skill.path);
        }
    }
    let mut gaps: Vec<_> = gaps.into_values().collect();
    gaps.sort_by_key(|gap| Reverse(gap.cases));
    gaps
}

impl Gap<'_> {
    pub fn describe(&self) -> String {
        let evidence = self.example.evidence.as_deref().unwrap_or_default();
        let evidence = evidence.trim_start_matches("not checked: ").trim_start_matches("not run: ");
        let remedy = match self.cause {
            Cause::Network => "need the network: declare a case with a mock, or use --allow-network".into(),
            Cause::Variable => "need a variable or a key: set it, and use --pass-env NAME".into(),
            Cause::HiddenPath => {
                "reach for a path that the sandbox hides: declare a case, and name the folder by a variable".into()
            }
            Cause::Interactive => "wait for typed input: declare a case with stdin".into(),
            Cause::Package => format!("lack packages, as in: {evidence}"),
            Cause::Program | Cause::Device | Cause::Interpreter => {
                format!("need another {}, as in: {evidence}", self.cause)
            }
            Cause::Provider | Cause::Agent | Cause::Sandbox | Cause::Resources if self.cases > 1 => {
                format!("such as: {evidence}")
            }
            _ => evidence.to_owned(),
        };
        format!("{} in {}: {remedy}", counted(self.cases, "case"), counted(self.skills.len(), "skill"))
    }
}
