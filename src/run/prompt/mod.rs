//! A prompt case from start to judgement: its runs, their rate, and the same runs without the skill.

pub mod conversation;
pub mod picks;
mod tool_calls;

use crate::agent::{Agency, Cast};
use crate::blame::{self, Judgement};
use crate::cases::Case;
use crate::cases::prompts::Prompt;
use crate::config::profile::Profile;
use crate::model::{Blame, ControlChange, Conversation, Layers, Lift, Mode, Outcome, PromptResult, Rate, Run};
use crate::output;
use crate::run::case::CaseRunner;
use crate::run::environment::Conditions;
use crate::run::prompt::conversation::{PromptRun, PromptRunner};
use crate::skill::Skill;
use crate::skill::place::Listed;
use crate::wording::Remark;

pub fn cast_for(skill: &Skill, case: &Case, prompt: &Prompt) -> Cast {
    match prompt.mode {
        Mode::Offered => {
            Cast::offering(skill, prompt.companions.iter().filter_map(|dir| Listed::read(dir)).collect(), &case.command)
        }
        _ => Cast::calling(skill, &prompt.companions, &case.command),
    }
}

fn conversations<'r>(runs: impl IntoIterator<Item = &'r Run>) -> Vec<&'r Conversation> {
    runs.into_iter().filter_map(|run| run.conversation.as_deref()).collect()
}

impl PromptRunner<'_> {
    /// Returns the conversations that were held, and how each of the `runs` failed, held or not.
    pub async fn repeat(&self, runs: usize) -> (Vec<PromptRun>, Vec<Option<Judgement>>) {
        let (mut talks, mut failures) = (Vec::new(), Vec::new());
        for _ in 0..runs {
            match self.run_once().await {
                Ok(talk) => failures.push(talks.push_mut(talk).failure.clone()),
                Err(obstacle) => failures.push(Some(obstacle)),
            }
        }
        (talks, failures)
    }
}

impl CaseRunner<'_> {
    pub async fn run_prompt(
        &mut self,
        agency: &Agency,
        prompt: &Prompt,
        conditions: &Conditions,
        profile: Option<&Profile>,
    ) -> Result<(), Judgement> {
        let (runner, skill, case, options) = (self.runner, self.skill, &*self.case.clone(), &agency.options);
        let (runs, threshold) = match prompt.mode.needs_model() {
            true => (prompt.runs.unwrap_or(options.runs), prompt.threshold.unwrap_or(options.threshold)),
            false => (prompt.runs.unwrap_or(case.origin.policy().runs), prompt.threshold.unwrap_or(1.0)),
        };
        let prompt_runner =
            PromptRunner { runner, agency, skill, case, prompt, cast: &cast_for(skill, case, prompt), conditions };
        let (talks, failures) = prompt_runner.repeat(runs).await;
        for (talk, number) in talks.iter().zip(1..) {
            let run = self.store(&format!("run-{number}"), &talk.setup, &talk.attempt)?;
            self.record.runs.push(run);
        }
        self.record.crash_site = talks.iter().find_map(|talk| talk.crash_site.clone());
        talks.first().inspect(|talk| self.record_conditions(&talk.setup, conditions));
        let (outcome, judgement, rate) = blame::prompt::tally(&failures, threshold, case.tier);
        let is_judged = judgement.as_ref().is_none_or(|judgement| judgement.blame == Blame::Skill);
        self.record.failure = judgement.map(|judgement| (outcome, judgement));
        self.record.crash_site.take_if(|_| outcome == Outcome::Passed);
        let good = talks
            .iter()
            .find(|talk| talk.failure.is_none())
            .filter(|_| outcome == Outcome::Passed && prompt.mode == Mode::Called);
        if let Some((talk, profile)) = good.zip(profile) {
            match output::limits::judge_if_read(profile, talk.attempt.product()) {
                Ok(check) => self.record.output = Some(talk.setup.plain_data(check)),
                Err(remark) => self.record.remarks.push(remark),
            }
        }
        let unscored = failures.iter().flatten().find(|failure| failure.blame != Blame::Skill);
        if let Some((rate, why)) = rate.zip(unscored).filter(|_| is_judged) {
            self.record.remarks.push(Remark::PartlyScored { scored: rate.of, of: runs, why: why.evidence.clone() });
        }
        self.record.remarks.extend(prompt.skipped_checks.iter().cloned().map(Remark::SkippedCheck));
        if prompt.mode == Mode::Called
            && case.origin.policy().is_promised()
            && !case.expect.has_typed_checks()
            && case.expect.judge.is_empty()
        {
            self.record.remarks.push(Remark::ExpectsNothing);
        }
        let seen = conversations(&self.record.runs);
        let always =
            |layer: fn(&Conversation) -> Option<bool>| seen.iter().filter_map(|run| layer(run)).reduce(|a, b| a && b);
        let flow = (prompt.mode == Mode::Scripted && is_judged).then_some(outcome == Outcome::Passed);
        let layers = Layers { load: always(|run| run.listed), expand: always(|run| run.expanded), flow };
        let lift = match rate.filter(|_| options.lift && prompt.mode == Mode::Called && is_judged) {
            Some(with) => Some(self.lift(prompt_runner, runs, with).await?),
            None => None,
        };
        self.record.prompt = Some(PromptResult {
            mode: prompt.mode,
            layers,
            rate,
            threshold: Some(threshold),
            skipped_checks: prompt.skipped_checks.clone(),
            lift,
        });
        Ok(())
    }

    async fn lift(&mut self, with_skill: PromptRunner<'_>, runs: usize, with: Rate) -> Result<Lift, Judgement> {
        let prompt = Prompt { is_bare: true, ..with_skill.prompt.clone() };
        let (case, cast) = (
            Case { prompt: Some(prompt.clone()), ..(*self.case).clone() },
            Cast::without(self.skill, &self.case.command),
        );
        let (talks, _) = PromptRunner { case: &case, prompt: &prompt, cast: &cast, ..with_skill }.repeat(runs).await;
        for (talk, number) in talks.iter().zip(1..) {
            let run = self.store(&format!("control-{number}"), &talk.setup, &talk.attempt)?;
            self.record.controls.push((ControlChange::WithoutSkill, talk.failure.is_none(), run));
        }
        let arms = [conversations(&self.record.runs), conversations(self.record.controls.iter().map(|(.., run)| run))];
        let [loaded, bare] = arms.map(|arm| arm.into_iter().filter(|run| run.passed.is_some()).collect::<Vec<_>>());
        let without = Rate::of(bare.iter().filter_map(|run| run.passed));
        let proved = 2 * bare.len() > runs
            && !cast.marks.is_empty()
            && loaded.iter().all(|run| run.expanded == Some(true))
            && bare.iter().all(|run| run.listed == Some(false) && run.loaded.is_empty());
        let difference =
            without.filter(|_| proved).map(|without| ((with.rate - without.rate) * 1000.0).round() / 1000.0);
        Ok(Lift { without, difference, proved })
    }
}
