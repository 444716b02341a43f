//! One conversation's way to its model, real or scripted, and what passed along it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::time::Instant;

use super::Cast;
use super::provider::{Outage, Provider};
use super::transcript::letters;
use super::wire::{Answer, Move};
use crate::config::agents::Wire;
use crate::model::Usage;

const MAX_TURNS: usize = 40;
/// Where only the choice of a skill matters. A model may look around first.
const MAX_TURNS_TO_CHOOSE: usize = 6;

pub enum Source {
    Live(Rc<Provider>),
    /// Each move, with the time after which the user aborts it.
    Scripted(Vec<(Move, Option<Duration>)>),
}

#[derive(Default)]
pub struct Record {
    pub first_request: Option<Value>,
    /// The text of the longest request, which holds the history.
    pub longest: String,
    pub turns: usize,
    pub usage: Usage,
    pub outage: Option<Outage>,
    pub is_cut_short: bool,
    pub is_out_of_turns: bool,
    pub abort_at: Option<Instant>,
    /// Whether a request came after the abort.
    pub went_on: bool,
    /// Since when a request has been with the provider.
    pub waits_since: Option<Instant>,
    pub waited: Duration,
}

pub struct Line {
    source: Source,
    wire: Wire,
    /// Once a request holds all of these, the choice of a skill is made.
    enough: Option<Vec<String>>,
    record: RefCell<Record>,
}

/// All the strings of a request.
pub fn text_in(request: &Value) -> String {
    let (mut text, mut pending) = (String::new(), vec![request]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(part) => text.extend([part, "\n"]),
            Value::Array(items) => pending.extend(items.iter().rev()),
            Value::Object(fields) => pending.extend(fields.values().rev()),
            _ => {}
        }
    }
    text
}

impl Line {
    pub fn new(source: Source, wire: Wire, cast: &Cast) -> Self {
        Self { source, wire, enough: cast.is_choice.then(|| cast.marks.clone()), record: RefCell::default() }
    }

    pub fn wire(&self) -> Wire {
        self.wire
    }

    pub fn take_record(&self) -> Record {
        self.record.take()
    }

    pub async fn send(&self, request: Value, headers: HeaderMap) -> Result<Answer, Outage> {
        // A program may try again by itself, and the provider has had its retries.
        if let Some(outage) = self.record.borrow().outage.clone() {
            return Err(outage);
        } else if let Some(answer) = self.note(&request) {
            return Ok(answer);
        }
        let Source::Live(provider) = &self.source else { return Err("the script has ended".into()) };
        self.record.borrow_mut().waits_since = Some(Instant::now());
        let sent = provider.send(request, headers).await;
        let record = &mut *self.record.borrow_mut();
        record.waited += record.waits_since.take().map(|since| since.elapsed()).unwrap_or_default();
        let (answer, usage) = sent.inspect_err(|outage| _ = record.outage.get_or_insert_with(|| outage.clone()))?;
        record.usage += usage;
        record.is_cut_short = answer.is_cut_short();
        Ok(answer)
    }

    /// Records a request, and answers it unless that takes the real model.
    fn note(&self, request: &Value) -> Option<Answer> {
        let record = &mut *self.record.borrow_mut();
        let (turn, text) = (record.turns, text_in(request));
        let play = |step: &Move| Some(self.wire.play(turn, step, request["stream"] == true));
        let end = || play(&Move::Say("[skillpulse ended the conversation]".into()));
        // A request with no tools is a program's aside, such as for a title.
        let is_aside = request["tools"].as_array().is_none_or(Vec::is_empty);
        if is_aside && matches!(self.source, Source::Scripted(_)) {
            return end();
        }
        record.turns += 1;
        let has_chosen = self.enough.as_ref().is_some_and(|marks| {
            let text = letters(&text);
            !marks.is_empty() && marks.iter().all(|mark| text.contains(mark))
        });
        if !is_aside {
            record.first_request.get_or_insert_with(|| request.clone());
            if text.len() > record.longest.len() {
                record.longest = text;
            }
        }
        match (&self.source, record.abort_at) {
            (Source::Scripted(_), Some(at)) if at > Instant::now() => {
                record.abort_at = None;
                end()
            }
            (Source::Scripted(moves), aborted) => {
                record.went_on = aborted.is_some();
                let Some((step, abort_after)) = moves.get(turn) else { return play(&Move::Say("Done.".into())) };
                record.abort_at = aborted.or(abort_after.map(|after| Instant::now() + after));
                play(step)
            }
            _ if has_chosen => end(),
            _ if turn >= if self.enough.is_some() { MAX_TURNS_TO_CHOOSE } else { MAX_TURNS } => {
                record.is_out_of_turns = true;
                end()
            }
            _ => None,
        }
    }

    /// Ends when the agent is to be interrupted: the provider has failed, or the script says so.
    pub async fn alarm(&self) {
        let is_due =
            |record: &Record| record.outage.is_some() || record.abort_at.is_some_and(|at| at <= Instant::now());
        while !is_due(&self.record.borrow()) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}
