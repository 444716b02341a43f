//! From a score to its log, a reproduction and a decision.

use std::io::Write;
use std::process::Stdio;

use crate::derived::{REPORTER, SAMPLE};
use crate::fixtures::SCANNED;
use crate::harness::{Library, PROGRAM, Ran, text};

const CRASH: (&str, &str) = ("a.py", "open('made.txt', 'w').write('hi')\nprint('starting', flush=True)\nprint(totl)");

impl Library {
    /// Runs a command on the report of the last scan.
    pub fn ask(&self, arguments: &[&str]) -> Ran {
        self.finish(self.command(PROGRAM).args(arguments).arg("--report").arg(self.out()))
    }
}

#[test]
fn the_log_comes_before_the_conclusion_and_stays_text() {
    let library = Library::with_case(r"printf 'a\033[2Jb'", "expect.contains = ['total']", &[])
        .unconfined()
        .with_variable("CLICOLOR_FORCE", "1");
    library.scan(&[]);
    let shown = library.ask(&["show", "demo", "it"]).says(&["For exact text", r"a\u{1b}[2Jb"]).stdout;
    assert!(shown.find("stdout").unwrap() < shown.find("blame: skill").unwrap() && !shown.contains("\u{1b}[2J"));
}

#[test]
fn what_is_missing_damaged_or_unknown_gets_a_clear_message() {
    let library = Library::with_case("echo hi", "", &[]).unconfined();
    library.ask(&["show", "demo"]).refuses(2, &["Run `skillpulse scan`"]);
    library.scan(&[]);
    library.ask(&["show", "dmeo"]).refuses(2, &["Did you mean `demo`?"]);
    library.ask(&["repro", "demo", "other"]).refuses(2, &["Use one of: it"]);
    for (content, message) in [("{\"schema\": 1, \"ski", "is damaged"), ("{\"schema\": 99}", "Upgrade skillpulse")] {
        library.write("../out/report.json", content).ask(&["show", "demo"]).refuses(2, &[message]);
    }
}

#[test]
fn a_report_cannot_make_show_read_another_file() {
    let library = Library::with_case("echo hi", "", &[]).unconfined();
    library.write("../private.txt", "private words").scan(&[]);
    library.write(
        "../out/report.json",
        library.read("../out/report.json").replace("logs/demo/it/run-1.stdout.txt", "logs/../../private.txt"),
    );
    assert!(!library.ask(&["show", "demo", "it"]).exits(0).stdout.contains("private words"));
}

#[test]
fn a_case_is_found_by_its_former_id() {
    let library = Library::with_case("echo hi", "", &[]).unconfined();
    let mut report = library.scan(&[]).report;
    report["skills"][0]["cases"][0]["former_id"] = "sweep:old".into();
    library.write("../out/report.json", report.to_string());
    library.ask(&["show", "demo", "sweep:old"]).exits(0).says(&["it: passed"]);
}

#[test]
fn profile_test_says_too_strict_or_too_lax_and_which_check() {
    let library = Library::with_case("echo hi", "expect = { contains = ['Total:'], good = 'Sum: 3' }", &[]);
    library.run(&["profile", "list"]).exits(0).says(&["markdown-report"]);
    library.run(&["profile", "test", "story"]).exits(0).says(&["ok"]);
    library.run(&["profile", "test", "demo:it"]).exits(1).says(&["too strict", "`Total:`"]);
    library.write("skillpulse.toml", "[profiles.rows]\ncontains = ['row']\nbad = 'no rows at all'");
    library.run(&["profile", "test"]).exits(1).says(&["rows               too lax", "contains `row`"]);
    library
        .write("good.txt", "[1]")
        .run(&["profile", "test", "svg", "--good", "good.txt"])
        .exits(1)
        .says(&["too strict", "no svg"]);
    library.run(&["profile", "test", "stroy"]).refuses(2, &["Did you mean `story`?"]);
}

#[test]
fn a_decision_stands_beside_the_score_until_its_line_changes() {
    let library = Library::demo("Read [it](references/a.md).", &[]);
    library.lint();
    library.ask(&["review", "demo", "references/a.md", "--false-alarm"]).refuses(2, &["--reason"]);
    library.ask(&["review", "demo", "references/a.md", "--false-alarm", "--reason", "the installer adds it"]).exits(0);
    let ran = library.scan(&["--fail-on", "error"]).says(&["100, healthy, with decisions"]);
    assert_eq!((&ran.demo()["score"], &ran.demo()["reviewed"]["score"]), (&79.into(), &100.into()));
    assert_eq!(library.scan(&["demo"]).skill(".")["reviewed"]["score"], 100);
    let ran = library
        .skill("demo", "Always read [it](references/a.md).", &[])
        .try_scan(&["--fail-on", "error"])
        .exits(1)
        .says(&["1 lapsed"]);
    assert_eq!(ran.demo()["reviewed"]["score"], 79);
}

#[test]
fn a_dismissed_case_lifts_the_zero_and_proves_nothing() {
    let library = Library::with_case("exit 1", "", &[]).unconfined();
    library.scan(&[]);
    library.ask(&["review", "demo", "it", "--false-alarm", "--reason", "it needs our VPN"]).exits(0);
    let ran = library.scan(&[]);
    assert_eq!((text(&ran.demo()["verdict"]), text(&ran.demo()["reviewed"]["verdict"])), ("fatal", "unverified"));
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn repro_runs_the_case_live_with_its_mocks_and_keeps_its_folder() {
        let mock = "[[case.mock]]\nurl = 'https://api.example.test/a'\nbody = 'mocked'";
        let library =
            Library::with_case("curl -s https://api.example.test/a; echo $MAPS_API_KEY; python a.py", mock, &[CRASH]);
        let scratch = library.scratch.path().to_owned();
        let library = library.with_variable("MAPS_API_KEY", "sk-0123456789").with_variable("TMPDIR", scratch);
        library.scan(&[]);
        let ran = library
            .ask(&["repro", "demo", "it", "--keep"])
            .says(&["mocked[masked]\nstarting"])
            .refuses(1, &["NameError"]);
        let kept =
            ran.stderr.lines().find_map(|line| line.strip_prefix("The case's working folder is kept in ")).unwrap();
        assert_eq!(std::fs::read_to_string(format!("{kept}/skill/made.txt")).unwrap(), "hi");
        library
            .write("demo/a.py", "print(1)")
            .ask(&["repro", "demo", "it"])
            .refuses(0, &["has changed since", "Passed"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn repro_finds_a_swept_case_again() {
        let library = Library::demo("Use `a.py`.", &[("a.py", REPORTER), SAMPLE]);
        let ran = library.scan(&[]);
        library.ask(&["repro", "demo", text(&ran.cases_from("sweep").last().unwrap()["id"])]).exits(0).says(&["1,2"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_shell_is_inside_the_sandbox() {
        let library = Library::with_case("echo from the case", "", &[]);
        library.scan(&[]);
        let mut command = library.command(PROGRAM);
        let mut shell = command
            .args(["repro", "demo", "it", "--shell", "--report"])
            .arg(library.out())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        shell.stdin.take().unwrap().write_all(b"pwd; touch new; eval \"$CASE\"\n").unwrap();
        assert_eq!(
            String::from_utf8(shell.wait_with_output().unwrap().stdout).unwrap(),
            "/library/skills/demo\nfrom the case\n"
        );
        assert!(!library.path("demo/new").exists());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn env_diff_shows_what_the_skill_uses_and_stores_no_secret() {
        let source = "import os, pip\nos.environ['SHOP_REGION'], os.environ['SHOP_TOKEN'], open('data/prices.csv')\n\
                      open(Path.home() / '.shop' / 'login.json'), os.path.expanduser('~/.shoprc'), '~/.absent'";
        let library = Library::with_case("python a.py", "", &[("a.py", source)]);
        library
            .write("data/prices.csv", "1")
            .write("../home/.shop/login.json", "private words")
            .write("../home/.shoprc", "");
        let snapshot = ["env", "snapshot", "demo"];
        library
            .finish(
                library
                    .command(PROGRAM)
                    .args(snapshot)
                    .env("HOME", library.path("../home"))
                    .env("SHOP_REGION", "eu")
                    .env("SHOP_TOKEN", "tk-0123456789")
                    .env("OTHER", "private words"),
            )
            .exits(0);
        assert!(
            ["tk-0123", "private words"].iter().all(|secret| !library.read("skillpulse-env.json").contains(secret))
        );
        let shown = library.run(&["env", "diff", "demo", "--all"]).exits(0).stdout;
        let (used, unused) = shown.split_once("Not used by the skill").unwrap();
        assert!(
            ["SHOP_REGION", "SHOP_TOKEN", "data/prices.csv", " pip ", "~/.shop/login.json", "~/.shoprc"]
                .iter()
                .all(|name| used.contains(name))
                && unused.contains("OTHER")
                && !shown.contains(".absent"),
            "{shown}"
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn doctor_gives_a_remedy_for_each_gap() {
        Library::empty().run(&["doctor"]).exits(0).says(&["ok  sandbox", "ok  python"]);
        Library::empty()
            .with_variable("PATH", "/nowhere")
            .run(&["doctor"])
            .exits(0)
            .says(&["GAP node", "Install Node.js"]);
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn one_command_leads_from_each_zero_to_its_line() {
        for (skill, line) in [
            ("invoice-totals", "scripts/totals.py:13 |"),
            ("release-notes", "release-notes/SKILL.md:13 |"),
            ("meeting-minutes", "meeting-minutes/skill.md:1 |"),
        ] {
            let shown = SCANNED.0.ask(&["show", skill]).exits(0).says(&[line, "Did its first run have enough time?"]);
            assert_eq!(shown.stdout.lines().filter(|line| line.contains("? ")).count(), 6, "{}", shown.stdout);
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_seed_draws_the_same_healthy_skills() {
        let draw = |seed| {
            SCANNED
                .0
                .ask(&["review", "--sample", "4", "--seed", seed])
                .exits(0)
                .stdout
                .lines()
                .filter(|line| line.starts_with("  "))
                .collect::<String>()
        };
        assert!(draw("1") == draw("1") && draw("1") != draw("2") && !draw("1").contains("invoice-totals"));
    }
}
