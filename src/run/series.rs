//! The derived cases of one script, in turn: it must start before its commands mean anything, and a sweep builds on a
//! command that works.

use std::time::Duration;

use crate::blame::Judgement;
use crate::cases::{Case, Series, boundary, sweep};
use crate::model::{Blame, CaseResult, Cause, Ending, Outcome};
use crate::run::Runner;
use crate::run::case::CaseRunner;
use crate::run::environment::Learned;
use crate::run::schedule::SkillCases;

/// The sweep of a script with heavy packages. A count, and not a clock, keeps scans comparable.
const SMALL_SWEEP: usize = 6;
/// Packages that take seconds to import.
const HEAVY: &str = "pandas scipy matplotlib scikit-learn seaborn scanpy statsmodels transformers rdkit sympy";
/// Past this a sweep ends, whatever is left of its count.
const SWEEP_TIME: Duration = Duration::from_secs(90);

/// The cases of one script, or one case that stands alone, with what they have shown so far.
pub struct SeriesRunner<'a> {
    runner: &'a Runner,
    assignment: &'a SkillCases,
    learned: Learned,
}

impl<'a> SeriesRunner<'a> {
    pub fn new(runner: &'a Runner, assignment: &'a SkillCases) -> Self {
        Self { runner, assignment, learned: Learned::default() }
    }

    async fn run(&mut self, case: &Case) -> CaseResult {
        let SkillCases { skill, plan, .. } = self.assignment;
        let key = self.assignment.key.get_or_init(|| self.runner.skill_key(skill));
        let ran = CaseRunner::run(self.runner, skill, plan, case, self.learned.clone(), Some(key)).await;
        self.learned = ran.learned;
        self.assignment.hand_in(ran.result.clone(), ran.findings);
        ran.result
    }

    async fn try_boundaries(&mut self, base: &Case) {
        if !self.runner.boundary {
            return;
        }
        for case in &boundary::cases(&self.assignment.skill, base) {
            self.run(case).await;
        }
    }

    pub async fn single(mut self, case: &Case) {
        if self.run(case).await.passed() && case.is_declared_script() && case.expect.exit == 0 {
            self.try_boundaries(case).await;
        }
    }

    pub async fn series(mut self, series: &Series) {
        let startup = self.run(&series.startup).await;
        // What keeps the script from loading would only be shown again.
        let loads = !matches!(
            startup.cause,
            Some(Cause::Package | Cause::Interpreter | Cause::DependencyDrift | Cause::Requirements)
        );
        if let Some((blame, cause)) = startup.blame.zip(startup.cause).filter(|_| !loads) {
            for case in &series.documented {
                let mut result = case.decided(
                    if blame == Blame::Skill { Outcome::Failed } else { Outcome::Skipped },
                    Judgement { blame, cause, evidence: startup.evidence.clone().unwrap_or_default() },
                );
                result.crash_site.clone_from(&startup.crash_site);
                self.assignment.hand_in(result, Default::default());
            }
            return;
        }
        let (mut working, mut stalls) = (Vec::new(), 0);
        for case in &series.documented {
            if stalls > 1 {
                let evidence = "not checked: two earlier commands of this script did not end".into();
                let result = case.decided(
                    Outcome::Skipped,
                    Judgement { blame: Blame::Undetermined, cause: Cause::Timeout, evidence },
                );
                self.assignment.hand_in(result, Default::default());
                continue;
            }
            let result = self.run(case).await;
            stalls += usize::from(result.runs.iter().any(|run| run.ending == Ending::Timeout));
            working.extend(result.passed().then(|| case.clone()));
        }
        if startup.passed() && stalls == 0 {
            working.extend(self.sweep(series, &working).await);
        }
        if let Some(base) = working.first() {
            self.try_boundaries(base).await;
        }
    }

    /// Returns the commands of its own making that worked.
    async fn sweep(&mut self, series: &Series, documented: &[Case]) -> Vec<Case> {
        let skill = &self.assignment.skill;
        let Some(script) = series.startup.script.as_ref().and_then(|script| skill.script(script)) else {
            return Vec::new();
        };
        let mut packages = series.startup.needs.packages.iter().chain(&self.learned.packages);
        let is_heavy = packages.any(|package| crate::parse::one_of(&package.name, HEAVY));
        let mut budget = Budget::new(series, if is_heavy { SMALL_SWEEP } else { sweep::BUDGET });
        let (mut bases, mut built) = (Vec::new(), Vec::new());
        for branch in sweep::branches(skill, script, &series.startup) {
            let takes_branch = |case: &&Case| {
                case.arguments
                    .as_ref()
                    .is_some_and(|words| branch.subcommand.is_none_or(|name| words.iter().any(|word| word == name)))
            };
            if let Some(base) =
                documented.iter().filter(takes_branch).min_by_key(|case| (case.inputs, case.command.len()))
            {
                bases.push(base.clone());
                continue;
            }
            for start in branch.starts {
                if let Some(case) = self.try_within(&mut budget, start).await {
                    bases.push(case.clone());
                    built.push(case);
                    break;
                }
            }
        }
        let each: Vec<_> = bases.iter().map(|base| sweep::variations(skill, script, base)).collect();
        for case in (0..sweep::BUDGET).flat_map(|turn| each.iter().filter_map(move |cases| cases.get(turn))) {
            self.try_within(&mut budget, case.clone()).await;
        }
        built
    }

    /// The case, if there was room for it and it passed.
    async fn try_within(&mut self, budget: &mut Budget, case: Case) -> Option<Case> {
        if budget.left == 0 || budget.spent > SWEEP_TIME || budget.commands.contains(&case.command) {
            return None;
        }
        budget.commands.push(case.command.clone());

        let result = self.run(&case).await;
        budget.spent += result.runs.iter().map(|run| Duration::from_secs_f64(run.seconds)).sum::<Duration>();
        let stalls = result.runs.iter().any(|run| matches!(run.ending, Ending::Timeout | Ending::Waiting));
        budget.left = if stalls { 0 } else { budget.left - 1 };
        result.passed().then_some(case)
    }
}

struct Budget {
    left: usize,
    spent: Duration,
    /// Those that have run.
    commands: Vec<String>,
}

impl Budget {
    fn new(series: &Series, cases: usize) -> Self {
        Self {
            left: cases,
            spent: Duration::ZERO,
            commands: series.documented.iter().map(|case| case.command.clone()).collect(),
        }
    }
}
