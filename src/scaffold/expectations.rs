//! What to expect of a drafted case: the parts of its output that a break would change, and that chance would not.
//!
//! A part must hold in every sample. That cannot show what changes with the day or the machine, so its words must also
//! come from the script or its input, and it has figures only where nothing but the input can have gone into them.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use crate::cases::Case;
use crate::config::health::{Expect, ExpectedFile, ExpectedRequest, ExpectedText};
use crate::model::CaseResult;
use crate::output::broken_expectation;
use crate::parse::{path, pattern};
use crate::run::CapturedRun;
use crate::skill::Skill;

const MAX_KEYS: usize = 24;
const MAX_LABELS: usize = 10;
const MAX_FILES: usize = 4;
const MAX_REQUESTS: usize = 3;
const MAX_PART_BYTES: usize = 120;
/// Of an output, so many lines and so many JSON values are looked at.
const MAX_READ: usize = 2000;

/// What, beside its input, may go into a script's output.
#[derive(Clone, Copy, PartialEq)]
enum Influence {
    Nothing,
    /// The clock, the machine, or the skill's other files. Its figures and its sentences may change.
    Surroundings,
    /// It draws lots, so that any line may be absent next time.
    Chance,
}

fn influence(skill: &Skill, case: &Case, result: &CaseResult, sample: &CapturedRun) -> Influence {
    let of_steps = case.steps.iter().filter_map(|step| skill.script(step.script.as_ref()?));
    let code: Vec<_> = of_steps.flat_map(|script| skill.closure(script)).chain(case.code(skill)).collect();
    let has = |pattern: &regex::Regex| {
        pattern.is_match(&case.command) || code.iter().any(|script| pattern.is_match(&script.source))
    };
    let notes = &sample.notes;
    let is_unnamed_or_prose = |file: &String| !case.command.contains(file) || path::extension(file) == "md";
    let looks_around = !notes.sees_errors
        || notes.has_shell
        || notes.programs.iter().any(|name| case.stand_ins.iter().all(|stand_in| stand_in.program != *name))
        || notes.listed.iter().any(|folder| matches!(folder.as_str(), "" | ".") || folder.starts_with(['/', '.']))
        || notes.listed.iter().any(|folder| skill.files.has_folder(folder))
        || notes.read.iter().any(|file| skill.files.get(file).is_some() && is_unnamed_or_prose(file))
        || result.variables.iter().any(|name| !case.env_overrides.contains_key(name))
        || !result.packages.is_empty();
    let asks_the_machine = pattern!(
        r"\b(datetime|time|timeit|Date|performance|hrtime|uuid|crypto|secrets|platform|locale|toLocale\w*|cpu\w*|disk_usage|sys\.version\w*|process\.version\w*|st_[acm]time|get[acm]time|[acm]timeMs)\b"
    );
    match () {
        () if has(pattern!(r"\brandom[.(]|(from|import) random\b|\$\{?RANDOM|\bshuf\b")) => Influence::Chance,
        () if looks_around || has(asks_the_machine) => Influence::Surroundings,
        () => Influence::Nothing,
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    // In source, the letter of an escape such as `\n` is no part of the word after it.
    pattern!(r"\\[nrt]|(\p{Alphabetic}+)")
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str().to_lowercase()))
}

struct Picker<'a> {
    samples: &'a [CapturedRun],
    influence: Influence,
    /// The words of the code, the command and the inputs.
    known: HashSet<String>,
}

/// The expectations that hold of all `samples`, of which there is at least one.
pub fn steady(skill: &Skill, case: &Case, result: &CaseResult, samples: &[CapturedRun]) -> Expect {
    let first = &samples[0];
    let bundled: Vec<_> = first.notes.read.iter().filter_map(|file| skill.read_bytes(file)).collect();
    let texts = (case.code(skill).into_iter().map(|script| &script.source))
        .chain(case.steps.iter().map(|step| &step.command).chain([&case.command]))
        .chain(case.mocks.iter().map(|mock| &mock.body))
        .chain(case.stand_ins.iter().map(|stand_in| &stand_in.stdout));
    let inputs = case.files.iter().map(|(_, content)| content).chain(&bundled).chain([&case.stdin]);
    let all = texts.map(String::as_str).chain(inputs.filter_map(|content| std::str::from_utf8(content).ok()));
    let picker =
        Picker { samples, influence: influence(skill, case, result, first), known: all.flat_map(words).collect() };

    let ExpectedText { contains, matches, .. } = picker.of_stream(|sample| &sample.stdout);
    let mut expect =
        Expect { contains, matches, writes: picker.writes(case), requests: picker.requests(), ..Expect::default() };
    if !expect.has_typed_checks() {
        expect.stderr = picker.of_stream(|sample| &sample.stderr);
    }
    expect
}

/// Each key as it is printed, the outer ones first.
fn json_keys(document: &Value, depth: usize) -> Vec<String> {
    let (mut keys, mut waiting) = (Vec::new(), VecDeque::from([(document, 0)]));
    while let Some((value, level)) = waiting.pop_front().filter(|_| keys.len() < MAX_READ) {
        match value {
            Value::Array(items) => waiting.extend(items.first().map(|item| (item, level))),
            Value::Object(fields) if level < depth => {
                keys.extend(fields.keys().map(|key| format!("{}:", Value::from(key.as_str()))));
                waiting.extend(fields.values().map(|value| (value, level + 1)));
            }
            _ => {}
        }
    }
    keys
}

impl Picker<'_> {
    fn always_holds(&self, expect: &Expect) -> bool {
        self.samples.iter().all(|sample| broken_expectation(expect, None, sample.product()).is_none())
    }

    fn is_steady(&self, part: &str) -> bool {
        part.len() <= MAX_PART_BYTES
            && part.contains(char::is_alphanumeric)
            && !part.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER)
            && !pattern!(r"(^|[^\w<.])/\w").is_match(part)
            && (self.influence == Influence::Nothing || !part.contains(|c: char| c.is_ascii_digit()))
            && words(part).all(|word| self.known.contains(&word))
    }

    /// The telling parts of a text, of those that `holds` of every sample.
    fn parts(&self, text: &str, holds: &dyn Fn(&str) -> bool) -> Vec<String> {
        let pick = |parts: &mut dyn Iterator<Item = &str>, most| -> Vec<String> {
            let mut seen = HashSet::new();
            let steady = parts.map(str::trim).filter(|part| seen.insert(*part) && self.is_steady(part) && holds(part));
            steady.take(most).map(Into::into).collect()
        };
        let lines = || text.lines().take(MAX_READ);
        let found = |pattern: &'static regex::Regex| lines().filter_map(|line| Some(pattern.find(line)?.as_str()));
        let document = serde_json::from_str(text).or_else(|_| serde_json::from_str(lines().next().unwrap_or_default()));
        let depth = if self.influence == Influence::Chance { 1 } else { 3 };
        let keys = document.map(|document| json_keys(&document, depth)).unwrap_or_default();
        let mut parts = pick(&mut keys.iter().map(String::as_str), MAX_KEYS);
        if self.influence == Influence::Chance {
            return parts;
        } else if parts.is_empty() && text.contains("</") {
            let elements = pattern!("<[a-zA-Z]+").find_iter(text).take(MAX_READ);
            return pick(&mut elements.map(|found| found.as_str()), MAX_LABELS);
        } else if parts.is_empty() {
            // A heading, a line in capitals, or the words before a colon.
            let label = pattern!(r"^#+ [^\d:]+|^[^\w]*[A-Z][A-Z &/-]{3,}[^\w]*$|^[^\d:：]{3,60}[:：]");
            parts = pick(&mut found(label), MAX_LABELS);
        }
        if self.influence == Influence::Nothing {
            let with_figures = lines().filter(|line| line.contains(|c: char| c.is_ascii_digit()));
            let whole = pick(&mut with_figures.chain(lines()).map(|line| line.trim_end_matches(',')), 2);
            parts.retain(|part| whole.iter().all(|line| !line.contains(part)));
            parts.extend(whole);
        } else if parts.is_empty() {
            // The words up to the first figure or path.
            parts = pick(&mut found(pattern!(r"\p{Alphabetic}[^\d/]{3,}")), 2);
        }
        parts
    }

    fn of_stream(&self, stream: fn(&CapturedRun) -> &Vec<u8>) -> ExpectedText {
        let texts: Vec<_> = self.samples.iter().map(|sample| String::from_utf8_lossy(stream(sample))).collect();
        let parts = self.parts(&texts[0], &|part| texts.iter().all(|text| text.contains(part)));
        // Nearly any output contains `2`.
        let (short, contains): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| part.len() < 4);
        let as_lines = short.iter().map(|part| format!(r"(?m)^\s*{}\s*$", regex::escape(part)));
        let holds = |source: &String| {
            regex::Regex::new(source).is_ok_and(|pattern| texts.iter().all(|text| pattern.is_match(text)))
        };
        let mut matches: Vec<_> = as_lines.filter(holds).collect();
        if contains.is_empty() && matches.is_empty() {
            matches.extend([r"\w", r"\S"].map(String::from).into_iter().find(holds));
        }
        ExpectedText { contains, matches, ..ExpectedText::default() }
    }

    fn writes(&self, case: &Case) -> Vec<ExpectedFile> {
        let is_product = |file: &str| case.command.contains(file) || !file.split('/').any(|part| part == ".git");
        let mut all: Vec<ExpectedFile> = Vec::new();
        for (file, content) in self.samples[0].files.iter().filter(|(file, _)| is_product(file)).take(MAX_FILES) {
            let mut glob = globset::escape(file);
            if !case.command.contains(file) {
                glob = pattern!(r"[0-9a-f]*\d[0-9a-fT_:-]*").replace_all(&glob, "*").into_owned();
            }
            let wanted = |part: Option<&str>| ExpectedFile { path: glob.clone(), contains: part.map(Into::into) };
            let holds =
                |part: Option<&str>| self.always_holds(&Expect { writes: vec![wanted(part)], ..Expect::default() });
            let is_named = words(&glob).all(|word| self.known.contains(&word));
            if !is_named || !holds(None) || all.iter().any(|known| known.path == glob) {
                continue;
            }
            let parts = match std::str::from_utf8(content) {
                Ok(text) if !text.starts_with("%PDF") && !text.contains('\0') => {
                    self.parts(text, &|part| holds(Some(part)))
                }
                // The letters by which a binary format starts, so that an empty file does not pass.
                _ => {
                    let start = String::from_utf8_lossy(&content[..content.len().min(12)]);
                    let letters = pattern!("[A-Z]{2,4}").find(&start).map(|found| found.as_str().to_owned());
                    letters.filter(|letters| holds(Some(letters))).into_iter().collect()
                }
            };
            all.extend(parts.is_empty().then(|| wanted(None)));
            all.extend(parts.iter().take(MAX_LABELS).map(|part| wanted(Some(part))));
        }
        all
    }

    fn requests(&self) -> Vec<ExpectedRequest> {
        let mut seen = HashSet::new();
        let answered = self.samples[0].run.requests.iter().filter(|request| request.status.is_some());
        let wanted = answered.filter_map(|request| {
            // The query, and the path from its first figure on, may hold a date or an id.
            let start = pattern!(r"^https?://[^/]+/(v\d+\b|[^\d?])*").find(&request.url)?.as_str();
            let wanted =
                ExpectedRequest { url: start.into(), method: Some(request.method.clone()), body_contains: None };
            seen.insert((start, &request.method)).then_some(wanted)
        });
        let holds = |wanted: &ExpectedRequest| {
            self.always_holds(&Expect { requests: vec![wanted.clone()], ..Expect::default() })
        };
        wanted.filter(holds).take(MAX_REQUESTS).collect()
    }
}
