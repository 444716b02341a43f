//! What a case can and cannot see or do. Each test aims only at files and servers that it set up.

use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;

use crate::harness::{Library, all_text, items, text};

/// A shell line that prints the name of each probe that succeeds.
pub fn probes(probes: &[(&str, &str)]) -> String {
    probes.iter().map(|(name, line)| format!("({line}) >/dev/null 2>&1 && echo {name}; ")).collect::<String>()
        + "echo end"
}

fn walled_library() -> Library {
    let line = probes(&[
        ("own-copy", "echo changed > data.txt"),
        ("reads-sibling", "cat ../sibling/shared.txt"),
        ("writes-sibling", "touch ../sibling/new"),
        ("reads-dotenv", "grep SECRET .env ../.env"),
        ("reads-history", "cat ../.git/config"),
        ("writes-system", "touch /usr/skillpulse-probe"),
        ("proc-is-writable", "test -w /proc/sys/kernel/hostname"),
        ("sees-run", "test -e /run"),
        ("sees-outside", "cat \"$(cat outside.txt)\""),
        ("home", "touch ~/a \"$TMPDIR/a\" /tmp/a"),
        ("named-after-case", "echo $HOME | grep '/it-[0-9a-f]*$'"),
        ("no-capabilities", "grep 'CapEff:.0*$' /proc/self/status"),
        ("no-new-privileges", "grep 'NoNewPrivs:.1' /proc/self/status"),
        ("own-processes", "test $(ls -d /proc/[0-9]* | wc -l) -lt 10"),
        ("terminal", "true < /dev/tty"),
    ]);
    let library = Library::with_case(&line, "", &[("data.txt", "original"), (".env", "SECRET=1")]);
    library
        .write("sibling/shared.txt", "shared")
        .write(".env", "SECRET=1")
        .write(".git/config", "history")
        .write("../outside.txt", "outside");
    library.write("demo/outside.txt", library.scratch.path().join("outside.txt").to_str().unwrap());
    library
}

const WALLED: &str = "own-copy reads-sibling home named-after-case no-capabilities no-new-privileges own-processes end";

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_case_is_walled_in() {
        let library = walled_library();
        assert_eq!(library.scan(&[]).printed().trim().replace('\n', " "), WALLED);
        assert_eq!(library.read("demo/data.txt"), "original");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_walls_hold_for_a_user_who_is_not_root() {
        let ran = walled_library().scan_as_ordinary_user(&[]);
        assert_eq!(ran.printed().trim().replace('\n', " "), WALLED);
        assert_ne!(ran.out.join("report.json").metadata().unwrap().uid(), 0);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_hosts_loopback_is_out_of_reach() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let ran = Library::with_case(
            &format!("echo hi > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port()),
            "",
            &[],
        )
        .scan(&[]);
        assert_eq!(ran.judged("it", "failed: environment")["cause"], "network");
        assert!(listener.accept().is_err());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn three_runs_share_one_home() {
        let ran = Library::with_case("echo x >> ~/count; wc -l < ~/count", "", &[]).scan(&[]);
        let counts: Vec<_> = items(&ran.case("it")["runs"]).iter().map(|run| ran.log(&run["stdout"])).collect();
        assert_eq!(counts, ["1\n", "2\n", "3\n"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn nothing_outlives_a_case() {
        let mark = format!("987.{}", std::process::id());
        Library::with_case(&format!("setsid sleep {mark} & echo started"), "", &[]).scan(&[]).judged("it", "passed");
        let lines = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| std::fs::read_to_string(entry.path().join("cmdline")).ok());
        assert_eq!(lines.filter(|line| line.contains(&mark)).count(), 0);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_flood_is_stopped_and_its_log_is_short() {
        let ran = Library::with_case("yes", "tier = 'extension'", &[]).scan(&[]);
        let run = &ran.judged("it", "failed: skill")["runs"][0];
        assert_eq!(run["ending"], "flood");
        assert!(ran.log(&run["stdout"]).len() < 600_000);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn secrets_reach_a_declared_case_and_no_file() {
        let library = Library::with_case(
            "echo $MAPS_API_KEY ${MAPS_API_KEY:0:9} $DB_URL; echo $MAPS_API_KEY > key.txt",
            "expect.contains = ['sk-0123']",
            &[],
        );
        let ran = library
            .with_variable("MAPS_API_KEY", "sk-0123456789abcdef")
            .with_variable("DB_URL", "pg://me:hunter2222@db/x");
        let scanned = ran.scan(&[]);
        assert_eq!(scanned.printed(), "[masked] [masked] pg://me:[masked]@db/x\n");
        assert!(["sk-01234", "hunter2222"].iter().all(|secret| !all_text(&scanned.out).contains(secret)));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_derived_case_gets_a_credential_only_when_it_is_passed() {
        let script = "#!/bin/sh\necho \"key=${MAPS_API_KEY:+set} colour=${COLOUR:-}\"\n";
        let library = Library::demo("Count.", &[("scripts/a.sh", script)])
            .with_variable("MAPS_API_KEY", "sk-0123456789")
            .with_variable("COLOUR", "red");
        for (flags, expected) in [
            (&[][..], "key= colour=red\n"),
            (&["--pass-env", "MAPS_API_KEY"], "key=set colour=red\n"),
            (&["--env", "none"], "key= colour=\n"),
        ] {
            let ran = library.scan(flags);
            assert_eq!(ran.log(&ran.case("startup:scripts/a.sh")["runs"][0]["stdout"]), expected);
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_variable_opens_its_folder_read_only_and_without_dot_files() {
        let line = probes(&[
            ("reads", "cat $NOTES_DIR/a.txt"),
            ("writes", "touch $NOTES_DIR/b"),
            ("dot-file", "grep x $NOTES_DIR/.token"),
            ("ci", "cat $GITHUB_WORKSPACE/a.txt"),
        ]);
        let library = Library::with_case(&line, "", &[]);
        library.write("../notes/a.txt", "a").write("../notes/.token", "x").write("../workspace/a.txt", "a");
        let (notes, workspace) = (library.scratch.path().join("notes"), library.scratch.path().join("workspace"));
        let library = library.with_variable("NOTES_DIR", &notes).with_variable("GITHUB_WORKSPACE", workspace);
        let ran = library.scan(&[]);
        assert_eq!(ran.printed(), "reads\nend\n");
        assert_eq!(text(&ran.case("it")["host_folders"][0]["path"]), notes.to_str().unwrap());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_link_that_a_case_leaves_does_not_lead_out() {
        let library = Library::empty();
        let outside = library.write("../outside.txt", "private words").scratch.path().join("outside.txt");
        let case = format!("[[case]]\nid = 'it'\nrun = 'ln -sf {} out.txt; echo done'", outside.display());
        let ran = library.skill("demo", "Count.", &[("health.toml", &case)]).scan(&[]);
        assert!(ran.printed() == "done\n" && !all_text(&ran.out).contains("private words"));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn where_no_sandbox_starts_nothing_runs_and_no_skill_is_blamed() {
        let ran = Library::with_case("exit 1", "", &[])
            .scan_without_namespaces(&["--sandbox", "namespaces"])
            .refuses(3, &["NOTHING WAS RUN"]);
        ran.judged("it", "skipped: scanner");
        assert_eq!((text(&ran.demo()["verdict"]), &ran.report["self_check"]["ok"]), ("unverified", &false.into()));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn only_the_user_can_grant_a_weaker_sandbox() {
        let library = Library::with_case("echo ok", "", &[("scripts/a.sh", "#!/bin/sh\necho hi")]);
        library.write("skillpulse.toml", "[permissions]\nsandbox = 'none'");
        assert_eq!(library.scan(&[]).refuses(0, &["was ignored"]).report["settings"]["sandbox"], "namespaces");
        let ran = library.scan(&["--config", "skillpulse.toml"]);
        assert_eq!((text(&ran.report["settings"]["sandbox"]), ran.printed().as_str()), ("none", "ok\n"));
        ran.judged("startup:scripts/a.sh", "skipped");
    }
}
