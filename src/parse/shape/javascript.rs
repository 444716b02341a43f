//! JavaScript and TypeScript source as a tree of ours.

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    self, ArrayExpressionElement, ArrowFunctionBody, BindingPattern, ChainElement, ClassElement, Declaration,
    Expression, ForStatementInit, ForStatementLeft, FormalParameters, MemberExpression, ObjectPropertyKind, Statement,
};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::tree::{Binding, Class, Function, Node, Operator};

pub fn lower(file: &str, source: &str) -> Node {
    let allocator = Allocator::default();
    let kind = if file.ends_with("ts") { SourceType::ts() } else { SourceType::unambiguous() };
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    block(&Parser::new(&allocator, source, kind).with_options(options).parse().program.body)
}

fn block(body: &[Statement]) -> Node {
    let mut nodes: Vec<_> = body.iter().map(statement).collect();
    // Functions are hoisted.
    nodes.sort_by_key(|node| !matches!(node, Node::Function(_)));
    Node::Block(nodes)
}

fn optional(part: Option<&Expression>) -> Node {
    part.map_or(Node::Unknown, expression)
}

fn statement(own: &Statement) -> Node {
    match own {
        Statement::ExpressionStatement(own) => expression(&own.expression),
        Statement::BlockStatement(own) => block(&own.body),
        Statement::ReturnStatement(own) => Node::Return(optional(own.argument.as_ref()).into()),
        Statement::ThrowStatement(_) | Statement::ContinueStatement(_) => Node::Stop,
        Statement::TryStatement(own) => block(&own.block.body),
        Statement::IfStatement(own) => Node::branch(
            expression(&own.test),
            statement(&own.consequent),
            own.alternate.as_ref().map_or(Node::Unknown, statement),
        ),
        Statement::WhileStatement(own) => Node::branch(expression(&own.test), statement(&own.body), Node::Unknown),
        Statement::DoWhileStatement(own) => statement(&own.body),
        Statement::ForInStatement(own) => statement(&own.body),
        Statement::ForStatement(own) => {
            let counters = match &own.init {
                Some(ForStatementInit::VariableDeclaration(own)) => &own.declarations[..],
                _ => &[],
            };
            let counters = counters.iter().map(|counter| Node::assign(pattern(&counter.id), Node::Unknown));
            Node::Block(counters.chain([statement(&own.body)]).collect())
        }
        Statement::ForOfStatement(own) => {
            let target = match &own.left {
                ForStatementLeft::VariableDeclaration(own) => own.declarations.first().map(|own| pattern(&own.id)),
                _ => None,
            };
            Node::Each(target.unwrap_or_default().into(), expression(&own.right).into(), statement(&own.body).into())
        }
        Statement::SwitchStatement(own) => own.cases.iter().rev().fold(Node::Unknown, |rest, case| {
            let test = Node::binary(Operator::Equal, expression(&own.discriminant), optional(case.test.as_ref()));
            Node::branch(test, block(&case.consequent), rest)
        }),
        Statement::ExportDeclaration(own) => declaration(&own.declaration),
        _ => own.as_declaration().map_or(Node::Unknown, declaration),
    }
}

fn declaration(own: &Declaration) -> Node {
    match own {
        Declaration::VariableDeclaration(own) => {
            let each = own.declarations.iter().map(|own| Node::assign(pattern(&own.id), optional(own.init.as_ref())));
            Node::Block(each.collect())
        }
        Declaration::FunctionDeclaration(own) => Node::Function(function(own)),
        Declaration::ClassDeclaration(own) => {
            let method = |element: &ClassElement| match element {
                ClassElement::MethodDefinition(own) => {
                    Some(Function { name: own.key.static_name()?.into_owned(), ..function(&own.value) })
                }
                _ => None,
            };
            Node::Class(Class {
                name: own.id.as_ref().map(|id| id.name.to_string()).unwrap_or_default(),
                methods: own.body.body.iter().filter_map(method).collect(),
                ..Class::default()
            })
        }
        _ => Node::Unknown,
    }
}

fn pattern(own: &BindingPattern) -> Node {
    match own {
        BindingPattern::BindingIdentifier(own) => Node::Name(own.name.to_string()),
        BindingPattern::AssignmentPattern(own) => pattern(&own.left),
        BindingPattern::ArrayPattern(own) => {
            Node::List(own.elements.iter().map(|item| item.as_ref().map_or(Node::Unknown, pattern)).collect())
        }
        BindingPattern::ObjectPattern(own) => {
            let pairs = own.properties.iter();
            Node::Record(
                pairs.filter_map(|own| Some((Node::text(&own.key.static_name()?), pattern(&own.value)))).collect(),
            )
        }
    }
}

fn bindings(parameters: &FormalParameters) -> Vec<Binding> {
    parameters.items.iter().map(|own| Binding { target: pattern(&own.pattern), ..Binding::default() }).collect()
}

fn function(own: &ast::Function) -> Function {
    Function {
        name: own.id.as_ref().map(|id| id.name.to_string()).unwrap_or_default(),
        parameters: bindings(&own.params),
        body: own.body.as_ref().map_or(Node::Unknown, |body| block(&body.statements)).into(),
        is_command: false,
    }
}

fn member(own: &MemberExpression) -> Node {
    let object = expression(own.object()).into();
    match own {
        MemberExpression::ComputedMemberExpression(own) => Node::Index(object, expression(&own.expression).into()),
        _ => Node::Attribute(object, own.static_property_name().unwrap_or_default().into()),
    }
}

fn call(callee: &Expression, arguments: &[ast::Argument]) -> Node {
    let arguments = arguments.iter().map(|argument| optional(argument.as_expression()));
    Node::Call(expression(callee).into(), arguments.collect(), Vec::new())
}

fn binary(sign: &str, left: Node, right: Node) -> Node {
    match sign {
        "+" | "+=" => Node::binary(Operator::Add, left, right),
        "==" | "===" => Node::binary(Operator::Equal, left, right),
        "!=" | "!==" => Node::Not(Node::binary(Operator::Equal, left, right).into()),
        "<" | ">" | "<=" | ">=" => Node::binary(Operator::Order, left, right),
        "in" => Node::binary(Operator::In, left, right),
        "=" => Node::assign(left, right),
        "&&" => Node::And(vec![left, right]),
        "||" | "??" | "||=" | "??=" | "instanceof" => Node::Or(vec![left, right]),
        _ => Node::binary(Operator::Arithmetic, left, right),
    }
}

fn expression(own: &Expression) -> Node {
    match own.get_inner_expression() {
        Expression::Identifier(own) => Node::Name(own.name.to_string()),
        Expression::ThisExpression(_) => Node::Name("self".into()),
        Expression::StringLiteral(own) => Node::text(&own.value),
        Expression::NumericLiteral(own) => Node::number(own.value),
        Expression::BooleanLiteral(own) => Node::Constant(own.value.into()),
        Expression::NullLiteral(_) => Node::Constant(().into()),
        Expression::TemplateLiteral(own) => {
            let texts = own.quasis.iter().map(|text| Node::text(&text.value.raw));
            let values = own.expressions.iter().map(expression).chain([Node::text("")]);
            Node::Template(texts.zip(values).flat_map(<[Node; 2]>::from).collect())
        }
        Expression::ArrayExpression(own) => {
            let item = |item: &ArrayExpressionElement| match item {
                ArrayExpressionElement::SpreadElement(own) => Node::call("next", expression(&own.argument)),
                _ => optional(item.as_expression()),
            };
            Node::List(own.elements.iter().map(item).collect())
        }
        Expression::ObjectExpression(own) => {
            let pair = |property: &ObjectPropertyKind| match property {
                ObjectPropertyKind::ObjectProperty(own) => {
                    (Node::text(&own.key.static_name().unwrap_or_default()), expression(&own.value))
                }
                ObjectPropertyKind::SpreadProperty(own) => (Node::Unknown, expression(&own.argument)),
            };
            Node::Record(own.properties.iter().map(pair).collect())
        }
        Expression::CallExpression(own) => call(&own.callee, &own.arguments),
        Expression::NewExpression(own) => call(&own.callee, &own.arguments),
        Expression::ChainExpression(own) => match &own.expression {
            ChainElement::CallExpression(own) => call(&own.callee, &own.arguments),
            other => other.as_member_expression().map_or(Node::Unknown, member),
        },
        Expression::BinaryExpression(own) => {
            binary(own.operator.as_str(), expression(&own.left), expression(&own.right))
        }
        Expression::LogicalExpression(own) => {
            binary(own.operator.as_str(), expression(&own.left), expression(&own.right))
        }
        Expression::AssignmentExpression(own) => {
            let name = || Node::Name(own.left.get_identifier_name().unwrap_or_default().into());
            let target = own.left.as_member_expression().map_or_else(name, member);
            binary(own.operator.as_str(), target, expression(&own.right))
        }
        Expression::UnaryExpression(own) if own.operator.is_not() => Node::Not(expression(&own.argument).into()),
        Expression::UnaryExpression(own) => Node::Block(vec![expression(&own.argument), Node::Unknown]),
        Expression::ConditionalExpression(own) => {
            Node::branch(expression(&own.test), expression(&own.consequent), expression(&own.alternate))
        }
        Expression::AwaitExpression(own) => expression(&own.argument),
        Expression::YieldExpression(own) => Node::Yield(optional(own.argument.as_ref()).into()),
        Expression::FunctionExpression(own) => Node::Function(function(own)),
        Expression::ArrowFunctionExpression(own) => {
            let body = match &own.body {
                ArrowFunctionBody::FunctionBody(body) => block(&body.statements),
                value => Node::Return(optional(value.as_expression()).into()),
            };
            Node::Function(Function { parameters: bindings(&own.params), body: body.into(), ..Function::default() })
        }
        other => other.as_member_expression().map_or(Node::Unknown, member),
    }
}
