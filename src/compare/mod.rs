//! From two scans to what changed between them, and to what got worse by a skill's fault. No I/O.

pub mod baseline;
pub mod history;
mod lost_proof;
pub mod merge;
mod skill;

use std::collections::BTreeMap;

use self::baseline::{Baseline, SavedSkill};
use self::skill::Pair;
use crate::model::{Change, ChangeKind, Comparison};
use crate::wording::proof;

fn change(skill: &str, kind: ChangeKind, message: String) -> Change {
    Change {
        skill: skill.into(),
        kind,
        regression: false,
        improvement: false,
        message,
        cause: None,
        finding: None,
        case: None,
    }
}

/// Takes out the skill that `skill` was before it moved: the one with its content, or else the only one with its name or its text.
fn take_origin<'a>(gone: &mut Vec<&'a SavedSkill>, skill: &SavedSkill, is_partial: bool) -> Option<&'a SavedSkill> {
    let only = |is_it: &dyn Fn(&SavedSkill) -> bool| {
        let mut fitting = (0..gone.len()).filter(|index| is_it(gone[*index]));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let by_content = gone.iter().position(|old| old.content_hash == skill.content_hash && old.name == skill.name);
    // A partial scan does not show that a skill is gone, so all of its text must match.
    let by_text = || {
        skill.likeness.iter().find_map(|mark| {
            only(&|old| old.likeness.contains(mark) && (!is_partial || old.likeness == skill.likeness))
        })
    };
    by_content.or_else(|| only(&|old| old.name == skill.name)).or_else(by_text).map(|index| gone.remove(index))
}

/// The new path of each skill that moved or was renamed, by its old one.
pub fn moves(old: &Baseline, new: &Baseline) -> BTreeMap<String, String> {
    // What a partial scan left out is still where it was.
    let mut gone: Vec<_> =
        old.skills.iter().filter(|skill| !new.partial && new.skill_at(&skill.path).is_none()).collect();
    let arrived = new.skills.iter().filter(|skill| old.skill_at(&skill.path).is_none());
    arrived
        .filter_map(|skill| Some((take_origin(&mut gone, skill, new.partial)?.path.clone(), skill.path.clone())))
        .collect()
}

/// How much slower the newer machine is on what did not change.
fn slowness(old: &Baseline, new: &Baseline) -> f64 {
    let unchanged = new.skills.iter().filter_map(|skill| {
        Some((old.skill_at(&skill.path).filter(|was| was.content_hash == skill.content_hash)?, skill))
    });
    let times = unchanged.flat_map(|(was, now)| {
        now.cases.iter().filter_map(|case| was.cases.iter().find(|known| known.is(case))?.seconds.zip(case.seconds))
    });
    let mut ratios: Vec<_> = times.map(|(before, after)| (after + 0.1) / (before + 0.1)).collect();
    ratios.sort_by(f64::total_cmp);
    ratios.get(ratios.len() / 2).map_or(1.0, |median| median.max(1.0))
}

fn of_plugins(old: &Baseline, new: &Baseline, is_alike: bool, slowness: f64) -> Vec<Change> {
    // A release that read no plugin did not find them absent.
    let was_looked_for = old.rules.iter().any(|rule| rule == "bad-manifest") && !old.partial;
    let mut gone: Vec<_> = old.plugins.iter().filter(|plugin| new.plugin_at(&plugin.path).is_none()).collect();
    let mut changes = Vec::new();
    for after in &new.plugins {
        let before = old.plugin_at(&after.path).or_else(|| take_origin(&mut gone, after, new.partial));
        // Other hosts than before may have brought it into view.
        if before.is_some() || was_looked_for && old.settings == new.settings {
            changes.extend(before.is_none().then(|| change(&after.path, ChangeKind::Added, "added".into())));
            changes
                .extend(Pair { before, after, known_rules: &old.rules, is_alike, slowness, is_plugin: true }.changes());
        }
    }
    let removed = gone.iter().filter(|_| !new.partial && is_alike);
    changes.extend(removed.map(|plugin| change(&plugin.path, ChangeKind::Removed, "removed".into())));
    changes
}

pub fn compare(old: &Baseline, new: &Baseline) -> Comparison {
    let mut notices = Vec::new();
    if old.version != new.version {
        notices.push(format!(
            "the scans were made by skillpulse {} and {}, so a new fault in an unchanged skill does not count as a regression",
            old.version, new.version
        ));
    } else if old.settings != new.settings {
        notices
            .push("the two scans used different settings or flags, so their scores are not directly comparable".into());
    }
    let is_alike = notices.is_empty();
    if new.partial {
        notices.push("the newer scan covers only some skills, so none is listed as removed".into());
    }
    let (slowness, mut changes) = (slowness(old, new), Vec::new());
    let mut gone: Vec<_> = old.skills.iter().filter(|skill| new.skill_at(&skill.path).is_none()).collect();
    for skill in &new.skills {
        let before = old.skill_at(&skill.path).or_else(|| take_origin(&mut gone, skill, new.partial));
        match before {
            None => changes.push(change(
                &skill.path,
                ChangeKind::Added,
                format!("added: {}", proof::standing(skill.score, skill.verdict, skill.proof)),
            )),
            Some(before) if before.path != skill.path => {
                changes.push(change(&skill.path, ChangeKind::Moved, format!("moved from {}", before.path)))
            }
            Some(_) => {}
        }
        // A skill that an earlier, partial scan left out is not known to be new.
        if before.is_some() || !old.partial {
            changes.extend(
                Pair { before, after: skill, known_rules: &old.rules, is_alike, slowness, is_plugin: false }.changes(),
            );
        }
    }
    changes.extend(
        gone.iter().filter(|_| !new.partial).map(|skill| change(&skill.path, ChangeKind::Removed, "removed".into())),
    );
    changes.extend(of_plugins(old, new, is_alike, slowness));
    changes.sort_by(|a, b| (&a.skill, !a.regression).cmp(&(&b.skill, !b.regression)));
    Comparison { changes, notices }
}
