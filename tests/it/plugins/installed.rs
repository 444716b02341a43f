//! `--installed` finds the skills of installed plugins.

use serde_json::json;

use super::MANIFEST;
use crate::harness::Library;

#[test]
fn the_skills_of_enabled_plugins_are_found_where_the_variable_puts_them() {
    let library = Library::empty();
    let (home, settings) = (library.scratch.path().join("home"), library.scratch.path().join("home/moved"));
    let mut records = json!({});
    for name in ["desk", "board", "off", "elsewhere"] {
        let folder = format!("../home/moved/plugins/cache/office/{name}/1.0.0");
        library.skill(&format!("{folder}/skills/minutes"), "List.", &[]).skill(
            &format!("{folder}/docs/sample"),
            "No.",
            &[],
        );
        library.write(&format!("{folder}/{MANIFEST}"), json!({"name": name}).to_string());
        records[format!("{name}@office")] = json!([{"scope": "user", "installPath": library.path(&folder)}]);
    }
    records["elsewhere@office"][0]["projectPath"] = json!("/another/project");
    library
        .write("../home/moved/plugins/installed_plugins.json", json!({"version": 2, "plugins": records}).to_string());
    library.write("../home/moved/settings.json", r#"{"enabledPlugins": {"off@office": false}}"#);
    library.skill("../home/moved/skills/loose", "List.", &[]);
    library.skill("../home/.codex/plugins/cache/office/mail/local/skills/letters", "List.", &[]);
    library.write("../home/.codex/plugins/cache/office/mail/local/.codex-plugin/plugin.json", r#"{"name": "mail"}"#);

    let library = library.with_variable("HOME", &home).with_variable("CLAUDE_CONFIG_DIR", settings);
    let ran = library.with_variable("CODEX_HOME", "").scan(&["--static", "--installed", "--host", "claude-code,codex"]);
    let expected = [
        "~/.codex/plugins/cache/office/mail/local/skills/letters",
        "~/moved/plugins/cache/office/board/1.0.0/skills/minutes",
        "~/moved/plugins/cache/office/desk/1.0.0/skills/minutes",
        "~/moved/skills/loose",
    ];
    assert_eq!((ran.paths(), ran.all_faults()), (expected.into(), vec![]));
    assert_eq!(ran.plugin("~/moved/plugins/cache/office/desk/1.0.0")["skills"], json!([expected[2]]));
}
