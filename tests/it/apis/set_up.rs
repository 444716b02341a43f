//! Set-up files, stand-ins, and expectations of stderr.

mod needs_sandbox {
    use serde_json::json;

    use crate::harness::{Library, text};

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn files_are_set_up_in_the_copy_and_the_home_folder() {
        let more = "file = [{ path = 'in/a.txt', content = 'one ' }, { path = '~/.shop/b', from = 'samples/b.txt' },\n\
                    { path = 'tree', from = 'samples' }, { path = 'into/', from = 'samples/b.txt' }, { path = 'out/' }]";
        let line = "cat in/a.txt ~/.shop/b tree/deep/c.txt into/b.txt && test -d out && test ! -e tree/.env";
        let files = [("samples/b.txt", "two "), ("samples/deep/c.txt", "three "), ("samples/.env", "A=1")];
        let library = Library::with_case(line, more, &files);
        let ran = library.scan(&[]);
        ran.judged("it", "passed");
        assert_eq!(ran.printed(), "one two three two ");
        assert!(!library.path("demo/in").exists());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_file_that_was_set_up_counts_as_written_only_once_it_is_changed() {
        let more = "expect.files = ['~/log']\nexpect.writes = [{ path = '~/log', contains = 'b' }]\n\
                    file = [{ path = '~/log', content = 'ab' }]";
        Library::with_case("echo b | tee -a ~/log", more, &[]).scan(&[]).judged("it", "passed");
        Library::with_case("cat ~/log", more, &[]).scan(&[]).judged("it", "failed: skill");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_missing_source_leaves_the_case_unjudged() {
        let ran = Library::with_case("cat a", "file = [{ path = 'a', from = 'gone' }]", &[]).scan(&[]);
        assert!(text(&ran.judged("it", "skipped: undetermined")["evidence"]).contains("`gone` is not in the skill"));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_stand_in_shadows_the_real_program_and_answers_by_its_arguments() {
        let more = r#"stand_in = [
            { program = "date", stdout = "it's $(today) 100%\n" },
            { program = "gh", args = ["pr"], stderr = "denied\n", exit = 4 },
            { program = "gh", args = ["pr", "list"], stdout_file = "raw.bin", run = 'echo "$3" > seen' },
        ]"#;
        let line = "date; gh pr list all | cmp - raw.bin && cat seen; gh pr view 2>&1; echo $?; gh prune 2>&1; echo $?";
        let library = Library::with_case(line, more, &[]);
        let ran = library.write("demo/raw.bin", b"\0\xff'%s\\").scan(&[]);
        assert_eq!(ran.printed(), "it's $(today) 100%\nall\ndenied\n4\nno stand-in is declared for: gh prune\n1\n");
        let against = json!([{"kind": "program", "name": "date"}, {"kind": "program", "name": "gh"}]);
        assert_eq!(ran.case("it")["against"], against);
        library.run(&["repro", "demo", "it", "--report", library.out().to_str().unwrap()]).exits(0).says(&["denied"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn stderr_is_judged_apart_from_stdout() {
        for (expect, evidence) in [
            ("contains = ['out']", "stderr does not contain `out`"),
            ("not_contains = ['rows']", "stderr contains `rows`"),
            ("matches = ['^rows']", "stderr does not match `^rows`"),
            ("not_matches = ['\\d']", "stderr matches `\\d`"),
        ] {
            let ran =
                Library::with_case("echo out; echo 3 rows >&2", &format!("expect.stderr.{expect}"), &[]).scan(&[]);
            assert_eq!(ran.judged("it", "failed: skill")["evidence"], evidence);
        }
        let ran = Library::with_case("echo 3 rows >&2", "expect.stderr.contains = ['rows']", &[]).scan(&[]);
        ran.judged("it", "passed");
        assert!(ran.findings().iter().all(|finding| !finding.contains("poor-output")), "{:?}", ran.findings());
    }
}
