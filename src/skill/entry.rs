//! Reads a skill's entry file, or says what stands in the way.

use std::io::ErrorKind;

use super::documents::MAX_DOCUMENT_BYTES;
use super::{ENTRY, Found, Inventory, Kind, read_text};
use crate::parse::frontmatter::Frontmatter;
use crate::parse::text::{Saved, decode};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstruction {
    /// There is no file that a host could read.
    NoFile,
    /// A host may load it, but it fits no model's context.
    TooLarge,
    /// This scan may not read it, which says nothing of the skill.
    Withheld,
}

#[derive(Debug, Clone)]
pub struct Unreadable {
    pub obstruction: Obstruction,
    pub reason: String,
}

pub(super) fn read(found: &Found, files: &Inventory) -> Result<(String, Saved), Unreadable> {
    let refuse =
        |obstruction, reason: &str| Err(Unreadable { obstruction, reason: format!("`{}` {reason}", found.entry) });
    let (path, listed) = (found.dir.join(&found.entry), files.get(&found.entry));
    tracing::trace!(file = %path.display(), files = files.iter().count(), "reading a skill");
    let too_large =
        || refuse(Obstruction::TooLarge, "is larger than 1 MiB, so it fits no model's context, and was not read");
    // A link could put any file of this machine into the report.
    let is_foreign = |text: &str| {
        listed.is_some_and(|file| file.is_link)
            && !found.place.holds(&path)
            && !path.canonicalize().is_ok_and(|real| real.ends_with(ENTRY))
            && Frontmatter::parse(text).text("description").is_none()
    };
    match listed.map_or_else(|| read_text(&path), |file| file.read(&found.dir).map(decode)) {
        Ok((text, _)) if text.len() > MAX_DOCUMENT_BYTES => too_large(),
        Ok((text, _)) if is_foreign(&text) => {
            refuse(Obstruction::Withheld, "links out of the library to a file that is no skill, and was not read")
        }
        Ok(read) => Ok(read),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => too_large(),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            refuse(Obstruction::Withheld, "may not be read by this user")
        }
        Err(_) if listed.is_some_and(|file| file.kind == Kind::Dangling) => {
            refuse(Obstruction::NoFile, "cannot be read: it is a link that leads nowhere")
        }
        Err(error) if error.raw_os_error().is_some() && listed.is_some_and(|file| file.kind == Kind::File) => {
            refuse(Obstruction::Withheld, &format!("could not be read here: {error}"))
        }
        Err(error) => refuse(Obstruction::NoFile, &format!("cannot be read: {error}")),
    }
}
