//! Holds a skill's examples, and the names in its scripts, against the real packages.

mod answer;
mod history;
mod index;

use std::collections::BTreeSet;

use self::answer::{Answer, BlockRun};
use crate::blame::Judgement;
use crate::cases::Case;
use crate::cases::examples::Check;
use crate::model::{
    Blame, Blocks, CaseResult, Cause, Ending, Evidence, InstallProblem, Outcome, RaisedError, Reason, Run, RunFailure,
    Severity, Shortfall, Site,
};
use crate::parse::text;
use crate::rules::Findings;
use crate::run::Runner;
use crate::run::case::run::CapturedRun;
use crate::run::case::uses::Uses;
use crate::run::case::{CaseRunner, Finished, History};
use crate::run::environment::{Conditions, Learned};
use crate::run::sandbox::SandboxSetup;
use crate::run::schedule::SkillCases;
use crate::wording::Remark;
use crate::wording::examples::{self as words, Fault};

const RULE: &str = "broken-example";

pub struct ExampleRunner<'a> {
    pub runner: &'a Runner,
    pub work: &'a SkillCases,
    pub check: &'a Check,
}

/// One run of the checker.
struct Asked {
    captured: CapturedRun,
    setup: SandboxSetup,
    answer: Option<Answer>,
}

impl ExampleRunner<'_> {
    pub async fn run(&self) {
        let finished = match self.run_or_reuse().await {
            Ok(finished) => finished,
            Err(obstacle) => vec![Finished::plain(self.check.case.decided(Outcome::Skipped, obstacle))],
        };
        // A script has cases of its own, which already say what kept its packages from loading.
        let is_news = |one: &Finished| !self.check.is_of_scripts() || !one.findings.0.is_empty();
        finished.into_iter().filter(is_news).for_each(|one| self.work.hand_in(one.result, one.findings));
    }

    async fn run_or_reuse(&self) -> Result<Vec<Finished>, Judgement> {
        let (runner, skill, case) = (self.runner, &self.work.skill, &self.check.case);
        let conditions = self.conditions().await?;
        let key = self.work.key.get_or_init(|| runner.skill_key(skill));
        let entry = runner.place_for((skill, key), case, &conditions, false).await;
        if let Some(earlier) = runner.restore(&entry) {
            return Ok(earlier);
        }
        let finished = self.judge(&conditions).await?;
        runner.keep(&entry, &finished, Uses::unseen());
        Ok(finished)
    }

    /// Names are held only against the very releases that the author would get.
    async fn conditions(&self) -> Result<Conditions, Judgement> {
        let not_installed = |problem| Judgement::new(Blame::Environment, Cause::Package, Reason::Install { problem });
        let conditions = self.runner.conditions(&self.check.case.needs, &Learned::default()).await;
        let conditions = conditions.map_err(|refusal| not_installed(refusal.problem))?;
        let mut gaps = conditions.environment.gaps.iter().map(|gap| &gap.problem);
        let older = gaps.find(|problem| matches!(problem, InstallProblem::OlderRelease { .. })).cloned();
        let is_needed = conditions.environment.packages.is_empty() || self.check.is_of_scripts();
        let lacking = conditions.refusal.clone().or(conditions.aside.clone()).filter(|_| is_needed);
        match older.or(lacking.map(|refusal| refusal.problem)) {
            Some(problem) => Err(not_installed(problem)),
            None => Ok(conditions),
        }
    }

    async fn ask(&self, case: &Case, conditions: &Conditions) -> Result<Asked, Judgement> {
        let (runner, skill) = (self.runner, &self.work.skill);
        let turn = (runner.turns.acquire().await, runner.machine.read().await);
        let mut sandbox = runner.open_sandbox(skill, case, conditions).await?;
        let captured = runner.run_once(&mut sandbox, (skill, case), case.cold_timeout, false).await?;
        drop(turn);
        let answer = serde_json::from_slice(&captured.stdout).ok().filter(|_| captured.run.exit_code == Some(0));
        Ok(Asked { captured, setup: sandbox.close().await, answer })
    }

    /// The result of the check itself, then that of each block that ran.
    async fn judge(&self, conditions: &Conditions) -> Result<Vec<Finished>, Judgement> {
        let Asked { captured, setup, answer } = self.ask(&self.check.case, conditions).await?;
        let mut whole = self.recorded(&self.check.case, &captured, (&setup, conditions))?;
        let Some(answer) = answer else {
            let shortfall = captured.shortfall.unwrap_or(Shortfall::ExitCode { code: 0, expected: 0 });
            let evidence = Evidence { failure: Some(shortfall.into()), ..Reason::PackagesDidNotLoad.into() };
            whole.record.failure =
                Some((Outcome::Skipped, Judgement::new(Blame::Undetermined, Cause::Package, evidence)));
            return Ok(vec![Finished::plain(whole.record.into_result(&self.check.case))]);
        };
        let answer = answer.within(self.check);
        let (mut findings, faults) = (Findings::default(), self.with_history(&answer.faults, conditions).await);
        let mut broken = BTreeSet::new();
        for (unit, fault) in &faults {
            self.report(*unit, fault, &mut findings);
            broken.insert(*unit);
        }
        let (mut blocks, mut worked) = (Vec::new(), BTreeSet::new());
        for block in &answer.runs {
            let result = &blocks.push_mut(self.of_block(block, &captured.run, (&setup, conditions))?).result;
            worked.extend(result.passed().then_some(block.unit));
            broken.extend(result.blames_skill().then_some(block.unit));
        }
        let mut counts = Blocks::default();
        for unit in 0..self.check.units.len() {
            match unit {
                _ if broken.contains(&unit) => counts.faulty += 1,
                _ if worked.contains(&unit) => counts.worked += 1,
                _ if answer.checked.contains(&unit) => counts.names_found += 1,
                _ => counts.unchecked += 1,
            }
        }
        let counts = (!self.check.is_of_scripts()).then_some(counts);
        whole.record.remarks.extend(counts.map(Remark::HeldAgainstPackages));
        let result = CaseResult { blocks: counts, ..whole.record.into_result(&self.check.case) };
        Ok([Finished { findings, ..Finished::plain(result) }].into_iter().chain(blocks).collect())
    }

    fn recorded<'s>(
        &'s self,
        case: &Case,
        captured: &CapturedRun,
        (setup, conditions): (&SandboxSetup, &Conditions),
    ) -> Result<CaseRunner<'s>, Judgement> {
        let mut recorder = CaseRunner::new(self.runner, &self.work.skill, &self.work.plan, case, History::default());
        let run = recorder.store("run-1", setup, captured)?;
        recorder.record.runs.push(run);
        recorder.record_conditions(setup, conditions);
        Ok(recorder)
    }

    fn report(&self, unit: usize, fault: &Fault, out: &mut Findings) {
        let (unit, skill) = (&self.check.units[unit], &self.work.skill);
        let subject = fault.keyword.as_ref().map_or(fault.name.clone(), |keyword| format!("{}.{keyword}", fault.name));
        let draft = out.add(RULE, &subject, (&unit.file, unit.line + fault.line - 1), words::message(fault));
        // An agent is sure to read SKILL.md, and a script's line may lie on a path that nothing takes.
        draft.soften_if(unit.file != skill.found.entry, Severity::Warning).remedy(words::remedy(fault));
        draft.finding.script = unit.is_script.then(|| unit.file.clone());
    }

    /// A block's input is whatever the reader would bring, so only an error about a package's own objects is the skill's.
    fn of_block(
        &self,
        block: &BlockRun,
        whole: &Run,
        given: (&SandboxSetup, &Conditions),
    ) -> Result<Finished, Judgement> {
        let (case, unit) = (self.check.case_of(block.unit), &self.check.units[block.unit]);
        let run = Run {
            command: case.command.clone(),
            ending: if block.exit_code.is_some() { Ending::Exit } else { Ending::Timeout },
            exit_code: block.exit_code,
            seconds: block.seconds,
            files: Vec::new(),
            blocked_hosts: Vec::new(),
            ..whole.clone()
        };
        let captured = CapturedRun::new(run, block.stdout.clone().into(), block.stderr.clone().into());
        let (mut record, mut findings) = (self.recorded(&case, &captured, given)?.record, Findings::default());
        let at = block.error.as_ref().and_then(|error| error.line).map(|line| (unit.file.clone(), line));
        let error = block.error.as_ref().map(|error| RaisedError {
            summary: error.summary.clone(),
            at: at.clone(),
            caught: false,
            undefined: None,
        });
        let shortfall = block.exit_code.map_or(Shortfall::Timeout { seconds: block.seconds.floor() }, |code| {
            Shortfall::ExitCode { code, expected: 0 }
        });
        let failure = Some(RunFailure { shortfall, said: None, error });
        let judged = |blame, cause, reason: Reason| {
            Some((
                Outcome::Failed,
                Judgement::new(blame, cause, given.0.plain_data(Evidence { failure, ..reason.into() })),
            ))
        };
        match (block.error.as_ref().and_then(|error| Some((error.name.as_ref()?, &error.summary))), at) {
            _ if block.exit_code == Some(0) => {}
            (Some((name, summary)), Some((file, line))) => {
                let source = text::excerpt(&unit.source, line.saturating_sub(unit.line) + 1);
                let message = words::crash(name, summary, &given.1.environment.releases());
                findings
                    .add(RULE, name, (&file, line), given.0.plain(&message))
                    .soften_if(file != self.work.skill.found.entry, Severity::Warning);
                record.crash_site = Some(Site { file, line, source });
                record.failure = judged(Blame::Skill, Cause::Crash, Reason::Failure);
            }
            _ => record.failure = judged(Blame::Undetermined, Cause::Input, Reason::NeedsReadersInput),
        }
        Ok(Finished { findings, ..Finished::plain(record.into_result(&case)) })
    }
}

impl Finished {
    fn plain(result: CaseResult) -> Self {
        Self { result, findings: Findings::default(), learned: Learned::default() }
    }
}
