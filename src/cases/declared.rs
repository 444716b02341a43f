//! The cases of `health.toml`.

use std::sync::Arc;
use std::time::Duration;

use super::prompts::{self, Prompt};
use super::{Case, launch};
use crate::config::health::{self, DeclaredCase};
use crate::config::profile;
use crate::config::toml_file::Document;
use crate::model::{Origin, Tier};
use crate::output::schema;
use crate::parse::manifest::Ecosystem;
use crate::parse::{command, text};
use crate::skill::{Declarations, Skill};

pub fn cases(skill: &Skill) -> Vec<Case> {
    let written = Document::of(&skill.health_source);
    let line_of = |declared: &DeclaredCase| health::place_of_case(written.top(), &declared.id).key("id").line();
    skill.health.cases.iter().map(|declared| case(skill, declared, line_of(declared))).collect()
}

/// `line` is `None` for a case that the library's settings give.
fn case(skill: &Skill, declared: &DeclaredCase, line: Option<u32>) -> Case {
    let (health, tier) = (&skill.health, declared.tier.unwrap_or(Tier::Core));
    let run = skill.scripts_run_by(&declared.run);
    let scripts: Vec<_> = run.iter().filter_map(|(_, index)| Some(&skill.scripts[(*index)?])).collect();
    let mut needs = if declared.prompt.is_some() { prompts::needs(skill) } else { launch::needs(skill, &scripts) };
    let ecosystem = scripts.iter().find_map(|script| script.ecosystem()).unwrap_or(Ecosystem::Python);
    for package in Declarations::optional(skill, ecosystem).into_iter().filter(|_| tier == Tier::Core) {
        needs.dispensable.push(package.clone());
        needs.packages.push(package);
    }
    let base = Case::new(skill, Origin::Declared, scripts.first().copied(), declared.run.clone(), Arc::new(needs));
    let read_schema =
        |path: &String| skill.read_json(path).and_then(|document| schema::compile(&document).map(|_| document));
    let output_schema = declared.expect.json_schema.as_ref().map(read_schema).transpose();
    let input_schema = health.input_schema.as_ref().and_then(|path| read_schema(path).ok());
    let breaks = |(schema, stdin): (_, &String)| match serde_json::from_str(stdin) {
        Ok(document) => schema::check(&schema, &document).err(),
        Err(error) => Some(format!("it is not JSON: {error}")),
    };
    let case = Case {
        id: declared.id.clone(),
        tier,
        script: base.script.clone().or_else(|| run.first().map(|(resolved, _)| resolved.rest.clone())),
        source: line.map(|line| (health::FILE.into(), line)),
        stdin: declared.stdin.clone().unwrap_or_default().into_bytes(),
        is_documented: declared.stdin.is_none() && is_documented(skill, &declared.run),
        breaks_input_schema: input_schema.zip(declared.stdin.as_ref()).and_then(breaks),
        cold_timeout: declared.cold_timeout.map_or(base.cold_timeout, Duration::from_secs_f64),
        timeout: declared.timeout.map_or(base.timeout, Duration::from_secs_f64),
        profile: declared.profile.as_ref().or(health.profile.as_ref()).map_or(profile::DEFAULT, String::as_str).into(),
        env_overrides: health.env_overrides.clone().into_iter().chain(declared.env_overrides.clone()).collect(),
        expect: declared.expect.clone(),
        unusable: output_schema.as_ref().err().cloned().or_else(|| undecoded(skill, declared)),
        schema: output_schema.unwrap_or_default(),
        mocks: declared.mocks.clone(),
        ..base
    };
    let Some(text) = &declared.prompt else { return case };
    let missing = declared.inputs.iter().find(|input| !skill.found.dir.join(input).exists());
    let inputs = declared.inputs.iter().flat_map(|input| prompts::inputs(skill, input, &skill.found.dir.join(input)));
    Case {
        command: text.clone(),
        prompt: Some(Prompt::declared(declared)),
        files: inputs.collect(),
        unusable: missing.map(|input| format!("its input `{input}` is not there")).or(case.unusable),
        cold_timeout: declared.cold_timeout.or(declared.timeout).map_or(prompts::TIMEOUT, Duration::from_secs_f64),
        ..case
    }
}

/// Why a case is not run whose own text did not decode: it would run, or expect, what its author never wrote.
fn undecoded(skill: &Skill, declared: &DeclaredCase) -> Option<String> {
    let is_garbled = skill.health_source.contains(char::REPLACEMENT_CHARACTER)
        && serde_json::to_string(declared).is_ok_and(|text| text.contains(char::REPLACEMENT_CHARACTER));
    let line = text::undecodable_line(is_garbled.then(|| skill.read_bytes(health::FILE))??)?;
    Some(format!("{} is not UTF-8 from line {line} on, and this case has such bytes; save it as UTF-8", health::FILE))
}

/// Whether the documents give the very arguments that a case does.
fn is_documented(skill: &Skill, line: &str) -> bool {
    let commands = command::steps(line).into_iter().flat_map(|step| step.commands);
    commands.into_iter().any(|command| {
        let Some(launch) = command.launch() else { return false };
        let own = || command.words[launch.script + 1..].iter().map(|word| &word.text);
        let same_script = |call: &&crate::skill::Invocation| {
            call.script.is_some_and(|index| {
                command.words[launch.script].text.ends_with(crate::parse::path::file_name(&skill.scripts[index].path))
            })
        };
        skill
            .invocations
            .iter()
            .filter(same_script)
            .any(|call| call.arguments(skill).iter().map(|word| &word.text).eq(own()))
    })
}
