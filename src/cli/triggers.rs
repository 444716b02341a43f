//! `skillpulse triggers`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::scan::Running;
use super::{Exit, Failure, Outcome, agent, notice, progress, try_print, usage};
use crate::scan::Options;
use crate::triggers::{Test, measure};
use crate::{render, store};

const FILE: &str = "triggers.json";

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Measure how often a real model picks each skill by itself, with the library's other skills as rivals
///
/// It uses the labels in the skills' eval files, or the lists given with --inputs.
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse triggers skills/ --agent openai --model NAME --skill pdf
  skillpulse triggers skills/ --agent pi --model NAME --inputs routing.json --runs 5")]
pub struct Arguments {
    /// Skills, or folders that hold skills
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Only this skill's inputs; the others stay as rivals
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,
    /// A list of {input, expectedSkill} or of {query, should_trigger}
    #[arg(long, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Install at most this many other skills, the most alike first
    #[arg(long, value_name = "N", default_value = "100")]
    rivals: usize,
    /// The folder for triggers.json and the transcripts
    #[arg(long, value_name = "DIR", default_value = "skillpulse-report/triggers")]
    out: PathBuf,
    /// What goes to stdout
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Exit with 1 if under N percent of the inputs pass, or with 3 if too few were scored to tell
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=100))]
    fail_under: Option<u8>,
    /// More settings, which may also grant permissions
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    agent: agent::Flags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { paths, skill, inputs, rivals, out, format, fail_under, config, running, agent } = arguments;
    let agent = agent.options().filter(|agent| agent.model.is_some());
    let agent = agent.ok_or_else(|| {
        usage("this command needs a model, since it measures which skill a model picks. Give --agent and --model.")
    })?;
    super::publish::check_out(&out)?;
    let options =
        running.apply(Options { paths, skills: skill, out, config, agent: Some(agent), ..Options::default() });
    let report = progress::shown(|tell| measure(&options, &Test { lists: inputs, most_rivals: rivals }, tell))?;
    let file = options.out.join(FILE);
    store::write_json(&file, &report)?;
    report.notices.iter().for_each(|text| notice(&format!("notice: {text}")));
    try_print(&match format {
        Format::Text => render::triggers::text(&report, &file.to_string_lossy()),
        Format::Json => serde_json::to_string_pretty(&report).unwrap_or_default() + "\n",
    })?;
    let passed = crate::model::Rate::of(report.inputs.iter().filter_map(|input| input.passed));
    match (passed, fail_under) {
        _ if report.interrupted => Ok(Exit::Interrupted),
        (None, _) => Err(Failure(
            Exit::Incomplete,
            "none of the test prompts could be scored, so there are no rates to show.".into(),
        )),
        (Some(rate), Some(least)) if 100 * rate.count < usize::from(least) * rate.of => {
            notice(&format!("gate failed: --fail-under {least}, with {} of {} inputs passing", rate.count, rate.of));
            Ok(Exit::GateFailed)
        }
        (Some(rate), Some(least)) if 100 * rate.count < usize::from(least) * report.inputs.len() => Err(Failure(
            Exit::Incomplete,
            format!("too few inputs were scored to tell whether --fail-under {least} is met."),
        )),
        _ => Ok(Exit::Finished),
    }
}
