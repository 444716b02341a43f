//! From findings and cases to six dimensions, coverage, a score and a verdict. No I/O.

pub mod capabilities;
mod deductions;
mod proof;

use std::collections::BTreeMap;

use crate::config::scoring;
use crate::model::{
    CaseResult, Deduction, Dimension, Finding, Mode, Origin, Outcome, ScriptState, Severity, SkillReport, Tier, Verdict,
};

/// What scoring needs to know beyond a skill's report.
#[derive(Debug, Clone, Default)]
pub struct Basis {
    /// Why no selected host can load the skill.
    pub unloadable: Option<String>,
    /// The bundled scripts that the documents say to run.
    pub documented_scripts: Vec<String>,
    /// The scripts that they say to run and that are not there.
    pub missing_scripts: Vec<String>,
    /// Dimensions that could not be judged: the entry file is unreadable, or a rule faulted.
    pub unmeasured: Vec<Dimension>,
    /// Why the entry file was not read.
    pub unread: Option<String>,
}

/// Fills in the dimensions, deductions, coverage, score and verdict of a report that has its findings and cases.
pub fn apply(skill: &mut SkillReport, basis: &Basis, weights: &BTreeMap<Dimension, u32>) {
    let rules = scoring::get();
    skill.proof = Some(proof::of(skill));
    let mut deductions = deductions::of(skill);
    let (mut applicable, mut measured, mut counted, mut sum) = (0.0, 0.0, 0.0, 0.0);
    let mut veto = None;
    for (dimension, weight) in weights.iter().map(|(dimension, weight)| (*dimension, f64::from(*weight))) {
        let lost: i32 = deductions.iter().filter(|d| d.dimension == dimension).map(|d| d.points).sum();
        let fixed = fixed_value(dimension, skill, basis);
        let share = measured_share(dimension, skill, basis, fixed.is_some());
        let has_evidence = fixed.is_some()
            || share.is_some() && (is_measured(dimension, skill, basis) || lost > rules.findings.all_notes);
        let lowest = if rules.core.contains(&dimension) { rules.floor } else { 0 };
        let (value, reason) =
            fixed.unwrap_or(((100 - lost).max(lowest), format!("only a fatal fault can take this below {lowest}")));
        if !has_evidence {
            deductions.retain(|deduction| deduction.dimension != dimension);
        } else if value != 100 - lost {
            deductions.push(Deduction {
                dimension,
                points: 100 - lost - value,
                reason: reason.clone(),
                finding: None,
                case: None,
            });
        }
        if has_evidence && value < lowest {
            veto = veto.or(Some(reason));
        }
        skill.dimensions.insert(dimension, has_evidence.then_some(value as u8));
        applicable += share.map_or(0.0, |_| weight);
        measured += share.unwrap_or(0.0) * weight;
        if has_evidence {
            (counted, sum) = (counted + weight, sum + weight * f64::from(value));
        }
    }
    skill.deductions = deductions;
    // Rounded down, so that 1 means all of it.
    skill.coverage = if applicable > 0.0 { (measured / applicable * 100.0 + 1e-9).floor() / 100.0 } else { 0.0 };
    // Only the veto gives a zero.
    skill.score =
        if veto.is_some() { Some(0) } else { (counted > 0.0).then(|| (sum / counted).round().max(1.0) as u8) };
    let verdicts = [
        (Verdict::Fatal, veto),
        (Verdict::Degraded, why_degraded(skill)),
        (Verdict::Unverified, why_unverified(skill, basis)),
    ];
    (skill.verdict, skill.reason) =
        verdicts.into_iter().find(|(_, reason)| reason.is_some()).unwrap_or((Verdict::Healthy, None));
    let cap = rules.healthy_from - 1;
    skill.uncapped_score = skill.score.filter(|score| skill.verdict == Verdict::Degraded && *score > cap);
    skill.score = skill.uncapped_score.map(|_| cap).or(skill.score);
}

fn describe(case: &CaseResult) -> String {
    format!(
        "case `{}` {}: {}",
        case.id,
        if case.outcome == Outcome::Flaky { "passes only some of the time" } else { "failed" },
        case.evidence.as_deref().unwrap_or_default()
    )
}

/// The value that the contract sets for a core dimension, whatever was deducted, and why.
fn fixed_value(dimension: Dimension, skill: &SkillReport, basis: &Basis) -> Option<(i32, String)> {
    let mut fatal = skill.cases.iter().filter(|case| case.is_fatal());
    match dimension {
        Dimension::Files => {
            let lacks_file = || fatal.find(|case| case.cause == Some(crate::model::Cause::MissingScript)).map(describe);
            basis
                .unloadable
                .as_ref()
                .map(|reason| format!("none of the agent programs that were checked can load it: {reason}"))
                .or_else(lacks_file)
                .map(|reason| (0, reason))
        }
        Dimension::Execution => fatal.next().map(|case| (0, describe(case))).or_else(|| {
            let has_scripts = !basis.documented_scripts.is_empty() || !basis.missing_scripts.is_empty();
            let core_passed = skill.cases.iter().any(|case| {
                case.origin == Origin::Declared
                    && case.passed()
                    && case.mode().is_none_or(|mode| mode == Mode::Scripted)
            });
            let all_broken =
                has_scripts && !core_passed && basis.documented_scripts.iter().all(|script| is_broken(skill, script));
            all_broken.then(|| {
                (scoring::get().floor, "every script that the skill tells the agent to run is missing or broken".into())
            })
        }),
        _ => None,
    }
}

/// Whether a script cannot start, or failed everything that was judged of it beyond starting.
fn is_broken(skill: &SkillReport, script: &str) -> bool {
    let cases =
        skill.cases.iter().filter(|case| case.script.as_deref() == Some(script) && case.origin != Origin::Boundary);
    let (startup, others): (Vec<_>, Vec<_>) = cases.partition(|case| case.origin == Origin::Startup);
    let fails = |case: &&CaseResult| case.blames_skill() && case.outcome == Outcome::Failed;
    let unparsable = |f: &Finding| f.rule == "syntax-error" && f.severity == Severity::Error && f.subject == script;
    let proved = startup.iter().any(fails)
        || !others.is_empty() && others.iter().all(fails)
        || startup.iter().all(|case| !case.passed()) && skill.findings.iter().any(unparsable);
    proved && !others.iter().any(|case| case.passed())
}

/// Whether anything was judged that bears on a dimension.
fn is_measured(dimension: Dimension, skill: &SkillReport, basis: &Basis) -> bool {
    let tells = |case: &CaseResult| {
        // The check of many examples passes once it has answered, whatever it found.
        let only_asks = matches!(case.mode(), Some(Mode::Probe | Mode::Offered))
            || case.origin == Origin::Example && case.file.is_none();
        case.blames_skill() || case.passed() && !only_asks
    };
    match dimension {
        _ if basis.unmeasured.contains(&dimension) => false,
        Dimension::Execution => skill.cases.iter().any(tells),
        Dimension::Output => skill.cases.iter().any(|case| case.output.is_some()),
        _ => true,
    }
}

/// How much of a dimension was measured; `None` where it does not apply.
///
/// What runs is counted in scripts and in the author's own cases. Their number is the same whatever a scan tries, so that
/// trying less never gives more.
fn measured_share(dimension: Dimension, skill: &SkillReport, basis: &Basis, is_fixed: bool) -> Option<f64> {
    let is_output = match dimension {
        _ if is_fixed => return Some(1.0),
        _ if basis.unmeasured.contains(&dimension) => return Some(0.0),
        Dimension::Execution | Dimension::Output => dimension == Dimension::Output,
        _ => return Some(1.0),
    };
    // Staying out of a prompt is no sign that anything works.
    let counts = |case: &&CaseResult| {
        case.origin.policy().is_named && !matches!(case.mode(), Some(Mode::Probe | Mode::TriggerOnly | Mode::Offered))
    };
    let of_case = |case: &CaseResult| if case.proves_work() || case.blames_skill() { 1.0 } else { 0.0 };
    let of_scripts = skill.proof.iter().flat_map(|proof| &proof.scripts).map(|script| match script.state {
        ScriptState::Worked => 1.0,
        ScriptState::Faulty if script.case.is_some() => 1.0,
        ScriptState::Started if !is_output => 0.5,
        _ => 0.0,
    });
    let shares: Vec<f64> = skill.cases.iter().filter(counts).map(of_case).chain(of_scripts).collect();
    if !shares.is_empty() {
        Some(shares.iter().sum::<f64>() / shares.len() as f64)
    } else if !is_output && is_measured(dimension, skill, basis) {
        Some(1.0)
    } else {
        skill.findings.iter().any(|it| !is_output && it.dimension == dimension && it.is_serious()).then_some(0.0)
    }
}

fn why_degraded(skill: &SkillReport) -> Option<String> {
    let rules = scoring::get();
    let rejected = |case: &&CaseResult| {
        case.tier == Tier::Core && case.output.as_ref().is_some_and(|output| !output.problems.is_empty())
    };
    let low = |(dimension, value): (&Dimension, &Option<u8>)| {
        value
            .filter(|value| i32::from(*value) < rules.floor)
            .map(|value| format!("its score for {dimension} is only {value}"))
    };
    None.or_else(|| {
        skill.findings.iter().find(|finding| finding.severity == Severity::Error).map(|finding| finding.message.clone())
    })
    .or_else(|| skill.cases.iter().find(|case| case.blames_skill()).map(describe))
    .or_else(|| {
        skill
            .cases
            .iter()
            .find(rejected)
            .map(|case| format!("the output of case `{}` is not of the kind that its profile expects", case.id))
    })
    .or_else(|| skill.dimensions.iter().find_map(low))
    .or_else(|| {
        skill
            .score
            .filter(|score| *score < rules.healthy_from)
            .map(|_| format!("its score is under {}", rules.healthy_from))
    })
}

fn why_unverified(skill: &SkillReport, basis: &Basis) -> Option<String> {
    let why = |case: &CaseResult| case.evidence.clone().unwrap_or_default();
    let unjudged_core = skill.cases.iter().find(|case| case.tier == Tier::Core && !case.judged());
    None.or_else(|| {
        unjudged_core.map(|case| {
            format!("case `{}`, which tests the skill's main job, could not be checked: {}", case.id, why(case))
        })
    })
    .or_else(|| basis.unread.clone())
    .or_else(|| {
        basis.unmeasured.first().map(|dimension| {
            format!("its score for {dimension} could not be measured; see self-check.md in the report folder")
        })
    })
    .or_else(|| why_unproved(skill))
}

/// A skill with scripts is healthy once a declared core case, or half of its scripts, worked.
fn why_unproved(skill: &SkillReport) -> Option<String> {
    let proof = skill.proof.as_ref()?;
    let core_worked = skill.cases.iter().any(|case| case.tier == Tier::Core && case.proves_work());
    if core_worked || 2 * proof.worked >= proof.scripts.len() {
        return None;
    }
    let unproved = proof.scripts.iter().filter(|script| script.state != ScriptState::Worked);
    let first = unproved.min_by_key(|script| script.state != ScriptState::Unchecked)?;
    let why = first.reason.as_deref().unwrap_or_default();
    Some(match proof.scripts.len() {
        1 => why.into(),
        all => format!("{} of its {all} scripts worked; {}: {why}", proof.worked, first.script),
    })
}
