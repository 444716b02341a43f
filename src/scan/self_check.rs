//! The scanner's account of itself.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::catalogue;
use crate::config::profile::Profiles;
use crate::model::{Blame, Canary, Cause, Fault, Finding, PartCheck, Reason, SelfCheck, SkillReport};

fn is_placed(finding: &Finding) -> bool {
    finding.line > 0 && !finding.file.is_empty() && !finding.message.is_empty() && !finding.subject.is_empty()
}

/// `profiles` is `None` where none can have been at fault.
pub fn of(
    skills: &[&SkillReport],
    profiles: Option<&Profiles>,
    canaries: Vec<Canary>,
    mut faults: Vec<Fault>,
) -> SelfCheck {
    let mut by_rule = BTreeMap::<&str, (usize, bool)>::new();
    let panicked: BTreeSet<_> = faults.iter().map(|fault| fault.part.clone()).collect();
    for (skill, finding) in skills.iter().flat_map(|skill| skill.findings.iter().map(move |finding| (skill, finding))) {
        let (count, misplaced) = by_rule.entry(&finding.rule).or_default();
        (*count, *misplaced) = (*count + 1, *misplaced || !is_placed(finding));
        if !is_placed(finding) {
            faults.push(Fault {
                part: finding.rule.clone(),
                skill: Some(skill.path.clone()),
                message: "a finding has no place, subject or message".into(),
            });
        }
    }
    let check_rule = |rule: &catalogue::Rule| {
        let (results, misplaced) = by_rule.get(&*rule.id).copied().unwrap_or_default();
        PartCheck { id: rule.id.clone(), results, input_valid: !panicked.contains(&rule.id), output_valid: !misplaced }
    };
    let rules = catalogue::all().iter().map(check_rule).collect();

    let cases = || skills.iter().flat_map(|skill| skill.cases.iter().map(move |case| (skill, case)));
    let mut checked = Vec::new();
    for (all, (name, profile)) in profiles.into_iter().flat_map(|all| all.iter().map(move |entry| (all, entry))) {
        let results =
            cases().filter(|(_, case)| case.output.as_ref().is_some_and(|output| output.profile == *name)).count();
        let refuses = |reason: &Reason| matches!(reason, Reason::InvalidProfile { profile, .. } if profile == name);
        let was_refused = cases().any(|(_, case)| case.reason().is_some_and(refuses));
        if results > 0 || was_refused || profile.is_err() {
            let flaw = all.flaw(name);
            checked.push(PartCheck {
                id: name.clone(),
                results,
                input_valid: profile.is_ok(),
                output_valid: flaw.is_none(),
            });
            faults.extend(flaw.map(|message| Fault { part: format!("profile {name}"), skill: None, message }));
        }
    }
    let broke_down =
        cases().filter(|(_, case)| case.blame == Some(Blame::Scanner) && case.cause == Some(Cause::Sandbox));
    for (skill, case) in broke_down.filter(|_| !panicked.contains("sandbox") && !panicked.contains("run")) {
        faults.push(Fault {
            part: "sandbox".into(),
            skill: Some(skill.path.clone()),
            message: case.evidence.clone().unwrap_or_default(),
        });
    }
    faults.sort();
    faults.dedup();
    SelfCheck {
        ok: faults.is_empty() && canaries.iter().all(|canary| canary.ok),
        canaries,
        rules,
        profiles: checked,
        faults,
    }
}
