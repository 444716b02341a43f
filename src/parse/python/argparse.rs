//! The command line that a module builds with argparse.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, Stmt};

use super::argv;
use super::syntax::{
    Constants, callee, dotted, each_expression, each_statement, has_only_keywords, keyword, keyword_is_true,
    keyword_text, receiver, scalar, string,
};
use crate::parse::interface::{Grammar, Interface, Knowledge, Parameter, Style, ValueType, widened};
use crate::parse::one_of;

// What is modelled, or changes only what is printed. Anything else makes the knowledge partial.
const PARSER_KEYWORDS: &str = "prog usage description epilog formatter_class add_help argument_default allow_abbrev \
    parents help aliases deprecated color suggest_on_error";
const SUBPARSERS_KEYWORDS: &str = "title description prog dest required help metavar";
const ARGUMENT_KEYWORDS: &str = "action nargs const default type choices required help metavar dest version deprecated";
const SWITCHES: &str = "store_true store_false store_const append_const count help version";
const MEMBERS: &str = "add_argument add_argument_group add_mutually_exclusive_group add_subparsers add_parser \
    parse_args parse_intermixed_args set_defaults get_default print_help print_usage format_help format_usage error \
    exit prog usage description epilog formatter_class required dest metavar title choices";

#[derive(Clone, Copy)]
struct Handle {
    parser: usize,
    group: Option<usize>,
}

#[derive(Default)]
struct Parser {
    names: Vec<String>,
    parameters: Vec<Parameter>,
    answers: Vec<String>,
    children: Vec<usize>,
    abbreviates: bool,
    /// A subcommand, or a parent that only lends its arguments.
    nested: bool,
    partial: bool,
}

struct Reader<'a> {
    body: &'a [Stmt],
    constants: &'a Constants<'a>,
    functions: HashSet<&'a str>,
    parsers: Vec<Parser>,
    handles: HashMap<String, Handle>,
    /// Arguments that a helper or a loop adds to parsers we cannot name. They are allowed on all.
    floating: Vec<Parameter>,
    floating_answers: Vec<String>,
    /// The names on which the module calls a parser's methods, whatever it assigned to them.
    receivers: HashSet<String>,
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
        body,
        constants,
        functions,
        parsers: Vec::new(),
        handles: HashMap::new(),
        floating: Vec::new(),
        floating_answers: Vec::new(),
        receivers: receivers(body),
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
    reader.partial |= roots.len() > 1 || !reader.parses || argv::is_inspected(body);
    reader.partial |= reader.floating.iter().any(|parameter| !parameter.is_flag());
    match roots.iter().max_by_key(|root| reader.parsers[**root].parameters.len()) {
        Some(root) => Some(reader.interface(*root)),
        None if reader.parses => Some(Interface { style: Style::Argparse, ..Interface::default() }),
        None => None,
    }
}

fn receivers(body: &[Stmt]) -> HashSet<String> {
    let mut names = HashSet::new();
    each_expression(body, |expression| {
        let call = expression.as_call_expr().filter(|call| one_of(callee(call), "add_argument add_parser parse_args"));
        names.extend(call.and_then(receiver).filter(|owner| owner.is_name_expr()).map(dotted));
    });
    names
}

impl<'a> Reader<'a> {
    fn interface(&self, index: usize) -> Interface {
        let parser = &self.parsers[index];
        let floating = self.floating.iter().map(|parameter| Parameter { required: false, ..parameter.clone() });
        let parameters: Vec<_> = parser.parameters.iter().cloned().chain(floating).collect();
        Interface {
            knowledge: if self.partial || parser.partial { Knowledge::Partial } else { Knowledge::Complete },
            style: Style::Argparse,
            grammar: Grammar { abbreviates: parser.abbreviates, ..Grammar::default() },
            names: parser.names.clone(),
            parameters: widened(parameters),
            answers: [&parser.answers[..], &self.floating_answers].concat(),
            subcommands: parser.children.iter().map(|child| self.interface(*child)).collect(),
        }
    }

    /// Visits an expression, and returns the parser that it stands for, if any.
    fn evaluate(&mut self, expression: &'a Expr) -> Option<Handle> {
        let Expr::Call(call) = expression else {
            walk_expr(self, expression);
            if let Expr::Attribute(member) = expression {
                let changes_argument = member.ctx.is_store() && one_of(&member.attr, "required nargs choices");
                let is_known = one_of(&member.attr, MEMBERS) && !member.attr.starts_with("add_");
                self.partial |= match self.is_parser(&member.value) {
                    true => !is_known,
                    false => changes_argument && dotted(&member.value) != "self",
                };
            }
            let named = !self.handles.is_empty() && (expression.is_name_expr() || expression.is_attribute_expr());
            return named.then(|| self.handles.get(&dotted(expression)).copied()).flatten();
        };
        let owner = receiver(call).and_then(|receiver| self.evaluate(receiver));
        match callee(call) {
            "ArgumentParser" => return Some(self.new_parser(call, Vec::new())),
            "add_subparsers" => {
                self.partial |= !has_only_keywords(call, SUBPARSERS_KEYWORDS);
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
                self.parses |= owner.is_some() || !self.functions.contains("parse_args") || receiver(call).is_some();
                let arguments = call.arguments.args.first().or(keyword(call, "args"));
                self.partial |= arguments.is_some_and(|arguments| !argv::is_untouched(arguments, self.body));
            }
            "parse_known_args" | "parse_known_intermixed_args" => (self.parses, self.partial) = (true, true),
            name => {
                self.partial |= receiver(call).is_some_and(|owner| self.is_parser(owner)) && !one_of(name, MEMBERS);
                for argument in call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|k| &k.value)) {
                    // Code that we cannot see may add to a parser that it is handed.
                    let is_parser = self.evaluate(argument).is_some() || self.receivers.contains(&dotted(argument));
                    self.partial |= is_parser && !self.functions.contains(name) && name != "set_defaults";
                }
            }
        }
        None
    }

    fn is_parser(&self, expression: &Expr) -> bool {
        !self.handles.is_empty() && self.handles.contains_key(&dotted(expression))
    }

    fn new_parser(&mut self, call: &ExprCall, names: Vec<String>) -> Handle {
        let mut parser = Parser {
            nested: !names.is_empty(),
            names,
            partial: !has_only_keywords(call, PARSER_KEYWORDS),
            abbreviates: keyword(call, "allow_abbrev")
                .and_then(Expr::as_boolean_literal_expr)
                .is_none_or(|is| is.value),
            ..Parser::default()
        };
        if let Some(parents) = keyword(call, "parents") {
            parser.partial |= !parents.is_list_expr();
            for parent in parents.as_list_expr().iter().flat_map(|list| &list.elts) {
                match self.handles.get(&dotted(parent)) {
                    Some(handle) => {
                        let parent = &mut self.parsers[handle.parser];
                        parent.nested = true;
                        parser.partial |= parent.partial || !parent.children.is_empty();
                        parser.parameters.extend(parent.parameters.clone());
                        parser.answers.extend(parent.answers.clone());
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
        if let Some(aliases) = keyword(call, "aliases") {
            let aliases = self.constants.members(aliases);
            self.partial |= aliases.is_none();
            names.extend(aliases.unwrap_or_default());
        }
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
        if keyword_text(call, "action").is_some_and(|action| one_of(action, "help version")) {
            let answers = owner.map_or(&mut self.floating_answers, |owner| &mut self.parsers[owner.parser].answers);
            answers.extend(call.arguments.args.iter().filter_map(string).map(Into::into));
        }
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
        if names.is_empty() || !has_only_keywords(call, ARGUMENT_KEYWORDS) {
            return None;
        }
        let action = keyword(call, "action").map(|action| string(action).map_or_else(|| dotted(action), Into::into));
        let (min_values, max_values) = match (keyword(call, "nargs"), action.as_deref()) {
            (Some(count), None | Some("store" | "append" | "extend")) => match scalar(count)?.as_str() {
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
            (None, Some(action)) if one_of(action, SWITCHES) => (0, 0),
            // An action of the module's own may take any number of values, and end the program.
            _ => return None,
        };
        let converter = keyword(call, "type").map(dotted);
        let ignores_case = converter.as_deref().is_some_and(|name| one_of(name, "str.lower str.upper str.casefold"));
        let as_typed = ignores_case || matches!(converter.as_deref(), None | Some("str" | "int" | "float"));
        let choices = keyword(call, "choices").filter(|_| as_typed).and_then(|list| self.constants.members(list));
        Some(Parameter {
            required: keyword_is_true(call, "required") || !names[0].starts_with('-') && min_values > 0,
            names,
            min_values,
            max_values,
            choices: choices.unwrap_or_default(),
            ignores_case,
            value_type: value_type(converter.as_deref()),
            help: keyword_text(call, "help").unwrap_or_default().into(),
            default: keyword(call, "default").and_then(scalar),
            group: None,
        })
    }
}

pub fn value_type(converter: Option<&str>) -> ValueType {
    match converter {
        Some("int" | "INT" | "IntRange") => ValueType::Integer,
        Some("float" | "FLOAT" | "FloatRange") => ValueType::Number,
        _ => ValueType::Text,
    }
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let (targets, value) = match statement {
            Stmt::Assign(assign) => (&assign.targets[..], Some(&*assign.value)),
            Stmt::AnnAssign(assign) => (std::slice::from_ref(&*assign.target), assign.value.as_deref()),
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
            Some(handle) => self.handles.extend(targets.iter().map(|target| (dotted(target), handle))),
            None if self.handles.is_empty() => {}
            None => targets.iter().for_each(|target| _ = self.handles.remove(&dotted(target))),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.evaluate(expression);
    }
}
