//! The hooks that a plugin or a skill's frontmatter declares, and the entries that the host ignores.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::file::{Effect, File, Flaw};
use super::servers::Server;
use crate::config::plugins::{self, Tool};
use crate::model::{Host, Severity, shortened};
use crate::parse::{json, pattern, text};
use crate::skill::Skill;

/// The one host whose hooks are known.
pub const HOST: Host = Host::ClaudeCode;
const RULE: &str = "bad-hook";

#[derive(Debug, Clone)]
pub struct Hook {
    pub event: String,
    pub matcher: String,
    /// Its `if`, such as `Bash(git commit:*)`.
    pub condition: Option<String>,
    /// A line for sh.
    pub command: String,
    /// What the root's variable stands for.
    pub root: PathBuf,
    pub file: String,
    pub line: u32,
}

/// What a host starts by itself.
#[derive(Debug, Default)]
pub struct Automation {
    pub hooks: Vec<Hook>,
    pub servers: Vec<Server>,
    pub flaws: Vec<Flaw>,
    /// The parts that cannot be run here, each with the reason.
    pub not_run: Vec<String>,
}

/// Whether a matcher picks `name`. `None` where its pattern is beyond us.
pub fn picks(matcher: &str, name: &str) -> Option<bool> {
    match matcher {
        "" | "*" => Some(true),
        _ if pattern!(r"^[\w|, -]+$").is_match(matcher) => {
            Some(matcher.split(['|', ',']).any(|own| own.trim() == name))
        }
        _ => regex::Regex::new(matcher).ok().map(|pattern| pattern.is_match(name)),
    }
}

/// A word that a host hands over with no shell, in a form that a shell turns into the same.
pub fn as_one_word(word: &str) -> String {
    if pattern!(r"^[\w./=:,+@%-]+$").is_match(word) {
        return word.into();
    }
    let escaped = pattern!(r#"\$\{\w+(?::-[^}"`$\\]*)?\}|["`$\\]"#).replace_all(word, |found: &regex::Captures| {
        if found[0].len() > 1 { found[0].to_owned() } else { format!("\\{}", &found[0]) }
    });
    format!("\"{escaped}\"")
}

/// The host loads nothing of a plugin whose guard it cannot read. `keys` may name such an event.
fn effect_of<'a>(mut keys: impl Iterator<Item = &'a str>) -> Effect {
    let is_guard = keys.any(|key| plugins::hooks().events.get(key).is_some_and(|event| event.guards));
    if is_guard { Effect::LoadsNothing } else { Effect::LeavesOut }
}

impl Automation {
    pub fn of_frontmatter(skill: &Skill) -> Self {
        let mut this = Self::default();
        let Some(events) = skill.frontmatter.get("hooks").filter(|events| is_of_our_host(events)) else { return this };
        let (dir, entry) = (&skill.found.dir, skill.entry());
        let value = serde_json::json!({"hooks": events});
        let file = File::of_frontmatter(dir, &entry.path, &entry.text[..skill.frontmatter.body_offset], value);
        // Outside a plugin, the root's variable names the skill's own folder.
        this.read_events(&file, "/hooks", skill.plugin_root().unwrap_or(dir));
        // What a bad guard does to a skill was not seen.
        this.flaws.iter_mut().for_each(|flaw| flaw.effect = Effect::LeavesOut);
        this
    }

    /// A file with the events under its key `hooks`.
    pub fn read_hooks_file(&mut self, file: &Arc<File>, root: &Path) {
        // The host takes any list there for a guard that it cannot read.
        let is_list = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(&file.text).is_ok();
        if let Some(flaw) = file.unreadable(RULE, if is_list { Effect::LoadsNothing } else { Effect::LeavesOut }, false)
        {
            self.flaws.push(flaw);
        } else if file.get("/hooks").is_some() {
            self.read_events(file, "/hooks", root);
        } else if file.get("/modules").is_none() {
            let effect = effect_of(file.value.as_object().into_iter().flatten().map(|(key, _)| key.as_str()));
            let flaw = file.flaw(RULE, effect, "", &file.name, format!("`{}` has no outer `hooks` key", file.name));
            self.flaws.push(flaw.remedy("Put the events inside `{\"hooks\": {...}}`.".to_owned()));
        }
    }

    fn ignore(&mut self, file: &Arc<File>, pointer: &str, subject: &str, fact: String, remedy: &str) -> &mut Flaw {
        self.flaws
            .push_mut(file.flaw(RULE, effect_of(pointer.split('/')), pointer, subject, fact).remedy(remedy.to_owned()))
    }

    pub fn read_events(&mut self, file: &Arc<File>, pointer: &str, root: &Path) {
        let form = r#"Write `"EVENT": [{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}]`."#;
        let known = &plugins::hooks().events;
        let events = match file.get(pointer) {
            Some(Value::Object(events)) => events,
            other => {
                let flaw = self.ignore(file, pointer, "hooks", "`hooks` is not an object of events".into(), form);
                flaw.effect = if other.is_some_and(Value::is_array) { Effect::LoadsNothing } else { Effect::LeavesOut };
                return;
            }
        };
        for (event, groups) in events.iter().filter(|(event, _)| !event.starts_with(['_', '$'])) {
            let at = format!("{pointer}{}", json::step(event));
            if !known.contains_key(event) {
                let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
                let same = known.keys().map(String::as_str).find(|name| plain(name) == plain(event));
                let near = same.or_else(|| text::nearest(event, known.keys().map(String::as_str)));
                let remedy =
                    near.map_or("Use one of the host's events.".into(), |near| format!("Did you mean `{near}`?"));
                let flaw = self.ignore(file, &at, event, format!("`{event}` is no event"), &remedy);
                // A later release may have more.
                flaw.severity = if same.is_some() { Severity::Error } else { Severity::Warning };
                continue;
            }
            let Some(groups) = groups.as_array() else {
                self.ignore(file, &at, event, format!("`{event}` holds no list"), form);
                continue;
            };
            for (index, group) in groups.iter().enumerate() {
                let at = format!("{at}/{index}");
                match (group["hooks"].as_array(), group.get("matcher")) {
                    (None, _) => {
                        _ = self.ignore(
                            file,
                            &at,
                            event,
                            format!("an entry of `{event}` has no inner `hooks` list"),
                            form,
                        )
                    }
                    (Some(hooks), matcher @ (Some(Value::String(_)) | None)) => {
                        let matcher = matcher.and_then(Value::as_str).unwrap_or_default();
                        self.check_matcher(file, &format!("{at}/matcher"), event, matcher);
                        (0..hooks.len()).for_each(|index| {
                            self.read_hook(file, &format!("{at}/hooks/{index}"), (event, matcher), root)
                        });
                    }
                    _ => {
                        _ = self.ignore(
                            file,
                            &format!("{at}/matcher"),
                            event,
                            format!("a matcher of `{event}` is not text"),
                            form,
                        )
                    }
                }
            }
        }
    }

    /// A matcher that is meant for a tool and picks none.
    fn check_matcher(&mut self, file: &Arc<File>, pointer: &str, event: &str, matcher: &str) {
        let rules = plugins::hooks();
        if !rules.events[event].has_tool || rules.tool.iter().any(|tool| picks(matcher, &tool.name) != Some(false)) {
            return;
        }
        let is_meant = |tool: &&Tool| {
            matcher.split('|').any(|part| part.eq_ignore_ascii_case(&tool.name))
                || [format!("{}(", tool.name), format!("{}:", tool.name)].iter().any(|start| matcher.starts_with(start))
                || matcher.contains(&format!("\"{}\"", tool.name))
        };
        if let Some(tool) = rules.tool.iter().find(is_meant) {
            let fact = format!("the matcher `{}` fits no tool's name", shortened(matcher, 80));
            let remedy = format!("Write `{}`: a matcher sees only the name, in its exact letter case.", tool.name);
            self.ignore(file, pointer, matcher, fact, &remedy).effect = Effect::LeavesOut;
        }
    }

    fn read_hook(&mut self, file: &Arc<File>, pointer: &str, (event, matcher): (&str, &str), root: &Path) {
        let Some(hook) = file.get(pointer) else { return };
        let (kind, command) = (hook["type"].as_str(), hook["command"].as_str());
        let wrong = match kind {
            None => Some(("type", "has no `type`", "Add `\"type\": \"command\"`.")),
            Some(kind) if plugins::hooks().types.iter().all(|known| known != kind) => {
                Some(("type", "has a `type` that the host does not know", "Use `command`."))
            }
            _ if hook.get("timeout").is_some_and(|seconds| seconds.as_f64().is_none_or(|seconds| seconds <= 0.0)) => {
                Some(("timeout", "has a `timeout` that is no number above 0", "Give the seconds, without quotes."))
            }
            Some("command") if command.is_none() => Some(("command", "has no `command` text", "Add the command.")),
            Some(_) => None,
        };
        if let Some((key, what, remedy)) = wrong {
            self.ignore(
                file,
                &format!("{pointer}/{key}"),
                &format!("{event}.{key}"),
                format!("a hook of `{event}` {what}"),
                remedy,
            );
            return;
        }
        let Some(command) = command.filter(|_| kind == Some("command") && hook["shell"] != "powershell") else {
            let kind = hook["shell"].as_str().or(kind).unwrap_or_default();
            return self.not_run.push(format!("a `{kind}` hook of `{event}`: only commands for sh are run"));
        };
        let command = match hook["args"].as_array() {
            Some(words) => {
                let words = std::iter::once(command).chain(words.iter().filter_map(Value::as_str));
                words.map(as_one_word).collect::<Vec<_>>().join(" ")
            }
            None => command.into(),
        };
        self.hooks.push(Hook {
            event: event.into(),
            matcher: matcher.into(),
            condition: hook["if"].as_str().map(String::from),
            command,
            root: root.into(),
            file: file.name.clone(),
            line: file.line(&format!("{pointer}/command")),
        });
    }
}

/// Other programs give a `hooks` key of frontmatter other meanings.
fn is_of_our_host(hooks: &Value) -> bool {
    let is_event = |key: &String| plugins::hooks().events.keys().any(|event| event.eq_ignore_ascii_case(key));
    hooks.as_object().is_some_and(|events| events.keys().any(is_event))
}
