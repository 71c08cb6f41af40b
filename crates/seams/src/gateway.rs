use std::sync::Arc;

use async_trait::async_trait;
use sluice_fragment::{Catalog, Dialect, Table};
use tokio::time::Instant;

use crate::{QueryRecord, StoreError};

#[async_trait]
pub trait CatalogGateway: Send + Sync {
    /// What a store holds. This reaches the store only if the last answer is not fresh enough.
    async fn store(&self, store: &str, freshness: Freshness) -> Result<Arc<StoreView>, StoreError>;

    /// Keeps the record of a query that has ended. The next call of `queries` includes it.
    fn record(&self, query: QueryRecord);

    /// The most recent queries, oldest first.
    async fn queries(&self) -> Vec<Arc<QueryRecord>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// Enough for planning, since opening an exchange checks the tables again.
    LastKnown,
    /// What the store held at this moment or later.
    Since(Instant),
}

/// An immutable picture of one store's tables.
#[derive(Debug)]
pub struct StoreView {
    pub dialect: Dialect,
    pub default_schema: String,
    pub tables: Vec<Arc<Table>>,
}

impl From<Catalog> for StoreView {
    fn from(Catalog { dialect, default_schema, tables }: Catalog) -> Self {
        Self { dialect, default_schema, tables: tables.into_iter().map(Arc::new).collect() }
    }
}
