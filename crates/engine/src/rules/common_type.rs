//! Where values of different types meet and DataFusion's common type would lose some, casts them to one that does not.
//!
//! | Types that meet | DataFusion's choice | Ours |
//! |---|---|---|
//! | a float and a decimal | a decimal, which cannot hold NaN, 1e300 or 1e-20 | a double |
//! | a timestamp and a text or date | nanoseconds, which end in 2262 | microseconds |
//! | a zoned timestamp and one without | the first one's zone | UTC |
//! | decimals with more than 38 digits between them | 38 digits | 76 |
//! | a duration and an interval | an interval, in which 48 hours are less than a day | a duration |

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, TimeUnit};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::binary::BinaryTypeCoercer;
use datafusion::logical_expr::expr::{InSubquery, SetComparison};
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, LogicalPlan, Operator, Projection, Subquery, cast};
use sluice_fragment::{decimal_digits, instant, is_text, wall_clock};

use super::moments;
use crate::functions::{WHOLE_QUOTIENT, whole_quotient};

/// Functions whose arguments are brought to one type.
const CHOOSERS: [&str; 6] = ["coalesce", "nvl", "nullif", "greatest", "least", "make_array"];

/// Casts the operands of `expr` that meet.
pub fn in_expression(mut expr: Expr, schema: &DFSchema) -> Result<Expr> {
    match &mut expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.is_numerical_operators() => {
            widen_decimal(left, right, schema)?;
            widen_decimal(right, left, schema)?;
            let (left_type, right_type) = (left.get_type(schema)?, right.get_type(schema)?);
            if *op == Operator::Minus
                && [&left_type, &right_type]
                    .iter()
                    .all(|side| !side.is_numeric() && !matches!(side, DataType::Interval(_)))
            {
                unify(vec![left, right], schema)?;
            }
            let is_decimal = !BinaryTypeCoercer::new(&left_type, op, &right_type).get_result_type()?.is_integer();
            if *op == Operator::Divide && is_decimal && is_whole(left, schema) && is_whole(right, schema) {
                return Ok(whole_quotient(std::mem::take(left), std::mem::take(right)));
            }
            if *op == Operator::Divide && is_decimal {
                lengthen_dividend(left, &left_type, &right_type);
            }
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right })
            if *op != Operator::StringConcat && !op.is_logic_operator() =>
        {
            unify_compared(vec![left, right], schema)?;
        }
        Expr::Between(between) => unify_compared(vec![&mut between.expr, &mut between.low, &mut between.high], schema)?,
        Expr::InList(list) => unify_compared(list.list.iter_mut().chain([list.expr.as_mut()]).collect(), schema)?,
        // DataFusion would pass an integer through a double.
        Expr::ScalarFunction(call)
            if matches!(call.name(), "ceil" | "floor" | "trunc")
                && call.args.len() == 1
                && call.args[0].get_type(schema)?.is_integer() =>
        {
            return Ok(call.args.swap_remove(0));
        }
        Expr::Case(case) => {
            let (mut whens, mut thens): (Vec<_>, Vec<_>) =
                case.when_then_expr.iter_mut().map(|(when, then)| (when.as_mut(), then.as_mut())).unzip();
            whens.extend(case.expr.as_deref_mut());
            thens.extend(case.else_expr.as_deref_mut());
            unify(whens, schema)?;
            unify(thens, schema)?;
        }
        Expr::ScalarFunction(call) if CHOOSERS.contains(&call.name()) => unify(call.args.iter_mut().collect(), schema)?,
        // The midpoint of two decimals has one more.
        Expr::AggregateFunction(call) if call.func.name() == "median" => {
            if let [number] = call.params.args.as_mut_slice()
                && let DataType::Decimal128(precision @ ..38, scale) = number.get_type(schema)?
            {
                *number = cast(std::mem::take(number), DataType::Decimal128(precision + 1, scale + 1));
            }
        }
        // Rounding 9.5 up needs a digit that its type lacks.
        Expr::ScalarFunction(call) if matches!(call.name(), "ceil" | "floor") => {
            if let [number] = call.args.as_mut_slice()
                && let DataType::Decimal128(precision @ ..38, scale) = number.get_type(schema)?
            {
                *number = cast(std::mem::take(number), DataType::Decimal128(precision + 1, scale));
            }
        }
        Expr::InSubquery(InSubquery { expr, subquery, .. })
        | Expr::SetComparison(SetComparison { expr, subquery, .. }) => {
            with_subquery(expr, subquery, schema)?;
        }
        _ => {}
    }
    Ok(expr)
}

/// Casts the keys of a join, or the inputs of a union.
pub fn in_plan(mut plan: LogicalPlan, schema: &DFSchema) -> Result<LogicalPlan> {
    match &mut plan {
        LogicalPlan::Join(join) => {
            for (left, right) in &mut join.on {
                unify(vec![left, right], schema)?;
            }
        }
        LogicalPlan::Union(union) => {
            for column in 0..union.schema.fields().len() {
                let types: Vec<_> =
                    union.inputs.iter().map(|input| input.schema().field(column).data_type().clone()).collect();
                if let Some(common) = common_type(&types) {
                    union.inputs.iter_mut().try_for_each(|input| cast_column(input, column, &common))?;
                }
            }
            // Coercion starts from the union's own types, which were settled before its inputs'.
            let retyped =
                union.schema.iter().zip(union.inputs[0].schema().fields()).map(|((qualifier, field), first)| {
                    (qualifier.cloned(), Arc::new(Field::clone(field).with_data_type(first.data_type().clone())))
                });
            union.schema = Arc::new(DFSchema::new_with_metadata(retyped.collect(), union.schema.metadata().clone())?);
        }
        _ => {}
    }
    Ok(plan)
}

fn common_type(types: &[DataType]) -> Option<DataType> {
    let any = |test: fn(&DataType) -> bool| types.iter().any(test);
    let all = |test: fn(&DataType) -> bool| types.iter().all(|data_type| data_type.is_null() || test(data_type));
    if types.iter().all(|data_type| *data_type == types[0]) {
        return None;
    }
    if any(DataType::is_decimal) {
        return if any(DataType::is_floating) { Some(DataType::Float64) } else { wide_decimal(types) };
    }
    // MySQL's BOOLEAN is an integer.
    if any(|data_type| *data_type == DataType::Boolean) && any(DataType::is_integer) {
        return Some(DataType::Int64);
    }
    let is_moment = |data_type: &DataType| {
        matches!(data_type, DataType::Timestamp(unit, _) if *unit < TimeUnit::Nanosecond)
            || *data_type == DataType::Date32
            || is_text(data_type)
    };
    let is_zoned = any(|data_type| matches!(data_type, DataType::Timestamp(_, Some(_))));
    (any(|data_type| matches!(data_type, DataType::Timestamp(..))) && all(is_moment))
        .then(|| if is_zoned { instant() } else { wall_clock() })
}

fn wide_decimal(types: &[DataType]) -> Option<DataType> {
    let digits =
        types.iter().filter(|data_type| !data_type.is_null()).map(decimal_digits).collect::<Option<Vec<_>>>()?;
    let scale = digits.iter().map(|(_, scale)| *scale).max()?;
    let whole = digits.iter().map(|(precision, scale)| i16::from(*precision) - i16::from(*scale)).max()?;
    let precision = u8::try_from(whole + i16::from(scale)).ok().filter(|precision| (39..=76).contains(precision))?;
    Some(DataType::Decimal256(precision, scale))
}

pub fn unify(mut operands: Vec<&mut Expr>, schema: &DFSchema) -> Result<()> {
    moments::align(&mut operands, schema)?;
    let types = operands.iter().map(|operand| operand.get_type(schema)).collect::<Result<Vec<_>>>()?;
    let Some(common) = common_type(&types) else { return Ok(()) };
    for (operand, _) in operands.into_iter().zip(types).filter(|(_, data_type)| *data_type != common) {
        *operand = cast(std::mem::take(operand), common.clone());
    }
    Ok(())
}

/// `unify` for operands that are only compared.
fn unify_compared(mut operands: Vec<&mut Expr>, schema: &DFSchema) -> Result<()> {
    moments::align(&mut operands, schema)?;
    moments::clamp_to_nanoseconds(&mut operands, schema)?;
    unify(operands, schema)
}

/// Whether `expr` is an integer, even if mixing signed with unsigned ones has made it a decimal.
fn is_whole(expr: &Expr, schema: &DFSchema) -> bool {
    match expr {
        _ if expr.get_type(schema).is_ok_and(|data_type| data_type.is_integer()) => true,
        Expr::Cast(cast) => *cast.field.data_type() == DataType::Decimal128(20, 0) && is_whole(&cast.expr, schema),
        Expr::ScalarFunction(call) => call.name() == WHOLE_QUOTIENT,
        Expr::BinaryExpr(BinaryExpr { left, right, .. }) => is_whole(left, schema) && is_whole(right, schema),
        _ => false,
    }
}

fn with_subquery(expr: &mut Expr, subquery: &mut Subquery, schema: &DFSchema) -> Result<()> {
    let Some(field) = subquery.subquery.schema().fields().first() else { return Ok(()) };
    let types = [expr.get_type(schema)?, field.data_type().clone()];
    if let Some(common) = common_type(&types) {
        *expr = std::mem::take(expr).cast_to(&common, schema)?;
        cast_column(&mut subquery.subquery, 0, &common)?;
    }
    Ok(())
}

fn cast_column(plan: &mut Arc<LogicalPlan>, column: usize, to: &DataType) -> Result<()> {
    let (qualifier, field) = plan.schema().qualified_field(column);
    if field.data_type() != to {
        let mut columns: Vec<_> = plan.schema().columns().into_iter().map(Expr::Column).collect();
        columns[column] = cast(columns[column].clone(), to.clone()).alias_qualified(qualifier.cloned(), field.name());
        *plan = Arc::new(LogicalPlan::Projection(Projection::try_new(columns, plan.clone())?));
    }
    Ok(())
}

/// A quotient has four more decimals than its dividend, which is too few for a rate that is then multiplied.
fn lengthen_dividend(dividend: &mut Expr, own: &DataType, divisor: &DataType) {
    const WANTED_SCALE: i16 = 8;
    let (Some((precision, scale)), Some((_, divisor_scale))) = (decimal_digits(own), decimal_digits(divisor)) else {
        return;
    };
    let is_wide = [own, divisor].iter().any(|side| matches!(side, DataType::Decimal256(..)));
    let room = if is_wide { 76 } else { 38 } - i16::from(precision) - 4 - i16::from(divisor_scale.max(0));
    if let Ok(added @ 1..) = i8::try_from(room.min(WANTED_SCALE - i16::from(scale))) {
        let decimal = if is_wide { DataType::Decimal256 } else { DataType::Decimal128 };
        *dividend = cast(std::mem::take(dividend), decimal(precision + added.unsigned_abs(), scale + added));
    }
}

/// Beside a 256-bit decimal, DataFusion gives a 128-bit one the other's scale too, and products then run out of digits.
fn widen_decimal(operand: &mut Expr, other: &Expr, schema: &DFSchema) -> Result<()> {
    if let (DataType::Decimal128(precision, scale), DataType::Decimal256(..)) =
        (operand.get_type(schema)?, other.get_type(schema)?)
    {
        *operand = cast(std::mem::take(operand), DataType::Decimal256(precision, scale));
    }
    Ok(())
}
