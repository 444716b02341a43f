//! Whether an edit made a case stop passing, where the scan alone could blame nobody.

use serde::{Deserialize, Serialize};

use super::baseline::{SavedCase, SavedSkill};
use super::skill::Pair;
use crate::model::{Blame, CaseResult, Cause, Origin, Outcome, Reason, Substitute};
use crate::parse::text::has_word;

/// What a case that ran and did not pass went without.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setback {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unset_variables: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_programs: Vec<String>,
}

pub fn stand_ins(case: &CaseResult) -> Vec<String> {
    let name = |made: &Substitute| if let Substitute::Program { name } = made { Some(name.clone()) } else { None };
    case.against.iter().filter_map(name).collect()
}

pub fn dummies(case: &CaseResult) -> Vec<String> {
    let name = |made: &Substitute| if let Substitute::Key { name } = made { Some(name.clone()) } else { None };
    case.against.iter().filter_map(name).collect()
}

impl Setback {
    /// `None` where the cause is one that a machine or an outage brings by itself.
    pub fn of(case: &CaseResult) -> Option<Self> {
        let could_be_an_edit = match (case.blame?, case.reason()?) {
            (Blame::Undetermined, reason) => {
                !matches!(reason, Reason::TimesOutOnlyBesideOthers | Reason::PackagesDidNotLoad)
            }
            (
                Blame::Environment,
                Reason::UnknownImport { .. } | Reason::Programs { .. } | Reason::Substituted { .. },
            ) => true,
            (Blame::Environment, Reason::MayNotRead { .. }) => false,
            (Blame::Environment, _) => {
                matches!(
                    case.cause?,
                    Cause::Variable | Cause::Network | Cause::HiddenPath | Cause::Interactive | Cause::Server
                )
            }
            _ => false,
        };
        let mut missing_programs = stand_ins(case);
        if let Some(Reason::Programs { names }) = case.reason() {
            missing_programs.extend(names.iter().cloned());
        }
        let has_run = !case.runs.is_empty() && case.prompt.is_none() && case.outcome != Outcome::Flaky;
        (could_be_an_edit && has_run)
            .then(|| Self { unset_variables: [&case.unset_variables[..], &dummies(case)].concat(), missing_programs })
    }
}

/// A skill's cases of one origin for the script that this one runs.
fn fellows<'a>(skill: &'a SavedSkill, case: &'a SavedCase) -> impl Iterator<Item = &'a SavedCase> {
    let script = |case: &'a SavedCase| case.id.split(':').nth(1);
    skill.cases.iter().filter(move |other| other.origin == case.origin && script(other) == script(case))
}

impl Pair<'_> {
    pub(super) fn has_lost_proof(&self, case: &SavedCase) -> bool {
        let (Some(before), Some(setback)) = (self.before.filter(|_| self.is_edited()), &case.setback) else {
            return false;
        };
        // A documented command is filled in anew, and mended as far as it gets.
        let renumbered = || fellows(before, case).count() != fellows(self.after, case).count();
        let by_number = || {
            let earlier = before.cases.iter().find(|known| known.id == case.id && case.origin == Origin::Documented);
            earlier.filter(|earlier| !renumbered() && self.after.cases.iter().all(|other| !other.is(earlier)))
        };
        let Some(earlier) = self.earlier(case).or_else(by_number).filter(|earlier| earlier.outcome == Outcome::Passed)
        else {
            return false;
        };
        let had_program = |name: &String| {
            (before.programs.contains(name) || has_word(&earlier.command, name)) && !earlier.stand_ins.contains(name)
        };
        let lacks_what_it_had = setback.unset_variables.iter().any(|name| earlier.variables.contains(name))
            || setback.missing_programs.iter().any(had_program)
            || case.installed.len() < earlier.installed.len() && case.blame == Some(Blame::Environment);
        // An edit may rightly refuse a value that we only tried.
        let is_a_mere_try =
            case.origin.policy().explores && fellows(self.after, case).any(|other| other.outcome == Outcome::Passed);
        // Another release, or other flags, may have given the case other means.
        let has_same_means = self.is_alike || case.origin == Origin::Declared && case.blame != Some(Blame::Environment);
        !lacks_what_it_had && !is_a_mere_try && has_same_means && !self.has_drifted(case)
    }

    fn has_drifted(&self, case: &SavedCase) -> bool {
        self.after
            .findings
            .iter()
            .any(|finding| finding.rule == "case-drift" && finding.case.as_ref() == Some(&case.id))
    }
}
