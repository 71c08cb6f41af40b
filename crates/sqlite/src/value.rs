//! Holds a stored value to its column's declared type.
//!
//! Fetching a column and computing with it in the store both go through `conform`, so they agree on what each value
//! means and on which are errors.

use arrow::datatypes::DataType;
use rusqlite::types::ValueRef;
use sluice_driver::moment::{self, MICROS_PER_DAY};
use sluice_driver::{ColumnBuilder, Misfit};

/// The Julian day number of 1970-01-01 at midnight.
const UNIX_EPOCH_JULIAN_DAY: f64 = 2_440_587.5;

/// The value as Arrow holds it: an integer for a boolean, date, time or short decimal. A number that becomes text is
/// written into `scratch`.
pub fn conform<'a>(value: ValueRef<'a>, data_type: &DataType, scratch: &'a mut String) -> Result<ValueRef<'a>, Misfit> {
    let integer = |value: i64| Ok(ValueRef::Integer(value));
    match (data_type, value) {
        (_, ValueRef::Null)
        | (DataType::Int64, ValueRef::Integer(_))
        | (DataType::Boolean, ValueRef::Integer(0 | 1))
        | (DataType::Float64, ValueRef::Real(_)) => Ok(value),
        (DataType::Float64, ValueRef::Integer(whole)) if (whole as f64) as i128 == i128::from(whole) => {
            Ok(ValueRef::Real(whole as f64))
        }
        (DataType::Boolean, ValueRef::Text(text)) if text.eq_ignore_ascii_case(b"true") => integer(1),
        (DataType::Boolean, ValueRef::Text(text)) if text.eq_ignore_ascii_case(b"false") => integer(0),
        (DataType::Utf8, ValueRef::Text(bytes)) => text(bytes).map(|_| value),
        (DataType::Utf8, ValueRef::Integer(whole)) => Ok(written(whole.to_string(), scratch)),
        (DataType::Utf8, ValueRef::Real(number)) => Ok(written(format!("{number:?}"), scratch)),
        (DataType::Binary, ValueRef::Blob(bytes) | ValueRef::Text(bytes)) => Ok(ValueRef::Blob(bytes)),
        (DataType::Date32, _) => integer(moment::whole_days(timestamp(value)?)?),
        (DataType::Timestamp(..), _) => integer(timestamp(value)?),
        (DataType::Time64(_), ValueRef::Text(bytes)) => integer(moment::time(text(bytes)?)?),
        (DataType::Decimal128(..=18, _), _) => integer(sluice_driver::unscaled(&number(value)?, data_type)?),
        _ => Err(misfit(value)),
    }
}

/// Pushes a table's value.
pub fn push_stored(value: ValueRef, column: &mut ColumnBuilder) -> Result<(), Misfit> {
    if column.data_type().is_decimal() && value != ValueRef::Null {
        return column.push_number(number(value)?.as_bytes());
    }
    push_computed(conform(value, column.data_type(), &mut String::new())?, column)
}

/// Pushes a value that is already as Arrow holds it.
pub fn push_computed(value: ValueRef, column: &mut ColumnBuilder) -> Result<(), Misfit> {
    match value {
        ValueRef::Null => column.push_null(),
        ValueRef::Integer(value) => column.push_int(value)?,
        ValueRef::Real(value) => column.push_float(value)?,
        ValueRef::Text(wide_sum) if column.data_type().is_numeric() => {
            column.push_int(text(wide_sum)?.parse::<i128>().or(Err(Misfit::MALFORMED))?)?;
        }
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => column.push_bytes(bytes)?,
    }
    Ok(())
}

/// A decimal column's value in writing.
fn number(value: ValueRef) -> Result<String, Misfit> {
    match value {
        ValueRef::Integer(whole) => Ok(whole.to_string()),
        // The store keeps fifteen significant digits of a decimal; the rest is the noise of binary floats.
        ValueRef::Real(number) if number.is_finite() && number.abs() < 1e15 => {
            Ok(format!("{number:.14e}").parse::<f64>().unwrap_or(number).to_string())
        }
        ValueRef::Real(number) if number.is_finite() => Ok(number.to_string()),
        ValueRef::Text(bytes) => Ok(text(bytes)?.trim().to_owned()),
        _ => Err(misfit(value)),
    }
}

/// The store's three spellings of a moment: ISO 8601 text, whole seconds since 1970, and a Julian day with a fraction.
fn timestamp(value: ValueRef) -> Result<i64, Misfit> {
    /// The years 1 to 9999. Outside them, a number is more likely to be in some other unit.
    const DAYS: std::ops::Range<i64> = -719_162..2_932_897;
    let micros = match value {
        ValueRef::Text(bytes) => return moment::timestamp(text(bytes)?),
        ValueRef::Integer(seconds) => seconds.checked_mul(1_000_000),
        ValueRef::Real(day) => (((day - UNIX_EPOCH_JULIAN_DAY) * 86_400_000.0).round() as i64).checked_mul(1000),
        _ => None,
    };
    micros.filter(|micros| DAYS.contains(&micros.div_euclid(MICROS_PER_DAY))).ok_or(misfit(value))
}

fn written(text: String, scratch: &mut String) -> ValueRef<'_> {
    *scratch = text;
    ValueRef::Text(scratch.as_bytes())
}

fn text(bytes: &[u8]) -> Result<&str, Misfit> {
    std::str::from_utf8(bytes).or(Err(Misfit::NOT_UTF8))
}

fn misfit(value: ValueRef) -> Misfit {
    Misfit(match value {
        ValueRef::Text(_) => "text",
        ValueRef::Blob(_) => "a blob",
        _ => "a number that does not fit",
    })
}

#[cfg(test)]
mod tests {
    use sluice_fragment::wall_clock;

    use super::*;

    fn integer(value: ValueRef, data_type: &DataType) -> Result<i64, Misfit> {
        match conform(value, data_type, &mut String::new())? {
            ValueRef::Integer(value) => Ok(value),
            other => panic!("{other:?} is not an integer"),
        }
    }

    #[test]
    fn every_spelling_of_a_moment_is_the_same_moment() {
        let texts = ["2024-03-01 12:00", "2024-03-01T12:00:00", "2024-03-01 14:00:00.000+02:00"];
        let numbers = [ValueRef::Integer(1_709_294_400), ValueRef::Real(2_460_371.0)];
        for value in texts.map(ValueRef::from).into_iter().chain(numbers) {
            assert_eq!(integer(value, &wall_clock()), Ok(1_709_294_400_000_000), "{value:?}");
        }
    }

    #[test]
    fn a_decimal_loses_binary_noise_but_never_a_digit() {
        let money = DataType::Decimal128(8, 2);
        assert_eq!(integer(ValueRef::Real(0.1 + 0.2), &money), Ok(30));
        assert!(integer(ValueRef::Real(1.005), &money).is_err());
    }
}
