//! Scores over saved versions. Each version holds only what changed, so that a history stays small and only grows at
//! its end.

use std::collections::BTreeMap;

use crate::model::{Standing, Version};

/// One skill at one version. The default is a skill that is not there.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub score: Option<u8>,
    /// `None` where 0.1.0 saved the score.
    pub standing: Option<Standing>,
}

type State = BTreeMap<String, Point>;

/// All the skills at each version.
pub fn states(history: &[Version]) -> Vec<State> {
    let advance = |state: &mut State, version: &Version| {
        for (path, score) in &version.scores {
            state.insert(path.clone(), Point { score: *score, standing: version.standings.get(path).copied() });
        }
        Some(state.clone())
    };
    history.iter().scan(State::new(), advance).collect()
}

/// The history with each skill under the path that it has now.
pub fn moved(history: &[Version], moves: &BTreeMap<String, String>) -> Vec<Version> {
    let now = |path: &String| moves.get(path).unwrap_or(path).clone();
    let version = |version: &Version| Version {
        scores: version.scores.iter().map(|(path, score)| (now(path), *score)).collect(),
        standings: version.standings.iter().map(|(path, standing)| (now(path), *standing)).collect(),
        ..version.clone()
    };
    history.iter().map(version).collect()
}

/// Whether nothing that both have recorded differs.
fn agree(a: &State, b: &State) -> bool {
    let same = |a: &Point, b: &Point| a.score == b.score && a.standing.zip(b.standing).is_none_or(|(a, b)| a == b);
    a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a, b))
}

/// One history after another, without the versions that they share. A `partial` one removes no skill.
pub fn joined(earlier: &[Version], later: &[Version], partial: bool) -> Vec<Version> {
    let (mut befores, afters) = (states(earlier), states(later));
    let pairs = earlier.iter().zip(&befores).zip(later.iter().zip(&afters));
    let shared =
        pairs.take_while(|((a, was), (b, now))| a.label == b.label && a.date == b.date && agree(was, now)).count();
    let (mut all, mut before) = (earlier.to_vec(), befores.pop().unwrap_or_default());
    for (version, after) in later.iter().zip(afters).skip(shared) {
        let gone = before.keys().filter(|path| !partial && !after.contains_key(*path));
        let mut changed: State = gone.map(|path| (path.clone(), Point::default())).collect();
        changed.extend(after);
        changed.retain(|path, point| before.get(path).copied().unwrap_or_default() != *point);
        all.push(Version {
            scores: changed.iter().map(|(path, point)| (path.clone(), point.score)).collect(),
            standings: changed.iter().filter_map(|(path, point)| Some((path.clone(), point.standing?))).collect(),
            ..version.clone()
        });
        before.extend(changed);
    }
    all
}
