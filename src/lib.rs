//! Tells which agent skills really work: reads them, runs their scripts in sandboxes, and decides whose fault each
//! failure is.
//!
//! ```no_run
//! // Sandboxes start this program again as their helper, so this call comes first in `main`.
//! skillpulse::serve_if_helper();
//!
//! let mut options = skillpulse::Options::default();
//! options.paths = vec!["skills".into()];
//! for skill in skillpulse::scan(&options, &|_| {})?.skills {
//!     println!("{} is {}", skill.path, skill.verdict);
//! }
//! # Ok::<(), skillpulse::ScanError>(())
//! ```
//!
//! [`scan`] takes [`Options`] and returns the [`Report`] that the program writes as `report.json`; its parts are in [`model`].
//! Later releases may add fields and variants, so start from a default and match with a wildcard.

mod agent;
mod blame;
mod cache;
mod cases;
#[doc(hidden)]
pub mod cli;
mod compare;
mod config;
mod editor;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod language;
mod lock;
pub mod model;
mod output;
mod parse;
mod process;
#[cfg(test)]
mod properties;
mod provision;
mod redact;
mod render;
mod repair;
mod review;
mod rules;
mod run;
mod sandbox;
mod scaffold;
mod scan;
mod score;
mod skill;
mod snapshot;
mod source;
mod store;
mod triggers;
mod verify;
mod wording;

pub use config::agents::AgentOptions;
pub use config::{ConfigError, EnvPolicy, Limits, Permissions, SandboxChoice};
pub use model::Report;
pub use run::Event;
pub use sandbox::nursery::serve_if_helper;
pub use scan::{Options, ScanError, scan};
