//! `system.queries`.

use std::sync::Arc;

use arrow::array::{Float64Array, StringArray, TimestampMicrosecondArray, UInt64Array};
use sluice_fragment::UTC;
use sluice_seams::QueryRecord;

use super::{Columns, column};
use crate::answer::to_json;

pub fn columns(queries: &[Arc<QueryRecord>]) -> Columns {
    let text = |value: fn(&QueryRecord) -> Option<&str>| column::<StringArray, _, _>(queries, |query| value(query));
    let number = |value: fn(&QueryRecord) -> Option<f64>| column::<Float64Array, _, _>(queries, |query| value(query));
    let started_at =
        TimestampMicrosecondArray::from_iter_values(queries.iter().map(|query| query.started_at.timestamp_micros()));
    vec![
        ("id", text(|query| Some(&query.receipt.id))),
        ("sql", text(|query| Some(&query.sql))),
        ("principal", text(|query| Some(&query.principal))),
        ("class", text(|query| Some(&query.receipt.class))),
        ("status", text(|query| Some(query.receipt.status.into()))),
        ("error", text(|query| query.error.as_deref())),
        ("receipt", column::<StringArray, _, _>(queries, |query| Some(to_json(&query.receipt)))),
        ("started_at", Arc::new(started_at.with_timezone(UTC))),
        ("planning_ms", number(|query| Some(query.receipt.planning_ms))),
        ("execution_ms", number(|query| query.receipt.execution_ms)),
        ("rows", column::<UInt64Array, _, _>(queries, |query| Some(query.rows))),
        ("cost", number(|query| Some(query.receipt.cost))),
    ]
}
