//! What works only where the skill is installed in one place, or run from its own folder.

use crate::parse::script::Language;
use crate::parse::{path, pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::resolve::Base;
use crate::skill::{Invocation, Kind};

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let installed =
        skill.invocations.iter().filter(|call| call.resolved.base == Base::Installed && call.script.is_some());
    // A project's skill is installed by being committed, so the path from the project's root is sure to be right.
    let is_committed_there = |call: &&Invocation| {
        let folder = call.script_word(skill).text.strip_suffix(&call.resolved.rest).unwrap_or_default();
        skill.found.place.boundary.join(folder.trim_start_matches("./")) == skill.found.dir && !folder.starts_with('/')
    };
    // One finding stands for all the commands, and each of them needs its repair.
    let mut first = None;
    for call in installed.filter(|call| !is_committed_there(call)) {
        let word = call.script_word(skill);
        let folder = *first.get_or_insert(word.text.strip_suffix(&call.resolved.rest).unwrap_or(&word.text));
        let at = (call.document(skill).path.as_str(), call.line_of(skill, word));
        out.add(
            "install-location",
            folder,
            at,
            format!("the command works only where the skill is installed at `{folder}`"),
        )
        .remedy(format!("Write `{}`.", call.resolved.rest))
        .attempt(&word.text, Some(&call.resolved.rest));
    }
    let in_code = pattern!(r#"(?:open|Path|readFileSync|read_csv)\(['"]([^'"\n]+)['"][,)]"#);
    let in_shell = pattern!(
        r#"(?m)^[^#\n]*?(?:(?-u:\b)(?:cat|source|bash|sh|python3?|node|cp|jq|grep|head|tail)(?-u:\b)[^#\n]*? |<|^\. ) *['"]?([\w.-]+/[\w./-]+)"#
    );
    let moves = pattern!(r"chdir|(?m)(^\s*|[;&] *)(cd|pushd) ");
    let folders = skill.files.iter().filter(|file| file.kind == Kind::Folder && !file.path.contains('/'));
    let names_a_folder = |source: &str| folders.clone().any(|folder| source.contains(&format!("{}/", folder.path)));
    for script in skill.entry_points().filter(|it| names_a_folder(&it.source) && !moves.is_match(&it.source)) {
        let is_shell = script.language == Language::Shell;
        let opened = if is_shell { in_shell } else { in_code }.captures_iter(&script.source);
        let is_shown = |line: &str| is_shell && pattern!(r"(?i)\b(echo|printf|usage)\b").is_match(line);
        let opened = opened.filter(|found| !is_shown(&found[0]));
        let mut bundled = opened.filter_map(|found| found.get(1)).filter(|file| file.as_str() != script.path);
        if let Some(file) = bundled.find(|file| {
            file.as_str().contains('/') && skill.files.own().any(|own| own == path::join("", file.as_str()))
        }) {
            let message = format!(
                "`{}` is opened relative to the current folder, so it is found only when the script is run from the skill's folder",
                file.as_str()
            );
            out.add(
                "working-folder",
                file.as_str(),
                (&script.path, text::line_at(&script.source, file.start())),
                message,
            )
            .script(&script.path);
        }
    }
}
