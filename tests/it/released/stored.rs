//! The fields and words of each stored format. `stored/report.json` has every field, and 0.1.0 wrote the others from it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{assert_none_is_lost, released};
use crate::harness::{Library, items, text};

/// Deeper than any field of 0.1.0, and an end for types that hold themselves.
const MAX_DEPTH: usize = 12;

/// Adds what a schema promises at `path` and below: each field's types and words, and whether it is always there.
fn promises(root: &Value, schema: &Value, path: &str, lines: &mut BTreeSet<String>) {
    if path.matches('.').count() > MAX_DEPTH {
        return;
    }
    if let Some(target) = schema["$ref"].as_str() {
        promises(root, root.pointer(&target[1..]).unwrap(), path, lines);
    }
    for choice in ["anyOf", "oneOf", "allOf"].iter().flat_map(|key| items(&schema[key])) {
        promises(root, choice, path, lines);
    }
    let types = items(&schema["type"]).iter().map(text).chain(schema["type"].as_str());
    lines.extend(types.map(|kind| format!("{path} may be {kind}")));
    lines.extend(items(&schema["enum"]).iter().chain(schema.get("const")).map(|word| format!("{path} takes {word}")));
    lines.extend(items(&schema["required"]).iter().map(|field| format!("{path}.{} is always there", text(field))));
    for (field, inner) in schema["properties"].as_object().into_iter().flatten() {
        promises(root, inner, &format!("{path}.{field}"), lines);
    }
    for inner in ["items", "additionalProperties"].iter().filter_map(|key| schema.get(key)) {
        promises(root, inner, &format!("{path}.*"), lines);
    }
}

/// Adds each value with its path. Dates are those of the day.
fn contents(value: &Value, path: &str, lines: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, inner)| contents(inner, &format!("{path}.{key}"), lines))
        }
        Value::Array(list) => list.iter().for_each(|inner| contents(inner, &format!("{path}.*"), lines)),
        _ if path.ends_with(".date") => {}
        _ => _ = lines.insert(format!("{path} = {value}")),
    }
    lines.insert(path.into());
}

#[track_caller]
fn assert_holds_all_of(library: &Library, file: &str, current: &str) {
    let [then, now] = [&library.read(&format!("stored/{file}")), current].map(|source| {
        let value = if file.ends_with(".json") {
            serde_json::from_str(source).unwrap()
        } else {
            toml::from_str(source).unwrap()
        };
        let mut lines = BTreeSet::new();
        contents(&value, file, &mut lines);
        lines
    });
    assert_none_is_lost(&then, &now);
}

#[test]
fn the_reports_schema_keeps_every_field_type_and_word() {
    let then: Value = serde_json::from_str(&released().read("report.schema.json")).unwrap();
    let [then, now] = [then, schemars::schema_for!(skillpulse::Report).to_value()].map(|schema| {
        let mut lines = BTreeSet::new();
        promises(&schema, &schema, "report", &mut lines);
        lines
    });
    assert_none_is_lost(&then, &now);
    let typed = |line: &String| Some(line.split_once(" may be ")?.0.to_owned());
    let known: BTreeSet<_> = then.iter().filter_map(typed).collect();
    let widened: Vec<_> =
        now.difference(&then).filter(|line| typed(line).is_some_and(|path| known.contains(&path))).collect();
    assert!(widened.is_empty(), "a reader of 0.1.0 does not expect these types: {widened:#?}");
}

#[test]
fn a_report_is_read_and_written_with_every_field() {
    let library = released();
    assert_holds_all_of(
        &library,
        "report.json",
        &library.run(&["render", "stored", "--format", "json"]).exits(0).stdout,
    );
}

#[test]
fn a_baseline_is_read_and_written_with_every_field() {
    let library = released();
    library.run(&["diff", "stored/baseline.json", "stored"]).exits(0).says(&["no change"]);
    library.run(&["baseline", "save", "stored", "--to", "new.json"]).exits(0);
    assert_holds_all_of(&library, "baseline.json", &library.read("new.json"));
}

#[test]
fn a_lock_is_read_and_written_with_every_field() {
    let library = released();
    let lock = |flags: &[&str]| library.run(&[&["lock", "--report", "stored"], flags].concat());
    lock(&["--check", "--file", "stored/skillpulse.lock"]).exits(1).says(&["blocked is marked as blocked"]);
    lock(&["--approve", "approved", "--block", "blocked"]).exits(0);
    assert_holds_all_of(&library, "skillpulse.lock", &library.read("skillpulse.lock"));
}

#[test]
fn decisions_are_read_and_written_with_every_field() {
    let (library, file) = (released(), "skillpulse-review.toml");
    let decide = |target, ruling| {
        library
            .run(&["review", "approved", target, ruling, "--reason", "text", "--report", "stored", "--library", "."])
            .exits(0);
    };
    decide("subject", "--false-alarm");
    decide("command", "--confirmed");
    assert_holds_all_of(&library, file, &library.read(file));
    library.write(file, library.read(&format!("stored/{file}")));
    decide("command", "--confirmed");
    assert_holds_all_of(&library, file, &library.read(file));
}

#[test]
fn trigger_rates_are_read_and_written_with_every_field() {
    let library = released();
    let read: skillpulse::model::TriggerReport = serde_json::from_str(&library.read("stored/triggers.json")).unwrap();
    assert_holds_all_of(&library, "triggers.json", &serde_json::to_string(&read).unwrap());
}

#[test]
fn a_snapshot_is_written_with_every_field() {
    let library = released();
    library.run(&["env", "snapshot", "library/line-count"]).exits(0);
    assert_holds_all_of(&library, "skillpulse-env.json", &library.read("skillpulse-env.json"));
}
