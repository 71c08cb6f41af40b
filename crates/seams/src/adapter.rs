use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use futures::stream::BoxStream;
use sluice_fragment::{Catalog, Dialect, Fragment, Table};
use tokio::time::Instant;

use crate::StoreError;

/// A fragment's rows. The stream ends without an error only if the store said that it had sent them all.
pub type Rows = BoxStream<'static, Result<RecordBatch, StoreError>>;

#[async_trait]
pub trait StoreAdapter: Send + Sync {
    /// Asks the store what it holds now.
    async fn describe(&self, store: &str) -> Result<Catalog, StoreError>;

    /// Pins one snapshot of a store for one query, waiting for a connection if it must.
    ///
    /// A query opens its exchanges in the order of the stores' names, so that two queries never wait for each other.
    async fn open(&self, request: ExchangeRequest) -> Result<Arc<dyn Exchange>, StoreError>;
}

pub struct ExchangeRequest {
    pub store: String,
    pub dialect: Dialect,
    /// The tables as the query was planned against them. If one has changed, opening fails with `SchemaChanged`.
    pub tables: Vec<Arc<Table>>,
    /// Whether the query has work for more than one connection.
    pub parallel: bool,
    pub deadline: Instant,
}

/// One query's snapshot of one store. Its connections are released when it is dropped and its fragments have ended.
pub trait Exchange: Send + Sync {
    /// Starts a fragment, whose rows are spread over `lanes` streams. Dropping them all stops it at the store.
    fn run(&self, fragment: &Fragment, lanes: usize) -> Result<Vec<Rows>, StoreError>;
}
