//! The eval files that test a skill: its own, and those that its plugin or library keeps for it.

use std::path::{Path, PathBuf};

use super::{Skill, read_text};
use crate::parse::evals::{Eval, EvalFile, Flaw, Label, may_hold_evals};
use crate::parse::path;

pub const SHARED_FILE: &str = "evals.json";

pub struct Evals {
    /// From the skill's folder.
    pub path: String,
    pub file: EvalFile,
}

/// An eval file that lies in no skill.
#[derive(Debug)]
pub struct SharedEvals {
    path: PathBuf,
    /// The plugin or the folder that it belongs to.
    home: PathBuf,
    file: EvalFile,
}

fn parse(name: &str, text: std::io::Result<String>) -> Option<EvalFile> {
    let unreadable = |error| {
        let (message, remedy) = (format!("it cannot be read: {error}"), "Make it a readable text file.");
        let flaws = vec![Flaw { line: 1, subject: name.into(), message, remedy, is_advice: false }];
        name.ends_with(SHARED_FILE).then(|| EvalFile { flaws, ..EvalFile::default() })
    };
    text.map_or_else(unreadable, |text| EvalFile::parse(name, &text))
}

impl SharedEvals {
    pub fn read(path: PathBuf) -> Option<Self> {
        let folder = path.parent()?;
        let home = if folder.ends_with("evals") { folder.parent()? } else { folder }.to_owned();
        Some(Self { file: parse(SHARED_FILE, read_text(&path).map(|(text, _)| text))?, path, home })
    }

    /// A file that names no skill is for the one of its plugin's name, or for its only one.
    fn share_of(&self, skill: &Skill) -> Option<Evals> {
        let dir = &skill.found.dir;
        let names_it = |target: &str| match target.contains('/') {
            // Such a path often leaves out a plugin's `skills` folder.
            true => {
                let mut parts = dir.iter();
                skill.is_called(path::file_name(target))
                    && path::join("", target).split('/').all(|wanted| parts.any(|part| part == wanted))
            }
            false => dir.starts_with(&self.home) && skill.is_called(target),
        };
        let is_sole = || {
            dir.parent().and_then(Path::parent) == Some(&self.home)
                && (self.home.file_name() == dir.file_name()
                    || skill.found.place.skills_of(&self.home, 1).is_some_and(|all| all.len() == 1))
        };
        let is_its_file = self.file.skill.as_deref().is_some_and(names_it) || is_sole();
        let evals = self.file.evals.iter().filter(|eval| eval.target.as_deref().map_or(is_its_file, names_it));
        let evals: Vec<_> = evals.cloned().collect();
        (is_its_file || !evals.is_empty()).then(|| Evals {
            path: path::relative(&dir.to_string_lossy(), self.path.to_string_lossy().trim_start_matches('/')),
            file: EvalFile { skill: None, evals, flaws: self.file.flaws.clone() },
        })
    }
}

pub(super) fn load(skill: &Skill) -> Vec<Evals> {
    let own = skill.files.own().filter(|file| may_hold_evals(file)).filter_map(|file| {
        let text = skill
            .read(file)
            .ok_or_else(|| std::io::Error::other("it is too large, or a link leads out of the library"));
        Some(Evals { path: file.into(), file: parse(file, text)? })
    });
    own.chain(skill.found.place.shared_evals().iter().filter_map(|shared| shared.share_of(skill))).collect()
}

impl Skill {
    pub fn is_called(&self, name: &str) -> bool {
        name == self.name || name == self.found.folder_name()
    }

    /// Whether an eval means this skill. Libraries often add a prefix to the names that their evals were written for.
    pub fn is_meant_by(&self, name: &str) -> bool {
        self.is_called(name)
            || self.name.ends_with(&format!("-{name}"))
                && self.found.place.skill_called(&self.found.dir, name).is_none()
    }

    /// An eval's label, with this skill's own names folded into `Own`.
    pub fn label_of(&self, eval: &Eval) -> Label {
        match &eval.label {
            Label::Skill(name) if self.is_meant_by(name) => Label::Own,
            other => other.clone(),
        }
    }

    /// Where an input that an eval file names lies: by the folder above the file, beside it, or by the skill or its plugin.
    pub fn eval_input(&self, evals: &Evals, input: &str) -> Option<PathBuf> {
        let (dir, beside) = (&self.found.dir, path::parent(&evals.path));
        let bases = [dir.join(path::parent(beside)), dir.join(beside), dir.clone(), dir.join(beside).join("files")];
        let bases = bases.into_iter().chain(self.plugin().map(Into::into));
        bases.map(|base| base.join(input)).find(|file| self.found.place.holds(file))
    }
}
