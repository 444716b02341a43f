//! The findings that only a run can give.

use crate::blame::{Control, Effect};
use crate::config::packages;
use crate::model::{Blame, Cause, Origin, Severity, Tier};
use crate::parse::manifest::Requirement;
use crate::parse::path;
use crate::rules::report_undeclared;
use crate::run::case::CaseRunner;

impl CaseRunner<'_> {
    /// Where the case is written, or else its script.
    fn place(&self) -> (String, u32) {
        let script = self.case.script.clone().filter(|script| self.skill.script(script).is_some());
        self.case.source.clone().unwrap_or_else(|| (script.unwrap_or_else(|| self.skill.found.entry.clone()), 1))
    }

    pub fn report_drift(&mut self, tried: &[(Control, Effect)]) {
        let (file, line) = self.result.crash_site.clone().map_or_else(|| self.place(), |site| (site.file, site.line));
        for (control, effect) in tried {
            if let (Control::Older(root), Effect::Passed(bound)) = (control, effect) {
                let message =
                    format!("`{file}` fails with the newest `{root}` that the skill allows, and works with `{bound}`");
                self.findings
                    .add("dependency-drift", root, (&file, line), message)
                    .script(&file)
                    .remedy(format!("Require `{bound}`, or port the code."));
            }
        }
    }

    pub fn report_findings(&mut self) {
        let ((file, line), case) = (self.place(), self.case);
        let evidence = self.result.evidence.clone().unwrap_or_default();
        if self.result.blame == Some(Blame::Case) {
            let message = format!("the case `{}` is out of date: {evidence}", case.id);
            self.findings.add("case-drift", &case.id, (&file, line), message).finding.script = case.script.clone();
        }
        if let Some(output) = self
            .result
            .output
            .as_ref()
            .filter(|output| !output.problems.is_empty() && matches!(case.origin, Origin::Declared | Origin::Eval))
        {
            let message = format!(
                "the `{}` profile rejects the output of `{}`: {}",
                output.profile,
                case.id,
                output.problems.join("; ")
            );
            self.findings
                .add("poor-output", &case.id, (&file, line), message)
                .soften_if(case.tier != Tier::Core, Severity::Note);
        }
        if self.result.blames_skill()
            && self.result.cause == Some(Cause::Requirements)
            && case.needs.broken_manifest.is_none()
        {
            self.report_requirements(evidence);
        }
        if self.result.passed() && self.result.lacked().next().is_some() {
            self.learned.packages.clone().iter().for_each(|package| self.report_if_undeclared(package));
        }
    }

    fn report_requirements(&mut self, message: String) {
        let is_named = |package: &&Requirement| message.contains(&package.name);
        let mut manifests = self.skill.declarations().manifests.iter();
        let found = manifests.find_map(|(file, manifest)| Some((file, manifest.requirements.iter().find(is_named)?)));
        let (file, line) = found.map_or_else(
            || self.place(),
            |(file, package)| {
                let source = crate::parse::manifest::normalise(&self.skill.read(file).unwrap_or_default());
                (file.clone(), crate::parse::text::line_at(&source, source.find(&package.name).unwrap_or(0)))
            },
        );
        self.findings.add("bad-requirements", &file, (&file, line), message);
    }

    fn report_if_undeclared(&mut self, package: &Requirement) {
        let declarations = self.skill.declarations();
        let table = packages::get(package.ecosystem);
        if let Some(import) =
            self.case.needs.undeclared.iter().find(|import| table.provides(&package.name, &import.module))
        {
            report_undeclared(import, &mut self.findings);
        } else if declarations.loose.iter().all(|named| named.name != package.name)
            && !declarations.names_package(&package.name)
        {
            let (file, line) = self.place();
            let script = self.case.script.clone().unwrap_or_else(|| file.clone());
            let message =
                format!("{} runs only with `{}`, which is declared nowhere", path::file_name(&script), package.name);
            self.findings
                .add("undeclared-dependency", &package.name, (&file, line), message)
                .script(&script)
                .remedy(format!("Declare the package `{}`.", package.name));
        }
    }
}
