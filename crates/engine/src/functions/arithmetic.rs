//! Arithmetic in which overflow and division by zero are errors.
//!
//! DataFusion's operators wrap integers and let floats run to infinity, and its simplifier takes `x % 1` for zero even
//! when `x` is a decimal.

use arrow::compute::kernels::numeric;
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use datafusion::common::Result;
use datafusion::common::utils::take_function_args;
use datafusion::logical_expr::binary::BinaryTypeCoercer;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::physical_expr_common::datum::apply;

use super::finite::checked_floats;

/// `left op right`, for numbers that have been coerced.
pub fn checked(left: Expr, op: Operator, right: Expr) -> Expr {
    ScalarUDF::from(Checked { op, signature: Signature::any(2, Volatility::Immutable) }).call(vec![left, right])
}

/// The operator of a call that `checked` made.
pub fn checked_operator(call: &ScalarFunction) -> Option<Operator> {
    call.func.inner().downcast_ref::<Checked>().map(|checked| checked.op)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Checked {
    op: Operator,
    signature: Signature,
}

impl ScalarUDFImpl for Checked {
    fn name(&self) -> &str {
        match self.op {
            Operator::Plus => "add",
            Operator::Minus => "subtract",
            Operator::Multiply => "multiply",
            Operator::Divide => "divide",
            _ => "remainder",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        match take_function_args(self.name(), arguments)? {
            [left, right] if left.is_decimal() => BinaryTypeCoercer::new(left, &self.op, right).get_result_type(),
            [left, _] => Ok(left.clone()),
        }
    }

    fn is_strict(&self) -> bool {
        true
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let operands: [_; 2] = take_function_args(self.name(), call.args)?;
        let result = apply(&operands[0], &operands[1], |left, right| match self.op {
            Operator::Plus => numeric::add(left, right),
            Operator::Minus => numeric::sub(left, right),
            Operator::Multiply => numeric::mul(left, right),
            Operator::Divide => numeric::div(left, right),
            _ => numeric::rem(left, right),
        })?;
        if !result.data_type().is_floating() {
            return Ok(result);
        }
        let check = |operands: &[f64]| match *operands {
            [left, 0.0] if matches!(self.op, Operator::Divide | Operator::Modulo) && !left.is_nan() => {
                Err(ArrowError::DivideByZero)
            }
            [left, right] if left.is_finite() && right.is_finite() => {
                Err(ArrowError::ArithmeticOverflow(format!("Overflow happened on: {left:?} {} {right:?}", self.op)))
            }
            _ => Ok(()),
        };
        Ok(ColumnarValue::Array(checked_floats(result.into_array(call.number_rows)?, &operands, check)?))
    }
}
