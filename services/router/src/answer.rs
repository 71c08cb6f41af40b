//! A running query's rows.
//!
//! A task of its own pulls them, a few batches ahead of the reader. So the deadline holds, and the stores are let go,
//! even while the reader is not reading.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sluice_seams::Receipt;
use tokio::sync::mpsc;
use tracing::Instrument;

use crate::ledger::Recorder;
use crate::{QueryError, edge};

/// Where the receipt stands in a result's schema metadata.
pub const RECEIPT_KEY: &str = "sluice.receipt";

const BATCHES_AHEAD: usize = 2;

pub type Batches = BoxStream<'static, Result<RecordBatch, QueryError>>;

pub struct Answer {
    /// Its metadata holds the part of the receipt that is known before the first row.
    pub schema: SchemaRef,
    /// Ends without an error only if the answer is complete. Dropping it cancels the query.
    pub batches: Batches,
}

impl Answer {
    pub(crate) fn start(
        schema: &Schema,
        batches: Batches,
        max_row_size: Option<usize>,
        mut recorder: Recorder,
    ) -> Self {
        let ledger = recorder.ledger.clone();
        ledger.planned();
        let metadata = HashMap::from([(RECEIPT_KEY.to_owned(), to_json(&ledger.early_receipt()))]);
        let schema = Arc::new(edge::schema(schema).with_metadata(metadata));
        let (sender, mut receiver) = mpsc::channel(BATCHES_AHEAD);

        let plain_schema = schema.clone();
        let drive = async move {
            let pump = async {
                let mut batches = batches;
                while let Some(batch) = batches.try_next().await? {
                    let batch = edge::batch(&batch, &plain_schema)?;
                    max_row_size.map_or(Ok(()), |limit| edge::check_row_sizes(&batch, limit))?;
                    recorder.rows += batch.num_rows() as u64;
                    drop(sender.send(Ok(batch)).await);
                }
                Ok(())
            };
            let outcome = tokio::select! {
                biased;
                () = sender.closed() => return,
                outcome = ledger.guard(pump) => outcome,
            };
            // The record is written before the stream ends, so that a reader who has seen the end finds it.
            match outcome {
                Ok(()) => recorder.complete(),
                Err(error) => {
                    recorder.fail(&error);
                    drop(sender.send(Err(error)).await);
                }
            }
        };
        tokio::spawn(drive.in_current_span());
        Self { schema, batches: futures::stream::poll_fn(move |context| receiver.poll_recv(context)).boxed() }
    }
}

pub fn to_json(receipt: &Receipt) -> String {
    serde_json::json!(receipt).to_string()
}
