//! The functions that the SQLite dialect calls.

use std::sync::Arc;

use arrow::datatypes::DataType;
use parking_lot::Mutex;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::Value;
use rusqlite::{Connection, Error, Result};
use sluice_dialects::sqlite::{READ, SUM};
use sluice_seams::Fault;

use crate::value::conform;

/// Where a function leaves its fault, since the store passes only a message on.
pub type Raised = Arc<Mutex<Option<Fault>>>;

pub fn register(connection: &Connection, raised: Raised) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    connection.create_scalar_function(READ, 3, flags, move |call| {
        let data_type =
            call.get_or_create_aux(1, |spelling| -> Result<DataType, Box<dyn std::error::Error + Send + Sync>> {
                Ok(spelling.as_str()?.parse()?)
            })?;
        match conform(call.get_raw(0), &data_type, &mut String::new()) {
            Ok(value) => Ok(Value::try_from(value)?),
            Err(misfit) => {
                let fault = misfit.in_column(&call.get::<String>(2)?, &data_type);
                *raised.lock() = Some(fault.clone());
                Err(Error::UserFunctionError(fault.into()))
            }
        }
    })?;
    connection.create_aggregate_function(SUM, 1, flags, WideSum)
}

struct WideSum;

impl Aggregate<Option<i128>, Value> for WideSum {
    fn init(&self, _: &mut Context<'_>) -> Result<Option<i128>> {
        Ok(None)
    }

    fn step(&self, call: &mut Context<'_>, sum: &mut Option<i128>) -> Result<()> {
        if let Some(value) = call.get::<Option<i64>>(0)? {
            *sum.get_or_insert(0) += i128::from(value);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, sum: Option<Option<i128>>) -> Result<Value> {
        let fitted = |sum: i128| i64::try_from(sum).map_or_else(|_| Value::Text(sum.to_string()), Value::Integer);
        Ok(sum.flatten().map_or(Value::Null, fitted))
    }
}
