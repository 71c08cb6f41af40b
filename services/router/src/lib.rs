//! The router: front doors, planning, execution and receipts.
//!
//! A door only translates its protocol into a [`QueryRequest`] and an [`Answer`] back. The router reaches stores and
//! the catalog through their seams, and never sees a credential.

mod answer;
mod bind;
mod edge;
mod error;
mod explain;
pub mod flight;
mod ledger;
mod listing;
mod options;
mod parameters;
mod query;
mod stack;
mod system;

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::common::ScalarValue;
use sluice_config::{Classes, Config, Dataset};
use sluice_engine::Engine;
use sluice_seams::{CatalogGateway, StoreAdapter};
use tokio_util::sync::CancellationToken;

pub use answer::{Answer, RECEIPT_KEY};
pub use error::{Code, QueryError};
pub use options::Options;
pub use query::Prepared;
use stack::StoreStack;

pub struct Router {
    engine: Engine,
    adapter: Arc<dyn StoreAdapter>,
    gateway: Arc<dyn CatalogGateway>,
    stores: BTreeMap<String, StoreStack>,
    datasets: BTreeMap<String, Dataset>,
    classes: Classes,
    stopping: CancellationToken,
}

#[derive(Clone, Debug, Default)]
pub struct QueryRequest {
    pub sql: String,
    pub parameters: Vec<ScalarValue>,
    pub options: Options,
}

impl Router {
    pub fn new(
        config: &Config,
        adapter: Arc<dyn StoreAdapter>,
        gateway: Arc<dyn CatalogGateway>,
    ) -> Result<Self, QueryError> {
        let stores = config.stores.iter().map(|(name, store)| (name.clone(), stack::build(store.prices))).collect();
        let (datasets, classes) = (config.datasets.clone(), config.classes.clone());
        Ok(Self {
            engine: Engine::new(config.memory_limit)?,
            adapter,
            gateway,
            stores,
            datasets,
            classes,
            stopping: CancellationToken::new(),
        })
    }

    /// Fails every query that is running, and any that starts later. For when the process is about to exit.
    pub fn cancel_all(&self) {
        self.stopping.cancel();
    }
}
