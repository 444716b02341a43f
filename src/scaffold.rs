//! Turns what a scan proved of a skill into the files that declare it.

use std::collections::BTreeSet;

use crate::config::health;
use crate::model::{CaseResult, Origin, SkillReport, say};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::script::Need;

use crate::rules::is_ambient;
use crate::skill::Skill;

const CASES_PER_SCRIPT: usize = 3;

/// The files that the skill lacks and that there is something to put in, by name.
pub fn files(skill: &Skill, report: &SkillReport) -> Vec<(&'static str, String)> {
    let cases = chosen_cases(skill, report);
    let files = [
        (health::FILE, health_file(&cases)),
        ("requirements.txt", requirements(skill, report)),
        (".env.example", variables(skill)),
    ];
    files.into_iter().filter(|(_, content)| !content.is_empty()).collect()
}

/// For each script its best cases, as shell lines that bring their own input.
fn chosen_cases<'r>(skill: &Skill, report: &'r SkillReport) -> Vec<(&'r CaseResult, String)> {
    let mut chosen = Vec::new();
    for script in report.cases.iter().map(|case| &case.script).collect::<BTreeSet<_>>() {
        let is_sound =
            |case: &&CaseResult| case.passed() && case.output.as_ref().is_none_or(|output| output.problems.is_empty());
        let passed = report
            .cases
            .iter()
            .filter(|case| {
                case.script == *script
                    && case.prompt.is_none()
                    && !matches!(case.origin, Origin::Declared | Origin::Boundary)
            })
            .filter(is_sound);
        let mut usable: Vec<_> = passed.filter_map(|case| Some((case, self_contained(skill, case)?))).collect();
        usable.sort_by_key(|(case, _)| (case.origin == Origin::Startup, case.made_up.len(), case.origin));
        let proves_more = usable.iter().filter(|(case, _)| case.origin != Origin::Startup).count();
        chosen.extend(usable.into_iter().take(proves_more.clamp(1, CASES_PER_SCRIPT)));
    }
    chosen
}

fn self_contained(skill: &Skill, case: &CaseResult) -> Option<String> {
    let run = case.runs.first().filter(|run| run.exit_code == Some(0) && !run.command.contains("[masked]"))?;
    let supplied = case.supplied.iter().map(|(file, content)| crate::cases::supply_line(skill, file, content));
    let steps =
        case.setup.iter().map(|step| (step.exit_code == Some(0)).then(|| format!("(\n{}\n) >/dev/null", step.command)));
    // A declared case is judged by its stdout and its files, and some commands report on stderr alone.
    let command = if case.output.is_none() && case.origin != Origin::Startup {
        format!("exec 2>&1\n{}", run.command)
    } else {
        run.command.clone()
    };
    let lines: Vec<_> = supplied.chain(steps).chain([Some(command)]).collect::<Option<_>>()?;
    Some(lines.join("\n"))
}

fn health_file(cases: &[(&CaseResult, String)]) -> String {
    let (mut out, mut ids) = (String::new(), BTreeSet::new());
    for (case, line) in cases {
        let stem = path::stem(case.script.as_deref().unwrap_or("case")).replace('_', "-");
        let id = std::iter::once(stem.clone())
            .chain((2..).map(|number| format!("{stem}-{number}")))
            .find(|id| ids.insert(id.clone()))
            .unwrap_or_default();
        say!(out, "\n[[case]]\nid = {}\nrun = {}", toml::Value::from(id), toml::Value::from(line.as_str()));
        let seconds = case.runs[0].seconds;
        if seconds > 5.0 {
            say!(out, "timeout = {}", (seconds * 3.0).ceil());
        }
    }
    if out.is_empty() {
        out
    } else {
        format!("# Cases that passed in a scan. Add a [case.expect] table to say what each output must hold.\n{out}")
    }
}

fn requirements(skill: &Skill, report: &SkillReport) -> String {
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

fn variables(skill: &Skill) -> String {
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
