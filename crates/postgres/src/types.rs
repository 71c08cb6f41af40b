//! PostgreSQL's types as Arrow's. A type that Arrow has no match for is read as its text.

use arrow::datatypes::{DECIMAL256_MAX_PRECISION, DataType, IntervalUnit, TimeUnit};
use sluice_fragment::{UNBOUNDED_DECIMAL, decimal, instant, wall_clock};

/// The type of a column whose base type has this built-in name and modifier.
pub fn arrow_type(name: &str, modifier: i32) -> DataType {
    match name {
        "bool" => DataType::Boolean,
        "int2" => DataType::Int16,
        "int4" => DataType::Int32,
        "int8" | "oid" => DataType::Int64,
        "bit" if (1..64).contains(&modifier) => DataType::Int64,
        "bit" if modifier == 64 => DataType::UInt64,
        "float4" => DataType::Float32,
        "float8" => DataType::Float64,
        "numeric" => numeric(modifier),
        // The locale decides its decimals, and no currency has more than four.
        "money" => DataType::Decimal128(23, 4),
        "bytea" => DataType::Binary,
        "date" => DataType::Date32,
        "time" => DataType::Time64(TimeUnit::Microsecond),
        "timestamp" => wall_clock(),
        "timestamptz" => instant(),
        "interval" => DataType::Interval(IntervalUnit::MonthDayNano),
        _ => DataType::Utf8,
    }
}

fn numeric(modifier: i32) -> DataType {
    // After a four-byte header: the precision in the high half, and the scale in eleven signed bits.
    let Some(packed) = modifier.checked_sub(4).filter(|packed| *packed >= 0) else { return UNBOUNDED_DECIMAL };
    let (precision, scale) = (packed >> 16, ((packed & 0x7ff) ^ 0x400) - 0x400);
    // The store allows a negative scale, and one above the precision.
    let (precision, scale) = ((precision - scale.min(0)).max(scale), scale.max(0));
    let widest = i32::from(DECIMAL256_MAX_PRECISION);
    match (precision <= widest, scale <= widest / 2) {
        (true, _) => decimal(precision as u8, scale as i8),
        (false, true) => decimal(DECIMAL256_MAX_PRECISION, scale as i8),
        (false, false) => UNBOUNDED_DECIMAL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unusual_scales_become_ordinary_decimals() {
        let declared = |precision: i32, scale: i32| numeric(((precision << 16) | (scale & 0x7ff)) + 4);
        assert_eq!(declared(8, 2), DataType::Decimal128(8, 2));
        assert_eq!(declared(2, -3), DataType::Decimal128(5, 0));
        assert_eq!(declared(3, 5), DataType::Decimal128(5, 5));
        assert_eq!(declared(100, 2), DataType::Decimal256(76, 2));
        assert_eq!(numeric(-1), UNBOUNDED_DECIMAL);
    }
}
