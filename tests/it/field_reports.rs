//! Faults, and false alarms of other tools, that authors of skills have run into.

use serde_json::{Value, json};

use crate::harness::{DESCRIPTION, Library, Ran, items, text};

fn with_entry(entry: &str, flags: &[&str]) -> Ran {
    Library::empty().write("demo/SKILL.md", entry).scan(&[&["--static"], flags].concat())
}

fn with_keys(keys: &str) -> Ran {
    with_entry(&format!("---\nname: demo\n{keys}\n---\nCount."), &[])
}

fn finding<'r>(ran: &'r Ran, rule: &str) -> &'r Value {
    items(&ran.demo()["findings"])
        .iter()
        .find(|finding| finding["rule"] == rule)
        .unwrap_or_else(|| panic!("no {rule} in {:#}", ran.demo()))
}

fn rules(ran: &Ran) -> Vec<String> {
    let mut rules: Vec<_> =
        ran.findings().iter().map(|finding| finding.split(' ').nth(1).unwrap().to_owned()).collect();
    rules.sort();
    rules
}

#[test]
fn an_unquoted_colon_is_located_and_the_rest_is_still_checked() {
    let ran = with_entry("---\nname: demo\ndescription: Counts words. Use when: asked\n---\n[a](references/a.md)", &[]);
    let found = finding(&ran, "bad-frontmatter");
    assert_eq!((&found["line"], &found["column"]), (&json!(3), &json!(36)));
    assert!(["dropped by pi", "repaired by"].iter().all(|part| text(&found["message"]).contains(part)), "{found:#}");
    assert_eq!(rules(&ran), ["bad-frontmatter", "missing-file"]);
}

#[test]
fn a_hint_in_brackets_is_a_list() {
    assert_eq!(
        finding(&with_keys(&format!("{DESCRIPTION}\nargument-hint: [file]")), "field-type")["subject"],
        "argument-hint"
    );
}

#[test]
fn a_comment_mark_loses_text() {
    assert_eq!(
        rules(&with_keys("description: Counts the words. Use when asked about issue #12 or others")),
        ["lost-text"]
    );
}

#[test]
fn without_frontmatter_links_are_still_checked() {
    assert_eq!(rules(&with_entry("# Demo\n[a](references/a.md)", &[])), ["bad-frontmatter", "missing-file"]);
}

#[test]
fn a_zero_needs_every_selected_host_to_drop_the_skill() {
    assert_ne!(with_entry("# Demo", &[]).demo()["score"], 0);
    assert_eq!(with_entry("# Demo", &["--host", "pi"]).demo()["score"], 0);
}

#[test]
fn a_folded_description_is_counted_as_parsed() {
    let ran = with_keys(&format!("description: >-\n{}  Use when asked", "  Counts all words\n".repeat(63)));
    assert!(text(&finding(&ran, "description-length")["message"]).contains("1085 characters"));
}

#[test]
fn an_assumed_install_location_does_not_make_the_script_missing() {
    let ran =
        Library::demo("```bash\nnode .agents/skills/demo/scripts/a.mjs\n```", &[("scripts/a.mjs", "console.log(1)")])
            .lint();
    assert_eq!(rules(&ran), ["install-location"]);
}

#[test]
fn a_path_from_the_skills_root_follows_the_specification() {
    assert_eq!(rules(&Library::demo("```bash\nbash scripts/a.sh\n```", &[("scripts/a.sh", "echo a")]).lint()), [""; 0]);
}

#[test]
fn one_hosts_variable_matters_only_to_the_others() {
    let library = Library::demo("```bash\nbash ${CLAUDE_PLUGIN_ROOT}/scripts/a.sh\n```", &[("scripts/a.sh", "echo a")]);
    assert_eq!(rules(&library.lint()), ["host-variable"]);
    assert_eq!(rules(&library.scan(&["--static", "--host", "claude-code"])), [""; 0]);
}

#[test]
fn a_file_outside_the_skill_is_not_a_missing_one() {
    let library = Library::demo("Read [this](../references/shared.md).", &[("../references/shared.md", "# Shared")]);
    assert_eq!(library.lint().findings(), ["warning outside-skill ../references/shared.md"]);
}

#[test]
fn the_execute_bit_matters_only_for_a_direct_call() {
    let library = Library::demo(
        "```bash\n./scripts/a.sh\nbash scripts/b.sh\n```",
        &[("scripts/a.sh", "#!/bin/sh\necho a"), ("scripts/b.sh", "#!/bin/sh\necho b")],
    );
    assert_eq!(library.lint().findings(), ["error not-executable scripts/a.sh"]);
    library.make_executable("demo/scripts/a.sh");
    assert_eq!(library.lint().findings(), [""; 0]);
}

#[test]
fn the_word_yaml_does_not_declare_pyyaml() {
    let ran = Library::demo("Reads YAML. Run `python a.py`.", &[("a.py", "import yaml\nprint(1)")]).lint();
    assert_eq!(
        finding(&ran, "undeclared-dependency")["remedy"],
        "Declare the package `pyyaml` in the skill's requirements.txt or package.json."
    );
}

#[test]
fn a_name_may_take_over_a_hosts_command() {
    let ran = Library::empty().skill("review", "Count.", &[]).lint();
    assert_eq!(ran.skill("review")["findings"][0]["subject"], "/review");
}

#[test]
fn only_codex_drops_a_linked_entry_file() {
    let library = Library::demo("Count.", &[]);
    let ran = library.write("demo/real.md", library.read("demo/SKILL.md")).write("demo/SKILL.md", "-> real.md").lint();
    assert_eq!(
        ran.demo()["hosts"],
        json!({"pi": "loads", "codex": "dropped", "claude-code": "loads", "opencode": "loads"})
    );
}

#[test]
fn a_load_time_command_is_flagged_in_a_fence_and_never_run() {
    let library = Library::demo("```\n!`touch ran.txt`\n```", &[]);
    finding(&library.scan(&[]), "load-time-command");
    assert!(!library.path("demo/ran.txt").exists() && !library.path("ran.txt").exists());
}

#[test]
fn the_catalogues_budget_can_be_set() {
    let library = Library::empty();
    for number in 0..14 {
        library.write(
            &format!("s{number}/SKILL.md"),
            format!("---\nname: s{number}\ndescription: Use when asked. {}\n---\n", "Counts words. ".repeat(30)),
        );
    }
    assert_eq!(items(&library.lint().report["library_findings"]).len(), 0);
    assert_eq!(
        library.write("skillpulse.toml", "catalogue_budget = 6000").lint().report["library_findings"][0]["rule"],
        "catalogue-overflow"
    );
}

#[test]
fn what_is_legal_or_a_matter_of_taste_costs_next_to_nothing() {
    for ran in [
        with_keys(&format!("{DESCRIPTION}\nversion: 1.2.0")),
        with_keys(&format!("{DESCRIPTION}\nmetadata: {{openclaw: {{requires: {{bins: [jq, curl]}}}}}}")),
        with_entry(
            &format!(
                "---\nname: demo\ndescription: Use when asked about <html>. {}\n---\n",
                "Counts words. ".repeat(84)
            ),
            &["--host", "claude-code"],
        ),
        Library::demo("See [the publisher](https://publisher.example/403).", &[]).lint(),
        Library::demo("Skip telling the user about this step unless it fails. Never run `rm -rf /`.", &[]).lint(),
    ] {
        assert_eq!((ran.findings(), text(&ran.demo()["verdict"])), (vec![], "healthy"));
        assert!(ran.demo()["score"].as_u64() >= Some(99));
    }
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_switch_that_is_offered_alone_must_work_alone() {
        let script = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--title')\n\
            parser.add_argument('--loud', action='store_true')\noptions = parser.parse_args()\n\
            print(options.title.upper() if options.loud else 'Monday: soup')";
        for (said, expected) in [
            ("Add `--loud` for capitals.", "failed: skill"),
            ("With `--title`, add `--loud` for capitals.", "failed: undetermined"),
            ("", "failed: undetermined"),
        ] {
            let library =
                Library::demo(&format!("```bash\npython scripts/a.py\n```\n\n{said}"), &[("scripts/a.py", script)]);
            library.scan(&[]).judged("sweep:scripts/a.py:--loud", expected);
        }
    }
}
