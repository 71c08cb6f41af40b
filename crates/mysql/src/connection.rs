//! One connection: its transaction and its statements.

use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use futures::future::{BoxFuture, FutureExt};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Params, Value};
use sluice_dialects::{Parameter, Statement, quote_mysql};
use sluice_driver::{BatchBuilder, Connection, Misfit, Sink, Transaction, guard_fault};
use sluice_fragment::{Catalog, Table};
use sluice_seams::Fault;

use crate::error::{COLUMN_DENIED, DEFINITION_CHANGED, NO_SUCH_TABLE, TABLE_DENIED, code, describe, fault};
use crate::{ResultColumns, Shared, catalog, decode};

pub struct MySqlConnection {
    pub conn: Conn,
    pub is_mariadb: bool,
    /// Where the server sees this connection coming from.
    pub address: Option<String>,
    pub shared: Arc<Shared>,
}

/// The query for where the server sees connection `id` coming from.
pub fn address_of(id: u32) -> String {
    format!("SELECT CONCAT(user, '@', host) FROM information_schema.processlist WHERE id = {id}")
}

#[async_trait]
impl Connection for MySqlConnection {
    async fn describe(&mut self) -> Result<Catalog, Fault> {
        catalog::describe(&mut self.conn).await.map_err(fault)
    }

    async fn begin(&mut self, transaction: &Transaction<'_>) -> Result<Option<String>, Fault> {
        let start = "START TRANSACTION WITH CONSISTENT SNAPSHOT";
        let millis = transaction.timeout.as_millis().min(i32::MAX as u128);
        self.conn.query_drop(format!("{}; {start}", self.timeout_setting(millis))).await.map_err(fault)?;
        for table in transaction.tables {
            match self.is_unchanged(table).await {
                Ok(true) => {}
                Err(error) if !matches!(code(&error), Some(NO_SUCH_TABLE | DEFINITION_CHANGED)) => {
                    return Err(fault(error));
                }
                _ => return Err(Fault::SchemaChanged { table: table.name.clone() }),
            }
        }
        Ok(None)
    }

    async fn query(&mut self, statement: &Statement, sink: &mut dyn Sink) -> Result<RecordBatch, Fault> {
        let failed = |error: Error| guard_fault(statement, &describe(&error)).unwrap_or_else(|| fault(error));
        let values: Vec<_> = statement.parameters.iter().map(value).collect();
        let parameters = if values.is_empty() { Params::Empty } else { Params::Positional(values) };
        let mut rows = self.conn.exec_iter(statement.sql.as_str(), parameters).await.map_err(failed)?;
        let mut batch = BatchBuilder::for_outputs(&statement.outputs)?;
        while let Some(row) = rows.next().await.map_err(failed)? {
            batch
                .push_row(|position, column| decode::decode(row.as_ref(position).ok_or(Misfit::MALFORMED)?, column))?;
            if batch.is_full() {
                sink.send(batch.finish()?).await?;
            }
        }
        rows.drop_result().await.map_err(failed)?;
        batch.finish()
    }

    async fn end(&mut self) -> Result<(), Fault> {
        self.conn.query_drop(format!("ROLLBACK; {}", self.timeout_setting(0))).await.map_err(fault)
    }

    fn interrupt(&self) -> BoxFuture<'static, ()> {
        let (options, id, address) = (self.shared.options.clone(), self.conn.id(), self.address.clone());
        let kill = async move {
            let mut other = Conn::new(options).await?;
            // After a restart or a failover, the same id belongs to someone else.
            if other.query_first(address_of(id)).await? == address {
                other.query_drop(format!("KILL QUERY {id}")).await?;
            }
            other.disconnect().await
        };
        kill.map(drop).boxed()
    }

    async fn resume(&mut self) -> Result<(), Fault> {
        self.conn.ping().await.map_err(fault)
    }
}

impl MySqlConnection {
    fn timeout_setting(&self, millis: u128) -> String {
        if self.is_mariadb {
            format!("SET max_statement_time = {}.{:03}", millis / 1000, millis % 1000)
        } else {
            format!("SET max_execution_time = {millis}")
        }
    }

    /// Locks the table's definition for the transaction, and compares it with the planned one.
    ///
    /// The information schema is slow, so it is asked only when the columns of an empty result have changed.
    async fn is_unchanged(&mut self, table: &Table) -> Result<bool, Error> {
        let name = format!("{}.{}", quote_mysql(&table.schema), quote_mysql(&table.name));
        let columns = match self.result_columns(&format!("SELECT * FROM {name} LIMIT 0")).await {
            // A user who may read only some columns is refused the others, which the catalog does not list.
            Err(error) if matches!(code(&error), Some(TABLE_DENIED | COLUMN_DENIED)) => {
                let list: Vec<_> = table.columns.iter().map(|column| quote_mysql(&column.name)).collect();
                self.result_columns(&format!("SELECT {} FROM {name} LIMIT 0", list.join(", "))).await?
            }
            other => other?,
        };
        let seen = (table.schema_token.clone(), columns);
        if self.shared.confirmed.lock().get(&name) == Some(&seen) {
            return Ok(true);
        }
        let unchanged = catalog::schema_token(&mut self.conn, table).await? == table.schema_token;
        if unchanged {
            self.shared.confirmed.lock().insert(name, seen);
        }
        Ok(unchanged)
    }

    async fn result_columns(&mut self, sql: &str) -> Result<ResultColumns, Error> {
        let result = self.conn.query_iter(sql).await?;
        let columns = result.columns().unwrap_or_default();
        result.drop_result().await?;
        Ok(columns)
    }
}

fn value(parameter: &Parameter) -> Value {
    match parameter {
        Parameter::Int(value) => Value::Int(*value),
        Parameter::UInt(value) => Value::UInt(*value),
        Parameter::Float(value) => Value::Double(*value),
        Parameter::Text(text) => Value::Bytes(text.clone().into_bytes()),
        Parameter::Binary(bytes) => Value::Bytes(bytes.clone()),
    }
}
