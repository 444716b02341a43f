//! A small agent for any OpenAI-compatible endpoint. It talks from the scanner, and its tools run in the sandbox.

use std::io;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::line::Line;
use super::script::{READ, quoted};
use super::transcript::{Step, Transcript, clipped};
use super::wire::text_of;
use super::{Brief, Desk};
use crate::config::agents::Driving;
use crate::model::{Ending, ToolCall};
use crate::process::supervise::Job;

const SYSTEM: &str = "You carry out the user's request on your own, with the tools that you have. Nobody can answer questions. \
    End with a reply that holds the result.";
const CATALOGUE: &str = "A skill is a folder of instructions for one kind of task. Where a request fits a skill's description, read \
    the file at its location first, and follow it. Its relative paths count from that file's folder.";
/// Of a tool's output, this many characters reach the model.
const MAX_RESULT: usize = 100_000;
const MAX_CALLS_IN_A_TURN: usize = 20;

fn tools() -> Value {
    let tool = |name: &str, description: &str, keys: &[&str]| {
        let properties: Value = keys.iter().map(|key| (key.to_string(), json!({"type": "string"}))).collect();
        let parameters = json!({"type": "object", "properties": properties, "required": keys});
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
    };
    json!([
        tool("read", "Reads a text file.", &["path"]),
        tool("write", "Writes a text file, and makes its folder.", &["path", "content"]),
        tool("shell", "Runs a bash command. What it leaves running is stopped.", &["command"]),
    ])
}

fn opening(desk: &Desk, brief: &Brief, driving: &Driving) -> Vec<Value> {
    let (cast, mut system) = (brief.cast, format!("{SYSTEM} The current folder is {}.", desk.job.folder.display()));
    let location = |name: &str| cast.entry_file(name, driving, desk.view).display().to_string();
    let entries = cast.installed.iter().filter(|skill| skill.is_offered).map(|skill| {
        let description = skill.description.replace('&', "&amp;").replace('<', "&lt;");
        format!(
            "<skill><name>{}</name><description>{description}</description><location>{}</location></skill>\n",
            skill.name,
            location(&skill.name)
        )
    });
    let entries: String = entries.collect();
    if !entries.is_empty() {
        system += &format!("\n\n{CATALOGUE}\n<available_skills>\n{entries}</available_skills>");
    }
    let user = match &cast.called {
        Some(body) => {
            let name = &cast.subject.name;
            format!(
                "Follow this skill. The current folder is its own.\n<skill name=\"{name}\" location=\"{}\">\n{}\n</skill>\n\n{}",
                location(name),
                body.trim(),
                brief.prompt
            )
        }
        None => brief.prompt.into(),
    };
    vec![json!({"role": "system", "content": system}), json!({"role": "user", "content": user})]
}

/// The shell line that does a call, its input, and the call as it is recorded.
fn translate(function: &Value) -> Result<(String, String, String), String> {
    let input = function["arguments"].as_str().map_or(Ok(function["arguments"].clone()), serde_json::from_str);
    let input = input.map_err(|error| format!("the arguments are not JSON: {error}"))?;
    let text = |key: &str| {
        input[key]
            .as_str()
            .filter(|text| key == "content" || !text.contains('\0'))
            .map(String::from)
            .ok_or(format!("`{key}` must be a string"))
    };
    let word = |path: &str| path.strip_prefix("~/").map_or_else(|| quoted(path), |rest| format!("~/{}", quoted(rest)));
    match function["name"].as_str() {
        // The kernel takes no longer argument.
        Some("shell") if text("command")?.len() > 120_000 => Err("the command is too long; use `write`".into()),
        Some("shell") => Ok((text("command")?, String::new(), text("command")?)),
        Some("read") => Ok((format!("{READ}{}", word(&text("path")?)), String::new(), text("path")?)),
        Some("write") => {
            let line = format!(
                r#"set -- {}; mkdir -p -- "$(dirname -- "$1")" && cat > "$1" && echo written"#,
                word(&text("path")?)
            );
            Ok((line, text("content")?, text("path")?))
        }
        _ => Err("there is no such tool; use read, write or shell".into()),
    }
}

async fn call(
    desk: &mut Desk<'_>,
    function: &Value,
    (line, deadline): (&Line, Instant),
    transcript: &mut Transcript,
) -> io::Result<ToolCall> {
    let tool = function["name"].as_str().unwrap_or_default().into();
    let (command, stdin, arguments) = match translate(function) {
        Ok(parts) => parts,
        Err(result) => return Ok(ToolCall { tool, result, failed: true, ..ToolCall::default() }),
    };
    let timeout = desk.job.timeout.min(deadline.saturating_duration_since(Instant::now()));
    let (observed, outputs) = desk
        .sandbox
        .run_until(Job { line: command, timeout, ..desk.job.clone() }, stdin.as_bytes(), line.alarm())
        .await?;
    let exit = &observed.exit;
    let ending = match (exit.ending, exit.code) {
        (_, Some(0)) => String::new(),
        (_, Some(code)) => format!("\nError: exit code {code}"),
        (ending, None) => format!("\nError: the command was stopped ({ending})"),
    };
    if exit.ending == Ending::Aborted {
        transcript.ending = Ending::Aborted;
    }
    transcript.observe(observed);
    let result = clipped(&String::from_utf8_lossy(&outputs.concat()), MAX_RESULT) + &ending;
    Ok(ToolCall { tool, arguments, result, failed: !ending.is_empty(), reached_model: false })
}

pub async fn converse(mut desk: Desk<'_>, brief: &Brief<'_>, line: &Line, driving: &Driving) -> io::Result<Transcript> {
    let (mut messages, mut transcript) = (opening(&desk, brief, driving), Transcript::default());
    let deadline = Instant::now() + brief.timeout;
    while transcript.ending == Ending::Exit {
        let sent =
            timeout_at(deadline, line.send(json!({"messages": messages, "tools": tools()}), Default::default())).await;
        let answer = match sent.ok().filter(|_| Instant::now() < deadline) {
            Some(Ok(answer)) => answer,
            Some(Err(_)) => break,
            None => {
                transcript.ending = Ending::Timeout;
                break;
            }
        };
        let mut message =
            serde_json::from_str::<Value>(&answer.body).unwrap_or_default()["choices"][0]["message"].clone();
        let calls: Vec<_> =
            message["tool_calls"].as_array().into_iter().flatten().take(MAX_CALLS_IN_A_TURN).cloned().collect();
        transcript.steps.push(Step::Said(text_of(&message["content"])));
        if calls.is_empty() {
            transcript.exit_code = Some(0);
            break;
        }
        message["tool_calls"] = calls.clone().into();
        messages.push(message);
        for wanted in &calls {
            let made = call(&mut desk, &wanted["function"], (line, deadline), &mut transcript).await?;
            messages.push(json!({"role": "tool", "tool_call_id": wanted["id"], "content": made.result}));
            transcript.steps.push(Step::Called(made));
            if transcript.ending != Ending::Exit {
                break;
            }
        }
    }
    Ok(transcript)
}
