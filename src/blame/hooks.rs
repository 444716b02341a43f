//! Hooks and MCP servers, whose command and input are the host's.

use super::crash::Nature;
use super::notes::Notes;
use super::{Control, Effect, Inputs, Observations, Step};
use crate::config::plugins;
use crate::model::{Blame, Burden, Cause, Input, Lack, Reason, Shortfall};
use crate::parse::pattern;

/// The exit code with which a hook refuses.
const BLOCKS: i32 = 2;

/// Whether a hook refused its event. Interpreters, shells and tools exit with the same code when they fail.
pub fn blocks_on_purpose(exit_code: Option<i32>, notes: &Notes, text: &str) -> bool {
    let complaint = pattern!(
        r"(?m)^(?:[^\n:]*sh|/[^\n:]+): (?:line )?\d+: |^\S+: can't open file|^usage: |^(?:ba|da)?sh: |^(?:jq|grep|sed|awk|ls|uv): |^Traceback |^error: Failed to spawn"
    );
    exit_code == Some(BLOCKS)
        && !complaint.is_match(text)
        && notes.rejection.is_none()
        && notes
            .errors
            .iter()
            .all(|raised| !raised.is_uncaught && (raised.message.len() < 3 || !text.contains(&raised.message)))
        && !notes
            .lacks
            .iter()
            .any(|lack| matches!(lack, Lack::Program { name } | Lack::Variable { name } if text.contains(name)))
}

/// What the host finds wrong with the answer of a hook that ended well.
pub fn flaw_in_answer(stdout: &[u8]) -> Option<Shortfall> {
    let answer: serde_json::Value = serde_json::from_slice(stdout).ok()?;
    answer["hookSpecificOutput"].as_object()?.get("hookEventName").is_none().then_some(Shortfall::NoEventName)
}

impl Observations<'_> {
    /// What the way in which the host starts a command does to it.
    pub(super) fn as_hosted(&self) -> Option<Step> {
        let has_failed = self.failure.run.exit_code.is_some_and(|code| code != 0);
        if self.setting.policy.burden != Burden::Hosted {
            return None;
        } else if *self.failure.shortfall == Shortfall::NoEventName {
            return self.judged(Blame::Skill, Cause::Expectation, Reason::Failure);
        } else if self.setting.misfits && has_failed && self.crash.as_ref().is_none_or(|crash| crash.site.is_none()) {
            return self.judged(Blame::Skill, Cause::MissingScript, Reason::Failure);
        }
        match has_failed.then(|| self.effect(Control::PlainPath))? {
            Err(ask) => ask,
            Ok(Effect::Passed) => self.judged(Blame::Skill, Cause::Crash, Reason::SpaceInPath),
            // Something else may stop it next, but the shell has named the path as far as its space.
            Ok(Effect::FailedDifferently) if self.names_half_the_path() => {
                self.judged(Blame::Skill, Cause::Crash, Reason::SpaceInPath)
            }
            Ok(_) => None,
        }
    }

    fn names_half_the_path(&self) -> bool {
        let folder = self.failure.folder.to_string_lossy();
        let half = folder.rsplit_once(' ').map(|(start, _)| start);
        half.is_some_and(|half| self.failure.text.split(half).skip(1).any(|rest| rest.starts_with([':', '\''])))
    }

    /// Whether it fell over on what the host always gives it.
    pub(super) fn fails_on_its_event(&self) -> bool {
        let (notes, inputs) = (self.failure.notes, self.setting.inputs);
        let said = self.uncaught().map_or(self.failure.text, |crash| &crash.summary);
        let wanted = pattern!(r"KeyError: '(\w+)'|(\w+): (?:unbound variable|parameter not set)").captures(said);
        if wanted
            .and_then(|found| found.get(1).or(found.get(2)))
            .is_some_and(|name| plugins::hooks().never_sets(name.as_str()))
        {
            return true;
        }
        let Some(crash) = self.uncaught().filter(|crash| crash.nature == Nature::DependsOnInput) else { return false };
        match &crash.lack {
            Some(Lack::Key { input: Input::Stdin, place, .. }) if place.is_empty() => inputs != Inputs::MadeUp,
            Some(Lack::Key { input: Input::Stdin, .. } | Lack::Type { input: Input::Stdin, .. }) => {
                inputs == Inputs::AsWritten
            }
            _ => {
                let is_of_plugin = |file: &String| self.setting.skill.files.get(file).is_some();
                let is_of_event = |lack: &Lack| matches!(lack, Lack::Key { input: Input::Stdin, .. });
                inputs == Inputs::AsWritten
                    && notes.read.iter().all(is_of_plugin)
                    && notes.lacks.iter().all(is_of_event)
                    && notes.programs.is_empty()
            }
        }
    }
}
