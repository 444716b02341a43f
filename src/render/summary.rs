//! The counts and groupings that several formats show.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{Blame, Finding, Report, Severity, SkillReport, Verdict, counted};
use crate::wording::proof as words;

/// "3 fatal, 22 healthy".
pub fn verdicts(report: &Report) -> String {
    tally(report, |skill| skill.verdict)
}

fn tally(report: &Report, verdict_of: impl Fn(&SkillReport) -> Verdict) -> String {
    let count = |verdict: &Verdict| report.skills.iter().filter(|skill| verdict_of(skill) == *verdict).count();
    Verdict::ALL.iter().map(|verdict| format!("{} {verdict}", count(verdict))).collect::<Vec<_>>().join(", ")
}

pub fn findings(report: &Report) -> String {
    let all = || {
        report
            .findings()
            .map(|(_, finding)| finding)
            .chain(&report.library_findings)
            .chain(report.plugins.iter().flat_map(|plugin| &plugin.findings))
    };
    let counts = Severity::ALL
        .iter()
        .map(|severity| counted(all().filter(|finding| finding.severity == *severity).count(), severity.as_str()));
    let suppressed: usize =
        report.skills.iter().map(|skill| skill.suppressed).chain(report.plugins.iter().map(|it| it.suppressed)).sum();
    counts.chain((suppressed > 0).then(|| format!("{suppressed} suppressed"))).collect::<Vec<_>>().join(", ")
}

/// `None` where there are no cases.
pub fn cases(report: &Report) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for case in report.all_cases() {
        let kind = match case.blame {
            None if case.passed() => (0, "passed"),
            Some(Blame::Skill) => (1, "failed because of the skill"),
            Some(Blame::Case) => (2, "out of date"),
            Some(Blame::Environment) => (3, "needed something that this machine lacks"),
            Some(Blame::Undetermined) => (4, "failed for an unknown reason"),
            Some(Blame::Scanner) => (5, "failed because of skillpulse"),
            None => (6, "not run"),
        };
        *counts.entry(kind).or_default() += 1;
    }
    let parts: Vec<_> = counts.iter().map(|((_, kind), count)| format!("{count} {kind}")).collect();
    let cached = Some(report.all_cases().filter(|case| case.cached).count()).filter(|count| *count > 0);
    (!parts.is_empty()).then(|| {
        parts.join(", ") + &cached.map(|count| format!(" ({count} reused from an earlier scan)")).unwrap_or_default()
    })
}

/// `None` where nobody has decided anything.
pub fn decisions(report: &Report) -> Option<String> {
    let all = report.skills.iter().flat_map(|skill| &skill.reviewed).flat_map(|reviewed| &reviewed.decisions);
    let (lapsed, standing): (Vec<_>, Vec<_>) = all.partition(|decision| decision.lapsed);
    let verdicts = || tally(report, |skill| skill.standing().1);
    (standing.len() + lapsed.len() > 0).then(|| {
        format!(
            "{} in force, {} lapsed because the lines changed; with those in force, {}",
            standing.len(),
            lapsed.len(),
            verdicts()
        )
    })
}

/// "96, healthy, with decisions", and the proof where they change it.
pub fn reviewed(skill: &SkillReport) -> Option<String> {
    let reviewed = skill.reviewed.as_ref()?;
    let score = reviewed.score.filter(|_| reviewed.verdict != Verdict::Unverified).map(|score| format!("{score}, "));
    let proof = (reviewed.proof != skill.proof_counts()).then(|| format!("{}, ", words::brief(reviewed.proof)));
    Some(format!("{}{}, {}with decisions", score.unwrap_or_default(), reviewed.verdict, proof.unwrap_or_default()))
}

/// The skills that are not healthy, worst first.
pub fn worst(report: &Report) -> Vec<&SkillReport> {
    let mut skills: Vec<_> = report.skills.iter().filter(|skill| skill.verdict != Verdict::Healthy).collect();
    // The score of an unverified skill is not shown, so its coverage orders it.
    skills.sort_by_key(|skill| match skill.verdict {
        Verdict::Unverified => (skill.verdict, Some((skill.coverage * 100.0) as u8)),
        verdict => (verdict, skill.score),
    });
    skills
}

pub fn score(skill: &SkillReport) -> String {
    words::score(skill.score, skill.verdict)
}

/// One finding, as all the skills that have it.
pub struct SharedFinding<'a> {
    pub finding: &'a Finding,
    /// The first of them has `finding`.
    pub skills: Vec<&'a SkillReport>,
    /// Whether the others differ in a detail, such as a number.
    pub varies: bool,
}

/// Each cause once: the worst first, and of those the commonest.
pub fn causes(report: &Report, mildest: Severity) -> Vec<SharedFinding<'_>> {
    let mut groups = BTreeMap::new();
    for skill in &report.skills {
        let mut seen = BTreeMap::<_, usize>::new();
        for finding in skill.findings.iter().filter(|finding| finding.severity <= mildest) {
            let cause = (finding.severity, &finding.rule, &finding.subject, &finding.script);
            // Two findings of one skill never stand for each other.
            let nth = *seen.entry(cause).and_modify(|count| *count += 1).or_default();
            let group =
                groups.entry((cause, nth)).or_insert(SharedFinding { finding, skills: Vec::new(), varies: false });
            group.skills.push(skill);
            group.varies |= group.finding.message != finding.message;
        }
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

/// The scan's own flags, for a command that repeats one of its cases.
pub fn repro_flags(report: &Report) -> String {
    report.settings.flags.iter().map(|flag| format!(" {}", super::text::shell_word(flag))).collect()
}

/// What a reader must know before any count: the model's provider kept prompts from being checked.
pub fn outage(report: &Report) -> Option<String> {
    let cases = report.skills.iter().flat_map(|skill| &skill.cases);
    let mut lost = cases.filter(|case| case.cause == Some(crate::model::Cause::Provider) && !case.judged()).peekable();
    let why = report.agent.as_ref()?.stopped.as_ref().or(lost.peek()?.evidence.as_ref())?;
    Some(format!(
        "Outage: {} could not be checked, and no skill is blamed: {why}",
        crate::model::counted(lost.count(), "prompt case")
    ))
}
