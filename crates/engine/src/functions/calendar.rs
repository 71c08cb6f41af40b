//! `date_trunc` and `date_bin` for every year.
//!
//! DataFusion computes both in nanoseconds, so outside the years 1677 to 2262 one fails and the other gives NULL.

use std::sync::Arc;

use arrow::array::{Array, AsArray, Int64Array};
use arrow::compute::binary;
use arrow::datatypes::{DataType, FieldRef, TimeUnit, TimestampMicrosecondType};
use datafusion::common::{Result, exec_err};
use datafusion::logical_expr::{
    ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};

/// The calendar, weekdays included, repeats after 400 years.
const CYCLE_MICROS: i64 = 146_097 * 86_400_000_000;

/// Around the year 1800: the start of a cycle that nanoseconds can hold.
const SAFE_START_MICROS: i64 = -170 * 365 * 86_400_000_000;

/// A function whose second argument is a timestamp.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct AnyYear {
    pub inner: Arc<ScalarUDF>,
    /// Whether moving the argument by whole cycles moves the result by as much. If not, a far year is an error.
    pub is_periodic: bool,
}

impl ScalarUDFImpl for AnyYear {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn aliases(&self) -> &[String] {
        self.inner.aliases()
    }

    fn signature(&self) -> &Signature {
        self.inner.signature()
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.inner.return_type(arguments)
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        self.inner.return_field_from_args(arguments)
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let moments = call
            .args
            .get(1)
            .filter(|moments| matches!(moments.data_type(), DataType::Timestamp(TimeUnit::Microsecond, _)));
        let Some(moments) = moments.map(|moments| moments.to_array(call.number_rows)).transpose()? else {
            return self.inner.invoke_with_args(call);
        };
        let (data_type, moments) = (moments.data_type().clone(), moments.as_primitive::<TimestampMicrosecondType>());
        let is_near = |micros: &i64| micros.checked_mul(1000).is_some_and(|nanos| nanos > i64::MIN / 10 * 9);
        if moments.iter().flatten().all(|micros| is_near(&micros)) {
            return self.inner.invoke_with_args(call);
        }
        if !self.is_periodic {
            return exec_err!("{} takes only the years 1707 to 2261; date_trunc takes any", self.name());
        }
        let shift = |micros: i64| {
            micros.saturating_sub(SAFE_START_MICROS).div_euclid(CYCLE_MICROS).saturating_mul(CYCLE_MICROS)
        };
        let shifts: Int64Array = moments.unary(|micros| if is_near(&micros) { 0 } else { shift(micros) });
        let shifted = binary::<_, _, _, TimestampMicrosecondType>(moments, &shifts, i64::saturating_sub)?;
        call.args[1] = ColumnarValue::Array(Arc::new(shifted.with_data_type(data_type.clone())));
        let near = self.inner.invoke_with_args(call)?.into_array(shifts.len())?;
        let far = binary::<_, _, _, TimestampMicrosecondType>(
            near.as_primitive::<TimestampMicrosecondType>(),
            &shifts,
            i64::saturating_add,
        )?;
        Ok(ColumnarValue::Array(Arc::new(far.with_data_type(data_type))))
    }
}
