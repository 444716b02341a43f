//! The plugins that hosts have installed on this machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::offers::Reader;
use super::{Offers, Plugin, Unloaded, below};
use crate::config::hosts;
use crate::config::plugins::Format;
use crate::model::Host;
use crate::skill::installed::{Installation, user_folder};
use crate::skill::place::Place;
use crate::skill::{Found, discover, read_text};

/// One installed copy.
struct Copy {
    folder: PathBuf,
    /// The folder of its marketplace's checkout, and its name there.
    entry: Option<(PathBuf, String)>,
    for_user: bool,
}

fn json(file: &Path) -> Value {
    read_text(file).ok().and_then(|(text, _)| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut all: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.retain(|path| path.is_dir());
    all.sort();
    all
}

/// Those that Claude Code lists for this user or this project, and that no settings file turns off.
fn listed(store: &Path, project: &Path) -> Vec<Copy> {
    let settings = [".claude/settings.local.json", ".claude/settings.json"].map(|file| project.join(file));
    let settings: Vec<_> =
        settings.iter().chain([&store.with_file_name("settings.json")]).map(|file| json(file)).collect();
    let (installed, marketplaces) =
        (json(&store.join("installed_plugins.json")), json(&store.join("known_marketplaces.json")));
    let mut copies = Vec::new();
    for (id, records) in installed["plugins"].as_object().into_iter().flatten() {
        if settings.iter().find_map(|file| file["enabledPlugins"][id].as_bool()) == Some(false) {
            continue;
        }
        let (name, marketplace) = id.rsplit_once('@').unwrap_or((id, ""));
        let entry =
            marketplaces[marketplace]["installLocation"].as_str().map(|folder| (folder.into(), name.to_owned()));
        for record in records.as_array().map_or(std::slice::from_ref(records), Vec::as_slice) {
            let of_project = record["projectPath"].as_str();
            if let Some(folder) =
                record["installPath"].as_str().filter(|_| of_project.is_none_or(|own| project.starts_with(own)))
            {
                copies.push(Copy { folder: folder.into(), entry: entry.clone(), for_user: of_project.is_none() });
            }
        }
    }
    copies
}

fn copies(format: Format, store: &Path, project: &Path) -> Vec<Copy> {
    let plain = |folder| Copy { folder, entry: None, for_user: true };
    let newest = |plugin: PathBuf| {
        folders_in(&plugin).into_iter().max_by_key(|version| version.metadata().and_then(|it| it.modified()).ok())
    };
    match format {
        Format::ClaudeCode => listed(store, project),
        Format::Codex => {
            let plugins = folders_in(&store.join("cache")).into_iter().flat_map(|marketplace| folders_in(&marketplace));
            plugins.filter_map(newest).map(plain).collect()
        }
        Format::Gemini => folders_in(store).into_iter().map(plain).collect(),
    }
}

/// The plugins of the `selected` hosts and their skills, for a user with this home and this current folder.
pub fn find(selected: &[Host], home: &Path, project: &Path) -> (Vec<Found>, Vec<Plugin>) {
    let (mut skills, mut plugins, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    let label =
        |dir: &Path| if dir.starts_with(home) { format!("~/{}", below(dir, home)) } else { below(dir, Path::new("")) };
    for (host, rules) in selected.iter().filter_map(|host| Some((*host, hosts::get(*host).plugins.as_ref()?))) {
        for copy in copies(rules.format, &user_folder(hosts::get(host), home, &rules.installed_in), project) {
            let Some(dir) = copy.folder.canonicalize().ok().filter(|dir| seen.insert(dir.clone())) else { continue };
            tracing::debug!(%host, folder = %dir.display(), "reading an installed plugin");
            let place = Place::alone(&dir);
            let reader = Reader { host, rules, place: &place, remote: &mut Vec::new() };
            let mut offers = Offers { all: vec![reader.of_copy(&dir, copy.entry.as_ref())], remote: Vec::new() };
            let mut found = discover::found(&discover::walk(&dir), &dir, &place);
            offers.hold(&mut found, &dir, &place);
            for mut skill in found {
                let hidden = match skill.holders.first().map(|holder| &holder.unloaded) {
                    // The copy of a whole repository holds other plugins' skills too.
                    None | Some(Some(Unloaded::TooDeep { is_on_purpose: true, .. })) => continue,
                    Some(unloaded) => unloaded.as_ref().map(ToString::to_string),
                };
                skill.path = label(&skill.dir);
                skill.installations.push(Installation { host, for_user: copy.for_user, hidden });
                skills.push(skill);
            }
            let own = offers.plugins(&[host], (&dir, &dir), &place).into_iter();
            plugins.extend(own.map(|plugin| Plugin { path: label(&plugin.dir), ..plugin }));
        }
    }
    (skills, plugins)
}
