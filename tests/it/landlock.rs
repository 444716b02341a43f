//! The back end for machines that refuse user namespaces. Each test aims only at what it set up.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::harness::{Library, PROJECT, all_text, judgement, text};
use crate::sandbox::probes;

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_case_is_walled_in() {
        let library = Library::empty().with_own_temp();
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let (outside, socket) = (library.scratch.path().join("outside.txt"), library.scratch.path().join("socket"));
        let (_unix, mut bystander) =
            (UnixListener::bind(&socket).unwrap(), std::process::Command::new("sleep").arg("300").spawn().unwrap());
        let line = probes(&[
            ("own-copy", "echo changed > data.txt && touch ~/a $TMPDIR/a"),
            ("reads-sibling", "cat ../sibling/shared.txt"),
            ("writes-sibling", "touch ../sibling/new"),
            ("reads-dotenv", &format!("grep -s SECRET .env ../.env {} | grep .", library.path(".env").display())),
            ("reads-outside", &format!("cat {}", outside.display())),
            ("writes-outside", &format!("echo x >> {}", outside.display())),
            ("tcp", &format!("echo > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port())),
            ("udp", &format!("echo > /dev/udp/127.0.0.1/{}", udp.local_addr().unwrap().port())),
            ("unix", &format!("curl -sm1 --unix-socket {} http://a/; test $? != 7", socket.display())),
            ("signals", &format!("kill -0 {} || kill -0 $PPID", bystander.id())),
            ("reads-variables", &format!("cat /proc/{}/environ", bystander.id())),
            ("no-capabilities", "grep 'CapEff:.0*$' /proc/self/status"),
            ("link", &format!("ln -sf {} out.txt", outside.display())),
        ]);
        let case = format!("[[case]]\nid = 'it'\nrun = {}", toml::Value::from(line));
        library.skill("demo", "Count.", &[("health.toml", &case), ("data.txt", "original"), (".env", "SECRET=1")]);
        library
            .write("sibling/shared.txt", "shared")
            .write(".env", "SECRET=1")
            .write("../outside.txt", "private words");
        let ran = library.scan_without_namespaces(&[]).exits(0);
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
        assert_eq!(ran.printed().trim().replace('\n', " "), "own-copy reads-sibling no-capabilities link end");
        assert_eq!([library.read("demo/data.txt"), library.read("../outside.txt")], ["original", "private words"]);
        assert!(!all_text(&ran.out).contains("private words"));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn what_it_denies_is_no_zero_whatever_the_script_says() {
        let shared = format!("/tmp/skillpulse-test-{}", std::process::id());
        for (code, expected) in [
            (format!("open('{shared}', 'w')"), "skipped: environment"),
            (format!("os.mkdir('{shared}')"), "skipped: environment"),
            ("socket.create_server(('127.0.0.1', 0))".into(), "skipped: environment"),
            ("socket.getaddrinfo('api.example.com', 443)".into(), "failed: environment"),
            // Making a socket, as urllib3 does when it is imported, excuses nothing.
            ("socket.socket(); open('none.txt')".into(), "failed: skill"),
        ] {
            let script = format!(
                "import os, socket\ntry:\n    {code}\nexcept OSError:\n    raise SystemExit('das ging nicht')\n"
            );
            Library::with_case("python a.py", "", &[("a.py", &script)])
                .scan(&["--sandbox", "landlock", "--case", "it"])
                .judged("it", expected);
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_ordinary_user_gets_it_too_and_a_locked_folder_is_removed() {
        let library =
            Library::with_case("mkdir -p $TMPDIR/$$/a; chmod 0 $TMPDIR/$$ .; echo done", "", &[]).with_own_temp();
        assert_eq!(library.scan_as_ordinary_user(&["--sandbox", "landlock"]).printed(), "done\n");
        library.assert_nothing_is_left();
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_built_in_agent_works_and_another_systems_sandbox_is_refused() {
        let library = crate::agents::asking(
            "reply = [{ shell = 'sh scripts/count.sh a.txt' }]\nexpect.calls = [{ result = '3 words' }]",
        );
        library.scan_without_namespaces(&["--agent", "openai"]).judged("it", "passed");
        library.try_scan(&["--sandbox", "seatbelt"]).refuses(3, &["NOTHING WAS RUN", "Linux has no seatbelt"]);
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn the_fixture_library_has_the_same_three_zeros() {
        let library =
            Library::empty().with_own_temp().with_variable("LESSON_LIBRARY_DIR", format!("{PROJECT}/fixtures/lessons"));
        let ran = library
            .scan_without_namespaces(&[&format!("{PROJECT}/fixtures/library")])
            .refuses(0, &["landlock sandbox has no", "sudo sysctl"]);
        let zeros: Vec<_> = ran.paths().into_iter().filter(|path| ran.skill(path)["score"] == 0).collect();
        assert_eq!(
            (text(&ran.report["settings"]["sandbox"]), zeros),
            ("landlock", vec!["invoice-totals", "meeting-minutes", "release-notes"])
        );
        for (skill, id) in [("currency-converter", "dollars"), ("flow-chart", "draw")] {
            assert_eq!(
                (judgement(ran.case_of(skill, id)).as_str(), text(&ran.skill(skill)["verdict"])),
                ("skipped: environment", "unverified")
            );
        }
        library.assert_nothing_is_left();
    }
}
