//! What works only where the skill is installed in one place, or run from its own folder.

use crate::parse::{path, pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::resolve::Base;

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let installed =
        skill.invocations.iter().filter(|call| call.resolved.base == Base::Installed && call.script.is_some());
    for call in installed.take(1) {
        let word = call.script_word(skill);
        let folder = word.text.strip_suffix(&call.resolved.rest).unwrap_or(&word.text);
        let at = (call.document(skill).path.as_str(), call.line_of(skill, word));
        out.add(
            "install-location",
            folder,
            at,
            format!("the command works only where the skill is installed at `{folder}`"),
        )
        .remedy(format!("Write `{}`.", call.resolved.rest));
    }
    let opened = pattern!(r#"(?:open|Path|readFileSync|read_csv)\(['"]([^'"\n]+)['"][,)]"#);
    for script in skill.entry_points().filter(|script| !script.source.contains("chdir")) {
        let mut bundled = opened.captures_iter(&script.source).filter_map(|found| found.get(1));
        if let Some(file) = bundled.find(|file| {
            file.as_str().contains('/') && skill.files.own().any(|own| own == path::join("", file.as_str()))
        }) {
            let message = format!("`{}` is opened relative to the current folder", file.as_str());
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
