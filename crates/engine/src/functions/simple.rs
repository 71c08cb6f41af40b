//! Small functions that only rewrites call.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringArray};
use arrow::compute::try_binary;
use arrow::datatypes::{
    ArrowNativeTypeOp, DataType, Decimal128Type, DurationMicrosecondType, Int64Type, IntervalMonthDayNano,
    IntervalMonthDayNanoType, IntervalUnit, TimeUnit, TimestampMicrosecondType, TimestampNanosecondType,
};
use arrow::error::ArrowError;
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::logical_expr::{ColumnarValue, Expr, Volatility, cast, create_udf, lit};
use sluice_fragment::{UTC, instant};

pub const WHOLE_QUOTIENT: &str = "whole_quotient";

const INTERVAL: DataType = DataType::Interval(IntervalUnit::MonthDayNano);

/// `interval * count`.
pub fn repeated(interval: Expr, count: Expr) -> Expr {
    fn multiply(interval: IntervalMonthDayNano, count: i64) -> Option<IntervalMonthDayNano> {
        let part = |part: i32| i64::from(part).checked_mul(count)?.try_into().ok();
        let nanoseconds = interval.nanoseconds.checked_mul(count)?;
        Some(IntervalMonthDayNano::new(part(interval.months)?, part(interval.days)?, nanoseconds))
    }
    call("repeat_interval", [(interval, INTERVAL), (count, DataType::Int64)], INTERVAL, |args| {
        let overflow = || ArrowError::ArithmeticOverflow("an interval would overflow".into());
        let (intervals, counts) =
            (args[0].as_primitive::<IntervalMonthDayNanoType>(), args[1].as_primitive::<Int64Type>());
        let product = |interval, count| multiply(interval, count).ok_or_else(overflow);
        Ok(Arc::new(try_binary::<_, _, _, IntervalMonthDayNanoType>(intervals, counts, product)?))
    })
}

/// An interval as a length of time, with a day of 24 hours.
pub fn as_duration(interval: Expr) -> Expr {
    call("as_duration", [(interval, INTERVAL)], DataType::Duration(TimeUnit::Microsecond), |args| {
        let length = |interval: IntervalMonthDayNano| {
            let days = i64::from(interval.days).checked_mul(86_400_000_000).filter(|_| interval.months == 0);
            let length = days.and_then(|days| days.checked_add(interval.nanoseconds / 1000));
            length.ok_or_else(|| {
                exec_datafusion_err!("months and years have no fixed length; compare a duration with days")
            })
        };
        Ok(Arc::new(
            args[0].as_primitive::<IntervalMonthDayNanoType>().try_unary::<_, DurationMicrosecondType, _>(length)?,
        ))
    })
}

/// An instant in nanoseconds, or the nearest that they can hold.
pub fn clamped_nanoseconds(moment: Expr) -> Expr {
    call(
        "clamp_to_nanoseconds",
        [(moment, instant())],
        DataType::Timestamp(TimeUnit::Nanosecond, Some(UTC.into())),
        |args| {
            let micros = args[0].as_primitive::<TimestampMicrosecondType>();
            Ok(Arc::new(
                micros.unary::<_, TimestampNanosecondType>(|micros| micros.saturating_mul(1000)).with_timezone(UTC),
            ))
        },
    )
}

/// Integer division for operands that only a decimal can hold together.
pub fn whole_quotient(dividend: Expr, divisor: Expr) -> Expr {
    const WHOLE: DataType = DataType::Decimal128(38, 0);
    call(WHOLE_QUOTIENT, [(dividend, WHOLE), (divisor, WHOLE)], WHOLE, |args| {
        let (dividends, divisors) =
            (args[0].as_primitive::<Decimal128Type>(), args[1].as_primitive::<Decimal128Type>());
        Ok(Arc::new(
            try_binary::<_, _, _, Decimal128Type>(dividends, divisors, i128::div_checked)?.with_data_type(WHOLE),
        ))
    })
}

/// A LIKE pattern whose escape character is `escape`, with backslash in its place.
pub fn with_backslashes(pattern: Expr, escape: char) -> Expr {
    fn respell(pattern: &str, escape: &str) -> Result<String> {
        let (mut respelled, mut characters) = (String::new(), pattern.chars());
        while let Some(character) = characters.next() {
            match escape.starts_with(character).then(|| characters.next()) {
                Some(None) => return exec_err!("a LIKE pattern must not end with its escape character"),
                Some(Some(literal @ ('%' | '_' | '\\'))) => respelled.extend(['\\', literal]),
                Some(Some(literal)) => respelled.push(literal),
                None if character == '\\' => respelled.push_str("\\\\"),
                None => respelled.push(character),
            }
        }
        Ok(respelled)
    }
    call(
        "with_backslashes",
        [(pattern, DataType::Utf8), (lit(escape.to_string()), DataType::Utf8)],
        DataType::Utf8,
        |args| {
            let pairs = args[0].as_string::<i32>().iter().zip(args[1].as_string::<i32>());
            let respelled = pairs.map(|(pattern, escape)| {
                pattern.zip(escape).map(|(pattern, escape)| respell(pattern, escape)).transpose()
            });
            Ok(Arc::new(respelled.collect::<Result<StringArray>>()?))
        },
    )
}

/// The `value` of a scalar subquery that has `count` rows.
pub fn single(value: Expr, data_type: DataType, count: Expr) -> Expr {
    call("single_row", [(value, data_type.clone()), (count, DataType::Int64)], data_type, |args| {
        if args[1].as_primitive::<Int64Type>().iter().flatten().any(|count| count > 1) {
            return exec_err!("a scalar subquery gave more than one row");
        }
        Ok(args[0].clone())
    })
}

/// Calls `run` on the arguments, each cast to the type beside it.
fn call<const N: usize>(
    name: &str,
    args: [(Expr, DataType); N],
    result: DataType,
    run: fn(&[ArrayRef]) -> Result<ArrayRef>,
) -> Expr {
    let invoke = move |args: &[ColumnarValue]| run(&ColumnarValue::values_to_arrays(args)?).map(ColumnarValue::Array);
    let types = args.iter().map(|(_, data_type)| data_type.clone()).collect();
    let args = args.into_iter().map(|(arg, data_type)| cast(arg, data_type)).collect();
    create_udf(name, types, result, Volatility::Immutable, Arc::new(invoke)).call(args)
}
