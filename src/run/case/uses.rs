//! What a case was seen to use outside its skill. Its result lasts only while all of that stays as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SandboxRuns;
use super::key::{is_passing, place_in_cache};
use crate::cases::Case;
use crate::model::digest;
use crate::rules::is_ambient;
use crate::run::Runner;
use crate::skill::Skill;
use crate::skill::reach::is_skillpulses;

/// An observer notes no more than this, so a run that reaches it may have used others.
const MOST_FILES: usize = 200;
/// Stands for every variable.
const ANY: &str = "*";
/// Terminals and CI systems set these anew each time.
const OF_THE_MOMENT: &str = "GITHUB_ ACTIONS_ RUNNER_ CI_ GITLAB_ BUILD CIRCLE_ JENKINS_ JOB_ TERM_ ITERM_ VSCODE_ TMUX \
    KITTY_ WT_ WINDOWID STY INVOCATION_ID JOURNAL_STREAM SYSTEMD_ CHANGED_FILES PRE_COMMIT";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Uses {
    /// On this machine, whether or not they exist.
    pub files: BTreeSet<PathBuf>,
    /// The folders above the skill that it looked into.
    above: BTreeSet<PathBuf>,
    variables: BTreeSet<String>,
    /// Whether a program ran that no observer sees into. It may have read any variable, and started any other program.
    has_unseen_part: bool,
    pub is_past_counting: bool,
}

impl Uses {
    pub fn unseen() -> Self {
        Self { has_unseen_part: true, ..Self::default() }
    }

    /// Adds the runs of a sandbox that had the observers.
    pub fn add(&mut self, skill: &Skill, case: &Case, made: &SandboxRuns) {
        for run in made.earlier.iter().chain(made.runs.first()) {
            let notes = &run.notes;
            self.has_unseen_part |= !notes.sees_errors
                || notes.has_shell
                || !notes.programs.is_empty()
                || case.hosting.is_some()
                || run.run.command.contains(['$', '|', ';', '&', '`', '\n']);
            self.is_past_counting |= notes.used.len() >= MOST_FILES;
            self.variables.extend(notes.variables.iter().cloned());
            for file in notes.used.iter().filter_map(|seen| made.setup.view.on_host(Path::new(seen))) {
                let is_in_library = file.starts_with(&skill.found.place.boundary);
                match () {
                    () if file.starts_with(&skill.found.dir) => {}
                    () if skill.found.dir.starts_with(&file) => self.above.extend(is_in_library.then_some(file)),
                    () if is_in_library || !file.is_dir() => _ = self.files.insert(file),
                    () => {}
                }
            }
        }
    }
}

impl Runner {
    /// A digest of all that was used, as it is now.
    pub(super) fn state_of(&self, uses: &Uses) -> String {
        let reads_any = uses.has_unseen_part || uses.variables.contains(ANY);
        let is_steady = |name: &str| {
            !is_ambient(name) && !OF_THE_MOMENT.split_ascii_whitespace().any(|start| name.starts_with(start))
        };
        let bears =
            |name: &String| !is_passing(name) && (uses.variables.contains(name) || reads_any && is_steady(name));
        let variables: BTreeMap<_, _> = self.host_variables.iter().filter(|(name, _)| bears(name)).cloned().collect();
        let names_in = |folder: &PathBuf| {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let is_ours = |path: &Path| self.own_folders.iter().any(|own| own == path) || is_skillpulses(path);
            let names = entries.filter(|entry| !is_ours(&entry.path())).map(|entry| entry.file_name());
            format!("{:?}", names.filter(|name| name != ".git").collect::<BTreeSet<_>>())
        };
        let files = uses.files.iter().filter(|file| !file.starts_with(&self.cache.folder));
        let parts = files.map(|file| self.digest_of(file)).chain(uses.above.iter().map(|folder| {
            self.listings.borrow_mut().entry(folder.clone()).or_insert_with(|| digest([names_in(folder)], 32)).clone()
        }));
        let programs = uses.has_unseen_part.then(|| self.state_of_programs());
        digest(parts.chain(programs).chain([format!("{variables:?}")]), 32)
    }

    fn state_of_programs(&self) -> String {
        let stamp = |(_, file): &(String, PathBuf)| {
            format!("{file:?} {:?}", file.metadata().map(|found| (found.len(), found.mtime(), found.mtime_nsec())).ok())
        };
        self.state_of_programs.get_or_init(|| digest(self.programs.iter().map(stamp), 32)).clone()
    }

    /// Notes the library's files that a skill's case used, for later scans that select skills by what has changed.
    pub(super) fn remember_uses(&self, skill: &Skill, uses: &Uses) {
        let mut shared = uses.files.iter().filter(|file| file.starts_with(&skill.found.place.boundary)).peekable();
        if shared.peek().is_some() {
            let mut all = used_earlier(&self.cache.folder, skill);
            all.extend(shared.cloned());
            _ = crate::store::write_json(&list_of(&self.cache.folder, skill), &all);
        }
    }
}

fn list_of(cache: &Path, skill: &Skill) -> PathBuf {
    place_in_cache(cache, &digest([skill.found.dir.as_os_str().as_encoded_bytes()], 32), "json")
}

/// The files of its library that a skill's cases were seen to use in earlier scans.
pub fn used_earlier(cache: &Path, skill: &Skill) -> BTreeSet<PathBuf> {
    std::fs::read(list_of(cache, skill)).ok().and_then(|list| serde_json::from_slice(&list).ok()).unwrap_or_default()
}
