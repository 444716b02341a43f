//! Keeps results for later scans, and takes them over.

use std::io::{Cursor, Read, Write};

use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;

use super::Finished;
use super::key::Place;
use super::uses::Uses;
use crate::cache;
use crate::model::{Blame, CaseResult, Cause, Ending, Finding, Origin, Outcome, Reason, Substitute};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::rules::{Draft, Findings};
use crate::run::Runner;
use crate::run::environment::Learned;

const ENTRY: &str = "entry.json";

/// The results of one run, with what it used and the state that this was in.
#[derive(Serialize, Deserialize)]
struct Kept {
    entries: Vec<Entry>,
    uses: Uses,
    state: String,
}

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
            findings: Findings(findings.into_iter().map(Draft::from).collect()),
            learned: Learned { packages: packages.into_iter().map(package).collect(), oldest_python },
        }
    }
}

/// Whether a result says more about the skill than about this machine at this moment.
fn is_lasting(result: &CaseResult) -> bool {
    let saw_outside = !result.host_folders.is_empty()
        || result.all_runs().flat_map(|run| &run.requests).any(|request| request.method == "CONNECT");
    // These stay as they are until the key changes, or until `still_lacks` sees that they have come.
    let lacks_for_good = matches!(
        result.reason(),
        Some(
            Reason::Variables { .. }
                | Reason::Programs { .. }
                | Reason::Substituted { .. }
                | Reason::Blocked { .. }
                | Reason::Server
                | Reason::UsersSettings
                | Reason::UnknownImport { .. }
                | Reason::NotInAnIndex { .. }
                | Reason::ForeignPackage { .. }
                | Reason::NotForPlatform { .. }
        )
    ) || matches!(result.cause, Some(Cause::Interactive | Cause::Network));
    (lacks_for_good || !matches!(result.blame, Some(Blame::Environment | Blame::Scanner)))
        && !matches!(result.cause, Some(Cause::Requirements | Cause::Resources))
        && result.outcome != Outcome::Flaky
        && result.all_runs().all(|run| run.ending != Ending::Timeout)
        && !saw_outside
}

impl Runner {
    /// Whether the programs and variables that a case went without are absent still. The key may not know their names.
    fn still_lacks(&self, result: &CaseResult) -> bool {
        let is_absent = |name: &String| {
            self.host_variables.iter().all(|(known, _)| known != name) || result.unset_variables.contains(name)
        };
        let is_missing = |name: &String| match name.contains('/') {
            true => !std::path::Path::new(name).exists(),
            false => self.programs.iter().all(|(known, _)| known != name),
        };
        let stands_in = |made: &Substitute| match made {
            Substitute::Program { name } => result.origin == Origin::Declared || is_missing(name),
            Substitute::Key { name } => is_absent(name),
            Substitute::Reply { .. } => true,
        };
        result.against.iter().all(stands_in)
            && match result.reason() {
                Some(Reason::Variables { names }) => names.iter().all(is_absent),
                Some(Reason::Programs { names }) => names.iter().all(is_missing),
                _ => true,
            }
    }

    /// Takes over the earlier results of one run, with their logs. An entry that cannot be read is no entry.
    pub fn restore(&self, place: &Place) -> Option<Vec<Finished>> {
        let mut files = [&place.file].into_iter().chain(&place.narrower).filter(|_| self.cache.may_reuse);
        let (file, bytes) = files.find_map(|file| Some((file, std::fs::read(file).ok()?)))?;
        place.narrower.iter().filter(|other| !other.exists()).for_each(|other| _ = crate::store::write(other, &bytes));
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
        cache::touch(file);
        let mut read = |name: &str| {
            let mut content = Vec::new();
            archive.by_name(name).ok()?.read_to_end(&mut content).ok().map(|_| content)
        };
        let Kept { entries, uses, state } = serde_json::from_slice(&read(ENTRY)?).ok()?;
        (self.state_of(&uses) == state).then_some(())?;
        // A mending may have added a step that runs any script.
        let has_added_steps = |entry: &Entry| !entry.result.lacks.is_empty() && !entry.result.setup.is_empty();
        (*file == place.file || !entries.iter().any(has_added_steps)).then_some(())?;
        entries.iter().all(|entry| self.still_lacks(&entry.result)).then_some(())?;
        for path in entries.iter().flat_map(|entry| entry.result.all_runs()).flat_map(|run| run.logs()) {
            self.logs.store_at(path, &read(path)?).ok()?;
        }
        Some(entries.into_iter().map(Into::into).collect())
    }

    /// Whether the results last is the first one's to say. A cache that cannot be written only makes the next scan slower.
    pub fn keep(&self, place: &Place, finished: &[Finished], uses: Uses) -> Option<()> {
        finished.first().filter(|first| is_lasting(&first.result) && !uses.is_past_counting)?;
        let kept = Kept { entries: finished.iter().map(Entry::from).collect(), state: self.state_of(&uses), uses };
        (!self.is_outdated(place, &kept.uses)).then_some(())?;
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let mut add = |name: &str, content: Vec<u8>| {
            archive
                .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
                .ok()?;
            archive.write_all(&content).ok()
        };
        add(ENTRY, serde_json::to_vec(&kept).ok()?)?;
        for path in kept.entries.iter().flat_map(|entry| entry.result.all_runs()).flat_map(|run| run.logs()) {
            add(path, self.logs.read(path)?)?;
        }
        let archive = archive.finish().ok()?.into_inner();
        self.kept_bytes.update(|bytes| bytes + archive.len().next_multiple_of(4096) as u64);
        [&place.file].into_iter().chain(&place.narrower).try_for_each(|file| crate::store::write(file, &archive)).ok()
    }
}
