//! All the cases of one skill that are known before any runs.

use std::sync::Arc;

use super::examples::Examples;
use super::{Case, boundary, declared, documented, hooks, launch, prompts, startup, sweep, tests};
use crate::model::Agent;
use crate::skill::{Script, Skill};

/// The derived cases of one script. They run in turn, since each builds on what the one before showed.
#[derive(Debug)]
pub struct Series {
    pub startup: Case,
    pub documented: Vec<Case>,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Declared cases, tests and prompts, which stand alone.
    pub single: Vec<Case>,
    pub series: Vec<Series>,
    pub examples: Examples,
}

impl Plan {
    /// Those that get derived cases. A plugin's script that only the host starts has its hook's case.
    fn scripts(skill: &Skill) -> impl Iterator<Item = &Script> {
        let is_called =
            |script: &Script| skill.invocations.iter().any(|call| call.script == skill.script_index(&script.path));
        skill.entry_points().filter(move |script| !skill.is_plugin || is_called(script))
    }

    /// The declared, eval and startup cases: all that a scan which runs nothing lists.
    pub fn outline(skill: &Skill) -> Self {
        let series = Self::scripts(skill)
            .map(|script| Series { startup: startup::case(skill, script, Arc::default()), documented: Vec::new() });
        let single = [declared::cases(skill), hooks::cases(skill, false), prompts::from_evals(skill, false)].concat();
        Self { single, series: series.collect(), examples: Examples::default() }
    }

    /// Without an agent, prompts are only listed.
    pub fn full(skill: &Skill, agent: Option<Agent>) -> Self {
        let series = Self::scripts(skill).map(|script| {
            let needs = Arc::new(launch::needs(skill, &[script]));
            Series {
                documented: documented::cases(skill, script, &needs),
                startup: startup::case(skill, script, needs),
            }
        });
        let probe = agent.and_then(Agent::host).map(|_| prompts::host_probe(skill));
        let prompts = probe.into_iter().chain(prompts::from_evals(skill, agent.is_some()));
        Self {
            single: declared::cases(skill)
                .into_iter()
                .chain(tests::cases(skill))
                .chain(hooks::cases(skill, true))
                .chain(prompts)
                .collect(),
            series: series.collect(),
            // The blocks of a plugin's documents are its skills'.
            examples: if skill.is_plugin { Examples::default() } else { Examples::of(skill) },
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.single
            .iter()
            .chain(self.series.iter().flat_map(|series| std::iter::once(&series.startup).chain(&series.documented)))
            .chain(self.examples.checks.iter().filter(|check| !check.is_of_scripts()).map(|check| &check.case))
    }

    /// The case with this id, among all that a scan could derive from these.
    pub fn find(&self, skill: &Skill, id: &str) -> Option<Case> {
        let mut all: Vec<_> = self.cases().cloned().collect();
        for series in &self.series {
            let Some(script) = series
                .startup
                .script
                .as_ref()
                .filter(|script| id.contains(*script))
                .and_then(|script| skill.script(script))
            else {
                continue;
            };
            let starts: Vec<_> =
                sweep::branches(skill, script, &series.startup).into_iter().flat_map(|branch| branch.starts).collect();
            let varied: Vec<_> = series
                .documented
                .iter()
                .chain(&starts)
                .flat_map(|base| sweep::variations(skill, script, base))
                .collect();
            all.extend(starts.into_iter().chain(varied));
        }
        let is_meant = |case: &Case| case.id == id || case.former_id.as_deref() == Some(id);
        let bases = all.iter().filter(|_| id.starts_with("boundary:"));
        let at_boundary = bases.flat_map(|base| boundary::cases(skill, base)).find(is_meant);
        at_boundary.or_else(|| all.into_iter().find(is_meant)).or_else(|| self.examples.find(id))
    }

    /// A documented command of the case's script that ought to work.
    pub fn example_for(&self, case: &Case) -> Option<&Case> {
        let documented = self.series.iter().flat_map(|series| &series.documented);
        documented
            .filter(|example| example.script == case.script && !example.misfits)
            .min_by_key(|example| example.inputs)
    }
}
