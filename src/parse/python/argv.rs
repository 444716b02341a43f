//! Command lines that a module reads from `sys.argv` by hand.

use ruff_python_ast::{Expr, Stmt};

use super::syntax::{assignment, callee, each_expression, each_statement, is_member, receiver, scalar, string};
use crate::parse::interface::{Interface, Knowledge, Style, looks_like_flag};
use crate::parse::one_of;
use crate::parse::script::Import;

/// Modules that read the arguments for their caller, or run code that may.
const READ_FOR_THE_CALLER: &str = "argparse optparse getopt fileinput unittest doctest runpy importlib pytest click \
    typer fire docopt hydra absl tyro jsonargparse configargparse defopt cyclopts transformers trl streamlit";

fn is_argv(expression: &Expr) -> bool {
    is_member(expression, "sys", "argv")
}

fn is_sys_argv(expression: &Expr) -> bool {
    expression.is_attribute_expr() && is_argv(expression)
}

pub fn is_read(body: &[Stmt], interface: &Interface) -> bool {
    let mut read = interface.style != Style::ReadsNothing;
    each_expression(body, |expression| read |= is_sys_argv(expression));
    read
}

/// Whether a module that has a parser also looks at the arguments, or changes them, by hand.
pub fn is_inspected(body: &[Stmt]) -> bool {
    let mut inspected = false;
    each_expression(body, |expression| match expression {
        Expr::Subscript(item) if is_argv(&item.value) => {
            inspected |= item.ctx.is_store() || scalar(&item.slice).is_some_and(|at| at != "0")
        }
        Expr::Compare(test) => inspected |= test.comparators.iter().any(is_argv) && string(&test.left).is_some(),
        Expr::Call(call) => inspected |= receiver(call).is_some_and(is_argv),
        Expr::Attribute(attribute) => inspected |= attribute.ctx.is_store() && is_argv(expression),
        _ => {}
    });
    inspected
}

/// Whether an expression stands for the program's arguments as they were given.
pub fn is_untouched(expression: &Expr, body: &[Stmt]) -> bool {
    let mut names = Vec::new();
    let (mut untouched, mut followed) = (is_passed_on(expression, &mut names), Vec::new());
    while let Some(name) = names.pop().filter(|_| untouched) {
        if !followed.contains(&name) {
            followed.push(name);
            each_statement(body, |statement| match assignment(statement) {
                // `args = parser.parse_args(args)` comes after the parsing.
                Some((_, Some(Expr::Call(call)))) if callee(call).contains("parse") => {}
                Some((target, value)) if target == name => {
                    untouched &= value.is_some_and(|value| is_passed_on(value, &mut names))
                }
                _ => {}
            });
        }
    }
    untouched
}

/// Whether it hands on `sys.argv`, or one of the variables that it adds to `names`, with no change.
fn is_passed_on<'a>(expression: &'a Expr, names: &mut Vec<&'a str>) -> bool {
    match expression {
        Expr::Name(name) => {
            names.push(name.id.as_str());
            true
        }
        Expr::Subscript(item) => {
            let from = item.slice.as_slice_expr().filter(|slice| slice.upper.is_none());
            from.and_then(|slice| scalar(slice.lower.as_deref()?)).is_some_and(|from| from == "1")
                && is_passed_on(&item.value, names)
        }
        Expr::If(either) => is_passed_on(&either.body, names) && is_passed_on(&either.orelse, names),
        Expr::BoolOp(either) => either.values.iter().all(|value| is_passed_on(value, names)),
        Expr::Call(call) => callee(call) == "list" && call.arguments.args.iter().all(|all| is_passed_on(all, names)),
        Expr::List(words) => words.iter().all(|word| string(word).is_some_and(|word| one_of(word, "--help -h"))),
        _ => expression.is_none_literal_expr() || is_argv(expression),
    }
}

pub fn read(body: &[Stmt], imports: &[Import]) -> Interface {
    let imported =
        |modules: &str| imports.iter().any(|i| one_of(i.module.split('.').next().unwrap_or_default(), modules));
    let (mut uses, mut single_uses, mut generic, mut hands_on, mut flags) = (0, 0, false, false, Vec::new());
    each_expression(body, |expression| {
        uses += usize::from(is_argv(expression));
        match expression {
            Expr::Subscript(item) if is_argv(&item.value) => single_uses += usize::from(!item.slice.is_slice_expr()),
            Expr::Subscript(item) => {
                let from = item.slice.as_slice_expr().and_then(|slice| scalar(slice.lower.as_deref()?));
                generic |= from.as_deref() == Some("2");
            }
            Expr::Compare(test) => single_uses += test.comparators.iter().filter(|side| is_argv(side)).count(),
            Expr::Call(call) => {
                let (name, first) = (callee(call), call.arguments.args.first());
                single_uses += usize::from(name == "len" && first.is_some_and(is_argv));
                single_uses += usize::from(name == "index" && receiver(call).is_some_and(is_argv));
                generic |= one_of(name, "lstrip strip removeprefix replace")
                    && first.and_then(string).is_some_and(|t| t.starts_with('-'));
                hands_on |= one_of(name, "exec execv execvp execve execvpe system Popen check_call call run main");
            }
            Expr::StringLiteral(literal) if looks_like_flag(literal.value.to_str()) => {
                flags.extend(literal.value.to_str().split('=').next().map(str::to_owned));
            }
            _ => {}
        }
    });
    let takes_all = uses > single_uses;
    let foreign_main = imports.iter().any(|import| import.members.iter().any(|member| member.contains("main")));
    let forwards = hands_on && (imported("subprocess os") || foreign_main);
    match uses {
        _ if imported(READ_FOR_THE_CALLER) => Interface::default(),
        0 => Interface::reads_nothing(),
        _ if takes_all && (generic || forwards || flags.is_empty()) => Interface::by_hand(flags, Knowledge::Partial),
        _ => Interface::by_hand(flags, Knowledge::Complete),
    }
}
