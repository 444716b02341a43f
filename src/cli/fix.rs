//! `skillpulse fix`.

use clap::Args;
use rayon::prelude::*;

use super::scan::Selection;
use super::{Exit, Failure, Outcome, notice, print, usage};
use crate::model::counted;
use crate::render::text::{inert, one_line};
use crate::repair::{self, Edit};
use crate::scan::{Options, Survey, with_workers};
use crate::skill::Skill;

/// Repair what is certain: quoting, a BOM, letter case, line endings, the execute bit
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Make the changes, and not just show them
    #[arg(long)]
    write: bool,
}

/// Applies `work` to each skill that the options select.
pub fn for_each_skill<T: Send>(
    options: &Options,
    work: impl Fn(&Skill, &crate::config::Config) -> T + Sync,
) -> Result<Vec<T>, Failure> {
    with_workers(options.jobs, || {
        let Survey { config, found, .. } = Survey::of(options)?;
        let skills = found.into_par_iter().map(|found| Skill::load(found, &config));
        let results: Vec<_> = skills
            .filter(|skill| options.selects(&skill.aliases) && !config.excludes(&skill.aliases))
            .map(|skill| work(&skill, &config))
            .collect();
        match (results.is_empty(), options.skills.first()) {
            (true, Some(name)) => {
                Err(usage(format!("there is no skill `{name}`. `skillpulse scan --static --all` lists them.")))
            }
            (true, None) => {
                Err(Failure(Exit::Incomplete, "no skill was found. A skill is a folder with a SKILL.md.".into()))
            }
            (false, _) => Ok(results),
        }
    })
}

fn show(edit: &Edit) -> String {
    let label = one_line(&edit.label);
    let mut out: String = edit.remarks.iter().map(|remark| format!("{label}: {remark}\n")).collect();
    if let Some((before, after)) = &edit.text {
        let [before, after] = [before, after].map(|text| inert(text));
        out += &similar::TextDiff::from_lines(&before, &after)
            .unified_diff()
            .context_radius(1)
            .header(&format!("a/{label}"), &format!("b/{label}"))
            .to_string();
    }
    out
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = arguments.selection.options();
    let edits: Vec<_> = for_each_skill(&options, |skill, config| repair::plan(skill, &options.hosts, config))?
        .into_iter()
        .flatten()
        .collect();
    for edit in &edits {
        print(&show(edit));
        if arguments.write {
            edit.apply()?;
        }
    }
    notice(&match (edits.len(), arguments.write) {
        (0, _) => "Nothing to repair.".into(),
        (files, true) => format!("Repaired {}.", counted(files, "file")),
        (files, false) => format!("{} would change. Run again with --write to do it.", counted(files, "file")),
    });
    Ok(Exit::Finished)
}
