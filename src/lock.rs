//! `skillpulse.lock`: where each skill came from, what it can do, and what a person approved.

use serde::{Deserialize, Serialize};

use crate::model::{Access, ProofCounts, Report, SkillReport, Source, Verdict, words};
use crate::parse::path;

pub const FORMAT: u32 = 1;

words! { Status { Unreviewed = "unreviewed", Reviewed = "reviewed", Blocked = "blocked" } }

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub format: u32,
    #[serde(default, rename = "skill")]
    pub skills: Vec<Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    /// `git:URL`, `npm:NAME`, an archive, or `local`.
    pub source: String,
    /// In that source.
    pub path: String,
    pub version: Option<String>,
    pub content_hash: String,
    pub publisher: Option<String>,
    pub status: Status,
    pub capabilities: Vec<String>,
    pub approved: Option<Approval>,
    pub report: Tested,
}

/// The skill as it was when a person approved it. Only another approval changes this.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    pub content_hash: String,
    pub capabilities: Vec<String>,
}

/// The scan that tested this content.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tested {
    pub folder: String,
    pub started: String,
    pub skillpulse: String,
    /// Absent where nothing was run.
    pub sandbox: Option<String>,
    pub score: Option<u8>,
    pub verdict: Verdict,
    /// Absent from locks of 0.1.0.
    pub proof: Option<ProofCounts>,
}

impl Tested {
    fn agrees_with(&self, other: &Self) -> bool {
        (self.score, self.verdict, self.proof, &self.sandbox)
            == (other.score, other.verdict, other.proof, &other.sandbox)
    }
}

fn named(access: &Access) -> String {
    format!("{} {}", access.kind, access.subject)
}

impl Entry {
    fn of(report: &Report, skill: &SkillReport, folder: &str) -> Self {
        let holds = |source: &&Source| source.folder == skill.path || path::is_below(&skill.path, &source.folder);
        let source = report.settings.sources.iter().find(holds);
        let inside = source.map_or_else(
            || path::join(&report.settings.root_in_repository, &skill.path),
            |source| path::join("", &skill.path[source.folder.len()..]),
        );
        let (score, verdict) = skill.standing();
        Self {
            name: skill.name.clone(),
            source: source.map_or("local".into(), |source| source.location.clone()),
            path: if inside.is_empty() { ".".into() } else { inside },
            version: source.map(|source| source.resolved.clone()).or(skill.version.clone()),
            content_hash: skill.content_hash.clone(),
            publisher: source.and_then(|source| source.publisher.clone()).or(skill.author.clone()),
            status: Status::Unreviewed,
            capabilities: skill.capabilities.iter().map(named).collect(),
            approved: None,
            report: Tested {
                folder: folder.into(),
                started: report.started.clone(),
                skillpulse: report.version.clone(),
                sandbox: report.settings.sandbox.clone(),
                score,
                verdict,
                proof: skill.reviewed.as_ref().map_or(skill.proof_counts(), |reviewed| reviewed.proof),
            },
        }
    }
}

impl Lock {
    /// The entry with the same place. Failing that, the one namesake: neither a move nor a renamed archive sheds a decision.
    fn position(&self, now: &Entry, present: &[Entry]) -> Option<usize> {
        let same_place = |a: &Entry, b: &Entry| (&a.source, &a.path) == (&b.source, &b.path);
        let is_archive = |entry: &Entry| entry.version.as_ref().is_some_and(|version| version.starts_with("sha256:"));
        let has_moved = |old: &Entry| {
            old.name == now.name
                && (old.source == now.source || is_archive(old) && is_archive(now))
                && !present.iter().any(|other| same_place(old, other))
        };
        self.skills.iter().position(|old| same_place(old, now)).or_else(|| self.skills.iter().position(has_moved))
    }

    /// Records the report's skills, and applies what `decide` says of each. Other entries stay.
    pub fn update(&mut self, report: &Report, folder: &str, decide: impl Fn(&SkillReport) -> Option<Status>) {
        let present: Vec<_> = report.skills.iter().map(|skill| Entry::of(report, skill, folder)).collect();
        for (skill, mut entry) in report.skills.iter().zip(present.clone()) {
            if let Some(old) = self.position(&entry, &present).map(|index| self.skills.remove(index)) {
                let is_same = old.content_hash == entry.content_hash && old.report.agrees_with(&entry.report);
                entry = Entry {
                    status: old.status,
                    approved: old.approved,
                    report: if is_same { old.report } else { entry.report },
                    ..entry
                };
            }
            if let Some(status) = decide(skill) {
                entry.status = status;
                entry.approved = (status == Status::Reviewed).then(|| Approval {
                    content_hash: entry.content_hash.clone(),
                    capabilities: entry.capabilities.clone(),
                });
            }
            self.skills.push(entry);
        }
        self.format = FORMAT;
        self.skills.sort_by(|a, b| (&a.source, &a.path).cmp(&(&b.source, &b.path)));
    }

    /// A status that was set by hand approves what the entry lists.
    pub fn adopt_edits(&mut self) {
        for entry in self.skills.iter_mut().filter(|entry| entry.status == Status::Reviewed) {
            entry.approved.get_or_insert(Approval {
                content_hash: entry.content_hash.clone(),
                capabilities: entry.capabilities.clone(),
            });
        }
    }

    /// What fails the check, and what is only worth knowing.
    pub fn check(&self, report: &Report) -> (Vec<String>, Vec<String>) {
        let (mut failures, mut remarks) = (Vec::new(), Vec::new());
        let present: Vec<_> = report.skills.iter().map(|skill| Entry::of(report, skill, "")).collect();
        for (skill, now) in report.skills.iter().zip(&present) {
            let own = self.position(now, &present).map(|index| &self.skills[index]);
            let is_blocked_copy =
                self.skills.iter().any(|old| old.status == Status::Blocked && old.content_hash == now.content_hash);
            match own.map(|entry| (entry.status, &entry.approved)) {
                Some((Status::Reviewed, Some(approved))) => {
                    let gained =
                        skill.capabilities.iter().filter(|access| !approved.capabilities.contains(&named(access)));
                    failures.extend(gained.map(|access| {
                        format!(
                            "{} has gained `{}` since it was approved: {}",
                            now.path,
                            named(access),
                            access.evidence
                        )
                    }));
                    remarks.extend(
                        (approved.content_hash != now.content_hash)
                            .then(|| format!("{} has changed since it was approved", now.path)),
                    );
                }
                Some((Status::Blocked, _)) => failures.push(format!("{} is blocked", now.path)),
                _ if is_blocked_copy => failures.push(format!("{} is a copy of a skill that is blocked", now.path)),
                None => remarks.push(format!("{} is not in the lock", now.path)),
                Some(_) => {}
            }
        }
        (failures, remarks)
    }
}
