//! Values in the binary format.

use std::error::Error;

use arrow::datatypes::IntervalMonthDayNano;
use sluice_driver::moment::MICROS_PER_DAY;
use sluice_driver::{ColumnBuilder, Misfit};
use tokio_postgres::types::{FromSql, Kind, Type};

/// From 1970, where Arrow counts from, to 2000, where PostgreSQL does.
const EPOCH_DAYS: i64 = 10_957;

/// A value's bytes, borrowed from the row.
pub struct Raw<'a>(pub &'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &Type, raw: &'a [u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(raw))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// Chosen by the type that the store reports for the result, never by the one that was expected.
pub enum Decoder {
    Bool,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    Numeric,
    Bytes,
    Padded,
    Date,
    Time,
    Timestamp,
    Interval,
    Array(Box<Decoder>),
}

impl Decoder {
    pub fn new(wire_type: &Type) -> Option<Self> {
        if let Kind::Array(item) = wire_type.kind() {
            return Some(Self::Array(Box::new(Self::new(item)?)));
        }
        Some(match *wire_type {
            Type::BOOL => Self::Bool,
            Type::INT2 => Self::Int2,
            Type::INT4 => Self::Int4,
            Type::INT8 => Self::Int8,
            Type::FLOAT4 => Self::Float4,
            Type::FLOAT8 => Self::Float8,
            Type::NUMERIC => Self::Numeric,
            Type::TEXT | Type::VARCHAR | Type::BYTEA => Self::Bytes,
            Type::BPCHAR => Self::Padded,
            Type::DATE => Self::Date,
            Type::TIME => Self::Time,
            Type::TIMESTAMP | Type::TIMESTAMPTZ => Self::Timestamp,
            Type::INTERVAL => Self::Interval,
            _ => return None,
        })
    }

    #[inline]
    pub fn decode(&self, value: Option<&[u8]>, column: &mut ColumnBuilder) -> Result<(), Misfit> {
        let Some(mut bytes) = value else {
            column.push_null();
            return Ok(());
        };
        let bytes = &mut bytes;
        match self {
            Self::Bool => column.push_int(u8::from_be_bytes(take(bytes)?)),
            Self::Int2 => column.push_int(i16::from_be_bytes(take(bytes)?)),
            Self::Int4 => column.push_int(i32::from_be_bytes(take(bytes)?)),
            Self::Int8 => column.push_int(i64::from_be_bytes(take(bytes)?)),
            Self::Float4 => column.push_float(f32::from_be_bytes(take(bytes)?).into()),
            Self::Float8 => column.push_float(f64::from_be_bytes(take(bytes)?)),
            Self::Numeric => numeric(bytes, column),
            Self::Bytes => column.push_bytes(bytes),
            Self::Padded => {
                let length = bytes.iter().rposition(|byte| *byte != b' ').map_or(0, |last| last + 1);
                column.push_bytes(&bytes[..length])
            }
            Self::Date => match i32::from_be_bytes(take(bytes)?) {
                i32::MIN | i32::MAX => Err(Misfit("an infinite date")),
                days => column.push_int(i64::from(days) + EPOCH_DAYS),
            },
            Self::Time => match i64::from_be_bytes(take(bytes)?) {
                MICROS_PER_DAY => Err(Misfit("the time 24:00")),
                micros => column.push_int(micros),
            },
            Self::Timestamp => match i64::from_be_bytes(take(bytes)?) {
                i64::MIN | i64::MAX => Err(Misfit("an infinite timestamp")),
                micros => column.push_int(i128::from(micros) + i128::from(EPOCH_DAYS * MICROS_PER_DAY)),
            },
            Self::Interval => {
                let nanoseconds = i64::from_be_bytes(take(bytes)?).checked_mul(1000).ok_or(Misfit::OVERFLOW)?;
                let (days, months) = (i32::from_be_bytes(take(bytes)?), i32::from_be_bytes(take(bytes)?));
                column.push_interval(IntervalMonthDayNano { months, days, nanoseconds })
            }
            Self::Array(item) => column.push_list(|items| item.decode_items(bytes, items)),
        }
    }

    #[inline(never)]
    fn decode_items(&self, bytes: &mut &[u8], items: &mut ColumnBuilder) -> Result<(), Misfit> {
        let dimensions = i32::from_be_bytes(take(bytes)?);
        let _flags_and_item_type: [u8; 8] = take(bytes)?;
        match dimensions {
            0 => return Ok(()),
            1 => {}
            _ => return Err(Misfit("an array of more than one dimension")),
        }
        let count = i32::from_be_bytes(take(bytes)?);
        let _lower_bound: [u8; 4] = take(bytes)?;
        for _ in 0..count {
            let length = usize::try_from(i32::from_be_bytes(take(bytes)?)).ok();
            let value = length.map(|length| bytes.split_off(..length).ok_or(Misfit::MALFORMED)).transpose()?;
            self.decode(value, items)?;
        }
        Ok(())
    }
}

#[inline]
fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Misfit> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(Misfit::MALFORMED)?;
    *bytes = rest;
    Ok(*taken)
}

/// A header, then digits in base 10,000, of which the first is worth 10,000 to the power of the weight.
#[inline]
fn numeric(bytes: &mut &[u8], column: &mut ColumnBuilder) -> Result<(), Misfit> {
    let [_, _, weight_high, weight_low, sign, _, _, _] = take(bytes)?;
    let negative = match sign {
        0x00 => false,
        0x40 => true,
        0xC0 => return Err(Misfit("NaN")),
        _ => return Err(Misfit("an infinite number")),
    };
    let (groups, _) = bytes.as_chunks::<2>();
    let exponent = (i32::from(i16::from_be_bytes([weight_high, weight_low])) + 1 - groups.len() as i32) * 4;
    let values = groups.iter().map(|group| u16::from_be_bytes(*group));
    if groups.len() > 4 {
        let digits: Vec<u8> =
            values.flat_map(|group| [1000, 100, 10, 1].map(|place| b'0' + (group / place % 10) as u8)).collect();
        return column.push_digits(negative, &digits, exponent);
    }
    let magnitude = values.fold(0, |sum, group| sum * 10_000 + i64::from(group));
    column.push_scaled(if negative { -magnitude } else { magnitude }, exponent)
}
