//! The command line that a module builds with argparse.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, Stmt};

use super::syntax::{
    Constants, callee, dotted, each_statement, keyword, keyword_is_true, keyword_text, receiver, scalar, spreads,
    string,
};
use crate::parse::interface::{Interface, Knowledge, Parameter, Style, ValueType};

#[derive(Clone, Copy)]
struct Handle {
    parser: usize,
    group: Option<usize>,
}

#[derive(Default)]
struct Parser {
    names: Vec<String>,
    parameters: Vec<Parameter>,
    children: Vec<usize>,
    /// A subcommand, or a parent that only lends its arguments.
    nested: bool,
    partial: bool,
}

struct Reader<'a> {
    constants: &'a Constants<'a>,
    functions: HashSet<&'a str>,
    parsers: Vec<Parser>,
    handles: HashMap<String, Handle>,
    /// Arguments that a helper or a loop adds to parsers we cannot name. They are allowed on all.
    floating: Vec<Parameter>,
    /// The parser of each `add_subparsers` call, and the subcommands that a helper adds to a list that it was handed.
    dispatchers: Vec<Option<usize>>,
    strays: Vec<usize>,
    groups: usize,
    partial: bool,
    parses: bool,
}

pub fn read<'a>(body: &'a [Stmt], constants: &'a Constants<'a>) -> Option<Interface> {
    let mut functions = HashSet::new();
    each_statement(body, |statement| functions.extend(statement.as_function_def_stmt().map(|f| f.name.as_str())));
    let mut reader = Reader {
        constants,
        functions,
        parsers: Vec::new(),
        handles: HashMap::new(),
        floating: Vec::new(),
        dispatchers: Vec::new(),
        strays: Vec::new(),
        groups: 0,
        partial: false,
        parses: false,
    };
    reader.visit_body(body);
    match reader.dispatchers[..] {
        [Some(only)] if !reader.strays.contains(&only) => reader.parsers[only].children.append(&mut reader.strays),
        _ => reader.partial |= !reader.strays.is_empty(),
    }
    let roots: Vec<_> = (0..reader.parsers.len()).filter(|index| !reader.parsers[*index].nested).collect();
    reader.partial |= roots.len() > 1 || !reader.parses || super::argv::is_inspected(body);
    reader.partial |= reader.floating.iter().any(|parameter| !parameter.is_flag());
    match roots.iter().max_by_key(|root| reader.parsers[**root].parameters.len()) {
        Some(root) => Some(reader.interface(*root)),
        None if reader.parses => Some(Interface { style: Style::Argparse, ..Interface::default() }),
        None => None,
    }
}

impl<'a> Reader<'a> {
    fn interface(&self, index: usize) -> Interface {
        let parser = &self.parsers[index];
        let floating = self.floating.iter().map(|parameter| Parameter { required: false, ..parameter.clone() });
        Interface {
            knowledge: if self.partial || parser.partial { Knowledge::Partial } else { Knowledge::Complete },
            style: Style::Argparse,
            names: parser.names.clone(),
            parameters: parser.parameters.iter().cloned().chain(floating).collect(),
            subcommands: parser.children.iter().map(|child| self.interface(*child)).collect(),
        }
    }

    /// Visits an expression, and returns the parser that it stands for, if any.
    fn evaluate(&mut self, expression: &'a Expr) -> Option<Handle> {
        let Expr::Call(call) = expression else {
            walk_expr(self, expression);
            let named = !self.handles.is_empty() && (expression.is_name_expr() || expression.is_attribute_expr());
            return named.then(|| self.handles.get(&dotted(expression)).copied()).flatten();
        };
        let owner = receiver(call).and_then(|receiver| self.evaluate(receiver));
        match callee(call) {
            "ArgumentParser" => return Some(self.new_parser(call, Vec::new())),
            "add_subparsers" => {
                self.dispatchers.push(owner.map(|owner| owner.parser));
                return owner;
            }
            "add_argument_group" => return owner,
            "add_mutually_exclusive_group" => {
                self.groups += 1;
                return owner.map(|owner| Handle { group: Some(self.groups), ..owner });
            }
            "add_parser" => return Some(self.subcommand(call, owner)),
            "add_argument" => self.argument(call, owner),
            "parse_args" | "parse_intermixed_args" => {
                self.parses |= owner.is_some() || !self.functions.contains("parse_args") || receiver(call).is_some()
            }
            "parse_known_args" => (self.parses, self.partial) = (true, true),
            name => {
                for argument in call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|k| &k.value)) {
                    // Code that we cannot see may add to a parser that it is handed.
                    self.partial |= self.evaluate(argument).is_some() && !self.functions.contains(name);
                }
            }
        }
        None
    }

    fn new_parser(&mut self, call: &ExprCall, names: Vec<String>) -> Handle {
        let unusual =
            spreads(call) || ["prefix_chars", "fromfile_prefix_chars"].iter().any(|k| keyword(call, k).is_some());
        let mut parser = Parser { nested: !names.is_empty(), names, partial: unusual, ..Parser::default() };
        if let Some(parents) = keyword(call, "parents") {
            parser.partial |= !parents.is_list_expr();
            for parent in parents.as_list_expr().iter().flat_map(|list| &list.elts) {
                match self.handles.get(&dotted(parent)) {
                    Some(handle) => {
                        self.parsers[handle.parser].nested = true;
                        parser.parameters.extend(self.parsers[handle.parser].parameters.clone());
                    }
                    None => parser.partial = true,
                }
            }
        }
        self.parsers.push(parser);
        Handle { parser: self.parsers.len() - 1, group: None }
    }

    fn subcommand(&mut self, call: &ExprCall, owner: Option<Handle>) -> Handle {
        let name = call.arguments.args.first().and_then(string);
        let mut names: Vec<_> = name.map(str::to_owned).into_iter().collect();
        names.extend(keyword(call, "aliases").and_then(|aliases| self.constants.members(aliases)).unwrap_or_default());
        let handle = self.new_parser(call, names);
        self.parsers[handle.parser].nested = true;
        match owner {
            _ if name.is_none() => self.partial = true,
            Some(owner) => self.parsers[owner.parser].children.push(handle.parser),
            None => self.strays.push(handle.parser),
        }
        handle
    }

    fn argument(&mut self, call: &ExprCall, owner: Option<Handle>) {
        match (self.parameter(call), owner) {
            (Some(parameter), Some(Handle { parser, group })) => {
                self.parsers[parser].parameters.push(Parameter { group, ..parameter });
            }
            (Some(parameter), None) => self.floating.push(parameter),
            (None, Some(owner)) => self.parsers[owner.parser].partial = true,
            (None, None) => self.partial = true,
        }
    }

    fn parameter(&self, call: &ExprCall) -> Option<Parameter> {
        let mut names =
            call.arguments.args.iter().map(|name| string(name).map(str::to_owned)).collect::<Option<Vec<_>>>()?;
        if names.is_empty() || spreads(call) {
            return None;
        }
        let action = keyword(call, "action").map(|action| string(action).map_or_else(|| dotted(action), Into::into));
        let (min_values, max_values) = match (keyword(call, "nargs"), action.as_deref()) {
            (Some(count), _) => match scalar(count)?.as_str() {
                "?" => (0, 1),
                "*" => (0, usize::MAX),
                "+" => (1, usize::MAX),
                number => number.parse().ok().map(|count| (count, count))?,
            },
            (None, None | Some("store" | "append" | "extend")) => (1, 1),
            (None, Some(action)) if action.ends_with("BooleanOptionalAction") => {
                let negated: Vec<_> =
                    names.iter().filter_map(|n| Some(format!("--no-{}", n.strip_prefix("--")?))).collect();
                names.extend(negated);
                (0, 0)
            }
            (None, Some(action)) if action.starts_with(char::is_uppercase) => (0, 1),
            (None, Some(_)) => (0, 0),
        };
        let converter = keyword(call, "type").map(dotted);
        let as_typed = matches!(converter.as_deref(), None | Some("str" | "int"));
        let choices = keyword(call, "choices").filter(|_| as_typed).and_then(|list| self.constants.members(list));
        Some(Parameter {
            required: keyword_is_true(call, "required") || !names[0].starts_with('-') && min_values > 0,
            names,
            min_values,
            max_values,
            choices: choices.unwrap_or_default(),
            value_type: value_type(converter.as_deref()),
            help: keyword_text(call, "help").unwrap_or_default().into(),
            default: keyword(call, "default").and_then(scalar),
            group: None,
        })
    }
}

pub fn value_type(converter: Option<&str>) -> ValueType {
    match converter {
        Some("int") => ValueType::Integer,
        Some("float") => ValueType::Number,
        _ => ValueType::Text,
    }
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let (target, value) = match statement {
            Stmt::Assign(assign) => (&assign.targets[0], Some(&*assign.value)),
            Stmt::AnnAssign(assign) => (&*assign.target, assign.value.as_deref()),
            Stmt::FunctionDef(function) => {
                let outer = self.handles.clone();
                function.parameters.iter().for_each(|parameter| _ = self.handles.remove(parameter.name().as_str()));
                walk_stmt(self, statement);
                return self.handles = outer;
            }
            Stmt::For(each) => {
                self.handles.remove(&dotted(&each.target));
                return walk_stmt(self, statement);
            }
            _ => return walk_stmt(self, statement),
        };
        match value.and_then(|value| self.evaluate(value)) {
            Some(handle) => _ = self.handles.insert(dotted(target), handle),
            None if self.handles.is_empty() => {}
            None => _ = self.handles.remove(&dotted(target)),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.evaluate(expression);
    }
}
