//! What `init` drafts passes, and notices a break.

mod needs_sandbox {
    use crate::harness::{Library, judgement};

    fn drafted(commands: &str, files: &[(&str, &str)]) -> (Library, String) {
        let library = Library::demo(&format!("```bash\n{commands}\n```"), files);
        library.run(&["init"]).exits(0).says(&["wrote demo/health.toml"]);
        let draft = library.read("demo/health.toml");
        assert!(outcomes(&library).iter().all(|outcome| outcome == "passed"), "{draft}");
        (library, draft)
    }

    fn outcomes(library: &Library) -> Vec<String> {
        let outcomes: Vec<_> = library.scan(&[]).cases_from("declared").into_iter().map(judgement).collect();
        assert!(!outcomes.is_empty());
        outcomes
    }

    fn assert_notices(library: &Library, script: &str, (from, to): (&str, &str)) {
        let (file, source) = (format!("demo/{script}"), library.read(&format!("demo/{script}")));
        library.write(&file, source.replace(from, to));
        assert!(outcomes(library).contains(&"failed: skill".into()), "{to}\n{}", library.read("demo/health.toml"));
        library.write(&file, source);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_draft_brings_its_input_and_notices_a_dropped_key_or_an_empty_output() {
        let script = "import json, sys\nrows = json.load(open(sys.argv[1]))['rows']\n\
                      print(json.dumps({'total': sum(row['price'] for row in rows), 'count': len(rows)}))";
        let (library, draft) = drafted("python a.py orders.json", &[("a.py", script)]);
        assert!(draft.contains("path = \"orders.json\"") && !draft.contains("--help"), "{draft}");
        assert_notices(&library, "a.py", (", 'count': len(rows)", ""));
        assert_notices(&library, "a.py", ("print(", "("));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn nothing_that_varies_is_expected() {
        let script = "import datetime, os, sys, uuid\nnow = datetime.datetime.now()\nwords = open(sys.argv[1]).read().split()\n\
                      print(f'# Report of {now:%Y-%m-%d}\\n{now:%A}: fine\\nFolder: {os.getcwd()}\\nWords: {len(words)}')\n\
                      open(f'report-{now:%Y%m%d}.md', 'w').write(f'## Summary\\n{uuid.uuid4()}')";
        let (library, draft) = drafted("python a.py notes.txt", &[("a.py", script)]);
        let expect = draft.parse::<toml::Table>().unwrap()["case"][0]["expect"].clone();
        let steady = "contains = ['# Report of', 'Folder:', 'Words:']\nwrites = [{ path = 'report-*.md', contains = '## Summary' }]";
        assert_eq!(expect, toml::Value::Table(steady.parse().unwrap()));
        assert_notices(&library, "a.py", ("## Summary", ""));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_draft_brings_its_key_mock_and_stand_in() {
        let asks = "import json, os, urllib.request\n\
                    asked = urllib.request.Request('https://api.shop.test/rates', headers={'key': os.environ['SHOP_TOKEN']})\n\
                    print('Rate:', json.load(urllib.request.urlopen(asked))['usd'])";
        let starts = "import json, subprocess\nprint('Open:', json.loads(subprocess.check_output(['shopctl', 'list']))['count'])";
        let (library, draft) = drafted("python a.py\npython b.py", &[("a.py", asks), ("b.py", starts)]);
        for part in ["SHOP_TOKEN", "[[case.mock]]", "requests = ", "program = \"shopctl\""] {
            assert!(draft.contains(part), "{part}\n{draft}");
        }
        assert!(library.scan(&[]).case("a")["against"].to_string().contains("SHOP_TOKEN"));
        assert_notices(&library, "b.py", ("print(", "("));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_binary_input_is_kept_beside_the_draft_and_earlier_commands_become_steps() {
        let measures =
            "import sys\nopen(sys.argv[2], 'w').write(str(len(open(sys.argv[1], 'rb').read())))\nprint('saved')";
        let shows = "import sys\nprint('Bytes:', open(sys.argv[1]).read())";
        let commands = "python a.py photo.png size.txt\npython b.py size.txt";
        let (library, draft) = drafted(commands, &[("a.py", measures), ("b.py", shows)]);
        assert!(draft.contains("from = \"health-files/photo.png\"") && draft.contains("[[case.step]]"), "{draft}");
        assert_eq!(library.path("demo/health-files").read_dir().unwrap().count(), 1);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn where_nothing_worked_the_draft_says_how_little_it_proves() {
        let script = "import argparse, sys\nargparse.ArgumentParser().parse_args()\nsys.exit('not today')";
        let (library, draft) = drafted("python a.py", &[("a.py", script)]);
        assert!(draft.contains("proves only that the script starts"), "{draft}");
        assert_eq!(library.scan(&[]).demo()["verdict"], "unverified");
    }
}
