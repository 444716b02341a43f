//! A skill's code, and the part that each file plays.

use super::{Skill, unread};
use crate::config::packages;
use crate::parse::interface::Interface;
use crate::parse::manifest::Ecosystem;
use crate::parse::script::{self, Facts, Import, Language, Need};
use crate::parse::toolchain::Code;
use crate::parse::{mention, one_of, path, pattern, text};

/// Folders whose code is material for the user or for tests, unless a document runs it.
pub(super) const MATERIAL: &str = "assets asset templates template examples example samples sample fixtures evals eval testdata \
    boilerplate snippets vendor dist third_party";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A program for the agent to run.
    Entry,
    /// Code that entry points or the agent import.
    Module,
    Test,
    /// An example or a template.
    Material,
}

#[derive(Debug)]
pub struct Script {
    pub path: String,
    pub language: Language,
    pub source: String,
    pub has_crlf: bool,
    pub facts: Facts,
    pub role: Role,
    /// Whether a documented command or a declared case runs it, or a script that they run imports it.
    pub documented: bool,
    /// What it does with its inputs. Each of its cases asks, and each mending.
    pub flow: std::sync::OnceLock<crate::parse::shape::Flow>,
    /// Several rules ask what it needs on its own.
    pub(super) needs: std::sync::OnceLock<super::Needs>,
    /// The scripts that it imports, by index, each with how surely.
    pub(super) loads: std::sync::OnceLock<Vec<(usize, Need)>>,
}

impl Script {
    pub fn ecosystem(&self) -> Option<Ecosystem> {
        self.language.toolchain().ecosystem()
    }

    /// Whether its language is one that is read. Of any other script, only a run can tell anything.
    pub fn is_understood(&self) -> bool {
        self.facts.unsupported.is_none()
    }

    pub fn code(&self) -> Code<'_> {
        Code { name: &self.path, source: &self.source }
    }

    /// Whether it lies in or below a folder that is meant for programs.
    pub(super) fn is_among_programs(&self) -> bool {
        is_among_programs(&self.path)
    }

    /// Whether it runs, or is imported, when the skill is used.
    pub fn is_live(&self) -> bool {
        matches!(self.role, Role::Entry | Role::Module)
    }

    fn is_template(&self) -> bool {
        let slot = || pattern!(r"\{\{ ?[A-Za-z_]+ ?\}\}|\$?\{[A-Za-z_]+\}|<[A-Za-z_-]+>").is_match(&self.source);
        let broken_line = self.facts.syntax_error.as_ref().map(|error| text::excerpt(&self.source, error.line));
        broken_line.is_some_and(|line| {
            self.path.contains("template")
                || line.contains("{{")
                || self.language != Language::Shell && line.contains(['{', '<']) && !self.documented && slot()
        })
    }

    fn natural_role(&self) -> Role {
        let (stem, mut folders) = (path::stem(&self.path), path::parent(&self.path).split('/'));
        let has_tests =
            || pattern!(r"def test_|unittest|pytest|node:test|\b(describe|test|it)\(").is_match(&self.source);
        let named_as_test =
            stem.starts_with("test_") || [".test", ".spec", "_test"].iter().any(|end| stem.ends_with(end));
        let in_scripts = path::parent(&self.path).split('/').any(|folder| one_of(folder, "scripts bin tools"));
        let checks_something_else =
            || in_scripts && self.facts.is_program && !pattern!("unittest|pytest").is_match(&self.source);
        let is_tool =
            self.facts.is_program && self.source.starts_with("#!") && !self.facts.interface.takes_no_arguments();
        let in_tests = folders.clone().any(|folder| one_of(folder, "tests test __tests__"));
        if self.is_template()
            || !self.documented
                && folders.clone().any(|folder| one_of(folder, MATERIAL))
                && (!self.path.starts_with("scripts/")
                    || folders.clone().any(|folder| one_of(folder, "fixtures testdata")))
        {
            Role::Material
        } else if !self.documented
            && (in_tests || stem == "conftest" || named_as_test && has_tests() && !checks_something_else())
        {
            Role::Test
        } else if !self.documented
            && !in_scripts
            && !is_tool
            && folders.any(|folder| one_of(folder, "references reference resources docs rules"))
        {
            Role::Material
        } else if self.documented || self.facts.is_program && !one_of(stem, "__init__ setup") {
            Role::Entry
        } else {
            Role::Module
        }
    }
}

fn is_among_programs(file: &str) -> bool {
    path::parent(file).split('/').any(|folder| one_of(folder, "scripts bin"))
}

/// Whether a file that its name does not mark as code is worth a look at its first line.
fn may_have_shebang(skill: &Skill, file: &str) -> bool {
    let name = path::file_name(file);
    // `run.sh.example` is not for running.
    let is_plain = !path::stem(name).contains('.') && !mention::has_file_extension(name);
    let is_named = || skill.documents.iter().any(|document| document.text.contains(name));
    is_plain && (is_among_programs(file) || !name.contains('.') && is_named())
}

pub fn load(skill: &Skill) -> Vec<Script> {
    load_with(skill, &[])
}

/// `started` are files that something is known to run, whatever their names.
pub fn load_with(skill: &Skill, started: &[String]) -> Vec<Script> {
    let load_one = |file: &str| {
        let is_code = Language::of_path(file).is_some() && !file.ends_with(".min.js");
        let bytes = (is_code || started.iter().any(|own| own == file) || may_have_shebang(skill, file))
            .then(|| skill.read_bytes(file))??;
        if !is_code && !bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).starts_with(b"#!") {
            return None;
        }
        let has_crlf = memchr::memmem::find(&bytes, b"\r\n").is_some();
        let source = text::decode(bytes).0;
        let language = Language::of(Code { name: file, source: &source })?;
        let facts = script::analyse(language, file, &source);
        Some(Script {
            path: file.into(),
            language,
            source,
            has_crlf,
            facts,
            role: Role::Module,
            documented: false,
            flow: Default::default(),
            needs: Default::default(),
            loads: Default::default(),
        })
    };
    skill.files.own().filter_map(load_one).collect()
}

pub fn assign_roles(skill: &mut Skill) {
    if skill.scripts.is_empty() {
        return;
    }
    let documented = skill.invocations.iter().filter(|call| !call.is_sourced()).filter_map(|call| call.script);
    let declared = skill
        .health
        .cases
        .iter()
        .flat_map(|case| case.commands())
        .flat_map(|line| skill.scripts_run_by(line))
        .filter_map(|(_, index)| index);
    for index in documented.chain(declared).collect::<Vec<_>>() {
        skill.scripts[index].documented = true;
    }
    let loaded = unread::loaded_names(skill);
    for index in 0..skill.scripts.len() {
        unread::follow_documented_dialect(skill, index);
        let script = &skill.scripts[index];
        skill.scripts[index].role = match script.language {
            Language::Other(foreign) => unread::role(skill, script, foreign, &loaded),
            _ => script.natural_role(),
        };
        if skill.scripts[index].facts.interface.takes_no_arguments() && may_delegate(skill, &skill.scripts[index]) {
            skill.scripts[index].facts.interface = Interface::default();
        }
    }
    let entries: Vec<_> = skill.entry_points().map(|entry| (entry.documented, skill.closure(entry))).collect();
    let reached = entries.iter().flat_map(|(documented, scripts)| scripts.iter().map(move |s| (*documented, &s.path)));
    let reached: Vec<_> =
        reached.filter_map(|(documented, path)| Some((documented, skill.script_index(path)?))).collect();
    for (documented, index) in reached {
        let script = &mut skill.scripts[index];
        script.documented |= documented;
        if script.role == Role::Material {
            script.role = Role::Module;
        }
    }
}

/// Whether code that the script imports may read the arguments for it.
fn may_delegate(skill: &Skill, script: &Script) -> bool {
    let Some(ecosystem) = script.ecosystem().filter(|_| script.facts.acts) else { return false };
    let unknown = script.facts.imports.iter().any(|import| {
        let root = packages::import_root(ecosystem, &import.module);
        let known = packages::get(ecosystem).is_standard(root) || packages::known_package(ecosystem, root).is_some();
        !known && skill.imported(script, import).is_empty()
    });
    unknown || skill.closure(script).iter().skip(1).any(|module| !module.facts.interface.takes_no_arguments())
}

impl Skill {
    /// The bundled scripts that an import loads.
    pub fn imported(&self, importer: &Script, import: &Import) -> Vec<&Script> {
        let folder = path::parent(&importer.path);
        if importer.language.is_node() {
            let base = path::join(folder, &import.module);
            let bare = base.trim_end_matches(".js");
            let spellings =
                ["", ".js", ".ts", ".mjs", ".cjs", "/index.js", "/index.ts"].map(|end| format!("{bare}{end}"));
            return spellings
                .iter()
                .filter(|_| import.module.starts_with('.'))
                .find_map(|file| self.script(file))
                .into_iter()
                .collect();
        }
        let name = import.module.trim_start_matches('.');
        let top = import.module.split('.').next().unwrap_or_default();
        if !self.scripts.iter().any(|script| script.path.contains(top)) {
            return Vec::new();
        }
        let dots = import.module.len() - name.len();
        let module = name.replace('.', "/");
        let members = import.members.iter().map(|member| path::join(&module, member));
        let wanted =
            members.chain([module.clone()]).flat_map(|base| [format!("{base}.py"), path::join(&base, "__init__.py")]);
        let find = |file: String| match dots {
            0 => path::ancestors(&importer.path)
                .find_map(|root| self.script(&path::join(root, &file)).filter(|s| s.path != importer.path))
                .or_else(|| {
                    // Scripts extend `sys.path` in ways that we do not follow.
                    let root = packages::import_root(Ecosystem::Python, name);
                    let foreign = packages::get(Ecosystem::Python).is_standard(root)
                        || packages::known_package(Ecosystem::Python, root).is_some();
                    self.scripts.iter().find(|script| !foreign && path::ends_with(&script.path, &file))
                }),
            _ => self.script(&path::join(folder, &("../".repeat(dots - 1) + &file))),
        };
        wanted.filter_map(find).collect()
    }

    pub(super) fn loaded_by<'a>(&'a self, script: &'a Script) -> &'a [(usize, Need)] {
        script.loads.get_or_init(|| {
            let modules = script
                .facts
                .imports
                .iter()
                .flat_map(|it| self.imported(script, it).into_iter().map(|module| (module, it.need)));
            modules.filter_map(|(module, need)| Some((self.script_index(&module.path)?, need))).collect()
        })
    }

    /// A script, then the bundled scripts that it imports, directly or not.
    pub fn closure<'a>(&'a self, script: &'a Script) -> Vec<&'a Script> {
        let (mut all, mut next, mut seen) = (vec![script], 0, vec![false; self.scripts.len()]);
        self.script_index(&script.path).into_iter().for_each(|own| seen[own] = true);
        while let Some(importer) = all.get(next).copied() {
            let new = self.loaded_by(importer).iter().filter(|(index, _)| !std::mem::replace(&mut seen[*index], true));
            all.extend(new.map(|(index, _)| &self.scripts[*index]));
            next += 1;
        }
        all
    }
}
