//! `skillpulse fix`.

use std::collections::{BTreeMap, HashMap};

use clap::Args;

use super::scan::{Running, Selection, with_progress};
use super::skills::for_each;
use super::{Exit, Failure, Outcome, notice, print, progress, tell};
use crate::model::counted;
use crate::render::text::{inert, one_line};
use crate::repair::{self, Edit, Offer};
use crate::scan::Options;
use crate::verify::{self, Candidates, Trial};

/// Repair what is certain: quoting, a BOM, letter case, line endings, the execute bit
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse fix skills/
  skillpulse fix skills/ --write
  skillpulse fix skills/ --verify")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Make the changes, and not just show them
    #[arg(long)]
    write: bool,
    /// Also repair requirements, version bounds, flags, paths and hooks; each is tried on a copy, and offered only if its case then passes
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    running: Running,
}

fn show(edit: &Edit) {
    let label = one_line(&edit.label);
    edit.remarks.iter().for_each(|remark| tell(&format!("{label}: {remark}\n")));
    if let Some((before, after)) = &edit.text {
        let [before, after] = [before, after].map(|text| inert(text));
        let old = if edit.path.exists() { format!("a/{label}") } else { "/dev/null".into() };
        let difference = similar::TextDiff::from_lines(&before, &after);
        print(&difference.unified_diff().context_radius(1).header(&old, &format!("b/{label}")).to_string());
    }
}

fn certain(options: &Options) -> Result<Vec<Edit>, Failure> {
    let of_skills = for_each(options, true, |skill, config| {
        let offers = repair::from_reading(skill, config);
        repair::edits(&skill.found.dir, &skill.found.path, offers.iter().filter(|offer| offer.is_certain))
    })?;
    Ok(of_skills.into_iter().flatten().collect())
}

fn account(trial: &Trial) -> String {
    match trial {
        Trial::Proved(Some(case)) => format!("Proved: with the repair, the case `{case}` passes."),
        Trial::Proved(None) => "Certain: this repair is safe without a test run.".into(),
        Trial::FindingRemains => "Not offered: the fault is still found after the repair.".into(),
        Trial::NoCaseRunsIt => "Not offered: no test case runs this line, so the repair cannot be tested.".into(),
        Trial::StillFails { case, why } => {
            format!("Not offered: with the repair, the case `{case}` still does not pass: {why}")
        }
        Trial::Breaks { case } => {
            format!("Not offered: with this skill's repairs, the case `{case}` no longer passes.")
        }
    }
}

fn proved(options: Options) -> Result<Vec<Edit>, Failure> {
    let scratch = tempfile::tempdir()?;
    let options = Options { out: scratch.path().into(), ..options };
    let report = with_progress(&options)?;
    if report.interrupted {
        return Err(Failure(Exit::Interrupted, "interrupted".into()));
    } else if let Some(fault) = report.self_check.faults.iter().find(|fault| fault.part == "sandbox") {
        let why = &fault.message;
        return Err(Failure(
            Exit::Incomplete,
            format!("no repair can be tried: {why}. Run `skillpulse doctor` to see how to fix that."),
        ));
    }
    let scanned: BTreeMap<_, _> = report.into_parts().into_iter().map(|skill| (skill.path.clone(), skill)).collect();
    let of_skills = for_each(&options, true, |skill, config| {
        let scanned = scanned.get(&skill.found.path).filter(|scanned| !scanned.findings.is_empty())?;
        let stands = |offer: &Offer| {
            scanned
                .findings
                .iter()
                .any(|it| it.identity() == offer.finding.identity() && !scanned.is_dismissed(&it.fingerprint))
        };
        let offers = repair::from_reading(skill, config).into_iter().chain(repair::from_runs(skill, scanned));
        let offers: Vec<_> = offers.filter(stands).collect();
        (!offers.is_empty()).then(|| Candidates { scanned: scanned.clone(), folder: skill.found.dir.clone(), offers })
    })?;
    let all: Vec<_> = of_skills.into_iter().flatten().collect();
    let trials = progress::shown(|tell| verify::try_all(&all, &options, tell))?;

    let (mut edits, mut mended, mut tried) = (Vec::new(), 0, 0);
    for (Candidates { scanned, folder, offers }, trials) in all.iter().zip(&trials) {
        let outcomes = || offers.iter().zip(trials);
        for finding in &scanned.findings {
            let Some((_, trial)) = outcomes().find(|(offer, _)| offer.finding.identity() == finding.identity()) else {
                continue;
            };
            (tried, mended) = (tried + 1, mended + usize::from(trial.is_proved()));
            let (place, message) = (one_line(&scanned.locate(&finding.file)), one_line(&finding.message));
            notice(&format!("{place}:{}: {message}\n  {}", finding.line, one_line(&account(trial))));
        }
        let passed = outcomes().filter(|(_, trial)| trial.is_proved()).map(|(offer, _)| offer);
        edits.extend(repair::edits(folder, &scanned.path, passed));
    }
    let found = counted(scanned.values().map(|skill| skill.findings.len()).sum(), "finding");
    notice(&format!(
        "Of {found}, {tried} had a possible repair, and {mended} of those passed the checks and are offered."
    ));
    Ok(edits)
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = arguments.selection.options();
    let mut edits = if arguments.verify { proved(arguments.running.apply(options))? } else { certain(&options)? };
    // A skill at a plugin's root has the same files as the plugin.
    let mut seen = HashMap::new();
    edits.retain(|edit| {
        let Some(first) = seen.get(&edit.label) else { return seen.insert(edit.label.clone(), edit.text.clone()).is_none() };
        if *first != edit.text {
            let label = one_line(&edit.label);
            notice(&format!("{label} has a further repair, which this run leaves out. Apply these repairs, then run `skillpulse fix` again."));
        }
        false
    });
    for edit in &edits {
        show(edit);
        if arguments.write {
            edit.apply()?;
        }
    }
    notice(&match (edits.len(), arguments.write) {
        (0, _) => "Nothing to repair.".into(),
        (files, true) => format!("Repaired {}.", counted(files, "file")),
        (files, false) => {
            format!("{} would change. Run again with --write to apply the repairs.", counted(files, "file"))
        }
    });
    Ok(Exit::Finished)
}
