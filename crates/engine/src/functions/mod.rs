//! Functions that take the place of DataFusion's own.

mod arithmetic;
mod opaque;
mod sum;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::execution::{FunctionRegistry, SessionState};

pub use arithmetic::{checked, checked_operator};
pub use opaque::opaque;

pub fn register(session: &mut SessionState) -> Result<()> {
    session.register_udaf(Arc::new(sum::ExactSum::default().into())).map(drop)
}
