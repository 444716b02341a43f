//! How commands other than `scan` get at skills.

use std::path::PathBuf;

use rayon::prelude::*;

use super::{Exit, Failure, usage};
use crate::config::Config;
use crate::model::{PLUGIN_PREFIX, Report};
use crate::scan::{Options, Survey, with_workers};
use crate::skill::Skill;

/// Applies `work` to each skill that the options select.
pub fn for_each_skill<T: Send>(
    options: &Options,
    work: impl Fn(&Skill, &Config) -> T + Sync,
) -> Result<Vec<T>, Failure> {
    for_each(options, false, work)
}

/// The same, and `with_plugins` to each plugin's own files too.
pub fn for_each<T: Send>(
    options: &Options,
    with_plugins: bool,
    work: impl Fn(&Skill, &Config) -> T + Sync,
) -> Result<Vec<T>, Failure> {
    with_workers(options.jobs, || {
        let Survey { config, found, plugins, .. } = Survey::of(options)?;
        let plugins = plugins.par_iter().filter(|_| with_plugins).filter_map(|plugin| Some(plugin.contents()?.0));
        let skills = found.into_par_iter().map(|found| Skill::load(found, &config)).chain(plugins);
        let results: Vec<_> = skills
            .filter(|skill| options.selects(&skill.aliases) && !config.excludes(&skill.aliases))
            .map(|skill| work(&skill, &config))
            .collect();
        match (results.is_empty(), options.skills.first()) {
            (true, Some(name)) => Err(usage(format!(
                "there is no skill `{name}`. Run `skillpulse scan --static --all` to list the skills."
            ))),
            (true, None) => {
                Err(Failure(Exit::Incomplete, "no skill was found. A skill is a folder with a SKILL.md.".into()))
            }
            (false, _) => Ok(results),
        }
    })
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

/// The own files of the plugin with this id, in a skill's form.
pub fn load_plugin(options: &Options, id: &str) -> Result<(Skill, Config), Failure> {
    with_workers(1, || {
        let Survey { config, plugins, .. } = Survey::of(options)?;
        let plugin = plugins.iter().find(|plugin| id.strip_prefix(PLUGIN_PREFIX) == Some(&plugin.path));
        let missing = || usage(format!("`{id}` no longer has anything to run. Scan it again."));
        Ok((plugin.and_then(|plugin| plugin.contents()).ok_or_else(missing)?.0, config))
    })
}

/// The options that find a report's skills again: at `library`, or else where they were.
pub fn of_report(report: &Report, library: Option<PathBuf>) -> Result<Options, Failure> {
    let options = Options::of_report(report, library);
    match &options.paths[0] {
        root if root.is_dir() => Ok(options),
        root => Err(usage(format!(
            "the scanned folder {} is not on this machine. Say where it is with --library.",
            root.display()
        ))),
    }
}
