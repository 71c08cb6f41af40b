//! Respells `IN`, `ANY`, `ALL` and `EXISTS` where DataFusion would get them wrong or refuse them.
//!
//! DataFusion turns them into joins, which know only true and false. That is right for `IN` while unknown may count as
//! false, and it has a special join for a plain `column NOT IN (uncorrelated)`. Elsewhere the third value is spelled out:
//!
//! ```text
//! x IN (S)  =>  CASE WHEN x IN (S) THEN true
//!                    WHEN EXISTS (S's NULLs) OR x IS NULL AND EXISTS (S) THEN NULL
//!                    ELSE false END
//! ```
//!
//! Outside a filter it cannot make those joins at all, so there each test becomes a count in a scalar subquery.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{DFSchema, ExprSchema, Result, ScalarValue, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::functions_aggregate::count::count_all;
use datafusion::functions_aggregate::expr_fn::{max, min};
use datafusion::logical_expr::expr::{Exists, InSubquery, SetComparison, SetQuantifier};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    BinaryExpr, Expr, ExprSchemable, LogicalPlan, LogicalPlanBuilder, Operator, binary_expr, col, exists, in_subquery,
    lit, scalar_subquery, when,
};
use datafusion::optimizer::AnalyzerRule;

use super::correlation::{SingleRow, aggregated, check_liftable, is_correlated};

#[derive(Debug)]
pub struct ThreeValuedSubqueries;

impl AnalyzerRule for ThreeValuedSubqueries {
    fn name(&self) -> &str {
        "three_valued_subqueries"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.transform_up_with_subqueries(respell_node).data()
    }
}

fn respell_node(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let is_test = |expr: &Expr| {
        Ok(matches!(expr, Expr::InSubquery(_) | Expr::Exists(_) | Expr::ScalarSubquery(_) | Expr::SetComparison(_)))
    };
    if !plan.expressions().iter().any(|expr| expr.exists(is_test).unwrap_or(false)) {
        return Ok(Transformed::no(plan));
    }
    let schema = merge_schema(&plan.inputs());
    let speller = Speller { schema: &schema, can_join: matches!(plan, LogicalPlan::Filter(_) | LogicalPlan::Join(_)) };
    let names = NamePreserver::new(&plan);
    plan.map_expressions(|expr| {
        let name = names.save(&expr);
        let respelled = if speller.can_join { speller.condition(expr, true)? } else { speller.value(expr)? };
        Ok(Transformed::yes(name.restore(respelled)))
    })
}

struct Speller<'a> {
    schema: &'a DFSchema,
    can_join: bool,
}

impl Speller<'_> {
    /// An expression that may be false where it should be unknown. A conjunct must hold for the row to be kept.
    fn condition(&self, expr: Expr, is_conjunct: bool) -> Result<Expr> {
        let has_its_own_join = |test: &InSubquery| {
            is_conjunct && matches!(*test.expr, Expr::Column(_)) && test.subquery.outer_ref_columns.is_empty()
        };
        match expr {
            Expr::BinaryExpr(BinaryExpr { op: op @ (Operator::And | Operator::Or), .. }) => {
                let is_conjunct = is_conjunct && op == Operator::And;
                expr.map_children(|side| self.condition(side, is_conjunct).map(Transformed::yes)).data()
            }
            Expr::InSubquery(ref test) if test.negated && has_its_own_join(test) => Ok(expr),
            Expr::InSubquery(test) if !test.negated => {
                self.any(*test.expr, Operator::Eq, test.subquery.subquery, false)
            }
            other => self.value(other),
        }
    }

    fn value(&self, expr: Expr) -> Result<Expr> {
        let negated_if = |negated: bool, test: Expr| Transformed::yes(if negated { !test } else { test });
        expr.transform_up(|expr| match expr {
            Expr::InSubquery(test) => {
                Ok(negated_if(test.negated, self.any(*test.expr, Operator::Eq, test.subquery.subquery, true)?))
            }
            Expr::SetComparison(SetComparison { expr, subquery, op, quantifier }) => {
                let is_all = quantifier == SetQuantifier::All;
                let Some(op) = (if is_all { op.negate() } else { Some(op) }) else {
                    return plan_err!("{op} cannot go with ALL");
                };
                Ok(negated_if(is_all, self.any(*expr, op, subquery.subquery, true)?))
            }
            Expr::Exists(Exists { subquery, negated }) => Ok(negated_if(negated, self.existence(subquery.subquery)?)),
            Expr::ScalarSubquery(scalar) => aggregated(scalar).map(Transformed::yes),
            other => Ok(Transformed::no(other)),
        })
        .data()
    }

    fn existence(&self, rows: Arc<LogicalPlan>) -> Result<Expr> {
        if let Some(single) = SingleRow::of(&rows)? {
            return Ok(single.is_kept.unwrap_or(lit(true)));
        }
        check_liftable(&rows, true)?;
        self.any_row(rows.into())
    }

    /// `subject op ANY (rows)`. Unless it `may_be_unknown`, that may count as false.
    fn any(&self, subject: Expr, op: Operator, rows: Arc<LogicalPlan>, may_be_unknown: bool) -> Result<Expr> {
        const VALUE: &str = "__value";
        if let Some(SingleRow { value, is_kept }) = SingleRow::of(&rows)? {
            return Ok(is_kept.into_iter().fold(binary_expr(subject, op, value), Expr::and));
        }
        check_liftable(&rows, true)?;
        let [(qualifier, field)] = rows.schema().iter().collect::<Vec<_>>()[..] else {
            return plan_err!("IN, ANY and ALL need a subquery of one column");
        };
        // Under a name of its own, a cast of the column cannot clash with the column in a correlation.
        let values = LogicalPlanBuilder::from(rows.clone()).project([Expr::from((qualifier, field)).alias(VALUE)])?;

        let mut unknown = Vec::new();
        if may_be_unknown && field.is_nullable() {
            unknown.push(self.any_row(values.clone().filter(col(VALUE).is_null())?)?);
        }
        if may_be_unknown && subject.nullable(self.schema)? {
            unknown.push(subject.clone().is_null().and(self.any_row(values.clone())?));
        }
        let against = |extreme: Expr| -> Result<Expr> {
            let bound = scalar_subquery(Arc::new(values.clone().aggregate(Vec::<Expr>::new(), [extreme])?.build()?));
            Ok(binary_expr(subject.clone(), op, bound).is_true())
        };
        let found = match op {
            Operator::Eq if self.can_join => in_subquery(subject, Arc::new(values.build()?)),
            _ if op == Operator::Eq || (self.can_join && is_correlated(&rows)) => {
                self.any_row(values.filter(binary_expr(self.as_outer(subject)?, op, col(VALUE)))?)?
            }
            Operator::Lt | Operator::LtEq => against(max(col(VALUE)))?,
            Operator::Gt | Operator::GtEq => against(min(col(VALUE)))?,
            _ => against(min(col(VALUE)))?.or(against(max(col(VALUE)))?),
        };
        match unknown.into_iter().reduce(Expr::or) {
            Some(unknown) => {
                when(found, lit(true)).when(unknown, lit(ScalarValue::Boolean(None))).otherwise(lit(false))
            }
            None => Ok(found),
        }
    }

    fn any_row(&self, rows: LogicalPlanBuilder) -> Result<Expr> {
        let is_correlated = is_correlated(rows.plan());
        if is_correlated && self.can_join {
            return Ok(exists(Arc::new(rows.build()?)));
        }
        let rows = if is_correlated { rows } else { rows.limit(0, Some(1))? };
        Ok(scalar_subquery(Arc::new(rows.aggregate(Vec::<Expr>::new(), [count_all()])?.build()?)).gt(lit(0_i64)))
    }

    /// `expr` as a subquery refers to it.
    fn as_outer(&self, expr: Expr) -> Result<Expr> {
        expr.transform_up(|expr| match expr {
            Expr::Column(column) => Ok(Transformed::yes(Expr::OuterReferenceColumn(
                self.schema.field_from_column(&column)?.clone(),
                column,
            ))),
            other => Ok(Transformed::no(other)),
        })
        .data()
    }
}
