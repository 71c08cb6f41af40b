//! The SQLite driver. It opens the file read-only, never creates it, and holds every value to its column's declared
//! type.

mod catalog;
mod connection;
mod functions;
mod value;

use std::path::PathBuf;

use async_trait::async_trait;
use sluice_driver::{Connection, Driver};
use sluice_seams::Fault;

use connection::SqliteConnection;

pub struct SqliteDriver {
    path: PathBuf,
}

impl SqliteDriver {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }
}

#[async_trait]
impl Driver for SqliteDriver {
    async fn connect(&self) -> Result<Box<dyn Connection>, Fault> {
        let path = self.path.clone();
        Ok(Box::new(tokio::task::spawn_blocking(|| SqliteConnection::open(path)).await.map_err(Fault::internal)??))
    }
}
