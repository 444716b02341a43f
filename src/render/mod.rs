//! Each format, rendered from a report alone.

pub mod changes;
pub mod detail;
mod gaps;
pub mod github;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod performance;
mod plugins;
mod problems;
mod prompts;
mod proof;
mod questions;
pub mod sarif;
pub mod self_check;
mod summary;
pub mod terminal;
pub mod text;
pub mod triggers;

pub(crate) use crate::language::tell;
pub(crate) use crate::model::say;

/// Gives the content of a log, by its path in the report.
pub type ReadLog<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;
