//! References and symbolic links that lead out of the skill, or nowhere.

use crate::config::hosts::{Obstacle, listed};
use crate::model::Severity;
use crate::parse::mention::Setting;
use crate::parse::path;
use crate::rules::plugin::place::leaves_plugin;
use crate::rules::{Context, Findings};
use crate::skill::resolve::{Base, Target};
use crate::skill::{ENTRY, Kind, Obstruction, loading};

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let entry = skill.found.entry.as_str();
    for file in skill.files.iter().filter(|file| !file.nested && (file.is_link || file.kind == Kind::Special)) {
        let on_disk = skill.found.dir.join(&file.path);
        let target = on_disk.read_link().unwrap_or_default();
        let used = file.path == entry || skill.references.iter().any(|r| r.resolved.file() == Some(&file.path));
        let (rule, message) = match file.kind {
            Kind::Dangling => {
                ("unreadable-file", format!("is a symbolic link to `{}`, which does not exist", target.display()))
            }
            Kind::Special => ("unreadable-file", "is a pipe, a socket or a device".into()),
            _ if file.path == entry || on_disk.canonicalize().is_ok_and(|real| real.starts_with(&skill.found.dir)) => {
                continue;
            }
            _ => ("outside-skill", format!("links to `{}`, outside the skill", target.display())),
        };
        out.add(rule, &file.path, (&file.path, 1), format!("`{}` {message}", file.path))
            .soften_if(!used, Severity::Warning);
    }
    if let Some(unreadable) = skill.unreadable.as_ref().filter(|entry| entry.obstruction != Obstruction::Withheld) {
        out.add("unreadable-file", entry, (entry, 1), unreadable.reason.clone());
    }
    for link in loading::hindrances(skill).iter().filter(|found| found.obstacle == Obstacle::LinkedEntry) {
        let stopped: Vec<_> = context.hosts.iter().copied().filter(|host| link.stops(*host)).collect();
        if !stopped.is_empty() {
            out.add(
                "linked-entry",
                entry,
                (entry, 1),
                format!("{}: dropped by {}", link.description, listed(&stopped)),
            );
        }
    }
    for reference in skill.references.iter().filter(|reference| reference.resolved.target == Target::Outside) {
        if reference.resolved.base == Base::Plugin || leaves_plugin(context, reference).is_some() {
            continue;
        }
        let (document, mention) = (&skill.documents[reference.document], &reference.mention);
        // A pointer to a neighbouring skill is advice. A plugin is installed whole, and so is a skill with skills inside.
        let is_pointer = path::file_name(&mention.path) == ENTRY || path::extension(&mention.path).is_empty();
        let in_plugin =
            skill.plugin().is_some() || skill.found.place.above(&skill.found.dir).any(|up| up.join(ENTRY).is_file());
        let at = (document.path.as_str(), document.line_at(mention.span.start));
        out.add("outside-skill", &mention.path, at, format!("`{}` lies outside the skill's folder", mention.path))
            .soften_if(
                is_pointer || in_plugin || reference.document > 0 || mention.setting == Setting::Listing,
                Severity::Note,
            );
    }
}
