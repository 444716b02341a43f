//! `pnpm-lock.yaml`, in its formats 5, 6 and 9.

use std::collections::HashMap;

use serde_json::Value;

use super::{Entry, members, node_release};
use crate::parse::pattern;

/// `name@version`, without the leading slash and the peers that a format adds.
fn plain(key: &str) -> Option<String> {
    let found = pattern!(r"^/?((?:@[^/]+/)?[^/@]+)[/@](\d[^(_]*)").captures(key)?;
    Some(format!("{}@{}", &found[1], &found[2]))
}

/// The key of a dependency. One that is an alias has a whole key for its version.
fn target(name: &str, version: &Value) -> Option<String> {
    let version = version.as_str().or(version["version"].as_str())?;
    plain(&format!("{name}@{version}")).or_else(|| plain(version))
}

pub fn read(source: &str) -> Option<Vec<Entry>> {
    let mut options = serde_saphyr::options! { with_snippet: false };
    if let Some(budget) = &mut options.budget {
        budget.max_nodes = source.len().max(budget.max_nodes);
    }
    // A newer pnpm puts a document about itself before the project's.
    let source = source.rsplit("\n---\n").next()?;
    let file: Value = serde_saphyr::from_str_with_options(source, options).ok()?;
    file.get("lockfileVersion")?;

    let (mut ranges, mut aliases) = (HashMap::<_, Vec<String>>::new(), Vec::new());
    for project in members(&file["importers"]).map(|(_, project)| project).chain([&file]) {
        let sections = ["dependencies", "devDependencies", "optionalDependencies"];
        for (name, version) in sections.iter().flat_map(|section| members(&project[section])) {
            let Some(key) = target(name, version) else { continue };
            let range = version["specifier"].as_str().or(project["specifiers"][name].as_str()).unwrap_or_default();
            aliases.extend(range.starts_with("npm:").then(|| (key.clone(), name.clone())));
            ranges.entry(key).or_default().push(range.into());
        }
    }
    let entry = |key: &str, package: &Value, alias: Option<&str>| {
        let key = plain(key)?;
        let integrity =
            [package, &file["packages"][&key]].into_iter().find_map(|of| of["resolution"]["integrity"].as_str());
        let mut release = node_release(alias.unwrap_or(super::split_node(&key).0), &format!("npm:{key}"), integrity)?;
        release.chosen_for = ranges.get(&key).cloned().unwrap_or_default();
        let needed = members(&package["dependencies"]).chain(members(&package["optionalDependencies"]));
        let dependencies = needed.filter_map(|(name, version)| target(name, version)).collect();
        Some(Entry { keys: alias.is_none().then_some(key).into_iter().collect(), release, dependencies })
    };
    let mut entries = Vec::new();
    for (key, package) in members(file.get("snapshots").unwrap_or(&file["packages"])) {
        let names =
            aliases.iter().filter(|(of, _)| Some(of) == plain(key).as_ref()).map(|(_, name)| Some(name.as_str()));
        entries.extend([None].into_iter().chain(names).filter_map(|alias| entry(key, package, alias)));
    }
    Some(entries)
}
