//! `skillpulse fix`.

use clap::Args;

use super::scan::Selection;
use super::skills::for_each;
use super::{Exit, Outcome, notice, print};
use crate::model::counted;
use crate::render::text::{inert, one_line};
use crate::repair::{self, Edit};

/// Repair what is certain: quoting, a BOM, letter case, line endings, the execute bit
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse fix skills/
  skillpulse fix skills/ --write")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Make the changes, and not just show them
    #[arg(long)]
    write: bool,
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
    let mut edits: Vec<_> =
        for_each(&options, true, |skill, config| repair::plan(skill, config.selected_hosts(), config))?
            .into_iter()
            .flatten()
            .collect();
    // A skill at a plugin's root has the same files as the plugin.
    let mut seen = std::collections::HashSet::new();
    edits.retain(|edit| seen.insert(edit.label.clone()));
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
