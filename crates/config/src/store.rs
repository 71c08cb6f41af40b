//! `[stores.NAME]`.

use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};

use crate::section::Section;
use crate::template::expand_from_environment;
use crate::{BUILT_IN_CATALOG, ConfigFault};

const DEFAULT_MAX_CONNECTIONS: usize = 8;

#[derive(Clone, Debug)]
pub struct StoreConfig {
    url: SecretString,
    /// What a relative path in the URL is relative to.
    pub base: PathBuf,
    pub max_connections: usize,
    pub prices: Prices,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Prices {
    pub per_tb_scanned: f64,
    pub per_gb_moved: f64,
    pub per_query: f64,
}

/// Where a store is, with its secrets resolved.
#[derive(Debug)]
pub enum Location {
    Postgres(SecretString),
    MySql(SecretString),
    Sqlite(PathBuf),
    Folder(PathBuf),
}

impl StoreConfig {
    pub(crate) fn new(url: String, base: &Path) -> Self {
        Self { url: url.into(), base: base.into(), max_connections: DEFAULT_MAX_CONNECTIONS, prices: Prices::default() }
    }

    pub(crate) fn read(mut section: Section, base: &Path) -> Option<Self> {
        section.require("url");
        let url = section.template("url");
        let max_connections = section.count("max_connections").unwrap_or(DEFAULT_MAX_CONNECTIONS);
        let prices = section.section("cost").map(|mut cost| Prices {
            per_tb_scanned: cost.amount("per_tb_scanned").unwrap_or_default(),
            per_gb_moved: cost.amount("per_gb_moved").unwrap_or_default(),
            per_query: cost.amount("per_query").unwrap_or_default(),
        });
        Some(Self { max_connections, prices: prices.unwrap_or_default(), ..Self::new(url?, base) })
    }

    /// Reads the environment for the URL's secrets. Only the store adapter calls this.
    pub fn resolve(&self, name: &str) -> Result<Location, ConfigFault> {
        let fault = |problem: &dyn std::fmt::Display| ConfigFault::new(format!("stores.{name}.url"), problem);
        let url = expand_from_environment(self.url.expose_secret()).map_err(|error| fault(&error))?;
        let path = |rest: &str| self.base.join(rest.strip_prefix("//").unwrap_or(rest));
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            // Part of such a password would pass for the host, the database or an option, which errors quote.
            _ if has_raw_password(rest) => {
                Err(fault(&"percent-encode the password's @, /, ? and #, or read it with ${NAME}"))
            }
            "postgres" | "postgresql" => Ok(Location::Postgres(format!("postgres:{rest}").into())),
            "mysql" | "mariadb" => Ok(Location::MySql(format!("mysql:{rest}").into())),
            "sqlite" => Ok(Location::Sqlite(path(rest))),
            "file" => Ok(Location::Folder(path(rest))),
            // A mistyped database URL must not pass for a folder's name, which errors quote.
            _ if url.is_empty() || url.contains("://") || url.contains("password=") || rest.contains('@') => {
                Err(fault(&"must start with postgres://, mysql:// or sqlite:, or be a folder's path"))
            }
            _ => Ok(Location::Folder(self.base.join(url))),
        }
    }
}

/// Whether an `@` follows the URL's host, other than in an option's value. `rest` is what follows the scheme.
fn has_raw_password(rest: &str) -> bool {
    let Some(rest) = rest.strip_prefix("//") else { return false };
    let (authority, after) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (path, options) = after.split_once('?').unwrap_or((after, ""));
    let mut names = options.split('&').filter_map(|option| option.split('=').next());
    authority.contains(':') && (path.contains('@') || names.any(|name| name.contains('@')))
}

/// Store and dataset names are used unquoted in SQL, beside the built-in schemas.
pub(crate) fn check_name(name: &str) -> Result<(), &'static str> {
    let is_plain = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_');
    if !is_plain {
        Err("a name must be letters, digits and underscores, and not start with a digit")
    } else if [BUILT_IN_CATALOG, "system", "information_schema"].contains(&name.to_lowercase().as_str()) {
        Err("this name belongs to Sluice's own tables; choose another")
    } else {
        Ok(())
    }
}
