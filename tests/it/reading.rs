//! What reading alone finds in a skill's sentences, blocks and code, and the look-alikes that it must leave alone.

use crate::harness::{Library, items, text};

type Files = &'static [(&'static str, &'static str)];

const RUN_PYTHON: &str = "Run:\n\n```bash\npython scripts/a.py notes.txt\n```\n\n";
const TAKES_A_FILE: (&str, &str) = (
    "scripts/a.py",
    "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('file')\nprint(parser.parse_args().file)",
);

#[track_caller]
fn assert_finds(samples: &[(&str, Files, &[&str])]) {
    for (body, files, expected) in samples {
        let ran = Library::demo(body, files).lint();
        let named =
            |finding: &serde_json::Value| ["severity", "rule", "subject"].map(|key| text(&finding[key])).join(" ");
        assert_eq!(items(&ran.demo()["findings"]).iter().map(named).collect::<Vec<_>>(), *expected, "{body}");
    }
}

#[test]
fn a_path_is_anothers_where_the_document_shows_it() {
    assert_finds(&[
        (
            "The tools live in the `board-tools` repository.\n\n## Flash\n\n```bash\npython scripts/flash.py\n```",
            &[],
            &[],
        ),
        ("Read `references/style.md` in the house-style skill.", &[], &[]),
        (
            "Look for `Makefile`, `*.mk` and `scripts/dev.sh`.",
            &[("scripts/a.txt", "")],
            &["note missing-file scripts/dev.sh"],
        ),
        ("Follow the format in house-style's\n`references/a.md` and `references/b.md`.", &[], &[]),
        ("Follow this skill's `references/a.md`.", &[], &["error missing-file references/a.md"]),
        ("> See [the claim](.wiki/claims.md).", &[], &["note missing-file .wiki/claims.md"]),
        ("When a page moves, [guide](../guide.md) becomes [guide](../../guide.md).", &[], &[]),
        ("```bash\n#!/bin/bash\n# scripts/check.sh\necho ok\n```", &[("scripts/other.txt", "")], &[]),
        ("```bash\nsudo useradd -m scanner\nsudo cp rules.yml /home/scanner/rules.yml\n```", &[], &[]),
    ]);
}

#[test]
fn a_path_in_any_folder_is_the_skills_where_its_sentence_or_its_siblings_say_so() {
    let steps = &[("steps/a.md", "A"), ("steps/b.md", "B"), ("steps/c.md", "C")];
    assert_finds(&[
        ("Use the list that ships with this skill, `lists/launch.md`.", &[], &["warning missing-file lists/launch.md"]),
        (
            "Read `steps/a.md`, `steps/b.md`, `steps/c.md` and `steps/d.md`.",
            steps,
            &["warning missing-file steps/d.md"],
        ),
        ("Read `steps/a.md`, and then `notes/today.md`.", steps, &[]),
        ("For the fields, see FORMS.md.", &[("forms.md", "F")], &["warning wrong-case FORMS.md"]),
    ]);
}

#[test]
fn a_doubtful_finding_is_a_note() {
    let sure = Library::demo("See [it](references/gone.md).", &[]).lint();
    let doubtful = Library::demo("The grader (`scripts/grade.py`) reads the result.", &[]).lint();
    let standing = [&sure, &doubtful].map(|ran| {
        let finding = &ran.demo()["findings"][0];
        format!("{} {}", finding["severity"], finding["confidence"])
    });
    assert_eq!(standing, [r#""error" "sure""#, r#""note" "doubtful""#]);
}

#[test]
fn a_script_may_declare_by_a_table_or_by_its_own_usage() {
    let table = "## Libraries\n\n| Name | For |\n|---|---|\n| requests | calls |\n\nRun `python a.py now`.";
    assert_finds(&[
        (table, &[("a.py", "import requests, sys\nprint(requests, sys.argv)")], &[]),
        ("Run `bash a.sh`.", &[("a.sh", "echo \"${TARGET_HOST:?name the host to probe}\"")], &[]),
        ("Run `bash a.sh`.", &[("a.sh", "echo \"${TARGET_HOST:?}\"")], &["warning undeclared-variable TARGET_HOST"]),
    ]);
}

#[test]
fn a_project_skill_may_name_the_path_at_which_it_is_committed() {
    let (library, script) = (Library::empty(), [("scripts/a.sh", "echo ok")]);
    library.write(".git/HEAD", "ref: refs/heads/main");
    library.skill(".claude/skills/demo", "Run `sh .claude/skills/demo/scripts/a.sh`.", &script);
    assert_eq!(library.lint().skill(".claude/skills/demo")["findings"], serde_json::json!([]));
    let body = "Run `sh ~/Code/kit/skills/demo/scripts/a.sh`.";
    assert_eq!(Library::demo(body, &script).lint().findings(), ["error host-path ~/Code/kit/skills/demo/"]);
}

#[test]
fn a_script_that_cannot_load_its_parts_is_found() {
    const SOURCES: (&str, &str) = ("scripts/a.sh", "HERE=\"$(dirname \"$0\")\"\nsource \"$HERE/lib.sh\"");
    const REQUIRES: (&str, &str) = ("a.js", "const fs = require('fs');\nconsole.log(fs);");
    assert_finds(&[
        ("Run `bash scripts/a.sh`.", &[SOURCES], &["error missing-file scripts/lib.sh"]),
        ("Run `bash scripts/a.sh`.", &[SOURCES, ("scripts/lib.sh", "A=1")], &[]),
        ("Run `python a.py`.", &[("a.py", "\n")], &["error missing-file a.py"]),
        ("Run `node a.js`.", &[REQUIRES, ("package.json", r#"{"type": "module"}"#)], &["error undefined-name require"]),
        ("Run `node a.js`.", &[REQUIRES, ("package.json", "{}")], &[]),
        (
            "Run `sh a.sh`.",
            &[("a.sh", "cat assets/b.txt"), ("assets/b.txt", "b")],
            &["note working-folder assets/b.txt"],
        ),
    ]);
}

#[test]
fn a_flag_in_prose_belongs_to_the_command_before_it() {
    let with = |more: &str| Library::demo(&format!("{RUN_PYTHON}{more}"), &[TAKES_A_FILE]).lint().findings();
    assert_eq!(with("Add `--verbose` to see each step."), ["warning flag-drift --verbose"]);
    assert_eq!(with("Then run `git push origin`. Add `--force` if it is refused."), [""; 0]);
}

#[test]
fn a_command_is_read_inside_a_quotation_and_not_where_it_is_shown_as_a_mistake() {
    let wrong = "```bash\npython scripts/a.py a.txt --retry\n```";
    assert_finds(&[
        ("> ```bash\n> python scripts/a.py a.txt --retry\n> ```", &[TAKES_A_FILE], &["error flag-drift --retry"]),
        ("```bash\n> python scripts/a.py a.txt\n```", &[TAKES_A_FILE], &[]),
        (&format!("#### ❌ INCORRECT\n\n{wrong}"), &[TAKES_A_FILE], &[]),
        (&format!("#### Error handling in long runs\n\n{wrong}"), &[TAKES_A_FILE], &["error flag-drift --retry"]),
        ("```bash\n# Error: it is a Python script\nsh scripts/a.sh\n```", &[TAKES_A_FILE], &[]),
    ]);
}

#[test]
fn blocks_that_do_not_hold_what_was_meant_are_found() {
    let here = |command: &str| format!("```bash\n{command} <<'END'\nReview this:\n$(cat change.txt)\nEND\n```");
    assert_finds(&[
        (&here("review-tool"), &[], &["warning broken-example $(cat change.txt)"]),
        (&here("cat > review.sh"), &[], &[]),
        ("```markdown\n```bash\nmake\n```\n```\n\n## Then", &[], &["warning nested-fence SKILL.md"]),
        ("````markdown\n```bash\nmake\n```\n````\n\n## Then", &[], &[]),
    ]);
}
