//! Orders joins so that the smallest results come first, and builds each hash table from the smaller side.
//!
//! DataFusion keeps the order in which the query names its tables. Here each group of inner, semi and anti joins is
//! taken apart and put together again greedily: always the join with the fewest rows next. Any other join keeps its
//! place, since moving it would change the answer, and only has its sides swapped.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Column, JoinConstraint, JoinType, NullEquality, Result};
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::logical_expr::{Expr, Join, LogicalPlan, Projection};
use datafusion::optimizer::optimize_projections::OptimizeProjections;
use datafusion::optimizer::{OptimizerContext, OptimizerRule};

use crate::estimate::{Domain, estimate, join_rows};

/// The search is cubic in the number of tables.
const MAX_GROUP: usize = 64;

pub fn order_joins(plan: LogicalPlan) -> Result<LogicalPlan> {
    let ordered = order(plan)?;
    // The new joins carry every column of their inputs.
    if ordered.transformed {
        OptimizeProjections::new().rewrite(ordered.data, &OptimizerContext::new()).data()
    } else {
        Ok(ordered.data)
    }
}

fn order(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let LogicalPlan::Join(join) = &plan else {
        return plan.map_subqueries(order)?.transform_data(|plan| plan.map_children(order));
    };
    let schema = join.schema.clone();
    let rebuilt = match Group::of(&plan).filter(|_| is_movable(join)) {
        Some(group) => group.rebuild()?,
        None => match plan.map_subqueries(order)?.data.map_children(order)?.data {
            LogicalPlan::Join(join) => {
                let (left, right) = (estimate(&join.left).rows, estimate(&join.right).rows);
                oriented(join, left, right)?
            }
            other => other,
        },
    };
    let columns = schema.columns().into_iter().map(Expr::Column).collect();
    Ok(Transformed::yes(LogicalPlan::Projection(Projection::try_new(columns, Arc::new(rebuilt))?)))
}

fn is_movable(join: &Join) -> bool {
    let conditions = || join.on.iter().flat_map(|(left, right)| [left, right]).chain(&join.filter);
    let has_subquery = |expr: &Expr| expr.exists(|part| Ok(matches!(part, Expr::ScalarSubquery(_)))).unwrap_or(true);
    matches!(join.join_type, JoinType::Inner | JoinType::LeftSemi | JoinType::LeftAnti)
        && join.null_equality == NullEquality::NullEqualsNothing
        && !join.null_aware
        && !conditions().any(|expr| expr.is_volatile() || expr.contains_outer() || has_subquery(expr))
}

/// `join` with its smaller side on the left, where DataFusion builds the hash table.
fn oriented(join: Join, left_rows: f64, right_rows: f64) -> Result<LogicalPlan> {
    let is_mark = matches!(join.join_type, JoinType::LeftMark | JoinType::RightMark);
    if left_rows <= right_rows || join.null_aware || is_mark {
        return Ok(LogicalPlan::Join(join));
    }
    let on = join.on.into_iter().map(|(left, right)| (right, left)).collect();
    let kind = join.join_type.swap();
    Join::try_new(join.right, join.left, on, join.filter, kind, JoinConstraint::On, join.null_equality, false)
        .map(LogicalPlan::Join)
}

/// Inputs, by their positions in the group.
type Inputs = BTreeSet<usize>;

/// Joins that may run in any order.
#[derive(Default)]
struct Group<'a> {
    inputs: Vec<&'a LogicalPlan>,
    /// The semi and anti joins, by the input that is their right side.
    tests: HashMap<usize, &'a Join>,
    keys: Vec<(&'a Expr, &'a Expr)>,
    filters: Vec<&'a Expr>,
    owners: HashMap<Column, usize>,
}

/// Some inputs, already joined.
struct Part {
    plan: LogicalPlan,
    inputs: Inputs,
    rows: f64,
}

/// How two parts can be joined. Each key's sides are in the order of the parts.
struct Step<'a> {
    join_type: JoinType,
    keys: Vec<(&'a Expr, &'a Expr)>,
    filters: Vec<&'a Expr>,
}

impl<'a> Group<'a> {
    /// `None` if the group is too large, or if the name of a column does not tell which input it comes from.
    fn of(plan: &'a LogicalPlan) -> Option<Self> {
        let mut group = Self::default();
        group.collect(plan);
        let mut names = HashMap::new();
        for (position, input) in group.inputs.iter().enumerate() {
            for column in input.schema().columns() {
                let is_qualified = column.relation.is_some();
                let clashes =
                    names.insert(column.name.clone(), is_qualified).is_some_and(|other| !other || !is_qualified);
                if clashes || group.owners.insert(column, position).is_some() {
                    return None;
                }
            }
        }
        let conditions =
            group.keys.iter().flat_map(|(left, right)| [*left, *right]).chain(group.filters.iter().copied());
        let in_tests = group.tests.values().flat_map(|join| Self::test(join).conditions().collect::<Vec<_>>());
        let is_known = |expr: &Expr| {
            expr.any_column_refs() && expr.column_refs().iter().all(|column| group.owners.contains_key(column))
        };
        let spans_inputs = group.filters.iter().all(|filter| group.reads([*filter]).len() > 1);
        (group.inputs.len() <= MAX_GROUP && spans_inputs && conditions.chain(in_tests).all(is_known)).then_some(group)
    }

    fn collect(&mut self, plan: &'a LogicalPlan) {
        match plan {
            LogicalPlan::Projection(projection)
                if matches!(projection.input.as_ref(), LogicalPlan::Join(join) if is_movable(join))
                    && projection.expr.iter().all(|expr| matches!(expr, Expr::Column(_))) =>
            {
                self.collect(&projection.input);
            }
            LogicalPlan::Join(join) if is_movable(join) && join.join_type == JoinType::Inner => {
                self.collect(&join.left);
                self.collect(&join.right);
                self.keys.extend(join.on.iter().map(|(left, right)| (left, right)));
                self.filters.extend(join.filter.iter().flat_map(split_conjunction));
            }
            LogicalPlan::Join(join) if is_movable(join) => {
                self.collect(&join.left);
                self.tests.insert(self.inputs.len(), join);
                self.inputs.push(&join.right);
            }
            other => self.inputs.push(other),
        }
    }

    fn rebuild(&self) -> Result<LogicalPlan> {
        let estimates: Vec<_> = self.inputs.iter().map(|input| estimate(input)).collect();
        let domain = |key: &Expr| -> Option<Domain> {
            let input = *self.reads([key]).first()?;
            Some(estimates[input].domain(key, self.inputs[input].schema()))
        };
        let part = |(position, input): (usize, &&LogicalPlan)| {
            Ok(Part { plan: order((*input).clone())?.data, inputs: [position].into(), rows: estimates[position].rows })
        };
        let mut parts = self.inputs.iter().enumerate().map(part).collect::<Result<Vec<_>>>()?;
        loop {
            let pairs = (0..parts.len()).flat_map(|left| (0..parts.len()).map(move |right| (left, right)));
            let candidates = pairs.filter(|(left, right)| left != right).filter_map(|(left, right)| {
                let step = self.step(&parts[left].inputs, &parts[right].inputs)?;
                let keys: Vec<_> = step.keys.iter().filter_map(|(a, b)| domain(a).zip(domain(b))).collect();
                let rows =
                    join_rows(step.join_type, parts[left].rows, parts[right].rows, &keys, !step.filters.is_empty());
                Some((left, right, step, rows))
            });
            // A join without keys compares every pair of rows, so it comes last whatever it yields.
            let best =
                candidates.min_by(|a, b| a.2.keys.is_empty().cmp(&b.2.keys.is_empty()).then(a.3.total_cmp(&b.3)));
            let Some((left, right, step, rows)) = best else { return Ok(parts.swap_remove(0).plan) };
            let (later, earlier) = (parts.remove(left.max(right)), parts.remove(left.min(right)));
            let (left, right) = if left < right { (earlier, later) } else { (later, earlier) };
            parts.push(step.apply(left, right, rows)?);
        }
    }

    fn step(&self, left: &Inputs, right: &Inputs) -> Option<Step<'a>> {
        let as_test =
            |inputs: &Inputs| inputs.first().filter(|_| inputs.len() == 1).and_then(|only| self.tests.get(only));
        let both = left | right;
        match (as_test(left), as_test(right)) {
            (Some(_), _) => None,
            (None, Some(join)) => Some(Self::test(join)).filter(|step| self.reads(step.conditions()).is_subset(&both)),
            (None, None) => {
                let is_new =
                    |reads: &Inputs| reads.is_subset(&both) && !reads.is_subset(left) && !reads.is_subset(right);
                let mut step = Step { join_type: JoinType::Inner, keys: Vec::new(), filters: Vec::new() };
                step.filters.extend(self.filters.iter().filter(|filter| is_new(&self.reads([**filter]))));
                for &(a, b) in self.keys.iter().filter(|(a, b)| is_new(&self.reads([*a, *b]))) {
                    step.keys.push(if self.reads([a]).is_subset(left) { (a, b) } else { (b, a) });
                }
                Some(step)
            }
        }
    }

    fn test(join: &'a Join) -> Step<'a> {
        let keys = join.on.iter().map(|(left, right)| (left, right)).collect();
        Step { join_type: join.join_type, keys, filters: join.filter.iter().collect() }
    }

    fn reads<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Inputs {
        exprs.into_iter().flat_map(Expr::column_refs).filter_map(|column| self.owners.get(column).copied()).collect()
    }
}

impl<'a> Step<'a> {
    fn conditions(&self) -> impl Iterator<Item = &'a Expr> {
        self.keys.iter().flat_map(|(left, right)| [*left, *right]).chain(self.filters.iter().copied())
    }

    fn apply(self, left: Part, right: Part, rows: f64) -> Result<Part> {
        let is_over =
            |key: &Expr, part: &Part| key.column_refs().iter().all(|column| part.plan.schema().has_column(column));
        // A side of a key may read several inputs, and those may now lie on both sides of the join.
        let (keys, spanning): (Vec<_>, Vec<_>) =
            self.keys.into_iter().partition(|(a, b)| is_over(a, &left) && is_over(b, &right));
        let on = keys.into_iter().map(|(a, b)| (a.clone(), b.clone())).collect();
        let spanning = spanning.into_iter().map(|(a, b)| a.clone().eq(b.clone()));
        let filter = conjunction(self.filters.into_iter().cloned().chain(spanning));
        let (left_plan, right_plan) = (Arc::new(left.plan), Arc::new(right.plan));
        let nulls = NullEquality::NullEqualsNothing;
        let join = Join::try_new(left_plan, right_plan, on, filter, self.join_type, JoinConstraint::On, nulls, false)?;
        Ok(Part { plan: oriented(join, left.rows, right.rows)?, inputs: &left.inputs | &right.inputs, rows })
    }
}
