//! Varies a passing case: odd stdin, files and text arguments, and APIs that fail.

use super::{Case, numbered};
use crate::blame::Inputs;
use crate::config::health::{Expect, Mock};
use crate::model::{Origin, Scenario, ScenarioKind, Tier};
use crate::parse::command::{self, Word};
use crate::parse::interface::looks_like_flag;
use crate::parse::path;
use crate::skill::Skill;

/// The most files and arguments of one case that are varied.
const MAX_TARGETS: usize = 3;
const SPECIAL: &str = "<b>&\"'`$(x) %s {0} \\ ;-- 你好 😀";

/// Each odd input as content, and as a shell word.
fn odd_inputs() -> [(ScenarioKind, Vec<u8>, String); 4] {
    [
        (ScenarioKind::Empty, Vec::new(), "''".into()),
        // One argument can hold 128 KiB at most.
        (ScenarioKind::Overlong, "word ".repeat(200_000).into(), "\"$(printf '%0100000d' 0 | tr 0 x)\"".into()),
        (ScenarioKind::Special, SPECIAL.into(), super::quote(SPECIAL)),
        (ScenarioKind::NotUtf8, b"caf\xe9 \xff\xfe".into(), "\"$(printf 'caf\\351 \\377\\376')\"".into()),
    ]
}

fn faults(mock: &Mock) -> [(ScenarioKind, Mock); 4] {
    let answer = |status, body: &str| Mock { status: Some(status), body: body.into(), ..mock.emptied() };
    [
        (ScenarioKind::ApiTimeout, Mock { delay: 86_400.0, ..mock.emptied() }),
        (
            ScenarioKind::ApiRateLimit,
            Mock {
                headers: [("Retry-After".into(), "1".into())].into(),
                ..answer(429, "{\"error\": \"too many requests\"}")
            },
        ),
        (ScenarioKind::ApiError, answer(500, "Internal Server Error")),
        (ScenarioKind::ApiMalformed, answer(200, "{\"data\": [1, ")),
    ]
}

pub fn cases(skill: &Skill, base: &Case) -> Vec<Case> {
    let vary = |kind: ScenarioKind, target: &str| Case {
        id: format!("boundary:{}:{kind}", base.id),
        former_id: base.former_id.as_ref().map(|former| format!("boundary:{former}:{kind}")),
        tier: Tier::Extension,
        origin: Origin::Boundary,
        inputs: Inputs::MadeUp,
        expect: Expect::default(),
        schema: None,
        scenario: Some(Scenario { kind, target: target.into() }),
        ..base.clone()
    };
    let mut all = Vec::new();
    for (kind, content, as_word) in odd_inputs() {
        all.extend((!base.stdin.is_empty()).then(|| Case { stdin: content.clone(), ..vary(kind, "stdin") }));
        for (offset, word) in targets(skill, base).into_iter().take(MAX_TARGETS) {
            let (mut case, file) = (vary(kind, &word.text), path::join("", &word.text));
            if is_input_file(skill, base, &file) {
                case.files.push((file, content.clone()));
            } else {
                case.command.replace_range(offset + word.span.start..offset + word.span.end, &as_word);
            }
            all.push(case);
        }
    }
    for (index, mock) in base.mocks.iter().enumerate() {
        for (kind, fault) in faults(mock) {
            all.push_mut(vary(kind, &mock.url)).mocks[index] = fault;
        }
    }
    numbered(all)
}

fn is_input_file(skill: &Skill, base: &Case, file: &str) -> bool {
    skill.files.own().chain(base.files.iter().map(|(name, _)| name.as_str())).any(|known| known == file)
}

/// The script's input files and free-text arguments, each with the offset of its step.
fn targets(skill: &Skill, base: &Case) -> Vec<(usize, Word)> {
    let interface = base.script.as_ref().and_then(|script| skill.script(script)).map(|script| &script.facts.interface);
    let levels = || interface.into_iter().flat_map(|root| root.subcommands.iter().chain([root]));
    let is_fixed = |text: &String| {
        levels().any(|level| level.names.contains(text) || level.parameters.iter().any(|p| p.choices.contains(text)))
    };
    let is_text = |text: &String| {
        !looks_like_flag(text)
            && !is_fixed(text)
            && text.parse::<f64>().is_err()
            && !text.contains('/')
            && path::extension(text).is_empty()
    };
    let mut found = Vec::new();
    for step in command::steps(&base.command) {
        for (command, launch) in step.commands.iter().filter_map(|command| Some((command, command.launch()?))) {
            let words = command.words[launch.script + 1..].iter().chain(&command.reads);
            let varied =
                words.filter(|word| is_input_file(skill, base, &path::join("", &word.text)) || is_text(&word.text));
            found.extend(varied.map(|word| (step.offset, word.clone())));
        }
    }
    found
}
