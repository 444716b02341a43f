//! Blocks that do not hold what their author meant: a fence that ends early, and a substitution that quotes turn off.

use crate::model::{Confidence, Severity};
use crate::parse::{one_of, path, pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::Document;

pub fn check(context: &Context, out: &mut Findings) {
    for (index, document) in context.skill.documents.iter().enumerate() {
        nested_fence(document, index == 0, out);
        quoted_substitution(document, out);
    }
}

/// The offset, the mark and the info string of each line that starts with a fence's mark.
fn marks(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let starts = memchr::memmem::find_iter(text.as_bytes(), "```");
    starts.filter_map(|at| {
        let line = text::line_around(text, at);
        let (rest, indent) = (&text[at..line.end], &text[line.start..at]);
        let info = rest.trim_start_matches('`');
        let is_mark = indent.trim_start().is_empty() && !info.contains('`');
        is_mark.then(|| (at, &text[line.start..line.end - info.len()], info.trim()))
    })
}

/// An inner block's closing fence closes the outer one. The outer one's then opens a block, which takes the text after it.
fn nested_fence(document: &Document, is_entry: bool, out: &mut Findings) {
    let (text, length) = (&document.text, |mark: &str| mark.trim_start().len());
    let (mut open, mut inner, mut cut) = (None::<(usize, &str)>, None, None);
    for (at, mark, info) in marks(text) {
        match open {
            None => open = Some((at, mark)),
            Some((_, outer))
                if length(mark) < length(outer) || mark.len() - length(mark) > outer.len() - length(outer) + 3 => {}
            Some((start, _)) if !info.is_empty() => inner = inner.or(Some((start, at))),
            Some(_) => (open, cut) = (None, cut.or(inner.take())),
        }
    }
    let Some((start, at)) = cut else { return };
    let swallows = open.is_some_and(|(at, _)| text[at..].contains("\n#"));
    let heading = text[..start].lines().rfind(|line| line.starts_with('#')).unwrap_or_default();
    let rest = if swallows { ", and the end of the document reads as code" } else { "" };
    let message = format!(
        "the code block that opens at line {} contains another code block, so it ends too early{rest}",
        document.line_at(start)
    );
    let subject = format!("{} {}", document.path, heading.trim_start_matches(['#', ' ']));
    out.add("nested-fence", subject.trim_end(), (&document.path, document.line_at(at)), message)
        .soften_if(!swallows || !is_entry, Severity::Note);
}

fn quoted_substitution(document: &Document, out: &mut Findings) {
    let text = &document.text;
    for at in memchr::memmem::find_iter(text.as_bytes(), "<<").take(200) {
        let Some(opening) = pattern!(r#"\A<<-? ?['"](\w+)['"]"#).captures(&text[at..]) else { continue };
        let line = text::line_around(text, at);
        let body =
            text[line.end..].lines().take(400).take_while(|line| line.trim() != &opening[1] && !line.contains("```"));
        let (command, mut body) = (&text[line.clone()], body.zip(document.line_at(at)..));
        // A shell that reads the text later makes the substitution itself.
        let is_for_a_shell = command.split([' ', '"', '\'', '|', '(']).any(|word| {
            one_of(path::file_name(word), "sh bash zsh ssh sudo su docker kubectl sbatch crontab at tee")
                || word.starts_with('>')
        });
        let wanted = pattern!(r"^\s*(\$\((?:cat|git|head|tail) [^()]*\))\s*$");
        let found = body.find_map(|(line, number)| Some((wanted.captures(line)?.get(1)?.as_str(), number)));
        let is_shell = || document.fence_at(at).is_some_and(|(_, is_shell)| *is_shell);
        if let Some((substitution, number)) = found.filter(|_| !is_for_a_shell && is_shell()) {
            let message = format!(
                "`{substitution}` is not run, but passed on as plain text, since the here-document's `{}` is in quotes",
                &opening[1]
            );
            out.add("broken-example", substitution, (&document.path, number), message)
                .confidence(Confidence::Likely)
                .soften_if(true, Severity::Warning)
                .remedy(format!("Write `<<{}` without the quotes.", &opening[1]));
        }
    }
}
