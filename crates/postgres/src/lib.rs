//! The PostgreSQL driver: rows in the binary format, decoded straight into Arrow.
//!
//! It keeps nothing in the session. Statements are unnamed and settings last for one transaction, so it works behind
//! a transaction pooler.

mod cancel;
mod catalog;
mod connection;
mod decode;
mod error;
mod parameter;
mod tls;
mod types;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use sluice_driver::{Connection, Driver};
use sluice_seams::Fault;
use tokio_postgres::Config;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use connection::PostgresConnection;
use tls::Tls;

pub struct PostgresDriver {
    config: Arc<Config>,
    tls: Tls,
}

impl PostgresDriver {
    /// A relative path in the URL is relative to `base`.
    pub fn new(url: &str, base: &Path) -> Result<Self, Fault> {
        let bad_url = |reason: String| Fault::BadUrl { reason };
        let mut url = Url::parse(url).map_err(|error| bad_url(error.to_string()))?;
        let tls = Tls::take_from(&mut url, base)?;
        let mut config: Config = url.as_str().parse().map_err(|error| bad_url(error::describe(&error)))?;
        config.ssl_mode(tls.mode());
        if config.get_application_name().is_none() {
            config.application_name("sluice");
        }
        Ok(Self { config: Arc::new(config), tls })
    }
}

#[async_trait]
impl Driver for PostgresDriver {
    async fn connect(&self) -> Result<Box<dyn Connection>, Fault> {
        let tls = self.tls.connector()?;
        let (client, socket) = self
            .config
            .connect(tls.clone())
            .await
            .map_err(|error| Fault::Unreachable { reason: error::describe(&error) })?;
        let is_sql_ascii = socket.parameter("server_encoding") == Some("SQL_ASCII");
        // The socket's own error also reaches whoever is using the client.
        let socket = AbortOnDropHandle::new(tokio::spawn(async move { drop(socket.await) }));
        Ok(Box::new(PostgresConnection { client, config: self.config.clone(), tls, _socket: socket, is_sql_ascii }))
    }
}
