//! `skillpulse-review.toml`: people's decisions on findings and cases.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{ConfigError, toml_file};
use crate::model::{AppliedDecision, Blame, Finding, Ruling, SkillReport, digest};
use crate::parse::path;
use crate::skill::place::Place;
use crate::store::{self, StoreError};

const FILE: &str = "skillpulse-review.toml";
const FORMAT: u32 = 1;

/// What a decision is about, in words that hold whichever folder is scanned.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Target {
    Finding {
        rule: String,
        subject: String,
        script: Option<String>,
    },
    Case {
        case: String,
    },
    /// All findings of a rule, also those to come.
    Rule {
        whole_rule: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    /// From the file's folder.
    pub skill: String,
    #[serde(flatten)]
    pub target: Target,
    pub ruling: Ruling,
    pub reason: String,
    pub date: String,
    /// The skill's content when it was decided.
    pub content_hash: String,
    /// A digest of the line that was at fault. Without one, the decision lapses with any change to the skill.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
    /// By which the skill is known after a move or a new name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub likeness: Vec<String>,
    /// Whether no skill is at its place any more.
    #[serde(skip)]
    pub is_stray: bool,
}

impl Target {
    /// The findings or the case that it means in this report, each with the digest of its line.
    pub fn within(&self, skill: &SkillReport) -> Vec<(String, Option<String>)> {
        let of_line = |source: &str| Some(digest([source.trim()], 12));
        let findings = skill.findings.iter().filter(|finding| match self {
            Self::Rule { whole_rule } => finding.rule == *whole_rule,
            wanted => Self::from(*finding) == *wanted,
        });
        let cases = skill.cases.iter().filter(|known| matches!(self, Self::Case { case } if known.has_id(case)));
        let cases =
            cases.map(|case| (case.id.clone(), case.crash_site.as_ref().and_then(|site| of_line(&site.source))));
        findings.map(|finding| (finding.fingerprint.clone(), of_line(&finding.source))).chain(cases).collect()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reviews {
    format: u32,
    #[serde(default, rename = "decision")]
    decisions: Vec<Decision>,
    #[serde(skip)]
    pub file: PathBuf,
    /// The way from the file's folder to the scanned root.
    #[serde(skip)]
    root: String,
}

impl From<&Finding> for Target {
    fn from(finding: &Finding) -> Self {
        Self::Finding { rule: finding.rule.clone(), subject: finding.subject.clone(), script: finding.script.clone() }
    }
}

impl Reviews {
    /// The nearest file at or above `root`. A new one goes beside `skillpulse.toml`, or else at `root`.
    pub fn find(root: &Path) -> Result<Self, ConfigError> {
        let place = Place::of(root);
        let nearest =
            |name: &str| std::iter::once(root).chain(place.above(root)).find(|folder| folder.join(name).exists());
        let folder = nearest(FILE).or_else(|| nearest(crate::config::FILE)).unwrap_or(root);
        let file = folder.join(FILE);
        let below = root.strip_prefix(folder).unwrap_or(root).to_string_lossy().into_owned();
        let mut read = if file.exists() { toml_file::read_versioned(&file, FORMAT)? } else { Self::default() };
        for decision in &mut read.decisions {
            decision.is_stray = folder.join(&decision.skill).join(crate::skill::ENTRY).symlink_metadata().is_err();
        }
        Ok(Self { format: FORMAT, file, root: below, ..read })
    }

    pub fn key(&self, skill: &SkillReport) -> String {
        Some(path::join(&self.root, &skill.path)).filter(|key| !key.is_empty()).unwrap_or(".".into())
    }

    /// Replaces any earlier decision on the same target, and saves.
    pub fn record(&mut self, decision: Decision) -> Result<(), StoreError> {
        self.decisions.retain(|earlier| (&earlier.skill, &earlier.target) != (&decision.skill, &decision.target));
        self.decisions.push(decision);
        self.decisions.sort_by(|a, b| (&a.skill, &a.target).cmp(&(&b.skill, &b.target)));
        store::write_toml(
            &self.file,
            "Written by `skillpulse review`. A decision lapses when the line that it is about changes.",
            self,
        )
    }

    /// The decisions about what this report of the skill holds.
    pub fn about(&self, skill: &SkillReport) -> Vec<AppliedDecision> {
        let key = self.key(skill);
        let was_its = |decision: &Decision| {
            decision.content_hash == skill.content_hash
                || decision.likeness.iter().any(|it| skill.likeness.contains(it))
        };
        let mut own: Vec<_> =
            self.decisions.iter().filter(|it| it.skill == key || it.is_stray && was_its(it)).collect();
        // One for the skill's present place, and for the very finding, says more.
        own.sort_by_key(|decision| (decision.skill != key, matches!(decision.target, Target::Rule { .. })));
        let mut applied = Vec::<AppliedDecision>::new();
        for decision in own {
            for (target, line) in decision.target.within(skill) {
                let lapsed = match (&decision.target, &decision.line) {
                    (Target::Rule { .. }, _) => false,
                    (_, None) => decision.content_hash != skill.content_hash,
                    (_, then) => *then != line,
                };
                if applied.iter().all(|known| known.target != target || known.lapsed) {
                    applied.push(AppliedDecision {
                        target,
                        ruling: decision.ruling,
                        reason: decision.reason.clone(),
                        lapsed,
                    });
                }
            }
        }
        applied
    }
}

/// The report without its false alarms, ready to be scored again.
pub fn without_false_alarms(skill: &SkillReport) -> SkillReport {
    let mut kept = skill.clone();
    kept.findings.retain(|finding| !skill.is_dismissed(&finding.fingerprint));
    for case in kept.cases.iter_mut().filter(|case| skill.is_dismissed(&case.id)) {
        // A result that was called wrong, good or bad, proves nothing either way.
        (case.outcome, case.blame, case.output) = (crate::model::Outcome::Skipped, Some(Blame::Undetermined), None);
    }
    kept
}
