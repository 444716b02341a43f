//! `package.json`, as npm, pnpm, Yarn and Bun read it.

use serde_json::Value;

use super::{Manifest, Override, Requirement, Source, split_node};
use crate::parse::{frontmatter, path, pattern};

const SECTIONS: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
/// Keys that change what is installed in ways that only their own tool follows.
const UNREAD: &[&str] = &["/patchedDependencies", "/pnpm/patchedDependencies", "/pnpm/packageExtensions"];

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn source(range: &str) -> Source {
    match pattern!(r"^(?:file:|link:|portal:|workspace:(\.)|(\.))(.*)$").captures(range) {
        Some(found) => Source::of_path(&found.iter().skip(1).flatten().map(|part| part.as_str()).collect::<String>()),
        None if range.starts_with("workspace:") => Source::Workspace,
        None => Source::Address,
    }
}

impl Manifest {
    pub fn package_json(source: &str) -> Self {
        let file: Value = match serde_json::from_str(source) {
            Ok(file) => file,
            Err(error) => return Self::broken(error.line().max(1) as u32, error.to_string()),
        };
        let mut manifest = Self::default();
        SECTIONS.iter().for_each(|section| manifest.add_section(&file, section));
        for overrides in [&file["overrides"], &file["pnpm"]["overrides"], &file["resolutions"]] {
            manifest.add_node_overrides(overrides, &[]);
        }
        let workspaces = file["workspaces"].as_array().or(file["workspaces"]["packages"].as_array());
        manifest.workspaces = workspaces.into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect();
        manifest.node = file["engines"]["node"].as_str().map(Into::into);
        let unread = UNREAD.iter().filter(|key| file.pointer(key).is_some());
        manifest.unread.extend(unread.map(|key| key[1..].replace('/', ".")));

        let package = &mut manifest.package;
        package.name = file["name"].as_str().map(Into::into);
        package.version = file["version"].as_str().map(Into::into);
        let only_program = package.name.as_deref().map(path::file_name).zip(file["bin"].as_str());
        let programs = members(&file["bin"]).filter_map(|(name, target)| Some((name.as_str(), target.as_str()?)));
        package.programs = programs.chain(only_program).map(|(name, target)| (name.into(), target.into())).collect();
        // husky only sets up git's hooks.
        let makes_something = |name: &&str| {
            file["scripts"][name].as_str().is_some_and(|line| !pattern!(r"^\s*(husky( install)?)?\s*$").is_match(line))
        };
        package.install_script =
            ["preinstall", "install", "postinstall", "prepare"].into_iter().find(makes_something).map(Into::into);
        manifest
    }

    /// pnpm keeps a workspace's members and overrides in `pnpm-workspace.yaml`.
    pub fn add_pnpm_workspace(&mut self, source: &str) {
        let Ok(file) = frontmatter::yaml(source) else { return self.unread.push("pnpm-workspace.yaml".into()) };
        self.workspaces
            .extend(file["packages"].as_array().into_iter().flatten().filter_map(Value::as_str).map(Into::into));
        self.add_node_overrides(&file["overrides"], &[]);
        self.unread.extend(file.get("patchedDependencies").map(|_| "patchedDependencies".into()));
    }

    fn add_section(&mut self, file: &Value, section: &str) {
        for (name, range) in members(&file[section]) {
            let mut range = range.as_str().unwrap_or_default().trim();
            if range.starts_with("catalog:") {
                self.sources.insert(name.clone(), Source::Catalog);
                range = "*";
            }
            let package = Requirement::node_or_alias(name, range).or_else(|| {
                self.sources.insert(name.clone(), source(range));
                Requirement::node(name, "")
            });
            // npm installs a project's own peers too, in the version that another section gives if one does.
            let is_peer = section == "peerDependencies";
            if is_peer && self.requirements.iter().any(|known| known.name == *name) {
                continue;
            } else if is_peer && file["peerDependenciesMeta"][name]["optional"] != true {
                self.requirements.extend(self.optional.iter().find(|known| known.name == *name).cloned().or(package));
            } else if section == "dependencies" {
                self.requirements.extend(package);
            } else {
                self.optional.extend(package);
            }
        }
    }

    /// npm nests its selectors, pnpm joins them with `>`, and Yarn with `/`.
    fn add_node_overrides(&mut self, overrides: &Value, above: &[String]) {
        for (key, value) in members(overrides).filter(|(key, _)| !key.starts_with("//")) {
            let key_with_slashes = pattern!(r"([\w*])>([a-z@])").replace_all(key, "$1/$2");
            let own = pattern!(r"(@[^/]+/)?[^/]+").find_iter(&key_with_slashes).map(|found| found.as_str());
            let own = own.filter(|part| !matches!(*part, "**" | ".")).map(str::to_owned);
            let selectors: Vec<_> = above.iter().cloned().chain(own).collect();
            let Some(range) = value.as_str() else {
                self.add_node_overrides(value, &selectors);
                continue;
            };
            let same_as = |name| self.declared().find(|package| package.name == name).map(Requirement::node_range);
            let range = range.strip_prefix('$').and_then(same_as).unwrap_or(range);
            let are_plain = selectors
                .iter()
                .map(|part| split_node(part))
                .all(|(name, range)| Requirement::node(name, range).is_some());
            match selectors.last().and_then(|last| Requirement::node_or_alias(split_node(last).0, range)) {
                Some(package) if are_plain => self.terms.overrides.push(Override { selectors, package }),
                _ => self.unread.push(format!("overrides.{key}")),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn sections_sources_and_scripts_are_read() {
        let manifest = Manifest::package_json(
            r#"{"dependencies": {"a": "npm:b@1", "c": "file:./c", "d": "workspace:^", "e": "user/repo"},
                "devDependencies": {"f": "2"}, "peerDependencies": {"f": "*", "g": "3"},
                "peerDependenciesMeta": {"g": {"optional": true}}, "engines": {"node": ">=22"},
                "scripts": {"prepare": "husky"}}"#,
        );
        assert_eq!(specs(&manifest.requirements), ["a@npm:b@1", "c@*", "d@*", "e@*", "f@2"]);
        let sources: Vec<_> = manifest.sources.into_values().collect();
        assert_eq!(sources, [Source::Folder("./c".into()), Source::Workspace, Source::Address]);
        assert_eq!((manifest.node.as_deref(), manifest.package.install_script), (Some(">=22"), None));
    }

    #[test]
    fn each_tools_overrides_come_out_alike() {
        for overrides in [
            r#""overrides": {"@s/a": {"b@>1": "2"}}"#,
            r#""pnpm": {"overrides": {"@s/a>b@>1": "2"}}"#,
            r#""resolutions": {"@s/a/**/b@>1": "2"}"#,
            r#""dependencies": {"b": "2"}, "overrides": {"@s/a": {"b@>1": {".": "$b"}}}"#,
        ] {
            let found = &Manifest::package_json(&format!("{{{overrides}}}")).terms.overrides[0];
            assert_eq!((found.selectors.join(" "), found.package.spec.as_str()), ("@s/a b@>1".into(), "b@2"));
        }
        assert_eq!(Manifest::package_json(r#"{"overrides": {"a": "git+ssh://h/a"}}"#).unread, ["overrides.a"]);
    }
}
