//! The summary for a terminal: worst first, within one screen, with what to do next.

use std::collections::HashMap;

use anstyle::{AnsiColor, Style};
use console::{Alignment, measure_text_width, pad_str, truncate_str};

use super::summary::{self, SharedFinding};
use super::text::{one_line, padded, shell_word};
use super::{gaps, plugins, proof, say, tell};
use crate::language::{translated, word};
use crate::model::{Confidence, Finding, Origin, ProofCounts, Report, Severity, SkillReport, Verdict, counted};
use crate::wording::proof as words;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

const ROWS: usize = 8;
const CAUSES: usize = 3;
const CHANGES: usize = 14;
const PLUGIN_FAULTS: usize = 2;
const GAPS: usize = 3;
const SKILLS_PER_GAP: usize = 3;
/// Up to this many skills, each is listed with all its errors and warnings.
const FEW: usize = 3;

pub struct Screen<'a> {
    pub width: usize,
    /// List everything, however long.
    pub all: bool,
    /// The report folder, as the user named it.
    pub out: &'a str,
}

/// What a command needs to find the report in this folder.
pub fn report_flag(folder: &str) -> String {
    if folder == "skillpulse-report" { String::new() } else { format!(" --report {}", shell_word(folder)) }
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Fatal => AnsiColor::Red.on_default().bold(),
        Verdict::Degraded => AnsiColor::Yellow.on_default(),
        Verdict::Unverified => AnsiColor::Cyan.on_default(),
        Verdict::Healthy => AnsiColor::Green.on_default(),
    }
}

/// A finding with its source line, its reason and its remedy. `fit` makes each line safe and short enough.
pub fn finding(
    out: &mut String,
    report: &Report,
    file: &str,
    finding: &Finding,
    count: &str,
    fit: &dyn Fn(&str, usize) -> String,
) {
    let style = verdict_style([Verdict::Fatal, Verdict::Degraded, Verdict::Unverified][finding.severity as usize]);
    let label = format!("{}[{}]", finding.severity, finding.rule);
    let count =
        &format!("{count}{}", if finding.confidence == Some(Confidence::Doubtful) { " (doubtful)" } else { "" });
    tell!(
        out,
        "{style}{label}{style:#}{BOLD}{count}{BOLD:#} {}",
        fit(&translated(&finding.message), label.len() + count.len() + 1)
    );
    let column = finding.column.map(|column| format!(":{column}")).unwrap_or_default();
    let source = if finding.source.is_empty() { String::new() } else { format!(" | {}", finding.source) };
    say!(out, "  {}", fit(&format!("{file}:{}{column}{source}", finding.line), 2));
    if let Some(rule) = report.rules.get(&finding.rule) {
        tell!(out, "  {DIM}why:{DIM:#} {}", fit(&translated(&rule.why), 7));
        tell!(out, "  {DIM}fix:{DIM:#} {}", fit(&translated(finding.remedy.as_ref().unwrap_or(&rule.remedy)), 7));
    }
}

/// Skills that are alike in this share a row.
fn likeness(skill: &SkillReport) -> (Verdict, Option<ProofCounts>, Option<&str>, Option<&str>) {
    (skill.verdict, skill.proof_counts(), skill.reason.as_deref(), skill.reviewed.as_ref().map(|_| skill.path.as_str()))
}

impl Screen<'_> {
    fn fit(&self, text: &str, used: usize) -> String {
        truncate_str(&one_line(text), self.width.saturating_sub(used).max(20), "…").into_owned()
    }

    pub fn render(&self, report: &Report) -> String {
        let mut out = String::new();
        let is_whole = self.all || report.skills.len() <= FEW;
        let this = Screen { width: if is_whole { usize::MAX } else { self.width }, all: is_whole, ..*self };
        summary::outage(report).inspect(|outage| tell!(out, "{BOLD}{}{BOLD:#}", one_line(outage)));
        tell!(out, "{BOLD}{}: {}{BOLD:#}", counted(report.skills.len(), "skill"), summary::verdicts(report));
        if report.settings.static_only && report.skills.iter().any(|skill| !skill.scripts.is_empty()) {
            tell!(out, "With --static nothing is run, so no script can be shown to work.");
        }
        for (label, text) in ["Proof:", "", ""].iter().zip(proof::of_report(report)) {
            say!(out, "{} {}", padded(&translated(label), 6), translated(&text));
        }
        plugins::tally(report).inspect(|tally| tell!(out, "Plugins: {tally}"));
        tell!(out, "Findings: {}", summary::findings(report));
        summary::cases(report).inspect(|cases| tell!(out, "Cases: {cases}"));
        super::prompts::of_report(report).iter().for_each(|(label, text)| tell!(out, "{label}: {}", one_line(text)));
        summary::decisions(report).inspect(|decisions| tell!(out, "Decisions: {decisions}"));
        if report.interrupted {
            tell!(out, "{BOLD}Interrupted: the scan did not finish, so this report is incomplete.{BOLD:#}");
        }
        if let Some(comparison) = &report.comparison {
            out += &format!("\n{}", super::changes::text(comparison, this.at_most(CHANGES)));
        }
        // With a baseline, what changed is the news.
        if report.comparison.is_none() || self.all {
            this.table(&mut out, report);
            let mildest = if self.all { Severity::Note } else { Severity::Warning };
            this.causes(&mut out, report, mildest);
            let most = if self.all {
                usize::MAX
            } else if is_whole {
                ROWS
            } else {
                PLUGIN_FAULTS
            };
            plugins::text(&mut out, report, (most, mildest), &|text, used| this.fit(text, used));
        }
        this.gaps(&mut out, report);
        for (index, gap) in plugins::gaps(report).iter().take(this.at_most(1)).enumerate() {
            let label = if index == 0 { "\nNot checked in plugins:" } else { " " };
            tell!(out, "{BOLD}{label}{BOLD:#} {}", one_line(gap));
        }
        this.next_steps(&mut out, report);
        out
    }

    fn at_most(&self, usual: usize) -> usize {
        if self.all { usize::MAX } else { usual }
    }

    fn table(&self, out: &mut String, report: &Report) {
        let mut skills = summary::worst(report);
        skills.extend(report.skills.iter().filter(|skill| self.all && skill.verdict == Verdict::Healthy));
        let total = skills.len();
        let mut alike = HashMap::<_, usize>::new();
        skills.retain(|skill| {
            let count = alike.entry(likeness(skill)).or_default();
            *count += 1;
            self.all || *count == 1
        });
        let shown = &skills[..skills.len().min(self.at_most(ROWS))];
        let stands_for = |skill: &SkillReport| if self.all { 1 } else { alike[&likeness(skill)] };
        let label = |skill: &SkillReport| {
            let is_unique = || report.skills.iter().filter(|other| other.name == skill.name).count() == 1;
            one_line(if skill.path == "." || !self.all && skill.path.len() > 30 && is_unique() {
                &skill.name
            } else {
                &skill.path
            })
        };
        let Some(width) = shown.iter().map(|skill| measure_text_width(&label(skill))).max() else { return };
        let width = width.clamp(5, self.at_most(40));
        let brief = |skill: &SkillReport| word(&translated(&words::brief(skill.proof_counts()))).to_owned();
        let proof_width = shown.iter().map(|skill| measure_text_width(&brief(skill))).fold(5, usize::max);
        let headings =
            [("score", 5), ("proof", proof_width), ("coverage", 8), ("verdict", 10), ("skill", width), ("why", 0)];
        say!(out, "\n{DIM}{}{DIM:#}", headings.map(|(heading, width)| padded(word(heading), width)).join("  "));
        for skill in shown {
            let others = match (stands_for(skill) - 1, summary::reviewed(skill)) {
                (_, Some(reviewed)) => format!("({reviewed}) "),
                (0, _) => String::new(),
                (more, _) => format!("(same for {}) ", counted(more, "other skill")),
            };
            let why = skill.reason.clone().into_iter().chain(proof::substituted(skill)).collect::<Vec<_>>().join("; ");
            let (style, reason) = (
                verdict_style(skill.verdict),
                self.fit(&format!("{}{}", translated(&others), translated(&why)), width + proof_width + 33),
            );
            let name = pad_str(
                &label(skill),
                width,
                Alignment::Left,
                (measure_text_width(&label(skill)) > width).then_some("…"),
            )
            .into_owned();
            let row = format!(
                "{:>5}  {}  {:>7.0}%  {style}{}{style:#}  {name}  {reason}",
                summary::score(skill),
                padded(&brief(skill), proof_width),
                skill.coverage * 100.0,
                padded(word(skill.verdict.as_str()), 10)
            );
            say!(out, "{}", row.trim_end());
        }
        let meanings =
            [(Verdict::Fatal, "fatal: it cannot do its job"), (Verdict::Degraded, "degraded: a fault was found in it")];
        let meanings = meanings.into_iter().filter(|(verdict, _)| shown.iter().any(|skill| skill.verdict == *verdict));
        let rest = total - shown.iter().map(|skill| stands_for(skill)).sum::<usize>();
        let rest = (rest > 0).then(|| format!("{rest} more skills are not healthy; add --all to list them"));
        let legend = proof::legend(shown.iter().map(|skill| (skill.verdict, skill.proof_counts())));
        let legend = meanings.map(|(_, meaning)| meaning.to_owned()).chain(legend).reduce(|a, b| format!("{a}; {b}"));
        if let Some(foot) = rest.into_iter().chain(legend).reduce(|rest, legend| format!("{rest} ({legend})")) {
            tell!(out, "{DIM}{foot}{DIM:#}");
        }
    }

    fn causes(&self, out: &mut String, report: &Report, mildest: Severity) {
        let causes = summary::causes(report, mildest);
        let fit = |text: &str, used| self.fit(text, used);
        if !causes.is_empty() || !report.library_findings.is_empty() {
            say!(out);
        }
        for SharedFinding { finding: first, skills, varies } in causes.iter().take(self.at_most(CAUSES)) {
            let such_as = if *varies { ", such as" } else { "" };
            let count = if skills.len() > 1 { format!(" in {} skills{such_as}:", skills.len()) } else { String::new() };
            finding(out, report, &skills[0].locate(&first.file), first, &count, &fit);
        }
        if causes.len() > self.at_most(CAUSES) {
            tell!(
                out,
                "{DIM}{} not shown; add --all to list them.{DIM:#}",
                counted(causes.len() - CAUSES, "more finding")
            );
        }
        for shared in report.library_findings.iter().take(self.at_most(1)) {
            tell!(out, "{}", fit(&format!("{}[{}] {}", shared.severity, shared.rule, translated(&shared.message)), 0));
        }
    }

    fn gaps(&self, out: &mut String, report: &Report) {
        let gaps = gaps::of_report(report);
        let more = match gaps.len().saturating_sub(self.at_most(GAPS)) {
            0 => String::new(),
            rest => format!(" (--all adds {rest} more lines)"),
        };
        if !gaps.is_empty() {
            tell!(
                out,
                "\n{BOLD}Not checked{BOLD:#}, which costs no points. Each line says what to do, and what that would check{more}:"
            );
        }
        // These lines may wrap, since the counts and the skills come last.
        for gap in gaps.iter().take(self.at_most(GAPS)) {
            let whereabouts = self.fit(&translated(&gap.whereabouts(self.at_most(SKILLS_PER_GAP))), self.width / 2);
            say!(out, "  {} {whereabouts}", one_line(&translated(&gap.headline())));
        }
    }

    fn next_steps(&self, out: &mut String, report: &Report) {
        let check = &report.self_check;
        match check.faults.first() {
            None => tell!(out, "\nSelf-check: ok. Report: {}/index.html", one_line(self.out)),
            Some(fault) => {
                let style = verdict_style(Verdict::Fatal);
                tell!(
                    out,
                    "\n{style}Self-check: {}{style:#}, for which no skill lost points. See {}/self-check.md",
                    counted(check.faults.len(), "fault"),
                    one_line(self.out)
                );
                tell!(out, "  {}", self.fit(&format!("{}: {}", fault.part, fault.message), 2));
            }
        }
        let regressed = report
            .comparison
            .iter()
            .flat_map(|comparison| comparison.regressions())
            .find_map(|change| report.skills.iter().find(|skill| skill.path == change.skill));
        let folder = report_flag(self.out);
        plugins::next_step(report).inspect(|command| tell!(out, "{BOLD}Next:{BOLD:#} {command}{folder}"));
        let Some(worst) = regressed.or(summary::worst(report).first().copied()) else { return };
        let name = if worst.path == "." { &worst.name } else { &worst.path };
        tell!(out, "{BOLD}Next:{BOLD:#} skillpulse show {}{folder}", shell_word(name));
        let lacks_cases = |skill: &SkillReport| {
            skill.verdict == Verdict::Unverified && skill.cases.iter().all(|case| case.origin != Origin::Declared)
        };
        if !report.settings.static_only && report.skills.iter().any(lacks_cases) {
            tell!(
                out,
                "      To verify an unverified skill, add a test case to its health.toml; `skillpulse init` drafts that file."
            );
        }
    }
}
