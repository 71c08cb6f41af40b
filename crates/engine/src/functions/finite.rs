//! Infinities and NaN may pass through a computation, but not arise in it from finite numbers.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float32Type, Float64Type};
use arrow::error::ArrowError;
use datafusion::common::Result;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

/// The functions that give infinity or NaN outside their range.
const PARTIAL: [&str; 15] = [
    "acos", "acosh", "asin", "atanh", "cosh", "cot", "degrees", "exp", "ln", "log", "log10", "log2", "power", "sinh",
    "sqrt",
];

/// What takes the place of `function`, if it can leave the finite numbers. The stand-in is never simplified, which
/// `regexp_like` needs too.
pub fn in_range(function: &Arc<ScalarUDF>) -> Option<Arc<ScalarUDF>> {
    let is_listed = PARTIAL.contains(&function.name()) || function.name() == "regexp_like";
    (is_listed && !function.inner().is::<InRange>()).then(|| InRange::around(Some(function.clone())))
}

/// A double as a real.
pub fn narrowed(double: Expr) -> Expr {
    InRange::around(None).call(vec![double])
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct InRange {
    /// `None` for the cast to real.
    inner: Option<Arc<ScalarUDF>>,
    signature: Signature,
}

impl InRange {
    fn around(inner: Option<Arc<ScalarUDF>>) -> Arc<ScalarUDF> {
        Arc::new(Self { inner, signature: Signature::variadic_any(Volatility::Immutable) }.into())
    }
}

impl ScalarUDFImpl for InRange {
    fn name(&self) -> &str {
        self.inner.as_ref().map_or("real", |inner| inner.name())
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.inner.as_ref().map_or(Ok(DataType::Float32), |inner| inner.return_type(arguments))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let (arguments, rows) = (call.args.clone(), call.number_rows);
        let result = match &self.inner {
            Some(inner) => inner.invoke_with_args(call)?,
            None => arguments[0].cast_to(&DataType::Float32, None)?,
        };
        let check = |arguments: &[f64]| match arguments.iter().all(|argument| argument.is_finite()) {
            true => Err(ArrowError::ComputeError(format!(
                "{} of {arguments:?} is undefined, or would overflow",
                self.name()
            ))),
            false => Ok(()),
        };
        Ok(ColumnarValue::Array(checked_floats(result.into_array(rows)?, &arguments, check)?))
    }
}

/// Has `check` judge the arguments of each row whose result is not finite.
pub fn checked_floats(
    result: ArrayRef,
    arguments: &[ColumnarValue],
    check: impl Fn(&[f64]) -> Result<(), ArrowError>,
) -> Result<ArrayRef> {
    if !has_non_finite(&result) {
        return Ok(result);
    }
    let doubles = |array: &ArrayRef| Ok(cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().clone());
    let arguments =
        arguments.iter().map(|argument| doubles(&argument.to_array(result.len())?)).collect::<Result<Vec<_>>>()?;
    for (row, _) in
        doubles(&result)?.iter().enumerate().filter(|(_, value)| value.is_some_and(|value| !value.is_finite()))
    {
        check(&arguments.iter().map(|argument| argument.value(row)).collect::<Vec<_>>())?;
    }
    one_nan(&result)
}

/// The processor makes a negative NaN, which Arrow would sort below every number.
pub fn one_nan(floats: &ArrayRef) -> Result<ArrayRef> {
    let doubles = cast(floats, &DataType::Float64)?;
    let positive = |value: f64| if value.is_nan() { f64::NAN } else { value };
    Ok(cast(&doubles.as_primitive::<Float64Type>().unary::<_, Float64Type>(positive), floats.data_type())?)
}

pub fn has_non_finite(array: &ArrayRef) -> bool {
    let any = |found: bool, is_finite: bool| found | !is_finite;
    match array.data_type() {
        DataType::Float32 => {
            array.as_primitive::<Float32Type>().values().iter().map(|value| value.is_finite()).fold(false, any)
        }
        DataType::Float64 => {
            array.as_primitive::<Float64Type>().values().iter().map(|value| value.is_finite()).fold(false, any)
        }
        _ => false,
    }
}
