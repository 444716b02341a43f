//! Scripts that are empty, and those that a script loads or starts from its own folder and that are not there.

use super::RULE;
use crate::model::{Confidence, Severity};
use crate::parse::script::Need;
use crate::parse::{neighbours, path, text};
use crate::rules::Findings;
use crate::skill::resolve::exists_around;
use crate::skill::{Role, Script, Skill};

fn is_empty(script: &Script) -> bool {
    script.source.lines().all(|line| line.trim().is_empty() || line.starts_with("#!"))
}

pub fn check(skill: &Skill, out: &mut Findings) {
    for script in skill.scripts.iter().filter(|script| script.is_live()) {
        if script.role == Role::Entry && script.documented && is_empty(script) {
            out.add(
                RULE,
                &script.path,
                (&script.path, 1),
                format!("`{}` is run by a command, but is empty", script.path),
            )
            .script(&script.path)
            .remedy("Restore its content, or remove the command.".to_owned());
        }
        let required = script.facts.imports.iter().filter(|import| {
            let has_ending = crate::parse::one_of(path::extension(&import.module), "js mjs cjs ts");
            script.language.is_node() && import.module.starts_with("./") && has_ending && import.need != Need::Optional
        });
        let required = required.filter(|import| skill.imported(script, import).is_empty());
        let named = required.map(|import| (import.module.clone(), import.line));
        for (written, line) in named.chain(neighbours::of(&script.source)) {
            let file = path::join(path::parent(&script.path), &written);
            // What a build makes is rightly absent.
            let is_built = file.split('/').any(|part| crate::parse::one_of(part, "dist build node_modules venv .venv"));
            if is_built || skill.found.dir.join(&file).exists() || exists_around(skill, &file) {
                continue;
            }
            let message = format!("`{}` loads or starts `{file}`, which is not in the skill", script.path);
            let right = text::nearest(&file, skill.files.own().filter(|own| *own != script.path));
            let beside = right.filter(|right| path::parent(right) == path::parent(&file));
            out.add(RULE, &file, (&script.path, line), message)
                .attempt(path::file_name(&file), beside.map(path::file_name))
                .script(&script.path)
                .confidence(Confidence::Likely)
                .soften_if(!script.documented, Severity::Warning)
                .suggest(right);
        }
    }
}
