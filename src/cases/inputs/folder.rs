//! Folders, with what a script looks for in them.

use super::{Slot, Supplier};
use crate::blame::Inputs;
use crate::cases::data::values::mentions;
use crate::cases::samples::{self, world};
use crate::parse::shape::{ANY, Access, Source};
use crate::parse::{one_of, path, pattern};

const MAX_NAMED_FILES: usize = 12;

/// A name that a glob, or a path with unknown parts, would match.
pub fn matching(pattern: &str) -> String {
    let plain = pattern!(r"\*\*/").replace_all(pattern, "");
    let plain = pattern!(r"\[[^\]]*\]|\?").replace_all(&plain, "1");
    let plain = pattern!(r"([\w-])\*+").replace_all(&plain, "${1}1");
    pattern!(r"‹[^›]*›|\*+").replace_all(&plain, "sample").into_owned()
}

/// Whether a script looks for this only to keep clear of it, or keeps it for itself.
pub fn is_housekeeping(file: &str) -> bool {
    file.split('/').any(|part| one_of(part, ".git node_modules __pycache__ .venv venv .cache .ssh"))
        || one_of(path::extension(file), "lock pid tmp bak pyc")
}

impl Supplier<'_> {
    pub fn folder(&mut self, name: &str, slot: &Slot) {
        if self.is_there(name) {
            return;
        }
        let study = self.study.clone();
        if let Some(format) = self.office_format() {
            self.note(Inputs::MadeUp, format!("{name}: a made-up {format} file, unpacked"));
            return samples::office_parts(format)
                .into_iter()
                .for_each(|(part, xml)| self.put(&path::join(name, &part), xml));
        }
        self.note(Inputs::MadeUp, format!("{name}: a small made-up project"));
        let inside = slot.inside(&study);
        let is_needed = |(inner, access): &&(&str, Access)| {
            !is_housekeeping(inner)
                && *inner != ANY
                && *access != Access::Write
                && (*access != Access::Test || inner.contains('*'))
        };
        for (inner, access) in inside.iter().filter(is_needed).take(MAX_NAMED_FILES) {
            let file = path::join(name, &matching(inner));
            let is_it = |source: &Source| matches!(source, Source::File(own) if path::ends_with(own, inner));
            if *access == Access::Folder {
                self.put(&path::join(&file, "notes.txt"), samples::of_type("txt").unwrap_or_default());
            } else if let Some(content) = self.content(&file, "", is_it).filter(|_| file.contains('.')) {
                self.put(&file, self.fitted(&file, content.bytes));
            }
        }
        let about = format!("{} {}", slot.names(), slot.help());
        let wanted =
            super::type_in(&about).map(|extension| (path::join(name, &format!("sample.{extension}")), extension));
        wanted.into_iter().for_each(|(file, extension)| {
            samples::of_type(&extension).into_iter().for_each(|content| self.put(&file, content))
        });
        let is_skill = mentions(&format!("{about} {name}"), "skill");
        let files = samples::project(name, &format!("{} {}", study.source(), if is_skill { "SKILL.md" } else { "" }));
        files.into_iter().for_each(|(file, content)| self.put(&file, content));
        if study.runs("git") || study.source().contains("\".git\"") && mentions(&about, "repo repository git") {
            self.repository(name);
        }
    }

    /// A skill's name must be that of its folder.
    fn fitted(&self, file: &str, content: Vec<u8>) -> Vec<u8> {
        match (path::file_name(file), String::from_utf8(content)) {
            (crate::skill::ENTRY, Ok(text)) => {
                text.replace("sample-project", path::file_name(path::parent(file))).into()
            }
            (_, text) => text.map_or_else(|error| error.into_bytes(), Into::into),
        }
    }

    /// The kind of office file whose parts the script reads.
    fn office_format(&self) -> Option<&'static str> {
        let source = self.study.source();
        let tops = pattern!(r#"["'/](ppt|word|xl)["'/]"#).captures_iter(source).map(|found| match &found[1] {
            "ppt" => "pptx",
            "word" => "docx",
            _ => "xlsx",
        });
        let named = ["docx", "pptx", "xlsx"].into_iter().filter(|format| source.contains(format));
        let formats: Vec<_> = tops
            .chain(named)
            .filter(|_| pattern!(r"\.rels\b|\[Content_Types\]|schemas\.openxmlformats").is_match(source))
            .collect();
        formats.iter().find(|format| self.study.skill.name.contains(**format)).or(formats.first()).copied()
    }

    pub fn repository(&mut self, folder: &str) {
        let line = world::repository(folder);
        if !self.setup.contains(&line) {
            self.note(Inputs::MadeUp, format!("a git repository with a made-up history, in `{folder}`"));
            self.setup.insert(0, line);
        }
    }
}
