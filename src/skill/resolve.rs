//! From a path as a document writes it to the file that it means.

use std::path::Path;

use super::{Kind, Skill};
use crate::parse::{one_of, path};

/// What a written path counts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// It does not say.
    Unstated,
    /// A placeholder for the skill's folder.
    Skill,
    /// The skill's folder, spelt out from the repository or from somewhere else.
    Named,
    /// The skill's folder, spelt out where one host installs it.
    Installed,
    Plugin,
    /// Another placeholder, or the root of a file system.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Bundled(String),
    /// Bundled, but not at the path that is written.
    Displaced(String),
    /// Bundled under this spelling.
    WrongCase(String),
    /// Outside the skill, where it exists.
    Outside,
    Unresolved,
}

#[derive(Debug, Clone)]
pub struct Resolved {
    pub base: Base,
    /// The path after its base.
    pub rest: String,
    pub target: Target,
}

impl Resolved {
    pub fn file(&self) -> Option<&str> {
        match &self.target {
            Target::Bundled(file) | Target::Displaced(file) | Target::WrongCase(file) => Some(file),
            Target::Outside | Target::Unresolved => None,
        }
    }
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(['$', '{', '<', '[', '%', '*', '…', '(']) || text.as_bytes().windows(3).any(|three| three == b"...")
}

/// Whether a placeholder stands for this skill's own folder: `{baseDir}`, `${SKILL_DIR}`, `<本技能目录>`.
pub fn means_skill_folder(placeholder: &str, skill: &Skill) -> bool {
    let lower = placeholder.to_lowercase().replace(&skill.name, "").replace(&skill.name.replace('-', "_"), "");
    let lower = lower.replace("skill", " skill ").replace("base", " base ");
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let filler =
        "skill base dir directory path root folder home this the to of current claude codex absolute abs location";
    let chinese = |word: &&str| word.chars().all(|c| "本当前此技能的根所在目录路径".contains(c));
    has_placeholder(placeholder)
        && (words.contains(&"skill")
            || words == ["base", "dir"] && placeholder.contains("Dir")
            || placeholder.contains("技能"))
        && words.iter().all(|word| one_of(word, filler) || chinese(word))
}

fn split_base(written: &str, skill: &Skill) -> (Base, String) {
    if !written.contains(['/', '\\', '"']) {
        return (Base::Unstated, written.into());
    }
    let written = written.replace('\\', "/").replace('"', "");
    let parts: Vec<_> = written.split('/').collect();
    let first = parts[0];
    let is_own = |part: &&str| *part == skill.found.folder_name() || *part == skill.name;
    let own =
        parts[..parts.len() - 1].iter().rposition(is_own).filter(|_| first != ".." && !skill.files.has_folder(first));
    let own = own.filter(|at| {
        *at == 0 || parts[..*at].iter().any(|part| part.contains("skills")) || is_tail_of(skill, &parts[..=*at])
    });
    let after = |at: usize| parts[at + 1..].join("/");
    match own {
        Some(at) if parts[..at].iter().any(|part| part.len() > 2 && part.starts_with('.')) => {
            (Base::Installed, after(at))
        }
        Some(at) => (Base::Named, after(at)),
        None if parts.len() == 1 => (Base::Unstated, written),
        None if has_placeholder(first) && first.to_lowercase().contains("plugin") && !first.contains("DATA") => {
            (Base::Plugin, after(0))
        }
        None if has_placeholder(first) && means_skill_folder(first, skill) => (Base::Skill, after(0)),
        None if one_of(first, "SKILL_DIR SKILL_ROOT SKILL_PATH") => (Base::Skill, after(0)),
        None if has_placeholder(first) || first.is_empty() || first == "~" || first.ends_with(':') => {
            (Base::Other, after(0))
        }
        None => (Base::Unstated, written),
    }
}

fn is_tail_of(skill: &Skill, parts: &[&str]) -> bool {
    skill.found.dir.ends_with(path::join("", &parts.join("/")))
}

/// Resolves `written` as it stands in a file of the skill's folder `from`.
pub fn resolve(skill: &Skill, from: &str, written: &str) -> Resolved {
    let (base, rest) = split_base(written, skill);
    let from = if base == Base::Unstated { from } else { "" };
    let target = match base {
        _ if has_placeholder(&rest) => Target::Unresolved,
        Base::Other if written.starts_with(['/', '~']) => Target::Unresolved,
        Base::Plugin if is_shared(skill, &rest) => Target::Outside,
        _ => locate(skill, from, &rest),
    };
    Resolved { base, rest, target }
}

/// Whether a path from the plugin's root leads to something beside the skill.
fn is_shared(skill: &Skill, rest: &str) -> bool {
    let file = skill.plugin_root().filter(|root| *root != skill.found.dir).map(|root| root.join(rest));
    file.is_some_and(|file| !path::leaves_root(rest) && !file.starts_with(&skill.found.dir) && file.is_file())
}

fn locate(skill: &Skill, from: &str, rest: &str) -> Target {
    let mut candidates = vec![path::join(from, rest)];
    candidates.extend((!from.is_empty()).then(|| path::join("", rest)));
    for candidate in &candidates {
        let behind_link = || {
            path::ancestors(candidate)
                .any(|up| skill.files.get(up).is_some_and(|f| f.is_link && f.kind == Kind::Folder))
        };
        if candidate.is_empty()
            || skill.files.closed.iter().any(|folder| path::is_below(candidate, folder))
            || skill.files.get(candidate).is_some()
            || behind_link() && skill.found.dir.join(candidate).exists()
        {
            return Target::Bundled(candidate.clone());
        }
    }
    for candidate in candidates.iter().filter(|candidate| path::leaves_root(candidate)) {
        if let Ok(real) = skill.found.dir.join(candidate).canonicalize() {
            let back_inside = real.strip_prefix(&skill.found.dir).ok().and_then(Path::to_str);
            return back_inside.map_or(Target::Outside, |file| Target::Bundled(file.into()));
        }
    }
    if let Some(file) = candidates.iter().find_map(|candidate| skill.files.in_any_case(candidate)) {
        return Target::WrongCase(file.path.clone());
    }
    let tail = rest.trim_start_matches(['.', '/']);
    let mut elsewhere = skill.files.ending_with(tail).filter(|_| tail != super::ENTRY);
    elsewhere.next().map_or(Target::Unresolved, |file| Target::Displaced(file.path.clone()))
}

/// Whether a path that the skill lacks exists from another root: the plugin, the repository or a folder between.
pub fn exists_around(skill: &Skill, rest: &str) -> bool {
    let place = &skill.found.place;
    let through_link = skill.linked_from.iter().flat_map(|dir| std::iter::once(dir.as_path()).chain(place.above(dir)));
    let mut roots = place.above(&skill.found.dir).filter(|_| !rest.starts_with("..")).chain(through_link);
    roots.any(|root| root.join(rest).exists())
}
