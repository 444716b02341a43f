//! Works out, and makes, the repairs that are certain.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::model::{Host, PLUGIN_PREFIX};
use crate::parse::text::Saved;
use crate::rules::{self, Context, Draft, Repair};
use crate::skill::Skill;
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

/// Replaces `old` where no longer name holds it.
fn replace_on_line(text: &str, line: u32, old: &str, new: &str) -> String {
    let joins = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let change = |source: &str| {
        let mut changed = source.to_owned();
        for (at, _) in source.rmatch_indices(old) {
            if !source[..at].ends_with(joins) && !source[at + old.len()..].starts_with(joins) {
                changed.replace_range(at..at + old.len(), new);
            }
        }
        changed
    };
    text.split_inclusive('\n')
        .zip(1..)
        .map(|(source, number)| if number == line { change(source) } else { source.into() })
        .collect()
}

fn edit_of(path: PathBuf, label: String, repairs: Vec<(u32, Repair)>) -> Edit {
    let original = read(&path);
    let mut edit = Edit { path, label, ..Edit::default() };
    let (mut text, mut recode) = (original.as_ref().map(|(text, _)| text.clone()).unwrap_or_default(), false);
    for (line, repair) in repairs {
        match repair {
            Repair::Replace { old, new } => text = replace_on_line(&text, line, &old, &new),
            Repair::UnixLineEndings => text = text.replace("\r\n", "\n"),
            Repair::Recode => recode = true,
            Repair::MakeExecutable(_) => edit.make_executable = true,
            Repair::Rename(name) => edit.rename = Some(name),
        }
    }
    if let Some((before, saved)) = original.filter(|(before, _)| recode || *before != text) {
        edit.remarks.extend((saved != Saved::Utf8).then(|| "save as UTF-8 without a BOM".into()));
        edit.remarks.extend((before.contains("\r\n") && !text.contains("\r\n")).then(|| "end lines with LF".into()));
        edit.text = Some((before, text));
    }
    edit.remarks.extend(edit.make_executable.then(|| "set the execute bit".into()));
    edit.remarks.extend(edit.rename.as_ref().map(|name| format!("rename to {name}")));
    edit
}

/// What to change in a skill. Suppressed findings are left alone, and so is what a link leads to.
pub fn plan(skill: &Skill, hosts: &[Host], config: &Config) -> Vec<Edit> {
    let mut by_file = BTreeMap::<String, Vec<_>>::new();
    let checks = if skill.is_plugin { rules::PLUGIN_CHECKS } else { rules::CHECKS };
    let folder = skill.found.path.strip_prefix(PLUGIN_PREFIX).filter(|_| skill.is_plugin).unwrap_or(&skill.found.path);
    for Draft { finding, repair } in rules::apply(checks, &Context { skill, hosts, config }).0.0 {
        let Some(repair) = repair.filter(|_| config.severity(&finding, &skill.aliases).is_some()) else { continue };
        let file = if let Repair::MakeExecutable(script) = &repair { script.clone() } else { finding.file };
        by_file.entry(file).or_default().push((finding.line, repair));
    }
    by_file.retain(|file, _| skill.files.get(file).is_some_and(|file| !file.is_link));
    let edit = |(file, repairs): (String, _)| {
        edit_of(skill.found.dir.join(&file), crate::parse::path::join(folder, &file), repairs)
    };
    by_file.into_iter().map(edit).filter(|edit| edit.text.is_some() || !edit.remarks.is_empty()).collect()
}

impl Edit {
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
