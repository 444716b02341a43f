//! A host's `plugins` table in `rules/hosts.toml`, and `rules/hooks.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::model::words;

words! {
    /// What a field of a manifest must hold.
    Shape {
        Text = "text",
        Texts = "texts",
        Flag = "flag",
        Address = "address",
        Person = "person",
        List = "list",
        Table = "table",
        Paths = "paths",
        MarkdownPaths = "markdown-paths",
        PathsOrTable = "paths-or-table",
        Commands = "commands",
        Options = "options",
    }
}

words! {
    /// Whose way of finding plugins and their skills a host has.
    Format { ClaudeCode = "claude-code", Codex = "codex", Gemini = "gemini" }
}

/// The fields that a host refuses a file for.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    pub required: Vec<String>,
    /// By key, with dots between the keys of a nested field.
    pub shapes: BTreeMap<String, Shape>,
    /// Those that only the host's validator minds.
    pub tolerated: BTreeMap<String, Shape>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plugins {
    pub format: Format,
    /// It reads the first that is there. The first is its own.
    #[serde(default)]
    pub marketplaces: Vec<String>,
    pub manifests: Vec<String>,
    /// Without a manifest, it refuses a plugin for this file as for one, and takes nothing from it.
    pub also_checks: Option<String>,
    /// Below the home folder.
    pub installed_in: String,
    #[serde(default)]
    pub takes_bom: bool,
    /// Names of marketplaces that only `vendor` may use.
    #[serde(default)]
    pub reserved: Vec<String>,
    pub vendor: Option<String>,
    #[serde(default)]
    pub marketplace: Fields,
    #[serde(default)]
    pub entry: Fields,
    pub manifest: Fields,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Event {
    /// What its input holds beside the common fields. `None` where that was not seen.
    pub fields: Option<Map<String, Value>>,
    /// What the documentation says that it holds.
    #[serde(default)]
    pub documented: Map<String, Value>,
    /// The field that a matcher picks by, unless that is the tool.
    pub matches: Option<String>,
    #[serde(default)]
    pub has_tool: bool,
    #[serde(default)]
    pub has_response: bool,
    #[serde(default)]
    pub has_env_file: bool,
    /// Whether an entry that cannot be read keeps the whole plugin from loading.
    #[serde(default)]
    pub guards: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub input: Map<String, Value>,
    pub response: Option<Value>,
    /// Whether both were seen, so that they lack nothing.
    #[serde(default)]
    pub is_seen: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    pub types: Vec<String>,
    /// A final `*` allows any ending.
    never_set: Vec<String>,
    pub events: BTreeMap<String, Event>,
    pub tool: Vec<Tool>,
}

impl Hooks {
    /// Whether authors take a variable for one of the host's, and the host gives it to no hook.
    pub fn never_sets(&self, name: &str) -> bool {
        self.never_set
            .iter()
            .any(|known| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start)))
    }
}

pub fn hooks() -> &'static Hooks {
    static HOOKS: LazyLock<Hooks> = LazyLock::new(|| super::embedded(include_str!("../../rules/hooks.toml")));
    &HOOKS
}
