//! A SKILL.md that is a part of another skill, into which a build merges it. It need not be whole by itself.

use crate::model::Confidence;
use crate::parse::one_of;
use crate::rules::Findings;
use crate::skill::Skill;

/// It opens with a build's marker in place of frontmatter, and a whole skill of the library has its folder's name.
fn is_fragment(skill: &Skill) -> bool {
    let (text, found) = (&skill.entry().text, &skill.found);
    let has_whole = || {
        let mut others = found.place.skills().iter().filter(|other| other.dir != found.dir);
        others.any(|other| other.folder() == found.folder_name() && !other.description.is_empty())
    };
    ["<!--", "{%", "{{"].iter().any(|marker| text.starts_with(marker)) && !text.contains("\nname:") && has_whole()
}

pub fn soften(skill: &Skill, findings: &mut Findings) {
    if is_fragment(skill) {
        let of_the_whole = findings.0.iter_mut().filter(|it| one_of(&it.finding.rule, "bad-frontmatter missing-file"));
        of_the_whole.for_each(|draft| _ = draft.confidence(Confidence::Doubtful));
    }
}
