//! What is kept of a case while it runs, and the report's entry that is made from it at the end. All of it is masked.

use std::collections::BTreeMap;
use std::io;

use super::run::CapturedRun;
use super::{CaseRunner, SandboxRuns};
use crate::blame::Judgement;
use crate::cases::Case;
use crate::model::{
    CaseResult, ControlChange, ControlRun, HostFolder, Lack, LinesRun, Outcome, OutputCheck, PromptResult, Run, Site,
    Work,
};
use crate::run::environment::Conditions;
use crate::run::logs;
use crate::run::sandbox::{SandboxSetup, variables};
use crate::wording::Remark;

const MAX_KEPT_FILES: usize = 4;
const MAX_KEPT_FILE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Record {
    /// `None` where it passed.
    pub failure: Option<(Outcome, Judgement)>,
    pub crash_site: Option<Site>,
    pub earlier: Vec<Run>,
    pub runs: Vec<Run>,
    /// Each with whether it passed.
    pub controls: Vec<(ControlChange, bool, Run)>,
    pub remarks: Vec<Remark>,
    pub work: Option<Work>,
    worked_in_steps: Vec<String>,
    pub lacks: Vec<Vec<Lack>>,
    pub output: Option<OutputCheck>,
    pub structure: Vec<String>,
    pub prompt: Option<PromptResult>,
    pub mishap: Option<super::encoding::Mishap>,
    lines: BTreeMap<String, LinesRun>,
    was_accepted: bool,
    given: Option<Given>,
}

/// What the case's sandbox had.
struct Given {
    command: String,
    host_folders: Vec<HostFolder>,
    packages: Vec<String>,
    installed: BTreeMap<String, String>,
    variables: Vec<String>,
    unset: Vec<String>,
}

fn control_run((change, passed, run): (ControlChange, bool, Run)) -> ControlRun {
    let lacked = match &change {
        ControlChange::BeforeInstall { python: Some(version), .. } => vec![format!("a Python newer than {version}")],
        ControlChange::BeforeInstall { packages, .. } => packages.clone(),
        _ => Vec::new(),
    };
    ControlRun { change: change.to_string(), changed: Some(change), passed, lacked, run }
}

impl Record {
    pub fn into_result(self, case: &Case) -> CaseResult {
        let blank = case.blank_result();
        let mut result = CaseResult {
            crash_site: self.crash_site,
            setup: self.earlier,
            runs: self.runs,
            control_runs: self.controls.into_iter().map(control_run).collect(),
            notes: self.remarks.iter().map(ToString::to_string).collect(),
            work: self.work,
            worked_in_steps: self.worked_in_steps,
            lacks: self.lacks,
            lines_run: self.lines,
            overrules_reading: case.misfits && self.was_accepted,
            output: self.output,
            structure: self.structure,
            prompt: self.prompt.or(blank.prompt.clone()),
            ..blank
        };
        if let Some(given) = self.given {
            (result.command, result.host_folders) = (given.command, given.host_folders);
            (result.packages, result.installed) = (given.packages, given.installed);
            (result.variables, result.unset_variables) = (given.variables, given.unset);
            result.timeouts = Some([case.cold_timeout, case.timeout].map(|timeout| timeout.as_secs_f64()));
        }
        if let Some((outcome, judgement)) = self.failure {
            result.conclude(outcome, judgement);
        }
        result
    }
}

impl CaseRunner<'_> {
    pub(super) fn record_runs(&mut self, made: &SandboxRuns, conditions: &Conditions) -> io::Result<()> {
        let store = |kind: &str, runs: &[CapturedRun]| -> io::Result<Vec<Run>> {
            runs.iter()
                .zip(1..)
                .map(|(run, number)| self.store(&format!("{kind}-{number}"), &made.setup, run))
                .collect()
        };
        (self.record.earlier, self.record.runs) = (store("setup", &made.earlier)?, store("run", &made.runs)?);
        let first = &made.runs[0];
        let (scripts, steps): (Vec<_>, Vec<_>) = self.steps_that_worked(made).into_iter().unzip();
        let mut notes = first.notes.clone();
        steps.into_iter().for_each(|step| notes.join(step.notes.clone()));
        self.record.worked_in_steps = scripts;
        self.record.lines = notes.lines_run().map(|(file, lines)| (file.clone(), lines)).collect();
        // A script that reads its arguments by hand may pass over a flag that it does not know.
        let script = self.case.script.as_ref().and_then(|script| self.skill.script(script));
        let has_parser = script.is_some_and(|script| script.facts.interface.has_parser());
        self.record.was_accepted =
            has_parser && first.notes.rejection.is_none() && (first.passed() || first.notes.accepted == Some(true));
        self.record_conditions(&made.setup, conditions);
        Ok(())
    }

    pub fn record_conditions(&mut self, setup: &SandboxSetup, conditions: &Conditions) {
        let (skill, case, environment) = (self.skill, &self.case, &conditions.environment);
        let is_its_own =
            |name: &&String| case.env_overrides.contains_key(*name) || variables::concerns(skill, case, name);
        self.record.crash_site.iter_mut().for_each(|site| setup.redactor.mask(&mut site.source));
        self.record.given = Some(Given {
            command: setup.redactor.mask_data(case.command.clone()),
            host_folders: setup.host_folders.clone(),
            packages: environment.packages.iter().map(|package| package.spec.clone()).collect(),
            installed: environment.releases(),
            variables: setup.variables.keys().filter(is_its_own).cloned().collect(),
            unset: setup.unset(skill, case),
        });
    }

    pub(super) fn record_control(&mut self, change: ControlChange, made: &SandboxRuns) -> io::Result<()> {
        let captured = made.runs.iter().find(|run| !run.passed()).unwrap_or(&made.runs[0]);
        let run = self.store(&format!("control-{}", self.record.controls.len() + 1), &made.setup, captured)?;
        self.record.controls.push((change, captured.passed(), run));
        Ok(())
    }

    /// Writes a run's logs, and returns its entry, all masked.
    pub fn store(&self, name: &str, setup: &SandboxSetup, captured: &CapturedRun) -> io::Result<Run> {
        let store = |ending: &str, content: &[u8]| {
            self.runner.logs.store(&self.skill.found.path, &self.case.id, &format!("{name}.{ending}"), content)
        };
        let mut run = captured.run.clone();
        run.stdout = store("stdout.txt", &logs::clipped(&setup.redactor.bytes(&captured.stdout)))?;
        run.stderr = store("stderr.txt", &logs::clipped(&setup.redactor.bytes(&captured.stderr)))?;
        let worth_keeping = captured.files.iter().filter(|(_, content)| {
            name == "run-1" && !self.case.origin.policy().explores && (1..=MAX_KEPT_FILE_BYTES).contains(&content.len())
        });
        for ((file, content), number) in worth_keeping.take(MAX_KEPT_FILES).zip(1..) {
            // Anything but a raster picture is kept as text, so that no browser runs it.
            let extension = Some(crate::parse::path::extension(file))
                .filter(|own| crate::parse::one_of(own, "png jpg jpeg gif webp"));
            let kept = store(&format!("file-{number}.{}", extension.unwrap_or("txt")), &setup.redactor.bytes(content))?;
            run.kept_files.insert(setup.plain(file), kept);
        }
        for (kind, content) in captured.records.iter().filter(|(_, content)| !content.is_empty()) {
            let kept = store(&format!("{kind}.txt"), &logs::clipped(&setup.redactor.bytes(content)))?;
            run.kept_files.insert(format!("[{kind}]"), kept);
        }
        if name == "run-1" && !(self.case.origin.policy().explores && captured.passed()) {
            let mut files: Vec<_> = self.case.files.iter().map(|(file, content)| (file.as_str(), content)).collect();
            files.sort_by_key(|(file, _)| !self.case.command.contains(file));
            let given = [("[stdin]", &self.case.stdin)].into_iter().chain(files);
            let texts = given.filter(|(_, content)| !content.is_empty() && str::from_utf8(content).is_ok());
            for ((file, content), number) in texts.take(MAX_KEPT_FILES).zip(1..) {
                let kept = store(&format!("input-{number}.txt"), &logs::clipped(&setup.redactor.bytes(content)))?;
                run.inputs.insert(setup.plain(file), kept);
            }
        }
        if let Some(seen) = &mut run.conversation {
            let calls = seen.calls.iter_mut().flat_map(|call| [&mut call.tool, &mut call.arguments, &mut call.result]);
            calls
                .chain(seen.points.iter_mut().map(|point| &mut point.evidence))
                .for_each(|text| *text = setup.plain(text));
        }
        run.files.iter_mut().for_each(|file| *file = setup.plain(file));
        let requests = run.requests.iter_mut().flat_map(|request| [&mut request.url, &mut request.body]);
        requests
            .chain(&mut run.blocked_hosts)
            .chain(&mut run.denied)
            .chain([&mut run.command])
            .for_each(|text| setup.redactor.mask(text));
        Ok(run)
    }
}
