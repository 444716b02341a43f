//! Results of earlier scans, kept under a key of all that could change them.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;

use super::Finished;
use crate::cache;
use crate::cases::Case;
use crate::model::{Blame, CaseResult, Cause, Ending, Finding, Outcome, Substitute, digest, hex};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::rules::{Draft, Findings};
use crate::run::environment::{Conditions, Learned};
use crate::run::sandbox::variables;
use crate::run::{Runner, logs};
use crate::skill::Skill;
use crate::skill::content::file_digest;

const ENTRY: &str = "entry.json";
const MAX_FILES_HASHED: usize = 20_000;

#[derive(Serialize, Deserialize)]
struct Entry {
    result: CaseResult,
    findings: Vec<Finding>,
    /// What control runs added: each package's ecosystem (true for Python), name and bounds.
    packages: Vec<(bool, String, String)>,
    oldest_python: Option<(u8, u8)>,
}

impl From<&Finished> for Entry {
    fn from(Finished { result, findings, learned }: &Finished) -> Self {
        let package = |it: &Requirement| (it.ecosystem == Ecosystem::Python, it.name.clone(), it.spec.clone());
        Self {
            result: result.clone(),
            findings: findings.0.iter().map(|draft| draft.finding.clone()).collect(),
            packages: learned.packages.iter().map(package).collect(),
            oldest_python: learned.oldest_python,
        }
    }
}

impl From<Entry> for Finished {
    fn from(Entry { result, findings, packages, oldest_python }: Entry) -> Self {
        let package = |(is_python, name, spec)| Requirement {
            ecosystem: if is_python { Ecosystem::Python } else { Ecosystem::Node },
            name,
            spec,
        };
        Self {
            result: CaseResult { cached: true, ..result },
            findings: Findings(findings.into_iter().map(|finding| Draft { finding, repair: None }).collect()),
            learned: Learned { packages: packages.into_iter().map(package).collect(), oldest_python },
        }
    }
}

/// Whether a result says more about the skill than about this machine at this moment.
fn is_lasting(result: &CaseResult) -> bool {
    let saw_outside = !result.host_folders.is_empty()
        || result.all_runs().flat_map(|run| &run.requests).any(|request| request.method == "CONNECT");
    !matches!(result.blame, Some(Blame::Environment | Blame::Scanner))
        && !matches!(result.cause, Some(Cause::Requirements | Cause::Resources))
        && result.outcome != Outcome::Flaky
        && result.all_runs().all(|run| run.ending != Ending::Timeout)
        // A stand-in is no longer wanted once the real program is installed.
        && !result.against.iter().any(|made| matches!(made, Substitute::Program { .. }))
        && !saw_outside
}

impl Runner {
    /// A digest of a file, or of all below a folder. Skills of one library reach the same ones.
    fn digest_of(&self, top: &Path) -> String {
        let compute = || {
            let walk = WalkDir::new(top.canonicalize().unwrap_or(top.into())).into_iter().filter_entry(|entry| {
                let is_ours = self.own_folders.iter().any(|own| own == entry.path());
                !(entry.file_type().is_dir() && (is_ours || entry.file_name() == ".git"))
            });
            let mut paths = walk.flatten().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path());
            let hashed = paths.by_ref().take(MAX_FILES_HASHED);
            let files: BTreeMap<_, _> =
                hashed.map(|path| (path.to_string_lossy().into_owned(), hex(&file_digest(&path), 32))).collect();
            // What is too large to read is taken to have changed.
            let unread = paths.next().map(|_| format!("{:?}", SystemTime::now()));
            digest(files.into_iter().flat_map(|(path, content)| [path, content]).chain(unread), 32)
        };
        self.digests.borrow_mut().entry(top.into()).or_insert_with(compute).clone()
    }

    /// All of a skill and of this scan that bears on its cases.
    pub fn skill_key(&self, skill: &Skill) -> String {
        let reached = skill.reach_outside().into_iter().filter(|path| path.exists()).map(|path| self.digest_of(&path));
        let own = [
            skill.found.path.clone(),
            skill.content_hash(self.logs.report_folder()),
            format!("{:?}", skill.found.place.library.as_deref().map(Path::file_name)),
        ];
        let scanner =
            format!("{} {} {:?} {}", *self.own_digest, self.isolation.backend, self.permissions, self.cache.digest);
        digest(own.into_iter().chain(reached).chain([scanner]), 32)
    }

    /// Where the result of a case would be kept.
    pub async fn entry_for(
        &self,
        (skill, skill_key): (&Skill, &str),
        case: &Case,
        conditions: &Conditions,
        has_worked: bool,
    ) -> PathBuf {
        let environment = &conditions.environment;
        let of_node = environment.node_modules.as_ref().map(|modules| file_digest(&modules.join(".package-lock.json")));
        let installed =
            (&environment.python, environment.python_versions().into_iter().collect::<BTreeMap<_, _>>(), of_node);
        let bears = |(name, _): &&(String, String)| {
            variables::concerns(skill, case, name) || crate::parse::one_of(name, "PATH LANG LC_ALL TZ")
        };
        let variables: BTreeMap<_, _> = self.host_variables.iter().filter(bears).cloned().collect();
        let node = self.provisioner.interpreters.node().await;
        let key = digest(
            [
                skill_key,
                &format!("{case:?} {installed:?} {:?} {variables:?} {node:?} {has_worked}", conditions.refusal),
            ],
            32,
        );
        self.cache.folder.join("results").join(&key[..2]).join(format!("{key}.zip"))
    }

    /// Takes over the earlier results of one run, with their logs. An entry that cannot be read is no entry.
    pub fn restore(&self, file: &Path) -> Option<Vec<Finished>> {
        let mut archive =
            zip::ZipArchive::new(Cursor::new(self.cache.may_reuse.then(|| std::fs::read(file).ok())??)).ok()?;
        cache::touch(file);
        let mut read = |name: &str| {
            let mut content = Vec::new();
            archive.by_name(name).ok()?.read_to_end(&mut content).ok().map(|_| content)
        };
        let entries: Vec<Entry> = serde_json::from_slice(&read(ENTRY)?).ok()?;
        for path in entries.iter().flat_map(|entry| entry.result.all_runs()).flat_map(|run| run.logs()) {
            self.logs.store_at(path, &read(path)?).ok()?;
        }
        Some(entries.into_iter().map(Into::into).collect())
    }

    /// Whether the results last is the first one's to say. A cache that cannot be written only makes the next scan slower.
    pub fn keep(&self, file: &Path, finished: &[Finished]) -> Option<()> {
        finished.first().filter(|first| is_lasting(&first.result))?;
        let entries: Vec<_> = finished.iter().map(Entry::from).collect();
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let mut add = |name: &str, content: Vec<u8>| {
            archive
                .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
                .ok()?;
            archive.write_all(&content).ok()
        };
        add(ENTRY, serde_json::to_vec(&entries).ok()?)?;
        for path in entries.iter().flat_map(|entry| entry.result.all_runs()).flat_map(|run| run.logs()) {
            add(path, logs::read(self.logs.report_folder(), path)?)?;
        }
        let archive = archive.finish().ok()?.into_inner();
        self.kept_bytes.update(|bytes| bytes + archive.len().next_multiple_of(4096) as u64);
        crate::store::write(file, archive).ok()
    }
}
