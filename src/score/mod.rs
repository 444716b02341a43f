//! From findings and cases to six dimensions, coverage, a score and a verdict. No I/O.

pub mod capabilities;
mod deductions;

use std::collections::BTreeMap;

use crate::config::scoring;
use crate::model::{
    Blame, CaseResult, Deduction, Dimension, Finding, Mode, Origin, Outcome, Severity, SkillReport, Tier, Verdict,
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
    let mut deductions = deductions::of(skill);
    let (mut applicable, mut measured, mut counted, mut sum) = (0.0, 0.0, 0.0, 0.0);
    let mut veto = None;
    for (dimension, weight) in weights.iter().map(|(dimension, weight)| (*dimension, f64::from(*weight))) {
        let lost: i32 = deductions.iter().filter(|d| d.dimension == dimension).map(|d| d.points).sum();
        let fixed = fixed_value(dimension, skill, basis);
        let share = measured_share(dimension, skill, basis, fixed.is_some());
        let has_evidence = fixed.is_some() || share > Some(0.0) || share.is_some() && lost > rules.findings.all_notes;
        let lowest = if rules.core.contains(&dimension) { rules.floor } else { 0 };
        let (value, reason) =
            fixed.unwrap_or(((100 - lost).max(lowest), format!("findings and extension cases stop at {lowest}")));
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
}

fn describe(case: &CaseResult) -> String {
    format!(
        "case `{}` {}: {}",
        case.id,
        if case.outcome == Outcome::Flaky { "is flaky" } else { "failed" },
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
                .map(|reason| format!("no selected host loads it: {reason}"))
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
            all_broken.then(|| (scoring::get().floor, "every documented script is missing or proved broken".into()))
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

/// How much of a dimension was measured; `None` where it does not apply.
fn measured_share(dimension: Dimension, skill: &SkillReport, basis: &Basis, is_fixed: bool) -> Option<f64> {
    // A sweep tries what may well be refused, so only its successes and crashes count.
    let counts = |case: &&CaseResult| match case.mode() {
        Some(Mode::Probe | Mode::TriggerOnly) => false,
        // Staying out of a prompt is no sign that anything works.
        Some(Mode::Offered) => case.blames_skill(),
        _ => case.judged() || !matches!(case.origin, Origin::Sweep | Origin::Boundary),
    };
    let cases = || skill.cases.iter().filter(counts);
    let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    let runs = !skill.scripts.is_empty() || cases().next().is_some();
    match dimension {
        _ if is_fixed => Some(1.0),
        _ if basis.unmeasured.contains(&dimension) => Some(0.0),
        Dimension::Execution if !runs => {
            skill.findings.iter().any(|f| f.dimension == dimension && f.is_serious()).then_some(0.0)
        }
        Dimension::Execution => Some(share(cases().filter(|case| case.judged()).count(), cases().count())),
        Dimension::Output => {
            let producing = cases().filter(|case| {
                matches!(case.origin, Origin::Declared | Origin::Documented | Origin::Sweep | Origin::Eval)
                    && case.mode().is_none_or(|mode| mode == Mode::Called)
                    && !case.blames_skill()
            });
            runs.then(|| share(producing.clone().filter(|case| case.output.is_some()).count(), producing.count()))
        }
        _ => Some(1.0),
    }
}

fn why_degraded(skill: &SkillReport) -> Option<String> {
    let rules = scoring::get();
    let rejected = |case: &&CaseResult| {
        case.tier == Tier::Core && case.output.as_ref().is_some_and(|output| !output.problems.is_empty())
    };
    let low = |(dimension, value): (&Dimension, &Option<u8>)| {
        value.filter(|value| i32::from(*value) < rules.floor).map(|value| format!("{dimension} is {value}"))
    };
    None.or_else(|| {
        skill.findings.iter().find(|finding| finding.severity == Severity::Error).map(|finding| finding.message.clone())
    })
    .or_else(|| skill.cases.iter().find(|case| case.blames_skill()).map(describe))
    .or_else(|| {
        skill.cases.iter().find(rejected).map(|case| format!("the profile rejects the output of case `{}`", case.id))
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
    let proved = skill.cases.iter().any(CaseResult::proves_work);
    let obstacle = || {
        skill
            .cases
            .iter()
            .filter(|case| !case.judged() && (case.prompt.is_none() || case.blame.is_some()))
            .min_by_key(|case| case.blame != Some(Blame::Environment))
            .map(why)
    };
    None.or_else(|| unjudged_core.map(|case| format!("core case `{}` was not judged: {}", case.id, why(case))))
        .or_else(|| basis.unread.clone())
        .or_else(|| {
            basis.unmeasured.first().map(|dimension| format!("{dimension} could not be measured; see the self-check"))
        })
        .or_else(|| {
            (!skill.scripts.is_empty() && !proved)
                .then(|| obstacle().unwrap_or("its scripts start, but no case uses them".into()))
        })
}
