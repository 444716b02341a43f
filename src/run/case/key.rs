//! What is known to bear on a result before its case runs, as the key under which it is kept. `uses` has the rest.

use std::collections::{BTreeMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::os::unix::MetadataExt as _;
use walkdir::{DirEntry, WalkDir};

use super::uses::Uses;
use crate::cases::Case;
use crate::model::{Origin, digest, hex};
use crate::parse::text::has_word;
use crate::parse::{one_of, path, pattern};
use crate::run::Runner;
use crate::run::environment::Conditions;
use crate::run::sandbox::variables;
use crate::skill::Skill;
use crate::skill::content::file_digest;

const MAX_FILES_HASHED: usize = 20_000;

/// All of a skill and of this scan that bears on its cases.
pub struct SkillKey {
    content: String,
    /// Of all but the skill's own files.
    rest: String,
    /// The skill's folder, and what it may reach outside.
    watched: Vec<PathBuf>,
}

/// Where the result of a case is kept.
pub struct Place<'a> {
    pub file: PathBuf,
    /// While watching: where it is also kept, under a key without the scripts that the case does not reach.
    pub narrower: Option<PathBuf>,
    key: &'a SkillKey,
}

/// The scripts that a case names, and those that they name in turn. `None` where one of them may find others unnamed.
fn scripts_reached<'s>(skill: &'s Skill, case: &Case) -> Option<HashSet<&'s str>> {
    let steps = case.steps.iter().map(|step| &step.command);
    let mut texts: Vec<&String> = [&case.command].into_iter().chain(&case.setup).chain(steps).collect();
    let (mut reached, searches) = (
        HashSet::new(),
        pattern!(
            r"glob|listdir|scandir|iterdir|readdir|walk|importlib|__import__|pkgutil|pytest|unittest|--test|\bfind |\bnpm |\bmake |/\*"
        ),
    );
    while let Some(text) = texts.pop() {
        if searches.is_match(text) {
            return None;
        }
        // A package's `__init__.py` and `index.js` are loaded under their folder's name.
        let is_named =
            |path: &str| has_word(text, path::stem(path)) || one_of(path::stem(path), "__init__ __main__ index");
        texts.extend(
            skill
                .scripts
                .iter()
                .filter(|it| is_named(&it.path) && reached.insert(it.path.as_str()))
                .map(|it| &it.source),
        );
    }
    Some(reached)
}

/// These variables differ in every shell, and a case gets its own or none.
pub fn is_passing(name: &str) -> bool {
    one_of(name, "_ SHLVL PWD OLDPWD HOME TMPDIR TMP TEMP")
}

pub fn place_in_cache(cache: &Path, digest: &str, ending: &str) -> PathBuf {
    cache.join("results").join(&digest[..2]).join(format!("{digest}.{ending}"))
}

impl Runner {
    /// A file, or all that is in a folder, apart from our own and git's.
    fn entries_below(&self, top: &Path) -> impl Iterator<Item = DirEntry> {
        let walk = WalkDir::new(top.canonicalize().unwrap_or(top.into())).into_iter();
        let is_ours = |entry: &DirEntry| self.own_folders.iter().any(|own| own == entry.path());
        walk.filter_entry(move |entry| !(entry.file_type().is_dir() && (is_ours(entry) || entry.file_name() == ".git")))
            .flatten()
    }

    /// Skills of one library reach the same files, so each is read once.
    pub(super) fn digest_of(&self, top: &Path) -> String {
        let compute = || {
            let mut paths =
                self.entries_below(top).filter(|entry| !entry.file_type().is_dir()).map(DirEntry::into_path);
            let hashed = paths.by_ref().take(MAX_FILES_HASHED);
            let files: BTreeMap<_, _> =
                hashed.map(|path| (path.to_string_lossy().into_owned(), hex(&file_digest(&path), 32))).collect();
            // What is too large to read is taken to have changed.
            let unread = paths.next().map(|_| format!("{:?}", SystemTime::now()));
            digest(files.into_iter().flat_map(|(path, content)| [path, content]).chain(unread), 32)
        };
        self.digests.borrow_mut().entry(top.into()).or_insert_with(compute).clone()
    }

    /// The machine's variables and programs whose names stand in the skill's code.
    fn of_the_machine(&self, skill: &Skill) -> String {
        let texts =
            || skill.scripts.iter().map(|script| &script.source).chain([&skill.health_source, &skill.entry().text]);
        let is_outside_a_name = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
        let words: HashSet<_> = texts()
            .flat_map(|text| text.split(is_outside_a_name))
            .flat_map(|word| word.split('-').chain([word]))
            .collect();
        let bears = |name: &str| !is_passing(name) && words.contains(name);
        let variables: BTreeMap<_, _> = self.host_variables.iter().filter(|(name, _)| bears(name)).cloned().collect();
        let programs = self.programs.iter().filter(|(name, _)| words.contains(name.as_str()));
        let stamp = |(_, file): &(String, PathBuf)| {
            file.metadata().map(|found| (found.len(), found.mtime(), found.mtime_nsec())).ok()
        };
        format!("{variables:?} {:?}", programs.map(|program| (&program.1, stamp(program))).collect::<Vec<_>>())
    }

    pub fn skill_key(&self, skill: &Skill) -> SkillKey {
        let reached: Vec<_> = skill.reach_outside().into_iter().filter(|path| path.exists()).collect();
        let own = [
            skill.found.path.clone(),
            format!("{:?}", skill.found.place.library.as_deref().map(Path::file_name)),
            self.of_the_machine(skill),
            format!("{} {} {:?} {}", *self.own_digest, self.isolation.backend, self.permissions, self.cache.digest),
        ];
        let rest = digest(own.into_iter().chain(reached.iter().map(|path| self.digest_of(path))), 32);
        let content = skill.content_hash(self.logs.report_folder());
        SkillKey { content, rest, watched: reached.into_iter().chain([skill.found.dir.clone()]).collect() }
    }

    pub async fn place_for<'a>(
        &self,
        (skill, key): (&Skill, &'a SkillKey),
        case: &Case,
        conditions: &Conditions,
        has_worked: bool,
    ) -> Place<'a> {
        let environment = &conditions.environment;
        let of_node = environment.node_modules.as_ref().map(|modules| file_digest(&modules.join(".package-lock.json")));
        let installed =
            (&environment.python, environment.python_versions().into_iter().collect::<BTreeMap<_, _>>(), of_node);
        let bears = |(name, _): &&(String, String)| {
            variables::concerns(skill, case, name) || one_of(name, "PATH LANG LC_ALL TZ")
        };
        let variables: BTreeMap<_, _> = self.host_variables.iter().filter(bears).cloned().collect();
        let node = self.provisioner.interpreters.node().await;
        // Printing a file's bytes one by one would take longer than all the rest.
        let files = case.files.iter().map(|(name, content)| (name.clone(), digest([content], 32).into())).collect();
        let brief = Case { files, ..case.clone() };
        let of_case = format!("{brief:?} {installed:?} {:?} {variables:?} {node:?} {has_worked}", conditions.refusal);
        let file_for =
            |content: &String| place_in_cache(&self.cache.folder, &digest([content, &key.rest, &of_case], 32), "zip");
        let may_narrow = self.cache.is_watching && case.origin != Origin::Example;
        let narrower = may_narrow.then(|| scripts_reached(skill, case)).flatten().map(|reached| {
            let is_beside = |file: &str| skill.script(file).is_some() && !reached.contains(file);
            file_for(&skill.hash_without(self.logs.report_folder(), is_beside))
        });
        Place { file: file_for(&key.content), narrower, key }
    }

    /// Whether a file has changed while the scan ran, so that what ran may not be what the key says.
    pub(super) fn is_outdated(&self, place: &Place, uses: &Uses) -> bool {
        let changed_at =
            |found: walkdir::Metadata| Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32);
        let watched = place.key.watched.iter().chain(&uses.files);
        let mut entries = watched.flat_map(|top| self.entries_below(top).take(MAX_FILES_HASHED));
        entries
            .any(|entry| entry.metadata().is_ok_and(|found| SystemTime::UNIX_EPOCH + changed_at(found) > self.started))
    }
}

/// The name and the file of each program on the search path.
pub fn programs_on_path() -> Vec<(String, PathBuf)> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let entries = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let mut all: Vec<_> =
        entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))).collect();
    all.sort();
    all
}
