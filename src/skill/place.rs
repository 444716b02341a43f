//! Where a skill stands: the repository, plugin and library around it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use walkdir::WalkDir;

use super::evals::{SHARED_FILE, SharedEvals};
use super::inventory::is_generated;
use super::{ENTRY, Skill, read_text};
use crate::config::hosts;
use crate::parse::frontmatter::Frontmatter;

/// A skill as a host's catalogue has it.
#[derive(Debug, Clone)]
pub struct Listed {
    pub dir: PathBuf,
    pub name: String,
    pub description: String,
    /// The start of the first line of its body.
    pub opening: String,
    /// False where it asks to be called by name only.
    pub is_offered: bool,
}

impl Listed {
    pub fn read(dir: &Path) -> Option<Self> {
        let (text, _) = read_text(&dir.join(ENTRY)).ok()?;
        let frontmatter = Frontmatter::parse(&text);
        let name = frontmatter.text("name").or(dir.file_name()?.to_str())?;
        Some(Self::new(dir, name, &frontmatter, &text[frontmatter.body_offset..]))
    }

    pub fn of(skill: &Skill) -> Self {
        Self::new(&skill.found.dir, &skill.name, &skill.frontmatter, skill.body())
    }

    fn new(dir: &Path, name: &str, frontmatter: &Frontmatter, body: &str) -> Self {
        let is_offered = frontmatter.get("disable-model-invocation").is_none_or(|flag| flag != true);
        Self {
            dir: dir.into(),
            name: name.into(),
            description: frontmatter.text("description").unwrap_or_default().into(),
            opening: body
                .lines()
                .find(|line| line.contains(char::is_alphanumeric))
                .unwrap_or_default()
                .chars()
                .take(80)
                .collect(),
            is_offered,
        }
    }

    pub fn folder(&self) -> &str {
        self.dir.file_name().and_then(|name| name.to_str()).unwrap_or(&self.name)
    }
}

/// The surroundings of one scanned path.
#[derive(Debug)]
pub struct Place {
    /// The folder whose content cases may read; `None` where that would show too much.
    pub library: Option<PathBuf>,
    /// The outermost folder that a skill's references may reach: its repository, or else its library.
    pub boundary: PathBuf,
    /// The first folders under each plugin's `skills`. That folder may hold thousands, and each of them asks.
    siblings: Mutex<HashMap<PathBuf, Arc<[OsString]>>>,
    shared_evals: OnceLock<Vec<SharedEvals>>,
    skills: OnceLock<Vec<Listed>>,
}

/// Whether showing this folder would show a user's or a system's other files.
pub fn is_too_wide(folder: &Path) -> bool {
    let personal = [std::env::home_dir(), Some(std::env::temp_dir()), Some("/tmp".into())];
    personal.into_iter().flatten().any(|wide| wide.canonicalize().unwrap_or(wide).starts_with(folder))
}

fn is_plugin(folder: &Path) -> bool {
    hosts::all().filter_map(|host| host.plugin_folder.as_ref()).any(|mark| folder.join(mark).is_dir())
}

/// Whether a folder is there to hold skills, so that a skill in it may count on its neighbours.
fn holds_skills(folder: &Path) -> bool {
    let children = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let skills: Vec<_> =
        children.filter(|child| child.is_dir()).take(40).map(|child| child.join(ENTRY).exists()).collect();
    let count = skills.iter().filter(|is_skill| **is_skill).count();
    folder.ends_with("skills") || count > 1 && count * 2 > skills.len()
}

impl Place {
    /// `scanned` is a canonical path.
    pub fn of(scanned: &Path) -> Arc<Self> {
        let above = || scanned.ancestors().take_while(|folder| !is_too_wide(folder));
        let repository = above().find(|folder| folder.join(".git").exists());
        let plugin = above().take(4).find(|folder| is_plugin(folder));
        let shelf = above().nth(1).filter(|parent| scanned.join(ENTRY).exists() && holds_skills(parent));
        let library = plugin.or(shelf).or(above().next());
        let boundary = repository.into_iter().chain(library).min_by_key(|folder| folder.as_os_str().len());
        Arc::new(Self {
            library: library.map(Into::into),
            boundary: boundary.unwrap_or(scanned).into(),
            siblings: Mutex::default(),
            shared_evals: OnceLock::new(),
            skills: OnceLock::new(),
        })
    }

    /// The place of a plugin that a host has copied, and that has nothing around it.
    pub fn alone(dir: &Path) -> Arc<Self> {
        let (siblings, shared_evals, skills) = Default::default();
        let library = Some(dir.to_owned()).filter(|dir| !is_too_wide(dir));
        Arc::new(Self { library, boundary: dir.into(), siblings, shared_evals, skills })
    }

    /// Reads the eval files that a walk of `top` saw outside skills, and those of a plugin just above it.
    pub fn read_shared_evals(&self, top: &Path, mut files: Vec<PathBuf>) {
        let above = self
            .above(top)
            .take(2)
            .flat_map(|folder| [folder.join(SHARED_FILE), folder.join("evals").join(SHARED_FILE)]);
        files.extend(above.filter(|file| file.is_file() && self.holds(file)));
        files.sort();
        self.shared_evals.get_or_init(|| files.into_iter().filter_map(SharedEvals::read).collect());
    }

    pub fn shared_evals(&self) -> &[SharedEvals] {
        self.shared_evals.get().map_or(&[], Vec::as_slice)
    }

    /// All skills of the library, sorted by folder. The walk uses no other thread, since those may wait for it.
    pub fn skills(&self) -> &[Listed] {
        self.skills.get_or_init(|| {
            let walk = |library| WalkDir::new(library).into_iter().filter_entry(|entry| !is_generated(entry));
            let entries = self.library.iter().flat_map(walk).flatten();
            let readable = entries.filter(|entry| entry.file_name() == ENTRY && self.holds(entry.path()));
            let mut found: Vec<_> = readable.filter_map(|entry| Listed::read(entry.path().parent()?)).collect();
            found.sort_by(|a, b| a.dir.cmp(&b.dir));
            found
        })
    }

    /// The folder of the skill with this name or folder name: the one beside `dir`, if there is one.
    pub fn skill_called(&self, dir: &Path, name: &str) -> Option<PathBuf> {
        let beside =
            Some(dir.with_file_name(name)).filter(|folder| !name.contains('/') && self.holds(&folder.join(ENTRY)));
        beside.or_else(|| {
            Some(self.skills().iter().find(|skill| skill.name == name || skill.folder() == name)?.dir.clone())
        })
    }

    /// Whether `path`, with its links followed, lies in this place.
    pub fn holds(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| real.starts_with(&self.boundary))
    }

    /// The folders above a skill, nearest first, as far as the boundary.
    pub fn above<'a>(&'a self, dir: &'a Path) -> impl Iterator<Item = &'a Path> {
        dir.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.boundary))
    }

    /// The names of a plugin's skills, if it has at most `most`.
    pub fn skills_of(&self, plugin: &Path, most: usize) -> Option<Arc<[OsString]>> {
        let list = || {
            plugin
                .join("skills")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .take(most + 1)
                .map(|entry| entry.file_name())
                .collect()
        };
        Some(self.siblings.lock().ok()?.entry(plugin.into()).or_insert_with(list).clone())
            .filter(|names| names.len() <= most)
    }

    pub fn plugin_of<'a>(&'a self, dir: &'a Path) -> Option<&'a Path> {
        std::iter::once(dir).chain(self.above(dir)).find(|folder| is_plugin(folder))
    }
}
