//! A function that returns its argument, and so hides it from rewrites that look at an operand's shape.

use std::sync::{Arc, LazyLock};

use arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::common::utils::take_function_args;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

static OPAQUE: LazyLock<Arc<ScalarUDF>> =
    LazyLock::new(|| Arc::new(Opaque(Signature::any(1, Volatility::Immutable)).into()));

pub fn opaque(expr: Expr) -> Expr {
    OPAQUE.call(vec![expr])
}

/// The argument of a call that `opaque` made.
pub fn behind_opaque(call: &ScalarFunction) -> Option<&Expr> {
    call.args.first().filter(|_| call.func.inner().is::<Opaque>())
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Opaque(Signature);

impl ScalarUDFImpl for Opaque {
    fn name(&self) -> &str {
        "as_written"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        take_function_args(self.name(), arguments).map(|[argument]| argument.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        take_function_args(self.name(), call.args).map(|[argument]| argument)
    }
}
