//! Supplies what a command leaves to the user: files, folders, values, stdin and the state around them.

pub mod folder;
mod slot;

use std::rc::Rc;

pub use self::slot::{Role, Slot, is_output, type_in};
use super::Case;
use super::data::values::{self, mentions};
use super::data::{self, Content, Wanted, formats, made};
use super::samples::{self, File, world};
use super::study::Study;
use crate::blame::Inputs;
use crate::parse::shape::{Access, Kind, Source};
use crate::parse::{path, pattern};

const FRONTMATTER: &str = "---\nname: sample\ntitle: Parcel Shop\ndescription: How to run the shop.\n---\n\n";

pub struct Supplier<'s> {
    /// Of the script whose command is being written.
    pub study: Rc<Study<'s>>,
    pub files: Vec<File>,
    pub made_up: Vec<String>,
    pub guesses: Vec<String>,
    pub inputs: Inputs,
    pub setup: Vec<String>,
    pub stdin: Vec<u8>,
    /// The paths that the steps and the command write.
    pub produced: Vec<String>,
    /// Whether the command names anything to work on.
    pub has_input: bool,
    /// The sheet that the command expects a workbook to have.
    pub sheet: Option<String>,
    /// The file that each placeholder got.
    named: Vec<(String, String)>,
}

impl<'s> Supplier<'s> {
    pub fn new(study: &Rc<Study<'s>>) -> Self {
        let (files, made_up, guesses, setup, stdin, produced, named) = Default::default();
        let (study, inputs) = (study.clone(), Inputs::AsWritten);
        Self { study, files, made_up, guesses, inputs, setup, stdin, produced, has_input: false, sheet: None, named }
    }

    /// Goes on from what a case has.
    pub fn resume(study: &Rc<Study<'s>>, case: &Case) -> Self {
        let Case { files, made_up, guesses, inputs, setup, stdin, .. } = case.clone();
        Self { files, made_up, guesses, inputs, setup, stdin, ..Self::new(study) }
    }

    pub fn finish(self, case: Case) -> Case {
        let Self { files, made_up, guesses, inputs, setup, stdin, produced, .. } = self;
        let outputs = [case.outputs, produced].concat();
        Case { files, made_up, guesses, inputs, setup, stdin, outputs, ..case }
    }

    pub fn note(&mut self, inputs: Inputs, what: String) {
        self.inputs = self.inputs.max(inputs);
        if !self.made_up.contains(&what) {
            self.made_up.push(what);
        }
    }

    /// Adds a file, unless it would take the place of the skill's own or of one that is there.
    pub fn put(&mut self, file: &str, content: Vec<u8>) {
        let clashes = |known: &str| known == file || path::is_below(file, known) || path::is_below(known, file);
        let is_taken =
            self.files.iter().any(|(known, _)| clashes(known) && !known.ends_with('/') && !file.ends_with('/'));
        if !is_taken && self.study.skill.files.get(file).is_none() {
            self.files.push((file.into(), content));
        }
    }

    /// Whether the skill, an earlier step or this supplier has already seen to a path.
    pub fn is_there(&mut self, name: &str) -> bool {
        self.has_input = true;
        if self.produced.iter().any(|made| made == name || path::is_below(name, made)) {
            self.note(Inputs::Sampled, format!("{name}: left by an earlier step"));
            return true;
        }
        self.study.skill.files.get(name).is_some()
            || self.files.iter().any(|(known, _)| known == name || path::is_below(known, name) && !known.ends_with('/'))
    }

    /// What a file of this name should hold, where the script reads it as a source that `fits`.
    pub fn content(&self, name: &str, hint: &str, fits: impl Fn(&Source) -> bool) -> Option<Content> {
        let extension = path::extension(name).to_lowercase();
        let parsed = self.study.parsed(&fits).map(|(format, _)| format);
        let format = parsed.filter(|_| !samples::is_known(&extension)).unwrap_or(samples::usual(&extension));
        let mut content =
            data::content(&self.study, &Wanted { name, hint, format, shape: &self.study.shape(format, fits) })?;
        if let Some(sheet) = self.sheet.as_ref().filter(|_| format == "xlsx" && content.inputs == Inputs::MadeUp) {
            content.bytes = samples::workbook_with_sheet(sheet)?;
        }
        let lacks_frontmatter =
            format == "md" && !content.bytes.starts_with(b"---") && content.inputs == Inputs::MadeUp;
        if lacks_frontmatter && pattern!("(?i)front[ _-]?matter").is_match(self.study.source()) {
            content.bytes.splice(..0, FRONTMATTER.bytes());
        }
        Some(content)
    }

    /// Makes sure that an input file exists, as far as we can.
    pub fn file(&mut self, name: &str, slot: &Slot) {
        if self.is_there(name) {
            return;
        }
        let is_it = |source: &Source| {
            slot.is_source(source)
                || matches!(source, Source::File(own) if path::file_name(own) == path::file_name(name))
        };
        match self.content(name, &slot.names(), is_it) {
            Some(Content { bytes, inputs, origin }) => {
                self.note(inputs, format!("{name}: {origin}"));
                self.put(name, bytes);
            }
            None => self.note(Inputs::MadeUp, format!("{name}: not supplied, as no such file can be made up")),
        }
    }

    /// Notes that the command writes here, and makes the folder above.
    pub fn output(&mut self, name: &str) {
        self.produced.push(name.into());
        let folder = path::parent(name);
        if !folder.is_empty() && !self.produced.iter().any(|made| made == folder) {
            self.put(&format!("{folder}/"), Vec::new());
        }
    }

    /// The name for a placeholder's file. One placeholder is one file, in all the steps of a case.
    fn name_for(&mut self, slot: &Slot, stem: &str, extension: &str) -> String {
        let key = if slot.placeholder.is_empty() { &slot.name } else { &slot.placeholder };
        if let Some((_, name)) = self.named.iter().find(|(known, name)| known == key && name.starts_with(stem)) {
            return name.clone();
        }
        let names =
            std::iter::once(format!("{stem}{extension}")).chain((2..).map(|n| format!("{stem}-{n}{extension}")));
        let name = names.into_iter().find(|name| self.named.iter().all(|(_, known)| known != name)).unwrap_or_default();
        self.named.push((key.clone(), name.clone()));
        name
    }

    /// The path that a slot with this role gets, if it is one for a path.
    pub fn path_for(&mut self, slot: &Slot, role: Role) -> Option<String> {
        let extension = || format!(".{}", slot.file_type(&self.study));
        Some(match role {
            Role::OutputFolder => "sample-output".into(),
            Role::OutputFile => format!("sample-output{}", extension()),
            Role::Folder => self.name_for(slot, "sample-project", ""),
            Role::File => self.name_for(slot, "sample-input", &extension()),
            Role::Number | Role::Json | Role::Text => return None,
        })
    }

    pub fn path(&mut self, name: &str, slot: &Slot, role: Role) {
        match role {
            Role::OutputFile | Role::OutputFolder => self.output(name),
            Role::Folder => self.folder(name, slot),
            _ => self.file(name, slot),
        }
    }

    /// A value for a slot, with the file or folder that it names.
    pub fn value(&mut self, slot: &Slot) -> String {
        let role = slot.role(&self.study, "");
        match self.path_for(slot, role) {
            Some(name) => {
                self.path(&name, slot, role);
                name
            }
            None => self.word(slot, role),
        }
    }

    /// A value that is no path.
    pub fn word(&mut self, slot: &Slot, role: Role) -> String {
        if let Some(choice) = slot.parameter.and_then(|parameter| parameter.choices.first()) {
            return choice.clone();
        }
        let (study, names) = (self.study.clone(), slot.names());
        let shape = slot.value_shape(&study).cloned().unwrap_or_default();
        let default = slot.parameter.and_then(|parameter| parameter.default.clone()).filter(|text| !text.is_empty());
        let in_help = || {
            let example = pattern!(
                r#"(?i)(?:e\.g\.|example|such as|one of)[,:]? +(?:"([^"]+)"|'([^']+)'|([^\s)]*[^\s).,;]))|[(:] ?([\w-]+) ?[|/] ?[\w-]+"#
            );
            let found = example.captures(slot.help())?.iter().skip(1).flatten().next()?.as_str();
            (role != Role::Number || found.parse::<f64>().is_ok()).then(|| found.to_owned())
        };
        let value = default.or_else(in_help).unwrap_or_else(|| match role {
            Role::Json => made::value("", &study.shape("json", |source| slot.is_source(source)), 0).to_string(),
            Role::Number => values::number(&names, &shape.bounds, 0).to_string(),
            _ if mentions(&names, "yyyy") || slot.help().contains("YYYY-MM-DD") => values::date(&slot.name, 0),
            _ if mentions(&names, "session") && !world::sessions(study.source()).is_empty() => world::SESSION.into(),
            _ if shape.kind.is_none() && values::kind(&names) == Kind::Flag => values::text(&names, 0),
            _ => match made::value(&names, &shape, 0) {
                serde_json::Value::String(text) => text,
                other => other.to_string(),
            },
        });
        self.guesses.push(value.clone());
        let named = [&slot.placeholder, &slot.name].into_iter().find(|name| !name.is_empty());
        self.note(Inputs::MadeUp, format!("`{value}` for {}", named.map_or("an argument", String::as_str)));
        value
    }

    pub fn reads_stdin(&self) -> bool {
        self.study.flow().uses.iter().any(|own| own.source == Source::Stdin)
    }

    pub fn give_stdin(&mut self, format: Option<&str>) {
        let is_stdin = |source: &Source| *source == Source::Stdin;
        let format = self.study.parsed(is_stdin).map(|(format, _)| format).or(format).unwrap_or("txt");
        let shape = self.study.shape(format, is_stdin);
        if let Some(content) =
            data::content(&self.study, &Wanted { name: "", hint: "stdin input", format, shape: &shape })
        {
            self.note(content.inputs, format!("stdin: {}", content.origin));
            self.stdin = content.bytes;
        }
    }

    /// Gives what the script looks for whatever its arguments: stdin, a repository, and files in the home folder.
    pub fn surround(&mut self, arguments: &[String]) {
        let study = self.study.clone();
        let is_idle = !self.has_input && !arguments.iter().any(|word| is_demonstration(word));
        let expects_stdin = is_idle && !study.runs("git") || arguments.iter().any(|word| word == "-");
        if self.stdin.is_empty() && expects_stdin && self.reads_stdin() {
            self.give_stdin(None);
        }
        if is_idle && study.runs("git") {
            self.repository(".");
        }
        for ((file, content), line) in world::sessions(study.source()) {
            self.note(Inputs::MadeUp, format!("a made-up session of today, under {}", path::parent(&file)));
            self.put(&file, content);
            self.setup.insert(0, line);
        }
        for (file, own) in study.paths().filter(|(file, _)| file.starts_with("~/") && !file.contains(['*', '‹'])) {
            let is_shown = || study.shown().iter().any(|shown| shown.lead_in.contains(path::file_name(file)));
            if matches!(own.access, Access::Read(Some(format)) if formats::holds_data(format)) && is_shown() {
                self.file(file, &Slot::default());
            }
        }
    }
}

/// Whether a switch makes a script work on a sample of its own.
pub fn is_demonstration(flag: &str) -> bool {
    flag.starts_with("--") && mentions(flag, "sample demo example")
}
