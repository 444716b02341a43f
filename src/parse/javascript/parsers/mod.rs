//! Command lines that a script declares to commander, yargs or Node's `parseArgs`.
//!
//! The library's objects are followed from their import. One that goes anywhere that is not followed, or a method that
//! is not known, makes the knowledge partial.

mod commander;
mod parse_args;
mod values;
mod yargs;

use std::collections::HashMap;

use oxc_ast::ast::{
    Argument, BindingPattern, CallExpression, Expression, ImportDeclaration, ImportDeclarationSpecifier, Program,
    Statement, VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use self::values::Value;
use crate::parse::interface::{Interface, Knowledge};
use crate::parse::script::Import;
use crate::parse::{one_of, pattern};

/// One of a library's objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Handle {
    Module,
    /// The function or class that makes a parser.
    Maker,
    Parser(usize),
    /// The class of commander's options, and one of them.
    OptionMaker,
    Option(usize),
}

/// A call of one of the library's objects, or of its method.
struct Call<'c> {
    on: Handle,
    /// "" where the object itself is called.
    method: &'c str,
    arguments: &'c [Value],
    /// Whether it stands in a function that the library calls to set up a subcommand.
    is_in_builder: bool,
}

/// What is not understood.
struct Unknown;

trait Library {
    /// The object that a module's export or an object's property stands for.
    fn member(&mut self, of: Handle, name: &str) -> Result<Option<Handle>, Unknown>;

    fn call(&mut self, call: Call) -> Result<Option<Handle>, Unknown>;

    /// Whether it hands the parser to the function that stands as this argument of the method.
    fn is_builder(&self, _method: &str, _argument: usize) -> bool {
        false
    }

    /// `None` where the script declared nothing.
    fn finish(&mut self) -> Option<Interface>;
}

pub fn read(program: &Program, source: &str, imports: &[Import]) -> Option<Interface> {
    let libraries: [(&str, Box<dyn Library>); 3] = [
        ("commander @commander-js/extra-typings", Box::<commander::Commander>::default()),
        ("yargs yargs/yargs", Box::<yargs::Yargs>::default()),
        ("util node:util", Box::<parse_args::ParseArgs>::default()),
    ];
    let imported =
        libraries.into_iter().filter(|(names, _)| imports.iter().any(|import| one_of(&import.module, names)));
    let mut found = imported.filter_map(|(modules, library)| {
        let (handles, constants) = (HashMap::new(), HashMap::new());
        let mut reader =
            Reader { source, modules, library, handles, constants, is_in_builder: false, is_partial: false };
        reader.visit_program(program);
        Some((reader.library.finish()?, reader.is_partial))
    });
    let (mut interface, is_partial) = found.next()?;
    let by_hand = pattern!(r"process\.argv(\.(includes|indexOf|splice|push|find|some|shift)|\[[2-9]\]| = )");
    if is_partial || found.next().is_some() || by_hand.is_match(source) {
        interface.knowledge = Knowledge::Partial;
    }
    Some(interface)
}

struct Reader<'s> {
    source: &'s str,
    modules: &'s str,
    library: Box<dyn Library>,
    handles: HashMap<String, Handle>,
    constants: HashMap<String, Value>,
    is_in_builder: bool,
    is_partial: bool,
}

impl Reader<'_> {
    fn known(&mut self, outcome: Result<Option<Handle>, Unknown>) -> Option<Handle> {
        self.is_partial |= outcome.is_err();
        outcome.ok().flatten()
    }

    fn member(&mut self, of: Handle, name: &str) -> Option<Handle> {
        let outcome = self.library.member(of, name);
        self.known(outcome)
    }

    /// Visits an expression, and returns the library's object that it stands for, if any.
    fn evaluate(&mut self, expression: &Expression) -> Option<Handle> {
        match expression.get_inner_expression() {
            Expression::Identifier(name) => self.handles.get(name.name.as_str()).copied(),
            Expression::AwaitExpression(awaited) => self.evaluate(&awaited.argument),
            Expression::StaticMemberExpression(member) => {
                let owner = self.evaluate(&member.object)?;
                self.member(owner, member.property.name.as_str())
            }
            Expression::NewExpression(new) => self.call(&new.callee, &new.arguments),
            Expression::CallExpression(call) if self.is_required(call) => Some(Handle::Module),
            Expression::CallExpression(call) => self.call(&call.callee, &call.arguments),
            other => {
                walk::walk_expression(self, other);
                None
            }
        }
    }

    fn is_required(&self, call: &CallExpression) -> bool {
        call.common_js_require().is_some_and(|module| one_of(module.value.as_str(), self.modules))
    }

    fn call(&mut self, callee: &Expression, arguments: &[Argument]) -> Option<Handle> {
        let (on, method) = match callee.get_inner_expression() {
            Expression::StaticMemberExpression(member) => {
                (self.evaluate(&member.object), member.property.name.as_str())
            }
            other => (self.evaluate(other), ""),
        };
        let Some(on) = on else {
            arguments.iter().for_each(|argument| self.visit_argument(argument));
            return None;
        };
        let mut values = Vec::new();
        for (at, argument) in arguments.iter().enumerate() {
            values.push(match argument.as_expression() {
                Some(builder) if self.library.is_builder(method, at) && builder.is_function() => {
                    self.build(builder, on)
                }
                Some(given) => self.evaluate(given).map_or_else(|| self.value(given), Value::Object),
                None => Value::Unknown,
            });
        }
        let outcome = self.library.call(Call { on, method, arguments: &values, is_in_builder: self.is_in_builder });
        // A chain goes on after a method that is not known.
        let goes_on = outcome.is_err().then_some(on);
        self.known(outcome).or(goes_on)
    }

    /// Visits a function that gets the parser as its first parameter.
    fn build(&mut self, builder: &Expression, parser: Handle) -> Value {
        let (parameters, body) = match builder {
            Expression::ArrowFunctionExpression(function) => (&function.params, None),
            Expression::FunctionExpression(function) => (&function.params, function.body.as_deref()),
            _ => return Value::Unknown,
        };
        let name = parameters.items.first().map(|first| first.pattern.get_identifier_name());
        self.is_partial |= matches!(name, Some(None));
        let outer = (self.handles.clone(), std::mem::replace(&mut self.is_in_builder, true));
        self.handles.extend(name.flatten().map(|name| (name.to_string(), parser)));
        match (body, builder) {
            (Some(body), _) => self.visit_function_body(body),
            (_, Expression::ArrowFunctionExpression(function)) => match function.get_expression() {
                Some(result) => _ = self.evaluate(result),
                None => walk::walk_expression(self, builder),
            },
            _ => {}
        }
        (self.handles, self.is_in_builder) = outer;
        Value::Function
    }

    fn value(&self, expression: &Expression) -> Value {
        let constant = |name: &str| {
            let name_used = regex::escape(name);
            let changes = format!(
                r"\b{name_used}(\.(push|unshift|splice|shift)\(|(\.\w+|\[[^\]]*\])+ *=[^=])|assign\({name_used}\b"
            );
            let is_changed = || regex::Regex::new(&changes).is_ok_and(|changes| changes.is_match(self.source));
            self.constants.get(name).map(|value| if is_changed() { Value::Unknown } else { value.clone() })
        };
        Value::of(expression, self.source, &constant)
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        let is_library = one_of(import.source.value.as_str(), self.modules) && !import.import_kind.is_type();
        for specifier in import.specifiers.iter().flatten().filter(|_| is_library) {
            let handle = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) if named.import_kind.is_type() => None,
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    self.member(Handle::Module, &named.imported.name())
                }
                _ => Some(Handle::Module),
            };
            self.handles.extend(handle.map(|handle| (specifier.local().name.to_string(), handle)));
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::ExpressionStatement(alone) => _ = self.evaluate(&alone.expression),
            Statement::ReturnStatement(result) if self.is_in_builder => {
                result.argument.iter().for_each(|result| _ = self.evaluate(result))
            }
            _ => {
                // Another module may add to what this one exports.
                let text = statement.span().source_text(self.source);
                let before = self.handles.len();
                walk::walk_statement(self, statement);
                self.is_partial |= pattern!("^export (const|let) ").is_match(text) && self.handles.len() > before;
            }
        }
    }

    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        let Some(init) = &variable.init else { return };
        match (&variable.id, self.evaluate(init)) {
            (BindingPattern::BindingIdentifier(name), Some(handle)) => {
                _ = self.handles.insert(name.name.to_string(), handle)
            }
            (BindingPattern::BindingIdentifier(name), None) => {
                let is_first = !self.constants.contains_key(name.name.as_str());
                let value = Value::of(init, self.source, &|_| Some(Value::Unknown));
                self.constants.insert(name.name.to_string(), if is_first { value } else { Value::Unknown });
            }
            (BindingPattern::ObjectPattern(names), Some(owner)) => {
                for property in &names.properties {
                    let handle = property.key.static_name().and_then(|key| self.member(owner, &key));
                    let name = property.value.get_identifier_name();
                    self.handles.extend(name.map(|name| name.to_string()).zip(handle));
                }
            }
            (_, handle) => self.is_partial |= handle.is_some(),
        }
    }

    /// Any place that has no visitor of its own is one to which an object is not followed.
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.is_partial |= self.evaluate(expression).is_some();
    }
}
