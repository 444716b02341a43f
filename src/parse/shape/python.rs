//! Python source as a tree of ours.

use ruff_python_ast::{
    BoolOp, CmpOp, Comprehension, Expr, ExprCompare, FStringPart, InterpolatedStringElement, Number, Operator as Sign,
    Parameters, Pattern, Stmt, StmtClassDef, StmtFunctionDef, UnaryOp,
};

use super::tree::{Binding, Class, Function, Node, Operator};

pub fn lower(source: &str) -> Node {
    ruff_python_parser::parse_module(source).map_or(Node::Unknown, |module| block(module.suite()))
}

fn block(body: &[Stmt]) -> Node {
    Node::Block(body.iter().map(statement).collect())
}

fn optional(part: Option<&Expr>) -> Node {
    part.map_or(Node::Unknown, expression)
}

fn statement(own: &Stmt) -> Node {
    match own {
        Stmt::Expr(own) => expression(&own.value),
        Stmt::Assign(own) => Node::assign(expression(&own.targets[0]), expression(&own.value)),
        Stmt::AnnAssign(own) => Node::assign(expression(&own.target), optional(own.value.as_deref())),
        Stmt::AugAssign(own) => arithmetic(own.op, &own.target, &own.value),
        Stmt::Return(own) => Node::Return(optional(own.value.as_deref()).into()),
        Stmt::Raise(_) | Stmt::Continue(_) => Node::Stop,
        Stmt::Assert(own) => Node::branch(Node::Not(expression(&own.test).into()), Node::Stop, Node::Unknown),
        Stmt::FunctionDef(own) => Node::Function(function(own)),
        Stmt::ClassDef(own) => Node::Class(class(own)),
        Stmt::For(own) => {
            Node::Each(expression(&own.target).into(), expression(&own.iter).into(), block(&own.body).into())
        }
        Stmt::While(own) => Node::branch(expression(&own.test), block(&own.body), Node::Unknown),
        Stmt::If(own) => {
            let rest = own.elif_else_clauses.iter().rev().fold(Node::Unknown, |rest, clause| match &clause.test {
                Some(test) => Node::branch(expression(test), block(&clause.body), rest),
                None => block(&clause.body),
            });
            Node::branch(expression(&own.test), block(&own.body), rest)
        }
        Stmt::With(own) => {
            let opened = own
                .items
                .iter()
                .map(|item| Node::assign(optional(item.optional_vars.as_deref()), expression(&item.context_expr)));
            Node::Block(opened.chain([block(&own.body)]).collect())
        }
        // What a handler does is not the main path.
        Stmt::Try(own) => Node::Block(vec![block(&own.body), block(&own.orelse), block(&own.finalbody)]),
        Stmt::Match(own) => own.cases.iter().rev().fold(Node::Unknown, |rest, case| {
            let value = if let Pattern::MatchValue(own) = &case.pattern { Some(&*own.value) } else { None };
            let test = Node::binary(Operator::Equal, expression(&own.subject), optional(value));
            Node::branch(test, block(&case.body), rest)
        }),
        _ => Node::Unknown,
    }
}

fn bindings(parameters: &Parameters) -> Vec<Binding> {
    let each = parameters.iter_non_variadic_params().map(|parameter| Binding {
        target: Node::Name(parameter.name().to_string()),
        annotation: optional(parameter.annotation()),
        default: optional(parameter.default()),
    });
    each.collect()
}

fn function(own: &StmtFunctionDef) -> Function {
    let mut decorators = own.decorator_list.iter().filter_map(|decorator| decorator.expression.as_call_expr());
    Function {
        name: own.name.to_string(),
        parameters: bindings(&own.parameters),
        body: block(&own.body).into(),
        is_command: decorators.any(|call| matches!(expression(&call.func).last_name(), "command" | "option")),
    }
}

fn class(own: &StmtClassDef) -> Class {
    let field = |part: &Stmt| match part {
        Stmt::AnnAssign(field) => Some(Binding {
            target: expression(&field.target),
            annotation: expression(&field.annotation),
            default: optional(field.value.as_deref()),
        }),
        Stmt::Assign(field) => Some(Binding {
            target: expression(&field.targets[0]),
            annotation: Node::Unknown,
            default: expression(&field.value),
        }),
        _ => None,
    };
    Class {
        name: own.name.to_string(),
        is_enum: own.bases().iter().any(|base| expression(base).last_name().ends_with("Enum")),
        fields: own.body.iter().filter_map(field).collect(),
        methods: own.body.iter().filter_map(Stmt::as_function_def_stmt).map(function).collect(),
    }
}

fn arithmetic(sign: Sign, left: &Expr, right: &Expr) -> Node {
    let (left, right) = (expression(left), expression(right));
    match sign {
        Sign::Add => Node::binary(Operator::Add, left, right),
        Sign::Div => Node::binary(Operator::Divide, left, right),
        Sign::Sub | Sign::Mult | Sign::FloorDiv | Sign::Pow => Node::binary(Operator::Arithmetic, left, right),
        _ => Node::Or(vec![left, right]),
    }
}

fn comparison(own: &ExprCompare) -> Node {
    let lefts = std::iter::once(&*own.left).chain(&own.comparators);
    let each = lefts.zip(&own.ops).zip(&own.comparators).map(|((left, sign), right)| {
        let operator = match sign {
            CmpOp::Eq | CmpOp::NotEq | CmpOp::Is | CmpOp::IsNot => Operator::Equal,
            CmpOp::In | CmpOp::NotIn => Operator::In,
            _ => Operator::Order,
        };
        let test = Node::binary(operator, expression(left), expression(right));
        if matches!(sign, CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn) { Node::Not(test.into()) } else { test }
    });
    Node::And(each.collect())
}

fn comprehension(item: Node, generators: &[Comprehension]) -> Node {
    let nested = generators.iter().rev().fold(item, |body, generator| {
        let body = Node::Block(generator.ifs.iter().map(expression).chain([body]).collect());
        Node::Each(expression(&generator.target).into(), expression(&generator.iter).into(), body.into())
    });
    (1..generators.len()).fold(nested, |lists, _| Node::call("next", lists))
}

fn template_part(element: &InterpolatedStringElement) -> Node {
    match element {
        InterpolatedStringElement::Literal(literal) => Node::text(&literal.value),
        InterpolatedStringElement::Interpolation(part) => {
            let format = part.format_spec.as_ref().and_then(|format| format.elements.last()?.as_literal());
            let takes_number = format.is_some_and(|format| format.value.ends_with(['f', 'd', '%', ',']));
            let value = expression(&part.expression);
            if takes_number { Node::binary(Operator::Arithmetic, value, Node::Unknown) } else { value }
        }
    }
}

fn all(parts: &[Expr]) -> Vec<Node> {
    parts.iter().map(expression).collect()
}

fn expression(own: &Expr) -> Node {
    match own {
        Expr::Name(own) => Node::Name(own.id.to_string()),
        Expr::StringLiteral(own) => Node::text(own.value.to_str()),
        Expr::BooleanLiteral(own) => Node::Constant(own.value.into()),
        Expr::NoneLiteral(_) => Node::Constant(().into()),
        Expr::NumberLiteral(own) => match &own.value {
            Number::Int(integer) => Node::Constant(integer.as_i64().into()),
            Number::Float(number) => Node::number(*number),
            Number::Complex { .. } => Node::Unknown,
        },
        Expr::FString(own) => {
            let parts = own.value.iter().flat_map(|part| match part {
                FStringPart::Literal(literal) => vec![Node::text(&literal.value)],
                FStringPart::FString(text) => text.elements.iter().map(template_part).collect(),
            });
            Node::Template(parts.collect())
        }
        Expr::Attribute(own) => Node::Attribute(expression(&own.value).into(), own.attr.to_string()),
        Expr::Subscript(own) => match &*own.slice {
            Expr::Slice(slice) => {
                let start = optional(slice.lower.as_deref()).literal().and_then(|start| start.as_u64());
                Node::Slice(expression(&own.value).into(), start.unwrap_or(0) as usize)
            }
            index => Node::Index(expression(&own.value).into(), expression(index).into()),
        },
        Expr::Call(own) => {
            let keywords = own.arguments.keywords.iter().map(|keyword| {
                (keyword.arg.as_ref().map(ToString::to_string).unwrap_or_default(), expression(&keyword.value))
            });
            Node::Call(expression(&own.func).into(), all(&own.arguments.args), keywords.collect())
        }
        Expr::List(own) => Node::List(all(&own.elts)),
        Expr::Tuple(own) => Node::List(all(&own.elts)),
        Expr::Set(own) => Node::List(all(&own.elts)),
        Expr::Dict(own) => {
            Node::Record(own.items.iter().map(|item| (optional(item.key.as_ref()), expression(&item.value))).collect())
        }
        Expr::ListComp(own) => comprehension(expression(&own.elt), &own.generators),
        Expr::SetComp(own) => comprehension(expression(&own.elt), &own.generators),
        Expr::Generator(own) => comprehension(expression(&own.elt), &own.generators),
        Expr::DictComp(own) => {
            let pair = Node::List(vec![optional(own.key.as_deref()), expression(&own.value)]);
            Node::call("dict", comprehension(pair, &own.generators))
        }
        Expr::BinOp(own) => arithmetic(own.op, &own.left, &own.right),
        Expr::BoolOp(own) if own.op == BoolOp::Or => Node::Or(all(&own.values)),
        Expr::BoolOp(own) => Node::And(all(&own.values)),
        Expr::Compare(own) => comparison(own),
        Expr::UnaryOp(own) => match (own.op, expression(&own.operand)) {
            (UnaryOp::Not, operand) => Node::Not(operand.into()),
            (UnaryOp::USub, Node::Constant(number)) => Node::number(-number.as_f64().unwrap_or_default()),
            (_, operand) => Node::binary(Operator::Arithmetic, operand, Node::Unknown),
        },
        Expr::If(own) => Node::branch(expression(&own.test), expression(&own.body), expression(&own.orelse)),
        Expr::Named(own) => Node::assign(expression(&own.target), expression(&own.value)),
        Expr::Lambda(own) => Node::Function(Function {
            parameters: own.parameters.as_deref().map(bindings).unwrap_or_default(),
            body: Node::Return(expression(&own.body).into()).into(),
            ..Function::default()
        }),
        Expr::Await(own) => expression(&own.value),
        Expr::Starred(own) => Node::call("next", expression(&own.value)),
        Expr::Yield(own) => Node::Yield(optional(own.value.as_deref()).into()),
        Expr::YieldFrom(own) => Node::Yield(Node::call("next", expression(&own.value)).into()),
        _ => Node::Unknown,
    }
}
