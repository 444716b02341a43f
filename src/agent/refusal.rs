//! What a provider's refusal of a request calls for: another try, other parameters, giving that request up, or stopping.

use std::time::Duration;

use serde_json::Value;

use crate::model::shortened;
use crate::parse::pattern;

/// A provider that asks for a longer pause is taken to be down.
pub const LONGEST_PAUSE: Duration = Duration::from_secs(120);

#[derive(Debug, PartialEq)]
pub enum Failure {
    /// With the pause that the provider asked for.
    Passing(String, Option<Duration>),
    Silence,
    /// Only this request is at fault, as when it is too long.
    Refused(String),
    /// This model wants its parameters otherwise.
    Unfit(Adjustment, String),
    Lasting(String),
}

/// Models differ in these, and only their errors say which is which.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Adjustment {
    CompletionTokens,
    NoReasoning,
    DefaultReasoning,
}

impl Adjustment {
    pub fn apply(self, request: &mut Value) {
        let Some(fields) = request.as_object_mut() else { return };
        let (key, value) = match self {
            Self::CompletionTokens => ("max_completion_tokens", fields.remove("max_tokens")),
            Self::NoReasoning => ("reasoning_effort", fields.contains_key("tools").then(|| "none".into())),
            Self::DefaultReasoning => return drop(fields.remove("reasoning_effort")),
        };
        fields.extend(value.map(|value| (key.to_owned(), value)));
    }
}

impl Failure {
    /// The status alone misleads: a spent quota is 429 at OpenAI and 400 at Anthropic, and some servers give 500 for a long request.
    pub fn of(status: u16, body: &str, pause: Option<Duration>, key_env: &str) -> Self {
        let error: Value = serde_json::from_str(body).unwrap_or_default();
        let message = error["error"]["message"].as_str().unwrap_or(body).trim();
        let reason = format!("HTTP {status} {}", shortened(message, 200));
        let is_too_long = pattern!(
            r"(?i)context[_ ](length|size|window)|prompt is too long|request[_ ]too[_ ]large|maximum number of tokens|reduce the length"
        );
        match status {
            _ if pattern!(r"insufficient_quota|credit balance is too low|billing_(error|hard_limit|not_active)")
                .is_match(body) =>
            {
                Self::Lasting(format!("{reason}; add credit to the account of {key_env}"))
            }
            _ if status == 413 || is_too_long.is_match(body) => Self::Refused(format!(
                "{reason}; the request is too long for this model, so use one with a larger context"
            )),
            400 if message.contains("max_tokens") && message.contains("max_completion_tokens") => {
                Self::Unfit(Adjustment::CompletionTokens, reason)
            }
            400 if message.contains("reasoning_effort to 'none'") => Self::Unfit(Adjustment::NoReasoning, reason),
            400 if message.contains("reasoning_effort") => Self::Unfit(Adjustment::DefaultReasoning, reason),
            401..=403 => Self::Lasting(format!("{reason}; check {key_env}")),
            300..=399 | 404 | 405 => Self::Lasting(format!("{reason}; check --endpoint and --model")),
            _ if pause > Some(LONGEST_PAUSE) => {
                Self::Lasting(format!("{reason}; it asks for a pause of {} s", pause.unwrap_or_default().as_secs()))
            }
            408 | 409 | 429 | 500.. => Self::Passing(reason, pause),
            _ => Self::Refused(reason),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_body_says_more_than_the_status() {
        let of = |status, body| Failure::of(status, body, None, "KEY");
        assert!(matches!(of(429, r#"{"error": {"code": "rate_limit_exceeded"}}"#), Failure::Passing(..)));
        assert!(matches!(of(529, r#"{"error": {"type": "overloaded_error"}}"#), Failure::Passing(..)));
        assert!(matches!(of(429, r#"{"error": {"code": "insufficient_quota"}}"#), Failure::Lasting(_)));
        assert!(matches!(of(400, "Your credit balance is too low"), Failure::Lasting(_)));
        assert!(matches!(of(500, "the request exceeds the available context size"), Failure::Refused(_)));
        assert!(matches!(of(429, "Request too large for this model on tokens per min"), Failure::Refused(_)));
    }

    #[test]
    fn a_limit_on_tokens_moves_to_the_key_that_the_model_asks_for() {
        let Failure::Unfit(adjustment, _) =
            Failure::of(400, "'max_tokens' is unsupported. Use 'max_completion_tokens'", None, "")
        else {
            panic!("not recognised")
        };
        let mut request = serde_json::json!({"max_tokens": 9});
        adjustment.apply(&mut request);
        assert_eq!(request, serde_json::json!({"max_completion_tokens": 9}));
    }
}
