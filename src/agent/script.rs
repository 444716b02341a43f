//! Puts a case's scripted replies in terms of one agent's own tools.

use std::time::Duration;

use serde_json::Value;

use super::Cast;
use super::wire::Move;
use crate::config::agents::Driving;
use crate::config::prompt::{Reply, Tool};
use crate::sandbox::view::View;

/// How a file is read and written by an agent that has only a shell.
pub const READ: &str = "cat -- ";
pub const WRITE: &str = "install -D -m 644 /dev/stdin ";

pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

fn call(driving: &Driving, (tool, argument): (Tool, &str), content: &str, view: &View, cast: &Cast) -> Move {
    let path = || view.skill.join(argument).to_string_lossy().into_owned();
    let Some((name, input)) = driving.tools.get(&tool) else {
        let (tool, argument) = match tool {
            Tool::Skill => (Tool::Read, cast.entry_file(argument, driving, view).to_string_lossy().into()),
            Tool::Write => (Tool::Shell, format!("printf %s {} | {WRITE}{}", quoted(content), quoted(&path()))),
            Tool::Read | Tool::Shell => (Tool::Shell, format!("{READ}{}", quoted(&path()))),
        };
        return call(driving, (tool, &argument), content, view, cast);
    };
    let fill = |value: &Value| match value.as_str() {
        Some("{argument}") if matches!(tool, Tool::Read | Tool::Write) => path().into(),
        Some("{argument}") => argument.into(),
        Some("{content}") => content.into(),
        _ => value.clone(),
    };
    Move::Call(name.clone(), input.iter().map(|(key, value)| (key.clone(), fill(value))).collect())
}

pub fn calls(replies: &[Reply], driving: &Driving, view: &View, cast: &Cast) -> Vec<(Move, Option<Duration>)> {
    let step = |reply: &Reply| match reply.call() {
        Some((tool, argument)) => call(
            driving,
            (tool, &argument.replace("{skill}", &view.skill.to_string_lossy())),
            &reply.content,
            view,
            cast,
        ),
        None => Move::Say(reply.say.clone().unwrap_or_default()),
    };
    replies.iter().map(|reply| (step(reply), reply.abort_after.map(Duration::from_secs_f64))).collect()
}
