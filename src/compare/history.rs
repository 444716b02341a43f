//! Scores over saved versions. Each version holds only what changed, so that a history stays small and only grows at
//! its end.

use std::collections::BTreeMap;

use crate::model::Version;

type Scores = BTreeMap<String, Option<u8>>;

/// All the scores at each version.
pub fn states(history: &[Version]) -> Vec<Scores> {
    let advance = |state: &mut Scores, version: &Version| {
        state.extend(version.scores.clone());
        Some(state.clone())
    };
    history.iter().scan(Scores::new(), advance).collect()
}

/// One history after another, without the versions that they share. A `partial` one removes no skill.
pub fn joined(earlier: &[Version], later: &[Version], partial: bool) -> Vec<Version> {
    let shared = earlier.iter().zip(later).take_while(|(a, b)| a == b).count();
    let (mut all, mut before) = (earlier.to_vec(), states(earlier).pop().unwrap_or_default());
    for (version, after) in later.iter().zip(states(later)).skip(shared) {
        let gone = before.keys().filter(|path| !partial && !after.contains_key(*path)).map(|path| (path.clone(), None));
        let mut scores: Scores = gone.chain(after.clone()).collect();
        scores.retain(|path, score| before.get(path).copied().flatten() != *score);
        before.extend(scores.clone());
        all.push(Version { scores, ..version.clone() });
    }
    all
}
