//! Reads what a program did from its events, one JSON object on each line. Its exit code says nothing: some exit with 0
//! after any failure.

use std::collections::HashMap;

use serde_json::Value;

use super::script::{READ, WRITE};
use super::transcript::Step;
use super::wire::text_of;
use crate::config::agents;
use crate::model::{Agent, ToolCall};

#[derive(Default)]
struct Reading {
    steps: Vec<Step>,
    /// The place of each call among the steps, by its id.
    calls: HashMap<String, usize>,
    /// `None` until an event says that the turn has ended.
    outcome: Option<Result<(), String>>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The steps, and why the program did not finish its turn.
pub fn read(agent: Agent, events: &str) -> (Vec<Step>, Option<String>) {
    let mut reading = Reading::default();
    for event in events.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        match agent {
            Agent::Pi => reading.pi(&event),
            Agent::Codex => reading.codex(&event),
            Agent::Claude => reading.claude(&event),
            Agent::Opencode => reading.opencode(&event),
            Agent::Openai => {}
        }
    }
    (reading.steps, reading.outcome.unwrap_or(Err("its output stopped before it had finished its turn".into())).err())
}

impl Reading {
    /// A call counts as failed until its result comes.
    fn start(&mut self, id: &Value, tool: &str, arguments: String) {
        self.calls.entry(text(id).into()).or_insert_with(|| {
            self.steps.push(Step::Called(ToolCall {
                tool: tool.into(),
                arguments,
                failed: true,
                ..ToolCall::default()
            }));
            self.steps.len() - 1
        });
    }

    /// Gives a call of an agent's own tool the name that it has for every agent.
    fn start_named(&mut self, agent: Agent, id: &Value, name: &Value, input: &Value) {
        let known = agents::get(agent).tools.iter().find(|(_, (own, _))| name == own).and_then(|(tool, (_, keys))| {
            Some((tool.as_str(), text(&input[keys.iter().find(|(_, value)| *value == "{argument}")?.0]).to_owned()))
        });
        let (tool, arguments) = known.unwrap_or_else(|| (text(name), input.to_string()));
        self.start(id, tool, arguments);
    }

    fn finish(&mut self, id: &Value, result: String, failed: bool) {
        if let Some(Step::Called(call)) = self.calls.remove(text(id)).and_then(|index| self.steps.get_mut(index)) {
            (call.result, call.failed) = (result, failed);
        }
    }

    fn pi(&mut self, event: &Value) {
        let (id, message) = (&event["toolCallId"], &event["message"]);
        match text(&event["type"]) {
            "tool_execution_start" => self.start_named(Agent::Pi, id, &event["toolName"], &event["args"]),
            "tool_execution_end" => self.finish(id, text_of(&event["result"]["content"]), event["isError"] == true),
            "message_end" if message["role"] == "assistant" => {
                self.steps.push(Step::Said(text_of(&message["content"])));
                self.outcome = match text(&message["stopReason"]) {
                    "stop" | "length" => Some(Ok(())),
                    "toolUse" => None,
                    reason => Some(Err(message["errorMessage"].as_str().unwrap_or(reason).into())),
                };
            }
            _ => {}
        }
    }

    fn codex(&mut self, event: &Value) {
        let (item, is_done) = (&event["item"], event["type"] == "item.completed");
        match (text(&event["type"]), text(&item["type"])) {
            (_, "command_execution") => {
                let (tool, arguments) = unwrapped(text(&item["command"]));
                self.start(&item["id"], tool, arguments);
                if is_done {
                    self.finish(&item["id"], text(&item["aggregated_output"]).into(), item["exit_code"] != 0);
                }
            }
            (_, "file_change") if is_done => {
                let paths: Vec<_> =
                    item["changes"].as_array().into_iter().flatten().map(|change| text(&change["path"])).collect();
                self.start(&item["id"], "write", paths.join(" "));
                self.finish(&item["id"], String::new(), item["status"] != "completed");
            }
            (_, "agent_message") if is_done => self.steps.push(Step::Said(text(&item["text"]).into())),
            ("turn.completed", _) => self.outcome = Some(Ok(())),
            ("turn.failed", _) => self.outcome = Some(Err(text(&event["error"]["message"]).into())),
            _ => {}
        }
    }

    fn claude(&mut self, event: &Value) {
        for block in event["message"]["content"].as_array().into_iter().flatten() {
            match (text(&event["type"]), text(&block["type"])) {
                ("assistant", "text") => self.steps.push(Step::Said(text(&block["text"]).into())),
                ("assistant", "tool_use") => {
                    self.start_named(Agent::Claude, &block["id"], &block["name"], &block["input"])
                }
                ("user", "tool_result") => {
                    self.finish(&block["tool_use_id"], text_of(&block["content"]), block["is_error"] == true)
                }
                _ => {}
            }
        }
        // Its `subtype` says "success" after an error too.
        if event["type"] == "result" {
            let reason = || event["result"].as_str().unwrap_or(text(&event["subtype"])).into();
            self.outcome = Some(if event["is_error"] == true { Err(reason()) } else { Ok(()) });
        }
    }

    fn opencode(&mut self, event: &Value) {
        let (part, state) = (&event["part"], &event["part"]["state"]);
        match text(&event["type"]) {
            "tool_use" => {
                self.start_named(Agent::Opencode, &part["callID"], &part["tool"], &state["input"]);
                let failed =
                    state["status"] != "completed" || state["metadata"].get("exit").is_some_and(|code| code != 0);
                self.finish(&part["callID"], state["output"].as_str().unwrap_or(text(&state["error"])).into(), failed);
            }
            "text" => self.steps.push(Step::Said(text(&part["text"]).into())),
            "step_finish" => self.outcome = (part["reason"] != "tool-calls").then_some(Ok(())),
            "error" => {
                self.outcome = Some(Err(event["error"]["data"]["message"]
                    .as_str()
                    .unwrap_or(text(&event["error"]["name"]))
                    .into()))
            }
            _ => {}
        }
    }
}

/// Codex has only a shell, and reports each command inside `bash -lc`.
fn unwrapped(command: &str) -> (&'static str, String) {
    let inner = shlex::split(command)
        .filter(|words| words.len() == 3 && words[1].starts_with('-'))
        .and_then(|mut words| words.pop());
    let line = inner.unwrap_or(command.into());
    let sole_word = |rest: &str| shlex::split(rest).filter(|words| words.len() == 1)?.pop();
    let read = line.strip_prefix(READ).and_then(sole_word).map(|path| ("read", path));
    read.or_else(|| Some(("write", sole_word(line.rsplit_once(WRITE)?.1)?))).unwrap_or(("shell", line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(agent: Agent, name: &str) -> String {
        std::fs::read_to_string(format!("fixtures/events/{agent}-{name}.jsonl")).unwrap()
    }

    fn programs() -> impl Iterator<Item = Agent> {
        Agent::ALL.iter().copied().filter(|agent| agent.host().is_some())
    }

    #[test]
    fn each_programs_events_give_the_same_calls_and_answer() {
        for agent in programs() {
            let (mut steps, failure) = read(agent, &recorded(agent, "flow"));
            steps.retain(|step| *step != Step::Said(String::new()));
            let [Step::Called(good), Step::Called(bad), Step::Said(answer)] = &steps[..] else {
                panic!("{agent}: {steps:?}")
            };
            assert_eq!(
                (&*good.tool, &*good.arguments, good.result.trim(), good.failed),
                ("shell", "sh scripts/count.sh sample.txt", "3 words", false)
            );
            assert!(bad.failed && bad.result.contains("cannot read gone.txt"), "{agent}");
            assert_eq!((answer.as_str(), failure), ("One has 3 words.", None));
        }
    }

    #[test]
    fn a_refused_key_and_events_that_break_off_are_failures() {
        for agent in programs() {
            let failure = read(agent, &recorded(agent, "401")).1.unwrap();
            assert!(failure.contains("wrong key") || failure.contains("API key"), "{agent}: {failure}");
            let flow = recorded(agent, "flow");
            assert!(read(agent, &flow[..flow.find("cannot read").unwrap()]).1.is_some(), "{agent}");
        }
    }
}
