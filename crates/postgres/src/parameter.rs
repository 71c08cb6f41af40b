//! Parameters in the text format. The statement casts each one, which gives it its type.

use std::error::Error;
use std::fmt::Write;

use bytes::BytesMut;
use sluice_dialects::Parameter;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

#[derive(Debug)]
pub struct AsText<'a>(pub &'a Parameter);

impl ToSql for AsText<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self.0 {
            Parameter::Text(text) => out.write_str(text)?,
            Parameter::Binary(bytes) => {
                out.write_str("\\x")?;
                bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
            }
            number => write!(out, "{number}")?,
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
