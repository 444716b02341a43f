//! Small questions about ruff's syntax tree.

use std::collections::HashMap;

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, Number, Stmt};

/// `a.b.c` for a chain of attributes. Any other head is left out: `f().b` gives `.b`.
pub fn dotted(expression: &Expr) -> String {
    match expression {
        Expr::Name(name) => name.id.to_string(),
        Expr::Attribute(attribute) => format!("{}.{}", dotted(&attribute.value), attribute.attr),
        _ => String::new(),
    }
}

/// The last name of what a call calls.
pub fn callee(call: &ExprCall) -> &str {
    match &*call.func {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}

pub fn receiver(call: &ExprCall) -> Option<&Expr> {
    call.func.as_attribute_expr().map(|attribute| &*attribute.value)
}

/// Whether the expression is `owner.member`, or `member` imported by itself.
pub fn is_member(expression: &Expr, owner: &str, member: &str) -> bool {
    match expression {
        Expr::Attribute(attribute) => attribute.attr.as_str() == member && dotted(&attribute.value).ends_with(owner),
        Expr::Name(name) => name.id.as_str() == member,
        _ => false,
    }
}

pub fn string(expression: &Expr) -> Option<&str> {
    expression.as_string_literal_expr().map(|literal| literal.value.to_str())
}

/// A string or an integer, as it would be typed.
pub fn scalar(expression: &Expr) -> Option<String> {
    match expression {
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(integer) => Some(integer.to_string()),
            _ => None,
        },
        _ => string(expression).map(Into::into),
    }
}

pub fn keyword<'a>(call: &'a ExprCall, name: &str) -> Option<&'a Expr> {
    call.arguments.find_keyword(name).map(|keyword| &keyword.value)
}

pub fn keyword_text<'a>(call: &'a ExprCall, name: &str) -> Option<&'a str> {
    keyword(call, name).and_then(string)
}

pub fn keyword_is_true(call: &ExprCall, name: &str) -> bool {
    keyword(call, name).and_then(Expr::as_boolean_literal_expr).is_some_and(|literal| literal.value)
}

/// Whether a call passes `*args` or `**kwargs`.
pub fn spreads(call: &ExprCall) -> bool {
    call.arguments.args.iter().any(Expr::is_starred_expr) || call.arguments.keywords.iter().any(|k| k.arg.is_none())
}

/// Whether all of a call's arguments are in sight, and each keyword is one of `known`.
pub fn has_only_keywords(call: &ExprCall, known: &str) -> bool {
    let mut names = call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref());
    !spreads(call) && names.all(|name| crate::parse::one_of(name, known))
}

pub fn each_expression<'a>(body: &'a [Stmt], visit: impl FnMut(&'a Expr)) {
    struct Each<F>(F);
    impl<'a, F: FnMut(&'a Expr)> Visitor<'a> for Each<F> {
        fn visit_expr(&mut self, expression: &'a Expr) {
            (self.0)(expression);
            walk_expr(self, expression);
        }
    }
    Each(visit).visit_body(body);
}

pub fn each_statement<'a>(body: &'a [Stmt], visit: impl FnMut(&'a Stmt)) {
    struct Each<F>(F);
    impl<'a, F: FnMut(&'a Stmt)> Visitor<'a> for Each<F> {
        fn visit_stmt(&mut self, statement: &'a Stmt) {
            (self.0)(statement);
            walk_stmt(self, statement);
        }

        fn visit_expr(&mut self, _: &'a Expr) {}
    }
    Each(visit).visit_body(body);
}

/// The name that a statement assigns or changes, with the value where it is assigned whole.
pub fn assignment(statement: &Stmt) -> Option<(&str, Option<&Expr>)> {
    let (target, value) = match statement {
        Stmt::Assign(assign) => (&assign.targets[0], Some(&*assign.value)),
        Stmt::AnnAssign(assign) => (&*assign.target, assign.value.as_deref()),
        Stmt::AugAssign(assign) => (&*assign.target, None),
        Stmt::Expr(change) => (receiver(change.value.as_call_expr()?)?, None),
        _ => return None,
    };
    match target {
        Expr::Subscript(item) => Some((item.value.as_name_expr()?.id.as_str(), None)),
        _ => Some((target.as_name_expr()?.id.as_str(), value)),
    }
}

/// The names that a module assigns once, at its top level.
pub struct Constants<'a>(HashMap<&'a str, Option<&'a Expr>>);

impl<'a> Constants<'a> {
    pub fn of(body: &'a [Stmt]) -> Self {
        let mut values = HashMap::new();
        for statement in body {
            // What a function or a branch assigns or changes is no constant.
            each_statement(std::slice::from_ref(statement), |inner| {
                let Some((name, value)) = assignment(inner) else { return };
                let value = value.filter(|_| std::ptr::eq(inner, statement));
                values.entry(name).and_modify(|known| *known = None).or_insert(value);
            });
        }
        Self(values)
    }

    /// The value of a constant, or else the expression itself.
    pub fn value<'e>(&self, expression: &'e Expr) -> &'e Expr
    where
        'a: 'e,
    {
        expression.as_name_expr().and_then(|name| *self.0.get(name.id.as_str())?).unwrap_or(expression)
    }

    /// The members of a literal collection, or of a constant that holds one.
    pub fn members(&self, expression: &Expr) -> Option<Vec<String>> {
        let scalar = |member: &Expr| match member.as_number_literal_expr().map(|literal| &literal.value) {
            Some(Number::Float(number)) => Some(number.to_string()),
            _ => scalar(member),
        };
        let literal = |expression: &Expr| -> Option<Vec<String>> {
            let members: Option<Vec<_>> = match expression {
                Expr::List(list) => list.elts.iter().map(scalar).collect(),
                Expr::Tuple(tuple) => tuple.elts.iter().map(scalar).collect(),
                Expr::Set(set) => set.elts.iter().map(scalar).collect(),
                Expr::Dict(dict) => dict.items.iter().map(|item| scalar(item.key.as_ref()?)).collect(),
                _ => None,
            };
            members.filter(|members| !members.is_empty())
        };
        match expression {
            Expr::Name(name) => literal((*self.0.get(name.id.as_str())?)?),
            Expr::Call(call) if callee(call) == "keys" => self.members(receiver(call)?),
            Expr::Call(call) if matches!(callee(call), "list" | "sorted" | "tuple") => {
                self.members(call.arguments.args.first()?)
            }
            _ => literal(expression),
        }
    }
}
