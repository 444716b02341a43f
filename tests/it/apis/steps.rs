//! The steps of a declared case.

use crate::harness::{Library, items, text};

const ADDS: &str = "import sys\nopen('list.txt', 'a').write(sys.stdin.read())\nprint('added')";
const SHOWS: &str = "print('items:', open('list.txt').read().split())";
const STEPS: &str = "expect.contains = [\"['tea', 'milk']\"]\n\
                     [[case.step]]\nrun = 'python scripts/add.py'\nstdin = 'tea '\nexpect.contains = ['added']\n\
                     [[case.step]]\nrun = 'echo milk >> list.txt'";

fn shopping(adds: &str) -> Library {
    Library::with_case("python scripts/show.py", STEPS, &[("scripts/add.py", adds), ("scripts/show.py", SHOWS)])
}

fn states(skill: &serde_json::Value) -> Vec<&str> {
    items(&skill["proof"]["scripts"]).iter().map(|script| text(&script["state"])).collect()
}

fn repro(library: &Library) -> crate::harness::Ran {
    library.run(&["repro", "demo", "it", "--report", library.out().to_str().unwrap()])
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn steps_run_once_in_order_and_prove_their_scripts() {
        let library = shopping(ADDS);
        let ran = library.scan(&["--case", "it"]);
        let case = ran.judged("it", "passed");
        assert_eq!((items(&case["setup"]).len(), items(&case["runs"]).len()), (2, 3));
        assert_eq!(states(ran.demo()), ["worked", "worked"]);
        repro(&library).exits(0).says(&["added", "items:"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_step_that_asks_for_help_proves_nothing() {
        let files = [("a.py", "import argparse\nargparse.ArgumentParser().parse_args()")];
        let library = Library::with_case("echo done", "step = [{ run = 'python a.py --help' }]", &files);
        assert_eq!(states(library.scan(&[]).demo()), ["started"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_crash_in_a_step_names_the_step_and_its_own_script() {
        let library = shopping("import sys\nsys.stdin.read().push(1)");
        let ran = library.scan(&["--case", "it"]);
        let case = ran.judged("it", "failed: skill");
        assert!(text(&case["evidence"]).starts_with("in step 1: AttributeError"), "{case:#}");
        assert_eq!((text(&case["crash_site"]["file"]), &case["crash_site"]["line"]), ("scripts/add.py", &2.into()));
        assert_eq!((&case["line"], states(ran.demo())), (&6.into(), vec!["faulty", "unchecked"]));
        repro(&library).refuses(1, &["in step 1: exit code 1"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_step_is_blamed_as_a_case_is() {
        for (adds, judged, evidence) in [
            ("print('kept')", "failed: skill", "stdout does not contain `added`"),
            ("import subprocess\nsubprocess.run(['no-such-tool'])", "failed: environment", "it needs no-such-tool"),
            ("import os\nos.environ['SHOP_TOKEN']\nprint('added')", "failed: environment", "it needs SHOP_TOKEN"),
        ] {
            let ran = shopping(adds).scan(&["--case", "it"]);
            let case = ran.judged("it", judged);
            assert!(text(&case["evidence"]).starts_with(&format!("in step 1: {evidence}")), "{case:#}");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn what_a_step_wrote_meets_only_its_own_expectation() {
        for expect in ["expect.files = ['a.txt']", "expect.writes = [{ path = '*.txt' }]"] {
            let more = format!("{expect}\n[[case.step]]\nrun = 'echo a > a.txt; exit 2'\nexpect.exit = 2\n{expect}");
            let ran = Library::with_case("echo done", &more, &[]).scan(&[]);
            assert!(!text(&ran.judged("it", "failed: skill")["evidence"]).contains("step"));
        }
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_script_in_a_step_gets_its_packages() {
        let library = shopping(&format!("# /// script\n# dependencies = ['six']\n# ///\nimport six\n{ADDS}"));
        let ran = library.scan(&["--case", "it"]);
        let case = ran.judged("it", "passed");
        assert!(case["packages"][0] == "six" && case["control_runs"].is_null(), "{case:#}");
    }
}
