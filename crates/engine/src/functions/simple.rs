//! Small functions that only rewrites call.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::try_binary;
use arrow::datatypes::{DataType, Int64Type, IntervalMonthDayNano, IntervalMonthDayNanoType, IntervalUnit};
use arrow::error::ArrowError;
use datafusion::common::{Result, exec_err};
use datafusion::logical_expr::{ColumnarValue, Expr, Volatility, create_udf};

/// `interval * count`.
pub fn repeated(interval: Expr, count: Expr) -> Expr {
    fn multiply(interval: IntervalMonthDayNano, count: i64) -> Option<IntervalMonthDayNano> {
        let part = |part: i32| i64::from(part).checked_mul(count)?.try_into().ok();
        Some(IntervalMonthDayNano::new(
            part(interval.months)?,
            part(interval.days)?,
            interval.nanoseconds.checked_mul(count)?,
        ))
    }
    let interval_type = DataType::Interval(IntervalUnit::MonthDayNano);
    call("repeat_interval", [interval, count], interval_type, |intervals, counts| {
        let overflow = || ArrowError::ArithmeticOverflow("an interval would overflow".into());
        let (intervals, counts) =
            (intervals.as_primitive::<IntervalMonthDayNanoType>(), counts.as_primitive::<Int64Type>());
        let product = |interval, count| multiply(interval, count).ok_or_else(overflow);
        Ok(Arc::new(try_binary::<_, _, _, IntervalMonthDayNanoType>(intervals, counts, product)?))
    })
}

/// The `value` of a scalar subquery that has `count` rows.
pub fn single(value: Expr, data_type: DataType, count: Expr) -> Expr {
    call("single_row", [value, count], data_type, |values, counts| {
        if counts.as_primitive::<Int64Type>().iter().flatten().any(|count| count > 1) {
            return exec_err!("a scalar subquery gave more than one row");
        }
        Ok(values.clone())
    })
}

/// A function of a value and a count, which gives a value of the same type.
fn call(name: &str, args: [Expr; 2], data_type: DataType, run: fn(&ArrayRef, &ArrayRef) -> Result<ArrayRef>) -> Expr {
    let invoke = move |args: &[ColumnarValue]| {
        let arrays = ColumnarValue::values_to_arrays(args)?;
        run(&arrays[0], &arrays[1]).map(ColumnarValue::Array)
    };
    create_udf(name, vec![data_type.clone(), DataType::Int64], data_type, Volatility::Immutable, Arc::new(invoke))
        .call(args.into())
}
