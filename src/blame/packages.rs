//! Failures that come from what is installed: a package that is missing, or one that has changed.

use super::crash::Nature;
use super::{Control, Effect, Observations, Step, decided};
use crate::config::packages::{self, import_root, known_package};
use crate::config::symptoms::Symptom;
use crate::model::{Blame, Cause, Reason, Tier};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::script::Need;
use crate::parse::text::has_word;
use crate::skill::Declarations;

impl Observations<'_> {
    pub(super) fn interpreter(&self) -> Option<Step> {
        // A script may test the version itself, and say so in its own words.
        let seen = self.sees(Symptom::NewerPython)?;
        match self.effect(Control::NewerPython) {
            Err(ask) => ask,
            Ok(_) => decided(Blame::Environment, Cause::Interpreter, Reason::NewerPython { said: seen.line }),
        }
    }

    fn is_installed(&self, package: &Requirement) -> bool {
        self.failure.installed.iter().any(|installed| installed.name == package.name)
    }

    fn install(&self, mut wanted: Vec<Requirement>) -> Option<Step> {
        wanted.retain(|package| !self.is_installed(package));
        wanted.sort();
        wanted.dedup();
        let packages = wanted.iter().map(|package| package.name.clone()).collect();
        match self.effect(Control::Install(Some(wanted).filter(|wanted| !wanted.is_empty())?)) {
            Err(ask) => ask,
            Ok(Effect::Impossible(problem)) => {
                decided(Blame::Environment, Cause::Package, Reason::NotInstalled { packages, problem: problem.clone() })
            }
            Ok(_) => None,
        }
    }

    pub(super) fn missing_package(&self) -> Option<Step> {
        let (skill, needs) = (self.setting.skill, self.setting.needs);
        let in_python = self.sees_raised(Symptom::Module).map(|seen| (Ecosystem::Python, seen));
        let Some((ecosystem, seen)) =
            in_python.or_else(|| Some((Ecosystem::Node, self.sees_raised(Symptom::NodePackage)?)))
        else {
            return self.package_behind_message();
        };
        let (table, root) = (packages::get(ecosystem), import_root(ecosystem, &seen.subject));
        let is_optional =
            Declarations::optional(skill, ecosystem).iter().any(|package| table.provides(&package.name, root));
        let is_bundled =
            skill.files.iter().any(|file| path::stem(&file.path) == root) && known_package(ecosystem, root).is_none();
        let is_installed = self.failure.installed.iter().any(|package| table.provides(&package.name, root));
        let module = root.to_owned();
        if is_optional && self.setting.tier == Tier::Extension {
            return match self.uncaught() {
                Some(_) => self.judged(Blame::Skill, Cause::Crash, Reason::NoFallback { module }),
                None => decided(
                    Blame::Environment,
                    Cause::Package,
                    Reason::DeclinesWithoutOptional { module, said: seen.line },
                ),
            };
        } else if is_bundled {
            let as_documented = self.setting.is_documented && self.uncaught().is_some() && !self.is_in_doubt();
            return as_documented.then(|| self.judged(Blame::Skill, Cause::Crash, Reason::CannotImportOwnCode))?;
        } else if self.failure.refusal.is_some() {
            return self.lacking_install();
        } else if is_installed {
            // A part of the package is gone, which is a change in it.
            return self.older(root);
        } else if table.is_standard(root) {
            return decided(Blame::Environment, Cause::Interpreter, Reason::NoStandardModule { module });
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
        if table.is_platform(root) || needs.unavailable.contains(&module) {
            return decided(Blame::Environment, Cause::Package, Reason::NotInAnIndex { module });
        }
        (!self.is_promised()).then(|| decided(Blame::Undetermined, Cause::Package, Reason::UnknownImport { module }))?
    }

    /// Nothing is installed for other languages, so a package that one of them misses says nothing of the skill.
    pub(super) fn foreign_package(&self) -> Option<Step> {
        let name = self.sees_raised(Symptom::ForeignPackage)?.subject;
        let stem = path::stem(&name);
        let is_bundled = self.setting.skill.files.own().any(|file| path::stem(file) == stem);
        (!is_bundled).then(|| decided(Blame::Environment, Cause::Package, Reason::ForeignPackage { name }))?
    }

    /// Scripts catch an import error and word it as they like.
    fn package_behind_message(&self) -> Option<Step> {
        let text = self.failure.text.to_lowercase();
        if self.failure.notes.rule_out_the_machine() && !self.setting.script?.source.contains("find_spec") {
            return None;
        }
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
            Ok(Effect::PassedWith(bound)) => {
                let reason = Reason::WorksWithOlder { module: root.into(), bound: bound.clone() };
                self.judged(Blame::Skill, Cause::DependencyDrift, reason)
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
            || self.only_starts() && crash.kind != "FileNotFoundError";
        let in_package = crash
            .inside_package
            .clone()
            .filter(|_| misused && self.failure.run.blocked_hosts.is_empty() && self.failure.unset.is_empty());
        // On a table of our making, a member that is absent is most likely a column.
        let about = crash.about_package.clone().filter(|_| self.setting.inputs != super::Inputs::MadeUp);
        let root = named.or(in_package).or(about).filter(|root| !packages::get(ecosystem).is_standard(root))?;
        self.older(&root)
    }

    pub(super) fn lacking_install(&self) -> Option<Step> {
        match self.failure.refusal? {
            (Cause::Requirements, _)
                if !self.is_promised()
                    && self
                        .sees(Symptom::Module)
                        .or(self.sees(Symptom::NodePackage))
                        .or(self.sees(Symptom::Absent))
                        .is_none() =>
            {
                None
            }
            (Cause::Requirements, problem) => {
                decided(Blame::Skill, Cause::Requirements, Reason::BadRequirements { problem: problem.clone() })
            }
            (cause, problem) => decided(Blame::Environment, cause, Reason::Install { problem: problem.clone() }),
        }
    }
}
