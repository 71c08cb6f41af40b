//! Arrow types as they travel in fragments, and the ones that every store maps to.

use std::ops::Deref;

use arrow::datatypes::{DECIMAL128_MAX_PRECISION, DataType, TimeUnit};
use bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType, skip_field, string};
use prost::{DecodeError, Message};

/// The zone of every zoned timestamp.
pub const UTC: &str = "UTC";

/// The type of a decimal that was declared without a scale. Sampling rows cannot establish one, so this leaves room
/// for the results of a store's own divisions, and for one multiplication by itself.
pub const UNBOUNDED_DECIMAL: DataType = DataType::Decimal256(76, 24);

/// A timestamp with a zone. Microseconds, because nanoseconds end in the year 2262.
pub fn instant() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some(UTC.into()))
}

/// A timestamp without a zone.
pub fn wall_clock() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, None)
}

/// The narrowest decimal type with these digits.
pub fn decimal(precision: u8, scale: i8) -> DataType {
    if precision <= DECIMAL128_MAX_PRECISION {
        DataType::Decimal128(precision, scale)
    } else {
        DataType::Decimal256(precision, scale)
    }
}

/// The precision and scale of a decimal type, or of the decimal that holds an integer type.
pub fn decimal_digits(data_type: &DataType) -> Option<(u8, i8)> {
    match data_type {
        DataType::Int8 | DataType::UInt8 => Some((3, 0)),
        DataType::Int16 | DataType::UInt16 => Some((5, 0)),
        DataType::Int32 | DataType::UInt32 => Some((10, 0)),
        DataType::Int64 => Some((19, 0)),
        DataType::UInt64 => Some((20, 0)),
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => Some((*precision, *scale)),
        _ => None,
    }
}

pub fn is_text(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

pub fn is_binary(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Binary | DataType::LargeBinary | DataType::BinaryView)
}

/// The protobuf message `Type`, held parsed so that one process never turns a type into text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub DataType);

const ARROW_TAG: u32 = 1;

impl Default for Type {
    fn default() -> Self {
        Self(DataType::Null)
    }
}

impl Deref for Type {
    type Target = DataType;

    fn deref(&self) -> &DataType {
        &self.0
    }
}

impl Message for Type {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        string::encode(ARROW_TAG, &self.0.to_string(), buffer);
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        if tag != ARROW_TAG {
            return skip_field(wire_type, tag, buffer, context);
        }
        let mut spelling = String::new();
        string::merge(wire_type, &mut spelling, buffer, context)?;
        #[allow(deprecated, reason = "prost offers no other way to fail a hand-written message")]
        let parsed = spelling.parse().map_err(|_| DecodeError::new(format!("unknown type {spelling}")))?;
        self.0 = parsed;
        Ok(())
    }

    fn encoded_len(&self) -> usize {
        string::encoded_len(ARROW_TAG, &self.0.to_string())
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_survive_the_wire() {
        for data_type in [instant(), UNBOUNDED_DECIMAL, DataType::new_list(DataType::Utf8, true)] {
            let sent = Type(data_type);
            assert_eq!(Type::decode(sent.encode_to_vec().as_slice()), Ok(sent));
        }
    }
}
