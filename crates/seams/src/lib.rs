//! The traits through which one service knows another, and what crosses them.
//!
//! Services depend on this crate and never on each other. Everything that crosses a seam is plain data or a stream of
//! record batches, so an implementation may be a direct call or a network client.

mod adapter;
mod error;
mod gateway;
mod receipt;

pub use adapter::{Exchange, ExchangeRequest, Rows, StoreAdapter};
pub use error::{Fault, StoreError};
pub use gateway::{CatalogGateway, Freshness, StoreView};
pub use receipt::{CacheUse, QueryRecord, Receipt, Source, Status};
