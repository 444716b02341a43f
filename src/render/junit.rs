//! JUnit XML: a suite for each skill and plugin, with its rules as one test and each of its cases as another.

use super::problems::{self, FAILED_CASE};
use super::text::one_line;
use super::{proof, say};
use crate::model::{Blame, Report, Severity, SkillReport, Verdict};
use crate::wording::proof as words;

struct Test<'a> {
    name: &'a str,
    seconds: f64,
    /// The element that says why it did not pass, and the reason.
    verdict: Option<(&'static str, String)>,
}

fn escaped(text: &str) -> String {
    let text = one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn tests<'a>(report: &Report, skill: &'a SkillReport) -> Vec<Test<'a>> {
    let errors = problems::of_skill(report, skill)
        .into_iter()
        .filter(|problem| problem.severity == Severity::Error && problem.rule != FAILED_CASE && !problem.dismissed);
    let errors = errors
        .map(|problem| format!("{}:{}: {}", problem.file, problem.line, problem.message))
        .reduce(|a, b| format!("{a}; {b}"));
    let unloadable = || {
        skill
            .reason
            .clone()
            .filter(|_| skill.standing().0 == Some(0) && !skill.cases.iter().any(|case| case.is_fatal()))
    };
    let rules =
        Test { name: "(rules)", seconds: 0.0, verdict: errors.or_else(unloadable).map(|text| ("failure", text)) };
    let cases = skill.cases.iter().map(|case| {
        let element = match case.blame {
            Some(Blame::Skill) if !skill.is_dismissed(&case.id) => "failure",
            Some(Blame::Scanner) => "error",
            _ => "skipped",
        };
        let reason = format!(
            "{}{}",
            case.blame.map(|blame| format!("{blame}: ")).unwrap_or_default(),
            case.evidence.as_deref().unwrap_or_default()
        );
        Test {
            name: &case.id,
            seconds: case.runs.iter().fold(0.0, |sum, run| sum + run.seconds),
            verdict: (!case.passed()).then_some((element, reason)),
        }
    });
    let mut tests: Vec<_> = std::iter::once(rules).chain(cases).collect();
    // A viewer shows a suite in green if all its tests passed.
    if skill.standing().1 == Verdict::Unverified && tests.iter().all(|test| test.verdict.is_none()) {
        let reason = format!(
            "unverified: {}",
            skill.reason.as_deref().unwrap_or("a review decision rejected the run that showed it to work")
        );
        tests.push(Test { name: "(proof)", seconds: 0.0, verdict: Some(("skipped", reason)) });
    }
    tests
}

fn properties(out: &mut String, skill: &SkillReport) {
    let mut all = vec![
        ("score".to_owned(), words::score(skill.score, skill.verdict)),
        ("verdict".into(), skill.verdict.to_string()),
        ("coverage".into(), skill.coverage.to_string()),
    ];
    all.extend(proof::of_skill(skill).map(|proof| ("proof".into(), proof)));
    let scripts = skill.proof.iter().flat_map(|proof| &proof.scripts);
    all.extend(scripts.map(|script| (format!("script:{}", script.script), words::state(script))));
    say!(out, "    <properties>");
    for (name, value) in all {
        say!(out, r#"      <property name="{}" value="{}"/>"#, escaped(&name), escaped(&value));
    }
    say!(out, "    </properties>");
}

fn counts<'a>(tests: impl Iterator<Item = &'a Test<'a>> + Clone) -> String {
    let count = |element: &str| {
        tests.clone().filter(|test| test.verdict.as_ref().is_some_and(|(own, _)| *own == element)).count()
    };
    format!(
        r#"tests="{}" failures="{}" errors="{}" skipped="{}""#,
        tests.clone().count(),
        count("failure"),
        count("error"),
        count("skipped")
    )
}

pub fn render(report: &Report) -> String {
    let plugins: Vec<_> = report.plugins.iter().map(|plugin| plugin.as_skill()).collect();
    let all = || report.skills.iter().chain(&plugins);
    let suites: Vec<_> = all().map(|skill| (escaped(&skill.path), tests(report, skill))).collect();
    let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    say!(
        out,
        r#"<testsuites name="skillpulse" {} time="{}">"#,
        counts(suites.iter().flat_map(|(_, tests)| tests)),
        report.seconds
    );
    for (skill, (path, tests)) in all().zip(&suites) {
        say!(out, r#"  <testsuite name="{path}" {}>"#, counts(tests.iter()));
        if !skill.is_plugin {
            properties(&mut out, skill);
        }
        for Test { name, seconds, verdict } in tests {
            let inner = verdict
                .as_ref()
                .map(|(element, reason)| format!(r#"<{element} message="{0}">{0}</{element}>"#, escaped(reason)));
            say!(
                out,
                r#"    <testcase classname="{path}" name="{}" time="{seconds:.3}">{}</testcase>"#,
                escaped(name),
                inner.unwrap_or_default()
            );
        }
        say!(out, "  </testsuite>");
    }
    out + "</testsuites>\n"
}
