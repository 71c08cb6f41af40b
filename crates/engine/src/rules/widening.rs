use arrow::datatypes::{DataType, TimeUnit};
use sluice_fragment::{UTC, decimal_digits, is_binary, is_text};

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
