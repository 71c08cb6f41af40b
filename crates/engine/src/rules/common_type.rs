//! Where values of different types meet and DataFusion's common type would lose some, casts them to one that does not.
//!
//! | Types that meet | DataFusion's choice | Ours |
//! |---|---|---|
//! | a float and a decimal | a decimal, which cannot hold NaN, 1e300 or 1e-20 | a double |
//! | a timestamp and a text or date | nanoseconds, which end in 2262 | microseconds |
//! | a microsecond timestamp and a nanosecond constant | nanoseconds | microseconds |

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, TimeUnit};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr::{InSubquery, SetComparison};
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, LogicalPlan, Operator, Projection, Subquery, cast};
use sluice_fragment::is_text;

/// Functions whose arguments are brought to one type.
const CHOOSERS: [&str; 6] = ["coalesce", "nvl", "nullif", "greatest", "least", "make_array"];

/// Casts the operands of `expr` that meet.
pub fn in_expression(mut expr: Expr, schema: &DFSchema) -> Result<Expr> {
    match &mut expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.is_numerical_operators() => {
            widen_decimal(left, right, schema)?;
            widen_decimal(right, left, schema)?;
            if *op == Operator::Minus {
                unify(vec![left, right], schema)?;
            }
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right })
            if *op != Operator::StringConcat && !op.is_logic_operator() =>
        {
            unify(vec![left, right], schema)?;
        }
        Expr::Between(between) => unify(vec![&mut between.expr, &mut between.low, &mut between.high], schema)?,
        Expr::InList(list) => unify(list.list.iter_mut().chain([list.expr.as_mut()]).collect(), schema)?,
        Expr::Case(case) => {
            let (mut whens, mut thens): (Vec<_>, Vec<_>) =
                case.when_then_expr.iter_mut().map(|(when, then)| (when.as_mut(), then.as_mut())).unzip();
            whens.extend(case.expr.as_deref_mut());
            thens.extend(case.else_expr.as_deref_mut());
            unify(whens, schema)?;
            unify(thens, schema)?;
        }
        Expr::ScalarFunction(call) if CHOOSERS.contains(&call.name()) => unify(call.args.iter_mut().collect(), schema)?,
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
                if let Some(common) = common_type(&types, &types) {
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

/// `varying` are the types of those operands that are not constants.
fn common_type(types: &[DataType], varying: &[DataType]) -> Option<DataType> {
    let is_nanoseconds = |data_type: &DataType| matches!(data_type, DataType::Timestamp(TimeUnit::Nanosecond, _));
    if types.iter().any(DataType::is_floating) && types.iter().any(DataType::is_decimal) {
        return Some(DataType::Float64);
    }
    let zones = || {
        types
            .iter()
            .filter_map(|data_type| if let DataType::Timestamp(_, zone) = data_type { Some(zone) } else { None })
    };
    let is_moment = |data_type: &DataType| {
        matches!(data_type, DataType::Timestamp(..) | DataType::Date32 | DataType::Null) || is_text(data_type)
    };
    let is_mixed = types.iter().any(|data_type| *data_type != types[0]);
    (zones().next().is_some() && is_mixed && types.iter().all(is_moment) && !varying.iter().any(is_nanoseconds))
        .then(|| DataType::Timestamp(TimeUnit::Microsecond, zones().flatten().next().cloned()))
}

fn unify(operands: Vec<&mut Expr>, schema: &DFSchema) -> Result<()> {
    let types = operands.iter().map(|operand| operand.get_type(schema)).collect::<Result<Vec<_>>>()?;
    if common_type(&types, &[]).is_none() {
        return Ok(());
    }
    let is_varying = |operand: &Expr| operand.any_column_refs() || operand.contains_outer();
    let varying = operands.iter().zip(&types).filter(|(operand, _)| is_varying(operand));
    let Some(common) = common_type(&types, &varying.map(|(_, data_type)| data_type.clone()).collect::<Vec<_>>()) else {
        return Ok(());
    };
    for (operand, _) in operands.into_iter().zip(types).filter(|(_, data_type)| *data_type != common) {
        *operand = cast(std::mem::take(operand), common.clone());
    }
    Ok(())
}

fn with_subquery(expr: &mut Expr, subquery: &mut Subquery, schema: &DFSchema) -> Result<()> {
    let Some(field) = subquery.subquery.schema().fields().first() else { return Ok(()) };
    let types = [expr.get_type(schema)?, field.data_type().clone()];
    if let Some(common) = common_type(&types, &types) {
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

/// Beside a 256-bit decimal, DataFusion gives a 128-bit one the other's scale too, and products then run out of digits.
fn widen_decimal(operand: &mut Expr, other: &Expr, schema: &DFSchema) -> Result<()> {
    if let (DataType::Decimal128(precision, scale), DataType::Decimal256(..)) =
        (operand.get_type(schema)?, other.get_type(schema)?)
    {
        *operand = cast(std::mem::take(operand), DataType::Decimal256(precision, scale));
    }
    Ok(())
}
