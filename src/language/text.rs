//! Cuts text into the parts that have an entry each: cells, sentences and clauses.

use console::measure_text_width;

use crate::parse::pattern;

/// What joins clauses, and its form beside Chinese.
pub const JOINTS: [(&str, &str); 8] =
    [("; ", "；"), (": ", "："), (", ", "，"), (" (", " ("), (" [", " ["), (" → ", " → "), (")", ")"), ("]", "]")];

/// Each part with the mark that follows it. What stands in backticks is never cut.
pub fn cut<'a>(text: &'a str, marks: &[&'static str]) -> Vec<(&'a str, &'static str)> {
    let (mut parts, mut start, mut is_quoted) = (Vec::new(), 0, false);
    for (at, c) in text.char_indices() {
        is_quoted ^= c == '`' && (is_quoted || text[at + 1..].contains('`'));
        if let Some(mark) = marks.iter().find(|mark| !is_quoted && at >= start && text[at..].starts_with(**mark)) {
            parts.push((&text[start..at], *mark));
            start = at + mark.len();
        }
    }
    parts.push((&text[start..], ""));
    parts
}

pub fn sentences(text: &str) -> Vec<(&str, &'static str)> {
    cut(text, &[". ", "\n"])
}

/// A sentence without the marks around it, and those marks.
pub fn bare(sentence: &str) -> (&str, &str, &str) {
    let core = sentence.trim_start_matches([' ', ',', ';', ':']);
    let trimmed = core.trim_end_matches([' ', ',', ';', ':', '.', '?']);
    (&sentence[..sentence.len() - core.len()], trimmed, &core[trimmed.len()..])
}

/// Styles, line ends, the gaps between columns, and Markdown's marks.
pub fn layout() -> &'static regex::Regex {
    pattern!(r"(?m)\x1b\[[0-9;]*m|\n|  +|\*\*|── | ?\| ?|^(?:#+|-) ")
}

/// Applies `translate` to each cell. A cell before a gap keeps its width where it can.
pub fn laid_out(text: &str, translate: impl Fn(&str) -> Option<String>) -> String {
    let (mut out, mut start) = (String::new(), 0);
    let marks = layout().find_iter(text).map(|mark| mark.range());
    for mark in marks.chain(std::iter::once(text.len()..text.len())) {
        let (cell, gap) = (&text[start..mark.start], &text[mark.clone()]);
        match translate(cell) {
            Some(new) if gap.starts_with("  ") => {
                let room = (measure_text_width(cell) + gap.len()).saturating_sub(measure_text_width(&new));
                out.extend([new, " ".repeat(room.max(2))]);
            }
            new => out.extend([new.as_deref().unwrap_or(cell), gap]),
        }
        start = mark.end;
    }
    out
}
