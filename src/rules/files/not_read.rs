//! What lies past one of the scanner's limits, or may not be read. It costs no points, and says what was not checked.

use crate::rules::{Context, Findings};

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let scripts = skill.scripts.iter().filter(|script| script.facts.is_past_limits);
    let scripts = scripts.map(|script| (script.path.as_str(), "it is larger than 512 KiB, or nested over 2,000 deep"));
    let folders = skill
        .files
        .closed
        .iter()
        .filter(|folder| !folder.is_empty())
        .map(|folder| (folder.as_str(), "the folder cannot be listed"));
    let documents = skill.passed_over.iter().map(|(file, reason)| (file.as_str(), reason.as_str()));
    for (file, reason) in documents.chain(scripts).chain(folders) {
        out.add("not-read", file, (file, 1), format!("`{file}` was not checked in full: {reason}"));
    }
}
