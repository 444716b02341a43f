//! Code that cannot start, or that crashes when a certain line is reached.

use crate::config::catalogue;
use crate::model::Severity;
use crate::parse::manifest::admits_python;
use crate::parse::pattern;
use crate::parse::script::Language;
use crate::process;
use crate::rules::{Context, Findings};
use crate::skill::{Script, Skill};

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    for script in skill.scripts.iter().filter(|script| script.is_live()) {
        let (file, unused) = (script.path.as_str(), !script.documented && script.role != crate::skill::Role::Entry);
        let error = script.facts.syntax_error.as_ref().and_then(|error| match script.language {
            Language::Shell => process::shell_syntax_error(&script.source),
            _ => Some((error.line, error.message.clone())),
        });
        if let Some((line, reason)) = error {
            out.add("syntax-error", file, (file, line), format!("`{file}` does not parse: {reason}"))
                .script(file)
                .soften_if(unused, Severity::Warning);
        }
        for name in &script.facts.undefined {
            // A file that nothing imports or runs may be loaded with `exec`, into a scope that has the name.
            let is_loaded =
                unused && skill.scripts.iter().any(|other| pattern!(r"\bexec\(|init_globals").is_match(&other.source));
            out.add("undefined-name", &name.subject, (file, name.line), name.message.clone())
                .script(file)
                .soften_if(unused, Severity::Warning)
                .soften_if(is_loaded, Severity::Note);
        }
        python_version(skill, script, out);
    }
}

fn python_version(skill: &Skill, script: &Script, out: &mut Findings) {
    let Some(((major, minor), problem)) = &script.facts.needs_python else { return };
    let (file, needs) = (script.path.as_str(), format!("`{}` needs Python {major}.{minor}", script.path));
    let in_manifest = skill.needs(&[script]).python;
    let draft = match in_manifest.clone().or_else(|| skill.declarations().stated_python()) {
        Some(range) if admits_python(&range, (*major, minor - 1)) => out
            .add("syntax-error", file, (file, problem.line), format!("{needs}, but the skill declares `{range}`"))
            .soften_if(in_manifest.is_none(), Severity::Warning),
        None if usize::from(*minor) > catalogue::rule("newer-python").limit("common") => {
            out.add("newer-python", file, (file, problem.line), format!("{needs}, and the skill does not say so"))
        }
        _ => return,
    };
    draft.script(file).remedy(format!("Declare `>={major}.{minor}`, or rewrite the line. {}.", problem.message));
}
