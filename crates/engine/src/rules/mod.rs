//! Analyzer rules. They run before any optimization, so that constants are folded with Sluice's meaning too.

mod common_type;
mod exact_expressions;
mod set_operations;

pub use exact_expressions::{ExactExpressions, is_widening};
pub use set_operations::CountingSetOperations;
