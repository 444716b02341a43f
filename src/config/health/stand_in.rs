//! `[[case.stand_in]]`: a program that prints what it is told to, in place of the real one.

use serde::{Deserialize, Serialize};

use super::validate_source;
use crate::config::toml_file::{Invalid, Place};
use crate::parse::pattern;

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct StandIn {
    pub program: String,
    /// It answers only the calls that have these arguments in a row.
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub stdout: String,
    #[serde(default)]
    pub stderr: String,
    pub stdout_file: Option<String>,
    pub stderr_file: Option<String>,
    /// What those two files hold, once they are read.
    #[serde(skip)]
    pub file_contents: [Option<Vec<u8>>; 2],
    #[serde(default)]
    pub exit: i32,
    /// Shell lines that it runs first.
    #[serde(default, rename = "run")]
    pub prelude: String,
}

impl StandIn {
    /// Of a `stdout_file` or a `stderr_file`.
    pub const MAX_BYTES: usize = 1 << 20;

    pub(super) fn validate(&self, table: Place) -> Result<(), Invalid> {
        let invalid = |flaw, remedy| Err(table.key("program").invalid(format!("`{}` {flaw}", self.program), remedy));
        if !pattern!(r"^\w[\w.+-]{0,99}$").is_match(&self.program) {
            return invalid("is not a program's name", "Give the name alone, with no folder; arguments go in `args`.");
        } else if pattern!(r"^(python[\d.]*|node|bash|sh)$").is_match(&self.program) {
            return invalid(
                "runs the skill's own scripts, so a case with a stand-in for it would prove nothing",
                "Use a stand-in only for a program that the script calls.",
            );
        }
        for (key, text) in [("args", &self.args.concat()), ("run", &self.prelude)] {
            if text.contains('\0') {
                return Err(table.key(key).invalid(format!("`{key}` holds a NUL character"), "Remove it."));
            }
        }
        if !(0..=255).contains(&self.exit) {
            return Err(table.key("exit").invalid(format!("{} is not an exit code", self.exit), "Give 0 to 255."));
        }
        validate_source(table, ("stdout_file", &self.stdout_file), "stdout")?;
        validate_source(table, ("stderr_file", &self.stderr_file), "stderr")
    }
}
