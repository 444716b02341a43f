//! The shell scripts that play a case's stand-ins.

use std::collections::BTreeMap;

use crate::config::health::StandIn;

/// One script for each program, by name.
pub fn scripts(stand_ins: &[StandIn]) -> Vec<(String, String)> {
    let mut by_program: BTreeMap<&str, Vec<&StandIn>> = BTreeMap::new();
    for stand_in in stand_ins {
        by_program.entry(&stand_in.program).or_default().push(stand_in);
    }
    by_program.into_iter().map(|(program, answers)| (program.into(), script(answers))).collect()
}

/// As among mocks, the answer that asks for the most wins.
fn script(mut answers: Vec<&StandIn>) -> String {
    answers.sort_by_key(|answer| std::cmp::Reverse(answer.args.len()));
    let branches: String = answers.into_iter().map(branch).collect();
    let unmatched = r#"printf '%s\n' "no stand-in is declared for: ${0##*/} $*" >&2"#;
    format!("#!/bin/sh\ncase \" $* \" in\n{branches}esac\n{unmatched}\nexit 1\n")
}

fn branch(answer: &StandIn) -> String {
    let wanted = if answer.args.is_empty() { " ".into() } else { format!(" {} ", answer.args.join(" ")) };
    let [stdout, stderr] = [(&answer.file_contents[0], &answer.stdout), (&answer.file_contents[1], &answer.stderr)]
        .map(|(of_file, text)| printing(of_file.as_deref().unwrap_or(text.as_bytes())));
    format!("*{}*)\n{}\n{stdout}\n{stderr} >&2\nexit {} ;;\n", quoted(&wanted), answer.prelude, answer.exit)
}

fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// A command that prints these bytes, whatever they are.
fn printing(bytes: &[u8]) -> String {
    match std::str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => format!("printf %s {}", quoted(text)),
        _ => format!("printf '{}'", bytes.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>()),
    }
}
