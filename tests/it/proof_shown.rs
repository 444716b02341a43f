//! Proof beside every score, the list of what was not checked, and the gates on both.

use serde_json::{Value, json};

use crate::harness::{Library, PROJECT, Ran, items};

const COUNT: (&str, &str) = ("count.sh", "#!/bin/sh\nwc -w < words.txt");
const WORDS: (&str, &str) = ("words.txt", "one two three");
const CASE: (&str, &str) = ("health.toml", "[[case]]\nid = 'it'\nrun = 'sh count.sh'\nexpect.contains = ['3']");

/// `works` is healthy, `untried` is unverified, `prose` has nothing to run, and `stale` is degraded.
fn library() -> Library {
    let library = Library::empty().unconfined();
    library
        .skill("works", "Run `sh count.sh`.", &[COUNT, WORDS, CASE])
        .skill("untried", "Run `sh count.sh`.", &[COUNT, WORDS])
        .skill("prose", "Count.", &[])
        .skill("stale", "Read [it](references/a.md).", &[]);
    library
}

fn rendered(library: &Library, format: &str) -> Ran {
    library.run(&["render", "../out", "--all", "--format", format]).exits(0)
}

/// The words of the first line that has `part`, with one space between them.
#[track_caller]
fn line_with(ran: &Ran, part: &str) -> String {
    let line = ran.stdout.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("{}", ran.stdout));
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Rewrites one skill of the stored report.
fn edit(library: &Library, path: &str, change: impl FnOnce(&mut Value)) {
    let mut report: Value = serde_json::from_str(&library.read("../out/report.json")).unwrap();
    change(report["skills"].as_array_mut().unwrap().iter_mut().find(|skill| skill["path"] == path).unwrap());
    library.write("../out/report.json", report.to_string());
}

#[test]
fn proof_stands_beside_the_score_in_each_format() {
    let library = library();
    let ran = library
        .scan(&["--all"])
        .says(&["Proof: 1 of 2 scripts worked", "2 skills checked by reading only, with nothing to run"]);
    assert_eq!(line_with(&ran, " works"), "100 1/1 worked 100% healthy works");
    assert_eq!(line_with(&ran, " prose"), "100 read 100% healthy prose");
    rendered(&library, "markdown").says(&["| ? | 0/1 worked |", "| 79 | read |", "- Proof: 1 of 2 scripts worked"]);
    rendered(&library, "github").says(&["::notice file=untried/SKILL.md,line=1,title=unverified::0 of 1 script"]);
    rendered(&library, "junit").says(&[r#"name="proof" value="1 of 1 script worked"#, r#"name="score" value="?""#]);
    let sarif: Value = serde_json::from_str(&rendered(&library, "sarif").stdout).unwrap();
    let worked = items(&sarif["runs"][0]["properties"]["skills"]).iter().map(|skill| &skill["proof"]["worked"]);
    assert_eq!(worked.collect::<Vec<_>>(), [0, 0, 0, 1]);
    library.ask(&["show", "works"]).says(&["proof: 1 of 1 script worked", "worked     count.sh"]);
    library.ask(&["show", "works", "it"]).says(&["proves: that it does its job"]);
    library.ask(&["lock"]).exits(0);
    let lock: Value = toml::from_str(&library.read("skillpulse.lock")).unwrap();
    assert_eq!(lock["skill"][3]["report"]["proof"]["worked"], 1);
}

#[test]
fn an_unverified_skill_is_100_only_in_json() {
    let library = Library::demo("Count.", &[]);
    library.lint();
    library.run(&["baseline", "save", "../out", "--to", "../empty.json"]).exits(0);
    library.skill("untried", "Run `sh count.sh`.", &[COUNT, WORDS]);
    let ran = library.scan(&["--static", "--skill", "untried", "--baseline", "../empty.json"]);
    assert_eq!(ran.skill("untried")["score"], 100);
    let views = [
        ran.says(&["added: unverified [0 of 1 script worked"]),
        rendered(&library, "text"),
        rendered(&library, "markdown"),
        library.ask(&["show", "untried"]).says(&["No score is shown"]),
        library.run(&["diff", "../empty.json", "../out"]).exits(0),
        library.run(&["history", "../empty.json", "../out", "--skill", "untried"]).says(&["? 0/1 worked  untried"]),
    ];
    views.iter().for_each(|view| assert!(!view.stdout.contains("100"), "{}", view.stdout));
}

#[test]
fn losing_proof_at_the_same_score_is_a_change_and_a_version() {
    let library = library();
    let save = || library.run(&["baseline", "save", "../out", "--to", "../b.json"]).exits(0);
    library.scan(&[]);
    save();
    library.lint();
    library.run(&["diff", "../b.json", "../out"]).says(&["score 100 healthy [1 of 1 script worked", "→ unverified ["]);
    save().refuses(0, &["2 versions"]);
    let history = library.run(&["history", "../b.json"]);
    assert_eq!(line_with(&history, " works"), "100 1/1 worked ? 0/1 worked works");
}

#[test]
fn the_cap_is_a_line_of_the_arithmetic() {
    let library = library();
    library.scan(&[]);
    let shown = library.ask(&["show", "stale"]);
    assert_eq!(line_with(&shown, "  cap "), "cap a degraded skill can score at most 79, so 93 becomes 79");
    assert!(!library.ask(&["show", "prose"]).exits(0).stdout.contains("  cap "));
}

#[test]
fn work_against_a_substitute_says_so() {
    let library = library();
    library.scan(&[]);
    edit(&library, "works", |skill| {
        let against = json!([{"kind": "program", "name": "wc"}]);
        skill["proof"]["scripts"][0]["against"] = against.clone();
        let case = skill["cases"].as_array_mut().unwrap().iter_mut().find(|case| case["id"] == "it").unwrap();
        (case["against"], case["lacks"]) = (against, json!([[{"kind": "repository"}]]));
    });
    let said = "worked only against a stand-in for wc";
    rendered(&library, "text").says(&["1/1 worked*", "(1 only against a fake program", said]);
    rendered(&library, "markdown").says(&[said]);
    rendered(&library, "junit").says(&[said]);
    library.ask(&["show", "works", "it"]).says(&[
        "ran against: a stand-in for wc",
        "were not tried",
        "lacked at first: a git repository",
    ]);
}

#[test]
fn remedies_are_ordered_by_what_they_would_prove() {
    let library = library();
    let ran = library.scan(&[]);
    let script = |name: &str, program: &str| json!({"script": name, "state": "unchecked", "remedy": {"kind": "install-program", "name": program}});
    let undetermined = |id: &str, origin: &str| {
        let mut case = ran.case_of("works", "it").clone();
        (case["id"], case["origin"], case["remedy"]) = (id.into(), origin.into(), json!({"kind": "declare-stdin"}));
        (case["outcome"], case["blame"]) = ("failed".into(), "undetermined".into());
        case
    };
    edit(&library, "untried", |skill| {
        (skill["proof"]["scripts"], skill["cases"]) = (json!([script("a", "dot"), script("b", "sox")]), json!([]));
    });
    edit(&library, "prose", |skill| skill["proof"]["scripts"] = json!([script("c", "sox")]));
    edit(&library, "works", |skill| {
        let sweeps = (0..20).map(|number| undetermined(&format!("sweep-{number}"), "sweep"));
        skill["cases"] = sweeps.chain([undetermined("doc", "documented")]).collect();
    });
    for format in ["text", "markdown"] {
        let shown = rendered(&library, format).stdout;
        let listed = shown.split_once("and what that would check:").unwrap().1.trim_start().lines().take(3);
        assert_eq!(
            listed.map(|line| line.trim_start_matches([' ', '-'])).collect::<Vec<_>>(),
            [
                "install sox: 2 scripts in prose, untried",
                "install dot: 1 script in untried",
                "add a case to health.toml whose stdin holds what a user would type: 1 case (1 failed for an unknown reason) in works",
            ]
        );
    }
}

#[test]
fn a_report_without_proof_claims_none() {
    let (library, stored) = (Library::empty(), format!("{PROJECT}/fixtures/formats/1"));
    for format in ["text", "markdown", "junit", "github"] {
        let shown = library.run(&["render", &stored, "--all", "--format", format]).exits(0).stdout;
        assert!(!shown.is_empty() && !shown.contains("worked") && !shown.contains("nothing to run"), "{shown}");
    }
    library.run(&["history", &format!("{stored}/baseline.json")]).says(&["saved without its verdict"]);
}

#[test]
fn the_gates_on_proof_combine_and_name_the_skills() {
    let library = library();
    library.scan(&["--skill", "works", "--skill", "prose", "--fail-on", "unverified", "--min-coverage", "1"]);
    let gates = ["--fail-on", "unverified", "--fail-on", "fatal,error", "--min-coverage", "0.9"];
    let failures = [
        "--fail-on unverified, because of 1 skill: untried",
        "error, because of 1 skill: stale",
        "0.9, because of 1 skill: untried",
    ];
    let coverage = library.try_scan(&gates).refuses(1, &failures).skill("untried")["coverage"].to_string();
    library.run(&[&["render", "../out"], &gates[..]].concat()).refuses(1, &failures);
    library.run(&[&["diff", "../out", "../out"], &gates[..]].concat()).refuses(1, &failures);
    library.run(&["render", "../out", "--min-coverage", &coverage]).exits(0);
    library.run(&["render", "../out", "--fail-on", "regression"]).refuses(2, &["scanned with --baseline"]);
    library.run(&["baseline", "save", "../out", "--to", "../b.json"]).exits(0);
    library.run(&["diff", "../out", "../b.json", "--fail-on", "unverified"]).refuses(2, &["give a report"]);
    library.scan(&["--shard", "1/1"]);
    library.run(&[&["merge", "../out", "--out", "../merged"], &gates[..]].concat()).refuses(1, &failures);
}

#[test]
fn the_gates_on_proof_honour_decisions() {
    let library = Library::demo("Run `sh count.sh`.", &[COUNT, WORDS, CASE]).unconfined();
    library.scan(&["--fail-on", "unverified", "--min-coverage", "1"]);
    library.ask(&["review", "demo", "it", "--false-alarm", "--reason", "the count is wrong"]).exits(0);
    library
        .try_scan(&["--fail-on", "unverified", "--min-coverage", "1"])
        .says(&["unverified, 0/1 worked, with decisions"])
        .refuses(1, &["--fail-on unverified", "--min-coverage 1"]);
}

#[test]
fn a_share_in_another_form_is_refused_with_the_right_one() {
    let library = Library::demo("Count.", &[]);
    for (given, advice) in
        [("80", "write 0.8"), ("80%", "write 0.8"), ("0,8", "write 0.8"), ("1%", "write 0.01"), ("-1", "such as 0.8")]
    {
        library.try_scan(&["--min-coverage", given]).refuses(2, &[advice]);
    }
    library.try_scan(&["--min-coverage", "NaN"]).refuses(2, &["from 0 to 1"]);
}

mod needs_sandbox {
    use crate::agents::counter;
    use crate::model::{Model, Reply};

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_provider_that_is_down_fails_the_gate() {
        let library = counter("[[case]]\nid = 'it'\nprompt = 'Count.'\ntier = 'extension'");
        let down = Model::start(|_, _| Reply::Status(401, ""));
        library
            .try_scan(&down.flags("openai", &["--fail-on", "unverified"]))
            .says(&["check the agent, the model and its provider"])
            .refuses(1, &["the agent's checks were cut short"]);
    }
}

mod needs_programs {
    use super::*;
    use crate::outside_tools::{browse, texts};

    #[test]
    #[ignore = "needs chromium"]
    fn the_page_shows_proof_and_keeps_an_unverified_skill_out_of_the_mean() {
        let library = library();
        library.scan(&[]);
        library.run(&["history", "../out", "--report", "../out"]).exits(0);
        let overview = browse(&library, "");
        assert_eq!(texts(&overview, "#skills td.proof"), ["read", "0/1 worked", "read", "1/1 worked"]);
        assert!(!texts(&overview, "#skills tbody tr")[1].contains("100"));
        assert!(texts(&overview, "#gaps summary")[0].ends_with("in untried, works"));
        let untried = browse(&library, "skill/untried");
        assert!(texts(&untried, ".healthy").is_empty() && !texts(&untried, "main")[0].contains("100"));
        assert_eq!(texts(&browse(&library, "skill/works"), "#scripts .badge, #scripts a"), ["worked", "it"]);
        assert!(texts(&browse(&library, "skill/stale"), "main")[0].contains("= 93Cap: a degraded skill"));
        // The mean of 100, 100 and 79.
        assert_eq!(texts(&browse(&library, "history"), "svg > text")[0], "93");
    }
}
