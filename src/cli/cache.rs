//! `skillpulse cache`.

use clap::{Args, Subcommand};

use super::{Exit, Failure, Outcome, tell};
use crate::cache::Cache;
use crate::config::{Config, cache_folder};
use crate::render::text::one_line;
use crate::scan::ScanError;

/// Show what the cache holds, or empty it
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse cache
  skillpulse cache clear")]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand, PartialEq)]
enum Action {
    /// Its place, its parts and its limit (the default)
    Info,
    /// Remove all environments, downloads, sources and results
    Clear,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (folder, config) =
        (crate::cache::own_folder(cache_folder()), Config::load(std::iter::empty(), None).map_err(ScanError::from)?);
    let (cache, shown) = (Cache(&folder), one_line(&folder.to_string_lossy()));
    if arguments.action == Some(Action::Clear) {
        cache
            .prune(0)
            .map_err(|error| Failure(Exit::Incomplete, format!("cannot clear {shown}: {error}. Try again later.")))?;
    }
    let (sizes, limit) = (cache.sizes(), config.permissions().cache_limit());
    tell(&format!(
        "{shown}: {} MB of at most {}\n",
        sizes.iter().map(|(_, bytes)| bytes).sum::<u64>().div_ceil(1 << 20),
        limit >> 20
    ));
    sizes
        .iter()
        .filter(|(_, bytes)| *bytes > 0)
        .for_each(|(part, bytes)| tell(&format!("  {part:10} {:>6} MB\n", bytes.div_ceil(1 << 20))));
    Ok(Exit::Finished)
}
