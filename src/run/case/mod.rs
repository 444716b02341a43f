//! One case from start to judgement: its runs, and its fresh starts with more packages or a better input.

mod controls;
mod encoding;
mod excuses;
mod findings;
pub mod key;
mod lacks;
pub mod record;
mod reuse;
pub mod run;
mod steps;
pub mod uses;
mod work;

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use self::controls::Conclusion;
use self::record::Record;
use self::run::CapturedRun;
use self::uses::Uses;
use crate::blame::Judgement;
use crate::blame::crash::Nature;
use crate::cases::{Case, Plan};
use crate::config::profile::{self, Profile};
use crate::config::symptoms::Symptom;
use crate::model::{
    Blame, CaseResult, Cause, ControlChange, Ending, Evidence, Origin, Outcome, Reason, Repeats, SandboxNeed, Work,
};
use crate::output;
use crate::rules::Findings;
use crate::run::Runner;
use crate::run::environment::{Conditions, Learned};
use crate::run::sandbox::{SandboxSetup, hosting};
use crate::sandbox::{Backend, SetupError};
use crate::skill::Skill;
use crate::wording::Remark;

/// How often a case starts again with one more thing installed.
const MAX_RESTARTS: usize = 5;

/// What the earlier cases of a script have shown.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub learned: Learned,
    /// Whether the script has done its job, so that no control run need show it again.
    pub has_worked: bool,
}

pub struct CaseRunner<'a> {
    pub runner: &'a Runner,
    pub skill: &'a Skill,
    plan: &'a Plan,
    /// As it is now, with all that it has been given.
    pub case: Rc<Case>,
    pub record: Record,
    history: History,
    uses: RefCell<Uses>,
}

pub struct Finished {
    pub result: CaseResult,
    pub findings: Findings,
    pub learned: Learned,
}

/// The runs of one sandbox.
pub struct SandboxRuns {
    pub setup: SandboxSetup,
    pub earlier: Vec<CapturedRun>,
    /// Those of its command; or else the one run of `failed_step`.
    pub runs: Vec<CapturedRun>,
    /// The index of the declared step at which it ended.
    pub failed_step: Option<usize>,
}

/// How the runs of one sandbox are made.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    /// Beside other cases, with the observers in the first run.
    Usual,
    /// Without the observers, so that a failure is seen not to be their doing.
    Unobserved,
    /// With the machine to itself, and nothing to slow it.
    Alone,
}

impl From<SetupError> for Judgement {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Workspace(error) => {
                Self::new(Blame::Environment, Cause::Resources, Reason::NotCopied { error })
            }
            SetupError::Isolation(error) => {
                Self::new(Blame::Scanner, Cause::Sandbox, Reason::SandboxDidNotStart { error })
            }
        }
    }
}

impl From<io::Error> for Judgement {
    fn from(error: io::Error) -> Self {
        Self::new(Blame::Scanner, Cause::Sandbox, Reason::NotStored { error: error.to_string() })
    }
}

impl<'a> CaseRunner<'a> {
    pub fn new(runner: &'a Runner, skill: &'a Skill, plan: &'a Plan, case: &Case, history: History) -> Self {
        Self {
            runner,
            skill,
            plan,
            case: Rc::new(case.clone()),
            record: Record::default(),
            history,
            uses: RefCell::default(),
        }
    }

    /// With the skill's key, an earlier result may stand in for the runs, and this one is kept.
    pub async fn run(mut self, skill_key: Option<&key::SkillKey>) -> Finished {
        let (profile, conditions) = match self.prepare().await {
            Ok(prepared) => prepared,
            Err(obstacle) => return self.finish(Err(obstacle)),
        };
        let (runner, case) = (self.runner, self.case.clone());
        // A model's answers vary, and a hosted one changes unseen, so no earlier result stands in for them.
        if let Some((agency, prompt)) = runner.agency.as_deref().zip(case.prompt.as_ref()) {
            let ended = self.run_prompt(agency, prompt, &conditions, profile).await;
            return self.finish(ended);
        }
        let entry = match skill_key {
            Some(key) => Some(runner.place_for((self.skill, key), &case, &conditions, self.history.has_worked).await),
            None => None,
        };
        if let Some(earlier) = entry.as_ref().and_then(|entry| runner.restore(entry)?.pop()) {
            return earlier;
        }
        let ended = self.run_and_judge(conditions, profile).await;
        let uses = self.uses.take();
        runner.remember_uses(self.skill, &uses);
        let finished = self.finish(ended);
        entry.map(|entry| runner.keep(&entry, std::slice::from_ref(&finished), uses));
        finished
    }

    /// `ended` is an error where the case could not be run or judged at all.
    fn finish(mut self, ended: Result<(), Judgement>) -> Finished {
        if let Err(obstacle) = ended {
            self.record.failure = Some((Outcome::Skipped, obstacle));
        }
        let mishap = self.record.mishap.take();
        let result = self.record.into_result(&self.case);
        let (skill, outcome, cause) = (&self.skill.found.path, result.judgement(), result.cause);
        tracing::debug!(skill, case = result.id, outcome, ?cause, controls = result.control_runs.len(), "judged");
        let mut findings = findings::of(self.skill, &self.case, &result, &self.history.learned);
        mishap.inspect(|mishap| mishap.report(&mut findings));
        Finished { result, findings, learned: self.history.learned }
    }

    async fn prepare(&self) -> Result<(Option<&'a Profile>, Conditions), Judgement> {
        let profile = self.admit()?;
        match self.runner.conditions(&self.case.needs, &self.history.learned).await {
            Ok(conditions) => Ok((profile, conditions)),
            Err(refusal) => {
                Err(Judgement::new(Blame::Environment, refusal.cause, Reason::Install { problem: refusal.problem }))
            }
        }
    }

    /// What the case is known to need, and a weaker sandbox lacks.
    fn unmet_need(&self) -> Option<SandboxNeed> {
        let case = &self.case;
        match self.runner.isolation.backend {
            Backend::Namespaces => None,
            _ if !case.mocks.is_empty() => Some(SandboxNeed::Mocks),
            Backend::Unconfined => None,
            _ => case.expect.files.iter().any(|file| file.starts_with('/')).then_some(SandboxNeed::PrivateTemp),
        }
    }

    /// The profile that judges the case, or why it is not run.
    fn admit(&self) -> Result<Option<&'a Profile>, Judgement> {
        let (case, profiles) = (&self.case, &self.runner.profiles);
        if let Some(need) = self.unmet_need() {
            let backend = self.runner.isolation.backend.to_string();
            return Err(Judgement::new(Blame::Environment, Cause::Sandbox, Reason::NeedsNamespaces { need, backend }));
        } else if let Some(flaw) = case.unusable.clone() {
            return Err(Judgement::new(Blame::Undetermined, Cause::Input, Reason::UnusableCase { flaw }));
        } else if !case.origin.policy().has_product {
            return Ok(None);
        }
        // A name that is unknown has a finding of its own.
        let Some(profile) = profiles.get(&case.profile) else {
            return Ok(profiles.get(profile::DEFAULT).and_then(|usual| usual.as_ref().ok()));
        };
        let invalid = |flaw| Reason::InvalidProfile { profile: case.profile.clone(), flaw };
        match profiles.flaw(&case.profile) {
            Some(flaw) => Err(Judgement::new(Blame::Scanner, Cause::Profile, invalid(flaw))),
            None => Ok(profile.as_ref().ok()),
        }
    }

    async fn run_and_judge(&mut self, mut conditions: Conditions, profile: Option<&Profile>) -> Result<(), Judgement> {
        // The first pass that showed no work. It stands if no better input leads to more.
        let (mut idle_pass, mut restarts, mut manner) = (None, 0, Manner::Usual);
        let policy = self.case.origin.policy();
        loop {
            let made = self.run_in_sandbox(&self.case, &conditions, policy.runs, manner).await?;
            let conclusion = match (made.failed_step, made.runs.iter().find(|run| !run.passed())) {
                (_, None) => Conclusion::Passed(None),
                (Some(index), _) => self.blame_step(index, &made, &conditions, restarts < MAX_RESTARTS).await?,
                (None, Some(failed)) => match self.explain_warm_failures(&made, &conditions).await? {
                    Some(remark) => Conclusion::Passed(Some(remark)),
                    None => self.find_blame(&made, failed, &conditions, restarts < MAX_RESTARTS).await?,
                },
            };
            match conclusion {
                Conclusion::Restart(better, change) => {
                    self.record_control(change, &made)?;
                    (conditions, restarts) = (*better, restarts + 1);
                }
                Conclusion::Mend(mending) => self.mend(*mending, &made)?,
                // A step that failed only beside other cases has kept the case's own command from running.
                Conclusion::Passed(_) if made.failed_step.is_some() && policy.is_promised() => {
                    if std::mem::replace(&mut manner, Manner::Alone) == Manner::Alone {
                        let failure = made.runs[0].shortfall.clone().map(Into::into);
                        let evidence = Evidence { failure, ..Reason::Failure.into() };
                        let judgement = Judgement::new(Blame::Undetermined, Cause::ExitCode, evidence);
                        return self.fail(&made, &conditions, judgement).await;
                    }
                }
                Conclusion::Passed(remark) => {
                    let work = self.work_shown(&made, &conditions).await?;
                    let is_idle = work.is_some_and(|work| work != Work::Done);
                    let Some(mending) = is_idle.then(|| self.mending(&made.setup, &made.runs[0])).flatten() else {
                        self.try_windows_encoding(&made, &conditions).await?;
                        return self.pass(&made, &conditions, profile, remark, work);
                    };
                    let (case, mendings) = (self.case.clone(), self.record.lacks.len());
                    self.mend(mending, &made)?;
                    idle_pass.get_or_insert((case, mendings, made, remark, work));
                }
                Conclusion::Failed(judgement) => {
                    let Some((case, mendings, made, remark, work)) =
                        idle_pass.filter(|_| judgement.blame != Blame::Skill)
                    else {
                        return self.fail(&made, &conditions, judgement).await;
                    };
                    self.case = case;
                    self.record.lacks.truncate(mendings);
                    return self.pass(&made, &conditions, profile, remark, work);
                }
            }
        }
    }

    /// Runs a case in a fresh sandbox: its earlier steps once, then its command `count` times.
    async fn run_in_sandbox(
        &self,
        case: &Case,
        conditions: &Conditions,
        count: usize,
        manner: Manner,
    ) -> Result<SandboxRuns, Judgement> {
        let runner = self.runner;
        let next_up = runner.next_up.acquire().await;
        let mut sandbox = runner.open_sandbox(self.skill, case, conditions).await?;
        let turn = match manner {
            Manner::Alone => (None, Some(runner.machine.write().await)),
            _ => (Some((runner.turns.acquire().await, runner.machine.read().await)), None),
        };
        drop(next_up);
        sandbox.is_alone = manner == Manner::Alone;
        let earlier = runner.run_earlier_steps(&mut sandbox, (self.skill, case), manner == Manner::Usual).await?;
        let (failed_step, failed_run) = earlier.failed.unzip();
        let mut runs = Vec::from_iter(failed_run);
        for is_first in (0..count).map(|index| index == 0).filter(|_| failed_step.is_none()) {
            sandbox.gateway.rewind();
            let timeout = if is_first { case.cold_timeout } else { case.timeout };
            runs.push(
                runner.run_once(&mut sandbox, (self.skill, case), timeout, is_first && manner == Manner::Usual).await?,
            );
        }
        // The kernel takes a sandbox down mostly by waiting, and the next case need not wait with it.
        drop(turn);
        let made = SandboxRuns { setup: sandbox.close().await, earlier: earlier.runs, runs, failed_step };
        if manner == Manner::Usual {
            self.uses.borrow_mut().add(self.skill, case, &made);
        }
        Ok(made)
    }

    /// Why later runs that fail after a good first one are no fault.
    async fn explain_warm_failures(
        &mut self,
        made: &SandboxRuns,
        conditions: &Conditions,
    ) -> Result<Option<Remark>, Judgement> {
        let [cold, warm @ ..] = &made.runs[..] else { return Ok(None) };
        if !cold.passed() {
            return Ok(None);
        } else if warm.iter().all(|run| run.passed() || run.run.ending == Ending::Timeout) {
            return Ok(Some(Remark::SlowWhenWarm { seconds: self.case.timeout.as_secs_f64() }));
        }
        let trips = |run: &CapturedRun| Symptom::Leftovers.find(&run.text).is_some();
        if warm.iter().any(CapturedRun::passed) || cold.run.files.is_empty() && !warm.iter().all(trips) {
            return Ok(None);
        }
        let fresh = self.run_in_sandbox(&self.case, conditions, 1, Manner::Usual).await?;
        self.record_control(ControlChange::FreshSandbox, &fresh)?;
        Ok(fresh.runs[0].passed().then_some(Remark::TripsOnLeftovers))
    }

    fn pass(
        &mut self,
        made: &SandboxRuns,
        conditions: &Conditions,
        profile: Option<&Profile>,
        remark: Option<Remark>,
        work: Option<Work>,
    ) -> Result<(), Judgement> {
        self.record.crash_site = None;
        self.record_runs(made, conditions)?;
        self.record
            .remarks
            .extend(remark.into_iter().chain(work.filter(|work| *work != Work::Done).map(Remark::ProvesLittle)));
        self.record.work = work;
        self.record.remarks.extend(match (self.case.origin, &made.runs[0]) {
            (Origin::Hook, run) if run.passed() && run.run.exit_code != Some(0) => Some(Remark::Blocks),
            (Origin::Server, run) => hosting::tools_listed(&run.stdout).map(|count| Remark::ListsTools { count }),
            _ => None,
        });
        if let Some((run, profile)) = made.runs.iter().find(|run| run.passed()).zip(profile) {
            // A refusal that the case expects, a help text and a remark on stderr are no product.
            let may_be_quiet = !self.case.origin.policy().is_promised() || self.case.expect.stderr.asks_for_text();
            let only_remarks = may_be_quiet && run.product().is_empty();
            if self.case.expect.exit == 0 && work != Some(Work::Help) && !only_remarks {
                self.judge_output(made, run, profile);
            }
        }
        Ok(())
    }

    fn judge_output(&mut self, made: &SandboxRuns, run: &CapturedRun, profile: &Profile) {
        let mut check = match output::limits::judge_if_read(profile, run.product()) {
            Ok(check) => check,
            Err(remark) => return self.record.remarks.push(remark),
        };
        if let Some(crash) = run.crash(self.skill, &made.setup).filter(|crash| crash.nature != Nature::Other) {
            check.score = 0;
            check.problems.push(format!("it exits with 0 after an error in its own code: {}", crash.error()));
        }
        self.record.output = Some(made.setup.plain_data(check));
        // What only some runs show is chance. Later runs need not write the files again.
        let repeats = made.runs.iter().filter(|other| other.passed() && other.files.len() == run.files.len());
        let shapes: Vec<_> = repeats.map(|other| output::shape::of(other.product())).collect();
        let steady = shapes[0].iter().filter(|part| shapes.iter().all(|shape| shape.contains(part)));
        self.record.structure = steady.map(|part| made.setup.plain(part)).collect();
    }

    async fn fail(
        &mut self,
        made: &SandboxRuns,
        conditions: &Conditions,
        mut judgement: Judgement,
    ) -> Result<(), Judgement> {
        self.record_runs(made, conditions)?;
        if let Some(excuse) = (judgement.blame == Blame::Skill).then(|| self.withheld_by_the_machine(made)).flatten() {
            judgement = excuse;
        }
        judgement.evidence = made.setup.plain_data(judgement.evidence);
        let mut passed_once = made.runs.iter().any(CapturedRun::passed);
        if made.runs.len() == 1 && judgement.blame == Blame::Skill && judgement.cause != Cause::Timeout {
            // Only an observer sees an error that a script swallows.
            let manner = if made.runs[0].run.exit_code == Some(0) { Manner::Usual } else { Manner::Unobserved };
            let repeat = self.run_in_sandbox(&self.case, conditions, 1, manner).await?;
            let run = self.store("run-2", &repeat.setup, &repeat.runs[0])?;
            self.record.runs.push(run);
            passed_once = repeat.runs[0].passed();
            if passed_once {
                (judgement.blame, judgement.evidence.repeats) =
                    (Blame::Undetermined, Some(Repeats::PassedWhenRepeated));
            }
        }
        if let Some(index) = made.failed_step {
            self.point_at_step(index, &mut judgement);
        }
        let not_checked = judgement.blame == Blame::Environment
            && matches!(judgement.cause, Cause::Package | Cause::Interpreter | Cause::Sandbox);
        let outcome = match () {
            () if passed_once => Outcome::Flaky,
            () if not_checked => Outcome::Skipped,
            () => Outcome::Failed,
        };
        self.record.failure = Some((outcome, judgement));
        Ok(())
    }
}
