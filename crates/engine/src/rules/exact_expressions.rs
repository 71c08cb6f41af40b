//! Coerces every expression, and replaces those that DataFusion would compute wrongly.
//!
//! It stands in for DataFusion's own coercion rule and uses that rule's rewriter node by node, so that each step sees
//! the final types of its operands.

use arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRewriter};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{ExprSchemable, LogicalPlan};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercionRewriter;

use super::mend::{mend, one_zero};
use super::{common_type, moments};

#[derive(Debug)]
pub struct ExactExpressions;

impl AnalyzerRule for ExactExpressions {
    fn name(&self) -> &str {
        "exact_expressions"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.transform_up_with_subqueries(|plan| analyze_node(plan).map(Transformed::yes)).data()
    }
}

fn analyze_node(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    let schema = merge_schema(&plan.inputs());
    if let LogicalPlan::Filter(filter) = &mut plan {
        filter.predicate = std::mem::take(&mut filter.predicate).cast_to(&DataType::Boolean, &schema)?;
    }
    let mut coercion = TypeCoercionRewriter::new(&schema);
    let names = NamePreserver::new(&plan);
    let plan = plan.map_expressions(|expr| {
        let name = names.save(&expr);
        let expr = expr
            .transform_up(|expr| {
                coercion.f_up(common_type::in_expression(moments::in_expression(expr, &schema)?, &schema)?)
            })
            .data()?;
        let expr = expr.transform_up(|expr| mend(expr, &schema).map(Transformed::yes)).data()?;
        Ok(Transformed::yes(name.restore(expr)))
    });
    let mut plan = plan.data()?;
    if let LogicalPlan::Sort(sort) = &mut plan {
        // The two zeros tie, so the next key must decide between them.
        sort.expr.iter_mut().rev().skip(1).try_for_each(|key| one_zero(&mut key.expr, &schema))?;
    }
    coercion.coerce_plan(common_type::in_plan(plan, &schema)?)?.recompute_schema()
}
