//! `node_modules` folders: the project that npm is given, and what its install leaves undone.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};

use super::interpreter::Node;
use super::{Environment, Installer, Order, Provisioner, Purpose, Refusal, npm, write_program};
use crate::config::packages;
use crate::model::InstallProblem;
use crate::parse::manifest::{Ecosystem, admits_node};
use crate::parse::path;
use crate::skill::{Gap, Locked};

/// Past these, npm chooses the versions. A lock whose packages need each other in a circle would have no end.
const MAX_DEPTH: usize = 12;
const MAX_PLACED: usize = 20_000;

pub struct NodeInstaller;

impl Installer for NodeInstaller {
    fn provide<'a>(
        &'a self,
        provisioner: &'a Provisioner,
        order: Order<'a>,
        environment: &'a mut Environment,
    ) -> LocalBoxFuture<'a, Result<(), Refusal>> {
        Box::pin(async move {
            if order.packages.is_empty() && order.locals.is_empty() {
                return Ok(());
            }
            let node =
                provisioner.interpreters.node().await.ok_or(InstallProblem::NoProgram { program: "node".into() })?;
            let build = async |folder: &Path| build(provisioner, node, folder, &order).await;
            let (folder, gaps) = provisioner.shelf.get("node", &node.release, &order, build).await?;
            environment.node_modules = Some(folder.join("node_modules"));
            environment.gaps.extend(gaps);
            Ok(())
        })
    }
}

async fn build(provisioner: &Provisioner, node: &Node, folder: &Path, order: &Order<'_>) -> Result<Vec<Gap>, Refusal> {
    if !order.packages.is_empty() {
        let npm = npm::command(folder, &provisioner.shelf.cache, &provisioner.permissions)?;
        if order.wish.purpose == Purpose::LookUp {
            return npm::look_up(npm, order.packages[0]).await.map(|()| Vec::new());
        }
        std::fs::write(folder.join("package.json"), project(order)?.to_string())?;
        if let Some(locked) = order.lock {
            std::fs::write(folder.join("package-lock.json"), lock_file(order, locked)?.to_string())?;
        }
        // The date of a skill's manifest is uv's alone.
        let dates = order.wish.setup.terms.exclude_newer.iter().filter(|_| order.wish.purpose == Purpose::OneImport);
        let before: Vec<_> = dates.map(|(_, moment)| format!("--before={moment}")).collect();
        npm::install(|verb| npm(verb).args(&before), &order.packages).await?;
    }
    let programs = folder.join("node_modules/.bin");
    std::fs::create_dir_all(&programs)?;
    for local in &order.locals {
        for (name, file) in &local.programs {
            if let Ok(file) = shlex::try_quote(&path::join(&local.folder, file)) {
                write_program(&programs.join(name), &format!("node \"$SKILLPULSE_SKILL\"/{file}"))?;
            }
        }
    }
    let tree = std::fs::read(folder.join("node_modules/.package-lock.json")).unwrap_or_default();
    Ok(gaps(&serde_json::from_slice(&tree).unwrap_or_default(), order, node))
}

fn project(order: &Order) -> Result<Value, InstallProblem> {
    let mut project = json!({"private": true, "dependencies": {}});
    for package in &order.packages {
        // Of two ranges for one package, the longer says more.
        let known = &mut project["dependencies"][&package.name];
        if known.as_str().is_none_or(|range| range == "latest" || range.len() < package.node_range().len()) {
            *known = package.node_range().into();
        }
    }
    for found in order.wish.setup.terms.overrides.iter().filter(|found| found.package.ecosystem == Ecosystem::Node) {
        let (name, range) = (&found.package.name, found.package.node_range());
        // npm refuses an override that differs from the project's own range.
        for package in order.packages.iter().filter(|package| found.selectors == [package.name.as_str()]) {
            if package.excludes(&found.package) {
                return Err(InstallProblem::Held { package: name.clone() });
            }
            project["dependencies"][name] = range.into();
        }
        let place = found.selectors.iter().fold(&mut project["overrides"], |above, selector| &mut above[selector]);
        place["."] = range.into();
    }
    Ok(project)
}

/// The locked versions that the order needs, in npm's first lock format. Given only names, versions and hashes in
/// that format, npm asks its own registry for all the rest.
fn lock_file(order: &Order, locked: &Locked) -> Result<Value, InstallProblem> {
    let releases = &locked.lock.releases;
    let mut placed = BTreeMap::<Vec<&str>, usize>::new();
    for package in &order.packages {
        let pin = locked.pins.iter().find(|(name, _)| *name == package.name).map(|(_, position)| *position);
        if pin.is_some_and(|position| !package.admits(&releases[position].version)) {
            return Err(InstallProblem::Held { package: package.name.clone() });
        }
        placed
            .extend(pin.or_else(|| locked.lock.find(package)).map(|position| (vec![package.name.as_str()], position)));
    }
    let mut pending: VecDeque<_> = placed.clone().into_iter().collect();
    while let Some((place, position)) = pending.pop_front().filter(|_| placed.len() < MAX_PLACED) {
        for needed in releases[position].dependencies.iter().copied().filter(|_| place.len() < MAX_DEPTH) {
            let name = releases[needed].name.as_str();
            let at = |depth: usize| [&place[..depth], &[name]].concat();
            let target = match (0..=place.len()).rev().find_map(|depth| placed.get(&at(depth))) {
                Some(found) if releases[*found].version == releases[needed].version => continue,
                None if order.packages.iter().all(|package| package.name != name) => at(0),
                _ => at(place.len()),
            };
            placed.insert(target.clone(), needed);
            pending.push_back((target, needed));
        }
    }
    let mut file = json!({"lockfileVersion": 1});
    for (place, position) in placed {
        let (entry, release) =
            (place.iter().fold(&mut file, |above, name| &mut above["dependencies"][name]), &releases[position]);
        let alias = release.alias_of.as_ref().map(|real| format!("npm:{real}@")).unwrap_or_default();
        entry["version"] = format!("{alias}{}", release.version).into();
        if let Some(integrity) = &release.integrity {
            entry["integrity"] = integrity.as_str().into();
        }
    }
    Ok(file)
}

/// The installed packages that may not work here. `tree` is npm's record of what it installed.
fn gaps(tree: &Value, order: &Order, node: &Node) -> Vec<Gap> {
    let entries = tree["packages"].as_object().into_iter().flatten();
    let installed: Vec<_> =
        entries.filter_map(|(place, entry)| Some((place.rsplit_once("node_modules/")?.1, entry))).collect();
    let is_prebuilt = |entry: &Value| {
        installed.iter().any(|(name, part)| part["cpu"].is_array() && entry["optionalDependencies"].get(name).is_some())
    };
    let mut gaps = Vec::new();
    for (name, entry) in installed.iter().filter(|(_, entry)| entry["optional"] != true) {
        let needs_script = entry["hasInstallScript"] == true && !packages::get(Ecosystem::Node).has_idle_script(name);
        let problem = match entry["engines"]["node"].as_str() {
            _ if needs_script && !is_prebuilt(entry) => InstallProblem::InstallScript { package: name.to_string() },
            Some(range) if !admits_node(range, &node.release) => InstallProblem::OtherInterpreter {
                program: "Node".into(),
                range: range.into(),
                found: node.release.clone(),
                asked_by: name.to_string(),
            },
            _ => continue,
        };
        let (mut users, mut pending) = (BTreeSet::from([*name]), vec![*name]);
        while let Some(used) = pending.pop() {
            let needs_it = |entry: &Value| {
                ["dependencies", "peerDependencies"].iter().any(|section| entry[section].get(used).is_some())
            };
            let above = installed.iter().filter(|(_, entry)| needs_it(entry)).map(|(name, _)| *name);
            pending.extend(above.filter(|name| users.insert(name)));
        }
        let declared = order.packages.iter().map(|package| package.name.clone());
        gaps.push(Gap { problem, through: declared.filter(|name| users.contains(name.as_str())).collect() });
    }
    gaps
}
