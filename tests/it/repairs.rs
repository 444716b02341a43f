//! `fix --verify`: only what a run then proves is offered.

use crate::harness::Library;

const COUNTER: &str = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--output-format')\n\
                       print('counted as', parser.parse_args().output_format)";

fn documented(command: &str, files: &[(&str, &str)]) -> Library {
    Library::demo(&format!("```bash\n{command}\n```"), files)
}

mod needs_sandbox {
    use serde_json::json;

    use super::*;
    use crate::plugins::hooks::hooks_file;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_renamed_flag_a_renamed_file_and_an_install_folder_are_mended() {
        for wrong in [
            "python scripts/count_words.py --output-fmt json",
            "python scripts/count_word.py --output-format json",
            "python ~/.claude/skills/demo/scripts/count_words.py --output-format json",
        ] {
            let library = documented(wrong, &[("scripts/count_words.py", COUNTER)]);
            let (before, right) = (library.read("demo/SKILL.md"), "python scripts/count_words.py --output-format json");
            assert_eq!(library.run(&["fix"]).exits(0).stdout, "");
            library.run(&["fix", "--verify"]).says(&[&format!("+{right}")]).refuses(0, &["Proved: with the repair"]);
            assert_eq!(library.read("demo/SKILL.md"), before);
            library.run(&["fix", "--verify", "--write"]).exits(0);
            assert_eq!(library.read("demo/SKILL.md"), before.replace(wrong, right));
            assert!(!library.path("skillpulse-report").exists());
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_repair_after_which_nothing_passes_is_not_offered() {
        let crashes = format!("{COUNTER}\nprint(len(3))");
        let library = documented("python scripts/a.py --output-fmt json", &[("scripts/a.py", &crashes)]);
        library.skill("linked", "Read [it](references/guides.md).", &[("references/guide.md", "# Guide")]);
        let ran = library.run(&["fix", "--verify", "--write"]);
        assert_eq!(
            ran.refuses(0, &["still does not pass", "no test case runs this line", "Nothing to repair"]).stdout,
            ""
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_hooks_path_gets_its_quotes() {
        for command in ["sh @/a.sh", "sh '@/a.sh'", "sh ./a.sh", "sh $CLAUDE_SKILL_DIR/a.sh"] {
            let library = Library::empty();
            library
                .write(".claude-plugin/plugin.json", r#"{"name": "desk"}"#)
                .write("hooks/hooks.json", hooks_file("Stop", "", json!(command)))
                .write("a.sh", "echo done")
                .run(&["fix", "--verify", "--write"])
                .refuses(0, &["Proved: with the repair, the case `hook:Stop:a.sh` passes"]);
            assert_eq!(library.read("hooks/hooks.json"), hooks_file("Stop", "", json!(r#"sh "@/a.sh""#)));
        }
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs package indexes"]
    fn a_missing_requirement_and_a_missing_bound_are_added() {
        let library =
            documented("python scripts/a.py", &[("scripts/a.py", "import yaml\nprint(yaml.safe_load('a: 1'))")]);
        let old = "from itsdangerous import json\nprint(json.dumps([1]))";
        let files = [("scripts/a.py", old), ("requirements.txt", "itsdangerous>=1.1\n")];
        library.skill("drifted", "```bash\npython scripts/a.py\n```", &files);
        library.run(&["fix", "--verify", "--write"]).refuses(0, &["Repaired 2 files"]);
        assert_eq!(library.read("demo/requirements.txt"), "pyyaml\n");
        assert!(library.read("drifted/requirements.txt").starts_with("itsdangerous>=1.1,<2"));
        library.scan(&["--fail-on", "warning"]);
    }
}
