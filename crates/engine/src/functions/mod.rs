//! Functions that take the place of DataFusion's own.

mod arithmetic;
mod calendar;
mod extreme;
mod finite;
mod float_total;
mod opaque;
mod simple;
mod sum;
mod timezone;

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::functions::datetime::{date_bin, date_trunc};
use datafusion::functions::math::signum;
use datafusion::functions_aggregate::average::avg_udaf;
use datafusion::functions_aggregate::bool_and_or::bool_and_udaf;
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::logical_expr::AggregateUDF;

pub use arithmetic::{checked, checked_operator};
pub use finite::{in_range, narrowed};
pub use opaque::{behind_opaque, opaque};
pub use simple::{
    WHOLE_QUOTIENT, as_duration, clamped_nanoseconds, repeated, single, whole_quotient, with_backslashes,
};

pub fn register(session: &mut SessionState) -> Result<()> {
    for (inner, is_periodic) in [(date_trunc(), true), (date_bin(), false)] {
        session.register_udf(Arc::new(calendar::AnyYear { inner, is_periodic }.into()))?;
    }
    session.register_udf(Arc::new(timezone::Timezone::default().into()))?;
    session.register_udf(Arc::new(signum().as_ref().clone().with_aliases(["sign"])))?;
    session.register_udaf(Arc::new(bool_and_udaf().as_ref().clone().with_aliases(["every"])))?;
    session.register_udaf(Arc::new(sum::ExactSum::default().into())).map(drop)
}

/// What takes the place of `function` for an argument of a float type.
pub fn for_floats(function: &AggregateUDF) -> Option<Arc<AggregateUDF>> {
    Some(Arc::new(match function.name() {
        "min" => extreme::Extreme { inner: min_udaf(), wins: Ordering::Less }.into(),
        "max" => extreme::Extreme { inner: max_udaf(), wins: Ordering::Greater }.into(),
        "sum" => float_total::FloatTotal(sum_udaf()).into(),
        "avg" => float_total::FloatTotal(avg_udaf()).into(),
        _ => return None,
    }))
}
