//! The rules that look at skills side by side: name collisions, and a catalogue that overflows.

use std::collections::BTreeMap;

use super::Findings;
use crate::config::Config;
use crate::config::hosts::{self, Collision, listed};
use crate::model::{Finding, Host, counted};
use crate::parse::{path, text};
use crate::skill::Skill;
use crate::skill::installed::Installation;

/// What a host lists of one skill.
#[derive(Debug, Clone)]
pub struct Listing {
    path: String,
    entry: String,
    folder: String,
    name: String,
    name_line: (u32, String),
    characters: usize,
    installations: Vec<Installation>,
    /// The plugin whose name hosts put before its own.
    plugin: Option<String>,
}

impl Listing {
    /// `None` for a skill that no host could read.
    pub fn of(skill: &Skill) -> Option<Self> {
        let line = skill.frontmatter.line_of("name");
        skill.unreadable.is_none().then(|| Self {
            path: skill.found.path.clone(),
            entry: skill.found.entry.clone(),
            folder: skill.found.folder_name().into(),
            name: skill.name.clone(),
            name_line: (line, text::excerpt(&skill.entry().text, line)),
            characters: skill.name.len() + skill.frontmatter.text("description").map_or(0, |text| text.chars().count()),
            installations: skill.found.installations.clone(),
            plugin: skill.holders().find(|holder| holder.unloaded.is_none()).map(|holder| holder.name.clone()),
        })
    }

    /// The skills that `host` sees together share a scope: those of one folder, or all that are installed for it.
    fn scope(&self, host: Host) -> Option<&str> {
        match &self.installations[..] {
            [] => Some(path::parent(&self.path)),
            places => places.iter().any(|place| place.host == host && place.hidden.is_none()).then_some(""),
        }
    }

    fn is_for_user(&self, host: Host) -> bool {
        self.installations.iter().any(|place| place.host == host && place.for_user)
    }
}

/// The collisions, by the path of the skill that has them. `listings` are sorted by path.
pub fn collisions(listings: &[Listing], selected: &[Host]) -> BTreeMap<String, Finding> {
    let mut outcomes = BTreeMap::<&str, (&Listing, &Listing, Vec<String>)>::new();
    for host in selected {
        let policy = hosts::get(*host).collision;
        let mut groups = std::collections::HashMap::<_, Vec<&Listing>>::new();
        for (listing, scope) in listings.iter().filter_map(|listing| Some((listing, listing.scope(*host)?))) {
            let id = if policy == Collision::UserFolder { &listing.folder } else { &listing.name };
            groups.entry((scope, &listing.plugin, id)).or_default().push(listing);
        }
        for mut group in groups.into_values().filter(|group| group.len() > 1) {
            group.sort_by_key(|listing| listing.is_for_user(*host) != (policy == Collision::UserFolder));
            let outcome = match policy {
                Collision::First | Collision::UserFolder => format!("{host} keeps `{}`", group[0].path),
                Collision::All => format!("{host} lists both"),
                Collision::Any => format!("{host} keeps either"),
            };
            for (index, listing) in group.iter().enumerate() {
                let rival = group[usize::from(index == 0)];
                outcomes.entry(&listing.path).or_insert((listing, rival, Vec::new())).2.push(outcome.clone());
            }
        }
    }
    let report = |(path, (listing, rival, outcomes)): (&str, (&Listing, &Listing, Vec<String>))| {
        let message = format!("`{}` is also the name of `{}`: {}", listing.name, rival.path, outcomes.join(", "));
        let mut finding = Findings::default()
            .add("name-collision", &listing.name, (&listing.entry, listing.name_line.0), message)
            .finding
            .clone();
        finding.source = listing.name_line.1.clone();
        (path.to_owned(), finding)
    };
    outcomes.into_iter().map(report).collect()
}

/// One finding for each scope that is over a host's budget. Its `file` is the scope's folder.
pub fn overflows(listings: &[Listing], selected: &[Host], config: &Config) -> Vec<Finding> {
    let mut over = BTreeMap::<_, Vec<Host>>::new();
    for host in selected {
        let Some(budget) = hosts::get(*host).catalogue.map(|usual| config.catalogue_budget.unwrap_or(usual)) else {
            continue;
        };
        let mut scopes = BTreeMap::<&str, (usize, usize)>::new();
        for (listing, scope) in listings.iter().filter_map(|listing| Some((listing, listing.scope(*host)?))) {
            let (skills, characters) = scopes.entry(scope).or_default();
            (*skills, *characters) = (*skills + 1, *characters + listing.characters);
        }
        for (scope, size) in scopes.into_iter().filter(|(_, (skills, characters))| *skills > 1 && *characters > budget)
        {
            over.entry((scope, size, budget)).or_default().push(*host);
        }
    }
    let mut out = Findings::default();
    for ((scope, (skills, characters), budget), hosts) in over {
        let scope = if scope.is_empty() { "." } else { scope };
        let message = format!(
            "the names and descriptions of the {} in `{scope}` take {characters} characters, over the budget of {budget} in {}",
            counted(skills, "skill"),
            listed(&hosts)
        );
        out.add("catalogue-overflow", &listed(&hosts), (scope, 1), message);
    }
    out.0.into_iter().map(|draft| draft.finding).collect()
}
