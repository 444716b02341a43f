//! Where a skill stands: the repository, plugin and library around it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::ENTRY;

/// The surroundings of one scanned path.
#[derive(Debug)]
pub struct Place {
    /// The folder whose content cases may read; `None` where that would show too much.
    pub library: Option<PathBuf>,
    /// The outermost folder that a skill's references may reach: its repository, or else its library.
    pub boundary: PathBuf,
    /// The first folders under each plugin's `skills`. That folder may hold thousands, and each of them asks.
    siblings: Mutex<HashMap<PathBuf, Arc<[OsString]>>>,
}

/// Whether showing this folder would show a user's or a system's other files.
pub fn is_too_wide(folder: &Path) -> bool {
    let personal = [std::env::home_dir(), Some(std::env::temp_dir()), Some("/tmp".into())];
    personal.into_iter().flatten().any(|wide| wide.canonicalize().unwrap_or(wide).starts_with(folder))
}

fn is_plugin(folder: &Path) -> bool {
    [".claude-plugin", ".codex-plugin"].iter().any(|mark| folder.join(mark).is_dir())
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
