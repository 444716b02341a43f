//! Exit codes, formats, configuration and messages.

use std::process::Stdio;

use crate::harness::{Library, PROGRAM, items, text};

const BROKEN_LINK: &str = "Read [the guide](references/guide.md).";

#[test]
fn only_a_gate_that_was_asked_for_fails() {
    let library = Library::demo(BROKEN_LINK, &[]);
    for (flags, code) in [
        (&[][..], 0),
        (&["--fail-on", "fatal"], 0),
        (&["--fail-on", "error"], 1),
        (&["--fail-on", "warning"], 1),
        (&["--fail-under", "79"], 0),
        (&["--fail-under", "80"], 1),
    ] {
        assert_eq!(library.try_scan(flags).exits(code).paths(), ["demo"]);
    }
}

#[test]
fn wrong_usage_is_2_and_no_skill_is_3() {
    let library = Library::empty();
    library.try_scan(&["nowhere"]).refuses(2, &["cannot scan nowhere"]);
    library.try_scan(&["--allow-network", "https://a.example/"]).refuses(2, &["HOST:PORT"]);
    library.try_scan(&["--jobs", "0"]).exits(2);
    assert_eq!(library.try_scan(&[]).refuses(3, &["no skill was found"]).report["schema"], 1);
}

#[test]
fn stdout_holds_only_the_format_asked_for() {
    let library = Library::demo(BROKEN_LINK, &[]);
    let ran = library.scan(&["--format", "json"]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap(), ran.report);
    library.scan(&["--format", "markdown"]).says(&["| degraded | demo |"]);
}

#[test]
fn five_hundred_skills_fit_a_screen_with_one_cause_shown_once() {
    let library = Library::empty();
    for number in 0..500 {
        library.skill(&format!("s{number}"), &format!("{BROKEN_LINK} See `references/own-{number}.md`."), &[]);
    }
    let ran = library.lint().says(&[
        "in 500 skills: `references/guide.md` is not in the skill",
        "why:",
        "fix:",
        "Next: skillpulse show",
    ]);
    assert!(ran.stdout.lines().count() <= 40, "{}", ran.stdout);
}

#[test]
fn a_skills_text_cannot_drive_the_terminal() {
    let library = Library::demo("Read [it](references/a.md) \u{1b}[2J now.", &[]).with_variable("CLICOLOR_FORCE", "1");
    assert!(!library.lint().says(&["\\u{1b}[2J"]).stdout.contains("\u{1b}[2J"));
}

#[test]
fn a_bad_setting_is_located_and_gets_a_suggestion() {
    let library = Library::demo("Count.", &[]);
    library
        .write("skillpulse.toml", "# ours\nexclude_skill = []")
        .try_scan(&[])
        .refuses(2, &["skillpulse.toml:2:1", "Did you mean `exclude_skills`?"]);
    library
        .write("skillpulse.toml", "[rules]\nmissing-files = 'off'")
        .try_scan(&[])
        .refuses(2, &["Did you mean `missing-file`?"]);
}

#[test]
fn a_bad_value_is_located_at_its_own_key_however_it_is_spelt() {
    let library = Library::demo("Count.", &[]);
    for (settings, place) in [
        ("[[suppress]]\nrule = 'no-rule'\n# no-rule is ours", "2:1"),
        ("[skills.a]\ntimeout = 5\n[skills.'b.c']\n  timeout=0e0\n[skills.d]\ntimeout = 0.5", "4:3"),
        ("[permissions]\nlimits = { disk_mb = 5, processes = 0 } # limits", "2:25"),
        ("[[skills.a.case]]\nid = 'it'\nrun = 'a'\n[[skills.a.case]]\n\"id\" = \"it\"\nrun = 'b'", "5:1"),
        ("[[skills.a.case]]\nid = 'it'\nrun = 'a'\nexpect.matches = [\n'a',\n\"\\\\d(\",\n]", "6:1"),
    ] {
        library.write("skillpulse.toml", settings).try_scan(&[]).refuses(2, &[&format!("skillpulse.toml:{place}: ")]);
    }
}

#[test]
fn a_case_and_its_faults_have_their_own_lines() {
    let health = "# id = 'it'\n[[case]]\nid='it'\nprofile = 'rows'\nrun = 'echo rows'";
    let ran = Library::demo("Count.", &[("health.toml", health)]).lint();
    assert_eq!((&ran.case("it")["line"], &ran.demo()["findings"][0]["line"]), (&3.into(), &4.into()));
}

#[test]
fn verbose_tells_the_steps_on_stderr_without_secrets() {
    let library = Library::demo("Count.", &[]).with_variable("SHOP_TOKEN", "tk-0123456789");
    library.write("../tk-0123456789.toml", "");
    let flags = ["--static", "--format", "json", "--config", "../tk-0123456789.toml"];
    assert_eq!(library.scan(&flags).stderr, "");
    let ran = library.scan(&[&flags[..], &["-v"]].concat()).refuses(0, &["looked for skills", "../[masked].toml"]);
    assert!(!ran.stderr.contains("tk-01234") && !ran.stderr.contains("reading a skill"), "{}", ran.stderr);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap(), ran.report);
    library.run(&["-vv", "scan", "--static", "--out", "../out"]).refuses(0, &["reading a skill"]);
}

#[test]
fn a_bad_health_file_costs_only_its_own_skill() {
    let library = Library::with_case("echo hi", "", &[]).unconfined();
    let ran = library.skill("other", "Count.", &[("health.toml", "tags = []\ntimout = 3")]).scan(&[]);
    let finding = &ran.skill("other")["findings"][0];
    assert_eq!((text(&finding["severity"]), &finding["line"], &finding["column"]), ("error", &2.into(), &1.into()));
    assert_eq!((text(&finding["remedy"]), ran.printed().as_str()), ("Did you mean `timeout`?", "hi\n"));
}

#[test]
fn levels_and_suppressions_apply_and_are_counted() {
    let library = Library::demo(&format!("{BROKEN_LINK} See `references/b.md`."), &[]);
    library.write(
        "skillpulse.toml",
        "[rules]\nmissing-file = 'warning'\n[[suppress]]\nrule = 'missing-file'\nsubject = '*/b.md'",
    );
    let ran = library.lint().says(&["1 suppressed"]);
    assert_eq!(
        (ran.findings(), &ran.demo()["suppressed"]),
        (vec!["warning missing-file references/guide.md".into()], &1.into())
    );
}

#[test]
fn explain_knows_every_rule_and_suggests_one() {
    let library = Library::empty();
    library.run(&["explain", "flag-drift"]).exits(0).says(&["Remedy:", "Reported:"]);
    library.run(&["explain", "flag-drif"]).refuses(2, &["Did you mean `flag-drift`?"]);
}

#[test]
fn a_signal_gives_a_partial_report() {
    let library = Library::with_case("echo quick", "[[case]]\nid = 'slow'\nrun = 'sleep 50'", &[]).unconfined();
    let mut child = library
        .command(PROGRAM)
        .args(["scan", "-j2", "--no-cache", "--out"])
        .arg(library.out())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !library.out().join("logs/demo/it/run-3.stderr.txt").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let ran = library.run(&["--version"]);
    assert!(ran.report["interrupted"] == true && items(&ran.judged("slow", "skipped")["runs"]).is_empty());
    ran.judged("it", "passed");
}

#[test]
fn colour_is_for_terminals_and_no_color_turns_it_off() {
    let library = Library::demo("Count.", &[]);
    let has_colour = |variables: &[(&str, &str)]| {
        let mut command = library.command(crate::harness::PROGRAM);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().copied());
        library.finish(command.args(["scan", "--static", "--out", "../out"])).exits(0).stdout.contains('\x1b')
    };
    let forced = ("CLICOLOR_FORCE", "1");
    assert_eq!(
        [has_colour(&[]), has_colour(&[forced]), has_colour(&[forced, ("NO_COLOR", "1")])],
        [false, true, false]
    );
}

#[test]
fn bash_completes_a_flag() {
    let library = Library::empty();
    let line = r#"eval "$("$0" completions bash)"; COMP_WORDS=(skillpulse scan --stat); COMP_CWORD=2; _skillpulse skillpulse --stat scan; echo $COMPREPLY"#;
    assert_eq!(
        library.finish(library.command("bash").args(["-c", line, crate::harness::PROGRAM])).stdout,
        "--static\n"
    );
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_job_count_never_changes_a_report() {
        let library =
            Library::demo("Use `scripts/a.py`.", &[("scripts/a.py", crate::derived::REPORTER), crate::derived::SAMPLE]);
        let [one, four] = ["1", "4"].map(|jobs| {
            let mut report = library.scan(&["--jobs", jobs]).report;
            crate::fixtures::steady(&mut report);
            report
        });
        assert_eq!(one, four);
    }
}
