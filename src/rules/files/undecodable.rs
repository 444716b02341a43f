//! Text that does not decode. It is named with its line, and nothing is claimed about the lines that were misread.

use crate::parse::text::undecodable_line;
use crate::rules::Findings;
use crate::skill::Skill;

/// What stands for each byte that did not decode.
const MARK: char = char::REPLACEMENT_CHARACTER;

/// Runs after the rules, since it takes back what they made of such lines.
pub fn withdraw_and_name(skill: &Skill, out: &mut Findings) {
    let documents = skill.documents.iter().map(|document| (&document.path, &document.text));
    let scripts = skill.scripts.iter().map(|script| (&script.path, &script.source));
    for (file, text) in documents.chain(scripts).filter(|(_, text)| text.contains(MARK)) {
        let Some(first) = skill.read_bytes(file).and_then(undecodable_line) else { continue };
        let misread: Vec<u32> =
            text.lines().zip(1..).filter(|(line, _)| line.contains(MARK)).map(|(_, at)| at).collect();
        let mut is_named = false;
        out.0.retain(|draft| {
            let finding = &draft.finding;
            if finding.file != *file {
                return true;
            }
            let is_about_encoding = finding.rule == "bad-frontmatter" && finding.subject == "encoding";
            is_named |= is_about_encoding;
            is_about_encoding || !finding.subject.contains(MARK) && misread.binary_search(&finding.line).is_err()
        });
        if !is_named {
            let message = format!("`{file}` was not checked in full: line {first} holds bytes that are not UTF-8");
            out.add("not-read", file, (file, first), message).remedy("Save the file as UTF-8.".to_owned());
        }
    }
}
