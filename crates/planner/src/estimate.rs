//! How many rows a plan is likely to give, from the stores' row counts and distinct counts.
//!
//! Estimates only choose among plans that give the same answer.

use datafusion::common::{DFSchema, JoinType};
use datafusion::logical_expr::{BinaryExpr, Expr, FetchType, Join, LogicalPlan, Operator};

use crate::StoreTable;

/// For a table without statistics, such as a view. Too many is the safer mistake: it keeps it off the build side.
const UNKNOWN_ROWS: f64 = 100_000.0;

const EQUALITY: f64 = 0.05;
const PATTERN: f64 = 0.1;
const RANGE: f64 = 0.35;

#[derive(Clone)]
pub struct Estimate {
    pub rows: f64,
    /// One for each column of the plan.
    pub domains: Vec<Domain>,
}

/// The values that a column had in its table. Filters leave this alone, so that a join with a filtered side is known
/// to lose the same share of its rows.
#[derive(Clone, Copy)]
pub struct Domain {
    distinct: Option<f64>,
    table_rows: f64,
}

impl Estimate {
    fn opaque(rows: f64, plan: &LogicalPlan) -> Self {
        Self { rows, domains: vec![Domain { distinct: None, table_rows: rows }; plan.schema().fields().len()] }
    }

    pub fn domain(&self, expr: &Expr, schema: &DFSchema) -> Domain {
        let known = match expr {
            Expr::Alias(alias) => return self.domain(&alias.expr, schema),
            Expr::Cast(cast) => return self.domain(&cast.expr, schema),
            Expr::Column(column) => {
                schema.maybe_index_of_column(column).and_then(|position| self.domains.get(position))
            }
            _ => None,
        };
        known.copied().unwrap_or(Domain { distinct: None, table_rows: self.rows })
    }

    /// The share of the rows for which `predicate` holds.
    pub fn selectivity(&self, predicate: &Expr, schema: &DFSchema) -> f64 {
        let of = |predicate| self.selectivity(predicate, schema);
        let equality = |column| self.domain(column, schema).distinct.map_or(EQUALITY, f64::recip);
        let negated_if = |negated: bool, share: f64| if negated { 1.0 - share } else { share };
        let share = match predicate {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
                Operator::And => of(left) * of(right),
                Operator::Or => of(left) + of(right),
                Operator::Eq | Operator::NotEq => negated_if(*op == Operator::NotEq, equality(left)),
                _ => RANGE,
            },
            Expr::InList(list) => negated_if(list.negated, (equality(&list.expr) * list.list.len() as f64).min(0.9)),
            Expr::Like(like) => negated_if(like.negated, PATTERN),
            Expr::IsNull(_) => EQUALITY,
            Expr::IsNotNull(_) => 1.0,
            _ => RANGE,
        };
        share.clamp(1e-12, 1.0)
    }
}

pub fn estimate(plan: &LogicalPlan) -> Estimate {
    if let Some((source, columns)) = StoreTable::scanned_by(plan) {
        let rows = source.table.rows.map_or(UNKNOWN_ROWS, |rows| rows.max(1) as f64);
        let domain = |column: &&sluice_fragment::Column| {
            let is_key = source.table.primary_key == std::slice::from_ref(&column.name);
            let distinct =
                if is_key { Some(rows) } else { column.distinct.map(|distinct| rows.min(distinct.max(1) as f64)) };
            Domain { distinct, table_rows: rows }
        };
        return Estimate { rows, domains: columns.iter().map(domain).collect() };
    }
    let mut inputs: Vec<_> = plan.inputs().into_iter().map(estimate).collect();
    match (plan, inputs.as_mut_slice()) {
        (LogicalPlan::Projection(projection), [input]) => Estimate {
            rows: input.rows,
            domains: projection.expr.iter().map(|expr| input.domain(expr, projection.input.schema())).collect(),
        },
        (LogicalPlan::Filter(filter), [input]) => {
            input.rows = (input.rows * input.selectivity(&filter.predicate, filter.input.schema())).max(1.0);
            inputs.swap_remove(0)
        }
        (LogicalPlan::Aggregate(aggregate), [input]) => {
            let keys: Vec<_> =
                aggregate.group_expr.iter().map(|key| input.domain(key, aggregate.input.schema())).collect();
            let groups: f64 = keys.iter().map(|key| key.distinct.unwrap_or(key.table_rows / 10.0).max(1.0)).product();
            let mut grouped = Estimate::opaque(groups.min(input.rows), plan);
            grouped.domains.iter_mut().zip(keys).for_each(|(domain, key)| *domain = key);
            grouped
        }
        (LogicalPlan::Join(join), [left, right]) => joined(join, left, right),
        (LogicalPlan::Limit(limit), [input]) => {
            if let Ok(FetchType::Literal(Some(fetch))) = limit.get_fetch_type() {
                input.rows = input.rows.min(fetch as f64);
            }
            inputs.swap_remove(0)
        }
        (LogicalPlan::Sort(sort), [input]) => {
            input.rows = input.rows.min(sort.fetch.map_or(f64::MAX, |fetch| fetch as f64));
            inputs.swap_remove(0)
        }
        (LogicalPlan::SubqueryAlias(_), [_]) => inputs.swap_remove(0),
        (LogicalPlan::Values(values), _) => Estimate::opaque(values.values.len() as f64, plan),
        (LogicalPlan::EmptyRelation(_), _) => Estimate::opaque(1.0, plan),
        (_, []) => Estimate::opaque(UNKNOWN_ROWS, plan),
        (_, inputs) => Estimate::opaque(inputs.iter().map(|input| input.rows).sum(), plan),
    }
}

fn joined(join: &Join, left: &Estimate, right: &Estimate) -> Estimate {
    let keys = join.on.iter().map(|(a, b)| (left.domain(a, join.left.schema()), right.domain(b, join.right.schema())));
    let rows = join_rows(join.join_type, left.rows, right.rows, &keys.collect::<Vec<_>>(), join.filter.is_some());
    let domains = match join.join_type {
        JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => left.domains.clone(),
        JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => right.domains.clone(),
        _ => [left.domains.as_slice(), &right.domains].concat(),
    };
    Estimate { rows, domains }
}

/// The rows of a join on `keys`, which may have a further condition.
pub fn join_rows(join_type: JoinType, left: f64, right: f64, keys: &[(Domain, Domain)], is_filtered: bool) -> f64 {
    // A key is taken to refer to the smaller table, and so is a key of several columns.
    let smaller_table = |(a, b): &(Domain, Domain)| a.table_rows.min(b.table_rows);
    let values = |key: &(Domain, Domain)| match (key.0.distinct, key.1.distinct) {
        (Some(a), Some(b)) => a.max(b).min(smaller_table(key).max(a.min(b))),
        (known, other) => known.or(other).unwrap_or(f64::MAX).min(smaller_table(key)),
    };
    let combinations = keys.iter().map(values).product::<f64>().min(keys.iter().map(smaller_table).fold(1.0, f64::max));
    let pairs = left * right / combinations.max(1.0) * if is_filtered { RANGE } else { 1.0 };
    let rows = match join_type {
        JoinType::Inner => pairs,
        JoinType::Left => pairs.max(left),
        JoinType::Right => pairs.max(right),
        JoinType::Full => pairs.max(left + right),
        JoinType::LeftSemi => pairs.min(left),
        JoinType::RightSemi => pairs.min(right),
        JoinType::LeftAnti | JoinType::LeftMark => left,
        JoinType::RightAnti | JoinType::RightMark => right,
    };
    rows.clamp(1.0, 1e30)
}
