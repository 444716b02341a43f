//! Hooks and MCP servers in the sandbox.

mod needs_sandbox {
    use serde_json::{Value, json};

    use crate::harness::{Library, Ran, judgement, text};
    use crate::plugins::desk;
    use crate::plugins::hooks::{ROOT, hooks_file, with_frontmatter_hook};

    fn with_hook((event, matcher): (&str, &str), command: &str, files: &[(&str, &str)]) -> Library {
        let library = desk("List.", files);
        library.write("hooks/hooks.json", hooks_file(event, matcher, json!(command)));
        library
    }

    fn only_case(ran: &Ran) -> &Value {
        &ran.plugin(".")["cases"][0]
    }

    #[track_caller]
    fn assert_judged(ran: &Ran, expected: &str) {
        let case = only_case(ran);
        assert_eq!(judgement(case), expected, "{case:#}\n{}", ran.log(&case["runs"][0]["stderr"]));
    }

    fn python(event: (&str, &str), code: &str) -> Ran {
        let script = format!("import json, os, sys\nevent = json.load(sys.stdin)\n{code}\n");
        with_hook(event, r#"python3 "@/hooks/a.py""#, &[("hooks/a.py", &script)]).scan(&[])
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_hook_runs_as_the_host_runs_it() {
        let code = r#"
root = os.environ["CLAUDE_PLUGIN_ROOT"]
assert " " in root and root.endswith("/desk/1.0.0") and os.path.isfile(root + "/skills/minutes/SKILL.md")
assert os.getcwd() == event["cwd"] == os.environ["CLAUDE_PROJECT_DIR"] != root
assert os.path.isdir(os.environ["CLAUDE_PLUGIN_DATA"]) and os.path.isfile(event["transcript_path"])
assert not {"CLAUDE_ENV_FILE", "CLAUDE_SKILL_DIR", "ROOMS_API_KEY"} & set(os.environ)
print(event["hook_event_name"], event["tool_name"], open(event["tool_input"]["file_path"]).readline())"#;
        let script = format!("import json, os, sys\nevent = json.load(sys.stdin){code}");
        let library = with_hook(("PostToolUse", "Edit|Write"), r#"python3 "@/hooks/a.py""#, &[("hooks/a.py", &script)]);
        let library = library
            .with_variable("CLAUDE_SKILL_DIR", "/somewhere")
            .with_variable("ROOMS_API_KEY", "sk-0123456789abcdef");
        for sandbox in ["namespaces", "landlock"] {
            let ran = library.scan(&["--sandbox", sandbox]);
            assert_judged(&ran, "passed");
            assert_eq!(ran.log(&only_case(&ran)["runs"][0]["stdout"]).trim(), "PostToolUse Write # Notes");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_crash_on_what_the_host_sends_is_the_plugins_and_costs_no_skill_a_point() {
        let ran = python(("PostToolUse", "Bash"), "print(event['tool_output'])");
        assert_judged(&ran, "failed: skill");
        assert_eq!(
            (&only_case(&ran)["crash_site"]["line"], text(&ran.skill("skills/minutes")["verdict"])),
            (&json!(3), "healthy")
        );
        assert_judged(&python(("PreToolUse", "*"), "print(event['tool_input']['file_path'])"), "failed: skill");
        assert_judged(&python(("PreToolUse", "Bash"), "print(os.environ['CLAUDE_TOOL_INPUT'])"), "failed: skill");
        let node =
            "const event = JSON.parse(require('fs').readFileSync(0, 'utf8'));\nconsole.log(event.tool_output.stdout);";
        assert_judged(
            &with_hook(("PostToolUse", "Bash"), r#"node "@/a.js""#, &[("a.js", node)]).scan(&[]),
            "failed: skill",
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_crash_on_what_we_made_up_is_nobodys() {
        assert_judged(
            &python(("PreToolUse", "mcp__rooms__book"), "print(event['tool_input']['room'])"),
            "failed: undetermined",
        );
        assert_judged(&python(("TaskCompleted", ""), "print(event['task_id'])"), "failed: undetermined");
        let of_transcript = "print(json.loads(open(event['transcript_path']).readline())['uuid'])";
        assert_judged(&python(("Stop", ""), of_transcript), "failed: undetermined");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_key_or_a_program_that_the_user_would_have_is_the_environments() {
        assert_judged(&python(("Stop", ""), "print(len(os.environ['ROOMS_API_KEY']))"), "failed: environment");
        let script = "command -v roomctl > /dev/null || { echo 'roomctl is needed' >&2; exit 2; }";
        let ran = with_hook(("PreToolUse", "Bash"), r#"bash "@/a.sh""#, &[("a.sh", script)]).scan(&[]);
        assert_judged(&ran, "failed: environment");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_refusal_is_a_pass_and_pythons_own_exit_2_is_not() {
        let ran =
            python(("PreToolUse", "Write"), "print('plan.md not found: write it first', file=sys.stderr)\nsys.exit(2)");
        assert_judged(&ran, "passed");
        assert!(text(&only_case(&ran)["notes"][0]).contains("blocked the event"));
        assert_judged(&with_hook(("PreToolUse", "Bash"), r#"python3 "@/gone.py""#, &[]).scan(&[]), "failed: skill");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_control_run_shows_that_a_space_is_what_breaks_it() {
        let script = "#!/bin/sh\ncat $(dirname \"$0\")/greeting.txt";
        let files = [("hooks/a.sh", script), ("hooks/greeting.txt", "hello")];
        let ran = with_hook(("SessionStart", "startup"), r#"sh "@/hooks/a.sh""#, &files).scan(&[]);
        assert_judged(&ran, "failed: skill");
        let control = &only_case(&ran)["control_runs"][0];
        assert_eq!((text(&control["changed"]["kind"]), &control["passed"]), ("plain-path", &json!(true)));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_answer_without_its_events_name_is_rejected() {
        let answer =
            |more| format!("print(json.dumps({{'hookSpecificOutput': {{'permissionDecision': 'deny'{more}}}}}))");
        assert_judged(&python(("PreToolUse", "Bash"), &answer("")), "failed: skill");
        assert_judged(&python(("PreToolUse", "Bash"), &answer(", 'hookEventName': 'PreToolUse'")), "passed");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_hook_in_frontmatter_runs_too() {
        let library = with_frontmatter_hook(r#"sh "${CLAUDE_PLUGIN_ROOT}/a.sh""#, &[("a.sh", "grep -q tool_response")]);
        library.scan(&[]).judged("hook:PostToolUse:a.sh", "passed");
        let library = with_frontmatter_hook("sh a.sh", &[("a.sh", "exit 0")]);
        let ran = library.scan(&[]);
        ran.judged("hook:PostToolUse:a.sh", "failed: skill");
        assert_eq!(ran.demo()["dimensions"]["execution"], 80, "the finding and the case are one cause");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_hook_can_be_shown_and_run_again() {
        let library = with_hook(
            ("Stop", ""),
            r#"python3 "@/a.py""#,
            &[("a.py", "import json, sys\njson.load(sys.stdin)['gone']")],
        );
        library.try_scan(&["--fail-on", "error"]).refuses(1, &["plugin:desk"]);
        let out = library.out();
        let command = |verb| library.run(&[verb, "plugin:desk", "Stop", "--report", out.to_str().unwrap()]);
        command("show").says(&["KeyError: 'gone'", "crashed at a.py:2", "repro plugin:. hook:Stop:a.py"]);
        command("repro").refuses(1, &["KeyError: 'gone'"]);
        library.write("a.py", "print()");
        command("repro").exits(0);
    }

    const SERVER: &str = r#"import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = {"tools": [{"name": os.environ["TOOL"]}]} if request["method"] == "tools/list" else {}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

    fn serve(code: &str, tool: &str) -> Ran {
        let server =
            json!({"rooms": {"command": "python3", "args": [format!("{ROOT}/rooms.py")], "env": {"TOOL": tool}}});
        desk("List.", &[(".mcp.json", &server.to_string()), ("rooms.py", code)]).scan(&[])
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_bundled_server_is_asked_for_its_tools() {
        let ran = serve(SERVER, "${ROOMS_TOOL:-book}");
        assert_judged(&ran, "passed");
        assert_eq!(
            (text(&only_case(&ran)["id"]), text(&only_case(&ran)["notes"][0])),
            ("server:rooms", "it starts, and lists 1 tool")
        );
        assert!(ran.log(&only_case(&ran)["runs"][0]["stdout"]).contains("book"));
        assert_judged(&serve(SERVER, "${ROOMS_TOOL}"), "failed: environment");
        assert_judged(&serve(&SERVER.replace("json.dumps", "jsn.dumps"), "book"), "failed: skill");
        assert_judged(&serve("print('hello')", "book"), "failed: undetermined");
    }
}
