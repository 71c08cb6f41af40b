//! The store adapter: the only code that holds credentials and talks to a store.
//!
//! It runs the fragments that it is given, under one snapshot for each query. Which fragments to run is the router's
//! business, and how to speak to a kind of store is a driver's.

mod database;
mod exchange;
mod outlet;
mod pool;
mod session;
mod spool;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use sluice_config::{Config, ConfigError, ConfigFault, Location, StoreConfig};
use sluice_driver::Driver;
use sluice_files::Folder;
use sluice_fragment::Catalog;
use sluice_mysql::MySqlDriver;
use sluice_postgres::PostgresDriver;
use sluice_seams::{Exchange, ExchangeRequest, Fault, StoreAdapter, StoreError};
use sluice_sqlite::SqliteDriver;
use tracing::instrument;

use database::Database;

pub struct Adapter {
    stores: HashMap<String, Store>,
}

enum Store {
    Database(Database),
    Folder(Arc<Folder>),
}

impl Adapter {
    /// Resolves every store's URL. It connects to none, so a store that is down cannot delay the start.
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let (adapter, faults) = Self::despite_faults(config);
        if faults.is_empty() { Ok(adapter) } else { Err(ConfigError(faults)) }
    }

    /// An adapter for the stores whose URLs are valid, and what is wrong with the others.
    pub fn despite_faults(config: &Config) -> (Self, Vec<ConfigFault>) {
        let (mut stores, mut faults) = (HashMap::new(), Vec::new());
        for (name, settings) in &config.stores {
            match Store::new(name, settings, config) {
                Ok(store) => drop(stores.insert(name.clone(), store)),
                Err(fault) => faults.push(fault),
            }
        }
        (Self { stores }, faults)
    }

    pub fn serves(&self, store: &str) -> bool {
        self.stores.contains_key(store)
    }

    /// Waits a moment for cancels that are still on their way to a store. Call it before the process exits.
    pub async fn settle(&self) {
        for store in self.stores.values() {
            if let Store::Database(database) = store {
                database.settle().await;
            }
        }
    }

    fn store(&self, name: &str) -> Result<&Store, StoreError> {
        self.stores.get(name).ok_or_else(|| Fault::internal("this adapter does not serve it").at(name))
    }
}

impl Store {
    fn new(name: &str, settings: &StoreConfig, config: &Config) -> Result<Self, ConfigFault> {
        let bad_url = |fault: Fault| ConfigFault::new(format!("stores.{name}"), fault);
        let driver: Box<dyn Driver> = match settings.resolve(name)? {
            Location::Postgres(url) => {
                Box::new(PostgresDriver::new(url.expose_secret(), &settings.base).map_err(bad_url)?)
            }
            Location::MySql(url) => Box::new(MySqlDriver::new(url.expose_secret()).map_err(bad_url)?),
            Location::Sqlite(path) => Box::new(SqliteDriver::new(path)),
            Location::Folder(path) => return Ok(Self::Folder(Arc::new(Folder::new(path)))),
        };
        Ok(Self::Database(Database::new(driver, settings.max_connections, config.state_dir.clone())))
    }
}

#[async_trait]
impl StoreAdapter for Adapter {
    #[instrument(skip(self))]
    async fn describe(&self, store: &str) -> Result<Catalog, StoreError> {
        let catalog = match self.store(store)? {
            Store::Database(database) => database.describe().await,
            Store::Folder(folder) => folder.describe().await,
        };
        catalog.map_err(|fault| fault.at(store))
    }

    #[instrument(skip_all, fields(store = request.store))]
    async fn open(&self, request: ExchangeRequest) -> Result<Arc<dyn Exchange>, StoreError> {
        let store = request.store.clone();
        let exchange = match self.store(&store)? {
            Store::Database(database) => database.open(request).await,
            Store::Folder(folder) => folder.open(request).await,
        };
        exchange.map_err(|fault| fault.at(&store))
    }
}
