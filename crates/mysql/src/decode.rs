//! Values of the binary protocol.

use arrow::datatypes::DataType;
use chrono::NaiveDate;
use mysql_async::Value;
use sluice_driver::moment::{MICROS_PER_DAY, whole_days};
use sluice_driver::{ColumnBuilder, Misfit};

pub fn decode(value: &Value, column: &mut ColumnBuilder) -> Result<(), Misfit> {
    match *value {
        Value::NULL | Value::Date(0, 0, 0, 0, 0, 0, 0) => {
            column.push_null();
            Ok(())
        }
        Value::Int(value) => column.push_scaled(value, 0),
        Value::UInt(value) => column.push_number(value.to_string().as_bytes()),
        Value::Float(value) => column.push_float(value.into()),
        // The store holds no infinity, so this is a sum that it let overflow.
        Value::Double(value) if value.is_infinite() => Err(Misfit::OVERFLOW),
        Value::Double(value) => column.push_float(value),
        Value::Bytes(ref bytes) => match column.data_type() {
            DataType::Utf8 | DataType::Binary => column.push_bytes(bytes),
            _ => column.push_number(bytes),
        },
        Value::Date(year, month, day, hours, minutes, seconds, micros) => {
            let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()).filter(|_| year > 0);
            let days = date.ok_or(Misfit("a date that is partly zero or does not exist"))?.to_epoch_days();
            let moment = span(days.into(), hours, minutes, seconds, micros);
            column.push_int(if *column.data_type() == DataType::Date32 { whole_days(moment)? } else { moment })
        }
        Value::Time(negative, days, hours, minutes, seconds, micros) => {
            let length = span(days.into(), hours, minutes, seconds, micros);
            column.push_int(if negative { -length } else { length })
        }
    }
}

fn span(days: i64, hours: u8, minutes: u8, seconds: u8, micros: u32) -> i64 {
    let seconds = (i64::from(hours) * 60 + i64::from(minutes)) * 60 + i64::from(seconds);
    days * MICROS_PER_DAY + seconds * 1_000_000 + i64::from(micros)
}
