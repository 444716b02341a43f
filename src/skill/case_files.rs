//! The bundled files that a declared case takes content from.

use super::Skill;
use crate::config::health::{DeclaredCase, Mock, SetUpFile, StandIn};
use crate::config::toml_file::{Invalid, Place};
use crate::parse::path;
use crate::sandbox::view::is_private;

/// Of the files in a folder that is copied.
const MAX_FILES: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("`{0}` is not in the skill")]
    Missing(String),
    #[error("`{0}` is a folder")]
    Folder(String),
    #[error("`{0}` has a name under which secrets are kept, so no case may see it")]
    Private(String),
    #[error("`{0}` cannot be read, or is a link that leads out of the library")]
    Unreadable(String),
    #[error("`{0}` is larger than {1} MiB")]
    TooLarge(String, usize),
    #[error("`{0}` holds more than {MAX_FILES} files")]
    TooMany(String),
}

impl Unusable {
    fn remedy(&self) -> &'static str {
        match self {
            Self::Missing(_) => "Add it, or correct its path.",
            Self::Folder(_) => "Name a file in it.",
            Self::Private(_) => "Keep a sample without secrets under another name, and name that.",
            Self::Unreadable(_) => "Put a readable file there.",
            Self::TooLarge(..) | Self::TooMany(_) => "Use a smaller sample.",
        }
    }
}

impl Skill {
    /// Each file that a case names and that cannot be used, with the key that names it. `table` is the case's.
    pub fn unusable_sources<'c>(&self, case: &'c DeclaredCase, table: Place) -> Vec<(&'c str, Invalid)> {
        let mut all = Vec::new();
        let mut check = |file: &'c Option<String>, place: Place, flaw: &dyn Fn(&str) -> Option<Unusable>| {
            if let Some((file, flaw)) = file.as_deref().and_then(|file| Some((file, flaw(file)?))) {
                all.push((file, place.invalid(flaw.to_string(), flaw.remedy())));
            }
        };
        let as_copy = |file: &str| self.case_files(file, SetUpFile::MAX_BYTES).err();
        let as_body = |file: &str| self.case_file(file, Mock::MAX_BYTES).err();
        let as_output = |file: &str| self.case_file(file, StandIn::MAX_BYTES).err();
        for (index, file) in case.files.iter().enumerate() {
            check(&file.from, table.key("file").item(index).key("from"), &as_copy);
        }
        for (index, mock) in case.mocks.iter().enumerate() {
            let table = table.key("mock").item(index);
            check(&mock.body_file, table.key("body_file"), &as_body);
            for (index, reply) in mock.replies.iter().enumerate() {
                check(&reply.body_file, table.key("reply").item(index).key("body_file"), &as_body);
            }
        }
        for (index, stand_in) in case.stand_ins.iter().enumerate() {
            let table = table.key("stand_in").item(index);
            check(&stand_in.stdout_file, table.key("stdout_file"), &as_output);
            check(&stand_in.stderr_file, table.key("stderr_file"), &as_output);
        }
        all
    }

    /// A bundled file of at most `most` bytes, unless the sandbox would hide it.
    pub fn case_file(&self, written: &str, most: usize) -> Result<Vec<u8>, Unusable> {
        let (file, name) = (path::join("", written), written.to_owned());
        if self.files.get(&file).is_none() {
            return Err(Unusable::Missing(name));
        } else if self.files.has_folder(&file) {
            return Err(Unusable::Folder(name));
        }
        let (Ok(top), Ok(real)) = (self.found.dir.canonicalize(), self.found.dir.join(&file).canonicalize()) else {
            return Err(Unusable::Unreadable(name));
        };
        if real.ancestors().take_while(|part| !top.starts_with(part)).any(is_private) {
            return Err(Unusable::Private(name));
        } else if real.metadata().is_ok_and(|found| found.len() > most as u64) {
            return Err(Unusable::TooLarge(name, most >> 20));
        }
        self.read_bytes(&file).ok_or(Unusable::Unreadable(name))
    }

    /// The files of a bundled folder, by their paths in it; or a bundled file, with the path "".
    pub fn case_files(&self, written: &str, most: usize) -> Result<Vec<(String, Vec<u8>)>, Unusable> {
        let folder = path::join("", written);
        if !self.files.has_folder(&folder) {
            return Ok(vec![(String::new(), self.case_file(written, most)?)]);
        }
        let (mut files, mut bytes) = (Vec::new(), 0);
        for file in self.files.iter().filter(|file| path::is_below(&file.path, &folder)) {
            let below = &file.path[folder.len() + 1..];
            let (below, content) = match self.case_file(&file.path, most) {
                Err(Unusable::Folder(_)) => (format!("{below}/"), Vec::new()),
                Err(Unusable::Private(_)) => continue,
                read => (below.to_owned(), read?),
            };
            bytes += content.len();
            files.push((below, content));
            if bytes > most {
                return Err(Unusable::TooLarge(written.into(), most >> 20));
            } else if files.len() > MAX_FILES {
                return Err(Unusable::TooMany(written.into()));
            }
        }
        Ok(files)
    }
}
