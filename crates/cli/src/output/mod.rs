//! Rows on standard output. If a query fails midway, its JSON or Parquet is left unfinished, so it cannot pass for whole.

mod json;
mod progress;
mod table;

use std::io::{BufWriter, Stdout, Write, stdout};
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use clap::ValueEnum;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::file::properties::WriterProperties;

pub use progress::Progress;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    /// One array of objects
    Json,
    Parquet,
}

pub struct Summary {
    pub rows: usize,
    pub status: String,
    pub elapsed: Duration,
}

pub trait Writer: Send {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<()>;
    fn finish(self: Box<Self>, summary: &Summary) -> anyhow::Result<()>;
}

impl Format {
    pub fn writer(self, schema: &SchemaRef) -> anyhow::Result<Box<dyn Writer>> {
        let is_unwritable = |data_type: &DataType| match (self, data_type) {
            (Self::Parquet, DataType::Interval(_)) => true,
            (Self::Json, DataType::Map(entries, _)) => {
                matches!(entries.data_type(), DataType::Struct(parts) if *parts[0].data_type() != DataType::Utf8)
            }
            _ => false,
        };
        if let Some(field) = schema.fields().iter().find(|field| is_unwritable(field.data_type())) {
            bail!("this format cannot hold column {}; cast it to VARCHAR", field.name());
        }
        Ok(match self {
            Self::Table => Box::new(table::TableWriter::new(schema.clone())),
            Self::Csv => Box::new(CsvWriter { schema: schema.clone(), has_header: false }),
            Self::Json => Box::new(json::JsonWriter::new(with_unique_names(schema))),
            Self::Parquet => {
                let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
                let schema = with_unique_names(schema);
                Box::new(ParquetWriter {
                    file: ArrowWriter::try_new(BufWriter::new(stdout()), schema.clone(), Some(properties))?,
                    schema,
                })
            }
        })
    }
}

pub fn report(error: &anyhow::Error) {
    for line in format!("{error:#}").lines() {
        eprintln!("error: {}", printable(line));
    }
}

/// `text` with its control characters spelled out, so that data cannot give commands to the terminal.
pub fn printable(text: &str) -> String {
    let spell = |character: char| match character {
        control if control.is_control() && control != '\n' => control.escape_default().to_string(),
        other => other.to_string(),
    };
    if text.contains(char::is_control) { text.chars().map(spell).collect() } else { text.to_owned() }
}

/// Two tables' columns may share a name, but a JSON object or Parquet file would keep only one of them.
fn with_unique_names(schema: &Schema) -> SchemaRef {
    let rename = |(position, field): (usize, &Arc<Field>)| match schema.fields()[..position]
        .iter()
        .filter(|other| other.name() == field.name())
        .count()
    {
        0 => Field::clone(field),
        repeats => Field::clone(field).with_name(format!("{}:{repeats}", field.name())),
    };
    Arc::new(Schema::new_with_metadata(
        schema.fields().iter().enumerate().map(rename).collect::<Vec<_>>(),
        schema.metadata.clone(),
    ))
}

fn renamed(batch: &RecordBatch, schema: &SchemaRef) -> anyhow::Result<RecordBatch> {
    Ok(RecordBatch::try_new(schema.clone(), batch.columns().to_vec())?)
}

struct CsvWriter {
    schema: SchemaRef,
    has_header: bool,
}

impl Writer for CsvWriter {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<()> {
        // CSV has no lists or structs, so they are written as a table shows them.
        let flatten = |(field, column): (&Arc<Field>, &ArrayRef)| {
            if !column.data_type().is_nested() {
                return Ok((field.name().clone(), column.clone(), true));
            }
            let formatter = ArrayFormatter::try_new(column, &FormatOptions::new().with_null("NULL"))?;
            let texts = (0..column.len()).map(|row| column.is_valid(row).then(|| formatter.value(row).to_string()));
            Ok((field.name().clone(), Arc::new(texts.collect::<StringArray>()) as ArrayRef, true))
        };
        let columns =
            self.schema.fields().iter().zip(batch.columns()).map(flatten).collect::<anyhow::Result<Vec<_>>>()?;
        // Through a buffer, since Arrow would hide a closed pipe inside an error of its own.
        let mut text = Vec::new();
        let writer = arrow::csv::WriterBuilder::new().with_header(!std::mem::replace(&mut self.has_header, true));
        writer.build(&mut text).write(&RecordBatch::try_from_iter_with_nullable(columns)?)?;
        Ok(stdout().write_all(&text)?)
    }

    fn finish(mut self: Box<Self>, _: &Summary) -> anyhow::Result<()> {
        self.write(&RecordBatch::new_empty(self.schema.clone()))
    }
}

struct ParquetWriter {
    file: ArrowWriter<BufWriter<Stdout>>,
    schema: SchemaRef,
}

impl Writer for ParquetWriter {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<()> {
        Ok(self.file.write(&renamed(batch, &self.schema)?)?)
    }

    fn finish(self: Box<Self>, _: &Summary) -> anyhow::Result<()> {
        Ok(self.file.into_inner()?.flush()?)
    }
}
