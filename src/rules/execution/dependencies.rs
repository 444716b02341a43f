//! Imports that nothing declares, or that cannot be made as written, and manifests that cannot be read.

use crate::config::packages;
use crate::model::{Confidence, Severity};
use crate::parse::manifest::Requirement;
use crate::parse::script::Need;
use crate::parse::{path, pattern, text};
use crate::rules::{Context, Draft, Findings};
use crate::skill::{Script, Skill, Undeclared};

pub fn report_undeclared<'f>(import: &Undeclared, out: &'f mut Findings) -> &'f mut Draft {
    let Undeclared { module, package, script, line, .. } = import;
    out.add(
        "undeclared-dependency",
        module,
        (script, *line),
        format!("`{module}` is imported, but the skill does not list it as a requirement"),
    )
    .script(script)
    .remedy(package.as_ref().map(|package| {
        format!("Declare the package `{}` in the skill's requirements.txt or package.json.", package.name)
    }))
}

/// Node gives an ES module no `require`.
fn require_in_a_module(skill: &Skill, script: &Script, out: &mut Findings) {
    let Some(call) = pattern!(r#"(?m)^(?:const|let|var) [^=\n]+= *require\(['"]"#).find(&script.source) else { return };
    let nearest = || {
        let mut files = path::ancestors(&script.path).map(|folder| path::join(folder, "package.json"));
        files.find(|file| skill.files.get(file).is_some())
    };
    let why = match path::extension(&script.path) {
        "mjs" => Some("its name ends in `.mjs`".to_owned()),
        "js" => nearest()
            .filter(|file| skill.read_json(file).is_ok_and(|package| package["type"] == "module"))
            .map(|file| format!("`{file}` says `\"type\": \"module\"`")),
        _ => None,
    };
    // Bun and Deno have it everywhere, and a module can make its own.
    let has_it = script.source.contains("createRequire")
        || [&script.source, &skill.entry().text].iter().any(|text| pattern!(r"\b(bun|bunx|deno)\b").is_match(text));
    if let Some(why) = why.filter(|_| !has_it) {
        let message = format!("`{}` calls `require`, which an ES module lacks, and {why}", script.path);
        out.add("undefined-name", "require", (&script.path, text::line_at(&script.source, call.start())), message)
            .script(&script.path)
            .remedy("Use `import`, or rename the file to end in `.cjs`.".to_owned());
    }
}

/// The folder of the user's machine that a script adds to Python's search path, if it adds no other and no document names it.
fn private_search_path<'s>(skill: &Skill, script: &'s Script) -> Option<&'s str> {
    let added = pattern!(r"(?m)^\s*sys\.path\.(?:insert\(\d+,|append\()\s*(.*)\)").captures_iter(&script.source);
    let folder_in = |found: regex::Captures<'s>| {
        let given = found.get(1)?.as_str();
        let name = given.trim_start_matches("str(").trim_end_matches(')');
        let mut assignments = script.source.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(" = "));
        let fixed = pattern!(r#"^(?:[\w.]+\()*['"](~?/[^'"]+)['"]|home\(\) */ *['"](.+)['"]"#);
        let folder = fixed.captures(assignments.next().unwrap_or(given))?;
        Some(folder.get(1).or(folder.get(2))?.as_str())
    };
    let folders: Vec<_> = added.map(folder_in).collect::<Option<_>>()?;
    let is_told = |folder: &&str| {
        let mut names = folder.split(['/', '"', '\'']).filter(|name| !crate::parse::one_of(name, "scripts src lib"));
        let last = names.next_back().unwrap_or_default();
        skill.is_called(last) || skill.documents.iter().any(|document| document.text.contains(&format!("/{last}")))
    };
    folders.first().copied().filter(|_| !folders.iter().any(is_told))
}

fn is_unlisted(package: &Requirement) -> bool {
    !packages::get(package.ecosystem).lists(&package.name)
}

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let named = |path: &str| skill.references.iter().any(|reference| reference.resolved.file() == Some(path));
    let used = skill.scripts.iter().filter(|s| s.role == crate::skill::Role::Entry || s.is_live() && named(&s.path));
    for script in used {
        let needs = skill.needs(&[script]);
        // What was not read or not installed may declare it, or bring it along.
        let is_known = needs.broken_manifest.is_none() && !needs.gaps.iter().any(|gap| needs.meets(gap));
        for import in needs.undeclared.iter().filter(|import| import.need != Need::Optional && is_known) {
            let importer = skill.script(&import.script).filter(|_| import.package.is_none());
            if let Some(folder) = importer.and_then(|importer| private_search_path(skill, importer)) {
                let Undeclared { module, script, line, .. } = import;
                let folder = pattern!(r#"['"] */ *['"]"#).replace_all(folder, "/");
                let folder = if folder.starts_with(['/', '~']) { folder.into() } else { format!("~/{folder}") };
                let message =
                    format!("`{module}` is imported from `{folder}`, a folder that does not come with the skill");
                out.add("undeclared-dependency", module, (script, *line), message)
                    .script(script)
                    .soften_if(true, Severity::Warning)
                    .confidence(Confidence::Likely)
                    .remedy("Copy the module into the skill, or say in SKILL.md how to get that folder.".to_owned());
                continue;
            }
            // What is declared may bring it along, and an unknown name may be a module of the user's project.
            let unsure = import.package.is_none() || !needs.from_manifest.is_empty() || !needs.unavailable.is_empty();
            report_undeclared(import, out)
                .soften_if(
                    unsure || import.need == Need::Later || !script.documented && !named(&script.path),
                    Severity::Warning,
                )
                .confidence(match import.package {
                    None if skill.closure(script).iter().any(|code| code.source.contains("sys.path")) => {
                        Confidence::Doubtful
                    }
                    // Only an install shows what a package that we do not know brings along.
                    None if needs.packages.iter().chain(&skill.declarations().loose).any(is_unlisted) => {
                        Confidence::Doubtful
                    }
                    // A build brings its own tools.
                    _ if path::file_name(&import.script) == "setup.py" => Confidence::Doubtful,
                    _ if unsure => Confidence::Likely,
                    _ => Confidence::Sure,
                });
        }
        require_in_a_module(skill, script, out);
        if let Some((file, line, reason)) = needs.broken_manifest {
            out.add("bad-requirements", &file, (&file, line), format!("`{file}` cannot be read: {reason}"))
                .remedy("Correct that line, so that an installer can read the file.".to_owned());
        }
    }
}
