//! Finds a structure at any depth of one piece of output.

use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink, Selector};
use serde_json::Value;

use super::{code, picture};
use crate::config::profile::Structure;
use crate::parse::{markdown, pattern};

/// `None` where the piece holds nothing of the kind; an error where it does and that is flawed.
pub fn find(wanted: Structure, name: &str, bytes: &[u8]) -> Option<Result<(), String>> {
    let text = String::from_utf8_lossy(bytes);
    let in_any_layer = |check: fn(&str) -> Option<Result<(), String>>| {
        layers(&text).iter().filter_map(|layer| check(layer)).reduce(Result::or)
    };
    match wanted {
        Structure::Json => json_values(&text).next().map(|_| Ok(())),
        Structure::Code => code::check(name, &text),
        Structure::Image => picture::raster(bytes).or_else(|| in_any_layer(picture::svg)),
        Structure::Svg => in_any_layer(picture::svg),
        Structure::Html => in_any_layer(html),
        Structure::Mermaid => in_any_layer(mermaid),
        Structure::Markdown => in_any_layer(report),
    }
}

pub fn selects(text: &str, selector: &str) -> bool {
    let Ok(selector) = Selector::parse(selector) else { return false };
    layers(text).iter().any(|layer| layer.contains('<') && page(layer).0.select(&selector).next().is_some())
}

/// The page up to where its elements nest too deep, and whether that is all of it. Parsing takes time with the square of
/// the depth.
fn page(mut text: &str) -> (Html, bool) {
    const MAX_DEPTH: usize = 1000;
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut is_too_deep = false;
    while !text.is_empty() && !is_too_deep {
        let (piece, rest) = text.split_at(text.floor_char_boundary(1024));
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        is_too_deep = page.tree.nodes().next_back().is_some_and(|newest| newest.ancestors().nth(MAX_DEPTH).is_some());
        text = rest;
    }
    (parser.finish(), text.is_empty())
}

pub fn is_too_deep(text: &str) -> bool {
    layers(text).iter().any(|layer| layer.contains('<') && !page(layer).1)
}

/// The text, its fenced blocks, and the strings inside its JSON.
fn layers(text: &str) -> Vec<String> {
    let mut layers: Vec<_> = markdown::fenced_blocks(text).into_iter().map(|(_, content)| content).collect();
    let mut values: Vec<_> = json_values(text).take(8).collect();
    while let Some(value) = values.pop() {
        match value {
            Value::String(inner) if inner.contains(['<', '\n']) => layers.push(inner),
            Value::Array(items) => values.extend(items),
            Value::Object(fields) => values.extend(fields.into_values()),
            _ => {}
        }
    }
    layers.push(text.into());
    layers
}

/// The objects and arrays that end a line and start one, or follow a label. Parts of a broken document do not count.
fn json_values(text: &str) -> impl Iterator<Item = Value> {
    let mut done = 0;
    pattern!(r#"(?m)^[^"\n{]*?[\[{]|\] +[^"\n{\[]*\["#).find_iter(text).filter_map(move |opening| {
        let start = Some(opening.end() - 1).filter(|start| *start >= done)?;
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        match stream.next()? {
            Ok(value) => {
                done = start + stream.byte_offset();
                text[done..]
                    .lines()
                    .next()
                    .is_none_or(|rest| rest.trim().is_empty() || rest.starts_with(['<', '`']))
                    .then_some(value)
            }
            Err(error) => {
                let read: usize =
                    text[start..].split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
                done = if error.is_eof() { text.len() } else { start + read };
                None
            }
        }
    })
}

fn html(text: &str) -> Option<Result<(), String>> {
    pattern!(r"(?i)<(html|body|div|p|h[1-6]|table|section|main|ul|article)[\s>]").find(text)?;
    let (page, shown) = (page(text).0, Selector::parse("body *, script").ok()?);
    let has_content = page.select(&shown).any(|element| {
        ["img", "svg", "canvas", "script", "input"].contains(&element.value().name())
            || element.text().any(|text| !text.trim().is_empty())
    });
    Some(has_content.then_some(()).ok_or("the page shows nothing".into()))
}

fn mermaid(text: &str) -> Option<Result<(), String>> {
    let header = pattern!(
        r"(?m)(?:^|>)[ \t]*((?:graph|flowchart) +(?:TB|TD|BT|LR|RL)|(?:sequence|class|state|er|requirement)Diagram(?:-v2)?|gitGraph|quadrantChart|C4[A-Z]\w+|\w+-beta|pie(?: +showData| +title .*)?$|(?:flowchart|gantt|journey|mindmap|timeline|kanban)$)"
    );
    let found = header.captures(text)?;
    let body = text[found.get_match().end()..].split("```").next().unwrap_or_default();
    let bare = pattern!(r#""[^"\n]*"|%%.*|\w>[^\]\n]*\]"#).replace_all(body, "");
    let is_flowchart = found[1].starts_with("graph") || found[1].starts_with("flowchart");
    Some(match body.contains(char::is_alphanumeric) {
        false => Err("the diagram has no content".into()),
        true if is_flowchart && !code::is_balanced(&bare) => Err("the flowchart's brackets do not match".into()),
        true => Ok(()),
    })
}

fn report(text: &str) -> Option<Result<(), String>> {
    let (headings, has_body) = markdown::outline(text);
    (!headings.is_empty()).then(|| has_body.then_some(()).ok_or("the report has headings and no text".into()))
}
