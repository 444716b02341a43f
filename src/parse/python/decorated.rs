//! Command lines that click, typer and fire derive from functions.

use ruff_python_ast::{Expr, ExprCall, ParameterWithDefault, Stmt, StmtFunctionDef};

use super::argparse::value_type;
use super::syntax::{
    Constants, callee, dotted, each_expression, keyword, keyword_is_true, keyword_text, receiver, scalar, spreads,
    string,
};
use crate::parse::interface::{Interface, Knowledge, Parameter, Style};

pub fn read(body: &[Stmt], constants: &Constants) -> Option<Interface> {
    let functions: Vec<_> = body.iter().filter_map(Stmt::as_function_def_stmt).collect();
    let (mut fired, mut run, mut is_typer, mut is_click, mut assembled) = (None, None, false, false, false);
    each_expression(body, |expression| {
        let Expr::Call(call) = expression else { return };
        let from = |module: &str| receiver(call).is_some_and(|owner| dotted(owner) == module);
        match callee(call) {
            "Fire" => fired = Some(call),
            "Typer" => is_typer = true,
            "run" if from("typer") => run = Some(call),
            "command" | "group" if from("click") => is_click = true,
            "add_typer" | "add_command" => assembled = true,
            _ => {}
        }
        assembled |= keyword(call, "context_settings").is_some() || keyword(call, "cls").is_some() && is_click;
    });
    let target =
        |call: &ExprCall| functions.iter().find(|f| call.arguments.args.first().is_some_and(|a| dotted(a) == *f.name));
    let interface = match (fired, run) {
        (Some(call), _) => target(call).and_then(|function| fire(function)),
        (_, Some(call)) => target(call).map(|function| command(Vec::new(), typer_parameters(function))),
        _ if is_typer => assemble(&functions, "callback", |function| Some(typer_parameters(function))),
        _ if is_click => assemble(&functions, "group", |function| click_parameters(function, constants)),
        _ => return None,
    };
    Some(interface.filter(|_| !assembled).unwrap_or(Interface { style: Style::Strict, ..Interface::default() }))
}

fn command(names: Vec<String>, parameters: Vec<Parameter>) -> Interface {
    Interface { knowledge: Knowledge::Complete, style: Style::Strict, names, parameters, subcommands: Vec::new() }
}

fn decorator<'a>(function: &'a StmtFunctionDef, name: &str) -> Option<&'a ExprCall> {
    function.decorator_list.iter().filter_map(|d| d.expression.as_call_expr()).find(|call| callee(call) == name)
}

/// One command alone is the program; with more, or with a function marked `root`, each is a subcommand.
fn assemble(
    functions: &[&StmtFunctionDef],
    root: &str,
    parameters: impl Fn(&StmtFunctionDef) -> Option<Vec<Parameter>>,
) -> Option<Interface> {
    let mut commands = Vec::new();
    for function in functions {
        let Some(call) = decorator(function, "command") else { continue };
        let given = call.arguments.args.first().and_then(string).or_else(|| keyword_text(call, "name"));
        let derived = function.name.to_lowercase().replace('_', "-");
        // Releases of click differ on whether they keep these endings.
        let short = derived.trim_end_matches("-command").trim_end_matches("-cmd").to_owned();
        commands.push(command(given.map_or(vec![derived, short], |name| vec![name.into()]), parameters(function)?));
    }
    match functions.iter().filter(|function| decorator(function, root).is_some()).collect::<Vec<_>>()[..] {
        [] if commands.len() <= 1 => commands.pop(),
        [] => Some(Interface { subcommands: commands, ..command(Vec::new(), Vec::new()) }),
        [top] => Some(Interface { subcommands: commands, ..command(Vec::new(), parameters(top)?) }),
        _ => None,
    }
}

fn spellings<'a>(declarations: impl Iterator<Item = &'a str>) -> Vec<String> {
    declarations
        .flat_map(|text| text.split('/'))
        .map(str::trim)
        .filter(|n| n.starts_with('-'))
        .map(Into::into)
        .collect()
}

fn click_parameters(function: &StmtFunctionDef, constants: &Constants) -> Option<Vec<Parameter>> {
    let mut parameters = Vec::new();
    for decorator in &function.decorator_list {
        let call = match &decorator.expression {
            Expr::Call(call) if !spreads(call) => call,
            other if dotted(other).contains("pass_") => continue,
            _ => return None,
        };
        let declared: Vec<_> = call.arguments.args.iter().filter_map(string).collect();
        let count = keyword(call, "nargs").map(|count| scalar(count).and_then(|count| count.parse().ok()));
        let has_fallback = ["default", "envvar", "prompt"].iter().any(|key| keyword(call, key).is_some());
        let mut parameter = match callee(call) {
            "command" | "group" | "help_option" => continue,
            "version_option" => Parameter::flag(vec!["--version".into()], 0),
            "option" => {
                let switch = ["is_flag", "count", "flag_value"].iter().any(|key| keyword(call, key).is_some())
                    || declared.iter().any(|name| name.contains('/'));
                let flag = Parameter::flag(
                    spellings(declared.into_iter()),
                    if switch { 0 } else { count.unwrap_or(Some(1))? },
                );
                Parameter { required: keyword_is_true(call, "required") && !has_fallback, ..flag }
            }
            "argument" => {
                let required = !has_fallback && count != Some(None) && keyword(call, "required").is_none();
                let max_values = count.map_or(1, |count| count.unwrap_or(usize::MAX));
                let names = vec![(*declared.first()?).to_owned()];
                Parameter { names, min_values: usize::from(required), max_values, required, ..Parameter::default() }
            }
            _ => return None,
        };
        let converter = keyword(call, "type");
        parameter.choices = converter.and_then(|choice| constants.members(choice)).unwrap_or_default();
        parameter.value_type = value_type(converter.map(dotted).as_deref());
        parameter.help = keyword_text(call, "help").unwrap_or_default().into();
        parameter.default = keyword(call, "default").and_then(scalar);
        parameters.push(parameter);
    }
    Some(parameters)
}

fn typer_parameters(function: &StmtFunctionDef) -> Vec<Parameter> {
    function.parameters.iter_non_variadic_params().filter_map(typer_parameter).collect()
}

fn typer_parameter(parameter: &ParameterWithDefault) -> Option<Parameter> {
    let annotation = parameter.annotation();
    let annotated = annotation.and_then(Expr::as_subscript_expr).filter(|a| dotted(&a.value).ends_with("Annotated"));
    let parts = annotated.and_then(|a| a.slice.as_tuple_expr()).map_or(&[][..], |tuple| &tuple.elts);
    let mut types = Vec::new();
    type_names(parts.first().or(annotation), &mut types);
    let is = |name: &str| types.iter().any(|found| found.eq_ignore_ascii_case(name));
    if types.iter().any(|name| name.ends_with("Context")) {
        return None;
    }
    let marker = parts.iter().chain(parameter.default()).filter_map(Expr::as_call_expr);
    let marker = marker.into_iter().find(|call| matches!(callee(call), "Option" | "Argument"));
    let default = match (marker, parameter.default()) {
        (Some(call), Some(Expr::Call(_))) if parts.is_empty() => {
            call.arguments.args.first().or(keyword(call, "default"))
        }
        (_, default) => default,
    };
    let supplied =
        marker.is_some_and(|call| ["envvar", "prompt", "default_factory"].iter().any(|k| keyword(call, k).is_some()));
    let required = default.is_none_or(Expr::is_ellipsis_literal_expr) && !supplied;
    let name = parameter.name().replace('_', "-");
    let mut found = if marker.map_or(parameter.default().is_some(), |call| callee(call) == "Option") {
        let mut names = spellings(marker.iter().flat_map(|call| &call.arguments.args).filter_map(string));
        if names.is_empty() {
            names.push(format!("--{name}"));
            names.extend(is("bool").then(|| format!("--no-{name}")));
        }
        // An alias for an annotation may hide a switch, so a value is allowed and not demanded.
        Parameter {
            max_values: if is("tuple") { usize::MAX } else { usize::from(!is("bool")) },
            ..Parameter::flag(names, 0)
        }
    } else {
        let max_values = if is("list") || is("tuple") { usize::MAX } else { 1 };
        Parameter { names: vec![name], min_values: usize::from(required), max_values, ..Parameter::default() }
    };
    found.required = required;
    found.value_type = value_type(types.iter().map(String::as_str).find(|name| matches!(*name, "int" | "float")));
    found.help = marker.and_then(|call| keyword_text(call, "help")).unwrap_or_default().into();
    Some(found)
}

fn type_names(annotation: Option<&Expr>, names: &mut Vec<String>) {
    match annotation {
        Some(Expr::Subscript(generic)) => {
            [&generic.value, &generic.slice].into_iter().for_each(|e| type_names(Some(e), names))
        }
        Some(Expr::BinOp(union)) => [&union.left, &union.right].into_iter().for_each(|e| type_names(Some(e), names)),
        Some(other) => names.push(dotted(other)),
        None => {}
    }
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
    function.parameters.kwarg.is_none().then(|| command(Vec::new(), flags.flatten().chain([rest]).collect()))
}
