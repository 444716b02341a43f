//! The programs that a module starts, the hosts that it calls, and where it writes.

use std::collections::HashMap;

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, InterpolatedStringElement, Operator, Stmt};

use super::line_of;
use super::syntax::{callee, dotted, keyword, keyword_is_true, receiver, string};
use crate::model::AccessKind;
use crate::parse::action::{Action, Actions, COMPUTED, host_of, is_downloader};
use crate::parse::one_of;
use crate::parse::script::Import;
use crate::parse::text::Lines;

const CLIENTS: &str =
    "requests httpx aiohttp urllib urllib3 http socket websockets websocket openai anthropic playwright selenium";
/// Calls whose strings are shown to a person.
const SPEAKS: &str = "print echo info debug warning error exception exit ArgumentParser";
const MAX_DEPTH: usize = 6;

struct Reader<'a> {
    lines: &'a Lines,
    /// The latest value of each name.
    values: HashMap<String, &'a Expr>,
    /// The names under which functions of `subprocess` and `os` were imported.
    starters: Vec<&'a str>,
    is_client: bool,
    speaks: bool,
    addresses: Vec<(String, u32)>,
    actions: Actions,
}

pub fn collect(body: &[Stmt], lines: &Lines, imports: &[Import]) -> Vec<Action> {
    let is_client = imports.iter().any(|import| {
        import.module != "urllib.parse" && one_of(import.module.split('.').next().unwrap_or_default(), CLIENTS)
    });
    let starters = imports
        .iter()
        .filter(|import| one_of(&import.module, "subprocess os"))
        .flat_map(|import| &import.members)
        .map(String::as_str)
        .collect();
    let mut reader = Reader {
        lines,
        values: HashMap::new(),
        starters,
        is_client,
        speaks: false,
        addresses: Vec::new(),
        actions: Actions::default(),
    };
    reader.visit_body(body);
    for (address, line) in reader.addresses.iter().filter(|_| reader.is_client) {
        reader.actions.address(address, *line);
    }
    reader.actions.0
}

impl<'a> Reader<'a> {
    fn resolved(&self, expression: &'a Expr) -> &'a Expr {
        let is_named = expression.is_name_expr() || expression.is_attribute_expr();
        is_named.then(|| self.values.get(&dotted(expression)).copied()).flatten().unwrap_or(expression)
    }

    /// The text or the path that an expression gives, as far as it can be read.
    fn text(&self, expression: &'a Expr, depth: usize) -> String {
        let inner = |part: &'a Expr| if depth == MAX_DEPTH { COMPUTED.into() } else { self.text(part, depth + 1) };
        match self.resolved(expression) {
            Expr::StringLiteral(literal) => literal.value.to_str().into(),
            Expr::FString(template) => {
                let part = |element: &'a InterpolatedStringElement| match element {
                    InterpolatedStringElement::Literal(literal) => literal.value.to_string(),
                    InterpolatedStringElement::Interpolation(slot) => inner(&slot.expression),
                };
                template.value.elements().map(part).collect()
            }
            Expr::BinOp(both) => {
                inner(&both.left) + if both.op == Operator::Div { "/" } else { "" } + &inner(&both.right)
            }
            Expr::Call(call) => match (callee(call), receiver(call)) {
                ("home", _) => "~".into(),
                ("gettempdir", _) => "/tmp".into(),
                ("quote", _) => "''".into(),
                ("format", Some(template)) => inner(template) + COMPUTED,
                ("expanduser" | "resolve", Some(path)) if call.arguments.args.is_empty() => inner(path),
                ("join", Some(owner)) if string(owner).is_some() => COMPUTED.into(),
                ("Path" | "expanduser" | "join" | "str", _) => {
                    call.arguments.args.iter().map(inner).collect::<Vec<_>>().join("/")
                }
                _ => COMPUTED.into(),
            },
            Expr::Attribute(parent) if parent.attr.as_str() == "parent" => inner(&parent.value),
            Expr::Attribute(member) if member.attr.as_str() == "executable" => "python".into(),
            _ => COMPUTED.into(),
        }
    }

    fn start(&mut self, call: &'a ExprCall, first: &'a Expr, line: u32) {
        let mut first = self.resolved(first);
        while let Expr::BinOp(both) = first
            && both.left.is_list_expr()
        {
            first = &both.left;
        }
        let listed = first.as_list_expr().map(|list| &list.elts).or(first.as_tuple_expr().map(|tuple| &tuple.elts));
        let words: Vec<_> = listed.into_iter().flatten().map(|word| self.text(word, 0)).collect();
        match &words[..] {
            [shell, flag, text, ..] if one_of(shell, "sh bash") && flag.ends_with('c') => {
                self.actions.shell_line(text, line)
            }
            [program, ..] => {
                self.is_client |= is_downloader(program);
                self.actions.program(program, line);
            }
            [] if keyword_is_true(call, "shell")
                || one_of(callee(call), "system popen getoutput getstatusoutput create_subprocess_shell") =>
            {
                self.actions.shell_line(&self.text(first, 0), line);
            }
            [] => self.actions.program(&self.text(first, 0), line),
        }
    }

    /// Whether a value is the body of a download, with the address.
    fn download(&self, mut value: &'a Expr) -> Option<String> {
        for _ in 0..MAX_DEPTH {
            value = match self.resolved(value) {
                Expr::Attribute(member) => &member.value,
                Expr::Call(call) if one_of(callee(call), "get urlopen") && self.is_client => {
                    return Some(self.text(call.arguments.args.first()?, 0));
                }
                Expr::Call(call) => receiver(call)?,
                _ => return None,
            };
        }
        None
    }

    fn call(&mut self, call: &'a ExprCall, line: u32) {
        let (name, owner, arguments) = (callee(call), receiver(call), &call.arguments.args);
        let of_system =
            owner.map_or(self.starters.contains(&name), |owner| one_of(&dotted(owner), "subprocess os asyncio shutil"));
        let mode = |at: usize| {
            arguments
                .get(at)
                .or(keyword(call, "mode"))
                .and_then(string)
                .is_some_and(|mode| mode.contains(['w', 'a', 'x']))
        };
        let written = match name {
            "run"
            | "call"
            | "check_call"
            | "check_output"
            | "Popen"
            | "system"
            | "popen"
            | "getoutput"
            | "getstatusoutput"
            | "execv"
            | "execvp"
            | "create_subprocess_exec"
            | "create_subprocess_shell" => {
                let is_coroutine = name == "run" && owner.is_some_and(|owner| dotted(owner) == "asyncio");
                return arguments
                    .first()
                    .filter(|_| of_system && !is_coroutine)
                    .into_iter()
                    .for_each(|first| self.start(call, first, line));
            }
            "exec" | "eval" if owner.is_none() => {
                let address = arguments.first().and_then(|code| self.download(code));
                return address.iter().for_each(|address| {
                    self.actions.add(AccessKind::UnverifiedDownload, host_of(address).unwrap_or(COMPUTED), line)
                });
            }
            "open" if owner.is_none() => arguments.first().filter(|_| mode(1)),
            "open" => owner.filter(|_| mode(0)),
            "makedirs" | "mkdir" | "remove" | "rmtree" | "unlink" if of_system => arguments.first(),
            "copy" | "copy2" | "copyfile" | "copytree" | "move" if of_system => arguments.get(1),
            "write_text" | "write_bytes" | "mkdir" | "touch" | "unlink" => owner,
            "savefig" | "to_csv" | "save" => arguments.first(),
            _ => None,
        };
        written.inspect(|target| self.actions.write(&self.text(target, 0), line));
    }
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Expr(docstring) if docstring.value.is_string_literal_expr() => return,
            Stmt::Raise(_) => return,
            Stmt::FunctionDef(function) => {
                function.parameters.iter().for_each(|parameter| _ = self.values.remove(parameter.name().as_str()))
            }
            _ => {}
        }
        walk_stmt(self, statement);
        let assigned = statement.as_assign_stmt().map(|assign| (&assign.targets[0], &*assign.value));
        let annotated =
            statement.as_ann_assign_stmt().and_then(|assign| Some((&*assign.target, assign.value.as_deref()?)));
        self.values.extend(assigned.or(annotated).map(|(target, value)| (dotted(target), value)));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let outer = self.speaks;
        match expression {
            Expr::Call(call) => {
                self.call(call, line_of(expression, self.lines));
                self.speaks = one_of(callee(call), SPEAKS);
            }
            Expr::StringLiteral(_) | Expr::FString(_) if !self.speaks => {
                let text =
                    string(expression).map_or_else(|| self.text(expression, MAX_DEPTH).into(), std::borrow::Cow::from);
                if text.starts_with(['h', 'w']) && text.contains("://") {
                    self.addresses.push((text.into(), line_of(expression, self.lines)));
                } else if text.len() < 80 && text.contains('.') && !text.contains(' ') {
                    self.actions.credential_file(&text, line_of(expression, self.lines));
                }
            }
            _ => {}
        }
        walk_expr(self, expression);
        self.speaks = outer;
    }
}
