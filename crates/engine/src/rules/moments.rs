//! Keeps dates and timestamps out of nanoseconds, which end in 2262, and keeps the time of day in date arithmetic.

use arrow::compute::kernels::cast_utils::Parser;
use arrow::datatypes::{DataType, Time64MicrosecondType, TimeUnit};
use datafusion::common::{DFSchema, Result, ScalarValue, plan_err};
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, cast, lit};
use sluice_fragment::{instant, is_text, wall_clock};

use crate::functions::{as_duration, clamped_nanoseconds};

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
            ("to_timestamp", [text]) if is_text(&text.get_type(schema)?) => {
                return Ok(cast(std::mem::take(text), instant()));
            }
            ("date_trunc" | "date_bin", [_, moment, ..]) => as_timestamp(moment)?,
            _ => {}
        },
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.is_numerical_operators() => {
            // Adding to a date would drop the hours.
            let has_hours = |side: &Expr| {
                side.get_type(schema).is_ok_and(|kind| matches!(kind, DataType::Interval(_) | DataType::Duration(_)))
                    && !is_whole_days(side)
            };
            if has_hours(left) || has_hours(right) {
                as_timestamp(left)?;
                as_timestamp(right)?;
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

/// Respells operands that meet one of a related type, where that loses nothing.
pub fn align(operands: &mut [&mut Expr], schema: &DFSchema) -> Result<()> {
    let types = operands.iter().map(|operand| operand.get_type(schema)).collect::<Result<Vec<_>>>()?;
    let meets_a_duration = types.iter().any(|data_type| matches!(data_type, DataType::Duration(_)));
    let meets_microseconds =
        types.iter().any(|data_type| matches!(data_type, DataType::Timestamp(TimeUnit::Microsecond, _)));
    for (operand, data_type) in operands.iter_mut().zip(types) {
        **operand = match (std::mem::take(*operand), data_type) {
            (interval, DataType::Interval(_)) if meets_a_duration => as_duration(interval),
            // MySQL's TIME is a duration, and is compared with times and texts.
            (time, DataType::Time64(TimeUnit::Microsecond)) if meets_a_duration => {
                cast(cast(time, DataType::Int64), DataType::Duration(TimeUnit::Microsecond))
            }
            (Expr::Literal(ScalarValue::Utf8(Some(text)), _), _) if meets_a_duration => match clock_length(&text) {
                Some(micros) => lit(ScalarValue::DurationMicrosecond(Some(micros))),
                None => return plan_err!("'{text}' is not a duration; write it as hours:minutes:seconds"),
            },
            (Expr::Literal(ScalarValue::TimestampNanosecond(Some(nanos), zone), _), _)
                if meets_microseconds && nanos % 1000 == 0 =>
            {
                lit(ScalarValue::TimestampMicrosecond(Some(nanos / 1000), zone))
            }
            (other, _) => other,
        };
    }
    Ok(())
}

/// Beside a column of nanoseconds, a moment outside their range compares as the nearest one inside it.
pub fn clamp_to_nanoseconds(operands: &mut [&mut Expr], schema: &DFSchema) -> Result<()> {
    let types = operands.iter().map(|operand| operand.get_type(schema)).collect::<Result<Vec<_>>>()?;
    if types.iter().any(|data_type| matches!(data_type, DataType::Timestamp(TimeUnit::Nanosecond, _))) {
        for (operand, data_type) in operands.iter_mut().zip(types) {
            let is_coarse = matches!(data_type, DataType::Date32 | DataType::Timestamp(TimeUnit::Microsecond, _));
            let is_far_text = operand
                .as_literal()
                .and_then(ScalarValue::try_as_str)
                .flatten()
                .is_some_and(|text| !("1678".."2262").contains(&text));
            if is_coarse || is_far_text {
                **operand = clamped_nanoseconds(cast(std::mem::take(*operand), instant()));
            }
        }
    }
    Ok(())
}

/// The microseconds in `[-]hours:minutes[:seconds]`, where the hours may pass 24.
fn clock_length(text: &str) -> Option<i64> {
    let (hours, rest) = text.trim_start_matches('-').split_once(':')?;
    let length =
        i64::from(hours.parse::<u16>().ok()?) * 3_600_000_000 + Time64MicrosecondType::parse(&format!("00:{rest}"))?;
    Some(if text.starts_with('-') { -length } else { length })
}
