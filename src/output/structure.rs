//! Finds a structure at any depth of one piece of output.

use scraper::{Html, Selector};
use serde_json::Value;

use super::{code, picture};
use crate::config::profile::Structure;
use crate::parse::{markdown, one_of, pattern};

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
    layers(text).iter().any(|layer| layer.contains('<') && page(layer).select(&selector).next().is_some())
}

/// Where a page's elements begin to nest too deep: parsing takes time with the square of the depth.
fn too_deep_from(text: &str) -> Option<usize> {
    const MAX_DEPTH: usize = 1000;
    let (mut depth, unclosed) =
        (0usize, "area base br col embed hr img input link meta source track wbr p li dt dd tr td th option");
    // A script's `i<n` is no tag.
    let tags = pattern!(
        r"(?is)<script[\s>].*?(?:</script|\z)|<style[\s>].*?(?:</style|\z)|<!--.*?(?:-->|\z)|<(/?)([a-z][^\s/<>]*)[^<>]*"
    );
    let too_deep = tags.captures_iter(text).find(|tag| {
        if tag.get(2).is_some() && !tag[0].ends_with('/') && !one_of(&tag[2].to_ascii_lowercase(), unclosed) {
            depth = if tag[1].is_empty() { depth + 1 } else { depth.saturating_sub(1) };
        }
        depth > MAX_DEPTH
    });
    too_deep.map(|tag| tag.get_match().start())
}

pub fn is_too_deep(text: &str) -> bool {
    layers(text).iter().any(|layer| too_deep_from(layer).is_some())
}

fn page(text: &str) -> Html {
    Html::parse_document(&text[..too_deep_from(text).unwrap_or(text.len())])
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
    let (page, shown) = (page(text), Selector::parse("body *, script").ok()?);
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
