//! What is kept of a case's runs: their logs, and the conditions that they had. All of it is masked.

use std::io;

use super::attempt::Attempt;
use super::conditions::Conditions;
use super::stage::Layout;
use super::trial::{Sitting, Trial};
use super::{logs, variables};
use crate::model::{ControlRun, Origin, Run};

const MAX_KEPT_FILES: usize = 4;
const MAX_KEPT_FILE_BYTES: usize = 1 << 20;

impl Trial<'_> {
    pub(super) fn record(&mut self, sitting: &Sitting, conditions: &Conditions) -> io::Result<()> {
        let store = |kind: &str, attempts: &[Attempt]| -> io::Result<Vec<Run>> {
            attempts
                .iter()
                .zip(1..)
                .map(|(attempt, number)| self.store(&format!("{kind}-{number}"), &sitting.layout, attempt))
                .collect()
        };
        (self.result.setup, self.result.runs) = (store("setup", &sitting.setup)?, store("run", &sitting.attempts)?);
        self.record_conditions(&sitting.layout, conditions);
        Ok(())
    }

    pub(super) fn record_conditions(&mut self, layout: &Layout, conditions: &Conditions) {
        let result = &mut self.result;
        result.host_folders.clone_from(&layout.host_folders);
        result.packages = conditions.environment.packages.iter().map(|package| package.spec.clone()).collect();
        result.installed = conditions.environment.releases();
        result.crash_site.iter_mut().for_each(|site| layout.redactor.mask(&mut site.source));
        result.variables = layout
            .variables
            .keys()
            .filter(|name| {
                self.case.env_overrides.contains_key(*name) || variables::concerns(self.skill, self.case, name)
            })
            .cloned()
            .collect();
        result.unset_variables = layout.unset(self.skill, self.case);
        result.timeouts = Some([self.case.cold_timeout, self.case.timeout].map(|timeout| timeout.as_secs_f64()));
        layout.redactor.mask(&mut result.command);
    }

    pub(super) fn record_control(&mut self, change: String, lacked: Vec<String>, sitting: &Sitting) -> io::Result<()> {
        let attempt = sitting.attempts.iter().find(|attempt| !attempt.passed()).unwrap_or(&sitting.attempts[0]);
        let run = self.store(&format!("control-{}", self.result.control_runs.len() + 1), &sitting.layout, attempt)?;
        self.result.control_runs.push(ControlRun { change, passed: attempt.passed(), lacked, run });
        Ok(())
    }

    /// Writes an attempt's logs, and returns its run, all masked.
    pub(super) fn store(&self, name: &str, layout: &Layout, attempt: &Attempt) -> io::Result<Run> {
        let store = |ending: &str, content: &[u8]| {
            self.runner.logs.store(&self.skill.found.path, &self.case.id, &format!("{name}.{ending}"), content)
        };
        let mut run = attempt.run.clone();
        run.stdout = store("stdout.txt", &logs::clipped(&layout.redactor.bytes(&attempt.stdout)))?;
        run.stderr = store("stderr.txt", &logs::clipped(&layout.redactor.bytes(&attempt.stderr)))?;
        let worth_keeping = attempt.files.iter().filter(|(_, content)| {
            name == "run-1" && self.case.origin != Origin::Sweep && (1..=MAX_KEPT_FILE_BYTES).contains(&content.len())
        });
        for ((file, content), number) in worth_keeping.take(MAX_KEPT_FILES).zip(1..) {
            // Anything but a raster picture is kept as text, so that no browser runs it.
            let extension = Some(crate::parse::path::extension(file))
                .filter(|own| crate::parse::one_of(own, "png jpg jpeg gif webp"));
            let kept =
                store(&format!("file-{number}.{}", extension.unwrap_or("txt")), &layout.redactor.bytes(content))?;
            run.kept_files.insert(layout.plain(file), kept);
        }
        for (kind, content) in attempt.records.iter().filter(|(_, content)| !content.is_empty()) {
            let kept = store(&format!("{kind}.txt"), &logs::clipped(&layout.redactor.bytes(content)))?;
            run.kept_files.insert(format!("[{kind}]"), kept);
        }
        if let Some(seen) = &mut run.conversation {
            let calls = seen.calls.iter_mut().flat_map(|call| [&mut call.tool, &mut call.arguments, &mut call.result]);
            calls
                .chain(seen.points.iter_mut().map(|point| &mut point.evidence))
                .for_each(|text| *text = layout.plain(text));
        }
        run.files.iter_mut().for_each(|file| *file = layout.plain(file));
        let requests = run.requests.iter_mut().flat_map(|request| [&mut request.url, &mut request.body]);
        requests
            .chain(&mut run.blocked_hosts)
            .chain(&mut run.denied)
            .chain([&mut run.command])
            .for_each(|text| layout.redactor.mask(text));
        Ok(run)
    }
}
