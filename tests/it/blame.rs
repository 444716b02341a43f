//! Whose fault a declared case's failure is.

use crate::harness::{Library, items, text};

#[track_caller]
fn python(source: &str, more: &str, expected: &str, verdict: &str) -> serde_json::Value {
    let ran = Library::with_case("python scripts/a.py", more, &[("scripts/a.py", source)]).scan(&["--case", "it"]);
    let case = ran.judged("it", expected).clone();
    assert_eq!(ran.demo()["verdict"], verdict, "{:#}", ran.demo());
    assert_eq!(ran.demo()["score"] == 0, verdict == "fatal");
    case
}

#[test]
fn a_timeout_is_confirmed_alone() {
    let ran = Library::with_case("sleep 30", "cold_timeout = 0.3\ntimeout = 0.3", &[]).unconfined().scan(&[]);
    assert_eq!(ran.judged("it", "failed: skill")["control_runs"][0]["change"], "with no other case running");
}

#[test]
fn slow_when_warm_is_only_a_note() {
    let ran = Library::with_case("sleep 0.6; echo ok", "timeout = 0.2", &[]).unconfined().scan(&[]);
    assert!(text(&ran.judged("it", "passed")["notes"][0]).starts_with("slow"));
    assert_eq!(ran.demo()["score"], 100);
}

#[test]
fn poor_output_lowers_the_score_and_does_not_fail_the_case() {
    let ran = Library::with_case("echo three words", "profile = 'json'", &[]).unconfined().scan(&[]);
    ran.judged("it", "passed");
    assert_eq!(
        (text(&ran.demo()["verdict"]), &ran.demo()["dimensions"]["output"], &ran.demo()["score"]),
        ("degraded", &0.into(), &79.into())
    );
}

#[test]
fn a_help_text_is_not_judged_by_the_profile() {
    let ran =
        Library::with_case("sh a.sh --help", "profile = 'json'", &[("a.sh", "echo usage: a")]).unconfined().scan(&[]);
    assert!(ran.judged("it", "passed")["output"].is_null());
}

#[test]
fn strict_mode_holds_the_output_to_its_schema() {
    let schema = [("out.json", r#"{"required": ["total"]}"#)];
    Library::with_case("echo '{\"total\": 1}'", "expect.json_schema = 'out.json'", &schema)
        .unconfined()
        .scan(&[])
        .judged("it", "passed");
    Library::with_case("echo '{\"sum\": 1}'", "expect.json_schema = 'out.json'", &schema)
        .unconfined()
        .scan(&[])
        .judged("it", "failed: skill");
}

#[test]
fn a_users_profile_extends_a_shipped_one_and_a_bad_one_costs_nothing() {
    let library = Library::with_case("echo '[1]'", "profile = 'rows'", &[]).unconfined();
    library.write("skillpulse.toml", "[profiles.rows]\nextends = 'json'\ncontains = ['rows']");
    assert_eq!(library.scan(&[]).case("it")["output"]["score"], 50);
    library.write("skillpulse.toml", "[profiles.rows]\nextends = 'json'\ngood = 'not json'");
    let ran = library.try_scan(&[]).exits(3);
    ran.judged("it", "skipped: scanner");
    assert!(
        ran.demo()["score"] == 100 && text(&ran.report["self_check"]["faults"][0]["message"]).contains("too strict")
    );
}

#[test]
fn what_the_flags_leave_out_has_no_blame_and_no_score() {
    let ran = Library::with_case("exit 1", "", &[]).lint();
    ran.judged("it", "skipped");
    assert!(ran.demo()["dimensions"]["execution"].is_null() && items(&ran.case("it")["runs"]).is_empty());
    assert_eq!((text(&ran.demo()["verdict"]), &ran.demo()["coverage"]), ("unverified", &0.6.into()));
}

#[track_caller]
fn judge(file: &str, source: &str, more: &str, expected: &str) -> crate::harness::Ran {
    let launcher =
        [("py", "python"), ("sh", "bash"), ("js", "node")].into_iter().find(|(end, _)| file.ends_with(end)).unwrap().1;
    let ran = Library::with_case(&format!("{launcher} {file}"), more, &[(file, source), ("out.md", "old")])
        .scan(&["--case", "it"]);
    assert_eq!(crate::harness::judgement(ran.case("it")), expected, "{source}\n{:#}", ran.case("it"));
    ran
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_crash_is_the_skills_and_names_its_line() {
        let case = python("x = {}\nprint(x['a'])", "", "failed: skill", "fatal");
        assert_eq!(case["evidence"], "KeyError: 'a' (at scripts/a.py:2)");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_failure_with_no_other_evidence_is_the_skills() {
        python("raise SystemExit('could not do it')", "", "failed: skill", "fatal");
        python("print('a')", "expect.contains = ['b']", "failed: skill", "fatal");
        python("print('a')", "expect.files = ['b.txt']\ntier = 'extension'", "failed: skill", "degraded");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn words_about_the_network_excuse_nothing_without_a_blocked_connection() {
        python("raise SystemExit('network unreachable')", "", "failed: skill", "fatal");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_blocked_connection_is_the_environments_whatever_the_message() {
        let source = "import urllib.request\ntry:\n    urllib.request.urlopen('https://api.example.test/')\nexcept Exception:\n    raise SystemExit('oops')";
        assert_eq!(
            python(source, "", "failed: environment", "unverified")["runs"][0]["blocked_hosts"][0],
            "api.example.test"
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_blocked_connection_does_not_excuse_an_unrelated_crash() {
        let source = "import urllib.request\ntry:\n    urllib.request.urlopen('https://api.example.test/')\nexcept Exception:\n    pass\nprint(totl)";
        python(source, "", "failed: skill", "fatal");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_unset_variable_is_the_environments_even_if_a_dummy_fails_too() {
        let source =
            "import os, sys\nif not os.environ.get('SHOP_TOKEN', '').startswith('tk_'):\n    sys.exit('cannot go on')";
        let ran =
            Library::with_case("python scripts/a.py", "", &[("scripts/a.py", source), (".env.example", "SHOP_TOKEN=")])
                .scan(&[]);
        assert_eq!(ran.judged("it", "failed: environment")["control_runs"][0]["passed"], false);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_missing_program_is_the_environments() {
        python("import subprocess\nsubprocess.run(['no-such-program'])", "", "failed: environment", "unverified");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_hidden_path_is_the_environments() {
        let library = Library::empty();
        let data = library.write("../data/a.txt", "a").scratch.path().join("data/a.txt");
        let case = format!("[[case]]\nid = 'it'\nrun = 'cat {}'", data.display());
        assert_eq!(
            library.skill("demo", "Count.", &[("health.toml", &case)]).scan(&[]).judged("it", "failed: environment")["cause"],
            "hidden-path"
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn tripping_over_leftovers_is_not_flaky() {
        let case = python("import os\nos.mkdir('out')\nprint('made')", "", "passed", "healthy");
        assert_eq!(case["control_runs"][0]["change"], "in a fresh sandbox");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn failing_now_and_then_is_flaky_and_not_fatal() {
        let ran = Library::with_case("echo x >> ~/n; echo ok; test $(wc -l < ~/n) != 2", "", &[]).scan(&[]);
        ran.judged("it", "flaky: skill");
        assert_eq!((text(&ran.demo()["verdict"]), &ran.demo()["dimensions"]["execution"]), ("degraded", &70.into()));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn input_that_breaks_the_schema_is_drift_unless_the_script_crashes() {
        for (source, expected) in [
            ("raise SystemExit('no')", "failed: case"),
            ("import json, sys\njson.load(sys.stdin)['title']", "failed: skill"),
        ] {
            let health = "input_schema = 'in.json'\n[[case]]\nid = 'it'\nrun = 'python a.py'\nstdin = '{\"name\": 1}'";
            Library::demo(
                "Count.",
                &[("health.toml", health), ("a.py", source), ("in.json", r#"{"required": ["title"]}"#)],
            )
            .scan(&[])
            .judged("it", expected);
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_slip_of_the_pen_is_not_something_that_the_machine_lacks() {
        for source in
            ["print_report() { echo hi; }\nprint_reprot", "ehco hi", "set -u\nOUTPUT_DIR=out\necho $OUTPT_DIR"]
        {
            judge("a.sh", source, "", "failed: skill");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn what_the_machine_lacks_is_known_whatever_the_script_says() {
        for (file, source) in [
            ("a.py", "import shutil, sys\nif not shutil.which('no-such-tool'):\n    sys.exit('无法继续')\nprint(1)"),
            ("a.sh", "set -e\nno-such-tool 2>/dev/null\nexit 4"),
            ("a.js", "require('child_process').spawnSync('no-such-tool').stdout.toString();"),
            ("a.js", "const { WEATHER_KEY } = process.env;\nif (!WEATHER_KEY) process.exit(1);\nconsole.log(1);"),
            ("a.py", "import locale\nlocale.setlocale(locale.LC_ALL, 'xx_XX')"),
            ("a.py", "open('/usr/share/fonts/no-such-font.ttc')"),
            ("a.sh", "git log"),
        ] {
            judge(file, source, "", "failed: environment");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn what_is_missing_and_not_needed_excuses_nothing() {
        judge("a.sh", "if false; then no-such-tool; fi\nexit 1", "", "failed: skill");
        let remarks = "import os\nif not os.environ.get('SHOP_KEY'):\n    print('SHOP_KEY not set, going offline')\nprint('Totl 4')";
        judge("a.py", remarks, "expect.contains = ['Total 5']", "failed: skill");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn settings_that_a_user_would_have_leave_the_case_undetermined() {
        judge(
            "a.sh",
            "test -f ~/.config/notes.json || { echo 'Run setup first'; exit 1; }",
            "",
            "failed: undetermined",
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_case_that_does_not_parse_is_the_cases_fault() {
        Library::with_case("echo \"open", "", &[]).scan(&[]).judged("it", "failed: case");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_bundled_file_is_not_one_that_the_case_wrote() {
        judge("a.sh", "echo done", "expect.files = ['out.md']", "failed: skill");
        judge("a.sh", "echo new > out.md", "expect.files = ['out.md']", "passed");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_swallowed_crash_is_not_healthy() {
        for (file, source) in [
            ("a.js", "console.log('Starting');\n(async () => null.a)().catch(console.error);"),
            ("a.py", "print('处理失败: 没有数据')"),
        ] {
            assert_eq!(judge(file, source, "", "passed").demo()["verdict"], "degraded", "{source}");
        }
    }
}
