//! From the paths that were given to a root, its configuration, and the skills below it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{Options, ScanError};
use crate::config::{Config, EnvPolicy, Permissions};
use crate::model::Host;
use crate::skill::place::Place;
use crate::skill::plugin::{self, Offers, Plugin};
use crate::skill::{ENTRY, Found, discover, installed};

pub struct Survey {
    /// What the skills' paths count from.
    pub root: PathBuf,
    pub config: Config,
    /// Sorted by path.
    pub found: Vec<Found>,
    /// Sorted by path.
    pub plugins: Vec<Plugin>,
    pub notices: Vec<String>,
}

fn folder_of(path: &Path) -> Result<PathBuf, ScanError> {
    let refuse = |source| ScanError::Path { path: path.into(), source };
    let is_entry = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(ENTRY)) && path.is_file();
    let folder = if is_entry { Path::new(".").join(path).with_file_name(".") } else { path.into() };
    folder.read_dir().map_err(refuse)?;
    folder.canonicalize().map_err(refuse)
}

impl Survey {
    /// The folder of each path, and the one that holds them all.
    pub fn folders(options: &Options) -> Result<(Vec<PathBuf>, PathBuf), ScanError> {
        let tops = options.paths.iter().map(|path| folder_of(path)).collect::<Result<Vec<_>, _>>()?;
        let first = tops.first().ok_or(ScanError::Usage("there is no path to scan".into()))?;
        let root =
            first.ancestors().find(|root| tops.iter().all(|top| top.starts_with(root))).unwrap_or(first).to_owned();
        Ok((tops, root))
    }

    /// The skill that is the one path of the options, unless it is excluded.
    pub fn of_skill(options: &Options) -> Result<(Config, Option<Found>), ScanError> {
        let Self { config, found, .. } = Self::with_plugins(options, Offers::keep_around)?;
        Ok((config, found.into_iter().find(|skill| skill.path == ".")))
    }

    /// The configuration alone, with no search for skills.
    pub fn settings(options: &Options) -> Result<Config, ScanError> {
        let (_, root) = Self::folders(options)?;
        let place = Place::of(&root);
        let own = std::iter::once(root.as_path()).chain(place.above(&root)).filter(|_| !options.third_party);
        let mut config = Config::load(own, options.config.as_deref())?;
        let is_chosen = options.insists_on_hosts || options.hosts != Host::DEFAULT;
        config.choose(if is_chosen { options.hosts.clone() } else { Vec::new() }, options.platforms.clone());
        config.grant(options.permissions.clone());
        if options.third_party && config.permissions().env.is_none() {
            config.grant(Permissions { env: Some(EnvPolicy::Nothing), ..Permissions::default() });
        }
        Ok(config)
    }

    pub fn of(options: &Options) -> Result<Self, ScanError> {
        Self::with_plugins(options, |_, _| {})
    }

    /// `narrow` may drop some of the offers that bear on a path, before their skills are looked for.
    fn with_plugins(options: &Options, narrow: fn(&mut Offers, &Path)) -> Result<Self, ScanError> {
        let ((tops, root), mut config) = (Self::folders(options)?, Self::settings(options)?);
        let place = Place::of(&root);
        let mut notices = std::mem::take(&mut config.notices);

        let (mut found, mut plugins) = (Vec::new(), Vec::new());
        if options.installed {
            let (hosts, home) = (config.selected_hosts(), std::env::home_dir().unwrap_or_default());
            (found, plugins) = plugin::installed::find(hosts, &home, &root);
            found.extend(installed::find(hosts, &home, &root));
        }
        for top in tops.iter().filter(|_| !options.installed) {
            let place = if *top == root { place.clone() } else { Place::of(top) };
            let (mut eval_files, before) = (Vec::new(), found.len());
            // A plugin above the scanned folder is not reported, but its skills are judged in it.
            let mut folders: BTreeSet<_> = place.above(top).chain([top.as_path()]).map(Path::to_owned).collect();
            for shelf in shelves(top, &config)? {
                let seen = discover::walk(&shelf);
                notices.extend(seen.notices(&root));
                found.extend(discover::found(&seen, &root, &place));
                eval_files.extend(seen.eval_files);
                folders.extend(seen.plugins.into_iter().chain(place.above(&shelf).map(Path::to_owned)));
            }
            let mut offers = Offers::read(&folders, top, &place);
            narrow(&mut offers, top);
            offers.hold(&mut found[before..], top, &place);
            plugins.extend(offers.plugins(config.plugin_hosts(), (top, &root), &place));
            place.read_shared_evals(top, eval_files);
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        let mut folders = HashSet::new();
        found.retain(|skill| !config.excludes(&skill.aliases(&config)) && folders.insert(skill.dir.clone()));
        plugins.sort_by(|a, b| a.path.cmp(&b.path));
        plugins.dedup_by(|a, b| a.path == b.path);
        Ok(Self { root, config, found, plugins, notices })
    }
}

/// The folders to walk for one path: its `skill_dirs`, where it is the library that names them.
fn shelves(top: &Path, config: &Config) -> Result<Vec<PathBuf>, ScanError> {
    if config.skill_dirs.is_empty() || config.library.as_ref().is_some_and(|library| library != top) {
        return Ok(vec![top.into()]);
    }
    let check = |shelf: &PathBuf| match top.join(shelf).canonicalize() {
        Ok(real) if real.starts_with(top) && real.is_dir() => Ok(real),
        _ => Err(ScanError::Usage(format!(
            "`{}` in skill_dirs is no folder inside {}. Correct skillpulse.toml.",
            shelf.display(),
            top.display()
        ))),
    };
    config.skill_dirs.iter().map(check).collect()
}
