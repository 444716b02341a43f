//! Works out repairs: those that are certain from reading, and those that a run must prove first.

mod edit;
mod requirement;

use std::collections::BTreeMap;
use std::path::Path;

pub use self::edit::{Edit, replaced};
use crate::config::{Config, packages};
use crate::model::{Finding, PLUGIN_PREFIX, Reason, SkillReport};
use crate::parse::manifest::Ecosystem;
use crate::parse::path;
use crate::rules::{self, Context, Draft, Repair};
use crate::skill::Skill;

/// One repair of one file.
#[derive(Debug, Clone)]
pub struct Offer {
    pub finding: Finding,
    /// Counts from the skill, and need not exist yet.
    pub file: String,
    pub repair: Repair,
    /// False where it may not be what the author meant.
    pub is_certain: bool,
}

/// What reading suggests. Suppressed findings are left alone, and so is what a link leads to.
pub fn from_reading(skill: &Skill, config: &Config) -> Vec<Offer> {
    let checks = if skill.is_plugin { rules::PLUGIN_CHECKS } else { rules::CHECKS };
    let drafts = rules::apply(checks, &Context { skill, hosts: config.selected_hosts(), config }).0.0;
    drafts.into_iter().filter_map(|draft| offer(skill, config, draft)).collect()
}

pub fn offer(skill: &Skill, config: &Config, Draft { finding, repair, attempt }: Draft) -> Option<Offer> {
    config.severity(&finding, &skill.aliases)?;
    let (is_certain, repair) = (repair.is_some(), repair.or(attempt)?);
    let file = if let Repair::MakeExecutable(script) = &repair { script.clone() } else { finding.file.clone() };
    skill.files.get(&file).filter(|file| !file.is_link)?;
    Some(Offer { finding, file, repair, is_certain })
}

/// What the control runs of a scan suggest: a package to declare, or a bound on one.
pub fn from_runs(skill: &Skill, scanned: &SkillReport) -> Vec<Offer> {
    let offer = |finding: &Finding| {
        let script = skill.script(finding.script.as_ref()?)?;
        let ecosystem = script.ecosystem().unwrap_or(Ecosystem::Python);
        let provides =
            |name: &&str| *name == finding.subject || packages::get(ecosystem).provides(name, &finding.subject);
        let (name, bound) = scanned.cases.iter().find_map(|case| match (finding.rule.as_str(), case.reason()) {
            ("dependency-drift", Some(Reason::WorksWithOlder { module, bound })) if *module == finding.subject => {
                bound.split_once('<').map(|(name, release)| (name, format!("<{release}")))
            }
            ("undeclared-dependency", _) => {
                let name = case.lacked().find(provides)?;
                let release = case.installed.get(name).filter(|_| ecosystem == Ecosystem::Node);
                Some((name, release.map(|release| format!("^{release}")).unwrap_or_default()))
            }
            _ => None,
        })?;
        let file = requirement::place(skill, script, ecosystem, name);
        let is_plain = skill.files.get(&file).is_none_or(|file| !file.is_link);
        let repair = Repair::Require { name: name.into(), bound };
        is_plain.then(|| Offer { finding: finding.clone(), file, repair, is_certain: false })
    };
    scanned.findings.iter().filter_map(offer).collect()
}

/// What the offers change in the skill or plugin `id`, whose files are in `folder`.
pub fn edits<'a>(folder: &Path, id: &str, offers: impl IntoIterator<Item = &'a Offer>) -> Vec<Edit> {
    let mut by_file = BTreeMap::<&str, Vec<_>>::new();
    offers.into_iter().for_each(|it| by_file.entry(&it.file).or_default().push((it.finding.line, it.repair.clone())));
    let label = id.strip_prefix(PLUGIN_PREFIX).unwrap_or(id);
    let edits =
        by_file.into_iter().map(|(file, repairs)| Edit::new(folder.join(file), path::join(label, file), repairs));
    edits.filter(|edit| edit.text.is_some() || !edit.remarks.is_empty()).collect()
}
