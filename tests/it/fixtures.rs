//! The fixture library: three true zeros, and eight skills that a plain checker would zero.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Library, PROJECT, Ran, assert_current, items, judgement, text};

pub static SCANNED: LazyLock<(Library, Ran)> = LazyLock::new(|| {
    // A static is never dropped, so its folder goes where `cargo clean` finds it.
    let library = Library::inside(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let library = library.with_variable("LESSON_LIBRARY_DIR", format!("{PROJECT}/fixtures/lessons"));
    let ran = library.scan(&[&format!("{PROJECT}/fixtures/library"), "--jobs", "4"]);
    (library, ran)
});

fn scan() -> &'static Ran {
    &SCANNED.1
}

#[track_caller]
fn passed(skill: &str, id: &str) -> &'static Value {
    let case = scan().case_of(skill, id);
    assert_eq!((judgement(case).as_str(), items(&case["runs"]).len()), ("passed", 3), "{case:#}");
    assert_eq!(scan().skill(skill)["verdict"], "healthy");
    case
}

fn declared(skill: &str) -> impl Iterator<Item = &'static Value> {
    items(&scan().skill(skill)["cases"]).iter().filter(|case| case["origin"] == "declared")
}

fn only_case(skill: &str) -> &'static Value {
    passed(skill, text(&declared(skill).next().unwrap()["id"]))
}

/// Takes out what differs from one machine or one run to the next.
pub fn steady(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.replace(&format!("{PROJECT}/"), ""),
        Value::Array(items) => items.iter_mut().for_each(steady),
        Value::Object(fields) => {
            fields.retain(|key, _| !["notes", "inherited_variables"].contains(&key.as_str()));
            for (key, value) in fields {
                match key.as_str() {
                    "seconds" => *value = json!(0.0),
                    "started" if value.is_string() => *value = json!("2000-01-01T00:00:00Z"),
                    "installed" if value.is_object() => *value = json!({}),
                    "root_in_repository" => *value = json!("fixtures/library"),
                    "content_hash" => *value = json!("0".repeat(32)),
                    _ => steady(value),
                }
            }
        }
        _ => {}
    }
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn two_skills_may_write_the_same_file_at_once() {
        let library = Library::empty();
        for _ in 0..3 {
            let ran = library.scan(&[
                &format!("{PROJECT}/fixtures/library"),
                "--skill",
                "flow-chart",
                "--skill",
                "swimlane-chart",
                "--jobs",
                "4",
            ]);
            for skill in ["flow-chart", "swimlane-chart"] {
                let case = &ran.skill(skill)["cases"][0];
                assert_eq!(
                    (judgement(case).as_str(), &case["runs"][0]["files"]),
                    ("passed", &json!(["/tmp/flow.png"]))
                );
            }
        }
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn no_working_skill_is_blamed_whatever_its_style() {
        let ran = Library::empty().scan(&[&format!("{PROJECT}/fixtures/styles")]);
        assert_eq!(ran.paths().len(), 32);
        for skill in items(&ran.report["skills"]) {
            let blamed = items(&skill["cases"]).iter().filter(|case| ["skill", "case"].contains(&text(&case["blame"])));
            assert_eq!(blamed.collect::<Vec<_>>(), [&Value::Null; 0], "{}", skill["path"]);
            let alarms = items(&skill["findings"]).iter().filter(|finding| finding["severity"] != "note");
            // These two work here, and do fail on another system.
            let expected = match text(&skill["path"]) {
                "chinese-expense-totals" => Some("windows-encoding"),
                "rich-text-flattener" => Some("newer-python"),
                _ => None,
            };
            let rules: Vec<_> = alarms.map(|finding| text(&finding["rule"])).collect();
            assert_eq!(rules, expected.as_slice(), "{}", skill["path"]);
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn every_skill_has_its_expected_result() {
        let expected: Value = toml::from_str(include_str!("../../fixtures/expected.toml")).unwrap();
        assert_eq!(scan().paths(), expected["skills"].as_object().unwrap().keys().collect::<Vec<_>>());
        for path in scan().paths() {
            let skill = scan().skill(path);
            let mut findings: Vec<_> = items(&skill["findings"])
                .iter()
                .filter(|f| f["severity"] != "note")
                .map(|f| text(&f["rule"]))
                .collect();
            findings.sort_unstable();
            let cases: serde_json::Map<_, _> =
                declared(path).map(|case| (text(&case["id"]).into(), judgement(case).into())).collect();
            assert_eq!(
                json!({"verdict": skill["verdict"], "findings": findings, "cases": cases}),
                expected["skills"][path],
                "{path}"
            );
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn exactly_three_of_thirty_score_zero() {
        let zeros: Vec<_> = scan().paths().into_iter().filter(|path| scan().skill(path)["score"] == 0).collect();
        assert_eq!((scan().paths().len(), zeros), (30, vec!["invoice-totals", "meeting-minutes", "release-notes"]));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_declared_package_is_installed() {
        assert!(!items(&only_case("table-formatter")["packages"]).is_empty());
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_slow_first_call_gets_the_cold_timeout() {
        let case = only_case("glossary-search");
        assert!(case["runs"][0]["seconds"].as_f64() > case["timeouts"][1].as_f64());
        assert!(scan().log(&"performance.md".into()).contains("| glossary-search | lookup | passed |"));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_stale_case_is_drift_and_costs_nothing() {
        let skill = scan().skill("colour-palette");
        assert_eq!(
            (text(&skill["findings"][0]["rule"]), text(&skill["findings"][0]["severity"])),
            ("case-drift", "warning")
        );
        assert_eq!(skill["score"], 100);
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn host_variables_and_overrides_reach_the_case() {
        assert_eq!(only_case("lesson-planner")["host_folders"][0]["variable"], "LESSON_LIBRARY_DIR");
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_story_may_have_any_style() {
        assert_eq!(only_case("street-story")["output"], json!({"profile": "story", "score": 100, "problems": []}));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn an_svg_may_stand_inside_a_page() {
        assert_eq!(only_case("badge-maker")["output"], json!({"profile": "svg", "score": 100, "problems": []}));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn an_optional_package_only_deducts() {
        let skill = scan().skill("survey-summary");
        assert_eq!(judgement(scan().case_of("survey-summary", "highlight")), "failed: skill");
        assert_eq!((text(&skill["verdict"]), &skill["dimensions"]["execution"]), ("degraded", &json!(80)));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn every_number_opens() {
        for skill in items(&scan().report["skills"]) {
            for (dimension, value) in
                skill["dimensions"].as_object().unwrap().iter().filter(|(_, value)| !value.is_null())
            {
                let lost: i64 = items(&skill["deductions"])
                    .iter()
                    .filter(|d| d["dimension"] == **dimension)
                    .map(|d| d["points"].as_i64().unwrap())
                    .sum();
                assert_eq!(value, 100 - lost, "{} {dimension}", skill["path"]);
            }
            for run in items(&skill["cases"]).iter().flat_map(|case| items(&case["runs"])) {
                assert!(["stdout", "stderr"].iter().all(|stream| scan().out.join(text(&run[stream])).is_file()));
            }
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn the_self_check_is_clean_and_names_what_it_used() {
        let check = &scan().report["self_check"];
        assert_eq!((&check["ok"], items(&check["canaries"]).len()), (&json!(true), 2));
        assert!(
            items(&check["profiles"]).iter().any(|profile| profile["id"] == "story" && profile["output_valid"] == true)
        );
        assert!(scan().log(&"self-check.md".into()).contains("| known-bad | failed by the skill's fault |"));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn the_schema_and_the_sample_report_are_current() {
        let schema = serde_json::to_value(schemars::schema_for!(skillpulse::Report)).unwrap();
        jsonschema::validate(&schema, &scan().report).unwrap();
        assert_current("reports/report.schema.json", &format!("{schema:#}\n"));
        let mut sample = scan().report.clone();
        steady(&mut sample);
        assert_current("reports/sample-report.json", &format!("{sample:#}\n"));
    }
}
