//! What must be installed for a script to run, and what it imports without saying so.

use super::{Declarations, Script, Skill};
use crate::config::packages;
use crate::parse::manifest::{Ecosystem, Manifest, Requirement};
use crate::parse::path;
use crate::parse::script::{Import, Language, Need, PythonVersion};

#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// Declared, and to be installed.
    pub packages: Vec<Requirement>,
    /// Those of `packages` that the script loads without: they are left out where the whole cannot be installed.
    pub dispensable: Vec<Requirement>,
    /// Those of `packages` that a manifest lists.
    pub from_manifest: Vec<Requirement>,
    /// Imports that are declared, but that no index provides.
    pub unavailable: Vec<String>,
    pub undeclared: Vec<Undeclared>,
    /// A manifest that cannot be read, with the line and the reason.
    pub broken_manifest: Option<(String, u32, String)>,
    /// The `requires-python` range.
    pub python: Option<String>,
    /// The oldest Python whose grammar accepts the code.
    pub grammar: Option<PythonVersion>,
    pub uses_python: bool,
}

#[derive(Debug, Clone)]
pub struct Undeclared {
    pub module: String,
    /// From the table of known packages.
    pub package: Option<Requirement>,
    pub script: String,
    pub line: u32,
    pub need: Need,
}

fn ecosystem_of(manifest_file: &str) -> Ecosystem {
    if manifest_file.ends_with(".json") { Ecosystem::Node } else { Ecosystem::Python }
}

impl Skill {
    /// The manifests that govern a script: its inline block, or those in its folder and above.
    fn manifests_for(&self, script: Option<&Script>) -> Vec<&(String, Manifest)> {
        let all = &self.declarations().manifests;
        if let Some(inline) = all.iter().find(|(file, _)| script.is_some_and(|script| script.path == *file)) {
            return vec![inline];
        }
        let applies = |file: &str| {
            let folder = path::parent(file);
            Language::of_path(file).is_none()
                && (matches!(folder, "" | "scripts")
                    || script.is_some_and(|script| path::is_below(&script.path, folder)))
                && script.and_then(Script::ecosystem).is_none_or(|ecosystem| ecosystem == ecosystem_of(file))
        };
        all.iter().filter(|(file, _)| applies(file)).collect()
    }

    /// What a command that runs these scripts needs. With none, that is what the skill's manifests list.
    pub fn needs(&self, scripts: &[&Script]) -> Needs {
        match scripts {
            [only] => only.needs.get_or_init(|| self.gather_needs(scripts)).clone(),
            _ => self.gather_needs(scripts),
        }
    }

    fn gather_needs(&self, scripts: &[&Script]) -> Needs {
        let mut needs = Needs::default();
        if scripts.is_empty() {
            self.manifests_for(None).into_iter().for_each(|manifest| needs.add_manifest(manifest));
        }
        for script in scripts {
            let manifests = self.manifests_for(Some(script));
            if script.ecosystem().is_some() || script.source.contains("python") || script.source.contains("node") {
                manifests.iter().for_each(|manifest| needs.add_manifest(manifest));
            }
            for (module, reached) in self.reach(script) {
                needs.uses_python |= module.language == Language::Python;
                needs.grammar = needs.grammar.max(module.facts.needs_python.as_ref().map(|(version, _)| *version));
                for import in &module.facts.imports {
                    self.place_import(module, import, import.need.max(reached), &mut needs);
                }
            }
        }
        needs.packages.sort();
        needs.packages.dedup();
        needs
    }

    /// The scripts that running `script` may load, each with how surely it does.
    fn reach<'a>(&'a self, script: &'a Script) -> Vec<(&'a Script, Need)> {
        let (mut all, mut pending) = (Vec::<(&Script, Need)>::new(), vec![(script, Need::AtLoad)]);
        while let Some((module, need)) = pending.pop() {
            match all.iter_mut().find(|(known, _)| known.path == module.path) {
                Some((_, known)) if *known <= need => continue,
                Some((_, known)) => *known = need,
                None => all.push((module, need)),
            }
            for import in &module.facts.imports {
                pending.extend(self.imported(module, import).into_iter().map(|next| (next, need.max(import.need))));
            }
            if module.language == Language::Shell {
                let started = self.scripts.iter().filter(|other| module.source.contains(path::file_name(&other.path)));
                pending.extend(started.map(|other| (other, need.max(Need::Later))));
            }
        }
        all
    }

    fn is_local(&self, importer: &Script, import: &Import, root: &str) -> bool {
        let known = importer.ecosystem().and_then(|ecosystem| packages::known_package(ecosystem, root)).is_some();
        let anywhere =
            || self.files.iter().any(|file| path::stem(&file.path) == root) || root.replace('_', "-") == self.name;
        let around = || ["", ".py"].iter().any(|end| super::resolve::exists_around(self, &format!("{root}{end}")));
        import.module.starts_with(['.', '/', '#', '~'])
            || import.module.starts_with("@/")
            || !self.imported(importer, import).is_empty()
            || self
                .files
                .ending_with("node_modules")
                .any(|vendored| self.found.dir.join(&vendored.path).join(root).exists())
            || !known && (anywhere() || around())
    }

    fn place_import(&self, importer: &Script, import: &Import, need: Need, needs: &mut Needs) {
        let Some(ecosystem) = importer.ecosystem() else { return };
        let table = packages::get(ecosystem);
        // `from google import genai` names its package only with the member.
        let full = import.members.first().map(|member| format!("{}.{member}", import.module));
        let root = packages::import_root(ecosystem, full.as_deref().unwrap_or(&import.module));
        if table.is_standard(root) || self.is_local(importer, import, root) {
            return;
        }
        let declarations = self.declarations();
        let provides = |package: &&Requirement| package.ecosystem == ecosystem && table.provides(&package.name, root);
        let brings = |package: &&Requirement| package.ecosystem == ecosystem && table.brings(&package.name, root);
        let in_manifests = declarations.manifests.iter().flat_map(|(_, m)| m.requirements.iter().chain(&m.optional));
        let declared = in_manifests.chain(&declarations.loose);
        let unindexed = declarations.manifests.iter().flat_map(|(_, manifest)| &manifest.unindexed);
        let known = packages::known_package(ecosystem, root);
        let named = || {
            table.providers(root).iter().any(|name| declarations.names_package(name)) || declarations.shows_import(root)
        };
        let package = if needs.from_manifest.iter().any(|package| provides(&package) || brings(&package))
            || Declarations::optional(self, ecosystem).iter().any(|package| provides(&package))
        {
            return;
        } else if table.is_platform(root) || unindexed.into_iter().any(|name| table.provides(name, root)) {
            None
        } else if let Some(package) = declared.clone().find(provides) {
            Some(package.clone())
        } else if declared.into_iter().any(|package| brings(&package)) || named() {
            known
        } else {
            let (module, script) = (root.to_owned(), importer.path.clone());
            return needs.undeclared.push(Undeclared { module, package: known, script, line: import.line, need });
        };
        match package {
            None => needs.unavailable.push(root.into()),
            Some(package) => needs.add_loose(package, need),
        }
    }
}

impl Needs {
    fn add_manifest(&mut self, (file, manifest): &(String, Manifest)) {
        self.packages.extend(manifest.requirements.iter().cloned());
        self.from_manifest.extend(manifest.requirements.iter().cloned());
        self.python = self.python.take().or(manifest.python.clone());
        if let Some((line, reason)) = &manifest.error {
            self.broken_manifest = Some((file.clone(), *line, reason.clone()));
        }
    }

    fn add_loose(&mut self, package: Requirement, need: Need) {
        if need == Need::AtLoad {
            self.dispensable.retain(|known| *known != package);
        } else if !self.packages.contains(&package) {
            self.dispensable.push(package.clone());
        }
        self.packages.push(package);
    }

    /// The known packages for the imports that the script cannot do without.
    pub fn missing_packages(&self, up_to: Need) -> Vec<Requirement> {
        self.undeclared
            .iter()
            .filter(|import| import.need <= up_to)
            .filter_map(|import| import.package.clone())
            .collect()
    }
}
