//! The lock files of uv, Poetry, PDM and Pipenv, and `pylock.toml`.

use toml::Value;

use super::{Release, members};
use crate::parse::manifest::{Requirement, items, string, strings};

fn release(name: &str, version: &str, marker: Option<String>) -> Option<Release> {
    let pin = Requirement::python(&format!("{name}=={version}")).ok()?;
    Some(Release { name: pin.name, version: version.into(), marker, ..Release::default() })
}

fn is_from_an_index(package: &Value) -> bool {
    let by_source = |source: &Value| source.get("registry").is_some() || string(source, "type") == Some("legacy");
    package.get("source").is_none_or(by_source)
        && ["vcs", "directory", "archive", "git", "path", "url"].iter().all(|key| package.get(key).is_none())
}

pub fn toml_lock(source: &str) -> Option<Vec<Release>> {
    let file = Value::from(source.parse::<toml::Table>().ok()?);
    let read = |package: &Value| {
        let markers = ["resolution-markers", "markers", "marker"].into_iter().flat_map(|key| strings(package.get(key)));
        let marker = markers.map(|marker| format!("({marker})")).reduce(|all, next| format!("{all} or {next}"));
        release(string(package, "name")?, string(package, "version")?, marker)
    };
    let packages = items(file.get("package").or(file.get("packages")));
    Some(packages.iter().filter(|package| is_from_an_index(package)).filter_map(read).collect())
}

pub fn pipfile_lock(source: &str) -> Option<Vec<Release>> {
    let file: serde_json::Value = serde_json::from_str(source).ok()?;
    let packages =
        members(&file["default"]).chain(members(&file["develop"]).filter(|(name, _)| file["default"][name].is_null()));
    Some(
        packages
            .filter_map(|(name, package)| release(name, package["version"].as_str()?.strip_prefix("==")?, None))
            .collect(),
    )
}
