//! A `health.toml` that cannot be read, or that names a profile or a schema that cannot be used.

use crate::config::toml_file::{Document, Invalid, suggest};
use crate::config::{health, profile};
use crate::output::schema;
use crate::parse::path;
use crate::rules::{Context, Findings};

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, health) = (context.skill, &context.skill.health);
    let file = if skill.files.get(health::FILE).is_some() { health::FILE } else { &skill.found.entry };
    let mut report = |subject: &str, invalid: Invalid| {
        let draft = out.add("bad-health-file", subject, (file, invalid.line), invalid.message);
        draft.remedy(invalid.remedy).finding.column = Some(invalid.column);
    };
    if let Some(invalid) = &skill.health_error {
        report(health::FILE, invalid.clone());
    }
    let written = Document::of(&skill.health_source);
    let top = written.top();
    let cases = || health.cases.iter().map(|case| (case, health::place_of_case(top, &case.id)));

    let known = profile::names(&context.config.profiles);
    for (name, table) in cases().map(|(case, table)| (&case.profile, table)).chain([(&health.profile, top)]) {
        if let Some(name) = name.as_ref().filter(|name| !known.clone().any(|known| known == *name)) {
            let message = format!("there is no profile `{name}`");
            report(name, table.key("profile").invalid(message, suggest(name, known.clone())));
        }
    }
    let evals = || skill.evals.iter().flat_map(|evals| &evals.file.evals).map(|eval| eval.id.as_str());
    for id in health.evals.core.iter().filter(|id| *id != "*") {
        if evals().all(|own| own != *id && !(id.starts_with("eval:") && id.ends_with(&format!(":{own}")))) {
            let place = top.key("evals").key("core").text(id);
            report(id, place.invalid(format!("no eval has the id `{id}`"), suggest(id, evals())));
        }
    }
    for (case, table) in cases() {
        for input in case.inputs.iter().filter(|input| skill.files.get(&path::join("", input)).is_none()) {
            let message = format!("the input `{input}` is not in the skill");
            report(input, table.key("inputs").text(input).invalid(message, "Add it, or correct its path."));
        }
        for (file, invalid) in skill.unusable_sources(case, table) {
            report(file, invalid);
        }
    }
    let expectations = cases().flat_map(|(case, table)| {
        let of_steps = case.steps.iter().enumerate().map(move |(at, step)| (&step.expect, table.key("step").item(at)));
        of_steps.chain([(&case.expect, table)])
    });
    let schemas = expectations.map(|(expect, table)| (&expect.json_schema, table.key("expect").key("json_schema")));
    for (path, place) in schemas.chain([(&health.input_schema, top.key("input_schema"))]) {
        if let Some(path) = path
            && let Err(reason) = skill.read_json(path).and_then(|document| schema::compile(&document).map(drop))
        {
            report(path, place.invalid(reason, "Name a JSON Schema file inside the skill."));
        }
    }
}
