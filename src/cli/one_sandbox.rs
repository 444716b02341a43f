//! What the commands that open one sandbox share.

use std::path::Path;

use super::{Exit, Failure};
use crate::config::Config;
use crate::run::Runner;
use crate::run::logs::Logs;
use crate::scan::Options;

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self(Exit::Incomplete, format!("{error}. Run `skillpulse doctor` to see what this machine lacks."))
    }
}

/// Runs `work` with a runner whose logs are thrown away, until it ends or the user interrupts it.
pub fn with_runner<T>(
    options: &Options,
    config: &Config,
    work: impl AsyncFnOnce(&Runner) -> std::io::Result<T>,
) -> Result<T, Failure> {
    let scratch = tempfile::tempdir()?;
    let runner =
        crate::scan::runner(options, config, Logs::start(Path::new(scratch.path()))?, crate::scan::agency(options)?);
    crate::scan::until_stopped(work(&runner), options)?.ok_or(Failure(Exit::Interrupted, "interrupted".into()))
}
