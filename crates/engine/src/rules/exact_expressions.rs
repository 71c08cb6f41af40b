//! Coerces every expression, and replaces those that DataFusion would compute wrongly.
//!
//! It stands in for DataFusion's own coercion rule and uses that rule's rewriter node by node, so that each step sees
//! the final types of its operands.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRewriter};
use datafusion::common::{DFSchema, Result, ScalarValue, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{BinaryExpr, Cast, Expr, ExprSchemable, Like, LogicalPlan, Operator, TryCast, lit};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercionRewriter;
use sluice_fragment::{UTC, decimal_digits, is_binary, is_text};

use super::common_type;
use crate::functions::{checked, opaque};

#[derive(Debug)]
pub struct ExactExpressions;

impl AnalyzerRule for ExactExpressions {
    fn name(&self) -> &str {
        "exact_expressions"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.transform_up_with_subqueries(|plan| analyze_node(plan).map(Transformed::yes)).data()
    }
}

fn analyze_node(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    let schema = merge_schema(&plan.inputs());
    if let LogicalPlan::Filter(filter) = &mut plan {
        filter.predicate = std::mem::take(&mut filter.predicate).cast_to(&DataType::Boolean, &schema)?;
    }
    let mut coercion = TypeCoercionRewriter::new(&schema);
    let names = NamePreserver::new(&plan);
    let plan = plan.map_expressions(|expr| {
        let name = names.save(&expr);
        let expr = expr.transform_up(|expr| coercion.f_up(common_type::in_expression(expr, &schema)?)).data()?;
        let expr = expr.transform_up(|expr| mend(expr, &schema).map(Transformed::yes)).data()?;
        Ok(Transformed::yes(name.restore(expr)))
    });
    coercion.coerce_plan(common_type::in_plan(plan.data()?, &schema)?)?.recompute_schema()
}

fn mend(expr: Expr, schema: &DFSchema) -> Result<Expr> {
    let can_overflow = |expr: &Expr| expr.get_type(schema).map(|kind| kind.is_integer() || kind.is_floating());
    Ok(match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right })
            if op.is_numerical_operators() && can_overflow(&left)? && can_overflow(&right)? =>
        {
            checked(*left, op, *right)
        }
        Expr::Negative(operand) if operand.get_type(schema)?.is_integer() => {
            checked(lit(ScalarValue::new_zero(&operand.get_type(schema)?)?), Operator::Minus, *operand)
        }
        Expr::Cast(Cast { expr: ref operand, ref field }) | Expr::TryCast(TryCast { expr: ref operand, ref field }) => {
            let (from, to) = (operand.get_type(schema)?, field.data_type());
            let is_exact = |data_type: &DataType| data_type.is_temporal() || decimal_digits(data_type).is_some();
            match operand.as_ref() {
                // Arrow divides by a power of ten, which can miss the nearest float.
                Expr::Literal(number, _) if from.is_decimal() && to.is_floating() => {
                    lit(number.cast_to(&DataType::Utf8)?.cast_to(to)?)
                }
                // The optimizer would turn `CAST(price AS INT) = 6` into `price = 6.00`.
                _ if is_exact(&from) && is_exact(to) && !is_widening(&from, to) => opaque(expr),
                _ => expr,
            }
        }
        Expr::Like(like) => Expr::Like(with_backslash_escape(like)?),
        other => other,
    })
}

/// Whether a cast keeps every value of `from`, and keeps them apart and in order.
pub fn is_widening(from: &DataType, to: &DataType) -> bool {
    use DataType::{Date32, Float32, Float64, Timestamp};
    let is_utc = |zone: Option<&str>| zone.is_none_or(|zone| zone == UTC || zone == "+00:00");
    match (from, to) {
        _ if from == to || (is_text(from) && is_text(to)) || (is_binary(from) && is_binary(to)) => true,
        (Float32, Float64) => true,
        (Date32, Timestamp(TimeUnit::Microsecond, zone)) => is_utc(zone.as_deref()),
        (Timestamp(from_unit, from_zone), Timestamp(to_unit, to_zone)) => {
            from_unit == to_unit && is_utc(from_zone.as_deref()) && is_utc(to_zone.as_deref())
        }
        _ if to.is_integer() => {
            let keeps_sign = from.is_unsigned_integer() || (from.is_signed_integer() && to.is_signed_integer());
            keeps_sign && from.primitive_width() < to.primitive_width()
        }
        _ => decimal_digits(from).zip(decimal_digits(to)).is_some_and(|(from, to)| {
            let whole = |(precision, scale): (u8, i8)| i16::from(precision) - i16::from(scale);
            from.1 <= to.1 && whole(from) <= whole(to)
        }),
    }
}

/// DataFusion runs LIKE only with backslash as its escape.
fn with_backslash_escape(like: Like) -> Result<Like> {
    let Some(escape) = like.escape_char.filter(|escape| *escape != '\\') else {
        return Ok(Like { escape_char: None, ..like });
    };
    let mut pattern = like.pattern.as_ref();
    while let Expr::Cast(cast) = pattern {
        pattern = &cast.expr;
    }
    let Some(text) = pattern.as_literal().and_then(ScalarValue::try_as_str).flatten() else { return Ok(like) };
    let (mut respelled, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        match (character == escape).then(|| characters.next()) {
            Some(None) => return plan_err!("a LIKE pattern must not end with its escape character"),
            Some(Some(literal @ ('%' | '_' | '\\'))) => respelled.extend(['\\', literal]),
            Some(Some(literal)) => respelled.push(literal),
            None if character == '\\' => respelled.push_str("\\\\"),
            None => respelled.push(character),
        }
    }
    let pattern = ScalarValue::from(respelled).cast_to(&like.pattern.get_type(&DFSchema::empty())?)?;
    Ok(Like { pattern: Box::new(lit(pattern)), escape_char: None, ..like })
}
