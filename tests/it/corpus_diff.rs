//! The corpus diff of `examples/`, whose modules are compiled in here so that they can drive the real program.

#[path = "../../examples/corpus_diff/command.rs"]
mod command;
#[path = "../../examples/corpus_diff/compare.rs"]
mod compare;
#[path = "../../examples/corpus_diff/listing.rs"]
mod listing;

use clap::Parser;
use serde_json::{Value, json};

use self::listing::Listing;
use crate::harness::{Library, PROGRAM};

fn diff(library: &Library, arguments: &[&str]) -> Result<Listing, String> {
    let [skills, old, new] = ["", "../old", "../new"].map(|path| library.path(path).display().to_string());
    let usual = ["corpus_diff", &skills, "--old-reports", &old, "--new-reports", &new];
    command::Arguments::parse_from([&usual, arguments].concat()).run()
}

fn of_cases(old: Value, new: Value) -> Listing {
    let [old, new] = [old, new].map(|cases| json!({"skills": [{"path": "demo", "cases": cases}]}));
    let mut listing = Listing::default();
    compare::Comparer { library: "lib", with_wording: false, listing: &mut listing }.reports(&old, &new);
    listing
}

#[test]
fn a_kept_side_is_reused_and_each_change_is_listed() {
    let library = Library::demo("Count.", &[]);
    assert!(diff(&library, &["--old", PROGRAM, "--new", PROGRAM, "--", "--static"]).unwrap().is_empty());
    library.skill("demo", "Read [it](references/a.md).", &[]).skill("other", "Count.", &[]);
    let listing = diff(&library, &["--new", PROGRAM, "--", "--static"]).unwrap().to_string();
    for part in [
        "## Skills: newly found (1)",
        "## Verdicts: healthy → degraded (1)",
        "/demo: 100 → ",
        "## Findings: missing-file, new error (1)",
        "/demo SKILL.md:5: `references/a.md`",
        "Findings: 1 changed",
    ] {
        assert!(listing.contains(part), "no `{part}` in: {listing}");
    }
    assert_eq!(diff(&library, &[]).unwrap().to_string(), listing);
}

#[test]
fn reports_that_cannot_be_compared_are_refused() {
    let library = Library::demo("Count.", &[]);
    let refusal = |arguments: &[&str]| diff(&library, arguments).unwrap_err();
    assert!(refusal(&[]).contains("Give --old PROGRAM"));
    diff(&library, &["--old", PROGRAM, "--new", PROGRAM, "--", "--static"]).unwrap();
    assert!(refusal(&["--new", PROGRAM, "--", "--static", "--host", "pi"]).contains("the same flags"));
    assert!(refusal(&["--new", "false"]).contains("wrote no report"));
}

#[test]
fn a_case_is_followed_through_a_change_of_id() {
    let sweep = |id, former: Option<&str>, command| json!({"origin": "sweep", "id": id, "former_id": former, "command": command, "outcome": "passed"});
    assert!(
        of_cases(json!([sweep("sweep:1f", None, "a")]), json!([sweep("sweep:csv", Some("sweep:1f"), "b")])).is_empty()
    );

    let documented = |id, command, line, outcome| json!({"origin": "documented", "id": id, "command": command, "file": "SKILL.md", "line": line, "outcome": outcome});
    let old = json!([documented("d:1", "a", 5, "passed"), documented("d:2", "b", 9, "failed")]);
    let new = json!([
        documented("d:1", "new", 2, "skipped"),
        documented("d:2", "a", 6, "passed"),
        documented("d:3", "b --filled", 9, "failed"),
    ]);
    let listing = of_cases(old, new).to_string();
    assert!(
        listing.contains("## Cases: new, skipped (1)\nlib/demo d:1 `new`\n") && listing.contains("Cases: 1 changed"),
        "{listing}"
    );
}

#[test]
fn a_new_blame_is_one_line_with_its_evidence_and_new_words_are_none() {
    let case = |blame, evidence| json!([{"id": "it", "command": "a", "outcome": "failed", "blame": blame, "cause": "crash", "evidence": evidence}]);
    assert!(of_cases(case("skill", "one"), case("skill", "two")).is_empty());
    let listing = of_cases(case("skill", "one"), case("environment", "two\nlines")).to_string();
    let expected =
        "## Cases: failed (skill, crash) → failed (environment, crash) (1)\nlib/demo it `a`: two lines [was: one]\n";
    assert!(listing.starts_with(expected), "{listing}");
}
