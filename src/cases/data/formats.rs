//! Data to and from the formats that hold it. A table, or JSON lines, is a list of rows.

use serde_json::Value;

use crate::cases::samples;
use crate::parse::{one_of, pattern, text};

/// A larger sample is used as it is, or not at all.
const MAX_BYTES: usize = 256 << 10;

pub fn holds_data(format: &str) -> bool {
    one_of(format, "json jsonl yaml toml csv tsv")
}

pub fn has_rows(format: &str) -> bool {
    one_of(format, "jsonl csv tsv xlsx")
}

fn delimiter(format: &str) -> u8 {
    if format == "tsv" { b'\t' } else { b',' }
}

pub fn read(format: &str, content: &str) -> Option<Value> {
    if content.len() > MAX_BYTES || text::too_deep_at(content).is_some() {
        return None;
    }
    let data: Value = match format {
        "json" => serde_json::from_str(content).ok()?,
        "jsonl" => serde_json::Deserializer::from_str(content).into_iter::<Value>().collect::<Result<_, _>>().ok()?,
        "yaml" => serde_saphyr::from_str(content).ok()?,
        "toml" => toml::from_str(content).ok()?,
        "csv" | "tsv" => {
            let mut table = csv::ReaderBuilder::new().delimiter(delimiter(format)).from_reader(content.as_bytes());
            let columns = table.headers().ok()?.clone();
            table.records().flatten().map(|row| columns.iter().zip(&row).collect::<Value>()).collect()
        }
        _ => return None,
    };
    (data.is_object() || data.is_array()).then_some(data)
}

/// JSON as documents show it: with comments, parts left out, and words in place of values, which become `"..."`.
pub fn read_abridged(content: &str) -> Option<Value> {
    let content = content.trim();
    if !content.starts_with(['{', '[', '/']) || content.matches(['{', '[']).count() > 300 {
        return None;
    }
    let token = pattern!(
        r#"(?x) (?<text>"(?:[^"\\\n]|\\.)*") (?:\s*\|\s*"[^"\n]*")* | //.* | \#.* | /\*(?s:.*?)\*/
            | :\s*(?<word> \.\.\. | … | <[^<>\n]*> | [A-Za-z][\w|\ -]* ) | (?<more> (?:\{\s*\.\.\.\s*\}|\.\.\.|…)[\w\ ]*,? )"#
    );
    let plain = token.replace_all(content, |found: &regex::Captures| match (found.name("text"), found.name("word")) {
        (Some(text), _) => text.as_str().to_owned(),
        (_, Some(word)) => match word.as_str().split(['|', ' ']).next().unwrap_or_default().to_lowercase().as_str() {
            literal @ ("true" | "false" | "null") => format!(": {literal}"),
            "bool" | "boolean" => ": true".into(),
            "int" | "float" | "number" | "<int>" | "<float>" | "<number>" => r#": "number""#.into(),
            _ => r#": "...""#.into(),
        },
        _ if found.name("more").is_some() && content[..found.get_match().start()].trim_end().ends_with(':') => {
            "{},".into()
        }
        _ => String::new(),
    });
    let data: Value = jsonc_parser::parse_to_serde_value(&plain, &Default::default()).ok()?;
    (data.is_object() || data.is_array()).then_some(data)
}

/// The columns, then the cells of each row.
fn cells(rows: &[Value]) -> Vec<Vec<String>> {
    let columns: Vec<_> =
        rows.first().and_then(Value::as_object).into_iter().flat_map(|row| row.keys().cloned()).collect();
    let cell = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    let rows: Vec<_> = rows.iter().map(|row| columns.iter().map(|column| cell(&row[column])).collect()).collect();
    [vec![columns], rows].concat()
}

pub fn write(format: &str, data: &Value) -> Option<Vec<u8>> {
    let rows = data.as_array().map_or(std::slice::from_ref(data), Vec::as_slice);
    Some(match format {
        "jsonl" => rows.iter().map(|row| format!("{row}\n")).collect::<String>().into(),
        "yaml" => serde_saphyr::to_string(data).ok()?.into(),
        "toml" => toml::to_string(data).ok()?.into(),
        "xlsx" => samples::workbook(&cells(rows))?,
        "csv" | "tsv" => {
            let mut table = csv::WriterBuilder::new().delimiter(delimiter(format)).from_writer(Vec::new());
            cells(rows).iter().try_for_each(|row| table.write_record(row)).ok()?;
            table.into_inner().ok()?
        }
        _ => format!("{data:#}\n").into(),
    })
}
