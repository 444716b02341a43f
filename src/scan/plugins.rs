//! One plugin on its way through a scan: its files judged, its hooks planned, and at last its report.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::examine::{Examined, Examiner};
use super::options::names;
use crate::cases::Plan;
use crate::config::Config;
use crate::model::{Fault, Finding, Host, Installs, LeftOut, PluginInstall, PluginReport, SkillReport, digest};
use crate::parse::path;
use crate::redact::Redactor;
use crate::review::Reviews;
use crate::rules::plugin::{flaws, prompts};
use crate::rules::{self, Context};
use crate::skill::plugin::file::{Effect, Flaw};
use crate::skill::plugin::hooks::HOST;
use crate::skill::plugin::{Offer, Plugin};
use crate::skill::{ENTRY, Found, Skill};

/// Its findings and cases are kept in a skill's form until the end, so that they run as a skill's do.
pub struct ExaminedPlugin {
    pub report: PluginReport,
    pub parts: Examined,
}

/// The paths of the skills, by their folders.
pub type SkillPaths = HashMap<PathBuf, String>;

pub fn skill_paths(found: &[Found]) -> SkillPaths {
    found
        .iter()
        .filter(|skill| !skill.holders.is_empty())
        .map(|skill| (skill.dir.clone(), skill.path.clone()))
        .collect()
}

fn paths_of<'a>(offer: &'a Offer, paths: &'a SkillPaths) -> impl Iterator<Item = String> {
    offer.skills.iter().filter_map(|skill| paths.get(skill).cloned())
}

/// `more` are the flaws of its hooks and servers.
fn install(offer: &Offer, more: &[Flaw], paths: &SkillPaths) -> PluginInstall {
    let more = more.iter().filter(|_| offer.host == HOST && offer.root.is_some());
    let worst =
        offer.flaws.iter().chain(more).filter(|flaw| flaw.effect != Effect::Harmless).min_by_key(|flaw| flaw.effect);
    let effect = worst.map_or(Effect::Harmless, |flaw| flaw.effect);
    PluginInstall {
        host: offer.host,
        name: offer.name.clone(),
        marketplace: offer.marketplace().and_then(|file| file.text_at("/name")).map(String::from),
        borrowed: offer.is_borrowed,
        installs: match effect {
            Effect::RefusesMarketplace | Effect::Refuses => Installs::Refused,
            Effect::LoadsNothing | Effect::LeavesOut => Installs::Partly,
            Effect::Harmless => Installs::Whole,
        },
        reason: worst.map(|flaw| flaw.fact.clone()),
        skills: paths_of(offer, paths).filter(|_| effect > Effect::LoadsNothing).collect(),
    }
}

impl Examiner<'_> {
    fn selects(&self, plugin: &Plugin, aliases: &[String]) -> bool {
        let declared =
            plugin.offers.iter().flat_map(|offer| offer.declarations()).map(|(file, _)| file.folder.join(&file.name));
        let own: Vec<_> = declared.chain([plugin.dir.clone()]).collect();
        let is_affected =
            |changed: &BTreeSet<PathBuf>| changed.iter().any(|file| own.iter().any(|own| file.starts_with(own)));
        !self.config.excludes(&aliases[..1]) && self.options.selects(aliases) && self.changed.is_none_or(is_affected)
    }

    /// `None` for one that is excluded or not selected. A panic costs this plugin its result, and no other.
    pub fn examine_plugin(&self, plugin: &Plugin, paths: &SkillPaths) -> Option<ExaminedPlugin> {
        let (name, path) = (plugin.name(), &plugin.path);
        let aliases = plugin.aliases();
        if !self.selects(plugin, &aliases) {
            return None;
        }
        let own =
            plugin.offers.iter().filter(|offer| !offer.is_borrowed || plugin.offers.iter().all(|it| it.is_borrowed));
        let report = PluginReport {
            path: path.clone(),
            version: plugin.offers.iter().find_map(|offer| offer.version()).map(String::from),
            manifests: plugin.files.keys().cloned().collect(),
            content_hash: String::new(),
            skills: own.flat_map(|offer| paths_of(offer, paths)).collect::<BTreeSet<_>>().into_iter().collect(),
            installs: Vec::new(),
            findings: Vec::new(),
            suppressed: 0,
            cases: Vec::new(),
            not_checked: Vec::new(),
            decisions: Vec::new(),
            name,
        };
        let mut this =
            ExaminedPlugin { parts: Examined::blank(SkillReport::blank(&report.id(), &report.name), aliases), report };
        if let Err(message) = rules::contain(|| self.read_plugin(plugin, paths, &mut this)) {
            this.parts.faults.push(Fault { part: "plugin".into(), skill: Some(path.clone()), message });
        }
        Some(this)
    }

    fn read_plugin(&self, plugin: &Plugin, paths: &SkillPaths, ExaminedPlugin { report, parts }: &mut ExaminedPlugin) {
        parts.report.findings = flaws::of_plugin(plugin, self.options.hosts.contains(&HOST));
        if let Some(first) = plugin.remote.first() {
            let entries = crate::model::counted(plugin.remote.len(), "plugin");
            report
                .not_checked
                .push(format!("{entries} of other repositories, such as `{first}`: scan those where they are"));
        }
        let contents = plugin.contents();
        let more = contents.iter().flat_map(|(skill, _)| skill.automation.flaws.iter().cloned()).collect::<Vec<_>>();
        report.installs = plugin.offers.iter().map(|offer| install(offer, &more, paths)).collect();
        let of_files = contents.as_ref().map(|(skill, _)| skill.content_hash(&self.options.out));
        let texts =
            plugin.offers.iter().flat_map(|offer| offer.declarations()).filter_map(|(file, owner)| file.get(owner));
        let texts = texts.map(ToString::to_string).chain(plugin.files.values().map(|file| file.text.clone()));
        report.content_hash = digest(texts.chain(report.skills.iter().cloned()).chain(of_files), 32);
        if let Some((skill, prompts)) = contents {
            report.not_checked.extend(skill.automation.not_run.iter().cloned().collect::<BTreeSet<_>>());
            self.read_contents(skill, &prompts, parts);
        }
    }

    fn read_contents(&self, mut skill: Skill, prompt_files: &[String], parts: &mut Examined) {
        let (hosts, config): (&[Host], _) = (&[HOST], self.config);
        skill.asked_platforms.clone_from(&config.platforms);
        let (findings, faults) = rules::apply(rules::PLUGIN_CHECKS, &Context { skill: &skill, hosts, config });
        // What is wrong in a skill's text alone is that skill's finding.
        let is_own = |finding: &Finding| finding.script.is_some() || path::file_name(&finding.file) != ENTRY;
        parts.report.findings.extend(findings.quote(&skill).into_iter().filter(is_own));
        parts.faults.extend(faults);
        let plan = if self.options.static_only { Plan::outline(&skill) } else { Plan::full(&skill, None) };
        let (documents, calls) = (std::mem::take(&mut skill.documents), std::mem::take(&mut skill.invocations));
        for file in prompt_files {
            if skill.turn_to(file) {
                let (findings, faults) = prompts::check(&Context { skill: &skill, hosts, config });
                parts.report.findings.extend(findings);
                parts.faults.extend(faults);
            }
        }
        (skill.documents, skill.frontmatter, skill.references, skill.invocations) =
            (documents, Default::default(), Vec::new(), calls);
        if self.options.static_only {
            parts.report.cases = plan.cases().map(|case| case.not_run(LeftOut::Static)).collect();
        } else if plan.cases().next().is_some() {
            parts.work = Some(Box::new((skill, plan)));
        }
    }
}

/// What reading finds in a survey's plugins, without their skills.
pub fn findings_of_plugins(survey: &super::Survey, options: &super::Options) -> Vec<Finding> {
    let (config, paths) = (&survey.config, skill_paths(&survey.found));
    let options = &super::Options { hosts: config.selected_hosts().into(), ..options.clone() };
    let examiner = Examiner { config, options, changed: None, checks: rules::CHECKS };
    let examined = survey.plugins.iter().filter_map(|plugin| examiner.examine_plugin(plugin, &paths));
    examined.flat_map(|plugin| plugin.finish(config, &Redactor::default(), &Reviews::default()).findings).collect()
}

impl ExaminedPlugin {
    pub fn is_called(&self, typed: &str) -> bool {
        names(typed, &self.parts.aliases)
    }

    pub fn finish(self, config: &Config, redactor: &Redactor, reviews: &Reviews) -> PluginReport {
        let Self { mut report, mut parts } = self;
        let mut seen = BTreeSet::new();
        parts.drop_overruled();
        parts.report.findings.sort_by_key(|finding| finding.severity);
        parts.report.findings.retain(|finding| seen.insert(finding.fingerprint_in("")));
        parts.settle(config, redactor);
        // A file of servers often holds keys, and may be all on one line.
        parts
            .report
            .findings
            .iter_mut()
            .filter(|finding| finding.file.ends_with("mcp.json"))
            .for_each(|it| it.source.clear());
        report.installs.iter_mut().flat_map(|install| &mut install.reason).for_each(|reason| redactor.mask(reason));
        let SkillReport { findings, suppressed, cases, .. } = parts.report;
        let report = PluginReport { findings, suppressed, cases, ..report };
        PluginReport { decisions: reviews.about(&report.as_skill()), ..report }
    }
}
