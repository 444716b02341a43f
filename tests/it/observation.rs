//! Blame rests on what was seen inside a run, and a pass proves only the work that it shows.

mod needs_sandbox {
    use serde_json::Value;

    use crate::harness::{Library, Ran, items, judgement, text};

    const TRACEBACK: &str = "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    total(None)\nNameError: name 'total' is not defined\n";

    /// A skill whose document gives one command.
    fn documented(command: &str, files: &[(&str, &str)]) -> Ran {
        Library::demo(&format!("```bash\n{command}\n```"), files).scan(&[])
    }

    fn first(ran: &Ran) -> &Value {
        ran.cases_from("documented")[0]
    }

    fn state(ran: &Ran) -> &str {
        text(&ran.demo()["proof"]["scripts"][0]["state"])
    }

    #[track_caller]
    fn assert_blames_nobody(ran: &Ran) {
        assert!(items(&ran.demo()["cases"]).iter().all(|case| case["blame"] != "skill"), "{:#}", ran.demo());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_error_that_is_printed_as_data_is_no_crash() {
        let built_in = format!("import sys\nsys.stderr.write({TRACEBACK:?})\nsys.exit(1)");
        for (command, file, source) in [
            (
                "python a.py app.log",
                "a.py",
                "import sys\nprint(open(sys.argv[1]).read(), file=sys.stderr)\nsys.exit(1)",
            ),
            ("python a.py", "a.py", &built_in),
            ("bash a.sh app.log", "a.sh", "grep -A9 Traceback \"$1\" >&2\nexit 1"),
            (
                "node a.js app.log",
                "a.js",
                "console.error(require('fs').readFileSync(process.argv[2], 'utf8'));\nprocess.exit(1);",
            ),
        ] {
            assert_blames_nobody(&documented(command, &[(file, source), ("app.log", TRACEBACK)]));
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn another_programs_usage_error_is_no_rejection() {
        let source = "import argparse, sys\np = argparse.ArgumentParser()\np.add_argument('--log')\np.parse_args()\n\
            sys.exit('deploy.py: error: unrecognized arguments: --log')";
        assert_blames_nobody(&documented("python a.py --log main", &[("a.py", source)]));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_scripts_own_words_do_not_blame_the_machine() {
        for (file, source) in [
            ("a.py", "raise SystemExit('lookup: customer: not found')"),
            ("a.py", "raise SystemExit('the theme is not installed')"),
            ("a.py", "raise SystemExit('Operation not permitted on a closed ticket')"),
            ("a.py", "raise SystemExit(\"No module named 'yaml' was in the course list\")"),
            ("a.sh", "echo 'lookup: customer: not found' >&2\nexit 1"),
        ] {
            let launcher = if file == "a.py" { "python" } else { "bash" };
            let ran = Library::with_case(&format!("{launcher} {file}"), "", &[(file, source)]).scan(&["--case", "it"]);
            assert_eq!(judgement(ran.case("it")), "failed: skill", "{source}");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_expected_file_is_found_among_many() {
        let more = "expect.writes = [{ path = 'out/*.md', contains = 'page 299' }]";
        let line = "mkdir -p out; for n in $(seq 100 299); do echo page $n > out/$n.md; done";
        assert_eq!(
            items(&Library::with_case(line, more, &[]).scan(&[]).judged("it", "passed")["runs"][0]["files"]).len(),
            50
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_error_that_no_input_avoids_is_the_skills_on_any_input() {
        for slip in [
            "row = {'words': len(text)}\nprint(row['count'])",
            "print(text.split().join(' '))",
            "print('Words: ' + len(text))",
            "import datetime, json\njson.loads('1')\nprint(json.dumps(datetime.date.today()))",
            "full = [{'a': 1, 'b': 2, 'c': 3, 'd': 4}]\nrows = [{'a': 1, 'b': 2, 'c': 3} for _ in full]\nprint(rows[0]['d'])",
            "row = ('a', text)\nprint(row[2])",
            "for _, names in os.walk('.'):\n    print(names)",
            "print(re.match('(.)', text).group(2))",
            "try:\n    print(pathlib.Path('a').extension)\nexcept Exception as error:\n    sys.exit(f'Failed: {error}')",
            "try:\n    print(text.trim())\nexcept Exception as error:\n    print('Skipped:', error)\nprint('Done')",
            "try:\n    print(text.trim())\nexcept Exception:\n    sys.exit('Something went wrong')",
        ] {
            let source = format!("import os, pathlib, re, sys\ntext = open(sys.argv[1]).read()\n{slip}");
            let ran = documented("python a.py notes.txt", &[("a.py", &source)]);
            assert_eq!(
                (judgement(first(&ran)).as_str(), state(&ran)),
                ("failed: skill", "faulty"),
                "{slip}\n{:#}",
                first(&ran)
            );
            assert_eq!(first(&ran)["crash_site"]["file"], "a.py");
        }
        let source = "require('fs').readFileSync(process.argv[2]);\nconst seen = new Set();\ntry { seen.push(1); } catch (error) { console.log(error.message); }";
        assert_eq!(judgement(first(&documented("node a.js notes.txt", &[("a.js", source)]))), "failed: skill");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_error_that_another_input_avoids_is_not() {
        for rest in [
            "print(re.search('^Invoice (.)', text).group(1))",
            "print(text.splitlines()[0].split('|')[7])",
            "def read():\n    part = {}\n    if 'Invoice' not in text:\n        part = []\n    part['a'] = 1\nread()",
            "seen = {'lines': 1}\nfor word in text.split():\n    seen[word] = 1\nprint(seen['Invoice'])",
            "def read():\n    if 'Invoice' not in text:\n        return {'error': 'none'}\n    return {'total': 1}\nprint(read()['total'])",
            "if 'Invoice' in text:\n    total = 1\nprint(total)",
            "def number(word):\n    try:\n        return float(word)\n    except ValueError:\n        return word\nprint(number(text.split()[0]) + 1)",
            "try:\n    text = text.decode()\nexcept AttributeError:\n    pass\nsys.exit('Not an invoice')",
            "raise TypeError('not an invoice')",
        ] {
            let source = format!("import re, sys\ntext = open(sys.argv[1]).read()\n{rest}");
            assert_blames_nobody(&documented("python a.py notes.txt", &[("a.py", &source)]));
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_test_is_the_skills_fault_where_the_code_under_test_crashes() {
        let test = "import sys, unittest\nsys.path.insert(0, '.')\nimport words\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(words.count('a b'), 2)";
        for (body, expected) in
            [("text.split().size()", "failed: skill"), ("3", "failed: undetermined"), ("len(text.split())", "passed")]
        {
            let module = format!("def count(text):\n    return {body}");
            let ran = Library::demo("Count.", &[("tests/test_words.py", test), ("words.py", &module)]).scan(&[]);
            assert_eq!(judgement(ran.cases_from("tests")[0]), expected, "{body}");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_run_over_nothing_only_starts() {
        for (command, source) in [
            ("python a.py", "import glob\nprint('Boards:', *glob.glob('/dev/ttyNONE*'))"),
            ("python a.py notes.txt", "import os, sys\nos.stat(sys.argv[1])\nprint('Analysis complete')"),
            ("python a.py notes.txt", "import sys\nprint('Dives:', open(sys.argv[1]).read().count('DIVE#'))"),
            (
                "python a.py notes.txt",
                "import sys\nprint([])\nprint('Read', len(open(sys.argv[1]).read()), file=sys.stderr)",
            ),
            ("python a.py --version", "import sys\nprint('1.0') if '--version' in sys.argv else sys.exit(2)"),
        ] {
            let ran = documented(command, &[("a.py", source)]);
            assert_eq!(
                (state(&ran), text(&ran.demo()["verdict"])),
                ("started", "unverified"),
                "{source}\n{:#}",
                ran.demo()
            );
        }
        for line in ["python a.py --help", "python a.py"] {
            let ran = Library::with_case(line, "", &[("a.py", "print('0 files found')")]).scan(&["--case", "it"]);
            assert_eq!((judgement(ran.case("it")).as_str(), text(&ran.demo()["verdict"])), ("passed", "unverified"));
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn work_on_an_input_is_proof_even_where_nothing_is_wrong_with_it() {
        let finds = "import sys\ntext = open(sys.argv[1]).read()\nprint('Report')\nprint('Words:', len(text.split()))\nprint('No title')\nsys.exit(1)";
        for (command, file, source) in [
            ("python a.py sample.txt", "a.py", "import sys\nopen(sys.argv[1]).read()\nprint('0 problems found')"),
            ("python a.py notes.txt", "a.py", finds),
            ("bash a.sh notes.txt", "a.sh", "wc -w < \"$1\""),
            ("node a.js notes.txt", "a.js", "console.log(require('fs').readFileSync(process.argv[2]).length);"),
        ] {
            let ran = documented(command, &[(file, source), ("sample.txt", "A line.")]);
            assert_eq!(
                (state(&ran), text(&ran.demo()["verdict"])),
                ("worked", "healthy"),
                "{source}\n{:#}",
                ran.demo()
            );
            assert_eq!(ran.demo()["proof"]["scripts"][0]["lines_run"], 1.0, "{source}");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_stand_in_and_a_dummy_key_are_named_in_the_proof() {
        let source = "import os, subprocess\nkey = os.environ['SHOP_API_KEY']\nsubprocess.run(['no-such-program'], check=True)\nprint('Sent')";
        let ran = documented("python a.py", &[("a.py", source)]);
        let against = items(&ran.demo()["proof"]["scripts"][0]["against"]);
        let names: Vec<_> = against.iter().map(|made| text(&made["name"])).collect();
        assert_eq!((state(&ran), names), ("worked", vec!["no-such-program", "SHOP_API_KEY"]), "{:#}", ran.demo());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn healthy_takes_half_of_the_scripts_and_trying_less_never_covers_more() {
        let (works, refuses) =
            ("import sys\nprint(int(sys.argv[1]) * 2)", "import sys\nsys.exit(f'cannot use {sys.argv[1]}')");
        for (commands, verdict) in [("a b", "healthy"), ("a b c", "unverified")] {
            let library = Library::demo("", &[("a.py", works), ("b.py", refuses)]);
            let lines: Vec<_> = commands.split(' ').map(|name| format!("python {name}.py 4")).collect();
            let third = [("c.py", refuses)];
            library.skill("demo", &format!("```bash\n{}\n```", lines.join("\n")), &third[..lines.len() - 2]);
            let (full, read) = (library.scan(&[]), library.lint());
            assert_eq!((text(&full.demo()["verdict"]), &full.demo()["proof"]["worked"]), (verdict, &1.into()));
            assert!(read.demo()["coverage"].as_f64() < full.demo()["coverage"].as_f64());
            assert_eq!(read.demo()["proof"]["unchecked"], lines.len());
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_run_that_accepts_a_command_overrules_the_reading() {
        let source = "import argparse, sys\np = argparse.ArgumentParser()\np.add_argument('--size')\n\
            setattr(sys, 'ar' + 'gv', [word.replace('--width', '--size') for word in getattr(sys, 'ar' + 'gv')])\nprint(p.parse_args().size)";
        let library = Library::demo("```bash\npython a.py --width 4\n```", &[("a.py", source)]);
        assert_eq!(
            (library.lint().findings(), library.scan(&[]).findings()),
            (vec!["error flag-drift --width".into()], vec![])
        );
    }
}
