//! `requirements.txt` and `.env.example`, from what a skill's scripts use.

use std::collections::BTreeSet;

use crate::model::{Origin, SkillReport, say};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::script::Need;
use crate::rules::is_ambient;
use crate::skill::Skill;

pub fn requirements(skill: &Skill, report: &SkillReport) -> String {
    let has_manifest = skill
        .declarations()
        .manifests
        .iter()
        .any(|(file, _)| matches!(path::file_name(file), "requirements.txt" | "pyproject.toml"));
    let scripts = skill
        .entry_points()
        .filter(|script| !has_manifest && skill.declarations().manifests.iter().all(|(file, _)| *file != script.path));
    let mut packages: Vec<Requirement> = Vec::new();
    for script in scripts.filter(|script| script.ecosystem() != Some(Ecosystem::Node)) {
        let needs = skill.needs(&[script]);
        packages.extend(needs.missing_packages(Need::Later).into_iter().chain(needs.packages));
        let passed = report.cases.iter().filter(|case| case.passed() && case.script.as_ref() == Some(&script.path));
        packages.extend(passed.flat_map(|case| &case.packages).filter_map(|spec| Requirement::python(spec).ok()));
    }
    let tests = report.cases.iter().filter(|case| !has_manifest && case.origin == Origin::Tests && case.passed());
    packages.extend(tests.flat_map(|case| &case.packages).filter_map(|spec| Requirement::python(spec).ok()));
    packages.retain(|package| package.ecosystem == Ecosystem::Python);
    // Of two lines for one package, the one with a bound says more.
    packages.sort_by_key(|package| (package.name.clone(), std::cmp::Reverse(package.spec.len())));
    packages.dedup_by(|a, b| a.name == b.name);
    packages.iter().map(|package| format!("{}\n", package.spec)).collect()
}

pub fn variables(skill: &Skill) -> String {
    let used = skill
        .scripts
        .iter()
        .filter(|script| script.is_live())
        .flat_map(|script| script.facts.variables.iter().map(move |used| (script, used)));
    let (mut out, mut seen) = (String::new(), BTreeSet::new());
    for (script, used) in used.filter(|(_, used)| !is_ambient(&used.name) && seen.insert(&used.name)) {
        say!(
            out,
            "# {} by {}.\n{}=",
            if used.has_default { "Optional; read" } else { "Read" },
            script.path.replace('\n', " "),
            used.name
        );
    }
    out
}
