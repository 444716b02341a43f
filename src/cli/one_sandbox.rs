//! What the commands that open one sandbox share.

use std::path::Path;

use super::{Exit, Failure, usage};
use crate::config::Config;
use crate::run::Runner;
use crate::run::logs::Logs;
use crate::scan::{Options, Survey, with_workers};
use crate::skill::Skill;

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self(Exit::Incomplete, format!("{error}. `skillpulse doctor` checks this machine."))
    }
}

/// The skill at `path` below the first of the options' paths, or the only one there is.
pub fn load_skill(options: &Options, path: Option<&str>) -> Result<(Skill, Config), Failure> {
    with_workers(1, || {
        let Survey { config, mut found, root, .. } = Survey::of(options)?;
        let wanted = path.or(Some(".").filter(|_| found.len() > 1));
        found.retain(|skill| wanted.is_none_or(|wanted| skill.path == wanted));
        let missing = || {
            usage(format!(
                "there is no skill at {}. Give the folder that holds its SKILL.md.",
                root.join(path.unwrap_or_default()).display()
            ))
        };
        Ok((Skill::load(found.pop().ok_or_else(missing)?, &config), config))
    })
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
