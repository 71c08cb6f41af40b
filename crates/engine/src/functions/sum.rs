//! A `sum` of integers and decimals that raises an error where DataFusion's wraps.
//!
//! It adds in a wider type and checks the total once, so the order of the rows cannot decide whether it overflows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Decimal128Type, Decimal256Type, Field, FieldRef, Int64Type, UInt64Type, i256};
use datafusion::common::{Result, ScalarValue, exec_datafusion_err};
use datafusion::functions_aggregate::sum::Sum;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{Accumulator, AggregateUDFImpl, EmitTo, GroupsAccumulator, ReversedUDAF, Signature};

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct ExactSum(Sum);

/// The type that a sum of type `result` is added up in. Its headroom is at least ten billion rows of the largest value.
fn working_type(result: &DataType) -> Option<DataType> {
    match *result {
        DataType::Int64 | DataType::UInt64 => Some(DataType::Decimal128(38, 0)),
        DataType::Decimal128(38, scale) => Some(DataType::Decimal256(76, scale)),
        DataType::Decimal256(76, _) => Some(result.clone()),
        _ => None,
    }
}

fn working_field(result: &FieldRef) -> FieldRef {
    let widened = |working| Arc::new(Field::clone(result).with_data_type(working));
    working_type(result.data_type()).map_or_else(|| result.clone(), widened)
}

impl ExactSum {
    /// Has `make` build DataFusion's accumulator for the working type.
    fn build<A: ?Sized>(
        &self,
        args: AccumulatorArgs,
        make: impl Fn(&Sum, AccumulatorArgs) -> Result<Box<A>>,
        wrap: impl Fn(Widened<A>) -> Box<A>,
    ) -> Result<Box<A>> {
        let result = args.return_type().clone();
        let inner = make(&self.0, AccumulatorArgs { return_field: working_field(&args.return_field), ..args })?;
        Ok(match working_type(&result) {
            Some(working) => wrap(Widened { inner, working, result }),
            None => inner,
        })
    }
}

impl AggregateUDFImpl for ExactSum {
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
        self.0.state_fields(StateFieldsArgs { return_field: working_field(&args.return_field), ..args })
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        self.build(args, Sum::accumulator, |widened| Box::new(widened))
    }

    fn create_sliding_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        self.build(args, Sum::create_sliding_accumulator, |widened| Box::new(widened))
    }

    fn groups_accumulator_supported(&self, args: AccumulatorArgs) -> bool {
        self.0.groups_accumulator_supported(args)
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        self.build(args, Sum::create_groups_accumulator, |widened| Box::new(widened))
    }

    fn reverse_expr(&self) -> ReversedUDAF {
        self.0.reverse_expr()
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        self.0.order_sensitivity()
    }
}

#[derive(Debug)]
struct Widened<A: ?Sized> {
    inner: Box<A>,
    working: DataType,
    result: DataType,
}

impl<A: ?Sized> Widened<A> {
    /// Arrow's cast would check each value on the way.
    fn widen(&self, arguments: &[ArrayRef]) -> Vec<ArrayRef> {
        let widen = |values: &ArrayRef| -> ArrayRef {
            let working = self.working.clone();
            match values.data_type() {
                DataType::Int64 => Arc::new(
                    values.as_primitive::<Int64Type>().unary::<_, Decimal128Type>(i128::from).with_data_type(working),
                ),
                DataType::UInt64 => Arc::new(
                    values.as_primitive::<UInt64Type>().unary::<_, Decimal128Type>(i128::from).with_data_type(working),
                ),
                DataType::Decimal128(..) => Arc::new(
                    values
                        .as_primitive::<Decimal128Type>()
                        .unary::<_, Decimal256Type>(i256::from_i128)
                        .with_data_type(working),
                ),
                _ => values.clone(),
            }
        };
        arguments.iter().map(widen).collect()
    }

    fn narrow(&self, totals: &dyn Array) -> Result<ArrayRef> {
        let overflow = |_| exec_datafusion_err!("overflow: a sum does not fit its type, {}", self.result);
        if let Some(wide) = totals.as_primitive_opt::<Decimal256Type>() {
            wide.validate_decimal_precision(wide.precision()).map_err(overflow)?;
        }
        cast_with_options(totals, &self.result, &CastOptions { safe: false, ..CastOptions::default() })
            .map_err(overflow)
    }
}

impl Accumulator for Widened<dyn Accumulator> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.inner.update_batch(&self.widen(values))
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.inner.retract_batch(&self.widen(values))
    }

    fn supports_retract_batch(&self) -> bool {
        self.inner.supports_retract_batch()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.inner.state()
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.inner.merge_batch(states)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let total = self.inner.evaluate()?.to_array()?;
        ScalarValue::try_from_array(&self.narrow(&total)?, 0)
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}

impl GroupsAccumulator for Widened<dyn GroupsAccumulator> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        self.inner.update_batch(&self.widen(values), groups, filter, count)
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        self.inner.convert_to_state(&self.widen(values), filter)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        self.inner.state(emit_to)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.inner.merge_batch(states, groups, count)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let totals = self.inner.evaluate(emit_to)?;
        self.narrow(&totals)
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}
