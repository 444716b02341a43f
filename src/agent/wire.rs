//! The three protocols in which models are asked: how to put a question, read an answer, and play a scripted one.

use serde_json::{Value, json};

use crate::config::agents::Wire;
use crate::model::Usage;
use crate::parse::{pattern, text};

/// What a scripted model does in one turn.
#[derive(Debug, Clone)]
pub enum Move {
    Say(String),
    /// The agent's name for a tool, and its input.
    Call(String, Value),
}

/// A whole reply, streamed or not.
#[derive(Debug, Clone)]
pub struct Answer {
    pub is_stream: bool,
    pub body: String,
}

fn stream(events: impl IntoIterator<Item = Value>) -> String {
    let event = |event: Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.into_iter().map(event).collect()
}

/// A text, or the texts of a list of parts.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => {
            let spoken = parts
                .iter()
                .filter(|part| part["type"].as_str().is_none_or(|kind| kind == "text" || kind == "output_text"));
            spoken.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        other => other.as_str().unwrap_or_default().into(),
    }
}

impl Wire {
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }

    /// The usual endpoint, and the variable that holds its key.
    pub fn maker(self) -> (&'static str, &'static str) {
        match self {
            Self::Messages => ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
            _ => ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        }
    }

    /// The endpoint that the user has set for the makers' own clients. Anthropic's adds `/v1` to it, and OpenAI's does not.
    pub fn users_endpoint(self) -> Option<String> {
        let name = if self == Self::Messages { "ANTHROPIC_BASE_URL" } else { "OPENAI_BASE_URL" };
        let base = std::env::var(name).ok()?;
        let base = Some(base.trim().trim_end_matches('/')).filter(|base| !base.is_empty())?;
        Some(if self == Self::Messages && !base.ends_with("/v1") { format!("{base}/v1") } else { base.into() })
    }

    /// One question with no tools. Sampling is left to the provider: some models refuse a temperature.
    pub fn question(self, system: &str, user: &str) -> Value {
        let user = json!({"role": "user", "content": user});
        match self {
            Self::Chat => json!({"messages": [{"role": "system", "content": system}, user]}),
            Self::Responses => json!({"instructions": system, "input": [user], "store": false}),
            Self::Messages => json!({"system": system, "messages": [user], "max_tokens": 4096}),
        }
    }

    /// The text of an answer that was not streamed.
    pub fn said(self, answer: &Answer) -> String {
        let body: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        match self {
            Self::Chat => text_of(&body["choices"][0]["message"]["content"]),
            Self::Responses => {
                body["output"].as_array().into_iter().flatten().map(|item| text_of(&item["content"])).collect()
            }
            Self::Messages => text_of(&body["content"]),
        }
    }

    /// Why an answer with the status 200 is none. Gateways send their errors so, and streams break off.
    pub fn defect(self, answer: &Answer) -> Option<String> {
        let events: Vec<Value> = match answer.is_stream {
            true => {
                answer.body.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok()).collect()
            }
            false => serde_json::from_str(&answer.body).into_iter().collect(),
        };
        let errors = events.iter().flat_map(|event| [&event["error"], &event["response"]["error"]]);
        if let Some(error) = errors.into_iter().find(|error| !error.is_null()) {
            return Some(format!(
                "it answered with an error: {}",
                error["message"].as_str().map_or(error.to_string(), Into::into)
            ));
        }
        let reasons = events.iter().filter_map(|event| event["choices"][0]["finish_reason"].as_str());
        if let Some(reason) =
            reasons.into_iter().find(|reason| pattern!("error|abort|cancel|fail|timeout|insufficient").is_match(reason))
        {
            return Some(format!("it broke off its answer with the reason `{reason}`"));
        }
        let is_whole = |event: &Value| match (self, answer.is_stream) {
            (Self::Chat, false) => event["choices"][0]["message"].is_object(),
            (Self::Chat, true) => {
                event["choices"][0]["finish_reason"].is_string() || answer.body.contains("data: [DONE]")
            }
            (Self::Responses, false) => event["output"].is_array(),
            (Self::Responses, true) => event["type"] == "response.completed" || event["type"] == "response.incomplete",
            (Self::Messages, false) => event["content"].is_array(),
            (Self::Messages, true) => event["type"] == "message_stop",
        };
        (!events.iter().any(is_whole))
            .then(|| "its answer is cut off, or is not in the protocol that was asked for".into())
    }

    pub fn play(self, turn: usize, step: &Move, is_stream: bool) -> Answer {
        let (id, usage) = (format!("call_{turn}"), json!({"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}));
        let (whole, events) = match self {
            Self::Chat => {
                let (message, finish) = match step {
                    Move::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
                    Move::Call(name, input) => {
                        let call = json!({"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}});
                        (json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
                    }
                };
                let with =
                    |key: &str| json!({"id": id, "choices": [{"index": 0, key: message, "finish_reason": finish}]});
                (with("message"), stream([with("delta")]) + "data: [DONE]\n\n")
            }
            Self::Responses => {
                let item = match step {
                    Move::Say(text) => {
                        json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text}]})
                    }
                    Move::Call(name, input) => {
                        json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
                    }
                };
                let response = json!({"id": id, "output": [item], "usage": usage});
                let events = stream([
                    json!({"type": "response.created", "response": {"id": id}}),
                    json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
                    json!({"type": "response.completed", "response": response}),
                ]);
                (response, events)
            }
            Self::Messages => {
                let (block, opened, delta, finish) = match step {
                    Move::Say(text) => {
                        let block = |text: &str| json!({"type": "text", "text": text});
                        (block(text), block(""), json!({"type": "text_delta", "text": text}), "end_turn")
                    }
                    Move::Call(name, input) => {
                        let block = |input: &Value| json!({"type": "tool_use", "id": id, "name": name, "input": input});
                        (
                            block(input),
                            block(&json!({})),
                            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                            "tool_use",
                        )
                    }
                };
                let message = |content: Value, finish: Value| json!({"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": content, "stop_reason": finish, "usage": usage});
                let events = stream([
                    json!({"type": "message_start", "message": message(json!([]), Value::Null)}),
                    json!({"type": "content_block_start", "index": 0, "content_block": opened}),
                    json!({"type": "content_block_delta", "index": 0, "delta": delta}),
                    json!({"type": "content_block_stop", "index": 0}),
                    json!({"type": "message_delta", "delta": {"stop_reason": finish}, "usage": usage}),
                    json!({"type": "message_stop"}),
                ]);
                (message(json!([block]), finish.into()), events)
            }
        };
        Answer { is_stream, body: if is_stream { events } else { whole.to_string() } }
    }
}

impl Answer {
    /// Quotes inside a model's text are escaped, so nothing that it says can pass for a count.
    pub fn usage(&self, request: &str) -> Usage {
        let most = |keys: &[&str]| {
            let counts = pattern!(r#""(\w+_tokens)":\s*(\d+)"#).captures_iter(&self.body);
            counts.filter(|found| keys.contains(&&found[1])).filter_map(|found| found[2].parse::<u64>().ok()).max()
        };
        let cached = ["cache_read_input_tokens", "cache_creation_input_tokens"].iter().filter_map(|key| most(&[key]));
        let input =
            most(&["prompt_tokens"]).or(most(&["input_tokens"]).map(|fresh| cached.fold(fresh, u64::saturating_add)));
        Usage {
            requests: 1,
            input_tokens: input.unwrap_or_else(|| text::tokens(request) as u64),
            // A stream has about one event for each token.
            output_tokens: most(&["completion_tokens", "output_tokens"]).unwrap_or_else(
                || if self.is_stream { self.body.matches("data:").count() } else { text::tokens(&self.body) } as u64,
            ),
        }
    }

    /// Whether the provider ended it at a limit of length, or by a filter.
    pub fn is_cut_short(&self) -> bool {
        pattern!(r#""(?:finish_reason|stop_reason|reason)":\s*"(?:length|model_length|model_context_window_exceeded|max_tokens|max_output_tokens|content_filter|refusal)""#).is_match(&self.body)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_played_answer_reads_back_and_a_broken_stream_does_not() {
        for wire in Wire::ALL {
            let [whole, mut streamed] =
                [false, true].map(|is_stream| wire.play(1, &Move::Say("\"prompt_tokens\": 9".into()), is_stream));
            assert_eq!(
                (wire.said(&whole).as_str(), wire.defect(&whole), wire.defect(&streamed)),
                ("\"prompt_tokens\": 9", None, None)
            );
            assert_ne!(whole.usage("").input_tokens, 9);
            streamed.body.truncate(streamed.body.len() / 2);
            assert!(wire.defect(&streamed).is_some());
        }
    }

    #[test]
    fn cached_tokens_count() {
        let body = r#"{"usage": {"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 5}}"#.into();
        assert_eq!(Answer { is_stream: false, body }.usage("").tokens(), 48);
    }
}
