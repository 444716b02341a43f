//! Nothing outside a skill moves its result: not the cache, another scan, a signal or the machine's limits.

use std::process::Stdio;

use crate::harness::{Library, PROGRAM, Ran, text, wait_until};

fn rescan(library: &Library) -> Ran {
    library.run(&["scan", "--out", "../out"]).exits(0)
}

fn cached(line: &str, files: &[(&str, &str)]) -> Library {
    let library = Library::with_case(line, "", files).unconfined();
    let cache = library.scratch.path().join("cache");
    library.with_variable("SKILLPULSE_CACHE_DIR", cache)
}

fn in_shell(library: &Library, line: &str) -> Ran {
    library.finish(library.command("bash").args(["-c", line, PROGRAM]))
}

/// Starts a scan whose case waits for `go`, and returns once that case runs.
fn held_scan(library: &Library) -> std::process::Child {
    let top = library.scratch.path().display();
    let line = format!("touch {top}/started; until test -e {top}/go; do sleep 0.05; done; cat a.txt");
    library.write("demo/health.toml", format!("[[case]]\nid = 'it'\nrun = '{line}'"));
    let scan = library.command(PROGRAM).args(["scan", "--out", "../out"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the case runs", || library.path("../started").exists());
    scan
}

#[test]
fn a_path_that_a_script_builds_above_its_skill_is_watched() {
    let library =
        cached("sh a.sh", &[("a.sh", "TOP=\"$(dirname \"$0\")/..\"\nfor n in 1; do cat \"$TOP/shared$n/x\"; done")]);
    assert_eq!(rescan(library.write("shared1/x", "old")).printed(), "old");
    assert_eq!(rescan(library.write("shared1/x", "new")).printed(), "new");
    assert_eq!(library.scan(&["--static", "--changed-files", "shared1/x"]).paths(), ["demo"]);
}

#[test]
fn a_variable_with_a_built_name_and_a_program_are_part_of_the_key() {
    let library = cached("bash a.sh", &[("a.sh", "key=MODE; name=APP_$key; echo ${!name} $(mytool)")]);
    library.write("../bin/mytool", "#!/bin/sh\necho one").make_executable("../bin/mytool");
    let path = format!("{}:{}", library.scratch.path().join("bin").display(), std::env::var("PATH").unwrap());
    let library = library.with_variable("PATH", path).with_variable("APP_MODE", "a");
    assert_eq!(rescan(&library).printed(), "a one\n");
    let library = library.with_variable("APP_MODE", "b");
    assert_eq!(rescan(&library).printed(), "b one\n");
    library.write("../bin/mytool", "#!/bin/sh\necho other").make_executable("../bin/mytool");
    assert_eq!(rescan(&library).printed(), "b other\n");
}

#[test]
fn a_second_scan_is_refused_and_an_edit_in_mid_scan_keeps_no_result() {
    let library = cached("true", &[("a.txt", "a")]);
    let mut scan = held_scan(&library);
    library.run(&["scan", "--out", "../out"]).refuses(2, &["another scan is writing"]);
    library.write("demo/a.txt", "b").write("../go", "");
    assert!(scan.wait().unwrap().success());
    assert!(rescan(library.write("demo/a.txt", "a")).case("it")["cached"].is_null());
}

#[test]
fn a_killed_scan_leaves_the_last_report_with_its_logs() {
    let library = cached("echo before", &[]);
    let (before, mut scan) = (rescan(&library), held_scan(&library));
    scan.kill().and_then(|()| scan.wait()).unwrap();
    library.write("../go", "");
    assert_eq!(library.read(&format!("../out/{}", text(&before.case("it")["runs"][0]["stdout"]))), "before\n");
    library.run(&["show", "demo", "it", "--report", "../out"]).exits(0).says(&["before"]);
}

#[test]
fn the_users_files_in_a_cache_folder_stay() {
    let (library, own) =
        (cached("true", &[]), ["../cache/draft-thesis/a", "../cache/uv/a", "../cache/sources/202401011200/a"]);
    own.iter().for_each(|file| _ = library.write(file, "mine"));
    rescan(&library);
    library.run(&["cache", "clear"]).exits(0);
    assert!(own.iter().all(|file| library.read(file) == "mine"));
}

#[test]
fn a_report_folder_may_not_hide_a_part_of_a_skill() {
    let library = cached("sh scripts/a.sh", &[("scripts/a.sh", "echo ok")]);
    for out in ["demo/scripts", "demo"] {
        library.run(&["scan", "--out", out]).refuses(2, &["holds files of a skill"]);
    }
    (0..2).for_each(|_| _ = library.run(&["scan", "--out", "demo/report", "--fail-on", "fatal"]).exits(0));
}

#[test]
fn a_write_that_fails_is_an_error() {
    let library = Library::demo("Count.", &[]);
    library.lint();
    for command in ["render ../out --format sarif", "show demo --report ../out", "diff ../out ../out"] {
        in_shell(&library, &format!("\"$0\" {command} > /dev/full")).refuses(3, &["cannot write to stdout"]);
    }
}

#[test]
fn a_low_limit_on_open_files_is_raised_or_blamed() {
    let library = cached("bash a.sh", &[("a.sh", "for n in {1..100}; do exec {fd}< a.sh || exit; done; echo ok")]);
    let scan =
        |limit: &str| in_shell(&library, &format!("ulimit {limit} 64; \"$0\" scan --no-cache --out ../out")).exits(0);
    scan("-Sn").judged("it", "passed");
    scan("-n").judged("it", "failed: environment");
}

#[test]
fn a_source_too_deep_for_a_small_stack_is_passed_over() {
    let library = Library::demo("Run `python a.py`.", &[("a.py", &format!("x = 1{}", "+1".repeat(200_000)))]);
    let ran = in_shell(&library, "ulimit -v 1000000; \"$0\" scan --static --out ../out").exits(0);
    assert_eq!(ran.demo()["findings"][0]["rule"], "not-read");
}

#[test]
fn masking_changes_no_gate() {
    let library = cached(r#"echo {\"postgres\": 1}"#, &[]);
    library.skill("other", "Read [it](references/postgres.md).", &[]).scan(&[]);
    library.run(&["baseline", "save", "../out", "--to", "../base.json"]).exits(0);
    library.with_variable("POSTGRES_PASSWORD", "postgres").scan(&[
        "--baseline",
        "../base.json",
        "--fail-on",
        "regression",
    ]);
}

#[test]
fn a_staged_deletion_counts_as_a_change() {
    let library = Library::demo("Read [it](references/a.md).", &[("references/a.md", "A")]);
    let commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    let scan = "git rm -q demo/references/a.md && \"$0\" scan --static --out ../out --with-deleted --fail-on error --changed-files";
    in_shell(&library, &format!("{commit} && {scan}")).exits(1).says(&["references/a.md"]);
}

mod needs_sandbox {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_file_that_may_not_be_read_is_the_environments() {
        for closed in ["scripts/a.py", "scripts", "data.txt"] {
            let files = [("scripts/a.py", "print(open('data.txt').read())"), ("data.txt", "ok")];
            let library = Library::with_case("python scripts/a.py", "", &files);
            std::fs::set_permissions(library.path(&format!("demo/{closed}")), PermissionsExt::from_mode(0o0)).unwrap();
            let ran = library.scan_as_ordinary_user(&[]);
            assert_eq!(ran.case("it")["blame"], "environment", "{closed}");
            std::fs::set_permissions(library.path(&format!("demo/{closed}")), PermissionsExt::from_mode(0o700))
                .unwrap();
        }
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_damaged_environment_is_built_again() {
        let files = [
            ("requirements.txt", "inflection==0.5.1"),
            ("a.py", "from inflection import camelize\nprint(camelize('a_b'))"),
        ];
        let library = cached("python a.py", &files);
        library.scan(&["--case", "it"]);
        let installed =
            walkdir::WalkDir::new(library.path("../cache/python")).into_iter().flatten().map(|entry| entry.into_path());
        installed
            .filter(|file| file.ends_with("inflection/__init__.py"))
            .for_each(|file| std::fs::remove_file(file).unwrap());
        assert_eq!(library.scan(&["--case", "it"]).printed(), "AB\n");
    }
}

#[test]
fn a_case_file_in_a_legacy_encoding_gives_no_zero() {
    for (encoding, word) in [(encoding_rs::GBK, "完成"), (encoding_rs::WINDOWS_1252, "café")] {
        let library = Library::demo("Count.", &[("a.txt", word)]).unconfined();
        let case = format!("[[case]]\nid = 'it'\nrun = 'cat a.txt'\nexpect.contains = ['{word}']");
        let ran = library.write("demo/health.toml", encoding.encode(&case).0).scan(&[]);
        assert!(ran.case("it")["outcome"] == "passed" || text(&ran.case("it")["evidence"]).contains("UTF-8"));
        assert_ne!(ran.demo()["score"], 0);
    }
}

#[test]
fn repro_masks_a_secret_of_several_lines_and_its_escaped_form() {
    let key = "first-line-of-key\nsecond-\"line\"-of-key";
    let line = r#"echo "$SIGNING_KEY"; printf '%s\n' 'first-line-of-key\nsecond-\"line\"-of-key' | cat"#;
    let library = Library::with_case("sh a.sh", "", &[("a.sh", line)]).unconfined().with_variable("SIGNING_KEY", key);
    let logged = library.scan(&[]).printed();
    let shown = library.ask(&["repro", "demo", "it"]).says(&["[masked]"]).stdout;
    assert!(!logged.contains("of-key") && !shown.contains("of-key"), "{logged}\n{shown}");
}
