//! DataFusion, held to the SQL semantics that Sluice promises.
//!
//! This crate parses a statement, resolves its names, and plans it so that overflow is an error, `0.1` is a decimal,
//! years up to 9999 fit and `EXCEPT ALL` counts. It knows nothing of stores.

mod constant;
mod context;
mod engine;
mod error;
mod functions;
mod optimizer;
mod outer_join;
mod rules;
mod syntax;

pub use constant::{from_value, to_value};
pub use engine::Engine;
pub use error::SqlError;
pub use functions::{behind_opaque, checked, checked_operator};
pub use rules::is_widening;
pub use syntax::{Mode, Name, Parsed, Tables, parse};
