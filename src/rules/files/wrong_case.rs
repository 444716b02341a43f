//! Names that match a file only where the file system ignores letter case.

use crate::model::Severity;
use crate::parse::mention::Setting;
use crate::parse::path;
use crate::rules::{Context, Findings, Repair};
use crate::skill::ENTRY;
use crate::skill::resolve::Target;

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let entry = &skill.found.entry;
    if entry != ENTRY {
        out.add(
            "wrong-case",
            entry,
            (entry, 1),
            format!("the entry file is named `{entry}`, so no host loads the skill"),
        )
        .remedy(format!("Rename it to `{ENTRY}`."))
        .repair(Repair::Rename(ENTRY.into()));
    }
    for reference in &skill.references {
        let (Target::WrongCase(actual), mention) = (&reference.resolved.target, &reference.mention) else { continue };
        let is_bare = mention.setting != Setting::Link && !mention.path.contains('/');
        // A bare name may as well be a file of the user's project.
        if actual.eq_ignore_ascii_case(ENTRY)
            || is_bare && (path::extension(actual) != "md" || path::stem(actual).eq_ignore_ascii_case("readme"))
        {
            continue;
        }
        let document = &skill.documents[reference.document];
        let written = reference.resolved.rest.trim_start_matches(['.', '/']);
        let right =
            actual.get(actual.len().saturating_sub(written.len())..).filter(|tail| tail.eq_ignore_ascii_case(written));
        let repair = right.filter(|_| !is_bare).map(|right| Repair::Replace { old: written.into(), new: right.into() });
        let at = (document.path.as_str(), document.line_at(mention.span.start));
        out.add("wrong-case", &mention.path, at, format!("`{}` is spelt `{actual}` on disk", mention.path))
            .soften_if(is_bare || reference.document > 0, Severity::Warning)
            .suggest(right.or(Some(actual)))
            .repair(repair);
    }
}
