//! Turns the repairs of one file into its new text, name or mode.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::requirement;
use crate::parse::text::Saved;
use crate::rules::Repair;
use crate::store::{self, StoreError};

/// All that is to change in one file.
#[derive(Debug, Default)]
pub struct Edit {
    pub path: PathBuf,
    /// Below the scanned root.
    pub label: String,
    /// Its text before and after, where that changes.
    pub text: Option<(String, String)>,
    /// The changes that a diff of the text does not show.
    pub remarks: Vec<String>,
    make_executable: bool,
    rename: Option<String>,
}

/// The text with its own line endings, and how it was saved. `None` where it cannot be read without loss.
fn read(path: &Path) -> Option<(String, Saved)> {
    let bytes = std::fs::read(path).ok()?;
    match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, length)) => {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[length..])?.into_owned();
            Some((text, if encoding == encoding_rs::UTF_8 { Saved::Utf8Bom } else { Saved::Utf16 }))
        }
        None => String::from_utf8(bytes).ok().map(|text| (text, Saved::Utf8)),
    }
}

/// One line after a repair of its text; `None` for a repair of another kind.
pub fn replaced(line: &str, repair: &Repair) -> Option<String> {
    let mut changed = line.to_owned();
    match repair {
        Repair::Replace { old, new } => {
            // A longer name that holds the old one stays.
            let joins = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
            for (at, _) in line.rmatch_indices(old) {
                if !line[..at].ends_with(joins) && !line[at + old.len()..].starts_with(joins) {
                    changed.replace_range(at..at + old.len(), new);
                }
            }
        }
        Repair::ReplaceValue { old, new } => {
            // JSON's quoting is valid in YAML too.
            let [quoted, new] = [old, new].map(|text| serde_json::Value::from(text.as_str()).to_string());
            let spellings = [quoted, format!("'{}'", old.replace('\'', "''")), old.clone()];
            let written = spellings.iter().find(|written| line.contains(*written)).filter(|_| !line.contains(&new));
            written.inspect(|written| changed = line.replacen(*written, &new, 1));
        }
        _ => return None,
    }
    Some(changed)
}

impl Edit {
    /// Each repair comes with its finding's line.
    pub(super) fn new(path: PathBuf, label: String, mut repairs: Vec<(u32, Repair)>) -> Self {
        let original = if path.exists() { read(&path) } else { Some(Default::default()) };
        let mut edit = Self { path, label, ..Self::default() };
        let (mut text, mut recode) = (original.as_ref().map(|(text, _)| text.clone()).unwrap_or_default(), false);
        // A requirement may add a line, and so comes after all that goes by line numbers.
        repairs.sort_by_key(|(_, repair)| matches!(repair, Repair::Require { .. }));
        let mut made = Vec::new();
        for (line, repair) in &repairs {
            let step = (if matches!(repair, Repair::Require { .. }) { 0 } else { *line }, repair);
            if made.contains(&step) {
                continue;
            }
            made.push(step);
            match repair {
                Repair::Replace { .. } | Repair::ReplaceValue { .. } => {
                    let change = |(source, number): (&str, u32)| {
                        (number == *line).then(|| replaced(source, repair)).flatten().unwrap_or_else(|| source.into())
                    };
                    text = text.split_inclusive('\n').zip(1..).map(change).collect();
                }
                Repair::Require { name, bound } => {
                    text = requirement::added(&edit.label, &text, name, bound).unwrap_or(text)
                }
                Repair::UnixLineEndings => text = text.replace("\r\n", "\n"),
                Repair::Recode => recode = true,
                Repair::MakeExecutable(_) => edit.make_executable = true,
                Repair::Rename(name) => edit.rename = Some(name.clone()),
            }
        }
        if let Some((before, saved)) = original.filter(|(before, _)| recode || *before != text) {
            edit.remarks.extend((saved != Saved::Utf8).then(|| "save as UTF-8 without a BOM".into()));
            edit.remarks
                .extend((before.contains("\r\n") && !text.contains("\r\n")).then(|| "end lines with LF".into()));
            edit.text = Some((before, text));
        }
        edit.remarks.extend(edit.make_executable.then(|| "set the execute bit".into()));
        edit.remarks.extend(edit.rename.as_ref().map(|name| format!("rename to {name}")));
        edit
    }

    pub fn apply(&self) -> Result<(), StoreError> {
        if let Some((_, after)) = &self.text {
            store::write(&self.path, after)?;
        }
        let rest = || {
            if self.make_executable {
                let mode = self.path.metadata()?.permissions().mode();
                std::fs::set_permissions(&self.path, std::fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
            }
            self.rename.iter().try_for_each(|name| std::fs::rename(&self.path, self.path.with_file_name(name)))
        };
        rest().map_err(|source| StoreError::Unwritable { path: self.path.clone(), source })
    }
}
