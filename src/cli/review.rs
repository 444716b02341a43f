//! `skillpulse review`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::show::{Stored, find_case, find_skill};
use super::{Exit, Failure, Outcome, notice, tell, usage};
use crate::config::catalogue;
use crate::config::toml_file::suggest;
use crate::model::{Report, Ruling, SkillReport, Verdict, digest};
use crate::render::say;
use crate::render::text::{one_line, shell_word};
use crate::review::{Decision, Reviews, Target};
use crate::scan::ScanError;
use crate::wording::proof;

/// Draw passing skills for a spot check, or record your decision on a finding or a case
#[derive(Args)]
#[command(group = ArgGroup::new("ruling").requires_all(["target", "reason"]), after_help = "Examples:
  skillpulse review --sample 5 --seed 7
  skillpulse review pdf references/forms.md --false-alarm --reason 'the installer adds it'")]
pub struct Arguments {
    /// The skill that the decision is about
    #[arg(requires = "ruling", conflicts_with_all = ["sample", "seed"])]
    skill: Option<String>,
    /// A case's id, or a finding's subject, rule or fingerprint
    target: Option<String>,
    /// The result is right
    #[arg(long, group = "ruling")]
    confirmed: bool,
    /// The result is wrong, and is left out of the reviewed score
    #[arg(long, group = "ruling")]
    false_alarm: bool,
    /// The fault is known and stays for now: it costs points, but is no error, warning or regression for --fail-on
    #[arg(long, group = "ruling")]
    accepted: bool,
    /// TARGET is a rule, and the decision holds for all its findings in the skill, later ones too
    #[arg(long, requires = "ruling")]
    whole_rule: bool,
    /// Why
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// How many passing skills to draw
    #[arg(long, value_name = "N", default_value_t = 5)]
    sample: usize,
    /// The same seed draws the same skills
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where the scanned folder is now, if it has moved
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
    #[command(flatten)]
    report: Stored,
}

fn sample(report: &Report, arguments: &Arguments) -> String {
    let mut passing: Vec<_> = report.skills.iter().filter(|skill| skill.verdict == Verdict::Healthy).collect();
    // Ranking by a digest keeps a draw the same when other skills come and go.
    passing.sort_by_cached_key(|skill| digest([&arguments.seed.to_string(), &skill.path], 16));
    let drawn = &passing[..arguments.sample.min(passing.len())];
    let mut out = format!(
        "{} of {} healthy skills, drawn with seed {}. A check can pass by mistake, so read what these skills produced.\n",
        drawn.len(),
        passing.len(),
        arguments.seed
    );
    for skill in drawn {
        let case = skill.cases.iter().find(|case| case.proves_work());
        say!(
            out,
            "\n{}: {}",
            one_line(&skill.path),
            case.map_or("checked by reading only, as there is nothing to run".into(), |case| one_line(&case.command))
        );
        skill.proof_counts().filter(|_| case.is_some()).inspect(|counts| say!(out, "{}", proof::in_full(*counts)));
        let case = case.map(|case| format!(" {}", shell_word(&case.id))).unwrap_or_default();
        say!(out, "  skillpulse show {}{case}{}", shell_word(&skill.path), arguments.report.flag());
    }
    out + "\nRecord what you find: skillpulse review SKILL CASE --reason TEXT, with --confirmed for a true pass or --false-alarm for a false one\n"
}

fn target(skill: &SkillReport, wanted: &str) -> Result<Target, Failure> {
    if skill.cases.iter().any(|case| case.id == wanted) {
        return Ok(Target::Case { case: wanted.into() });
    }
    let named: Vec<_> = skill
        .findings
        .iter()
        .filter(|finding| [&finding.subject, &finding.rule, &finding.fingerprint].iter().any(|name| *name == wanted))
        .collect();
    match named[..] {
        [only] => Ok(only.into()),
        [] => find_case(skill, wanted).map(|case| Target::Case { case: case.id.clone() }).map_err(|_| {
            let known = skill
                .findings
                .iter()
                .map(|finding| finding.subject.as_str())
                .chain(skill.cases.iter().map(|case| case.id.as_str()));
            usage(format!("{} has no finding or case `{wanted}`. {}", skill.name, suggest(wanted, known)))
        }),
        _ => {
            let listed: String =
                named.iter().map(|finding| format!("\n  {} {}", finding.fingerprint, finding.message)).collect();
            Err(usage(format!(
                "`{wanted}` matches several findings. Choose one by the fingerprint at the start of its line:{listed}"
            )))
        }
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let report = arguments.report.read()?;
    let (Some(skill), Some(wanted), Some(reason)) = (&arguments.skill, &arguments.target, &arguments.reason) else {
        tell(&sample(&report, arguments));
        return Ok(Exit::Finished);
    };
    let skill = &find_skill(&report, skill)?;
    let root = super::skills::of_report(&report, arguments.library.clone())?.paths[0].canonicalize()?;
    let mut reviews = Reviews::find(&root).map_err(ScanError::from)?;
    let target = match arguments.whole_rule {
        true if catalogue::find(wanted).is_none() => {
            let known = catalogue::all().iter().map(|rule| rule.id.as_str());
            return Err(usage(format!("there is no rule `{wanted}`. {}", suggest(wanted, known))));
        }
        true => Target::Rule { whole_rule: wanted.clone() },
        false => target(skill, wanted)?,
    };
    reviews.record(Decision {
        skill: reviews.key(skill),
        line: target.within(skill).pop().and_then(|(_, line)| line).filter(|_| !arguments.whole_rule),
        target,
        likeness: skill.likeness.clone(),
        is_stray: false,
        ruling: match arguments {
            Arguments { confirmed: true, .. } => Ruling::Confirmed,
            Arguments { accepted: true, .. } => Ruling::Accepted,
            _ => Ruling::FalseAlarm,
        },
        reason: reason.clone(),
        date: jiff::Timestamp::now().strftime("%Y-%m-%d").to_string(),
        content_hash: skill.content_hash.clone(),
    })?;
    notice(&format!(
        "Recorded in {}. The next scan shows the score with and without this decision.",
        reviews.file.display()
    ));
    Ok(Exit::Finished)
}
