//! Signals, a full disk, a closed pipe, and a cache that is shared or too large.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::harness::{Library, PROGRAM, judgement, text, wait_until};

const QUICK: (&str, &str) = ("health.toml", "[[case]]\nid = 'it'\nrun = 'echo fine'");

fn start(library: &Library, out: &str, flags: &[&str]) -> Child {
    library
        .command(PROGRAM)
        .args(["scan", "--out", out])
        .args(flags)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn with_own_cache(library: Library) -> Library {
    let cache = library.scratch.path().join("cache");
    library.with_variable("SKILLPULSE_CACHE_DIR", cache)
}

fn needing_a_package() -> Library {
    with_own_cache(Library::with_case(
        "python a.py",
        "",
        &[("a.py", "import six\nprint(six.PY3)"), ("requirements.txt", "six")],
    ))
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let library = Library::with_case("exit 1", "", &[]).unconfined();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = library.command(PROGRAM);
    command
        .args(["scan", "--format", "json", "--fail-on", "fatal", "--out", "../out"])
        .stdout(writer.try_clone().unwrap())
        .stderr(writer);
    library.finish(&mut command).exits(1).judged("it", "failed: skill");
}

#[test]
fn a_signal_ends_a_scan_in_the_middle_of_a_long_skill() {
    let links: String = (0..2000).map(|number| format!("See [it](page-{number}.md).\n")).collect();
    let library = Library::demo(&links, &[("page.md", &"Read `a.md` with *care*.\n\n".repeat(30_000))]);
    for number in 0..2000 {
        std::fs::hard_link(library.path("demo/page.md"), library.path(&format!("demo/page-{number}.md"))).unwrap();
    }
    let mut command = library.command(PROGRAM);
    let mut scan = command.args(["scan", "--static", "-vv", "--out", "../out"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(scan.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line.contains("reading a skill")));
    assert!(Command::new("kill").arg(scan.id().to_string()).status().unwrap().success());
    assert!(said.any(|line| line.contains("interrupted while it read the skills")));
    assert_eq!(scan.wait().unwrap().code(), Some(130));
}

#[test]
fn the_users_files_in_the_report_folder_stay() {
    let library = Library::demo("Count.", &[QUICK]).unconfined();
    let own =
        ["notes.txt", "logs/mine.txt", "logs/demo/it/mine.txt", ".draft-mine"].map(|file| format!("../out/{file}"));
    own.iter().for_each(|file| _ = library.write(file, "mine"));
    library.scan(&["--archive"]);
    library.lint();
    assert!(
        own.iter().all(|file| library.read(file) == "mine")
            && !library.path("../out/logs/demo/it/run-1.stdout.txt").exists()
    );
}

#[test]
fn the_cache_drops_what_was_used_longest_ago_and_can_be_cleared() {
    let library = with_own_cache(Library::empty()).with_own_temp();
    library
        .write("../config/skillpulse/skillpulse.toml", "[permissions]\nsandbox = 'none'\ncache_limit_mb = 1")
        .write("../cache/python/mine.py", "mine");
    let is_cached = |skill: &str| {
        library.run(&["scan", "--out", "../out", "--skill", skill]).exits(0).case_of(skill, "it")["cached"] == true
    };
    for skill in ["a", "b", "c"] {
        library.skill(skill, "Count.", &[("health.toml", "[[case]]\nid = 'it'\nrun = 'seq 24000'")]);
    }
    assert_eq!(["a", "b", "a", "c", "a", "b"].map(is_cached), [false, false, true, false, true, false]);

    let mut scan = start(
        library.skill("slow", "Count.", &[("health.toml", "[[case]]\nid = 'it'\nrun = 'sleep 300'")]),
        "../slow",
        &["--skill", "slow"],
    );
    wait_until("the slow case runs", || library.processes().iter().any(|line| line.starts_with("sleep")));
    library.run(&["cache", "clear"]).refuses(3, &["a scan is using it"]);
    scan.kill().and_then(|()| scan.wait()).unwrap();
    library.run(&["cache", "clear"]).exits(0).says(&[": 0 MB of at most 1"]);
    assert!(!is_cached("b") && library.read("../cache/python/mine.py") == "mine");
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_signal_leaves_a_partial_report_and_nothing_else() {
        for (signal, sandbox) in
            [("INT", "namespaces"), ("TERM", "landlock"), ("KILL", "namespaces"), ("KILL", "landlock")]
        {
            let library = Library::with_case("setsid sleep 300 & sleep 301", "", &[]).with_own_temp();
            library.skill("a", "Count.", &[QUICK]);
            let mut scan = start(&library, "../out", &["--jobs", "1", "--no-cache", "--sandbox", sandbox]);
            wait_until("the slow case runs", || {
                library.processes().iter().any(|line| line.starts_with("sleep"))
                    && library.path("../out/logs/a/it/run-3.stderr.txt").exists()
            });
            assert!(Command::new("kill").args(["-s", signal, &scan.id().to_string()]).status().unwrap().success());
            let code = scan.wait().unwrap().code();
            library.assert_nothing_is_left();
            if signal != "KILL" {
                let ran = library.run(&["render", "../out"]).says(&["Interrupted: the scan did not finish"]);
                assert_eq!(
                    (code, &ran.report["interrupted"], judgement(ran.case_of("a", "it")).as_str()),
                    (Some(130), &true.into(), "passed")
                );
                assert_eq!(text(&ran.judged("it", "skipped")["evidence"]), "not run: the scan was interrupted");
            }
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_full_disk_is_an_error_that_blames_no_skill() {
        let library = Library::with_case("head -c 200000 /dev/zero | tr '\\0' a", "", &[]);
        library.write("../full/.keep", "");
        let on_small_disk = |more: &str| {
            let line = format!(r#"mount -t tmpfs -o size=4k none ../full && echo > ../full/mine && {more}"#);
            library.finish(library.command("unshare").args(["-Urm", "sh", "-c", &line, PROGRAM]))
        };
        on_small_disk(
            r#""$0" scan --no-cache --out ../full; code=$?; ls -A ../full | grep draft && exit 9; exit $code"#,
        )
        .refuses(3, &["cannot write", "free space"])
        .says(&["0 fatal, 0 degraded"]);
        let ran =
            on_small_disk(r#"SKILLPULSE_CACHE_DIR=../full "$0" scan --out ../out"#).refuses(3, &["No space left"]);
        assert!(ran.demo()["score"] == 100 && ran.case("it")["blame"] != "skill");
        on_small_disk(r#""$0" scan --static --out ../out --format json > /dev/full"#)
            .refuses(3, &["cannot write to stdout"]);
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn after_a_kill_in_an_install_or_a_write_the_next_scan_is_right() {
        let library = needing_a_package().with_own_temp();
        let mut scan = start(&library, "../out", &[]);
        wait_until("an installer runs", || {
            library.processes().iter().any(|line| line.contains("wanted.txt") || line.contains("--target"))
        });
        scan.kill().and_then(|()| scan.wait()).unwrap();
        wait_until("that installer has ended", || library.processes().is_empty());
        library.write("../out/.skillpulse-draft-abc123", "{\"half");
        assert_eq!(library.scan(&[]).printed(), "True\n");
        let drafts = library
            .command("find")
            .args(["../cache", "../out", "-maxdepth", "2", "-name", "*draft-*"])
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&drafts.stdout), "");
        let cut_short = ["../cache/results", "-type", "f", "-exec", "truncate", "-s", "100", "{}", "+"];
        assert!(library.command("find").args(cut_short).status().unwrap().success());
        let again = library.run(&["scan", "--out", "../out"]).exits(0);
        assert!(again.printed() == "True\n" && again.case("it")["cached"].is_null());
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn two_scans_share_one_cold_cache() {
        let library = needing_a_package();
        for (mut scan, out) in ["../one", "../two"].map(|out| (start(&library, out, &[]), out)) {
            assert!(scan.wait().unwrap().success());
            library.run(&["render", out]).says(&["1 healthy", "Self-check: ok"]);
        }
    }
}
