//! One column under construction. Values go straight into Arrow's buffers, with no allocation of their own.

use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, BinaryArray, BooleanArray, ListArray, NullBufferBuilder, StringArray, make_array,
};
use arrow::buffer::{Buffer, MutableBuffer, OffsetBuffer};
use arrow::datatypes::{ArrowNativeType, DataType, IntervalMonthDayNano, IntervalUnit, ToByteSlice};
use sluice_seams::Fault;

/// What a value is, when its column's type cannot represent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Misfit(pub &'static str);

impl Misfit {
    pub const OVERFLOW: Self = Self("a value so large that it would overflow");
    pub const MALFORMED: Self = Self("a value of another type");
    pub const NOT_UTF8: Self = Self("bytes that are not valid UTF-8");

    pub fn in_column(self, column: &str, data_type: &DataType) -> Fault {
        Fault::BadValue { column: column.to_owned(), problem: format!("{}, but its type is {data_type}", self.0) }
    }
}

pub struct ColumnBuilder {
    data_type: DataType,
    nulls: NullBufferBuilder,
    /// Fixed-width values, a byte for each boolean, or the bytes of all strings.
    values: MutableBuffer,
    /// Where each string or list ends.
    offsets: Vec<i32>,
    items: Option<Box<ColumnBuilder>>,
}

impl ColumnBuilder {
    /// `None` for a type that no driver produces.
    pub fn new(data_type: &DataType) -> Option<Self> {
        let items = match data_type {
            DataType::List(item) => Some(Box::new(Self::new(item.data_type())?)),
            DataType::Boolean | DataType::Utf8 | DataType::Binary => None,
            other => other.primitive_width().map(|_| None)?,
        };
        let (nulls, values) = (NullBufferBuilder::new(0), MutableBuffer::new(0));
        Some(Self { data_type: data_type.clone(), nulls, values, offsets: vec![0], items })
    }

    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    pub fn push_null(&mut self) {
        self.nulls.append_null();
        match self.data_type {
            DataType::Utf8 | DataType::Binary | DataType::List(_) => {
                self.offsets.push(self.offsets.last().copied().unwrap_or(0));
            }
            _ => self.values.extend_zeros(self.data_type.primitive_width().unwrap_or(1)),
        }
    }

    /// Pushes the integer that Arrow holds for the value: also a boolean, or a count of days or microseconds.
    #[inline]
    pub fn push_int(&mut self, value: impl Into<i128>) -> Result<(), Misfit> {
        let value = value.into();
        match self.data_type {
            DataType::Int32 | DataType::Date32 => self.push_narrowed::<i32>(value),
            DataType::Int64 | DataType::Timestamp(..) | DataType::Time64(_) | DataType::Duration(_) => {
                self.push_narrowed::<i64>(value)
            }
            DataType::Boolean if !matches!(value, 0 | 1) => Err(Misfit("a number other than 0 and 1")),
            DataType::Boolean | DataType::UInt8 => self.push_narrowed::<u8>(value),
            DataType::Int8 => self.push_narrowed::<i8>(value),
            DataType::Int16 => self.push_narrowed::<i16>(value),
            DataType::UInt16 => self.push_narrowed::<u16>(value),
            DataType::UInt32 => self.push_narrowed::<u32>(value),
            DataType::UInt64 => self.push_narrowed::<u64>(value),
            DataType::Decimal128(..) | DataType::Decimal256(..) => self.push_unscaled(value),
            _ => Err(Misfit::MALFORMED),
        }
    }

    pub fn push_float(&mut self, value: f64) -> Result<(), Misfit> {
        // Stores have one NaN, but Arrow would order its sign and payload.
        let value = if value.is_nan() { f64::NAN } else { value };
        match self.data_type {
            DataType::Float32 => self.push_native(value as f32),
            DataType::Float64 => self.push_native(value),
            _ => return Err(Misfit::MALFORMED),
        }
        Ok(())
    }

    pub fn push_interval(&mut self, value: IntervalMonthDayNano) -> Result<(), Misfit> {
        if self.data_type != DataType::Interval(IntervalUnit::MonthDayNano) {
            return Err(Misfit::MALFORMED);
        }
        self.push_native(value);
        Ok(())
    }

    /// Pushes text or binary. Text is checked once for the whole batch, in `finish`.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) -> Result<(), Misfit> {
        if !matches!(self.data_type, DataType::Utf8 | DataType::Binary) {
            return Err(Misfit::MALFORMED);
        }
        self.values.extend_from_slice(bytes);
        self.end_value(self.values.len())
    }

    /// Pushes a list whose items `fill` pushes.
    pub fn push_list(&mut self, fill: impl FnOnce(&mut Self) -> Result<(), Misfit>) -> Result<(), Misfit> {
        let items = self.items.as_mut().ok_or(Misfit::MALFORMED)?;
        fill(items)?;
        let end = items.nulls.len();
        self.end_value(end)
    }

    pub(crate) fn finish(&mut self) -> Result<ArrayRef, Misfit> {
        let len = self.nulls.len();
        let nulls = self.nulls.finish();
        // The next batch is likely to be about as large as this one.
        let next = MutableBuffer::new(self.values.len() + self.values.len() / 16);
        let values = Buffer::from(std::mem::replace(&mut self.values, next));
        let mut next = Vec::with_capacity(self.offsets.len());
        next.push(0);
        let offsets = OffsetBuffer::new(std::mem::replace(&mut self.offsets, next).into());
        Ok(match (&self.data_type, &mut self.items) {
            (DataType::Utf8, _) => Arc::new(StringArray::try_new(offsets, values, nulls).or(Err(Misfit::NOT_UTF8))?),
            (DataType::Binary, _) => Arc::new(BinaryArray::new(offsets, values, nulls)),
            (DataType::Boolean, _) => {
                Arc::new(BooleanArray::new(values.iter().map(|byte| *byte != 0).collect(), nulls))
            }
            (DataType::List(item), Some(items)) => {
                Arc::new(ListArray::new(item.clone(), offsets, items.finish()?, nulls))
            }
            (other, _) => {
                let data = ArrayData::builder(other.clone()).len(len).add_buffer(values).nulls(nulls);
                make_array(data.build().or(Err(Misfit::MALFORMED))?)
            }
        })
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.values.len() + self.items.as_ref().map_or(0, |items| items.values.len())
    }

    pub(crate) fn first_bytes<const N: usize>(&self) -> Option<[u8; N]> {
        self.values.first_chunk().copied()
    }

    #[inline]
    pub(crate) fn push_native(&mut self, value: impl ToByteSlice) {
        self.values.push(value);
        self.nulls.append_non_null();
    }

    #[inline]
    fn push_narrowed<T: ArrowNativeType + TryFrom<i128>>(&mut self, value: i128) -> Result<(), Misfit> {
        self.push_native(T::try_from(value).or(Err(Misfit::OVERFLOW))?);
        Ok(())
    }

    #[inline]
    fn end_value(&mut self, end: usize) -> Result<(), Misfit> {
        self.offsets.push(end.try_into().or(Err(Misfit("a value of more than 2 GiB")))?);
        self.nulls.append_non_null();
        Ok(())
    }
}
