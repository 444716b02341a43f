//! One package with its version bounds, checked so that it can be handed to an installer.

use std::str::FromStr;

use pep508_rs::pep440_rs::{Version, VersionSpecifiers};
use pep508_rs::{VerbatimUrl, VersionOrUrl};

use crate::parse::pattern;
use crate::parse::script::PythonVersion;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ecosystem {
    Python,
    Node,
}

/// A package from an index, with its version bounds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    pub ecosystem: Ecosystem,
    /// Normalised.
    pub name: String,
    /// As its installer takes it.
    pub spec: String,
}

pub fn normalise(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

impl Requirement {
    pub fn python(text: &str) -> Result<Self, String> {
        if text.len() > 2000 {
            return Err("it is over 2,000 bytes long".into());
        }
        // The parser panics on a name or an extra that ends so.
        if pattern!(r"^\s*[A-Za-z0-9._-]*[._-](?:[^A-Za-z0-9._-]|$)|^[^;@]*\[[^\]]*[._-](?:[^A-Za-z0-9._-]|$)")
            .is_match(text)
        {
            return Err("a name in it does not end with a letter or a digit".into());
        }
        let parsed =
            pep508_rs::Requirement::<VerbatimUrl>::from_str(text).map_err(|error| error.message.to_string())?;
        match parsed.version_or_url {
            Some(VersionOrUrl::Url(_)) => Err("it comes from a URL".into()),
            _ => Ok(Self { ecosystem: Ecosystem::Python, name: parsed.name.to_string(), spec: parsed.to_string() }),
        }
    }

    /// `None` for what is not a plain name and range: a path, a URL, a git repository or an alias.
    pub fn node(name: &str, range: &str) -> Option<Self> {
        let plain = pattern!(r"^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-zA-Z0-9._-]*$").is_match(name)
            && pattern!(r"^([0-9^~<>=*v][0-9A-Za-z.^~<>=*| +-]*|[a-z]*)$").is_match(range)
            && !range.ends_with("gz")
            && !range.ends_with(".tar");
        let spec = format!("{name}@{}", if range.is_empty() { "*" } else { range });
        plain.then(|| Self { ecosystem: Ecosystem::Node, name: name.into(), spec })
    }

    /// As `node`, and also an alias such as `npm:other@1`.
    pub fn node_or_alias(name: &str, range: &str) -> Option<Self> {
        let Some(target) = range.strip_prefix("npm:") else { return Self::node(name, range) };
        let (other, range) = split_node(target);
        let (alias, other) = (Self::node(name, "")?, Self::node(other, range)?);
        Some(Self { spec: format!("{name}@npm:{}", other.spec), ..alias })
    }

    /// What stands for a Node package in `package.json`.
    pub fn node_range(&self) -> &str {
        split_node(&self.spec).1
    }

    /// What cannot be read, such as a tag, admits every version.
    pub fn admits(&self, version: &str) -> bool {
        if self.ecosystem == Ecosystem::Node {
            let range = self.node_range();
            return admits_node(range.strip_prefix("npm:").map_or(range, |target| split_node(target).1), version);
        }
        let parsed = pep508_rs::Requirement::<VerbatimUrl>::from_str(&self.spec).ok();
        match (parsed.and_then(|parsed| parsed.version_or_url), Version::from_str(version)) {
            (Some(VersionOrUrl::VersionSpecifier(range)), Ok(version)) => range.contains(&version),
            _ => true,
        }
    }

    /// Whether two ranges of one Node package have no version in common.
    pub fn excludes(&self, other: &Self) -> bool {
        let range = |package: &Self| nodejs_semver::Range::parse(package.node_range()).ok();
        (self.ecosystem, other.ecosystem, &self.name) == (Ecosystem::Node, Ecosystem::Node, &other.name)
            && range(self).zip(range(other)).is_some_and(|(own, other)| !own.allows_any(&other))
    }

    pub fn extras(&self) -> Vec<String> {
        let listed = pattern!(r"^[\w.-]+\[([^\]]*)").captures(&self.spec);
        listed.map(|found| found[1].split(',').map(normalise).collect()).unwrap_or_default()
    }

    pub fn named(ecosystem: Ecosystem, name: &str) -> Option<Self> {
        match ecosystem {
            Ecosystem::Python => Self::python(name).ok(),
            Ecosystem::Node => Self::node(name, ""),
        }
    }
}

/// The name and the range of `name@range`. The range may be empty.
pub fn split_node(spec: &str) -> (&str, &str) {
    match spec.match_indices('@').find(|(at, _)| *at > 0) {
        Some((at, _)) => (&spec[..at], &spec[at + 1..]),
        None => (spec, ""),
    }
}

/// Whether an npm range admits a version. An unreadable range admits all.
pub fn admits_node(range: &str, version: &str) -> bool {
    let Ok(version) = nodejs_semver::Version::parse(version) else { return true };
    // Each bound is tried alone, since the parser reads bounds that exclude each other as no range.
    let admits = |bound: &str| nodejs_semver::Range::parse(bound).map_or(true, |bound| bound.satisfies(&version));
    let bound = pattern!(r"\S+ +- +\S+|[<>=~^]* *[^\s<>=~^]+");
    let holds = |bounds: &str| bound.find_iter(bounds).all(|found| admits(found.as_str().trim()));
    range.split("||").any(|bounds| if version.is_prerelease() { admits(bounds.trim()) } else { holds(bounds) })
}

/// Whether a `requires-python` range admits some release of `version`. An unreadable range admits all.
pub fn admits_python(range: &str, (major, minor): PythonVersion) -> bool {
    let admits = |range: VersionSpecifiers| {
        (0..40).chain([99]).any(|patch| range.contains(&Version::new([major.into(), minor.into(), patch])))
    };
    // Only Poetry's ranges have alternatives.
    range.split("||").any(|range| VersionSpecifiers::from_str(range.trim()).map_or(true, admits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_names_and_ranges_reach_npm() {
        for range in ["git+ssh://h/x", "file:../x", "user/repo", "npm:other@git+ssh://h/x", "npm:../x", "1.tgz"] {
            assert_eq!(Requirement::node_or_alias("x", range), None, "{range}");
        }
        assert_eq!(Requirement::node_or_alias("x", "npm:@a/b@^1").unwrap().spec, "x@npm:@a/b@^1");
    }

    #[test]
    fn ranges_are_read_as_their_tools_read_them() {
        for (range, fits) in [
            (">= 18", true),
            ("^18 || ^20.3", true),
            ("18 - 20", true),
            ("latest", true),
            (">=22", false),
            (">=20 <20", false),
        ] {
            assert_eq!(admits_node(range, "20.20.2"), fits, "{range}");
        }
        assert!(admits_python("==3.11.7", (3, 11)) && admits_python("<3 || >=3.9", (3, 11)));
        assert!(!admits_python(">=3.12", (3, 11)));
    }
}
