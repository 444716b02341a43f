//! The MCP servers that a plugin declares, and the entries that the host drops.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::file::{Effect, File};
use super::hooks::{Automation, as_one_word};
use super::paths::ROOT;
use crate::parse::{json, path, pattern};

const RULE: &str = "bad-mcp-server";

/// One that runs as a program.
#[derive(Debug, Clone)]
pub struct Server {
    pub name: String,
    /// A line for sh that starts it as the host would.
    pub command: String,
    /// As written, with the host's placeholders.
    pub variables: BTreeMap<String, String>,
    pub file: String,
    pub line: u32,
}

impl Server {
    /// Whether the plugin holds its code.
    pub fn is_bundled(&self) -> bool {
        self.command.contains(ROOT)
    }
}

impl Automation {
    /// A file of servers, with or without the key `mcpServers` around them.
    pub fn read_servers_file(&mut self, file: &Arc<File>, root: &Path) {
        match file.unreadable(RULE, Effect::LeavesOut, false) {
            Some(flaw) => self.flaws.push(flaw),
            None if file.get("/mcpServers").is_some() => {
                self.read_servers(file, "/mcpServers", root, Effect::LeavesOut)
            }
            None => self.read_servers(file, "", root, Effect::LeavesOut),
        }
    }

    /// `mistyped` is the effect of an entry that the host cannot read.
    pub fn read_servers(&mut self, file: &Arc<File>, pointer: &str, root: &Path, mistyped: Effect) {
        let servers = file.get(pointer).and_then(Value::as_object).into_iter().flatten();
        for (name, server) in servers.filter(|(_, server)| server.is_object()) {
            let at = format!("{pointer}{}", json::step(name));
            let wrong = misshapen(server).map(|wrong| (mistyped, wrong));
            if let Some((effect, (key, what, remedy))) =
                wrong.or_else(|| Some((Effect::LeavesOut, cannot_start(server, root)?)))
            {
                let flaw =
                    file.flaw(RULE, effect, &format!("{at}/{key}"), name, format!("the MCP server `{name}` {what}"));
                self.flaws.push(flaw.remedy(remedy));
                continue;
            }
            let variables = server["env"].as_object().into_iter().flatten();
            let declared = Server {
                name: name.clone(),
                command: words(server).into_iter().map(as_one_word).collect::<Vec<_>>().join(" "),
                variables: variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into()))).collect(),
                file: file.name.clone(),
                line: file.line(&format!("{at}/command")),
            };
            match declared.is_bundled() {
                true => self.servers.push(declared),
                false => self.not_run.push(format!("the MCP server `{name}`: its code is not in the plugin")),
            }
        }
    }
}

fn words(server: &Value) -> Vec<&str> {
    let arguments = server["args"].as_array().into_iter().flatten();
    std::iter::once(&server["command"]).chain(arguments).filter_map(Value::as_str).collect()
}

/// The key, what is wrong with it, and the remedy.
type Wrong = (&'static str, String, String);

fn misshapen(server: &Value) -> Option<Wrong> {
    let is_list = |arguments: &Value| arguments.as_array().is_some_and(|all| all.iter().all(Value::is_string));
    let (key, what, remedy) = match (server["command"].as_str(), server["type"].as_str()) {
        (None, None) if server.get("url").is_some() => {
            ("url", "has a `url` and no `type`", "Add `\"type\": \"http\"`.")
        }
        (None, None | Some("stdio")) => {
            ("command", "has no `command` text", "Give it a `command`, or a `type` and a `url`.")
        }
        (Some(_), _) if !server.get("args").is_none_or(is_list) => {
            ("args", "has `args` that are no list of texts", "Make `args` a list, with one text for each argument.")
        }
        _ => return None,
    };
    Some((key, what.into(), remedy.into()))
}

fn cannot_start(server: &Value, root: &Path) -> Option<Wrong> {
    let (words, with_braces) = (words(server), format!("${{{ROOT}}}"));
    let program = *words.first()?;
    let has_shell = words.iter().any(|word| matches!(*word, "-c" | "-lc" | "/c"));
    let is_one_path =
        || root.join(program.replace(&with_braces, ".")).exists() || pattern!(r"^(/|[A-Z]:)").is_match(program);
    if program.contains(' ') && !program.contains(":-") && !is_one_path() {
        return Some(("command", "has its arguments inside `command`".into(), "Move them to `args`.".into()));
    } else if !has_shell && words.iter().any(|word| word.contains(&format!("${ROOT}"))) {
        return Some((
            "command",
            format!("has `${ROOT}`, which is filled in only with braces"),
            format!("Write `{with_braces}`."),
        ));
    }
    let is_bundled_file = |word: &&&str| {
        let is_path = word.contains('/') || crate::parse::mention::has_file_extension(word);
        is_path && !word.starts_with('/') && !word.contains("..") && root.join(word).is_file()
    };
    // An option such as `--directory` may move it to the root.
    let may_move = server.get("cwd").is_some() || words.iter().any(|word| word.contains(ROOT));
    let relative = words.iter().find(is_bundled_file).filter(|_| !may_move)?;
    let what = format!("names `{relative}`, which counts from the user's project");
    Some(("command", what, format!("Write `{with_braces}/{}`.", path::join("", relative))))
}
