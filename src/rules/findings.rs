//! What rules write to.

use crate::config::catalogue;
use crate::model::{Confidence, Finding, Severity};
use crate::skill::Skill;

/// A change that mends a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Repair {
    /// On the finding's line.
    Replace {
        old: String,
        new: String,
    },
    /// A whole string of JSON or YAML on the finding's line, however it is quoted.
    ReplaceValue {
        old: String,
        new: String,
    },
    /// `bound` is empty where any release will do.
    Require {
        name: String,
        bound: String,
    },
    /// Save as UTF-8 without a BOM.
    Recode,
    UnixLineEndings,
    MakeExecutable(String),
    Rename(String),
}

#[derive(Debug, Clone)]
pub struct Draft {
    pub finding: Finding,
    /// Certain to be right.
    pub repair: Option<Repair>,
    /// Likely to be right; a run must prove it.
    pub attempt: Option<Repair>,
}

impl From<Finding> for Draft {
    fn from(finding: Finding) -> Self {
        Self { finding, repair: None, attempt: None }
    }
}

#[derive(Debug, Default)]
pub struct Findings(pub Vec<Draft>);

impl Findings {
    pub fn add(&mut self, rule: &str, subject: &str, (file, line): (&str, u32), message: String) -> &mut Draft {
        let rule = catalogue::rule(rule);
        let finding = Finding {
            rule: rule.id.clone(),
            severity: rule.severity,
            confidence: Some(Confidence::Sure),
            dimension: rule.dimension,
            message,
            subject: subject.into(),
            file: file.into(),
            line,
            column: None,
            script: None,
            case: None,
            source: String::new(),
            remedy: None,
            fingerprint: String::new(),
        };
        self.0.push_mut(finding.into())
    }

    /// The findings, with their source lines.
    pub fn quote(self, skill: &Skill) -> Vec<Finding> {
        let mut findings: Vec<_> = self.0.into_iter().map(|draft| draft.finding).collect();
        Self::keep_worst(&mut findings);
        for finding in &mut findings {
            finding.source = skill.source_line(&finding.file, finding.line);
        }
        findings
    }

    /// Keeps one finding for each subject: the worst, and of those the first.
    pub fn keep_worst(findings: &mut Vec<Finding>) {
        findings.sort_by_key(|finding| finding.severity);
        let mut seen = std::collections::HashSet::new();
        findings.retain(|finding| seen.insert(finding.identity().map(str::to_owned)));
    }
}

impl Draft {
    /// Lowers the severity where `doubt` holds.
    pub fn soften_if(&mut self, doubt: bool, to: Severity) -> &mut Self {
        if doubt {
            self.finding.severity = self.finding.severity.max(to);
        }
        self
    }

    /// Lowers the confidence. What is doubtful is no more than a note.
    pub fn confidence(&mut self, confidence: Confidence) -> &mut Self {
        self.finding.confidence = self.finding.confidence.max(Some(confidence));
        self.soften_if(confidence == Confidence::Doubtful, Severity::Note)
    }

    pub fn script(&mut self, script: &str) -> &mut Self {
        self.finding.script = Some(script.into());
        self
    }

    pub fn remedy(&mut self, remedy: impl Into<Option<String>>) -> &mut Self {
        self.finding.remedy = remedy.into();
        self
    }

    pub fn suggest(&mut self, right: Option<&str>) -> &mut Self {
        self.remedy(right.map(|right| format!("Did you mean `{right}`?")))
    }

    /// Offers to write `new` in place of `old` on the finding's line, if a run then passes.
    pub fn attempt(&mut self, old: &str, new: Option<&str>) -> &mut Self {
        self.attempt = new.map(|new| Repair::Replace { old: old.into(), new: new.into() });
        self
    }

    pub fn repair(&mut self, repair: impl Into<Option<Repair>>) -> &mut Self {
        self.repair = repair.into();
        self
    }
}
