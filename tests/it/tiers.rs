//! What each tier of tests needs of the machine.
//!
//! A test's tier is the module that it sits in. `Library` asks here before a test starts, so that a machine which lacks
//! something gives one clear message, and not a wrong verdict far into the test.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::harness::{Library, PROGRAM, items, judgement, text};

/// Each tier needs all that those before it need.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Tier {
    Plain,
    Sandbox,
    Index,
    Programs,
}

impl Tier {
    /// The tier of the running test. The test runner names each test's thread after it; other threads have no tier.
    fn current() -> Option<Self> {
        let thread = std::thread::current();
        let test = thread.name().filter(|name| name.contains("::"))?;
        let named = test.split("::").find_map(|module| match module {
            "needs_sandbox" => Some(Self::Sandbox),
            "needs_index" => Some(Self::Index),
            "needs_programs" => Some(Self::Programs),
            _ => None,
        });
        Some(named.unwrap_or(Self::Plain))
    }
}

/// Fails the running test if this machine lacks what its tier needs.
pub fn require_machine() {
    static SANDBOX: LazyLock<Result<(), String>> = LazyLock::new(|| outside_any_tier(try_sandboxes));
    static INDEX: LazyLock<Result<(), String>> = LazyLock::new(|| outside_any_tier(try_indexes));
    let current = Tier::current().unwrap_or(Tier::Plain);
    for (tier, trial) in [(Tier::Sandbox, &SANDBOX), (Tier::Index, &INDEX)] {
        if current >= tier
            && let Err(gap) = &**trial
        {
            panic!(
                "This machine cannot run this tier of tests: {gap}\nSee docs/testing.md; plain `cargo test` needs none of this."
            );
        }
    }
}

/// Fails the running test if an outside program that it needs is not installed.
#[track_caller]
pub fn require_program(program: &str) {
    assert!(
        which::which(program).is_ok(),
        "This test needs `{program}` on PATH. `.ci/run` installs it and runs the test."
    );
}

/// Fails a plain test that ran a case in a sandbox, since it would fail on a machine that has none.
pub fn forbid_sandbox_in_plain_tier(report: &Value) {
    let cases =
        || items(&report["skills"]).iter().chain(items(&report["plugins"])).flat_map(|skill| items(&skill["cases"]));
    let is_sandboxed = !["", "none"].contains(&text(&report["settings"]["sandbox"]));
    assert!(
        !(Tier::current() == Some(Tier::Plain) && is_sandboxed && cases().any(|case| !items(&case["runs"]).is_empty())),
        "This test ran a case in a sandbox. Move it into `mod needs_sandbox`, or, if its cases are declared, harmless and \
         need only sh, call `unconfined()` on its library. See docs/testing.md."
    );
}

fn outside_any_tier(trial: fn() -> Result<(), String>) -> Result<(), String> {
    std::thread::spawn(trial).join().unwrap_or(Err("the check of the machine panicked.".into()))
}

fn try_sandboxes() -> Result<(), String> {
    for program in ["python3", "node", "curl", "unshare"] {
        let started = Command::new(program).arg("--version").stdout(Stdio::null()).status();
        if !started.is_ok_and(|status| status.success()) {
            return Err(format!("`{program}` is not installed."));
        }
    }
    // The script gives a derived case, which Landlock runs only from Linux 6.12 on.
    let library = Library::demo("Run `sh a.sh`.", &[("a.sh", "#!/bin/sh\necho hi")]);
    for (sandbox, need) in [("namespaces", "user namespaces"), ("landlock", "Landlock, on Linux 6.12 or later")] {
        let ran = library.try_scan(&["--sandbox", sandbox]);
        if ran.code != 0 || items(&ran.demo()["cases"]).iter().all(|case| items(&case["runs"]).is_empty()) {
            return Err(format!("it needs {need}. `{PROGRAM} doctor` gives the remedy.\n{}", ran.stderr.trim()));
        }
    }
    Ok(())
}

fn try_indexes() -> Result<(), String> {
    let files = [
        ("requirements.txt", "six==1.16.0"),
        ("a.py", "import six\nprint(six.PY3)"),
        ("package.json", r#"{"dependencies": {"ms": "2.1.3"}}"#),
        ("b.js", "console.log(require('ms')('1s'));"),
    ];
    let ran = Library::with_case("python a.py && node b.js", "", &files).try_scan(&["--case", "it"]);
    match ran.case("it") {
        case if judgement(case) == "passed" => Ok(()),
        case => Err(format!("it needs pip, npm and their package indexes ({}).", text(&case["evidence"]))),
    }
}
