//! The capability map: which kinds of scenario hold, and where to look when one does not.

use std::collections::BTreeMap;

use crate::model::{
    Capabilities, CapabilityMap, CaseResult, Cause, LookAt, Origin, Reason, ScenarioKind, SkillReport, Stability,
};

pub fn map(skills: &[SkillReport]) -> CapabilityMap {
    let with_cases = || skills.iter().filter(|skill| skill.cases.iter().any(|case| !case.runs.is_empty()));
    let grouped = |keys: fn(&SkillReport) -> &[String]| {
        let mut groups = BTreeMap::<String, Vec<&CaseResult>>::new();
        for (skill, key) in with_cases().flat_map(|skill| keys(skill).iter().map(move |key| (skill, key))) {
            groups.entry(key.clone()).or_default().extend(&skill.cases);
        }
        groups.into_iter().map(|(key, cases)| (key, of(&cases))).collect()
    };
    CapabilityMap {
        skills: grouped(|skill| std::slice::from_ref(&skill.path)),
        tags: grouped(|skill| &skill.tags),
        profiles: grouped(|skill| std::slice::from_ref(&skill.profile)),
    }
}

fn kind(case: &CaseResult) -> ScenarioKind {
    let usual = if case.origin == Origin::Sweep { ScenarioKind::Options } else { ScenarioKind::Ordinary };
    case.scenario.as_ref().map_or(usual, |scenario| scenario.kind)
}

fn where_to_look(case: &CaseResult) -> LookAt {
    let lacks_fallback = matches!(case.reason(), Some(Reason::NoFallback { .. }));
    match case.cause {
        Some(Cause::RejectedCommand | Cause::DoesNothing | Cause::MissingScript) => LookAt::Prompt,
        _ if case.mode().is_some_and(|mode| mode.needs_model()) && case.crash_site.is_none() => LookAt::Prompt,
        _ if lacks_fallback || kind(case).is_api_fault() => LookAt::Fallback,
        _ => LookAt::Script,
    }
}

/// The distinct items, the commonest first.
fn by_frequency<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().map(|(item, _)| item).collect()
}

fn of(cases: &[&CaseResult]) -> Capabilities {
    let stability = |wanted: ScenarioKind| {
        let mut tried = cases.iter().filter(|case| kind(case) == wanted);
        match () {
            () if tried.clone().any(|case| case.blames_skill()) => Stability::Weak,
            () if tried.any(|case| case.proves_work()) => Stability::Stable,
            () => Stability::Untested,
        }
    };
    let failed = || cases.iter().filter(|case| case.blames_skill());
    let fragile = failed().filter_map(|case| case.scenario.as_ref()).filter(|scenario| scenario.kind.is_api_fault());
    Capabilities {
        scenarios: ScenarioKind::ALL.iter().map(|kind| (*kind, stability(*kind))).collect(),
        most_fragile_api: by_frequency(fragile.map(|scenario| &scenario.target)).first().map(|url| (*url).clone()),
        look_at: by_frequency(failed().map(|case| where_to_look(case))),
    }
}
