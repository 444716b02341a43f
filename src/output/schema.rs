//! JSON Schema, with no way for a `$ref` to reach the network or the disk.

use serde_json::Value;

use crate::model::shortened;

pub fn compile(schema: &Value) -> Result<jsonschema::Validator, String> {
    jsonschema::options().offline().build(schema).map_err(|error| format!("the schema is invalid: {error}"))
}

pub fn check(schema: &Value, document: &Value) -> Result<(), String> {
    compile(schema)?.validate(document).map_err(|error| {
        format!("the JSON breaks its schema at `{}/`: {}", error.instance_path(), shortened(&error.to_string(), 200))
    })
}
