//! Plugins and marketplaces: what installs, and how a skill is judged inside one.

pub mod hooks;
mod hooks_run;
mod installed;
mod manifests;
mod shown;

use serde_json::{Value, json};

use crate::harness::{Library, Ran, items, text};

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
pub const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// A library that is the plugin `desk`, with the skill `skills/minutes`.
pub fn desk(body: &str, files: &[(&str, &str)]) -> Library {
    let library = Library::empty();
    library.skill("skills/minutes", body, &[]).write(MANIFEST, r#"{"name": "desk", "version": "1.0.0"}"#);
    files.iter().for_each(|(file, content)| _ = library.write(file, content));
    library
}

pub fn marketplace(entries: Value) -> String {
    format!("{:#}", json!({"name": "office", "owner": {"name": "Ada"}, "plugins": entries}))
}

/// The errors and warnings of a skill or a plugin, as "SEVERITY RULE SUBJECT".
pub fn faults(owner: &Value) -> Vec<String> {
    let serious = items(&owner["findings"]).iter().filter(|finding| finding["severity"] != "note");
    serious.map(|finding| ["severity", "rule", "subject"].map(|key| text(&finding[key])).join(" ")).collect()
}

impl Ran {
    #[track_caller]
    pub fn plugin(&self, path: &str) -> &Value {
        let found = items(&self.report["plugins"]).iter().find(|plugin| plugin["path"] == path);
        found.unwrap_or_else(|| panic!("no plugin {path} in {:#}", self.report["plugins"]))
    }

    /// Those of all plugins, then of all skills.
    pub fn all_faults(&self) -> Vec<String> {
        ["plugins", "skills"].iter().flat_map(|key| items(&self.report[key])).flat_map(faults).collect()
    }
}

const FROM_ROOT: &str = "```bash\npython3 \"${CLAUDE_PLUGIN_ROOT}/scripts/tally.py\"\n```";

#[test]
fn the_roots_variable_is_the_plugins_folder_and_not_the_skills() {
    let ran = desk(FROM_ROOT, &[("scripts/tally.py", "print(3)")]).lint();
    assert_eq!(ran.all_faults(), [""; 0]);
    let ran = desk(FROM_ROOT, &[("skills/minutes/scripts/tally.py", "print(3)")]).lint();
    assert_eq!(faults(ran.skill("skills/minutes")), ["error plugin-root scripts/tally.py"]);
    assert_eq!(desk(FROM_ROOT, &[]).lint().all_faults(), ["error missing-file ${CLAUDE_PLUGIN_ROOT}/scripts/tally.py"]);
}

#[test]
fn a_skill_scanned_alone_is_still_judged_in_its_plugin() {
    let ran = desk(FROM_ROOT, &[("skills/minutes/scripts/tally.py", "print(3)")]).scan(&["--static", "skills/minutes"]);
    assert_eq!(faults(ran.skill(".")), ["error plugin-root scripts/tally.py"]);
    assert!(ran.report["plugins"].is_null());
}

#[test]
fn a_hosts_variable_is_a_fault_only_for_the_other_hosts_that_the_plugin_is_for() {
    let library =
        desk(FROM_ROOT, &[("scripts/tally.py", "print(3)"), (".codex-plugin/plugin.json", r#"{"name": "desk"}"#)]);
    let ran = library.lint();
    assert_eq!(ran.all_faults(), ["warning host-variable CLAUDE_PLUGIN_ROOT"]);
    assert!(text(&ran.skill("skills/minutes")["findings"][0]["message"]).ends_with("but not by codex"));
}

#[test]
fn a_variable_without_braces_is_not_filled_in() {
    let body = "```bash\nsh \"$CLAUDE_SKILL_DIR/scripts/a.sh\"\n```";
    let ran = desk(body, &[("skills/minutes/scripts/a.sh", "echo")]).lint();
    assert_eq!(ran.all_faults(), ["warning host-variable CLAUDE_SKILL_DIR"]);
}

#[test]
fn a_skill_in_a_group_folder_is_not_loaded_unless_the_group_is_listed() {
    let library = desk("Count.", &[]);
    library.skill("skills/finance/payroll", "Add.", &[]).skill("skills/minutes/inner", "Part.", &[]);
    let ran = library.lint();
    assert_eq!(ran.all_faults(), ["error skill-not-loaded desk"]);
    let payroll = ran.skill("skills/finance/payroll");
    assert_eq!((&payroll["hosts"]["claude-code"], &payroll["hosts"]["codex"]), (&json!("dropped"), &json!("loads")));
    assert_eq!(ran.plugin(".")["skills"], json!(["skills/minutes"]));

    library.write(MANIFEST, r#"{"name": "desk", "skills": ["./skills/finance"]}"#);
    assert_eq!(library.lint().all_faults(), [""; 0]);
    library.write(MANIFEST, r#"{"name": "desk", "skills": ["./skills/minutes"]}"#);
    assert_eq!(library.lint().all_faults(), [""; 0], "one that an author's own list leaves out is left out on purpose");
}

#[test]
fn a_file_outside_the_plugin_is_not_copied() {
    let library = Library::empty();
    library.write(MARKETPLACE, marketplace(json!([{"name": "desk", "source": "./desk"}])));
    library.skill("desk/skills/minutes", "Read [one](../../style.md) and [two](../../../shared.md).", &[]);
    library.write("desk/style.md", "a").write("shared.md", "b");
    assert_eq!(library.lint().all_faults(), ["warning outside-plugin ../../../shared.md"]);
}

#[test]
fn equal_names_in_two_plugins_do_not_collide() {
    let library = Library::empty();
    for folder in ["desk", "board"] {
        library.write(
            &format!("{folder}/SKILL.md"),
            format!("---\nname: minutes\n{}\n---\nList.", crate::harness::DESCRIPTION),
        );
    }
    assert_eq!(library.lint().all_faults(), ["warning name-collision minutes"; 2]);
    let entries = json!([{"name": "desk", "source": "./desk"}, {"name": "board", "source": "./board"}]);
    assert_eq!(library.write(MARKETPLACE, marketplace(entries)).lint().all_faults(), [""; 0]);
}

#[test]
fn commands_and_agents_get_the_checks_of_files() {
    let command = "---\nargument-hint: <folder>\n---\nRun `scripts/of-the-project.sh`.\n\n```bash\n\
        \"${CLAUDE_PLUGIN_ROOT}/scripts/tally.sh\"\ndu -k | awk '{ print $1 }'\n```";
    let files = [
        ("commands/tally.md", command),
        ("scripts/tally.sh", "#!/bin/sh\necho 3"),
        ("agents/clerk.md", "Read `${CLAUDE_PLUGIN_ROOT}/references/style.md` first."),
    ];
    let ran = desk("Count.", &files).lint();
    let expected = [
        "error missing-file ${CLAUDE_PLUGIN_ROOT}/references/style.md",
        "warning not-executable scripts/tally.sh",
        "warning argument-text $1",
    ];
    let mut found = faults(ran.plugin("."));
    found.sort_by_key(|fault| expected.iter().position(|own| own == fault));
    assert_eq!(found, expected);
    assert_eq!(ran.skill("skills/minutes")["verdict"], "healthy");
}

#[test]
fn a_template_of_a_plugin_is_no_plugin() {
    let ran =
        Library::demo("Copy the template.", &[("templates/new/.claude-plugin/plugin.json", "{\"name\": {{NAME}}}")])
            .lint();
    assert!(ran.report["plugins"].is_null());
}

const TALLY: &str = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--all', action='store_true')\n\
    options = parser.parse_args()\nprint(len(options.all) if options.all else 3, 'decisions')";

#[test]
fn a_script_that_skills_share_is_read_as_the_plugins_own() {
    let body = FROM_ROOT.replace("py\"", "py\" --every");
    let ran = desk(&body, &[("scripts/tally.py", TALLY), ("scripts/unused.py", "print(")]).lint();
    assert_eq!(ran.all_faults(), ["error flag-drift --every"]);
    assert_eq!(ran.plugin(".")["findings"][0]["file"], "skills/minutes/SKILL.md");
}

mod needs_sandbox {
    use super::*;
    use crate::harness::judgement;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_script_that_skills_share_is_run_and_a_declared_case_may_name_it() {
        let health = "[[case]]\nid = 'it'\nrun = 'python3 \"${CLAUDE_PLUGIN_ROOT}/scripts/tally.py\"'";
        let ran = desk(FROM_ROOT, &[("scripts/tally.py", TALLY), ("skills/minutes/health.toml", health)]).scan(&[]);
        let cases: Vec<_> = items(&ran.plugin(".")["cases"])
            .iter()
            .map(|it| format!("{} {}", text(&it["origin"]), judgement(it)))
            .collect();
        assert_eq!(cases, ["startup passed", "documented passed", "sweep failed: skill"]);
        let skill = ran.skill("skills/minutes");
        assert_eq!((judgement(&skill["cases"][0]), faults(skill)), ("passed".into(), vec![]));
    }
}
