//! Trigger rates for a terminal.

use console::{Alignment, measure_text_width, pad_str};

use super::terminal::{BOLD, DIM};
use super::text::one_line;
use super::{prompts, say, tell};
use crate::model::{Choice, TriggerRates, TriggerReport, counted, shortened};

const LISTED: usize = 15;

pub fn text(report: &TriggerReport, file: &str) -> String {
    let count = |wanted| report.inputs.iter().filter(|input| input.passed == wanted).count();
    let [passed, failed, unscored] = [Some(true), Some(false), None].map(count);
    let mut out = String::new();
    tell!(
        out,
        "{BOLD}{}: {passed} passed, {failed} failed, {unscored} not scored{BOLD:#}",
        counted(report.inputs.len(), "input")
    );
    tell!(out, "Agent: {}", one_line(&prompts::agent(&report.agent)));
    report.interrupted.then(|| tell!(out, "{BOLD}Interrupted: these rates are partial.{BOLD:#}"));
    let width = report.skills.keys().map(|path| measure_text_width(&one_line(path))).max().unwrap_or(0).max(5);
    tell!(out, "\n{DIM}{:width$}  {:23}{:23}{:23}false positive{DIM:#}", "skill", "hit", "miss", "wrong skill");
    let mut row = |name: &str, rates: &TriggerRates| {
        let cells = [rates.hit, rates.miss, rates.wrong_skill, rates.false_positive]
            .map(|rate| format!("{:22} ", rate.map_or("-".into(), |rate| rate.to_string())));
        say!(out, "{}  {}", pad_str(&one_line(name), width, Alignment::Left, None), cells.concat().trim_end());
    };
    report.skills.iter().for_each(|(path, rates)| row(path, rates));
    (report.skills.len() > 1).then(|| row("all", &report.overall));
    tell!(
        out,
        "{DIM}Each rate is a share of the scored runs, with its 95% confidence interval. Runs of the same input tend to agree, so the true intervals are wider.{DIM:#}"
    );

    let confused = report
        .confusions
        .iter()
        .map(|pair| format!("{} in place of {}, in {}", pair.loaded, pair.expected, counted(pair.runs, "run")));
    let failures = report.inputs.iter().filter(|input| input.passed == Some(false)).map(|input| {
        let choices: Vec<_> = input.runs.iter().map(|run| run.choice.as_str()).collect();
        format!("{}:{} “{}”: {}", input.file, input.line, shortened(&input.input, 60), choices.join(", "))
    });
    let mut reasons = std::collections::BTreeMap::<_, usize>::new();
    for run in report.inputs.iter().flat_map(|input| &input.runs).filter(|run| run.choice == Choice::NotScored) {
        *reasons.entry(run.reason.as_deref().unwrap_or_default()).or_default() += 1;
    }
    let unscored = reasons.iter().map(|(reason, runs)| format!("{}: {reason}", counted(*runs, "run")));
    for (heading, lines) in
        [("Confused", confused.collect::<Vec<_>>()), ("Failed", failures.collect()), ("Not scored", unscored.collect())]
    {
        (!lines.is_empty()).then(|| tell!(out, "\n{BOLD}{heading}{BOLD:#}"));
        lines.iter().take(LISTED).for_each(|line| tell!(out, "  {}", one_line(line)));
        (lines.len() > LISTED).then(|| tell!(out, "  {DIM}and {} more{DIM:#}", lines.len() - LISTED));
    }
    tell!(out, "\nEach run, with its transcript: {}", one_line(file));
    out
}
