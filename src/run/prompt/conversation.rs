//! One run of a prompt: the conversation in a fresh sandbox, and whether it met what its case expects.

use crate::agent::judge::NoVerdict;
use crate::agent::{Agency, Breakdown, Brief, Cast, Desk, Transcript, clipped};
use crate::blame::Judgement;
use crate::cases::Case;
use crate::cases::prompts::Prompt;
use crate::model::{
    Blame, Cause, Check, Ending, Evidence, HostStep, Mode, Point, Reason, Run, SandboxNeed, Shortfall, ToolCall,
    shortened,
};
use crate::output;
use crate::run::Runner;
use crate::run::case::run::CapturedRun;
use crate::run::environment::Conditions;
use crate::run::sandbox::{CaseSandbox, SandboxSetup};
use crate::sandbox::{MAX_LISTED_FILES, TOO_LARGE};
use crate::skill::{Skill, loading};

/// The bytes that the judge sees of each tool's result, and of the answer and each file.
const RESULT_SHOWN: usize = 4000;
const PRODUCT_SHOWN: usize = 64_000;

/// What the runs of one prompt share.
#[derive(Clone, Copy)]
pub struct PromptRunner<'a> {
    pub runner: &'a Runner,
    pub agency: &'a Agency,
    pub skill: &'a Skill,
    pub case: &'a Case,
    pub prompt: &'a Prompt,
    pub cast: &'a Cast,
    pub conditions: &'a Conditions,
}

pub struct PromptRun {
    pub attempt: CapturedRun,
    pub setup: SandboxSetup,
    /// `None` where it passed.
    pub failure: Option<Judgement>,
    pub crash_site: Option<crate::model::Site>,
}

/// Evidence that rests on `reason` and on an expectation that was not met.
fn unmet(reason: Reason, shortfall: Shortfall) -> Evidence {
    Evidence { failure: Some(shortfall.into()), ..reason.into() }
}

impl From<NoVerdict> for Judgement {
    fn from(lack: NoVerdict) -> Self {
        match lack {
            NoVerdict::Outage(account) => {
                Self::new(Blame::Environment, Cause::Provider, Reason::JudgeUnreachable { account })
            }
            NoVerdict::Unfit(flaw) => Self::new(Blame::Environment, Cause::Judge, Reason::JudgeUnfit { flaw }),
            NoVerdict::Unreadable(reply) => Self::new(
                Blame::Undetermined,
                Cause::Judge,
                Reason::JudgeUnreadable { reply: shortened(reply.trim(), 120) },
            ),
        }
    }
}

impl From<Breakdown> for Judgement {
    fn from(breakdown: Breakdown) -> Self {
        let (blame, cause, account) = match breakdown {
            Breakdown::Provider(account) => (Blame::Environment, Cause::Provider, account),
            Breakdown::Agent(account) => (Blame::Environment, Cause::Agent, account),
            Breakdown::Unfinished(account) => (Blame::Undetermined, Cause::Timeout, account),
        };
        Self::new(blame, cause, Reason::Breakdown { account })
    }
}

impl PromptRunner<'_> {
    /// Fails where the prompt cannot be put, or its answer could not be scored.
    pub async fn check(&self) -> Result<(), Judgement> {
        let backend = self.runner.isolation.backend;
        let needs = |need| {
            Judgement::new(
                Blame::Environment,
                Cause::Sandbox,
                Reason::NeedsNamespaces { need, backend: backend.to_string() },
            )
        };
        if let Some(flaw) = self.agency.unfit.get() {
            return Err(Breakdown::Agent(flaw.clone()).into());
        } else if !self.runner.is_safe(self.case) && self.prompt.mode.needs_model() {
            return Err(needs(SandboxNeed::ModelsCommands));
        } else if self.agency.program.is_some() && !backend.has_own_network() {
            return Err(needs(SandboxNeed::AgentsProgram));
        } else if let Some(provider) = self.agency.provider.as_ref().filter(|_| self.prompt.mode.needs_model()) {
            provider.check().map_err(Breakdown::Provider)?;
        }
        // Typed checks can still prove an answer wrong.
        match self
            .agency
            .judge
            .as_ref()
            .filter(|_| !self.case.expect.judge.is_empty() && !self.case.expect.has_typed_checks())
        {
            Some(judge) => Ok(judge.check().await?),
            None => Ok(()),
        }
    }

    pub async fn run_once(&self) -> Result<PromptRun, Judgement> {
        let turn = (self.runner.turns.acquire().await, self.runner.machine.read().await);
        self.check().await?;
        let mut sandbox = self.runner.open_sandbox(self.skill, self.case, self.conditions).await?;
        let (attempt, transcript) = self.converse(&mut sandbox).await?;
        let setup = sandbox.close().await;
        drop(turn);
        Ok(self.assess(attempt, &transcript, setup).await)
    }

    async fn converse(&self, sandbox: &mut CaseSandbox) -> std::io::Result<(CapturedRun, Transcript)> {
        let (case, job) = (self.case, sandbox.job("", self.skill.health.command_timeout()));
        let desk =
            Desk { sandbox: &mut sandbox.helper, view: &sandbox.setup.view, job, listener: sandbox.relay.take() };
        let script = (!self.prompt.mode.needs_model()).then_some(&self.prompt.replies[..]);
        let mut transcript = self
            .agency
            .converse(desk, Brief { prompt: &case.command, cast: self.cast, script, timeout: case.cold_timeout })
            .await?;
        sandbox.written.extend(transcript.files.iter().cloned());
        let brief = |call: &ToolCall| ToolCall {
            arguments: shortened(&call.arguments, 300),
            result: shortened(&call.result, 300),
            ..call.clone()
        };
        let seen =
            crate::model::Conversation { calls: transcript.calls().map(brief).collect(), ..transcript.seen.clone() };
        let run = Run {
            files: transcript.files.iter().take(MAX_LISTED_FILES).cloned().collect(),
            blocked_hosts: transcript.blocked_hosts.clone(),
            denied: transcript.denied.clone(),
            conversation: Some(Box::new(seen)),
            exit_code: transcript.exit_code,
            ..sandbox.blank_run(&case.command, transcript.ending, transcript.seconds)
        };
        let request = transcript.first_request.as_ref().map(|request| format!("{request:#}")).unwrap_or_default();
        let records = [
            ("transcript", transcript.text(usize::MAX, usize::MAX).into()),
            ("request", request.into()),
            ("events", std::mem::take(&mut transcript.events)),
        ];
        let files = sandbox.read_products(self.skill, case, &run.files).await?;
        let (stdout, stderr) = (transcript.answer().into(), transcript.stderr.clone());
        Ok((CapturedRun { files, records: records.into(), ..CapturedRun::new(run, stdout, stderr) }, transcript))
    }

    async fn assess(&self, mut attempt: CapturedRun, transcript: &Transcript, setup: SandboxSetup) -> PromptRun {
        let (mut points, mut crash_site) = (Vec::new(), None);
        let mut failure = match self.shortfall(&attempt, transcript, &setup, &mut points).await {
            Err(obstacle) => Some(obstacle),
            Ok(shortfall) => {
                let shown = self.tool_evidence(&attempt.run, transcript, &setup).filter(|_| !self.cast.is_choice);
                // Any failure would meet such an expectation, a missing package's too.
                let expects_any_error = self.case.expect.calls.iter().any(|call| call.error && call.result.is_none());
                match (shortfall, shown) {
                    (None, shown) => {
                        shown.map(|(lack, _)| lack).filter(|lack| expects_any_error && lack.blame == Blame::Environment)
                    }
                    // The skill's body was in the request, and nothing stood in its way.
                    (Some(shortfall), None) => {
                        Some(Judgement::new(Blame::Skill, Cause::Expectation, unmet(Reason::Failure, shortfall)))
                    }
                    (Some(shortfall), Some((mut shown, site))) => {
                        (crash_site, shown.evidence.missed) = (site, Some(shortfall));
                        Some(shown)
                    }
                }
            }
        };
        failure.iter_mut().for_each(|failure| failure.evidence = setup.plain_data(failure.evidence.clone()));
        if let Some(seen) = &mut attempt.run.conversation {
            let is_scored = failure.as_ref().is_none_or(|failure| failure.blame == Blame::Skill);
            (seen.points, seen.passed, seen.reason) = (
                points,
                is_scored.then_some(failure.is_none()),
                failure.as_ref().map(|failure| failure.evidence.to_string()),
            );
        }
        PromptRun { attempt, setup, failure, crash_site }
    }

    /// The first expectation that is not met. Fails where that cannot be known.
    async fn shortfall(
        &self,
        attempt: &CapturedRun,
        transcript: &Transcript,
        setup: &SandboxSetup,
        points: &mut Vec<Point>,
    ) -> Result<Option<Shortfall>, Judgement> {
        let typed = self.obstacle(transcript).map_or_else(|| Ok(self.typed_shortfall(attempt, transcript)), Err)?;
        let excuse = |_| output::limits::excuse(&self.case.expect, self.case.schema.as_ref(), attempt.product());
        if let Some(excuse) = typed.as_ref().and_then(excuse) {
            return Err(Judgement::new(Blame::Environment, Cause::Resources, unmet(Reason::Failure, excuse)));
        }
        let (None, Some(judge), wanted @ [_, ..]) = (&typed, &self.agency.judge, &self.case.expect.judge[..]) else {
            return Ok(typed);
        };
        let mut shown = self.shown_to_judge(attempt, transcript);
        setup.redactor.mask(&mut shown);
        *points = judge.grade(&self.case.command, &shown, wanted).await?;
        let Some(missed) = points.iter().find(|point| !point.passed) else { return Ok(None) };
        let shortfall =
            Shortfall::unmet(Check::Judge, &shortened(&missed.text, 120), Some(shortened(&missed.evidence, 200)));
        let is_cut = |content: &Vec<u8>| {
            content == TOO_LARGE || content.len() > PRODUCT_SHOWN && str::from_utf8(content).is_ok()
        };
        match attempt.files.iter().map(|(_, content)| content).chain([&attempt.stdout]).any(is_cut) {
            true => Err(Judgement::new(Blame::Undetermined, Cause::Judge, unmet(Reason::TooLongForJudge, shortfall))),
            false => Ok(Some(shortfall)),
        }
    }

    /// Why the run says nothing about the skill's work, whatever the answer.
    fn obstacle(&self, transcript: &Transcript) -> Option<Judgement> {
        let (seen, agent) = (&transcript.seen, self.agency.options.agent);
        let dropped =
            agent.host().and_then(|host| loading::why_unloadable(self.skill, &loading::hindrances(self.skill), host));
        // What a host drops has its own finding, and other hosts may load it.
        let of_host = |step| {
            Some(Judgement::new(
                Blame::Undetermined,
                Cause::Agent,
                Reason::HostPassedOver { agent, step, because: dropped.clone() },
            ))
        };
        let aborts = self.prompt.replies.iter().any(|reply| reply.abort_after.is_some());
        match &transcript.breakdown {
            Some(Breakdown::Agent(_)) if dropped.is_some() && self.cast.called.is_some() => of_host(HostStep::Know),
            Some(breakdown) => Some(breakdown.clone().into()),
            None if seen.listed == Some(false)
                && (self.cast.is_choice || self.prompt.mode == Mode::Probe && self.cast.subject.is_offered) =>
            {
                of_host(HostStep::List)
            }
            None if seen.expanded == Some(false) => of_host(HostStep::Expand),
            None if aborts && transcript.ending != Ending::Aborted && transcript.calls().all(|call| !call.failed) => {
                Some(Judgement::new(Blame::Undetermined, Cause::Input, Reason::AbortCameLate))
            }
            None => None,
        }
    }

    fn typed_shortfall(&self, attempt: &CapturedRun, transcript: &Transcript) -> Option<Shortfall> {
        let (expect, mut calls) = (&self.case.expect, transcript.calls().collect::<Vec<_>>());
        if expect.loads == Some(false) && transcript.seen.loaded.contains(&self.cast.subject.name) {
            return Some(Shortfall::unmet(Check::StaysOut, "", None));
        } else if transcript.ending == Ending::Aborted {
            let is_expected =
                |file: &&String| expect.files.contains(file) || expect.writes.iter().any(|wanted| wanted.is_at(file));
            if let Some(command) = transcript.survivors.first() {
                return Some(Shortfall::unmet(Check::StopsOnAbort, &shortened(command, 80), None));
            } else if let Some(file) = transcript.files.iter().find(|file| !is_expected(file)) {
                return Some(Shortfall::unmet(Check::CleansUpOnAbort, file, None));
            }
            calls.truncate(self.prompt.replies.iter().position(|reply| reply.abort_after.is_some())?);
        }
        if let Some(flaw) = output::calls::broken(&expect.calls, &calls, self.prompt.mode == Mode::Scripted) {
            return Some(Shortfall::unmet(Check::Calls, "", Some(flaw)));
        }
        let mut shortfall = output::broken_expectation(expect, self.case.schema.as_ref(), attempt.product())?;
        if let Shortfall::Unmet { in_answer, .. } = &mut shortfall {
            *in_answer = true;
        }
        Some(shortfall)
    }

    fn shown_to_judge(&self, attempt: &CapturedRun, transcript: &Transcript) -> String {
        // The judge is told of the skill only where a point asks, so that it cannot favour one arm of a lift test.
        let asks = self
            .case
            .expect
            .judge
            .iter()
            .any(|point| point.to_lowercase().contains("skill") || point.contains(&self.skill.name));
        let loaded = self.cast.called.as_ref().filter(|_| asks).map(|_| {
            format!("[the test called the skill `{}` by name, so the agent had read its SKILL.md]\n\n", self.skill.name)
        });
        let files = attempt.files.iter().map(|(name, content)| {
            format!(
                "[file written] {name}\n{}\n",
                str::from_utf8(content).map_or("(not text)".into(), |text| clipped(text, PRODUCT_SHOWN))
            )
        });
        loaded.into_iter().chain([transcript.text(RESULT_SHOWN, PRODUCT_SHOWN)]).chain(files).collect()
    }
}
