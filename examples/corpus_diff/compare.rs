//! Pairs the skills, findings and cases of two reports, and tells how each pair differs.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use super::listing::{Listing, Section};

/// What an item is known by; `None` where this way of matching does not apply to it.
type Key = fn(&Value) -> Option<String>;
/// An item as the old and the new report have it.
type Pair<'a> = (Option<&'a Value>, Option<&'a Value>);

const BY_PATH: &[Key] = &[|item| key(item, &["path"])];
const FAULT_KEYS: &[Key] = &[|fault| key(fault, &["part", "skill", "message"])];
const FINDING_KEYS: &[Key] = &[
    |finding| key(finding, &["rule", "subject", "file", "script", "line"]),
    |finding| key(finding, &["rule", "subject", "file", "script"]),
    |finding| key(finding, &["rule", "subject"]),
];
/// Documented cases are numbered, so one more of them shifts the ids of the rest.
const CASE_KEYS: &[Key] = &[
    |case| key(case, &["origin", "command", "file", "line"]).filter(|_| is_documented(case)),
    |case| key(case, &["origin", "command"]).filter(|_| is_documented(case)),
    |case| key(case, &["origin", "script", "file", "line"]).filter(|_| is_documented(case) && case["line"].is_u64()),
    |case| key(case, &["id", "command"]),
    |case| key(case, &["id"]).filter(|_| !is_documented(case)),
    |case| {
        key(case, &[if case["former_id"].is_string() { "former_id" } else { "id" }]).filter(|_| !is_documented(case))
    },
    |case| key(case, &["origin", "script", "command", "scenario"]),
];

fn key(item: &Value, fields: &[&str]) -> Option<String> {
    Some(fields.iter().map(|field| format!("{}\n", item[field])).collect())
}

fn is_documented(case: &Value) -> bool {
    case["origin"] == "documented"
}

/// Pairs the items of two lists by each key in turn. What no key matches stays alone.
fn pair<'a>(old: &'a Value, new: &'a Value, keys: &[Key]) -> Vec<Pair<'a>> {
    let mut unmatched: Vec<_> = old.as_array().into_iter().flatten().map(Some).collect();
    let mut pairs: Vec<Pair> = new.as_array().into_iter().flatten().map(|item| (None, Some(item))).collect();
    for key in keys {
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        for (index, item) in unmatched.iter().enumerate() {
            if let Some(key) = item.and_then(key) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
            let index = new.and_then(key).and_then(|key| waiting.get_mut(&key)?.pop_front());
            *old = index.and_then(|index| unmatched[index].take());
        }
    }
    pairs.extend(unmatched.into_iter().flatten().map(|item| (Some(item), None)));
    pairs
}

/// A value as a person reads it.
fn shown(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// "passed", or "failed (skill, crash)".
fn judgement(case: &Value) -> String {
    let details: Vec<_> = ["blame", "cause"].iter().filter_map(|field| case[field].as_str()).collect();
    let outcome = shown(&case["outcome"]);
    if details.is_empty() { outcome } else { format!("{outcome} ({})", details.join(", ")) }
}

/// ": TEXT", or nothing.
fn remark(value: &Value) -> String {
    value.as_str().map(|text| format!(": {text}")).unwrap_or_default()
}

pub struct Comparer<'a> {
    pub library: &'a str,
    pub with_wording: bool,
    pub listing: &'a mut Listing,
}

impl Comparer<'_> {
    pub fn reports(&mut self, old: &Value, new: &Value) {
        self.self_check(&old["self_check"], &new["self_check"]);
        self.findings(self.library, &old["library_findings"], &new["library_findings"]);
        for (was, now) in pair(&old["plugins"], &new["plugins"], BY_PATH) {
            // One that only a side has is compared with one that has no findings and no cases.
            let path = was.or(now).and_then(|plugin| plugin["path"].as_str()).unwrap_or_default();
            let place = format!("{}/plugin:{path}", self.library);
            self.contents(&place, was.unwrap_or(&Value::Null), now.unwrap_or(&Value::Null));
        }
        for pair in pair(&old["skills"], &new["skills"], BY_PATH) {
            let (kind, skill) = match pair {
                (Some(old), Some(new)) => {
                    self.skill(old, new);
                    continue;
                }
                (Some(old), None) => ("no longer found", old),
                (None, new) => ("newly found", new.unwrap_or_default()),
            };
            let line = format!("{}: {}", self.place(skill), shown(&skill["verdict"]));
            self.listing.add(Section::Skills, kind.into(), &line);
        }
        for (old, new) in pair(&old["plugins"], &new["plugins"], BY_PATH) {
            let place = format!("{} (plugin)", self.place(new.or(old).unwrap_or_default()));
            self.contents(&place, old.unwrap_or_default(), new.unwrap_or_default());
        }
    }

    fn place(&self, holder: &Value) -> String {
        format!("{}/{}", self.library, shown(&holder["path"]))
    }

    fn self_check(&mut self, old: &Value, new: &Value) {
        if old["ok"] != new["ok"] {
            self.listing.add(Section::SelfCheck, format!("ok {} → {}", old["ok"], new["ok"]), self.library);
        }
        for pair in pair(&old["faults"], &new["faults"], FAULT_KEYS) {
            let (kind, fault) = match pair {
                (None, Some(new)) => ("new fault", new),
                (Some(old), None) => ("fault gone", old),
                _ => continue,
            };
            let line = format!("{}/{}{}", self.library, shown(&fault["skill"]), remark(&fault["message"]));
            self.listing.add(Section::SelfCheck, format!("{kind} in {}", shown(&fault["part"])), &line);
        }
    }

    fn skill(&mut self, old: &Value, new: &Value) {
        self.listing.skills_compared += 1;
        let place = self.place(new);
        let change = |field: &str| format!("{} → {}", shown(&old[field]), shown(&new[field]));
        if old["verdict"] != new["verdict"] {
            self.listing.add(Section::Verdicts, change("verdict"), &format!("{place}{}", remark(&new["reason"])));
        }
        if old["score"] != new["score"] {
            let mut line = format!("{place}: {}", change("score"));
            for (dimension, now) in new["dimensions"].as_object().into_iter().flatten() {
                let was = &old["dimensions"][dimension];
                if was != now {
                    line += &format!("; {dimension} {} → {}", shown(was), shown(now));
                }
            }
            let kind = if new["score"].as_u64() < old["score"].as_u64() { "lower" } else { "higher" };
            self.listing.add(Section::Scores, kind.into(), &line);
        }
        self.contents(&place, old, new);
    }

    fn contents(&mut self, place: &str, old: &Value, new: &Value) {
        self.findings(place, &old["findings"], &new["findings"]);
        self.cases(place, &old["cases"], &new["cases"]);
    }

    fn findings(&mut self, place: &str, old: &Value, new: &Value) {
        for pair in pair(old, new, FINDING_KEYS) {
            let severity = |finding: &Value| shown(&finding["severity"]);
            let (change, finding) = match pair {
                (None, Some(new)) => (format!("new {}", severity(new)), new),
                (Some(old), None) => (format!("{} gone", severity(old)), old),
                (Some(old), Some(new)) if old["severity"] != new["severity"] => {
                    (format!("{} → {}", severity(old), severity(new)), new)
                }
                (Some(old), Some(new)) if self.with_wording && old["message"] != new["message"] => {
                    ("reworded".into(), new)
                }
                _ => continue,
            };
            let line =
                format!("{place} {}:{}{}", shown(&finding["file"]), finding["line"], remark(&finding["message"]));
            self.listing.add(Section::Findings, format!("{}, {change}", shown(&finding["rule"])), &line);
        }
    }

    fn cases(&mut self, place: &str, old: &Value, new: &Value) {
        for pair in pair(old, new, CASE_KEYS) {
            self.listing.cases_compared += 1;
            let (kind, case) = match pair {
                (None, Some(new)) => (format!("new, {}", judgement(new)), new),
                (Some(old), None) => (format!("gone, was {}", judgement(old)), old),
                (Some(old), Some(new)) if judgement(old) != judgement(new) => {
                    (format!("{} → {}", judgement(old), judgement(new)), new)
                }
                (Some(old), Some(new)) if self.with_wording && old["evidence"] != new["evidence"] => {
                    ("reworded".into(), new)
                }
                _ => continue,
            };
            let mut line =
                format!("{place} {} `{}`{}", shown(&case["id"]), shown(&case["command"]), remark(&case["evidence"]));
            if let (Some(old), Some(new)) = pair
                && let Some(was) = old["evidence"].as_str().filter(|was| new["evidence"] != *was)
            {
                line += &format!(" [was: {was}]");
            }
            self.listing.add(Section::Cases, kind, &line);
        }
    }
}
