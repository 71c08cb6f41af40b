//! Replaces or shields each expression that DataFusion would compute, or simplify, to a wrong answer.

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{Column, DFSchema, Result, ScalarValue};
use datafusion::functions::regex::regexp_like;
use datafusion::logical_expr::{
    AggregateUDF, BinaryExpr, Case, Cast, Expr, ExprSchemable, Like, Operator, TryCast, WindowFunctionDefinition, cast,
    lit,
};
use sluice_fragment::decimal_digits;

use super::is_widening;
use crate::functions::{checked, for_floats, in_range, narrowed, opaque, with_backslashes};

/// `expr` has been coerced, and its operands have been mended.
pub fn mend(expr: Expr, schema: &DFSchema) -> Result<Expr> {
    let is_number = |expr: &Expr| expr.get_type(schema).map(|data_type| data_type.is_numeric());
    Ok(match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right })
            if op.is_numerical_operators() && is_number(&left)? && is_number(&right)? =>
        {
            checked(*left, op, *right)
        }
        // The simplifier intersects and subtracts two lists on one column as sets, which forgets NULL.
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if lists_would_merge(&left, op, &right) => {
            Expr::BinaryExpr(BinaryExpr { left, op, right: Box::new(opaque(*right)) })
        }
        Expr::Negative(operand) if operand.get_type(schema)?.is_integer() => {
            checked(lit(ScalarValue::new_zero(&operand.get_type(schema)?)?), Operator::Minus, *operand)
        }
        Expr::Negative(operand) if operand.get_type(schema)?.is_floating() => {
            checked(lit(ScalarValue::from(-0.0).cast_to(&operand.get_type(schema)?)?), Operator::Minus, *operand)
        }
        // The simplifier takes `x ^ x` for zero, even when `x` is NULL.
        Expr::BinaryExpr(BinaryExpr { left, op: op @ Operator::BitwiseXor, right }) => {
            Expr::BinaryExpr(BinaryExpr { left: Box::new(opaque(*left)), op, right })
        }
        // It also turns a regular expression into a LIKE pattern without escaping it.
        Expr::BinaryExpr(BinaryExpr {
            left,
            op: op @ (Operator::RegexMatch | Operator::RegexNotMatch | Operator::RegexIMatch | Operator::RegexNotIMatch),
            right,
        }) => {
            let ignores_case = matches!(op, Operator::RegexIMatch | Operator::RegexNotIMatch);
            let flags = lit(ScalarValue::from("i").cast_to(&right.get_type(schema)?)?);
            let matches = mend(
                regexp_like().call([*left, *right].into_iter().chain(ignores_case.then_some(flags)).collect()),
                schema,
            )?;
            if matches!(op, Operator::RegexMatch | Operator::RegexIMatch) { matches } else { !matches }
        }
        // It is NULL when it has no row, whatever its column.
        Expr::ScalarSubquery(_) if !expr.nullable(schema)? => opaque(expr),
        Expr::ScalarFunction(mut call) => {
            if call.name() == "nullif" {
                call.args.iter_mut().try_for_each(|argument| one_zero(argument, schema))?;
            }
            call.func = in_range(&call.func).unwrap_or(call.func);
            Expr::ScalarFunction(call)
        }
        Expr::Cast(Cast { expr: double, field })
            if *field.data_type() == DataType::Float32 && double.get_type(schema)? == DataType::Float64 =>
        {
            narrowed(*double)
        }
        Expr::Cast(Cast { expr: ref operand, ref field }) | Expr::TryCast(TryCast { expr: ref operand, ref field }) => {
            let (from, to) = (operand.get_type(schema)?, field.data_type());
            let is_exact = |data_type: &DataType| data_type.is_temporal() || decimal_digits(data_type).is_some();
            match operand.as_ref() {
                // Arrow divides by a power of ten, which can miss the nearest float.
                Expr::Literal(number, _) if from.is_decimal() && to.is_floating() => {
                    lit(number.cast_to(&DataType::Utf8)?.cast_to(to)?)
                }
                _ if from.is_decimal() && to.is_floating() && decimal_digits(&from) > Some((15, i8::MAX)) => {
                    cast(cast(operand.as_ref().clone(), DataType::Utf8), to.clone())
                }
                // The simplifier would turn `CAST(price AS INT) = 6` into `price = 6.00`.
                _ if is_exact(&from) && is_exact(to) && !is_widening(&from, to) => opaque(expr),
                _ => expr,
            }
        }
        Expr::InList(mut list) => {
            for operand in list.list.iter_mut().chain([list.expr.as_mut()]) {
                one_zero(operand, schema)?;
            }
            // Filters that are merged later may bring two lists together, and only known values can be treated as sets.
            let is_known =
                |item: &Expr| !item.any_column_refs() && item.nullable(schema).is_ok_and(|nullable| !nullable);
            if list.list.iter().all(is_known) { Expr::InList(list) } else { opaque(Expr::InList(list)) }
        }
        Expr::AggregateFunction(mut call) => {
            if call.params.distinct {
                call.params.args.iter_mut().try_for_each(|argument| one_zero(argument, schema))?;
            }
            if let [argument] = call.params.args.as_slice() {
                adapt_to_floats(&mut call.func, argument, schema)?;
            }
            Expr::AggregateFunction(call)
        }
        Expr::WindowFunction(mut call) => {
            if let (WindowFunctionDefinition::AggregateUDF(function), [argument]) =
                (&mut call.fun, call.params.args.as_slice())
            {
                adapt_to_floats(function, argument, schema)?;
            }
            let order = call.params.order_by.iter_mut().map(|key| &mut key.expr);
            call.params.partition_by.iter_mut().chain(order).try_for_each(|key| one_zero(key, schema))?;
            Expr::WindowFunction(call)
        }
        // The simplifier turns a boolean CASE without a subject into ANDs and ORs, which evaluate every branch.
        Expr::Case(case @ Case { expr: None, .. }) if guards_a_boolean(&case, schema)? => {
            Expr::Case(Case { expr: Some(Box::new(lit(true))), ..case })
        }
        Expr::Case(mut case @ Case { expr: Some(_), .. }) => {
            let whens = case.when_then_expr.iter_mut().map(|(when, _)| when);
            case.expr.iter_mut().chain(whens).try_for_each(|operand| one_zero(operand, schema))?;
            Expr::Case(case)
        }
        // DataFusion runs LIKE only with backslash as its escape.
        Expr::Like(like @ Like { escape_char: None | Some('\\'), .. }) => {
            Expr::Like(Like { escape_char: None, ..like })
        }
        Expr::Like(like @ Like { escape_char: Some(escape), .. }) => {
            let data_type = like.pattern.get_type(schema)?;
            Expr::Like(Like {
                pattern: Box::new(cast(with_backslashes(*like.pattern, escape), data_type)),
                escape_char: None,
                ..like
            })
        }
        other => other,
    })
}

/// Makes a float's negative zero positive, for operators that compare floats by their bits.
pub fn one_zero(expr: &mut Expr, schema: &DFSchema) -> Result<()> {
    let data_type = expr.get_type(schema)?;
    if data_type.is_floating() {
        *expr = checked(std::mem::take(expr), Operator::Plus, lit(ScalarValue::new_zero(&data_type)?));
    }
    Ok(())
}

fn adapt_to_floats(function: &mut Arc<AggregateUDF>, argument: &Expr, schema: &DFSchema) -> Result<()> {
    if let (Some(adapted), DataType::Float32 | DataType::Float64) = (for_floats(function), argument.get_type(schema)?) {
        *function = adapted;
    }
    Ok(())
}

fn lists_would_merge(left: &Expr, op: Operator, right: &Expr) -> bool {
    if !matches!(op, Operator::And | Operator::Or) {
        return false;
    }
    let on_the_right = lists(right, false);
    let merges = |a: &List, b: &List| a.column == b.column && (op == Operator::And || a.is_negated || b.is_negated);
    let is_one_test = !on_the_right.is_empty() && right.column_refs().len() == 1;
    is_one_test && lists(left, false).iter().any(|a| on_the_right.iter().any(|b| merges(a, b)))
}

/// What the simplifier may make into an IN list.
struct List<'a> {
    column: &'a Column,
    is_negated: bool,
}

/// The lists in a tree of AND, OR and NOT. An equality counts only under an OR, which would collect it into one.
fn lists(expr: &Expr, is_under_or: bool) -> Vec<List<'_>> {
    let on = |subject, is_negated| {
        Expr::column_refs(subject).into_iter().map(|column| List { column, is_negated }).collect()
    };
    match expr {
        Expr::InList(list) => on(&list.expr, list.negated),
        Expr::Not(inner) => lists(inner, true).into_iter().map(|list| List { is_negated: true, ..list }).collect(),
        Expr::BinaryExpr(BinaryExpr { op: Operator::Eq | Operator::NotEq, .. }) if is_under_or => on(expr, false),
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
            [left, right].into_iter().flat_map(|side| lists(side, is_under_or || *op == Operator::Or)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a boolean CASE has a later part that could fail, and that an earlier condition may be there to prevent.
fn guards_a_boolean(case: &Case, schema: &DFSchema) -> Result<bool> {
    let Some((_, first_result)) = case.when_then_expr.first() else { return Ok(false) };
    let parts = case.when_then_expr.iter().flat_map(|(when, then)| [when, then]).skip(1).chain(&case.else_expr);
    let can_fail = |part: &Expr| Ok(matches!(part, Expr::ScalarFunction(_) | Expr::Cast(_)) && part.any_column_refs());
    Ok(first_result.get_type(schema)? == DataType::Boolean
        && parts.into_iter().any(|part| part.exists(can_fail).unwrap_or(true)))
}
