//! Passes that look like work, and are none.

mod needs_sandbox {
    use crate::harness::Library;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_placeholder_a_view_of_settings_and_an_empty_result_only_start() {
        let parser = "import argparse\nparser = argparse.ArgumentParser()\nkinds = parser.add_subparsers(dest='kind')\n\
            kinds.add_parser('config')\nkinds.add_parser('send')\nkinds.add_parser('fetch')\nprint('region: eu', parser.parse_args().kind)";
        let reads = |says: &str| format!("import sys\ntext = open(sys.argv[1]).read()\nprint('{says}', len(text))");
        let copies = "import argparse\np = argparse.ArgumentParser()\np.add_argument('file')\np.add_argument('--output')\n\
            a = p.parse_args()\nopen(a.output, 'w').write(open(a.file).read().replace('\\0', ''))\nprint('Saved')";
        for (arguments, source, work) in [
            ("", "print('Example script - replace or delete this file')".to_owned(), "placeholder"),
            ("config", parser.into(), "help"),
            ("notes.txt", reads("No tables found in characters:"), "found-nothing"),
            ("notes.txt", reads("Verdict: INSUFFICIENT_EVIDENCE"), "found-nothing"),
            ("notes.txt", reads("Total fixes applied: 0\\nCharacters:"), "found-nothing"),
            ("notes.txt", reads("Warning: Skipping row, out of range:"), "found-nothing"),
            ("notes.txt --dry-run", reads("Would send characters:"), "dry-run"),
            ("notes.txt --output clean.txt", copies.into(), "found-nothing"),
            ("", "print('a.py --list\\n' * 9 + 'Error: one of --list or --all is required')".into(), "refused"),
            ("notes.txt", reads("Total issues: 0\\nCharacters:"), "done"),
            ("notes.txt", reads("Total hours: 0\\nTotal characters:"), "done"),
            ("notes.txt", reads("No problems found in characters:"), "done"),
        ] {
            let body = format!("Run:\n\n```bash\npython scripts/a.py {arguments}\n```");
            let ran = Library::demo(&body, &[("scripts/a.py", &source)]).scan(&[]);
            assert_eq!(ran.cases_from("documented")[0]["work"], work, "{source}");
        }
    }
}
