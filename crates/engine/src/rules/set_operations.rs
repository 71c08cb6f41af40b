//! Makes `EXCEPT ALL` and `INTERSECT ALL` count duplicates.
//!
//! DataFusion plans them as an anti or semi join, so one row on the right removes or keeps every equal row on the left.
//! Numbering the equal rows of each side, and joining on that number too, pairs them off:
//!
//! ```text
//! LeftAnti on a = b      =>      Projection a
//!   left                           LeftAnti on a = b, left_copy = right_copy
//!   right                            row_number() OVER (PARTITION BY a) AS left_copy
//!                                    row_number() OVER (PARTITION BY b) AS right_copy
//! ```
//!
//! Before the optimizer runs, only set operations make such joins with NULLs equal.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult};
use datafusion::common::{JoinType, NullEquality, Result};
use datafusion::config::ConfigOptions;
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::{Distinct, Expr, ExprFunctionExt, Join, LogicalPlan, LogicalPlanBuilder, ident};
use datafusion::optimizer::AnalyzerRule;

#[derive(Debug)]
pub struct CountingSetOperations;

impl AnalyzerRule for CountingSetOperations {
    fn name(&self) -> &str {
        "counting_set_operations"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.transform_up_with_subqueries(|plan| match plan {
            LogicalPlan::Join(join) if keeps_duplicates(&join) => pair_off(join).map(Transformed::yes),
            other => Ok(Transformed::no(other)),
        })
        .data()
    }
}

fn keeps_duplicates(join: &Join) -> bool {
    matches!(join.join_type, JoinType::LeftAnti | JoinType::LeftSemi)
        && join.null_equality == NullEquality::NullEqualsNull
        && !matches!(*join.left, LogicalPlan::Distinct(Distinct::All(_)))
}

fn pair_off(mut join: Join) -> Result<LogicalPlan> {
    const LEFT_COPY: &str = "__left_copy";
    const RIGHT_COPY: &str = "__right_copy";
    let numbered = |input: Arc<LogicalPlan>, keys: Vec<Expr>, name: &str| {
        let number = row_number().partition_by(keys).build()?.alias(name);
        LogicalPlanBuilder::from(input).window([number])?.build().map(Arc::new)
    };
    let (left_keys, right_keys) = join.on.iter().cloned().unzip();
    let (left, right) = (numbered(join.left, left_keys, LEFT_COPY)?, numbered(join.right, right_keys, RIGHT_COPY)?);
    join.on.push((ident(LEFT_COPY), ident(RIGHT_COPY)));
    let paired =
        Join::try_new(left, right, join.on, None, join.join_type, join.join_constraint, join.null_equality, false)?;
    LogicalPlanBuilder::from(LogicalPlan::Join(paired))
        .project(join.schema.columns().into_iter().map(Expr::Column))?
        .build()
}
