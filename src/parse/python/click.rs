//! The command line that click derives from a module's decorators.

use ruff_python_ast::{Expr, ExprCall, Stmt, StmtFunctionDef};

use super::argparse::value_type;
use super::decorated::{self, Command, Settings, spellings};
use super::syntax::{
    Constants, callee, dotted, has_only_keywords, keyword, keyword_is_true, keyword_text, receiver, scalar, string,
};
use crate::parse::interface::{Interface, Parameter};
use crate::parse::one_of;

const PARAMETER_KEYWORDS: &str = "type default required nargs envvar metavar callback is_eager expose_value \
    shell_complete help show_default show_choices show_envvar hidden deprecated multiple is_flag flag_value count \
    prompt confirmation_prompt hide_input";
const SINGLE_TYPES: &str =
    "str int float bool Path File Choice IntRange FloatRange DateTime INT FLOAT STRING BOOL UUID";

/// A command of the module, with the function of the group that it belongs to.
struct Member<'a> {
    function: &'a str,
    group: Option<String>,
    interface: Interface,
}

/// `None` where its commands cannot be told.
pub fn read<'a>(body: &'a [Stmt], constants: &Constants<'a>) -> Option<Interface> {
    let mut members = Vec::new();
    for function in body.iter().filter_map(Stmt::as_function_def_stmt) {
        let Some((owner, call)) = decorated::decorator(function, "command group") else { continue };
        let mut command = Command::new(function, call, constants);
        for decorator in &function.decorator_list {
            command.is_known &= add(&mut command, &decorator.expression, constants).is_some();
        }
        let group = Some(owner).filter(|owner| owner != "click");
        members.push(Member {
            function: function.name.as_str(),
            group,
            interface: command.finish(function_is_group(function)),
        });
    }
    let names: Vec<_> = members.iter().map(|member| member.function).collect();
    let is_whole = decorated::count_commands(body, "command group") == members.len()
        && names.iter().enumerate().all(|(at, name)| !names[..at].contains(name))
        && decorated::are_only_decorated_and_called(body, &names);
    // A group is defined before its commands, so each is complete when its own turn comes.
    while members.len() > 1 {
        let member = members.pop()?;
        let group = members.iter_mut().find(|group| member.group.as_deref() == Some(group.function))?;
        group.interface.subcommands.insert(0, member.interface);
    }
    let root = members.pop().filter(|root| root.group.is_none())?;
    Some(decorated::program(root.interface, is_whole))
}

fn function_is_group(function: &StmtFunctionDef) -> bool {
    decorated::decorator(function, "group").is_some()
}

/// `None` for a decorator that is not understood.
fn add(command: &mut Command, decorator: &Expr, constants: &Constants) -> Option<()> {
    let Expr::Call(call) = decorator else {
        let name = dotted(decorator);
        return (one_of(&name, "click.pass_context click.pass_obj") || name.ends_with(".command")).then_some(());
    };
    let Settings { answers, .. } = &mut command.settings;
    let declared = || call.arguments.args.iter().map(string).collect::<Option<Vec<_>>>();
    match callee(call) {
        "command" | "group" => {}
        _ if receiver(call).is_none_or(|owner| dotted(owner) != "click") => return None,
        "help_option" => answers.extend(spellings(declared()?)),
        "version_option" => {
            let named = spellings(call.arguments.args.iter().skip(1).map(string).collect::<Option<Vec<_>>>()?);
            let names = if named.is_empty() { vec!["--version".into()] } else { named };
            answers.extend(names.clone());
            command.parameters.push(Parameter::flag(names, 0));
        }
        kind @ ("option" | "argument") if has_only_keywords(call, PARAMETER_KEYWORDS) => {
            let mut parameter = if kind == "option" {
                option(call, declared()?, constants)?
            } else {
                argument(call, declared()?, constants)?
            };
            if let Some(converter) = keyword(call, "type").map(|converter| constants.value(converter)) {
                let choice = converter.as_call_expr().filter(|call| callee(call) == "Choice");
                parameter.choices =
                    choice.and_then(|call| constants.members(call.arguments.args.first()?)).unwrap_or_default();
                parameter.ignores_case = choice.is_some_and(|call| call.arguments.len() > 1);
                parameter.value_type = value_type(Some(&type_name(converter)));
            }
            parameter.help = keyword_text(call, "help").unwrap_or_default().into();
            parameter.default = keyword(call, "default").and_then(scalar);
            command.add(parameter, Some(call));
        }
        _ => return None,
    }
    Some(())
}

fn type_name(converter: &Expr) -> String {
    let name = converter.as_call_expr().map_or_else(|| dotted(converter), |call| callee(call).into());
    name.rsplit('.').next().unwrap_or_default().into()
}

/// How many values it takes; `usize::MAX` for any number.
fn value_count(call: &ExprCall, constants: &Constants) -> Option<usize> {
    if let Some(count) = keyword(call, "nargs") {
        return if count.is_unary_op_expr() { Some(usize::MAX) } else { scalar(count)?.parse().ok() };
    }
    match keyword(call, "type").map(|converter| constants.value(converter)) {
        Some(Expr::Tuple(types)) => Some(types.len()),
        Some(Expr::Call(tuple)) if callee(tuple) == "Tuple" => {
            Some(tuple.arguments.args.first()?.as_list_expr()?.len())
        }
        Some(converter) => one_of(&type_name(converter), SINGLE_TYPES).then_some(1),
        // With no type, click takes the shape of the default.
        None => match keyword(call, "default").map(|default| constants.value(default)) {
            Some(Expr::Tuple(values)) => values.iter().all(Expr::is_literal_expr).then_some(1),
            Some(Expr::List(values)) => values.iter().all(Expr::is_literal_expr).then_some(1),
            _ => Some(1),
        },
    }
}

fn has_fallback(call: &ExprCall) -> bool {
    ["default", "envvar", "prompt"].iter().any(|key| keyword(call, key).is_some())
}

fn option(call: &ExprCall, declared: Vec<&str>, constants: &Constants) -> Option<Parameter> {
    let stated =
        |key| keyword(call, key).map(|value| value.as_boolean_literal_expr().map(|literal| literal.value).ok_or(()));
    let (is_flag, counts) = (stated("is_flag").transpose().ok()?, stated("count").transpose().ok()?);
    let is_pair = declared.iter().any(|name| name.contains('/'));
    if declared.iter().any(|name| name.starts_with(['/', '+'])) {
        return None;
    }
    let (min_values, max_values) = match is_flag {
        Some(false) => (0, 1),
        _ if is_flag.is_some() || counts == Some(true) || is_pair || keyword(call, "flag_value").is_some() => (0, 0),
        _ => value_count(call, constants).map(|count| (count, count))?,
    };
    let required = keyword_is_true(call, "required") && !has_fallback(call) && max_values > 0;
    Some(Parameter { names: spellings(declared), min_values, max_values, required, ..Parameter::default() })
        .filter(Parameter::is_flag)
}

fn argument(call: &ExprCall, declared: Vec<&str>, constants: &Constants) -> Option<Parameter> {
    let max_values = value_count(call, constants)?;
    let by_default = max_values != usize::MAX && keyword(call, "required").is_none();
    let required = (by_default || keyword_is_true(call, "required")) && !has_fallback(call);
    let min_values = if max_values == usize::MAX { usize::from(required) } else { max_values * usize::from(required) };
    Some(Parameter {
        names: vec![(*declared.first()?).into()],
        min_values,
        max_values,
        required,
        ..Parameter::default()
    })
}
