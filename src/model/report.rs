use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CaseResult, Deduction, Dimension, Finding, Host, HostVersion, Load, RuleSummary, ScenarioKind, SelfCheck, Verdict,
    words,
};

/// The version of the format of `report.json`.
pub const SCHEMA: u32 = 1;
pub(crate) const DEFAULT_PROFILE: &str = "generic";

/// The result of one scan.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    pub schema: u32,
    /// The release of skillpulse that scanned.
    pub version: String,
    pub started: String,
    pub seconds: f64,
    /// True where a signal ended the scan, so that some cases did not run.
    pub interrupted: bool,
    pub settings: Settings,
    /// What concerns the whole scan and no single skill.
    pub notices: Vec<String>,
    /// Sorted by path.
    pub skills: Vec<SkillReport>,
    /// Each plugin and marketplace, sorted by path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plugins: Vec<super::PluginReport>,
    /// Findings about a folder of skills, which cost no skill points. Their `file` is that folder.
    pub library_findings: Vec<Finding>,
    /// The rules that have findings here.
    pub rules: BTreeMap<String, RuleSummary>,
    pub capability_map: CapabilityMap,
    pub self_check: SelfCheck,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<super::AgentReport>,
    /// What changed since the baseline that was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<super::Comparison>,
    /// Scores over saved versions, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<super::Version>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Settings {
    /// The paths that were scanned, as given.
    pub paths: Vec<String>,
    /// The folder from which the skills' paths count.
    pub root: String,
    /// The way to it from the top of its repository, or else from where the scan was started.
    pub root_in_repository: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<super::Source>,
    /// Before any were selected.
    pub skills_found: usize,
    /// Whether only the skills that were named, or that a change affects, were scanned.
    pub partial: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Whether the skills are those that hosts find installed.
    pub installed: bool,
    /// The names of the host's variables that cases could inherit. Derived cases get no credentials among them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherited_variables: Vec<String>,
    /// The back end that ran the cases; null where nothing ran.
    pub sandbox: Option<String>,
    /// The flags of the scan that `repro` needs too, as words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    pub static_only: bool,
    pub hosts: Vec<HostVersion>,
    /// Those that were asked for; empty where none was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub platforms: Vec<super::Platform>,
    pub weights: BTreeMap<Dimension, u32>,
    /// Equal for two scans whose scores can be compared.
    pub digest: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// The same for all shards of the same skills.
    pub library: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SkillReport {
    /// The skill's folder below the scanned root; "." for the root itself.
    pub path: String,
    pub name: String,
    /// As its frontmatter says, up to 1,024 characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// As its frontmatter says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// As its frontmatter says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// The same for two skills with the same files.
    pub content_hash: String,
    /// Digests by which it is known after a move or a new name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub likeness: Vec<String>,
    /// Null only where nothing was measured: the scanner faulted, or may not read the skill.
    pub score: Option<u8>,
    pub verdict: Verdict,
    /// How far its scripts were shown to work. Absent from reports of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<super::Proof>,
    /// The weighted mean of its dimensions, where the cap on a degraded skill lowered the score from that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncapped_score: Option<u8>,
    /// The chief reason for a verdict other than `healthy`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewed: Option<super::Reviewed>,
    /// The share of the applicable weight that was measured.
    pub coverage: f64,
    /// Null where a dimension does not apply or could not be measured.
    pub dimensions: BTreeMap<Dimension, Option<u8>>,
    pub deductions: Vec<Deduction>,
    /// Empty where the entry file was not read.
    pub hosts: BTreeMap<Host, Load>,
    /// Why a host drops the skill.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped_because: BTreeMap<Host, String>,
    pub tokens: Tokens,
    pub profile: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The scripts that are entry points.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capabilities: Vec<super::Access>,
    pub findings: Vec<Finding>,
    /// Findings that the configuration hides.
    pub suppressed: usize,
    pub cases: Vec<CaseResult>,
    /// Whether it is a plugin in a skill's form, whose `path` is that plugin's id.
    #[serde(skip)]
    pub(crate) is_plugin: bool,
}

/// Estimated cost in a model's context.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tokens {
    pub description: usize,
    pub body: usize,
    /// The documents that SKILL.md leads to.
    pub references: usize,
}

/// Which kinds of scenario hold, for each skill that has cases and across the library.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CapabilityMap {
    pub skills: BTreeMap<String, Capabilities>,
    pub tags: BTreeMap<String, Capabilities>,
    pub profiles: BTreeMap<String, Capabilities>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Capabilities {
    pub scenarios: BTreeMap<ScenarioKind, Stability>,
    /// The mocked URL whose faults broke the most cases.
    pub most_fragile_api: Option<String>,
    /// Most failures first.
    pub look_at: Vec<LookAt>,
}

words! {
    Stability { Stable = "stable", Weak = "weak", Untested = "untested" }
}

words! {
    LookAt { Prompt = "prompt", Script = "script", Fallback = "fallback" }
}

impl Report {
    /// Each skill, and each plugin in a skill's form.
    pub(crate) fn into_parts(self) -> Vec<SkillReport> {
        self.skills.into_iter().chain(self.plugins.iter().map(|plugin| plugin.as_skill())).collect()
    }

    pub fn cases(&self) -> impl Iterator<Item = (&SkillReport, &CaseResult)> {
        self.skills.iter().flat_map(|skill| skill.cases.iter().map(move |case| (skill, case)))
    }

    /// The paths of all that was kept of its runs.
    pub fn logs(&self) -> impl Iterator<Item = &String> {
        self.all_cases().flat_map(|case| case.all_runs()).flat_map(|run| run.logs())
    }

    /// Those of its skills, then those of its plugins.
    pub fn all_cases(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases().map(|(_, case)| case).chain(self.plugins.iter().flat_map(|plugin| &plugin.cases))
    }

    /// Whether there was neither a skill nor a plugin to scan.
    pub(crate) fn found_nothing(&self) -> bool {
        self.settings.skills_found == 0 && self.plugins.is_empty()
    }

    pub fn findings(&self) -> impl Iterator<Item = (&SkillReport, &Finding)> {
        self.skills.iter().flat_map(|skill| skill.findings.iter().map(move |finding| (skill, finding)))
    }
}

impl SkillReport {
    /// With nothing measured yet.
    pub(crate) fn blank(path: &str, name: &str) -> Self {
        Self {
            path: path.into(),
            name: name.into(),
            description: None,
            version: None,
            author: None,
            capabilities: Vec::new(),
            content_hash: String::new(),
            likeness: Vec::new(),
            reviewed: None,
            score: None,
            verdict: Verdict::Unverified,
            proof: None,
            uncapped_score: None,
            reason: None,
            coverage: 0.0,
            dimensions: Default::default(),
            deductions: Vec::new(),
            hosts: Default::default(),
            dropped_because: Default::default(),
            tokens: Default::default(),
            profile: DEFAULT_PROFILE.into(),
            tags: Vec::new(),
            scripts: Vec::new(),
            findings: Vec::new(),
            suppressed: 0,
            cases: Vec::new(),
            is_plugin: false,
        }
    }

    /// A file of the skill, as a path below the scanned root.
    pub fn locate(&self, file: &str) -> String {
        let folder = self.path.strip_prefix(super::PLUGIN_PREFIX).filter(|_| self.is_plugin).unwrap_or(&self.path);
        if folder == "." { file.to_owned() } else { format!("{folder}/{file}") }
    }
}
