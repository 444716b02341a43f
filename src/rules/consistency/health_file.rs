//! A `health.toml` that cannot be read, or that names a profile or a schema that cannot be used.

use crate::config::toml_file::{Invalid, suggest};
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
    let known = profile::names(&context.config.profiles);
    for name in health.cases.iter().filter_map(|case| case.profile.as_ref()).chain(&health.profile) {
        if !known.clone().any(|known| known == name) {
            report(
                name,
                Invalid::near(
                    &skill.health_source,
                    name,
                    format!("there is no profile `{name}`"),
                    suggest(name, known.clone()),
                ),
            );
        }
    }
    let evals = || skill.evals.iter().flat_map(|evals| &evals.file.evals).map(|eval| eval.id.as_str());
    for id in health.evals.core.iter().filter(|id| *id != "*") {
        if evals().all(|own| own != *id && !(id.starts_with("eval:") && id.ends_with(&format!(":{own}")))) {
            report(
                id,
                Invalid::near(&skill.health_source, id, format!("no eval has the id `{id}`"), suggest(id, evals())),
            );
        }
    }
    for input in health
        .cases
        .iter()
        .flat_map(|case| &case.inputs)
        .filter(|input| skill.files.get(&path::join("", input)).is_none())
    {
        report(
            input,
            Invalid::near(
                &skill.health_source,
                input,
                format!("the input `{input}` is not in the skill"),
                "Add it, or correct its path.",
            ),
        );
    }
    for path in health.cases.iter().filter_map(|case| case.expect.json_schema.as_ref()).chain(&health.input_schema) {
        if let Err(reason) = skill.read_json(path).and_then(|document| schema::compile(&document).map(drop)) {
            report(
                path,
                Invalid::near(&skill.health_source, path, reason, "Name a JSON Schema file inside the skill."),
            );
        }
    }
}
