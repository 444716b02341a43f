//! Measures how often a real model picks a skill by itself, with the library's other skills as rivals.

mod inputs;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use futures_util::StreamExt;
use rayon::prelude::*;

use self::inputs::Input;
use crate::model::{Choice, Confusion, TRIGGERS_FORMAT, TriggerInput, TriggerRates, TriggerReport, TriggerRun};
use crate::parse::evals::Label;
use crate::redact::Redactor;
use crate::run::logs::Logs;
use crate::run::{Event, Pick, Runner};
use crate::scan::{self, Options, ScanError, Survey};
use crate::skill::Skill;

/// Where inputs for which no skill should load are counted.
const NO_SKILL: &str = "(no skill)";

pub struct Test {
    /// Lists to use in place of the skills' own files.
    pub lists: Vec<PathBuf>,
    pub most_rivals: usize,
}

pub fn measure(options: &Options, test: &Test, tell: &dyn Fn(Event)) -> Result<TriggerReport, ScanError> {
    let (config, skills) = scan::with_workers(options.jobs, || {
        let Survey { config, found, .. } = Survey::of(options)?;
        let skills = found.into_par_iter().map(|found| Skill::load(found, &config));
        let skills: Vec<_> = skills.filter(|skill| !config.excludes(&skill.aliases)).collect();
        Ok::<_, ScanError>((config, skills))
    })?;
    let (inputs, mut notices) =
        gather(options, test, &skills).map_err(|reason| ScanError::Usage(format!("{reason}.")))?;
    let agency = scan::agency(options)?.ok_or(ScanError::Usage("name an agent with --agent.".into()))?;
    let unwritable = |source| ScanError::Out { path: options.out.clone(), source };
    let (runs, threshold) = (agency.options.runs, agency.options.threshold);
    let runner = scan::runner(options, &config, Logs::start(&options.out).map_err(unwritable)?, Some(agency.clone()));
    let done = RefCell::new(BTreeMap::new());
    let work = async {
        runner.prove_sandbox().await?;
        runner.check_agent().await?;
        tell(Event::Planned { units: inputs.len() });
        let try_one = async |(number, input): (usize, &Input)| {
            let result =
                try_input(&runner, input, number, (input.rivals(&skills, test.most_rivals), runs, threshold)).await;
            done.borrow_mut().insert(number, result);
            tell(Event::Finished { skill: &input.skill.found.path });
        };
        futures_util::stream::iter((1..).zip(&inputs)).for_each_concurrent(options.jobs, |item| try_one(item)).await;
        Ok(())
    };
    notices.extend(
        scan::until_stopped(work, options)
            .err()
            .map(|error| format!("NOTHING WAS RUN: {error}. Run `skillpulse doctor` for the remedy.")),
    );
    crate::run::logs::commit(&options.out, "triggers.json").map_err(unwritable)?;
    let inputs: Vec<TriggerInput> = done.into_inner().into_values().collect();
    let all_runs = || inputs.iter().flat_map(|input| &input.runs);
    if all_runs().any(|run| run.choice == Choice::Miss) && all_runs().all(|run| run.tool_calls == 0) {
        notices.push("The model called no tool in any run. If it or its endpoint cannot, these misses say nothing of the skills.".into());
    }
    let of_skill = |path: &String| (path.clone(), TriggerRates::of(inputs.iter().filter(|input| input.skill == *path)));
    Ok(TriggerReport {
        format: TRIGGERS_FORMAT,
        version: env!("CARGO_PKG_VERSION").into(),
        interrupted: options.is_stopped(),
        agent: agency.report(),
        notices,
        overall: TriggerRates::of(&inputs),
        skills: inputs.iter().map(|input| of_skill(&input.skill)).collect(),
        confusions: confusions(&inputs),
        inputs,
    })
}

fn gather<'a>(options: &Options, test: &Test, skills: &'a [Skill]) -> Result<(Vec<Input<'a>>, Vec<String>), String> {
    let selected: Vec<_> = skills.iter().filter(|skill| options.selects(&skill.aliases)).collect();
    if selected.is_empty() {
        return Err("no such skill was found. `skillpulse scan --static --all` lists the skills".into());
    }
    let (mut inputs, notices) =
        if test.lists.is_empty() { inputs::of_skills(skills, &selected) } else { Default::default() };
    for list in &test.lists {
        inputs.extend(inputs::of_file(list, skills, &selected)?);
    }
    // Copies of a skill bring the same inputs.
    let mut seen = std::collections::HashSet::new();
    inputs.retain(|input| seen.insert((&input.skill.name, input.eval.prompt.clone())));
    if inputs.is_empty() {
        let remedy = r#"Put [{"query": "...", "should_trigger": true}] into a skill's evals/triggers.json, or give [{"input": "...", "expectedSkill": "..."}] with --inputs"#;
        return Err(format!(
            "there is no labelled input. {}{remedy}",
            notices.first().map(|notice| format!("{notice} ")).unwrap_or_default()
        ));
    }
    Ok((inputs, notices))
}

async fn try_input(
    runner: &Runner,
    input: &Input<'_>,
    number: usize,
    (rivals, runs, threshold): (Vec<crate::skill::place::Listed>, usize, f64),
) -> TriggerInput {
    let rival_count = rivals.len();
    let record = |Pick { loaded, tool_calls, transcript }| match loaded {
        Ok(loaded) => TriggerRun { choice: input.choice(&loaded), loaded, tool_calls, reason: None, transcript },
        Err(reason) => {
            TriggerRun { choice: Choice::NotScored, loaded: Vec::new(), tool_calls, reason: Some(reason), transcript }
        }
    };
    let picks = runner.picks(input.skill, &format!("trigger-{number}"), &input.eval.prompt, rivals, runs).await;
    let mut result = TriggerInput {
        skill: if input.label == Label::NoSkill { NO_SKILL } else { &input.skill.found.path }.into(),
        input: input.eval.prompt.clone(),
        file: input.file.clone(),
        line: input.eval.line,
        expected_skill: (input.label == Label::Own).then(|| input.skill.name.clone()),
        rivals: rival_count,
        runs: picks.into_iter().map(record).collect(),
        passed: None,
    };
    Redactor::of_host().mask(&mut result.input);
    let rates = TriggerRates::of([&result]);
    let passed =
        rates.hit.map(|rate| rate.reaches(threshold)).or(rates.false_positive.map(|rate| !rate.reaches(threshold)));
    TriggerInput { passed: passed.filter(|_| 2 * rates.not_scored < runs), ..result }
}

fn confusions(inputs: &[TriggerInput]) -> Vec<Confusion> {
    let mut counts = BTreeMap::<_, usize>::new();
    for input in inputs {
        let wrong = input.runs.iter().filter(|run| run.choice == Choice::WrongSkill).flat_map(|run| &run.loaded);
        wrong
            .zip(input.expected_skill.iter().cycle())
            .for_each(|(loaded, expected)| *counts.entry((expected.clone(), loaded.clone())).or_default() += 1);
    }
    let mut all: Vec<_> =
        counts.into_iter().map(|((expected, loaded), runs)| Confusion { expected, loaded, runs }).collect();
    all.sort_by_key(|confusion| std::cmp::Reverse(confusion.runs));
    all
}
