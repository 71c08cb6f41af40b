//! Arithmetic in which overflow and division by zero are errors.
//!
//! DataFusion's operators wrap integers and let floats run to infinity, and its simplifier takes `x % 1` for zero even
//! when `x` is a decimal.

use arrow::array::{Array, ArrayRef, AsArray, Datum};
use arrow::compute::cast;
use arrow::compute::kernels::numeric;
use arrow::datatypes::{DataType, Float32Type, Float64Type};
use arrow::error::ArrowError;
use datafusion::common::Result;
use datafusion::common::utils::take_function_args;
use datafusion::logical_expr::binary::BinaryTypeCoercer;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::physical_expr_common::datum::apply;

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
        let [left, right] = take_function_args(self.name(), call.args)?;
        apply(&left, &right, |left, right| {
            let result = match self.op {
                Operator::Plus => numeric::add(left, right),
                Operator::Minus => numeric::sub(left, right),
                Operator::Multiply => numeric::mul(left, right),
                Operator::Divide => numeric::div(left, right),
                _ => numeric::rem(left, right),
            }?;
            if has_non_finite(&result) { self.check_floats(left, right, &result) } else { Ok(result) }
        })
    }
}

impl Checked {
    /// Infinities and NaN may pass through, but not arise from finite numbers.
    fn check_floats(&self, left: &dyn Datum, right: &dyn Datum, result: &ArrayRef) -> Result<ArrayRef, ArrowError> {
        let doubles = |datum: &dyn Datum| {
            let (array, is_scalar) = datum.get();
            let values = cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().values().clone();
            Ok::<_, ArrowError>(move |row: usize| values[if is_scalar { 0 } else { row }])
        };
        let (left, right, outcome) = (doubles(left)?, doubles(right)?, doubles(result)?);
        for row in (0..result.len()).filter(|row| result.is_valid(*row) && !outcome(*row).is_finite()) {
            if matches!(self.op, Operator::Divide | Operator::Modulo) && right(row) == 0.0 && !left(row).is_nan() {
                return Err(ArrowError::DivideByZero);
            }
            if left(row).is_finite() && right(row).is_finite() {
                let sum = format!("{:?} {} {:?}", left(row), self.op, right(row));
                return Err(ArrowError::ArithmeticOverflow(format!("Overflow happened on: {sum}")));
            }
        }
        // The processor makes a negative NaN, which Arrow would sort below every number.
        let doubles = cast(result, &DataType::Float64)?;
        let positive = doubles
            .as_primitive::<Float64Type>()
            .unary::<_, Float64Type>(|value| if value.is_nan() { f64::NAN } else { value });
        cast(&positive, result.data_type())
    }
}

fn has_non_finite(array: &ArrayRef) -> bool {
    match array.data_type() {
        DataType::Float32 => array.as_primitive::<Float32Type>().values().iter().any(|value| !value.is_finite()),
        DataType::Float64 => array.as_primitive::<Float64Type>().values().iter().any(|value| !value.is_finite()),
        _ => false,
    }
}
