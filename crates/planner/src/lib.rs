//! Orders a plan's joins, cuts it into fragments, and runs the rest around them.
//!
//! What a store can run exactly is for `sluice-dialects` to say. How a fragment reaches its store is the router's
//! business, which it supplies as a [`Launcher`].

mod cut;
mod estimate;
mod exec;
mod join_order;
mod push;
mod remote;
mod table;
mod translate;

pub use cut::{Pushdown, cut, fragments};
pub use exec::{Launcher, Launchers, physical_plan};
pub use join_order::order_joins;
pub use remote::PlannedFragment;
pub use table::StoreTable;
