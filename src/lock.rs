//! `skillpulse.lock`: where each skill came from, what it can do, and what a person approved.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::model::{Access, ProofCounts, Report, SkillReport, Source, Verdict, words};
use crate::parse::path;
use crate::redact::could_be;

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
    /// Absent from locks of 0.1.0.
    #[serde(default)]
    pub likeness: Vec<String>,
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
            likeness: skill.likeness.clone(),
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

/// Finds the entry that a skill had, wherever the skill is now.
struct Index<'a> {
    by_place: HashMap<(&'a str, &'a str), usize>,
    /// Of the entries whose place is empty now, by what outlasts a move or a new name.
    by_trait: HashMap<(&'a str, &'a str), usize>,
}

impl Entry {
    fn place(&self) -> (&str, &str) {
        (&self.source, &self.path)
    }

    /// The surest first. A renamed archive is the same source.
    fn traits(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_archive = self.version.as_ref().is_some_and(|version| version.starts_with("sha256:"));
        let source = if is_archive { "" } else { &self.source };
        [&self.content_hash, &self.name].into_iter().chain(&self.likeness).map(move |it| (source, it.as_str()))
    }
}

impl<'a> Index<'a> {
    fn new(old: &'a [Entry], present: &[Entry]) -> Self {
        let taken: HashSet<_> = present.iter().map(Entry::place).collect();
        let left = old.iter().enumerate().filter(|(_, entry)| !taken.contains(&entry.place()));
        Self {
            by_place: old.iter().map(Entry::place).zip(0..).collect(),
            by_trait: left.flat_map(|(at, entry)| entry.traits().map(move |it| (it, at))).collect(),
        }
    }

    fn position(&self, now: &Entry) -> Option<usize> {
        self.by_place.get(&now.place()).or_else(|| now.traits().find_map(|it| self.by_trait.get(&it))).copied()
    }
}

impl Lock {
    /// Records the report's skills, and applies what `decide` says of each. Other entries stay.
    pub fn update(&mut self, report: &Report, folder: &str, decide: impl Fn(&SkillReport) -> Option<Status>) {
        let present: Vec<_> = report.skills.iter().map(|skill| Entry::of(report, skill, folder)).collect();
        let index = Index::new(&self.skills, &present);
        let positions: Vec<_> = present.iter().map(|entry| index.position(entry)).collect();
        let mut earlier: Vec<_> = self.skills.drain(..).map(Some).collect();
        for ((skill, mut entry), position) in report.skills.iter().zip(present).zip(positions) {
            if let Some(old) = position.and_then(|at| earlier[at].take()) {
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
        self.skills.extend(earlier.into_iter().flatten());
        self.format = FORMAT;
        self.skills.sort_by(|a, b| a.place().cmp(&b.place()));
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
        let (index, blocked) =
            (Index::new(&self.skills, &present), self.skills.iter().filter(|old| old.status == Status::Blocked));
        let blocked: HashSet<_> = blocked.map(|old| &old.content_hash).collect();
        for (skill, now) in report.skills.iter().zip(&present) {
            let own = index.position(now).map(|at| &self.skills[at]);
            let is_blocked_copy = blocked.contains(&now.content_hash);
            match own.map(|entry| (entry.status, &entry.approved)) {
                Some((Status::Reviewed, Some(approved))) => {
                    let gained = skill
                        .capabilities
                        .iter()
                        .filter(|access| !approved.capabilities.iter().any(|known| could_be(known, &named(access))));
                    failures.extend(gained.map(|access| {
                        format!(
                            "{} has gained the capability `{}` since it was approved: {}",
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
                Some((Status::Blocked, _)) => {
                    failures.push(format!("{} is marked as blocked in the lock file", now.path))
                }
                _ if is_blocked_copy => {
                    failures.push(format!("{} is a copy of a skill that the lock file blocks", now.path))
                }
                None => remarks.push(format!("{} is not in the lock file; run `skillpulse lock` to add it", now.path)),
                Some(_) => {}
            }
        }
        (failures, remarks)
    }
}
