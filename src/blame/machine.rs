//! Evidence that this machine, and not the skill, is what is lacking.

use super::crash::Nature;
use super::{Control, Effect, Observations, Step, decided};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Burden, Cause, Ending, Lack, Reason};
use crate::parse::pattern;
use crate::parse::text::has_word;
use crate::wording::Remark;

impl Observations<'_> {
    fn environment(&self, cause: Cause, reason: Reason) -> Option<Step> {
        self.judged(Blame::Environment, cause, reason)
    }

    pub(super) fn past_limit(&self) -> Option<Step> {
        let shortfall = self.failure.shortfall.clone();
        let evidence = crate::model::Evidence { failure: Some(shortfall.into()), ..Reason::Failure.into() };
        (self.failure.run.ending == Ending::Limit)
            .then(|| Step::Decided(super::Judgement::new(Blame::Environment, Cause::Resources, evidence)))
    }

    pub(super) fn weaker_sandbox(&self) -> Option<Step> {
        self.environment(Cause::Sandbox, self.failure.withheld?.clone())
    }

    pub(super) fn blocked_network(&self) -> Option<Step> {
        let run = self.failure.run;
        let unanswered = run.requests.iter().filter(|request| request.status.is_none()).map(|request| &request.url);
        let hosts: Vec<_> = run.blocked_hosts.iter().chain(unanswered).cloned().collect();
        // Dividing by zero, or a script that ends well with the wrong output after a ping, may have nothing to do with it.
        let unrelated = self.crash.as_ref().is_some_and(|crash| crash.kind == "ZeroDivisionError");
        let blame = if unrelated { Blame::Undetermined } else { Blame::Environment };
        (!hosts.is_empty()).then(|| self.judged(blame, Cause::Network, Reason::Blocked { hosts }))?
    }

    pub(super) fn stopped(&self) -> Option<Step> {
        let run = self.failure.run;
        let undetermined = |cause, reason| self.judged(Blame::Undetermined, cause, reason);
        match (run.ending, self.setting.policy.burden) {
            // A script that polls a mock waits for an answer that we cannot give.
            (Ending::Waiting, _) if !run.requests.is_empty() => undetermined(Cause::Timeout, Reason::Failure),
            (Ending::Waiting, _) => decided(Blame::Undetermined, Cause::Server, Reason::Server),
            (Ending::Timeout, Burden::Promised | Burden::Survives) => match self.effect(Control::Alone) {
                Err(ask) => ask,
                Ok(Effect::Passed) => Some(Step::Excused(Remark::TimedOutBesideOthers)),
                Ok(Effect::FailedAlike) if self.failure.unset.is_empty() => {
                    self.judged(Blame::Skill, Cause::Timeout, Reason::TimesOutAlone)
                }
                Ok(Effect::FailedAlike) => None,
                Ok(_) => undetermined(Cause::Timeout, Reason::TimesOutOnlyBesideOthers),
            },
            (Ending::Timeout, _) => undetermined(Cause::Timeout, Reason::Failure),
            (Ending::Flood, Burden::Promised) => self.judged(Blame::Skill, Cause::Resources, Reason::Failure),
            (Ending::Flood, _) => undetermined(Cause::Resources, Reason::Failure),
            (Ending::Signal, _) if run.signal == Some(libc::SIGKILL) => {
                decided(Blame::Undetermined, Cause::Resources, Reason::Killed)
            }
            _ => None,
        }
    }

    pub(super) fn unset_variable(&self) -> Option<Step> {
        let (unset, skill) = (self.failure.unset, self.setting.skill);
        if unset.is_empty() {
            return None;
        }
        let said = self.uncaught().map_or(self.failure.text, |crash| &crash.summary);
        let named: Vec<_> = unset.iter().filter(|name| has_word(said, name)).cloned().collect();
        let declared: Vec<_> =
            unset.iter().filter(|name| skill.declarations().declares_variable(name)).cloned().collect();
        let lacks = |names: &[String]| self.environment(Cause::Variable, Reason::Variables { names: names.into() });
        let is_help = self.only_starts() && said.to_lowercase().contains("usage");
        let ended_well = self.failure.run.exit_code == Some(0);
        match self.effect(Control::DummyVariables(unset.to_vec())) {
            _ if is_help => None,
            _ if !named.is_empty() && !self.is_promised() => lacks(&named),
            Err(ask) => ask,
            // It may only remark on a key that it can do without.
            Ok(Effect::FailedAlike) if ended_well && declared.is_empty() => None,
            Ok(_) if !named.is_empty() => lacks(&named),
            Ok(Effect::Passed) => lacks(unset),
            Ok(Effect::FailedDifferently) if !declared.is_empty() => lacks(&declared),
            // A script may refuse a dummy value in the very words that it has for none.
            Ok(_) if self.is_promised() && !declared.is_empty() && !ended_well && self.is_refusal() => lacks(&declared),
            Ok(_) => None,
        }
    }

    /// Whatever the script says of it, and in whatever language.
    pub(super) fn missing_program(&self) -> Option<Step> {
        let lacks = |names: Vec<String>| self.environment(Cause::Program, Reason::Programs { names });
        let stops_it = |name: &&String| {
            self.failure.run.exit_code == Some(127)
                || self.crash.as_ref().is_some_and(|crash| crash.while_spawning)
                || self.failure.run.exit_code != Some(0) && self.is_refusal() && has_word(self.failure.text, name)
        };
        let mut seen: Vec<_> = self.failure.notes.missing_programs().filter(stops_it).cloned().collect();
        seen.dedup();
        if !seen.is_empty() {
            return lacks(seen);
        }
        let missing = Some(self.failure.missing_programs).filter(|missing| !missing.is_empty())?;
        match self.effect(Control::StandIns(missing.to_vec())) {
            Err(ask) => ask,
            Ok(Effect::Passed | Effect::FailedDifferently) => lacks(missing.into()),
            Ok(_) => None,
        }
    }

    /// A case starts with an empty home folder, where a user would have set the skill up.
    pub(super) fn users_settings(&self) -> Option<Step> {
        if self.only_starts() && self.refuses_help() {
            return None;
        }
        let (notes, text) = (self.failure.notes, self.failure.text);
        let looked_in_home =
            notes.lacks.iter().any(|lack| matches!(lack, Lack::File { path } if path.starts_with("~/.")));
        let may_have_looked = (!notes.sees_errors || notes.has_shell)
            && pattern!(r#"Path\.home\(\)|homedir\(\)|\$\{?HOME\}?/|['" =]~/"#).is_match(&self.setting.script?.source);
        let asks_for_them = match self.uncaught().filter(|crash| !crash.deliberate) {
            Some(crash) => crash.summary.contains("'/home/") || looked_in_home && crash.nature != Nature::Other,
            None => pattern!(r"(?i)config|set ?up|log ?in|/home/|~/|配置|登录").is_match(text),
        };
        let writes_there = self.uncaught().and_then(|crash| crash.site.as_ref());
        let writes_there = writes_there.is_some_and(|site| pattern!(r#"['"][wa]b?['"]|write_"#).is_match(&site.source));
        ((looked_in_home || may_have_looked) && asks_for_them && !writes_there && self.failure.run.exit_code != Some(0))
            .then(|| self.judged(Blame::Undetermined, Cause::HiddenPath, Reason::UsersSettings))?
    }

    /// Whether the script chose to stop, as opposed to falling over.
    fn is_refusal(&self) -> bool {
        self.sees(Symptom::Usage).is_none()
            && self.uncaught().is_none_or(|crash| crash.nature == Nature::Other && crash.deliberate)
    }

    pub(super) fn lacking_machine(&self) -> Option<Step> {
        let lacks = |cause, said| decided(Blame::Environment, cause, Reason::MachineLacks { said });
        if self.crash.as_ref().is_some_and(|crash| crash.nature != Nature::Other) {
            return None;
        } else if let Some(crash) = self.crash.as_ref().filter(|crash| crash.while_spawning) {
            // The same error tells of a folder that the program was to start in.
            let is_named = |folder: &String| crash.summary.contains(&format!("{folder}'")) && !folder.is_empty();
            let lacks_folder = self.failure.notes.listed.iter().any(is_named);
            return lacks(Cause::Program, crash.error().to_string()).filter(|_| !lacks_folder);
        } else if let Some(path) = self.failure.hidden_path {
            return self.environment(Cause::HiddenPath, Reason::HiddenPath { path: path.into() });
        }
        // A package may look at the machine in ways that no observer sees.
        if self.failure.notes.rule_out_the_machine() && self.failure.installed.is_empty() && self.is_promised() {
            return None;
        }
        let is_usage_text = self.only_starts() && self.failure.text.to_lowercase().contains("usage:");
        let firm = [
            (Symptom::SystemPart, Cause::Program),
            (Symptom::ReadOnly, Cause::HiddenPath),
            (Symptom::Resources, Cause::Resources),
        ];
        let worded = [(Symptom::Device, Cause::Device), (Symptom::Absent, Cause::Program)];
        // The author of a declared case has answered for its keys and its input.
        let for_derived = [(Symptom::Credential, Cause::Variable), (Symptom::Interactive, Cause::Interactive)];
        let ended_well = self.failure.run.exit_code == Some(0) && self.is_promised();
        let symptoms = firm.into_iter().chain(worded.into_iter().filter(|_| !is_usage_text && !ended_well));
        let mut symptoms = symptoms.chain(for_derived.into_iter().filter(|_| !self.is_promised() && !is_usage_text));
        let (seen, cause) = symptoms.find_map(|(symptom, cause)| Some((self.sees(symptom)?, cause)))?;
        lacks(cause, seen.line)
    }
}
