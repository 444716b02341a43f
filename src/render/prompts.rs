//! The wording of what agents showed, for every format.

use crate::model::{AgentReport, CaseResult, Conversation, Layers, Lift, Report, Usage, counted};

fn usage(usage: Usage) -> String {
    format!(
        "{} input tokens and {} output tokens, in {}",
        usage.input_tokens,
        usage.output_tokens,
        counted(usage.requests as usize, "answer")
    )
}

pub fn agent(agent: &AgentReport) -> String {
    let name =
        [Some(agent.agent.as_str()), agent.version.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let Some(model) = &agent.model else { return format!("{name}, with no model") };
    let judge = agent.judge_model.as_ref().filter(|_| agent.judge_usage.requests > 0);
    let judge = judge.map(|model| {
        format!(
            "; judge {model}{}: {}",
            if agent.judge_fit == Some(false) { ", unfit" } else { "" },
            usage(agent.judge_usage)
        )
    });
    format!("{name} with {model}: {}{}", usage(agent.usage), judge.unwrap_or_default())
}

fn named(layers: Layers) -> [(&'static str, Option<bool>); 3] {
    [("load", layers.load), ("expand", layers.expand), ("flow", layers.flow)]
}

/// How many skills hold at each layer, of those for which it was seen.
fn layers(report: &Report) -> Option<String> {
    let of_layer = |index: usize| {
        let holds = |cases: &[CaseResult]| {
            cases.iter().filter_map(|case| named(case.prompt.as_ref()?.layers)[index].1).reduce(|a, b| a && b)
        };
        let seen: Vec<_> = report.skills.iter().filter_map(|skill| holds(&skill.cases)).collect();
        let name = named(Layers::default())[index].0;
        if seen.is_empty() {
            format!("{name} not checked")
        } else {
            format!("{name} {} of {}", seen.iter().filter(|holds| **holds).count(), seen.len())
        }
    };
    report.agent.as_ref().map(|_| {
        format!(
            "{}; `skillpulse triggers` measures whether a model picks the right skill",
            [0, 1, 2].map(of_layer).join(", ")
        )
    })
}

fn partly_checked(report: &Report) -> Option<String> {
    let partly = report.cases().filter(|(_, case)| {
        case.passed() && case.prompt.as_ref().is_some_and(|prompt| !prompt.skipped_checks.is_empty())
    });
    Some(partly.count()).filter(|count| *count > 0).map(|count| {
        format!("{} passed with checks skipped; `skillpulse show SKILL CASE` says which", counted(count, "case"))
    })
}

fn mean_lift(report: &Report) -> Option<String> {
    let lifts: Vec<_> = report.cases().filter_map(|(_, case)| case.prompt.as_ref()?.lift.as_ref()).collect();
    let proved: Vec<_> = lifts.iter().filter_map(|lift| lift.difference).collect();
    let unproved =
        Some(lifts.len() - proved.len()).filter(|count| *count > 0).map(|count| format!("; not proved for {count}"));
    let mean = match proved.len() {
        0 => "none was measured".into(),
        count => format!(
            "the skill changes the pass rate by {:+.0} percentage points, on average over {}",
            100.0 * proved.iter().sum::<f64>() / count as f64,
            counted(count, "case")
        ),
    };
    (!lifts.is_empty()).then(|| mean + &unproved.unwrap_or_default())
}

/// Labels and texts for a whole scan.
pub fn of_report(report: &Report) -> Vec<(&'static str, String)> {
    let lines = [
        ("Agent", report.agent.as_ref().map(agent)),
        ("Skills that passed each stage", layers(report)),
        ("Partly checked", partly_checked(report)),
        ("Lift", mean_lift(report)),
    ];
    lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn lift(lift: &Lift) -> String {
    let without = lift.without.map_or("no run was scored".into(), |rate| rate.to_string());
    let difference =
        lift.difference.map_or("not proved".into(), |difference| format!("{:+.0} points", 100.0 * difference));
    format!("{difference}; without the skill, {without}")
}

pub fn of_case(case: &CaseResult) -> Vec<(&'static str, String)> {
    let Some(prompt) = &case.prompt else { return Vec::new() };
    let rate = prompt.rate.zip(prompt.threshold).map(|(rate, threshold)| match prompt.mode.needs_model() {
        true => format!("{rate}; the case needs {:.0}% to pass", 100.0 * threshold),
        false => format!("{} of {}, with a scripted model", rate.count, rate.of),
    });
    let seen = named(prompt.layers)
        .into_iter()
        .filter_map(|(name, holds)| Some(format!("{name} {}", if holds? { "ok" } else { "FAILS" })));
    let lines = [
        ("How many runs passed?", rate),
        ("Which stages passed?", seen.reduce(|a, b| format!("{a}, {b}"))),
        ("What does the skill add?", prompt.lift.as_ref().map(lift)),
    ];
    lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// How one run came out.
pub fn standing(run: &Conversation) -> &'static str {
    run.passed.map_or("not scored", |passed| if passed { "passed" } else { "failed" })
}

/// The flags that name the same agent and model.
pub fn flags(agent: &AgentReport) -> String {
    let given = [
        ("agent", Some(agent.agent.as_str())),
        ("model", agent.model.as_deref()),
        ("endpoint", agent.endpoint.as_deref()),
    ];
    given.iter().filter_map(|(flag, value)| Some(format!(" --{flag} {}", super::text::shell_word((*value)?)))).collect()
}
