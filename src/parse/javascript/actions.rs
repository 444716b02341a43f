//! The programs that JavaScript starts, the hosts that it calls, and where it writes.

use std::collections::HashMap;

use oxc_ast::ast::{Argument, CallExpression, Expression, Program, StringLiteral, TemplateLiteral, VariableDeclarator};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use crate::model::AccessKind;
use crate::parse::action::{Action, Actions, COMPUTED, host_of};
use crate::parse::text::Lines;
use crate::parse::{one_of, pattern};

struct Reader<'s> {
    source: &'s str,
    lines: &'s Lines,
    /// The text of each variable, as far as it can be read.
    values: HashMap<String, String>,
    is_client: bool,
    speaks: bool,
    actions: Actions,
}

pub fn collect(program: &Program, source: &str, lines: &Lines) -> Vec<Action> {
    let is_client = pattern!(r#"\bfetch\(|['"](node:)?https?['"]|['"](axios|got|undici|ws|playwright|puppeteer)['"]"#)
        .is_match(source);
    let mut reader =
        Reader { source, lines, values: HashMap::new(), is_client, speaks: false, actions: Actions::default() };
    reader.visit_program(program);
    reader.actions.0
}

impl Reader<'_> {
    fn line(&self, span: Span) -> u32 {
        self.lines.at(span.start as usize)
    }

    fn template(&self, template: &TemplateLiteral) -> String {
        let slots = template.expressions.iter().map(|slot| self.text(slot)).chain([String::new()]);
        template.quasis.iter().zip(slots).map(|(fixed, slot)| format!("{}{slot}", fixed.value.raw)).collect()
    }

    fn text(&self, expression: &Expression) -> String {
        let text = match expression.get_inner_expression() {
            Expression::StringLiteral(literal) => literal.value.to_string(),
            Expression::TemplateLiteral(template) => self.template(template),
            Expression::Identifier(name) => self.values.get(name.name.as_str()).map_or(COMPUTED, String::as_str).into(),
            Expression::BinaryExpression(both) => self.text(&both.left) + &self.text(&both.right),
            Expression::CallExpression(call) => match call.callee_name() {
                Some("homedir") => "~".into(),
                Some("tmpdir") => "/tmp".into(),
                Some("join" | "resolve") if call.arguments.len() > 1 => call
                    .arguments
                    .iter()
                    .filter_map(Argument::as_expression)
                    .map(|part| self.text(part))
                    .collect::<Vec<_>>()
                    .join("/"),
                _ => COMPUTED.into(),
            },
            other if other.span().source_text(self.source) == "process.env.HOME" => "~".into(),
            _ => COMPUTED.into(),
        };
        // Each variable can double the one before it.
        if text.len() > 2000 { COMPUTED.into() } else { text }
    }

    fn literal(&mut self, text: &str, span: Span) {
        if !self.speaks {
            self.actions.credential_file(text, self.line(span));
            self.is_client.then(|| self.actions.address(text, self.line(span)));
        }
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        walk::walk_variable_declarator(self, variable);
        if let Some((name, value)) = variable.id.get_identifier_name().zip(variable.init.as_ref()) {
            self.values.insert(name.to_string(), self.text(value));
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let (callee, line) = (call.callee.span().source_text(self.source), self.line(call.span));
        let first = |this: &Self| {
            call.arguments.first().and_then(Argument::as_expression).map_or(COMPUTED.into(), |first| this.text(first))
        };
        // A regular expression has an `exec` too.
        let starts = || {
            self.source.contains("child_process")
                && callee.rsplit_once('.').is_none_or(|(owner, _)| owner.contains("child") || owner == "cp")
        };
        match call.callee_name().unwrap_or_default() {
            "exec" | "execSync" if starts() => self.actions.shell_line(&first(self), line),
            "spawn" | "spawnSync" | "execFile" | "execFileSync" if starts() => self.actions.program(&first(self), line),
            "eval" if call.span.source_text(self.source).contains("fetch(") => {
                let host = call.span.source_text(self.source).split(['"', '\'', '`']).find_map(host_of);
                self.actions.add(AccessKind::UnverifiedDownload, host.unwrap_or(COMPUTED), line);
            }
            name if one_of(name.trim_end_matches("Sync"), "writeFile appendFile mkdir rm unlink createWriteStream") => {
                self.actions.write(&first(self), line)
            }
            _ => {}
        }
        let outer = std::mem::replace(&mut self.speaks, callee.starts_with("console."));
        walk::walk_call_expression(self, call);
        self.speaks = outer;
    }

    fn visit_string_literal(&mut self, literal: &StringLiteral<'a>) {
        self.literal(literal.value.as_str(), literal.span);
    }

    fn visit_template_literal(&mut self, template: &TemplateLiteral<'a>) {
        self.literal(&self.template(template), template.span);
        walk::walk_template_literal(self, template);
    }
}
