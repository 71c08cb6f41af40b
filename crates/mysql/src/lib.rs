//! The MySQL and MariaDB driver, over the binary protocol of prepared statements.

mod catalog;
mod connection;
mod decode;
mod error;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Opts, OptsBuilder};
use parking_lot::Mutex;
use sluice_driver::{Connection, Driver};
use sluice_seams::Fault;

use connection::{MySqlConnection, address_of};

/// Every setting that changes what a fragment means. The store must also wait for a slow reader, since the query's
/// deadline ends the wait.
const SESSION: &str = "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', sql_auto_is_null = 0, \
                       sql_select_limit = 18446744073709551615, max_sort_length = 4096, net_write_timeout = 86400; \
                       SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY";

pub struct MySqlDriver {
    shared: Arc<Shared>,
}

struct Shared {
    options: Opts,
    /// For each table, a schema token and the result columns that the table had when the token was last confirmed.
    confirmed: Mutex<HashMap<String, (String, ResultColumns)>>,
}

type ResultColumns = Arc<[mysql_async::Column]>;

impl MySqlDriver {
    pub fn new(url: &str) -> Result<Self, Fault> {
        let options = Opts::from_url(url).map_err(|error| Fault::BadUrl { reason: error.to_string() })?;
        // Left alone, the library would switch to a Unix socket that the server names, and not use the URL's address.
        let options = OptsBuilder::from_opts(options).prefer_socket(false).into();
        Ok(Self { shared: Arc::new(Shared { options, confirmed: Mutex::default() }) })
    }
}

#[async_trait]
impl Driver for MySqlDriver {
    async fn connect(&self) -> Result<Box<dyn Connection>, Fault> {
        let connect = async {
            let mut conn = Conn::new(self.shared.options.clone()).await?;
            conn.query_drop(SESSION).await?;
            let identity = conn.query_first(format!("SELECT VERSION(), ({})", address_of(conn.id()))).await?;
            let (version, address): (String, _) = identity.unwrap_or_default();
            Ok(MySqlConnection { conn, is_mariadb: version.contains("MariaDB"), address, shared: self.shared.clone() })
        };
        match connect.await {
            Ok(connection) => Ok(Box::new(connection)),
            Err(error) => Err(Fault::Unreachable { reason: error::describe(&error) }),
        }
    }
}
