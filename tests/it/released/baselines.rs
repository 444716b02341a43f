//! The baselines that 0.1.0 saved for `library/`, against this build.

use super::released;
use crate::harness::{Library, Ran, items, text};

const SKILLS: [&str; 4] = ["line-count", "name-badges", "plain-words", "row-totals"];

fn gated(library: &Library, baseline: &str, flags: &[&str]) -> Ran {
    library.try_scan(&[&["library", "--baseline", baseline, "--fail-on", "regression"], flags].concat())
}

/// An unedited skill is excused whatever changed, so only an edit shows that old findings and cases are known again.
fn edit_each_skill(library: &Library) {
    SKILLS.iter().for_each(|skill| _ = library.write(&format!("library/{skill}/LICENSE"), "Free to use."));
}

#[test]
fn reading_the_library_shows_no_regression() {
    let library = released();
    let ran = gated(&library, "baseline-static.json", &["--static"]).exits(0);
    let saved: serde_json::Value = serde_json::from_str(&library.read("baseline-static.json")).unwrap();
    assert_eq!(ran.paths(), SKILLS);
    for skill in items(&saved["skills"]) {
        assert_eq!(ran.skill(text(&skill["path"]))["content_hash"], skill["content_hash"]);
    }
    edit_each_skill(&library);
    gated(&library, "baseline-static.json", &["--static"]).exits(0);
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn running_the_library_shows_no_regression() {
        let library = released();
        gated(&library, "baseline.json", &[]).exits(0);
        edit_each_skill(&library);
        let ran = gated(&library, "baseline.json", &[]).exits(0);
        let changes = items(&ran.report["comparison"]["changes"]);
        assert!(changes.iter().all(|change| change["kind"] != "no-longer-checked"), "{changes:#?}");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_case_of_each_origin_that_breaks_is_a_regression() {
        let library = released();
        // Each choice is reached by one case: `csv` is documented, and `json` only swept.
        for (file, sound, broken) in [
            ("row-totals/scripts/totals.py", "json.dumps(", "jsno.dumps("),
            ("row-totals/scripts/totals.py", "{len(rows)},", "{lne(rows)},"),
            ("line-count/scripts/count.sh", ") lines", ") rows"),
        ] {
            let file = format!("library/{file}");
            library.write(&file, library.read(&file).replace(sound, broken));
        }
        let ran = gated(&library, "baseline.json", &[]).exits(1);
        let regressions = items(&ran.report["comparison"]["changes"]).iter().filter(|change| {
            change["regression"] == true && change["kind"] == "outcome" && !text(&change["message"]).contains("is new")
        });
        let origins: std::collections::BTreeSet<_> = regressions
            .map(|change| text(&ran.case_of(text(&change["skill"]), text(&change["case"]))["origin"]))
            .collect();
        assert_eq!(Vec::from_iter(origins), ["declared", "documented", "sweep"], "{:#}", ran.report["comparison"]);
    }
}
