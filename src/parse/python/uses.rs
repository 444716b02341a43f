//! What a module takes from outside: imports, variables, absolute paths, standard input.

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{ExceptHandler, Expr, ExprContext, Stmt, StmtTry};

use super::line_of;
use super::syntax::{callee, dotted, each_statement, is_member, keyword, receiver, string};
use crate::parse::script::{AbsolutePath, Facts, Import, Need, VariableUse, is_absolute_path};
use crate::parse::text::Lines;

struct Uses<'l> {
    lines: &'l Lines,
    facts: Facts,
    need: Need,
    /// Inside the default of a flag, a parameter or a variable.
    in_default: bool,
    /// On the left of an `or`.
    has_fallback: bool,
    /// Variables that the script sets itself, or tests for before it reads them.
    handled: Vec<String>,
}

pub fn collect(body: &[Stmt], lines: &Lines) -> Facts {
    let mut uses = Uses {
        lines,
        facts: Facts::default(),
        need: Need::AtLoad,
        in_default: false,
        has_fallback: false,
        handled: Vec::new(),
    };
    uses.visit_body(body);
    for variable in &mut uses.facts.variables {
        variable.required &= !uses.handled.contains(&variable.name);
    }
    uses.facts
}

/// Whether the script goes on when an import in this `try` fails.
fn survives_import_error(attempt: &StmtTry) -> bool {
    attempt.handlers.iter().any(|ExceptHandler::ExceptHandler(handler)| {
        let names = match handler.type_.as_deref() {
            Some(Expr::Tuple(tuple)) => tuple.elts.iter().map(dotted).collect(),
            Some(single) => vec![dotted(single)],
            None => vec!["Exception".to_owned()],
        };
        names.iter().any(|name| matches!(&**name, "ImportError" | "ModuleNotFoundError" | "Exception"))
            && !gives_up(&handler.body)
    })
}

fn gives_up(handler: &[Stmt]) -> bool {
    let mut installs = false;
    each_statement(handler, |statement| installs |= statement.is_import_stmt() || statement.is_import_from_stmt());
    !installs
        && handler.iter().any(|statement| match statement {
            Stmt::Raise(_) => true,
            Stmt::Expr(call) => call.value.as_call_expr().is_some_and(|call| callee(call) == "exit"),
            _ => false,
        })
}

impl Uses<'_> {
    fn with_need(&mut self, need: Need, visit: impl FnOnce(&mut Self)) {
        let outer = self.need;
        self.need = outer.max(need);
        visit(self);
        self.need = outer;
    }

    fn import(&mut self, module: String, members: Vec<String>, statement: &Stmt) {
        self.facts.imports.push(Import { module, members, need: self.need, line: line_of(statement, self.lines) });
    }

    fn variable(&mut self, name: &Expr, has_default: bool, required: bool) {
        let line = line_of(name, self.lines);
        let Some(name) = string(name).map(str::to_owned) else { return };
        if !required {
            self.handled.push(name.clone());
        }
        self.facts.variables.push(VariableUse { name, has_default, required, line });
    }
}

impl<'a> Visitor<'a> for Uses<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => {
                import.names.iter().for_each(|alias| self.import(alias.name.to_string(), Vec::new(), statement));
            }
            Stmt::ImportFrom(import) => {
                let module = ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |m| m.as_str());
                self.import(module, import.names.iter().map(|alias| alias.name.to_string()).collect(), statement);
            }
            Stmt::Try(attempt) => {
                let need = if survives_import_error(attempt) { Need::Optional } else { Need::AtLoad };
                self.with_need(need, |this| this.visit_body(&attempt.body));
                self.with_need(Need::Optional, |this| {
                    attempt.handlers.iter().for_each(|handler| this.visit_except_handler(handler));
                });
                self.with_need(need, |this| this.visit_body(&attempt.orelse));
                self.visit_body(&attempt.finalbody);
            }
            Stmt::If(branch) if dotted(&branch.test).ends_with("TYPE_CHECKING") => {}
            Stmt::If(_) if super::is_main_guard(statement) => walk_stmt(self, statement),
            Stmt::If(_) | Stmt::FunctionDef(_) | Stmt::With(_) => {
                self.with_need(Need::Later, |this| walk_stmt(this, statement));
            }
            Stmt::Expr(docstring) if docstring.value.is_string_literal_expr() => {}
            _ => walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let outer = (self.in_default, std::mem::take(&mut self.has_fallback));
        match expression {
            Expr::Call(call) => {
                let from_environ = receiver(call).is_some_and(|owner| is_member(owner, "os", "environ"));
                let reads = callee(call) == "getenv" || from_environ && matches!(callee(call), "get" | "setdefault");
                if let Some(name) = call.arguments.args.first().filter(|_| reads) {
                    let default = call.arguments.args.get(1).or_else(|| keyword(call, "default"));
                    let usable =
                        default.is_some_and(|value| !value.is_none_literal_expr() && string(value) != Some(""));
                    self.variable(name, usable || outer.1, false);
                }
                self.in_default |= reads || matches!(callee(call), "add_argument" | "option" | "Option" | "get");
            }
            Expr::Subscript(item) if is_member(&item.value, "os", "environ") => match item.ctx {
                ExprContext::Load => self.variable(&item.slice, false, true),
                _ => self.handled.extend(string(&item.slice).map(Into::into)),
            },
            Expr::Compare(test) if test.comparators.iter().any(|side| is_member(side, "os", "environ")) => {
                self.variable(&test.left, false, false);
            }
            Expr::BoolOp(either) if either.op.is_or() => {
                self.in_default = true;
                for value in &either.values {
                    self.has_fallback = either.values.last().and_then(string).is_some_and(|text| !text.is_empty());
                    self.visit_expr(value);
                }
                return self.in_default = outer.0;
            }
            // One of several candidates, or one arm of a choice.
            Expr::List(_) | Expr::Tuple(_) | Expr::If(_) | Expr::Dict(_) | Expr::Compare(_) => self.in_default = true,
            Expr::Attribute(_) if is_member(expression, "sys", "stdin") => self.facts.reads_stdin = true,
            Expr::StringLiteral(literal) if is_absolute_path(literal.value.to_str()) => {
                let (path, line) = (literal.value.to_str().to_owned(), line_of(expression, self.lines));
                self.facts.absolute_paths.push(AbsolutePath { path, overridable: self.in_default, line });
            }
            _ => {}
        }
        walk_expr(self, expression);
        self.in_default = outer.0;
    }
}
