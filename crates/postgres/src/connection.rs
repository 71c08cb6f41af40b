//! One connection: its transaction and its statements.

use std::pin::pin;
use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use futures::TryStreamExt;
use futures::future::BoxFuture;
use sluice_dialects::{Statement, quote};
use sluice_driver::{BatchBuilder, Connection, Misfit, Sink, Snapshot, Transaction, guard_fault};
use sluice_fragment::{Catalog, Table};
use sluice_seams::Fault;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config, Error, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use crate::cancel::cancel;
use crate::catalog;
use crate::decode::{Decoder, Raw};
use crate::error::{describe, fault};
use crate::parameter::AsText;

/// Every setting that changes what a fragment means, or how a value reads as text. Compiling to machine code is off
/// because it costs a scan more than it saves.
const SETTINGS: &str = "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; \
                        SET LOCAL extra_float_digits = 3; SET LOCAL transform_null_equals = off; SET LOCAL jit = off;";

pub struct PostgresConnection {
    pub client: Client,
    pub config: Arc<Config>,
    pub tls: MakeRustlsConnect,
    /// The task that drives the socket. Dropping it closes the socket without draining it.
    pub _socket: AbortOnDropHandle<()>,
    pub is_sql_ascii: bool,
}

#[async_trait]
impl Connection for PostgresConnection {
    async fn describe(&mut self) -> Result<Catalog, Fault> {
        catalog::describe(&self.client).await.map_err(fault)
    }

    async fn begin(&mut self, transaction: &Transaction<'_>) -> Result<Option<String>, Fault> {
        let tables = transaction.tables;
        let replies =
            self.client.simple_query(&self.opening(transaction)).await.map_err(|error| match error.code() {
                Some(&SqlState::UNDEFINED_TABLE | &SqlState::UNDEFINED_SCHEMA | &SqlState::WRONG_OBJECT_TYPE) => {
                    Fault::SchemaChanged {
                        table: tables.iter().map(|table| &*table.name).collect::<Vec<_>>().join(" or "),
                    }
                }
                _ => fault(error),
            })?;
        if matches!(transaction.snapshot, Snapshot::Join(_)) {
            return Ok(None);
        }
        let mut values = replies.iter().filter_map(|reply| match reply {
            SimpleQueryMessage::Row(row) => Some(row.try_get(0).ok().flatten().unwrap_or_default()),
            _ => None,
        });
        match tables.iter().find(|table| values.next() != Some(&table.schema_token)) {
            Some(table) => Err(Fault::SchemaChanged { table: table.name.clone() }),
            None => Ok(values.next().map(str::to_owned)),
        }
    }

    async fn query(&mut self, statement: &Statement, sink: &mut dyn Sink) -> Result<RecordBatch, Fault> {
        let failed = |error: Error| guard_fault(statement, &describe(&error)).unwrap_or_else(|| fault(error));
        let parameters: Vec<_> = statement.parameters.iter().map(|value| (AsText(value), Type::UNKNOWN)).collect();
        let mut rows = pin!(self.client.query_typed_raw(&statement.sql, parameters).await.map_err(failed)?);
        let mut batch = BatchBuilder::for_outputs(&statement.outputs)?;
        let mut decoders = Vec::new();
        while let Some(row) = rows.try_next().await.map_err(failed)? {
            if decoders.is_empty() {
                decoders = row.columns().iter().map(|column| Decoder::new(column.type_())).collect();
            }
            batch.push_row(|position, column| {
                let value: Option<Raw> = row.try_get(position).or(Err(Misfit::MALFORMED))?;
                decoders[position].as_ref().ok_or(Misfit::MALFORMED)?.decode(value.map(|raw| raw.0), column)
            })?;
            if batch.is_full() {
                sink.send(batch.finish()?).await?;
            }
        }
        batch.finish()
    }

    async fn end(&mut self) -> Result<(), Fault> {
        self.client.batch_execute("ROLLBACK").await.map_err(fault)
    }

    fn interrupt(&self) -> BoxFuture<'static, ()> {
        Box::pin(cancel(self.client.cancel_token(), self.config.clone(), self.tls.clone()))
    }

    async fn resume(&mut self) -> Result<(), Fault> {
        self.client.batch_execute("ROLLBACK TO SAVEPOINT opened").await.map_err(fault)
    }
}

impl PostgresConnection {
    /// Everything that starts a transaction, as one round trip.
    fn opening(&self, Transaction { tables, timeout, snapshot }: &Transaction) -> String {
        let timeout = timeout.as_millis().min(i32::MAX as u128);
        // A server-wide limit on idle transactions is meant for forgotten ones, and this one ends with its query.
        let mut sql = format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {SETTINGS} SET LOCAL statement_timeout = {timeout}; \
             SET LOCAL idle_in_transaction_session_timeout = {timeout};"
        );
        if self.is_sql_ascii {
            // The server would reject invalid text itself, without naming the column.
            sql += "SET LOCAL client_encoding = 'SQL_ASCII';";
        }
        // The lock comes before the snapshot, because a table that is truncated or rewritten after a snapshot was
        // taken looks empty in it.
        let locked: Vec<_> = tables.iter().filter(|table| table.lockable).map(|table| name(table)).collect();
        if !locked.is_empty() {
            // A joining connection must not queue behind an ALTER that is itself waiting for this query.
            let wait = if matches!(snapshot, Snapshot::Join(_)) { " NOWAIT" } else { "" };
            sql += &format!("LOCK TABLE {} IN ACCESS SHARE MODE{wait};", locked.join(", "));
        }
        if let Snapshot::Join(snapshot) = snapshot {
            return format!("{sql} SET TRANSACTION SNAPSHOT {}", literal(snapshot));
        }
        for table in *tables {
            sql += &format!("{};", catalog::schema_token(&format!("{}::regclass", literal(&name(table)))));
        }
        if *snapshot == Snapshot::Shared {
            sql += "SELECT pg_catalog.pg_export_snapshot();";
        }
        sql + "SAVEPOINT opened"
    }
}

fn name(table: &Table) -> String {
    format!("{}.{}", quote(&table.schema), quote(&table.name))
}

/// A string constant that means the same whatever `standard_conforming_strings` is.
fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}
