//! The type of a column that several files, or several cells, give different types.

use std::sync::Arc;

use arrow::datatypes::{DECIMAL256_MAX_PRECISION, DataType, Field, Fields, TimeUnit};
use sluice_fragment::{decimal, decimal_digits};

/// The type that holds every value of both, if there is one.
pub fn without_loss(left: &DataType, right: &DataType) -> Option<DataType> {
    use DataType::{Date32, Float32, Float64, Int64, Null, Timestamp};
    let one_way = |narrow: &DataType, wide: &DataType| match (narrow, wide) {
        (Null, _) | (Float32, Float64) | (Date32, Timestamp(TimeUnit::Microsecond, None)) => Some(wide.clone()),
        (Timestamp(TimeUnit::Microsecond, zone), Timestamp(TimeUnit::Nanosecond, other)) if zone == other => {
            Some(wide.clone())
        }
        _ if !narrow.is_integer() => None,
        _ if wide.is_floating() => (narrow.primitive_width() <= Some(4)).then_some(Float64),
        _ if wide.is_integer() && sluice_engine::is_widening(narrow, wide) => Some(wide.clone()),
        _ => (wide.is_integer() && narrow.primitive_width() < Some(8) && wide.primitive_width() < Some(8))
            .then_some(Int64),
    };
    if left == right {
        return Some(left.clone());
    }
    nested(left, right, without_loss).or_else(|| one_way(left, right)).or_else(|| one_way(right, left)).or_else(|| {
        let ((left_precision, left_scale), (right_precision, right_scale)) =
            (decimal_digits(left)?, decimal_digits(right)?);
        let scale = left_scale.max(right_scale);
        let whole = (i16::from(left_precision) - i16::from(left_scale))
            .max(i16::from(right_precision) - i16::from(right_scale));
        let precision = u8::try_from(whole + i16::from(scale)).ok()?;
        (precision <= DECIMAL256_MAX_PRECISION).then(|| decimal(precision, scale))
    })
}

/// The same for values that are written as text, which can always be read as text again.
pub fn as_written(left: &DataType, right: &DataType) -> Option<DataType> {
    if left.is_nested() && right.is_nested() {
        return nested(left, right, as_written);
    }
    without_loss(left, right).or_else(|| match (left, right) {
        _ if left.is_nested() || right.is_nested() => None,
        _ if left.is_numeric() && right.is_numeric() => Some(DataType::Float64),
        _ => Some(DataType::Utf8),
    })
}

pub type Widen = fn(&DataType, &DataType) -> Option<DataType>;

fn nested(left: &DataType, right: &DataType, widen: Widen) -> Option<DataType> {
    match (left, right) {
        (DataType::List(left), DataType::List(right)) => {
            Some(DataType::new_list(widen(left.data_type(), right.data_type())?, true))
        }
        (DataType::Struct(left), DataType::Struct(right)) => {
            let merged = left.iter().map(|field| match right.find(field.name()) {
                Some((_, other)) => {
                    Some(Arc::new(Field::new(field.name(), widen(field.data_type(), other.data_type())?, true)))
                }
                None => Some(Arc::new(Field::clone(field).with_nullable(true))),
            });
            let added = right.iter().filter(|field| left.find(field.name()).is_none());
            let added = added.map(|field| Some(Arc::new(Field::clone(field).with_nullable(true))));
            merged.chain(added).collect::<Option<Fields>>().map(DataType::Struct)
        }
        _ => None,
    }
}
