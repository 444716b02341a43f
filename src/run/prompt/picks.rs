//! Which skills an agent loads when none is called by name.

use crate::agent::Cast;
use crate::cases::prompts::{Prompt, bare_case};
use crate::config::prompt::Reply;
use crate::model::Mode;
use crate::run::Runner;
use crate::run::environment::Learned;
use crate::run::prompt::conversation::{PromptRun, PromptRunner};
use crate::skill::place::Listed;
use crate::skill::{Needs, Skill};

pub struct Pick {
    /// Or why the run is not scored.
    pub loaded: Result<Vec<String>, String>,
    pub tool_calls: usize,
    /// The path of its log.
    pub transcript: Option<String>,
}

impl Runner {
    pub async fn picks(&self, skill: &Skill, id: &str, input: &str, rivals: Vec<Listed>, runs: usize) -> Vec<Pick> {
        let (prompt, cast) = (Prompt::new(Mode::Offered), Cast::offering(skill, rivals, input));
        let mut picks = Vec::new();
        for number in 1..=runs {
            picks.push(match self.offer(skill, (id, input), prompt.clone(), &cast).await {
                Ok(talk) => self.pick(skill, (id, number), talk),
                Err(reason) => Pick { loaded: Err(reason), tool_calls: 0, transcript: None },
            });
        }
        picks
    }

    /// What is seen to load when a scripted model loads `name`, or nothing. No real model is asked.
    pub async fn scripted_pick(&self, skill: &Skill, name: Option<&str>) -> Result<Vec<String>, String> {
        let replies = name.map(|name| Reply { skill: Some(name.into()), ..Reply::default() }).into_iter().collect();
        let prompt = Prompt { replies, is_bare: true, ..Prompt::new(Mode::Scripted) };
        // With no marks, only the events can show it, as for a rival.
        let cast = Cast { marks: Vec::new(), ..Cast::offering(skill, Vec::new(), "") };
        loaded_in(&self.offer(skill, ("pick", "Sing."), prompt, &cast).await?)
    }

    async fn offer(
        &self,
        skill: &Skill,
        (id, input): (&str, &str),
        prompt: Prompt,
        cast: &Cast,
    ) -> Result<PromptRun, String> {
        let (agency, case) =
            (self.agency.as_deref().ok_or("no agent was named")?, bare_case(skill, id, input, prompt.clone()));
        let conditions = &self
            .conditions(&Needs::default(), &Learned::default())
            .await
            .map_err(|refusal| refusal.problem.to_string())?;
        PromptRunner { runner: self, agency, skill, case: &case, prompt: &prompt, cast, conditions }
            .run_once()
            .await
            .map_err(|obstacle| obstacle.evidence.to_string())
    }

    fn pick(&self, skill: &Skill, (id, number): (&str, usize), talk: PromptRun) -> Pick {
        let store = |(name, content): &(&str, Vec<u8>)| {
            let content = crate::run::logs::clipped(&talk.setup.redactor.bytes(content));
            self.logs.store(&skill.found.path, id, &format!("run-{number}.{name}.txt"), &content).ok()
        };
        let mut paths: Vec<_> =
            talk.attempt.records.iter().filter(|(name, _)| *name != "request" || number == 1).map(store).collect();
        Pick {
            loaded: loaded_in(&talk),
            tool_calls: talk.attempt.run.conversation.map_or(0, |seen| seen.calls.len()),
            transcript: paths.swap_remove(0),
        }
    }
}

fn loaded_in(talk: &PromptRun) -> Result<Vec<String>, String> {
    let loaded = talk.attempt.run.conversation.iter().flat_map(|seen| seen.loaded.clone()).collect();
    talk.failure.as_ref().map_or(Ok(loaded), |failure| Err(failure.evidence.to_string()))
}
