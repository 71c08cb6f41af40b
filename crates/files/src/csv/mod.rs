//! CSV files as people save them: with any common separator, blank rows, and a title above the header.
//!
//! A file is read from its start to its end, never from an offset, since a quoted value may hold a line break.

mod cell;
mod header;
mod records;

use std::fs::File;
use std::io::Seek;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Fields, SchemaRef};
use sluice_driver::BatchBuilder;

use crate::file::{self, Contents, Problem};
use crate::table::position;
use cell::Profile;
use records::{AtRecord, Records, line_at};

#[derive(Clone, Debug)]
pub struct Layout {
    separator: u8,
    /// How many records, blank ones apart, come before the first row.
    preamble: usize,
    /// How many cells the header has.
    width: usize,
}

pub fn inspect(file: &File) -> Result<Contents, Problem> {
    profile(file).map_err(|problem| match problem.downcast_ref::<AtRecord>().map(|at| line_at(file, at.byte)) {
        Some(Ok(line)) => format!("line {line} {problem}").into(),
        _ => problem,
    })
}

fn profile(mut file: &File) -> Result<Contents, Problem> {
    let (layout, names) = header::find(file)?;
    file.rewind()?;
    let mut profiles = vec![Profile::new(layout.separator); names.len()];
    let (mut records, mut rows) = (Records::after_header(file, &layout)?, 0);
    while let Some(record) = records.next_row()? {
        profiles.iter_mut().zip(record).for_each(|(profile, cell)| profile.observe(cell));
        rows += 1;
    }
    let mut fields: Vec<_> =
        profiles.iter().zip(&names).map(|(profile, name)| Field::new(name, profile.data_type(), true)).collect();
    // A spreadsheet pads every row to the widest that the sheet has ever had.
    while fields.last().is_some_and(|field| field.name().is_empty() && field.data_type().is_null()) {
        fields.pop();
    }
    for (position, field) in fields.iter_mut().enumerate().filter(|(_, field)| field.name().is_empty()) {
        field.set_name(format!("column_{}", position + 1));
    }
    Ok(Contents { fields: fields.into(), rows, layout: file::Layout::Csv(layout) })
}

/// Reads the columns of `schema`, of which this file has `own`. `table` has all the table's columns.
pub fn read(
    file: File,
    layout: &Layout,
    (own, table): (&Fields, &Fields),
    schema: SchemaRef,
) -> Result<impl Iterator<Item = Result<RecordBatch, Problem>> + use<>, Problem> {
    let cells: Vec<_> = schema.fields().iter().map(|field| position(own, field.name(), table)).collect();
    let mut records = Records::after_header(file, layout)?;
    let mut batch = BatchBuilder::new(schema)?;
    let mut next_batch = move || {
        while !batch.is_full()
            && let Some(record) = records.next_row()?
        {
            let cell = |column: usize| cells[column].and_then(|cell| record.get(cell)).unwrap_or_default();
            batch.push_row(|column, builder| cell::push(cell(column), builder))?;
        }
        Ok(Some(batch.finish()?).filter(|batch| batch.num_rows() > 0))
    };
    Ok(std::iter::from_fn(move || next_batch().transpose()))
}
