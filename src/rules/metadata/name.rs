//! The skill's name, against the specification and against the hosts' own commands.

use crate::config::hosts;
use crate::rules::{Context, Findings};

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let (folder, at) = (skill.found.folder_name(), (skill.found.entry.as_str(), skill.frontmatter.line_of("name")));
    if let Some(name) = skill.frontmatter.text("name") {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
        if !name.split('-').all(is_word) {
            out.add("name-format", name, at, format!("`{name}` is not lower-case words joined by single hyphens"));
        } else if name != folder {
            out.add(
                "name-format",
                name,
                at,
                format!("the skill's name is `{name}`, but its folder is named `{folder}`"),
            );
        }
    }
    // A plugin's skills are called by the plugin's name and their own.
    let is_loose = |host: &&crate::model::Host| skill.holders().all(|holder| holder.host != **host);
    for host in context.hosts.iter().filter(|_| skill.unreadable.is_none()).filter(is_loose) {
        if let Some(command) =
            hosts::get(*host).commands.iter().find(|command| *command == folder || **command == skill.name)
        {
            out.add(
                "name-collision",
                &format!("/{command}"),
                at,
                format!("the skill's name hides `/{command}`, a built-in command of {host}"),
            );
        }
    }
}
