//! Whether the packages that a skill's install lines name are in their index, with those extras.

use crate::cases::examples::InstallLine;
use crate::config::catalogue;
use crate::model::{Cause, Confidence, InstallProblem, Severity};
use crate::parse::pattern;
use crate::provision::{Purpose, Wish};
use crate::rules::Findings;
use crate::run::Runner;
use crate::run::schedule::SkillCases;
use crate::wording::examples as words;

const MAX_LOOKED_UP: usize = 30;

/// Whether the line is one to copy. `pip install my-package` teaches the command, and a sentence may name a wrong one.
fn is_meant(line: &InstallLine) -> bool {
    let stands_in = catalogue::rule(super::RULE).words("stands_in");
    line.is_plain && !stands_in.occur_in(&line.package.name) && (line.is_in_block || line.package.name.contains('-'))
}

impl Runner {
    pub async fn look_up_install_lines(&self, work: &SkillCases) {
        let (lines, mut findings, mut seen) = (&work.plan.examples.install_lines, Findings::default(), Vec::new());
        let is_elsewhere =
            |line: &InstallLine| lines.iter().any(|other| !other.is_plain && other.package.name == line.package.name);
        let signs_in = pattern!(
            r"(?i)npm login|\.npmrc|npm_token|(private|internal|own|company) (npm |package )?(registry|package)|monorepo|workspace:"
        );
        let has_private_packages = work.skill.documents.iter().any(|document| signs_in.is_match(&document.text));
        let may_be_private = |line: &InstallLine| has_private_packages && line.package.name.starts_with('@');
        for line in lines.iter().filter(|line| is_meant(line) && !is_elsewhere(line) && !may_be_private(line)) {
            if seen.contains(&&line.package) || seen.len() == MAX_LOOKED_UP {
                continue;
            }
            seen.push(&line.package);
            let wish = Wish { packages: vec![line.package.clone()], purpose: Purpose::LookUp, ..Wish::default() };
            let problem = match self.install(wish).await {
                Err(refusal) if refusal.cause == Cause::Requirements => refusal.problem,
                Ok(ref had) if let Some(gap) = had.environment.gaps.first() => gap.problem.clone(),
                _ => continue,
            };
            let is_its_own = problem.subject() == Some(&line.package.name) && !work.skill.is_called(&line.package.name);
            if is_its_own && matches!(problem, InstallProblem::Unsatisfiable { .. } | InstallProblem::NoExtra { .. }) {
                let (message, remedy) = words::uninstallable(&line.package.spec, &problem);
                // The index that we ask may be a mirror, and the author's readers may have another.
                findings
                    .add(super::RULE, &line.package.name, (&line.file, line.line), message)
                    .soften_if(true, Severity::Warning)
                    .confidence(Confidence::Likely)
                    .remedy(remedy);
            }
        }
        work.hand_in_findings(findings);
    }
}
