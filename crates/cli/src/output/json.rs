//! Rows as one array of objects. Integers and decimals keep all their digits.

use std::io::{BufWriter, Stdout, Write, stdout};
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{DataType, FieldRef, Float32Type, Float64Type, SchemaRef};
use arrow::error::ArrowError;
use arrow::json::WriterBuilder;
use arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, JsonArray, NullableEncoder};

use super::{Summary, Writer, renamed};

pub struct JsonWriter {
    array: arrow::json::Writer<BufWriter<Stdout>, JsonArray>,
    schema: SchemaRef,
}

impl JsonWriter {
    pub fn new(schema: SchemaRef) -> Self {
        let builder = WriterBuilder::new().with_explicit_nulls(true).with_encoder_factory(Arc::new(Floats));
        Self { array: builder.build(BufWriter::new(stdout())), schema }
    }
}

impl Writer for JsonWriter {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<()> {
        Ok(self.array.write(&renamed(batch, &self.schema)?)?)
    }

    fn finish(mut self: Box<Self>, _: &Summary) -> anyhow::Result<()> {
        self.array.finish()?;
        let mut out = self.array.into_inner();
        writeln!(out)?;
        Ok(out.flush()?)
    }
}

/// Writes NaN and the infinities as strings, where Arrow would write null.
#[derive(Debug)]
struct Floats;

impl EncoderFactory for Floats {
    fn make_default_encoder<'a>(
        &self,
        _: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        Ok(array
            .data_type()
            .is_floating()
            .then(|| NullableEncoder::new(Box::new(FloatEncoder(array)), array.nulls().cloned())))
    }
}

struct FloatEncoder<'a>(&'a dyn Array);

impl Encoder for FloatEncoder<'_> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        let digits = match self.0.data_type() {
            DataType::Float32 => format!("{:?}", self.0.as_primitive::<Float32Type>().value(row)),
            _ => format!("{:?}", self.0.as_primitive::<Float64Type>().value(row)),
        };
        out.extend_from_slice(match digits.as_str() {
            "NaN" => b"\"NaN\"",
            "inf" => b"\"Infinity\"",
            "-inf" => b"\"-Infinity\"",
            finite => finite.as_bytes(),
        });
    }
}
