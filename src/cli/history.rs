//! `skillpulse history`.

use std::path::PathBuf;

use clap::Args;

use super::{Exit, Outcome, baseline, notice, print, publish, usage};
use crate::compare::history;
use crate::config::toml_file::suggest;
use crate::parse::path;
use crate::render::changes;
use crate::store;

/// Each skill's score and proof over saved versions
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse history skillpulse-baseline.json")]
pub struct Arguments {
    /// Baselines or reports, oldest first. A baseline holds every version that was saved to it
    #[arg(value_name = "BASELINE|REPORT", default_value = baseline::FILE)]
    versions: Vec<PathBuf>,
    /// Only this skill, by its path or its folder's name
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    /// Also plot it in this report's page
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (mut versions, mut last) = (Vec::new(), None);
    for file in &arguments.versions {
        let mut saved = baseline::read(file)?;
        // Several files of one day are told apart by their names.
        if let ([only], [_, _, ..]) = (&mut saved.history[..], &arguments.versions[..])
            && only.label == only.date
        {
            only.label = file.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        let moves = last.map(|last| crate::compare::moves(&last, &saved)).unwrap_or_default();
        versions = history::joined(&history::moved(&versions, &moves), &saved.history, saved.partial);
        last = Some(saved);
    }
    let states = history::states(&versions);
    let paths = states.last().into_iter().flat_map(|last| last.keys().map(String::as_str));
    let wanted = paths.clone().filter(|own| arguments.skill.as_ref().is_none_or(|name| path::ends_with(own, name)));
    let mut rows: Vec<(_, Vec<_>)> = wanted
        .map(|path| (path, states.iter().map(|state| state.get(path).copied().unwrap_or_default()).collect()))
        .collect();
    if let Some(name) = arguments.skill.as_ref().filter(|_| rows.is_empty()) {
        return Err(usage(format!(
            "none of the saved versions has a skill `{name}`. {}",
            suggest(name, paths.map(path::file_name))
        )));
    }
    rows.sort_by_key(|(_, points)| points.iter().all(|point| *point == points[0]));
    print(&changes::history(&versions.iter().map(|version| version.label.as_str()).collect::<Vec<_>>(), &rows));
    if let Some(folder) = &arguments.report {
        publish::write(&crate::Report { history: versions, ..store::read_report(folder)? }, folder)?;
        notice(&format!("The charts are in {}#/history", folder.join("index.html").display()));
    }
    Ok(Exit::Finished)
}
