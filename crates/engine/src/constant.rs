//! Constants between DataFusion's form and the fragment's.

use arrow::datatypes::{DataType, i256};
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use sluice_fragment::{Scalar, Value};

/// `None` for a type that fragments do not carry.
pub fn to_value(constant: &ScalarValue) -> Option<Value> {
    use ScalarValue as S;
    let scalar = match constant {
        _ if constant.is_null() => return Some(Value { scalar: None }),
        S::Boolean(value) => Scalar::Boolean((*value)?),
        S::Int8(value) => Scalar::Int((*value)?.into()),
        S::Int16(value) => Scalar::Int((*value)?.into()),
        S::Int32(value) | S::Date32(value) => Scalar::Int((*value)?.into()),
        S::Int64(value) | S::Time64Microsecond(value) => Scalar::Int((*value)?),
        S::TimestampMicrosecond(value, _) | S::TimestampNanosecond(value, _) => Scalar::Int((*value)?),
        S::UInt8(value) => Scalar::Uint((*value)?.into()),
        S::UInt16(value) => Scalar::Uint((*value)?.into()),
        S::UInt32(value) => Scalar::Uint((*value)?.into()),
        S::UInt64(value) => Scalar::Uint((*value)?),
        S::Float32(value) => Scalar::FloatBits(f64::from((*value)?).to_bits()),
        S::Float64(value) => Scalar::FloatBits((*value)?.to_bits()),
        S::Decimal128(value, _, 0..) => Scalar::Unscaled((*value)?.to_string()),
        S::Decimal256(value, _, 0..) => Scalar::Unscaled((*value)?.to_string()),
        S::Utf8(text) | S::LargeUtf8(text) | S::Utf8View(text) => Scalar::Text(text.clone()?),
        S::Binary(bytes) | S::LargeBinary(bytes) | S::BinaryView(bytes) => Scalar::Binary(bytes.clone()?),
        _ => return None,
    };
    Some(Value { scalar: Some(scalar) })
}

pub fn from_value(value: &Value, data_type: &DataType) -> Result<ScalarValue> {
    use ScalarValue as S;
    let malformed = || internal_datafusion_err!("a fragment's constant is not a {data_type}");
    let Some(scalar) = value.scalar.clone() else { return S::try_from(data_type) };
    let constant = match (scalar, data_type) {
        (Scalar::Boolean(value), _) => value.into(),
        (Scalar::Int(value), _) => value.into(),
        (Scalar::Uint(value), _) => value.into(),
        (Scalar::FloatBits(bits), _) => f64::from_bits(bits).into(),
        (Scalar::Unscaled(digits), DataType::Decimal128(precision, scale)) => {
            S::Decimal128(Some(digits.parse().map_err(|_| malformed())?), *precision, *scale)
        }
        (Scalar::Unscaled(digits), DataType::Decimal256(precision, scale)) => {
            S::Decimal256(Some(i256::from_string(&digits).ok_or_else(malformed)?), *precision, *scale)
        }
        (Scalar::Unscaled(_), _) => return Err(malformed()),
        (Scalar::Text(text), _) => text.into(),
        (Scalar::Binary(bytes), _) => S::Binary(Some(bytes)),
    };
    constant.cast_to(data_type)
}
