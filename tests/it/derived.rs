//! Cases for skills that declare none.

use crate::harness::{Library, judgement, text};

pub const REPORTER: &str = r#"import argparse, json
parser = argparse.ArgumentParser()
parser.add_argument("--input", required=True, help="JSON file")
parser.add_argument("--format", choices=["text", "csv"], default="text")
if __name__ == "__main__":
    args = parser.parse_args()
    rows = json.load(open(args.input))["rows"]
    print(len(rows) if args.format == "text" else ",".join(map(str, rows)))
"#;
pub const SAMPLE: (&str, &str) = ("assets/sample_rows.json", r#"{"rows": [1, 2]}"#);

fn fenced(lines: &str) -> String {
    format!("```bash\n{lines}\n```")
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_documented_command_runs_with_a_bundled_sample() {
        let ran = Library::demo(
            &fenced("python {baseDir}/scripts/a.py --input rows.json"),
            &[("scripts/a.py", REPORTER), SAMPLE],
        )
        .scan(&[]);
        assert_eq!(
            ran.judged("documented:scripts/a.py:1", "passed")["made_up"][0],
            "rows.json: a copy of assets/sample_rows.json"
        );
        assert_eq!(ran.demo()["verdict"], "healthy");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_crash_on_made_up_input_is_nobodys_fault() {
        let source = REPORTER.replace(r#"["rows"]"#, r#"["rows"][99]"#);
        let ran =
            Library::demo(&fenced("python scripts/a.py --input rows.json"), &[("scripts/a.py", &source)]).scan(&[]);
        ran.judged("documented:scripts/a.py:1", "failed: undetermined");
        assert_eq!((text(&ran.demo()["verdict"]), &ran.demo()["score"]), ("unverified", &100.into()));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_rejected_command_deducts_once_with_its_finding() {
        let body = fenced("python scripts/a.py --input assets/sample_rows.json --colour");
        let ran = Library::demo(&body, &[("scripts/a.py", REPORTER), SAMPLE]).scan(&[]);
        assert_eq!(ran.judged("documented:scripts/a.py:1", "failed: skill")["cause"], "rejected-command");
        assert_eq!(ran.demo()["deductions"].as_array().unwrap().len(), 1);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_sweep_finds_a_crash_behind_a_choice() {
        let ran = Library::demo(
            "Use `scripts/a.py`.",
            &[("scripts/a.py", &REPORTER.replace("map(str, rows)", "map(text, rows)")), SAMPLE],
        )
        .scan(&[]);
        let blamed: Vec<_> = ran.cases_from("sweep").into_iter().filter(|case| case["blame"] == "skill").collect();
        assert!(blamed.len() == 1 && text(&blamed[0]["command"]).ends_with("--format csv"), "{:#}", ran.demo());
        assert_eq!(ran.demo()["verdict"], "degraded");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn faults_that_no_input_can_cause_are_proof_even_on_made_up_input() {
        let own_class = "class Plan:\n    def __init__(self, cost):\n        pass\n";
        for rest in [
            "print(Plan(1).total())",
            "try:\n    Plan()\nexcept TypeError as error:\n    sys.exit(f'Error: {error}')",
            "name = 'a'\nprint(name / 'b')",
        ] {
            let source = format!("import sys\nopen(sys.argv[1])\n{own_class}{rest}");
            Library::demo(&fenced("python a.py notes.txt"), &[("a.py", &source)])
                .scan(&[])
                .judged("documented:a.py:1", "failed: skill");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn code_that_a_script_is_given_to_run_is_not_its_own() {
        let runner = "require('fs').writeFileSync('t.js', process.argv[2]);\nrequire(process.cwd() + '/t.js');";
        let ran = Library::demo(&fenced("node run.js <code>\nnode run.js 'a b'"), &[("run.js", runner)]).scan(&[]);
        let blamed: Vec<_> = ran.cases_from("documented").into_iter().map(|case| case["blame"] == "skill").collect();
        assert_eq!(blamed, [false, false], "{:#}", ran.demo());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_shared_module_need_not_work_when_run_by_itself() {
        let shared = "import argparse, sys\ndef main():\n    p = argparse.ArgumentParser()\n    p.add_argument('--n')\n    p.parse_args()\n    \
                  print({'a.py': 1}[sys.argv[0]])\nif __name__ == '__main__':\n    main()";
        let ran = Library::demo("Count.", &[("base.py", shared), ("a.py", "import base\nbase.main()")]).scan(&[]);
        assert_eq!(ran.cases_from("sweep").into_iter().map(judgement).collect::<Vec<_>>(), ["failed: undetermined"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn leaving_out_an_option_is_our_doing() {
        let source = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--model')\nprint(p.parse_args().model.split('/'))";
        let ran = Library::demo("Give `python a.py --model` a name.", &[("a.py", source)]).scan(&[]);
        assert!(ran.cases_from("documented").is_empty());
        assert_eq!(ran.cases_from("sweep").into_iter().map(judgement).collect::<Vec<_>>(), ["failed: undetermined"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_steps_of_a_block_stay_in_order() {
        let body = fenced("echo '{\"rows\": [1, 2, 3]}' > made.json\npython scripts/a.py --input made.json");
        let ran = Library::demo(&body, &[("scripts/a.py", REPORTER)]).scan(&[]);
        assert_eq!(ran.log(&ran.judged("documented:scripts/a.py:1", "passed")["runs"][0]["stdout"]), "3\n");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn what_is_not_proof_blames_nobody() {
        for (source, expected) in [
            ("import sys\nprint('2 problems found')\nsys.exit(1)", "failed: undetermined"),
            ("print(input('Name? '))", "failed: environment"),
            ("print(open('dive.dlf').read())", "failed: undetermined"),
            ("x = 1", "failed: undetermined"),
            ("print('Error: no project here')", "failed: undetermined"),
        ] {
            let ran = Library::demo(&fenced("python scripts/a.py"), &[("scripts/a.py", source)]).scan(&[]);
            assert_eq!(
                (judgement(ran.case("documented:scripts/a.py:1")).as_str(), text(&ran.demo()["verdict"])),
                (expected, "unverified"),
                "{source}"
            );
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_script_with_no_command_line_does_nothing_and_does_not_pass() {
        let ran = Library::demo(
            &fenced("python scripts/a.py --input a.txt"),
            &[("scripts/a.py", "def count(text):\n    return 1")],
        )
        .scan(&[]);
        assert_eq!(ran.judged("documented:scripts/a.py:1", "failed: skill")["cause"], "does-nothing");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_script_without_help_still_starts_and_a_module_is_no_entry_point() {
        let by_hand = "import sys\nif __name__ == '__main__':\n    sys.exit('no such file: ' + sys.argv[1][2:])";
        let guarded = "if __name__ == '__main__':\n    raise RuntimeError('import me')";
        let ran = Library::demo("Count.", &[("scripts/a.py", by_hand), ("scripts/b.py", guarded)]).scan(&[]);
        ran.judged("startup:scripts/a.py", "passed");
        assert_eq!(ran.demo()["scripts"], serde_json::json!(["scripts/a.py"]));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn made_up_office_files_are_real_archives() {
        let source = "import sys, zipfile, xml.dom.minidom as m\nfor n in sys.argv[1:]:\n    z = zipfile.ZipFile(n)\n    print([m.parseString(z.read(p)) for p in z.namelist()])";
        Library::demo(&fenced("python a.py a.docx b.xlsx c.pptx"), &[("a.py", source)])
            .scan(&[])
            .judged("documented:a.py:1", "passed");
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn the_skills_own_tests_run() {
        let files = [
            (
                "tests/test_a.py",
                "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(1, 1)",
            ),
            ("tests/test_b.py", "def test_it():\n    assert 1 == 2"),
            ("tests/c.test.mjs", "import test from 'node:test';\ntest('it', () => {});"),
        ];
        let ran = Library::demo("Count.", &files).scan(&[]);
        let results: Vec<_> = ran.cases_from("tests").into_iter().map(judgement).collect();
        assert_eq!(results, ["passed", "passed", "failed: undetermined"]);
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn shell_javascript_and_typescript_run_as_documented() {
        let body = fenced("bash scripts/a.sh hi\nnode scripts/b.js hi\nbun scripts/c.ts hi");
        let files = [
            ("scripts/a.sh", "echo $1"),
            ("scripts/b.js", "console.log(totl, process.argv[2]);"),
            ("scripts/c.ts", "console.log(Bun.argv[2] as string);"),
        ];
        let ran = Library::demo(&body, &files).scan(&[]);
        assert_eq!(
            ran.cases_from("documented").into_iter().map(judgement).collect::<Vec<_>>(),
            ["passed", "failed: skill", "passed"]
        );
    }
}
