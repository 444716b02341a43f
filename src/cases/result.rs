//! The result of a case that has not run.

use std::collections::BTreeMap;

use super::Case;
use crate::blame::Judgement;
use crate::model::{CaseResult, Cause, Layers, Outcome, PromptResult};

impl Case {
    /// Its result where that is known without a run.
    pub fn decided(&self, outcome: Outcome, judgement: Judgement) -> CaseResult {
        let mut result = self.left_out("");
        result.conclude(outcome, judgement);
        result
    }

    /// Its result as long as it has not run.
    pub fn left_out(&self, reason: &str) -> CaseResult {
        CaseResult {
            id: self.id.clone(),
            tier: self.tier,
            origin: self.origin,
            script: self.script.clone(),
            command: self.command.clone(),
            file: self.source.as_ref().map(|(file, _)| file.clone()),
            line: self.source.as_ref().map(|(_, line)| *line),
            scenario: self.scenario.clone(),
            prompt: self.mode().map(|mode| PromptResult {
                mode,
                layers: Layers::default(),
                rate: None,
                threshold: None,
                skipped_checks: Vec::new(),
                lift: None,
            }),
            outcome: Outcome::Skipped,
            blame: None,
            cause: Some(Cause::LeftOut),
            evidence: Some(reason.into()),
            crash_site: None,
            made_up: self.made_up.clone(),
            supplied: self.files.clone(),
            setup: Vec::new(),
            runs: Vec::new(),
            control_runs: Vec::new(),
            output: None,
            host_folders: Vec::new(),
            packages: Vec::new(),
            installed: BTreeMap::new(),
            cached: false,
            variables: Vec::new(),
            unset_variables: Vec::new(),
            timeouts: None,
            structure: Vec::new(),
            notes: Vec::new(),
        }
    }
}
