//! What was observed of one conversation, with no judgement.

use super::Brief;
use super::line::{Record, text_in};
use crate::config::agents::Driving;
use crate::model::{Conversation, Ending, ToolCall, say, shortened};
use crate::parse::pattern;
use crate::sandbox::Observed;
use crate::sandbox::view::View;
use crate::skill::ENTRY;
use crate::skill::place::Listed;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Said(String),
    Called(ToolCall),
}

/// Why a conversation says nothing about the skill.
#[derive(Debug, Clone, PartialEq)]
pub enum Breakdown {
    Provider(String),
    Agent(String),
    /// It ran out of time or of turns.
    Unfinished(String),
}

#[derive(Debug, Default)]
pub struct Transcript {
    pub(super) steps: Vec<Step>,
    /// As the program's events say.
    pub(super) failure: Option<String>,
    /// The limit that a command passed.
    pub(super) excess: Option<String>,
    pub ending: Ending,
    pub exit_code: Option<i32>,
    pub seconds: f64,
    pub stderr: Vec<u8>,
    /// The program's stdout.
    pub events: Vec<u8>,
    pub first_request: Option<serde_json::Value>,
    pub files: Vec<String>,
    pub blocked_hosts: Vec<String>,
    pub denied: Vec<String>,
    /// The commands that outlasted an abort.
    pub survivors: Vec<String>,
    /// Its calls are left empty; `calls` gives them whole.
    pub seen: Conversation,
    pub breakdown: Option<Breakdown>,
}

/// Text as it stays when a host quotes, escapes or indents it.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Whether `text` holds `part`, whatever a host has done to the spaces and the punctuation.
fn is_in(part: &str, text: &str) -> bool {
    letters(text).contains(&letters(part))
}

/// The start and the end of a long text.
pub fn clipped(text: &str, most: usize) -> String {
    let (head, tail) =
        (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len().saturating_sub(most / 2)));
    if text.len() > most {
        format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
    } else {
        text.into()
    }
}

/// Whether a call read a skill's entry file. A command that lists or searches it does not.
fn opens(call: &ToolCall, skill: &Listed) -> bool {
    let folder = skill.folder();
    let mut places = call.arguments.match_indices(folder);
    let is_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    (call.tool == "read" || call.tool == "shell" && is_in(&skill.opening, &call.result))
        && call.arguments.contains(ENTRY)
        && places.any(|(at, _)| {
            let (before, after) = (&call.arguments[..at], &call.arguments[at + folder.len()..]);
            !before.ends_with(is_name)
                && (after.starts_with(&format!("/{ENTRY}"))
                    || before.ends_with("skills/") && !after.starts_with(is_name))
        })
}

impl Transcript {
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> + Clone {
        self.steps.iter().filter_map(|step| if let Step::Called(call) = step { Some(call) } else { None })
    }

    /// What was said after the last tool call.
    pub fn answer(&self) -> String {
        let said = self
            .steps
            .iter()
            .rev()
            .map_while(|step| if let Step::Said(text) = step { Some(text.as_str()) } else { None });
        let said = said.collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>().join("\n");
        // Some servers leave a model's reasoning in its text, and the opening tag may have been part of the request.
        match said.split_once("</think>") {
            Some((_, answer)) => answer.trim_start().into(),
            None if said.trim_start().starts_with("<think>") => String::new(),
            None => said,
        }
    }

    /// Whether the answer is a tool call that the server did not recognise as one.
    fn ends_in_a_call(&self) -> bool {
        let call = pattern!(
            r#"(?s)(?:</tool_call>|</function>|</function_calls>|<\|tool_call_end\|>)\s*\z|\A\s*(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=)|(?:\A|```(?:json)?)[\s\[]*\{[^{}]*"name":\s*"(?i:shell|bash|read|write|skill)",\s*"(?:arguments|parameters)".*\}[\s\]`]*\z"#
        );
        call.is_match(&self.answer())
    }

    /// With each tool's result cut to `most` bytes, and each message to `most_said`.
    pub fn text(&self, most: usize, most_said: usize) -> String {
        let mut text = String::new();
        for step in &self.steps {
            match step {
                Step::Said(said) if said.trim().is_empty() => {}
                Step::Said(said) => say!(text, "[agent]\n{}\n", clipped(said.trim(), most_said)),
                Step::Called(call) => {
                    let outcome = if call.failed { "error" } else { "result" };
                    say!(
                        text,
                        "[{}] {}\n[{outcome}]\n{}\n",
                        call.tool,
                        clipped(&call.arguments, most),
                        clipped(call.result.trim_end(), most)
                    );
                }
            }
        }
        text
    }

    pub(super) fn observe(&mut self, observed: Observed) {
        self.excess = self.excess.take().or(observed.exit.excess);
        for (all, more) in [
            (&mut self.files, observed.files),
            (&mut self.blocked_hosts, observed.blocked.hosts),
            (&mut self.denied, observed.blocked.denied),
            (&mut self.survivors, observed.exit.survivors),
        ] {
            let new: Vec<_> = more.into_iter().filter(|item| !all.contains(item)).collect();
            all.extend(new);
        }
    }

    /// Adds what the requests showed, and takes out what is the program's own doing.
    pub(super) fn complete(&mut self, record: Record, brief: &Brief, driving: &Driving, view: &View) {
        let (cast, history) = (brief.cast, letters(&record.longest));
        let first = record.first_request.as_ref().map(text_in);
        let holds_body = |text: &str| cast.marks.iter().all(|mark| text.contains(mark));
        let entry =
            |form: &String| form.replace("{name}", &cast.subject.name).replace("{folder}", cast.subject.folder());
        self.seen.listed = first.as_ref().map(|text| driving.listed.iter().any(|form| text.contains(&entry(form))));
        self.seen.expanded = first
            .filter(|_| cast.called.is_some())
            .map(|text| holds_body(&letters(&text)) && is_in(brief.prompt, &text));
        self.seen.usage = record.usage;
        for step in &mut self.steps {
            if let Step::Called(call) = step {
                // Hosts number the lines of a result, and cut a long one at either end.
                let lines = call.result.lines().map(letters).filter(|line| !line.is_empty());
                let mut ends = lines.clone().take(1).chain(lines.rev().take(1)).peekable();
                call.reached_model =
                    record.turns > 1 && (ends.peek().is_none() || ends.any(|line| history.contains(&line)));
            }
        }
        self.seen.loaded = self.loaded(brief, cast.called.is_none() && !cast.marks.is_empty() && holds_body(&history));
        self.blocked_hosts.retain(|host| !driving.own_hosts.iter().any(|own| host.ends_with(own)));
        self.files.retain(|file| {
            let temporary = [&view.temp, std::path::Path::new("/tmp")]
                .into_iter()
                .find_map(|top| std::path::Path::new(file).strip_prefix(top).ok());
            !temporary.is_some_and(|below| driving.own_files.iter().any(|own| below.to_string_lossy().starts_with(own)))
        });
        self.breakdown = self.find_breakdown(&record, brief);
        self.first_request = record.first_request;
    }

    fn loaded(&self, brief: &Brief, saw_body: bool) -> Vec<String> {
        let (cast, mut names) = (brief.cast, Vec::new());
        for call in self.calls().filter(|call| !call.failed) {
            let by_tool =
                (call.tool == "skill").then(|| cast.find(&call.arguments).map_or(&call.arguments, |skill| &skill.name));
            names.extend(
                by_tool
                    .into_iter()
                    .chain(cast.installed.iter().filter(|skill| opens(call, skill)).map(|skill| &skill.name)),
            );
        }
        names.extend(saw_body.then_some(&cast.subject.name));
        names
            .iter()
            .enumerate()
            .filter(|(index, name)| !names[..*index].contains(name))
            .map(|(_, name)| (*name).clone())
            .collect()
    }

    fn find_breakdown(&self, record: &Record, brief: &Brief) -> Option<Breakdown> {
        let waited = record.waited + record.waits_since.map(|since| since.elapsed()).unwrap_or_default();
        let seconds = brief.timeout.as_secs_f64();
        let said = || {
            crate::blame::gist_of(&String::from_utf8_lossy(&self.stderr))
                .map(|line| format!(": {line}"))
                .unwrap_or_default()
        };
        let is_silent = brief.script.is_none()
            && self.answer().trim().is_empty()
            && (!brief.cast.is_choice || self.seen.loaded.is_empty());
        Some(match (&record.outage, self.ending) {
            (Some(outage), _) => Breakdown::Provider(outage.clone()),
            (_, Ending::Timeout) if waited > brief.timeout / 2 => {
                Breakdown::Provider(format!("waiting for the model's provider took most of the case's {seconds} s"))
            }
            _ if self.excess.is_some() => Breakdown::Agent(self.excess.clone()?),
            _ if record.first_request.is_none() => {
                Breakdown::Agent(format!("the agent sent no request to the model{}", said()))
            }
            (_, Ending::Timeout) => Breakdown::Unfinished(format!("the conversation did not end within {seconds} s")),
            (_, Ending::Aborted) if record.went_on => {
                Breakdown::Agent("the agent kept running after it was aborted".into())
            }
            (_, Ending::Aborted) => return None,
            _ if self.failure.is_some() => {
                Breakdown::Agent(format!("the agent failed: {}{}", shortened(self.failure.as_deref()?, 200), said()))
            }
            _ if record.is_cut_short => Breakdown::Provider("the provider cut the answer short".into()),
            _ if is_silent => Breakdown::Provider("the model's answer is empty".into()),
            _ if brief.script.is_none() && self.ends_in_a_call() => Breakdown::Provider(
                "the server returned a tool call as text; turn its tool calling on, as with llama.cpp's --jinja".into(),
            ),
            _ if record.is_out_of_turns && !brief.cast.is_choice => {
                Breakdown::Unfinished(format!("the model was still at work after {} turns", record.turns - 1))
            }
            _ => return None,
        })
    }
}
