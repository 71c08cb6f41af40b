//! DataFusion's optimizer, less the rewrites that change answers.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::common::{NullEquality, Result};
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::optimizer::ApplyOrder;
use datafusion::optimizer::{Optimizer, OptimizerConfig, OptimizerRule};

type Rule = Arc<dyn OptimizerRule + Send + Sync>;

pub fn optimizer() -> Optimizer {
    let keep = |rule: Rule| match rule.name() {
        // It drops a key that reads two tables on one side, and spreads one join's treatment of NULL to its neighbours.
        // The planner's join ordering does its job.
        "eliminate_cross_join" => None,
        "extract_equijoin_predicate" => Some(Arc::new(WhileNullsDiffer(rule)) as Rule),
        _ => Some(rule),
    };
    Optimizer::with_rules(Optimizer::new().rules.into_iter().filter_map(keep).collect())
}

/// Keeps a plain `=` from becoming a key of a join whose keys match NULL with NULL.
#[derive(Debug)]
struct WhileNullsDiffer(Rule);

impl OptimizerRule for WhileNullsDiffer {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        match &plan {
            LogicalPlan::Join(join) if join.null_equality == NullEquality::NullEqualsNull => Ok(Transformed::no(plan)),
            _ => self.0.rewrite(plan, config),
        }
    }
}
