//! The structure of an output without its wording: what a baseline holds a later version to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Product;
use crate::model::MAX_STRUCTURE;
use crate::parse::{markdown, path, pattern};

const MAX_DEPTH: usize = 4;
const MAX_DOCUMENTS: usize = 200;

/// One line for each file, heading, JSON key and kind of element.
pub fn of(product: Product) -> Vec<String> {
    let mut parts = BTreeSet::new();
    for (name, bytes) in product.pieces() {
        if !name.is_empty() {
            parts.insert(format!("file {}", steady(path::file_name(name))));
        }
        let Ok(text) = std::str::from_utf8(bytes) else { continue };
        if let Ok(document @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
            keys(&document, "", MAX_DEPTH, &mut parts);
        } else if text.contains("</") {
            parts.extend(
                pattern!("<([a-zA-Z][a-zA-Z0-9]*)[ />]")
                    .captures_iter(text)
                    .map(|found| format!("element {}", found[1].to_lowercase())),
            );
        } else {
            among_other_lines(text).for_each(|document| keys(&document, "", MAX_DEPTH, &mut parts));
            // A line over `---` is a heading to Markdown, but in plain output it is as often a row of data.
            let marked: String = text.split_inclusive('\n').filter(|line| line.starts_with(['#', '`'])).collect();
            parts.extend(markdown::outline(&marked).0.iter().map(|heading| format!("heading {}", steady(heading))));
        }
    }
    parts.into_iter().take(MAX_STRUCTURE).collect()
}

/// The JSON objects and lists that fill whole lines of a text, as they do behind a line of a log.
fn among_other_lines(text: &str) -> impl Iterator<Item = Value> {
    pattern!(r"(?m)^[{\[]").find_iter(text).take(MAX_DOCUMENTS).filter_map(|start| {
        let mut values = serde_json::Deserializer::from_str(&text[start.start()..]).into_iter();
        let value = values.next()?.ok()?;
        text[start.start() + values.byte_offset()..]
            .lines()
            .next()
            .is_none_or(|rest| rest.trim().is_empty())
            .then_some(value)
    })
}

/// Without the dates, counts and ids that differ from run to run.
fn steady(text: &str) -> String {
    pattern!("[0-9a-f]*[0-9][0-9a-f]*").replace_all(text.trim(), "0").into_owned()
}

fn keys(value: &Value, above: &str, depth: usize, parts: &mut BTreeSet<String>) {
    match value {
        _ if depth == 0 => {}
        Value::Array(items) => {
            items.iter().take(20).for_each(|item| keys(item, &format!("{above}[]"), depth - 1, parts))
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                let kind = match value {
                    Value::Null => "null",
                    Value::Bool(_) => "boolean",
                    Value::Number(_) => "number",
                    Value::String(_) => "string",
                    Value::Array(_) => "array",
                    Value::Object(_) => "object",
                };
                let place = format!("{above}.{}", steady(key));
                parts.insert(format!("key {place}: {kind}"));
                keys(value, &place, depth - 1, parts);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(stdout: &str) -> Vec<String> {
        of(Product { stdout: stdout.as_bytes(), ..Product::default() })
    }

    #[test]
    fn wording_and_figures_leave_the_shape_alone() {
        assert_eq!(shape("# Report 2024\nfine\n## Risks\n"), shape("# Report 2025\nall is well\n## Risks\nnone"));
        assert_eq!(shape(r#"{"rows": [{"id": 1}]}"#), ["key .rows: array", "key .rows[].id: number"]);
        assert_eq!(shape("[info] reading\n{\n \"total\": 3\n}\ndone\n"), ["key .total: number"]);
        assert_eq!(shape("<svg><rect/></svg>"), ["element rect", "element svg"]);
    }
}
