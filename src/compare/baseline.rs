//! What is kept of a report for later comparison.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::history;
use super::lost_proof::{self, Setback};
use crate::model::{
    AccessKind, Blame, CaseResult, Dimension, Finding, Mode, Origin, Outcome, ProofCounts, Report, Severity,
    SkillReport, Standing, Verdict, Version,
};
use crate::redact::could_be;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// The version of this format.
    pub baseline: u32,
    /// The release of skillpulse that scanned.
    pub version: String,
    pub settings: String,
    /// Whether only some of the library's skills were scanned.
    pub partial: bool,
    /// The rules that the scan had.
    pub rules: Vec<String>,
    pub skills: Vec<SavedSkill>,
    /// In a skill's form, with no score. Absent from baselines of 0.1.0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plugins: Vec<SavedSkill>,
    /// Each version that was saved to this file, ending with this one.
    pub history: Vec<Version>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedSkill {
    pub path: String,
    pub name: String,
    pub content_hash: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub likeness: Vec<String>,
    /// The programs that its code or its runs start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    pub score: Option<u8>,
    pub verdict: Verdict,
    /// Absent from baselines of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<ProofCounts>,
    pub dimensions: BTreeMap<Dimension, Option<u8>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<SavedFinding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<SavedCase>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedFinding {
    pub fingerprint: String,
    pub rule: String,
    pub severity: Severity,
    pub dimension: Dimension,
    pub subject: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    pub message: String,
    /// The case whose run gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub false_alarm: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedCase {
    pub id: String,
    /// The id that 0.1.0 gave it, where that was another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_id: Option<String>,
    pub origin: Origin,
    pub command: String,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blame: Option<Blame>,
    /// Its quickest run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub installed: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub structure: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub false_alarm: bool,
    /// Whether a real model answered, so that its outcome may change by chance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub varies: bool,
    /// The variables that it had, and the programs that were only stand-ins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<String>,
    /// Of a case that ran and did not pass, where an edit could be why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setback: Option<Setback>,
    /// Not saved, since its wording holds lines and paths that move.
    #[serde(skip)]
    pub evidence: Option<String>,
}

/// Whether one time is so far above another that no busy machine explains it.
pub fn is_slower(before: f64, after: f64) -> bool {
    after > 2.0 * before && after > before + 1.0
}

impl SavedFinding {
    fn of(skill: &SkillReport, finding: &Finding) -> Self {
        let Finding { fingerprint, rule, severity, dimension, subject, script, message, case, .. } = finding.clone();
        Self {
            false_alarm: skill.is_waived(&fingerprint),
            fingerprint,
            rule,
            severity,
            dimension,
            subject,
            script,
            message,
            case,
        }
    }

    /// Neither its line nor its skill's place counts.
    pub fn is(&self, other: &Self) -> bool {
        self.rule == other.rule
            && could_be(&self.subject, &other.subject)
            && (self.script == other.script || self.rule == "undeclared-dependency")
    }
}

impl SavedCase {
    fn of(skill: &SkillReport, case: &CaseResult) -> Self {
        let CaseResult { id, origin, command, outcome, blame, installed, structure, evidence, runs, .. } = case.clone();
        let seconds = runs.iter().map(|run| (run.seconds * 10.0).round() / 10.0).reduce(f64::min);
        Self {
            false_alarm: skill.is_waived(&id),
            id,
            former_id: case.former_id.clone(),
            origin,
            command,
            outcome,
            blame,
            seconds: seconds.filter(|_| case.prompt.is_none()),
            varies: case.mode().is_some_and(Mode::needs_model),
            variables: case
                .variables
                .iter()
                .filter(|name| !lost_proof::dummies(case).contains(name))
                .cloned()
                .collect(),
            stand_ins: lost_proof::stand_ins(case),
            setback: Setback::of(case),
            installed,
            structure,
            evidence,
        }
    }

    /// Documented commands are numbered, so their ids shift when one is added.
    pub fn is(&self, other: &Self) -> bool {
        let was = |one: &Self, another: &Self| one.former_id.as_ref() == Some(&another.id);
        let has_id = self.id == other.id || was(self, other) || was(other, self);
        self.origin == other.origin
            && if self.origin == Origin::Documented { could_be(&self.command, &other.command) } else { has_id }
    }

    pub fn is_judged(&self) -> bool {
        self.outcome == Outcome::Passed || self.blame == Some(Blame::Skill)
    }
}

impl SavedSkill {
    pub fn standing(&self) -> Standing {
        Standing { verdict: self.verdict, proof: self.proof }
    }

    fn of(skill: &SkillReport) -> Self {
        let mut findings: Vec<_> = skill.findings.iter().map(|finding| SavedFinding::of(skill, finding)).collect();
        findings.sort_by(|a, b| (&a.rule, &a.subject, &a.script).cmp(&(&b.rule, &b.subject, &b.script)));
        Self {
            path: skill.path.clone(),
            name: skill.name.clone(),
            content_hash: skill.content_hash.clone(),
            likeness: skill.likeness.clone(),
            programs: skill
                .capabilities
                .iter()
                .filter(|it| it.kind == AccessKind::Program)
                .map(|it| it.subject.clone())
                .collect(),
            score: skill.score,
            verdict: skill.verdict,
            proof: skill.proof_counts(),
            dimensions: skill.dimensions.clone(),
            findings,
            // A block is known only by its line, and its faults are findings.
            cases: skill
                .cases
                .iter()
                .filter(|case| case.origin != Origin::Example || case.file.is_none())
                .map(|case| SavedCase::of(skill, case))
                .collect(),
        }
    }
}

impl Baseline {
    pub fn of(report: &Report, label: Option<&str>) -> Self {
        let date = report.started.split('T').next().unwrap_or_default();
        let skills: Vec<_> = report.skills.iter().map(SavedSkill::of).collect();
        let scores = skills.iter().map(|skill| (skill.path.clone(), skill.score)).collect();
        let standings = skills.iter().map(|skill| (skill.path.clone(), skill.standing())).collect();
        Self {
            baseline: FORMAT,
            version: report.version.clone(),
            settings: report.settings.digest.clone(),
            partial: report.settings.partial || report.settings.shard.is_some() || report.interrupted,
            rules: report.self_check.rules.iter().map(|rule| rule.id.clone()).collect(),
            skills,
            plugins: report.plugins.iter().map(|plugin| SavedSkill::of(&plugin.as_skill())).collect(),
            history: vec![Version { label: label.unwrap_or(date).into(), date: date.into(), scores, standings }],
        }
    }

    /// 0.1.0 saved no verdicts in a history. Those of its last version are known from the skills.
    pub fn complete_history(&mut self) {
        let known = history::states(&self.history).pop().unwrap_or_default();
        let Some(last) = self.history.last_mut() else { return };
        for skill in &self.skills {
            if known.get(&skill.path).is_some_and(|point| point.standing.is_none() && point.score == skill.score) {
                last.scores.insert(skill.path.clone(), skill.score);
                last.standings.insert(skill.path.clone(), skill.standing());
            }
        }
    }

    /// Carries on the history of the file that this replaces, and keeps its times where they differ only by noise.
    pub fn succeed(&mut self, earlier: &Self) {
        for skill in self.skills.iter_mut().chain(&mut self.plugins) {
            let Some(before) = earlier.skill_at(&skill.path).or(earlier.plugin_at(&skill.path)) else { continue };
            for case in &mut skill.cases {
                let was = before.cases.iter().find(|known| known.is(case)).and_then(|known| known.seconds);
                case.seconds = was
                    .filter(|was| case.seconds.is_some_and(|now| !is_slower(*was, now) && !is_slower(now, *was)))
                    .or(case.seconds);
            }
        }
        let state = |baseline: &Self| {
            baseline
                .skills
                .iter()
                .map(|skill| (skill.path.clone(), skill.content_hash.clone(), skill.score, skill.standing()))
                .collect::<Vec<_>>()
        };
        let is_new = state(self) != state(earlier)
            || self
                .history
                .iter()
                .any(|own| own.label != own.date && earlier.history.last().is_none_or(|last| last.label != own.label));
        self.history = if is_new {
            history::joined(
                &history::moved(&earlier.history, &super::moves(earlier, self)),
                &self.history,
                self.partial,
            )
        } else {
            earlier.history.clone()
        };
    }

    pub fn plugin_at(&self, id: &str) -> Option<&SavedSkill> {
        self.plugins.iter().find(|plugin| plugin.path == id)
    }

    pub fn skill_at(&self, path: &str) -> Option<&SavedSkill> {
        self.skills.binary_search_by(|skill| skill.path.as_str().cmp(path)).ok().map(|index| &self.skills[index])
    }
}
