//! Which skills a scan finds, and what hosts make of their places.

use serde_json::json;

use crate::harness::{DESCRIPTION, Library, items, text};

#[test]
fn hidden_nested_linked_and_misspelt_skills_are_all_found_once() {
    let library = Library::empty();
    for path in [".claude/skills/hidden", "outer", "outer/inner", "../elsewhere/linked", "有 空格"] {
        library.skill(path, "Count.", &[]);
    }
    library
        .write("linked", "-> ../elsewhere/linked")
        .write("twin", "-> outer")
        .write("loop", "-> .")
        .write("gone", "-> nowhere");
    library
        .write("dangling/SKILL.md", "-> nowhere.md")
        .write("lower/skill.md", format!("---\nname: lower\n{DESCRIPTION}\n---\n"));
    library.write("docs/skill.md", "# How to write a skill");
    let ran = library.lint().refuses(0, &["where a link leads nowhere, such as gone"]);
    assert_eq!(
        ran.paths(),
        [".claude/skills/hidden", "dangling", "linked", "lower", "outer", "outer/inner", "有 空格"]
    );
    let zeros: Vec<_> = ran.paths().into_iter().filter(|path| ran.skill(path)["score"] == 0).collect();
    assert_eq!(zeros, ["dangling", "lower"]);
}

#[test]
fn settings_and_flags_narrow_the_scan() {
    let library = Library::empty();
    ["a/one", "a/two", "a/draft-x", "b/three"].iter().for_each(|path| _ = library.skill(path, "Count.", &[]));
    assert_eq!(library.scan(&["a/one", "b", "--static"]).paths(), ["a/one", "b/three"]);
    assert_eq!(library.scan(&["a/one/SKILL.md", "--static"]).paths(), ["."]);
    library.write("skillpulse.toml", "skill_dirs = ['a']\nexclude_skills = ['draft-*']");
    assert_eq!(library.lint().paths(), ["a/one", "a/two"]);
    assert_eq!(library.scan(&["--skill", "two"]).paths(), ["a/two"]);
    library.try_scan(&["--skill", "twoo"]).refuses(2, &["Did you mean `two`?"]);
}

#[test]
fn a_library_can_give_cases_to_a_skill_that_it_cannot_edit() {
    let library = Library::demo("Count.", &[]).unconfined();
    library.write(
        "skillpulse.toml",
        "[[skills.demo.case]]\nid = 'it'\nrun = 'echo hi'\n[[skills.demo.case]]\nid = 'other'\nrun = 'exit 1'",
    );
    let ran = library.scan(&["--case", "it"]);
    assert_eq!(ran.printed(), "hi\n");
    ran.judged("other", "skipped");
    library.try_scan(&["--case", "othr"]).refuses(2, &["Did you mean `other`?"]);
}

#[test]
fn a_collision_names_the_winner_and_stays_within_its_folder() {
    let library = Library::empty();
    for path in ["a/first", "a/second", "b/third"] {
        library.write(&format!("{path}/SKILL.md"), format!("---\nname: same\n{DESCRIPTION}\n---\n"));
    }
    let ran = library.lint();
    let collision =
        |path| items(&ran.skill(path)["findings"]).iter().find(|finding| finding["rule"] == "name-collision");
    assert!(text(&collision("a/second").unwrap()["message"]).contains("pi keeps `a/first`"));
    assert!(collision("b/third").is_none());
}

#[test]
fn a_hosts_variable_moves_its_folder() {
    let library = Library::empty();
    library.skill("../home/.codex/skills/left", "Count.", &[]).skill("../home/moved/skills/mine", "Count.", &[]);
    let home = library.scratch.path().join("home");
    let library = library.with_variable("CODEX_HOME", home.join("moved")).with_variable("HOME", home);
    let ran = library.scan(&["--installed", "--static", "--host", "codex"]);
    assert!(ran.paths().contains(&"~/moved/skills/mine") && !ran.paths().contains(&"~/.codex/skills/left"));
}

#[test]
fn installed_scans_the_folders_that_hosts_read() {
    let library = Library::empty();
    for path in [
        "../home/.claude/skills/mine",
        ".agents/skills/shared",
        "unlisted",
        "../home/pack/listed",
        "../home/pack/other",
    ] {
        library.skill(path, "Count.", &[]);
    }
    library
        .write("../home/pack/package.json", r#"{"pi": {"skills": ["./listed"]}}"#)
        .write("../home/.pi/agent/settings.json", r#"{"packages": ["~/pack"]}"#);
    let home = library.scratch.path().join("home");
    let library = library.with_variable("HOME", home).with_variable("CODEX_HOME", "none");
    let ran = library.scan(&["--installed", "--static"]);
    assert_eq!(ran.paths(), [".agents/skills/shared", "~/.claude/skills/mine", "~/pack/listed", "~/pack/other"]);
    assert_eq!(
        ran.skill("~/.claude/skills/mine")["hosts"],
        json!({"pi": "dropped", "codex": "dropped", "claude-code": "loads", "opencode": "loads"})
    );
    assert_eq!(
        (text(&ran.skill("~/pack/listed")["hosts"]["pi"]), text(&ran.skill("~/pack/other")["hosts"]["pi"])),
        ("loads", "dropped")
    );
}
