//! Correlated subqueries that DataFusion would turn into the wrong join, or into none.
//!
//! It lifts a subquery's correlated filter to the top and joins on it, without asking what the filter passes on the way.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{JoinType, Result, not_impl_err};
use datafusion::config::ConfigOptions;
use datafusion::functions_aggregate::count::count_all;
use datafusion::functions_aggregate::expr_fn::first_value;
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, Expr, FetchType, Filter, LogicalPlan, LogicalPlanBuilder, Operator, Projection, SkipType,
    SortExpr, Subquery, ident, lit, scalar_subquery,
};
use datafusion::optimizer::AnalyzerRule;

use crate::functions::single;

pub fn is_correlated(plan: &LogicalPlan) -> bool {
    !plan.all_out_ref_exprs().is_empty()
}

/// Refuses a subquery whose answer would change if its correlated filter were applied last. `counts_rows` is for IN
/// and EXISTS, whose joins lose the one row that an aggregate makes of no rows.
pub fn check_liftable(plan: &LogicalPlan, counts_rows: bool) -> Result<()> {
    if !is_correlated(plan) {
        return Ok(());
    }
    let is_above = |input: &LogicalPlan| is_correlated(input);
    let obstacle = match plan {
        LogicalPlan::Window(window) if is_above(&window.input) => Some("a window function"),
        LogicalPlan::Limit(limit) if !matches!(limit.get_skip_type()?, SkipType::Literal(0)) => Some("OFFSET"),
        LogicalPlan::Aggregate(aggregate) if counts_rows && aggregate.group_expr.is_empty() => {
            Some("a nested aggregate")
        }
        LogicalPlan::Join(join) => {
            let (left, right) = match join.join_type {
                JoinType::Inner => (false, false),
                JoinType::Right => (true, false),
                JoinType::Full => (true, true),
                _ => (false, true),
            };
            ((left && is_above(&join.left)) || (right && is_above(&join.right)))
                .then_some("an outer join or set operation")
        }
        _ => None,
    };
    match obstacle {
        Some(obstacle) => {
            not_impl_err!("a subquery that refers to the outer query beneath {obstacle}; write it as a join")
        }
        None => plan.inputs().into_iter().try_for_each(|input| check_liftable(input, counts_rows)),
    }
}

/// A subquery that aggregates all its rows into one, as scalar subqueries, which do keep that row.
pub struct SingleRow {
    pub value: Expr,
    /// Whether HAVING keeps the row.
    pub is_kept: Option<Expr>,
}

impl SingleRow {
    pub fn of(plan: &LogicalPlan) -> Result<Option<Self>> {
        let LogicalPlan::Projection(projection) = plan else { return Ok(None) };
        let (aggregate, having) = match projection.input.as_ref() {
            LogicalPlan::Filter(filter) => (&filter.input, Some(&filter.predicate)),
            _ => (&projection.input, None),
        };
        let is_single =
            matches!(aggregate.as_ref(), LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty());
        let Some(value) = projection.expr.first().filter(|_| is_single && is_correlated(aggregate)) else {
            return Ok(None);
        };
        check_liftable(aggregate, false)?;
        let scalar = |expr: &Expr| -> Result<Expr> {
            let plan =
                LogicalPlanBuilder::from(aggregate.clone()).project([expr.clone().unalias().alias("__value")])?;
            Ok(scalar_subquery(Arc::new(plan.build()?)))
        };
        Ok(Some(Self { value: scalar(value)?, is_kept: having.map(scalar).transpose()?.map(Expr::is_true) }))
    }
}

/// A scalar subquery in a form that aggregates, which is the only correlated form that DataFusion takes.
pub fn aggregated(scalar: Subquery) -> Result<Expr> {
    let plan = scalar.subquery.clone();
    check_liftable(&plan, false)?;
    if !is_correlated(&plan) || plan.schema().fields().len() != 1 {
        return Ok(Expr::ScalarSubquery(scalar));
    }
    let first_of = |rows: &Arc<LogicalPlan>, value: Expr, order: Vec<SortExpr>| -> Result<Expr> {
        let first =
            LogicalPlanBuilder::from(rows.clone()).aggregate(Vec::<Expr>::new(), [first_value(value, order)])?;
        Ok(scalar_subquery(Arc::new(first.build()?)))
    };
    let only_column = |plan: &LogicalPlan| Expr::from(plan.schema().qualified_field(0));
    match plan.as_ref() {
        LogicalPlan::Limit(limit) if matches!(limit.get_fetch_type()?, FetchType::Literal(Some(1))) => {
            let (value, below) = match limit.input.as_ref() {
                LogicalPlan::Projection(projection) => (projection.expr[0].clone().unalias(), &projection.input),
                other => (only_column(other), &limit.input),
            };
            match below.as_ref() {
                LogicalPlan::Sort(sort) => first_of(&sort.input, value, sort.expr.clone()),
                _ => first_of(below, value, Vec::new()),
            }
        }
        _ if plan.max_rows().is_some_and(|rows| rows <= 1) || matches!(*plan, LogicalPlan::Limit(_)) => {
            Ok(Expr::ScalarSubquery(scalar))
        }
        _ => {
            let count = LogicalPlanBuilder::from(plan.clone()).aggregate(Vec::<Expr>::new(), [count_all()])?.build()?;
            let data_type = plan.schema().field(0).data_type().clone();
            Ok(single(first_of(&plan, only_column(&plan), Vec::new())?, data_type, scalar_subquery(Arc::new(count))))
        }
    }
}

/// Gives the inner side of each correlation a column and a name of its own.
///
/// DataFusion can lift `outer = column` past an aggregate but not `outer = expression`, and it tells the lifted columns
/// apart without their tables' names.
#[derive(Debug)]
pub struct NamedCorrelationKeys;

impl AnalyzerRule for NamedCorrelationKeys {
    fn name(&self) -> &str {
        "named_correlation_keys"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let mut count = 0;
        plan.transform_up_with_subqueries(|mut plan| {
            // These two do not pass the added columns on.
            if let LogicalPlan::Aggregate(Aggregate { input, .. }) | LogicalPlan::Projection(Projection { input, .. }) =
                &mut plan
                && let LogicalPlan::Filter(filter) = input.as_ref()
                && filter.predicate.contains_outer()
            {
                *input = Arc::new(with_named_keys(filter, &mut count)?);
                return Ok(Transformed::yes(plan));
            }
            Ok(Transformed::no(plan))
        })
        .data()
    }
}

fn with_named_keys(filter: &Filter, count: &mut usize) -> Result<LogicalPlan> {
    let mut keys = Vec::new();
    let mut name = |inner: Expr| {
        *count += 1;
        keys.push(inner.alias(format!("__key_{count}")));
        ident(format!("__key_{count}"))
    };
    let is_inner = |side: &Expr| side.any_column_refs() && !side.contains_outer();
    let mut rename = |condition: Expr| match condition {
        _ if !condition.contains_outer() => Ok(condition),
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right })
            if is_inner(&left) && !right.any_column_refs() =>
        {
            Ok(name(*left).eq(*right))
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right })
            if is_inner(&right) && !left.any_column_refs() =>
        {
            Ok((*left).eq(name(*right)))
        }
        other => other
            .transform_up(|part| {
                Ok(if let Expr::Column(_) = part { Transformed::yes(name(part)) } else { Transformed::no(part) })
            })
            .data(),
    };
    let conditions =
        split_conjunction_owned(filter.predicate.clone()).into_iter().map(&mut rename).collect::<Result<Vec<_>>>()?;
    let columns = filter.input.schema().columns().into_iter().map(Expr::Column).chain(keys);
    LogicalPlanBuilder::from(filter.input.clone())
        .project(columns)?
        .filter(conjunction(conditions).unwrap_or(lit(true)))?
        .build()
}
