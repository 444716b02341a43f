//! Plugins and marketplaces: what each host makes of them, and where that leaves their skills.

mod contents;
mod fields;
pub mod file;
pub mod hooks;
pub mod installed;
mod loading;
mod offers;
pub mod paths;
pub mod servers;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use self::file::File;
use self::loading::{Loader, under};
pub use self::offers::Offer;
use self::offers::Reader;
use super::place::Place;
use super::scripts::MATERIAL;
use super::{Found, Skill};
use crate::config::hosts;
use crate::model::Host;
use crate::parse::{one_of, path};

/// Why a host passes over a skill that lies in a plugin.
#[derive(Debug, Clone, PartialEq)]
pub enum Unloaded {
    /// Below this folder of the plugin, and not directly in it.
    TooDeep { shelf: String, is_on_purpose: bool },
    /// At the plugin's root, while the host looks elsewhere.
    AtRoot,
}

impl std::fmt::Display for Unloaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooDeep { shelf, .. } => write!(f, "it lies too deep below `{shelf}` in its plugin"),
            Self::AtRoot => write!(f, "it lies at the root of its plugin, and the host looks for skills elsewhere"),
        }
    }
}

/// A plugin that a skill is part of, on one host.
#[derive(Debug, Clone)]
pub struct Holder {
    pub host: Host,
    pub name: String,
    pub root: PathBuf,
    pub is_borrowed: bool,
    pub unloaded: Option<Unloaded>,
}

/// A folder that is a plugin, a marketplace or both.
#[derive(Debug)]
pub struct Plugin {
    pub path: String,
    pub dir: PathBuf,
    pub place: Arc<Place>,
    /// Those that lead to it, and those of its entries that lead nowhere.
    pub offers: Vec<Offer>,
    /// The marketplaces and manifests that lie in it.
    pub files: BTreeMap<String, Arc<File>>,
    /// The flaws in those files, each with a host that minds it and whether that host only borrows the file.
    pub flaws: Vec<(Host, bool, file::Flaw)>,
    /// Its entries whose files are not here.
    pub remote: BTreeSet<String>,
}

/// `path` as text that counts from `root`; "." for the root itself.
pub fn below(path: &Path, root: &Path) -> String {
    Some(path::text_of(path.strip_prefix(root).unwrap_or(path).as_os_str()))
        .filter(|below| !below.is_empty())
        .unwrap_or(".".into())
}

/// Whether a path lies among templates or tests, where a plugin is not meant to be installed.
fn is_sample(path: &str) -> bool {
    path.split('/').any(|folder| one_of(folder, MATERIAL) || one_of(folder, "tests test __tests__ references"))
}

/// The files that make their folder a plugin or a marketplace.
fn marks() -> impl Iterator<Item = &'static String> {
    let of_hosts = hosts::all().flat_map(|host| &host.plugins);
    of_hosts.flat_map(|rules| [rules.marketplaces.first(), rules.manifests.first()]).flatten()
}

pub fn is_marked(folder: &Path) -> bool {
    marks().any(|mark| folder.join(mark).is_file())
}

/// The folder that `file` makes a plugin or a marketplace, if it does.
pub fn marked_by(file: &Path) -> Option<&Path> {
    let mark = marks().find(|mark| file.ends_with(mark))?;
    file.ancestors().nth(mark.split('/').count())
}

/// All that the hosts could install from some folders.
#[derive(Default)]
pub struct Offers {
    all: Vec<Offer>,
    remote: Vec<(Arc<File>, String)>,
}

impl Offers {
    /// `folders` may be plugins or marketplaces. A sample below `top` counts only if a marketplace lists it.
    pub fn read(folders: &BTreeSet<PathBuf>, top: &Path, place: &Place) -> Self {
        let mut this = Self::default();
        let folders = folders.iter().filter(|folder| !folder.starts_with(top) || !is_sample(&below(folder, top)));
        for (host, rules) in Host::ALL.iter().filter_map(|host| Some((*host, hosts::get(*host).plugins.as_ref()?))) {
            let mut reader = Reader { host, rules, place, remote: &mut this.remote };
            let listed: Vec<_> = folders.clone().flat_map(|folder| reader.of_marketplace(folder)).collect();
            let roots: HashSet<_> = listed.iter().filter_map(|offer| offer.root.clone()).collect();
            let unlisted = folders.clone().filter(|folder| !roots.contains(*folder));
            this.all.extend(unlisted.filter_map(|folder| reader.of_folder(folder)).chain(listed));
        }
        this
    }

    /// Keeps those whose folder holds `dir`. A marketplace may list hundreds of others.
    pub fn keep_around(&mut self, dir: &Path) {
        self.all.retain(|offer| offer.root.as_ref().is_some_and(|root| dir.starts_with(root)));
    }

    /// Finds each offer's skills, and tells the skills of it.
    pub fn hold(&mut self, found: &mut [Found], top: &Path, place: &Place) {
        if self.all.is_empty() {
            return;
        }
        let dirs: BTreeSet<_> = found.iter().map(|skill| skill.dir.clone()).collect();
        self.all.par_iter_mut().for_each(|offer| {
            let Some(rules) = &hosts::get(offer.host).plugins else { return };
            let is_near = |folder: &PathBuf| folder.starts_with(top) || top.starts_with(folder);
            let is_scanned = offer.root.as_ref().is_some_and(is_near)
                || offer.declarations().any(|(file, _)| file.folder.starts_with(top));
            Loader { format: rules.format, place, found: &dirs, is_scanned }.load(offer);
        });
        let mut holders = HashMap::<&Path, Vec<Holder>>::new();
        for offer in &self.all {
            offer.skills.iter().for_each(|skill| holders.entry(skill).or_default().extend(holder(offer, None)));
        }
        for offer in self.all.iter().filter(|offer| !offer.is_borrowed) {
            for (skill, why) in passed_over(offer, &dirs) {
                let known = holders.entry(skill).or_default();
                if known.iter().all(|holder| holder.host != offer.host) {
                    known.extend(holder(offer, Some(why)));
                }
            }
        }
        for skill in found {
            skill.holders.extend(holders.get(skill.dir.as_path()).into_iter().flatten().cloned());
        }
    }

    /// A plugin for each folder at or below `top` that the offers of these hosts concern.
    pub fn plugins(self, selected: &[Host], (top, root): (&Path, &Path), place: &Arc<Place>) -> Vec<Plugin> {
        let mut plugins = BTreeMap::<PathBuf, Plugin>::new();
        let mut with = |dir: &Path, change: &mut dyn FnMut(&mut Plugin)| {
            if dir.starts_with(top) {
                change(plugins.entry(dir.into()).or_insert_with(|| Plugin::new(dir, below(dir, root), place)));
            }
        };
        for offer in self.all.iter().filter(|offer| selected.contains(&offer.host)) {
            for (file, _) in offer.declarations() {
                with(&file.folder, &mut |plugin| _ = plugin.files.insert(file.name.clone(), file.clone()));
            }
            for flaw in &offer.flaws {
                // A host that has a manifest of its own may still be reading another's marketplace.
                let is_borrowed = offer.is_borrowed || !is_own_file(offer.host, &flaw.file.name);
                with(&flaw.file.folder, &mut |plugin| plugin.flaws.push((offer.host, is_borrowed, flaw.clone())));
            }
            offer.home().inspect(|home| with(home, &mut |plugin| plugin.offers.push(offer.clone())));
        }
        let has_marketplaces =
            |host: &Host| hosts::get(*host).plugins.as_ref().is_some_and(|it| !it.marketplaces.is_empty());
        for (file, name) in self.remote.iter().filter(|_| selected.iter().any(has_marketplaces)) {
            with(&file.folder, &mut |plugin| {
                plugin.files.insert(file.name.clone(), file.clone());
                plugin.remote.insert(name.clone());
            });
        }
        plugins.into_values().collect()
    }
}

fn is_own_file(host: Host, name: &str) -> bool {
    let is_of = |host: &hosts::Behaviour| {
        host.plugins
            .iter()
            .flat_map(|rules| [rules.marketplaces.first(), rules.manifests.first()])
            .flatten()
            .any(|own| own == name)
    };
    is_of(hosts::get(host)) || !hosts::all().any(is_of)
}

fn holder(offer: &Offer, unloaded: Option<Unloaded>) -> Option<Holder> {
    let (host, name, is_borrowed) = (offer.host, offer.name.clone(), offer.is_borrowed);
    Some(Holder { host, name, root: offer.root.clone()?, is_borrowed, unloaded })
}

/// The skills that lie where the plugin keeps its skills, and that the host does not find.
fn passed_over<'a>(offer: &'a Offer, found: &'a BTreeSet<PathBuf>) -> Vec<(&'a Path, Unloaded)> {
    let is_readable = offer.declarations().all(|(file, _)| file.error.is_none());
    let Some(root) = offer.root.as_ref().filter(|_| is_readable) else { return Vec::new() };
    let names: HashSet<_> = offer.skills.iter().filter_map(|skill| skill.file_name()).collect();
    // A skill inside one that loads is copied with it, and one that has a namesake is a second copy.
    let is_lost = |skill: &Path| {
        !skill.ancestors().any(|folder| offer.skills.binary_search_by(|own| own.as_path().cmp(folder)).is_ok())
            && skill.file_name().is_none_or(|name| !names.contains(name))
    };
    let depth = hosts::get(offer.host).depth.unwrap_or(usize::MAX);
    let mut lost = Vec::new();
    for shelf in &offer.shelves {
        let is_too_deep = |skill: &&PathBuf| {
            let name = below(skill, shelf);
            name.split('/').count() > depth && !is_sample(path::parent(&name)) && !name.starts_with('.')
        };
        let why = Unloaded::TooDeep { shelf: below(shelf, root), is_on_purpose: offer.is_handpicked };
        lost.extend(
            under(found, shelf)
                .filter(is_too_deep)
                .filter(|skill| is_lost(skill))
                .map(|skill| (skill.as_path(), why.clone())),
        );
    }
    let has_twin = names.contains(std::ffi::OsStr::new(&offer.name));
    lost.extend(
        found
            .get(root)
            .filter(|root| is_lost(root) && root.join(super::ENTRY).exists() && !has_twin && !offer.is_handpicked)
            .map(|root| (root.as_path(), Unloaded::AtRoot)),
    );
    lost
}

impl Plugin {
    fn new(dir: &Path, path: String, place: &Arc<Place>) -> Self {
        let (offers, files, flaws, remote) = Default::default();
        Self { path, dir: dir.into(), place: place.clone(), offers, files, flaws, remote }
    }

    /// All that flags and settings may call it. Its path comes first.
    pub fn aliases(&self) -> Vec<String> {
        let plain = [self.path.clone(), self.name()];
        plain.iter().cloned().chain(plain.iter().map(|name| format!("{}{name}", crate::model::PLUGIN_PREFIX))).collect()
    }

    pub fn name(&self) -> String {
        let of_manifest = self.offers.iter().find_map(|offer| offer.manifest.as_ref()?.text_at("/name"));
        let of_marketplace = || self.files.values().find_map(|file| file.text_at("/name"));
        let of_entry = || Some(self.offers.iter().find(|offer| offer.root.is_some())?.name.as_str());
        let name = of_manifest.or_else(of_marketplace).or_else(of_entry).filter(|name| !name.is_empty());
        name.map_or_else(|| path::text_of(self.dir.file_name().unwrap_or_default()), String::from)
    }
}

impl Skill {
    /// The plugins that are made for a host and that bring this skill to it.
    pub fn holders(&self) -> impl Iterator<Item = &Holder> + Clone {
        self.found.holders.iter().filter(|holder| !holder.is_borrowed)
    }

    /// The root of the plugin in which Claude Code fills in the skill's text and runs its hooks.
    pub fn plugin_root(&self) -> Option<&Path> {
        let own = self.holders().filter(|holder| holder.host == hooks::HOST).map(|holder| holder.root.as_path());
        own.min_by_key(|root| (!self.found.dir.starts_with(root), std::cmp::Reverse(root.as_os_str().len())))
    }
}
