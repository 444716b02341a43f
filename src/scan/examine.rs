//! One skill on its way through a scan: read, judged by the rules, and at last scored.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Options, Selection};
use crate::cases::Plan;
use crate::config::{Config, catalogue, profile};
use crate::model::{CaseResult, Dimension, Fault, Finding, LeftOut, Load, Reviewed, SkillReport};
use crate::redact::Redactor;
use crate::review::{self, Reviews};
use crate::rules::library::Listing;
use crate::rules::{self, Context, Findings};
use crate::score::{self, Basis};
use crate::skill::{Found, Obstruction, Skill, loading};

pub struct Examined {
    pub report: SkillReport,
    pub aliases: Vec<String>,
    pub is_selected: bool,
    pub listing: Option<Listing>,
    /// Kept only where there is something to run, which few skills have.
    pub work: Option<Box<(Skill, Plan)>>,
    pub faults: Vec<Fault>,
    basis: Basis,
}

/// What is the same for each skill of a scan.
pub struct Examiner<'a> {
    pub config: &'a Config,
    pub options: &'a Options,
    /// `None` where the scan is not driven by changes.
    pub changed: Option<&'a BTreeSet<PathBuf>>,
    pub checks: &'a [rules::Check],
}

impl Examiner<'_> {
    /// `None` for a skill that is excluded by its name.
    pub fn examine(&self, found: Found) -> Option<Examined> {
        self.contained(found, |found| self.read(found))
    }

    /// A panic costs this skill its result, and no other.
    fn contained(&self, found: Found, read: impl FnOnce(Found) -> Option<Examined>) -> Option<Examined> {
        let (path, aliases) = (found.path.clone(), found.aliases(self.config));
        rules::contain(|| read(found)).unwrap_or_else(|message| {
            Some(Examined {
                report: SkillReport::blank(&path, &aliases[1]),
                is_selected: self.options.selects(&aliases),
                aliases,
                listing: None,
                work: None,
                faults: vec![Fault { part: "load".into(), skill: Some(path), message }],
                basis: Basis { unmeasured: Dimension::ALL.into(), ..Basis::default() },
            })
        })
    }

    fn read(&self, found: Found) -> Option<Examined> {
        let Self { config, options, changed, checks } = *self;
        let skill = Skill::load(found, config);
        if config.excludes(&skill.aliases) {
            return None;
        }
        let is_affected = |changed| skill.is_affected_by(changed, &crate::run::used_earlier(&options.cache, &skill));
        let is_selected = options.selects(&skill.aliases) && changed.is_none_or(is_affected);
        let (report, aliases, listing) =
            (SkillReport::blank(&skill.found.path, &skill.name), skill.aliases.clone(), Listing::of(&skill));
        let mut this = Examined { is_selected, listing, ..Examined::blank(report, aliases) };
        if !is_selected {
            return Some(this);
        }
        let (findings, faults) = rules::apply(checks, &Context { skill: &skill, hosts: &options.hosts, config });
        this.basis.unmeasured = faults.iter().map(|fault| catalogue::rule(&fault.part).dimension).collect();
        (this.report.findings, this.faults) = (findings.quote(&skill), faults);
        this.report.content_hash = skill.content_hash(&options.out);
        this.describe(&skill);
        this.judge_loading(&skill, options);
        if options.static_only {
            this.report.cases = Plan::outline(&skill)
                .cases()
                .map(|case| case.not_run(Selection::of(options).lacks_agent(case).unwrap_or(LeftOut::Static)))
                .collect();
        } else {
            let plan = Plan::full(&skill, options.agent.as_ref().map(|agent| agent.agent));
            let has_work = plan.cases().next().is_some() || !plan.examples.install_lines.is_empty();
            this.work = has_work.then(|| Box::new((skill, plan)));
        }
        Some(this)
    }
}

/// Whether the script's own parser took the very words that reading found it not to take.
fn overrules(case: &CaseResult, finding: &Finding) -> bool {
    let has = |part: &str| case.command.split([' ', '=', '\'']).any(|word| word == part);
    let is_its_line = case.file.as_ref() == Some(&finding.file) && case.line == Some(finding.line);
    case.overrules_reading
        && finding.rule == "flag-drift"
        && case.script == finding.script
        && (finding.subject.split(' ').all(has) || is_its_line && !finding.source.contains(&finding.subject))
}

/// Whether a case's crash already shows a name that a script's packages lack.
fn has_met(case: &CaseResult, finding: &Finding) -> bool {
    let is_its_line =
        case.crash_site.as_ref().is_some_and(|site| site.file == finding.file && site.line == finding.line);
    finding.rule == "broken-example" && finding.script.is_some() && case.blames_skill() && is_its_line
}

impl Examined {
    pub fn blank(report: SkillReport, aliases: Vec<String>) -> Self {
        Self {
            report,
            aliases,
            is_selected: true,
            listing: None,
            work: None,
            faults: Vec::new(),
            basis: Basis::default(),
        }
    }

    fn describe(&mut self, skill: &Skill) {
        let report = &mut self.report;
        report.likeness = skill.likeness();
        report.description =
            skill.frontmatter.text("description").map(|text| crate::model::shortened(text.trim(), 1024));
        report.tokens = rules::tokens(skill);
        report.profile = skill.health.profile.clone().unwrap_or(profile::DEFAULT.into());
        let stated = |key: &str| {
            let value = skill.frontmatter.get(key).or_else(|| skill.frontmatter.get("metadata")?.get(key))?;
            value.as_str().map(String::from).or_else(|| value.as_number().map(ToString::to_string))
        };
        (report.version, report.author, report.capabilities) =
            (stated("version"), stated("author"), rules::access::from_code(skill));
        report.tags.clone_from(&skill.health.tags);
        report.scripts = skill.entry_points().map(|script| script.path.clone()).collect();
        self.basis.documented_scripts =
            skill.entry_points().filter(|script| script.documented).map(|script| script.path.clone()).collect();
        if report.findings.iter().any(|finding| finding.rule == "missing-file") && !skill.invocations.is_empty() {
            self.basis.missing_scripts = rules::missing_scripts(skill);
        }
        if let Some(entry) = &skill.unreadable {
            self.basis.unmeasured.extend([Dimension::Metadata, Dimension::Consistency, Dimension::Context]);
            self.basis.unmeasured.extend((entry.obstruction != Obstruction::NoFile).then_some(Dimension::Files));
            self.basis.unread = Some(entry.reason.clone());
        }
    }

    fn judge_loading(&mut self, skill: &Skill, options: &Options) {
        if skill.unreadable.as_ref().is_some_and(|entry| entry.obstruction != Obstruction::NoFile) {
            return;
        }
        let (hindrances, report) = (loading::hindrances(skill), &mut self.report);
        for host in &options.hosts {
            let reason =
                loading::why_unloadable(skill, &hindrances, *host).or_else(|| loading::why_unseen(skill, *host));
            report.hosts.insert(*host, if reason.is_some() { Load::Dropped } else { Load::Loads });
            report.dropped_because.extend(reason.map(|reason| (*host, reason)));
        }
        if report.dropped_because.len() == report.hosts.len() {
            self.basis.unloadable = report.dropped_because.values().next().cloned();
        }
    }

    /// Applies the configuration's levels, masks secrets, and sorts.
    pub fn settle(&mut self, config: &Config, redactor: &Redactor) {
        let Self { report, aliases, basis, .. } = self;
        let before = report.findings.len();
        report.findings.retain_mut(|finding| {
            config.severity(finding, aliases).map(|severity| finding.severity = severity).is_some()
        });
        report.suppressed = before - report.findings.len();
        basis.missing_scripts.retain(|script| report.findings.iter().any(|finding| finding.subject == *script));
        for finding in &mut report.findings {
            finding.fingerprint = finding.fingerprint_in(&report.path);
            [&mut finding.message, &mut finding.subject, &mut finding.source]
                .into_iter()
                .chain(&mut finding.remedy)
                .for_each(|text| redactor.mask(text));
        }
        for case in &mut report.cases {
            [&mut case.command]
                .into_iter()
                .chain(&mut case.evidence)
                .chain(&mut case.made_up)
                .chain(&mut case.notes)
                .for_each(|text| redactor.mask(text));
            let typed = (case.grounds.take(), case.remedy.take(), std::mem::take(&mut case.against));
            (case.grounds, case.remedy, case.against) = redactor.mask_data(typed);
        }
        report.description.iter_mut().for_each(|text| redactor.mask(text));
        rules::access::add_from_runs(&mut report.capabilities, &report.cases);
        report.capabilities.iter_mut().for_each(|access| redactor.mask(&mut access.evidence));
        report.findings.sort_by(|a, b| {
            (a.severity, &a.file, a.line, &a.rule, &a.subject).cmp(&(b.severity, &b.file, b.line, &b.rule, &b.subject))
        });
    }

    /// Takes out the findings that a run has answered.
    pub fn drop_overruled(&mut self) {
        let report = &mut self.report;
        report
            .findings
            .retain(|finding| !report.cases.iter().any(|case| overrules(case, finding) || has_met(case, finding)));
    }

    /// Settles its findings, and scores.
    pub fn finish(mut self, config: &Config, redactor: &Redactor, reviews: &Reviews) -> SkillReport {
        self.drop_overruled();
        Findings::keep_worst(&mut self.report.findings);
        self.settle(config, redactor);
        let Self { mut report, mut basis, .. } = self;
        score::apply(&mut report, &basis, &config.weights());
        if let decisions @ [_, ..] = &reviews.about(&report)[..] {
            let decided = |from: &SkillReport| {
                let (coverage, proof) = (Some(from.coverage), from.proof_counts());
                Some(Reviewed {
                    score: from.score,
                    verdict: from.verdict,
                    coverage,
                    proof,
                    decisions: decisions.into(),
                })
            };
            report.reviewed = decided(&report);
            let mut rescored = review::without_false_alarms(&report);
            basis.missing_scripts.retain(|script| rescored.findings.iter().any(|finding| finding.subject == *script));
            score::apply(&mut rescored, &basis, &config.weights());
            report.reviewed = decided(&rescored);
        }
        report
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict;
    use crate::skill::place::Place;

    fn found(folder: &std::path::Path) -> Found {
        std::fs::write(
            folder.join("SKILL.md"),
            "---\nname: a\ndescription: Greets people warmly. Use when they arrive.\n---\n",
        )
        .unwrap();
        Found {
            path: "a".into(),
            dir: folder.into(),
            entry: "SKILL.md".into(),
            place: Place::of(folder),
            installations: Vec::new(),
            holders: Vec::new(),
        }
    }

    #[test]
    fn a_rule_that_panics_leaves_its_dimension_unmeasured() {
        let (folder, config) = (tempfile::tempdir().unwrap(), Config::default());
        let checks: &[rules::Check] = &[(|_, _| panic!("boom"), &["missing-file"])];
        let examined = Examiner { config: &config, options: &Options::default(), changed: None, checks }
            .examine(found(folder.path()))
            .unwrap();
        assert_eq!((&*examined.faults[0].part, &*examined.faults[0].message), ("missing-file", "panicked: boom"));
        let report = examined.finish(&config, &Redactor::default(), &Reviews::default());
        assert_eq!(
            (report.dimensions[&Dimension::Files], report.verdict, report.score),
            (None, Verdict::Unverified, Some(100))
        );
        assert!(report.coverage < 1.0);
    }

    #[test]
    fn a_panic_while_loading_gives_no_score_and_no_zero() {
        let (folder, config) = (tempfile::tempdir().unwrap(), Config::default());
        let examined = Examiner { config: &config, options: &Options::default(), changed: None, checks: &[] }
            .contained(found(folder.path()), |_| panic!("boom"))
            .unwrap();
        assert_eq!(examined.faults[0].skill.as_deref(), Some("a"));
        let report = examined.finish(&config, &Redactor::default(), &Reviews::default());
        assert_eq!((report.score, report.verdict), (None, Verdict::Unverified));
    }
}
