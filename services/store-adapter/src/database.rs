//! A store that is reached through connections.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sluice_driver::Driver;
use sluice_fragment::Catalog;
use sluice_seams::{Exchange, ExchangeRequest, Fault};
use tokio::time::{Instant, timeout_at};

use crate::exchange::DatabaseExchange;
use crate::pool::{Pool, State};
use crate::session::Sessions;

/// Reading a catalog is quick, so a store that takes longer has stopped responding.
const DESCRIBE_WAIT: Duration = Duration::from_secs(30);

pub struct Database {
    pool: Arc<Pool>,
    spool_dir: Arc<PathBuf>,
}

impl Database {
    pub fn new(driver: Box<dyn Driver>, max_connections: usize, spool_dir: PathBuf) -> Self {
        Self { pool: Pool::new(driver, max_connections), spool_dir: Arc::new(spool_dir) }
    }

    pub async fn describe(&self) -> Result<Catalog, Fault> {
        let deadline = Instant::now() + DESCRIBE_WAIT;
        let silent = || Fault::Unreachable { reason: format!("its tables were not listed within {DESCRIBE_WAIT:?}") };
        let slot = self.pool.slot(deadline).await.map_err(|_| self.pool.busy())?;
        let described = self.pool.lease(slot, State::Clean, |connection| connection.describe());
        Ok(timeout_at(deadline, described).await.map_err(|_| silent())??.1)
    }

    pub async fn open(&self, request: ExchangeRequest) -> Result<Arc<dyn Exchange>, Fault> {
        let sessions = Sessions::open(self.pool.clone(), request).await?;
        Ok(Arc::new(DatabaseExchange::new(sessions, self.spool_dir.clone())))
    }

    pub async fn settle(&self) {
        self.pool.settle().await;
    }
}
