//! The running half of a scan: checks the sandbox, runs the cases, and accounts for each one that did not run.

use std::rc::Rc;
use std::time::Duration;

use super::examine::Examined;
use super::{Options, Selection};
use crate::agent::Agency;
use crate::blame::Judgement;
use crate::cases::Case;
use crate::config::{Config, SandboxChoice};
use crate::model::{Blame, Canary, CaseResult, Cause, Fault, LeftOut, Origin, Outcome, Reason};
use crate::run::logs::Logs;
use crate::run::{Event, Runner, SkillCases, all_right};
use crate::sandbox::Backend;
use crate::sandbox::nursery::Nursery;
use crate::sandbox::probe::Isolation;

#[derive(Default)]
pub struct Execution {
    pub backend: Option<Backend>,
    pub canaries: Vec<Canary>,
    pub faults: Vec<Fault>,
    pub notices: Vec<String>,
}

pub fn runner(options: &Options, config: &Config, logs: Logs, agency: Option<Rc<Agency>>) -> Runner {
    crate::process::allow_open_files();
    let (settings, nursery) = (options.for_running(config), Nursery::default());
    let choice = settings.permissions.sandbox.unwrap_or(SandboxChoice::Auto);
    // A probe takes milliseconds, and an interrupted scan still needs its answer.
    let isolation = until_stopped(async { Ok(Isolation::probe(&nursery, choice).await) }, &Options::default());
    let isolation =
        isolation.map_or_else(Isolation::none, |probed| probed.unwrap_or_else(|| Isolation::none("interrupted")));
    Runner::new(settings, (nursery, isolation), logs, agency)
}

pub fn all(
    skills: Vec<&mut Examined>,
    options: &Options,
    runner: impl FnOnce() -> Runner,
    tell: &dyn Fn(Event),
) -> Execution {
    let mut execution = Execution::default();
    if options.static_only || skills.is_empty() {
        return execution;
    }
    let runner = Rc::new(runner());
    let backend = runner.isolation.backend;
    let (owners, assignments): (Vec<_>, Vec<_>) = skills
        .into_iter()
        .filter_map(|skill| skill.work.take().map(|work| (skill, SkillCases::new(work.0, work.1))))
        .unzip();

    let selection = Selection::of(options);
    let is_wanted = |case: &Case| selection.leaves_out(case).is_none() && runner.is_safe(case);
    let work = async {
        execution.canaries = runner.canaries().await?;
        all_right(&execution.canaries)?;
        if assignments
            .iter()
            .flat_map(|assignment| assignment.plan.cases())
            .any(|case| case.prompt.is_some() && is_wanted(case))
        {
            runner.check_agent().await?;
        }
        execution.backend = Some(backend);
        execution.faults = runner.run_all(&assignments, is_wanted, tell).await;
        Ok(())
    };
    let breakdown = until_stopped(work, options).err().map(|error| error.to_string());
    if let Some(reason) = &breakdown {
        execution.notices.push(format!(
            "NOTHING WAS RUN, and no skill is blamed for it: {reason}. Run `skillpulse doctor` for the remedy."
        ));
        if !assignments
            .iter()
            .flat_map(|assignment| assignment.plan.cases())
            .any(|case| selection.lacks_agent(case).is_none())
        {
            execution.canaries.clear();
        } else {
            execution.faults.push(Fault { part: "sandbox".into(), skill: None, message: reason.clone() });
        }
    } else {
        execution.notices.extend(runner.isolation.shortfall());
    }

    let unrun = |case: &Case| match &breakdown {
        _ if let Some(why) = selection.leaves_out(case) => case.not_run(why),
        _ if !runner.is_safe(case) => case.left_out(Reason::Unsafe { backend: backend.to_string() }),
        None if options.is_stopped() => case.not_run(LeftOut::Interrupted),
        error => {
            let reason = Reason::NothingRan { error: error.clone() };
            case.decided(Outcome::Skipped, Judgement::new(Blame::Scanner, Cause::Sandbox, reason))
        }
    };
    for (owner, assignment) in owners.into_iter().zip(&assignments) {
        let mut results = assignment.take_results();
        let missing: Vec<_> = assignment
            .plan
            .cases()
            .filter(|case| results.cases.iter().all(|result| result.id != case.id))
            .map(unrun)
            .collect();
        results.cases.extend(missing);
        sort(&mut results.cases, assignment);
        results
            .findings
            .sort_by(|a, b| (&a.file, a.line, &a.message, &a.case).cmp(&(&b.file, b.line, &b.message, &b.case)));
        owner.report.cases = results.cases;
        owner.report.findings.extend(results.findings);
    }
    execution
}

/// Declared cases come first, as written; then each script's, in the order in which they ran.
fn sort(cases: &mut [CaseResult], assignment: &SkillCases) {
    let position = |case: &CaseResult| assignment.plan.cases().position(|planned| planned.id == case.id);
    cases.sort_by_cached_key(|case| match case.origin {
        Origin::Declared => (None, case.origin, position(case), String::new()),
        Origin::Example => (Some(None), case.origin, None, format!("{:?} {:9}", case.file, case.line.unwrap_or(0))),
        _ => (Some(case.script.clone()), case.origin, position(case), case.id.clone()),
    });
}

/// Dropping the work closes every sandbox's channel, which ends all that runs in it.
pub fn until_stopped<T>(
    work: impl Future<Output = std::io::Result<T>>,
    options: &Options,
) -> std::io::Result<Option<T>> {
    let stopped = async {
        while !options.is_stopped() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let tasks = tokio::task::LocalSet::new();
    let ended = tasks.block_on(&runtime, async {
        tokio::select! {
            ended = work => ended.map(Some),
            () = stopped => Ok(None),
        }
    });
    drop(tasks);
    runtime.shutdown_background();
    ended
}
