//! Scripts that the system refuses to start: no execute bit, or Windows line endings.

use crate::model::Severity;
use crate::parse::command::{Dialect, Launcher};
use crate::parse::path;
use crate::parse::script::Language;
use crate::rules::{Context, Findings, Repair};
use crate::skill::Script;

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    // Windows has no execute bit, and takes either line ending.
    let is_for_unix = |script: &Script| script.is_live() && !script.language.is_of_windows();
    for (index, script) in skill.scripts.iter().enumerate().filter(|(_, script)| is_for_unix(script)) {
        let mut direct = skill
            .invocations
            .iter()
            .filter(|call| call.script == Some(index) && call.launch.launcher == Launcher::Direct);
        // In a sentence or a table, `scripts/a.py --flag` only abbreviates the command.
        let direct = direct.find(|call| {
            let word = &call.script_word(skill).text;
            call.launch.start == call.launch.script
                && call.step(skill).dialect == Dialect::Sh
                && word.contains('/')
                && (!call.block(skill).inline || word.starts_with("./"))
        });
        let name = path::file_name(&script.path);
        let told_to_chmod = || {
            let mut lines = skill.documents.iter().flat_map(|document| document.text.lines());
            lines.any(|line| line.contains("chmod") && (line.contains(name) || line.contains('*')))
        };
        if let Some(call) =
            direct.filter(|_| skill.files.get(&script.path).is_some_and(|f| !f.is_executable(&skill.found.dir)))
            && !told_to_chmod()
        {
            let at = (call.document(skill).path.as_str(), call.line_of(skill, call.script_word(skill)));
            out.add(
                "not-executable",
                &script.path,
                at,
                format!("`{}` is run directly, but is not executable", script.path),
            )
            .script(&script.path)
            .soften_if(call.document > 0, Severity::Warning)
            .repair(script.source.starts_with("#!").then(|| Repair::MakeExecutable(script.path.clone())));
        }
        if script.has_crlf && (script.language == Language::Shell || direct.is_some()) {
            out.add(
                "crlf-script",
                &script.path,
                (&script.path, 1),
                format!("`{}` has Windows (CRLF) line endings", script.path),
            )
            .script(&script.path)
            .repair(Repair::UnixLineEndings);
        }
    }
}
