//! Proves repairs: makes them on a copy of the library, runs the cases again, and keeps those that then pass.

mod copy;

use std::path::PathBuf;

use self::copy::Copy;
use crate::model::{CaseResult, Origin, SkillReport, Work};
use crate::parse::path;
use crate::repair::{self, Offer};
use crate::rules::Repair;
use crate::run::Event;
use crate::scan::{Options, ScanError, scan};

/// A repair that fails may have spoilt its neighbours' trial, so what passed is tried again without it.
const MAX_ROUNDS: usize = 4;

/// The repairs to try in one skill or plugin.
pub struct Candidates {
    pub scanned: SkillReport,
    pub folder: PathBuf,
    pub offers: Vec<Offer>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Trial {
    /// With the case that passes; `None` for a repair that is certain and has nothing to run.
    Proved(Option<String>),
    FindingRemains,
    NoCaseRunsIt,
    StillFails {
        case: String,
        why: String,
    },
    Breaks {
        case: String,
    },
}

impl Trial {
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved(_))
    }
}

/// Whether a case of the repaired skill runs what the repair changed.
fn runs(case: &CaseResult, Offer { finding, repair, .. }: &Offer) -> bool {
    let runs_its_script = finding.script.is_some() && case.script == finding.script;
    match repair {
        Repair::Require { name, .. } => case.installed.contains_key(name),
        Repair::ReplaceValue { .. } => case.file.as_ref() == Some(&finding.file) && case.line == Some(finding.line),
        _ if finding.script.as_ref() == Some(&finding.file) => runs_its_script,
        Repair::Replace { new, .. } => {
            let mut words = case.command.split([' ', '=', '\'', '"']);
            matches!(case.origin, Origin::Documented | Origin::Declared)
                && (finding.script.is_none() || runs_its_script)
                && words.any(|word| path::file_name(word) == path::file_name(new))
        }
        _ => runs_its_script,
    }
}

fn judge(offer: &Offer, before: &SkillReport, after: &SkillReport) -> Trial {
    let earlier = |case: &CaseResult| before.cases.iter().find(|it| it.id == case.id && it.command == case.command);
    let passed_before = |case: &CaseResult| earlier(case).is_some_and(|it| it.passed() && it.lacked().next().is_none());
    let broken = after.cases.iter().find(|case| !case.passed() && passed_before(case));
    let mut own: Vec<_> = after.cases.iter().filter(|case| runs(case, offer)).collect();
    // A case that passed anyway shows the repair only where the sandbox makes up for the fault.
    let is_made_up_for =
        offer.is_certain || ["install-location", "host-path", "hook-path"].contains(&&*offer.finding.rule);
    own.retain(|case| is_made_up_for || !passed_before(case));
    own.sort_by_key(|case| (!case.proves_work(), !case.blames_skill()));
    let works = |case: &&&CaseResult| case.passed() && case.work != Some(Work::Refused);
    if after.findings.iter().any(|finding| finding.identity() == offer.finding.identity()) {
        Trial::FindingRemains
    } else if let Some(case) = broken {
        Trial::Breaks { case: case.id.clone() }
    } else if let Some(case) = own.iter().find(works) {
        Trial::Proved(Some(case.id.clone()))
    } else if let Some(case) = own.first() {
        let why = case.evidence.clone().or(case.notes.first().cloned()).unwrap_or_default();
        Trial::StillFails { case: case.id.clone(), why }
    } else if offer.is_certain {
        Trial::Proved(None)
    } else {
        Trial::NoCaseRunsIt
    }
}

/// For each skill, how each of its offers came out. `options` are those of the scan that found the faults.
pub fn try_all(
    all: &[Candidates],
    options: &Options,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Vec<Vec<Trial>>, ScanError> {
    let mut trials: Vec<_> = all.iter().map(|it| vec![Trial::Proved(None); it.offers.len()]).collect();
    let mut open: Vec<_> = (0..all.len()).collect();
    for round in 1..=MAX_ROUNDS {
        if open.is_empty() {
            break;
        }
        let copy = Copy::of(options)?;
        for index in &open {
            let Candidates { scanned, folder, offers } = &all[*index];
            let alive = offers.iter().zip(&trials[*index]).filter(|(_, trial)| trial.is_proved()).map(|(it, _)| it);
            for edit in copy.path_of(folder).iter().flat_map(|own| repair::edits(own, &scanned.path, alive.clone())) {
                edit.apply().map_err(|error| ScanError::Usage(error.to_string()))?;
            }
        }
        let skills = open.iter().map(|index| all[*index].scanned.path.clone()).collect();
        let report = scan(&Options { skills, ..copy.options.clone() }, tell)?;
        if report.interrupted {
            return Err(ScanError::Interrupted);
        }
        let repaired = report.into_parts();
        open.retain(|index| {
            let (Candidates { scanned, offers, .. }, mut has_lost_one) = (&all[*index], false);
            let after = repaired.iter().find(|skill| skill.path == scanned.path).unwrap_or(scanned);
            for (offer, trial) in offers.iter().zip(&mut trials[*index]).filter(|(_, trial)| trial.is_proved()) {
                *trial = judge(offer, scanned, after);
                has_lost_one |= !trial.is_proved();
            }
            if has_lost_one && round == MAX_ROUNDS {
                trials[*index].iter_mut().filter(|it| it.is_proved()).for_each(|it| *it = Trial::NoCaseRunsIt);
            }
            has_lost_one && trials[*index].iter().any(Trial::is_proved)
        });
    }
    Ok(trials)
}
