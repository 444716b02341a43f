//! Plugins in every format, in gates, baselines, decisions and shards.

use serde_json::{Value, json};

use super::{MANIFEST, desk};
use crate::harness::{Library, items, text};

const BROKEN: &str = "{\"name\": \"desk\",\n \"version\": [\"<b>\\u001b[2J\"]}";

fn broken() -> Library {
    desk("List.", &[(MANIFEST, BROKEN)])
}

#[test]
fn every_format_has_the_fault_at_its_place() {
    let library = broken();
    for (format, part) in [
        ("text", ".claude-plugin/plugin.json:2"),
        ("text", "Plugins: 1 refused by an agent program"),
        ("markdown", "| desk | error `bad-manifest`"),
        ("github", "::error file=.claude-plugin/plugin.json,line=2,title=bad-manifest"),
        ("junit", "<testsuite name=\"plugin:.\" tests=\"1\" failures=\"1\""),
        ("sarif", "\"uri\": \".claude-plugin/plugin.json\""),
    ] {
        let ran = library.scan(&["--static", "--format", format]).says(&[part]);
        assert!(!ran.stdout.contains('\u{1b}'), "{format}");
    }
    let out = library.out();
    library.run(&["show", "desk", "--report", out.to_str().unwrap()]).says(&["error[bad-manifest]", "desk is refused"]);
    library.run(&["show", "plugin:dsk", "--report", out.to_str().unwrap()]).refuses(2, &["no plugin `dsk`", "desk"]);
}

#[test]
fn gates_count_a_plugins_faults_unless_they_are_set_aside() {
    let library = broken();
    for gate in ["fatal", "error", "warning"] {
        library.try_scan(&["--static", "--fail-on", gate]).refuses(1, &["because of 1 plugin: plugin:desk"]);
    }
    let out = library.out();
    let review = ["review", "plugin:desk", "version", "--false-alarm", "--reason", "our host takes it", "--report"];
    library.run(&[&review[..], &[out.to_str().unwrap()]].concat()).exits(0);
    library.scan(&["--static", "--fail-on", "fatal,error"]);

    let library = broken();
    library.write("skillpulse.toml", "[[suppress]]\nrule = 'bad-manifest'\nskill = 'desk'");
    assert_eq!(library.scan(&["--static", "--fail-on", "fatal,warning"]).plugin(".")["suppressed"], 1);
}

#[test]
fn a_new_fault_is_a_regression_and_a_first_sight_of_a_plugin_is_not() {
    let library = desk("List.", &[]);
    let (out, file) = (library.out(), library.path("../baseline.json"));
    let (out, file) = (out.to_str().unwrap(), file.to_str().unwrap());
    library.lint();
    library.run(&["baseline", "save", out, "--to", file]).exits(0);
    let gate = ["--static", "--baseline", file, "--fail-on", "regression"];
    assert_eq!(library.scan(&gate).report["comparison"]["changes"], json!([]));

    let ran = library.write(MANIFEST, BROKEN).try_scan(&gate).refuses(1, &["because of 1 plugin"]);
    assert_eq!(ran.report["comparison"]["changes"][0]["skill"], "plugin:.");

    let mut earlier: Value = serde_json::from_str(&library.read("../baseline.json")).unwrap();
    earlier.as_object_mut().unwrap().remove("plugins");
    earlier["rules"].as_array_mut().unwrap().retain(|rule| rule != "bad-manifest");
    library.write("../baseline.json", earlier.to_string()).scan(&gate);
}

#[test]
fn a_change_to_a_manifest_selects_its_plugin_and_shards_share_plugins_out() {
    let library = Library::empty();
    for name in ["a", "b"] {
        library.skill(&format!("{name}/skills/minutes"), "List.", &[]);
        library.write(&format!("{name}/{MANIFEST}"), json!({"name": name}).to_string());
    }
    let paths = |flags: &[&str]| {
        let ran = library.scan(&[&["--static"], flags].concat());
        items(&ran.report["plugins"]).iter().map(|plugin| text(&plugin["path"]).to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(paths(&["--changed-files", "b/.claude-plugin/plugin.json"]), ["b"]);
    assert_eq!(paths(&["--skill", "plugin:a"]), ["a"]);
    assert_eq!([paths(&["--shard", "1/2"]), paths(&["--shard", "2/2"])], [["a"], ["b"]]);
}

mod needs_programs {
    use super::*;
    use crate::outside_tools::{browse, texts};
    use crate::plugins::hooks::hooks_file;

    #[test]
    #[ignore = "needs chromium"]
    fn the_page_leads_from_the_plugins_to_a_hooks_output() {
        let library = broken();
        library
            .write("hooks/hooks.json", hooks_file("Stop", "", json!(r#"sh "@/a.sh""#)))
            .write("a.sh", "echo all-is-well");
        library.scan(&[]);
        assert!(texts(&browse(&library, "plugins"), "tbody tr")[0].contains("claude-code: refused"));
        let page = browse(&library, "skill/plugin%3A./case/hook%3AStop%3Aa.sh");
        let shown = texts(&page, "main").concat();
        assert!(shown.contains("all-is-well") && shown.contains("<b>"), "{shown}");
    }
}
