//! Finds the cases of an eval file, and their lines, in JSON, JSON Lines and YAML.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::{first, items};
use crate::parse::text::Lines;
use crate::parse::{frontmatter, path, pattern};

const LISTS: [&str; 6] = ["evals", "cases", "expects", "queries", "triggers", "tests"];

type Parts = (Value, Vec<(u32, Value)>);

/// The root and each case with its line, or the line and the reason of a syntax error.
pub fn split(file: &str, source: &str) -> Result<Parts, (u32, String)> {
    let reason =
        |error: &serde_json::Error| pattern!(r" at line \d+ column \d+").replace(&error.to_string(), "").into_owned();
    match path::extension(file) {
        "jsonl" => {
            let lines = (1..).zip(source.lines()).filter(|(_, line)| !line.trim().is_empty());
            let cases = lines.map(|(number, line)| {
                Ok((number, serde_json::from_str(line).map_err(|error| (number, reason(&error)))?))
            });
            Ok((Value::Null, cases.collect::<Result<_, _>>()?))
        }
        "yaml" | "yml" => {
            let root = frontmatter::yaml(source)?;
            let cases = cases_of(&root).iter().map(|case| (1, case.clone())).collect();
            Ok((root, cases))
        }
        _ => {
            let root: Value =
                serde_json::from_str(source).map_err(|error| (error.line().max(1) as u32, reason(&error)))?;
            let members: HashMap<String, &RawValue> = serde_json::from_str(source).unwrap_or_default();
            let list = LISTS.iter().find_map(|key| members.get(*key)).map_or(source, |list| list.get());
            let (written, lines) =
                (serde_json::from_str::<Vec<&RawValue>>(list).unwrap_or_default(), Lines::of(source));
            let line = |index: usize| {
                written.get(index).map_or(1, |raw| lines.at(raw.get().as_ptr().addr() - source.as_ptr().addr()))
            };
            let cases = cases_of(&root).iter().enumerate().map(|(index, case)| (line(index), case.clone())).collect();
            Ok((root, cases))
        }
    }
}

fn cases_of(root: &Value) -> &[Value] {
    items(first(root, &LISTS).or(Some(root).filter(|root| root.as_object().is_none_or(|fields| !fields.is_empty()))))
}
