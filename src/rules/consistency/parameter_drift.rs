//! Declared parameters, against the prompt's placeholders and the code.

use serde_json::Value;

use crate::config::catalogue;
use crate::parse::pattern;
use crate::parse::text::{has_word, nearest};
use crate::rules::{Context, Findings};
use crate::skill::Skill;

const RULE: &str = "parameter-drift";

/// The names in a list of names, a list of `{name: ...}`, a map by name, or a JSON Schema.
fn names(declaration: &Value) -> Vec<&str> {
    let all: Vec<_> = match declaration.get("properties").unwrap_or(declaration) {
        Value::Array(items) => {
            items.iter().map(|item| item.as_str().or(item["name"].as_str()).unwrap_or(" ")).collect()
        }
        Value::Object(fields) if !fields.get("type").is_some_and(Value::is_string) => {
            fields.keys().map(String::as_str).collect()
        }
        _ => Vec::new(),
    };
    let is_name = |name: &&str| {
        name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) && !["required", "optional"].contains(name)
    };
    if all.iter().all(is_name) { all } else { Vec::new() }
}

fn in_code(skill: &Skill, name: &str) -> bool {
    let spellings = [name.to_owned(), name.replace('_', "-"), name.replace('-', "_"), name.to_uppercase()];
    skill.scripts.iter().any(|script| spellings.iter().any(|spelling| has_word(&script.source, spelling)))
}

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, entry) = (context.skill, context.skill.entry());
    let schema = skill.health.input_schema.as_ref().and_then(|file| Some((file, skill.read_json(file).ok()?)));
    let keys = catalogue::rule(RULE).words("keys").list().iter();
    let in_frontmatter = keys.filter_map(|key| Some((key, names(skill.frontmatter.get(key)?))));
    let in_frontmatter: Vec<_> =
        in_frontmatter.flat_map(|(key, names)| names.into_iter().map(move |name| (key, name))).collect();
    let in_schema = schema.as_ref().map(|(_, schema)| names(schema)).unwrap_or_default();
    let declared: Vec<_> = in_frontmatter.iter().map(|(_, name)| *name).chain(in_schema.iter().copied()).collect();
    if declared.is_empty() {
        return;
    }
    let mut uses_placeholders = false;
    for found in pattern!(r"\{\{ ?([A-Za-z_][A-Za-z0-9_-]*) ?\}\}").captures_iter(skill.body()) {
        let (name, offset) = (&found[1], skill.frontmatter.body_offset + found.get_match().start());
        let in_sample = entry.fence_at(offset).is_some_and(|(_, is_shell)| !is_shell);
        uses_placeholders |= !in_sample;
        if !declared.contains(&name) && !in_sample {
            out.add(
                RULE,
                name,
                (&entry.path, entry.line_at(offset)),
                format!("the prompt uses `{}`, which is not declared", &found[0]),
            )
            .suggest(nearest(name, declared.iter().copied()));
        }
    }
    let body = skill.body().to_lowercase();
    let in_prose = |name: &str| {
        [name.to_lowercase(), name.to_lowercase().replace(['_', '-'], " ")].iter().any(|word| has_word(&body, word))
    };
    let has_code = skill.entry_points().next().is_some();
    for (key, name) in in_frontmatter.iter().filter(|_| uses_placeholders || has_code) {
        if !in_prose(name) && !in_code(skill, name) {
            let message = format!("`{name}` is declared under `{key}`, but neither the prompt nor a script uses it");
            out.add(RULE, name, (&entry.path, skill.frontmatter.line_of(key)), message);
        }
    }
    let Some((file, _)) = &schema else { return };
    let (file, source) = (crate::parse::path::join("", file), skill.read(file).unwrap_or_default());
    for name in in_schema.iter().filter(|name| if has_code { !in_code(skill, name) } else { !in_prose(name) }) {
        let line = crate::parse::text::line_at(&source, source.find(&format!("\"{name}\"")).unwrap_or(0));
        out.add(RULE, name, (&file, line), format!("the input schema has `{name}`, which the skill never reads"));
    }
}
