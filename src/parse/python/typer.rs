//! The command line that typer derives from the signatures of a module's functions.

use ruff_python_ast::{Expr, ExprCall, ParameterWithDefault, Stmt, StmtClassDef, StmtFunctionDef};

use super::argparse::value_type;
use super::decorated::{self, Command, Settings, spellings};
use super::syntax::{Constants, callee, dotted, has_only_keywords, keyword, keyword_text, scalar, string};
use crate::parse::interface::{Interface, Parameter};
use crate::parse::one_of;

const PARAMETER_KEYWORDS: &str = "default default_factory help metavar envvar callback is_eager expose_value prompt \
    confirmation_prompt hide_input hidden show_default show_choices show_envvar rich_help_panel autocompletion \
    shell_complete case_sensitive count min max clamp formats mode encoding errors lazy atomic exists file_okay \
    dir_okay writable readable resolve_path allow_dash path_type";
const SINGLE_TYPES: &str =
    "str int float bool Path datetime UUID FileText FileTextWrite FileBinaryRead FileBinaryWrite";

struct Module<'m, 'a> {
    body: &'a [Stmt],
    constants: &'m Constants<'a>,
}

/// What an annotation says of a parameter's values.
#[derive(Default)]
struct Type<'a> {
    name: String,
    is_list: bool,
    /// The length of a tuple.
    length: Option<usize>,
    choices: Vec<String>,
    /// Its `Option(...)` or `Argument(...)`.
    marker: Option<&'a ExprCall>,
}

/// The program of `typer.run(function)`.
pub fn read_function<'a>(function: &'a StmtFunctionDef, body: &'a [Stmt], constants: &Constants<'a>) -> Interface {
    let mut command = Module { body, constants }.command(function, None);
    command.is_known &= function.decorator_list.is_empty();
    decorated::program(command.finish(false), decorated::are_only_decorated_and_called(body, &[]))
}

/// The program of `app = Typer(...)`. `None` where its commands cannot be told.
pub fn read_app<'a>(app: &ExprCall, body: &'a [Stmt], constants: &Constants<'a>) -> Option<Interface> {
    let module = Module { body, constants };
    let (mut commands, mut callbacks, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for function in body.iter().filter_map(Stmt::as_function_def_stmt) {
        let Some((owner, call)) = decorated::decorator(function, "command callback") else { continue };
        let mut command = module.command(function, call);
        command.is_known &= function.decorator_list.len() == 1;
        let is_callback = decorated::decorator(function, "callback").is_some();
        if is_callback { &mut callbacks } else { &mut commands }.push(command);
        owners.push(owner);
    }
    let is_whole = decorated::count_commands(body, "command callback") == owners.len()
        && owners.iter().all(|owner| *owner == owners[0])
        && decorated::are_only_decorated_and_called(body, &[owners.first()?]);
    // One command alone is the program.
    let is_group = commands.len() != 1 || !callbacks.is_empty();
    let mut root = if is_group { callbacks.pop().unwrap_or_default() } else { commands.pop()? };
    root.is_known &= root.settings.read(app, constants).is_some() && callbacks.is_empty();
    let Settings { answers, .. } = &mut root.settings;
    if keyword(app, "add_completion").and_then(Expr::as_boolean_literal_expr).is_none_or(|adds| adds.value) {
        answers.extend(["--install-completion".into(), "--show-completion".into()]);
    }
    let subcommands = commands.into_iter().map(|command| command.finish(false)).collect();
    Some(decorated::program(Interface { subcommands, ..root.finish(is_group) }, is_whole))
}

fn last_name(expression: &Expr) -> String {
    dotted(expression).rsplit('.').next().unwrap_or_default().into()
}

impl<'a> Module<'_, 'a> {
    fn command(&self, function: &'a StmtFunctionDef, call: Option<&ExprCall>) -> Command {
        let mut command = Command::new(function, call, self.constants);
        command.is_known &= function.parameters.vararg.is_none() && function.parameters.kwarg.is_none();
        for declared in function.parameters.iter_non_variadic_params() {
            if declared.annotation().is_some_and(|annotation| last_name(annotation).ends_with("Context")) {
                continue;
            }
            match self.parameter(declared) {
                Some((parameter, marker)) => command.add(parameter, marker),
                None => command.is_known = false,
            }
        }
        command
    }

    fn class(&self, name: &str) -> Option<&'a StmtClassDef> {
        self.body.iter().filter_map(Stmt::as_class_def_stmt).find(|class| class.name.as_str() == name)
    }

    fn marker(&self, expression: &'a Expr) -> Option<&'a ExprCall> {
        self.constants.value(expression).as_call_expr().filter(|call| one_of(callee(call), "Option Argument"))
    }

    /// Whether a default surely is no `Option(...)` that was made elsewhere.
    fn is_plain(&self, default: &'a Expr) -> bool {
        match self.constants.value(default) {
            Expr::Attribute(member) => self.class(&dotted(&member.value)).is_some(),
            Expr::Call(call) => one_of(callee(call), "Path cwd home str int float getenv get"),
            other => !other.is_name_expr() && !other.is_subscript_expr(),
        }
    }

    fn parameter(&self, declared: &'a ParameterWithDefault) -> Option<(Parameter, Option<&'a ExprCall>)> {
        let mut kind = Type::default();
        match declared.annotation() {
            Some(annotation) => self.read_type(annotation, &mut kind, 0)?,
            None => kind.name = "str".into(),
        }
        let in_default = declared.default().and_then(|default| self.marker(default));
        let default = match in_default {
            Some(call) => call.arguments.args.first().or(keyword(call, "default")),
            None if declared.default().is_some_and(|default| kind.marker.is_none() && !self.is_plain(default)) => {
                return None;
            }
            None => declared.default(),
        };
        let marker = in_default.or(kind.marker);
        // Releases differ on whether a default of `False` makes a switch.
        if marker.is_some_and(|call| !has_only_keywords(call, PARAMETER_KEYWORDS))
            || declared.annotation().is_none() && default.is_some_and(Expr::is_boolean_literal_expr)
        {
            return None;
        }
        let has = |key: &str| marker.is_some_and(|call| keyword(call, key).is_some());
        let is_supplied = has("envvar") || has("prompt") || has("default_factory");
        let required = default.is_none_or(Expr::is_ellipsis_literal_expr) && !is_supplied;
        let (name, count) = (declared.name().replace('_', "-"), kind.length.unwrap_or(1));
        let shape = if marker.map_or(declared.default().is_some(), |call| callee(call) == "Option") {
            let written = marker.iter().flat_map(|call| &call.arguments.args).skip(in_default.iter().len());
            let mut names = spellings(written.map(string).collect::<Option<Vec<_>>>()?);
            let is_switch = kind.name == "bool" && kind.length.is_none();
            if names.is_empty() {
                // Releases differ on whether they keep capitals.
                let mut spelt = vec![name.to_lowercase(), name];
                spelt.dedup();
                names.extend(spelt.iter().map(|name| format!("--{name}")));
                names.extend(spelt.iter().filter(|_| is_switch).map(|name| format!("--no-{name}")));
            }
            Parameter::flag(names, if is_switch || has("count") { 0 } else { count })
        } else {
            let max_values = if kind.is_list { usize::MAX } else { count };
            Parameter {
                names: vec![name],
                min_values: count * usize::from(required),
                max_values,
                ..Parameter::default()
            }
        };
        let is_single = kind.length.is_none();
        let parameter = Parameter {
            required,
            value_type: value_type(Some(kind.name.as_str()).filter(|_| is_single)),
            choices: if is_single { kind.choices } else { Vec::new() },
            ignores_case: has("case_sensitive"),
            help: marker.and_then(|call| keyword_text(call, "help")).unwrap_or_default().into(),
            ..shape
        };
        Some((parameter, marker))
    }

    /// `None` for a type that is not understood. `depth` ends a ring of aliases.
    fn read_type(&self, annotation: &'a Expr, kind: &mut Type<'a>, depth: usize) -> Option<()> {
        let inner = |part, kind: &mut Type<'a>| (depth < 8).then(|| self.read_type(part, kind, depth + 1))?;
        match self.constants.value(annotation) {
            Expr::NoneLiteral(_) => {}
            Expr::BinOp(union) => [&*union.left, &*union.right].into_iter().try_for_each(|part| inner(part, kind))?,
            Expr::Subscript(generic) => {
                let parts =
                    generic.slice.as_tuple_expr().map_or(std::slice::from_ref(&*generic.slice), |all| &all.elts);
                match last_name(&generic.value).as_str() {
                    "Annotated" => {
                        kind.marker = Some(self.marker(parts.last()?)?);
                        inner(parts.first()?, kind)?;
                    }
                    "Optional" | "Union" => parts.iter().try_for_each(|part| inner(part, kind))?,
                    "List" | "list" => (kind.is_list, ()) = (true, inner(parts.first()?, kind)?),
                    "Tuple" | "tuple" if !parts.iter().any(Expr::is_ellipsis_literal_expr) => {
                        kind.length = Some(parts.len())
                    }
                    "Literal" => kind.choices = parts.iter().map(scalar).collect::<Option<_>>()?,
                    _ => return None,
                }
            }
            other if one_of(&last_name(other), SINGLE_TYPES) => kind.name = last_name(other),
            other => kind.choices = enum_values(self.class(&dotted(other))?)?,
        }
        Some(())
    }
}

/// Empty where they are computed; `None` for a class that is no enumeration.
fn enum_values(class: &StmtClassDef) -> Option<Vec<String>> {
    class.bases().iter().find(|base| one_of(&last_name(base), "Enum StrEnum"))?;
    let values = class
        .body
        .iter()
        .filter(|statement| !statement.is_expr_stmt())
        .map(|statement| string(&statement.as_assign_stmt()?.value).map(str::to_owned));
    Some(values.collect::<Option<_>>().unwrap_or_default())
}
