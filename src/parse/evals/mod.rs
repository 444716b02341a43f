//! The eval files and trigger lists that libraries ship, in all their dialects.

mod cases;
mod check;

use serde_json::Value;

pub use self::check::Check;
use super::{one_of, path, pattern};

const MAX_CASES: usize = 1000;
const PROMPTS: [&str; 3] = ["prompt", "question", "query"];
const EXPECTED_SKILL: [&str; 2] = ["expected_skill", "expectedSkill"];
const CHECKS: [&str; 5] = ["assertions", "expectations", "expected_behavior", "success_criteria", "checks"];

/// Which skill a prompt should trigger.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Label {
    #[default]
    Unlabelled,
    Own,
    /// Any skill but the file's own, or none.
    NotOwn,
    NoSkill,
    Skill(String),
}

#[derive(Debug, Clone, Default)]
pub struct Eval {
    pub id: String,
    pub line: u32,
    pub prompt: String,
    pub checks: Vec<Check>,
    pub files: Option<Vec<String>>,
    pub label: Label,
    /// Other skills whose loading is no mistake.
    pub acceptable: Vec<String>,
    /// The skill that it tests, where a file has cases for several.
    pub target: Option<String>,
    /// Skills to install beside it.
    pub companions: Vec<String>,
    /// The hardware that it asks for.
    pub platforms: Vec<String>,
    pub timeout: Option<f64>,
    pub disabled: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    pub line: u32,
    pub subject: String,
    pub message: String,
    pub remedy: &'static str,
    pub is_advice: bool,
}

#[derive(Debug, Clone, Default)]
pub struct EvalFile {
    /// The skill that it says it is for.
    pub skill: Option<String>,
    pub evals: Vec<Eval>,
    pub flaws: Vec<Flaw>,
}

/// Whether a file's name says that it holds evals.
fn is_named_so(file: &str) -> bool {
    let stem = path::stem(file);
    stem.contains("evals") || one_of(stem, "eval_queries triggers trigger_eval")
}

/// Whether a file of a skill may hold evals.
pub fn may_hold_evals(file: &str) -> bool {
    let in_folder = matches!(path::parent(file), "evals" | "eval" | "evaluations");
    match path::extension(file) {
        "json" => in_folder || matches!(path::parent(file), "" | "benchmark") && is_named_so(file),
        "jsonl" | "yaml" | "yml" => in_folder && (is_named_so(file) || path::stem(file) == "dataset"),
        _ => false,
    }
}

fn first<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().find_map(|key| object.get(key))
}

fn text(value: Option<&Value>) -> Option<String> {
    value?.as_str().filter(|text| !text.trim().is_empty()).map(Into::into)
}

/// A list, or one item that stands for a list of itself.
fn items(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(items)) => items,
        None | Some(Value::Null) => &[],
        Some(one) => std::slice::from_ref(one),
    }
}

fn texts(value: Option<&Value>) -> Vec<String> {
    items(value).iter().filter_map(|item| text(Some(item))).collect()
}

fn prompt_of(case: &Value) -> Option<&Value> {
    first(case, &PROMPTS).or_else(|| first(case, &EXPECTED_SKILL).or(case.get("should_trigger")).and(case.get("input")))
}

fn label(case: &Value) -> Label {
    let named = first(case, &EXPECTED_SKILL).map(|name| text(Some(name)).map_or(Label::NoSkill, Label::Skill));
    match (case["should_trigger"].as_bool(), named) {
        (Some(false), _) => Label::NotOwn,
        (Some(true), None | Some(Label::NoSkill)) => Label::Own,
        (_, named) => named.unwrap_or_default(),
    }
}

impl EvalFile {
    /// `None` for a file that holds something else.
    pub fn parse(file: &str, source: &str) -> Option<Self> {
        let is_meant =
            || is_named_so(file) || pattern!(r#""(prompt|question|query|expectedSkill)"\s*:"#).is_match(source);
        let mut this = Self::default();
        let (root, mut cases) = match cases::split(file, source) {
            Ok(parts) => parts,
            Err((line, reason)) => {
                this.flaw(line, file, format!("it cannot be read: {reason}"), "Correct the file at this place.");
                return is_meant().then_some(this);
            }
        };
        if !is_named_so(file) && cases.iter().all(|(_, case)| prompt_of(case).is_none()) {
            return None;
        }
        if let Some((line, _)) = cases.get(MAX_CASES) {
            this.flaw(
                *line,
                file,
                format!("it has over {MAX_CASES} cases, and the rest were not read"),
                "Split the file.",
            );
            cases.truncate(MAX_CASES);
        }
        this.skill = text(first(&root, &["skill_name", "skill"]));
        for ((line, case), position) in cases.iter().zip(1..) {
            this.read_case(file, &root, case, (*line, position));
        }
        let numbers: Option<Vec<_>> = cases.iter().map(|(_, case)| case["id"].as_u64()).collect();
        let gap = numbers.into_iter().flatten().zip(1..).zip(&cases).find(|((id, position), _)| id != position);
        if let Some(((id, position), (line, _))) = gap.filter(|_| this.flaws.iter().all(|flaw| flaw.is_advice)) {
            let message = format!("the ids do not count up from 1: case {position} has the id {id}");
            this.flaw(*line, &format!("{file} ids"), message, "Number the cases 1, 2, 3.").is_advice = true;
        }
        Some(this)
    }

    fn flaw(&mut self, line: u32, subject: &str, message: String, remedy: &'static str) -> &mut Flaw {
        self.flaws.push_mut(Flaw { line, subject: subject.into(), message, remedy, is_advice: false })
    }

    fn read_case(&mut self, file: &str, root: &Value, case: &Value, (line, position): (u32, usize)) {
        let id =
            text(case.get("id")).or(case["id"].as_number().map(ToString::to_string)).unwrap_or(position.to_string());
        let subject = format!("{file} {id}");
        let Some(mut prompt) = text(prompt_of(case)) else {
            self.flaw(
                line,
                &subject,
                format!("the case `{id}` has no prompt"),
                "Give it a `prompt`, a `question`, a `query`, or an `input` with its `expectedSkill`.",
            );
            return;
        };
        let is_taken = |id: &str, evals: &[Eval]| evals.iter().any(|earlier| earlier.id == id);
        let mut unique = id.clone();
        while is_taken(&unique, &self.evals) {
            unique = format!("{unique}-{position}");
        }
        if unique != id {
            self.flaw(line, &subject, format!("the id `{id}` stands twice"), "Give each case an id of its own.");
        }
        if case.get("should_trigger").is_some_and(|value| !value.is_boolean() && !value.is_null()) {
            let message = format!("`should_trigger` of the case `{id}` is neither true nor false");
            self.flaw(line, &subject, message, "Write true or false, without quotes.");
            return;
        }
        let reference = text(first(case, &["expected_output", "ground_truth"]));
        let mut checks: Vec<_> =
            reference.iter().map(|text| Check::Prose(format!("The outcome agrees with this: {text}"))).collect();
        for item in CHECKS.iter().flat_map(|key| items(case.get(key))) {
            match check::read(item) {
                Ok(Check::Unknown(kind)) => {
                    let message = format!("the case `{id}` has a check that skillpulse cannot make, and skips: {kind}");
                    self.flaw(
                        line,
                        &format!("{file} {kind}"),
                        message,
                        "Use a known type, a pattern without look-around, or prose.",
                    )
                    .is_advice = true;
                    checks.push(Check::Unknown(kind));
                }
                Ok(check) => checks.push(check),
                Err(reason) => {
                    self.flaw(line, &subject, format!("in the case `{id}`, {reason}"), "Correct that check.");
                    checks.push(Check::Unknown(reason));
                }
            }
        }
        checks.extend(
            texts(case.get("must_not")).iter().map(|text| Check::Prose(format!("It does not do this: {text}"))),
        );
        let platforms = root["resources"]["platforms"].as_object().into_iter().flat_map(|named| named.keys().cloned());
        let platforms: Vec<_> = platforms
            .chain(texts(root.get("platforms")))
            .chain(texts(case["config"].get("ascend_platforms")))
            .collect();
        if let Some(platform) = platforms.first() {
            prompt = prompt.replace("{{platform}}", platform);
        }
        if let Some(context) = text(case.get("context")) {
            prompt = format!("{context}\n\n{prompt}");
        }
        self.evals.push(Eval {
            id: unique,
            line,
            prompt,
            checks,
            files: case.get("files").map(|files| texts(Some(files))),
            label: label(case),
            acceptable: texts(first(case, &["acceptable_skills", "acceptable_alternates"])),
            target: text(case.get("skill")),
            companions: [
                texts(case.get("skills").or(root.get("skills"))),
                texts(case["config"].get("distractor_skills")),
            ]
            .concat(),
            platforms,
            timeout: case["config"]["timeout"].as_f64().filter(|seconds| (1.0..=86_400.0).contains(seconds)),
            disabled: case["config"]["disabled"] == true,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(source: &str) -> Eval {
        let mut file = EvalFile::parse("evals/one.json", source).unwrap();
        assert!(file.evals.len() == 1 && file.flaws.iter().all(|flaw| flaw.is_advice), "{source}");
        file.evals.remove(0)
    }

    #[test]
    fn every_dialect_gives_the_prompt_and_the_point() {
        for source in [
            r#"{"skill_name": "s", "evals": [{"id": 1, "prompt": "P", "assertions": ["A"]}]}"#,
            r#"{"evals": [{"id": "x", "prompt": "P", "expectations": [{"name": "n", "text": "A"}]}]}"#,
            r#"[{"id": "x", "question": "P", "ground_truth": null, "expected_behavior": ["A"]}]"#,
            r#"{"skill": "s", "cases": [{"id": "x", "question": "P", "expected_behavior": ["A"]}]}"#,
            r#"{"id": "x", "question": "P", "expected_behavior": "A"}"#,
            r#"{"skills": ["s"], "resources": {}, "expects": [{"query": "P", "checks": ["A"]}]}"#,
            r#"{"name": "n", "skills": ["s"], "query": "P", "success_criteria": ["A"]}"#,
        ] {
            let eval = only(source);
            assert_eq!((eval.prompt.as_str(), eval.checks), ("P", vec![Check::Prose("A".into())]), "{source}");
        }
    }

    #[test]
    fn an_absent_label_is_not_a_null_one_and_should_trigger_wins() {
        for (fields, label) in [
            (r#""query": "P""#, Label::Unlabelled),
            (r#""query": "P", "expected_skill": null"#, Label::NoSkill),
            (r#""query": "P", "expected_skill": "s", "should_trigger": false"#, Label::NotOwn),
            (r#""query": "P", "should_trigger": true"#, Label::Own),
            (r#""input": "P", "expectedSkill": "s""#, Label::Skill("s".into())),
        ] {
            assert_eq!(only(&format!("[{{{fields}}}]")).label, label, "{fields}");
        }
    }

    #[test]
    fn typed_checks_keep_substrings_and_patterns_apart() {
        let eval = only(
            r#"[{"prompt": "P", "expectations": [{"type": "contains", "pattern": "a("}, {"type": "contains_pattern", "pattern": "a+"},
            {"type": "file_exists", "pattern": "o.md"}, {"type": "contains_pattern", "pattern": "a(?=b)"}, {"type": "vibes"}]}]"#,
        );
        assert_eq!(
            eval.checks[..3],
            [Check::Contains("a(".into()), Check::Matches("a+".into()), Check::File("o.md".into(), None)]
        );
        assert!(eval.checks[3..].iter().all(|check| matches!(check, Check::Unknown(_))));
    }

    #[test]
    fn flaws_have_their_lines_and_other_json_is_left_alone() {
        let flaws = |source| {
            EvalFile::parse("evals.json", source)
                .unwrap()
                .flaws
                .iter()
                .map(|f| (f.line, f.is_advice))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            flaws("[\n{\"id\": 1, \"prompt\": \"a\"},\n{\"id\": 1, \"prompt\": \"b\"},\n{\"id\": 3}]"),
            [(3, false), (4, false)]
        );
        assert_eq!(flaws("{\"evals\": [\n{\"id\": 0, \"prompt\": \"a\"}]}"), [(2, true)]);
        assert_eq!(flaws("[\n{\"id\": 1,}]"), [(2, false)]);
        assert_eq!(flaws("[]"), []);
        assert!(EvalFile::parse("evals/grading.json", r#"{"summary": {"passed": 1}}"#).is_none());
    }
}
