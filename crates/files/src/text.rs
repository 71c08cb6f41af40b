//! Streams a CSV or JSON Lines file, one batch at a time on a thread that may block.

use std::fs::File;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;
use datafusion::common::ScalarValue;
use futures::{StreamExt, TryStreamExt, stream};
use sluice_seams::Fault;

use crate::file::{Layout, Problem};
use crate::scan::Lane;
use crate::table::FileTable;
use crate::{blocking, csv, json};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, Problem>> + Send>;

/// The columns of `schema` from the table's file at `position`.
pub fn read(table: Arc<FileTable>, position: usize, schema: SchemaRef) -> Lane {
    let batches = |reader| {
        stream::try_unfold(reader, |mut reader: Reader| {
            blocking(move || Ok(reader.next()?.map(|batch| (batch, reader))))
        })
    };
    stream::once(blocking(move || Reader::open(table, position, schema))).map_ok(batches).try_flatten().boxed()
}

struct Reader {
    table: Arc<FileTable>,
    position: usize,
    handle: File,
    batches: Batches,
}

impl Reader {
    fn open(table: Arc<FileTable>, position: usize, schema: SchemaRef) -> Result<Self, Fault> {
        let file = &table.files[position];
        let handle = file.open()?;
        let start = || -> Result<Batches, Problem> {
            Ok(match &file.contents.layout {
                Layout::Csv(layout) => {
                    let fields = (&file.contents.fields, &table.description.arrow_schema().fields);
                    Box::new(csv::read(handle.try_clone()?, layout, fields, schema)?)
                }
                _ => Box::new(json::read(handle.try_clone()?, file.contents.rows, schema)?),
            })
        };
        let batches = start().map_err(|problem| file.fault(problem))?;
        Ok(Self { table, position, handle, batches })
    }

    fn next(&mut self) -> Result<Option<RecordBatch>, Fault> {
        let batch = self.batches.next().map(|batch| self.with_partition(batch?)).transpose();
        let file = &self.table.files[self.position];
        file.check_unchanged(&self.handle)?;
        batch.map_err(|problem| file.fault(problem))
    }

    /// A partition column is in no file, so it was read as NULL.
    fn with_partition(&self, batch: RecordBatch) -> Result<RecordBatch, Problem> {
        let (schema, mut columns, rows) = batch.into_parts();
        for (field, column) in schema.fields().iter().zip(&mut columns) {
            if let Some(values) = self.table.partition(field.name()) {
                *column = ScalarValue::try_from_array(values, self.position)?.to_array_of_size(rows)?;
            }
        }
        Ok(RecordBatch::try_new_with_options(schema, columns, &RecordBatchOptions::new().with_row_count(Some(rows)))?)
    }
}
