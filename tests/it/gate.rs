//! What a change broke, and what outlasts a change: a skill's identity, and people's decisions.

use serde_json::Value;

use crate::harness::{Library, Ran};

fn save(library: &Library, flags: &[&str]) {
    library.scan(flags);
    library.run(&["baseline", "save", "../out", "--to", "../base.json"]).exits(0);
}

fn gate(library: &Library, flags: &[&str]) -> Ran {
    library.try_scan(&[&["--baseline", "../base.json", "--fail-on", "regression"], flags].concat())
}

fn rename(library: &Library) {
    std::fs::rename(library.path("demo"), library.path("tally")).unwrap();
    library.write("tally/SKILL.md", library.read("tally/SKILL.md").replace("name: demo", "name: tally"));
}

const BROKEN: &str = "Read [it](references/a.md).\n";

#[test]
fn a_renamed_skill_keeps_its_history_its_decisions_and_its_block() {
    let library = Library::demo(BROKEN, &[]);
    save(&library, &["--static"]);
    library
        .run(&["review", "demo", "references/a.md", "--accepted", "--reason", "known", "--report", "../out"])
        .exits(0);
    library.run(&["lock", "--block", "demo", "--report", "../out"]).exits(0);
    rename(&library);
    gate(&library, &["--static", "--fail-on", "error"]).exits(0).says(&["moved from demo"]);
    library.run(&["lock", "--check", "--report", "../out"]).exits(1).says(&["tally is marked as blocked"]);
    assert!(!library.run(&["history", "../base.json", "../out"]).says(&["tally"]).stdout.contains("demo"));
}

#[test]
fn a_decision_holds_until_its_own_line_changes_and_one_on_a_rule_for_good() {
    let library = Library::demo(BROKEN, &[]);
    let edit = |old, new| library.write("demo/SKILL.md", library.read("demo/SKILL.md").replace(old, new));
    let decide = |target: &[&str]| {
        library.run(&[&["review", "demo", "--reason", "known", "--report", "../out"], target].concat()).exits(0)
    };
    let check = |library: &Library| library.try_scan(&["--static", "--fail-on", "error"]);
    library.lint();
    decide(&["references/a.md", "--accepted"]);
    let ran = check(edit("Read [it]", "First count.\n\nRead [it]")).exits(0);
    assert_eq!(ran.demo()["reviewed"]["verdict"], "degraded");
    check(edit("Read [it]", "Always read [it]")).exits(1);
    decide(&["missing-file", "--false-alarm", "--whole-rule"]);
    check(edit("a.md", "b.md")).exits(0);
}

#[test]
fn the_comment_opens_with_what_broke_and_sarif_says_what_is_new() {
    let library = Library::demo(BROKEN, &[]);
    save(&library, &["--static"]);
    ["one", "two"].iter().for_each(|name| _ = library.skill(name, "Read [it](references/b.md).", &[]));
    let comment = gate(&library, &["--static", "--format", "markdown"]).exits(1).says(&["| one, two |"]).stdout;
    assert!(comment.starts_with("## skillpulse\n\n**This change broke something."), "{comment}");
    let sarif: Value = serde_json::from_str(&library.run(&["render", "../out", "--format", "sarif"]).stdout).unwrap();
    assert_eq!([0, 1].map(|at| &sarif["runs"][0]["results"][at]["baselineState"]), ["unchanged", "new"]);
}

mod needs_sandbox {
    use super::*;

    const BODY: &str = "Run:\n\n```bash\npython scripts/a.py rows.json\n```";
    const SOUND: &str = "import json, os, subprocess, sys\nrows = json.load(open(sys.argv[1]))\nprint('[info] read')\n\
        print(json.dumps({'total': rows['total']}))\n";

    fn sound() -> Library {
        Library::demo(BODY, &[("scripts/a.py", SOUND), ("rows.json", r#"{"total": 3}"#)])
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_edit_that_costs_proof_is_a_regression_whoever_is_blamed() {
        let library = sound();
        save(&library, &[]);
        for (old, new) in [
            ("print('[info] read')", "sys.exit('cannot go on')"),
            ("import json,", "import jsonn_tools, json,"),
            ("{'total':", "{'sum':"),
        ] {
            gate(library.write("demo/scripts/a.py", SOUND.replace(old, new)), &[]).exits(1);
        }
        gate(library.write("demo/scripts/a.py", SOUND.replace("[info] read", "[info] done")), &[]).exits(0);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_machine_that_lacks_what_the_baselines_had_is_no_regression() {
        let script =
            "import os, sys\nif os.environ.get('SHOP_REGION') != 'eu':\n    sys.exit('set SHOP_REGION')\nprint('ok')";
        let library = Library::with_case("python a.py", "", &[("a.py", script), (".env.example", "SHOP_REGION=")]);
        let scan = ["scan", "--no-cache", "--out", "../out"];
        library
            .finish(library.command(crate::harness::PROGRAM).env("SHOP_REGION", "eu").args(scan))
            .judged("it", "passed");
        library.run(&["baseline", "save", "../out", "--to", "../base.json"]).exits(0);
        gate(library.write("demo/notes.txt", "edited"), &[]).exits(0).judged("it", "failed: environment");
    }
}
