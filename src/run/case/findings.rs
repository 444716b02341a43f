//! The findings that only a run can give.

use crate::cases::Case;
use crate::config::packages;
use crate::model::{Blame, CaseResult, InstallProblem, Lack, Origin, Reason, Severity, Tier};
use crate::parse::manifest::{Requirement, normalise};
use crate::parse::script::Need;
use crate::parse::{path, text};
use crate::rules::{Findings, report_undeclared};
use crate::run::environment::Learned;
use crate::skill::Skill;

/// Where the case is written, or else its script.
fn place(skill: &Skill, case: &Case) -> (String, u32) {
    let script = case.script.clone().filter(|script| skill.script(script).is_some());
    case.source.clone().unwrap_or_else(|| (script.unwrap_or_else(|| skill.found.entry.clone()), 1))
}

pub fn of(skill: &Skill, case: &Case, result: &CaseResult, learned: &Learned) -> Findings {
    let ((file, line), mut out) = (place(skill, case), Findings::default());
    let evidence = result.evidence.clone().unwrap_or_default();
    match result.reason() {
        _ if result.blame == Some(Blame::Case) => {
            let message = format!("the case `{}` is out of date: {evidence}", case.id);
            out.add("case-drift", &case.id, (&file, line), message).finding.script = case.script.clone();
        }
        Some(Reason::WorksWithOlder { module, bound }) if result.blames_skill() => {
            let (file, line) = result.crash_site.as_ref().map_or((&file, line), |site| (&site.file, site.line));
            let message =
                format!("`{file}` fails with the newest `{module}` that the skill allows, and works with `{bound}`");
            let remedy = format!("Require `{bound}`, or change the code to work with the newest version.");
            out.add("dependency-drift", module, (file, line), message).script(file).remedy(remedy);
        }
        Some(Reason::BadRequirements { problem }) if result.blames_skill() && case.needs.broken_manifest.is_none() => {
            let (file, line) = declaration_of(skill, problem).unwrap_or((file.clone(), line));
            out.add("bad-requirements", &file, (&file, line), evidence);
        }
        _ => {}
    }
    if let Some(output) = result.output.as_ref().filter(|it| !it.problems.is_empty() && case.origin.policy().is_named) {
        let problems = output.problems.join("; ");
        let message = format!(
            "by the output profile `{}`, the output of the case `{}` is poor: {problems}",
            output.profile, case.id
        );
        out.add("poor-output", &case.id, (&file, line), message).soften_if(case.tier != Tier::Core, Severity::Note);
    }
    report_unmade_folder(skill, case, result, &mut out);
    if result.passed() && result.lacked().next().is_some() {
        // A script that does without a package may only have failed on what we made up.
        let is_spare = |package: &Requirement| {
            let provides = |module: &str| packages::get(package.ecosystem).provides(&package.name, module);
            let mut imports = case.needs.undeclared.iter();
            !result.made_up.is_empty()
                && imports.any(|import| import.need == Need::Optional && provides(&import.module))
        };
        for package in learned.packages.iter().filter(|package| !is_spare(package)) {
            report_if_undeclared(skill, case, package, &mut out);
        }
    }
    out
}

/// A command that failed until the folder for its output was made, and then passed.
fn report_unmade_folder(skill: &Skill, case: &Case, result: &CaseResult, out: &mut Findings) {
    let Some(script) = case.script.as_ref().filter(|_| result.passed()) else { return };
    for lacks in &result.lacks {
        let Some(Lack::Folder { path: folder }) = lacks.iter().find(|lack| matches!(lack, Lack::Folder { .. })) else {
            continue;
        };
        let mut texts = skill.documents.iter().map(|document| &document.text);
        let is_made_by_reader = texts.any(|text| text.contains("mkdir"));
        // Where the command names a file, its folder may well be one that the user has.
        let is_named = case.command.split([' ', '=', '\'']).any(|word| path::join("", word) == *folder);
        let stopped = lacks.iter().find_map(|lack| if let Lack::Refused { line, .. } = lack { *line } else { None });
        let message = format!("`{script}` fails unless the folder for its output, here `{folder}`, is there already");
        out.add("output-folder", script, (script, stopped.unwrap_or(1)), message)
            .script(script)
            .soften_if(is_made_by_reader || !is_named || case.origin != Origin::Documented, Severity::Note);
    }
}

/// The manifest and the line that ask for the package which cannot be installed.
fn declaration_of(skill: &Skill, problem: &InstallProblem) -> Option<(String, u32)> {
    let (name, mut manifests) = (problem.subject()?, skill.declarations().manifests.iter());
    let (file, _) = manifests.find(|(_, manifest)| manifest.requirements.iter().any(|package| package.name == name))?;
    let source = normalise(&skill.read(file)?);
    Some((file.clone(), text::line_at(&source, source.find(name).unwrap_or(0))))
}

fn report_if_undeclared(skill: &Skill, case: &Case, package: &Requirement, out: &mut Findings) {
    let (declarations, table) = (skill.declarations(), packages::get(package.ecosystem));
    if let Some(import) = case.needs.undeclared.iter().find(|import| table.provides(&package.name, &import.module)) {
        report_undeclared(import, out);
    } else if declarations.loose.iter().all(|named| named.name != package.name)
        && !declarations.names_package(&package.name)
    {
        let (file, line) = place(skill, case);
        let script = case.script.clone().unwrap_or_else(|| file.clone());
        let message = format!(
            "{} runs only with the package `{}`, which the skill does not list as a requirement",
            path::file_name(&script),
            package.name
        );
        out.add("undeclared-dependency", &package.name, (&file, line), message)
            .script(&script)
            .remedy(format!("Declare the package `{}` in the skill's requirements.txt or package.json.", package.name));
    }
}
