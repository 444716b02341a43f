//! One page that opens from disk. It holds the report as data, and its script shows that data only as text.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::questions::{self, Answer};
use super::{ReadLog, gaps, proof, summary};
use crate::language;
use crate::model::{ProofCounts, Report, SkillReport};
use crate::wording::proof as words;

const SCRIPTS: [&str; 11] = [
    include_str!("page/elements.js"),
    include_str!("page/view.js"),
    include_str!("page/proof.js"),
    include_str!("page/faults.js"),
    include_str!("page/overview.js"),
    include_str!("page/case.js"),
    include_str!("page/skill.js"),
    include_str!("page/plugins.js"),
    include_str!("page/sections.js"),
    include_str!("page/versions.js"),
    include_str!("page/router.js"),
];
/// How much of a log the page holds. It links to the whole.
const OF_A_FAILURE: usize = 12 << 10;
const OF_A_PASS: usize = 2 << 10;
const OF_A_PICTURE: usize = 256 << 10;
const SKILLS_PER_GAP: usize = 6;

/// A label and its text, in the reader's language.
type Line = [String; 2];

#[derive(Serialize)]
struct Gap<'a> {
    remedy: String,
    size: String,
    skills: String,
    items: Vec<gaps::Item<'a>>,
}

/// What stands beside one skill's score.
#[derive(Serialize)]
struct Beside {
    counts: Option<ProofCounts>,
    brief: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    full: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reviewed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cap: Option<String>,
    /// What each of its scripts worked against, in their order.
    against: Vec<Option<String>>,
}

/// What the terminal also shows, worked out once so that the two cannot differ.
#[derive(Serialize)]
struct Summary<'a> {
    gaps: Vec<Gap<'a>>,
    proof: Vec<String>,
    legend: Option<String>,
    plugins: Option<String>,
    why_no_score: String,
    /// In the order of the report's skills.
    skills: Vec<Beside>,
    agent: Vec<Line>,
    /// Where the report was written, and the scan's flags: for the command that runs a case again.
    folder: &'a str,
    flags: String,
    /// For the command that runs a prompt again.
    agent_flags: String,
}

/// Read only when a skill is opened.
#[derive(Default, Serialize)]
struct Evidence<'a> {
    logs: BTreeMap<&'a str, String>,
    /// By skill, then by case; "" for the skill itself.
    answers: BTreeMap<&'a str, BTreeMap<&'a str, Vec<Line>>>,
    /// By skill, then in the order of its cases.
    proofs: BTreeMap<&'a str, Vec<Vec<Line>>>,
}

fn shown(text: impl AsRef<str>) -> String {
    language::translated(text.as_ref()).into_owned()
}

fn lines(lines: Vec<proof::Line>) -> Vec<Line> {
    lines.into_iter().map(|(label, text)| [shown(label), shown(text)]).collect()
}

fn answered(answers: Vec<Answer>) -> Vec<Line> {
    lines(answers.into_iter().map(|Answer { question, answer }| (question, answer)).collect())
}

fn excerpt(bytes: &[u8], most: usize) -> String {
    match bytes.len().checked_sub(most) {
        Some(left_out @ 1..) => {
            let [head, tail] = [&bytes[..most / 3], &bytes[most / 3 + left_out..]].map(String::from_utf8_lossy);
            format!("{head}\n[{}]\n{tail}", shown(format!("{left_out} more bytes are in the raw file")))
        }
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

fn evidence<'a>(report: &'a Report, read_log: ReadLog) -> Evidence<'a> {
    let mut evidence = Evidence::default();
    for skill in &report.skills {
        evidence.proofs.insert(&skill.path, skill.cases.iter().map(proof::of_case).map(lines).collect());
        let of_cases = skill.cases.iter().map(|case| (case.id.as_str(), answered(questions::about_case(skill, case))));
        let answers: BTreeMap<_, _> = of_cases
            .chain([("", answered(questions::about_skill(skill)))])
            .filter(|(_, answers)| !answers.is_empty())
            .collect();
        evidence.answers.extend((!answers.is_empty()).then_some((skill.path.as_str(), answers)));
    }
    for case in report.all_cases() {
        let most =
            if case.passed() && case.origin != crate::model::Origin::Declared { OF_A_PASS } else { OF_A_FAILURE };
        for run in case.all_runs() {
            let kept = run
                .kept_files
                .iter()
                .filter(|(name, path)| path.ends_with(".txt") && *name != "[request]" && *name != "[events]")
                .map(|(name, path)| (path, if name.ends_with(".svg") { OF_A_PICTURE } else { most }));
            for (path, most) in [(&run.stdout, most), (&run.stderr, most)]
                .into_iter()
                .chain(kept)
                .chain(run.inputs.values().map(|path| (path, OF_A_PASS)))
            {
                let text = read_log(path).map_or_else(
                    || shown("(this log is missing from the report folder)"),
                    |bytes| excerpt(&bytes, most),
                );
                evidence.logs.extend((!text.is_empty()).then_some((path.as_str(), text)));
            }
        }
    }
    evidence
}

fn beside(skill: &SkillReport) -> Beside {
    let scripts = skill.proof.iter().flat_map(|proof| &proof.scripts);
    Beside {
        counts: skill.proof_counts(),
        brief: language::word(&shown(words::brief(skill.proof_counts()))).into(),
        full: proof::of_skill(skill).map(shown),
        reviewed: summary::reviewed(skill).map(shown),
        cap: skill.uncapped_score.zip(skill.score).map(|(uncapped, score)| shown(words::cap(uncapped, score))),
        against: scripts.map(|script| words::against(&script.against).map(shown)).collect(),
    }
}

fn gap(gap: gaps::Gap) -> Gap {
    Gap {
        size: shown(gap.size()),
        skills: shown(gap.skills(SKILLS_PER_GAP)),
        remedy: shown(&gap.remedy),
        items: gap.items,
    }
}

/// JSON in which nothing can close the element that holds it.
fn embed(page: &mut dyn Write, id: &str, data: &impl Serialize) -> io::Result<()> {
    write!(page, r#"<script type="application/json" id="{id}">"#)?;
    let mut json = io::BufWriter::with_capacity(1 << 16, WithoutTags(page));
    serde_json::to_writer(&mut json, data)?;
    writeln!(json.into_inner().map_err(io::IntoInnerError::into_error)?.0, "</script>")
}

/// Passes JSON on with each `<` escaped.
struct WithoutTags<'a>(&'a mut dyn Write);

impl Write for WithoutTags<'_> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut done = 0;
        for at in memchr::memchr_iter(b'<', json) {
            self.0.write_all(&json[done..at])?;
            self.0.write_all(br"\u003c")?;
            done = at + 1;
        }
        self.0.write_all(&json[done..]).map(|()| json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn write(page: &mut dyn Write, report: &Report, folder: &str, read_log: ReadLog) -> io::Result<()> {
    let frame = include_str!("page/frame.html").replace("/* style */", include_str!("page/style.css"));
    let tag = if language::catalogue().is_some() { "zh-Hans" } else { "en" };
    page.write_all(frame.replacen("LANGUAGE", tag, 1).as_bytes())?;
    embed(page, "catalogue", &language::catalogue().map(|catalogue| &catalogue.page))?;
    embed(page, "report", report)?;
    embed(
        page,
        "summary",
        &Summary {
            agent: lines(super::prompts::of_report(report)),
            folder,
            flags: summary::repro_flags(report),
            agent_flags: report.agent.as_ref().map(super::prompts::flags).unwrap_or_default(),
            gaps: gaps::of_report(report).into_iter().map(gap).collect(),
            proof: proof::of_report(report).into_iter().map(shown).collect(),
            legend: proof::legend(report.skills.iter().map(|skill| (skill.verdict, skill.proof_counts()))).map(shown),
            plugins: super::plugins::tally(report).map(shown),
            why_no_score: shown(words::WHY_NO_SCORE),
            skills: report.skills.iter().map(beside).collect(),
        },
    )?;
    embed(page, "evidence", &evidence(report, read_log))?;
    writeln!(page, "<script>\n{}</script>", SCRIPTS.join("\n"))
}
