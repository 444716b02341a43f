//! Which skills a host finds in a plugin, and which of the plugin's paths lead nowhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::file::{Effect, File, Flaw};
use super::offers::{Offer, meant};
use super::{below, is_sample};
use crate::config::hosts;
use crate::config::plugins::Format;
use crate::model::{Severity, counted};
use crate::parse::path;
use crate::skill::ENTRY;
use crate::skill::place::Place;

const RULE: &str = "bad-plugin-path";
const USUAL_SHELF: &str = "skills";
/// What a plugin may bring beside skills: folders and files that a host looks for, and keys that name them.
const OTHER_FILES: &str = "commands agents hooks .mcp.json .lsp.json .app.json output-styles bin monitors GEMINI.md";
const OTHER_KEYS: &str = "commands agents hooks mcpServers lspServers outputStyles apps dependencies contextFileName";

pub struct Loader<'a> {
    pub format: Format,
    pub place: &'a Place,
    /// The real folders of the skills that the scan found.
    pub found: &'a BTreeSet<PathBuf>,
    /// Whether the plugin's own flaws are reported. If not, only the skills that the scan found matter.
    pub is_scanned: bool,
}

/// A path that a manifest or an entry gives.
struct Listed {
    file: Arc<File>,
    pointer: String,
    written: String,
    /// `None` where it leads nowhere.
    path: Option<PathBuf>,
}

impl Listed {
    fn flaw(&self, effect: Effect, what: &str) -> Flaw {
        let fact = format!("`{}` lists `{}`, {what}", self.file.name, self.written);
        self.file.flaw(RULE, effect, &self.pointer, &self.written, fact)
    }
}

fn folders_in(shelf: &Path) -> Vec<(PathBuf, bool)> {
    let entries = shelf.read_dir().into_iter().flatten().flatten();
    let mut all: Vec<_> =
        entries.map(|entry| (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_symlink()))).collect();
    all.sort();
    all
}

impl Loader<'_> {
    pub fn load(&self, offer: &mut Offer) {
        let Some(root) = offer.root.clone() else { return };
        let listed = if self.format == Format::Gemini { Vec::new() } else { self.listed(offer, &root, "skills") };
        if self.format == Format::ClaudeCode {
            for key in ["commands", "agents", "hooks", "mcpServers"] {
                self.listed(offer, &root, key);
            }
        }
        for file in listed.iter().filter(|listed| listed.path.as_ref().is_some_and(|path| path.is_file())) {
            let remedy = format!("List its folder, `{}`.", path::parent(&file.written));
            offer.flaws.push(file.flaw(Effect::LeavesOut, "which is a file and no folder").remedy(remedy));
        }
        offer.shelves = self.shelves(offer, &root, &listed);
        offer.is_handpicked =
            listed.iter().flat_map(|listed| &listed.path).any(|path| *path != root && path.join(ENTRY).exists());
        for shelf in offer.shelves.clone() {
            let skills = match self.format {
                Format::Codex => self.at_any_depth(offer, &root, &shelf),
                _ => self.one_level_down(offer, &root, &shelf),
            };
            offer.skills.extend(skills);
        }
        offer.skills.sort();
        offer.skills.dedup();
        self.check_emptiness(offer, &root);
    }

    /// The paths under `key`. Those that lead nowhere become flaws.
    fn listed(&self, offer: &mut Offer, root: &Path, key: &str) -> Vec<Listed> {
        let is_codex = self.format == Format::Codex;
        let mut all = Vec::new();
        for (file, owner) in offer.declarations().take(if is_codex { 1 } else { 2 }) {
            for (pointer, written) in file.texts_at(&format!("{owner}/{key}")) {
                all.push(Listed { file: file.clone(), pointer, written: written.into(), path: None });
            }
        }
        all.retain(|listed| !listed.written.contains("://"));
        for listed in &mut all {
            let below = path::join("", &listed.written);
            let (target, is_marked) = (root.join(&below), listed.written.starts_with("./"));
            let from_root = "Paths count from the plugin's root, and not from the manifest's folder.";
            let flaw = if key == "hooks" && !listed.pointer.starts_with("/hooks") {
                let flaw = listed.flaw(Effect::LeavesOut, "but an entry cannot name a file of hooks");
                flaw.remedy("Remove `hooks` from the entry, and keep the file at `hooks/hooks.json`.".to_owned())
            } else if path::leaves_root(&below) {
                let flaw = listed.flaw(Effect::LeavesOut, "which lies outside the plugin");
                flaw.remedy("Move it into the plugin, since only that folder is installed.".to_owned())
            } else if is_codex && !is_marked {
                let flaw = listed.flaw(Effect::Harmless, "which is ignored, since it does not start with `./`");
                let severity = if below == USUAL_SHELF { Severity::Note } else { Severity::Error };
                flaw.at(severity).remedy(format!("Write `./{below}`."))
            } else if target.exists() {
                listed.path = Some(target.components().collect());
                continue;
            } else {
                let beside = path::join(path::parent(&listed.file.name), &below);
                let remedy = match meant(root, &below) {
                    _ if root.join(&beside).exists() => format!("Move `{beside}` to `{below}`. {from_root}"),
                    Some(near) => format!("Did you mean `./{near}`?"),
                    None => format!("Correct the path, or remove it. {from_root}"),
                };
                listed.flaw(Effect::LeavesOut, "which is not in the plugin").remedy(remedy)
            };
            offer.flaws.push(flaw);
        }
        all.retain(|listed| !is_codex || listed.written.starts_with("./"));
        all
    }

    fn shelves(&self, offer: &Offer, root: &Path, listed: &[Listed]) -> Vec<PathBuf> {
        let mut shelves: Vec<_> = listed.iter().filter_map(|listed| listed.path.clone()).collect();
        let usual = root.join(USUAL_SHELF);
        let by_entry = |listed: &Listed| !listed.pointer.starts_with("/skills") && listed.path.is_some();
        let is_replaced = match self.format {
            Format::Codex => !listed.is_empty(),
            // Entries that share the marketplace's own folder each have their own skills.
            _ => {
                offer.shares_root
                    && listed.iter().any(|listed| by_entry(listed) && listed.path.as_deref() != Some(root))
            }
        };
        if usual.exists() {
            shelves.extend((!is_replaced).then_some(usual));
        } else if self.format == Format::ClaudeCode && listed.is_empty() && root.join(ENTRY).is_file() {
            shelves.push(root.into());
        }
        shelves
    }

    fn about_links(&self, offer: &Offer, effect: Effect, subject: &str, fact: String) -> Option<Flaw> {
        let (file, owner) = offer.declarations().next()?;
        let flaw = file.flaw("plugin-link", effect, &format!("{owner}/skills"), subject, fact);
        Some(flaw.remedy("Put the skills' own folders there, in place of the links.".to_owned()))
    }

    /// The shelf itself if it is a skill, or else the skills directly in it.
    fn one_level_down(&self, offer: &mut Offer, root: &Path, shelf: &Path) -> Vec<PathBuf> {
        let is_skill = self.format == Format::ClaudeCode && shelf.join(ENTRY).is_file();
        let Ok(real_shelf) = shelf.canonicalize() else { return Vec::new() };
        let inside = if is_skill { vec![(real_shelf, false)] } else { folders_in(&real_shelf) };
        // Without a marketplace, one may yet be made anywhere in the repository.
        let copied = offer.marketplace().map_or(self.place.boundary.clone(), |file| file.folder.clone());
        let (mut skills, mut lost) = (Vec::new(), 0);
        for (folder, is_link) in inside {
            let real = if is_link { folder.canonicalize().ok() } else { Some(folder) };
            match real {
                Some(real) if !self.is_scanned && !self.found.contains(&real) => {}
                Some(real) if !real.join(ENTRY).is_file() => {}
                Some(real) if real.starts_with(&copied) || real.starts_with(root) => skills.push(real),
                _ => lost += 1,
            }
        }
        if lost > 0 {
            let name = below(shelf, root);
            let fact = format!("`{name}` has {} to nowhere or out of the marketplace", counted(lost, "link"));
            offer.flaws.extend(self.about_links(offer, Effect::LeavesOut, &name, fact));
        }
        skills
    }

    /// The skills below the shelf that no link leads to.
    fn at_any_depth(&self, offer: &mut Offer, root: &Path, shelf: &Path) -> Vec<PathBuf> {
        let name = below(shelf, root);
        if shelf.canonicalize().ok().as_deref() != Some(shelf) {
            let fact = format!("`{name}` is a symbolic link, and no link is copied");
            offer.flaws.extend(self.about_links(offer, Effect::LeavesOut, &name, fact));
            return Vec::new();
        }
        let depth = hosts::get(offer.host).depth.unwrap_or(usize::MAX);
        let mut skills: Vec<_> = under(self.found, shelf).cloned().collect();
        if skills.is_empty() && !self.is_scanned {
            return skills;
        } else if skills.is_empty() {
            // The scan may have been of other folders.
            let walk = WalkDir::new(shelf).max_depth(depth.saturating_add(1)).into_iter().flatten();
            skills.extend(
                walk.filter(|entry| entry.file_name() == ENTRY).filter_map(|entry| Some(entry.path().parent()?.into())),
            );
        }
        let mut links =
            folders_in(shelf).iter().filter(|(folder, is_link)| *is_link && folder.join(ENTRY).exists()).count();
        skills.retain(|skill| {
            let parts = skill.strip_prefix(shelf).unwrap_or(skill).iter();
            let is_seen =
                parts.clone().count() <= depth && !parts.clone().any(|part| part.as_encoded_bytes().starts_with(b"."));
            let entry = skill.join(ENTRY).symlink_metadata().ok().filter(|_| is_seen);
            links += usize::from(entry.as_ref().is_some_and(|entry| entry.is_symlink()));
            entry.is_some_and(|entry| entry.is_file())
        });
        if links > 0 {
            let rest = if skills.is_empty() { " and no real skill" } else { "" };
            let fact = format!("`{name}` holds {}{rest}, and no link is copied", counted(links, "symlinked skill"));
            offer.flaws.extend(self.about_links(offer, Effect::LeavesOut, &name, fact));
        }
        skills
    }

    /// A plugin that holds skills and brings none.
    fn check_emptiness(&self, offer: &mut Offer, root: &Path) {
        if !offer.skills.is_empty() || offer.flaws.iter().any(|flaw| flaw.effect != Effect::Harmless) {
            return;
        }
        let declares =
            |key: &str| offer.declarations().any(|(file, owner)| file.get(&format!("{owner}/{key}")).is_some());
        let has_other_parts =
            OTHER_FILES.split(' ').any(|name| root.join(name).exists()) || OTHER_KEYS.split(' ').any(declares);
        // Beside other parts, what lies in a hidden folder is for the plugin's own developers.
        let is_meant = |name: &String| !(is_sample(name) || has_other_parts && name.starts_with('.') && name != ".");
        // An entry file in the wrong letter case has a finding of its own.
        let held = under(self.found, root).filter(|skill| skill.join(ENTRY).exists());
        let held: Vec<_> = held.map(|skill| below(skill, root)).filter(is_meant).collect();
        let (Some(first), Some((file, owner))) = (held.first(), offer.declarations().next()) else { return };
        let fact = format!(
            "`{}` holds {}, such as `{}`, and none is where the host looks",
            offer.name,
            counted(held.len(), "skill"),
            path::join(first, ENTRY)
        );
        let flaw = file.flaw("empty-plugin", Effect::LeavesOut, &format!("{owner}/skills"), &offer.name, fact);
        offer.flaws.push(flaw.at(if has_other_parts { Severity::Warning } else { Severity::Error }));
    }
}

/// The folders of a sorted set that are `top` or lie below it.
pub fn under<'a>(folders: &'a BTreeSet<PathBuf>, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
    folders.range(top.to_owned()..).take_while(move |folder| folder.starts_with(top))
}
