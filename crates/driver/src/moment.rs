//! Dates and times that a store keeps as ISO 8601 text, as the integers that Arrow holds.

use arrow::array::timezone::Tz;
use arrow::compute::kernels::cast_utils::{Parser, string_to_datetime};
use arrow::datatypes::Time64MicrosecondType;

use crate::Misfit;

pub const MICROS_PER_DAY: i64 = 86_400_000_000;

/// Microseconds since 1970. A text with an offset is converted to UTC.
pub fn timestamp(text: &str) -> Result<i64, Misfit> {
    const NOT_A_TIMESTAMP: Misfit = Misfit("text that is not an ISO 8601 date or timestamp");
    let utc: Tz = "+00:00".parse().or(Err(NOT_A_TIMESTAMP))?;
    // Arrow insists on the seconds, which people and SQLite may leave out.
    let moment = match text.len() {
        16 => string_to_datetime(&utc, &format!("{text}:00")),
        _ => string_to_datetime(&utc, text),
    };
    let moment = moment.or(Err(NOT_A_TIMESTAMP))?;
    if moment.timestamp_subsec_nanos() % 1000 != 0 {
        return Err(Misfit("a time finer than a microsecond"));
    }
    Ok(moment.timestamp_micros())
}

/// The days since 1970 of a timestamp that falls on midnight.
pub fn whole_days(micros: i64) -> Result<i64, Misfit> {
    (micros % MICROS_PER_DAY == 0).then_some(micros / MICROS_PER_DAY).ok_or(Misfit("a date with a time of day"))
}

/// Microseconds since midnight.
pub fn time(text: &str) -> Result<i64, Misfit> {
    let micros = Time64MicrosecondType::parse(text).filter(|_| text.contains(':'));
    micros.ok_or(Misfit("text that is not a time of day"))
}
