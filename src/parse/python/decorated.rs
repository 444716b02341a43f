//! Command lines that a library derives from functions: what click and typer share, and fire.

use ruff_python_ast::{Expr, ExprCall, Stmt, StmtFunctionDef};

use super::syntax::{
    Constants, callee, dotted, each_expression, has_only_keywords, keyword, keyword_is_true, receiver, string,
};
use super::{argv, click, typer};
use crate::parse::interface::{Grammar, Interface, Knowledge, Parameter, Style};
use crate::parse::one_of;

/// The keywords of a command, a group or an app that are modelled, or that change only what is printed.
const COMMAND_KEYWORDS: &str = "name chain context_settings invoke_without_command no_args_is_help help short_help \
    epilog hidden deprecated options_metavar subcommand_metavar add_help_option add_completion rich_markup_mode \
    rich_help_panel suggest_commands pretty_exceptions_enable pretty_exceptions_show_locals pretty_exceptions_short";
const CONTEXT_KEYS: &str = "help_option_names max_content_width terminal_width show_default color obj";

pub fn read<'a>(body: &'a [Stmt], constants: &Constants<'a>) -> Option<Interface> {
    let (mut fired, mut run, mut apps, mut is_click) = (None, None, Vec::new(), false);
    each_expression(body, |expression| {
        is_click |= expression.is_attribute_expr() && one_of(&dotted(expression), "click.command click.group");
        let Expr::Call(call) = expression else { return };
        match callee(call) {
            "Fire" => fired = Some(call),
            "Typer" => apps.push(call),
            "run" if receiver(call).is_some_and(|owner| dotted(owner) == "typer") => run = Some(call),
            _ => {}
        }
    });
    let target = |call: &ExprCall| {
        let name = dotted(call.arguments.args.first().filter(|_| call.arguments.len() == 1)?);
        body.iter().filter_map(Stmt::as_function_def_stmt).find(|function| name == *function.name)
    };
    let interface = match (fired, run, &apps[..]) {
        (Some(call), ..) => target(call).and_then(fire),
        (_, Some(call), _) => target(call).map(|function| typer::read_function(function, body, constants)),
        (.., [app]) => typer::read_app(app, body, constants),
        (.., []) if is_click => click::read(body, constants),
        (.., []) => return None,
        _ => None,
    };
    Some(interface.unwrap_or(Interface { style: Style::Strict, ..Interface::default() }))
}

#[derive(Default)]
pub struct Settings {
    pub answers: Vec<String>,
    chains: bool,
}

/// A command or a group, while it is read.
pub struct Command {
    names: Vec<String>,
    pub parameters: Vec<Parameter>,
    pub settings: Settings,
    pub is_known: bool,
}

impl Settings {
    /// `None` where the call has a setting that is not understood.
    pub fn read(&mut self, call: &ExprCall, constants: &Constants) -> Option<()> {
        has_only_keywords(call, COMMAND_KEYWORDS).then_some(())?;
        if let Some(chain) = keyword(call, "chain") {
            self.chains = chain.as_boolean_literal_expr()?.value;
        }
        let entries: Option<Vec<_>> = match keyword(call, "context_settings").map(|given| constants.value(given)) {
            None => return Some(()),
            Some(Expr::Dict(dict)) => {
                dict.iter().map(|item| Some((string(item.key.as_ref()?)?, &item.value))).collect()
            }
            Some(Expr::Call(dict)) if callee(dict) == "dict" && dict.arguments.args.is_empty() => {
                dict.arguments.keywords.iter().map(|item| Some((item.arg.as_ref()?.as_str(), &item.value))).collect()
            }
            Some(_) => None,
        };
        for (key, value) in entries? {
            one_of(key, CONTEXT_KEYS).then_some(())?;
            if key == "help_option_names" {
                self.answers.extend(constants.members(value)?);
            }
        }
        Some(())
    }
}

impl Default for Command {
    fn default() -> Self {
        Self { names: Vec::new(), parameters: Vec::new(), settings: Settings::default(), is_known: true }
    }
}

impl Command {
    /// `call` is the decorator that makes the function a command.
    pub fn new(function: &StmtFunctionDef, call: Option<&ExprCall>, constants: &Constants) -> Self {
        let mut this = Self::default();
        this.is_known = call.is_none_or(|call| this.settings.read(call, constants).is_some());
        this.names = match call.and_then(|call| call.arguments.args.first().or(keyword(call, "name"))) {
            Some(given) => string(constants.value(given)).map(Into::into).into_iter().collect(),
            None => {
                let derived = function.name.to_lowercase().replace('_', "-");
                // Releases of click differ on whether they keep these endings.
                let short = derived.rsplit_once('-').filter(|(_, end)| one_of(end, "command cmd group grp"));
                let short = short.map(|(start, _)| start.to_owned());
                [derived].into_iter().chain(short).collect()
            }
        };
        this
    }

    /// `declaration` holds the parameter's keywords.
    pub fn add(&mut self, parameter: Parameter, declaration: Option<&ExprCall>) {
        // A callback that runs before the others are checked may end the program, as for `--version`.
        let may_answer = |call: &ExprCall| {
            keyword(call, "callback").is_some() && (parameter.max_values == 0 || keyword_is_true(call, "is_eager"))
        };
        if parameter.is_flag() && declaration.is_some_and(may_answer) {
            self.settings.answers.extend(parameter.names.clone());
        }
        self.parameters.push(parameter);
    }

    pub fn finish(self, is_group: bool) -> Interface {
        Interface {
            knowledge: if self.is_known { Knowledge::Complete } else { Knowledge::Partial },
            style: Style::Strict,
            grammar: Grammar { takes_any_value: true, chains: is_group && self.settings.chains, ..Grammar::default() },
            names: self.names,
            parameters: self.parameters,
            answers: self.settings.answers,
            subcommands: Vec::new(),
        }
    }
}

/// The topmost command as the program. `is_whole` is false where other code may add to it or change its arguments.
pub fn program(mut root: Interface, is_whole: bool) -> Interface {
    fn has_all_names(command: &Interface) -> bool {
        command.subcommands.iter().all(|command| !command.names.is_empty() && has_all_names(command))
    }
    root.names.clear();
    if !is_whole || !has_all_names(&root) {
        root.knowledge = Knowledge::Partial;
    }
    root
}

/// The owner and the call of the function's `@owner.method(...)`, for one of `methods`. The brackets may be left out.
pub fn decorator<'a>(function: &'a StmtFunctionDef, methods: &str) -> Option<(String, Option<&'a ExprCall>)> {
    function.decorator_list.iter().find_map(|decorator| {
        let call = decorator.expression.as_call_expr();
        let method = call.map_or(&decorator.expression, |call| &call.func).as_attribute_expr()?;
        one_of(&method.attr, methods).then(|| (dotted(&method.value), call))
    })
}

/// How many commands the module makes, wherever it does so.
pub fn count_commands(body: &[Stmt], methods: &str) -> usize {
    let owners: Vec<_> = (body.iter().filter_map(Stmt::as_function_def_stmt))
        .filter_map(|function| decorator(function, methods))
        .map(|(owner, _)| owner)
        .collect();
    let mut count = 0;
    each_expression(body, |expression| {
        let method = expression.as_attribute_expr().filter(|method| one_of(&method.attr, methods));
        count += usize::from(method.is_some_and(|method| owners.contains(&dotted(&method.value))));
    });
    count
}

/// Whether the module does nothing with these commands but give them subcommands, and start one on its own arguments.
pub fn are_only_decorated_and_called(body: &[Stmt], names: &[&str]) -> bool {
    // The name of a command without subcommands is often that of a variable too.
    let mut roots: Vec<&str> = names.first().copied().into_iter().collect();
    each_expression(body, |expression| {
        let owner = expression.as_attribute_expr().filter(|method| one_of(&method.attr, "command group add_command"));
        roots.extend(owner.and_then(|method| names.iter().find(|name| **name == dotted(&method.value))));
    });
    let is_root = |expression: &Expr| expression.as_name_expr().is_some_and(|name| roots.contains(&name.id.as_str()));
    let (mut uses, mut known, mut sets_defaults) = (0, 0, false);
    each_expression(body, |expression| match expression {
        Expr::Name(name) => uses += usize::from(is_root(expression) && name.ctx.is_load()),
        Expr::Attribute(member) => {
            known +=
                usize::from(is_root(&member.value) && one_of(&member.attr, "command group callback result_callback"));
            sets_defaults |= member.attr.as_str() == "default_map";
        }
        Expr::Call(call) if is_root(&call.func) => {
            known += usize::from(call.arguments.args.is_empty() && has_only_keywords(call, "obj prog_name"));
        }
        _ => {}
    });
    uses == known && !sets_defaults && !argv::is_inspected(body)
}

/// The flags among declarations such as `--shout/--no-shout`.
pub fn spellings(declarations: Vec<&str>) -> Vec<String> {
    let names = declarations.into_iter().flat_map(|text| text.split('/')).map(str::trim);
    names.filter(|name| name.starts_with('-')).map(Into::into).collect()
}

/// fire takes each parameter of its function by name, by its initial, or by position.
fn fire(function: &StmtFunctionDef) -> Option<Interface> {
    let flags = function.parameters.iter_non_variadic_params().map(|parameter| {
        let name = parameter.name().as_str();
        let initial: String = name.chars().take(1).collect();
        let names = vec![format!("--{}", name.replace('_', "-")), format!("--{name}"), format!("-{initial}")];
        [Parameter { max_values: 1, ..Parameter::flag(names, 0) }, Parameter::flag(vec![format!("--no{name}")], 0)]
    });
    let rest = Parameter { names: vec!["values".into()], max_values: usize::MAX, ..Parameter::default() };
    (function.parameters.kwarg.is_none() && function.decorator_list.is_empty()).then(|| Interface {
        knowledge: Knowledge::Complete,
        style: Style::Strict,
        grammar: Grammar { has_loose_names: true, ..Grammar::default() },
        parameters: flags.flatten().chain([rest]).collect(),
        ..Interface::default()
    })
}
