//! Files and folders that a run looked for.

use super::Mender;
use crate::blame::Inputs;
use crate::cases::inputs::Slot;
use crate::cases::inputs::folder::{is_housekeeping, matching};
use crate::cases::{quote, samples};
use crate::parse::shape::{Access, OWN_FOLDER, Source};
use crate::parse::{one_of, path, pattern};

/// A file that is missing from one of these is missing from the skill, and is not for us to make up.
const OWN_FOLDERS: &str = "scripts assets references templates resources";

/// Whether a path of the script's flow, with its unknown parts, may be this one.
pub fn may_be(spelling: &str, file: &str) -> bool {
    let fixed: Vec<_> = pattern!(r"‹[^›]*›/?|\*+/?").split(spelling.trim_start_matches("./")).collect();
    let rest = fixed.iter().try_fold(file, |rest, part| Some(&rest[rest.find(part)? + part.len()..]));
    let has_ends =
        fixed.first().zip(fixed.last()).is_some_and(|(first, last)| file.starts_with(first) && file.ends_with(last));
    fixed.concat().len() > 2 && rest.is_some() && has_ends
}

impl Mender<'_> {
    /// The slot of the argument that names a path, or whose default does.
    pub(super) fn slot_of(&self, file: &str) -> Slot<'_> {
        let (root, words) = (&self.study.script.facts.interface, self.case.arguments.as_deref().unwrap_or_default());
        let own = words.iter().find_map(|word| root.subcommand(word)).unwrap_or(root);
        let Some(at) = words.iter().position(|word| path::join("", word) == file) else {
            let is_default = |default: &String| path::join("", default) == file;
            return own
                .flags()
                .find(|own| own.default.as_ref().is_some_and(is_default))
                .map(Slot::of)
                .unwrap_or_default();
        };
        let position = words[..at].iter().filter(|word| root.subcommand(word).is_none()).count();
        match words[..at].last().filter(|word| word.starts_with('-')) {
            Some(flag) => own.flag(flag).map_or_else(|| Slot::after(flag), Slot::of),
            None => own.positionals().nth(position).map_or_else(|| Slot::at(&self.study, position + 1), Slot::of),
        }
    }

    fn is_ours_to_make(&self, file: &str) -> bool {
        let (skill, top) = (self.study.skill, file.split('/').next().unwrap_or_default());
        let is_beside_script = |(own, _): (&str, _)| own.starts_with(OWN_FOLDER) && may_be(own, file);
        let is_skills =
            one_of(top, OWN_FOLDERS) || skill.files.has_folder(top) || self.study.paths().any(is_beside_script);
        !file.is_empty()
            && !path::leaves_root(file)
            && (!file.starts_with('/') || file.starts_with("/tmp/") && self.study.source().contains(file))
            && !is_housekeeping(file)
            && (!is_skills || self.case.command.contains(file))
    }

    /// Leaves out the steps that were to write a path and did not.
    pub(super) fn drop_steps_for(&mut self, file: &str) {
        if self.case.outputs.iter().any(|made| made == file) {
            self.supplier.setup.retain(|step| !step.contains(path::file_name(file)) || step.contains("git init"));
        }
    }

    pub(super) fn file(&mut self, file: &str) {
        if file.ends_with(".git") {
            return self.supplier.repository(
                Some(path::parent(file))
                    .filter(|own| !own.is_empty() && !own.starts_with(['/', '.', '~']))
                    .unwrap_or("."),
            );
        } else if self.is_output(file) {
            return self.made_by_stand_in(file);
        } else if !self.is_ours_to_make(file) {
            return;
        }
        let (study, slot) = (self.study.clone(), self.slot_of(file));
        let (names, marks) = (slot.names(), slot.marks);
        let slot = Slot { name: names, marks, ..Slot::default() };
        let is_it =
            |source: &Source| slot.is_source(source) || matches!(source, Source::File(own) if may_be(own, file));
        let is_read = study.paths().any(|(_, own)| is_it(&own.source) && matches!(own.access, Access::Read(_)));
        let name = path::file_name(file);
        if !is_read && !name.trim_start_matches('.').contains('.') && samples::well_known(name).is_none() {
            return self.entries(file, None);
        }
        if let Some(content) = self.supplier.content(file, &slot.name, is_it) {
            self.drop_steps_for(file);
            self.supplier.note(content.inputs.max(Inputs::MadeUp), format!("{file}: {}", content.origin));
            self.put(file, content.bytes);
        }
    }

    /// Whether the command itself is to write a path. The script looks for it so as not to overwrite it, unless it then
    /// refuses for want of that folder.
    fn is_output(&self, file: &str) -> bool {
        let is_of_a_step = self.supplier.setup.iter().any(|step| step.contains(path::file_name(file)))
            || !self.case.command.contains(file) && !self.supplier.setup.is_empty();
        self.case.outputs.iter().any(|made| made == file || path::is_below(file, made))
            && !is_of_a_step
            && !(self.said.contains(file) && self.case.stand_ins.is_empty() && path::extension(file).is_empty())
    }

    pub(super) fn output_folder(&mut self, folder: &str) {
        let line = format!("mkdir -p {}", quote(folder));
        if !self.supplier.setup.contains(&line) {
            self.supplier.note(Inputs::Sampled, format!("{folder}: an empty folder for its output"));
            self.supplier.setup.push(line);
        }
    }

    /// A case's own files lie in the skill's copy or at home, so a step moves one to any other place.
    fn put(&mut self, file: &str, content: Vec<u8>) {
        let Some(inside) = file.strip_prefix('/') else { return self.supplier.put(file, content) };
        let line = format!("mkdir -p {} && cp ~/{} {}", quote(path::parent(file)), quote(inside), quote(file));
        if !self.supplier.setup.contains(&line) {
            self.supplier.put(&format!("~/{inside}"), content);
            self.supplier.setup.insert(0, line);
        }
    }

    pub(super) fn entries(&mut self, folder: &str, glob: Option<&str>) {
        let folder = if folder == "." { "" } else { folder };
        let study = self.study.clone();
        // The code may tell what it looks for where the run did not.
        let in_code = study.paths().find_map(|(own, _)| {
            let name = path::file_name(own);
            (name.starts_with('*') && name.contains('.') && may_be(path::parent(own), folder)).then_some(name)
        });
        match glob.filter(|glob| glob.contains('.')).or(in_code) {
            Some(glob) => self.file(&path::join(folder, &matching(glob))),
            None if !self.is_ours_to_make(folder) || folder.starts_with('/') || self.is_output(folder) => {}
            None => {
                let slot = self.slot_of(folder);
                let slot = Slot { name: slot.names(), marks: slot.marks, ..Slot::default() };
                self.drop_steps_for(folder);
                self.supplier.folder(folder, &slot);
            }
        }
    }
}
