//! Cuts a Markdown document at its headings, so that the parts which name no path need not be parsed. Most do not, and
//! parsing is the largest cost of a static scan.
//!
//! A cut is made only where it cannot change how either side parses. At the first doubt, the rest stays in one piece.

use std::ops::Range;

use super::{mention, pattern};

pub struct Section {
    pub span: Range<usize>,
    /// False only where it can hold no path and no command that runs a script.
    pub may_name_paths: bool,
}

struct Fence<'a> {
    indent: &'a str,
    mark: &'a str,
    /// Where its code starts, if nothing in that is read.
    unread_from: Option<usize>,
}

/// The indent of a line, its run of three or more backticks or tildes, and what follows.
fn fence_line(line: &str) -> Option<(&str, &str, &str)> {
    let rest = line.trim_start_matches([' ', '\t']);
    let first = *rest.as_bytes().first().filter(|first| matches!(first, b'`' | b'~'))?;
    let (mark, info) = rest.split_at(rest.bytes().take_while(|byte| *byte == first).count());
    (mark.len() >= 3).then(|| (&line[..line.len() - rest.len()], mark, info))
}

fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' ' | b'\n'))
}

/// A line without the marks of the lists and quotes that it is in.
fn in_first_block(line: &str) -> &[u8] {
    let is_mark = |byte: &u8| matches!(byte, b'0'..=b'9' | b' ' | b'\t' | b'-' | b'+' | b'*' | b'.' | b')' | b'>');
    &line.as_bytes()[line.bytes().take_while(is_mark).count()..]
}

fn may_name_paths(text: &str) -> bool {
    let ending = |dot: usize| &text[dot + 1..][..text[dot + 1..].bytes().take_while(u8::is_ascii_alphanumeric).count()];
    let is_local = |link: usize| !["http://", "https://", "#"].iter().any(|start| text[link + 2..].starts_with(start));
    let mut endings = memchr::memchr_iter(b'.', text.as_bytes()).map(ending).filter(|ending| !ending.is_empty());
    endings.any(mention::is_file_extension)
        || pattern!(r"\]\(| -m |scripts/|bin/|cd |git clone|go run |\.cts")
            .find_iter(text)
            .any(|found| found.as_str() != "](" || is_local(found.start()))
}

/// Neighbours that are both parsed stay one section, since each start of the parser costs.
fn add(sections: &mut Vec<Section>, span: Range<usize>, may_name_paths: bool) {
    match sections.last_mut().filter(|last| last.may_name_paths && may_name_paths) {
        Some(last) => last.span.end = span.end,
        None => sections.push(Section { span, may_name_paths }),
    }
}

/// `is_read` says of a fence's language whether its code is searched for paths.
pub fn split(text: &str, from: usize, is_read: fn(&str) -> bool) -> Vec<Section> {
    let (mut sections, mut start, mut searched, mut is_wanted) = (Vec::new(), from, from, false);
    let (mut fence, mut after_blank, mut in_html, mut at) = (None::<Fence>, true, false, from);
    // A link's definition counts anywhere in its document, and these control characters end lines or pass for spaces.
    let is_sure = !pattern!(r"\]:|[\r\x0b\x0c]").is_match(&text[from..]);
    for end in memchr::memchr_iter(b'\n', &text.as_bytes()[from..]).map(|end| from + end + 1).take_while(|_| is_sure) {
        let (line, line_start) = (&text[at..end], at);
        match (&fence, fence_line(line)) {
            (Some(open), Some((indent, mark, info)))
                if indent == open.indent && mark.starts_with(open.mark) && is_blank(info) =>
            {
                if let Some(code) = open.unread_from {
                    (is_wanted, searched) = (is_wanted || may_name_paths(&text[searched..code]), end);
                }
                fence = None;
            }
            (Some(open), Some((_, mark, info)))
                if !open.indent.is_empty() || mark.starts_with(open.mark) && info.trim().is_empty() =>
            {
                break;
            }
            // Whether an indented fence is still open depends on the list around it.
            (Some(open), _) if !line.starts_with(open.indent) && !is_blank(line) => break,
            (Some(_), _) => {}
            (None, Some((_, mark, info))) if in_html || mark.starts_with('`') && info.contains('`') => break,
            (None, Some((indent, mark, info))) => {
                let is_unread = indent.is_empty() && !info.contains(['\\', '&']) && !is_read(info.trim());
                fence = Some(Fence { indent, mark, unread_from: is_unread.then_some(end) });
            }
            (None, None)
                if after_blank
                    && line.starts_with('#')
                    && line.trim_start_matches('#').starts_with(' ')
                    && !line.starts_with("#######") =>
            {
                add(&mut sections, start..line_start, is_wanted || may_name_paths(&text[searched..line_start]));
                (start, searched, is_wanted) = (line_start, line_start, false);
            }
            // A fence that opens on the line of a list's mark would have its end taken for a start.
            (None, None) if matches!(in_first_block(line), [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..]) => break,
            // These blocks of HTML go on over blank lines and headings.
            (None, None)
                if in_first_block(line).starts_with(b"<")
                    && pattern!(r"(?i)<(!|\?|pre|script|style|textarea)").is_match(line) =>
            {
                break;
            }
            (None, None) => in_html = line.trim_start().starts_with('<') || in_html && !is_blank(line),
        }
        (after_blank, at) = (is_blank(line), end);
    }
    add(&mut sections, start..text.len(), is_wanted || !is_sure || may_name_paths(&text[searched..]));
    sections
}
