//! Whether each host loads a skill.

use super::plugin::Unloaded;
use super::{ENTRY, Obstruction, Skill};
use crate::config::catalogue;
use crate::config::hosts::{self, Obstacle};
use crate::model::Host;
use crate::parse::frontmatter::{Flaw, FlawKind};
use crate::parse::text::Saved;

const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1024;

/// An obstacle as this skill has it.
pub struct Hindrance<'a> {
    pub obstacle: Obstacle,
    pub subject: String,
    pub description: String,
    pub line: u32,
    pub flaw: Option<&'a Flaw>,
}

impl Hindrance<'_> {
    pub fn stops(&self, host: Host) -> bool {
        hosts::get(host).drops.contains(&self.obstacle)
    }
}

pub fn hindrances(skill: &Skill) -> Vec<Hindrance<'_>> {
    let mut found = Vec::new();
    if skill.unreadable.is_some() {
        return found;
    }
    let mut add = |obstacle, subject: &str, line, description: &str| {
        found.push(Hindrance { obstacle, subject: subject.into(), description: description.into(), line, flaw: None });
    };
    let (entry, frontmatter) = (&skill.found.entry, &skill.frontmatter);
    if entry != ENTRY {
        add(Obstacle::WrongCaseEntry, entry, 1, &format!("the entry file is named `{entry}`, not `{ENTRY}`"));
    }
    if skill.linked_from.is_some() {
        add(Obstacle::LinkedEntry, entry, 1, &format!("`{entry}` is a symbolic link"));
    }
    match skill.saved {
        Saved::Utf8 => {}
        Saved::Utf8Bom => add(Obstacle::Bom, "encoding", 1, "the file starts with a byte-order mark (BOM)"),
        Saved::Utf16 => add(Obstacle::Utf16, "encoding", 1, "the file is saved as UTF-16"),
        Saved::Legacy(encoding) => {
            add(Obstacle::NotUtf8, "encoding", 1, &format!("the file is not UTF-8 and looks like {}", encoding.name()))
        }
        Saved::Damaged(line) => add(Obstacle::NotUtf8, "encoding", line, "the file holds bytes that are not UTF-8"),
    }
    if frontmatter.fields.is_some() {
        let mut field =
            |obstacle, key: &str, description: &str| add(obstacle, key, frontmatter.line_of(key), description);
        match frontmatter.get("name") {
            None => field(Obstacle::NoName, "name", "there is no `name`"),
            Some(name) if !name.is_string() => field(Obstacle::NameNotText, "name", "`name` is not text"),
            Some(_) if skill.name.chars().count() > LONGEST_NAME => {
                field(Obstacle::LongName, "name", "`name` is over 64 characters")
            }
            Some(_) => {}
        }
        match frontmatter.get("description") {
            Some(value) if !value.is_string() => {
                field(Obstacle::NoDescription, "description", "`description` is not text")
            }
            _ if frontmatter.text("description").is_none() => {
                field(Obstacle::NoDescription, "description", "there is no `description`")
            }
            _ => {}
        }
        if frontmatter.get("metadata").is_some_and(|value| !value.is_object()) {
            field(Obstacle::MetadataNotAMap, "metadata", "`metadata` is not a map");
        }
        let [name, description] = ["name", "description"].map(|key| frontmatter.text(key).unwrap_or_default());
        if !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            field(Obstacle::NameCharacters, "name", "`name` has more than `a-z`, digits and hyphens");
        }
        if name.contains("claude") || name.contains("anthropic") {
            field(Obstacle::VendorInName, "name", "`name` has the word `claude` or `anthropic`");
        }
        if description.len() > LONGEST_DESCRIPTION && description.chars().count() > LONGEST_DESCRIPTION {
            field(Obstacle::LongDescription, "description", "`description` is over 1024 characters");
        }
        if description.contains(['<', '>']) {
            field(Obstacle::TagInDescription, "description", "`description` has `<` or `>`");
        }
        let specified = catalogue::rule("unknown-key").words("specified").list();
        for key in frontmatter.entries.iter().map(|entry| &entry.key).filter(|key| !specified.contains(key)) {
            field(Obstacle::ForeignKey, key, &format!("the specification does not have `{key}`"));
        }
    }
    found.extend(frontmatter.flaws.iter().map(|flaw| Hindrance {
        obstacle: match flaw.kind {
            FlawKind::Absent | FlawKind::NotFirst | FlawKind::Unclosed => Obstacle::NoFrontmatter,
            FlawKind::Colon => Obstacle::UnquotedColon,
            FlawKind::NestedColon => Obstacle::UnquotedNestedColon,
            FlawKind::Reserved => Obstacle::UnquotedReserved,
            FlawKind::DuplicateKey => Obstacle::DuplicateKey,
            FlawKind::Unreadable => Obstacle::UnreadableYaml,
        },
        subject: if flaw.key.is_empty() { "frontmatter".into() } else { flaw.key.clone() },
        description: flaw.detail.clone(),
        line: flaw.line,
        flaw: Some(flaw),
    }));
    found
}

/// Why `host` would not load the skill even if it were installed alone.
pub fn why_unloadable(skill: &Skill, hindrances: &[Hindrance], host: Host) -> Option<String> {
    let no_file = skill.unreadable.as_ref().filter(|entry| entry.obstruction == Obstruction::NoFile);
    no_file
        .map(|entry| entry.reason.clone())
        .or_else(|| hindrances.iter().find(|found| found.stops(host)).map(|found| found.description.clone()))
}

/// Why `host` does not find a skill where it is: in its plugin, or installed on this machine.
pub fn why_unseen(skill: &Skill, host: Host) -> Option<String> {
    let all = &skill.found.installations;
    if all.is_empty() {
        let unloaded = skill.holders().find(|holder| holder.host == host)?.unloaded.as_ref();
        return unloaded
            .filter(|why| matches!(why, Unloaded::TooDeep { is_on_purpose: false, .. }))
            .map(ToString::to_string);
    }
    let own: Vec<_> = all.iter().filter(|installation| installation.host == host).collect();
    match own.first() {
        _ if own.iter().any(|installation| installation.hidden.is_none()) => None,
        Some(installation) => installation.hidden.clone(),
        None => Some("it is in no folder that this host reads".into()),
    }
}
