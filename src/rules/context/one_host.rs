//! What only some hosts give a meaning to: variables, tools, and commands that run at load.

use memchr::memmem;

use crate::config::hosts::{self, listed};
use crate::model::Severity;
use crate::parse::pattern;
use crate::rules::{Context, Findings};
use crate::skill::{Reference, Skill};

/// A host reads no settings from a document, so settings that use the variable are the reader's. It is the skill's own only
/// if some path from it leads to a bundled file.
fn is_taught(skill: &Skill, variable: &str) -> bool {
    let entry = skill.entry();
    let is_in_settings =
        |(at, _)| entry.fence_at(at).is_some() && entry.line_around(at).trim_start().starts_with(['"', '{']);
    let is_own =
        |reference: &Reference| reference.mention.path.contains(variable) && reference.resolved.file().is_some();
    entry.text.match_indices(variable).any(is_in_settings) && !skill.references.iter().any(is_own)
}

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, entry) = (context.skill, context.skill.entry());
    let body = skill.body();
    let at = |offset: usize| (entry.path.as_str(), entry.line_at(skill.frontmatter.body_offset + offset));
    for host in crate::model::Host::ALL {
        // A skill in a plugin for this host is meant only for the hosts that it has a plugin for.
        let has_plugin = |host: &crate::model::Host| skill.holders().any(|holder| holder.host == *host);
        let is_meant = |other: &crate::model::Host| other != host && (!has_plugin(host) || has_plugin(other));
        let others: Vec<_> = context.hosts.iter().copied().filter(is_meant).collect();
        for variable in &hosts::get(*host).variables {
            // `${NAME:-default}` works anywhere.
            let mut uses = memmem::find_iter(body.as_bytes(), variable)
                .filter(|offset| !body[offset + variable.len()..].starts_with(":-"));
            if others.is_empty() {
                let is_in_shell = |offset: &usize| {
                    entry.fence_at(skill.frontmatter.body_offset + offset).is_some_and(|fence| fence.1)
                };
                let is_path = |offset: &usize| body[offset + variable.len()..].trim_start_matches('"').starts_with('/');
                let bare = uses.find(|offset| body[..*offset].ends_with('$') && is_path(offset) && is_in_shell(offset));
                let is_own = |offset: &usize| {
                    skill.references.iter().any(|it| {
                        it.document == 0
                            && it.resolved.file().is_some()
                            && it.mention.span.contains(&(skill.frontmatter.body_offset + offset))
                    })
                };
                if let Some(offset) = bare.filter(is_own).filter(|_| !body.contains(&format!("{variable}="))) {
                    let message =
                        format!("{host} fills `{variable}` in only between braces, and does not set it in the shell");
                    out.add("host-variable", variable, at(offset), message).remedy(format!("Write `${{{variable}}}`."));
                }
            } else if let Some(offset) = uses.find(|offset| body[..*offset].trim_end_matches('{').ends_with('$'))
                && !is_taught(skill, variable)
            {
                out.add(
                    "host-variable",
                    variable,
                    at(offset),
                    format!("the variable `{variable}` is set by {host}, but not by {}", listed(&others)),
                );
            }
        }
        for tool in hosts::get(*host).tools.iter().filter(|_| !others.is_empty()) {
            if let Some(offset) = memmem::find(body.as_bytes(), tool.as_bytes()) {
                out.add(
                    "host-tool",
                    tool,
                    at(offset),
                    format!("the skill uses the tool `{tool}`, which only {host} has"),
                );
            }
        }
    }
    let running: Vec<_> = context.hosts.iter().copied().filter(|host| hosts::get(*host).runs_inline_commands).collect();
    for found in pattern!(r"!`[^`\n]+`").find_iter(body).filter(|_| !running.is_empty()) {
        if body[..found.start()].chars().next_back().is_none_or(char::is_whitespace) {
            let message = format!("{} is run by {} when the skill loads", found.as_str(), listed(&running));
            // Outside a block it is no example, and in a plugin for such a host it does what its author wants.
            let is_meant = entry.fence_at(skill.frontmatter.body_offset + found.start()).is_none()
                && skill.holders().any(|holder| running.contains(&holder.host));
            out.add("load-time-command", found.as_str(), at(found.start()), message)
                .soften_if(is_meant, Severity::Note);
        }
    }
}
