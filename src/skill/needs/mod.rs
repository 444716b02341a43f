//! What must be installed for a script to run, and what it imports without saying so.

mod local;
mod setup;

use std::collections::{BTreeMap, BTreeSet};

pub use self::local::LocalPackage;
pub use self::setup::{Gap, Locked, Setup, WantedInterpreter};
use super::declarations::is_variant;
use super::{Declarations, Script, Skill};
use crate::config::packages;
use crate::model::InstallProblem;
use crate::parse::manifest::{Ecosystem, Manifest, Requirement, Source};
use crate::parse::script::{Import, Language, Need, PythonVersion};
use crate::parse::text::has_word;
use crate::parse::{path, pattern};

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
    pub setup: Setup,
    /// What the author asks for, and is known beforehand not to be done.
    pub gaps: Vec<Gap>,
    /// The declared packages that the scripts neither import nor name.
    pub unused: BTreeSet<String>,
    pub interpreters: Vec<WantedInterpreter>,
    /// Whether the author's tool has an index or a setting that ours lacks, so that a failed install proves nothing.
    pub is_partly_understood: bool,
    /// Whether the code is a document's, whose reader is taken to have a new Python.
    pub is_for_examples: bool,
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

/// `Needs` in the making.
struct Gathering<'a> {
    skill: &'a Skill,
    needs: Needs,
    /// The manifests that were installed whole, and all that have a say.
    added: BTreeSet<String>,
    followed: Vec<String>,
    /// Each with the file that gives it.
    sources: BTreeMap<(Ecosystem, String), (Source, String)>,
    own_indexes: Vec<(Ecosystem, String)>,
    /// Gaps for a script that uses any package at all.
    unread: Vec<InstallProblem>,
    /// What the scripts import that is not standard and not bundled beside them.
    imports: BTreeSet<(Ecosystem, String)>,
    uses_node: bool,
    /// Whether the command may load any package, as a shell script may.
    is_opaque: bool,
    /// Whether an inline block says all that there is to say.
    is_self_contained: bool,
}

impl Skill {
    fn is_inline(&self, manifest: &str) -> bool {
        self.script(manifest).is_some() && path::file_name(manifest) != "setup.py"
    }

    /// The manifests that govern a script: its inline block, or those in its folder and above, nearest first.
    pub fn manifests_for(&self, script: Option<&Script>) -> Vec<&(String, Manifest)> {
        let all = &self.declarations().manifests;
        if let Some(inline) = all.iter().find(|(file, _)| script.is_some_and(|script| script.path == *file)) {
            return vec![inline];
        }
        let is_above = |file: &str| script.is_some_and(|script| path::is_below(&script.path, path::parent(file)));
        let applies = |file: &str| {
            !self.is_inline(file)
                && !is_variant(file)
                && (matches!(path::parent(file), "" | "scripts") || is_above(file))
                && script.and_then(Script::ecosystem).is_none_or(|ecosystem| ecosystem == Ecosystem::of_manifest(file))
        };
        let mut found: Vec<_> = all.iter().filter(|(file, _)| applies(file)).collect();
        found.sort_by_key(|(file, _)| (!is_above(file), std::cmp::Reverse(path::parent(file).len())));
        found
    }

    /// What a command that runs these scripts needs. With none, that is what the skill's manifests list.
    pub fn needs(&self, scripts: &[&Script]) -> Needs {
        match scripts {
            [only] => only.needs.get_or_init(|| self.gather_needs(scripts)).clone(),
            _ => self.gather_needs(scripts),
        }
    }

    fn gather_needs(&self, scripts: &[&Script]) -> Needs {
        let mut gathering = Gathering::new(self);
        if scripts.is_empty() {
            gathering.add_governing(None);
        }
        let (mut modules, mut placed) = (Vec::new(), std::collections::HashSet::new());
        for script in scripts {
            if script.ecosystem().is_some() || pattern!(r"python|node|\b(npm|npx|uv run)\b").is_match(&script.source) {
                gathering.add_governing(Some(script));
            }
            for (module, reached) in self.reach(script) {
                let needs = &mut gathering.needs;
                needs.uses_python |= module.language == Language::Python;
                needs.grammar = needs.grammar.max(module.facts.needs_python.as_ref().map(|(version, _)| *version));
                for import in &module.facts.imports {
                    // Helpers of one folder import the same few modules, and each means the same there.
                    let need = import.need.max(reached);
                    if placed.insert((path::parent(&module.path), &import.module, import.members.first(), need as u8)) {
                        gathering.place_import(module, import, need);
                    }
                }
                modules.push(module);
            }
        }
        gathering.finish(scripts, &modules)
    }

    /// The scripts that running `script` may load, each with how surely it does.
    fn reach<'a>(&'a self, script: &'a Script) -> Vec<(&'a Script, Need)> {
        let (mut all, mut pending) = (Vec::<(&Script, Need)>::new(), vec![(script, Need::AtLoad)]);
        let mut places = std::collections::HashMap::new();
        while let Some((module, need)) = pending.pop() {
            let place = *places.entry(std::ptr::from_ref(module)).or_insert(all.len());
            match all.get_mut(place) {
                Some((_, known)) if *known <= need => continue,
                Some((_, known)) => *known = need,
                None => all.push((module, need)),
            }
            pending.extend(self.loaded_by(module).iter().map(|(next, own)| (&self.scripts[*next], need.max(*own))));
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
            || importer.ecosystem() == Some(Ecosystem::Node) && self.is_path_alias(&importer.path, &import.module)
            || !self.imported(importer, import).is_empty()
            || self
                .files
                .ending_with("node_modules")
                .any(|vendored| self.found.dir.join(&vendored.path).join(root).exists())
            || !known && (anywhere() || around())
    }
}

impl<'a> Gathering<'a> {
    fn new(skill: &'a Skill) -> Self {
        Self {
            skill,
            needs: Needs::default(),
            added: BTreeSet::new(),
            followed: Vec::new(),
            sources: BTreeMap::new(),
            own_indexes: Vec::new(),
            unread: Vec::new(),
            imports: BTreeSet::new(),
            uses_node: false,
            is_opaque: false,
            is_self_contained: false,
        }
    }

    fn add_governing(&mut self, script: Option<&Script>) {
        self.uses_node |= script.is_none_or(|script| match script.ecosystem() {
            Some(ecosystem) => ecosystem == Ecosystem::Node,
            None => pattern!(r"\b(node|npm|npx)\b").is_match(&script.source),
        });
        let manifests = self.skill.manifests_for(script);
        self.is_self_contained |= manifests.iter().any(|(file, _)| self.skill.is_inline(file));
        for (at, (file, manifest)) in manifests.iter().enumerate() {
            // Another folder's manifest makes another environment, so the nearer one decides a package's version.
            let nearer = manifests[..at].iter().filter(|(other, _)| path::parent(other) != path::parent(file));
            let decided: BTreeSet<_> =
                nearer.flat_map(|(_, other)| &other.requirements).map(|own| (own.ecosystem, &own.name)).collect();
            let mut manifest = manifest.clone();
            manifest.requirements.retain(|package| !decided.contains(&(package.ecosystem, &package.name)));
            self.add_manifest(file, &manifest);
            if let Some(script) = manifest.package.install_script.filter(|_| self.uses_node) {
                let problem = InstallProblem::OwnInstallScript { file: file.clone(), script };
                self.needs.gaps.push(Gap { problem, through: Vec::new() });
            }
        }
    }

    fn add_manifest(&mut self, file: &str, manifest: &Manifest) {
        if !self.added.insert(file.into()) {
            return;
        }
        // The author installs one manifest or the other, so that a clash between two is of our making.
        let differs = |package: &Requirement| {
            self.needs.from_manifest.iter().any(|known| known.name == package.name && known.spec != package.spec)
        };
        self.needs.is_partly_understood |= manifest.requirements.iter().any(differs);
        manifest.requirements.iter().for_each(|package| self.require(package));
        self.needs.python = self.needs.python.take().or(manifest.python.clone());
        if let Some((line, reason)) = &manifest.error {
            self.needs.broken_manifest = Some((file.into(), *line, reason.clone()));
        }
        self.follow(file, manifest);
        self.link_folders(file, manifest);
    }

    fn require(&mut self, package: &Requirement) {
        if !self.needs.packages.iter().any(|known| known.excludes(package)) {
            self.needs.packages.push(package.clone());
            self.needs.from_manifest.push(package.clone());
        }
    }

    fn lack(&mut self, package: &str, problem: InstallProblem) {
        self.needs.gaps.push(Gap { problem, through: vec![package.into()] });
    }

    fn place_import(&mut self, importer: &Script, import: &Import, need: Need) {
        let Some(ecosystem) = importer.ecosystem() else { return };
        let (skill, table, declarations) = (self.skill, packages::get(ecosystem), self.skill.declarations());
        // `from google import genai` names its package only with the member.
        let full = import.members.first().map(|member| format!("{}.{member}", import.module));
        let root = packages::import_root(ecosystem, full.as_deref().unwrap_or(&import.module));
        if table.is_standard(root) || import.module.starts_with('.') {
            return;
        }
        let known = packages::known_package(ecosystem, root);
        let is_ours = |folder: &&str| !path::leaves_root(folder) || skill.imported(importer, import).is_empty();
        let project = (ecosystem == Ecosystem::Python && known.is_none()).then(|| skill.project_with(root));
        if let Some(folder) = project.flatten().filter(is_ours) {
            return self.link(ecosystem, folder, None, &[], &skill.found.entry);
        }
        let provides = |package: &&Requirement| package.ecosystem == ecosystem && table.provides(&package.name, root);
        let brings = |package: &&Requirement| package.ecosystem == ecosystem && table.brings(&package.name, root);
        let is_linked = self.needs.setup.locals.iter().any(|local| table.provides(&local.name, root));
        let is_listed = is_linked || self.needs.from_manifest.iter().any(|package| provides(&package));
        if !is_listed && skill.is_local(importer, import, root) {
            return;
        }
        self.imports.insert((ecosystem, root.into()));
        if is_listed
            || self.needs.from_manifest.iter().any(|package| brings(&package))
            || Declarations::optional(skill, ecosystem).iter().any(|package| provides(&package))
        {
            return;
        }
        let declared =
            declarations.manifests.iter().flat_map(|(_, manifest)| manifest.declared()).chain(&declarations.loose);
        let sourced = || {
            let all = declarations.manifests.iter().chain(&declarations.enclosing).chain(&declarations.install_lines);
            let name = all.flat_map(|(_, manifest)| manifest.sources.keys()).find(|name| table.provides(name, root))?;
            Requirement::named(ecosystem, name)
        };
        let named = || {
            table.providers(root).iter().any(|name| declarations.names_package(name)) || declarations.shows_import(root)
        };
        let package = if table.is_platform(root) {
            None
        } else if let Some(package) = declared.clone().find(provides).cloned().or_else(sourced) {
            Some(package)
        } else if declared.chain(&self.needs.packages).any(|package| brings(&package)) || named() {
            known
        } else {
            let (module, script) = (root.to_owned(), importer.path.clone());
            return self.needs.undeclared.push(Undeclared { module, package: known, script, line: import.line, need });
        };
        match package {
            None => self.needs.unavailable.push(root.into()),
            Some(package) => self.needs.add_loose(package, need),
        }
    }

    /// A document's options count for the packages of their line, and for all where the line names none.
    fn follow_install_lines(&mut self) {
        let declarations = self.skill.declarations();
        for (file, line) in &declarations.install_lines {
            let mut line = line.clone();
            // Documents often offer a package's repository as a second way to get it.
            let is_released = |name: &str| {
                let listed = declarations.manifests.iter().flat_map(|(_, manifest)| manifest.declared());
                listed.chain(&declarations.loose).any(|package| package.name == name)
            };
            line.sources.retain(|name, _| !is_released(name));
            let names: Vec<_> = line.requirements.iter().map(|package| &package.name).collect();
            if std::mem::take(&mut line.has_own_index) {
                for package in self.needs.packages.clone().into_iter().filter(|package| names.contains(&&package.name))
                {
                    self.needs.is_partly_understood = true;
                    if !packages::get(package.ecosystem).lists(&package.name) {
                        self.lack(
                            &package.name,
                            InstallProblem::OtherIndex { package: package.name.clone(), file: file.clone() },
                        );
                    }
                }
            }
            let is_shared = self.needs.packages.iter().any(|package| names.contains(&&package.name));
            if names.is_empty() || is_shared && !self.is_self_contained {
                // Bounds from prose may be meant for another case than this one.
                let known = &self.needs.setup.terms.constraints;
                self.needs.is_partly_understood |= line.terms.constraints.iter().any(|bound| !known.contains(bound));
                self.follow(file, &line);
            }
            if !self.is_self_contained && (self.needs.uses_python || self.is_opaque) {
                self.link_folders(file, &line);
            }
        }
    }

    fn finish(mut self, scripts: &[&Script], modules: &[&Script]) -> Needs {
        self.is_opaque = scripts.is_empty() || scripts.iter().any(|script| script.ecosystem().is_none());
        self.follow_lenders();
        self.follow_install_lines();
        self.apply_sources();
        self.needs.packages.sort();
        self.needs.packages.dedup();
        [Ecosystem::Python, Ecosystem::Node].into_iter().for_each(|ecosystem| self.apply_lock(ecosystem));
        self.want_interpreters(scripts.first().map_or("", |script| &script.path));
        self.note_other_languages(scripts);
        if self.is_opaque || !self.imports.is_empty() {
            self.needs.gaps.extend(self.unread.drain(..).map(|problem| Gap { problem, through: Vec::new() }));
        }
        if !self.is_opaque {
            self.needs.unused = self.unused(modules);
        }
        let needs = &mut self.needs;
        if needs.gaps.iter().any(|gap| needs.meets(gap)) {
            // A name that no table knows may well come with what was left out.
            let unknown = needs.undeclared.extract_if(.., |import| import.package.is_none());
            needs.unavailable.extend(unknown.map(|import| import.module));
        }
        self.needs
    }

    fn unused(&self, modules: &[&Script]) -> BTreeSet<String> {
        let listed = self.needs.from_manifest.iter().map(|package| &package.name);
        let declared: BTreeSet<_> = listed.chain(self.needs.gaps.iter().flat_map(|gap| &gap.through)).collect();
        if declared.is_empty() {
            return BTreeSet::new();
        }
        let serves = |name: &str, (ecosystem, root): &(Ecosystem, String)| {
            packages::get(*ecosystem).provides(name, root) || packages::get(*ecosystem).brings(name, root)
        };
        let installed = self.needs.packages.iter().map(|package| &package.name);
        let has_provider = |import| declared.iter().copied().chain(installed.clone()).any(|name| serves(name, import));
        // A package need not be named as its module is.
        let unexplained = self.imports.iter().find(|import| !has_provider(import)).map(|(ecosystem, _)| *ecosystem);
        let lines = modules.iter().flat_map(|module| module.source.lines()).filter(|line| !line.starts_with('#'));
        let code = lines.collect::<Vec<_>>().join("\n").to_ascii_lowercase();
        let is_used = |name: &&String| {
            self.imports.iter().any(|import| serves(name, import))
                || unexplained.is_some_and(|ecosystem| !packages::get(ecosystem).lists(name))
                || self
                    .needs
                    .setup
                    .locals
                    .iter()
                    .any(|local| local.name == **name && local.ecosystem == Ecosystem::Python)
                || has_word(&code, name)
        };
        declared.iter().copied().filter(|name| !is_used(name)).cloned().collect()
    }
}

impl Needs {
    /// Whether the scripts may meet a gap.
    pub fn meets(&self, gap: &Gap) -> bool {
        gap.through.is_empty() || gap.through.iter().any(|name| !self.unused.contains(name))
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
