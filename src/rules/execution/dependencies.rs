//! Imports that nothing declares, and manifests that cannot be read.

use crate::model::Severity;
use crate::parse::script::Need;
use crate::rules::{Context, Draft, Findings};
use crate::skill::Undeclared;

pub fn report_undeclared<'f>(import: &Undeclared, out: &'f mut Findings) -> &'f mut Draft {
    let Undeclared { module, package, script, line, .. } = import;
    out.add("undeclared-dependency", module, (script, *line), format!("`{module}` is imported, but declared nowhere"))
        .script(script)
        .remedy(package.as_ref().map(|package| format!("Declare the package `{}`.", package.name)))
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
            // What is declared may bring it along, and an unknown name may be a module of the user's project.
            let unsure = import.package.is_none() || !needs.from_manifest.is_empty() || !needs.unavailable.is_empty();
            report_undeclared(import, out).soften_if(
                unsure || import.need == Need::Later || !script.documented && !named(&script.path),
                Severity::Warning,
            );
        }
        if let Some((file, line, reason)) = needs.broken_manifest {
            out.add("bad-requirements", &file, (&file, line), format!("`{file}` cannot be read: {reason}"));
        }
    }
}
