//! uv's settings: `[tool.uv]` of a project or a script, and `uv.toml`.

use toml::Value;

use super::{Manifest, Requirement, Source, Terms, entries, items, normalise, string, strings};
use crate::parse::{one_of, pattern};

/// Keys that do not bear on which releases are installed here.
const HARMLESS: &str = "managed default-groups dependency-groups conflicts environments required-environments \
    required-version build-backend build-constraint-dependencies extra-build-dependencies extra-build-variables \
    no-build no-build-package no-binary no-binary-package no-build-isolation no-build-isolation-package \
    config-settings config-settings-package cache-dir cache-keys no-cache compile-bytecode link-mode add-bounds \
    python-preference python-downloads index-strategy keyring-provider native-tls system-certs allow-insecure-host \
    offline preview preview-features publish-url trusted-publishing check-url concurrent-downloads \
    concurrent-builds concurrent-installs fork-strategy";

impl Terms {
    /// Takes one of uv's settings, if its value is one that may be handed on.
    pub(super) fn set(&mut self, key: &str, value: &str) -> bool {
        match key {
            "prerelease" if one_of(value, "disallow allow if-necessary explicit if-necessary-or-explicit") => {
                self.prerelease = Some(value.into());
            }
            "resolution" if one_of(value, "highest lowest lowest-direct") => self.resolution = Some(value.into()),
            "exclude-newer" if is_moment(value) => self.exclude_newer.push((None, value.into())),
            _ => return false,
        }
        true
    }
}

/// A date, a time or a duration.
fn is_moment(text: &str) -> bool {
    pattern!(r"^[0-9P][0-9A-Za-z :.+-]{1,40}$").is_match(text)
}

/// A date may be written with or without quotes.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Datetime(moment) => moment.to_string(),
        other => other.to_string(),
    }
}

fn source(choices: &Value) -> Option<Source> {
    let choices = items(Some(choices));
    let has = |key| choices.iter().any(|choice| choice.get(key).is_some());
    match choices.iter().find_map(|choice| string(choice, "path")) {
        _ if has("git") || has("url") => Some(Source::Address),
        Some(path) => Some(Source::of_path(path)),
        None if has("workspace") => Some(Source::Workspace),
        None => has("index").then_some(Source::Index),
    }
}

impl Source {
    pub(super) fn of_path(path: &str) -> Self {
        let is_folder = !pattern!(r"^[/~]|\.(whl|zip|tgz|tar(\.\w+)?)$").is_match(path);
        if is_folder { Self::Folder(path.into()) } else { Self::Address }
    }
}

impl Manifest {
    pub(super) fn uv_toml(source: &str) -> Self {
        let mut manifest = Self::from_toml(source, 0, |manifest, table| manifest.add_uv(table, ""));
        // pip, which the author may use as well, never opens this file.
        manifest.unread.extend(manifest.error.take().map(|(line, _)| format!("line {line}")));
        manifest
    }

    /// `prefix` is what stands before the table's keys in its file.
    pub(super) fn add_uv(&mut self, table: &Value, prefix: &str) {
        for (key, value) in entries(Some(table)) {
            let list = strings(Some(value));
            match key.as_str() {
                "constraint-dependencies" => {
                    self.terms.constraints.extend(list.filter_map(|line| Requirement::python(line).ok()));
                }
                "override-dependencies" if items(Some(value)).iter().all(Value::is_str) => self.add_overrides(list),
                "dev-dependencies" => _ = self.add_optional(list),
                "exclude-newer-package" => {
                    for (name, moment) in entries(Some(value)) {
                        let moment = Some(plain(moment)).filter(|moment| is_moment(moment) || moment == "false");
                        match Requirement::python(name).ok().zip(moment) {
                            Some((package, moment)) => self.terms.exclude_newer.push((Some(package.name), moment)),
                            None => self.unread.push(format!("{prefix}{key}")),
                        }
                    }
                }
                "sources" => self
                    .sources
                    .extend(entries(Some(value)).filter_map(|(name, from)| Some((normalise(name), source(from)?)))),
                "index" => {
                    let is_for_all = |index: &Value| index.get("explicit").and_then(Value::as_bool) != Some(true);
                    self.has_own_index |= items(Some(value)).iter().any(is_for_all);
                }
                "index-url" | "extra-index-url" | "find-links" | "no-index" => self.has_own_index = true,
                "workspace" => self.workspaces.extend(strings(value.get("members")).map(Into::into)),
                "package" => self.package.installs_itself = value.as_bool() == Some(true),
                "pip" if !prefix.ends_with("pip.") => {
                    self.add_uv(value, &format!("{prefix}pip."));
                }
                _ if one_of(key, HARMLESS) || self.terms.set(key, &plain(value)) => {}
                _ => self.unread.push(format!("{prefix}{key}")),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn settings_are_taken_and_the_rest_is_named() {
        let manifest = Manifest::pyproject(
            "[tool.uv]\nexclude-newer = 2022-06-01T00:00:00Z\nprerelease = 'allow'\nresolution = '--evil'\n\
             constraint-dependencies = ['a<2']\noverride-dependencies = ['b==1']\nlink-mode = 'copy'\nnovel = 1\n\
             [tool.uv.sources]\nC_c = { git = 'x' }\nd = [{ index = 'own', marker = 'x' }]\ne = { path = '../e' }\n\
             [[tool.uv.index]]\nname = 'own'\nexplicit = true",
        );
        let terms = &manifest.terms;
        assert_eq!(terms.exclude_newer, [(None, "2022-06-01T00:00:00Z".into())]);
        assert_eq!((specs(&terms.constraints), terms.overrides[0].package.spec.as_str()), (vec!["a<2"], "b==1"));
        assert_eq!((terms.prerelease.as_deref(), &terms.resolution), (Some("allow"), &None));
        let sources: Vec<_> = manifest.sources.into_values().collect();
        assert_eq!(sources, [Source::Address, Source::Index, Source::Folder("../e".into())]);
        assert!(
            manifest.unread.len() == 2 && manifest.unread.contains(&"tool.uv.novel".into()) && !manifest.has_own_index
        );
    }
}
