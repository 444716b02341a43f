//! The running half of a scan: checks the sandbox, runs the cases, and accounts for each one that did not run.

use std::rc::Rc;
use std::time::Duration;

use super::examine::Examined;
use super::{Options, ScanError};
use crate::agent::Agency;
use crate::blame::Judgement;
use crate::cases::Case;
use crate::config::profile::Profiles;
use crate::config::toml_file::suggest;
use crate::config::{Config, SandboxChoice};
use crate::model::{Blame, Canary, CaseResult, Cause, Fault, LeftOut, Mode, Origin, Outcome, Reason};
use crate::run::logs::Logs;
use crate::run::{Event, Runner, Setup, SkillCases, all_right};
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

/// Whether `--case` names this id, or a leading part of it.
fn names(wanted: &str, id: &str) -> bool {
    id.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
}

/// Whether a case is asked for, or is the one from which a case that is asked for derives.
fn leads_to(wanted: &str, case: &Case) -> bool {
    let script = case.script.as_deref().unwrap_or_default();
    let derived = match case.origin {
        Origin::Startup => vec![format!("sweep:{script}"), format!("boundary:sweep:{script}")],
        _ => vec![format!("boundary:{}", case.id)],
    };
    names(wanted, &case.id) || derived.iter().any(|id| names(wanted, id) || names(id, wanted))
}

/// Why the options leave a prompt case out.
pub fn lacks_agent(case: &Case, options: &Options) -> Option<LeftOut> {
    let agent = options.agent.as_ref().filter(|_| !options.static_only);
    match case.mode()? {
        Mode::TriggerOnly => Some(LeftOut::NoCheck),
        Mode::Scripted if agent.is_none() => Some(LeftOut::NoAgent),
        mode if mode.needs_model() && agent.is_none_or(|agent| agent.model.is_none()) => Some(LeftOut::NoModel),
        _ => None,
    }
}

pub fn check_case_ids(skills: &[Examined], options: &Options) -> Result<(), ScanError> {
    let planned = || skills.iter().flat_map(|skill| &skill.work).flat_map(|work| work.1.cases());
    let listed = || skills.iter().flat_map(|skill| &skill.report.cases).map(|case| case.id.as_str());
    let is_known =
        |wanted: &&String| planned().any(|case| leads_to(wanted, case)) || listed().any(|id| names(wanted, id));
    let Some(unknown) = options.cases.iter().find(|wanted| !is_known(wanted)).filter(|_| !skills.is_empty()) else {
        return Ok(());
    };
    let ids: Vec<_> = planned().map(|case| case.id.as_str()).chain(listed()).collect();
    Err(ScanError::Usage(format!("there is no case `{unknown}`. {}", suggest(unknown, ids.into_iter()))))
}

pub fn runner(options: &Options, config: &Config, logs: Logs, agency: Option<Rc<Agency>>) -> Runner {
    let (permissions, nursery) = (config.permissions(), Nursery::default());
    let choice = permissions.sandbox.unwrap_or(SandboxChoice::Auto);
    // A probe takes milliseconds, and an interrupted scan still needs its answer.
    let isolation = until_stopped(async { Ok(Isolation::probe(&nursery, choice).await) }, &Options::default());
    let isolation =
        isolation.map_or_else(Isolation::none, |probed| probed.unwrap_or_else(|| Isolation::none("interrupted")));
    Runner::new(Setup {
        nursery,
        boundary: options.boundary && isolation.holds_signals,
        isolation,
        agency,
        permissions,
        profiles: Profiles::new(&config.profiles),
        logs,
        cache: options.cache.clone(),
        may_install: options.may_install,
        may_reuse: options.may_reuse,
        settings: config.digest(),
        jobs: options.jobs,
    })
}

pub fn all(
    skills: &mut [Examined],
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
        .iter_mut()
        .filter_map(|skill| skill.work.take().map(|work| (skill, SkillCases::new(work.0, work.1))))
        .unzip();

    let is_selected =
        |case: &Case| options.cases.is_empty() || options.cases.iter().any(|wanted| leads_to(wanted, case));
    let is_wanted = |case: &Case| is_selected(case) && runner.is_safe(case) && lacks_agent(case, options).is_none();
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
            .any(|case| lacks_agent(case, options).is_none())
        {
            execution.canaries.clear();
        } else {
            execution.faults.push(Fault { part: "sandbox".into(), skill: None, message: reason.clone() });
        }
    } else {
        execution.notices.extend(runner.isolation.shortfall());
    }

    let unrun = |case: &Case| match &breakdown {
        _ if !is_selected(case) => case.not_run(LeftOut::NotSelected),
        _ if let Some(why) = lacks_agent(case, options) => case.not_run(why),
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
