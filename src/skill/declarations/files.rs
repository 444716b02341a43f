//! Reads manifests with the files that they name. Every path here counts from the skill, and may lead above it.

use std::path::Path;

use globset::Glob;

use crate::parse::manifest::{Ecosystem, Manifest, Source, registry_scopes};
use crate::parse::{one_of, path};
use crate::skill::inventory::GENERATED;
use crate::skill::{Skill, read_text};

/// More members than a skill's workspace has; a repository's may have thousands.
const MAX_MEMBERS: usize = 200;

impl Ecosystem {
    pub(in crate::skill) fn of_manifest(file: &str) -> Self {
        if file.ends_with(".json") { Self::Node } else { Self::Python }
    }

    /// The files that make a folder a package.
    pub(in crate::skill) fn package_files(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["pyproject.toml", "setup.cfg", "setup.py"],
            Self::Node => &["package.json"],
        }
    }
}

impl Skill {
    /// A file of the skill or of the repository around it.
    pub(in crate::skill) fn read_near(&self, file: &str) -> Option<String> {
        if !path::leaves_root(file) {
            return self.read(file);
        }
        let on_disk = self.found.dir.join(file);
        let is_ours = on_disk.is_file() && self.found.place.holds(&on_disk);
        is_ours.then(|| read_text(&on_disk).ok()).flatten().map(|(text, _)| text)
    }

    /// Whether a case finds this file or folder.
    pub(in crate::skill) fn shows(&self, file: &str) -> bool {
        let is_in_library =
            |real: &Path| self.found.place.library.as_ref().is_some_and(|library| real.starts_with(library));
        self.found
            .dir
            .join(file)
            .canonicalize()
            .is_ok_and(|real| real.starts_with(&self.found.dir) || is_in_library(&real))
    }

    /// The folders above the skill, nearest first, as `..`, `../..` and so on.
    pub(in crate::skill) fn folders_above(&self) -> impl Iterator<Item = String> {
        self.found.place.above(&self.found.dir).zip(1..).map(|(_, levels)| vec![".."; levels].join("/"))
    }

    pub(in crate::skill) fn manifest(&self, file: &str) -> Option<Manifest> {
        let mut manifest = Manifest::of_file(file, || self.read_near(file))?;
        let folder = path::parent(file);
        if Ecosystem::of_manifest(file) == Ecosystem::Node {
            self.read_near(&path::join(folder, "pnpm-workspace.yaml"))
                .inspect(|source| manifest.add_pnpm_workspace(source));
            self.add_registries(folder, &mut manifest);
            manifest.package.is_compiled = self.shows(&path::join(folder, "binding.gyp"));
        }
        self.complete(folder, &mut manifest);
        Some(manifest)
    }

    fn add_registries(&self, folder: &str, manifest: &mut Manifest) {
        for scope in registry_scopes(&self.read_near(&path::join(folder, ".npmrc")).unwrap_or_default()) {
            manifest.has_own_index |= scope.is_empty();
            let names = manifest.declared().map(|package| package.name.clone());
            for name in names.filter(|name| !scope.is_empty() && path::parent(name) == scope).collect::<Vec<_>>() {
                manifest.sources.entry(name).or_insert(Source::Index);
            }
        }
    }

    /// Makes a manifest's paths count from the skill, and adds what it names with `-r` and `-c`.
    pub(super) fn complete(&self, folder: &str, manifest: &mut Manifest) {
        let mut pending = rebase(folder, manifest, false);
        let mut read = std::collections::HashSet::new();
        while let Some((file, only_bounds)) = pending.pop() {
            if !read.insert((file.clone(), only_bounds)) {
                continue;
            }
            let Some(source) = self.read_near(&file) else {
                manifest.unread.push(format!("{} {}", if only_bounds { "-c" } else { "-r" }, path::file_name(&file)));
                continue;
            };
            let mut other = Manifest::of_file(&file, || Some(source.clone()))
                .unwrap_or_else(|| Manifest::requirements_txt(&source));
            pending.extend(rebase(path::parent(&file), &mut other, only_bounds));
            if only_bounds {
                manifest.terms.constraints.extend(other.requirements);
            } else {
                manifest.requirements.extend(other.requirements);
                manifest.folders.extend(other.folders);
            }
            manifest.terms.add(&other.terms);
            manifest.sources.extend(other.sources);
            manifest.has_own_index |= other.has_own_index;
            manifest
                .unread
                .extend(other.unread.into_iter().chain(other.error.map(|(line, _)| format!("{file}:{line}"))));
        }
    }

    /// The folders that a manifest's workspace patterns match.
    pub(in crate::skill) fn members(&self, file: &str, manifest: &Manifest) -> Vec<String> {
        let expand = |pattern: &str| {
            let mut folders = vec![path::parent(file).to_owned()];
            for part in pattern.split('/') {
                folders = folders.iter().flat_map(|folder| self.matching(folder, part)).take(MAX_MEMBERS).collect();
            }
            folders
        };
        let left_out: Vec<_> =
            manifest.workspaces.iter().filter_map(|pattern| pattern.strip_prefix('!')).flat_map(expand).collect();
        let all = manifest.workspaces.iter().flat_map(|pattern| expand(pattern));
        all.filter(|folder| !left_out.contains(folder) && folder != path::parent(file)).take(MAX_MEMBERS).collect()
    }

    fn matching(&self, folder: &str, part: &str) -> Vec<String> {
        if part == "**" {
            let children = self.matching(folder, "*");
            let below: Vec<_> = children.iter().flat_map(|child| self.matching(child, "*")).collect();
            return [vec![folder.into()], children, below].concat();
        }
        let Some(glob) = Glob::new(part).ok().filter(|_| part.contains(['*', '?', '{', '['])) else {
            return vec![path::join(folder, part)];
        };
        let (glob, on_disk) = (glob.compile_matcher(), self.found.dir.join(folder));
        let entries =
            self.found.place.holds(&on_disk).then(|| on_disk.read_dir().ok()).flatten().into_iter().flatten().flatten();
        let names =
            entries.filter(|entry| entry.path().is_dir()).filter_map(|entry| entry.file_name().into_string().ok());
        let mut found: Vec<_> = names
            .filter(|name| glob.is_match(name) && !one_of(name, GENERATED))
            .map(|name| path::join(folder, &name))
            .collect();
        found.sort();
        found
    }
}

/// Returns the files that the manifest names, each with whether it only gives bounds.
fn rebase(folder: &str, manifest: &mut Manifest, only_bounds: bool) -> Vec<(String, bool)> {
    manifest.folders.iter_mut().for_each(|local| local.path = path::join(folder, &local.path));
    for source in manifest.sources.values_mut() {
        if let Source::Folder(local) = source {
            *local = path::join(folder, local);
        }
    }
    let includes = manifest.includes.drain(..).map(|file| (file, only_bounds));
    let named = includes.chain(manifest.constraint_files.drain(..).map(|file| (file, true)));
    named.map(|(file, only_bounds)| (path::join(folder, &file), only_bounds)).collect()
}
