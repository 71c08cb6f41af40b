//! JSON Lines files: one object to a line.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, Fields, SchemaRef};
use arrow::json::ReaderBuilder;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use sluice_driver::{BATCH_BYTES, BATCH_ROWS};

use crate::file::{Contents, Layout, Problem};
use crate::widen;

pub fn inspect(file: &File) -> Result<Contents, Problem> {
    let (mut fields, mut rows) = (Fields::empty(), 0);
    for (number, line) in (1..).zip(content(file)?.lines()) {
        let at_line = |problem: &dyn fmt::Display| format!("line {number}: {problem}");
        let line = line.map_err(|error| at_line(&error))?;
        if line.trim().is_empty() {
            continue;
        }
        let mut parser = serde_json::Deserializer::from_str(&line);
        let shape = TypeOf { line: &line }.deserialize(&mut parser).and_then(|shape| parser.end().map(|()| shape));
        let own = match shape {
            Ok(DataType::Struct(own)) => own,
            Err(error) if error.is_data() => {
                return Err(at_line(&error.to_string().split(" at line ").next().unwrap_or_default()).into());
            }
            Err(error) => {
                return Err(at_line(&format!(
                    "not valid JSON at column {}; write one object to a line",
                    error.column()
                ))
                .into());
            }
            Ok(_) => return Err(at_line(&"not an object; write one object to a line").into()),
        };
        if own != fields {
            fields = widen::fields(&fields, &own, widen::as_written)
                .map_err(|key| at_line(&format!("{key} does not fit the shape of the lines before")))?;
        }
        rows += 1;
    }
    Ok(Contents { fields, rows, layout: Layout::JsonLines })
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

/// Reads a value only for its type. Arrow's own inference would sort the keys and round large integers.
#[derive(Clone, Copy)]
struct TypeOf<'a> {
    line: &'a str,
}

impl<'de> DeserializeSeed<'de> for TypeOf<'_> {
    type Value = DataType;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<DataType, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for TypeOf<'_> {
    type Value = DataType;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<DataType, E> {
        Ok(DataType::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<DataType, E> {
        Ok(DataType::Boolean)
    }

    fn visit_str<E>(self, _: &str) -> Result<DataType, E> {
        Ok(DataType::Utf8)
    }

    fn visit_i64<E>(self, value: i64) -> Result<DataType, E> {
        Ok(widen::written_integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<DataType, E> {
        Ok(value.try_into().map_or(DataType::Utf8, widen::written_integer))
    }

    /// The parser also hands over an integer beyond 64 bits as a double, and as text it keeps its digits.
    fn visit_f64<E>(self, value: f64) -> Result<DataType, E> {
        let has_long_integer =
            || self.line.split(|character: char| !character.is_ascii_digit()).any(|digits| digits.len() >= 19);
        Ok(if value.abs() >= i64::MAX as f64 && has_long_integer() { DataType::Utf8 } else { DataType::Float64 })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<DataType, A::Error> {
        let mut item = DataType::Null;
        while let Some(next) = items.next_element_seed(self)? {
            item = widen::as_written(&item, &next).ok_or_else(|| de::Error::custom("a list mixes shapes"))?;
        }
        Ok(DataType::new_list(item, true))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<DataType, A::Error> {
        let mut fields: Vec<Field> = Vec::new();
        while let Some(key) = entries.next_key::<String>()? {
            if fields.len() == widen::MAX_COLUMNS {
                return Err(de::Error::custom(format!("an object has more than {} keys", widen::MAX_COLUMNS)));
            }
            // Of a repeated key, the last counts.
            fields.retain(|field| *field.name() != key);
            fields.push(Field::new(key, entries.next_value_seed(self)?, true));
        }
        Ok(DataType::Struct(fields.into()))
    }
}
