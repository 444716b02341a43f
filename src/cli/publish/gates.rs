//! The conditions on which a command exits with 1. Each honours the decisions of `skillpulse review`.

use std::collections::HashSet;

use clap::{Args, ValueEnum};

use crate::cli::{Exit, Failure, Outcome, notice};
use crate::model::{
    CaseResult, Cause, Comparison, Origin, PLUGIN_PREFIX, PluginReport, Report, Severity, SkillReport, Verdict, counted,
};
use crate::wording::proof::some_of;

const NAMED_SKILLS: usize = 5;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Gate {
    /// A skill scores 0, or a host refuses a plugin
    Fatal,
    /// That, an error-level finding, or a case that fails by the skill's fault
    Error,
    /// Those, or a warning
    Warning,
    /// Something got worse since the baseline, by a skill's fault
    Regression,
    /// Too little of a skill was seen to work, or a check that the flags asked for could not be made
    Unverified,
}

#[derive(Args)]
#[group(skip)]
pub struct Gates {
    /// Exit with 1 on this; may be repeated
    #[arg(long, value_enum, value_name = "GATE", value_delimiter = ',')]
    fail_on: Vec<Gate>,
    /// Exit with 1 if a skill scores under N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=100))]
    fail_under: Option<u8>,
    /// Exit with 1 if less than this share of a skill was measured, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = share, allow_negative_numbers = true)]
    min_coverage: Option<f64>,
}

fn share(text: &str) -> Result<f64, String> {
    let text = text.trim();
    if let Some(share) = text.parse().ok().filter(|share| (0.0..=1.0).contains(share)) {
        return Ok(share);
    }
    let number = text.trim_end_matches('%').trim_end().replace(',', ".").parse::<f64>().ok();
    Err(match number.filter(|number| (0.0..=100.0).contains(number)) {
        Some(percent) if percent > 1.0 || text.ends_with('%') => {
            format!("give a fraction from 0 to 1: for {percent}%, write {}", (percent * 1e4).round() / 1e6)
        }
        Some(share) => format!("give a fraction with a decimal point: write {share}"),
        None => "give a fraction from 0 to 1, such as 0.8 for 80%".into(),
    })
}

fn has_fault(skill: &SkillReport, mildest: Severity) -> bool {
    skill.standing().1 == Verdict::Fatal
        || skill.findings.iter().any(|finding| finding.severity <= mildest && !skill.is_waived(&finding.fingerprint))
        || skill.cases.iter().any(|case| case.blames_skill() && !skill.is_waived(&case.id))
}

/// Whether `--agent` or `--boundary` asked for this case, and the means to make it failed.
fn could_not_be_made(report: &Report, case: &CaseResult) -> bool {
    let was_asked_for = case.origin == Origin::Boundary || case.prompt.is_some() && report.agent.is_some();
    let means_failed = matches!(case.cause, Some(Cause::Provider | Cause::Agent | Cause::Judge | Cause::Sandbox));
    was_asked_for && means_failed && !case.judged()
}

fn is_unverified(report: &Report, skill: &SkillReport) -> bool {
    skill.standing().1 == Verdict::Unverified
        || skill.cases.iter().any(|case| could_not_be_made(report, case) && !skill.is_waived(&case.id))
}

fn coverage(skill: &SkillReport) -> f64 {
    skill.reviewed.as_ref().and_then(|reviewed| reviewed.coverage).unwrap_or(skill.coverage)
}

fn failure(gate: &str, skills: &[&str]) -> Option<String> {
    let plugins = skills.iter().filter(|name| name.starts_with(PLUGIN_PREFIX)).count();
    let counts = [(skills.len() - plugins, "skill"), (plugins, "plugin")].into_iter().filter(|(count, _)| *count > 0);
    let culprits = counts.map(|(count, noun)| counted(count, noun)).reduce(|a, b| format!("{a} and {b}"))?;
    Some(format!("gate failed: {gate}, because of {culprits}: {}", some_of(skills, NAMED_SKILLS)))
}

impl Gates {
    pub fn need_baseline(&self) -> bool {
        self.fail_on.contains(&Gate::Regression)
    }

    /// Whether any gate asks about more than a comparison.
    pub fn need_report(&self) -> bool {
        self.fail_on.iter().any(|gate| *gate != Gate::Regression)
            || self.fail_under.is_some()
            || self.min_coverage.is_some()
    }

    /// A line for each gate that fails.
    pub fn failures(&self, report: Option<&Report>, comparison: Option<&Comparison>) -> Vec<String> {
        let mut failures = report.map(|report| self.failed_by(report)).unwrap_or_default();
        if self.need_baseline() {
            let mut seen = HashSet::new();
            let regressed = comparison.iter().flat_map(|all| all.regressions()).map(|change| change.skill.as_str());
            let regressed: Vec<_> = regressed.filter(|skill| seen.insert(*skill)).collect();
            failures.extend(failure("--fail-on regression", &regressed));
        }
        failures
    }

    fn failed_by(&self, report: &Report) -> Vec<String> {
        let with_plugins =
            |gate: &str, trips: &dyn Fn(&SkillReport) -> bool, of_plugin: &dyn Fn(&PluginReport) -> bool| {
                let plugins = report.plugins.iter().filter(|plugin| of_plugin(plugin));
                let plugins: Vec<_> = plugins.map(|plugin| format!("{PLUGIN_PREFIX}{}", plugin.label())).collect();
                let skills = report.skills.iter().filter(|skill| trips(skill));
                let names: Vec<&str> = skills
                    .map(|skill| if skill.path == "." { &*skill.name } else { &skill.path })
                    .chain(plugins.iter().map(String::as_str))
                    .collect();
                failure(gate, &names)
            };
        let check = |gate: &str, trips: &dyn Fn(&SkillReport) -> bool| with_plugins(gate, trips, &|_| false);
        let asked = Gate::value_variants().iter().filter(|gate| self.fail_on.contains(gate));
        let by_level = asked.filter_map(|gate| match gate {
            Gate::Fatal => with_plugins(
                "--fail-on fatal",
                &|skill| skill.standing().1 == Verdict::Fatal,
                &PluginReport::is_refused,
            ),
            Gate::Error => with_plugins("--fail-on error", &|skill| has_fault(skill, Severity::Error), &|plugin| {
                plugin.has_fault(Severity::Error)
            }),
            Gate::Warning => {
                with_plugins("--fail-on warning", &|skill| has_fault(skill, Severity::Warning), &|plugin| {
                    plugin.has_fault(Severity::Warning)
                })
            }
            Gate::Unverified => with_plugins(
                "--fail-on unverified",
                &|skill| is_unverified(report, skill),
                &PluginReport::is_unverified,
            ),
            Gate::Regression => None,
        });
        let stopped = report.agent.as_ref().and_then(|agent| agent.stopped.as_ref());
        let by_outage = stopped
            .filter(|_| self.fail_on.contains(&Gate::Unverified))
            .map(|why| format!("gate failed: --fail-on unverified, since the agent's checks were cut short: {why}"));
        let by_score = self.fail_under.and_then(|least| {
            check(&format!("--fail-under {least}"), &|skill| skill.standing().0.is_some_and(|score| score < least))
        });
        let by_coverage = self
            .min_coverage
            .and_then(|least| check(&format!("--min-coverage {least}"), &|skill| coverage(skill) < least));
        by_level.chain(by_outage).chain(by_score).chain(by_coverage).collect()
    }

    /// For a command that reads a stored report. A scan that did not finish passes no gate.
    pub fn apply_to_stored(&self, report: Option<&Report>, comparison: Option<&Comparison>) -> Outcome {
        let failures = self.failures(report, comparison);
        failures.iter().for_each(|failure| notice(failure));
        let is_incomplete = |report: &Report| report.interrupted || !report.self_check.ok || report.found_nothing();
        if (self.need_report() || self.need_baseline()) && report.is_some_and(is_incomplete) {
            let reason = "that scan was interrupted, had an internal error or found no skill, so it cannot count as a pass. Scan again.";
            return Err(Failure(Exit::Incomplete, reason.into()));
        }
        Ok(if failures.is_empty() { Exit::Finished } else { Exit::GateFailed })
    }
}
