//! Facts about JavaScript and TypeScript source.

mod actions;
mod parsers;

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    Argument, BindingPattern, CallExpression, ComputedMemberExpression, Expression, Function, ImportDeclaration,
    ImportExpression, LogicalExpression, Statement, StaticMemberExpression, StringLiteral, TryStatement,
    VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};
use oxc_syntax::scope::ScopeFlags;

use crate::parse::interface::{Interface, Knowledge, looks_like_flag};
use crate::parse::script::{AbsolutePath, Facts, Import, Language, Need, Problem, VariableUse, is_absolute_path};
use crate::parse::text::Lines;
use crate::parse::{one_of, pattern};

/// Packages that read the arguments without being handed them, or that take any flag.
const PARSERS: &str = "commander yargs yargs-parser minimist meow cac sade arg mri citty command-line-args nopt \
    optimist argparse docopt cleye type-flag zx";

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
        literal_flags: Vec::new(),
    };
    reader.visit_program(&parsed.program);
    let interface = parsers::read(&parsed.program, source, &reader.facts.imports).unwrap_or_else(|| reader.interface());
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
    literal_flags: Vec<String>,
}

fn text<'a>(argument: Option<&'a Argument>) -> Option<&'a str> {
    match argument? {
        Argument::StringLiteral(literal) => Some(literal.value.as_str()),
        _ => None,
    }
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

    /// The command line of a script that declares none to a library that is understood.
    fn interface(&mut self) -> Interface {
        let uses_siblings = self.facts.imports.iter().any(|import| import.module.starts_with('.'));
        if self.imports(PARSERS) || self.source.contains("parseArgs") && self.imports("util node:util") {
            return Interface::default();
        }
        if !self.source.contains("argv") && !self.source.contains("Deno.args") {
            return if uses_siblings { Interface::default() } else { Interface::reads_nothing() };
        }
        let generic = pattern!(r"(?:slice|substring)\(2|/\^-|--\$\{|['\x22]--['\x22] *\+").find_iter(self.source);
        let generic = generic.into_iter().any(|found| !self.source[..found.start()].ends_with("argv."));
        // With no flag of its own, it may hand its arguments to a package.
        let is_package =
            |import: &Import| !pattern!(r"^(node:|(fs|path|os|url|util|crypto|https?)(/|$))").is_match(&import.module);
        let hands_on = self.literal_flags.is_empty()
            && !self.source.contains("argv[")
            && self.facts.imports.iter().any(is_package);
        let open = generic || hands_on || uses_siblings || self.imports("child_process node:child_process");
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
        if let (Some("require"), Some(module)) = (call.callee_name(), text(call.arguments.first())) {
            self.import(module, Need::AtLoad, call.span);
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
