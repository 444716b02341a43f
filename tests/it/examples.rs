//! The code and data that documents teach, held against real packages and parsers.

use crate::harness::{Library, Ran, items, text};

fn block(language: &str, source: &str) -> String {
    format!("Use it like this:\n\n```{language}\n{source}\n```\n\n")
}

fn scanned(install: &str, language: &str, sources: &[&str]) -> Ran {
    let blocks: String = sources.iter().map(|source| block(language, source)).collect();
    Library::demo(&format!("Install with `{install}`.\n\n{blocks}"), &[]).scan(&[])
}

/// The message and the remedy of the first finding.
fn said(ran: &Ran) -> String {
    let finding = &ran.demo()["findings"][0];
    format!("{} {}", text(&finding["message"]), text(&finding["remedy"]))
}

#[test]
fn a_block_of_data_must_parse() {
    for (language, source) in
        [("json", r#"{"name": "report" "pages": 3}"#), ("toml", "name = report"), ("yaml", "name: \"report\npages: 3")]
    {
        let findings = Library::demo(&block(language, source), &[]).lint().findings();
        assert!(
            matches!(&findings[..], [only] if only.starts_with("warning broken-example")),
            "{source}: {findings:?}"
        );
    }
}

#[test]
fn abridged_or_disowned_data_claims_nothing() {
    let sketches = [
        block("json", r#"{"pages": [ ... ] "total": 3}"#),
        block("json", "{\n  \"pages\": 3 // one for each\n}"),
        block("json", "{\"a\": 1}\n{\"a\": 2}"),
        block("json", r#""pages": 3"#),
        block("toml", "name = <your name>"),
        block("yaml", "name: \"{{ title"),
        "This is wrong:\n\n```json\n{\"a\": 1 \"b\": 2}\n```\n".into(),
    ];
    assert_eq!(Library::demo(&sketches.concat(), &[]).lint().findings(), [""; 0]);
}

#[test]
fn a_static_scan_installs_and_runs_nothing() {
    let body = format!("`pip install no-such-package-2031`\n\n{}", block("python", "from collections import Mapping"));
    let ran = Library::demo(&body, &[]).lint();
    assert_eq!((ran.findings().len(), items(&ran.demo()["cases"]).len()), (0, 0));
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_standard_library_counts_and_blocks_share_their_imports() {
        let guide = [block("python", "import textwrap as wrap"), block("python", "print(wrap.dedentt(text))")].concat();
        let ran = Library::demo("Read [the guide](guide.md).", &[("guide.md", &guide)]).scan(&[]);
        assert_eq!(ran.findings(), ["warning broken-example textwrap.dedentt"]);
        assert_eq!((&ran.demo()["findings"][0]["line"], said(&ran).contains("`textwrap.dedent`")), (&10.into(), true));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn blocks_that_run_are_proof_and_those_that_lack_data_cost_nothing() {
        let sources =
            ["import json\nprint(json.dumps([1]))", "print(json.load(open('mine.json')))", "json.dumps(rows)"];
        let library = Library::demo(&sources.map(|source| block("python", source)).concat(), &[]);
        let ran = library.scan(&[]).says(&["1 of 3 examples worked"]);
        let counts = serde_json::json!({"worked": 1, "names_found": 2, "faulty": 0, "unchecked": 0});
        assert_eq!((&ran.demo()["proof"]["examples"], text(&ran.demo()["verdict"])), (&counts, "healthy"));
        let [_, worked, lacking] = ran.cases_from("example")[..] else { panic!("{}", ran.demo()["cases"]) };
        assert_eq!(
            (ran.log(&worked["runs"][0]["stdout"]).as_str(), text(&lacking["blame"])),
            ("[1]\n", "undetermined")
        );
        let report = library.out();
        library
            .run(&["repro", "demo", text(&worked["id"]), "--report", report.to_str().unwrap()])
            .exits(0)
            .says(&["[1]"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_block_that_waits_for_the_network_does_not_hold_up_the_check() {
        let retries = "import time, urllib.request\nwhile True:\n    try:\n        urllib.request.urlopen('http://example.com')\n\
            \x20   except OSError:\n        time.sleep(1)";
        let ran = Library::demo(&block("python", retries), &[]).scan(&[]);
        let [whole, waited] = ran.cases_from("example")[..] else { panic!("{}", ran.demo()["cases"]) };
        assert!(whole["outcome"] == "passed" && text(&waited["evidence"]).contains("example.com"), "{waited}");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn code_for_other_systems_and_what_is_shown_as_wrong_are_no_claims() {
        let sources = [
            "import os\nos.startfile(report)",
            "import textwrap\n# Wrong:\ntextwrap.dedentt(text)",
            "import json\nif hasattr(json, 'dumpss'):\n    json.dumpss(rows)",
            "import json\ntry:\n    json.dumpss(rows)\nexcept AttributeError:\n    pass",
            "from myapp.orders import load\nload(every=1)",
            "import csv\nfor csv in files:\n    csv.readers()",
        ];
        let body = sources.map(|source| block("python", source)).concat();
        assert_eq!(Library::demo(&body, &[]).scan(&[]).findings(), [""; 0]);
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_removed_name_comes_with_the_release_that_took_it_unless_the_skill_pins_an_older_one() {
        let source = "from packaging.version import LegacyVersion\nprint(LegacyVersion('winter'))";
        let ran = scanned("pip install packaging", "python", &[source]);
        assert_eq!(ran.findings(), ["error broken-example packaging.version.LegacyVersion"]);
        assert!(said(&ran).contains("it worked in 21.3"), "{}", said(&ran));
        let pinned = scanned("pip install packaging==21.3", "python", &[source]);
        assert_eq!((pinned.findings().len(), &pinned.demo()["proof"]["examples"]["worked"]), (0, &1.into()));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_release_that_cannot_be_installed_whole_is_read() {
        // Its releases before 3 need a package that has no wheel.
        let ran = scanned("pip install zarr==3.0.8", "python", &["import zarr\nlock = zarr.ThreadSynchronizer(held)"]);
        assert!(said(&ran).contains("it worked in 2.1"), "{}", said(&ran));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn calls_and_methods_are_held_against_the_real_signatures() {
        let sources = [
            "from packaging.version import Version\nVersion(text, strict=True)",
            "version = Version(text)\nversion.bump_minor()",
            "from packaging import utils\nutils.parse_sdist_filename(first, second)",
            "utils.canonicalize_name(*names)\nutils.parse_wheel_filename(...)",
        ];
        let subjects = ["version.Version.strict", "version.Version.bump_minor", "utils.parse_sdist_filename"];
        assert_eq!(
            scanned("pip install packaging==24.2", "python", &sources).findings(),
            subjects.map(|subject| format!("error broken-example packaging.{subject}"))
        );
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn names_made_on_demand_exist_and_an_import_alone_installs_nothing() {
        let sources =
            ["from six.moves.urllib.parse import quote\nimport six\nsix.moves.range(2)", "from tabulate import nope"];
        let ran = scanned("pip install six", "python", &sources);
        assert_eq!((ran.findings().len(), &ran.case("example:python")["packages"]), (0, &serde_json::json!(["six"])));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_node_package_is_asked_for_its_exports() {
        let source = "import { isNewer, gt, type Range } from 'semver';\nconsole.log(isNewer(a, b), gt(a, b));";
        assert_eq!(scanned("npm install semver", "ts", &[source]).findings(), ["error broken-example semver.isNewer"]);
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_scripts_unreached_line_and_its_swallowed_import_are_checked() {
        let script = "import sys, six\ntry:\n    from six import with_meta\nexcept ImportError:\n    with_meta = None\n\
            if len(sys.argv) > 9:\n    six.iteritem({})\nprint('done')";
        let files = [("requirements.txt", "six==1.16.0"), ("a.py", script)];
        let ran = Library::demo("Run `python a.py`.", &files).scan(&[]);
        assert_eq!(ran.findings(), ["warning broken-example six.with_meta", "warning broken-example six.iteritem"]);
        assert!(said(&ran).contains("A `try` block hides this"), "{}", said(&ran));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn an_install_line_must_name_what_its_index_has() {
        let lines = "pip install six[speed] tabulate-for-ledgers-2031 your-package — for ledgerbooks\nnpm install ms semver-for-ledgers-2031\n\
            pip install --index-url https://packages.example.com/simple inhouse-ledgers";
        let subjects = ["six", "tabulate-for-ledgers-2031", "semver-for-ledgers-2031"];
        assert_eq!(
            Library::demo(&block("bash", lines), &[]).scan(&[]).findings(),
            subjects.map(|subject| format!("warning broken-example {subject}"))
        );
    }
}
