//! The formats for other programs.

use crate::harness::{Library, items, text};

pub const MARKUP: &str = "</script><img src=x onerror=\"document.title='run'\">]]>%0A::error::";

/// A skill in a repository's subfolder, with markup in a finding, an output and a picture.
pub fn hostile_library() -> Library {
    let library = Library::empty().unconfined();
    let health =
        "[[case]]\nid = 'it'\nrun = 'cat out.txt; exit 1'\n[[case]]\nid = 'draws'\nrun = 'cp in.txt a.svg; echo drawn'";
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' onload=\"top.document.title='run'\"><script>top.document.title='run'</script></svg>";
    library.skill(
        "my skills/demo",
        &format!("Read [it](references/a.md) `{MARKUP}`"),
        &[("health.toml", health), ("out.txt", MARKUP), ("in.txt", svg)],
    );
    library.write(".git/HEAD", "");
    library
}

#[test]
fn sarif_places_findings_and_failed_cases_in_the_repository() {
    let sarif: serde_json::Value =
        serde_json::from_str(&hostile_library().scan(&["my skills", "--format", "sarif"]).stdout).unwrap();
    let places = items(&sarif["runs"][0]["results"]).iter().map(|result| {
        (text(&result["ruleId"]), text(&result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]))
    });
    assert_eq!(
        places.collect::<Vec<_>>(),
        [("missing-file", "my%20skills/demo/SKILL.md"), ("failed-case", "my%20skills/demo/health.toml")]
    );
}

#[test]
fn junit_is_well_formed_and_skips_what_is_not_the_skills_fault() {
    let library = hostile_library();
    let xml = library
        .skill("other", "Count.", &[("health.toml", "[[case]]\nid = 'it'\nrun = 'no-such-program'")])
        .scan(&["--format", "junit"])
        .stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(
        ["tests", "failures", "skipped"].map(|name| document.root_element().attribute(name).unwrap()),
        ["5", "2", "1"]
    );
}

#[test]
fn junit_has_no_suite_of_passes_alone_for_an_unverified_skill() {
    let library = Library::demo("Run `sh a.sh`.", &[("a.sh", "#!/bin/sh\necho hi")]);
    let mut report = library.lint().report;
    report["skills"][0]["cases"] = serde_json::json!([]);
    library.write("../out/report.json", report.to_string());
    library.run(&["render", "../out", "--format", "junit"]).says(&[r#"skipped="1""#, r#"message="unverified: "#]);
}

#[test]
fn annotations_and_markdown_keep_text_as_text() {
    let library = hostile_library();
    let annotations = library
        .scan(&["--format", "github"])
        .says(&["::error file=my skills/demo/SKILL.md,line=5,title=missing-file::", "%250A"])
        .stdout;
    assert_eq!(annotations.lines().count(), 3);
    assert!(!library.run(&["render", "../out", "--format", "markdown"]).says(&["&lt;img"]).stdout.contains("<img"));
    assert!(!library.read("../out/index.html").contains("<img src=x"));
}

#[test]
fn the_archive_holds_the_report_and_its_logs_and_nothing_else() {
    let library = Library::with_case("echo hi", "", &[]).unconfined();
    let ran = library.write("../out/mine.txt", "mine").scan(&["--archive"]);
    let mut archive = zip::ZipArchive::new(std::fs::File::open(ran.out.join("report.zip")).unwrap()).unwrap();
    assert_eq!(std::io::read_to_string(archive.by_name("logs/demo/it/run-1.stdout.txt").unwrap()).unwrap(), "hi\n");
    assert!(
        archive.by_name("index.html").is_ok()
            && archive.by_name("mine.txt").is_err()
            && library.read("../out/mine.txt") == "mine"
    );
}
