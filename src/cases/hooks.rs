//! A case for each hook and each bundled MCP server, with what the host would give it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Case, launch};
use crate::blame::Inputs;
use crate::config::plugins::{self, Event, Tool};
use crate::model::{Origin, digest};
use crate::parse::pattern;
use crate::skill::Skill;
use crate::skill::plugin::hooks::{Hook, picks};
use crate::skill::plugin::paths::Obstacle;

/// Below the case's home folder.
pub const PROJECT: &str = "project";
const TRANSCRIPT: &str = "transcript.jsonl";
const SESSION: &str = "3f2b8c1e-7a54-4d09-9c61-0e5d2a7b4f18";

/// How the host starts a case. In its stdin, `{project}` and `{home}` stand for those folders.
#[derive(Debug, Clone)]
pub struct Hosting {
    /// What the root's variable stands for, on this machine.
    pub root: PathBuf,
    pub has_env_file: bool,
    /// Whether the path of its copy has a space.
    pub has_space: bool,
    /// With the host's placeholders.
    pub variables: BTreeMap<String, String>,
}

/// The first of the names in a matcher, where it is made of plain names.
fn first_name(matcher: &str) -> Option<&str> {
    pattern!(r"[\w:-]+").find(matcher).map(|found| found.as_str()).filter(|name| picks(matcher, name) == Some(true))
}

/// Adds a call of a tool that the hook is for, and says whether all of it is as the host sends it.
fn add_tool(fields: &mut Map<String, Value>, hook: &Hook, event: &Event) -> bool {
    let condition = hook.condition.as_deref().and_then(|condition| condition.split_once('('));
    let fits = |tool: &&Tool| {
        picks(&hook.matcher, &tool.name) == Some(true) && condition.is_none_or(|(name, _)| name == tool.name)
    };
    let tool = plugins::hooks().tool.iter().find(fits);
    let name = tool.map(|tool| tool.name.as_str()).or(first_name(&hook.matcher)).unwrap_or("mcp__server__tool");
    let mut input = tool.map(|tool| tool.input.clone()).unwrap_or_default();
    if let Some((command, (_, words))) = input.get_mut("command").zip(condition) {
        *command = words.replace([')', '*', ':'], " ").trim().into();
    }
    fields.extend(
        [("tool_name", json!(name)), ("tool_use_id", json!("toolu_01")), ("tool_input", input.into())]
            .map(|(key, value)| (key.into(), value)),
    );
    if event.has_response {
        fields.insert("tool_response".into(), tool.and_then(|tool| tool.response.clone()).unwrap_or(json!({})));
    }
    tool.is_some_and(|tool| tool.is_seen) && condition.is_none()
}

/// The event's JSON. It is `AsWritten` where all of it was recorded, and `Sampled` where its top level was.
fn input_of(hook: &Hook, event: &Event) -> (Value, Inputs) {
    let mut all = json!({
        "session_id": SESSION,
        "transcript_path": format!("{{home}}/{TRANSCRIPT}"),
        "cwd": "{project}",
        "permission_mode": "default",
        "hook_event_name": hook.event,
    });
    let mut is_exact = true;
    if let Some(fields) = all.as_object_mut() {
        fields.extend(event.fields.as_ref().unwrap_or(&event.documented).clone());
        if let Some((key, name)) = event.matches.as_ref().zip(first_name(&hook.matcher)) {
            fields.insert(key.clone(), name.into());
        }
        is_exact = !event.has_tool || add_tool(fields, hook, event);
    }
    let known = if is_exact { Inputs::AsWritten } else { Inputs::Sampled };
    (all, if event.fields.is_some() { known } else { Inputs::MadeUp })
}

fn users_files() -> Vec<(String, Vec<u8>)> {
    let turn = |role: &str, content: Value| json!({"type": role, "sessionId": SESSION, "message": {"role": role, "content": content}});
    let turns = [
        turn("user", json!("Please add today's decisions to notes.md.")),
        turn("assistant", json!([{"type": "text", "text": "I have added the decisions."}])),
    ];
    vec![
        (format!("~/{PROJECT}/notes.md"), b"# Notes\n\nWe meet on Monday.\n".to_vec()),
        (format!("~/{TRANSCRIPT}"), turns.map(|turn| format!("{turn}\n")).concat().into_bytes()),
    ]
}

fn hosted(skill: &Skill, origin: Origin, command: &str, root: &Path, has_needs: bool) -> Case {
    let scripts = skill.scripts_named_by(command, root);
    // A line that runs no script of the plugin needs none of its packages.
    let is_plain = scripts.is_empty() && origin == Origin::Hook;
    let needs = if has_needs && !is_plain { Arc::new(launch::needs(skill, &scripts)) } else { Arc::default() };
    let hosting = Hosting { root: root.into(), has_env_file: false, has_space: true, variables: BTreeMap::new() };
    let unusable = "it takes a value that the user gives when the plugin is installed";
    Case {
        misfits: skill.obstacles(command, root).iter().any(|(_, obstacle)| *obstacle != Obstacle::Unquoted),
        unusable: command.contains("{user_config.").then(|| unusable.into()),
        files: users_files(),
        hosting: Some(hosting),
        // A wrapper comes before the script that it starts.
        ..Case::new(skill, origin, scripts.last().copied(), command.into(), needs)
    }
}

/// `has_needs` is false for a scan that only lists them.
pub fn cases(skill: &Skill, has_needs: bool) -> Vec<Case> {
    let hooks = skill.automation.hooks.iter().map(|hook| {
        let (event, mut case) =
            (&plugins::hooks().events[&hook.event], hosted(skill, Origin::Hook, &hook.command, &hook.root, has_needs));
        let (input, inputs) = input_of(hook, event);
        case.hosting.iter_mut().for_each(|hosting| hosting.has_env_file = event.has_env_file);
        let what = case.script.clone().unwrap_or_else(|| digest([&hook.command], 8));
        let (id, source) = (format!("hook:{}:{what}", hook.event), Some((hook.file.clone(), hook.line)));
        Case { id, source, stdin: input.to_string().into_bytes(), inputs, ..case }
    });
    let servers = skill.automation.servers.iter().map(|server| {
        let mut case = hosted(skill, Origin::Server, &server.command, &skill.found.dir, has_needs);
        case.hosting.iter_mut().for_each(|hosting| hosting.variables.clone_from(&server.variables));
        let asks_user = |text: &String| {
            pattern!(r"\$\{([\w.]+)\}").captures_iter(text).any(|found| !found[1].starts_with("CLAUDE_"))
        };
        let inputs = if server.variables.values().chain([&server.command]).any(asks_user) {
            Inputs::MadeUp
        } else {
            Inputs::AsWritten
        };
        Case { id: format!("server:{}", server.name), source: Some((server.file.clone(), server.line)), inputs, ..case }
    });
    let mut seen = HashMap::<String, usize>::new();
    let tell_apart = |case: Case| match *seen.entry(case.id.clone()).and_modify(|count| *count += 1).or_insert(1) {
        1 => case,
        count => Case { id: format!("{}:{count}", case.id), ..case },
    };
    hooks.chain(servers).map(tell_apart).collect()
}
