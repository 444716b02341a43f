//! What changed in one skill.

use super::baseline::{SavedCase, SavedFinding, SavedSkill, is_slower};
use super::change;
use crate::model::{Blame, Change, ChangeKind, MAX_STRUCTURE, Origin, Outcome, Severity, Verdict};
use crate::redact::could_be;
use crate::wording::proof;

pub struct Pair<'a> {
    /// `None` for a skill that was added.
    pub before: Option<&'a SavedSkill>,
    pub after: &'a SavedSkill,
    pub known_rules: &'a [String],
    /// Whether both scans had the same release and settings.
    pub is_alike: bool,
    pub slowness: f64,
    pub is_plugin: bool,
}

fn judgement(case: &SavedCase) -> String {
    case.blame.map_or(case.outcome.to_string(), |blame| format!("{} ({blame})", case.outcome))
}

/// How badly a case fares by the skill's fault.
fn fault(case: &SavedCase) -> u8 {
    if case.blame == Some(Blame::Skill) { 1 + u8::from(case.outcome != Outcome::Flaky) } else { 0 }
}

/// Whether a part of an output's structure is gone, and not merely empty this time.
fn is_lost(part: &str, now: &[String]) -> bool {
    let has = |start: &str| now.iter().any(|known| known.starts_with(start));
    let is_cut_off = now.len() >= MAX_STRUCTURE && now.last().is_some_and(|last| last.as_str() < part);
    let is_empty = part.strip_prefix("key ").and(part.rsplit_once(": ")).is_some_and(|(place, kind)| {
        let in_empty_list = place
            .rsplit_once("[]")
            .is_some_and(|(list, _)| !has(&format!("{list}[]")) && has(&format!("{list}: array")));
        kind == "null" && has(&format!("{place}: ")) || in_empty_list
    });
    !now.iter().any(|known| known.eq_ignore_ascii_case(part) || could_be(known, part)) && !is_cut_off && !is_empty
}

impl Pair<'_> {
    pub fn changes(&self) -> Vec<Change> {
        let mut changes: Vec<_> = self.after.findings.iter().filter_map(|finding| self.arrival(finding)).collect();
        changes.extend(
            self.before.iter().flat_map(|before| &before.findings).filter_map(|finding| self.departure(finding)),
        );
        changes.extend(self.after.cases.iter().flat_map(|case| self.case(case)));
        changes.extend(self.before.iter().flat_map(|before| &before.cases).filter_map(|case| self.dropped_case(case)));
        changes.extend(self.score());
        changes
    }

    pub(super) fn is_edited(&self) -> bool {
        self.before.is_none_or(|before| before.content_hash != self.after.content_hash)
    }

    /// In an unedited skill, other settings or another release may be all that changed.
    fn may_regress(&self) -> bool {
        self.is_edited() || self.is_alike
    }

    fn change(&self, kind: ChangeKind, message: String) -> Change {
        change(&self.after.path, kind, message)
    }

    pub(super) fn earlier(&self, case: &SavedCase) -> Option<&SavedCase> {
        self.before?.cases.iter().find(|known| known.is(case))
    }

    /// Whether the earlier scan would have seen this case fail, had it failed then.
    fn was_checked(&self, case: &SavedCase) -> bool {
        match self.earlier(case) {
            Some(earlier) => earlier.is_judged(),
            None if matches!(case.origin, Origin::Declared | Origin::Startup | Origin::Eval) => self.is_edited(),
            None => {
                let ran = |before: &SavedSkill| {
                    before.cases.is_empty()
                        || before.cases.iter().any(|known| {
                            known.is_judged() && (case.origin != Origin::Boundary || known.origin == case.origin)
                        })
                };
                self.is_edited() && self.before.is_none_or(ran)
            }
        }
    }

    fn arrival(&self, finding: &SavedFinding) -> Option<Change> {
        let earlier = self.before.and_then(|before| before.findings.iter().find(|known| known.is(finding)));
        if earlier.is_some_and(|earlier| earlier.severity <= finding.severity)
            || self.before.is_none() && finding.severity == Severity::Note
        {
            return None;
        }
        let case = self.after.cases.iter().find(|case| Some(&case.id) == finding.case.as_ref());
        let excuse = match () {
            () if !self.known_rules.contains(&finding.rule) => " (the rule is new since the baseline)",
            () if finding.false_alarm => " (reviewed: a false alarm, or accepted)",
            () if finding.rule == "case-drift" => " (the test case is out of date)",
            () if case.is_some_and(|case| !self.was_checked(case)) => " (not checked before)",
            () if !self.may_regress() => " (the skill did not change)",
            () => "",
        };
        let was = earlier.map(|earlier| format!(", was a {}", earlier.severity)).unwrap_or_default();
        let change = self.change(
            ChangeKind::NewFinding,
            format!("new {}[{}]{was}: {}{excuse}", finding.severity, finding.rule, finding.message),
        );
        Some(Change {
            regression: excuse.is_empty() && finding.severity != Severity::Note,
            cause: Some(finding.message.clone()),
            finding: Some(finding.fingerprint.clone()),
            ..change
        })
    }

    fn departure(&self, finding: &SavedFinding) -> Option<Change> {
        let (before, after) = (self.before?, self.after);
        let remains = after.findings.iter().find(|known| known.is(finding));
        let found_by = before.cases.iter().find(|case| Some(&case.id) == finding.case.as_ref());
        let is_unrun = found_by.is_some_and(|was| {
            after.cases.iter().find(|case| case.is(was)).map_or(!self.is_edited(), |case| !case.is_judged())
        });
        let is_unread = finding.case.is_none()
            && after.dimensions.get(&crate::model::Dimension::Metadata) == Some(&None)
            || after.score.is_none() && !self.is_plugin;
        let (kind, word) = match () {
            () if remains.is_some() => return None,
            () if is_unrun || is_unread || !self.may_regress() => (ChangeKind::NoLongerChecked, "no longer checked:"),
            () => (ChangeKind::FixedFinding, "fixed"),
        };
        let change = self.change(kind, format!("{word} {}[{}]: {}", finding.severity, finding.rule, finding.message));
        Some(Change { improvement: kind == ChangeKind::FixedFinding, ..change })
    }

    fn case(&self, case: &SavedCase) -> Vec<Change> {
        let about = |kind, regression, text: String| Change {
            regression: regression && !case.false_alarm,
            cause: case.evidence.clone(),
            case: Some(case.id.clone()),
            ..self.change(kind, format!("case `{}` {text}", case.id))
        };
        let evidence = case.evidence.as_ref().map(|evidence| format!(": {evidence}")).unwrap_or_default();
        if self.has_lost_proof(case) {
            let text = format!("passed before this edit, and no longer does: {}{evidence}", judgement(case));
            return vec![about(ChangeKind::LostProof, true, text)];
        }
        let Some(earlier) = self.earlier(case) else {
            return (fault(case) > 0)
                .then(|| {
                    about(
                        ChangeKind::Outcome,
                        self.was_checked(case),
                        format!("is new, and {}{evidence}", judgement(case)),
                    )
                })
                .into_iter()
                .collect();
        };
        if (earlier.outcome, earlier.blame) != (case.outcome, case.blame) {
            let kind = if earlier.is_judged() && !case.is_judged() {
                ChangeKind::NoLongerChecked
            } else {
                ChangeKind::Outcome
            };
            let may_regress = if case.varies { self.is_edited() && self.is_alike } else { self.may_regress() };
            let is_worse = earlier.is_judged() && fault(case) > fault(earlier) && may_regress;
            let change = about(kind, is_worse, format!("{} → {}{evidence}", judgement(earlier), judgement(case)));
            return vec![Change { improvement: case.outcome == Outcome::Passed, ..change }];
        }
        // With the same code and packages, what differs from one run to the next is noise.
        let has_cause = self.is_edited() || earlier.installed != case.installed;
        let mut changes = Vec::new();
        if case.outcome == Outcome::Passed && (has_cause || case.origin == Origin::Declared && self.is_alike) {
            let [lost, gained] = [(earlier, case), (case, earlier)].map(|(a, b)| {
                a.structure.iter().filter(|part| is_lost(part, &b.structure)).cloned().collect::<Vec<_>>().join(", ")
            });
            changes.extend(
                (!lost.is_empty())
                    .then(|| about(ChangeKind::Structure, true, format!("no longer has these in its output: {lost}"))),
            );
            changes.extend(
                (!gained.is_empty()).then(|| {
                    about(ChangeKind::Structure, false, format!("now also has these in its output: {gained}"))
                }),
            );
        }
        if let Some((was, now)) =
            earlier.seconds.zip(case.seconds).filter(|(was, now)| has_cause && is_slower(was * self.slowness, *now))
        {
            changes.push(about(ChangeKind::Slower, false, format!("is slower: {was} s → {now} s")));
        }
        changes
    }

    fn dropped_case(&self, earlier: &SavedCase) -> Option<Change> {
        let matters = matches!(earlier.origin, Origin::Declared | Origin::Tests) || fault(earlier) > 0;
        let is_gone = matters && self.after.cases.iter().all(|case| !case.is(earlier));
        let kind = if self.is_edited()
            && self.after.cases.iter().any(SavedCase::is_judged)
            && fault(earlier) > 0
            && earlier.origin != Origin::Declared
        {
            ChangeKind::Outcome
        } else {
            ChangeKind::NoLongerChecked
        };
        is_gone.then(|| self.change(kind, format!("case `{}`, which {}, is gone", earlier.id, judgement(earlier))))
    }

    fn score(&self) -> Option<Change> {
        let (before, after) = (self.before?, self.after);
        let moved = after.dimensions.iter().filter_map(|(dimension, now)| {
            let was = before.dimensions.get(dimension).copied().flatten();
            let shown = |value, skill: &SavedSkill| proof::dimension(*dimension, value, skill.verdict);
            (was != *now).then(|| format!("; {dimension} {} → {}", shown(was, before), shown(*now, after)))
        });
        let moved: String = moved.collect();
        // A baseline of 0.1.0 has no proof, and gaining one is no change.
        let has_other_proof = before.proof.zip(after.proof).is_some_and(|(was, now)| was != now);
        let differs = (before.score, before.verdict) != (after.score, after.verdict) || has_other_proof;
        let state = |skill: &SavedSkill| proof::standing(skill.score, skill.verdict, skill.proof);
        let rank = |skill: &SavedSkill| (skill.verdict, skill.score, skill.proof.map(|proof| proof.worked));
        // A fault that is merely no longer seen has not been mended.
        let improvement = rank(after) > rank(before) && after.verdict != Verdict::Unverified && self.is_alike;
        let change = self.change(ChangeKind::Score, format!("score {} → {}{moved}", state(before), state(after)));
        (differs || !moved.is_empty()).then_some(Change { improvement, ..change })
    }
}

#[cfg(test)]
mod tests {
    use super::is_lost;

    #[test]
    fn an_empty_list_or_a_filled_null_loses_nothing() {
        let now = ["key .note: string", "key .rows: array", "key .total: string"].map(String::from);
        assert!(!is_lost("key .rows[].id: number", &now) && !is_lost("key .note: null", &now));
        assert!(
            is_lost("key .total: number", &now)
                && is_lost("key .items[].id: number", &now)
                && is_lost("heading Risks", &now)
        );
    }
}
