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

/// The schema, even for an empty result, and then the rows.
pub fn messages(schema: &Schema, batches: Batches) -> BoxStream<'static, Result<FlightData, Status>> {
    let header = FlightData::from(SchemaAsIpc::new(schema, &IpcWriteOptions::default()));
    let encode = move |batch: Result<RecordBatch, QueryError>| {
        let mut messages = Vec::new();
        push(&batch?, &mut messages)?;
        Ok::<_, Status>(stream::iter(messages).map(Ok))
    };
    stream::iter([Ok(header)]).chain(batches.map(encode).try_flatten()).boxed()
}

pub fn schema_bytes(schema: &Schema) -> Result<Bytes, QueryError> {
    let IpcMessage(bytes) = SchemaAsIpc::new(schema, &IpcWriteOptions::default()).try_into()?;
    Ok(bytes)
}

fn push(batch: &RecordBatch, messages: &mut Vec<FlightData>) -> Result<(), QueryError> {
    if batch.num_rows() > 1 && edge::payload_bytes(batch) > MAX_BODY_BYTES {
        return edge::halves(batch)?.iter().try_for_each(|half| push(half, messages));
    }
    let (options, mut dictionaries) = (IpcWriteOptions::default(), DictionaryTracker::new(false));
    let (_, encoded) =
        IpcDataGenerator::default().encode(batch, &mut dictionaries, &options, &mut IpcWriteContext::default())?;
    messages.push(encoded.into());
    Ok(())
}
