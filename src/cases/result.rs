//! What a report says of a case before any run, and the case again from what a report says.

use std::collections::BTreeMap;

use super::{Case, mend};
use crate::blame::Judgement;
use crate::model::{CaseResult, Cause, Evidence, Lack, Layers, LeftOut, Outcome, PromptResult, Reason, Substitute};
use crate::skill::Skill;

impl CaseResult {
    pub(crate) fn conclude(&mut self, outcome: Outcome, Judgement { blame, cause, evidence }: Judgement) {
        (self.outcome, self.blame) = (outcome, Some(blame));
        self.give_grounds(cause, *evidence);
    }

    fn give_grounds(&mut self, cause: Cause, evidence: Evidence) {
        (self.cause, self.evidence, self.grounds) = (Some(cause), Some(evidence.to_string()), Some(evidence));
        self.remedy = self.find_remedy();
    }
}

impl Case {
    /// Its result where that is known without a run.
    pub fn decided(&self, outcome: Outcome, judgement: Judgement) -> CaseResult {
        let mut result = self.blank_result();
        result.conclude(outcome, judgement);
        result
    }

    /// Its result where the scan chose not to run it.
    pub fn left_out(&self, reason: Reason) -> CaseResult {
        let mut result = CaseResult { outcome: Outcome::Skipped, ..self.blank_result() };
        result.give_grounds(Cause::LeftOut, reason.into());
        result
    }

    pub fn not_run(&self, why: LeftOut) -> CaseResult {
        self.left_out(Reason::LeftOut { why })
    }

    /// What it has in place of real programs, keys and services.
    pub fn substitutes(&self) -> Vec<Substitute> {
        let programs = self.stand_ins.iter().map(|stand_in| Substitute::Program { name: stand_in.program.clone() });
        let replies = self.mocks.iter().map(|mock| Substitute::Reply { url: mock.url.clone() });
        let keys = self.dummies.keys().map(|name| Substitute::Key { name: name.clone() });
        programs.chain(replies).chain(keys).fold(Vec::new(), |mut all, substitute| {
            all.extend((!all.contains(&substitute)).then_some(substitute));
            all
        })
    }

    /// The case as it last ran, after it was given each of `lacks` in turn.
    pub fn as_mended(&self, skill: &Skill, lacks: &[Vec<Lack>]) -> Self {
        lacks.iter().fold(self.clone(), |case, lacks| mend::mended(skill, &case, lacks).unwrap_or(case))
    }

    /// A pass with no runs.
    pub fn blank_result(&self) -> CaseResult {
        CaseResult {
            id: self.id.clone(),
            former_id: self.former_id.clone(),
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
            outcome: Outcome::Passed,
            blame: None,
            cause: None,
            evidence: None,
            grounds: None,
            remedy: None,
            work: None,
            worked_in_steps: Vec::new(),
            against: self.substitutes(),
            lacks: Vec::new(),
            lines_run: BTreeMap::new(),
            blocks: None,
            overrules_reading: false,
            crash_site: None,
            made_up: self.made_up.clone(),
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
