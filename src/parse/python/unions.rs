//! Annotations such as `int | None`, which parse on any Python and raise before 3.10.

use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{Expr, Operator, Stmt};
use ruff_text_size::Ranged;

/// The offset of the first union in the annotations that it is shown.
#[derive(Default)]
struct Finder(Option<usize>);

impl Visitor<'_> for Finder {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::BinOp(union) if union.op == Operator::BitOr => _ = self.0.get_or_insert(union.start().into()),
            Expr::Call(_) => {}
            _ => walk_expr(self, expression),
        }
    }
}

impl Finder {
    /// Only what is evaluated whenever the file loads.
    fn read(&mut self, body: &[Stmt]) {
        for statement in body {
            match statement {
                Stmt::AnnAssign(assignment) => self.visit_expr(&assignment.annotation),
                Stmt::ClassDef(class) => self.read(&class.body),
                Stmt::FunctionDef(function) => {
                    let annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation());
                    annotations.chain(function.returns.as_deref()).for_each(|annotation| self.visit_expr(annotation));
                }
                _ => {}
            }
        }
    }
}

pub fn first(body: &[Stmt]) -> Option<usize> {
    let is_postponed = body.iter().filter_map(Stmt::as_import_from_stmt).any(|import| {
        import.module.as_deref() == Some("__future__")
            && import.names.iter().any(|name| name.name.as_str() == "annotations")
    });
    let mut finder = Finder::default();
    if !is_postponed {
        finder.read(body);
    }
    finder.0
}
