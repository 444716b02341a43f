//! The cases of `health.toml`.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::prompts::{self, Prompt};
use super::{Case, launch};
use crate::config::health::{self, DeclaredCase, Expect, Mock, SetUpFile, StandIn};
use crate::config::profile;
use crate::config::toml_file::{Document, Place};
use crate::model::{Origin, Tier};
use crate::output::schema;
use crate::parse::manifest::Ecosystem;
use crate::parse::{command, path, text};
use crate::skill::{Declarations, Needs, Script, Skill};

/// One command of a declared case, with what is expected of it.
#[derive(Debug, Clone)]
pub struct Step {
    pub command: String,
    pub script: Option<String>,
    pub stdin: Vec<u8>,
    pub expect: Expect,
    schema: Result<Option<Value>, String>,
    is_documented: bool,
    line: Option<u32>,
}

impl Step {
    fn new(skill: &Skill, run: &str, stdin: Option<&str>, expect: &Expect, line: Option<u32>) -> Self {
        let started = skill.scripts_run_by(run);
        let bundled = started.iter().find_map(|(_, index)| Some(&skill.scripts[(*index)?].path));
        Self {
            command: run.into(),
            script: bundled.or(started.first().map(|(resolved, _)| &resolved.rest)).cloned(),
            stdin: stdin.unwrap_or_default().into(),
            expect: expect.clone(),
            schema: expect.json_schema.as_ref().map(|path| read_schema(skill, path)).transpose(),
            is_documented: stdin.is_none() && is_documented(skill, run),
            line,
        }
    }
}

impl Case {
    /// The case that ends with one of this one's steps.
    pub fn at_step(&self, index: usize) -> Self {
        let earlier = Self { steps: self.steps[..index].into(), breaks_input_schema: None, ..self.clone() };
        earlier.ending_with(self.steps[index].clone())
    }

    fn ending_with(self, step: Step) -> Self {
        Self {
            command: step.command,
            script: step.script,
            stdin: step.stdin,
            expect: step.expect,
            schema: step.schema.unwrap_or_default(),
            is_documented: step.is_documented,
            source: step.line.map(|line| (health::FILE.into(), line)),
            ..self
        }
    }
}

pub fn cases(skill: &Skill) -> Vec<Case> {
    let written = Document::of(&skill.health_source);
    let of = |declared: &DeclaredCase| case(skill, declared, health::place_of_case(written.top(), &declared.id));
    skill.health.cases.iter().map(of).collect()
}

/// `table` has no lines for a case that the library's settings give.
pub fn case(skill: &Skill, declared: &DeclaredCase, table: Place) -> Case {
    let (health, tier) = (&skill.health, declared.tier.unwrap_or(Tier::Core));
    let own = Step::new(skill, &declared.run, declared.stdin.as_deref(), &declared.expect, table.key("id").line());
    let steps = declared.steps.iter().enumerate().map(|(index, step)| {
        let line = table.key("step").item(index).key("run").line();
        Step::new(skill, &step.run, step.stdin.as_deref(), &step.expect, line)
    });
    let steps: Vec<_> = steps.collect();
    let unusable = (steps.iter().chain([&own]).find_map(|step| step.schema.clone().err()))
        .or_else(|| undecoded(skill, declared))
        .or_else(|| skill.unusable_sources(declared, table).into_iter().next().map(|(_, invalid)| invalid.message));
    let input_schema = health.input_schema.as_ref().and_then(|path| read_schema(skill, path).ok());
    let breaks = |(schema, stdin): (_, &String)| match serde_json::from_str(stdin) {
        Ok(document) => schema::check(&schema, &document).err(),
        Err(error) => Some(format!("it is not JSON: {error}")),
    };
    let base = Case::new(skill, Origin::Declared, None, String::new(), Arc::new(needs(skill, declared, tier)));
    let mut case = Case {
        id: declared.id.clone(),
        tier,
        breaks_input_schema: input_schema.zip(declared.stdin.as_ref()).and_then(breaks),
        cold_timeout: declared.cold_timeout.map_or(base.cold_timeout, Duration::from_secs_f64),
        timeout: declared.timeout.map_or(base.timeout, Duration::from_secs_f64),
        profile: declared.profile.as_ref().or(health.profile.as_ref()).map_or(profile::DEFAULT, String::as_str).into(),
        env_overrides: health.env_overrides.clone().into_iter().chain(declared.env_overrides.clone()).collect(),
        files: declared.files.iter().flat_map(|file| set_up(skill, file)).collect(),
        mocks: declared.mocks.iter().map(|mock| mock_with_files(skill, mock.clone())).collect(),
        stand_ins: declared.stand_ins.iter().map(|stand_in| stand_in_with_files(skill, stand_in.clone())).collect(),
        steps,
        unusable,
        ..base
    }
    .ending_with(own);
    // The proof says that a script worked only with such a key.
    let dummies = case.env_overrides.iter().filter(|(_, value)| value.ends_with(super::mend::DUMMY));
    case.dummies = dummies.map(|(name, value)| (name.clone(), value.clone())).collect();
    let Some(text) = &declared.prompt else { return case };
    let missing = declared.inputs.iter().find(|input| !skill.found.dir.join(input).exists());
    let inputs = declared.inputs.iter().flat_map(|input| prompts::inputs(skill, input, &skill.found.dir.join(input)));
    Case {
        command: text.clone(),
        prompt: Some(Prompt::declared(declared)),
        files: inputs.chain(case.files).collect(),
        unusable: missing.map(|input| format!("its input `{input}` is not there")).or(case.unusable),
        cold_timeout: declared.cold_timeout.or(declared.timeout).map_or(prompts::TIMEOUT, Duration::from_secs_f64),
        ..case
    }
}

/// What the scripts of its command and of its steps need.
fn needs(skill: &Skill, declared: &DeclaredCase, tier: Tier) -> Needs {
    let started = declared.commands().rev().flat_map(|line| skill.scripts_run_by(line));
    let scripts: Vec<&Script> = started.filter_map(|(_, index)| Some(&skill.scripts[index?])).collect();
    let mut needs = if declared.prompt.is_some() { prompts::needs(skill) } else { launch::needs(skill, &scripts) };
    let ecosystem = scripts.iter().find_map(|script| script.ecosystem()).unwrap_or(Ecosystem::Python);
    for package in Declarations::optional(skill, ecosystem).into_iter().filter(|_| tier == Tier::Core) {
        needs.dispensable.push(package.clone());
        needs.packages.push(package);
    }
    needs
}

fn read_schema(skill: &Skill, path: &str) -> Result<Value, String> {
    skill.read_json(path).and_then(|document| schema::compile(&document).map(|_| document))
}

/// The files and folders that one `[[case.file]]` makes.
fn set_up(skill: &Skill, file: &SetUpFile) -> Vec<(String, Vec<u8>)> {
    let target = file.target();
    let Some(from) = &file.from else {
        let target = if file.is_folder() { target + "/" } else { target };
        return vec![(target, file.content.clone().unwrap_or_default().into())];
    };
    let place = |below: &str| match below {
        "" if file.is_folder() => format!("{target}/{}", path::file_name(from)),
        "" => target.clone(),
        _ => format!("{target}/{below}"),
    };
    match skill.case_files(from, SetUpFile::MAX_BYTES).unwrap_or_default() {
        copied if copied.is_empty() => vec![(format!("{target}/"), Vec::new())],
        copied => copied.into_iter().map(|(below, content)| (place(&below), content)).collect(),
    }
}

fn mock_with_files(skill: &Skill, mut mock: Mock) -> Mock {
    let read = |file: &Option<String>| skill.case_file(file.as_ref()?, Mock::MAX_BYTES).ok();
    mock.file_content = read(&mock.body_file);
    mock.replies.iter_mut().for_each(|reply| reply.file_content = read(&reply.body_file));
    mock
}

fn stand_in_with_files(skill: &Skill, stand_in: StandIn) -> StandIn {
    let read = |file: &Option<String>| skill.case_file(file.as_ref()?, StandIn::MAX_BYTES).ok();
    StandIn { file_contents: [read(&stand_in.stdout_file), read(&stand_in.stderr_file)], ..stand_in }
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
