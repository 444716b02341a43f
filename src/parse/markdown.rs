//! What a Markdown document points to and tells its reader to run.

use std::ops::Range;
use std::sync::OnceLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::command::{self, Dialect, Step};
use super::mention::{self, Mention, Setting};
use super::toolchain::Language;
use super::{one_of, sections};

/// A fenced block or an inline span that holds shell.
#[derive(Debug)]
pub struct Block {
    /// Their offsets count from the start of the document.
    pub steps: Vec<Step>,
    pub inline: bool,
    pub start: usize,
}

#[derive(Debug, Default)]
pub struct Markdown {
    pub mentions: Vec<Mention>,
    pub blocks: Vec<Block>,
    /// Every code block of the parts that were parsed.
    fences: Vec<Fence>,
    /// The parts that name no path, with their code blocks once those are asked for.
    unparsed: Vec<(Range<usize>, OnceLock<Vec<Fence>>)>,
}

/// A code block, and whether it holds shell.
pub type Fence = (Range<usize>, bool);

const SHELLS: &str = "bash sh zsh";
/// Labels that authors give to the lines of any shell.
const TERMINALS: &str = "shell console terminal shell-session";
const POWERSHELL: &str = "powershell pwsh ps1 ps posh";
const CMD: &str = "cmd bat batch dos";

fn label(info: &str) -> String {
    info.split([' ', ',', '{']).next().unwrap_or_default().to_ascii_lowercase()
}

/// Whether the code of a fence with this info string is read: `Some(true)` as shell, `Some(false)` as a listing.
fn reading_of(info: &str) -> Option<bool> {
    // Most fences have one of these, and a document has many fences.
    if matches!(info, "python" | "json" | "typescript" | "javascript" | "yaml" | "markdown") {
        return None;
    }
    let label = label(info);
    let is_shell = [SHELLS, TERMINALS, POWERSHELL, CMD].iter().any(|labels| one_of(&label, labels));
    (is_shell || label.is_empty() || label == "text").then_some(is_shell)
}

fn dialect(info: &str, code: &str) -> Dialect {
    match label(info) {
        label if one_of(&label, SHELLS) => Dialect::Sh,
        label if one_of(&label, POWERSHELL) => Dialect::PowerShell,
        label if one_of(&label, CMD) => Dialect::Cmd,
        _ => Dialect::of_block(code),
    }
}

fn may_run_a_script(code: &str) -> bool {
    let ending = |dot: usize| code[dot + 1..].split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    memchr::memchr_iter(b'.', code.as_bytes()).any(|dot| Language::of_extension(ending(dot)).is_some())
        || super::pattern!(r"(?-u)python[0-9.]* -m |(scripts|bin)/|\bcd |git clone|go run ").is_match(code)
}

impl Markdown {
    /// Reads `text` from the byte `from` on.
    pub fn parse(text: &str, from: usize) -> Self {
        let mut this = Self::default();
        for section in sections::split(text, from, |info| reading_of(info).is_some()) {
            match section.may_name_paths {
                true => this.read(text, section.span),
                false => this.unparsed.push((section.span, OnceLock::new())),
            }
        }
        this
    }

    /// Reads all of a part in one go. `parse` must find the same.
    pub fn parse_whole(text: &str, part: Range<usize>) -> Self {
        let mut this = Self::default();
        this.read(text, part);
        this
    }

    fn read(&mut self, text: &str, part: Range<usize>) {
        let (mut heading, mut link_depth, mut in_fence, from) = (0..0, 0, false, part.start);
        for (event, span) in Parser::new_ext(&text[part], Options::empty()).into_offset_iter() {
            let span = span.start + from..span.end + from;
            match event {
                Event::Start(Tag::Heading { .. }) => heading = span,
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    link_depth += 1;
                    self.mentions.extend(mention::from_link(&dest_url, span, &heading));
                }
                Event::End(TagEnd::Link | TagEnd::Image) => link_depth -= 1,
                Event::Start(Tag::CodeBlock(kind)) => {
                    in_fence = true;
                    self.read_fence(text, span, &kind, &heading);
                }
                Event::End(TagEnd::CodeBlock) => in_fence = false,
                // The text of a link only labels its target.
                Event::Code(_) | Event::Text(_) if link_depth > 0 || in_fence => {}
                Event::Code(code) if !code.contains(['.', '/', ' ']) => {}
                Event::Code(_) => self.read_inline_code(text, span, &heading),
                Event::Text(_) => mention::find(text, span, Setting::Prose, &heading, &mut self.mentions),
                _ => {}
            }
        }
    }

    /// `text` is what it was parsed from.
    pub fn fence_at(&self, text: &str, offset: usize) -> Option<&Fence> {
        let unparsed = self.unparsed.iter().find(|(span, _)| span.contains(&offset));
        let fences = unparsed
            .map_or(&self.fences, |(span, fences)| fences.get_or_init(|| Self::parse_whole(text, span.clone()).fences));
        fences.get(fences.partition_point(|(span, _)| span.end <= offset)).filter(|(span, _)| span.contains(&offset))
    }

    fn read_fence(&mut self, text: &str, span: Range<usize>, kind: &CodeBlockKind, heading: &Range<usize>) {
        let (info, content) = match kind {
            CodeBlockKind::Indented => ("", span.clone()),
            CodeBlockKind::Fenced(info) => {
                let source = &text[span.clone()];
                let start = source.find('\n').map_or(source.len(), |at| at + 1);
                let end = source.trim_end().trim_end_matches(['`', '~']).len().max(start);
                (&**info, span.start + start..span.start + end)
            }
        };
        let reading = reading_of(info);
        self.fences.push((span.clone(), reading == Some(true)));
        if let Some(is_shell) = reading {
            let setting = if is_shell { Setting::Shell } else { Setting::Listing };
            mention::find(text, content.clone(), setting, heading, &mut self.mentions);
            self.read_shell(text, content, span.start, Some(info));
        }
    }

    fn read_inline_code(&mut self, text: &str, span: Range<usize>, heading: &Range<usize>) {
        let source = &text[span.clone()];
        let ticks = source.len() - source.trim_start_matches('`').len();
        let content = span.start + ticks..span.end - ticks;
        let spaced = text[content.clone()].trim().contains(' ');
        let setting = if spaced { Setting::Phrase } else { Setting::Code };
        mention::find(text, content.clone(), setting, heading, &mut self.mentions);
        if spaced {
            self.read_shell(text, content, span.start, None);
        }
    }

    /// `info` is that of the fence; inline code has none.
    fn read_shell(&mut self, text: &str, content: Range<usize>, start: usize, info: Option<&str>) {
        let source = &text[content.clone()];
        // Splitting allocates, and most blocks run no script at all.
        if !may_run_a_script(source) {
            return;
        }
        // In a quotation, or after a prompt, a line starts with `>`, which a shell would take for a redirection.
        let is_quoted = info.is_some() && text[super::text::line_around(text, start).start..start].contains('>');
        let is_marked = is_quoted || super::pattern!(r"(?m)^ *> (python[\d.]*|node|bash|sh|uv) ").is_match(source);
        let blank = |marks: &regex::Captures| " ".repeat(marks[0].len());
        let unquoted = is_marked.then(|| super::pattern!(r"(?m)^[ >]*>").replace_all(source, blank));
        let source = unquoted.as_deref().unwrap_or(source);
        let mut steps = command::steps_of_document(source, dialect(info.unwrap_or_default(), source));
        for step in &mut steps {
            step.offset += content.start;
        }
        self.blocks.push(Block { steps, inline: info.is_none(), start });
    }
}

/// The language and content of each fenced block.
pub fn fenced_blocks(text: &str) -> Vec<(String, String)> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(text) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                open = Some((info.split(' ').next().unwrap_or_default().to_lowercase(), String::new()));
            }
            (Event::Text(text), Some((_, content))) => *content += &text,
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

/// The text of each heading, and whether anything but headings stands in the document.
pub fn outline(text: &str) -> (Vec<String>, bool) {
    let (mut headings, mut open, mut has_body) = (Vec::new(), None, false);
    for event in Parser::new(text) {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { .. }), _) => open = Some(String::new()),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            (Event::Text(text) | Event::Code(text), Some(heading)) => *heading += &text,
            (Event::Text(_) | Event::Code(_), None) => has_body = true,
            _ => {}
        }
    }
    (headings, has_body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<String> {
        Markdown::parse(text, 0).mentions.into_iter().map(|mention| mention.path).collect()
    }

    #[test]
    fn paths_are_found_in_every_setting() {
        let text = "[a](refs/a%20b.md#top), `scripts/b.py`, see docs/c.md.\n\n参见references/d.md。\n\n```sh\ncat x/e.txt\n```";
        assert_eq!(paths(text), ["refs/a b.md", "scripts/b.py", "docs/c.md", "references/d.md", "x/e.txt"]);
    }

    #[test]
    fn look_alikes_are_not_paths() {
        assert!(paths("`kernel[grid](...args)` [docs/a.md](https://example.com/a.md) https://x.org/b/c.md").is_empty());
    }
}
