//! One run of a prompt: the conversation in a fresh sandbox, and whether it met what its case expects.

use super::Runner;
use super::attempt::Attempt;
use super::conditions::Conditions;
use super::stage::{Layout, Stage};
use crate::agent::judge::NoVerdict;
use crate::agent::{Agency, Breakdown, Brief, Cast, Desk, Transcript};
use crate::blame::{Failure, Inputs, Inquiry, Judgement, Setting};
use crate::cases::Case;
use crate::cases::prompts::Prompt;
use crate::model::{Blame, Cause, Ending, Mode, Origin, Run, ToolCall, shortened};
use crate::output;
use crate::skill::{Skill, loading};

/// Of each tool result and each file, the judge sees this many bytes.
const SHOWN_TO_JUDGE: usize = 4000;

/// What the runs of one prompt share.
#[derive(Clone, Copy)]
pub struct Interview<'a> {
    pub runner: &'a Runner,
    pub agency: &'a Agency,
    pub skill: &'a Skill,
    pub case: &'a Case,
    pub prompt: &'a Prompt,
    pub cast: &'a Cast,
    pub conditions: &'a Conditions,
}

pub struct Talk {
    pub attempt: Attempt,
    pub layout: Layout,
    /// `None` where it passed.
    pub failure: Option<Judgement>,
    pub crash_site: Option<crate::model::Site>,
}

fn judged(blame: Blame, cause: Cause, evidence: impl Into<String>) -> Judgement {
    Judgement { blame, cause, evidence: evidence.into() }
}

impl From<NoVerdict> for Judgement {
    fn from(lack: NoVerdict) -> Self {
        match lack {
            NoVerdict::Outage(reason) => {
                judged(Blame::Environment, Cause::Provider, format!("the judge gave no verdict: {reason}"))
            }
            NoVerdict::Unfit(flaw) => judged(
                Blame::Environment,
                Cause::Judge,
                format!("the judge is not used, since {flaw}; name another with --judge-model"),
            ),
            NoVerdict::Unreadable(reply) => judged(
                Blame::Undetermined,
                Cause::Judge,
                format!("the judge's verdict could not be read: {}", shortened(reply.trim(), 120)),
            ),
        }
    }
}

impl From<Breakdown> for Judgement {
    fn from(breakdown: Breakdown) -> Self {
        match breakdown {
            Breakdown::Provider(reason) => judged(Blame::Environment, Cause::Provider, reason),
            Breakdown::Agent(reason) => judged(Blame::Environment, Cause::Agent, reason),
            Breakdown::Unfinished(reason) => judged(Blame::Undetermined, Cause::Timeout, reason),
        }
    }
}

impl Interview<'_> {
    /// Fails where the prompt cannot be put, or its answer could not be scored.
    pub async fn check(&self) -> Result<(), Judgement> {
        if let Some(flaw) = self.agency.unfit.get() {
            return Err(judged(Blame::Environment, Cause::Agent, flaw));
        } else if !self.runner.is_safe(self.case) && self.prompt.mode.needs_model() {
            return Err(judged(Blame::Environment, Cause::Sandbox, "a model's commands need a sandbox that holds them"));
        } else if self.agency.program.is_some() && !self.runner.isolation.backend.has_own_network() {
            return Err(judged(
                Blame::Environment,
                Cause::Sandbox,
                "an agent's program needs the namespaces sandbox; --agent openai does not",
            ));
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

    pub async fn hold(&self) -> Result<Talk, Judgement> {
        let turn = (self.runner.turns.acquire().await, self.runner.machine.read().await);
        self.check().await?;
        let mut stage = self.runner.stage(self.skill, self.case, self.conditions).await?;
        let (attempt, transcript) = self.converse(&mut stage).await?;
        let layout = stage.close().await;
        drop(turn);
        Ok(self.assess(attempt, &transcript, layout).await)
    }

    async fn converse(&self, stage: &mut Stage) -> std::io::Result<(Attempt, Transcript)> {
        let (case, job) = (self.case, stage.job("", self.skill.health.command_timeout()));
        let desk = Desk { sandbox: &mut stage.sandbox, view: &stage.layout.view, job, listener: stage.relay.take() };
        let script = (!self.prompt.mode.needs_model()).then_some(&self.prompt.replies[..]);
        let mut transcript = self
            .agency
            .converse(desk, Brief { prompt: &case.command, cast: self.cast, script, timeout: case.cold_timeout })
            .await?;
        stage.written.extend(transcript.files.iter().cloned());
        let brief = |call: &ToolCall| ToolCall {
            arguments: shortened(&call.arguments, 300),
            result: shortened(&call.result, 300),
            ..call.clone()
        };
        let seen =
            crate::model::Conversation { calls: transcript.calls().map(brief).collect(), ..transcript.seen.clone() };
        let run = Run {
            files: transcript.files.clone(),
            blocked_hosts: transcript.blocked_hosts.clone(),
            denied: transcript.denied.clone(),
            conversation: Some(Box::new(seen)),
            exit_code: transcript.exit_code,
            ..stage.blank_run(&case.command, transcript.ending, transcript.seconds)
        };
        let request = transcript.first_request.as_ref().map(|request| format!("{request:#}")).unwrap_or_default();
        let records = [
            ("transcript", transcript.text(usize::MAX).into()),
            ("request", request.into()),
            ("events", std::mem::take(&mut transcript.events)),
        ];
        let files = stage.read_products(self.skill, case, &run.files).await?;
        let (stdout, stderr) = (transcript.answer().into(), transcript.stderr.clone());
        Ok((Attempt { run, stdout, stderr, files, records: records.into(), shortfall: None }, transcript))
    }

    async fn assess(&self, mut attempt: Attempt, transcript: &Transcript, layout: Layout) -> Talk {
        let (mut points, mut crash_site) = (Vec::new(), None);
        let mut shortfall =
            self.obstacle(transcript).map_or_else(|| Ok(self.typed_shortfall(&attempt, transcript)), Err);
        if let (Ok(None), Some(judge), [_, ..]) = (&shortfall, &self.agency.judge, &self.case.expect.judge[..]) {
            let mut shown = self.shown_to_judge(&attempt, transcript);
            layout.redactor.mask(&mut shown);
            shortfall =
                judge.grade(&self.case.command, &shown, &self.case.expect.judge).await.map_err(Judgement::from).map(
                    |graded| {
                        points = graded;
                        let missed = points.iter().find(|point| !point.passed)?;
                        Some(format!(
                            "the judge finds “{}” unmet: {}",
                            shortened(&missed.text, 120),
                            shortened(&missed.evidence, 200)
                        ))
                    },
                );
        }
        let mut failure = match shortfall {
            Ok(shortfall) => {
                shortfall.map(|shortfall| self.blame(&shortfall, &attempt.run, transcript, &layout, &mut crash_site))
            }
            Err(obstacle) => Some(obstacle),
        };
        failure.iter_mut().for_each(|failure| failure.evidence = layout.plain(&failure.evidence));
        attempt.shortfall = failure.as_ref().map(|failure| failure.evidence.clone());
        if let Some(seen) = &mut attempt.run.conversation {
            let is_scored = failure.as_ref().is_none_or(|failure| failure.blame == Blame::Skill);
            (seen.points, seen.passed, seen.reason) =
                (points, is_scored.then_some(failure.is_none()), attempt.shortfall.clone());
        }
        Talk { attempt, layout, failure, crash_site }
    }

    /// Why the run says nothing about the skill's work, whatever the answer.
    fn obstacle(&self, transcript: &Transcript) -> Option<Judgement> {
        let (seen, agent) = (&transcript.seen, self.agency.options.agent);
        let dropped =
            agent.host().and_then(|host| loading::why_unloadable(self.skill, &loading::hindrances(self.skill), host));
        // What a host drops has its own finding, and other hosts may load it.
        let of_host = |what: &str| {
            Some(judged(
                Blame::Undetermined,
                Cause::Agent,
                format!("{agent} {what}{}", dropped.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()),
            ))
        };
        let aborts = self.prompt.replies.iter().any(|reply| reply.abort_after.is_some());
        match &transcript.breakdown {
            Some(Breakdown::Agent(_)) if dropped.is_some() && self.cast.called.is_some() => {
                of_host("does not know the skill")
            }
            Some(breakdown) => Some(breakdown.clone().into()),
            None if seen.listed == Some(false)
                && (self.cast.is_choice || self.prompt.mode == Mode::Probe && self.cast.subject.is_offered) =>
            {
                of_host("does not list the skill")
            }
            None if seen.expanded == Some(false) => {
                of_host("did not put the skill's body and the prompt into its request")
            }
            None if aborts && transcript.ending != Ending::Aborted && transcript.calls().all(|call| !call.failed) => {
                Some(judged(Blame::Undetermined, Cause::Input, "the call ended before the abort; lower abort_after"))
            }
            None => None,
        }
    }

    fn typed_shortfall(&self, attempt: &Attempt, transcript: &Transcript) -> Option<String> {
        let (expect, mut calls) = (&self.case.expect, transcript.calls().collect::<Vec<_>>());
        if expect.loads == Some(false) && transcript.seen.loaded.contains(&self.cast.subject.name) {
            return Some("the model loaded the skill for a prompt that should not".into());
        } else if transcript.ending == Ending::Aborted {
            let is_expected =
                |file: &&String| expect.files.contains(file) || expect.writes.iter().any(|wanted| wanted.is_at(file));
            if let Some(command) = transcript.survivors.first() {
                return Some(format!("`{}` went on running after the abort", shortened(command, 80)));
            } else if let Some(file) = transcript.files.iter().find(|file| !is_expected(file)) {
                return Some(format!("the abort left `{file}` behind"));
            }
            calls.truncate(self.prompt.replies.iter().position(|reply| reply.abort_after.is_some())?);
        }
        output::calls::broken(&expect.calls, &calls, self.prompt.mode == Mode::Scripted).or_else(|| {
            Some(output::broken_expectation(expect, self.case.schema.as_ref(), attempt.product())?.replacen(
                "stdout",
                "the answer",
                1,
            ))
        })
    }

    fn shown_to_judge(&self, attempt: &Attempt, transcript: &Transcript) -> String {
        // The judge is told of the skill only where a point asks, so that it cannot favour one arm of a lift test.
        let asks = self
            .case
            .expect
            .judge
            .iter()
            .any(|point| point.to_lowercase().contains("skill") || point.contains(&self.skill.name));
        let loaded = self
            .cast
            .called
            .as_ref()
            .filter(|_| asks)
            .map(|_| format!("[the skill `{}` was loaded, and its SKILL.md was read]\n\n", self.skill.name));
        let files = attempt.files.iter().take(8).map(|(name, content)| {
            format!(
                "[file written] {name}\n{}\n",
                std::str::from_utf8(content).map_or("(not text)".into(), |text| shortened(text, 4 * SHOWN_TO_JUDGE))
            )
        });
        loaded.into_iter().chain([transcript.text(SHOWN_TO_JUDGE)]).chain(files).collect()
    }

    /// The skill's body was in the request, so a wrong answer is the skill's unless the machine stood in its way.
    fn blame(
        &self,
        shortfall: &str,
        run: &Run,
        transcript: &Transcript,
        layout: &Layout,
        site: &mut Option<crate::model::Site>,
    ) -> Judgement {
        let (skill, case) = (self.skill, self.case);
        let setting = Setting {
            skill,
            script: None,
            needs: &case.needs,
            origin: Origin::Eval,
            tier: case.tier,
            inputs: Inputs::AsWritten,
            is_documented: false,
            misfits: false,
            documents_agree: true,
            has_documented_example: false,
            breaks_input_schema: None,
            stdin: &[],
        };
        let (unset, ended_badly) =
            (layout.unset(skill, case), Run { exit_code: Some(1), ending: Ending::Exit, ..run.clone() });
        let mut shown: Vec<_> = transcript
            .calls()
            .filter(|call| call.failed && !self.cast.is_choice)
            .filter_map(|call| {
                let text = call.result.replace(
                    &format!(
                        "{}/",
                        self.cast
                            .entry_file(&skill.name, self.agency.driving, &layout.view)
                            .with_file_name("")
                            .components()
                            .as_path()
                            .display()
                    ),
                    &format!("{}/", layout.view.skill.display()),
                );
                let failure = Failure {
                    run: &ended_badly,
                    text: &text,
                    shortfall: "a tool call failed",
                    folder: &layout.view.skill,
                    installed: &self.conditions.environment.packages,
                    refusal: self.conditions.refusal.as_ref().map(|refusal| (refusal.cause, refusal.reason.as_str())),
                    unset: &unset,
                    hidden_path: None,
                withheld: None,
                    missing_programs: &[],
                    confined: layout.view.is_confined(),
                };
                let inquiry = Inquiry::new(setting, failure);
                Some((inquiry.of_tool_call()?, inquiry.crash.and_then(|crash| crash.site)))
            })
            .collect();
        shown.sort_by_key(|(judgement, _)| judgement.blame);
        let unanswered = run.requests.iter().filter(|request| request.status.is_none()).map(|request| &request.url);
        let blocked = run.blocked_hosts.iter().chain(unanswered).next().filter(|_| !self.cast.is_choice);
        let lack = match (shown.into_iter().next(), blocked, self.prompt.platforms.first()) {
            (Some((judgement, crashed_at)), ..) => {
                *site = crashed_at.filter(|_| judgement.blame == Blame::Skill);
                judgement
            }
            _ if !run.denied.is_empty() && !self.cast.is_choice => judged(Blame::Environment, Cause::Sandbox, layout.withheld(skill, case, run).unwrap_or_default()),
            (_, Some(host), _) => {
                judged(Blame::Environment, Cause::Network, format!("the sandbox blocked a connection to {host}"))
            }
            (_, _, Some(platform)) => {
                judged(Blame::Environment, Cause::Device, format!("its file asks for the platform {platform}"))
            }
            _ => return judged(Blame::Skill, Cause::Expectation, shortfall),
        };
        Judgement { evidence: format!("{}; {shortfall}", lack.evidence), ..lack }
    }
}
