//! Checks a conversation's tool calls against those that its case expects.

use crate::config::prompt::ExpectedCall;
use crate::model::{ToolCall, shortened};

fn describe(call: &ToolCall) -> String {
    format!("{} `{}`", call.tool, shortened(&call.arguments, 80))
}

fn is_meant(expected: &ExpectedCall, call: &ToolCall) -> bool {
    expected.tool.is_none_or(|tool| tool.as_str() == call.tool)
        && expected.arguments.as_ref().is_none_or(|part| call.arguments.contains(part))
}

fn mismatch(expected: &ExpectedCall, call: &ToolCall) -> Option<String> {
    let reason = match &expected.result {
        _ if call.failed && !expected.error => failure(call),
        _ if !call.failed && expected.error => "did not reach the model as an error".into(),
        Some(part) if !call.result.contains(part) => format!("did not give `{part}`"),
        part if (part.is_some() || expected.error) && !call.reached_model => {
            "gave a result that never reached the model".into()
        }
        _ => return None,
    };
    Some(format!("{} {reason}", describe(call)))
}

fn failure(call: &ToolCall) -> String {
    let said: Vec<_> =
        call.result.lines().filter(|line| !crate::parse::pattern!(r"(?i)exit(ed with)? code").is_match(line)).collect();
    format!("failed: {}", crate::blame::gist_of(&said.join("\n")).unwrap_or(shortened(call.result.trim(), 80)))
}

/// The first expectation that the calls break. With `strict`, so does any failure that is not expected.
pub fn broken(expected: &[ExpectedCall], calls: &[&ToolCall], strict: bool) -> Option<String> {
    let (mut next, mut matched) = (0, Vec::new());
    for (wanted, number) in expected.iter().zip(1..) {
        let mut meant = calls.iter().enumerate().skip(next).filter(|(_, call)| is_meant(wanted, call)).peekable();
        let nearest = meant.peek().and_then(|(_, call)| mismatch(wanted, call));
        let Some((index, _)) = meant.find(|(_, call)| mismatch(wanted, call).is_none()) else {
            let is_early = calls[..next].iter().any(|call| is_meant(wanted, call));
            return nearest.or(Some(format!(
                "expected call {number} {}",
                if is_early { "came out of order" } else { "was not made" }
            )));
        };
        next = index + 1;
        matched.push(index);
    }
    let (_, stray) =
        calls.iter().enumerate().find(|(index, call)| strict && call.failed && !matched.contains(index))?;
    Some(format!("{} {}", describe(stray), failure(stray)))
}
