//! What a conversation's tool calls show of the skill's code, and of the machine.

use crate::agent::Transcript;
use crate::blame::{Failure, Judgement, Observations, Setting};
use crate::model::{Blame, Cause, Ending, Mode, Reason, Run, Shortfall, Site, ToolCall};
use crate::parse::path;
use crate::run::prompt::conversation::PromptRunner;
use crate::run::sandbox::SandboxSetup;

impl PromptRunner<'_> {
    /// A crash in the skill's own code, with its place; or else something that the machine lacked.
    pub fn tool_evidence(
        &self,
        run: &Run,
        transcript: &Transcript,
        setup: &SandboxSetup,
    ) -> Option<(Judgement, Option<Site>)> {
        let unset = setup.unset(self.skill, self.case);
        // A pipe or an `||` hides a failure from the exit code.
        let commands = transcript.calls().filter(|call| call.tool == "shell");
        let of_calls = commands
            .filter_map(|call| self.of_call(call, run, setup, &unset))
            .min_by_key(|(judgement, _)| judgement.blame);
        let unanswered = run.requests.iter().filter(|request| request.status.is_none()).map(|request| &request.url);
        let lacks = [
            (Cause::Sandbox, setup.withheld(self.skill, self.case, run)),
            (
                Cause::Network,
                run.blocked_hosts
                    .iter()
                    .chain(unanswered)
                    .next()
                    .map(|host| Reason::Blocked { hosts: vec![host.clone()] }),
            ),
            (Cause::Device, self.prompt.platforms.first().map(|name| Reason::Platform { name: name.clone() })),
        ];
        let lack = lacks
            .into_iter()
            .find_map(|(cause, evidence)| Some((Judgement::new(Blame::Environment, cause, evidence?), None)));
        of_calls.or(lack)
    }

    fn of_call(
        &self,
        call: &ToolCall,
        run: &Run,
        setup: &SandboxSetup,
        unset: &[String],
    ) -> Option<(Judgement, Option<Site>)> {
        let (skill, folder) = (self.skill, &setup.view.skill);
        let installed_at = self.cast.entry_file(&skill.name, self.agency.driving, &setup.view).with_file_name("");
        let text = call.result.replace(&*installed_at.to_string_lossy(), &format!("{}/", folder.display()));
        let setting = Setting {
            script: skill.entry_points().find(|script| call.arguments.contains(path::file_name(&script.path))),
            is_documented: self.prompt.mode == Mode::Scripted,
            ..Setting::plain(skill, &self.case.needs, self.case.tier)
        };
        let failure = Failure {
            run: &Run {
                command: call.arguments.clone(),
                exit_code: Some(call.failed.into()),
                ending: Ending::Exit,
                ..run.clone()
            },
            text: &text,
            notes: &Default::default(),
            shortfall: &Shortfall::ExitCode { code: call.failed.into(), expected: 0 },
            has_report: false,
            folder,
            installed: &self.conditions.environment.packages,
            refusal: self.conditions.refusal.as_ref().map(|refusal| (refusal.cause, &refusal.problem)),
            unset,
            hidden_path: None,
            withheld: None,
            missing_programs: &[],
            unmet_programs: &[],
            confined: setup.view.is_confined(),
        };
        let observations = Observations::new(setting, failure);
        let judgement = observations.of_tool_call()?;
        let site = observations.crash.and_then(|crash| crash.site).filter(|_| judgement.blame == Blame::Skill);
        Some((judgement, site))
    }
}
