//! Runs the cases of many skills side by side.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tokio::task::JoinSet;

use crate::cases::{Case, Plan};
use crate::model::{CaseResult, Fault, Finding};
use crate::rules::Findings;
use crate::run::Runner;
use crate::run::case::key::SkillKey;
use crate::run::examples::ExampleRunner;
use crate::run::series::SeriesRunner;
use crate::skill::Skill;

/// What a progress display is told. A unit is a case that stands alone, or all the derived cases of one script.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    Planned { units: usize },
    Finished { skill: &'a str },
}

#[derive(Debug, Default)]
pub struct Results {
    pub cases: Vec<CaseResult>,
    pub findings: Vec<Finding>,
}

/// One skill's cases. Results are handed in one by one, so that an interrupted scan keeps them.
pub struct SkillCases {
    pub skill: Skill,
    pub plan: Plan,
    /// Under which its results are kept.
    pub key: std::cell::OnceCell<SkillKey>,
    results: RefCell<Results>,
}

impl SkillCases {
    pub fn new(skill: Skill, plan: Plan) -> Rc<Self> {
        Rc::new(Self { skill, plan, key: Default::default(), results: RefCell::default() })
    }

    pub fn hand_in(&self, case: CaseResult, findings: Findings) {
        let mut results = self.results.borrow_mut();
        results.findings.extend(
            findings.quote(&self.skill).into_iter().map(|finding| Finding { case: Some(case.id.clone()), ..finding }),
        );
        results.cases.push(case);
    }

    /// Findings that no case shows.
    pub fn hand_in_findings(&self, findings: Findings) {
        self.results.borrow_mut().findings.extend(findings.quote(&self.skill));
    }

    pub fn take_results(&self) -> Results {
        self.results.take()
    }
}

enum Unit {
    Single(usize),
    Series(usize),
    Examples(usize),
    InstallLines,
}

impl Runner {
    /// Runs each unit that has a `wanted` case, and returns the panics. It needs a `LocalSet`.
    pub async fn run_all(
        self: &Rc<Self>,
        assignments: &[Rc<SkillCases>],
        wanted: impl Fn(&Case) -> bool,
        tell: &dyn Fn(Event),
    ) -> Vec<Fault> {
        let mut units = Vec::new();
        for assignment in assignments {
            let plan = &assignment.plan;
            let single =
                plan.single.iter().enumerate().filter(|(_, case)| wanted(case)).map(|(index, _)| Unit::Single(index));
            let series = plan
                .series
                .iter()
                .enumerate()
                .filter(|(_, series)| wanted(&series.startup) || series.documented.iter().any(&wanted));
            let checks = plan.examples.checks.iter().enumerate().filter(|(_, check)| wanted(&check.case));
            let install_lines = plan.examples.look_up.as_ref().filter(|case| wanted(case)).map(|_| Unit::InstallLines);
            let all = single
                .chain(series.map(|(index, _)| Unit::Series(index)))
                .chain(checks.map(|(index, _)| Unit::Examples(index)))
                .chain(install_lines);
            units.extend(all.map(|unit| (assignment.clone(), unit)));
        }
        tell(Event::Planned { units: units.len() });
        let (mut units, mut running, mut owners, mut faults) =
            (units.into_iter(), JoinSet::new(), HashMap::new(), Vec::new());
        loop {
            // More units than jobs are under way, so that some can wait for an install while the others run.
            for (assignment, unit) in units.by_ref().take((4 * self.jobs + 8).saturating_sub(running.len())) {
                let (runner, path) = (self.clone(), assignment.skill.found.path.clone());
                let task = running.spawn_local(async move {
                    let series_runner = SeriesRunner::new(&runner, &assignment);
                    match unit {
                        Unit::Single(index) => series_runner.single(&assignment.plan.single[index]).await,
                        Unit::Series(index) => series_runner.series(&assignment.plan.series[index]).await,
                        Unit::Examples(index) => {
                            let check = &assignment.plan.examples.checks[index];
                            ExampleRunner { runner: &runner, work: &assignment, check }.run().await;
                        }
                        Unit::InstallLines => runner.look_up_install_lines(&assignment).await,
                    }
                });
                owners.insert(task.id(), path);
            }
            let Some(ended) = running.join_next_with_id().await else { return faults };
            let skill =
                owners.remove(&ended.as_ref().map_or_else(|error| error.id(), |(id, ())| *id)).unwrap_or_default();
            tell(Event::Finished { skill: &skill });
            if let Some(panic) = ended.err().and_then(|error| error.try_into_panic().ok()) {
                faults.push(Fault {
                    part: "run".into(),
                    skill: Some(skill),
                    message: crate::rules::panic_message(&*panic),
                });
            }
        }
    }
}
