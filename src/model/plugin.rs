use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    AppliedDecision, CaseResult, Finding, Host, Origin, Reviewed, Ruling, Severity, SkillReport, Verdict, words,
};

/// Tells a plugin from a skill at the same path: in commands, comparisons and decisions.
pub const PLUGIN_PREFIX: &str = "plugin:";

words! {
    /// What comes of installing a plugin.
    Installs {
        Whole = "whole",
        /// The host takes it, and leaves out some or all of what it should bring.
        Partly = "partly",
        Refused = "refused",
    }
}

/// One way to install a plugin on one host.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PluginInstall {
    pub host: Host,
    /// The name by which it is installed.
    pub name: String,
    /// The name of the marketplace that lists it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marketplace: Option<String>,
    /// Whether the host gets at it only through another host's files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
    pub installs: Installs,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The paths of the skills that the host finds in it.
    pub skills: Vec<String>,
}

/// A folder that is a plugin, a marketplace, or both. It has no score.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PluginReport {
    /// The folder below the scanned root; "." for the root itself.
    pub path: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Its manifests and marketplace files.
    pub manifests: Vec<String>,
    pub content_hash: String,
    /// The paths of the skills that it brings.
    pub skills: Vec<String>,
    /// A marketplace has those of its entries that lead to no folder.
    pub installs: Vec<PluginInstall>,
    pub findings: Vec<Finding>,
    /// Findings that the configuration hides.
    pub suppressed: usize,
    pub cases: Vec<CaseResult>,
    /// Its parts that are neither read nor run, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<String>,
    /// What people decided about its findings and cases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<AppliedDecision>,
}

impl PluginReport {
    /// Whether a host that it is made for refuses it.
    pub fn is_refused(&self) -> bool {
        let is_refused = |install: &PluginInstall| install.installs == Installs::Refused && !install.borrowed;
        // The configuration may have set the finding aside.
        self.installs.iter().any(is_refused) && self.has_fault(Severity::Error)
    }

    /// Whether a finding of this severity or worse, or a failed case, stands against it.
    pub fn has_fault(&self, mildest: Severity) -> bool {
        let standing = self.decisions.iter().filter(|it| it.ruling == Ruling::FalseAlarm && !it.lapsed);
        let stands = |target: &String| standing.clone().all(|decision| decision.target != *target);
        self.findings.iter().any(|finding| finding.severity <= mildest && stands(&finding.fingerprint))
            || self.cases.iter().any(|case| case.blames_skill() && stands(&case.id))
    }

    /// Whether fewer than half of its hooks, servers and shared scripts were seen to start.
    pub fn is_unverified(&self) -> bool {
        let parts =
            self.cases.iter().filter(|case| matches!(case.origin, Origin::Hook | Origin::Server | Origin::Startup));
        2 * parts.clone().filter(|case| case.judged()).count() < parts.count()
    }

    pub fn id(&self) -> String {
        format!("{PLUGIN_PREFIX}{}", self.path)
    }

    /// What people call it: its path, unless that is the root.
    pub fn label(&self) -> &str {
        if self.path == "." { &self.name } else { &self.path }
    }

    /// Its findings and cases in a skill's form, for what shows or compares those. Its verdict means nothing.
    pub(crate) fn as_skill(&self) -> SkillReport {
        let (verdict, decisions) = (Verdict::Healthy, self.decisions.clone());
        let reviewed = Reviewed { score: None, verdict, coverage: None, proof: None, decisions };
        SkillReport {
            is_plugin: true,
            reviewed: Some(reviewed).filter(|_| !self.decisions.is_empty()),
            content_hash: self.content_hash.clone(),
            verdict,
            findings: self.findings.clone(),
            suppressed: self.suppressed,
            cases: self.cases.clone(),
            ..SkillReport::blank(&self.id(), &self.name)
        }
    }
}
