//! One case from start to judgement: its runs and its repeats.

mod controls;
mod findings;
mod record;
mod reuse;
pub mod run;

use std::io;

use crate::blame::Judgement;
use crate::blame::crash::{self, Nature};
use crate::cases::{Case, Plan};
use crate::config::profile::{self, Profile};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, CaseResult, Cause, Ending, Origin, Outcome};
use crate::output;
use crate::rules::Findings;
use crate::run::Runner;
use crate::run::case::controls::Conclusion;
use crate::run::case::run::CapturedRun;
use crate::run::environment::{Conditions, Learned};
use crate::run::sandbox::SandboxSetup;
use crate::sandbox::{Backend, SetupError};
use crate::skill::Skill;

pub const DECLARED_RUNS: usize = 3;
/// How often a case starts again with one more thing installed.
const MAX_RESTARTS: usize = 5;

pub struct CaseRunner<'a> {
    pub runner: &'a Runner,
    pub skill: &'a Skill,
    pub plan: &'a Plan,
    pub case: &'a Case,
    pub result: CaseResult,
    pub findings: Findings,
    pub learned: Learned,
}

/// The runs of one sandbox.
pub struct SandboxRuns {
    pub setup: SandboxSetup,
    pub earlier: Vec<CapturedRun>,
    pub attempts: Vec<CapturedRun>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    Shared,
    Alone,
}

impl From<SetupError> for Judgement {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Workspace(evidence) => Self { blame: Blame::Environment, cause: Cause::Resources, evidence },
            SetupError::Isolation(reason) => Self {
                blame: Blame::Scanner,
                cause: Cause::Sandbox,
                evidence: format!("the sandbox did not start: {reason}"),
            },
        }
    }
}

impl From<io::Error> for Judgement {
    fn from(error: io::Error) -> Self {
        Self {
            blame: Blame::Scanner,
            cause: Cause::Sandbox,
            evidence: format!("the run could not be made or stored: {error}"),
        }
    }
}

impl CaseResult {
    pub(crate) fn conclude(&mut self, outcome: Outcome, Judgement { blame, cause, evidence }: Judgement) {
        (self.outcome, self.blame, self.cause, self.evidence) = (outcome, Some(blame), Some(cause), Some(evidence));
    }

    pub fn conclude_passed(&mut self) {
        (self.outcome, self.blame, self.cause, self.evidence, self.crash_site) =
            (Outcome::Passed, None, None, None, None);
    }
}

impl<'a> CaseRunner<'a> {
    /// With the skill's key, an earlier result may stand in for the runs, and this one is kept.
    pub async fn run(
        runner: &'a Runner,
        skill: &'a Skill,
        plan: &'a Plan,
        case: &'a Case,
        learned: Learned,
        skill_key: Option<&str>,
    ) -> Self {
        let mut this =
            Self { runner, skill, plan, case, result: case.left_out(""), findings: Findings::default(), learned };
        if let Err(obstacle) = this.run_or_reuse(skill_key).await {
            this.result.conclude(Outcome::Skipped, obstacle);
        }
        this
    }

    /// Fails where the case cannot be run or judged at all.
    async fn run_or_reuse(&mut self, skill_key: Option<&str>) -> Result<(), Judgement> {
        let profile = self.admit()?;
        let conditions = self.runner.conditions(&self.case.needs, &self.learned).await;
        let conditions = conditions.map_err(|refusal| Judgement {
            blame: Blame::Environment,
            cause: refusal.cause,
            evidence: format!("not checked: {}", refusal.problem),
        })?;
        // A model's answers vary, and a hosted one changes unseen, so no earlier result stands in for them.
        if let Some((agency, prompt)) = self.runner.agency.as_deref().zip(self.case.prompt.as_ref()) {
            self.run_prompt(agency, prompt, &conditions, profile).await?;
            self.report_findings();
            return Ok(());
        }
        let entry = match skill_key {
            Some(key) => Some(self.runner.entry_for(self.skill, key, self.case, &conditions).await),
            None => None,
        };
        if entry.as_ref().filter(|_| self.runner.may_reuse).and_then(|entry| self.restore(entry)).is_none() {
            self.run_and_judge(conditions, profile).await?;
            self.report_findings();
            entry.map(|entry| self.keep(&entry));
        }
        Ok(())
    }

    async fn run_and_judge(&mut self, mut conditions: Conditions, profile: Option<&Profile>) -> Result<(), Judgement> {
        let runs = if self.case.origin == Origin::Declared { DECLARED_RUNS } else { 1 };
        for restart in 0.. {
            let made = self.run_in_sandbox(self.case, &conditions, runs, Machine::Shared).await?;
            let conclusion = match made.attempts.iter().find(|attempt| !attempt.passed()) {
                None => Conclusion::Passed(None),
                Some(failed) => match self.explain_warm_failures(&made, &conditions).await? {
                    Some(note) => Conclusion::Passed(Some(note)),
                    None => self.find_blame(&made, failed, &conditions, restart < MAX_RESTARTS).await?,
                },
            };
            match conclusion {
                Conclusion::Restart(better, lacked) => {
                    self.record_control(format!("without {}", lacked.join(", ")), lacked, &made)?;
                    conditions = *better;
                    continue;
                }
                Conclusion::Passed(note) => {
                    self.record(&made, &conditions)?;
                    self.pass(&made, profile, note);
                }
                Conclusion::Failed(judgement) => {
                    self.record(&made, &conditions)?;
                    self.fail(&made, &conditions, judgement).await?;
                }
            }
            break;
        }
        Ok(())
    }

    /// What the case is known to need, and a weaker sandbox lacks.
    fn unmet_need(&self) -> Option<&'static str> {
        let (case, backend) = (self.case, self.runner.isolation.backend);
        match backend {
            Backend::Namespaces => None,
            _ if !case.mocks.is_empty() => Some("mocks"),
            Backend::Unconfined => None,
            _ => case.expect.files.iter().any(|file| file.starts_with('/')).then_some("a private /tmp"),
        }
    }

    /// The profile that judges the case, or why it is not run.
    fn admit(&self) -> Result<Option<&'a Profile>, Judgement> {
        let (case, profiles) = (self.case, &self.runner.profiles);
        let refuse = |blame, cause, evidence: String| Err(Judgement { blame, cause, evidence });
        if let Some(need) = self.unmet_need() {
            let backend = self.runner.isolation.backend;
            return refuse(
                Blame::Environment,
                Cause::Sandbox,
                format!("not checked: it needs {need}, which --sandbox {backend} cannot give"),
            );
        } else if let Some(reason) = &case.unusable {
            return refuse(Blame::Undetermined, Cause::Input, format!("the case cannot be judged: {reason}"));
        } else if !matches!(case.origin, Origin::Declared | Origin::Documented | Origin::Sweep | Origin::Eval) {
            return Ok(None);
        }
        // A name that is unknown has a finding of its own.
        let Some(profile) = profiles.get(&case.profile) else {
            return Ok(profiles.get(profile::DEFAULT).and_then(|usual| usual.as_ref().ok()));
        };
        match profiles.flaw(&case.profile) {
            Some(flaw) => {
                refuse(Blame::Scanner, Cause::Profile, format!("the profile `{}` is invalid: {flaw}", case.profile))
            }
            None => Ok(profile.as_ref().ok()),
        }
    }

    /// Runs a case in a fresh sandbox: its earlier steps once, then its command `runs` times.
    pub async fn run_in_sandbox(
        &self,
        case: &Case,
        conditions: &Conditions,
        runs: usize,
        machine: Machine,
    ) -> Result<SandboxRuns, Judgement> {
        let runner = self.runner;
        let next_up = runner.next_up.acquire().await;
        let mut sandbox = runner.open_sandbox(self.skill, case, conditions).await?;
        let turn = match machine {
            Machine::Shared => (Some((runner.turns.acquire().await, runner.machine.read().await)), None),
            Machine::Alone => (None, Some(runner.machine.write().await)),
        };
        drop(next_up);
        sandbox.is_alone = machine == Machine::Alone;
        let (mut earlier, mut attempts) = (Vec::new(), Vec::new());
        for line in &case.setup {
            earlier.push(sandbox.run_line(case, line, &[], case.cold_timeout).await?);
        }
        for index in 0..runs {
            attempts.push(
                runner
                    .attempt(&mut sandbox, self.skill, case, if index > 0 { case.timeout } else { case.cold_timeout })
                    .await?,
            );
        }
        // The kernel takes a sandbox down mostly by waiting, and the next case need not wait with it.
        drop(turn);
        Ok(SandboxRuns { setup: sandbox.close().await, earlier, attempts })
    }

    /// Why later runs that fail after a good first one are no fault.
    async fn explain_warm_failures(
        &mut self,
        made: &SandboxRuns,
        conditions: &Conditions,
    ) -> Result<Option<String>, Judgement> {
        let [cold, warm @ ..] = &made.attempts[..] else { return Ok(None) };
        if !cold.passed() {
            return Ok(None);
        } else if warm.iter().all(|attempt| attempt.passed() || attempt.run.ending == Ending::Timeout) {
            return Ok(Some(format!(
                "slow: it passed cold, but a warm run took over {} s",
                self.case.timeout.as_secs_f64()
            )));
        }
        let trips = |attempt: &CapturedRun| Symptom::Leftovers.find(&attempt.text()).is_some();
        let is_steady =
            warm.iter().all(|attempt| !attempt.passed()) && (!cold.run.files.is_empty() || warm.iter().all(trips));
        if !is_steady {
            return Ok(None);
        }
        let fresh = self.run_in_sandbox(self.case, conditions, 1, Machine::Shared).await?;
        self.record_control("in a fresh sandbox".into(), Vec::new(), &fresh)?;
        Ok(fresh.attempts[0]
            .passed()
            .then(|| "later runs fail on what the first one left; in a fresh sandbox it passes".into()))
    }

    fn pass(&mut self, made: &SandboxRuns, profile: Option<&Profile>, note: Option<String>) {
        let result = &mut self.result;
        result.conclude_passed();
        result.notes.extend(note);
        let Some((attempt, profile)) = made.attempts.iter().find(|attempt| attempt.passed()).zip(profile) else {
            return;
        };
        // A refusal that the case expects, a help text and a remark on stderr are no product.
        let asks_for_help = self.case.command.split_whitespace().any(|word| word == "--help");
        let only_remarks = self.case.origin != Origin::Declared && attempt.product().is_empty();
        if self.case.expect.exit == 0 && !asks_for_help && !only_remarks {
            let mut check = match output::limits::judge_if_read(profile, attempt.product()) {
                Ok(check) => check,
                Err(reason) => return result.notes.push(made.setup.plain(&reason)),
            };
            let swallowed = crash::find(&String::from_utf8_lossy(&attempt.stderr), self.skill, &made.setup.view.skill);
            if let Some(crash) = swallowed.filter(|crash| crash.nature != Nature::Other) {
                check.score = 0;
                check.problems.push(format!("it exits with 0 after an error in its own code: {}", crash.describe()));
            }
            check.problems.iter_mut().for_each(|problem| *problem = made.setup.plain(problem));
            result.output = Some(check);
            // What only some runs show is chance. Later runs need not write the files again.
            let repeats =
                made.attempts.iter().filter(|other| other.passed() && other.files.len() == attempt.files.len());
            let shapes: Vec<_> = repeats.map(|other| output::shape::of(other.product())).collect();
            let steady = shapes[0].iter().filter(|part| shapes.iter().all(|shape| shape.contains(part)));
            result.structure = steady.map(|part| made.setup.plain(part)).collect();
        }
    }

    async fn fail(
        &mut self,
        made: &SandboxRuns,
        conditions: &Conditions,
        mut judgement: Judgement,
    ) -> Result<(), Judgement> {
        judgement.evidence = made.setup.plain(&judgement.evidence);
        let mut passed_once = made.attempts.iter().any(CapturedRun::passed);
        if self.case.origin != Origin::Declared && judgement.blame == Blame::Skill && judgement.cause != Cause::Timeout
        {
            let repeat = self.run_in_sandbox(self.case, conditions, 1, Machine::Shared).await?;
            let run = self.store("run-2", &repeat.setup, &repeat.attempts[0])?;
            self.result.runs.push(run);
            passed_once = repeat.attempts[0].passed();
            if passed_once {
                judgement = Judgement {
                    blame: Blame::Undetermined,
                    evidence: format!("it passed when repeated, after: {}", judgement.evidence),
                    ..judgement
                };
            }
        }
        let not_checked = judgement.blame == Blame::Environment
            && matches!(judgement.cause, Cause::Package | Cause::Interpreter | Cause::Sandbox);
        let outcome = match () {
            () if passed_once => Outcome::Flaky,
            () if not_checked => Outcome::Skipped,
            () => Outcome::Failed,
        };
        self.result.conclude(outcome, judgement);
        Ok(())
    }
}
