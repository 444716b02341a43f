//! Finds skills and loads them. Each file is read and parsed once, and loading always yields a skill: what is broken
//! is a fact for the rules.

mod case_files;
pub mod content;
mod declarations;
pub mod discover;
mod documents;
mod entry;
pub mod evals;
pub mod installed;
mod inventory;
mod invocations;
pub mod loading;
mod needs;
pub mod place;
pub mod platforms;
pub mod plugin;
pub mod reach;
pub mod resolve;
mod scripts;
mod unread;
pub mod unsaved;

use std::path::PathBuf;
use std::sync::OnceLock;

pub use declarations::Declarations;
pub use discover::Found;
pub use documents::{Document, Reference};
pub use entry::{Obstruction, Unreadable};
pub use evals::Evals;
pub use inventory::{File, GENERATED, Inventory, Kind, read_bytes, read_text};
pub use invocations::Invocation;
pub use needs::{Gap, LocalPackage, Locked, Needs, Setup, Undeclared};
pub use scripts::{Role, Script};

use crate::config::Config;
use crate::config::health::{self, Health};
use crate::config::toml_file::Invalid;
use crate::parse::frontmatter::Frontmatter;
use crate::parse::text::{Saved, decode, excerpt};

pub const ENTRY: &str = "SKILL.md";

pub struct Skill {
    pub found: Found,
    pub name: String,
    /// All that configuration may call it: its paths, its folder's name and its own.
    pub aliases: Vec<String>,
    pub files: Inventory,
    pub unreadable: Option<Unreadable>,
    /// The documents that were not read to their end, each with the reason.
    pub passed_over: Vec<(String, String)>,
    pub saved: Saved,
    /// The folder of the file that a linked entry file leads to.
    pub linked_from: Option<PathBuf>,
    pub frontmatter: Frontmatter,
    /// The entry file, then the documents that it leads to.
    pub documents: Vec<Document>,
    pub references: Vec<Reference>,
    pub scripts: Vec<Script>,
    pub invocations: Vec<Invocation>,
    pub evals: Vec<Evals>,
    pub health: Health,
    pub health_source: String,
    pub health_error: Option<Invalid>,
    pub automation: plugin::hooks::Automation,
    /// Whether it stands for a plugin's own files, and has no entry file.
    pub is_plugin: bool,
    /// The platforms that the user asked for.
    pub asked_platforms: Vec<crate::model::Platform>,
    stated: OnceLock<platforms::Stated>,
    declarations: OnceLock<Declarations>,
    plugin: OnceLock<Option<PathBuf>>,
    looks_around: OnceLock<bool>,
}

impl Skill {
    pub fn load(found: Found, config: &Config) -> Self {
        let files = Inventory::of(&found.dir);
        let entry = found.dir.join(&found.entry);
        let (text, saved, unreadable) = match entry::read(&found, &files) {
            Ok((text, saved)) => (text, saved, None),
            Err(unreadable) => (String::new(), Saved::Utf8, Some(unreadable)),
        };
        let is_link = files.get(&found.entry).is_some_and(|file| file.is_link);
        let linked_from = is_link.then(|| Some(entry.canonicalize().ok()?.parent()?.to_owned())).flatten();
        let frontmatter = Frontmatter::parse(&text);
        let name = frontmatter.text("name").unwrap_or(found.folder_name()).to_owned();
        let mut aliases = found.aliases(config);
        aliases.push(name.clone());
        let mut skill = Self {
            documents: vec![Document::new(found.entry.clone(), text, frontmatter.body_offset)],
            aliases,
            unreadable,
            saved,
            linked_from,
            frontmatter,
            asked_platforms: config.platforms.clone(),
            ..Self::blank(found, name, files)
        };
        if config.selected_hosts().contains(&plugin::hooks::HOST) {
            skill.automation = plugin::hooks::Automation::of_frontmatter(&skill);
        }
        skill.read_health(config);
        skill.evals = evals::load(&skill);
        documents::follow(&mut skill);
        skill.scripts = scripts::load(&skill);
        let mut calls = invocations::find(&skill);
        // A command with bytes that did not decode is not the one that its author wrote.
        calls.retain(|call| {
            call.command(&skill).words.iter().all(|word| !word.text.contains(char::REPLACEMENT_CHARACTER))
        });
        skill.invocations = calls;
        scripts::assign_roles(&mut skill);
        if unread::drop_bystanders(&mut skill) {
            skill.scripts.iter_mut().for_each(|script| _ = script.loads.take());
            skill.invocations = invocations::find(&skill);
        }
        skill
    }

    /// With nothing read yet.
    fn blank(found: Found, name: String, files: Inventory) -> Self {
        Self {
            documents: vec![Document::new(found.entry.clone(), String::new(), 0)],
            found,
            name,
            aliases: Vec::new(),
            files,
            unreadable: None,
            passed_over: Vec::new(),
            saved: Saved::Utf8,
            linked_from: None,
            frontmatter: Frontmatter::default(),
            references: Vec::new(),
            scripts: Vec::new(),
            invocations: Vec::new(),
            evals: Vec::new(),
            health: Health::default(),
            health_source: String::new(),
            health_error: None,
            automation: Default::default(),
            is_plugin: false,
            asked_platforms: Vec::new(),
            stated: OnceLock::new(),
            declarations: OnceLock::new(),
            plugin: OnceLock::new(),
            looks_around: OnceLock::new(),
        }
    }

    fn read_health(&mut self, config: &Config) {
        if self.files.get(health::FILE).is_some() {
            let read = read_text(&self.found.dir.join(health::FILE)).map_err(|error| {
                Invalid::whole_file(format!("it cannot be read: {error}"), "Make it a readable text file.")
            });
            match read.and_then(|(source, _)| {
                self.health_source = source;
                Health::parse(&self.health_source)
            }) {
                Ok(health) => self.health = health,
                Err(error) => self.health_error = Some(error),
            }
        }
        if let Some(above) = config.settings_for(&self.aliases) {
            self.health.overlay(above);
        }
    }

    pub fn entry(&self) -> &Document {
        &self.documents[0]
    }

    pub fn body(&self) -> &str {
        &self.entry().text[self.frontmatter.body_offset..]
    }

    pub fn script(&self, path: &str) -> Option<&Script> {
        self.script_index(path).map(|index| &self.scripts[index])
    }

    pub fn script_index(&self, path: &str) -> Option<usize> {
        self.scripts.binary_search_by(|script| script.path.as_str().cmp(path)).ok()
    }

    pub fn entry_points(&self) -> impl Iterator<Item = &Script> {
        self.scripts.iter().filter(|script| script.role == Role::Entry)
    }

    /// What the skill says that it needs. Most skills have no script, so this is read on first use.
    pub fn declarations(&self) -> &Declarations {
        self.declarations.get_or_init(|| Declarations::read(self))
    }

    /// The plugin that holds it, or that holds what its entry file links to.
    pub fn plugin(&self) -> Option<&std::path::Path> {
        let find = || self.found.place.plugin_of(self.linked_from.as_ref().unwrap_or(&self.found.dir)).map(Into::into);
        self.plugin_root().or_else(|| self.plugin.get_or_init(find).as_deref())
    }

    /// A bundled file. A link that leads out of the library is not followed.
    pub fn read_bytes(&self, path: &str) -> Option<Vec<u8>> {
        let (file, dir) = (self.files.get(path)?, &self.found.dir);
        (!file.is_link || self.found.place.holds(&dir.join(path))).then(|| file.read(dir).ok()).flatten()
    }

    pub fn read(&self, path: &str) -> Option<String> {
        self.read_bytes(path).map(|bytes| decode(bytes).0)
    }

    /// A bundled JSON file, or why it cannot be used.
    pub fn read_json(&self, path: &str) -> Result<serde_json::Value, String> {
        let text = self.read(&crate::parse::path::join("", path)).ok_or(format!("`{path}` is not in the skill"))?;
        // Editors allow comments in a schema. Each becomes its line endings, so that an error's line stays true.
        let token = crate::parse::pattern!(r#"("(?:[^"\\]|\\.)*")|//.*|/\*(?s:.*?)\*/"#);
        let text = token.replace_all(&text, |found: &regex::Captures| {
            found.get(1).map_or_else(|| found[0].matches('\n').collect(), |string| string.as_str().to_owned())
        });
        serde_json::from_str(&text).map_err(|error| format!("`{path}` is not JSON: {error}"))
    }

    pub fn source_line(&self, file: &str, line: u32) -> String {
        let document = self.documents.iter().find(|document| document.path == file).map(|document| &document.text);
        match document.or_else(|| self.script(file).map(|script| &script.source)) {
            Some(text) => excerpt(text, line),
            None => self.read(file).map(|text| excerpt(&text, line)).unwrap_or_default(),
        }
    }
}
