//! The arguments of a call, as far as they are written out.

use oxc_ast::ast::{Expression, ObjectPropertyKind};
use oxc_span::GetSpan;

use super::{Handle, Unknown};
use crate::parse::{one_of, pattern};

#[derive(Debug, Clone)]
pub enum Value {
    Text(String),
    Truth(bool),
    List(Vec<Value>),
    Record(Vec<(String, Value)>),
    Function,
    Object(Handle),
    /// The program's arguments, as they were given.
    Arguments,
    Unknown,
}

impl Value {
    /// `constant` gives the value of a variable that the script declares.
    pub fn of(expression: &Expression, source: &str, constant: &dyn Fn(&str) -> Option<Self>) -> Self {
        let inner = |part: &Expression| Self::of(part, source, constant);
        let arguments = pattern!(r"^((process|Bun)\.argv(\.slice\(2\))?|hideBin\(process\.argv\))$");
        match expression.get_inner_expression() {
            Expression::StringLiteral(literal) => Self::Text(literal.value.to_string()),
            Expression::BooleanLiteral(literal) => Self::Truth(literal.value),
            Expression::ArrayExpression(list) => {
                Self::List(list.elements.iter().map(|item| item.as_expression().map_or(Self::Unknown, inner)).collect())
            }
            Expression::ObjectExpression(object) => {
                let named = object.properties.iter().map(|property| match property {
                    ObjectPropertyKind::ObjectProperty(property) => {
                        Some((property.key.static_name()?.into_owned(), inner(&property.value)))
                    }
                    ObjectPropertyKind::SpreadProperty(_) => None,
                });
                named.collect::<Option<_>>().map_or(Self::Unknown, Self::Record)
            }
            // A function's parameter of this name hands on what `main` was given.
            Expression::Identifier(name) => constant(name.name.as_str())
                .unwrap_or(if one_of(name.name.as_str(), "argv args") { Self::Arguments } else { Self::Unknown }),
            other if other.is_function() => Self::Function,
            other if arguments.is_match(other.span().source_text(source)) => Self::Arguments,
            _ => Self::Unknown,
        }
    }

    pub fn text(&self) -> Result<&str, Unknown> {
        if let Self::Text(text) = self { Ok(text) } else { Err(Unknown) }
    }

    /// A string, or a list of nothing but strings.
    pub fn texts(&self) -> Result<Vec<String>, Unknown> {
        let items = if let Self::List(items) = self { items } else { std::slice::from_ref(self) };
        items.iter().map(|item| item.text().map(Into::into)).collect()
    }

    pub fn record(&self) -> Result<&[(String, Self)], Unknown> {
        if let Self::Record(fields) = self { Ok(fields) } else { Err(Unknown) }
    }
}
