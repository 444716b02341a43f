//! What was not checked, grouped by the remedy that would get it checked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::model::{Blame, CaseResult, Origin, Reason, Remedy, Report, ScriptState, SkillReport, counted, shortened};
use crate::wording::proof as words;

/// So that a line still has room for its counts and its skills.
const LONGEST_REMEDY: usize = 110;

#[derive(Default)]
pub struct Gap<'a> {
    pub remedy: String,
    /// Whether the remedy leaves open what is lacking, so that it needs an example.
    is_general: bool,
    scripts: usize,
    cases: usize,
    undetermined: usize,
    skills: Vec<&'a SkillReport>,
    /// Each script, and each case that none of those stands for.
    pub items: Vec<Item<'a>>,
}

#[derive(Serialize)]
pub struct Item<'a> {
    skill: &'a str,
    /// A script's path or a case's id.
    name: &'a str,
    case: Option<&'a str>,
    reason: Option<&'a str>,
}

/// By what the user is told to do, since several install problems may call for the same thing.
#[derive(Default)]
struct Gaps<'a>(BTreeMap<String, Gap<'a>>);

fn is_general(remedy: &Remedy) -> bool {
    matches!(
        remedy,
        Remedy::MendInstall { .. }
            | Remedy::UseOtherMachine
            | Remedy::UseNamespaces
            | Remedy::RaiseLimit
            | Remedy::NewerPython
            | Remedy::CheckProvider
    )
}

/// Once a script has worked or proved faulty, nothing is left open by its start-up case, or by cases that try what may
/// well be refused. A boundary case that the machine prevented stays open, since a flag asked for it.
fn is_open(case: &CaseResult, settled: &HashSet<&str>) -> bool {
    let is_settled = case.script.as_deref().is_some_and(|script| settled.contains(script));
    let was_prevented = case.origin == Origin::Boundary && case.blame != Some(Blame::Undetermined);
    let is_probe = case.origin == Origin::Startup || case.origin.policy().explores;
    // A block that lacks its reader's data has still been held against its packages.
    let is_block = case.reason() == Some(&Reason::NeedsReadersInput);
    !case.judged() && !is_block && (!is_probe || !is_settled || was_prevented)
}

impl<'a> Gaps<'a> {
    fn of_remedy(&mut self, remedy: &Remedy) -> &mut Gap<'a> {
        self.of_order(remedy.to_string(), is_general(remedy))
    }

    fn of_order(&mut self, remedy: String, is_general: bool) -> &mut Gap<'a> {
        self.0.entry(remedy.clone()).or_insert_with(|| Gap { remedy, is_general, ..Gap::default() })
    }

    fn of_case(&mut self, case: &CaseResult) -> Option<&mut Gap<'a>> {
        match (&case.remedy, case.cause.and_then(words::remedy_without_names)) {
            (Some(remedy), _) => Some(self.of_remedy(remedy)),
            (None, Some(remedy)) => Some(self.of_order(remedy.into(), true)),
            (None, None) => Some(self.of_remedy(&case.find_remedy()?)),
        }
    }

    fn add(&mut self, skill: &'a SkillReport) {
        let (mut settled, mut remedies) = (HashSet::new(), BTreeMap::new());
        for script in skill.proof.iter().flat_map(|proof| &proof.scripts) {
            let name = script.script.as_str();
            if matches!(script.state, ScriptState::Worked | ScriptState::Faulty) {
                settled.insert(name);
            } else if let Some(remedy) = &script.remedy {
                remedies.insert(name, remedy);
                let gap = self.of_remedy(remedy);
                gap.scripts += 1;
                let (case, reason) = (script.case.as_deref(), script.reason.as_deref());
                gap.list(skill, Item { skill: &skill.path, name, case, reason });
            }
        }
        for case in skill.cases.iter().filter(|case| is_open(case, &settled)) {
            let Some(gap) = self.of_case(case) else { continue };
            gap.cases += 1;
            gap.undetermined += usize::from(case.blame == Some(Blame::Undetermined));
            let of_its_script = case.script.as_deref().and_then(|script| remedies.get(script).copied());
            if of_its_script.is_none() || of_its_script != case.remedy.as_ref() {
                let reason = case.evidence.as_deref();
                gap.list(skill, Item { skill: &skill.path, name: &case.id, case: Some(&case.id), reason });
            }
        }
    }
}

/// The remedy that would prove the most comes first.
pub fn of<'a>(skills: impl IntoIterator<Item = &'a SkillReport>) -> Vec<Gap<'a>> {
    let mut gaps = Gaps::default();
    skills.into_iter().for_each(|skill| gaps.add(skill));
    let mut gaps: Vec<_> = gaps.0.into_values().collect();
    gaps.sort_by_key(|gap| Reverse((gap.scripts, gap.cases)));
    gaps
}

pub fn of_report(report: &Report) -> Vec<Gap<'_>> {
    of(&report.skills)
}

impl<'a> Gap<'a> {
    fn list(&mut self, skill: &'a SkillReport, item: Item<'a>) {
        if self.skills.last().is_none_or(|last| last.path != skill.path) {
            self.skills.push(skill);
        }
        self.items.push(item);
    }

    /// "9 scripts, 12 cases (3 undetermined)".
    pub fn size(&self) -> String {
        let counts = [(self.scripts, "script"), (self.cases, "case")].into_iter().filter(|(count, _)| *count > 0);
        let size = counts.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(", ");
        if self.undetermined > 0 {
            format!("{size} ({} failed for an unknown reason)", self.undetermined)
        } else {
            size
        }
    }

    pub fn skills(&self, most: usize) -> String {
        words::some_skills(&self.skills.iter().map(|skill| skill.name.as_str()).collect::<Vec<_>>(), most)
    }

    pub fn example(&self) -> Option<&str> {
        self.items.first().filter(|_| self.is_general)?.reason
    }

    /// "install ffmpeg: 9 scripts".
    pub fn headline(&self) -> String {
        format!("{}: {}", shortened(&self.remedy, LONGEST_REMEDY), self.size())
    }

    /// "in gifs, videos and 2 more".
    pub fn whereabouts(&self, most_skills: usize) -> String {
        let example = self.example().map(|example| format!("; for example: {example}"));
        format!("in {}{}", self.skills(most_skills), example.unwrap_or_default())
    }
}
