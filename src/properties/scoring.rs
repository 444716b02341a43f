use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::config::{Config, catalogue};
use crate::model::{Blame, CaseResult, Cause, Finding, Origin, Outcome, Severity, SkillReport, Tier, Verdict};
use crate::rules::Findings;
use crate::score::{self, Basis};

fn finding() -> impl Strategy<Value = Finding> {
    (0..catalogue::all().len(), select(Severity::ALL), "[a-c]\\.py", 1..9u32).prop_map(
        |(rule, severity, subject, line)| {
            let draft = Findings::default()
                .add(&catalogue::all()[rule].id, &subject, ("SKILL.md", line), "message".into())
                .clone();
            Finding { severity, ..draft.finding }
        },
    )
}

fn case(blames: &'static [Option<Blame>]) -> impl Strategy<Value = CaseResult> {
    let failing = select(&[Outcome::Failed, Outcome::Flaky][..]);
    ("[a-z]{6}", select(Origin::ALL), any::<bool>(), select(blames), failing, select(Cause::ALL), "[a-c]\\.py", 0..=100u8).prop_map(
        |(id, origin, is_core, blame, failing, cause, script, output)| {
            serde_json::from_value(json!({
                "id": id, "origin": origin, "script": script, "command": "", "runs": [], "evidence": "",
                "tier": if is_core && origin == Origin::Declared { Tier::Core } else { Tier::Extension },
                "outcome": if blame.is_some() { failing } else { Outcome::Passed }, "blame": blame, "cause": blame.map(|_| cause),
                "output": blame.is_none().then(|| json!({"profile": "generic", "score": output, "problems": if output < 100 { vec!["poor"] } else { vec![] }})),
            }))
            .unwrap()
        },
    )
}

const JUDGED: &[Option<Blame>] = &[None, Some(Blame::Skill)];
const UNJUDGED: &[Option<Blame>] =
    &[Some(Blame::Environment), Some(Blame::Case), Some(Blame::Scanner), Some(Blame::Undetermined)];

fn scored(findings: &[Finding], cases: &[CaseResult]) -> SkillReport {
    let scripts = vec!["a.py".to_owned(), "b.py".into()];
    let mut skill = SkillReport {
        findings: findings.into(),
        cases: cases.into(),
        scripts: scripts.clone(),
        ..SkillReport::blank("skill", "skill")
    };
    score::apply(&mut skill, &Basis { documented_scripts: scripts, ..Basis::default() }, &Config::default().weights());
    skill
}

proptest! {
    #![proptest_config(super::seeded(2000))]

    #[test]
    fn only_a_core_case_that_fails_by_the_skills_fault_gives_a_zero(findings in vec(finding(), 0..40), judged in vec(case(JUDGED), 0..8), others in vec(case(UNJUDGED), 0..4)) {
        let skill = scored(&findings, &[judged, others].concat());
        let is_vetoed = skill.cases.iter().any(CaseResult::is_fatal);
        prop_assert_eq!((skill.score == Some(0), skill.verdict == Verdict::Fatal), (is_vetoed, is_vetoed));
        prop_assert!(skill.score <= Some(100) && (0.0..=1.0).contains(&skill.coverage));
    }

    #[test]
    fn each_dimension_is_100_less_its_deductions(findings in vec(finding(), 0..40), cases in vec(case(JUDGED), 0..8)) {
        let skill = scored(&findings, &cases);
        for (dimension, value) in &skill.dimensions {
            let lost: i32 = skill.deductions.iter().filter(|deduction| deduction.dimension == *dimension).map(|deduction| deduction.points).sum();
            prop_assert_eq!(value.map_or(100, i32::from), 100 - lost);
        }
    }

    #[test]
    fn what_is_not_the_skills_fault_costs_nothing(findings in vec(finding(), 0..6), judged in vec(case(JUDGED), 0..6), others in vec(case(UNJUDGED), 1..4)) {
        let (before, after) = (scored(&findings, &judged), scored(&findings, &[judged, others].concat()));
        prop_assert!(after.score >= before.score, "{:?} fell to {:?}", before.dimensions, after.dimensions);
    }

    #[test]
    fn an_error_or_an_unjudged_core_case_is_never_healthy(findings in vec(finding(), 0..3), cases in vec(prop_oneof![case(JUDGED), case(UNJUDGED)], 0..4)) {
        let has_fault = findings.iter().any(|finding| finding.severity == Severity::Error) || cases.iter().any(|case| case.blames_skill() || case.tier == Tier::Core && !case.passed());
        prop_assert!(!has_fault || scored(&findings, &cases).verdict != Verdict::Healthy);
    }

    #[test]
    fn a_fingerprint_ignores_lines_and_wording_and_nothing_else(one in finding(), other in finding(), line: u32, message: String, cut in 1..3usize) {
        let moved = Finding { line, message, severity: other.severity, ..one.clone() };
        prop_assert_eq!(moved.fingerprint_in("a"), one.fingerprint_in("a"));
        prop_assert_ne!(one.fingerprint_in("a"), one.fingerprint_in("b"));
        prop_assert_eq!(one.fingerprint_in("a") == other.fingerprint_in("a"), (&one.rule, &one.subject) == (&other.rule, &other.subject));
        let shifted = Finding { file: one.file.clone() + &one.subject[..cut], subject: one.subject[cut..].into(), ..one.clone() };
        prop_assert_ne!(shifted.fingerprint_in("a"), one.fingerprint_in("a"));
    }
}
