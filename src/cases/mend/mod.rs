//! Gives a derived case what its last run was seen to lack.

mod content;
mod paths;
mod refusal;
mod services;

use std::rc::Rc;

use super::inputs::Supplier;
use super::study::Study;
use super::{Case, launch};
use crate::model::{Input, Lack};
use crate::skill::Skill;

pub const DUMMY: &str = "skillpulse-dummy-value";
/// The most files that one round adds. A script may look for dozens, and need one.
const MAX_FILES: usize = 6;

struct Mender<'s> {
    study: Rc<Study<'s>>,
    /// Holds the case's files, steps and stdin while it is mended.
    supplier: Supplier<'s>,
    case: Case,
    /// The script's own last words, if it stopped by itself.
    said: &'s str,
}

/// The case with more to work on, or `None` where nothing more can be made up. The same arguments always give the same
/// case, so that `repro` can build it again from a report.
pub fn mended(skill: &Skill, case: &Case, lacks: &[Lack]) -> Option<Case> {
    let study = Rc::new(Study::new(skill, skill.script(case.script.as_ref()?)?));
    let said = lacks.iter().find_map(|lack| if let Lack::Refused { said, .. } = lack { Some(&**said) } else { None });
    // The surest remedies come first. The others are guesses, which could spoil a run that the first would mend.
    let rounds = [Mender::give_needed, Mender::give_looked_for, Mender::give_asked];
    rounds.into_iter().find_map(|round| {
        let supplier = Supplier::resume(&study, case);
        let mut mender = Mender { study: study.clone(), supplier, case: case.clone(), said: said.unwrap_or_default() };
        round(&mut mender, lacks);
        Some(mender.supplier.finish(mender.case)).filter(|mended| !is_same(mended, case))
    })
}

fn is_same(a: &Case, b: &Case) -> bool {
    let canned = |case: &Case| format!("{:?}{:?}", case.mocks, case.stand_ins);
    (&a.command, &a.files, &a.setup, &a.stdin, &a.dummies) == (&b.command, &b.files, &b.setup, &b.stdin, &b.dummies)
        && canned(a) == canned(b)
}

impl Mender<'_> {
    /// What the script cannot do without.
    fn give_needed(&mut self, lacks: &[Lack]) {
        for lack in lacks {
            match lack {
                Lack::Variable { name } => self.variable(name),
                Lack::Program { name } => self.program(name),
                Lack::Reply { url } => self.reply(url),
                Lack::Folder { path } => self.output_folder(path),
                Lack::Repository => self.supplier.repository("."),
                Lack::Content { input, format } => self.content(input, format.as_deref()),
                Lack::Key { input, place, key } => self.key(input, place, key),
                Lack::Type { input, place, wanted } => self.retype(input, place, *wanted),
                Lack::Choice { input, place, among } => self.choose(input, place, among),
                Lack::File { path } if self.is_named(path) => self.file(path),
                _ => {}
            }
        }
    }

    /// What it looked for, and may or may not need.
    fn give_looked_for(&mut self, lacks: &[Lack]) {
        let before = self.supplier.files.len();
        // The last that it looked for is the likeliest to have stopped it.
        for lack in lacks.iter().rev() {
            match lack {
                _ if self.supplier.files.len() >= before + MAX_FILES => {}
                Lack::File { path } => self.file(path),
                Lack::Entries { folder, pattern } => self.entries(folder, pattern.as_deref()),
                _ => {}
            }
        }
    }

    /// What its last words ask for.
    fn give_asked(&mut self, _: &[Lack]) {
        if !self.said.is_empty() {
            self.answer_refusal();
        }
    }

    /// Whether the command or the script's last words name a path.
    fn is_named(&self, path: &str) -> bool {
        let name = crate::parse::path::file_name(path.trim_end_matches('/'));
        name.len() > 2 && [self.said, &self.case.command].iter().any(|text| text.contains(name))
    }

    /// Changes the script's arguments, where the command is no more than those.
    fn edit_arguments(&mut self, edit: impl FnOnce(&mut Vec<String>)) {
        let Some(arguments) = &mut self.case.arguments else { return };
        let old = launch::with_arguments("", arguments);
        let start = if old.is_empty() {
            self.case.command.find(" > ").or(Some(self.case.command.len()))
        } else {
            self.case.command.rfind(&old)
        };
        if let Some(start) = start {
            edit(arguments);
            self.case.command.replace_range(start..start + old.len(), &launch::with_arguments("", arguments));
        }
    }

    /// The inputs that we gave, and so may change.
    fn given_inputs(&self) -> Vec<Input> {
        let files = self
            .supplier
            .files
            .iter()
            .map(|(path, _)| path)
            .filter(|path| self.case.command.contains(*path) || !path.contains('/') || path.starts_with('~'));
        let files = files.map(|path| Input::File { path: path.clone() });
        let replies = self.case.mocks.iter().map(|mock| Input::Reply { url: mock.url.clone() });
        let programs = self.case.stand_ins.iter().map(|own| Input::Program { name: own.program.clone() });
        files.chain((!self.supplier.stdin.is_empty()).then_some(Input::Stdin)).chain(replies).chain(programs).collect()
    }
}
