//! Collects rows into record batches that are bounded in rows and in bytes.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use sluice_dialects::Output;
use sluice_seams::Fault;

use crate::{ColumnBuilder, Misfit};

pub const BATCH_ROWS: usize = 8192;
pub const BATCH_BYTES: usize = 2 << 20;

pub struct BatchBuilder {
    schema: SchemaRef,
    columns: Vec<ColumnBuilder>,
    rows: usize,
    bytes: usize,
}

impl BatchBuilder {
    /// The fields' names are what errors call the columns.
    pub fn new(schema: SchemaRef) -> Result<Self, Fault> {
        let builder = |field: &Arc<Field>| {
            ColumnBuilder::new(field.data_type()).ok_or_else(|| Fault::internal(format!("cannot decode {field}")))
        };
        Ok(Self { columns: schema.fields().iter().map(builder).collect::<Result<_, _>>()?, schema, rows: 0, bytes: 0 })
    }

    pub fn for_outputs(outputs: &[Output]) -> Result<Self, Fault> {
        let fields = outputs.iter().map(|output| Field::new(&output.origin, output.data_type.clone(), true));
        Self::new(Arc::new(Schema::new(fields.collect::<Vec<_>>())))
    }

    /// Adds a row. `fill` pushes one value into each column.
    #[inline]
    pub fn push_row(
        &mut self,
        mut fill: impl FnMut(usize, &mut ColumnBuilder) -> Result<(), Misfit>,
    ) -> Result<(), Fault> {
        let mut bytes = 0;
        for (position, column) in self.columns.iter_mut().enumerate() {
            fill(position, column).map_err(|misfit| bad_value(self.schema.field(position), misfit))?;
            bytes += column.bytes();
        }
        self.rows += 1;
        self.bytes = bytes;
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.rows >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    /// Takes the rows so far.
    pub fn finish(&mut self) -> Result<RecordBatch, Fault> {
        let columns = self.columns.iter_mut().zip(self.schema.fields());
        let arrays = columns.map(|(column, field)| column.finish().map_err(|misfit| bad_value(field, misfit)));
        let arrays = arrays.collect::<Result<_, _>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        (self.rows, self.bytes) = (0, 0);
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options).map_err(Fault::internal)
    }
}

#[cold]
fn bad_value(field: &Field, misfit: Misfit) -> Fault {
    misfit.in_column(field.name(), field.data_type())
}
