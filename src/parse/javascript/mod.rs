//! Facts about JavaScript and TypeScript source.

mod actions;

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    Argument, BindingPattern, CallExpression, ComputedMemberExpression, Expression, Function, ImportDeclaration,
    ImportExpression, LogicalExpression, ObjectExpression, ObjectPropertyKind, Statement, StaticMemberExpression,
    StringLiteral, TryStatement, VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};
use oxc_syntax::scope::ScopeFlags;

use crate::parse::interface::{Interface, Knowledge, Parameter, Style, looks_like_flag};
use crate::parse::script::{AbsolutePath, Facts, Import, Language, Need, Problem, VariableUse, is_absolute_path};
use crate::parse::text::Lines;
use crate::parse::{one_of, pattern};

pub fn analyse(language: Language, file: &str, source: &str) -> Facts {
    let (allocator, lines) = (Allocator::default(), Lines::of(source));
    let kind = match language {
        Language::TypeScript => SourceType::ts(),
        _ if file.ends_with(".mjs") => SourceType::mjs(),
        _ => SourceType::unambiguous().with_jsx(true),
    };
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, source, kind).with_options(options).parse();
    if let Some(error) = parsed.diagnostics.into_vec().first() {
        let line = lines.at(error.labels.first().map_or(0, |label| label.offset() as usize));
        let problem = Problem { subject: String::new(), message: error.message.to_string(), line };
        return Facts { syntax_error: Some(problem), acts: true, ..Facts::default() };
    }
    let mut reader = Reader {
        source,
        lines: &lines,
        facts: Facts::default(),
        need: Need::AtLoad,
        has_fallback: false,
        declared: Vec::new(),
        literal_flags: Vec::new(),
        partial: false,
    };
    reader.visit_program(&parsed.program);
    let interface = reader.interface();
    let acts = parsed.program.body.iter().any(acts);
    let is_program = acts && (source.starts_with("#!") || !interface.takes_no_arguments());
    Facts {
        actions: actions::collect(&parsed.program, source, &lines),
        interface,
        acts,
        is_program,
        reads_stdin: source.contains("process.stdin"),
        ..reader.facts
    }
}

fn acts(statement: &Statement) -> bool {
    match statement {
        Statement::ExpressionStatement(s) => !matches!(s.expression, Expression::AssignmentExpression(_)),
        _ => !statement.is_declaration() && !statement.is_module_declaration(),
    }
}

struct Reader<'s> {
    source: &'s str,
    lines: &'s Lines,
    facts: Facts,
    need: Need,
    has_fallback: bool,
    /// Options declared to commander, yargs or `parseArgs`.
    declared: Vec<Parameter>,
    literal_flags: Vec<String>,
    partial: bool,
}

fn text<'a>(argument: Option<&'a Argument>) -> Option<&'a str> {
    match argument? {
        Argument::StringLiteral(literal) => Some(literal.value.as_str()),
        _ => None,
    }
}

fn object<'a, 'b>(expression: Option<&'b Expression<'a>>) -> Option<&'b ObjectExpression<'a>> {
    match expression?.get_inner_expression() {
        Expression::ObjectExpression(object) => Some(object),
        _ => None,
    }
}

/// The named properties; `None` where the object has others.
fn properties<'a, 'b>(object: &'b ObjectExpression<'a>) -> Option<Vec<(String, &'b Expression<'a>)>> {
    let named = object.properties.iter().map(|property| match property {
        ObjectPropertyKind::ObjectProperty(property) => {
            Some((property.key.static_name()?.into_owned(), &property.value))
        }
        ObjectPropertyKind::SpreadProperty(_) => None,
    });
    named.collect()
}

fn strings(expression: &Expression) -> Vec<String> {
    match expression.get_inner_expression() {
        Expression::StringLiteral(literal) => vec![literal.value.to_string()],
        Expression::ArrayExpression(list) => {
            list.elements.iter().filter_map(|e| e.as_expression()).flat_map(strings).collect()
        }
        _ => Vec::new(),
    }
}

fn dashed(name: &str) -> String {
    format!("{}{name}", if name.chars().count() == 1 { "-" } else { "--" })
}

impl Reader<'_> {
    fn line(&self, span: Span) -> u32 {
        self.lines.at(span.start as usize)
    }

    fn import(&mut self, module: &str, need: Need, span: Span) {
        let import =
            Import { module: module.into(), members: Vec::new(), need: need.max(self.need), line: self.line(span) };
        self.facts.imports.push(import);
    }

    fn is_environment(&self, expression: &Expression) -> bool {
        one_of(expression.span().source_text(self.source), "process.env Bun.env")
    }

    fn variable(&mut self, name: &str, has_default: bool, span: Span) {
        self.facts.variables.push(VariableUse {
            name: name.into(),
            has_default,
            required: false,
            line: self.line(span),
        });
    }

    fn with_need(&mut self, need: Need, visit: impl FnOnce(&mut Self)) {
        let outer = self.need;
        self.need = outer.max(need);
        visit(self);
        self.need = outer;
    }

    fn imports(&self, packages: &str) -> bool {
        self.facts.imports.iter().any(|import| one_of(import.module.split('/').next().unwrap_or_default(), packages))
    }

    /// `{ type: "string", short: "o", alias: [...], choices: [...] }`, as yargs and `parseArgs` write an option.
    fn described_option(&mut self, name: &str, description: Option<&Expression>) {
        let mut option = Parameter { max_values: 1, ..Parameter::flag(vec![dashed(name)], 0) };
        let camel = pattern!("[A-Z]").replace_all(name, "-$0").to_lowercase();
        option.names.extend((camel != name).then(|| dashed(&camel)));
        for (key, value) in object(description).and_then(properties).unwrap_or_default() {
            match (key.as_str(), strings(value)) {
                ("short" | "alias", names) => option.names.extend(names.iter().map(|name| dashed(name))),
                ("choices", choices) => option.choices = choices,
                ("type", kind) if kind == ["boolean"] => {
                    option.max_values = 0;
                    self.declared.push(Parameter::flag(vec![format!("--no-{name}")], 0));
                }
                ("type", kind) if kind == ["array"] => option.max_values = usize::MAX,
                _ => {}
            }
        }
        self.declared.push(option);
    }

    fn described_options(&mut self, options: Option<&Expression>) {
        match object(options).and_then(properties) {
            Some(options) => options.into_iter().for_each(|(name, value)| self.described_option(&name, Some(value))),
            None => self.partial = true,
        }
    }

    /// `-o, --output <file>`, as commander writes an option.
    fn spelt_option(&mut self, spelling: &str, required: bool) {
        let names = spelling.split([' ', ',', '|']).filter(|name| name.starts_with('-')).map(Into::into).collect();
        let mut option = Parameter::flag(names, usize::from(spelling.contains('<')));
        option.max_values =
            if spelling.contains("...") { usize::MAX } else { usize::from(spelling.contains(['<', '['])) };
        self.declared.push(Parameter { required, ..option });
    }

    fn declaration(&mut self, method: &str, call: &CallExpression) {
        let argument = |at: usize| call.arguments.get(at).and_then(Argument::as_expression);
        match (method, text(call.arguments.first())) {
            ("parseArgs", _) if object(argument(0)).is_some() => {
                let settings = object(argument(0)).and_then(properties).unwrap_or_default();
                let setting = |name: &str| settings.iter().find(|(key, _)| key == name).map(|(_, value)| *value);
                self.partial |= matches!(setting("strict"), Some(Expression::BooleanLiteral(strict)) if !strict.value);
                self.described_options(setting("options"));
            }
            _ if !self.imports("commander yargs") => {}
            ("option" | "requiredOption", Some(spelling)) if spelling.starts_with('-') => {
                self.spelt_option(spelling, method == "requiredOption" && !self.source.contains(".command("));
            }
            ("option", Some(name)) => self.described_option(name, argument(1)),
            ("option" | "options", None) => self.described_options(argument(0)),
            ("version", _) => self.spelt_option("-V, --version", false),
            ("alias" | "boolean" | "string" | "number" | "array" | "describe" | "default", _) => {
                let names = call.arguments.iter().take(2).filter_map(Argument::as_expression).flat_map(strings);
                names.for_each(|name| self.described_option(&name, None));
            }
            ("addOption" | "addCommand" | "commandDir" | "allowUnknownOption" | "passThroughOptions", _) => {
                self.partial = true
            }
            _ => {}
        }
    }

    fn interface(&mut self) -> Interface {
        let uses_siblings = self.facts.imports.iter().any(|import| import.module.starts_with('.'));
        if !self.declared.is_empty() {
            // Subcommands and positional arguments are left unchecked: the options of all are allowed anywhere.
            let rest = Parameter { names: vec!["arguments".into()], max_values: usize::MAX, ..Parameter::default() };
            let parameters = std::mem::take(&mut self.declared).into_iter().chain([rest]).collect();
            let knowledge = if self.partial { Knowledge::Partial } else { Knowledge::Complete };
            return Interface { knowledge, style: Style::Strict, parameters, ..Interface::default() };
        }
        if self.imports("commander yargs minimist meow cac sade arg mri citty")
            || self.source.contains("parseArgs") && self.imports("util node:util")
        {
            return Interface::default();
        }
        if !self.source.contains("argv") && !self.source.contains("Deno.args") {
            return if uses_siblings { Interface::default() } else { Interface::reads_nothing() };
        }
        let generic = pattern!(r"(?:slice|substring)\(2|/\^-|--\$\{|['\x22]--['\x22] *\+").find_iter(self.source);
        let generic = generic.into_iter().any(|found| !self.source[..found.start()].ends_with("argv."));
        let open = generic || uses_siblings || self.imports("child_process node:child_process");
        Interface::by_hand(
            std::mem::take(&mut self.literal_flags),
            if open { Knowledge::Partial } else { Knowledge::Complete },
        )
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        if !import.import_kind.is_type() {
            self.import(import.source.value.as_str(), Need::AtLoad, import.span);
        }
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        strings(&import.source).iter().for_each(|module| self.import(module, Need::Later, import.span));
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.with_need(Need::Later, |this| walk::walk_function(this, function, flags));
    }

    fn visit_try_statement(&mut self, attempt: &TryStatement<'a>) {
        self.with_need(Need::Optional, |this| walk::walk_try_statement(this, attempt));
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        walk::walk_call_expression(self, call);
        match (call.callee_name(), text(call.arguments.first())) {
            (Some("require"), Some(module)) => self.import(module, Need::AtLoad, call.span),
            (Some(method), _) => self.declaration(method, call),
            _ => {}
        }
    }

    fn visit_logical_expression(&mut self, either: &LogicalExpression<'a>) {
        let outer = std::mem::replace(&mut self.has_fallback, !either.operator.is_and());
        walk::walk_logical_expression(self, either);
        self.has_fallback = outer;
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        if self.is_environment(&member.object) {
            self.variable(member.property.name.as_str(), self.has_fallback, member.span);
        }
        walk::walk_static_member_expression(self, member);
    }

    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        if let (BindingPattern::ObjectPattern(names), Some(value)) = (&variable.id, &variable.init)
            && self.is_environment(value)
        {
            for property in &names.properties {
                let has_default = matches!(property.value, BindingPattern::AssignmentPattern(_));
                property.key.static_name().inspect(|name| self.variable(name, has_default, property.span));
            }
        }
        walk::walk_variable_declarator(self, variable);
    }

    fn visit_computed_member_expression(&mut self, member: &ComputedMemberExpression<'a>) {
        if self.is_environment(&member.object) {
            strings(&member.expression).iter().for_each(|name| self.variable(name, self.has_fallback, member.span));
        }
        walk::walk_computed_member_expression(self, member);
    }

    fn visit_string_literal(&mut self, literal: &StringLiteral<'a>) {
        let value = literal.value.as_str();
        if looks_like_flag(value) {
            self.literal_flags.extend(value.split('=').next().map(str::to_owned));
        } else if is_absolute_path(value) {
            let line = self.line(literal.span);
            self.facts.absolute_paths.push(AbsolutePath { path: value.into(), overridable: self.has_fallback, line });
        }
    }
}
