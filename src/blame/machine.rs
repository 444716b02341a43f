//! Evidence that this machine, and not the skill, is what is lacking.

use super::crash::Nature;
use super::{Control, Effect, Observations, Step, decided};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Cause, Ending, Origin};
use crate::parse::pattern;
use crate::parse::text::has_word;

fn environment(cause: Cause, evidence: String) -> Option<Step> {
    decided(Blame::Environment, cause, evidence)
}

impl Observations<'_> {
    pub(super) fn past_limit(&self) -> Option<Step> {
        (self.failure.run.ending == Ending::Limit)
            .then(|| environment(Cause::Resources, self.failure.shortfall.into()))?
    }

    pub(super) fn weaker_sandbox(&self) -> Option<Step> {
        environment(Cause::Sandbox, format!("not checked: {}; {}", self.failure.withheld?, self.gist()))
    }

    pub(super) fn blocked_network(&self) -> Option<Step> {
        let run = self.failure.run;
        let unanswered =
            run.requests.iter().filter(|request| request.status.is_none()).map(|request| request.url.clone());
        let blocked: Vec<_> = run.blocked_hosts.iter().cloned().chain(unanswered).collect();
        if blocked.is_empty() {
            return None;
        }
        // Dividing by zero, or a script that ends well with the wrong output after a ping, may have nothing to do with it.
        let unrelated = self.crash.as_ref().is_some_and(|crash| crash.kind == "ZeroDivisionError");
        let evidence = format!("the sandbox blocked a connection to {}; {}", blocked.join(", "), self.gist());
        decided(if unrelated { Blame::Undetermined } else { Blame::Environment }, Cause::Network, evidence)
    }

    pub(super) fn stopped(&self) -> Option<Step> {
        let shortfall = self.failure.shortfall;
        match (self.failure.run.ending, self.setting.origin) {
            (Ending::Waiting, _) => decided(
                Blame::Undetermined,
                Cause::Server,
                "it is a server, and was stopped while it waited for clients",
            ),
            (Ending::Timeout, Origin::Declared | Origin::Boundary) => match self.effect(Control::Alone) {
                Err(ask) => ask,
                Ok(Effect::Passed(_)) => {
                    Some(Step::Excused("it timed out beside other cases, and passed alone".into()))
                }
                Ok(Effect::FailedAlike) if self.failure.unset.is_empty() => {
                    decided(Blame::Skill, Cause::Timeout, format!("{shortfall}, also when run alone"))
                }
                Ok(Effect::FailedAlike) => None,
                Ok(_) => decided(Blame::Undetermined, Cause::Timeout, format!("{shortfall}, but not when run alone")),
            },
            (Ending::Timeout, _) => decided(Blame::Undetermined, Cause::Timeout, shortfall),
            (Ending::Flood, Origin::Declared) => decided(Blame::Skill, Cause::Resources, shortfall),
            (Ending::Flood, _) => decided(Blame::Undetermined, Cause::Resources, shortfall),
            (Ending::Signal, _) if self.failure.run.signal == Some(libc::SIGKILL) => decided(
                Blame::Undetermined,
                Cause::Resources,
                "it was killed, as happens when the machine runs out of memory",
            ),
            _ => None,
        }
    }

    pub(super) fn unset_variable(&self) -> Option<Step> {
        let (unset, skill) = (self.failure.unset, self.setting.skill);
        if unset.is_empty() {
            return None;
        }
        let said = self.crash.as_ref().map_or(self.failure.text, |crash| &crash.summary);
        let named: Vec<_> = unset.iter().filter(|name| has_word(said, name)).cloned().collect();
        let declared: Vec<_> =
            unset.iter().filter(|name| skill.declarations().declares_variable(name)).cloned().collect();
        let lacks = |names: &[String]| {
            environment(
                Cause::Variable,
                format!("it needs {}, which the case did not have; {}", names.join(", "), self.gist()),
            )
        };
        let is_help = self.setting.origin == Origin::Startup && said.to_lowercase().contains("usage");
        match self.effect(Control::DummyVariables(unset.to_vec())) {
            _ if is_help => None,
            _ if !named.is_empty() && !self.is_declared() => lacks(&named),
            Err(ask) => ask,
            // It may only remark on a key that it can do without.
            Ok(Effect::FailedAlike) if self.failure.run.exit_code == Some(0) && declared.is_empty() => None,
            Ok(_) if !named.is_empty() => lacks(&named),
            Ok(Effect::Passed(_)) => lacks(unset),
            Ok(Effect::FailedDifferently) if !declared.is_empty() => lacks(&declared),
            // A script may refuse a dummy value in the very words that it has for none.
            Ok(_)
                if self.is_declared()
                    && !declared.is_empty()
                    && self.failure.run.exit_code != Some(0)
                    && self.is_refusal() =>
            {
                lacks(&declared)
            }
            Ok(_) => None,
        }
    }

    /// Whatever the script says of it, and in whatever language.
    pub(super) fn missing_program(&self) -> Option<Step> {
        let missing = Some(self.failure.missing_programs).filter(|missing| !missing.is_empty())?;
        match self.effect(Control::StandIns(missing.to_vec())) {
            Err(ask) => ask,
            Ok(Effect::Passed(_) | Effect::FailedDifferently) => environment(
                Cause::Program,
                format!("it needs {}, which this machine lacks; {}", missing.join(" or "), self.gist()),
            ),
            Ok(_) => None,
        }
    }

    /// A case starts with an empty home folder, where a user would have set the skill up.
    pub(super) fn users_settings(&self) -> Option<Step> {
        let reads_home =
            pattern!(r#"Path\.home\(\)|homedir\(\)|\$\{?HOME\}?/|['" =]~/"#).is_match(&self.setting.script?.source);
        let asks_for_them = self.crash.as_ref().map_or_else(
            || pattern!(r"(?i)config|set ?up|log ?in|配置|登录").is_match(self.failure.text),
            |crash| {
                crash.kind == "FileNotFoundError"
                    && crash.summary.contains("'/home/")
                    && crash.summary.contains("/.")
                    && !pattern!(r#"['"][wa]b?['"]|write_"#)
                        .is_match(crash.site.as_ref().map_or("", |site| &site.source))
            },
        );
        let evidence =
            format!("it may need settings in the user's home folder, and a case starts with none; {}", self.gist());
        (reads_home && asks_for_them && self.failure.run.exit_code != Some(0))
            .then(|| decided(Blame::Undetermined, Cause::HiddenPath, evidence))?
    }

    /// Whether the script chose to stop, as opposed to falling over.
    fn is_refusal(&self) -> bool {
        self.sees(Symptom::Usage).is_none()
            && self.crash.as_ref().is_none_or(|crash| crash.nature == Nature::Other && crash.deliberate)
    }

    pub(super) fn lacking_machine(&self) -> Option<Step> {
        if self.crash.as_ref().is_some_and(|crash| crash.nature != Nature::Other) {
            return None;
        } else if self.crash.as_ref().is_some_and(|crash| crash.while_spawning) {
            return environment(Cause::Program, format!("a program that it starts is not there: {}", self.gist()));
        } else if let Some(path) = self.failure.hidden_path {
            return environment(Cause::HiddenPath, format!("the sandbox hid {path}; {}", self.gist()));
        }
        let is_usage_text =
            self.setting.origin == Origin::Startup && self.failure.text.to_lowercase().contains("usage:");
        let firm = [
            (Symptom::Program, Cause::Program),
            (Symptom::ReadOnly, Cause::HiddenPath),
            (Symptom::Resources, Cause::Resources),
        ];
        let worded = [(Symptom::Device, Cause::Device), (Symptom::Absent, Cause::Program)];
        // The author of a declared case has answered for its keys and its input.
        let for_derived = [(Symptom::Credential, Cause::Variable), (Symptom::Interactive, Cause::Interactive)];
        let ended_well = self.failure.run.exit_code == Some(0) && self.is_declared();
        let symptoms = firm.into_iter().chain(worded.into_iter().filter(|_| !is_usage_text && !ended_well));
        let mut symptoms = symptoms.chain(for_derived.into_iter().filter(|_| !self.is_declared() && !is_usage_text));
        let (seen, cause) = symptoms.find_map(|(symptom, cause)| Some((self.sees(symptom)?, cause)))?;
        environment(cause, seen.line)
    }
}
