//! Evidence against the skill or its case, and the judgement where no evidence is left.

use super::crash::Nature;
use super::{Control, Effect, Inputs, Judgement, Observations, Step, decided};
use crate::config::symptoms::{Sighting, Symptom};
use crate::model::{Blame, Cause, Origin};
use crate::parse::interface::Style;
use crate::parse::pattern;
use crate::parse::text::has_word;
use crate::skill::Script;

impl Observations<'_> {
    pub(super) fn missing_script(&self) -> Option<Step> {
        let seen = self.sees(Symptom::Script).filter(|_| self.is_declared() && self.failure.hidden_path.is_none())?;
        let file = std::path::Path::new(&seen.subject);
        let file = file.strip_prefix(self.failure.folder).unwrap_or(file);
        file.is_relative()
            .then(|| decided(Blame::Skill, Cause::MissingScript, format!("`{}` is not in the skill", file.display())))?
    }

    pub(super) fn bug(&self) -> Option<Step> {
        let caught = || {
            self.sees(Symptom::Bug)
                .or_else(|| self.bad_call())
                .filter(|_| self.setting.origin != Origin::Tests)
                .map(|seen| seen.line)
        };
        let evidence = match &self.crash {
            Some(crash) => (crash.nature == Nature::Bug).then(|| crash.describe()),
            None => caught(),
        };
        // A name that an import should have given is no bug where that package could not be installed.
        let lacks_package =
            self.failure.refusal.is_some() && self.setting.needs.packages.len() > self.failure.installed.len();
        let statically_known = self
            .setting
            .script
            .is_some_and(|script| !script.facts.undefined.is_empty() || script.facts.syntax_error.is_some());
        decided(Blame::Skill, Cause::Crash, evidence.filter(|_| !lacks_package || statically_known)?)
    }

    /// A wrong call of the script's own code, where no input can have supplied the arguments.
    fn bad_call(&self) -> Option<Sighting> {
        let (seen, source) = (self.sees(Symptom::BadCall)?, &self.setting.script?.source);
        let is_own = ["class", "def"].iter().any(|word| has_word(source, &format!("{word} {}", seen.subject)));
        (is_own && !pattern!(r"[(,]\s*\*\*?[\w{(]").is_match(source)).then_some(seen)
    }

    pub(super) fn rejected_command(&self) -> Option<Step> {
        let (setting, script) = (self.setting, self.setting.script?);
        if setting.origin != Origin::Documented || self.crash.is_some() {
            return None;
        } else if script.facts.interface.takes_no_arguments()
            && setting.misfits
            && self.failure.run.exit_code == Some(0)
        {
            let effect = if script.facts.acts { "ignored them" } else { "did nothing" };
            return decided(
                Blame::Skill,
                Cause::DoesNothing,
                format!("{} reads no arguments, and {effect}", script.path),
            );
        }
        let seen = self.sees(Symptom::Usage)?;
        let by_library = script.facts.interface.has_parser()
            && pattern!(r"unrecognized arguments|invalid choice|No such (option|command)").is_match(&seen.line);
        let is_proof = setting.misfits || by_library && setting.is_documented && setting.inputs != Inputs::MadeUp;
        is_proof.then(|| {
            decided(Blame::Skill, Cause::RejectedCommand, format!("it rejects its documented command: {}", seen.line))
        })?
    }

    pub(super) fn stale_case(&self) -> Option<Step> {
        let setting = self.setting;
        if !self.is_declared() || self.crash.is_some() {
            return None;
        } else if let Some(reason) = setting.breaks_input_schema {
            return decided(Blame::Case, Cause::Input, format!("the case's stdin does not fit input_schema: {reason}"));
        } else if !setting.documents_agree
            || setting.is_documented
            || self.failure.run.exit_code.is_none_or(|code| code == 0)
        {
            return None;
        }
        let drift = |line: &str| {
            decided(
                Blame::Case,
                Cause::Input,
                format!("SKILL.md and the script agree, and it refuses the case's input: {line}"),
            )
        };
        if let Some(seen) = self.sees(Symptom::Usage) {
            return drift(&seen.line);
        }
        // Words of refusal alone could come from a script that refuses everything.
        let seen = self.sees(Symptom::Refusal);
        let input = format!("{} {}", self.failure.run.command, String::from_utf8_lossy(setting.stdin));
        let mut values = input
            .split(|c: char| c.is_whitespace() || "'\"{}".contains(c))
            .skip(2)
            .filter(|value| value.len() > 2 && !value.contains('/'));
        match setting.has_documented_example.then(|| self.effect(Control::Documented)) {
            Some(Err(ask)) if seen.is_some() => ask,
            Some(Ok(Effect::Passed(_))) => drift(&seen?.line),
            Some(Ok(Effect::FailedAlike)) => None,
            _ => drift(&seen.filter(|seen| values.any(|value| seen.line.contains(value)))?.line),
        }
    }

    pub(super) fn remainder(&self) -> Step {
        let judged = |blame, cause| Step::Decided(Judgement { blame, cause, evidence: self.gist() });
        let (setting, run) = (self.setting, self.failure.run);
        // A sweep may have left out an option that the script needs and does not mark as required.
        let lacks_option = |crash: &super::Crash| setting.origin == Origin::Sweep && crash.summary.contains("NoneType");
        // Nor is a module that others import, and that no document runs, meant to be run.
        let is_module = setting.script.is_some_and(|script| {
            let imports_it =
                |other: &Script| setting.skill.closure(other)[1..].iter().any(|module| module.path == script.path);
            !script.documented && setting.skill.scripts.iter().any(imports_it)
        });
        let own_error = !is_module
            && self.crash.as_ref().is_some_and(|crash| crash.nature == Nature::DependsOnInput && !lacks_option(crash));
        let has_parser = setting.script.is_some_and(|script| script.facts.interface.has_parser());
        match setting.origin {
            // Without a private /tmp, another case may have got in its way.
            Origin::Declared
                if !self.failure.confined
                    && !matches!(self.effect(Control::Alone), Ok(Effect::FailedAlike | Effect::FailedDifferently)) =>
            {
                self.effect(Control::Alone)
                    .err()
                    .flatten()
                    .unwrap_or(Step::Excused("it failed beside other cases, and passed alone".into()))
            }
            Origin::Declared if self.crash.is_some() => judged(Blame::Skill, Cause::Crash),
            Origin::Declared if run.ending == crate::model::Ending::Timeout => judged(Blame::Skill, Cause::Timeout),
            Origin::Declared => judged(Blame::Skill, Cause::Expectation),
            Origin::Boundary if self.crash.is_some() => judged(Blame::Skill, Cause::Crash),
            Origin::Boundary
                if run.exit_code.is_some() && (run.exit_code == Some(0) || !self.failure.text.trim().is_empty()) =>
            {
                Step::Excused("it refused the input without a crash".into())
            }
            Origin::Tests => judged(Blame::Undetermined, Cause::FailingTests),
            Origin::Startup
                if has_parser
                    && self.crash.is_some()
                    && (own_error || self.failure.text.contains("in format_help"))
                    && self.failure.unset.is_empty() =>
            {
                judged(Blame::Skill, Cause::Crash)
            }
            Origin::Startup if self.refuses_help() => Step::Excused("it starts, and has no --help".into()),
            Origin::Documented | Origin::Sweep if own_error && setting.inputs == Inputs::AsWritten => {
                judged(Blame::Skill, Cause::Crash)
            }
            _ if setting.inputs != Inputs::AsWritten && run.exit_code != Some(0) => Step::Decided(Judgement {
                blame: Blame::Undetermined,
                cause: Cause::Input,
                evidence: format!("on input that skillpulse supplied: {}", self.gist()),
            }),
            _ if run.exit_code == Some(0) => judged(Blame::Undetermined, Cause::DoesNothing),
            _ => judged(Blame::Undetermined, if self.crash.is_some() { Cause::Crash } else { Cause::ExitCode }),
        }
    }

    /// Whether the script loaded, looked at its arguments, and said that they are not what it takes.
    fn refuses_help(&self) -> bool {
        match &self.crash {
            Some(crash) => crash.summary.contains("'--help") || crash.summary.contains("/--help"),
            None if pattern!(r"(?i)usage|用法|--help|\$\d: unbound variable|unknown (flag|option|arg)")
                .is_match(self.failure.text) =>
            {
                true
            }
            // One that reads its arguments by hand takes the flag for a file, and says in its own words that there is none.
            None => {
                self.setting.script.is_some_and(|script| script.facts.interface.style == Style::ByHand)
                    && matches!(self.failure.run.exit_code, Some(1 | 2))
                    && pattern!("(?i)not found|not exist|no such file|not a (dir|file)|不存在")
                        .is_match(self.failure.text)
            }
        }
    }
}
