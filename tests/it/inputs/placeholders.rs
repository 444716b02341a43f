//! Values for what a command leaves to its reader, and commands for scripts that have none.

mod needs_sandbox {
    use crate::harness::Library;
    use crate::inputs::{prints, scanned};

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn each_way_to_write_a_placeholder_gets_what_the_code_uses() {
        let source = "print(len(open(sys.argv[1]).read()) > 50, int(sys.argv[2]))";
        for line in ["<draft> <n>", "\"$DRAFT\" WIDTH", "{text} ${SIZE} [--fast]", "path/to/draft N ..."] {
            prints(&scanned("", &format!("python a.py {line}"), source, &[]), "a.py", "True ");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn alternatives_and_variables_of_the_block_keep_the_authors_values() {
        let ran = scanned("", "TONE=warm\npython a.py <fast|slow> $TONE USD", "print(sys.argv[1:])", &[]);
        prints(&ran, "a.py", "['fast', 'warm', 'USD']");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_script_that_no_document_runs_gets_a_command() {
        let files = [
            (
                "scripts/a.py",
                "'''Usage: python a.py <notes> --loud'''\nimport sys\nif '--loud' not in sys.argv:\n    sys.exit(__doc__)\nprint(sys.argv[2], open(sys.argv[1]).read())",
            ),
            (
                "scripts/b.sh",
                "#!/bin/bash\nfolder=\"$1\"\n[ -d \"$folder\" ] || { echo 'usage' >&2; exit 2; }\nls \"$folder\"",
            ),
            (
                "scripts/c.js",
                "#!/usr/bin/env node\nconst fs = require('fs');\nif (process.argv[2] === '--help') process.exit();\nconsole.log(JSON.parse(fs.readFileSync(process.argv[2])).cost.toFixed(1));",
            ),
        ];
        let ran = Library::demo("Count.", &files).scan(&[]);
        prints(&ran, "scripts/a.py", "--loud Our team");
        prints(&ran, "scripts/b.sh", "README.md");
        prints(&ran, "scripts/c.js", "1270.0");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_script_that_reads_stdin_gets_some() {
        prints(
            &scanned("", "tool export | python a.py", "print(json.load(sys.stdin)['email'])", &[]),
            "a.py",
            "ada@example.com",
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_refusal_that_names_the_choices_is_answered() {
        let source = "if len(sys.argv[1]) != 4:\n    sys.exit(f'Unknown style {sys.argv[1]}. Choose from: bold, thin')\nprint(sys.argv[1] * 2)";
        prints(&scanned("", "python a.py <style>", source, &[]), "a.py", "boldbold");
    }
}
