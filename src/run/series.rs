//! The derived cases of one script, in turn: it must start before its commands mean anything, and a sweep builds on a
//! command that works.

use std::time::Duration;

use crate::blame::Judgement;
use crate::cases::{Case, Series, boundary, sweep};
use crate::model::{Blame, CaseResult, Cause, Ending, Outcome, Reason, Work};
use crate::run::Runner;
use crate::run::case::{CaseRunner, History};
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
    history: History,
}

impl<'a> SeriesRunner<'a> {
    pub fn new(runner: &'a Runner, assignment: &'a SkillCases) -> Self {
        Self { runner, assignment, history: History::default() }
    }

    /// Returns the result, and the case with all that it was given on the way.
    async fn run(&mut self, case: &Case) -> (CaseResult, Case) {
        let SkillCases { skill, plan, .. } = self.assignment;
        let key = self.assignment.key.get_or_init(|| self.runner.skill_key(skill));
        let finished = CaseRunner::new(self.runner, skill, plan, case, self.history.clone()).run(Some(key)).await;
        let mended = case.as_mended(skill, &finished.result.lacks);
        self.history.learned = finished.learned;
        self.history.has_worked |= finished.result.work == Some(Work::Done);
        self.assignment.hand_in(finished.result.clone(), finished.findings);
        (finished.result, mended)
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
        if self.run(case).await.0.passed() && case.is_declared_script() && case.expect.exit == 0 {
            self.try_boundaries(case).await;
        }
    }

    pub async fn series(mut self, series: &Series) {
        let (startup, _) = self.run(&series.startup).await;
        // What keeps the script from loading would only be shown again.
        let loads = !matches!(
            startup.cause,
            Some(Cause::Package | Cause::Interpreter | Cause::DependencyDrift | Cause::Requirements)
        );
        if let (Some(blame), Some(cause), Some(evidence), false) =
            (startup.blame, startup.cause, &startup.grounds, loads)
        {
            for case in &series.documented {
                let outcome = if blame == Blame::Skill { Outcome::Failed } else { Outcome::Skipped };
                let mut result = case.decided(outcome, Judgement::new(blame, cause, evidence.clone()));
                result.crash_site.clone_from(&startup.crash_site);
                self.assignment.hand_in(result, Default::default());
            }
            return;
        }
        let (mut working, mut stalls) = (Vec::new(), 0);
        for case in &series.documented {
            if stalls > 1 {
                let judgement = Judgement::new(Blame::Undetermined, Cause::Timeout, Reason::EarlierCommandsStalled);
                let result = case.decided(Outcome::Skipped, judgement);
                self.assignment.hand_in(result, Default::default());
                continue;
            }
            let (result, mended) = self.run(case).await;
            stalls += usize::from(result.runs.iter().any(|run| run.ending == Ending::Timeout));
            working.extend(result.passed().then_some((mended, result.proves_work())));
        }
        working.sort_by_key(|(_, did_work)| !did_work);
        // Some scripts ask for their key or their program before they look at `--help`.
        let starts = startup.passed()
            || matches!(startup.cause, Some(Cause::Variable | Cause::Program | Cause::Network | Cause::ExitCode));
        let built = if starts && stalls == 0 { self.sweep(series, &working).await } else { Vec::new() };
        if let Some(base) = working.iter().map(|(case, _)| case).chain(&built).next() {
            self.try_boundaries(base).await;
        }
    }

    /// `documented` are those that passed, each with whether it did any work. Returns the commands of its own making that did.
    async fn sweep(&mut self, series: &Series, documented: &[(Case, bool)]) -> Vec<Case> {
        let skill = &self.assignment.skill;
        let Some(script) = series.startup.script.as_ref().and_then(|script| skill.script(script)) else {
            return Vec::new();
        };
        let mut packages = series.startup.needs.packages.iter().chain(&self.history.learned.packages);
        let is_heavy = packages.any(|package| crate::parse::one_of(&package.name, HEAVY));
        let mut budget = Budget::new(series, if is_heavy { SMALL_SWEEP } else { sweep::BUDGET });
        let (mut bases, mut built) = (Vec::new(), Vec::new());
        for branch in sweep::branches(skill, script, &series.startup) {
            let takes_branch = |(case, _): &&(Case, bool)| {
                case.arguments
                    .as_ref()
                    .is_some_and(|words| branch.subcommand.is_none_or(|name| words.iter().any(|word| word == name)))
            };
            let base = documented
                .iter()
                .filter(takes_branch)
                .min_by_key(|(case, did_work)| (!did_work, case.inputs, case.command.len()));
            if let Some((base, true)) = base {
                bases.push(base.clone());
                continue;
            }
            // A command that passes with nothing to do is still a base for the options.
            let mut best = base.map(|(case, _)| case.clone());
            for start in branch.starts {
                match self.try_within(&mut budget, start).await {
                    Some((case, true)) => {
                        built.push(case.clone());
                        best = Some(case);
                        break;
                    }
                    passed => best = best.or(passed.map(|(case, _)| case)),
                }
            }
            bases.extend(best);
        }
        let each: Vec<_> = bases.iter().map(|base| sweep::variations(skill, script, base)).collect();
        for case in (0..sweep::BUDGET).flat_map(|turn| each.iter().filter_map(move |cases| cases.get(turn))) {
            self.try_within(&mut budget, case.clone()).await;
        }
        built
    }

    /// The case as it passed, if there was room for it, and whether it did any work.
    async fn try_within(&mut self, budget: &mut Budget, case: Case) -> Option<(Case, bool)> {
        if budget.left == 0 || budget.spent > SWEEP_TIME || budget.commands.contains(&case.command) {
            return None;
        }
        budget.commands.push(case.command.clone());

        let (result, mended) = self.run(&case).await;
        budget.spent += result.runs.iter().map(|run| Duration::from_secs_f64(run.seconds)).sum::<Duration>();
        let stalls = result.runs.iter().any(|run| matches!(run.ending, Ending::Timeout | Ending::Waiting));
        budget.left = if stalls { 0 } else { budget.left - 1 };
        result.passed().then_some((mended, result.proves_work()))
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
