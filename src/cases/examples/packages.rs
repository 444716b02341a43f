//! The packages that a skill names, and which of them its examples need. An import's name alone installs nothing.

use crate::config::packages::{self, import_root, known_package};
use crate::parse::blocks::CodeBlock;
use crate::parse::manifest::{Ecosystem, Requirement, normalise};
use crate::parse::script::{Import, Need};
use crate::parse::{install, one_of, pattern};
use crate::skill::{Document, Needs, Skill};

/// How many named packages are installed in the hope that one provides an import which none is known to.
const MAX_UNMATCHED: usize = 2;

/// A package that a line of code in a document installs.
#[derive(Debug, Clone)]
pub struct InstallLine {
    pub package: Requirement,
    pub file: String,
    pub line: u32,
    /// Whether it comes from the usual index, as a plain release, so that what we install is what the reader gets.
    pub is_plain: bool,
    /// Whether the command is that and nothing else, as opposed to one of several in a sentence.
    pub is_in_block: bool,
}

pub fn install_lines(document: &Document, blocks: &[CodeBlock], spans: &[(u32, String)]) -> Vec<InstallLine> {
    let shell = blocks
        .iter()
        .filter(|block| one_of(&block.language, "bash sh shell zsh console terminal") || block.language.is_empty());
    let joined: Vec<_> = shell.map(|block| (block.line, block.source.replace("\\\n", " \r"))).collect();
    let mut lines: Vec<_> = spans.iter().map(|(line, code)| (*line, code.as_str(), false)).collect();
    for (first, source) in &joined {
        let mut number = *first;
        for line in source.split('\n') {
            lines.push((number, line, true));
            number += 1 + line.matches('\r').count() as u32;
        }
    }
    let command = pattern!(
        r"^\W*((uv |python3? -m |sudo )?pip[3x]? install|uv add|poetry add|npm (install|i)|(pnpm|yarn|bun) add) "
    );
    let mut found = Vec::new();
    for (line, code, is_in_block) in lines.into_iter().filter(|(_, code, _)| command.is_match(code)) {
        let is_plain = !pattern!(r"--pre\b|--prerelease|index|--registry| -[if] |find-links|://").is_match(code);
        // What follows a dash or a bracket explains the command.
        let code = pattern!(r" (?:[—–→(]|--? |(?:for|or|and|to|if) )").split(code).next().unwrap_or(code);
        let packages = install::requirements(&code.replace('\r', " ")).into_iter();
        found.extend(packages.map(|package| InstallLine {
            package,
            file: document.path.clone(),
            line,
            is_plain,
            is_in_block,
        }));
    }
    found
}

/// The imports of a block that may be only a part of a program.
pub fn node_imports(source: &str) -> Vec<Import> {
    let named = pattern!(r#"(?:\bfrom +|\brequire\()['"]([^'"\n]+)['"]"#).captures_iter(source);
    named.map(|found| Import { module: found[1].into(), members: Vec::new(), need: Need::AtLoad, line: 1 }).collect()
}

pub fn uses_standard_library(imports: &[&Import]) -> bool {
    imports
        .iter()
        .any(|import| packages::get(Ecosystem::Python).is_standard(import_root(Ecosystem::Python, &import.module)))
}

/// Whether a package provides an import, by the table or by its own name: `azure-identity` for `azure.identity.aio`.
fn provides(package: &Requirement, import: &Import) -> bool {
    let full = import.members.first().map_or(import.module.clone(), |member| format!("{}.{member}", import.module));
    let by_name = package.ecosystem == Ecosystem::Python
        && format!("{}-", normalise(&full)).starts_with(&format!("{}-", package.name));
    by_name || packages::get(package.ecosystem).provides(&package.name, import_root(package.ecosystem, &full))
}

pub fn needs(skill: &Skill, ecosystem: Ecosystem, imports: &[&Import], lines: &[InstallLine]) -> Needs {
    let table = packages::get(ecosystem);
    let foreign = |import: &&&Import| {
        !import.module.starts_with(['.', '/']) && !table.is_standard(import_root(ecosystem, &import.module))
    };
    let imports: Vec<_> = imports.iter().filter(foreign).collect();
    let bare = Needs { uses_python: ecosystem == Ecosystem::Python, is_for_examples: true, ..Needs::default() };
    if imports.is_empty() {
        return bare;
    }
    let declarations = skill.declarations();
    let lines: Vec<_> = lines.iter().filter(|line| line.package.ecosystem == ecosystem).collect();
    let of_manifests = declarations
        .manifests
        .iter()
        .filter(|(_, manifest)| !manifest.has_own_index)
        .flat_map(|(_, manifest)| manifest.released());
    let named: Vec<_> =
        of_manifests.chain(lines.iter().map(|line| &line.package)).filter(|it| it.ecosystem == ecosystem).collect();

    let (mut chosen, mut has_unmatched) = (Vec::<Requirement>::new(), false);
    for import in &imports {
        let before = chosen.len();
        chosen.extend(named.iter().filter(|package| provides(package, import)).map(|package| (*package).clone()));
        if chosen.len() == before {
            let known = known_package(ecosystem, import_root(ecosystem, &import.module));
            has_unmatched |= known.is_none();
            chosen.extend(
                known.filter(|package| declarations.names_package(&package.name) && is_its_subject(skill, package)),
            );
        }
    }
    if has_unmatched && ecosystem == Ecosystem::Python {
        let is_spare = |package: &&&Requirement| {
            chosen.iter().all(|known| known.name != package.name) && !table.lists(&package.name)
        };
        let spare: Vec<_> =
            named.iter().filter(is_spare).take(MAX_UNMATCHED).map(|package| (*package).clone()).collect();
        chosen.extend(spare);
    }
    chosen.retain(|package| lines.iter().all(|line| line.is_plain || line.package.name != package.name));
    // Of several lines for one package, a bound says the most, and else the plainest is the one that every reader runs.
    chosen.sort_by_cached_key(|package| (package.name.clone(), !has_bound(package), package.spec.len()));
    chosen.dedup_by(|later, first| later.name == first.name);
    // Where not all can be installed, the one that most examples use is still worth checking.
    let main = chosen.iter().max_by_key(|package| imports.iter().filter(|import| provides(package, import)).count());
    let dispensable = chosen.iter().filter(|package| Some(*package) != main).cloned().collect();
    Needs { packages: chosen, dispensable, ..bare }
}

fn has_bound(package: &Requirement) -> bool {
    pattern!(r"[<=~]=|<|.@[\^~]?\d").is_match(&package.spec)
}

/// A package that is only mentioned may be one of many that the reader could use, at any version.
fn is_its_subject(skill: &Skill, package: &Requirement) -> bool {
    let about = format!("{} {}", skill.name, skill.frontmatter.text("description").unwrap_or_default());
    crate::parse::text::has_word(&about.to_lowercase(), &package.name)
}
