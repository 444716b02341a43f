//! Documented commands, checked against the command line that each script really has.

mod in_prose;

use crate::config::catalogue;
use crate::config::toml_file::suggest;
use crate::model::{Confidence, Severity};
use crate::parse::interface::{Mismatch, Style};
use crate::parse::{path, text};
use crate::rules::{Context, Findings};
use crate::skill::{Invocation, Role, Skill};

/// What is wrong with a documented command. One that is shown as a mistake has nothing wrong with it.
pub fn mismatches(skill: &Skill, call: &Invocation) -> Option<Vec<Mismatch>> {
    let script = &skill.scripts[call.script?];
    let block = call.block(skill);
    let counter_example = catalogue::rule("flag-drift").words("counter_example");
    let before =
        &call.document(skill).text[text::line_around(&call.document(skill).text, block.start).start..block.start];
    let comment = call.step(skill).comment.trim_start_matches(['#', ' ']);
    let label = &comment[..comment.floor_char_boundary(12)];
    // Only the clause that ends in the colon is about the block: "Do not write this:", but not "If it fails, run:".
    let lead_in = if block.inline { "" } else { call.document(skill).lead_in(block.start) };
    let lead_in = lead_in.trim_end_matches(['*', ' ']).strip_suffix([':', '：']).unwrap_or_default();
    let clause = lead_in.rsplit(['.', ',', ';', '，', '。', '—']).next().unwrap_or_default();
    if call.is_sourced()
        || clause.split_whitespace().count() <= 5 && counter_example.occur_in(clause)
        || script.role == Role::Material
        || counter_example.occur_in(label)
        || counter_example.occur_in(before)
        || block.inline
            && catalogue::rule("flag-drift").words("not_yet").occur_in(call.document(skill).line_around(block.start))
    {
        return None;
    }
    let mut found = script.facts.interface.check(call.arguments(skill), call.is_whole(skill));
    // Inline code may go on in prose, or list alternatives.
    found.retain(|mismatch| !block.inline || !matches!(mismatch, Mismatch::Surplus { .. }));
    Some(found)
}

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    for call in &skill.invocations {
        let Some(script) = call.script.map(|index| &skill.scripts[index]) else { continue };
        let name = path::file_name(&script.path);
        let choose = |wrong: &str, known: &[String]| {
            (!known.is_empty()).then(|| suggest(wrong, known.iter().map(String::as_str)))
        };
        for mismatch in mismatches(skill, call).unwrap_or_default() {
            let (subject, message, remedy) = match &mismatch {
                Mismatch::UnknownFlag { flag, known } if script.facts.interface.style == Style::ByHand => (
                    flag.clone(),
                    format!("{name} never looks for the flag `{flag}`, so the flag has no effect"),
                    choose(flag, known),
                ),
                Mismatch::UnknownFlag { flag, known }
                    if script.facts.interface.long_flags_at_any_depth().contains(&&**flag) =>
                {
                    (
                        flag.clone(),
                        format!("{name} has the flag `{flag}`, but does not take it at this place in the command"),
                        choose(flag, known),
                    )
                }
                Mismatch::UnknownFlag { flag, known } => {
                    (flag.clone(), format!("{name} has no flag `{flag}`"), choose(flag, known))
                }
                Mismatch::UnknownSubcommand { word, known } => {
                    (word.clone(), format!("{name} has no subcommand `{word}`"), choose(word, known))
                }
                Mismatch::InvalidChoice { parameter, value, known } => (
                    format!("{parameter} {value}"),
                    format!("{name} does not take `{value}` for `{parameter}`"),
                    choose(value, known),
                ),
                Mismatch::InvalidType { parameter, value } => (
                    format!("{parameter} {value}"),
                    format!("{name} needs a number for `{parameter}`, not `{value}`"),
                    None,
                ),
                Mismatch::MissingValue { flag } => (flag.clone(), format!("{name} needs a value after `{flag}`"), None),
                Mismatch::MissingRequired { parameter } => {
                    (parameter.clone(), format!("{name} requires `{parameter}`, which the command leaves out"), None)
                }
                Mismatch::Surplus { word } if word == "\\" => (
                    word.clone(),
                    format!("a line of the command ends in two backslashes, so {name} gets one as an argument"),
                    Some("End the line with a single backslash.".into()),
                ),
                Mismatch::Surplus { word } => (
                    word.clone(),
                    format!("{name} takes no argument at the place where the command has `{word}`"),
                    None,
                ),
                Mismatch::ReadsNothing { word } => {
                    let message = match script.facts.acts {
                        true => format!("{name} reads no arguments, so `{word}` has no effect"),
                        false => format!("{name} has no command line: run with `{word}`, it does nothing"),
                    };
                    (
                        word.clone(),
                        message,
                        Some("Give the script a command line, or document how to import it.".into()),
                    )
                }
            };
            let renamed = match &mismatch {
                Mismatch::UnknownFlag { flag: word, known }
                | Mismatch::UnknownSubcommand { word, known }
                | Mismatch::InvalidChoice { value: word, known, .. } => {
                    text::nearest(word, known.iter().map(String::as_str)).map(|right| (word.as_str(), right))
                }
                _ => None,
            };
            let first = subject.split(' ').next().unwrap_or_default();
            let word =
                call.arguments(skill).iter().find(|word| word.text.contains(first)).unwrap_or(call.script_word(skill));
            // Documents often show only the flags under discussion.
            let may_be_abridged = matches!(mismatch, Mismatch::MissingRequired { .. });
            out.add("flag-drift", &subject, (&call.document(skill).path, call.line_of(skill, word)), message)
                .script(&script.path)
                .soften_if(
                    may_be_abridged || call.document > 0 && call.document(skill).is_specimen(),
                    Severity::Warning,
                )
                .confidence(if may_be_abridged { Confidence::Likely } else { Confidence::Sure })
                .remedy(remedy)
                .attempt(renamed.unwrap_or_default().0, renamed.map(|(_, right)| right));
        }
    }
    in_prose::check(skill, out);
}
