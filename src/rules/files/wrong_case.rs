//! Names that match a file only where the file system ignores letter case.

use crate::model::{Confidence, Severity};
use crate::parse::mention::Setting;
use crate::parse::{one_of, path, pattern};
use crate::rules::{Context, Findings, Repair};
use crate::skill::resolve::Target;
use crate::skill::{ENTRY, Skill};

fn is_any_projects(file: &str) -> bool {
    one_of(
        &path::stem(file).to_lowercase(),
        "skill readme claude agents contributing changelog security license design architecture",
    )
}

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
        let is_bare = mention.setting != Setting::Link && !mention.path.trim_start_matches("./").contains('/');
        // A bare name may as well be a file of the user's project.
        if actual.eq_ignore_ascii_case(ENTRY) || is_bare && (path::extension(actual) != "md" || is_any_projects(actual))
        {
            continue;
        }
        let document = &skill.documents[reference.document];
        // What is made from a template is often named after it.
        let is_a_template = |file: &str| file.contains("template") && path::file_name(file) == path::file_name(actual);
        if is_bare && (reference.document > 0 && document.is_specimen() || skill.files.own().any(is_a_template)) {
            continue;
        }
        let written = reference.resolved.rest.trim_start_matches(['.', '/']);
        let right =
            actual.get(actual.len().saturating_sub(written.len())..).filter(|tail| tail.eq_ignore_ascii_case(written));
        let repair = right.filter(|_| !is_bare).map(|right| Repair::Replace { old: written.into(), new: right.into() });
        let at = (document.path.as_str(), document.line_at(mention.span.start));
        out.add("wrong-case", &mention.path, at, format!("`{}` is spelt `{actual}` on disk", mention.path))
            .soften_if(is_bare || reference.document > 0, Severity::Warning)
            .confidence(if is_bare { Confidence::Likely } else { Confidence::Sure })
            .suggest(right.or(Some(actual)))
            .repair(repair);
    }
    in_bare_prose(skill, out);
}

/// "See FORMS.md", with no link and no backticks, beside a `forms.md`.
fn in_bare_prose(skill: &Skill, out: &mut Findings) {
    let entry = skill.entry();
    if !skill.files.own().any(|file| file != entry.path && path::extension(file) == "md") {
        return;
    }
    for name in pattern!(r"(?-u)[\s(*]([\w-]+\.md)\b").captures_iter(&entry.text).filter_map(|found| found.get(1)) {
        let written = name.as_str();
        let actual = skill
            .files
            .in_any_case(written)
            .filter(|_| skill.files.get(written).is_none() && !is_any_projects(written));
        if let Some(actual) = actual.filter(|_| entry.fence_at(name.start()).is_none()).map(|file| &file.path) {
            let at = (entry.path.as_str(), entry.line_at(name.start()));
            out.add("wrong-case", written, at, format!("`{written}` is spelt `{actual}` on disk"))
                .soften_if(true, Severity::Warning)
                .confidence(Confidence::Likely)
                .suggest(Some(actual));
        }
    }
}
