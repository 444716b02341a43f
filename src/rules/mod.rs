//! The rules that judge a skill without running it: a folder for each dimension, a file for each rule.

pub mod access;
mod findings;
pub mod library;

mod files {
    pub mod fragment;
    pub mod links;
    pub mod missing_file;
    pub mod names;
    pub mod not_read;
    pub mod runnable;
    pub mod undecodable;
    pub mod wrong_case;
}
mod metadata {
    pub mod bad_frontmatter;
    pub mod description;
    pub mod fields;
    pub mod name;
}
mod consistency {
    pub mod data_blocks;
    pub mod eval_file;
    pub mod fences;
    pub mod flag_drift;
    pub mod health_file;
    pub mod parameter_drift;
}
mod context {
    pub mod arguments;
    pub mod host_path;
    pub mod one_host;
    pub mod one_place;
    pub mod one_platform;
    pub mod token_cost;
}
mod execution {
    pub mod code;
    pub mod dependencies;
    pub mod python_version;
    pub mod variables;
}
pub mod plugin {
    pub mod flaws;
    pub mod hooks;
    pub mod place;
    pub mod prompts;
}

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use consistency::data_blocks::is_claim;
pub use consistency::flag_drift::mismatches;
pub use context::token_cost::tokens;
pub use execution::dependencies::report_undeclared;
pub use execution::variables::is_ambient;
pub use files::missing_file::missing_scripts;
pub use findings::{Draft, Findings, Repair};

use crate::config::Config;
use crate::model::{Fault, Host};
use crate::skill::Skill;

/// All that a rule may look at.
pub struct Context<'a> {
    pub skill: &'a Skill,
    pub hosts: &'a [Host],
    pub config: &'a Config,
}

/// A function, and the ids of the rules that it reports.
pub type Check = (fn(&Context, &mut Findings), &'static [&'static str]);

pub const CHECKS: &[Check] = &[
    (files::missing_file::check, &["missing-file"]),
    (files::wrong_case::check, &["wrong-case"]),
    (files::links::check, &["outside-skill", "unreadable-file", "linked-entry"]),
    (files::not_read::check, &["not-read"]),
    (files::runnable::check, &["not-executable", "crlf-script"]),
    (metadata::bad_frontmatter::check, &["bad-frontmatter"]),
    (metadata::fields::check, &["lost-text", "field-type", "unknown-key"]),
    (metadata::name::check, &["name-format", "name-collision"]),
    (metadata::description::check, &["description-length", "vague-description"]),
    (consistency::flag_drift::check, &["flag-drift"]),
    (consistency::data_blocks::check, &["broken-example"]),
    (consistency::fences::check, &["nested-fence", "broken-example"]),
    (consistency::parameter_drift::check, &["parameter-drift"]),
    (consistency::health_file::check, &["bad-health-file"]),
    (consistency::eval_file::check, &["bad-eval-file"]),
    (context::token_cost::check, &["token-cost"]),
    (context::one_host::check, &["host-variable", "host-tool", "load-time-command"]),
    (context::one_place::check, &["install-location", "working-folder"]),
    (context::host_path::check, &["host-path"]),
    (execution::code::check, &["syntax-error", "newer-python", "undefined-name"]),
    (execution::dependencies::check, &["undeclared-dependency", "bad-requirements"]),
    (execution::variables::check, &["undeclared-variable"]),
    (execution::python_version::check, &["newer-python"]),
    (files::names::check, &["file-name"]),
    (context::arguments::check, &["argument-text"]),
    (context::one_platform::check, &["platform-command", "old-bash"]),
    (plugin::place::check, &["skill-not-loaded", "plugin-root", "outside-plugin"]),
    (plugin::hooks::check, &["bad-hook", "hook-path", "hook-variable"]),
];

/// For a plugin's own files, of which only what its hooks, servers, skills and commands start is live.
pub const PLUGIN_CHECKS: &[Check] = &[
    (plugin::hooks::check, &["bad-hook", "hook-path", "hook-variable", "bad-mcp-server"]),
    (plugin::place::imports_by_folder_name, &["install-location"]),
    (files::names::check, &["file-name"]),
    (files::runnable::check, &["not-executable", "crlf-script"]),
    (consistency::flag_drift::check, &["flag-drift"]),
    (context::host_path::check, &["host-path"]),
    (context::one_platform::check, &["platform-command", "old-bash"]),
    (execution::code::check, &["syntax-error", "newer-python", "undefined-name"]),
    (execution::python_version::check, &["newer-python"]),
    (execution::dependencies::check, &["undeclared-dependency", "bad-requirements"]),
];

/// Runs each check. One that panics becomes a fault of its rules, and the others still run.
pub fn apply(checks: &[Check], context: &Context) -> (Findings, Vec<Fault>) {
    let (mut findings, mut faults) = (Findings::default(), Vec::new());
    for (check, ids) in checks {
        if let Err(message) = contain(|| check(context, &mut findings)) {
            let skill = Some(context.skill.found.path.clone());
            faults.extend(ids.iter().map(|id| Fault {
                part: (*id).into(),
                skill: skill.clone(),
                message: message.clone(),
            }));
        }
    }
    files::fragment::soften(context.skill, &mut findings);
    files::undecodable::withdraw_and_name(context.skill, &mut findings);
    (findings, faults)
}

/// Turns a panic into its message.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| panic_message(&*panic))
}

pub fn panic_message(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("panicked: {}", text.unwrap_or("no message"))
}
