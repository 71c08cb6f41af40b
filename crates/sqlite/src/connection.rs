//! One connection. SQLite blocks, so each call runs on a thread that may.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use rusqlite::types::ValueRef;
use rusqlite::{Error, ErrorCode, OpenFlags, params_from_iter};
use sluice_dialects::{Parameter, Statement};
use sluice_driver::{BatchBuilder, Connection, Misfit, Sink, Transaction};
use sluice_fragment::Catalog;
use sluice_seams::Fault;
use tokio::sync::mpsc;

use crate::functions::{self, Raised};
use crate::{catalog, value};

/// How long to wait for a writer's lock.
const LOCK_WAIT: Duration = Duration::from_secs(5);

/// How many steps the store takes between looks at whether it was interrupted.
const STEPS_PER_CHECK: i32 = 10_000;

pub struct SqliteConnection {
    connection: Arc<Mutex<rusqlite::Connection>>,
    path: PathBuf,
    identity: Identity,
    raised: Raised,
    interrupted: Arc<AtomicBool>,
}

/// Tells the file that was opened from one that has since taken its name.
type Identity = (u64, u64);

fn identity(path: &Path) -> Result<Identity, Fault> {
    let metadata = path.metadata().map_err(|error| unreachable(path, error))?;
    Ok((metadata.dev(), metadata.ino()))
}

fn unreachable(path: &Path, cause: impl std::fmt::Display) -> Fault {
    Fault::Unreachable { reason: format!("{}: {cause}", path.display()) }
}

impl SqliteConnection {
    pub fn open(path: PathBuf) -> Result<Self, Fault> {
        let identity = identity(&path)?;
        let (raised, interrupted) = (Raised::default(), Arc::new(AtomicBool::new(false)));
        let open = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let mut connection = rusqlite::Connection::open_with_flags(&path, flags)?;
            connection.busy_timeout(LOCK_WAIT)?;
            // Unlike the store's own interrupt, this also stops a statement that had not quite started.
            let interrupted = interrupted.clone();
            connection.progress_handler(STEPS_PER_CHECK, Some(move || interrupted.load(Ordering::Relaxed)))?;
            functions::register(&connection, raised.clone())?;
            Ok(connection)
        };
        let connection = open().map_err(|error: Error| unreachable(&path, error))?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), path, identity, raised, interrupted })
    }

    /// Starts `work` at once, and gives its outcome when awaited.
    fn spawn<T, W>(&self, work: W) -> impl Future<Output = Result<T, Fault>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&rusqlite::Connection) -> Result<T, Fault> + Send + 'static,
    {
        let connection = self.connection.clone();
        let task = tokio::task::spawn_blocking(move || work(&connection.lock()));
        async { task.await.map_err(Fault::internal)? }
    }

    fn check_identity(&self) -> Result<(), Fault> {
        let replaced = || Fault::Broken { reason: "the file was replaced".into() };
        (identity(&self.path)? == self.identity).then_some(()).ok_or_else(replaced)
    }
}

#[async_trait]
impl Connection for SqliteConnection {
    async fn describe(&mut self) -> Result<Catalog, Fault> {
        self.check_identity()?;
        self.spawn(|connection| {
            let _snapshot = connection.unchecked_transaction().map_err(fault)?;
            catalog::describe(connection).map_err(fault)
        })
        .await
    }

    async fn begin(&mut self, transaction: &Transaction<'_>) -> Result<Option<String>, Fault> {
        self.check_identity()?;
        let tables = transaction.tables.to_vec();
        self.spawn(move |connection| {
            // The snapshot is taken by the first read, which also loads a schema that has changed.
            connection.execute_batch("BEGIN").map_err(fault)?;
            connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(())).map_err(fault)?;
            match tables
                .iter()
                .find(|table| catalog::schema_token(connection, table).as_ref() != Ok(&table.schema_token))
            {
                Some(table) => Err(Fault::SchemaChanged { table: table.name.clone() }),
                None => Ok(None),
            }
        })
        .await
    }

    async fn query(&mut self, statement: &Statement, sink: &mut dyn Sink) -> Result<RecordBatch, Fault> {
        let (sender, mut batches) = mpsc::channel(1);
        let statement = statement.clone();
        let last = self.spawn(move |connection| read(connection, &statement, &sender));
        while let Some(batch) = batches.recv().await {
            sink.send(batch).await?;
        }
        last.await.map_err(|fault| self.raised.lock().take().unwrap_or(fault))
    }

    async fn end(&mut self) -> Result<(), Fault> {
        self.spawn(|connection| connection.execute_batch("ROLLBACK").map_err(fault)).await
    }

    fn interrupt(&self) -> BoxFuture<'static, ()> {
        let interrupted = self.interrupted.clone();
        Box::pin(async move { interrupted.store(true, Ordering::Relaxed) })
    }

    async fn resume(&mut self) -> Result<(), Fault> {
        self.interrupted.store(false, Ordering::Relaxed);
        Ok(())
    }
}

fn read(
    connection: &rusqlite::Connection,
    statement: &Statement,
    full_batches: &mpsc::Sender<RecordBatch>,
) -> Result<RecordBatch, Fault> {
    let mut prepared = connection.prepare_cached(&statement.sql).map_err(fault)?;
    let mut rows = prepared.query(params_from_iter(statement.parameters.iter().map(bound))).map_err(fault)?;
    let mut batch = BatchBuilder::for_outputs(&statement.outputs)?;
    while let Some(row) = rows.next().map_err(fault)? {
        batch.push_row(|position, column| {
            let value = row.get_ref(position).or(Err(Misfit::MALFORMED))?;
            match statement.outputs[position].stored {
                true => value::push_stored(value, column),
                false => value::push_computed(value, column),
            }
        })?;
        if batch.is_full() {
            full_batches.blocking_send(batch.finish()?).map_err(Fault::internal)?;
        }
    }
    batch.finish()
}

fn bound(parameter: &Parameter) -> ValueRef<'_> {
    match parameter {
        Parameter::Int(value) => ValueRef::Integer(*value),
        Parameter::UInt(value) => ValueRef::Real(*value as f64),
        Parameter::Float(value) => ValueRef::Real(*value),
        Parameter::Text(text) => ValueRef::Text(text.as_bytes()),
        Parameter::Binary(bytes) => ValueRef::Blob(bytes),
    }
}

fn fault(error: Error) -> Fault {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            Fault::Unreachable { reason: format!("a writer has kept the file locked for {LOCK_WAIT:?}") }
        }
        Some(
            ErrorCode::NotADatabase | ErrorCode::CannotOpen | ErrorCode::DatabaseCorrupt | ErrorCode::SystemIoFailure,
        ) => Fault::Unreachable { reason: error.to_string() },
        _ => Fault::Statement { message: error.to_string() },
    }
}
