//! The parser reads `a IS DISTINCT FROM b AND c` as `a IS DISTINCT FROM (b AND c)`. This rotates the tree back.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{BinaryOperator, Expr, Statement, UnaryOperator, visit_expressions_mut};

use super::build::take;

pub fn restore(statement: &mut Statement) {
    let ControlFlow::<Infallible>::Continue(()) = visit_expressions_mut(statement, |expr| {
        rotate(expr);
        ControlFlow::Continue(())
    });
}

/// While the last operand of `expr` is an operator that binds less tightly, and has no parentheses, that goes on top.
fn rotate(expr: &mut Expr) {
    let (operand, yields_to_and) = match expr {
        Expr::IsDistinctFrom(_, operand) | Expr::IsNotDistinctFrom(_, operand) => (operand, true),
        Expr::UnaryOp { op: UnaryOperator::Not, expr: operand } => (operand, true),
        Expr::BinaryOp { op: BinaryOperator::And, right: operand, .. } => (operand, false),
        _ => return,
    };
    let is_looser = |op: &BinaryOperator| *op == BinaryOperator::Or || (yields_to_and && *op == BinaryOperator::And);
    if !matches!(operand.as_ref(), Expr::BinaryOp { op, .. } if is_looser(op)) {
        return;
    }
    if let Expr::BinaryOp { left, op, right } = take(operand) {
        *operand = left;
        rotate(expr);
        *expr = Expr::BinaryOp { left: Box::new(take(expr)), op, right };
    }
}
