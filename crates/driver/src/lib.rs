//! What a database driver provides, and the Arrow builders that drivers fill.
//!
//! A driver speaks one store's protocol over one connection. Pooling, sharing a snapshot, spooling and deciding when
//! to cancel are the store adapter's, and are the same for every store.

mod batch;
mod column;
mod decimal;
pub mod moment;

use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use futures::future::BoxFuture;
use sluice_dialects::Statement;
use sluice_fragment::{Catalog, Table};
use sluice_seams::Fault;

pub use batch::{BATCH_BYTES, BATCH_ROWS, BatchBuilder};
pub use column::{ColumnBuilder, Misfit};
pub use decimal::unscaled;

#[async_trait]
pub trait Driver: Send + Sync {
    async fn connect(&self) -> Result<Box<dyn Connection>, Fault>;
}

/// If a call's future is dropped, the connection is only fit to be interrupted and dropped, which closes it.
#[async_trait]
pub trait Connection: Send {
    async fn describe(&mut self) -> Result<Catalog, Fault>;

    /// Opens a read-only transaction, and checks that the tables are as planned. Returns the name by which other
    /// connections can join its snapshot, if that was asked for and the store can do it.
    async fn begin(&mut self, transaction: &Transaction<'_>) -> Result<Option<String>, Fault>;

    /// Runs a statement. Full batches go to `sink`; the last, perhaps empty, is returned once the store has confirmed
    /// the end, so that the connection is free while that batch waits for its reader.
    async fn query(&mut self, statement: &Statement, sink: &mut dyn Sink) -> Result<RecordBatch, Fault>;

    /// Ends the transaction, leaving the connection clean.
    async fn end(&mut self) -> Result<(), Fault>;

    /// What stops the statement that is running when it is awaited. It goes by another way than this connection. If it
    /// cannot reach the store, the statement's own timeout ends it.
    fn interrupt(&self) -> BoxFuture<'static, ()>;

    /// Makes the transaction usable again, in the same snapshot, once an interrupted statement has ended.
    async fn resume(&mut self) -> Result<(), Fault>;
}

pub struct Transaction<'a> {
    pub tables: &'a [Arc<Table>],
    /// When the store should give up on a statement by itself, in case a cancel cannot reach it.
    pub timeout: Duration,
    pub snapshot: Snapshot<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Snapshot<'a> {
    Private,
    Shared,
    Join(&'a str),
}

#[async_trait]
pub trait Sink: Send {
    /// Waits while the reader is behind, which in turn holds the store back.
    async fn send(&mut self, batch: RecordBatch) -> Result<(), Fault>;
}

/// The fault for a store's error `message`, if one of the statement's guards raised it.
pub fn guard_fault(statement: &Statement, message: &str) -> Option<Fault> {
    let column = statement.tripped_guard(message)?.to_owned();
    Some(Fault::BadValue { column, problem: "a value that its type in Sluice cannot represent".into() })
}
