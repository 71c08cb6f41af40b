//! Analyzer rules. They run before any optimization, so that constants are folded with Sluice's meaning too.

mod common_type;
mod correlation;
mod exact_expressions;
mod mend;
mod moments;
mod set_operations;
mod subqueries;
mod widening;

pub use common_type::unify;
pub use correlation::NamedCorrelationKeys;
pub use exact_expressions::ExactExpressions;
pub use set_operations::CountingSetOperations;
pub use subqueries::ThreeValuedSubqueries;
pub use widening::is_widening;
