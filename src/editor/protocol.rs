//! Findings and repairs in the terms of the Language Server Protocol.

use gen_lsp_types::{
    Code, CodeAction, CodeActionKind, Command, Diagnostic, DiagnosticSeverity, Message, Position, Range, TextEdit, Uri,
    WorkspaceEdit,
};
use serde_json::{Value, json};

use crate::config::catalogue;
use crate::language::translated;
use crate::model::{Finding, Severity};
use crate::repair::{Offer, replaced};
use crate::rules::Repair;

const REPAIR: &str = "skillpulse.repair";

pub fn capabilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT, "save": true},
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "executeCommandProvider": {"commands": [REPAIR]},
    })
}

fn line_of<'a>(finding: &Finding, text: &'a str) -> &'a str {
    text.lines().nth(finding.line.saturating_sub(1) as usize).unwrap_or_default()
}

/// The protocol counts lines from 0, and columns in UTF-16 units.
fn range(finding: &Finding, line: &str, bytes: std::ops::Range<usize>) -> Range {
    let at = |end: usize| Position {
        line: finding.line.saturating_sub(1),
        character: line[..end].encode_utf16().count() as u32,
    };
    Range { start: at(bytes.start), end: at(bytes.end) }
}

pub fn diagnostic(finding: &Finding, text: &str) -> Diagnostic {
    let line = line_of(finding, text);
    let subject = line.find(&finding.subject).filter(|_| !finding.subject.is_empty());
    let bytes = subject.map_or(line.len() - line.trim_start().len()..line.len(), |at| at..at + finding.subject.len());
    let remedy = finding.remedy.as_ref().unwrap_or(&catalogue::rule(&finding.rule).remedy);
    Diagnostic {
        range: range(finding, line, bytes),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        code: Some(Code::String(finding.rule.clone())),
        source: Some("skillpulse".into()),
        message: Message::String(format!("{}\n{}", translated(&finding.message), translated(remedy))),
        ..Diagnostic::default()
    }
}

/// `key` comes back with the command of a repair that the server must make itself.
pub fn action(offer: &Offer, uri: &Uri, text: &str, key: Value) -> Option<CodeAction> {
    let title = translated(&match &offer.repair {
        Repair::Replace { new, .. } | Repair::ReplaceValue { new, .. } => format!("Write `{new}`."),
        Repair::Recode => "Save the file as UTF-8 without a BOM.".into(),
        Repair::UnixLineEndings => "End the file's lines with LF.".into(),
        Repair::MakeExecutable(script) => format!("Make `{script}` executable."),
        Repair::Rename(name) => format!("Rename the file to `{name}`."),
        Repair::Require { .. } => return None,
    })
    .into_owned();
    let line = line_of(&offer.finding, text);
    let (edit, command) = match replaced(line, &offer.repair) {
        Some(new_text) if new_text == line => return None,
        Some(new_text) => {
            let edit = TextEdit { range: range(&offer.finding, line, 0..line.len()), new_text };
            (
                Some(WorkspaceEdit { changes: Some([(uri.clone(), vec![edit])].into()), ..WorkspaceEdit::default() }),
                None,
            )
        }
        None => (
            None,
            Some(Command {
                title: title.clone(),
                command: REPAIR.into(),
                arguments: Some(vec![key]),
                ..Command::default()
            }),
        ),
    };
    Some(CodeAction {
        title,
        kind: Some(CodeActionKind::QuickFix),
        diagnostics: Some(vec![diagnostic(&offer.finding, text)]),
        is_preferred: Some(offer.is_certain),
        edit,
        command,
        ..CodeAction::default()
    })
}
