//! Facts about Python source.

mod actions;
mod argparse;
mod argv;
mod click;
mod decorated;
mod names;
mod syntax;
mod typer;
mod unions;
mod uses;

use ruff_python_ast::{Expr, PythonVersion, Stmt};
use ruff_python_parser::{Mode, ParseOptions, parse_unchecked};
use ruff_text_size::Ranged;

use self::syntax::{Constants, dotted};
use super::script::{Facts, Problem};
use super::text::Lines;

const OLDEST: u8 = 8;
const NEWEST: u8 = 14;

pub fn analyse(source: &str) -> Facts {
    let lines = Lines::of(source);
    let parsed = parse_unchecked(source, for_version(OLDEST));
    if let Some(error) = parsed.errors().first() {
        let line = lines.at(error.location.start().into());
        let problem = Problem { subject: String::new(), message: error.error.to_string(), line };
        let is_program = source.contains("__main__");
        return Facts { syntax_error: Some(problem), acts: true, is_program, ..Facts::default() };
    }
    let needs_python = (!parsed.unsupported_syntax_errors().is_empty()).then(|| oldest_version(source, &lines));
    let Some(module) = parsed.try_into_module() else { return Facts::default() };
    let body = module.suite();
    let mut facts = uses::collect(body, &lines);
    let constants = Constants::of(body);
    facts.needs_python = needs_python.flatten();
    facts.union_annotation = unions::first(body).map(|offset| lines.at(offset));
    facts.undefined = names::undefined(body, &lines);
    // Each reader walks the whole tree, so one that cannot find anything is not asked.
    let has = |words: &[&str]| words.iter().any(|word| source.contains(word));
    facts.interface = has(&["parse_", "ArgumentParser"])
        .then(|| argparse::read(body, &constants))
        .flatten()
        .or_else(|| has(&["click", "typer", "Typer", "Fire"]).then(|| decorated::read(body, &constants))?)
        .unwrap_or_else(|| argv::read(body, &facts.imports));
    facts.actions = actions::collect(body, &lines, &facts.imports);
    facts.acts = body.iter().any(acts);
    facts.is_program = body.iter().any(|statement| is_main_guard(statement) && !only_refuses(statement))
        || facts.acts && argv::is_read(body, &facts.interface);
    facts
}

fn for_version(minor: u8) -> ParseOptions {
    ParseOptions::from(Mode::Module).with_target_version(PythonVersion { major: 3, minor })
}

fn oldest_version(source: &str, lines: &Lines) -> Option<((u8, u8), Problem)> {
    let mut obstacle = None;
    for minor in OLDEST..=NEWEST {
        let parsed = parse_unchecked(source, for_version(minor));
        let Some(error) = parsed.unsupported_syntax_errors().first() else {
            return obstacle.map(|problem| ((3, minor), problem));
        };
        let line = lines.at(error.range.start().into());
        obstacle = Some(Problem { subject: String::new(), message: error.to_string(), line });
    }
    None
}

/// A module may guard itself against being run.
fn only_refuses(guard: &Stmt) -> bool {
    let raised = guard.as_if_stmt().and_then(|guard| guard.body.first()?.as_raise_stmt()?.exc.as_ref()?.as_call_expr());
    raised.is_some_and(|error| syntax::callee(error).ends_with("Error"))
}

fn is_main_guard(statement: &Stmt) -> bool {
    let Stmt::If(guard) = statement else { return false };
    let Expr::Compare(test) = &*guard.test else { return false };
    std::iter::once(&*test.left).chain(&test.comparators).any(|side| dotted(side) == "__name__")
}

/// Whether a top-level statement does work, as opposed to defining or configuring things.
fn acts(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(expression) => expression.value.as_call_expr().is_some_and(|call| {
            let callee = dotted(&call.func);
            let sets_up = ["sys.path.", "warnings.", "logging.", "os.environ.", "matplotlib.", "load_dotenv"];
            !sets_up.iter().any(|prefix| callee.starts_with(prefix)) && !callee.ends_with(".reconfigure")
        }),
        Stmt::If(branch) => is_main_guard(statement) || branch.body.iter().any(acts),
        Stmt::Try(attempt) => attempt.body.iter().any(acts),
        Stmt::For(each) => each.body.iter().any(acts),
        Stmt::While(_) | Stmt::With(_) | Stmt::Raise(_) => true,
        _ => false,
    }
}

fn line_of(node: &impl Ranged, lines: &Lines) -> u32 {
    lines.at(node.start().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undefined(source: &str) -> Vec<String> {
        analyse(source).undefined.into_iter().map(|problem| problem.subject).collect()
    }

    #[test]
    fn newer_grammar_is_not_a_syntax_error() {
        let facts = analyse("x = f\"{'\\n'.join([])}\"\n");
        assert!(facts.syntax_error.is_none());
        assert_eq!(facts.needs_python.unwrap().0, (3, 12));
    }

    #[test]
    fn a_name_of_another_function_is_undefined() {
        assert_eq!(undefined("def a():\n    import re\ndef b():\n    return re.sub\n"), ["re"]);
    }

    #[test]
    fn missing_methods_and_parameters_are_undefined() {
        assert_eq!(undefined("class A:\n    def f(self):\n        self.g()\n"), ["g"]);
        let fields = "from dataclasses import dataclass\n@dataclass\nclass A:\n    x: int\nA(x=1, y=2)\n";
        assert_eq!(undefined(fields), ["y"]);
    }

    #[test]
    fn every_way_of_binding_counts() {
        let source = "from __future__ import annotations\ndef a(p: Later, *q, **r):\n    global g\n    g = [i for i in q]\n    \
            match p:\n        case {'k': [h, *t], **m}: return h, t, m\ntry:\n    unicode\nexcept NameError as e:\n    print(e, g, __file__)\n";
        assert_eq!(undefined(source), [""; 0]);
    }
}
