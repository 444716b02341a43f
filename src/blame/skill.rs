//! Evidence against the skill or its case.

use super::crash::Nature;
use super::{Control, Effect, Inputs, Observations, Step, decided};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Burden, Cause, Reason};
use crate::parse::interface::Style;
use crate::parse::pattern;
use crate::parse::text::has_word;
use crate::skill::Role;

impl Observations<'_> {
    pub(super) fn missing_script(&self) -> Option<Step> {
        let seen = self.sees(Symptom::Script).filter(|_| self.is_promised() && self.failure.hidden_path.is_none())?;
        let file = std::path::Path::new(&seen.subject);
        let file = file.strip_prefix(self.failure.folder).unwrap_or(file).to_str()?;
        // An install that was not made in full may have been meant to build it.
        let is_absent = !file.starts_with('/') && self.setting.skill.files.get(file).is_none() && !self.is_in_doubt();
        is_absent.then(|| decided(Blame::Skill, Cause::MissingScript, Reason::MissingScript { file: file.into() }))?
    }

    /// Whether it ran with other packages or another interpreter than the author's.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.failure.refusal.is_some_and(|(cause, _)| cause != Cause::Requirements)
    }

    /// Whether a crash is in the code under test. A test's own lines are the test's business.
    pub(super) fn is_in_tested_code(&self) -> bool {
        let site = self.crash.as_ref().and_then(|crash| crash.site.as_ref());
        site.and_then(|site| self.setting.skill.script(&site.file)).is_some_and(|script| script.role != Role::Test)
    }

    pub(super) fn bug(&self) -> Option<Step> {
        let is_test = self.setting.policy.burden == Burden::Tested;
        let is_bug = match &self.crash {
            Some(crash) => crash.nature == Nature::Bug && (!is_test || self.is_in_tested_code()),
            // The shell's own complaint, or a caught error where nothing was observed.
            None => !is_test && self.shell_bug().or(self.unobserved_bug()).is_some(),
        };
        let script = self.setting.script;
        let is_read_too = script.is_some_and(|it| !it.facts.undefined.is_empty() || it.facts.syntax_error.is_some());
        if !is_bug || self.failure.refusal.is_some() && !is_read_too {
            return None;
        }
        if self.crash.as_ref().is_some_and(|crash| crash.is_of_standard_library)
            && let Err(ask) = self.effect(Control::NewestPython)
        {
            return ask;
        }
        self.judged(Blame::Skill, Cause::Crash, Reason::Failure)
    }

    /// In arithmetic, bash takes a word of the input for a variable's name.
    fn shell_bug(&self) -> Option<crate::config::symptoms::Sighting> {
        let unbound = pattern!(r"line \d+: (\w+): unbound variable").captures(self.failure.text);
        let is_in_code = |name: &str| self.setting.skill.scripts.iter().any(|script| has_word(&script.source, name));
        self.sees(Symptom::ShellBug).filter(|_| unbound.is_none_or(|found| is_in_code(&found[1])))
    }

    fn unobserved_bug(&self) -> Option<crate::config::symptoms::Sighting> {
        let is_traced = self.failure.notes.sees_errors || self.setting.script?.ecosystem().is_none();
        self.sees(Symptom::Bug).filter(|_| !is_traced)
    }

    /// What the script's own parser said of the command. Another program's complaint may be all that it prints.
    fn rejection(&self) -> Option<String> {
        let notes = self.failure.notes;
        let is_watched = self.setting.script.is_some_and(|script| script.facts.interface.style == Style::Argparse);
        let was_refused = notes.rejection.is_some() || !notes.accepted.unwrap_or(notes.sees_errors && is_watched);
        self.sees(Symptom::Usage).filter(|_| was_refused).map(|seen| seen.line)
    }

    pub(super) fn rejected_command(&self) -> Option<Step> {
        let (setting, script) = (self.setting, self.setting.script?);
        if setting.policy.burden != Burden::Works || setting.policy.explores || self.crash.is_some() {
            return None;
        }
        if script.facts.interface.takes_no_arguments() && setting.misfits && self.failure.run.exit_code == Some(0) {
            let reason = Reason::ReadsNoArguments { script: script.path.clone(), does_something: script.facts.acts };
            return decided(Blame::Skill, Cause::DoesNothing, reason);
        }
        let said = self.rejection()?;
        let by_library = script.facts.interface.has_parser()
            && pattern!(r"unrecognized arguments|invalid choice|No such (option|command)").is_match(&said);
        let is_proof = setting.misfits || by_library && setting.is_documented && setting.inputs != Inputs::MadeUp;
        is_proof.then(|| decided(Blame::Skill, Cause::RejectedCommand, Reason::RejectsCommand { said }))?
    }

    pub(super) fn stale_case(&self) -> Option<Step> {
        let setting = self.setting;
        if !self.is_promised() || self.uncaught().is_some() {
            return None;
        } else if let Some(flaw) = setting.breaks_input_schema {
            return decided(Blame::Case, Cause::Input, Reason::BreaksInputSchema { flaw: flaw.into() });
        } else if !setting.documents_agree
            || setting.is_documented
            || self.failure.run.exit_code.is_none_or(|code| code == 0)
        {
            return None;
        }
        let drift = |said: String| decided(Blame::Case, Cause::Input, Reason::StaleCase { said });
        if let Some(said) = self.rejection() {
            return drift(said);
        }
        // Words of refusal alone could come from a script that refuses everything.
        let seen = Symptom::Refusal.find(self.failure.text);
        let input = format!("{} {}", self.failure.run.command, String::from_utf8_lossy(setting.stdin));
        let mut values = input
            .split(|c: char| c.is_whitespace() || "'\"{}".contains(c))
            .skip(2)
            .filter(|value| value.len() > 2 && !value.contains('/'));
        match setting.has_documented_example.then(|| self.effect(Control::Documented)) {
            Some(Err(ask)) if seen.is_some() => ask,
            Some(Ok(Effect::Passed)) => drift(seen?.line),
            Some(Ok(Effect::FailedAlike)) => None,
            _ => drift(seen.filter(|seen| values.any(|value| seen.line.contains(value)))?.line),
        }
    }
}
