//! JSON Lines files: one object to a line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use arrow::json::ReaderBuilder;
use arrow::json::reader::infer_json_schema_from_iterator;
use serde_json::Value;
use sluice_driver::{BATCH_BYTES, BATCH_ROWS};

use crate::file::{Contents, Layout, Problem};

pub fn inspect(file: &File) -> Result<Contents, Problem> {
    let mut rows = 0;
    let parse = |(index, line): (usize, std::io::Result<String>)| {
        let at_line = |problem: &dyn std::fmt::Display| ArrowError::JsonError(format!("line {}: {problem}", index + 1));
        let mut value: Value = serde_json::from_str(&line.map_err(|error| at_line(&error))?).map_err(|error| {
            at_line(&format!("not valid JSON at column {}; write one object to a line", error.column()))
        })?;
        rows += 1;
        keep_digits(&mut value);
        if value.is_object() { Ok(value) } else { Err(at_line(&"not an object; write one object to a line")) }
    };
    let lines =
        content(file)?.lines().enumerate().filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    let schema = infer_json_schema_from_iterator(lines.map(parse))?;
    Ok(Contents { fields: schema.fields, rows, layout: Layout::JsonLines })
}

pub fn read(
    file: File,
    rows: u64,
    schema: SchemaRef,
) -> Result<impl Iterator<Item = Result<RecordBatch, Problem>>, Problem> {
    let row_bytes = file.metadata()?.len() / rows.max(1);
    let batch_rows = (BATCH_BYTES / (row_bytes as usize).max(1)).clamp(1, BATCH_ROWS);
    let reader =
        ReaderBuilder::new(schema).with_coerce_primitive(true).with_batch_size(batch_rows).build(content(file)?)?;
    Ok(reader.map(|batch| Ok(batch?)))
}

fn content<F: Read>(file: F) -> std::io::Result<BufReader<F>> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let mut reader = BufReader::new(file);
    if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Ok(reader)
}

/// Makes an integer that is too large for 64 bits count as text, since as a double it would lose digits.
fn keep_digits(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_u64() && !number.is_i64() => *value = Value::String(String::new()),
        Value::Array(items) => items.iter_mut().for_each(keep_digits),
        Value::Object(fields) => fields.values_mut().for_each(keep_digits),
        _ => {}
    }
}
