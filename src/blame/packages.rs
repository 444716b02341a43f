//! Failures that come from what is installed: a package that is missing, or one that has changed.

use super::crash::Nature;
use super::{Control, Effect, Observations, Step, decided};
use crate::config::packages::{self, import_root, known_package};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Cause, Origin, Tier};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::script::Need;
use crate::parse::text::has_word;
use crate::skill::Declarations;

impl Observations<'_> {
    pub(super) fn interpreter(&self) -> Option<Step> {
        let seen = self.sees(Symptom::NewerPython)?;
        self.effect(Control::NewerPython).map_or_else(
            |ask| ask,
            |_| decided(Blame::Environment, Cause::Interpreter, format!("it needs a newer Python: {}", seen.line)),
        )
    }

    fn is_installed(&self, package: &Requirement) -> bool {
        self.failure.installed.iter().any(|installed| installed.name == package.name)
    }

    fn install(&self, mut wanted: Vec<Requirement>) -> Option<Step> {
        wanted.retain(|package| !self.is_installed(package));
        wanted.sort();
        wanted.dedup();
        let names: Vec<_> = wanted.iter().map(|package| package.name.clone()).collect();
        match self.effect(Control::Install(Some(wanted).filter(|wanted| !wanted.is_empty())?)) {
            Err(ask) => ask,
            Ok(Effect::Impossible(reason)) => decided(
                Blame::Environment,
                Cause::Package,
                format!("it needs {}, which could not be installed: {reason}", names.join(", ")),
            ),
            Ok(_) => None,
        }
    }

    pub(super) fn missing_package(&self) -> Option<Step> {
        let (skill, needs) = (self.setting.skill, self.setting.needs);
        let in_python = self.sees(Symptom::Module).map(|seen| (Ecosystem::Python, seen));
        let Some((ecosystem, seen)) = in_python.or_else(|| Some((Ecosystem::Node, self.sees(Symptom::NodePackage)?)))
        else {
            return self.package_behind_message();
        };
        let (table, root) = (packages::get(ecosystem), import_root(ecosystem, &seen.subject));
        let is_optional =
            Declarations::optional(skill, ecosystem).iter().any(|package| table.provides(&package.name, root));
        let is_bundled =
            skill.files.iter().any(|file| path::stem(&file.path) == root) && known_package(ecosystem, root).is_none();
        let is_installed = self.failure.installed.iter().any(|package| table.provides(&package.name, root));
        if is_optional && self.setting.tier == Tier::Extension {
            return match &self.crash {
                Some(crash) => decided(
                    Blame::Skill,
                    Cause::Crash,
                    format!("it has no fallback for an optional package: {}", crash.describe()),
                ),
                None => decided(
                    Blame::Environment,
                    Cause::Package,
                    format!("it declines without an optional package: {}", seen.line),
                ),
            };
        } else if is_bundled {
            let as_documented = self.setting.is_documented && self.crash.is_some();
            return as_documented.then(|| {
                decided(
                    Blame::Skill,
                    Cause::Crash,
                    format!("run as documented, it cannot import its own code: {}", self.gist()),
                )
            })?;
        } else if self.failure.refusal.is_some() {
            return self.lacking_install();
        } else if is_installed {
            // A part of the package is gone, which is a change in it.
            return self.older(root);
        } else if table.is_standard(root) {
            return decided(
                Blame::Environment,
                Cause::Interpreter,
                format!("this Python lacks a standard module: {}", seen.line),
            );
        }
        let declared = skill
            .declarations()
            .loose
            .iter()
            .find(|package| package.ecosystem == ecosystem && table.provides(&package.name, root));
        if let Some(package) =
            declared.cloned().or_else(|| known_package(ecosystem, root)).filter(|_| !table.is_platform(root))
        {
            return self.install(needs.missing_packages(Need::AtLoad).into_iter().chain([package]).collect());
        }
        match () {
            () if table.is_platform(root) || needs.unavailable.iter().any(|name| name == root) => decided(
                Blame::Environment,
                Cause::Package,
                format!("it needs `{root}`, which skillpulse cannot install from an index"),
            ),
            () if self.is_declared() => None,
            () => decided(
                Blame::Undetermined,
                Cause::Package,
                format!("it imports `{root}`, which is declared nowhere and is no known package"),
            ),
        }
    }

    /// Scripts catch an import error and word it as they like.
    fn package_behind_message(&self) -> Option<Step> {
        let text = self.failure.text.to_lowercase();
        let named = self.setting.needs.undeclared.iter().filter(|import| {
            import.need == Need::AtLoad
                || has_word(&text, &import.module.to_lowercase())
                || import.package.as_ref().is_some_and(|p| has_word(&text, &p.name))
        });
        let is_refusal =
            self.crash.as_ref().is_none_or(|crash| crash.nature == Nature::Other) && self.failure.refusal.is_none();
        let advised = crate::parse::install::requirements(&text)
            .into_iter()
            .filter(|package| packages::get(package.ecosystem).lists(&package.name));
        let advised =
            advised.filter(|_| self.failure.run.blocked_hosts.is_empty() && self.sees(Symptom::Absent).is_some());
        self.install(named.filter_map(|import| import.package.clone()).chain(advised).filter(|_| is_refusal).collect())
    }

    fn older(&self, root: &str) -> Option<Step> {
        match self.effect(Control::Older(root.into())) {
            Err(ask) => ask,
            Ok(Effect::Passed(bound)) => {
                decided(Blame::Skill, Cause::DependencyDrift, format!("{}; it works with `{bound}`", self.gist()))
            }
            Ok(_) => None,
        }
    }

    pub(super) fn changed_package(&self) -> Option<Step> {
        let crash =
            self.crash.as_ref().filter(|_| !self.failure.installed.is_empty() && self.failure.refusal.is_none())?;
        let ecosystem = self.setting.script.and_then(|script| script.ecosystem()).unwrap_or(Ecosystem::Python);
        let named = self.sees(Symptom::ChangedApi).map(|seen| import_root(ecosystem, &seen.subject).to_owned());
        let misused = crash.summary.contains("unexpected keyword argument")
            || self.setting.origin == Origin::Startup && crash.kind != "FileNotFoundError";
        let in_package = crash
            .inside_package
            .clone()
            .filter(|_| misused && self.failure.run.blocked_hosts.is_empty() && self.failure.unset.is_empty());
        let root = named.or(in_package).filter(|root| !packages::get(ecosystem).is_standard(root))?;
        self.older(&root)
    }

    pub(super) fn lacking_install(&self) -> Option<Step> {
        match self.failure.refusal? {
            (Cause::Requirements, _)
                if !self.is_declared()
                    && self
                        .sees(Symptom::Module)
                        .or(self.sees(Symptom::NodePackage))
                        .or(self.sees(Symptom::Absent))
                        .is_none() =>
            {
                None
            }
            (Cause::Requirements, reason) => {
                decided(Blame::Skill, Cause::Requirements, format!("its requirements cannot be installed: {reason}"))
            }
            (cause, reason) => decided(Blame::Environment, cause, format!("not checked: {reason}")),
        }
    }
}
