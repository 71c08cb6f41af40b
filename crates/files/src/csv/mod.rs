//! CSV files as people save them: with any common separator, blank rows, and a title above the header.
//!
//! A file is read from its start to its end, never from an offset, since a quoted value may hold a line break.

mod cell;
mod header;

use std::fs::File;
use std::io::{Read, Seek};

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Fields, SchemaRef};
use csv::{ErrorKind, Reader, ReaderBuilder, StringRecord};
use sluice_driver::BatchBuilder;

use crate::file::{self, Contents, Problem};
use crate::table::position;
use cell::Profile;

#[derive(Clone, Debug)]
pub struct Layout {
    separator: u8,
    /// How many records, blank ones apart, come before the first row.
    preamble: usize,
    /// How many cells the header has.
    width: usize,
}

pub fn inspect(mut file: &File) -> Result<Contents, Problem> {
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
            let pushed = batch.push_row(|column, builder| cell::push(cell(column), builder));
            pushed.map_err(|fault| format!("line {}: {fault}", line(record)))?;
        }
        Ok(Some(batch.finish()?).filter(|batch| batch.num_rows() > 0))
    };
    Ok(std::iter::from_fn(move || next_batch().transpose()))
}

/// A file's records, without the blank ones.
struct Records<R> {
    reader: Reader<R>,
    record: StringRecord,
    width: usize,
}

impl<R: Read> Records<R> {
    fn new(source: R, separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source);
        Self { reader, record: StringRecord::new(), width: 0 }
    }

    fn after_header(source: R, layout: &Layout) -> Result<Self, Problem> {
        let mut records = Self::new(source, layout.separator);
        for _ in 0..layout.preamble {
            records.next()?;
        }
        Ok(Self { width: layout.width, ..records })
    }

    fn next(&mut self) -> Result<Option<&StringRecord>, Problem> {
        let explain = |error: csv::Error| match error.kind() {
            ErrorKind::Utf8 { pos: Some(at), .. } => {
                format!("line {} is not UTF-8; save the file as UTF-8", at.line()).into()
            }
            _ => Problem::from(error),
        };
        while self.reader.read_record(&mut self.record).map_err(explain)? {
            // In a file of one column, an empty quoted cell is how writers spell NULL.
            if self.width == 1 || self.record.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(Some(&self.record));
            }
        }
        Ok(None)
    }

    fn next_row(&mut self) -> Result<Option<&StringRecord>, Problem> {
        let width = self.width;
        match self.next()? {
            Some(record) if record.len() < width || record.iter().skip(width).any(|cell| !cell.is_empty()) => {
                Err(format!("line {} has {} cells, but the header has {width}", line(record), record.len()).into())
            }
            row => Ok(row),
        }
    }
}

fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}
