//! Finds the words of a document that look like paths of files.

use std::ops::Range;

use super::toolchain::Language;
use super::{one_of, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Link,
    /// Inline code that is one word.
    Code,
    /// Inline code of several words, such as a command.
    Phrase,
    Prose,
    /// A fenced block of shell.
    Shell,
    /// A fenced block with no language: a tree, sample output or commands.
    Listing,
}

#[derive(Debug, Clone)]
pub struct Mention {
    pub path: String,
    pub span: Range<usize>,
    pub setting: Setting,
    /// The heading that it stands under.
    pub heading: Range<usize>,
}

/// Whether a name ends as the name of a file does, and not as a host name or a member access.
pub fn has_file_extension(name: &str) -> bool {
    is_file_extension(path::extension(name))
}

pub fn is_file_extension(ending: &str) -> bool {
    matches!(
        ending,
        "md" | "mdx"
            | "txt"
            | "rst"
            | "tsx"
            | "jsx"
            | "json"
            | "jsonl"
            | "yaml"
            | "yml"
            | "toml"
            | "xml"
            | "csv"
            | "tsv"
            | "html"
            | "css"
            | "svg"
            | "png"
            | "jpg"
            | "jpeg"
            | "gif"
            | "webp"
            | "pdf"
            | "docx"
            | "xlsx"
            | "pptx"
            | "tex"
            | "sty"
            | "bib"
            | "sql"
            | "ipynb"
            | "j2"
            | "tmpl"
            | "template"
            | "tpl"
            | "h"
            | "cu"
            | "conf"
            | "ini"
            | "cfg"
            | "tf"
            | "mmd"
            | "dot"
            | "log"
            | "patch"
            | "MD"
    ) || Language::of_extension(ending).is_some()
}

pub fn from_link(target: &str, span: Range<usize>, heading: &Range<usize>) -> Option<Mention> {
    if target.starts_with("https:") {
        return None;
    }
    let target = target.split(['#', '?']).next().unwrap_or_default();
    let target = target.split_once(".md:").map_or(target, |(name, _)| &target[..name.len() + 3]);
    let first = target.split('/').next().unwrap_or_default();
    let web = target.contains([':', '@']) || first.starts_with("www.") || one_of(path::extension(first), "com org io");
    let names_something = has_file_extension(target) || target.contains('/');
    (names_something && !web && !target.starts_with('/')).then(|| Mention {
        path: percent_encoding::percent_decode_str(target).decode_utf8_lossy().into_owned(),
        span,
        setting: Setting::Link,
        heading: heading.clone(),
    })
}

/// Collects the paths in `text[span]`.
pub fn find(text: &str, span: Range<usize>, setting: Setting, heading: &Range<usize>, found: &mut Vec<Mention>) {
    let source = &text[span.clone()];
    let mut done = 0;
    for dot in memchr::memchr_iter(b'.', source.as_bytes()) {
        let ending = source[dot + 1..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        let end = dot + 1 + ending;
        if dot < done || ending == 0 || continues_name(&source[end..]) {
            continue;
        }
        let start = done + word_start(&source[done..dot]);
        done = end;
        let word = &source[start..end];
        if !has_file_extension(word) || word.contains("//") {
            continue;
        }
        let start = if setting == Setting::Prose { start + chinese_lead_in(word) } else { start };
        let word = &source[start..end];
        // Markdown splits text at `<`, `*` and `_`, so a piece may start in the middle of a path.
        let cut = start == 0 && setting == Setting::Prose && text[..span.start].ends_with(['>', '_', '/', ']', '*']);
        if (word.contains('/') || setting == Setting::Code) && (!cut || text[..span.start].ends_with("**")) {
            let span = span.start + start..span.start + end;
            found.push(Mention { path: word.trim_start_matches('@').into(), span, setting, heading: heading.clone() });
        }
    }
}

fn continues_name(rest: &str) -> bool {
    match rest.as_bytes() {
        [b'.' | b'-', next, ..] => next.is_ascii_alphanumeric() || b"<{$".contains(next),
        [b'/' | b'_' | b'*', ..] => !rest.starts_with("**"),
        _ => false,
    }
}

fn word_start(before: &str) -> usize {
    let mut inside = None;
    for (at, c) in before.char_indices().rev() {
        match (c, inside) {
            ('\n', _) => return at + 1,
            (_, Some(open)) => inside = (c != open).then_some(open),
            ('>', _) if before[..at].contains('<') => inside = Some('<'),
            ('}', _) => inside = Some('{'),
            (']', _) => inside = Some('['),
            (')', _) if before[at + 1..].starts_with('/') => inside = Some('('),
            ('"', _) if before[at + 1..].starts_with('/') && before[..at].ends_with(is_name_end) => {}
            _ if c.is_alphanumeric() || "_-./$~@*+{%\\…".contains(c) => {}
            _ => return at + c.len_utf8(),
        }
    }
    0
}

fn is_name_end(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '}'
}

/// Chinese prose puts no space before a path: the length of the words that precede one.
fn chinese_lead_in(word: &str) -> usize {
    let first = word.split('/').next().unwrap_or_default();
    let lead = first.trim_end_matches(|c: char| c.is_ascii()).len();
    if lead < first.len() && !first.contains(['<', '{']) { lead } else { 0 }
}
