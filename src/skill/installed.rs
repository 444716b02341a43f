//! The skills in the folders that hosts read on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::discover::{self, Found};
use super::place::{Place, is_too_wide};
use super::{ENTRY, read_text};
use crate::config::hosts::{self, Behaviour};
use crate::model::Host;

/// One host's view of one skill's place.
#[derive(Debug, Clone)]
pub struct Installation {
    pub host: Host,
    pub for_user: bool,
    /// Why the host does not find it there.
    pub hidden: Option<String>,
}

struct Shelf {
    host: Host,
    for_user: bool,
    folder: PathBuf,
    /// For a package, the key of its `package.json` that lists its skills.
    package_key: Option<&'static str>,
}

fn shelves(host: Host, home: &Path, project: &Path) -> Vec<Shelf> {
    let behaviour = hosts::get(host);
    let shelf = |folder, for_user, package_key| Shelf { host, for_user, folder, package_key };
    let above: Vec<_> = project.ancestors().take_while(|folder| !is_too_wide(folder)).collect();
    let to_repository = above.iter().position(|folder| folder.join(".git").exists()).map_or(1, |at| at + 1);
    let mut found = Vec::new();
    for folder in above.iter().take(to_repository) {
        found.extend(behaviour.project.iter().map(|below| shelf(folder.join(below), false, None)));
    }
    found.extend(behaviour.user.iter().map(|below| shelf(user_folder(behaviour, home, below), true, None)));
    if let Some(packages) = &behaviour.packages {
        let of_user = user_folder(behaviour, home, &packages.user);
        for (settings, for_user) in [(project.join(&packages.project), false), (of_user, true)] {
            let folders = package_folders(&settings, home).into_iter();
            found.extend(folders.map(|folder| shelf(folder, for_user, Some(packages.key.as_str()))));
        }
    }
    found.retain(|shelf| shelf.folder.is_dir());
    found
}

/// A folder below the home folder, or where the host's variable has moved it.
pub(super) fn user_folder(behaviour: &Behaviour, home: &Path, below: &str) -> PathBuf {
    let moved = behaviour.moved.as_ref().and_then(|moved| {
        let rest = Path::new(below).strip_prefix(&moved.folder).ok()?;
        Some(Path::new(&std::env::var_os(&moved.by).filter(|folder| !folder.is_empty())?).join(rest))
    });
    moved.unwrap_or_else(|| home.join(below))
}

/// Where the host keeps each package that the `settings.json` in `folder` lists.
fn package_folders(folder: &Path, home: &Path) -> Vec<PathBuf> {
    let settings = read_text(&folder.join("settings.json")).ok().and_then(|(text, _)| serde_json::from_str(&text).ok());
    let settings: serde_json::Value = settings.unwrap_or_default();
    let sources = settings["packages"].as_array().into_iter().flatten();
    let unversioned = |name: &str| name.rfind('@').filter(|at| *at > 3).map_or(name, |at| &name[..at]).to_owned();
    let locate = |source: &str| match source.split_once(':') {
        Some(("npm", name)) => folder.join("npm/node_modules").join(unversioned(name)),
        Some((_, address)) => {
            let address = address.rsplit("//").next().unwrap_or(address).trim_start_matches("git@").replace(':', "/");
            folder.join("git").join(unversioned(&address).trim_end_matches(".git"))
        }
        None => source.strip_prefix("~/").map_or_else(|| folder.join(source), |below| home.join(below)),
    };
    sources.filter_map(|entry| entry.as_str().or(entry["source"].as_str())).map(locate).collect()
}

fn why_hidden(shelf: &Shelf, skill: &Path) -> Option<String> {
    let behaviour = hosts::get(shelf.host);
    let below = skill.strip_prefix(&shelf.folder).ok()?;
    let mut between = skill.ancestors().skip(1).take_while(|folder| *folder != shelf.folder);
    let is_listed =
        |key| discover::listed_skills(&shelf.folder, key).map_or(below.starts_with("skills"), |lists| lists(skill));
    if let Some(key) = shelf.package_key.filter(|key| !is_listed(key)) {
        Some(format!("its package does not list it under `{key}.skills`"))
    } else if let Some(depth) = behaviour.depth.filter(|depth| below.components().count() > *depth) {
        Some(format!("it lies deeper than the {} that this host searches", crate::model::counted(depth, "level")))
    } else if behaviour.skips_dot_folders && below.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
        Some("it lies in a hidden folder".into())
    } else {
        let nested =
            !behaviour.loads_nested && skill != shelf.folder && between.any(|folder| folder.join(ENTRY).exists());
        nested.then(|| "it lies inside another skill".into())
    }
}

/// The skills that `selected` hosts would look at, for a user with this home and this current folder.
pub fn find(selected: &[Host], home: &Path, project: &Path) -> Vec<Found> {
    let mut skills = BTreeMap::<PathBuf, Found>::new();
    for shelf in selected.iter().flat_map(|host| shelves(*host, home, project)) {
        tracing::debug!(host = %shelf.host, folder = %shelf.folder.display(), "reading a host's folder");
        let seen = discover::walk(&shelf.folder);
        let place = Place::of(&shelf.folder.canonicalize().unwrap_or_else(|_| shelf.folder.clone()));
        let root = if shelf.for_user { home } else { project };
        for (mut found, (folder, _)) in discover::found(&seen, root, &place).into_iter().zip(&seen.skills) {
            if shelf.for_user && folder.starts_with(home) {
                found.path.insert_str(0, "~/");
            }
            let installation =
                Installation { host: shelf.host, for_user: shelf.for_user, hidden: why_hidden(&shelf, folder) };
            skills.entry(found.dir.clone()).or_insert(found).installations.push(installation);
        }
    }
    skills.into_values().collect()
}
