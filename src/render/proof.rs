//! The proof that several formats show beside a score: of a library, a skill and a case.

use crate::model::{Blame, CaseResult, PassedShare, ProofCounts, Report, SkillReport, Verdict, counted};
use crate::wording::{given_for, proof as words};

/// A label and its text.
pub type Line = (&'static str, String);

/// Of all the library's scripts.
fn scripts(report: &Report) -> ProofCounts {
    let all = report.skills.iter().flat_map(|skill| &skill.proof).flat_map(|proof| &proof.scripts);
    ProofCounts::of(all.map(|script| (script.state, &script.against[..])))
}

fn documented(report: &Report) -> Option<PassedShare> {
    let all = report.skills.iter().filter_map(|skill| skill.proof.as_ref()?.documented_commands);
    let (passed, of) = all.fold((0, 0), |(passed, of), own| (passed + own.passed, of + own.of));
    (of > 0).then(|| PassedShare { passed, of, share: passed as f64 / of as f64 })
}

/// At most three sentences, and none for a report of 0.1.0.
pub fn of_report(report: &Report) -> Vec<String> {
    let scripts = Some(scripts(report)).filter(|scripts| scripts.total() > 0).map(words::in_full);
    let read = report.skills.iter().filter_map(SkillReport::proof_counts).filter(|proof| proof.total() == 0).count();
    let read = (read > 0).then(|| format!("{} checked by reading only, with nothing to run", counted(read, "skill")));
    let others = documented(report).map(words::documented).into_iter().chain(read);
    let examples = report.skills.iter().filter_map(|skill| skill.proof.as_ref()?.examples).reduce(std::ops::Add::add);
    let examples = examples.map(|blocks| words::in_full(blocks.into()));
    scripts.into_iter().chain(examples).chain(others.reduce(|a, b| format!("{a}; {b}"))).collect()
}

/// The whole of a skill's proof in one sentence.
pub fn of_skill(skill: &SkillReport) -> Option<String> {
    let documented = skill.proof.as_ref()?.documented_commands.map(|share| format!("; {}", words::documented(share)));
    let (counts, examples) = (skill.proof_counts()?, skill.proof.as_ref()?.examples);
    let examples =
        examples.filter(|_| !counts.of_examples).map(|blocks| format!("; {}", words::in_full(blocks.into())));
    Some(words::in_full(counts) + &documented.unwrap_or_default() + &examples.unwrap_or_default())
}

/// "a.py worked only against a stand-in for ffmpeg", for each such script.
pub fn substituted(skill: &SkillReport) -> impl Iterator<Item = String> {
    let scripts = skill.proof.iter().flat_map(|proof| &proof.scripts).filter(|script| !script.against.is_empty());
    scripts.map(|script| format!("{} {}", script.script, words::state(script)))
}

/// Explains the signs that a table of these scores and brief proofs has.
pub fn legend(rows: impl Iterator<Item = (Verdict, Option<ProofCounts>)> + Clone) -> Option<String> {
    let is_withheld = rows.clone().any(|(verdict, _)| verdict == Verdict::Unverified);
    let is_marked = rows.filter_map(|(_, proof)| proof).any(|proof| proof.substituted > 0);
    let signs = [
        is_withheld.then(|| "? unverified: too much of it is unchecked to give a score".into()),
        is_marked.then(|| format!("{} some worked only against {}", words::MARK, words::SUBSTITUTES)),
    ];
    signs.into_iter().flatten().reduce(|a: String, b| format!("{a}; {b}"))
}

/// What a case's blame means for its skill.
pub fn meaning(case: &CaseResult) -> Option<&'static str> {
    Some(match case.blame? {
        Blame::Skill if case.is_fatal() => "This is the skill's own fault, in a case that it cannot do without.",
        Blame::Skill => "This is the skill's own fault. Correct the script, or the command that runs it.",
        Blame::Case => "The test case no longer fits the script. Correct the case.",
        Blame::Environment => "The scan lacked something that the skill needs, so this costs no points.",
        Blame::Undetermined => "skillpulse cannot tell whether the skill is at fault, so this costs no points.",
        Blame::Scanner => "This is skillpulse's own fault, and costs no points.",
    })
}

pub fn of_case(case: &CaseResult) -> Vec<Line> {
    let mut given: Vec<String> = Vec::new();
    for thing in case.lacks.iter().flatten().filter_map(given_for) {
        if !given.contains(&thing) {
            given.push(thing);
        }
    }
    let lines_run =
        case.lines_run.iter().map(|(script, lines)| format!("{} of {script}", words::percent(lines.share())));
    let lines = [
        ("What ran", Some(words::origin(case.origin).into())),
        ("Proves", words::proved_by(case)),
        ("Ran against", words::against(&case.against)),
        ("Lacked at first", (!given.is_empty()).then(|| given.join("; "))),
        ("Lines run", lines_run.reduce(|a, b| format!("{a}, {b}"))),
        ("To get it checked", case.remedy.as_ref().map(ToString::to_string)),
    ];
    lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}
