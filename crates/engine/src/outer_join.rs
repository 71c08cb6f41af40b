//! Makes DataFusion forget what it knew about an outer join's inputs.
//!
//! It keeps believing that a column is constant after the join has padded it with NULLs, and then drops that column
//! from a sort or takes it for sorted in a GROUP BY.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinType, Result};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::joins::{HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PhysicalExpr, PlanProperties,
};

#[derive(Debug)]
pub struct ForgetAfterOuterJoins;

impl PhysicalOptimizerRule for ForgetAfterOuterJoins {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|plan| {
            let hashed = plan.downcast_ref::<HashJoinExec>().map(HashJoinExec::join_type);
            Ok(match hashed.or(plan.downcast_ref::<NestedLoopJoinExec>().map(NestedLoopJoinExec::join_type)) {
                Some(JoinType::Left | JoinType::Right | JoinType::Full) => Transformed::yes(PaddedExec::over(plan)),
                _ => Transformed::no(plan),
            })
        })
        .data()
    }

    fn name(&self) -> &str {
        "forget_after_outer_joins"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// Passes its input on, and promises nothing about it.
#[derive(Debug)]
struct PaddedExec {
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl PaddedExec {
    fn over(input: Arc<dyn ExecutionPlan>) -> Arc<dyn ExecutionPlan> {
        let known = input.properties();
        let partitioning = Partitioning::UnknownPartitioning(known.partitioning.partition_count());
        let nothing = EquivalenceProperties::new(input.schema());
        let properties = Arc::new(PlanProperties::new(nothing, partitioning, known.emission_type, known.boundedness));
        Arc::new(Self { input, properties })
    }
}

impl ExecutionPlan for PaddedExec {
    fn name(&self) -> &str {
        "PaddedExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Self::over(children.swap_remove(0)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.input.execute(partition, context)
    }
}

impl DisplayAs for PaddedExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
