//! What lies around a script's inputs: a repository's history, and the sessions that agents keep in the home folder.

use serde_json::{Value, json};

use super::File;
use crate::cases::quote;

pub const SESSION: &str = "5e551011-0017-4023-8041-000000000127";

/// A shell line that makes `folder` a repository: two authors, a tag, `main`, a branch that is checked out, and a
/// staged change. Two commits are of today, for scripts that look at recent work alone.
pub fn repository(folder: &str) -> String {
    let steps = [
        &format!("mkdir -p {0} && cd {0} && git init -q -b main", quote(folder)),
        "git config user.name 'Ada Park' && git config user.email ada@example.com && git config gc.auto 0",
        r#"save() { echo "$2" >> CHANGES.txt && git add -A && GIT_COMMITTER_DATE="$1T00:00:00Z" git commit -q --date "$1T00:00:00Z" -m "$2" $3; }"#,
        "save 2025-01-14 'feat: add the shop' && git tag v1.4.2",
        "save 2025-03-14 'fix(checkout): round each line' '--author=Ben<ben@example.com>'",
        "git update-ref refs/remotes/origin/main HEAD && git remote add origin https://github.com/example/shop.git",
        "git checkout -q -b feature/prices",
        r#"save "$(date -u +%F)" 'feat(prices): cache the list' && save "$(date -u +%F)" 'docs: explain the cache'"#,
        "echo 'Ask for the address once' >> CHANGES.txt && git add CHANGES.txt",
    ];
    steps.join(" && ")
}

fn lines(records: &[Value]) -> Vec<u8> {
    records.iter().map(|record| format!("{record}\n")).collect::<String>().into()
}

fn claude_session() -> Vec<u8> {
    let record = |number: u8, role: &str, content: Value| {
        let mut record = json!({
            "type": role, "uuid": format!("u{number}"), "parentUuid": (number > 1).then(|| format!("u{}", number - 1)),
            "sessionId": SESSION, "timestamp": format!("@DAY@T00:00:0{number}.000Z"), "cwd": "@FOLDER@",
            "gitBranch": "main", "version": "2.0.0", "isSidechain": false, "userType": "external",
            "message": {"role": role, "content": content},
        });
        if role == "assistant" {
            record["requestId"] = format!("req_{number}").into();
            record["message"]["id"] = format!("msg_{number}").into();
            record["message"]["model"] = "claude-sonnet-4-5".into();
            record["message"]["usage"] = json!({
                "input_tokens": 1270, "output_tokens": 239, "cache_creation_input_tokens": 580, "cache_read_input_tokens": 3410,
            });
        }
        record
    };
    let written = json!({"file_path": "@FOLDER@/notes.txt", "content": "Cache the price list.\n"});
    lines(&[
        record(1, "user", "Why is checkout slow in the sample shop? Write down a fix.".into()),
        record(2, "assistant", json!([{"type": "tool_use", "id": "toolu_1", "name": "Write", "input": written}])),
        record(3, "user", json!([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "File created."}])),
        record(4, "assistant", json!([{"type": "text", "text": "The price list is fetched twice. I noted a fix."}])),
    ])
}

fn codex_session() -> Vec<u8> {
    let record = |kind: &str, payload| json!({"timestamp": "@DAY@T00:00:01.000Z", "type": kind, "payload": payload});
    let message = |role: &str, kind: &str, text: &str| {
        record("response_item", json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]}))
    };
    lines(&[
        record("session_meta", json!({"id": SESSION, "timestamp": "@DAY@T00:00:01.000Z", "cwd": "@FOLDER@"})),
        message("user", "input_text", "Why is checkout slow in the sample shop?"),
        message("assistant", "output_text", "The price list is fetched twice."),
    ])
}

/// For each agent whose sessions `source` reads: a transcript, and the shell line that files it under today and under
/// the working folder, which are known only in the sandbox.
pub fn sessions(source: &str) -> Vec<(File, String)> {
    let filed = |agent: &str, content, folder: &str, name: &str| {
        let draft = format!("~/.{agent}/sample-session");
        let line = format!(
            r#"to=~/.{agent}/{folder} && mkdir -p "$to" && sed "s|@DAY@|$(date -u +%F)|g; s|@FOLDER@|$PWD|g" {draft} > "$to/{name}.jsonl""#
        );
        ((draft, content), line)
    };
    let mut all = Vec::new();
    if source.contains(".claude") && source.contains("projects") && source.contains("jsonl") {
        // The agent turns every other sign into a dash. Some scripts expect that of the slashes alone.
        let signs = if source.contains("a-zA-Z0-9") || source.contains("A-Za-z0-9") { "[^A-Za-z0-9]" } else { "/" };
        all.push(filed("claude", claude_session(), &format!("projects/$(pwd | sed 's|{signs}|-|g')"), SESSION));
    }
    if source.contains(".codex") && source.contains("sessions") {
        let name = format!("rollout-$(date -u +%F)T00-00-01-{SESSION}");
        all.push(filed("codex", codex_session(), "sessions/$(date -u +%Y/%m/%d)", &name));
    }
    all
}
