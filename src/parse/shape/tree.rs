//! The little of a program that the flow of its data depends on, in any language.

use serde_json::Value as Json;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Divide,
    /// Any other that takes numbers.
    Arithmetic,
    Equal,
    Order,
    In,
}

#[derive(Debug, Default)]
pub enum Node {
    #[default]
    Unknown,
    Name(String),
    Constant(Json),
    Attribute(Box<Node>, String),
    Index(Box<Node>, Box<Node>),
    /// With where it starts.
    Slice(Box<Node>, usize),
    /// The callee, the arguments and the keywords. `**spread` has the keyword "".
    Call(Box<Node>, Vec<Node>, Vec<(String, Node)>),
    List(Vec<Node>),
    /// A spread has the key `Unknown`.
    Record(Vec<(Node, Node)>),
    Template(Vec<Node>),
    Binary(Operator, Box<Node>, Box<Node>),
    Not(Box<Node>),
    Or(Vec<Node>),
    And(Vec<Node>),
    Assign(Box<Node>, Box<Node>),
    /// The target, what it runs over, and the body. Its value is a list of the body's.
    Each(Box<Node>, Box<Node>, Box<Node>),
    If(Box<Node>, Box<Node>, Box<Node>),
    /// Its value is that of its last node.
    Block(Vec<Node>),
    Function(Function),
    Class(Class),
    Return(Box<Node>),
    Yield(Box<Node>),
    /// Gives up on the program or on this item.
    Stop,
}

/// A function's parameter, or a class's field.
#[derive(Debug, Default)]
pub struct Binding {
    pub target: Node,
    pub annotation: Node,
    pub default: Node,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Binding>,
    pub body: Box<Node>,
    /// Whether a library calls it with the command line's arguments.
    pub is_command: bool,
}

#[derive(Debug, Default)]
pub struct Class {
    pub name: String,
    pub is_enum: bool,
    pub fields: Vec<Binding>,
    pub methods: Vec<Function>,
}

impl Node {
    pub fn text(text: &str) -> Self {
        Self::Constant(text.into())
    }

    pub fn number(number: f64) -> Self {
        Self::Constant(if number.fract() == 0.0 { (number as i64).into() } else { number.into() })
    }

    pub fn assign(target: Self, value: Self) -> Self {
        Self::Assign(target.into(), value.into())
    }

    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, left.into(), right.into())
    }

    pub fn branch(test: Self, then: Self, otherwise: Self) -> Self {
        Self::If(test.into(), then.into(), otherwise.into())
    }

    pub fn call(name: &str, argument: Self) -> Self {
        Self::Call(Self::Name(name.into()).into(), vec![argument], Vec::new())
    }

    /// The last name of `a` or of `a.b`.
    pub fn last_name(&self) -> &str {
        match self {
            Self::Name(name) | Self::Attribute(_, name) => name,
            _ => "",
        }
    }

    pub fn stops(&self) -> bool {
        match self {
            Self::Stop => true,
            Self::Block(nodes) => nodes.last().is_some_and(Self::stops),
            Self::Call(callee, ..) => matches!(callee.last_name(), "exit" | "die" | "fail" | "error"),
            _ => false,
        }
    }

    /// Its value, if it is a literal throughout.
    pub fn literal(&self) -> Option<Json> {
        match self {
            Self::Constant(value) => Some(value.clone()),
            Self::List(items) => items.iter().map(Self::literal).collect(),
            Self::Record(pairs) => {
                let pair = |(key, value): &(Self, Self)| Some((key.literal()?.as_str()?.to_owned(), value.literal()?));
                pairs.iter().map(pair).collect::<Option<_>>().map(Json::Object)
            }
            _ => None,
        }
    }
}
