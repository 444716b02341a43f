//! The two commands that write into a skill.

mod drafts;

use crate::derived::{REPORTER, SAMPLE};
use crate::harness::{Library, items, judgement};

#[test]
fn fix_shows_first_writes_when_told_and_then_has_nothing_left() {
    let library = Library::empty();
    let entry = "\u{feff}---\r\nname: demo\r\ndescription: Counts words. Use when: asked to count\r\n---\r\n[a](references/GUIDE.md)\r\n```bash\r\n./scripts/a.sh\r\n```\r\n";
    library
        .write("demo/skill.md", entry)
        .write("demo/references/guide.md", "# Guide")
        .write("demo/scripts/a.sh", "#!/bin/sh\r\necho a\r\n");
    library
        .run(&["fix"])
        .says(&[
            "+description: \"Counts words. Use when: asked to count\"",
            "rename to SKILL.md",
            "set the execute bit",
        ])
        .refuses(0, &["--write"]);
    assert_eq!(library.read("demo/skill.md"), entry);

    library.run(&["fix", "--write"]).refuses(0, &["Repaired 2 files"]);
    let repaired = entry[3..]
        .replace("GUIDE", "guide")
        .replace("Counts words. Use when: asked to count", "\"Counts words. Use when: asked to count\"");
    assert_eq!(
        (library.read("demo/SKILL.md"), library.read("demo/scripts/a.sh")),
        (repaired, "#!/bin/sh\necho a\n".into())
    );
    assert_eq!(library.lint().findings(), [""; 0]);
    assert_eq!(library.run(&["fix", "--write"]).refuses(0, &["Nothing to repair"]).stdout, "");
}

#[test]
fn fix_never_writes_through_a_link() {
    let library = Library::empty();
    let outside = "---\nname: demo\ndescription: Use when: asked\n---\n";
    library.write("../real.md", outside).write("demo/SKILL.md", "-> ../../real.md").run(&["fix", "--write"]).exits(0);
    assert!(library.read("../real.md") == outside && library.path("demo/SKILL.md").is_symlink());
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn init_declares_what_passed_and_overwrites_nothing() {
        let script = format!("import os, six\nos.environ.get('SHOP_REGION', 'eu')\n{REPORTER}");
        let library = Library::demo(
            "```bash\npython scripts/a.py --input data/rows.json\nsh scripts/b.sh notes.txt\n```",
            &[("scripts/a.py", &script), ("scripts/b.sh", "wc -w $1 >&2"), SAMPLE],
        );
        library.run(&["init"]).exits(0).says(&["wrote demo/health.toml"]);
        assert_eq!(library.read("demo/requirements.txt"), "six\n");
        assert!(library.read("demo/.env.example").contains("SHOP_REGION=\n"));

        let ran = library.scan(&[]);
        let declared = ran.cases_from("declared");
        assert!(
            declared.len() >= 2 && declared.iter().all(|case| case["tier"] == "core" && judgement(case) == "passed"),
            "{declared:#?}"
        );
        assert!(
            ran.demo()["verdict"] == "healthy" && items(&ran.demo()["findings"]).is_empty(),
            "{:#}",
            ran.demo()["findings"]
        );

        library.write("demo/health.toml", "# mine").run(&["init"]).exits(0).says(&["kept demo/health.toml"]);
        assert_eq!(library.read("demo/health.toml"), "# mine");
    }
}
