//! Puts a failure to blame, and makes the control runs that it asks for.

use crate::blame::{Control, Effect, Failure, Inputs, Judgement, Observations, Setting, Step, gist_of};
use crate::cases::Case;
use crate::config::packages;
use crate::model::{Blame, Cause, Origin};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::provision::Wish;
use crate::run::case::run::CapturedRun;
use crate::run::case::{CaseRunner, Machine, SandboxRuns};
use crate::run::environment::Conditions;
use crate::run::sandbox::STAND_IN_MARK;

/// How many older releases of a package are tried.
const MAX_OLDER: usize = 4;
const DUMMY: &str = "skillpulse-dummy-value";

pub enum Conclusion {
    /// With a remark.
    Passed(Option<String>),
    Failed(Judgement),
    /// The case starts again under better conditions; with what it lacked.
    Restart(Box<Conditions>, Vec<String>),
}

/// What a failure looked like, for telling whether another is the same.
fn likeness(made: &SandboxRuns, attempt: &CapturedRun) -> (Option<i32>, Option<String>) {
    let run = &attempt.run;
    let said = match run.exit_code {
        _ if run.files.iter().any(|file| file.ends_with(STAND_IN_MARK)) => Some(STAND_IN_MARK.into()),
        Some(0) => Some(format!("{:?} {:?}", attempt.shortfall, run.blocked_hosts)),
        Some(_) => gist_of(&attempt.text()),
        None => None,
    };
    (run.exit_code, said.map(|said| made.setup.plain(&said)))
}

impl CaseRunner<'_> {
    fn setting(&self, made: &SandboxRuns) -> Setting<'_> {
        let (skill, case) = (self.skill, self.case);
        let mut documented =
            self.plan.series.iter().flat_map(|series| &series.documented).filter(|other| other.script == case.script);
        Setting {
            skill,
            script: case.script.as_ref().and_then(|script| skill.script(script)),
            needs: &case.needs,
            origin: case.origin,
            tier: case.tier,
            // After an earlier step that failed, the command does not meet what its author meant it to.
            inputs: if made.earlier.iter().all(CapturedRun::passed) { case.inputs } else { Inputs::MadeUp },
            is_documented: case.is_documented,
            misfits: case.misfits,
            documents_agree: !documented.any(|other| other.misfits),
            has_documented_example: self.plan.example_for(case).is_some(),
            breaks_input_schema: case.breaks_input_schema.as_deref(),
            stdin: &case.stdin,
        }
    }

    pub async fn find_blame(
        &mut self,
        made: &SandboxRuns,
        failed: &CapturedRun,
        conditions: &Conditions,
        may_restart: bool,
    ) -> Result<Conclusion, Judgement> {
        let (text, setup) = (failed.text(), &made.setup);
        let (unset, hidden_path) =
            (setup.unset(self.skill, self.case), setup.hidden_path(self.skill, self.case, &text));
        // A sweep has many cases, and a script's other cases show the same.
        let is_worth_a_run = matches!(self.case.origin, Origin::Declared | Origin::Documented | Origin::Boundary);
        let missing_programs = if is_worth_a_run { setup.missing_programs(self.skill, self.case) } else { Vec::new() };
        let withheld = setup.withheld(self.skill, self.case, &failed.run);
        let mut tried = Vec::new();
        loop {
            let failure = Failure {
                run: &failed.run,
                text: &text,
                shortfall: failed.shortfall.as_deref().unwrap_or_default(),
                folder: &setup.view.skill,
                installed: &conditions.environment.packages,
                refusal: conditions.refusal.as_ref().map(|refusal| (refusal.cause, &refusal.problem)),
                unset: &unset,
                hidden_path: hidden_path.as_deref(),
                withheld: withheld.as_deref(),
                missing_programs: &missing_programs,
                confined: setup.view.is_confined(),
            };
            let observations = Observations { tried: tried.clone(), ..Observations::new(self.setting(made), failure) };
            let (step, site) = (observations.next(), observations.crash.and_then(|crash| crash.site));
            self.result.crash_site = site;
            let control = match step {
                Step::Excused(reason) => return Ok(Conclusion::Passed(Some(reason))),
                Step::Decided(judgement) => {
                    if (judgement.blame, judgement.cause) == (Blame::Skill, Cause::DependencyDrift) {
                        self.report_drift(&tried);
                    }
                    return Ok(Conclusion::Failed(judgement));
                }
                Step::Try(control) => control,
            };
            let original = likeness(made, failed);
            let effect = match &control {
                Control::Install(_) | Control::NewerPython if !may_restart => {
                    Effect::Impossible("too much else was missing".into())
                }
                Control::Install(_) | Control::NewerPython => match self.improve(&control, conditions).await {
                    Ok((better, lacked)) => return Ok(Conclusion::Restart(Box::new(better), lacked)),
                    Err(reason) => Effect::Impossible(reason),
                },
                Control::Older(root) => self.try_older(root, conditions).await?,
                Control::DummyVariables(names) => {
                    let variables = names.iter().map(|name| (name.clone(), DUMMY.into())).collect();
                    let change = format!("with a dummy value for {}", names.join(", "));
                    self.control(
                        change,
                        self.case,
                        &Conditions { variables, ..conditions.clone() },
                        Machine::Shared,
                        Some(&original),
                    )
                    .await?
                }
                Control::StandIns(names) => {
                    let (change, with) = (
                        format!("with a stand-in for {}", names.join(", ")),
                        Conditions { stand_ins: names.clone(), ..conditions.clone() },
                    );
                    self.control(change, self.case, &with, Machine::Shared, Some(&original)).await?
                }
                Control::Alone => {
                    self.control("alone on the machine".into(), self.case, conditions, Machine::Alone, Some(&original))
                        .await?
                }
                Control::Documented => match self.plan.example_for(self.case) {
                    Some(example) => {
                        self.control(
                            "its documented command".into(),
                            example,
                            conditions,
                            Machine::Shared,
                            Some(&original),
                        )
                        .await?
                    }
                    None => Effect::Impossible("it has no documented command".into()),
                },
            };
            tried.push((control, effect));
        }
    }

    async fn control(
        &mut self,
        change: String,
        case: &Case,
        conditions: &Conditions,
        machine: Machine,
        original: Option<&(Option<i32>, Option<String>)>,
    ) -> Result<Effect, Judgement> {
        let made = self.run_in_sandbox(case, conditions, 1, machine).await?;
        self.record_control(change.clone(), Vec::new(), &made)?;
        Ok(match &made.attempts[0] {
            attempt if attempt.passed() => Effect::Passed(change),
            attempt if Some(&likeness(&made, attempt)) == original => Effect::FailedAlike,
            _ => Effect::FailedDifferently,
        })
    }

    /// Conditions with more packages or a newer Python, and what that adds.
    async fn improve(
        &mut self,
        control: &Control,
        conditions: &Conditions,
    ) -> Result<(Conditions, Vec<String>), String> {
        let (mut wish, mut learned) = (conditions.wish.clone(), self.learned.clone());
        let lacked = if let Control::Install(packages) = control {
            wish.packages.extend(packages.iter().cloned());
            learned.packages.extend(packages.iter().cloned());
            packages.iter().map(|package| package.name.clone()).collect()
        } else {
            let (major, minor) = conditions.environment.python.as_ref().map_or((3, 0), |(_, python)| python.version);
            wish.oldest_python = Some((major, minor + 1));
            learned.oldest_python = wish.oldest_python;
            vec![format!("a Python newer than {major}.{minor}")]
        };
        let better = self.runner.install(wish).await.map_err(|refusal| refusal.problem.to_string())?;
        self.learned = learned;
        Ok((Conditions { refusal: conditions.refusal.clone(), ..better }, lacked))
    }

    /// Steps back through the releases that the skill's requirements allow: a major one first, then minor ones.
    async fn try_older(&mut self, root: &str, conditions: &Conditions) -> Result<Effect, Judgement> {
        let ecosystem = self.case.ecosystem(self.skill);
        let provider = |conditions: &Conditions| match ecosystem {
            Ecosystem::Python => conditions
                .environment
                .python_versions()
                .into_iter()
                .find(|(name, _)| packages::get(ecosystem).provides(name, root)),
            Ecosystem::Node => conditions.environment.node_version(root).map(|version| (root.to_owned(), version)),
        };
        let mut newest = provider(conditions);
        for step in 0..MAX_OLDER {
            let Some((name, version)) = newest.clone() else { break };
            let mut parts = version.split('.');
            let (major, minor) = (parts.next().unwrap_or("0"), parts.next().unwrap_or("0"));
            let bound = if major != "0" && (step == 0 || minor == "0") {
                format!("<{major}")
            } else {
                format!("<{major}.{minor}")
            };
            match self.runner.install(bounded(&conditions.wish, ecosystem, &name, &bound)).await {
                Err(_) if step == 0 => {}
                Err(_) => break,
                Ok(older) => {
                    match self.control(format!("with {name}{bound}"), self.case, &older, Machine::Shared, None).await? {
                        Effect::Passed(_) => return Ok(Effect::Passed(format!("{name}{bound}"))),
                        _ => newest = provider(&older),
                    }
                }
            }
        }
        Ok(Effect::FailedAlike)
    }
}

/// `wish` with an upper bound on one package, on top of the bounds that it has.
fn bounded(wish: &Wish, ecosystem: Ecosystem, name: &str, bound: &str) -> Wish {
    let mut wish = wish.clone();
    match (ecosystem, wish.packages.iter_mut().find(|package| package.name == name)) {
        (Ecosystem::Node, Some(package)) => package.spec = format!("{} {bound}", package.spec.replace("@latest", "@*")),
        (Ecosystem::Node, None) => wish.packages.extend(Requirement::node(name, bound)),
        (Ecosystem::Python, _) => wish.packages.extend(Requirement::python(&format!("{name}{bound}")).ok()),
    }
    wish
}
