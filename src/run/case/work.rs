//! What a case that passed shows, with the control run that tells whether a made-up input mattered.

use super::run::CapturedRun;
use super::{CaseRunner, Manner, SandboxRuns};
use crate::blame::Judgement;
use crate::blame::work::{Pass, Showing, steady};
use crate::cases::Case;
use crate::model::{Burden, ControlChange, Work};
use crate::parse::path;
use crate::run::environment::Conditions;

/// The same format with nothing in it.
fn hollow(name: &str, content: &[u8]) -> Vec<u8> {
    match (path::extension(name), content.trim_ascii().first()) {
        ("csv" | "tsv", _) => content.split_inclusive(|byte| *byte == b'\n').take(1).flatten().copied().collect(),
        ("jsonl", _) => Vec::new(),
        ("yaml" | "yml", _) | (_, Some(b'{')) => b"{}".into(),
        (_, Some(b'[')) => b"[]".into(),
        _ => Vec::new(),
    }
}

/// The case with hollow files, replies and stdin, and empty folders; `None` where it has none of those.
fn hollowed(case: &Case) -> Option<Case> {
    let mut empty = Case { stdin: hollow("", &case.stdin), ..case.clone() };
    for (file, content) in empty.files.iter_mut().filter(|(file, _)| !file.ends_with('/')) {
        let is_named = file.starts_with("~/") || !file.contains('/') || case.command.contains(file.as_str());
        *content = if is_named { hollow(file, content) } else { Vec::new() };
        if !is_named {
            *file = format!("{}/", path::parent(file));
        }
    }
    let replies = empty.mocks.iter_mut().map(|mock| &mut mock.body);
    let mut differs = empty.stdin != case.stdin || empty.files != case.files;
    for reply in replies.chain(empty.stand_ins.iter_mut().map(|stand_in| &mut stand_in.stdout)) {
        let hollow = String::from_utf8_lossy(&hollow("", reply.as_bytes())).into_owned();
        differs |= std::mem::replace(reply, hollow) != *reply;
    }
    differs.then_some(empty)
}

fn only_copied(case: &Case, run: &CapturedRun) -> bool {
    let [(name, written)] = &run.files[..] else { return false };
    let is_same = |(given, content): &(String, Vec<u8>)| {
        path::file_name(given) != path::file_name(name) && content.trim_ascii() == written.trim_ascii()
    };
    case.outputs.contains(name) && case.files.iter().any(is_same)
}

fn all_output(made: &SandboxRuns) -> Vec<String> {
    let run: &CapturedRun = &made.runs[0];
    let pieces = [&run.stdout, &run.stderr].into_iter().chain(run.files.iter().map(|(_, content)| content));
    pieces.map(|piece| steady(&made.setup.plain(&String::from_utf8_lossy(piece)))).collect()
}

impl CaseRunner<'_> {
    /// `None` where the question does not arise, or an earlier case of the script has answered it.
    pub(super) async fn work_shown(
        &mut self,
        made: &SandboxRuns,
        conditions: &Conditions,
    ) -> Result<Option<Work>, Judgement> {
        let (case, run) = (self.case.clone(), &made.runs[0]);
        match case.origin.policy().burden {
            Burden::Promised | Burden::Works => {}
            Burden::Tested => return Ok(Some(Work::Done)),
            Burden::Starts | Burden::Hosted | Burden::Survives | Burden::Answers => return Ok(None),
        }
        let given = case.files.iter().map(|(file, _)| file.as_str()).filter(|file| !file.ends_with('/'));
        let pass = Pass {
            skill: self.skill,
            run: &run.run,
            notes: &run.notes,
            text: &format!("{}\n{}", String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr)),
            wrote: run.wrote(),
            expects_refusal: case.expect.exit != 0,
            inputs: case.inputs,
            given: &given.collect::<Vec<_>>(),
            had_stdin: !case.stdin.is_empty(),
            is_declared: case.origin.policy().is_promised(),
            only_copied: only_copied(&case, run),
        };
        let hollow_case = match (pass.showing(), hollowed(&case)) {
            (Showing::Plain(work), _) => return Ok(Some(work)),
            (Showing::IfInputMatters, None) => return Ok(Some(Work::Done)),
            (Showing::IfInputMatters, Some(_)) if self.history.has_worked => return Ok(None),
            (Showing::IfInputMatters, Some(hollow_case)) => hollow_case,
        };
        let control = self.run_in_sandbox(&hollow_case, conditions, 1, Manner::Unobserved).await?;
        self.record_control(ControlChange::HollowInput, &control)?;
        Ok(Some(if all_output(&control) == all_output(made) { Work::SameWhenHollow } else { Work::Done }))
    }
}
