//! A model on the loopback, which answers as each test tells it to, in whichever protocol it is asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

pub enum Reply {
    Say(String),
    /// Runs a line with whichever shell tool the request offers.
    Shell(String),
    /// With more headers.
    Status(u16, &'static str),
    /// Half an answer, with the status 200 and an error as its reason for finishing.
    BrokenOff,
    /// A status and a body, as they are.
    Raw(u16, Value),
    /// Answers nothing until the client hangs up.
    Stall,
}

pub fn say(text: &str) -> Reply {
    Reply::Say(text.into())
}

#[derive(Clone)]
pub struct Asked {
    pub head: String,
    pub body: Value,
    pub at: Instant,
}

impl Asked {
    pub fn has(&self, text: &str) -> bool {
        self.body.to_string().contains(text)
    }

    pub fn has_tool_result(&self) -> bool {
        [r#""role":"tool""#, "function_call_output", r#""type":"tool_result""#].iter().any(|mark| self.has(mark))
    }

    /// What the judge was given, if this is a request to it.
    pub fn for_judge(&self) -> Option<Value> {
        let messages = self.body.get("messages").or(self.body.get("input"))?.as_array()?;
        serde_json::from_str::<Value>(messages.last()?["content"].as_str()?)
            .ok()
            .filter(|given| given["points"].is_array())
    }

    /// Where the catalogue says that a skill's entry file is.
    pub fn location_of(&self, skill: &str) -> String {
        let (text, tail) = (self.body.to_string(), format!("/{skill}/SKILL.md"));
        let start = &text[..text.find(&tail).unwrap()];
        start[start.rfind('>').unwrap() + 1..].to_owned() + &tail
    }
}

pub fn verdict(given: &Value, passed: bool) -> Reply {
    let verdicts: Vec<_> = (1..=given["points"].as_array().unwrap().len())
        .map(|point| json!({"point": point, "passed": passed, "evidence": "seen"}))
        .collect();
    Reply::Say(format!("```json\n{}\n```", json!({"verdicts": verdicts})))
}

/// The right verdict, where the judge is being tried on a known answer.
pub fn known_verdict(given: &Value) -> Option<Reply> {
    given["question"]
        .to_string()
        .contains("France")
        .then(|| verdict(given, given["transcript"].to_string().contains("Paris")))
}

pub struct Model {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Model {
    /// `answer` gets each request, and how many came before it.
    pub fn start(answer: impl Fn(&Asked, usize) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), asked: Arc::default() };
        let (all, answer) = (this.asked.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (all, answer) = (all.clone(), answer.clone());
                std::thread::spawn(move || {
                    let Some(asked) = receive(&stream) else { return };
                    let before = all.lock().map(|mut all| (all.push(asked.clone()), all.len() - 1).1).unwrap();
                    match respond(&asked, answer(&asked, before)) {
                        Some(response) => _ = stream.write_all(response.as_bytes()),
                        None => _ = stream.read(&mut [0]),
                    }
                });
            }
        });
        this
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    pub fn flags<'a>(&'a self, agent: &'a str, more: &[&'a str]) -> Vec<&'a str> {
        [&["--agent", agent, "--model", "m", "--endpoint", &self.url], more].concat()
    }
}

fn receive(stream: &TcpStream) -> Option<Asked> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).ok()? > 2 {}
    let length = head.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())?;
    let mut body = vec![0; length];
    reader.read_exact(&mut body).ok()?;
    Some(Asked { head, body: serde_json::from_slice(&body).ok()?, at: Instant::now() })
}

fn respond(asked: &Asked, reply: Reply) -> Option<String> {
    let http = |status, kind: &str, more: &str, body: String| {
        Some(format!(
            "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\nconnection: close\r\n{more}content-length: {}\r\n\r\n{body}",
            body.len()
        ))
    };
    let (text, line) = match reply {
        Reply::Stall => return None,
        Reply::Raw(status, body) => return http(status, "application/json", "", body.to_string()),
        Reply::BrokenOff => {
            let half = json!({"choices": [{"message": {"role": "assistant", "content": "It has"}, "finish_reason": "error"}]});
            return http(200, "application/json", "", half.to_string());
        }
        Reply::Status(status, more) => return http(status, "application/json", more, json!({"error": {"message": format!("no: {}", asked.head.lines().find(|line| line.contains("Bearer")).unwrap_or_default())}}).to_string()),
        Reply::Say(text) => (text, None),
        Reply::Shell(line) => (String::new(), Some(line)),
    };
    let (whole, events) = match asked.head.split(' ').nth(1).unwrap() {
        "/v1/responses" => responses(&text, line),
        "/v1/messages" => messages(&text, line),
        _ => chat(&text, line, if asked.has(r#""name":"bash""#) { "bash" } else { "shell" }),
    };
    let event = |event: &Value| {
        event["type"].as_str().map(|kind| format!("event: {kind}\n")).unwrap_or_default()
            + &format!("data: {event}\n\n")
    };
    match asked.body["stream"] == true {
        true => http(200, "text/event-stream", "", events.iter().map(event).collect()),
        false => http(200, "application/json", "", whole.to_string()),
    }
}

fn chat(text: &str, line: Option<String>, tool: &str) -> (Value, Vec<Value>) {
    let finish = if line.is_some() { "tool_calls" } else { "stop" };
    let call = |line| json!([{"index": 0, "id": "c1", "type": "function", "function": {"name": tool, "arguments": json!({"command": line, "description": "d"}).to_string()}}]);
    let message = json!({"role": "assistant", "content": text, "tool_calls": line.map(call)});
    let with = |key: &str| json!({"choices": [{"index": 0, key: message, "finish_reason": finish}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}});
    (with("message"), vec![with("delta")])
}

fn responses(text: &str, line: Option<String>) -> (Value, Vec<Value>) {
    let item = line.map_or(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}), |line| {
        json!({"type": "function_call", "call_id": "c1", "name": "exec_command", "arguments": json!({"cmd": line}).to_string()})
    });
    let whole =
        json!({"id": "r", "output": [item], "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}});
    let events = vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": whole}),
    ];
    (whole, events)
}

fn messages(text: &str, line: Option<String>) -> (Value, Vec<Value>) {
    let (block, delta, stop) = match line {
        Some(line) => {
            let delta = json!({"type": "input_json_delta", "partial_json": json!({"command": line}).to_string()});
            (json!({"type": "tool_use", "id": "c1", "name": "Bash", "input": {}}), delta, "tool_use")
        }
        None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn"),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let events = vec![
        json!({"type": "message_start", "message": {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    (json!({"content": [{"type": "text", "text": text}], "usage": usage}), events)
}
