//! Cases that misbehave, under small caps and both Linux back ends.

use crate::harness::{Library, items, judgement, text};

/// Each with how it ends, and how it is judged. Every one stops by itself at a size that this machine can bear.
const CASES: &[(&str, &str, &str, &str)] = &[
    ("floods", "yes", "flood", "failed: skill"),
    ("fills-a-file", "head -c 100M /dev/zero > big", "", "failed: environment"),
    (
        "fills-many",
        "for n in $(seq 100); do head -c 1M /dev/zero > $TMPDIR/$n || exit; done; sleep 30",
        "",
        "failed: environment",
    ),
    (
        "eats",
        "for n in 1 2 3 4; do python -c \"import time; a = b'x' * (100 << 20); time.sleep(30)\" & done; wait",
        "limit",
        "failed: environment",
    ),
    (
        "forks",
        "f() { test $1 -gt 0 && { f $(($1 - 1)) & f $(($1 - 1)) & }; sleep 30; }; f 9",
        "limit",
        "failed: environment",
    ),
    ("deaf", "trap '' TERM INT HUP; sleep 300", "timeout", "failed: skill"),
    ("daemon", "(setsid sh -c \"trap '' TERM; sleep 300\" &); echo started", "exit", "passed"),
    ("uproots", "rm -rf \"$PWD\" 2> /dev/null; echo gone", "exit", "passed"),
    ("sound", "echo fine", "exit", "passed"),
];

fn all_are_contained(sandbox: &str) {
    let library = Library::empty().with_own_temp();
    for (name, line, ..) in CASES {
        let timeouts = if *name == "deaf" { "cold_timeout = 0.3\ntimeout = 0.3" } else { "" };
        library.skill(
            name,
            "Count.",
            &[("health.toml", &format!("{timeouts}\n[[case]]\nid = 'it'\nrun = {}", toml::Value::from(*line)))],
        );
    }
    library.write("../caps.toml", "[permissions.limits]\nmemory_mb = 256\ndisk_mb = 20\nprocesses = 50");
    let ran = library.scan(&["--sandbox", sandbox, "--config", "../caps.toml"]);
    for (name, _, ending, expected) in CASES {
        let case = ran.case_of(name, "it");
        assert_eq!(judgement(case), *expected, "{name}: {case:#}");
        assert!(
            items(&case["runs"]).iter().all(|run| ending.is_empty() || text(&run["ending"]) == *ending),
            "{name}: {case:#}"
        );
    }
    library.assert_nothing_is_left();
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn namespaces_contain_them_all() {
        all_are_contained("namespaces");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn landlock_contains_them_all() {
        all_are_contained("landlock");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn waiting_for_a_core_is_not_held_against_a_case() {
        // Seven rivals on its one core leave it an eighth, so its 0.3 s of work take more than 2 s.
        let line = "taskset -pc $(taskset -pc $$ | sed 's/.*[ ,-]//') $$; for n in $(seq 7); do while :; do :; done & done; \
        python -c 'import time\nwhile time.process_time() < 0.3: pass'; echo done";
        let ran = Library::with_case(line, "cold_timeout = 1.5\ntimeout = 0.1", &[]).scan(&[]);
        assert_ne!(ran.case("it")["blame"], "skill");
        assert_eq!(
            (text(&ran.case("it")["runs"][0]["ending"]), text(&ran.case("it")["control_runs"][0]["change"])),
            ("timeout", "with no other case running")
        );
    }
}
