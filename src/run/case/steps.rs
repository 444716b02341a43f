//! What runs before a case's command: the earlier steps of a document's block, or the steps that the case declares.

use std::io;
use std::rc::Rc;

use super::controls::Conclusion;
use super::run::CapturedRun;
use super::{CaseRunner, SandboxRuns};
use crate::blame::Judgement;
use crate::blame::work::{Pass, Showing};
use crate::cases::Case;
use crate::model::Work;
use crate::run::Runner;
use crate::run::environment::Conditions;
use crate::run::sandbox::CaseSandbox;
use crate::skill::Skill;

#[derive(Default)]
pub struct EarlierRuns {
    pub runs: Vec<CapturedRun>,
    /// The declared step that did not pass, by its index. Nothing ran after it.
    pub failed: Option<(usize, CapturedRun)>,
}

impl Runner {
    /// A document's steps may fail, and the case goes on. A declared step must pass.
    pub async fn run_earlier_steps(
        &self,
        sandbox: &mut CaseSandbox,
        (skill, case): (&Skill, &Case),
        is_observed: bool,
    ) -> io::Result<EarlierRuns> {
        let mut earlier = EarlierRuns::default();
        for line in &case.setup {
            earlier.runs.push(sandbox.run_step(case, line).await?);
        }
        for index in 0..case.steps.len() {
            let step = case.at_step(index);
            let run = if case.origin.policy().is_promised() {
                self.run_once(sandbox, (skill, &step), case.cold_timeout, is_observed).await?
            } else {
                sandbox.run_command(skill, &step, case.cold_timeout, is_observed).await?
            };
            if !run.passed() {
                earlier.failed = Some((index, run));
                break;
            }
            earlier.runs.push(run);
            // What a step wrote meets no expectation of a later command.
            sandbox.written_earlier.append(&mut sandbox.written);
        }
        sandbox.gateway.mark();
        Ok(earlier)
    }
}

impl CaseRunner<'_> {
    /// Puts a step's failure to blame as that of a case which ends with the step.
    pub(super) async fn blame_step(
        &mut self,
        index: usize,
        made: &SandboxRuns,
        conditions: &Conditions,
        may_restart: bool,
    ) -> Result<Conclusion, Judgement> {
        let step = Rc::new(self.case.at_step(index));
        let whole = std::mem::replace(&mut self.case, step);
        let conclusion = self.find_blame(made, &made.runs[0], conditions, may_restart).await;
        self.case = whole;
        conclusion
    }

    /// Makes the step's script and line those that the case's result is about.
    pub(super) fn point_at_step(&mut self, index: usize, judgement: &mut Judgement) {
        let Case { script, source, .. } = self.case.at_step(index);
        self.case = Rc::new(Case { script, source, ..Case::clone(&self.case) });
        judgement.evidence.step = Some(index + 1);
    }

    /// The declared steps that did their script's job, each with that script.
    pub(super) fn steps_that_worked<'m>(&self, made: &'m SandboxRuns) -> Vec<(String, &'m CapturedRun)> {
        let worked = self.case.steps.iter().zip(&made.earlier).filter_map(|(step, run)| {
            // The case's files are not all meant for this step.
            let files = self.case.files.iter().map(|(file, _)| file.as_str());
            let given: Vec<_> = files.filter(|file| step.command.contains(file)).collect();
            let pass = Pass {
                skill: self.skill,
                run: &run.run,
                notes: &run.notes,
                text: &run.text,
                wrote: run.wrote(),
                expects_refusal: step.expect.exit != 0,
                inputs: self.case.inputs,
                given: &given,
                had_stdin: !step.stdin.is_empty(),
                is_declared: true,
                only_copied: false,
            };
            matches!(pass.showing(), Showing::Plain(Work::Done)).then_some((step.script.clone()?, run))
        });
        worked.collect()
    }
}
