//! `[[case.file]]` and `[[case.step]]`: what is in place before a case's command runs.

use serde::{Deserialize, Serialize};

use super::{Expect, stays_below, validate_source};
use crate::config::toml_file::{Invalid, Place};
use crate::parse::path;

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SetUpFile {
    /// In the skill's copy, or below `~/`. With a `/` at its end, a folder.
    pub path: String,
    pub content: Option<String>,
    /// The bundled file or folder that it is a copy of.
    pub from: Option<String>,
}

impl SetUpFile {
    /// Of what one `from` names.
    pub const MAX_BYTES: usize = 8 << 20;

    /// Its path without `.` and `..`, and with no `/` at its end.
    pub fn target(&self) -> String {
        path::join("", &self.path)
    }

    pub fn is_folder(&self) -> bool {
        self.path.ends_with('/')
    }

    pub(super) fn validate(&self, table: Place) -> Result<(), Invalid> {
        let invalid = |flaw, remedy| Err(table.key("path").invalid(format!("`{}` {flaw}", self.path), remedy));
        let below = self.path.strip_prefix("~/").unwrap_or(&self.path);
        if !stays_below(below) || self.target() == "~" || self.path.starts_with('$') {
            return invalid(
                "is not a path inside the skill's copy or the home folder",
                "Write one such as `data/rows.json` or `~/.config/shop.toml`.",
            );
        }
        match (&self.content, &self.from) {
            (Some(_), None) if self.is_folder() => {
                invalid("is a folder, so it cannot have `content`", "Name a file in it.")
            }
            (None, None) if !self.is_folder() => {
                invalid("has neither `content` nor `from`", "Give one of them, or end a folder's path with `/`.")
            }
            _ => validate_source(table, ("from", &self.from), "content"),
        }
    }
}

/// A command that runs once, before the case's own.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a table with `run`")]
pub struct DeclaredStep {
    pub run: String,
    pub stdin: Option<String>,
    #[serde(default)]
    pub expect: Expect,
}

impl DeclaredStep {
    pub(super) fn validate(&self, table: Place) -> Result<(), Invalid> {
        if self.run.trim().is_empty() || self.run.contains('\0') {
            return Err(table.key("run").invalid("a step has no usable `run`", "Set `run` to a shell command."));
        }
        let expect = table.key("expect");
        let of_cases = ["judge", "calls", "loads", "good", "bad"];
        if let Some(key) = of_cases.into_iter().find(|key| expect.key(key).line().is_some()) {
            return Err(expect.key(key).invalid(format!("a step cannot have `expect.{key}`"), "Remove it."));
        }
        self.expect.validate(expect)
    }
}
