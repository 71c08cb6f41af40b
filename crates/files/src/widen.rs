//! The type of a column that several files, or several cells, give different types.

use arrow::datatypes::{DECIMAL256_MAX_PRECISION, DataType, Field, Fields, TimeUnit};
use sluice_fragment::{decimal, decimal_digits};

/// Far more than a table has. It is reached when keys are data, as in an object that maps ids to values.
pub const MAX_COLUMNS: usize = 4096;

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

/// The type of an integer in a text file, until `settled`. It tells whether a double could hold it too.
pub fn written_integer(value: i64) -> DataType {
    DataType::Decimal128(if value.unsigned_abs() < 10_u64.pow(15) { 15 } else { 19 }, 0)
}

/// The same for values that are written as text, which can always be read as text again.
pub fn as_written(left: &DataType, right: &DataType) -> Option<DataType> {
    if left.is_nested() && right.is_nested() {
        return nested(left, right, as_written);
    }
    let fits_a_double = |data_type: &DataType| match *data_type {
        DataType::Decimal128(precision, scale) => i16::from(precision) - i16::from(scale) <= 15 && scale <= 9,
        _ => data_type.is_floating(),
    };
    without_loss(left, right).or_else(|| match (left, right) {
        _ if left.is_nested() || right.is_nested() => None,
        _ if fits_a_double(left) && fits_a_double(right) => Some(DataType::Float64),
        _ => Some(DataType::Utf8),
    })
}

/// The type of a text file's column once every value has been seen. One with no value at all is text.
pub fn settled(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Decimal128(..=19, 0) => DataType::Int64,
        DataType::Null => DataType::Utf8,
        DataType::List(item) => DataType::new_list(settled(item.data_type()), true),
        DataType::Struct(fields) => DataType::Struct(
            fields.iter().map(|field| Field::new(field.name(), settled(field.data_type()), true)).collect(),
        ),
        other => other.clone(),
    }
}

/// The fields of both, matched by name. The error names a field that cannot be had.
pub fn fields(left: &Fields, right: &Fields, widen: Widen) -> Result<Fields, String> {
    let merged = left.iter().map(|field| {
        let other = right.find(field.name()).map_or(&DataType::Null, |(_, other)| other.data_type());
        Ok(Field::new(field.name(), widen(field.data_type(), other).ok_or_else(|| field.name().clone())?, true))
    });
    let added = right.iter().filter(|field| left.find(field.name()).is_none());
    let all: Fields =
        merged.chain(added.map(|field| Ok(Field::clone(field).with_nullable(true)))).collect::<Result<_, String>>()?;
    all.get(MAX_COLUMNS)
        .map_or(Ok(all.clone()), |extra| Err(format!("{}, key number {},", extra.name(), MAX_COLUMNS + 1)))
}

pub type Widen = fn(&DataType, &DataType) -> Option<DataType>;

fn nested(left: &DataType, right: &DataType, widen: Widen) -> Option<DataType> {
    match (left, right) {
        (DataType::List(left), DataType::List(right)) => {
            Some(DataType::new_list(widen(left.data_type(), right.data_type())?, true))
        }
        (DataType::Struct(left), DataType::Struct(right)) => fields(left, right, widen).ok().map(DataType::Struct),
        _ => None,
    }
}
