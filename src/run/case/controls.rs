//! Puts a failure to blame, and makes the control runs that it asks for.

use super::lacks::Mending;
use super::run::CapturedRun;
use super::{CaseRunner, Manner, SandboxRuns};
use crate::blame::{Control, Effect, Failure, Inputs, Judgement, Observations, Setting, Step, gist_of};
use crate::cases::Case;
use crate::cases::hooks::Hosting;
use crate::cases::mend::DUMMY;
use crate::config::packages;
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Burden, Cause, ControlChange, InstallProblem, Shortfall};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::provision::Wish;
use crate::run::environment::Conditions;
use crate::run::sandbox::STAND_IN_MARK;
use crate::wording::Remark;

/// How many older releases of a package are tried.
const MAX_OLDER: usize = 4;
/// How many releases ahead the newest Python is looked for.
const MAX_NEWER: u8 = 6;

pub enum Conclusion {
    Passed(Option<Remark>),
    Failed(Judgement),
    /// The case starts again under better conditions; with how the run before differed from those.
    Restart(Box<Conditions>, ControlChange),
    Mend(Box<Mending>),
}

/// What a failure looked like, for telling whether another is the same.
#[derive(PartialEq)]
struct Likeness {
    exit_code: Option<i32>,
    started_stand_in: bool,
    said: Option<String>,
    after_success: Option<(Option<Shortfall>, Vec<String>)>,
}

impl Likeness {
    fn of(made: &SandboxRuns, captured: &CapturedRun) -> Self {
        let run = &captured.run;
        let said = run.exit_code.filter(|code| *code != 0).and_then(|_| gist_of(&captured.text));
        Self {
            exit_code: run.exit_code,
            started_stand_in: run.files.iter().any(|file| file.ends_with(STAND_IN_MARK)),
            said: said.map(|said| made.setup.plain(&said)),
            after_success: (run.exit_code == Some(0)).then(|| (captured.shortfall.clone(), run.blocked_hosts.clone())),
        }
    }
}

/// Whether more input could change what this step is about.
fn may_be_mended(step: &Step) -> bool {
    match step {
        Step::Decided(Judgement { blame, cause, .. }) => {
            *blame != Blame::Skill
                && !matches!(
                    cause,
                    Cause::Package
                        | Cause::Interpreter
                        | Cause::Sandbox
                        | Cause::Resources
                        | Cause::Server
                        | Cause::Timeout
                )
        }
        Step::Try(control) => matches!(control, Control::DummyVariables(_) | Control::StandIns(_)),
        Step::Excused(_) => false,
    }
}

impl CaseRunner<'_> {
    fn setting<'s>(&'s self, made: &SandboxRuns, own_products: &'s [String]) -> Setting<'s> {
        let (skill, case) = (self.skill, &*self.case);
        let mut documented =
            self.plan.series.iter().flat_map(|series| &series.documented).filter(|other| other.script == case.script);
        // After an earlier step that failed, the command does not meet what its author meant it to.
        let is_as_planned = made.earlier.iter().all(CapturedRun::passed) && self.record.lacks.is_empty();
        Setting {
            skill,
            script: case.script.as_ref().and_then(|script| skill.script(script)),
            needs: &case.needs,
            policy: case.origin.policy(),
            tier: case.tier,
            inputs: if is_as_planned { case.inputs } else { Inputs::MadeUp },
            is_documented: case.is_documented,
            misfits: case.misfits,
            documents_agree: !documented.any(|other| other.misfits),
            has_documented_example: self.plan.example_for(case).is_some(),
            breaks_input_schema: case.breaks_input_schema.as_deref(),
            stdin: &case.stdin,
            own_products,
        }
    }

    /// The files that the earlier steps wrote, where nothing of our making can have gone into them.
    fn own_products(&self, made: &SandboxRuns) -> Vec<String> {
        let is_sound = |step: &CapturedRun| step.passed() && step.run.blocked_hosts.is_empty();
        let is_all_own = self.case.inputs != Inputs::MadeUp
            && self.case.files.iter().all(|(file, _)| file.ends_with('/'))
            && made.earlier.iter().all(is_sound);
        let written = made.earlier.iter().flat_map(|step| &step.run.files).filter(|_| is_all_own);
        written.map(|file| made.setup.short_path(file)).collect()
    }

    pub(super) async fn find_blame(
        &mut self,
        made: &SandboxRuns,
        failed: &CapturedRun,
        conditions: &Conditions,
        may_restart: bool,
    ) -> Result<Conclusion, Judgement> {
        let (skill, case, setup, text) = (self.skill, self.case.clone(), &made.setup, &failed.text);
        let Some(shortfall) = &failed.shortfall else { return Ok(Conclusion::Passed(None)) };
        let (unset, hidden_path) = (setup.unset(skill, &case), setup.hidden_path(skill, &case, text));
        // A sweep has many cases, and a script's other cases show the same.
        let policy = case.origin.policy();
        let suspects_code = policy.is_promised()
            || policy.burden == Burden::Survives
            || policy.is_impatient() && policy.has_product && !policy.explores;
        let missing_programs = setup.missing_programs(skill, &case, failed, suspects_code);
        let (withheld, own_products) = (setup.withheld(skill, &case, &failed.run), self.own_products(made));
        let lacks_package =
            [Symptom::Module, Symptom::NodePackage, Symptom::Program].iter().any(|it| it.find(text).is_some());
        let refusal = conditions.refusal.as_ref().or(conditions.aside.as_ref().filter(|_| lacks_package));
        let failure = Failure {
            run: &failed.run,
            notes: &failed.notes,
            text,
            shortfall,
            has_report: failed.stdout.trim_ascii().split(|byte| *byte == b'\n').count() > 2 && failed.stderr.is_empty(),
            folder: &setup.view.skill,
            installed: &conditions.environment.packages,
            refusal: refusal.map(|refusal| (refusal.cause, &refusal.problem)),
            unset: &unset,
            hidden_path: hidden_path.as_deref(),
            withheld: withheld.as_ref(),
            missing_programs: &missing_programs,
            unmet_programs: &setup.unmet_programs(skill, &case),
            confined: setup.view.is_confined(),
        };
        let (original, mut tried, mut may_mend) = (Likeness::of(made, failed), Vec::new(), true);
        loop {
            let observations =
                Observations { tried: tried.clone(), ..Observations::new(self.setting(made, &own_products), failure) };
            let (step, site) = (observations.next(), observations.crash.and_then(|crash| crash.site));
            self.record.crash_site = site;
            if may_be_mended(&step)
                && std::mem::take(&mut may_mend)
                && let Some(mending) = self.mending(setup, failed)
            {
                return Ok(Conclusion::Mend(Box::new(mending)));
            }
            let control = match step {
                Step::Excused(remark) => return Ok(Conclusion::Passed(Some(remark))),
                Step::Decided(judgement) => return Ok(Conclusion::Failed(self.after_mending(judgement))),
                Step::Try(control) => control,
            };
            match self.try_control(&control, conditions, &original, may_restart).await? {
                Ok(effect) => tried.push((control, effect)),
                Err(restart) => return Ok(restart),
            }
        }
    }

    /// The control run's effect, or else the fresh start that takes its place.
    async fn try_control(
        &mut self,
        control: &Control,
        conditions: &Conditions,
        original: &Likeness,
        may_restart: bool,
    ) -> Result<Result<Effect, Conclusion>, Judgement> {
        let (mut case, mut changed, mut manner) = (&*self.case.clone(), conditions.clone(), Manner::Usual);
        let moved;
        let change = match control {
            Control::Install(_) | Control::NewerPython | Control::NewestPython if !may_restart => {
                return Ok(Ok(Effect::Impossible(None)));
            }
            Control::Install(packages) => return Ok(self.restart_with(packages, None, conditions).await),
            Control::NewerPython => return Ok(self.restart_with(&[], Some(1), conditions).await),
            Control::NewestPython => return self.try_newest_python(conditions, original).await,
            Control::Older(root) => return self.try_older(root, conditions).await.map(Ok),
            Control::DummyVariables(names) => {
                changed.variables = names.iter().map(|name| (name.clone(), DUMMY.into())).collect();
                ControlChange::DummyValues { names: names.clone() }
            }
            Control::StandIns(names) => {
                changed.stand_ins.clone_from(names);
                ControlChange::StandIns { names: names.clone() }
            }
            Control::Alone => {
                manner = Manner::Alone;
                ControlChange::Alone
            }
            Control::PlainPath => {
                let hosting = case.hosting.clone().map(|hosting| Hosting { has_space: false, ..hosting });
                moved = Case { hosting, ..case.clone() };
                case = &moved;
                ControlChange::PlainPath
            }
            Control::Documented => {
                let Some(example) = self.plan.example_for(case) else { return Ok(Ok(Effect::Impossible(None))) };
                case = example;
                ControlChange::DocumentedCommand
            }
        };
        self.control(change, (case, &changed, manner), Some(original)).await.map(Ok)
    }

    async fn control(
        &mut self,
        change: ControlChange,
        (case, conditions, manner): (&Case, &Conditions, Manner),
        original: Option<&Likeness>,
    ) -> Result<Effect, Judgement> {
        let made = self.run_in_sandbox(case, conditions, 1, manner).await?;
        self.record_control(change, &made)?;
        Ok(match &made.runs[0] {
            run if run.passed() => Effect::Passed,
            run if Some(&Likeness::of(&made, run)) == original => Effect::FailedAlike,
            _ => Effect::FailedDifferently,
        })
    }

    /// The conditions with more packages, or with a Python that is at least `ahead` releases newer.
    async fn improved(
        &self,
        packages: &[Requirement],
        ahead: Option<u8>,
        conditions: &Conditions,
    ) -> Result<Conditions, InstallProblem> {
        let (mut wish, (major, minor)) = (conditions.wish.clone(), python_of(conditions));
        wish.packages.extend(packages.iter().cloned());
        wish.oldest_python = ahead.map(|ahead| (major, minor + ahead)).or(wish.oldest_python);
        let better = self.runner.install(wish).await.map_err(|refusal| refusal.problem)?;
        let refusal = conditions.refusal.clone().or(better.refusal.clone());
        Ok(Conditions { refusal, aside: conditions.aside.clone(), ..better })
    }

    async fn restart_with(
        &mut self,
        packages: &[Requirement],
        ahead: Option<u8>,
        conditions: &Conditions,
    ) -> Result<Effect, Conclusion> {
        let better = match self.improved(packages, ahead, conditions).await {
            Ok(better) => better,
            Err(problem) => return Ok(Effect::Impossible(Some(problem))),
        };
        let learned = &mut self.history.learned;
        learned.packages.extend(packages.iter().cloned());
        learned.oldest_python = ahead.and(better.wish.oldest_python).or(learned.oldest_python);
        let change = ControlChange::BeforeInstall {
            packages: packages.iter().map(|package| package.name.clone()).collect(),
            python: ahead.map(|_| spelt(python_of(conditions))),
        };
        Err(Conclusion::Restart(Box::new(better), change))
    }

    /// What this Python's library lacks, a newer one's may have.
    async fn try_newest_python(
        &mut self,
        conditions: &Conditions,
        original: &Likeness,
    ) -> Result<Result<Effect, Conclusion>, Judgement> {
        let case = self.case.clone();
        for ahead in (1..=MAX_NEWER).rev() {
            let Ok(newest) = self.improved(&[], Some(ahead), conditions).await else { continue };
            let made = self.run_in_sandbox(&case, &newest, 1, Manner::Usual).await?;
            self.record_control(ControlChange::NewestPython { version: spelt(python_of(&newest)) }, &made)?;
            // Each Python words its errors in its own way, so the place tells whether it is the same.
            let site = made.runs[0].crash(self.skill, &made.setup).and_then(|crash| crash.site);
            if site == self.record.crash_site || Likeness::of(&made, &made.runs[0]) == *original {
                return Ok(Ok(Effect::FailedAlike));
            }
            return Ok(self.restart_with(&[], Some(ahead), conditions).await);
        }
        Ok(Ok(Effect::Impossible(None)))
    }

    /// Steps back through the releases that the skill's requirements allow: a major one first, then minor ones.
    async fn try_older(&mut self, root: &str, conditions: &Conditions) -> Result<Effect, Judgement> {
        let (case, ecosystem) = (self.case.clone(), self.case.ecosystem(self.skill));
        let provider = |conditions: &Conditions| match ecosystem {
            Ecosystem::Python => {
                let mut installed = conditions.environment.python_versions().into_iter();
                installed.find(|(name, _)| packages::get(ecosystem).provides(name, root))
            }
            Ecosystem::Node => conditions.environment.node_version(root).map(|version| (root.to_owned(), version)),
        };
        let mut newest = provider(conditions);
        for step in 0..MAX_OLDER {
            let Some((name, version)) = newest.clone() else { break };
            let mut parts = version.split('.');
            let (major, minor) = (parts.next().unwrap_or("0"), parts.next().unwrap_or("0"));
            let is_major = major != "0" && (step == 0 || minor == "0");
            let bound = if is_major { format!("<{major}") } else { format!("<{major}.{minor}") };
            match self.runner.install(bounded(&conditions.wish, ecosystem, &name, &bound)).await {
                Err(_) if step == 0 => {}
                Err(_) => break,
                Ok(older) => {
                    let change = ControlChange::OlderRelease { bound: format!("{name}{bound}") };
                    match self.control(change, (&case, &older, Manner::Usual), None).await? {
                        Effect::Passed => return Ok(Effect::PassedWith(format!("{name}{bound}"))),
                        _ => newest = provider(&older),
                    }
                }
            }
        }
        Ok(Effect::FailedAlike)
    }
}

fn python_of(conditions: &Conditions) -> (u8, u8) {
    conditions.environment.python.as_ref().map_or((3, 0), |(_, python)| python.version)
}

fn spelt((major, minor): (u8, u8)) -> String {
    format!("{major}.{minor}")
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
