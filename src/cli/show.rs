//! `skillpulse show`, and how commands find a skill and a case in a report.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Exit, Failure, Outcome, print, usage};
use crate::config::toml_file::suggest;
use crate::model::{CaseResult, PLUGIN_PREFIX, PluginReport, Report, SkillReport};
use crate::render::detail::Detail;
use crate::render::terminal::report_flag;
use crate::run::logs;
use crate::store;

/// The raw log behind a skill's score or one case, then the conclusion
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse show pdf
  skillpulse show pdf merge --report out/")]
pub struct Arguments {
    /// Its name or path; `plugin:NAME` for a plugin
    skill: String,
    /// Its id, or a part of it that no other has
    case: Option<String>,
    #[command(flatten)]
    report: Stored,
}

#[derive(Args)]
pub struct Stored {
    /// The report folder
    #[arg(long, value_name = "DIR", default_value = "skillpulse-report")]
    report: PathBuf,
}

impl Stored {
    pub fn read(&self) -> Result<Report, Failure> {
        Ok(store::read_report(&self.report)?)
    }

    pub fn folder(&self) -> &Path {
        if self.report.is_file() { self.report.parent().unwrap_or(&self.report) } else { &self.report }
    }

    pub fn flag(&self) -> String {
        report_flag(&self.report.to_string_lossy())
    }
}

/// The one item that the first test which holds of any picks out.
fn the_one<'a, T>(
    items: &'a [T],
    tests: &[&dyn Fn(&T) -> bool],
    label: impl Fn(&T) -> &str,
    wanted: &str,
) -> Result<Option<&'a T>, Failure> {
    let found = tests
        .iter()
        .map(|test| items.iter().filter(|item| test(item)).collect::<Vec<_>>())
        .find(|found| !found.is_empty());
    match found.as_deref() {
        None => Ok(None),
        Some([only]) => Ok(Some(only)),
        Some(several) => {
            let labels: Vec<_> = several.iter().take(8).map(|item| label(item)).collect();
            Err(usage(format!(
                "`{wanted}` could mean any of {}. Give one in full: {}",
                several.len(),
                labels.join(", ")
            )))
        }
    }
}

/// A skill, or else a plugin in a skill's form. With `plugin:` before it, a name is a plugin's.
pub fn find_skill(report: &Report, wanted: &str) -> Result<SkillReport, Failure> {
    let is_marked = wanted.starts_with(PLUGIN_PREFIX) && report.skills.iter().all(|skill| skill.path != wanted);
    let skill = find_only_skill(report, wanted).cloned();
    if skill.is_ok() && !is_marked {
        return skill;
    }
    let typed = wanted.trim_start_matches(PLUGIN_PREFIX).trim_start_matches("./").trim_end_matches('/');
    let tests: [&dyn Fn(&PluginReport) -> bool; 2] = [&|plugin| plugin.path == typed, &|plugin| plugin.name == typed];
    let is_ambiguous = report.skills.iter().any(|skill| skill.name == wanted);
    match the_one(&report.plugins, &tests, |plugin| &plugin.path, wanted)?.filter(|_| !is_ambiguous) {
        Some(plugin) => Ok(plugin.as_skill()),
        None if is_marked => {
            let remedy = suggest(typed, report.plugins.iter().map(|plugin| plugin.name.as_str()));
            Err(usage(format!("the report has no plugin `{typed}`. {remedy}")))
        }
        None => skill,
    }
}

pub fn find_only_skill<'r>(report: &'r Report, wanted: &str) -> Result<&'r SkillReport, Failure> {
    let typed =
        Some(wanted.trim_start_matches("./").trim_end_matches('/')).filter(|typed| !typed.is_empty()).unwrap_or(".");
    let by_name = |skill: &SkillReport| skill.name == typed || crate::parse::path::ends_with(&skill.path, typed);
    // A link to a skill that leads nowhere has the skill's name too, and nothing to show.
    let is_read = |skill: &SkillReport| by_name(skill) && skill.tokens.body > 0;
    let from_further_up = |skill: &SkillReport| crate::parse::path::ends_with(typed, &skill.path);
    let found = the_one(
        &report.skills,
        &[&|skill| skill.path == typed, &is_read, &by_name, &from_further_up],
        |skill| &skill.path,
        wanted,
    )?;
    found.ok_or_else(|| {
        usage(format!(
            "the report has no skill `{wanted}`. {}",
            suggest(typed, report.skills.iter().map(|skill| skill.name.as_str()))
        ))
    })
}

pub fn find_case<'r>(skill: &'r SkillReport, wanted: &str) -> Result<&'r CaseResult, Failure> {
    let found = the_one(
        &skill.cases,
        &[&|case| case.id == wanted, &|case| case.has_id(wanted), &|case| case.id.contains(wanted)],
        |case| &case.id,
        wanted,
    )?;
    found.ok_or_else(|| {
        usage(format!(
            "{} has no case `{wanted}`. {}",
            skill.name,
            suggest(wanted, skill.cases.iter().map(|case| case.id.as_str()))
        ))
    })
}

pub fn run(arguments: &Arguments) -> Outcome {
    let report = arguments.report.read()?;
    let skill = &find_skill(&report, &arguments.skill)?;
    let detail = Detail {
        report: &report,
        skill,
        read_log: &|path| logs::read(arguments.report.folder(), path),
        report_flag: arguments.report.flag(),
    };
    print(&match &arguments.case {
        Some(case) => detail.case(find_case(skill, case)?),
        None => detail.skill(),
    });
    Ok(Exit::Finished)
}
