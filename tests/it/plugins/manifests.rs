//! What each host makes of a marketplace. One table is held against our verdicts, and against the real Claude Code.

use serde_json::{Value, json};

use super::{MANIFEST, MARKETPLACE, desk, faults, marketplace};
use crate::harness::{Library, Ran, items, text};

/// The marketplace `office`, whose entry `desk` leads to a plugin with the skill `minutes`, changed by a row.
struct Row {
    market: Value,
    entry: Value,
    /// Null for a plugin without one.
    manifest: Value,
    /// More skills, by their folders.
    skills: &'static [&'static str],
    /// "refused", or "whole" or "partly" with the names of the skills that load.
    outcome: &'static str,
    faults: &'static [&'static str],
}

fn row(outcome: &'static str, faults: &'static [&'static str]) -> Row {
    Row { market: json!({}), entry: json!({}), manifest: json!({}), skills: &[], outcome, faults }
}

fn rows() -> Vec<Row> {
    let sound = || row("whole minutes", &[]);
    vec![
        sound(),
        Row { manifest: Value::Null, ..sound() },
        Row { manifest: json!({"author": "Ada", "keywords": "a, b", "colour": 1}), ..sound() },
        Row { entry: json!({"strict": false}), ..sound() },
        Row { entry: json!({"source": "desk"}), market: json!({"metadata": {"pluginRoot": "./"}}), ..sound() },
        Row { market: json!({"owner": "Ada"}), ..row("refused", &["error bad-manifest owner"]) },
        Row { market: json!({"name": "my office"}), ..row("refused", &["error bad-manifest name"]) },
        Row { market: json!({"name": "agent-skills"}), ..row("refused", &["error bad-manifest name"]) },
        Row { market: json!({"name": "claude-plugins"}), ..row("refused", &["error bad-manifest name"]) },
        Row { entry: json!({"source": "./desk-tools"}), ..row("refused", &["error bad-plugin-path desk.source"]) },
        Row { entry: json!({"source": "desk"}), ..row("refused", &["error bad-plugin-path desk.source"]) },
        Row { entry: json!({"source": "./desk/../desk"}), ..row("refused", &["error bad-plugin-path desk.source"]) },
        Row { entry: json!({"author": "Ada"}), ..row("refused", &["error bad-manifest desk.author"]) },
        Row { entry: json!({"homepage": "soon"}), ..row("refused", &["error bad-manifest desk.homepage"]) },
        Row { entry: json!({"version": "2.0.0"}), ..row("whole minutes", &["warning version-mismatch desk.version"]) },
        Row { manifest: json!({"version": 1.5}), ..row("refused", &["error bad-manifest version"]) },
        Row { manifest: json!({"skills": "skills"}), ..row("refused", &["error bad-manifest skills"]) },
        Row { manifest: json!({"commands": {"a": "./a.md"}}), ..row("refused", &["error bad-manifest commands"]) },
        Row { manifest: json!({"agents": "./skills"}), ..row("refused", &["error bad-manifest agents"]) },
        Row {
            manifest: json!({"userConfig": {"key": {"title": "Key"}}}),
            ..row("refused", &["error bad-manifest userConfig"])
        },
        Row {
            manifest: json!({"mcpServers": {"rooms": {"url": "http://localhost"}}}),
            ..row("refused", &["error bad-mcp-server rooms"])
        },
        Row { manifest: json!({"skills": "./more"}), ..row("partly minutes", &["error bad-plugin-path ./more"]) },
        Row {
            manifest: json!({"hooks": "./hooks.json"}),
            ..row("partly minutes", &["error bad-plugin-path ./hooks.json"])
        },
        Row {
            manifest: json!({"hooks": {"Stop": [{"command": "true"}]}}),
            ..row("partly minutes", &["error bad-hook Stop"])
        },
        Row {
            manifest: json!({"hooks": {"PreToolUse": [{"command": "true"}]}}),
            ..row("refused", &["error bad-hook PreToolUse"])
        },
        Row {
            manifest: json!({"skills": "./more"}),
            skills: &["desk/more/agenda"],
            ..row("whole agenda minutes", &[])
        },
        Row { entry: json!({"skills": ["./agenda"]}), skills: &["desk/agenda"], ..row("whole agenda minutes", &[]) },
        Row {
            manifest: json!({"skills": ["./agenda/SKILL.md"]}),
            skills: &["desk/agenda"],
            ..row("partly minutes", &["error bad-plugin-path ./agenda/SKILL.md"])
        },
        Row {
            entry: json!({"strict": false, "skills": ["./skills/minutes"]}),
            ..row("partly", &["error bad-manifest desk.strict"])
        },
        Row {
            entry: json!({"source": "./", "strict": false, "skills": ["./skills/agenda"]}),
            skills: &["skills/agenda", "skills/drafts"],
            manifest: Value::Null,
            ..row("whole agenda", &[])
        },
        Row {
            entry: json!({"source": "."}),
            skills: &["skills/agenda"],
            manifest: Value::Null,
            ..row("whole agenda", &["warning bad-plugin-path desk.source"])
        },
        Row { entry: json!({"source": "./desk/skills/minutes"}), manifest: Value::Null, ..sound() },
        Row { skills: &["desk/skills/group/agenda"], ..row("whole minutes", &["error skill-not-loaded desk"]) },
        Row { skills: &["desk"], ..row("whole minutes", &["warning skill-not-loaded desk"]) },
        Row {
            entry: json!({"source": "./other"}),
            skills: &["other/agenda"],
            manifest: Value::Null,
            ..row("partly", &["error empty-plugin desk"])
        },
    ]
}

impl Row {
    fn library(&self) -> Library {
        let over = |mut base: Value, more: &Value| {
            base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            base
        };
        let (library, entry) = (Library::empty(), over(json!({"name": "desk", "source": "./desk"}), &self.entry));
        let market = over(json!({"name": "office", "owner": {"name": "Ada"}, "plugins": [entry]}), &self.market);
        library.write(MARKETPLACE, format!("{market:#}"));
        self.skills.iter().chain(&["desk/skills/minutes"]).for_each(|skill| _ = library.skill(skill, "List.", &[]));
        if !self.manifest.is_null() {
            library.write(
                &format!("desk/{MANIFEST}"),
                over(json!({"name": "desk", "version": "1.0.0"}), &self.manifest).to_string(),
            );
        }
        library
    }

    fn label(&self) -> String {
        format!("{} {} {} {:?}", self.market, self.entry, self.manifest, self.skills)
    }
}

fn outcome(ran: &Ran, host: &str) -> String {
    let mut installs = items(&ran.report["plugins"]).iter().flat_map(|plugin| items(&plugin["installs"]));
    let listed = installs.clone().find(|install| install["host"] == host && install["marketplace"].is_string());
    let install = listed.or_else(|| installs.find(|install| install["host"] == host)).unwrap();
    let mut names: Vec<_> =
        items(&install["skills"]).iter().map(|path| text(path).rsplit('/').next().unwrap()).collect();
    names.sort();
    names.insert(0, text(&install["installs"]));
    names.join(" ")
}

#[test]
fn each_marketplace_gets_its_verdict_and_its_findings() {
    for row in rows() {
        let ran = row.library().lint();
        assert_eq!(outcome(&ran, "claude-code"), row.outcome, "{}", row.label());
        assert_eq!(ran.all_faults(), row.faults, "{}", row.label());
    }
}

#[test]
fn broken_json_is_named_with_its_line_and_costs_no_skill_a_point() {
    let library = desk("List.", &[(MARKETPLACE, "{\"name\": \"office\",\n \"plugins\": [1,]\n}")]);
    let ran = library.lint();
    let finding = &ran.plugin(".")["findings"][0];
    assert_eq!((text(&finding["file"]), &finding["line"]), (MARKETPLACE, &json!(2)));
    assert!(
        text(&finding["message"]).ends_with("the whole marketplace is refused by claude-code and codex"),
        "{finding:#}"
    );
    assert_eq!(ran.skill("skills/minutes")["verdict"], "healthy");
}

#[test]
fn a_list_in_place_of_the_events_keeps_the_whole_plugin_from_loading() {
    for file in [r#"{"hooks": []}"#, r#"[{"event": "Stop"}]"#, r#"{"hooks": {"PreToolUse": [{"command": "true"}]}}"#] {
        assert_eq!(outcome(&desk("List.", &[("hooks/hooks.json", file)]).lint(), "claude-code"), "partly", "{file}");
    }
}

#[test]
fn a_bom_stops_only_codex() {
    let with_bom = "\u{feff}{\"name\": \"desk\"}";
    let ran = desk("List.", &[(MANIFEST, with_bom)]).lint();
    assert_eq!((ran.all_faults(), outcome(&ran, "codex")), (vec![], "refused".into()));
    let ran = desk("List.", &[(".codex-plugin/plugin.json", with_bom)]).lint();
    assert_eq!(ran.all_faults(), ["error bad-manifest .codex-plugin/plugin.json"]);
    assert_eq!(desk("List.", &[(MANIFEST, with_bom)]).scan(&["--static", "--host", "codex"]).all_faults().len(), 1);
}

#[test]
fn codex_has_rules_of_its_own() {
    let entry = json!({"name": "table", "source": {"source": "local", "path": "./desk"}});
    let library = Library::empty();
    library.write(".agents/plugins/marketplace.json", json!({"name": "office", "plugins": [entry]}).to_string());
    library.write("desk/.codex-plugin/plugin.json", r#"{"name": "table"}"#).skill(
        "desk/skills/group/minutes",
        "List.",
        &[],
    );
    assert_eq!(outcome(&library.lint(), "codex"), "whole minutes");

    library.skill("shared/agenda", "List.", &[]).write("desk/links/agenda", "-> ../../shared/agenda");
    let ran = library.write("desk/.codex-plugin/plugin.json", r#"{"name": "table", "skills": "./links"}"#).lint();
    assert_eq!((outcome(&ran, "codex"), ran.all_faults()), ("partly".into(), vec!["error plugin-link links".into()]));

    let ran = library.write("desk/.codex-plugin/plugin.json", r#"{"name": "desk"}"#).lint();
    assert_eq!(
        (outcome(&ran, "codex"), ran.all_faults()),
        ("refused".into(), vec!["error bad-manifest table.name".into()])
    );
}

#[test]
fn a_gemini_extension_is_read_and_moves_no_skills_verdict_by_default() {
    let library = Library::empty();
    library.skill("skills/group/minutes", "List.", &[]).write("gemini-extension.json", r#"{"name": "my_desk"}"#);
    let ran = library.lint();
    assert_eq!(ran.all_faults(), ["error bad-manifest name", "error bad-manifest version"]);
    assert_eq!(ran.skill("skills/group/minutes")["verdict"], "healthy");
    let ran = library.scan(&["--static", "--host", "gemini,pi"]);
    assert_eq!(faults(ran.skill("skills/group/minutes")), ["error skill-not-loaded my_desk"]);
}

#[test]
fn a_remote_source_is_shown_as_not_checked() {
    let entries = json!([{"name": "mail", "source": {"source": "github", "repo": "example/mail"}}]);
    let ran = Library::empty().write(MARKETPLACE, marketplace(entries)).lint();
    assert_eq!((ran.all_faults(), &ran.plugin(".")["name"]), (vec![], &json!("office")));
    assert!(text(&ran.plugin(".")["not_checked"][0]).contains("`mail`"));
}

#[test]
fn a_manifest_that_links_out_of_the_library_is_not_quoted() {
    let library = desk("List.", &[("../private.json", "{\"kept-private\""), (MANIFEST, "-> ../../private.json")]);
    let ran = library.lint();
    assert_eq!(ran.all_faults(), ["error bad-manifest .claude-plugin/plugin.json"]);
    assert!(!ran.report.to_string().contains("kept-private"));
}

mod needs_programs {
    use super::*;
    use crate::tiers::require_program;

    /// The real program, with no network and a settings folder that is thrown away.
    fn claude(library: &Library, words: &[&str]) -> Ran {
        let (home, mut command) = (library.scratch.path().join("home"), library.command("unshare"));
        std::fs::create_dir_all(&home).unwrap();
        command.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("HOME", &home);
        command.env("CLAUDE_CONFIG_DIR", home.join("settings")).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        library.finish(command.current_dir(home).args(["-Urn", "claude", "plugin"]).args(words))
    }

    /// Whether it installs, and the skills that it then lists.
    fn real_outcome(row: &Row, library: &Library) -> (bool, Vec<String>) {
        let id = format!("desk@{}", row.market["name"].as_str().unwrap_or("office"));
        let installs = claude(library, &["marketplace", "add", library.path("").to_str().unwrap()]).code == 0
            && claude(library, &["install", &id]).code == 0;
        let details = if installs { claude(library, &["details", &id]).stdout } else { String::new() };
        let line = details.lines().find_map(|line| line.trim().strip_prefix("Skills (")).unwrap_or(")");
        let mut names: Vec<_> = line
            .split_once(')')
            .unwrap()
            .1
            .split([',', ' '])
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect();
        names.sort();
        (installs, names)
    }

    #[test]
    #[ignore = "needs Claude Code"]
    fn the_real_host_installs_and_loads_what_we_say() {
        require_program("claude");
        for row in rows() {
            let library = row.library();
            let ours = outcome(&library.lint(), "claude-code");
            let skills = ours.split(' ').skip(1).map(String::from).collect();
            assert_eq!(real_outcome(&row, &library), (ours != "refused", skills), "{}", row.label());
        }
    }

    #[test]
    #[ignore = "needs Claude Code"]
    fn what_the_real_validator_rejects_has_a_finding() {
        require_program("claude");
        let mut rejected = 0;
        for row in rows() {
            let library = row.library();
            let mut folders =
                ["", "desk"].into_iter().filter(|folder| library.path(folder).join(".claude-plugin").exists());
            if folders.any(|folder| claude(&library, &["validate", library.path(folder).to_str().unwrap()]).code != 0) {
                let ran = library.lint();
                assert!(
                    items(&ran.report["plugins"]).iter().any(|plugin| !items(&plugin["findings"]).is_empty()),
                    "{}",
                    row.label()
                );
                rejected += 1;
            }
        }
        assert!(rejected > 10, "the validator rejected only {rejected}");
    }

    #[test]
    #[ignore = "needs Claude Code"]
    fn what_the_real_host_installed_is_found() {
        require_program("claude");
        let row = rows().into_iter().find(|row| row.outcome == "whole agenda").unwrap();
        let library = row.library();
        assert_eq!(real_outcome(&row, &library), (true, vec!["agenda".into()]));
        let home = library.scratch.path().join("home");
        let library = library.with_variable("CLAUDE_CONFIG_DIR", home.join("settings")).with_variable("HOME", home);
        let ran = library.scan(&["--static", "--installed", "--host", "claude-code"]);
        assert!(matches!(ran.paths()[..], [only] if only.ends_with("/skills/agenda")), "{:?}", ran.paths());
    }
}
