//! `skillpulse.toml`, from the user's own folder, the scanned library and `--config`, in that order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::health::Health;
use super::toml_file::{self, Document, Invalid, Place, suggest};
use super::{Permissions, catalogue, scoring};
use crate::model::{Dimension, Finding, Host, Platform, Severity, digest, words};
use crate::parse::text::decode;

pub const FILE: &str = "skillpulse.toml";

/// A settings file that cannot be used, with its place and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    #[error("cannot read {path}: {source}. Check the path and its permissions.")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{path}:{source}")]
    Invalid { path: PathBuf, source: Invalid },
}

words! {
    Level { Error = "error", Warning = "warning", Note = "note", Off = "off" }
}

/// A glob from a configuration file.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(Glob::new(text.trim_start_matches("./").trim_end_matches('/'))?.compile_matcher()))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.glob().glob().to_owned()
    }
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Suppression {
    rule: String,
    skill: Option<Pattern>,
    subject: Option<Pattern>,
    reason: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub skill_dirs: Vec<PathBuf>,
    exclude_skills: Vec<Pattern>,
    /// Empty where the user chose none.
    pub hosts: Vec<Host>,
    /// Empty where the user chose none.
    pub platforms: Vec<Platform>,
    weights: BTreeMap<Dimension, u16>,
    rules: BTreeMap<String, Level>,
    suppress: Vec<Suppression>,
    /// Characters of names and descriptions that a host lists in full.
    pub catalogue_budget: Option<usize>,
    profile_dirs: Vec<PathBuf>,
    /// Left unread here: a bad profile must cost only the cases that use it.
    pub profiles: BTreeMap<String, toml::Value>,
    skills: BTreeMap<String, Health>,
    permissions: Option<Permissions>,
    /// The folder of the library's own file, from which its paths count.
    #[serde(skip)]
    pub library: Option<PathBuf>,
    #[serde(skip)]
    pub notices: Vec<String>,
}

pub(super) fn read(path: &Path) -> Result<String, ConfigError> {
    let bytes = match std::fs::metadata(path) {
        Ok(file) if !file.is_file() => Err(std::io::Error::other("it is not a regular file")),
        _ => std::fs::read(path),
    };
    Ok(decode(bytes.map_err(|source| ConfigError::Unreadable { path: path.into(), source })?).0)
}

impl Config {
    /// `folders` are the scanned root and those above it that belong to the same library, nearest first.
    pub fn load<'a>(mut folders: impl Iterator<Item = &'a Path>, explicit: Option<&Path>) -> Result<Self, ConfigError> {
        let mut config = Self::default();
        if let Some(own) =
            super::user_config_home().map(|home| home.join("skillpulse").join(FILE)).filter(|f| f.exists())
        {
            config.overlay(Self::read(&own)?);
        }
        if let Some(folder) = folders.find(|folder| folder.join(FILE).exists()) {
            let path = folder.join(FILE);
            config.library = Some(folder.into());
            if explicit.and_then(|file| file.canonicalize().ok()) != path.canonicalize().ok() {
                let mut layer = Self::read(&path)?;
                if layer.permissions.take().is_some() {
                    config.notices.push(format!(
                        "[permissions] in the library's {FILE} was ignored. A library cannot grant itself permissions; if you trust it, pass that file with --config."
                    ));
                }
                config.overlay(layer);
            }
        }
        if let Some(path) = explicit {
            config.overlay(Self::read(path)?);
        }
        Ok(config)
    }

    fn read(path: &Path) -> Result<Self, ConfigError> {
        tracing::debug!(file = %path.display(), "reading settings");
        let source = read(path)?;
        let invalid = |source| ConfigError::Invalid { path: path.into(), source };
        let mut layer: Self = toml_file::parse(&source).map_err(invalid)?;
        layer.validate(Document::of(&source).top()).map_err(invalid)?;
        for folder in &layer.profile_dirs {
            let folder = path.with_file_name(folder);
            let files = folder.read_dir().map_err(|source| ConfigError::Unreadable { path: folder, source })?;
            for file in files.flatten().map(|entry| entry.path()).filter(|f| f.extension().is_some_and(|e| e == "toml"))
            {
                // A string in a table's place carries the error to whoever uses the profile.
                let profile = toml_file::parse(&read(&file)?)
                    .map_or_else(|error| format!("{}:{error}", file.display()).into(), toml::Value::Table);
                layer.profiles.insert(file.file_stem().unwrap_or_default().to_string_lossy().into(), profile);
            }
        }
        Ok(layer)
    }

    fn validate(&self, top: Place) -> Result<(), Invalid> {
        let levelled = self.rules.keys().map(|id| (id, top.key("rules").key(id)));
        let suppressed = self.suppress.iter().enumerate();
        let suppressed = suppressed.map(|(index, entry)| (&entry.rule, top.key("suppress").item(index).key("rule")));
        if let Some((id, place)) = levelled.chain(suppressed).find(|(id, _)| catalogue::find(id).is_none()) {
            let remedy = suggest(id, catalogue::all().iter().map(|rule| rule.id.as_str()));
            return Err(place.invalid(format!("unknown rule `{id}`"), remedy));
        }
        let (permissions, granted) = (self.permissions(), top.key("permissions"));
        for (index, entry) in permissions.allow_network.iter().enumerate() {
            let place = granted.key("allow_network").item(index);
            super::host_and_port(entry)
                .map_err(|remedy| place.invalid(format!("`{entry}` cannot be opened"), remedy))?;
        }
        let limits = permissions.limits.unwrap_or_default();
        let limits = [("memory_mb", limits.memory_mb), ("disk_mb", limits.disk_mb), ("processes", limits.processes)];
        if let Some((key, _)) = limits.iter().find(|(_, limit)| *limit == 0) {
            return Err(granted.key("limits").key(key).invalid(
                "a limit is set to 0, which would let nothing run",
                "Give a number above 0, or leave it out.",
            ));
        }
        if self.weights().values().all(|weight| *weight == 0) {
            return Err(top
                .key("weights")
                .invalid("every weight is 0, so no score can be computed", "Set at least one weight above 0."));
        }
        self.skills.iter().try_for_each(|(name, health)| health.validate(top.key("skills").key(name)))
    }

    fn overlay(&mut self, above: Self) {
        if !above.skill_dirs.is_empty() {
            self.skill_dirs = above.skill_dirs;
        }
        self.choose(above.hosts, above.platforms);
        self.exclude_skills.extend(above.exclude_skills);
        self.weights.extend(above.weights);
        self.rules.extend(above.rules);
        self.suppress.extend(above.suppress);
        self.catalogue_budget = above.catalogue_budget.or(self.catalogue_budget);
        self.profiles.extend(above.profiles);
        self.skills.extend(above.skills);
        self.grant(above.permissions.unwrap_or_default());
    }

    /// A list that is empty leaves the earlier choice as it is.
    pub fn choose(&mut self, hosts: Vec<Host>, platforms: Vec<Platform>) {
        if !hosts.is_empty() {
            self.hosts = Host::ALL.iter().copied().filter(|host| hosts.contains(host)).collect();
        }
        if !platforms.is_empty() {
            self.platforms = Platform::ALL.iter().copied().filter(|platform| platforms.contains(platform)).collect();
        }
    }

    /// Those that skills are judged for.
    pub fn selected_hosts(&self) -> &[Host] {
        if self.hosts.is_empty() { Host::DEFAULT } else { &self.hosts }
    }

    /// Those that plugins are judged for. A manifest is its author's claim on a host, so by default each one counts.
    pub fn plugin_hosts(&self) -> &[Host] {
        if self.hosts.is_empty() { Host::ALL } else { &self.hosts }
    }

    pub fn grant(&mut self, permissions: Permissions) {
        self.permissions.get_or_insert_default().overlay(permissions);
    }

    pub fn permissions(&self) -> Permissions {
        self.permissions.clone().unwrap_or_default()
    }

    pub fn weights(&self) -> BTreeMap<Dimension, u32> {
        let mut weights = scoring::get().weights.clone();
        weights.extend(self.weights.iter().map(|(dimension, weight)| (*dimension, u32::from(*weight))));
        weights
    }

    /// `names` are all that a skill goes by: its name, its folder's, and its paths.
    pub fn excludes(&self, names: &[String]) -> bool {
        let folders = || names.iter().flat_map(|name| Path::new(name).ancestors());
        self.exclude_skills.iter().any(|pattern| folders().any(|name| pattern.0.is_match(name)))
    }

    pub fn settings_for(&self, names: &[String]) -> Option<&Health> {
        names.iter().find_map(|name| self.skills.get(name))
    }

    /// The severity to report a finding at; `None` where it is suppressed.
    pub fn severity(&self, finding: &Finding, names: &[String]) -> Option<Severity> {
        let suppressed = self.suppress.iter().filter(|entry| entry.rule == finding.rule).any(|entry| {
            entry.skill.as_ref().is_none_or(|pattern| names.iter().any(|name| pattern.0.is_match(name)))
                && entry.subject.as_ref().is_none_or(|pattern| pattern.0.is_match(&finding.subject))
        });
        match self.rules.get(&finding.rule) {
            _ if suppressed => None,
            None => Some(finding.severity),
            Some(Level::Error) => Some(Severity::Error),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Note) => Some(Severity::Note),
            Some(Level::Off) => None,
        }
    }

    /// A digest of all here that bears on a score.
    pub fn digest(&self) -> String {
        let scoring =
            (self.weights(), &self.rules, &self.suppress, self.catalogue_budget, &self.profiles, &self.skills);
        let platforms = self.platforms.iter().map(|platform| platform.as_str().as_bytes().to_vec());
        digest(serde_json::to_vec(&scoring).into_iter().chain(platforms), 16)
    }
}
