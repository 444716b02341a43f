//! The hosts beyond the default four, and text that a host rewrites.

use serde_json::json;

use crate::harness::{DESCRIPTION, Library, items, text};

pub fn with_frontmatter(more: &str, body: &str, files: &[(&str, &str)]) -> Library {
    let library = Library::demo("", files);
    library.write("demo/SKILL.md", format!("---\nname: demo\n{DESCRIPTION}\n{more}\n---\n{body}\n"));
    library
}

fn dropped_by(frontmatter: &str) -> String {
    let library = Library::empty();
    library.write("demo/SKILL.md", format!("---\n{frontmatter}\n---\nCount.\n"));
    let ran = library.scan(&["--static", "--host", "gemini,copilot,cursor,openclaw,claude-ai"]);
    let hosts = ran.demo()["hosts"].as_object().unwrap().iter();
    hosts.filter(|(_, load)| *load == "dropped").map(|(host, _)| host.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_host_drops_what_it_is_known_to() {
    for (frontmatter, hosts) in [
        (format!("name: demo\n{DESCRIPTION}"), ""),
        (DESCRIPTION.into(), "gemini cursor claude-ai"),
        (format!("name: My_Demo\n{DESCRIPTION}"), "copilot claude-ai"),
        (format!("name: claude-helper\n{DESCRIPTION}"), "claude-ai"),
        (format!("name: demo\nversion: 1.0.0\n{DESCRIPTION}"), "claude-ai"),
        (format!("name: demo\n{DESCRIPTION} Takes <file>."), "claude-ai"),
        (format!("name: demo\n{DESCRIPTION}{}", " More.".repeat(200)), "claude-ai"),
    ] {
        assert_eq!(dropped_by(&frontmatter), hosts, "{frontmatter}");
    }
}

#[test]
fn a_new_host_counts_only_where_a_flag_or_the_settings_name_it() {
    let library = with_frontmatter("version: 1.0.0", "Count.", &[]);
    let hosts = |flags: &[&str]| {
        let ran = library.scan(&[&["--static"], flags].concat());
        assert!(items(&ran.report["settings"]["hosts"]).iter().all(|host| !text(&host["source"]).is_empty()));
        (
            ran.demo()["hosts"].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" "),
            ran.demo()["verdict"].clone(),
        )
    };
    assert_eq!(hosts(&[]), ("pi codex claude-code opencode".into(), json!("healthy")));
    library.write("skillpulse.toml", "hosts = ['claude-ai']");
    assert_eq!(hosts(&[]), ("claude-ai".into(), json!("fatal")));
    assert_eq!(hosts(&["--host", "opencode,pi,codex,claude-code"]).0, "pi codex claude-code opencode");
    library
        .write("skillpulse.toml", "\nhosts = ['gemni']")
        .try_scan(&["--static"])
        .refuses(2, &["skillpulse.toml:2", "gemini"]);
}

#[test]
fn an_awk_field_is_a_fault_only_where_an_argument_takes_its_place() {
    let body = "```bash\ncd $1 && du -sk . | awk '{ total += $1; last = $5 } END { print total }'\n```";
    let library = with_frontmatter("argument-hint: <folder> <unit>", body, &[]);
    assert_eq!(library.lint().findings(), ["warning argument-text $1"]);
    assert_eq!(library.scan(&["--static", "--host", "pi,codex"]).findings(), [""; 0]);
    assert_eq!(Library::demo(body, &[]).lint().findings(), [""; 0]);
    assert_eq!(with_frontmatter("argument-hint: <folder>", "Go to $1.", &[]).lint().findings(), [""; 0]);
}

#[test]
fn a_skill_is_not_blamed_on_a_machine_that_it_says_it_is_not_for() {
    let judged = |frontmatter: &str| {
        let health = "[[case]]\nid = 'it'\nrun = 'sh a.sh'";
        let library = with_frontmatter(frontmatter, "Count.", &[("a.sh", "exit 3"), ("health.toml", health)]);
        crate::harness::judgement(library.unconfined().scan(&[]).case("it"))
    };
    for unmet in [
        "metadata: {openclaw: {os: [win32]}}",
        "metadata: {openclaw: {requires: {bins: [sh, no-such-program]}}}",
        "metadata: {openclaw: {requires: {anyBins: [no-such-program, nor-this]}}}",
        "compatibility: Requires Windows 11",
    ] {
        assert_eq!(judged(unmet), "failed: environment", "{unmet}");
    }
    for met in [
        "metadata: {openclaw: {os: [darwin, linux], requires: {anyBins: [no-such-program, sh]}}}",
        "compatibility: Needs a shell; on Windows, use WSL",
    ] {
        assert_eq!(judged(met), "failed: skill", "{met}");
    }
}
