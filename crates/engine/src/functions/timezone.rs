//! `timezone(zone, moment)`, which is what `moment AT TIME ZONE zone` means.
//!
//! DataFusion only labels an instant with the zone, so a comparison or cast then sees the time in UTC.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, TimeUnit};
use datafusion::common::utils::take_function_args;
use datafusion::common::{Result, exec_err};
use datafusion::functions::datetime::to_local_time;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility};
use sluice_fragment::{instant, wall_clock};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Timezone(Signature);

impl Default for Timezone {
    fn default() -> Self {
        Self(Signature::any(2, Volatility::Immutable))
    }
}

impl ScalarUDFImpl for Timezone {
    fn name(&self) -> &str {
        "timezone"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(if matches!(arguments, [_, DataType::Timestamp(_, None)]) { instant() } else { wall_clock() })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let [zone, moment] = take_function_args(self.name(), &call.args)?;
        let zoned = match zone {
            ColumnarValue::Scalar(zone) if let Some(Some(zone)) = zone.try_as_str() => {
                DataType::Timestamp(TimeUnit::Microsecond, Some(zone.into()))
            }
            _ => return exec_err!("a time zone must be a constant text, such as 'Europe/Paris'"),
        };
        if *call.return_type() == instant() {
            return moment.cast_to(&zoned, None)?.cast_to(&instant(), None);
        }
        let args = vec![moment.cast_to(&instant(), None)?.cast_to(&zoned, None)?];
        let arg_fields = vec![Arc::new(Field::new("moment", zoned, true))];
        to_local_time().invoke_with_args(ScalarFunctionArgs { args, arg_fields, ..call })
    }
}
