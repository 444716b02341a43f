//! Plugins in a terminal and in Markdown.

use std::collections::BTreeMap;

use super::terminal::{self, BOLD, DIM};
use super::text::{markdown, one_line, shell_word};
use super::{problems, say, tell};
use crate::model::{Installs, PluginInstall, PluginReport, Remedy, Report, Severity, counted, shortened};
use crate::wording::proof::some_of;

const NAMED: usize = 3;

/// "1 refused by a host, 2 with no fault found". `None` where there is none.
pub fn tally(report: &Report) -> Option<String> {
    let kind = |plugin: &PluginReport| match () {
        () if plugin.is_refused() => 0,
        () if plugin.has_fault(Severity::Error) => 1,
        () if plugin.has_fault(Severity::Warning) => 2,
        () if plugin.cases.iter().any(|case| !case.judged()) => 3,
        () => 4,
    };
    let labels =
        ["refused by an agent program", "with errors", "with warnings", "not checked in full", "with no fault found"];
    let counts = labels.iter().enumerate().filter_map(|(index, label)| {
        let count = report.plugins.iter().filter(|plugin| kind(plugin) == index).count();
        (count > 0).then(|| format!("{count} {label}"))
    });
    counts.reduce(|all, next| format!("{all}, {next}"))
}

/// The errors, warnings and failed cases of all plugins, worst first.
fn faults(report: &Report, mildest: Severity) -> Vec<(&PluginReport, problems::Problem)> {
    let mut all = Vec::new();
    for plugin in &report.plugins {
        let own = problems::of_skill(report, &plugin.as_skill());
        // A hook that fails as reading foresaw needs no second line.
        let is_rule =
            |it: &&problems::Problem| it.rule != problems::FAILED_CASE && it.severity <= mildest && !it.dismissed;
        let told: Vec<_> = own.iter().filter(is_rule).map(|it| (it.file.clone(), it.line)).collect();
        let own = own
            .into_iter()
            .filter(|it| it.rule != problems::FAILED_CASE || !told.contains(&(it.file.clone(), it.line)));
        all.extend(own.filter(|it| it.severity <= mildest && !it.dismissed).map(|problem| (plugin, problem)));
    }
    all.sort_by_key(|(plugin, problem)| {
        (problem.severity, !plugin.is_refused(), problem.rule == problems::FAILED_CASE)
    });
    all
}

pub fn text(
    out: &mut String,
    report: &Report,
    (most, mildest): (usize, Severity),
    fit: &dyn Fn(&str, usize) -> String,
) {
    let faults = faults(report, mildest);
    if !faults.is_empty() {
        tell!(out, "\n{BOLD}In plugins{BOLD:#}");
    }
    for (plugin, problem) in faults.iter().take(most) {
        match plugin.findings.iter().find(|finding| finding.fingerprint == problem.fingerprint) {
            Some(finding) => {
                terminal::finding(out, report, &crate::parse::path::join(&plugin.path, &finding.file), finding, "", fit)
            }
            None => {
                tell!(
                    out,
                    "{}\n  {}",
                    fit(&crate::language::translated(&problem.message), 0),
                    fit(&format!("{}:{}", problem.file, problem.line), 2)
                )
            }
        }
    }
    if faults.len() > most {
        tell!(out, "{DIM}{} not shown; add --all to list them.{DIM:#}", counted(faults.len() - most, "more finding"));
    }
}

/// For each remedy, the cases that it would get judged: the most first.
pub fn gaps(report: &Report) -> Vec<String> {
    let mut groups = BTreeMap::<String, Vec<&str>>::new();
    for plugin in &report.plugins {
        // A sweep tries what may well be refused.
        let cases = plugin.cases.iter().filter(|case| !case.origin.policy().explores);
        for remedy in cases.filter_map(|case| case.remedy.as_ref()) {
            let remedy = match remedy {
                // A plugin has no health.toml.
                Remedy::DeclareCase
                | Remedy::MendCase
                | Remedy::NameFolder
                | Remedy::MockHost { .. }
                | Remedy::RaiseLimit => {
                    "see why with `skillpulse show`, and try them in the agent program itself".into()
                }
                remedy => remedy.to_string(),
            };
            groups.entry(remedy).or_default().push(plugin.label());
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    let line = |(remedy, mut plugins): (String, Vec<&str>)| {
        let cases = counted(plugins.len(), "case");
        plugins.dedup();
        format!("{remedy}: {cases} of {}", some_of(&plugins, NAMED))
    };
    groups.into_iter().map(line).collect()
}

/// The command that shows the plugin with the worst fault.
pub fn next_step(report: &Report) -> Option<String> {
    let (plugin, _) = faults(report, Severity::Warning).into_iter().next()?;
    Some(format!("skillpulse show {}", shell_word(&format!("{}{}", crate::model::PLUGIN_PREFIX, plugin.label()))))
}

pub fn table(out: &mut String, report: &Report, most: usize) {
    let (faults, cell) = (faults(report, Severity::Warning), |text: &str| markdown(&shortened(text, 200)));
    if !faults.is_empty() {
        say!(out, "\n| Plugin | Fault | At |\n|---|---|---|");
    }
    for (plugin, it) in faults.iter().take(most) {
        say!(
            out,
            "| {} | {} `{}`: {} | {}:{} |",
            cell(plugin.label()),
            it.severity,
            it.rule,
            cell(&it.message),
            cell(&it.file),
            it.line
        );
    }
    if faults.len() > most {
        say!(out, "\n{} more are in the full report.", faults.len() - most);
    }
}

fn outcome(install: &PluginInstall) -> String {
    let id = install
        .marketplace
        .as_ref()
        .map_or(install.name.clone(), |marketplace| format!("{}@{marketplace}", install.name));
    let how = match install.installs {
        Installs::Whole => format!("installs with {}", counted(install.skills.len(), "skill")),
        Installs::Partly => format!("installs in part, with {}", counted(install.skills.len(), "skill")),
        Installs::Refused => "is refused".into(),
    };
    let borrowed = if install.borrowed { " (using the manifest written for another agent program)" } else { "" };
    format!("{id} {how}{borrowed}{}", install.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default())
}

/// What stands in the view of one plugin where a skill has its score.
pub fn installs(out: &mut String, plugin: &PluginReport) {
    tell!(
        out,
        "\n{BOLD}{} {}{BOLD:#}",
        one_line(&plugin.name),
        one_line(plugin.version.as_deref().unwrap_or_default())
    );
    plugin.installs.iter().for_each(|install| tell!(out, "  {:11}  {}", install.host, one_line(&outcome(install))));
    plugin.not_checked.iter().for_each(|part| tell!(out, "  {DIM}not checked:{DIM:#} {}", one_line(part)));
}
