//! Record batches as Flight messages of a size that every client accepts.
//!
//! Arrow's own encoder splits a batch evenly, which is not enough when a few rows hold most of its bytes.

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use arrow::ipc::writer::{DictionaryTracker, IpcDataGenerator, IpcWriteContext, IpcWriteOptions};
use arrow_flight::{FlightData, IpcMessage, SchemaAsIpc};
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tonic::Status;

use crate::answer::Batches;
use crate::{QueryError, edge};

/// Under the 4 MiB that gRPC clients accept by default, with room for the headers.
const MAX_BODY_BYTES: usize = 3 << 20;

/// What a message adds to its body, at most.
const OVERHEAD_BYTES: usize = 1024;

/// The schema, even for an empty result, and then the rows.
pub fn messages(
    schema: &Schema,
    batches: Batches,
    max_row_size: usize,
) -> BoxStream<'static, Result<FlightData, Status>> {
    let header = FlightData::from(SchemaAsIpc::new(schema, &IpcWriteOptions::default()));
    let encode = move |batch: Result<RecordBatch, QueryError>| {
        let mut messages = Vec::new();
        push(&batch?, max_row_size, &mut messages)?;
        Ok::<_, Status>(stream::iter(messages).map(Ok))
    };
    stream::iter([Ok(header)]).chain(batches.map(encode).try_flatten()).boxed()
}

pub fn schema_bytes(schema: &Schema) -> Result<Bytes, QueryError> {
    let IpcMessage(bytes) = SchemaAsIpc::new(schema, &IpcWriteOptions::default()).try_into()?;
    Ok(bytes)
}

fn push(batch: &RecordBatch, max_row_size: usize, messages: &mut Vec<FlightData>) -> Result<(), QueryError> {
    let rows = batch.num_rows();
    // The estimate counts all of a list's items in every slice, so only an encoded size is final.
    let is_nested = batch.columns().iter().any(|column| column.data_type().is_nested());
    if rows <= 1 || is_nested || edge::payload_bytes(batch) <= MAX_BODY_BYTES {
        let (options, mut dictionaries) = (IpcWriteOptions::default(), DictionaryTracker::new(false));
        let (_, encoded) =
            IpcDataGenerator::default().encode(batch, &mut dictionaries, &options, &mut IpcWriteContext::default())?;
        let bytes = encoded.arrow_data.len() + encoded.ipc_message.len();
        if rows <= 1 && bytes + OVERHEAD_BYTES > max_row_size {
            return Err(QueryError::RowTooLarge { bytes, limit: max_row_size });
        }
        if rows <= 1 || bytes <= MAX_BODY_BYTES {
            messages.push(encoded.into());
            return Ok(());
        }
    }
    push(&batch.slice(0, rows / 2), max_row_size, messages)?;
    push(&batch.slice(rows / 2, rows - rows / 2), max_row_size, messages)
}
