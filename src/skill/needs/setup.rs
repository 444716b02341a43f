//! How the packages are to be installed, and where that falls short of what the author's own tool would do.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Gathering, LocalPackage};
use crate::config::packages;
use crate::model::InstallProblem;
use crate::parse::manifest::lock::Lock;
use crate::parse::manifest::{Ecosystem, Manifest, Requirement, Source, Terms};
use crate::parse::text::has_word;
use crate::parse::{path, pattern};
use crate::skill::{Script, Skill};

/// All that bears on an install, beyond the list of packages.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setup {
    pub terms: Terms,
    /// At most one for each ecosystem.
    pub locks: Vec<Locked>,
    pub locals: Vec<LocalPackage>,
    /// The range of the Python that the author uses, which is taken if the machine has it.
    pub preferred_python: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Locked {
    pub lock: Arc<Lock>,
    /// The declared packages that it serves, each with its position in the lock.
    pub pins: Vec<(String, usize)>,
    /// Those whose bounds have moved on since it was written.
    pub stale: Vec<String>,
}

/// A way in which an environment is not what the author meant.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gap {
    pub problem: InstallProblem,
    /// The declared packages through which a script meets it. With none, every script does.
    pub through: Vec<String>,
}

/// The versions of an interpreter that a file asks for.
#[derive(Debug, Clone)]
pub struct WantedInterpreter {
    pub ecosystem: Ecosystem,
    pub range: String,
    pub file: String,
}

impl Skill {
    /// The lock file of a manifest: beside it, above it in the skill, or at the top of a workspace around the skill.
    fn lock_file(&self, manifest: &str) -> Option<String> {
        let (ecosystem, folder) = (Ecosystem::of_manifest(manifest), path::parent(manifest));
        let exists = |file: &String| self.found.dir.join(file).is_file();
        if self.is_inline(manifest) {
            return Some(format!("{manifest}.lock")).filter(exists);
        }
        let workspaces = self.declarations().enclosing.iter().filter(|(_, above)| !above.workspaces.is_empty());
        let within = path::ancestors(manifest).filter(|_| !path::leaves_root(manifest));
        let folders = [folder].into_iter().chain(within).chain(workspaces.map(|(file, _)| path::parent(file)));
        folders.flat_map(|folder| ecosystem.lock_files().iter().map(move |name| path::join(folder, name))).find(exists)
    }

    fn lock(&self, file: &str) -> Option<Arc<Lock>> {
        let mut read = self.declarations().locks.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        read.entry(file.into()).or_insert_with(|| Lock::parse(file, &self.read_near(file)?).map(Arc::new)).clone()
    }

    /// The version in the nearest of the files that version managers read.
    fn version_hint(&self, from: &str, names: &[&str]) -> Option<(String, String)> {
        let folders = path::ancestors(from).map(str::to_owned).chain(self.folders_above());
        let mut files = folders.flat_map(|folder| names.iter().map(move |name| path::join(&folder, name)));
        let (file, source) = files.find_map(|file| self.read_near(&file).map(|source| (file, source)))?;
        Some((file, pattern!(r"(?m)^\s*v?(\d+(\.\d+)?)").captures(&source)?[1].into()))
    }
}

impl Gathering<'_> {
    /// Takes in a manifest's say on which versions are installed, and from where.
    pub(super) fn follow(&mut self, file: &str, manifest: &Manifest) {
        let ecosystem = Ecosystem::of_manifest(file);
        self.needs.setup.terms.add(&manifest.terms);
        self.needs.is_partly_understood |= manifest.has_own_index || !manifest.unread.is_empty();
        self.unread.extend(
            manifest.unread.iter().map(|key| InstallProblem::UnreadKey { file: file.into(), key: key.clone() }),
        );
        for (name, source) in &manifest.sources {
            self.sources.entry((ecosystem, name.clone())).or_insert_with(|| (source.clone(), file.into()));
        }
        if manifest.has_own_index {
            self.own_indexes.push((ecosystem, file.into()));
        }
        self.followed.push(file.into());
    }

    /// Follows the manifests that are not installed whole, where a package was taken from them.
    pub(super) fn follow_lenders(&mut self) {
        let declarations = self.skill.declarations();
        let mut folders = Vec::new();
        for (file, manifest) in declarations.manifests.iter().chain(&declarations.enclosing) {
            let ours = self.needs.packages.iter().filter(|package| package.ecosystem == Ecosystem::of_manifest(file));
            let is_workspace =
                path::leaves_root(file) && !manifest.workspaces.is_empty() && ours.clone().next().is_some();
            let lends = ours.filter(|package| !self.needs.from_manifest.contains(package)).any(|package| {
                manifest.sources.contains_key(&package.name) || manifest.declared().any(|own| own.name == package.name)
            });
            let is_beside = path::file_name(file) == "uv.toml" && folders.contains(&path::parent(file));
            if (lends || is_workspace || is_beside) && !self.followed.contains(file) && !self.is_self_contained {
                self.follow(file, manifest);
                folders.push(path::parent(file));
                let range = manifest.python.clone().filter(|_| self.needs.uses_python && self.needs.python.is_none());
                self.want(Ecosystem::Python, range.map(|range| (file.clone(), range)));
            }
        }
    }

    fn want(&mut self, ecosystem: Ecosystem, asked: Option<(String, String)>) {
        let Some((file, range)) = asked else { return };
        if ecosystem == Ecosystem::Python {
            self.needs.setup.preferred_python.get_or_insert_with(|| range.clone());
        }
        self.needs.interpreters.push(WantedInterpreter { ecosystem, range, file });
    }

    pub(super) fn want_interpreters(&mut self, from: &str) {
        let (skill, declarations) = (self.skill, self.skill.declarations());
        if let Some((file, version)) = skill.version_hint(from, &[".python-version"]).filter(|_| self.needs.uses_python)
        {
            self.needs.setup.preferred_python = Some(format!("=={version}.*"));
            self.want(Ecosystem::Python, Some((file, format!(">={version}"))));
        }
        if self.uses_node {
            let own = declarations.manifests.iter().filter(|(file, _)| self.followed.contains(file));
            let engines = own
                .chain(&declarations.enclosing)
                .find_map(|(file, manifest)| Some((file.clone(), manifest.node.clone()?)));
            let major = |version: String| format!(">={}", version.split('.').next().unwrap_or_default());
            let hint =
                || skill.version_hint(from, &[".nvmrc", ".node-version"]).map(|(file, version)| (file, major(version)));
            self.want(Ecosystem::Node, engines.or_else(hint));
        }
    }

    /// Takes out of the list each package that does not come from the usual index.
    pub(super) fn apply_sources(&mut self) {
        // Linking a package adds what it needs to the end of the list.
        let (skill, mut next, mut elsewhere) = (self.skill, 0, Vec::new());
        while let Some(package) = self.needs.packages.get(next).cloned() {
            next += 1;
            let (ecosystem, name) = (package.ecosystem, package.name.clone());
            let is_known = packages::get(ecosystem).lists(&name);
            let member = || skill.member_named(ecosystem, &name);
            let Some((source, file)) = self.sources.get(&(ecosystem, name.clone())).cloned() else {
                let index = self.own_indexes.iter().find(|(of, _)| *of == ecosystem).map(|(_, file)| file.clone());
                if let Some(folder) = (ecosystem == Ecosystem::Node).then(member).flatten() {
                    self.link(ecosystem, folder, Some(&name), &[], "package.json");
                    elsewhere.push(name);
                } else if let Some(file) = index.filter(|_| !is_known) {
                    // The index may be a mirror, so the package is still tried.
                    self.lack(&name, InstallProblem::OtherIndex { package: name.clone(), file });
                }
                continue;
            };
            let stays = source == Source::Catalog || is_known && matches!(source, Source::Index | Source::Conda);
            let (extras, package) = (package.extras(), name.clone());
            match source {
                Source::Address => self.lack(&name, InstallProblem::Address { package, file }),
                Source::Index => self.lack(&name, InstallProblem::OtherIndex { package, file }),
                Source::Conda if is_known => {}
                Source::Conda => self.lack(&name, InstallProblem::Conda { package, file }),
                Source::Catalog if self.skill.lock_file(&file).is_some() => {}
                Source::Catalog => self.lack(&name, InstallProblem::UnreadKey { file, key: "catalog:".into() }),
                Source::Folder(folder) => self.link(ecosystem, &folder, Some(&name), &extras, &file),
                Source::Workspace => match member() {
                    Some(folder) => self.link(ecosystem, folder, Some(&name), &extras, &file),
                    None => self.lack(&name, InstallProblem::MissingFolder { folder: package, file }),
                },
            }
            elsewhere.extend((!stays).then_some(name));
        }
        elsewhere.extend(self.needs.setup.locals.iter().map(|local| local.name.clone()));
        let needs = &mut self.needs;
        for list in [&mut needs.packages, &mut needs.from_manifest, &mut needs.dispensable] {
            list.retain(|package| !elsewhere.contains(&package.name));
        }
    }

    pub(super) fn apply_lock(&mut self, ecosystem: Ecosystem) {
        let declared: Vec<_> = self.needs.packages.iter().filter(|package| package.ecosystem == ecosystem).collect();
        let mut manifests =
            self.followed.iter().filter(|file| !declared.is_empty() && Ecosystem::of_manifest(file) == ecosystem);
        let Some(file) = manifests.find_map(|manifest| self.skill.lock_file(manifest)) else { return };
        let Some(lock) = self.skill.lock(&file) else {
            self.needs.is_partly_understood = true;
            return self.unread.push(InstallProblem::UnreadLock { file });
        };
        let pins: Vec<_> =
            declared.iter().filter_map(|package| Some((package.name.clone(), lock.find(package)?))).collect();
        // With markers, a package may have several lines, of which one is enough.
        let has_moved = |package: &&&Requirement| {
            lock.find(package).is_none()
                && (!package.spec.contains(';') || pins.iter().all(|(name, _)| *name != package.name))
        };
        let stale = declared.iter().filter(has_moved).map(|package| package.name.clone()).collect();
        self.needs.setup.locks.push(Locked { lock, pins, stale });
    }

    /// Notes the manifests of other languages that these scripts, or any command where there is none, may count on.
    pub(super) fn note_other_languages(&mut self, scripts: &[&Script]) {
        if !scripts.is_empty() && scripts.iter().all(|script| script.ecosystem().is_some()) {
            return;
        }
        let files = self.skill.files.own();
        for language in packages::other_languages() {
            let is_its = |file: &str| language.extensions.iter().any(|extension| extension == path::extension(file));
            let starts_it =
                |script: &&Script| language.programs.iter().any(|program| has_word(&script.source, program));
            let is_used = match scripts {
                [] => files.clone().any(is_its),
                _ => scripts
                    .iter()
                    .any(|script| is_its(&script.path) || script.ecosystem().is_none() && starts_it(script)),
            };
            let manifest = files
                .clone()
                .find(|file| is_used && language.manifests.iter().any(|name| name == path::file_name(file)));
            let problem = manifest
                .map(|file| InstallProblem::OtherLanguage { language: language.name.clone(), file: file.into() });
            self.needs.gaps.extend(problem.map(|problem| Gap { problem, through: Vec::new() }));
        }
    }
}
