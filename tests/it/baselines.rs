//! Baselines, what counts as a regression, and history.

use crate::harness::{Library, PROJECT, Ran, items, text};

const BASELINE: &str = "../baseline.json";
const BROKEN_LINK: &str = "Read [it](references/a.md).";

impl Library {
    fn save(&self, label: &[&str]) -> Ran {
        self.run(&[&["baseline", "save", "../out", "--to", BASELINE], label].concat())
    }

    fn saved(self) -> Self {
        self.scan(&[]);
        self.save(&[]).exits(0);
        self
    }

    /// Each change as "KIND", or "KIND!" for a regression. The gate must agree.
    fn changes(&self, flags: &[&str]) -> Vec<String> {
        let ran = self.try_scan(&[&["--baseline", BASELINE, "--fail-on", "regression"], flags].concat());
        let all = items(&ran.report["comparison"]["changes"]).iter();
        let kinds: Vec<_> = all
            .map(|change| format!("{}{}", text(&change["kind"]), if change["regression"] == true { "!" } else { "" }))
            .collect();
        ran.exits(i32::from(kinds.iter().any(|kind| kind.ends_with('!'))));
        kinds
    }
}

#[test]
fn old_findings_and_moved_lines_are_no_change_and_a_new_one_is() {
    let library = Library::demo(BROKEN_LINK, &[]).saved();
    assert_eq!(library.skill("demo", &format!("More.\n\n{BROKEN_LINK}"), &[]).changes(&[]), [""; 0]);
    assert_eq!(
        library.skill("demo", "Read [it](references/b.md).", &[]).changes(&[]),
        ["new-finding!", "fixed-finding"]
    );
    assert_eq!(library.skill("demo", "Count.", &[]).changes(&[]), ["fixed-finding", "score"]);
}

#[test]
fn wording_may_change_and_structure_may_not() {
    let library =
        Library::with_case("cat out.txt", "", &[("out.txt", "# Plan\nold words\n## Risks\nnone")]).unconfined().saved();
    assert_eq!(library.write("demo/out.txt", "# Plan\nnew words\n## Risks\nsome").changes(&[]), [""; 0]);
    assert_eq!(library.write("demo/out.txt", "# Plan\nnew words").changes(&[]), ["structure!"]);
    library.write("demo/out.txt", r#"{"total": 1, "rows": [{"id": 1}]}"#);
    let library = library.saved();
    assert_eq!(
        library.write("demo/out.txt", r#"{"total": 2, "rows": [{"id": 7}], "more": 1}"#).changes(&[]),
        ["structure"]
    );
    assert_eq!(
        library.write("demo/out.txt", r#"{"total": 2, "rows": [{}, {"id": "7"}]}"#).changes(&[]),
        ["structure!", "structure"]
    );
}

#[test]
fn a_case_that_breaks_or_slows_is_told() {
    let library = Library::with_case("sh a.sh", "", &[("a.sh", "echo hi")]).unconfined().saved();
    assert!(library.write("demo/a.sh", "exit 1").changes(&[]).contains(&"outcome!".into()));
    let mut report = library.write("demo/a.sh", "echo hello").scan(&[]).report;
    report["skills"][0]["cases"][0]["runs"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|run| run["seconds"] = 50.into());
    library
        .write("../out/report.json", report.to_string())
        .run(&["diff", BASELINE, "../out", "--fail-on", "regression"])
        .exits(0)
        .says(&["is slower"]);
}

#[test]
fn a_rule_that_is_new_is_no_regression() {
    let library = Library::demo("Count.", &[]).saved();
    library.write(BASELINE, library.read(BASELINE).replace("\"missing-file\",", ""));
    assert_eq!(library.skill("demo", BROKEN_LINK, &[]).changes(&[]), ["new-finding", "score"]);
}

#[test]
fn skills_are_added_removed_and_moved_with_their_old_findings() {
    let library = Library::demo(BROKEN_LINK, &[]);
    library.skill("old", "Count.", &[]).skill("stays", "Count.", &[]);
    let library = library.saved();
    std::fs::remove_dir_all(library.path("old")).unwrap();
    std::fs::create_dir(library.path("deeper")).unwrap();
    std::fs::rename(library.path("demo"), library.path("deeper/demo")).unwrap();
    assert_eq!(library.skill("new", "Count.", &[]).changes(&[]), ["moved", "added", "removed"]);
    assert_eq!(library.changes(&["--skill", "stays"]), [""; 0]);
    assert!(library.skill("new", BROKEN_LINK, &[]).changes(&[]).contains(&"new-finding!".into()));
}

#[test]
fn saving_twice_changes_nothing_and_each_version_joins_the_history() {
    let library = Library::with_case("echo hi", "", &[]).unconfined().saved();
    let first = library.read(BASELINE);
    let library = library.saved();
    assert_eq!(library.read(BASELINE), first);
    library.skill("demo", BROKEN_LINK, &[]).scan(&[]);
    library.save(&["--label", "v2"]).exits(0);
    let ran = library
        .run(&["history", BASELINE, "--report", "../out"])
        .exits(0)
        .says(&["v2  skill", "100 1/1 cases worked  79 1/1 cases worked  demo"]);
    assert_eq!(items(&ran.report["history"]).len(), 2);
}

#[test]
fn a_damaged_or_newer_file_is_refused_and_left_as_it_is() {
    let library = Library::demo("Count.", &[]).saved();
    for (content, message) in [
        ("{\"baseline\": 1, ", "is damaged"),
        ("{\"baseline\": 99}", "Upgrade skillpulse"),
        ("{\"mine\": 1}", "is damaged"),
    ] {
        library.write(BASELINE, content).save(&[]).refuses(2, &[message]);
        library.try_scan(&["--baseline", BASELINE]).refuses(2, &[message]);
        assert_eq!(library.read(BASELINE), content);
    }
    library.try_scan(&["--fail-on", "regression"]).refuses(2, &["needs earlier results", "--baseline FILE"]);
}

/// These samples never change. A new format gets a folder of its own.
#[test]
fn the_files_of_format_1_open_whole() {
    let (library, samples) = (Library::empty(), format!("{PROJECT}/fixtures/formats/1"));
    library.run(&["diff", &format!("{samples}/baseline.json"), &samples]).exits(0).says(&["no change"]);
    library.run(&["history", &format!("{samples}/baseline.json")]).exits(0).says(&["first", "second"]);
    library
        .run(&["show", "demo", "--report", &samples])
        .exits(0)
        .says(&["after your review decisions", "network-host"]);
    let triggers = std::fs::read(format!("{samples}/triggers.json")).unwrap();
    let read: skillpulse::model::TriggerReport = serde_json::from_slice(&triggers).unwrap();
    assert_eq!(serde_json::to_value(read).unwrap(), serde_json::from_slice::<serde_json::Value>(&triggers).unwrap());
    let stored: serde_json::Value =
        serde_json::from_slice(&std::fs::read(format!("{samples}/report.json")).unwrap()).unwrap();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&library.run(&["render", &samples, "--format", "json"]).stdout)
            .unwrap(),
        stored
    );
    library
        .run(&["lock", "--check", "--report", &samples, "--file", &format!("{samples}/skillpulse.lock")])
        .refuses(0, &["1 skill checked", "cannot tell whether they have changed"]);
    library
        .skill("demo", BROKEN_LINK, &[])
        .write("skillpulse-review.toml", std::fs::read(format!("{samples}/skillpulse-review.toml")).unwrap());
    assert_eq!(library.lint().demo()["reviewed"]["decisions"][0]["ruling"], "false-alarm");
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn neither_a_poorer_machine_nor_a_richer_one_is_a_regression() {
        let files = [
            (".env.example", "SHOP_TOKEN="),
            ("a.py", "import os\nprint(1 / len(os.environ['SHOP_TOKEN'].strip('x')))"),
        ];
        let library = Library::with_case("python a.py", "", &files)
            .with_variable("SHOP_TOKEN", "abc")
            .saved()
            .with_variable("SHOP_TOKEN", "");
        assert!(
            library
                .changes(&["--env", "none"])
                .iter()
                .all(|kind| ["no-longer-checked", "score"].contains(&kind.as_str()))
        );
        assert!(library.changes(&["--static"]).contains(&"no-longer-checked".into()));
        library.scan(&["--env", "none"]);
        library.save(&[]);
        assert_eq!(library.with_variable("SHOP_TOKEN", "x").changes(&[]), ["outcome", "score"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_snapshot_of_format_1_opens() {
        let snapshot = format!("{PROJECT}/fixtures/formats/1/skillpulse-env.json");
        Library::demo("Count.", &[("a.sh", "#!/bin/sh\necho")])
            .run(&["env", "diff", "demo", "--snapshot", &snapshot])
            .exits(0);
    }
}
