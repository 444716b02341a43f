//! What this machine keeps from every case, so that no failure proves anything.

use std::io::ErrorKind;

use super::{CaseRunner, SandboxRuns};
use crate::blame::Judgement;
use crate::model::{Blame, Cause, Reason};
use crate::parse::pattern;
use crate::skill::Kind;

impl CaseRunner<'_> {
    pub(super) fn withheld_by_the_machine(&self, made: &SandboxRuns) -> Option<Judgement> {
        let (files, dir) = (&self.skill.files, &self.skill.found.dir);
        let is_denied =
            |path| std::fs::File::open(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
        let mut closed =
            files.iter().filter(|file| file.kind == Kind::File && is_denied(file.on_disk(dir))).map(|file| &file.path);
        let ran_out = made.runs.iter().any(|run| pattern!("(?i)too many open files|EMFILE").is_match(&run.text));
        let (cause, reason) = match files.closed.first().or_else(|| closed.next()) {
            Some(path) => (Cause::HiddenPath, Reason::MayNotRead { path: path.clone() }),
            None if ran_out && !crate::process::allow_open_files() => (Cause::Resources, Reason::FewOpenFiles),
            None => return None,
        };
        Some(Judgement::new(Blame::Environment, cause, reason))
    }
}
