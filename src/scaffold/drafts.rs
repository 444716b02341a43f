//! Picks the derived cases that are worth declaring, and tries each in the form in which it would be written.

use std::collections::BTreeMap;
use std::io;

use super::text::{Draft, SampleFiles};
use super::{NewFile, expectations};
use crate::cases::{Case, Plan, declared};
use crate::config::health::{self, Expect, Health};
use crate::config::toml_file::Document;
use crate::model::{CaseResult, Origin, SkillReport, Work};
use crate::parse::manifest::Requirement;
use crate::parse::path;
use crate::run::{CapturedRun, LiveCase, Runner};
use crate::skill::Skill;

const CASES_PER_SCRIPT: usize = 3;
const TRIES_PER_SCRIPT: usize = 6;
const HEADER: &str = "# Drafted by `skillpulse init` from commands that passed. Each is a core case: if it fails by the \
                      skill's\n# fault, the skill is fatal. Check that the inputs and expectations say what you mean.\n";

fn is_candidate(case: &&CaseResult) -> bool {
    case.passed()
        && case.prompt.is_none()
        && matches!(case.origin, Origin::Startup | Origin::Documented | Origin::Sweep)
        && case.output.as_ref().is_none_or(|output| output.problems.is_empty())
}

pub fn has_candidates(report: &SkillReport) -> bool {
    report.cases.iter().any(|case| is_candidate(&case))
}

/// The inputs that are kept beside `health.toml`, then that file. Nothing where no draft passed.
pub async fn health_files(runner: &Runner, skill: &Skill, report: &SkillReport) -> io::Result<Vec<NewFile>> {
    let mut drafter = Drafter { runner, skill, report, plan: Plan::full(skill, None), drafts: Vec::new() };
    drafter.draft_each_script(|case| case.work == Some(Work::Done), CASES_PER_SCRIPT).await?;
    if drafter.drafts.is_empty() {
        drafter.draft_each_script(|case| case.work != Some(Work::Done), 1).await?;
    }
    if drafter.drafts.is_empty() {
        return Ok(Vec::new());
    }
    let mut samples = SampleFiles::new(skill);
    let cases: String = drafter.drafts.iter().map(|draft| draft.text(&mut samples)).collect();
    Ok(samples.files.into_iter().chain([(health::FILE.into(), format!("{HEADER}{cases}").into())]).collect())
}

struct Drafter<'a> {
    runner: &'a Runner,
    skill: &'a Skill,
    report: &'a SkillReport,
    plan: Plan,
    drafts: Vec<Draft>,
}

impl Drafter<'_> {
    async fn draft_each_script(&mut self, is_wanted: fn(&CaseResult) -> bool, most: usize) -> io::Result<()> {
        let mut by_script: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for case in self.report.cases.iter().filter(is_candidate).filter(|case| is_wanted(case)) {
            by_script.entry(&case.script).or_default().push(case);
        }
        for mut cases in by_script.into_values() {
            // The author's own commands first, and those that had the least made up.
            cases.sort_by_key(|case| (case.origin, case.against.len(), case.made_up.len()));
            let before = self.drafts.len();
            for result in cases.into_iter().take(TRIES_PER_SCRIPT) {
                let Some(draft) = self.try_out(result).await? else { continue };
                if self.drafts[before..].iter().all(|known| !known.expects_the_same(&draft)) {
                    self.drafts.push(draft);
                }
                if self.drafts.len() - before == most {
                    break;
                }
            }
        }
        Ok(())
    }

    fn free_id(&self, result: &CaseResult) -> String {
        let stem = path::stem(result.script.as_deref().unwrap_or("case")).replace('_', "-");
        let taken = self.drafts.iter().map(|draft| &draft.case.id);
        let taken: Vec<_> = taken.chain(self.skill.health.cases.iter().map(|case| &case.id)).collect();
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        std::iter::once(stem.clone()).chain(numbered).find(|id| !taken.contains(&id)).unwrap_or_default()
    }

    /// `None` where the case cannot be written down, does not pass in that form, or shows nothing steady.
    async fn try_out(&self, result: &CaseResult) -> io::Result<Option<Draft>> {
        let Some(mut draft) = self.draft(result) else { return Ok(None) };
        let Some(case) = self.read_back(&draft) else { return Ok(None) };
        let Some(mut samples) = self.sample(&case, Origin::Declared.policy().runs).await? else { return Ok(None) };
        // A scan excuses later runs that all trip on what the first one wrote, and no other failure.
        let trips = !samples[0].files.is_empty() && !samples[1..].iter().any(CapturedRun::passed);
        samples.truncate(if trips { 1 } else { usize::MAX });
        // Paths and ids differ in a second sandbox.
        let Some(fresh) = self.sample(&case, 1).await? else { return Ok(None) };
        samples.extend(fresh);
        if !samples.iter().all(CapturedRun::passed) {
            return Ok(None);
        }
        let steady = expectations::steady(self.skill, &case, result, &samples);
        let says_something = steady.has_typed_checks() || steady.stderr.asks_for_text();
        draft.case.expect = Expect { exit: case.expect.exit, ..steady };
        draft.seconds = samples.iter().map(|sample| sample.run.seconds).fold(draft.seconds, f64::max);
        Ok(says_something.then_some(draft))
    }

    fn draft(&self, result: &CaseResult) -> Option<Draft> {
        let mut case = self.plan.find(self.skill, &result.id)?.as_mended(self.skill, &result.lacks);
        let run = result.runs.first()?;
        // A command that was masked holds a secret, which must not be written down.
        if run.command != case.command || std::str::from_utf8(&case.stdin).is_err() {
            return None;
        }
        // A document's step may fail where its command works without it. A declared step may not.
        let steps = case.setup.iter().zip(&result.setup);
        let passed = steps.filter(|(line, step)| step.exit_code == Some(0) && step.command == **line);
        case.setup = passed.map(|(line, _)| line.clone()).collect();
        // Of two files with one path, the later was the one in place.
        let by_path = case.files.drain(..).filter(|(file, _)| !file.starts_with('/'));
        let by_path: BTreeMap<_, _> = by_path.map(|file| (path::join("", &file.0), file)).collect();
        let is_needed = |target: &str, file: &str| {
            let holds_another = || by_path.keys().any(|other| path::is_below(other, target));
            let is_there_anyway = matches!(target, "" | "~") || file.ends_with('/') && holds_another();
            !is_there_anyway && !path::leaves_root(target)
        };
        let needed = by_path.iter().filter(|(target, (file, _))| is_needed(target, file));
        case.files = needed.map(|(_, file)| file.clone()).collect();
        case.id = self.free_id(result);
        case.expect = Expect { exit: run.exit_code?, ..Expect::default() };
        Some(Draft { case, seconds: run.seconds, does_work: result.work == Some(Work::Done) })
    }

    /// The case that a scan would make of the draft's text. It keeps a derived case's origin, and so its few rights.
    fn read_back(&self, draft: &Draft) -> Option<Case> {
        let text = draft.text(&mut SampleFiles::new(self.skill));
        let health = Health::parse(&text).inspect_err(|error| tracing::debug!(%error, text, "invalid draft")).ok()?;
        let case = declared::case(self.skill, health.cases.first()?, Document::of("").top());
        // The files beside health.toml are not written yet.
        Some(Case { origin: draft.case.origin, files: draft.case.files.clone(), ..case })
    }

    /// The runs of one fresh sandbox; `None` where a step failed.
    async fn sample(&self, case: &Case, count: usize) -> io::Result<Option<Vec<CapturedRun>>> {
        let of_script = self.report.cases.iter().filter(|other| other.script == case.script);
        let lacked = of_script.flat_map(CaseResult::lacked);
        let added = lacked.filter_map(|name| Requirement::named(case.ecosystem(self.skill), name)).collect();
        let opened = LiveCase::open(self.runner, self.skill, case, added).await;
        let Ok(mut live) = opened.inspect_err(|error| tracing::debug!(%error, case = case.id, "not tried")) else {
            return Ok(None);
        };
        live.run_earlier_steps().await?;
        let mut samples = Vec::new();
        while samples.len() < count && live.step_failure().is_none() {
            samples.push(live.sample().await?);
        }
        live.close().await;
        Ok(Some(samples).filter(|samples| !samples.is_empty()))
    }
}
