//! Blocks that claim to be JSON, TOML or YAML, and that do not parse. One that is plainly abridged claims nothing.

use serde::de::IgnoredAny;

use crate::config::catalogue;
use crate::model::{Severity, digest};
use crate::parse::blocks::{self, CodeBlock};
use crate::parse::{pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::Document;

const RULE: &str = "broken-example";

/// Whether a document offers a block as something that works, and not as a mistake, an old way or a sketch.
pub fn is_claim(document: &Document, block: &CodeBlock) -> bool {
    let disowns = |words: &str| catalogue::rule(RULE).words("disowns").occur_in(words);
    let last_words = &block.lead_in[block.lead_in.ceil_char_boundary(block.lead_in.len().saturating_sub(160))..];
    !disowns(&document.path.replace(['_', '/'], " "))
        && !disowns(last_words)
        && !block.headings.iter().skip(1).any(|heading| disowns(heading))
}

/// The line in the block, and the parser's complaint.
type Flaw = (u32, String);

fn json(source: &str) -> Option<Flaw> {
    let error = serde_json::Deserializer::from_str(source).into_iter::<IgnoredAny>().find_map(Result::err)?;
    let bare = pattern!(r#""(?:[^"\\\n]|\\.)*""#).replace_all(source, "");
    let bare = pattern!(r"\b(true|false|null)\b|-?\b\d+(\.\d+)?([eE][+-]?\d+)?\b").replace_all(&bare, "");
    // Any other word or mark is a comment, a gap, a type or a placeholder; and a part of an object has no outer brackets.
    let is_whole = source.trim().starts_with(['{', '[']) && source.trim().ends_with(['}', ']']);
    if !is_whole || bare.contains(|c: char| !c.is_whitespace() && !"{}[]:,".contains(c)) || source.contains("...") {
        return None;
    }
    // Items of a list are often shown without its brackets.
    let is_items = serde_json::from_str::<IgnoredAny>(&format!("[{source}]")).is_ok();
    let complaint = error.to_string().split(" at line").next().unwrap_or_default().into();
    // Settings files take a last comma, a regular expression is rarely escaped for the page, and a sketch lists only keys.
    let is_lenient = pattern!(r#",\s*[}\]]|\\[^\\nrt"/u]|\{\s*"\w+",\s*"\w+"[,\s}]"#).is_match(source);
    (!is_items && !is_lenient).then_some((error.line() as u32, complaint))
}

fn is_template(source: &str) -> bool {
    pattern!(r"\.\.\.|…|\{[{%]|\$[{(]|<[^<>\n]+>|(?m)^\s*(//|[+@]|\$ )|\{\w+\}|\[[A-Z][\w ]+\]").is_match(source)
}

fn toml(source: &str) -> Option<Flaw> {
    let error = source.parse::<toml::Table>().err().filter(|_| !is_template(source))?;
    // Two ways to set a key are often shown in one block.
    let line = text::line_at(source, error.span()?.start);
    (!error.message().contains("duplicate")).then(|| (line, error.message().into()))
}

/// Blocks marked as YAML hold notes and alternatives as often as files, so only what no reading forgives is a flaw.
fn yaml(source: &str) -> Option<Flaw> {
    let is_unclosed = |value: &str| {
        value.starts_with('"') && !value[1..].contains('"') || value.starts_with('[') && !value.contains(']')
    };
    let is_suspect = source
        .lines()
        .any(|line| line.starts_with('\t') || line.split_once(": ").is_some_and(|(_, value)| is_unclosed(value)));
    let (line, complaint) =
        (is_suspect && !is_template(source)).then(|| crate::parse::frontmatter::yaml(source).err())??;
    pattern!("(?i)unclosed|quoted scalar|tab|flow sequence")
        .is_match(&complaint)
        .then(|| (line, complaint.replace("the YAML is invalid: ", "")))
}

fn flaw_of(language: &str, source: &str) -> Option<Flaw> {
    match language {
        "json" => json(source),
        "toml" => toml(source),
        "yaml" | "yml" => yaml(source),
        _ => None,
    }
}

/// Whether the text between two fence marks has a flaw. Nearly no document has one, and then none need be parsed.
fn is_suspect(text: &str) -> bool {
    let marks: Vec<_> = memchr::memmem::find_iter(text.as_bytes(), "```").collect();
    let mut pieces = marks.windows(2).filter_map(|pair| text[pair[0] + 3..pair[1]].split_once('\n'));
    pieces.any(|(info, source)| {
        info.len() > 2 && flaw_of(&info.trim_matches(['`', ' ', '\r']).to_lowercase(), source).is_some()
    })
}

pub fn check(context: &Context, out: &mut Findings) {
    for document in
        context.skill.documents.iter().filter(|document| is_suspect(&document.text) && !document.is_specimen())
    {
        for block in blocks::read(&document.text).0 {
            let flaw = flaw_of(&block.language, &block.source);
            let Some((line, complaint)) = flaw.filter(|_| is_claim(document, &block)) else { continue };
            let format = block.language.to_uppercase();
            let subject =
                format!("{format} block {}", digest([&document.path, block.headings.last().unwrap_or(&format)], 6));
            let message = format!("a block that is marked as {format} does not parse: {complaint}");
            out.add(RULE, &subject, (&document.path, block.line + line.max(1) - 1), message)
                .soften_if(true, Severity::Warning)
                .remedy("Correct it, or show with `...` that it is abridged.".to_owned());
        }
    }
}
