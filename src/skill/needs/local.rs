//! Packages that are folders of the skill or of its library. They are linked, never built.

use std::collections::BTreeMap;

use super::Gathering;
use crate::model::InstallProblem;
use crate::parse::manifest::{Ecosystem, Manifest, Requirement, normalise, path_aliases};
use crate::parse::{path, pattern};
use crate::skill::Skill;

/// Its paths count from the skill.
#[derive(Debug, Clone, PartialEq)]
pub struct LocalPackage {
    pub ecosystem: Ecosystem,
    pub name: String,
    pub version: Option<String>,
    pub folder: String,
    /// Where Python finds its modules.
    pub roots: Vec<String>,
    /// By name: `module:function` for Python, a file for Node.
    pub programs: BTreeMap<String, String>,
}

impl Skill {
    fn package_manifests(&self, ecosystem: Ecosystem, folder: &str) -> Vec<(String, Manifest)> {
        let files = ecosystem.package_files().iter().map(|name| path::join(folder, name));
        files.filter_map(|file| self.manifest(&file).map(|manifest| (file, manifest))).collect()
    }

    /// Where build back ends look for modules: where they are told to, or else in `src` or beside the manifest.
    fn module_roots(&self, folder: &str, manifests: &[(String, Manifest)]) -> Vec<String> {
        let named =
            manifests.iter().flat_map(|(_, manifest)| &manifest.package.roots).map(|root| path::join(folder, root));
        let named: Vec<_> = named.filter(|root| self.shows(root)).collect();
        let usual = [path::join(folder, "src"), folder.into()].into_iter().filter(|root| self.shows(root));
        if named.is_empty() { usual.collect() } else { named }
    }

    /// Whether the Python package in `folder` has a top-level module of this name.
    pub(super) fn has_module(&self, folder: &str, manifests: &[(String, Manifest)], name: &str) -> bool {
        let holds =
            |root: &String| ["", ".py"].iter().any(|end| self.shows(&path::join(root, &format!("{name}{end}"))));
        self.module_roots(folder, manifests).iter().any(holds)
    }

    /// Whether `paths` in a `tsconfig.json` or `jsconfig.json` above a script makes an import one of its own files.
    pub(super) fn is_path_alias(&self, script: &str, module: &str) -> bool {
        let files = path::ancestors(script)
            .flat_map(|folder| ["tsconfig.json", "jsconfig.json"].map(|name| path::join(folder, name)));
        let matches = |alias: &String| match alias.split_once('*') {
            Some((start, end)) => !start.is_empty() && module.starts_with(start) && module.ends_with(end),
            None => alias == module,
        };
        files.filter_map(|file| self.read(&file)).any(|source| path_aliases(&source).iter().any(matches))
    }

    /// The folder of the workspace member with this name.
    pub(super) fn member_named(&self, ecosystem: Ecosystem, name: &str) -> Option<&str> {
        let declarations = self.declarations();
        let list = || {
            let mut members = Vec::new();
            for (file, manifest) in declarations.manifests.iter().chain(&declarations.enclosing) {
                let ecosystem = Ecosystem::of_manifest(file);
                for folder in self.members(file, manifest) {
                    let name =
                        self.package_manifests(ecosystem, &folder).into_iter().find_map(|(_, own)| own.package.name);
                    members.extend(name.map(|name| (ecosystem, name, folder)));
                }
            }
            members
        };
        let members = declarations.members.get_or_init(list);
        members.iter().find(|(of, known, _)| *of == ecosystem && known == name).map(|(.., folder)| folder.as_str())
    }

    /// A Python project in or around the skill that has this module.
    pub(super) fn project_with(&self, module: &str) -> Option<&str> {
        let declarations = self.declarations();
        let list = || {
            let mut folders = std::collections::BTreeSet::new();
            let all = declarations.manifests.iter().chain(&declarations.enclosing).chain(&declarations.install_lines);
            for (file, manifest) in all.filter(|(file, _)| Ecosystem::of_manifest(file) == Ecosystem::Python) {
                folders.extend(manifest.folders.iter().map(|local| local.path.clone()));
                folders.extend(
                    (manifest.package.installs_itself && path::leaves_root(file)).then(|| path::parent(file).into()),
                );
            }
            let read = |folder: String| (self.package_manifests(Ecosystem::Python, &folder), folder);
            folders.into_iter().map(read).filter(|(manifests, _)| !manifests.is_empty()).collect()
        };
        let projects = declarations.projects.get_or_init(list);
        projects
            .iter()
            .find(|(manifests, folder)| self.has_module(folder, manifests, module))
            .map(|(_, folder)| folder.as_str())
    }
}

impl Gathering<'_> {
    /// Links the package in `folder`, which `file` asks for, and adds what it needs. Node knows it as `alias`.
    pub(super) fn link(
        &mut self,
        ecosystem: Ecosystem,
        folder: &str,
        alias: Option<&str>,
        extras: &[String],
        file: &str,
    ) {
        let skill = self.skill;
        let manifests = if skill.shows(folder) { skill.package_manifests(ecosystem, folder) } else { Vec::new() };
        let packages = || manifests.iter().map(|(_, manifest)| &manifest.package);
        let own_name = alias.map(Into::into).or_else(|| packages().find_map(|package| package.name.clone()));
        let name = own_name
            .unwrap_or_else(|| normalise(path::file_name(if folder.is_empty() { &skill.name } else { folder })));
        if !skill.shows(folder) {
            return self.lack(&name, InstallProblem::MissingFolder { folder: folder.into(), file: file.into() });
        }
        for package in
            packages().flat_map(|package| extras.iter().filter_map(|extra| package.extras.get(extra))).flatten()
        {
            self.require(package);
        }
        // The name becomes part of a path.
        let is_plain = Requirement::named(ecosystem, &name).is_some_and(|plain| plain.name == name);
        if !is_plain || self.needs.setup.locals.iter().any(|known| known.ecosystem == ecosystem && known.name == name) {
            return;
        }
        let programs = packages().flat_map(|package| package.programs.clone());
        self.needs.setup.locals.push(LocalPackage {
            ecosystem,
            name: name.clone(),
            version: packages().find_map(|package| package.version.clone()),
            folder: folder.into(),
            roots: if ecosystem == Ecosystem::Python { skill.module_roots(folder, &manifests) } else { Vec::new() },
            programs: programs.filter(|(name, _)| pattern!(r"^\w[\w.-]*$").is_match(name)).collect(),
        });
        if packages().any(|package| package.is_compiled) {
            self.lack(&name, InstallProblem::Build { package: name.clone() });
        } else if packages().any(|package| package.install_script.is_some()) {
            self.lack(&name, InstallProblem::InstallScript { package: name.clone() });
        }
        for (file, manifest) in &manifests {
            let clashes = |package: &&Requirement| self.needs.packages.iter().any(|known| known.excludes(package));
            if let Some(package) = manifest.requirements.iter().find(clashes) {
                self.lack(&name, InstallProblem::TwoVersions { package: package.name.clone() });
            }
            self.add_manifest(file, manifest);
        }
    }

    /// Links the folders that a manifest installs: those that it names, its workspace, and its own.
    pub(super) fn link_folders(&mut self, file: &str, manifest: &Manifest) {
        let (skill, ecosystem, folder) = (self.skill, Ecosystem::of_manifest(file), path::parent(file));
        for local in &manifest.folders {
            self.link(ecosystem, &local.path, None, &local.extras, file);
        }
        if ecosystem == Ecosystem::Node {
            let members = skill.members(file, manifest).into_iter();
            for member in members.filter(|member| skill.shows(&path::join(member, "package.json"))) {
                self.link(ecosystem, &member, None, &[], file);
            }
        } else if let Some(name) = manifest.package.name.as_ref().filter(|_| manifest.package.installs_itself) {
            let has_modules = !manifest.package.roots.is_empty()
                || !manifest.package.programs.is_empty()
                || skill.shows(&path::join(folder, "src"))
                || skill.has_module(folder, &[], &name.replace('-', "_"));
            if has_modules {
                self.link(ecosystem, folder, None, &[], file);
            }
        }
    }
}
