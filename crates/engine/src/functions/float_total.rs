//! `sum` and `avg` of floats, in which overflow is an error and a sliding window never subtracts.
//!
//! Subtracting the row that leaves a window cannot undo an infinity, or the digits that a huge value has swallowed.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use arrow::datatypes::{DataType, FieldRef, Float64Type};
use datafusion::common::{Result, ScalarValue, exec_err, not_impl_err};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature};

use super::finite::{has_non_finite, one_nan};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct FloatTotal(pub Arc<AggregateUDF>);

impl AggregateUDFImpl for FloatTotal {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.0.return_type(arguments)
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        self.0.state_fields(args)
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Watched { inner: self.0.accumulator(args)?, may_be_non_finite: false }))
    }

    fn create_sliding_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        if args.is_distinct {
            return not_impl_err!("DISTINCT over a sliding window");
        }
        let inner: Box<dyn Accumulator> = Box::new(Sliding { is_mean: self.name() == "avg", ..Sliding::default() });
        Ok(Box::new(Watched { inner, may_be_non_finite: false }))
    }

    fn groups_accumulator_supported(&self, args: AccumulatorArgs) -> bool {
        self.0.groups_accumulator_supported(args)
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Watched { inner: self.0.create_groups_accumulator(args)?, may_be_non_finite: false }))
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }
}

#[derive(Debug)]
struct Watched<A: ?Sized> {
    inner: Box<A>,
    /// Whether any input was infinite or NaN. If none was, a total that is has overflowed.
    may_be_non_finite: bool,
}

impl<A: ?Sized> Watched<A> {
    fn watch(&mut self, inputs: &[ArrayRef]) -> &mut A {
        // The state of a DISTINCT aggregate is a list of its values.
        self.may_be_non_finite |=
            inputs.iter().any(|input| has_non_finite(input.as_list_opt::<i32>().map_or(input, |list| list.values())));
        &mut self.inner
    }

    fn checked(&self, totals: ArrayRef) -> Result<ArrayRef> {
        if !has_non_finite(&totals) {
            return Ok(totals);
        }
        let is_real = totals.as_primitive::<Float64Type>().iter().flatten().any(|total| !total.is_finite());
        if is_real && !self.may_be_non_finite {
            exec_err!("overflow: a sum is too large for a double")
        } else {
            one_nan(&totals)
        }
    }

    fn checked_scalar(&self, total: &ScalarValue) -> Result<ScalarValue> {
        ScalarValue::try_from_array(&self.checked(total.to_array()?)?, 0)
    }
}

impl Accumulator for Watched<dyn Accumulator> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.watch(values).update_batch(values)
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.inner.retract_batch(values)
    }

    fn supports_retract_batch(&self) -> bool {
        self.inner.supports_retract_batch()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.inner.state()?.iter().map(|part| self.checked_scalar(part)).collect()
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.watch(states).merge_batch(states)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let total = self.inner.evaluate()?;
        self.checked_scalar(&total)
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}

impl GroupsAccumulator for Watched<dyn GroupsAccumulator> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        self.watch(values).update_batch(values, groups, filter, count)
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        self.inner.convert_to_state(values, filter)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        self.inner.state(emit_to)?.into_iter().map(|part| self.checked(part)).collect()
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.watch(states).merge_batch(states, groups, count)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let totals = self.inner.evaluate(emit_to)?;
        self.checked(totals)
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}

/// A queue made of two stacks, so that each value is added at most twice.
#[derive(Debug, Default)]
struct Sliding {
    is_mean: bool,
    /// For each of the older values, oldest last, the sum of it and the older stack's newer values.
    older: Vec<f64>,
    newer: Vec<f64>,
    newer_sum: f64,
}

impl Accumulator for Sliding {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        for value in values[0].as_primitive::<Float64Type>().iter().flatten() {
            self.newer.push(value);
            self.newer_sum += value;
        }
        Ok(())
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        for _ in values[0].null_count()..values[0].len() {
            if self.older.is_empty() {
                let running = |sum: &mut f64, value| {
                    *sum += value;
                    Some(*sum)
                };
                self.older.extend(self.newer.drain(..).rev().scan(0.0, running));
                self.newer_sum = 0.0;
            }
            self.older.pop();
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let (sum, count) = (self.older.last().unwrap_or(&0.0) + self.newer_sum, self.older.len() + self.newer.len());
        Ok((count > 0).then(|| if self.is_mean { sum / count as f64 } else { sum }).into())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        not_impl_err!("a sliding window has no partial state")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        not_impl_err!("a sliding window has no partial state")
    }

    fn size(&self) -> usize {
        (self.older.capacity() + self.newer.capacity()) * size_of::<f64>()
    }
}
