//! Functions that take the place of DataFusion's own.

mod arithmetic;
mod calendar;
mod extreme;
mod opaque;
mod sum;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::functions::datetime::{date_bin, date_trunc};

pub use arithmetic::{checked, checked_operator};
pub use extreme::for_floats;
pub use opaque::{behind_opaque, opaque};

pub fn register(session: &mut SessionState) -> Result<()> {
    for (inner, is_periodic) in [(date_trunc(), true), (date_bin(), false)] {
        session.register_udf(Arc::new(calendar::AnyYear { inner, is_periodic }.into()))?;
    }
    session.register_udaf(Arc::new(sum::ExactSum::default().into())).map(drop)
}
