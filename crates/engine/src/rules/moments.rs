//! Keeps dates and timestamps out of nanoseconds, which end in 2262, and keeps the time of day in date arithmetic.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::functions::datetime::to_timestamp_micros;
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, Operator, cast};
use sluice_fragment::{UTC, instant, is_text, wall_clock};

use crate::functions::repeated;

/// `expr` has not been coerced yet, but its operands have.
pub fn in_expression(mut expr: Expr, schema: &DFSchema) -> Result<Expr> {
    let as_timestamp = |date: &mut Expr| -> Result<()> {
        if date.get_type(schema)? == DataType::Date32 {
            *date = cast(std::mem::take(date), wall_clock());
        }
        Ok(())
    };
    match &mut expr {
        Expr::ScalarFunction(call) => match (call.func.name(), call.args.as_mut_slice()) {
            ("now", []) => return Ok(cast(expr, instant())),
            ("to_timestamp", [text, ..]) if is_text(&text.get_type(schema)?) => {
                let mut options = ConfigOptions::new();
                options.execution.time_zone = Some(UTC.into());
                call.func = to_timestamp_micros(&options);
            }
            ("date_trunc" | "date_bin", [_, moment, ..]) => as_timestamp(moment)?,
            _ => {}
        },
        // This is how AT TIME ZONE is planned.
        Expr::Cast(planned) => {
            if let DataType::Timestamp(TimeUnit::Nanosecond, zone @ Some(_)) = planned.field.data_type()
                && matches!(planned.expr.get_type(schema)?, DataType::Timestamp(TimeUnit::Microsecond, _))
            {
                let data_type = DataType::Timestamp(TimeUnit::Microsecond, zone.clone());
                return Ok(cast(std::mem::take(&mut planned.expr), data_type));
            }
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.is_numerical_operators() => {
            let (left_type, right_type) = (left.get_type(schema)?, right.get_type(schema)?);
            for (span, span_type, other, other_type) in
                [(0, &left_type, 1, &right_type), (1, &right_type, 0, &left_type)]
            {
                let sides = [left.as_mut(), right.as_mut()];
                match span_type {
                    DataType::Interval(_) if *op == Operator::Multiply && other_type.is_integer() => {
                        return Ok(repeated(sides[span].clone(), cast(sides[other].clone(), DataType::Int64)));
                    }
                    // Adding to a date would drop the hours.
                    DataType::Interval(_) | DataType::Duration(_) if !is_whole_days(sides[span]) => {
                        as_timestamp(sides[other])?
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
    Ok(expr)
}

fn is_whole_days(span: &Expr) -> bool {
    match span {
        Expr::Literal(ScalarValue::IntervalMonthDayNano(Some(interval)), _) => interval.nanoseconds == 0,
        Expr::Negative(span) => is_whole_days(span),
        _ => false,
    }
}
