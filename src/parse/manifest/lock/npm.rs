//! The lock files that are keyed by a package's place in `node_modules`: npm's and Bun's.

use std::collections::HashSet;

use serde_json::Value;

use super::{Entry, Release, members, node_release};
use crate::parse::{pattern, text};

/// A release, the names of the packages that it lies below and its own, and the table that lists what it needs.
type Placed<'a> = (Release, Vec<&'a str>, &'a Value);

/// Finds each dependency as Node does: below the package, then beside it, then further up.
fn entries(mut placed: Vec<Placed>, sections: &[&str]) -> Vec<Entry> {
    placed.sort_by_key(|(_, place, _)| place.len());
    let keys: HashSet<_> = placed.iter().map(|(_, place, _)| place.join(" ")).collect();
    let entry = |(release, place, table): Placed| {
        let nearest = |name: &str| {
            (0..=place.len())
                .rev()
                .map(|depth| [&place[..depth], &[name]].concat().join(" "))
                .find(|key| keys.contains(key))
        };
        let names = sections.iter().flat_map(|section| members(&table[section]));
        Entry {
            keys: vec![place.join(" ")],
            release,
            dependencies: names.filter_map(|(name, _)| nearest(name)).collect(),
        }
    };
    placed.into_iter().filter(|(_, place, _)| place.len() <= MAX_DEPTH).map(entry).collect()
}

const SECTIONS: &[&str] = &["dependencies", "optionalDependencies", "peerDependencies"];
const MAX_DEPTH: usize = 32;

/// A registry keeps its archives below `/-/` or `/download/`. What comes inside another package is not fetched at all.
fn is_from_a_registry(package: &Value) -> bool {
    let is_archive = |address: &str| pattern!(r"^https?:.*/(-|download)/").is_match(address);
    package["resolved"].as_str().is_none_or(is_archive) && package["inBundle"] != true && package["bundled"] != true
}

pub fn package_lock(source: &str) -> Option<Vec<Entry>> {
    let file: Value = serde_json::from_str(source).ok()?;
    let mut placed = Vec::new();
    if !file["packages"].is_object() {
        nested(&file, &[], &mut placed);
        return Some(entries(placed, &["requires"]));
    }
    for (key, package) in members(&file["packages"]).filter(|(_, package)| is_from_a_registry(package)) {
        let place: Vec<_> =
            key.split("node_modules/").map(|part| part.trim_end_matches('/')).filter(|part| !part.is_empty()).collect();
        let Some(name) = place.last().filter(|_| key.contains("node_modules/")) else { continue };
        let version = format!(
            "npm:{}@{}",
            package["name"].as_str().unwrap_or(name),
            package["version"].as_str().unwrap_or_default()
        );
        placed.extend(
            node_release(name, &version, package["integrity"].as_str())
                .map(|release| (release, place.clone(), package)),
        );
    }
    Some(entries(placed, SECTIONS))
}

/// The first format, in which each package holds those below it.
fn nested<'a>(parent: &'a Value, above: &[&'a str], placed: &mut Vec<Placed<'a>>) {
    for (name, package) in members(&parent["dependencies"]).filter(|(_, package)| is_from_a_registry(package)) {
        let place = [above, &[name.as_str()]].concat();
        nested(package, &place, placed);
        let release =
            node_release(name, package["version"].as_str().unwrap_or_default(), package["integrity"].as_str());
        placed.extend(release.map(|release| (release, place, package)));
    }
}

pub fn bun_lock(source: &str) -> Option<Vec<Entry>> {
    let source = text::too_deep_at(source).is_none().then_some(source)?;
    let file: Value = jsonc_parser::parse_to_serde_value(source, &Default::default()).ok()?;
    let mut placed = Vec::new();
    for (key, package) in file["packages"].as_object()? {
        let place: Vec<_> = pattern!(r"(@[^/]+/)?[^/]+").find_iter(key).map(|found| found.as_str()).collect();
        let version = format!("npm:{}", package[0].as_str().unwrap_or_default());
        let release = place.last().and_then(|name| node_release(name, &version, package[3].as_str()));
        placed.extend(release.map(|release| (release, place, &package[2])));
    }
    Some(entries(placed, SECTIONS))
}
