//! `sluice.toml` and the policies beside it, read once and checked whole: every fault is reported, not only the first.
//!
//! Store URLs stay unresolved here. Only the store adapter expands them, so only it sees a password.

mod classes;
mod fault;
mod section;
mod settings;
mod store;
mod template;
#[cfg(test)]
mod tests;
mod units;

pub use classes::{BUILT_IN_CLASSES, Class, Classes, Partial};
pub use fault::{ConfigError, ConfigFault};
pub use settings::{BUILT_IN_CATALOG, Config, Dataset};
pub use store::{Location, Prices, StoreConfig};
pub use units::{parse_bytes, parse_cost, parse_duration};
