//! Turns what a scan proved of a skill into the files that declare it.

mod drafts;
mod expectations;
mod manifests;
mod text;

pub use self::drafts::{has_candidates, health_files};
use crate::model::SkillReport;
use crate::skill::Skill;

/// Its path in the skill, and its content.
pub type NewFile = (String, Vec<u8>);

/// The manifests that there is something to put in.
pub fn manifests(skill: &Skill, report: &SkillReport) -> Vec<NewFile> {
    let files =
        [("requirements.txt", manifests::requirements(skill, report)), (".env.example", manifests::variables(skill))];
    files.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name.into(), text.into())).collect()
}
