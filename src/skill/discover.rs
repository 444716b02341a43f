//! Finds every skill below a path, in hidden and ignored folders too.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::evals::SHARED_FILE;
use super::inventory::{is_generated, read_text};
use super::place::Place;
use super::{ENTRY, installed::Installation, plugin};
use crate::config::Config;
use crate::model::counted;
use crate::parse::frontmatter::Frontmatter;
use crate::parse::path;

/// How far below a linked folder skills are looked for. A link may lead anywhere, to `/` as well.
const DEPTH_BEHIND_LINK: usize = 3;

/// A folder with an entry file.
#[derive(Debug, Clone)]
pub struct Found {
    /// Below the scanned root; the skill's id, since names repeat.
    pub path: String,
    /// With links followed.
    pub dir: PathBuf,
    /// The entry file's name as it is on disk.
    pub entry: String,
    pub place: Arc<Place>,
    /// Where hosts find it; empty unless the scan is of installed skills.
    pub installations: Vec<Installation>,
    /// The plugins that it is part of.
    pub holders: Vec<plugin::Holder>,
}

impl Found {
    pub fn folder_name(&self) -> &str {
        match self.path.as_str() {
            "." => self.dir.file_name().and_then(|name| name.to_str()).unwrap_or("."),
            path => path::file_name(path),
        }
    }

    pub fn aliases(&self, config: &Config) -> Vec<String> {
        let in_library = config.library.as_ref().and_then(|library| self.dir.strip_prefix(library).ok());
        let in_library = in_library.map(|path| path.to_string_lossy().into_owned()).filter(|path| *path != self.path);
        [self.path.clone(), self.folder_name().to_owned()].into_iter().chain(in_library).collect()
    }
}

/// What a walk saw. Paths are as walked, with links not resolved.
#[derive(Default)]
pub struct Sightings {
    /// Each skill's folder and entry file.
    pub skills: Vec<(PathBuf, String)>,
    /// The eval files that lie in no skill.
    pub eval_files: Vec<PathBuf>,
    /// The folders that have a plugin's manifest or a marketplace.
    pub plugins: Vec<PathBuf>,
    /// How many of the skills, from the first, have no link in their path.
    real: usize,
    links: Vec<PathBuf>,
    problems: Vec<(&'static str, PathBuf)>,
}

impl Sightings {
    fn join(mut self, other: Self) -> Self {
        self.skills.extend(other.skills);
        self.links.extend(other.links);
        self.eval_files.extend(other.eval_files);
        self.problems.extend(other.problems);
        self
    }

    /// One line for each kind of thing that was passed over.
    pub fn notices(&self, root: &Path) -> Vec<String> {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for (kind, path) in &self.problems {
            kinds.entry(kind).or_default().push(path.strip_prefix(root).unwrap_or(path));
        }
        let describe = |(kind, paths): (&&str, Vec<&Path>)| {
            let first = paths.iter().min().map(|path| path.display().to_string()).unwrap_or_default();
            format!("Passed over {} {kind}, such as {first}.", counted(paths.len(), "path"))
        };
        kinds.into_iter().map(describe).collect()
    }
}

/// Walks `top`, then the folders that its links lead to. A skill that two paths reach is listed once.
pub fn walk(top: &Path) -> Sightings {
    let mut seen = visit(top, usize::MAX);
    let real_top = top.canonicalize().unwrap_or_else(|_| top.into());
    seen.real = if real_top == top { seen.skills.len() } else { 0 };
    let mut followed = HashSet::new();
    while !seen.links.is_empty() {
        let mut links = std::mem::take(&mut seen.links);
        links.sort();
        for link in links {
            match link.canonicalize() {
                Err(_) => seen.problems.push(("where a link leads nowhere", link)),
                Ok(target) if !target.is_dir() => {}
                Ok(target)
                    if target.starts_with(&real_top)
                        || real_top.starts_with(&target)
                        || !followed.insert(target.clone()) =>
                {
                    seen.problems.push(("where a link leads to a folder that is scanned anyway, or in a circle", link));
                }
                Ok(_) => {
                    let mut behind = visit(&link, DEPTH_BEHIND_LINK);
                    behind.links.retain(|inner| inner.parent() == Some(&link) && inner.join(ENTRY).exists());
                    seen = seen.join(behind);
                }
            }
        }
    }
    tracing::debug!(folder = %top.display(), skills = seen.skills.len(), "looked for skills");
    seen.problems.iter().for_each(|(kind, path)| tracing::debug!(path = %path.display(), "passed over a path {kind}"));
    seen
}

/// A file with whether it is a link, or a path that cannot be read.
type Sight = Result<(PathBuf, bool), PathBuf>;

/// The links, entry files and JSON files down to `depth` folders below `top`. Its own folders are walked side by side.
fn files_below(top: &Path, depth: usize) -> Vec<Sight> {
    let walk = |top: &Path, levels: usize| {
        let entries = WalkDir::new(top).min_depth(1).max_depth(levels).into_iter();
        entries.filter_entry(|entry| !is_generated(entry))
    };
    let sight = |entry: Result<walkdir::DirEntry, walkdir::Error>| match entry {
        Ok(entry) => {
            let (name, is_link) = (entry.file_name().as_encoded_bytes(), entry.file_type().is_symlink());
            let may_matter = is_link || name.ends_with(b".json") || name.eq_ignore_ascii_case(ENTRY.as_bytes());
            (may_matter && !entry.file_type().is_dir()).then(|| Ok((entry.into_path(), is_link)))
        }
        Err(error) => Some(Err(error.path().unwrap_or(top).into())),
    };
    let (mut folders, mut sights) = (Vec::new(), Vec::new());
    for entry in walk(top, 1) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() && depth > 0 => folders.push(entry.into_path()),
            other => sights.extend(sight(other)),
        }
    }
    sights.par_extend(folders.par_iter().flat_map_iter(|folder| walk(folder, depth).filter_map(sight)));
    sights
}

/// Looks into the folders down to `depth` levels below `top`, and follows no link but `top` itself.
fn visit(top: &Path, depth: usize) -> Sightings {
    let mut seen = Sightings::default();
    // Sorted, so that a skill comes before those inside it.
    let mut entry_files = BTreeMap::<PathBuf, String>::new();
    for sight in files_below(top, depth) {
        let (file, is_link) = match sight {
            Ok(sight) => sight,
            Err(unreadable) => {
                seen.problems.push(("that cannot be read", unreadable));
                continue;
            }
        };
        let name = file.file_name().unwrap_or_default();
        if name.as_encoded_bytes().ends_with(b".json") {
            seen.plugins.extend(plugin::marked_by(&file).map(Into::into));
        }
        if name.eq_ignore_ascii_case(ENTRY) {
            let known = entry_files.entry(file.parent().unwrap_or(top).into()).or_default();
            if name == ENTRY || known.is_empty() {
                *known = name.to_string_lossy().into_owned();
            }
        } else if is_link {
            seen.links.push(file);
        } else if name == SHARED_FILE {
            seen.eval_files.push(file);
        }
    }
    let mut skills = HashSet::new();
    let is_inside = |skills: &HashSet<PathBuf>, path: &Path| path.ancestors().any(|folder| skills.contains(folder));
    for (folder, name) in entry_files {
        if name == ENTRY || is_meant_as_entry(&folder, &name, is_inside(&skills, &folder)) {
            skills.insert(folder.clone());
            seen.skills.push((folder, name));
        }
    }
    seen.eval_files.retain(|file| !is_inside(&skills, file));
    // The other links of a skill are its own files, which the rules judge.
    seen.links.retain(|link| !is_inside(&skills, link) || link.join(ENTRY).exists());
    seen
}

/// Whether a walk would take the folder for a skill.
pub fn is_skill(folder: &Path) -> bool {
    let names =
        folder.read_dir().into_iter().flatten().flatten().filter_map(|file| file.file_name().into_string().ok());
    let is_inside_one = || folder.ancestors().skip(1).any(|above| above.join(ENTRY).is_file());
    let mut entries = names.filter(|name| name.eq_ignore_ascii_case(ENTRY));
    entries.any(|name| name == ENTRY || is_meant_as_entry(folder, &name, is_inside_one()))
}

/// A `skill.md` may be a page about skills. Taking that for a skill would give it a false zero.
fn is_meant_as_entry(folder: &Path, name: &str, inside_skill: bool) -> bool {
    let frontmatter = read_text(&folder.join(name)).map(|(text, _)| Frontmatter::parse(&text)).unwrap_or_default();
    let neighbours = folder.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    let among_skills = || neighbours.into_iter().any(|neighbour| neighbour.path().join(ENTRY).exists());
    match frontmatter.text("name") {
        Some(name) => !inside_skill || folder.ends_with(name),
        None => {
            !inside_skill && (frontmatter.get("description").is_some() || !folder.ends_with("docs")) && among_skills()
        }
    }
}

/// The skills that a walk saw, with paths that count from `root`.
pub fn found(seen: &Sightings, root: &Path, place: &Arc<Place>) -> Vec<Found> {
    let describe = |(index, (folder, entry)): (usize, &(PathBuf, String))| {
        let below = path::text_of(folder.strip_prefix(root).unwrap_or(folder).as_os_str());
        let dir = (index >= seen.real).then(|| folder.canonicalize().ok()).flatten().unwrap_or_else(|| folder.clone());
        let place =
            if dir.starts_with(&place.boundary) && place.library.is_some() { place.clone() } else { Place::of(&dir) };
        let path = if below.is_empty() { ".".into() } else { below };
        Found { path, dir, entry: entry.clone(), place, installations: Vec::new(), holders: Vec::new() }
    };
    seen.skills.par_iter().enumerate().map(describe).collect()
}

/// The folders that a `package.json` lists under `KEY.skills`; `None` where `folder` is no such package.
pub fn listed_skills(folder: &Path, key: &str) -> Option<impl Fn(&Path) -> bool + use<>> {
    let package: serde_json::Value = serde_json::from_str(&read_text(&folder.join("package.json")).ok()?.0).ok()?;
    let compile = |text: &str| {
        let path = text
            .trim_start_matches(['!', '+', '-'])
            .trim_start_matches("./")
            .trim_end_matches(ENTRY)
            .trim_end_matches('/');
        let glob = globset::Glob::new(if path == "." { "" } else { path }).ok()?;
        Some((text.starts_with(['!', '-']), glob.compile_matcher()))
    };
    let globs: Vec<_> =
        package[key]["skills"].as_array()?.iter().filter_map(|entry| compile(entry.as_str()?)).collect();
    let folder = folder.to_owned();
    Some(move |skill: &Path| {
        let below = skill.strip_prefix(&folder).unwrap_or(skill);
        let hits =
            |negated| globs.iter().any(|(n, glob)| *n == negated && below.ancestors().any(|path| glob.is_match(path)));
        hits(false) && !hits(true)
    })
}
