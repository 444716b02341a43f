//! The shape that a JSON schema describes.

use serde_json::Value;

use crate::parse::shape::{Kind, Shape};

/// The most parts of one schema that are read. References may go round in a circle.
const MAX_PARTS: usize = 400;

pub fn is_schema(data: &Value) -> bool {
    (data["properties"].is_object() || data["items"].is_object())
        && (data["type"].is_string() || data["$schema"].is_string())
}

pub fn shape(schema: &Value) -> Shape {
    part(schema, schema, 0, &mut { MAX_PARTS })
}

fn part(root: &Value, own: &Value, depth: usize, room: &mut usize) -> Shape {
    if depth > 8 || *room == 0 {
        return Shape::default();
    }
    *room -= 1;
    let mut inner = |schema: &Value| part(root, schema, depth + 1, room);
    let referred = own["$ref"].as_str().and_then(|pointer| root.pointer(pointer.strip_prefix('#')?));
    let alternative = ["oneOf", "anyOf", "allOf"].iter().find_map(|key| own[key].get(0));
    if let Some(other) = referred.or(alternative.filter(|_| own["properties"].is_null())) {
        return inner(other);
    }
    let listed = ["enum", "examples"].into_iter().filter_map(|key| own[key].as_array()).flatten();
    let examples: Vec<_> = own.get("const").into_iter().chain(listed).chain(own.get("default")).cloned().collect();
    let kind = match own["type"].as_str().or(own["type"][0].as_str()) {
        Some("string") if own["format"] == "date" => Some(Kind::Date),
        Some("string") => Some(Kind::Text),
        Some("integer" | "number") => Some(Kind::Number),
        Some("boolean") => Some(Kind::Flag),
        Some("array") => Some(Kind::List),
        Some("object") => Some(Kind::Object),
        _ => None,
    };
    Shape {
        kind,
        examples,
        keys: own["properties"].as_object().into_iter().flatten().map(|(key, own)| (key.clone(), inner(own))).collect(),
        item: own.get("items").map(|item| inner(item).into()),
        bounds: ["minimum", "maximum"].iter().filter_map(|key| own[key].as_f64()).collect(),
        ..Shape::default()
    }
}
