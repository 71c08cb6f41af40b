//! The fragment form and the catalog facts it refers to, generated from `proto/`.
//!
//! This crate only holds data. `sluice-dialects` decides what a store can run, and `sluice-planner` what it should.

mod catalog;
mod data_type;
mod tree;

pub use data_type::{Type, UNBOUNDED_DECIMAL, UTC, decimal, decimal_digits, instant, is_binary, is_text, wall_clock};
pub use generated::{measure::Function, relation::Node, value::Scalar, *};

#[allow(clippy::large_enum_variant, reason = "generated code")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/sluice.rs"));
}
