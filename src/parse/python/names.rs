//! Names that no path through a module defines. Order of execution is ignored, so what is reported is certain.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Alias, ExceptHandler, Expr, ExprCall, ExprContext, Parameter, Parameters, Pattern, Stmt, StmtClassDef, TypeParam,
};

use super::line_of;
use super::syntax::{callee, dotted, each_expression, each_statement, receiver};
use crate::parse::one_of;
use crate::parse::script::Problem;
use crate::parse::text::Lines;

const BUILTINS: &str = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod \
    compile complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float format frozenset \
    getattr globals hasattr hash help hex id input int isinstance issubclass iter len license list locals map max \
    memoryview min next object oct open ord pow print property quit range repr reversed round set setattr slice sorted \
    staticmethod str sum super tuple type vars zip Ellipsis NotImplemented BaseException BaseExceptionGroup Exception \
    ExceptionGroup GeneratorExit KeyboardInterrupt StopAsyncIteration StopIteration SystemExit ArithmeticError \
    AssertionError AttributeError BlockingIOError BrokenPipeError BufferError ChildProcessError ConnectionAbortedError \
    ConnectionError ConnectionRefusedError ConnectionResetError EOFError EnvironmentError FileExistsError \
    FileNotFoundError FloatingPointError IOError ImportError IndentationError IndexError InterruptedError \
    IsADirectoryError KeyError LookupError MemoryError ModuleNotFoundError NameError NotADirectoryError \
    NotImplementedError OSError OverflowError PermissionError ProcessLookupError PythonFinalizationError \
    RecursionError ReferenceError RuntimeError SyntaxError SystemError TabError TimeoutError TypeError \
    UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError ValueError WindowsError \
    ZeroDivisionError Warning BytesWarning DeprecationWarning EncodingWarning FutureWarning ImportWarning \
    PendingDeprecationWarning ResourceWarning RuntimeWarning SyntaxWarning UnicodeWarning UserWarning get_ipython";

#[derive(Default)]
struct Scope<'a> {
    bound: HashSet<&'a str>,
    read: Vec<(&'a str, &'a Expr)>,
}

#[derive(Default)]
struct Resolver<'a> {
    outer: Vec<Scope<'a>>,
    scope: Scope<'a>,
    globals: Vec<&'a str>,
    /// How often each name is bound, in any scope.
    bindings: HashMap<&'a str, usize>,
    lazy_annotations: bool,
    /// Names may come from `import *`, `exec` or `globals()`.
    open_ended: bool,
    probing: bool,
}

pub fn undefined(body: &[Stmt], lines: &Lines) -> Vec<Problem> {
    let mut resolver = Resolver::default();
    resolver.visit_body(body);
    let Resolver { scope, globals, bindings, open_ended, .. } = resolver;
    let mut found = Vec::new();
    let mut report = |subject: &str, message: String, at: &Expr| {
        if !found.iter().any(|known: &Problem| known.subject == subject) {
            found.push(Problem { subject: subject.into(), message, line: line_of(at, lines) });
        }
    };
    for (name, at) in scope.read.iter().filter(|(name, _)| !open_ended && !scope.bound.contains(name)) {
        if !globals.contains(name) && !name.starts_with("__") && !is_builtin(name) {
            report(name, format!("`{name}` is used, but never defined or imported"), at);
        }
    }
    missing_methods(body, &bindings, &mut report);
    missing_parameters(body, &bindings, &mut report);
    found
}

fn is_builtin(name: &str) -> bool {
    static SET: std::sync::LazyLock<HashSet<&str>> = std::sync::LazyLock::new(|| BUILTINS.split(' ').collect());
    SET.contains(name)
}

impl<'a> Resolver<'a> {
    fn bind(&mut self, name: &'a str) {
        self.scope.bound.insert(name);
        *self.bindings.entry(name).or_default() += 1;
    }

    fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        self.outer.push(std::mem::take(&mut self.scope));
        visit(self);
        let inner = std::mem::replace(&mut self.scope, self.outer.pop().unwrap_or_default());
        self.scope.read.extend(inner.read.into_iter().filter(|(name, _)| !inner.bound.contains(name)));
    }
}

impl<'a> Visitor<'a> for Resolver<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let probing = self.probing;
        match statement {
            Stmt::FunctionDef(function) => {
                self.bind(&function.name);
                return self.nested(|this| visitor::walk_stmt(this, statement));
            }
            Stmt::ClassDef(class) => {
                self.bind(&class.name);
                return self.nested(|this| visitor::walk_stmt(this, statement));
            }
            Stmt::Global(global) => self.globals.extend(global.names.iter().map(|name| name.as_str())),
            Stmt::AnnAssign(assign) if !self.outer.is_empty() => {
                // The annotation of a local variable is never evaluated.
                self.visit_expr(&assign.target);
                return assign.value.iter().for_each(|value| self.visit_expr(value));
            }
            Stmt::Try(attempt) => {
                self.probing |= attempt.handlers.iter().any(|ExceptHandler::ExceptHandler(handler)| {
                    handler.type_.as_deref().is_some_and(|kind| dotted(kind) == "NameError")
                });
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
        self.probing = probing;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx != ExprContext::Load => self.bind(&name.id),
            Expr::Name(name) if !self.probing => {
                self.open_ended |= matches!(name.id.as_str(), "globals" | "exec" | "locals" | "builtins");
                self.scope.read.push((&name.id, expression));
            }
            Expr::Lambda(_) => self.nested(|this| visitor::walk_expr(this, expression)),
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn visit_annotation(&mut self, annotation: &'a Expr) {
        if !self.lazy_annotations {
            self.visit_expr(annotation);
        }
    }

    fn visit_alias(&mut self, alias: &'a Alias) {
        self.open_ended |= alias.name.as_str() == "*";
        self.lazy_annotations |= alias.name.as_str() == "annotations";
        self.bind(alias.asname.as_ref().unwrap_or(&alias.name).split('.').next().unwrap_or_default());
    }

    fn visit_parameter(&mut self, parameter: &'a Parameter) {
        self.bind(&parameter.name);
        visitor::walk_parameter(self, parameter);
    }

    fn visit_type_param(&mut self, parameter: &'a TypeParam) {
        self.bind(parameter.name());
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(inner) = handler;
        inner.name.iter().for_each(|name| self.bind(name));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        match pattern {
            Pattern::MatchAs(capture) => capture.name.iter().for_each(|name| self.bind(name)),
            Pattern::MatchStar(rest) => rest.name.iter().for_each(|name| self.bind(name)),
            Pattern::MatchMapping(mapping) => mapping.rest.iter().for_each(|name| self.bind(name)),
            _ => {}
        }
        visitor::walk_pattern(self, pattern);
    }
}

fn inherits(class: &StmtClassDef) -> bool {
    class.arguments.as_ref().is_some_and(|bases| !bases.is_empty())
}

/// Calls of `self.name()` in a class that inherits nothing, where the file defines no such name at all.
fn missing_methods(body: &[Stmt], bindings: &HashMap<&str, usize>, report: &mut impl FnMut(&str, String, &Expr)) {
    let classes = body.iter().filter_map(Stmt::as_class_def_stmt);
    for class in
        classes.filter(|class| !inherits(class) && !class.name.contains("Mixin") && !class.name.contains("Base"))
    {
        each_expression(&class.body, |expression| {
            let Expr::Call(call) = expression else { return };
            let (name, on_self) =
                (callee(call), receiver(call).and_then(Expr::as_name_expr).is_some_and(|r| r.id == "self"));
            if on_self && !name.starts_with("__") && !bindings.contains_key(name) && !may_be_set(body, name, bindings) {
                report(name, format!("`{}` has no method `{name}`", class.name), expression);
            }
        });
    }
}

fn may_be_set(body: &[Stmt], name: &str, bindings: &HashMap<&str, usize>) -> bool {
    let mut set = bindings.contains_key("__getattr__");
    each_expression(body, |expression| match expression {
        Expr::Attribute(field) => {
            set |= field.attr.as_str() == "__dict__" || field.ctx.is_store() && field.attr.as_str() == name
        }
        Expr::Name(function) => set |= one_of(&function.id, "setattr hasattr"),
        _ => {}
    });
    set
}

/// Keyword arguments that a function or class of the same file does not take.
fn missing_parameters(body: &[Stmt], bindings: &HashMap<&str, usize>, report: &mut impl FnMut(&str, String, &Expr)) {
    let signatures: HashMap<_, _> = body.iter().filter_map(signature).collect();
    let mut expected_to_fail = false;
    each_statement(body, |statement| {
        expected_to_fail |= statement.as_function_def_stmt().is_some_and(|test| test.name.starts_with("test_"));
    });
    each_expression(body, |expression| {
        let Expr::Call(call @ ExprCall { func, .. }) = expression else { return };
        let name = callee(call);
        let Some(accepted) = signatures.get(name).filter(|_| func.is_name_expr() && !expected_to_fail) else { return };
        for given in call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()) {
            if bindings.get(name) == Some(&1) && !accepted.contains(&given.as_str()) {
                report(given, format!("`{name}` has no parameter `{given}`"), expression);
            }
        }
    });
}

fn signature(statement: &Stmt) -> Option<(&str, Vec<&str>)> {
    fn names(parameters: &Parameters) -> Option<Vec<&str>> {
        parameters.kwarg.is_none().then(|| parameters.iter().map(|parameter| parameter.name().as_str()).collect())
    }
    match statement {
        Stmt::FunctionDef(function) if function.decorator_list.is_empty() => {
            Some((&function.name, names(&function.parameters)?))
        }
        Stmt::ClassDef(class) if !inherits(class) => {
            let init = class.body.iter().filter_map(Stmt::as_function_def_stmt).find(|f| f.name.as_str() == "__init__");
            let is_dataclass =
                matches!(&class.decorator_list[..], [only] if dotted(&only.expression).ends_with("dataclass"));
            let fields = class.body.iter().filter_map(|field| field.as_ann_assign_stmt()?.target.as_name_expr());
            match init {
                Some(init) if class.decorator_list.is_empty() && init.decorator_list.is_empty() => {
                    Some((&class.name, names(&init.parameters)?))
                }
                None if is_dataclass => Some((&class.name, fields.map(|field| field.id.as_str()).collect())),
                _ => None,
            }
        }
        _ => None,
    }
}
