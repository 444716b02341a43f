//! A language server: the static findings of what an editor has open, saved or not, and their repairs. It runs nothing.

mod check;
mod protocol;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gen_lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    ExecuteCommandParams, PublishDiagnosticsParams, TextDocumentContentChangeEvent, Uri,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use self::check::{Checked, Checker, Unit};
use crate::language::translated;
use crate::scan::Options;
use crate::skill::{read_text, unsaved};
use crate::{repair, rules};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// With no message for this long, the user is taken to have paused.
const PAUSE: Duration = Duration::from_millis(300);

struct Server<'a> {
    connection: &'a Connection,
    checker: Checker,
    /// By real path, the address by which the editor knows each open file.
    open: BTreeMap<PathBuf, Uri>,
    checked: BTreeMap<Unit, Checked>,
    outdated: BTreeSet<Unit>,
    /// So that a mistake in the settings is not told again with each key.
    last_complaint: String,
}

/// Serves on stdin and stdout until the editor ends it.
pub fn serve(options: Options) -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    let server = json!({"name": "skillpulse", "version": env!("CARGO_PKG_VERSION")});
    let (id, _) = connection.initialize_start()?;
    connection.initialize_finish(id, json!({"capabilities": protocol::capabilities(), "serverInfo": server}))?;
    let (open, checked, outdated, last_complaint) = Default::default();
    Server { connection: &connection, checker: Checker::new(options), open, checked, outdated, last_complaint }
        .run()?;
    drop(connection);
    Ok(threads.join()?)
}

fn real_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.to_file_path().ok()?;
    Some(path.canonicalize().unwrap_or_else(|_| crate::scan::real(&path)))
}

fn text_of(file: &Path) -> String {
    read_text(file).map(|(text, _)| text).unwrap_or_default()
}

impl Server<'_> {
    fn run(&mut self) -> Result<(), Failure> {
        let inbox = &self.connection.receiver;
        loop {
            // Of several edits that came at once, only the last is checked.
            if inbox.is_empty() {
                self.refresh()?;
            }
            let message = match inbox.recv_timeout(PAUSE) {
                Ok(message) => message,
                Err(error) if error.is_disconnected() => return Ok(()),
                Err(_) => {
                    let skills = self.checked.keys().filter(|unit| matches!(unit, Unit::Skill(_)));
                    self.outdated.extend(skills.filter(|unit| self.checker.meet_neighbours(unit)).cloned());
                    continue;
                }
            };
            match message {
                Message::Request(request) if self.connection.handle_shutdown(&request)? => return Ok(()),
                Message::Request(request) => {
                    self.refresh()?;
                    let response = self.answer(request);
                    self.connection.sender.send(response.into())?;
                }
                Message::Notification(Notification { method, .. }) if method == "exit" => return Ok(()),
                Message::Notification(notification) => _ = self.hear(notification),
                Message::Response(_) => {}
            }
        }
    }

    fn notify(&self, method: &str, params: impl serde::Serialize) -> Result<(), Failure> {
        Ok(self.connection.sender.send(Notification::new(method.into(), params).into())?)
    }

    /// `None` for a notification that is of no use here, or that is not about a file.
    fn hear(&mut self, Notification { method, params }: Notification) -> Option<()> {
        let (uri, text) = match method.as_str() {
            "textDocument/didOpen" => {
                let document = from_value::<DidOpenTextDocumentParams>(params).ok()?.text_document;
                (document.uri, Some(document.text))
            }
            "textDocument/didChange" => {
                let mut change = from_value::<DidChangeTextDocumentParams>(params).ok()?;
                let TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole) =
                    change.content_changes.pop()?
                else {
                    return None;
                };
                (change.text_document.text_document_identifier.uri, Some(whole.text))
            }
            "textDocument/didClose" => (from_value::<DidCloseTextDocumentParams>(params).ok()?.text_document.uri, None),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.checker.forget_surroundings();
                self.outdated.extend(self.open.keys().flat_map(|file| Unit::of(file)));
                return Some(());
            }
            _ => return None,
        };
        let file = real_path(&uri)?;
        _ = if text.is_some() { self.open.insert(file.clone(), uri) } else { self.open.remove(&file) };
        unsaved::set(&file, text);
        self.outdated.extend(Unit::of(&file));
        Some(())
    }

    /// Checks what has changed, and tells the editor. A skill with no open file has nothing to show.
    fn refresh(&mut self) -> Result<(), Failure> {
        let mut files = BTreeSet::new();
        for unit in std::mem::take(&mut self.outdated) {
            let open: Vec<_> = self.open.keys().filter(|file| file.starts_with(unit.folder())).cloned().collect();
            let before = self.checked.remove(&unit);
            if !open.is_empty() {
                let checked = rules::contain(|| self.checker.check(&unit).map_err(|error| error.to_string())).flatten();
                if let Some(complaint) = checked.as_ref().err().filter(|it| **it != self.last_complaint) {
                    self.last_complaint.clone_from(complaint);
                    self.notify(
                        "window/showMessage",
                        json!({"type": 1, "message": format!("skillpulse: {}", translated(complaint))}),
                    )?;
                }
                self.checked.insert(unit.clone(), checked.unwrap_or_default());
            }
            let findings = before.iter().chain(self.checked.get(&unit)).flat_map(|checked| &checked.findings);
            files.extend(findings.map(|finding| unit.folder().join(&finding.file)).chain(open));
        }
        for file in files {
            let Some(uri) = self.open.get(&file).cloned().or_else(|| Uri::from_file_path(&file).ok()) else { continue };
            let (text, mut diagnostics) = (text_of(&file), Vec::new());
            for (unit, checked) in &self.checked {
                let own = checked.findings.iter().filter(|finding| unit.folder().join(&finding.file) == file);
                diagnostics.extend(own.map(|finding| protocol::diagnostic(finding, &text)));
            }
            self.notify(
                "textDocument/publishDiagnostics",
                PublishDiagnosticsParams { uri, version: None, diagnostics },
            )?;
        }
        Ok(())
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let answer = match method.as_str() {
            "textDocument/codeAction" => from_value(params).map(|asked| Ok(self.actions(&asked))),
            "workspace/executeCommand" => from_value(params).map(|asked| self.repair_on_disk(&asked)),
            _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, method),
        };
        match answer {
            Ok(Ok(answer)) => Response::new_ok(id, answer),
            Ok(Err(failure)) => Response::new_err(id, ErrorCode::RequestFailed as i32, translated(&failure).into()),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn offers(&self) -> impl Iterator<Item = (&Unit, &repair::Offer)> {
        self.checked.iter().flat_map(|(unit, checked)| checked.offers.iter().map(move |offer| (unit, offer)))
    }

    fn actions(&self, asked: &CodeActionParams) -> Value {
        let (uri, lines) = (&asked.text_document.uri, asked.range.start.line + 1..=asked.range.end.line + 1);
        let Some(file) = real_path(uri) else { return json!([]) };
        let text = text_of(&file);
        let here = self.offers().filter(|(unit, offer)| {
            unit.folder().join(&offer.finding.file) == file && lines.contains(&offer.finding.line)
        });
        json!(
            here.filter_map(|(unit, offer)| protocol::action(offer, uri, &text, key(unit, offer))).collect::<Vec<_>>()
        )
    }

    /// For what no edit of a text can do: an execute bit, an encoding, line endings or a file's name.
    fn repair_on_disk(&mut self, asked: &ExecuteCommandParams) -> Result<Value, String> {
        let wanted = asked.arguments.iter().flatten().next();
        let (unit, offer) = self
            .offers()
            .find(|(unit, offer)| Some(&key(unit, offer)) == wanted)
            .ok_or("The file has changed, and this repair no longer applies.")?;
        repair::edits(unit.folder(), ".", [offer])
            .iter()
            .try_for_each(|edit| edit.apply())
            .map_err(|error| error.to_string())?;
        self.outdated.insert(unit.clone());
        self.checker.forget_surroundings();
        Ok(Value::Null)
    }
}

/// Names an offer to the editor, which hands it back.
fn key(unit: &Unit, offer: &repair::Offer) -> Value {
    offer.finding.fingerprint_in(&unit.folder().to_string_lossy()).into()
}
