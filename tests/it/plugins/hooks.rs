//! Hooks and MCP servers, as far as reading them goes.

use serde_json::{Value, json};

use super::{desk, faults};
use crate::harness::{DESCRIPTION, Library, text};

pub const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";

/// A hooks file in which `@` stands for the root's variable.
pub fn hooks_file(event: &str, matcher: &str, hook: Value) -> String {
    let hook = if hook.is_string() { json!({"type": "command", "command": hook}) } else { hook };
    format!("{:#}", json!({"hooks": {event: [{"matcher": matcher, "hooks": [hook]}]}})).replace('@', ROOT)
}

fn faults_of(file: &str) -> Vec<String> {
    let files = [("hooks/hooks.json", file), ("hooks/run.sh", "#!/bin/sh\nexit 0"), ("hooks/plain.sh", "exit 0")];
    let library = desk("List.", &files);
    library.make_executable("hooks/run.sh");
    library.lint().all_faults()
}

#[test]
fn a_command_that_cannot_reach_its_script_is_told_from_one_that_can() {
    for (command, expected) in [
        (r#""@/hooks/run.sh""#, ""),
        (r#"sh "@"/hooks/plain.sh"#, ""),
        (r#"sh -c '"@/hooks/run.sh"'"#, ""),
        (r#"cd "@/hooks" && sh plain.sh"#, ""),
        (r#"[ -f "@/hooks/extra.sh" ] && sh "@/hooks/extra.sh""#, ""),
        ("sh scripts/of-the-project.sh", ""),
        ("@/hooks/run.sh", "warning hook-path hooks/run.sh"),
        ("'@/hooks/run.sh'", "error hook-path hooks/run.sh"),
        ("./hooks/run.sh", "error hook-path hooks/run.sh"),
        (r#""$CLAUDE_PROJECT_DIR/hooks/run.sh""#, "error hook-path hooks/run.sh"),
        (r#"python3 "@/hooks/guard.py""#, "error missing-file hooks/guard.py"),
        (r#""@/hooks/plain.sh""#, "error not-executable hooks/plain.sh"),
        ("@/hooks/plain.sh", "error not-executable hooks/plain.sh, warning hook-path hooks/plain.sh"),
        (r#"prettier --write "$CLAUDE_FILE_PATHS""#, "error hook-variable CLAUDE_FILE_PATHS"),
    ] {
        assert_eq!(faults_of(&hooks_file("PostToolUse", "Write", json!(command))).join(", "), expected, "{command}");
    }
    let with_args = json!({"type": "command", "command": "sh", "args": ["@/hooks/plain.sh"]});
    assert_eq!(faults_of(&hooks_file("Stop", "", with_args)), [""; 0]);
}

#[test]
fn an_entry_that_the_host_ignores_is_reported() {
    let command = || json!("true");
    for (file, expected) in [
        ("{\"hooks\": {},}".into(), "error bad-hook hooks/hooks.json"),
        (r#"{"Stop": []}"#.into(), "error bad-hook hooks/hooks.json"),
        (r#"{"hooks": {"Stop": [{"type": "command", "command": "true"}]}}"#.into(), "error bad-hook Stop"),
        ("\u{feff}{\"hooks\": {}}".into(), "error bad-hook hooks/hooks.json"),
        (r#"{"hooks": {"Stop": [{"matcher": null, "hooks": []}]}}"#.into(), "error bad-hook Stop"),
        (
            hooks_file("Stop", "", json!({"type": "command", "command": "true", "timeout": 0})),
            "error bad-hook Stop.timeout",
        ),
        (hooks_file("sessionStart", "", command()), "error bad-hook sessionStart"),
        (hooks_file("BeforeLunch", "", command()), "warning bad-hook BeforeLunch"),
        (hooks_file("Stop", "", json!({"command": "true"})), "error bad-hook Stop.type"),
        (
            hooks_file("Stop", "", json!({"type": "command", "command": "true", "timeout": "5"})),
            "error bad-hook Stop.timeout",
        ),
        (hooks_file("PreToolUse", "bash", command()), "error bad-hook bash"),
        (hooks_file("PreToolUse", "Bash(git push:*)", command()), "error bad-hook Bash(git push:*)"),
        (hooks_file("PreToolUse", "mcp__rooms__.*|TodoWrite", command()), ""),
        (hooks_file("Stop", "", json!({"type": "prompt", "prompt": "Is it done?"})), ""),
    ] {
        assert_eq!(faults_of(&file).join(", "), expected, "{file}");
    }
}

#[test]
fn a_variable_that_is_never_set_is_an_error_unless_the_script_reads_its_event() {
    let file = hooks_file("PostToolUse", "Bash", json!(r#"sh "@/hooks/spot.sh""#));
    let scan = |script| desk("List.", &[("hooks/hooks.json", &file), ("hooks/spot.sh", script)]).lint();
    let ran = scan("\necho \"${CLAUDE_TOOL_OUTPUT:-}\" | grep error");
    assert_eq!(ran.all_faults(), ["error hook-variable CLAUDE_TOOL_OUTPUT"]);
    let finding = &ran.plugin(".")["findings"][0];
    assert_eq!((text(&finding["file"]), &finding["line"]), ("hooks/spot.sh", &json!(2)));
    assert_eq!(scan("said=${CLAUDE_TOOL_OUTPUT:-$(cat)}").all_faults(), [""; 0]);
}

pub fn with_frontmatter_hook(command: &str, files: &[(&str, &str)]) -> Library {
    let (library, hook) = (Library::demo("", files), format!("        - type: command\n          command: {command}"));
    let hooks = format!("hooks:\n  PostToolUse:\n    - matcher: Write\n      hooks:\n{hook}");
    library.write("demo/SKILL.md", format!("---\nname: demo\n{DESCRIPTION}\n{hooks}\n---\nTidy.\n"));
    library
}

#[test]
fn a_hook_in_frontmatter_is_the_skills_own_fault() {
    let library = with_frontmatter_hook(r#"sh "${CLAUDE_SKILL_DIR}/scripts/a.sh""#, &[("scripts/a.sh", "exit 0")]);
    let ran = library.lint();
    assert_eq!(
        (ran.findings(), &ran.demo()["findings"][0]["line"]),
        (vec!["error hook-variable CLAUDE_SKILL_DIR".into()], &json!(9))
    );
    assert_eq!(library.scan(&["--static", "--host", "pi"]).findings(), [""; 0]);
}

#[test]
fn a_server_that_is_dropped_or_cannot_start_is_reported() {
    for (server, expected) in [
        (json!({"command": "python3", "args": ["@/server.py"]}), ""),
        (json!({"command": "npx", "args": ["-y", "rooms"], "env": {"KEY": "${KEY}"}}), ""),
        (json!({"type": "http", "url": "https://rooms.example.com"}), ""),
        (json!({"command": "uv", "args": ["run", "--directory", "@", "server.py"]}), ""),
        (json!({"url": "https://rooms.example.com"}), "error bad-mcp-server rooms"),
        (json!({"command": "python3", "args": "@/server.py"}), "error bad-mcp-server rooms"),
        (json!({"command": "python3 @/server.py"}), "error bad-mcp-server rooms"),
        (json!({"command": "python3", "args": ["./server.py"]}), "error bad-mcp-server rooms"),
        (json!({"command": "python3", "args": ["$CLAUDE_PLUGIN_ROOT/server.py"]}), "error bad-mcp-server rooms"),
        (json!({"command": "node", "args": ["@/dist/index.js"]}), "error missing-file dist/index.js"),
    ] {
        for file in [json!({"rooms": server}), json!({"mcpServers": {"rooms": server}})] {
            let ran =
                desk("List.", &[(".mcp.json", &file.to_string().replace('@', ROOT)), ("server.py", "print()")]).lint();
            assert_eq!(faults(ran.plugin(".")).join(", "), expected, "{file}");
        }
    }
}

#[test]
fn a_key_in_a_file_of_servers_stays_out_of_the_report() {
    let file = r#"{"rooms": {"url": "https://rooms.example.com", "headers": {"Authorization": "kept-private"}}}"#;
    let ran = desk("List.", &[(".mcp.json", file)]).lint();
    assert_eq!(ran.all_faults(), ["error bad-mcp-server rooms"]);
    assert!(!crate::harness::all_text(&ran.out).contains("kept-private"));
}

#[test]
fn fix_repairs_the_script_of_a_hook() {
    let file = hooks_file("Stop", "", json!(r#""@/hooks/a.js""#));
    let library =
        desk("List.", &[("hooks/hooks.json", &file), ("hooks/a.js", "#!/usr/bin/env node\r\nconsole.log(1);\r\n")]);
    assert_eq!(library.lint().all_faults(), ["error crlf-script hooks/a.js", "error not-executable hooks/a.js"]);
    library.run(&["fix", "--write"]).exits(0);
    assert_eq!(library.lint().all_faults(), [""; 0]);
}

#[test]
fn a_scan_that_runs_nothing_lists_the_hooks_as_not_run() {
    let library = desk("List.", &[("hooks/hooks.json", &hooks_file("Stop", "", json!("true")))]);
    let ran = library.lint().says(&["Plugins: 1 not checked in full", "scan without --static: 1 case of desk"]);
    let case = &ran.plugin(".")["cases"][0];
    assert_eq!((text(&case["origin"]), text(&case["outcome"])), ("hook", "skipped"));
    library.try_scan(&["--static", "--fail-on", "unverified"]).refuses(1, &["because of 1 plugin: plugin:desk"]);
}
