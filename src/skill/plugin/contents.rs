//! A plugin's own files, loaded as a skill's are, so that the same rules and the same sandbox serve them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Plugin;
use super::file::{Effect, File};
use super::hooks::{Automation, HOST};
use super::paths::{self, Base};
use crate::parse::frontmatter::Frontmatter;
use crate::parse::script::Language;
use crate::parse::{path, pattern};
use crate::skill::documents::{MAX_DOCUMENT_BYTES, Reference};
use crate::skill::resolve::{Target, resolve};
use crate::skill::{Document, ENTRY, Found, Inventory, Role, Skill, invocations, read_text, scripts};

impl Plugin {
    fn declarations(&self) -> impl Iterator<Item = (&std::sync::Arc<File>, &str)> {
        let own = self.offers.iter().filter(|offer| offer.host == HOST && offer.root.is_some());
        own.flat_map(|offer| offer.declarations())
    }

    /// The paths inside the plugin that it lists under `key`.
    fn listed(&self, key: &str) -> BTreeSet<String> {
        let written = self.declarations().flat_map(|(file, owner)| file.texts_at(&format!("{owner}/{key}")));
        written.map(|(_, written)| path::join("", written)).filter(|below| !path::leaves_root(below)).collect()
    }

    fn automation(&self) -> Automation {
        let (mut all, root) = (Automation::default(), &self.dir);
        let files = |key: &str, usual: &str| {
            let names = self.listed(key).into_iter().chain([usual.to_owned()]).collect::<BTreeSet<_>>();
            let names = names.into_iter().filter(|name| name.ends_with(".json"));
            names.filter_map(|name| File::read(root, &name, &self.place)).collect::<Vec<_>>()
        };
        files("hooks", "hooks/hooks.json").iter().for_each(|file| all.read_hooks_file(file, root));
        files("mcpServers", ".mcp.json").iter().for_each(|file| all.read_servers_file(file, root));
        let mut seen = BTreeSet::new();
        for (file, owner) in self.declarations().filter(|(file, owner)| seen.insert((&file.folder, &file.name, *owner)))
        {
            let is_inline = |key: &str| file.get(&format!("{owner}/{key}")).is_some_and(Value::is_object);
            if file.folder != *root {
                let inline = ["hooks", "mcpServers"].into_iter().filter(|key| is_inline(key));
                all.not_run.extend(
                    inline.map(|key| format!("`{key}` in its entry: move them into the plugin to have them checked")),
                );
                continue;
            }
            if is_inline("hooks") {
                let before = all.flaws.len();
                all.read_events(file, &format!("{owner}/hooks"), root);
                // In a manifest, a guard that cannot be read stops the install itself.
                let of_guards = all.flaws[before..].iter_mut().filter(|flaw| flaw.effect == Effect::LoadsNothing);
                of_guards.for_each(|flaw| flaw.effect = Effect::Refuses);
            }
            all.read_servers(file, &format!("{owner}/mcpServers"), root, Effect::Refuses);
        }
        // Gemini CLI reads the same file, with events of its own.
        if root.join("gemini-extension.json").exists() {
            all.flaws.retain(|flaw| flaw.severity == crate::model::Severity::Error);
        }
        all
    }

    /// The folders and files that hold its commands and its agents.
    fn prompt_places(&self) -> Vec<String> {
        let places = ["commands", "agents"].into_iter().flat_map(|key| {
            Some(self.listed(key)).filter(|listed| !listed.is_empty()).unwrap_or_else(|| [key.to_owned()].into())
        });
        places.filter(|place| !place.is_empty() && self.dir.join(place).exists()).collect()
    }

    /// The entry files of the skills that name a script of the plugin which is in no skill.
    fn skills_that_share_scripts(&self) -> Vec<String> {
        let skills: BTreeSet<_> =
            self.offers.iter().filter(|offer| offer.host == HOST).flat_map(|offer| &offer.skills).collect();
        let is_shared = |found: regex::Captures| {
            let file = self.dir.join(&found[1]);
            Language::of_path(&found[1]).is_some() && file.is_file() && !is_in_a_skill(&self.dir, &found[1])
        };
        let shares = |entry: &PathBuf| {
            let from_root = pattern!(r#"CLAUDE_PLUGIN_ROOT\}?"?/([\w./-]*\w)"#);
            read_text(entry).is_ok_and(|(text, _)| from_root.captures_iter(&text).any(is_shared))
        };
        let entries = skills.into_iter().filter(|skill| skill.starts_with(&self.dir)).map(|skill| skill.join(ENTRY));
        entries.filter(shares).map(|entry| super::below(&entry, &self.dir)).collect()
    }

    /// The plugin in a skill's form, with the paths of its commands and agents. `None` where it holds only skills.
    pub fn contents(&self) -> Option<(Skill, Vec<String>)> {
        self.declarations().next()?;
        let (automation, places) = (self.automation(), self.prompt_places());
        let lines =
            automation.hooks.iter().map(|hook| &hook.command).chain(automation.servers.iter().map(|it| &it.command));
        let named: Vec<_> = lines.flat_map(|line| paths::named_in(line)).collect();
        let is_empty = automation.hooks.is_empty() && automation.servers.is_empty() && automation.flaws.is_empty();
        let of_skills = self.skills_that_share_scripts();
        if is_empty && automation.not_run.is_empty() && places.is_empty() && of_skills.is_empty() {
            return None;
        }
        let mut started: Vec<_> =
            named.into_iter().filter(|named| named.base == Base::Root).map(|named| named.path).collect();
        let mut files = Inventory::of(&self.dir);
        started.iter().chain(&of_skills).for_each(|file| files.adopt_skill_of(file));
        let is_prompt = |file: &&str| {
            path::extension(file) == "md"
                && !is_about_its_folder(file)
                && places.iter().any(|place| file == place || path::is_below(file, place))
        };
        let prompts: Vec<_> = files.own().filter(is_prompt).map(String::from).collect();
        let (path, dir, place) =
            (format!("{}{}", crate::model::PLUGIN_PREFIX, self.path), self.dir.clone(), self.place.clone());
        let holders =
            self.offers.iter().filter(|offer| offer.host == HOST).filter_map(|offer| super::holder(offer, None));
        let found = Found {
            path,
            dir,
            entry: ".".into(),
            place,
            installations: Vec::new(),
            holders: holders.take(1).collect(),
        };
        let mut skill = Skill::blank(found, self.name(), files);
        (skill.automation, skill.is_plugin, skill.aliases) = (automation, true, self.aliases());
        skill.scripts = scripts::load_with(&skill, &started);
        // At a root that is a skill, the scripts are that skill's.
        if skill.files.get(ENTRY).is_none() {
            skill.read_callers(of_skills.iter().chain(&prompts));
            let called = skill.invocations.iter().filter(|call| !call.is_sourced()).filter_map(|call| call.script);
            started.extend(called.map(|index| skill.scripts[index].path.clone()));
        }
        assign_roles(&mut skill, &started);
        Some((skill, prompts))
    }
}

fn is_in_a_skill(root: &Path, file: &str) -> bool {
    path::ancestors(file).any(|folder| root.join(folder).join(ENTRY).exists())
}

fn is_about_its_folder(file: &str) -> bool {
    crate::parse::one_of(&path::stem(file).to_uppercase(), "README CLAUDE AGENTS CHANGELOG")
}

/// Only what is started is live, with what that imports or names.
fn assign_roles(skill: &mut Skill, started: &[String]) {
    let mut live: Vec<_> = started.iter().filter_map(|script| skill.script_index(script)).collect();
    let (entries, mut next) = (live.len(), 0);
    while let Some(script) = live.get(next).map(|index| &skill.scripts[*index]) {
        let is_named = |other: &&crate::skill::Script| {
            script.ecosystem().is_none() && script.source.contains(&format!("/{}", path::file_name(&other.path)))
        };
        for other in skill.closure(script).into_iter().chain(skill.scripts.iter().filter(is_named)) {
            live.extend(skill.script_index(&other.path).filter(|index| !live.contains(index)));
        }
        next += 1;
    }
    for (index, script) in skill.scripts.iter_mut().enumerate() {
        script.role = match live.iter().position(|own| *own == index) {
            Some(position) if position < entries => Role::Entry,
            Some(_) => Role::Module,
            None => Role::Material,
        };
        script.documented = script.role != Role::Material;
    }
}

impl Skill {
    /// Takes from these documents the commands that run a script which the plugin's skills and commands share.
    fn read_callers<'a>(&mut self, files: impl Iterator<Item = &'a String>) {
        for file in files {
            let text = self.read(file).filter(|text| text.len() <= MAX_DOCUMENT_BYTES && text.contains(paths::ROOT));
            if let Some(text) = text {
                let body = Frontmatter::parse(&text).body_offset;
                self.documents.push(Document::new(file.clone(), text, body));
            }
        }
        let mut calls = invocations::find(self);
        calls.retain(|call| {
            let is_shared = |index: usize| !is_in_a_skill(&self.found.dir, &self.scripts[index].path);
            let is_in_place = matches!(call.resolved.target, Target::Bundled(_));
            call.script_word(self).text.contains(paths::ROOT) && is_in_place && call.script.is_some_and(is_shared)
        });
        self.invocations = calls;
    }

    /// Makes a plugin's command or agent the document that rules read. False where it cannot be read.
    pub fn turn_to(&mut self, file: &str) -> bool {
        let Some(text) = self.read(file).filter(|text| text.len() <= MAX_DOCUMENT_BYTES) else { return false };
        self.frontmatter = Frontmatter::parse(&text);
        self.documents = vec![Document::new(file.into(), text, self.frontmatter.body_offset)];
        let mentions = std::mem::take(&mut self.documents[0].markdown.mentions).into_iter();
        let references = mentions.map(|mention| {
            let resolved = resolve(self, path::parent(file), &mention.path);
            Reference { document: 0, mention, resolved }
        });
        // The host gives such a text no folder of its own, so any other path is one of the user's project.
        let is_own = |written: &str| written.contains(paths::ROOT);
        self.references = references.filter(|reference| is_own(&reference.mention.path)).collect();
        let mut calls = invocations::find(self);
        calls.retain(|call| is_own(&call.script_word(self).text));
        self.invocations = calls;
        true
    }
}
