//! What is kept of a case's runs: their logs, and the conditions that they had. All of it is masked.

use std::io;

use crate::model::{ControlRun, Origin, Run};
use crate::run::case::run::CapturedRun;
use crate::run::case::{CaseRunner, SandboxRuns};
use crate::run::environment::Conditions;
use crate::run::logs;
use crate::run::sandbox::SandboxSetup;
use crate::run::sandbox::variables;

const MAX_KEPT_FILES: usize = 4;
const MAX_KEPT_FILE_BYTES: usize = 1 << 20;

impl CaseRunner<'_> {
    pub fn record(&mut self, made: &SandboxRuns, conditions: &Conditions) -> io::Result<()> {
        let store = |kind: &str, attempts: &[CapturedRun]| -> io::Result<Vec<Run>> {
            attempts
                .iter()
                .zip(1..)
                .map(|(attempt, number)| self.store(&format!("{kind}-{number}"), &made.setup, attempt))
                .collect()
        };
        (self.result.setup, self.result.runs) = (store("setup", &made.earlier)?, store("run", &made.attempts)?);
        self.record_conditions(&made.setup, conditions);
        Ok(())
    }

    pub fn record_conditions(&mut self, setup: &SandboxSetup, conditions: &Conditions) {
        let result = &mut self.result;
        result.host_folders.clone_from(&setup.host_folders);
        result.packages = conditions.environment.packages.iter().map(|package| package.spec.clone()).collect();
        result.installed = conditions.environment.releases();
        result.crash_site.iter_mut().for_each(|site| setup.redactor.mask(&mut site.source));
        result.variables = setup
            .variables
            .keys()
            .filter(|name| {
                self.case.env_overrides.contains_key(*name) || variables::concerns(self.skill, self.case, name)
            })
            .cloned()
            .collect();
        result.unset_variables = setup.unset(self.skill, self.case);
        result.timeouts = Some([self.case.cold_timeout, self.case.timeout].map(|timeout| timeout.as_secs_f64()));
        setup.redactor.mask(&mut result.command);
    }

    pub fn record_control(&mut self, change: String, lacked: Vec<String>, made: &SandboxRuns) -> io::Result<()> {
        let attempt = made.attempts.iter().find(|attempt| !attempt.passed()).unwrap_or(&made.attempts[0]);
        let run = self.store(&format!("control-{}", self.result.control_runs.len() + 1), &made.setup, attempt)?;
        self.result.control_runs.push(ControlRun { change, passed: attempt.passed(), lacked, run });
        Ok(())
    }

    /// Writes an attempt's logs, and returns its run, all masked.
    pub fn store(&self, name: &str, setup: &SandboxSetup, attempt: &CapturedRun) -> io::Result<Run> {
        let store = |ending: &str, content: &[u8]| {
            self.runner.logs.store(&self.skill.found.path, &self.case.id, &format!("{name}.{ending}"), content)
        };
        let mut run = attempt.run.clone();
        run.stdout = store("stdout.txt", &logs::clipped(&setup.redactor.bytes(&attempt.stdout)))?;
        run.stderr = store("stderr.txt", &logs::clipped(&setup.redactor.bytes(&attempt.stderr)))?;
        let worth_keeping = attempt.files.iter().filter(|(_, content)| {
            name == "run-1" && self.case.origin != Origin::Sweep && (1..=MAX_KEPT_FILE_BYTES).contains(&content.len())
        });
        for ((file, content), number) in worth_keeping.take(MAX_KEPT_FILES).zip(1..) {
            // Anything but a raster picture is kept as text, so that no browser runs it.
            let extension = Some(crate::parse::path::extension(file))
                .filter(|own| crate::parse::one_of(own, "png jpg jpeg gif webp"));
            let kept = store(&format!("file-{number}.{}", extension.unwrap_or("txt")), &setup.redactor.bytes(content))?;
            run.kept_files.insert(setup.plain(file), kept);
        }
        for (kind, content) in attempt.records.iter().filter(|(_, content)| !content.is_empty()) {
            let kept = store(&format!("{kind}.txt"), &logs::clipped(&setup.redactor.bytes(content)))?;
            run.kept_files.insert(format!("[{kind}]"), kept);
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
