//! The types of a statement's parameters before they have values.
//!
//! The values' own types decide when the query runs. But JDBC binds by what it is told at prepare time.

use arrow::datatypes::DataType;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};

/// Mixing text and integers doubles the guesses with each parameter.
const MAX_MIXED: usize = 5;

/// For each of `count` parameters, the type that it is cast to or compared with in `plan`.
pub fn implied(plan: Option<&LogicalPlan>, count: usize) -> Vec<Option<DataType>> {
    let mut types = vec![None; count];
    let mut note = |expr: &Expr| {
        let typed = match expr {
            Expr::Cast(cast) if let Expr::Placeholder(parameter) = cast.expr.as_ref() => Some((parameter, &cast.field)),
            Expr::Placeholder(parameter) => parameter.field.as_ref().map(|field| (parameter, field)),
            _ => None,
        };
        if let Some((parameter, field)) = typed.filter(|(_, field)| !field.data_type().is_null())
            && let Some(slot) = parameter.id[1..].parse().ok().and_then(|number: usize| types.get_mut(number - 1))
        {
            slot.get_or_insert_with(|| field.data_type().clone());
        }
        Ok(TreeNodeRecursion::Continue)
    };
    drop(plan.map(|plan| plan.apply_with_subqueries(|node| node.apply_expressions(|expr| expr.apply(&mut note)))));
    types
}

/// Ways to fill in the types that nothing implies, likeliest first. There is always at least one.
pub fn guesses(implied: Vec<Option<DataType>>) -> impl Iterator<Item = Vec<DataType>> {
    use DataType::{Binary, Boolean, Int64, Null, Utf8};
    let open = implied.iter().filter(|known| known.is_none()).count();
    let alike = [Utf8, Int64, Boolean, sluice_fragment::wall_clock(), Binary].map(|each| vec![each; open]);
    let mixes = if open <= MAX_MIXED { 1..(1 << open) - 1 } else { 0..0 };
    let mixed = mixes.map(move |mix| (0..open).map(|bit| if mix >> bit & 1 == 0 { Utf8 } else { Int64 }).collect());
    let fillings =
        alike.into_iter().chain(mixed).chain([vec![Null; open]]).take(if open == 0 { 1 } else { usize::MAX });
    fillings.map(move |filling: Vec<DataType>| {
        let mut filling = filling.into_iter();
        implied.iter().filter_map(|known| known.clone().or_else(|| filling.next())).collect()
    })
}
