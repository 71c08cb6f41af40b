//! Results in the plain types that every client reads. JDBC fails on views, dictionaries and run-end arrays.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow::compute::{CastOptions, cast_with_options, take_record_batch};
use arrow::datatypes::{DataType, Decimal128Type, Decimal256Type, Field, FieldRef, Schema, SchemaRef};
use sluice_fragment::{is_binary, is_text};

use crate::QueryError;

/// Every column is nullable, since what a plan can prove varies with what was pushed down.
pub fn schema(inner: &Schema) -> Schema {
    let field = |field: &FieldRef| {
        let data_type = plain(field.data_type());
        let mut metadata = HashMap::from([("ARROW:FLIGHT:SQL:TYPE_NAME".to_owned(), type_name(&data_type))]);
        if let DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) = data_type {
            metadata.insert("ARROW:FLIGHT:SQL:PRECISION".into(), precision.to_string());
            metadata.insert("ARROW:FLIGHT:SQL:SCALE".into(), scale.to_string());
        }
        Field::new(field.name(), data_type, true).with_metadata(metadata)
    };
    Schema::new(inner.fields().iter().map(field).collect::<Vec<_>>())
}

pub fn batch(inner: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch, QueryError> {
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    let column = |(column, field): (&ArrayRef, &FieldRef)| {
        if !keeps_its_precision(column) {
            let message =
                format!("overflow: column {} has a value with more digits than {}", field.name(), field.data_type());
            return Err(QueryError::Invalid { message });
        }
        Ok(if column.data_type() == field.data_type() {
            column.clone()
        } else {
            cast_with_options(column, field.data_type(), &strict)?
        })
    };
    let columns = inner.columns().iter().zip(schema.fields()).map(column).collect::<Result<_, _>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(inner.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

/// The size of a batch's own values, without the rest of any buffer that it shares.
pub fn payload_bytes(batch: &RecordBatch) -> usize {
    let bytes = |column: &ArrayRef| match column.as_string_view_opt() {
        Some(views) => views.lengths().map(|length| length as usize + size_of::<i32>()).sum(),
        None => column.to_data().get_slice_memory_size().unwrap_or_default(),
    };
    batch.columns().iter().map(bytes).sum()
}

pub fn check_row_sizes(batch: &RecordBatch, limit: usize) -> Result<(), QueryError> {
    match (payload_bytes(batch), batch.num_rows()) {
        (bytes, _) if bytes <= limit => Ok(()),
        (bytes, ..=1) => Err(QueryError::RowTooLarge { bytes, limit }),
        _ => halves(batch)?.iter().try_for_each(|half| check_row_sizes(half, limit)),
    }
}

/// Copies rather than slices, since a slice of a list would still count all of its items.
pub fn halves(batch: &RecordBatch) -> Result<[RecordBatch; 2], QueryError> {
    let (rows, middle) = (batch.num_rows() as u64, batch.num_rows() as u64 / 2);
    let copy = |range| take_record_batch(batch, &UInt64Array::from_iter_values(range));
    Ok([copy(0..middle)?, copy(middle..rows)?])
}

/// The SQL name of a plain type, without its sizes.
pub fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Boolean => "BOOLEAN",
        DataType::Int8 => "TINYINT",
        DataType::Int16 => "SMALLINT",
        DataType::Int32 => "INTEGER",
        DataType::Int64 => "BIGINT",
        DataType::UInt8 => "TINYINT UNSIGNED",
        DataType::UInt16 => "SMALLINT UNSIGNED",
        DataType::UInt32 => "INTEGER UNSIGNED",
        DataType::UInt64 => "BIGINT UNSIGNED",
        DataType::Float32 => "REAL",
        DataType::Float64 => "DOUBLE",
        DataType::Decimal128(..) | DataType::Decimal256(..) => "DECIMAL",
        DataType::Utf8 => "VARCHAR",
        DataType::Binary | DataType::FixedSizeBinary(_) => "BYTEA",
        DataType::Date32 | DataType::Date64 => "DATE",
        DataType::Time32(_) | DataType::Time64(_) => "TIME",
        DataType::Timestamp(_, None) => "TIMESTAMP",
        DataType::Timestamp(_, Some(_)) => "TIMESTAMP WITH TIME ZONE",
        DataType::Interval(_) | DataType::Duration(_) => "INTERVAL",
        DataType::List(item) => return format!("{}[]", type_name(item.data_type())),
        DataType::Struct(_) => "STRUCT",
        DataType::Map(..) => "MAP",
        other => return other.to_string().to_uppercase(),
    }
    .to_owned()
}

pub fn plain(data_type: &DataType) -> DataType {
    let field = |field: &FieldRef| Arc::new(Field::clone(field).with_data_type(plain(field.data_type())));
    match data_type {
        DataType::Dictionary(_, values) => plain(values),
        DataType::RunEndEncoded(_, values) => plain(values.data_type()),
        DataType::Float16 => DataType::Float32,
        DataType::Decimal32(precision, scale) | DataType::Decimal64(precision, scale) => {
            DataType::Decimal128(*precision, *scale)
        }
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::ListView(item)
        | DataType::LargeListView(item)
        | DataType::FixedSizeList(item, _) => DataType::new_list(plain(item.data_type()), true),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        DataType::Map(entries, sorted) => DataType::Map(field(entries), *sorted),
        _ if is_text(data_type) => DataType::Utf8,
        _ if is_binary(data_type) => DataType::Binary,
        other => other.clone(),
    }
}

/// Arrow's arithmetic caps a result's precision, but checks it only against the width of the integer beneath.
fn keeps_its_precision(column: &ArrayRef) -> bool {
    match *column.data_type() {
        DataType::Decimal128(precision @ 38, _) => {
            column.as_primitive::<Decimal128Type>().validate_decimal_precision(precision).is_ok()
        }
        DataType::Decimal256(precision @ 76, _) => {
            column.as_primitive::<Decimal256Type>().validate_decimal_precision(precision).is_ok()
        }
        _ => true,
    }
}
