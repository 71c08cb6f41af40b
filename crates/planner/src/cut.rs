//! Replaces each scan, and as much above it as its store runs exactly, with a fragment.
//!
//! The walk goes top-down, so the largest piece wins. A sort or limit also stays in the plan above its fragment: that
//! costs little, spares the fragment from promising an order, and applies OFFSET exactly once.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::datatypes::{DataType, Field};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, DFSchemaRef, Result, plan_err};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{
    Aggregate, Expr, Extension, FetchType, Filter, Limit, LogicalPlan, Projection, SkipType, Sort, cast, ident,
};

use crate::StoreTable;
use crate::estimate::estimate;
use crate::push::{Pushed, Recipe};
use crate::remote::{PlannedFragment, Remote};
use crate::translate::Local;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pushdown {
    On,
    /// Stores only hand over columns. This is the reference that `On` is tested against.
    Off,
}

pub fn cut(plan: LogicalPlan, pushdown: Pushdown) -> Result<LogicalPlan> {
    let mut cutter = Cutter { pushdown, count: 0, kept_local: Vec::new() };
    plan.transform_down_with_subqueries(|node| {
        Ok(match cutter.replacement(&node)? {
            Some(replacement) => Transformed::yes(replacement),
            None => Transformed::no(node),
        })
    })
    .data()
}

/// The fragments of a plan that has been cut, in their order.
pub fn fragments(plan: &LogicalPlan) -> Result<Vec<Arc<PlannedFragment>>> {
    let mut found = Vec::new();
    plan.apply_with_subqueries(|node| {
        if let LogicalPlan::Extension(Extension { node }) = node {
            found.extend(node.as_any().downcast_ref::<Remote>().map(|remote| remote.planned.clone()));
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    found.sort_by_key(|planned| planned.number);
    Ok(found)
}

struct Cutter {
    pushdown: Pushdown,
    count: usize,
    /// What stays local above the fragment that the walk will reach next.
    kept_local: Vec<String>,
}

impl Cutter {
    fn replacement(&mut self, node: &LogicalPlan) -> Result<Option<LogicalPlan>> {
        if let LogicalPlan::TableScan(_) = node
            && let Ok(pushed) = Pushed::whole(node)
        {
            if self.pushdown == Pushdown::Off {
                self.kept_local.push("everything: sluice-pushdown is off".into());
            }
            return self.remote(pushed, node, None).map(Some);
        }
        if self.pushdown == Pushdown::Off || !reads_one_table(node) {
            return Ok(None);
        }
        match node {
            LogicalPlan::Projection(projection) => match projection.input.as_ref() {
                LogicalPlan::Filter(filter) => self
                    .filter(filter, &projection.input, Some(&projection.expr))?
                    .map(|input| over(node, input))
                    .transpose(),
                _ => Ok(None),
            },
            LogicalPlan::Filter(filter) => self.filter(filter, node, None),
            LogicalPlan::Aggregate(aggregate) => self.aggregate(aggregate, node),
            LogicalPlan::Sort(sort) => self.top_n(sort)?.map(|input| over(node, input)).transpose(),
            LogicalPlan::Limit(limit) => self.limit(limit)?.map(|input| over(node, input)).transpose(),
            LogicalPlan::Window(_) => Ok(self.keep("window functions", &Local::not_listed("a window"))),
            _ => Ok(None),
        }
    }

    /// `readers` are the only expressions that read the filter's rows, if that is known.
    fn filter(&mut self, filter: &Filter, node: &LogicalPlan, readers: Option<&[Expr]>) -> Result<Option<LogicalPlan>> {
        let (pushed, kept) = match Pushed::filter(filter) {
            Ok(split) => split,
            Err(_) if readers.is_some() => return Ok(None),
            Err(reason) => return Ok(self.keep(format!("filter {}", filter.predicate.human_display()), &reason)),
        };
        for (predicate, reason) in &kept {
            self.keep(format!("filter {}", predicate.human_display()), reason);
        }
        let predicate = conjunction(kept.into_iter().map(|(predicate, _)| predicate.clone()));
        let needed = readers.map(|readers| readers.iter().chain(&predicate).flat_map(Expr::column_refs).collect());
        let remote = self.remote(pushed, node, needed)?;
        Ok(Some(match predicate {
            Some(predicate) => LogicalPlan::Filter(Filter::try_new(predicate, Arc::new(remote))?),
            None => remote,
        }))
    }

    fn aggregate(&mut self, aggregate: &Aggregate, node: &LogicalPlan) -> Result<Option<LogicalPlan>> {
        let (pushed, recipes) = match Pushed::aggregate(aggregate) {
            Ok(pushed) => pushed,
            Err(reason) => return Ok(self.keep("aggregate", &reason)),
        };
        if recipes.iter().all(|recipe| *recipe == Recipe::Whole) {
            return self.remote(pushed, node, None).map(Some);
        }
        let key_count = aggregate.group_expr.len();
        let recipes: Vec<_> = std::iter::repeat_n(Recipe::Whole, key_count).chain(recipes).collect();
        let keys = aggregate.schema.fields().iter().take(key_count).map(|field| field.data_type().clone());
        // The plan above relies on a count, or a key that cannot be NULL, staying so.
        let nullability = aggregate.schema.fields().iter().zip(&recipes).flat_map(|(field, recipe)| match recipe {
            Recipe::Whole => vec![field.is_nullable()],
            Recipe::SumOverCount => vec![true, true],
        });
        let fields = keys.chain(pushed.measure_types()).zip(nullability).enumerate();
        let fields: Vec<_> =
            fields.map(|(position, (kind, nullable))| Field::new(format!("c{position}"), kind, nullable)).collect();
        let schema = Arc::new(DFSchema::from_unqualified_fields(fields.clone().into(), HashMap::new())?);

        let mut columns = fields.iter().map(|field| (ident(field.name()), field.data_type()));
        let output = aggregate.schema.iter().zip(recipes).filter_map(|((qualifier, field), recipe)| {
            let (first, first_type) = columns.next()?;
            let value = match (recipe, first_type, field.data_type()) {
                (Recipe::Whole, ..) => first,
                (_, _, DataType::Float64) => {
                    cast(first, DataType::Float64) / cast(columns.next()?.0, DataType::Float64)
                }
                (_, DataType::Decimal256(..), mean) => {
                    cast(first / cast(columns.next()?.0, DataType::Decimal256(20, 0)), mean.clone())
                }
                (_, _, mean) => cast(first / cast(columns.next()?.0, DataType::Decimal128(20, 0)), mean.clone()),
            };
            Some(value.alias_qualified(qualifier.cloned(), field.name()))
        });
        let output = output.collect();
        let remote = self.leaf(pushed, &schema, estimate(node).rows, None)?;
        Ok(Some(LogicalPlan::Projection(Projection::try_new(output, Arc::new(remote))?)))
    }

    /// The new input of a sort whose first rows the store can pick.
    fn top_n(&mut self, sort: &Sort) -> Result<Option<LogicalPlan>> {
        let Some(rows) = sort.fetch else { return Ok(self.keep("sort", &Local::not_listed("a sort without LIMIT"))) };
        // The store can pick the rows even if it cannot compute the other columns of the select list.
        let (input, order, readers) = match sort.input.as_ref() {
            LogicalPlan::Projection(projection) => {
                let order = sort.expr.iter().map(|key| Ok(key.with_expr(inlined(key.expr.clone(), projection)?)));
                (&projection.input, order.collect::<Result<_>>()?, Some(&projection.expr))
            }
            _ => (&sort.input, sort.expr.clone(), None),
        };
        let pushed = match Pushed::limit(input, &order, rows) {
            Ok(pushed) => pushed,
            Err(reason) => return Ok(self.keep("top-N", &reason)),
        };
        let needed = readers.map(|readers| readers.iter().flat_map(Expr::column_refs).collect());
        let remote = self.leaf(pushed, input.schema(), rows as f64, needed)?;
        if readers.is_some() { over(&sort.input, remote).map(Some) } else { Ok(Some(remote)) }
    }

    /// The new input of a limit that the store can stop at.
    fn limit(&mut self, limit: &Limit) -> Result<Option<LogicalPlan>> {
        let (SkipType::Literal(skip), FetchType::Literal(Some(fetch))) =
            (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Ok(None);
        };
        if matches!(*limit.input, LogicalPlan::Sort(_)) {
            return Ok(None);
        }
        let rows = skip.saturating_add(fetch);
        match Pushed::limit(&limit.input, &[], rows) {
            Ok(pushed) => {
                self.leaf(pushed, limit.input.schema(), estimate(&limit.input).rows.min(rows as f64), None).map(Some)
            }
            Err(reason) => Ok(self.keep("limit", &reason)),
        }
    }

    fn keep(&mut self, what: impl std::fmt::Display, reason: &Local) -> Option<LogicalPlan> {
        self.kept_local.push(format!("{what}: {reason}"));
        None
    }

    fn remote(&mut self, pushed: Pushed, node: &LogicalPlan, needed: Option<HashSet<&Column>>) -> Result<LogicalPlan> {
        self.leaf(pushed, node.schema(), estimate(node).rows, needed)
    }

    /// The plan's leaf for a fragment whose columns are `schema`, of which only those `needed` are fetched.
    fn leaf(
        &mut self,
        pushed: Pushed,
        schema: &DFSchemaRef,
        rows: f64,
        needed: Option<HashSet<&Column>>,
    ) -> Result<LogicalPlan> {
        let needed =
            needed.map(|needed| needed.into_iter().filter_map(|column| schema.maybe_index_of_column(column)).collect());
        let is_needed = |position: &usize| needed.as_ref().is_none_or(|needed: &HashSet<_>| needed.contains(position));
        let kept: Vec<_> = (0..schema.fields().len()).filter(is_needed).collect();
        let fields = kept.iter().map(|position| schema.qualified_field(*position));
        let fields = fields.map(|(qualifier, field)| (qualifier.cloned(), field.clone())).collect();
        let source = pushed.source.clone();
        let fragment = pushed.finish(schema, &kept);
        for column in fragment.root.source().iter().flat_map(|scan| &scan.columns) {
            if let Some(reason) = &column.unreadable {
                let (store, table, column) = (&source.store, &source.table.name, &column.name);
                return plan_err!(
                    "column {column} of {store}.{table} cannot be read: {reason}. Leave it out of the query"
                );
            }
        }
        self.count += 1;
        let kept_local = std::mem::take(&mut self.kept_local);
        let planned =
            Arc::new(PlannedFragment { number: self.count, source, fragment, estimated_rows: rows, kept_local });
        let schema = Arc::new(DFSchema::new_with_metadata(fields, HashMap::new())?);
        Ok(LogicalPlan::Extension(Extension { node: Arc::new(Remote { planned, schema }) }))
    }
}

/// Whether `plan` is a chain of operators over one store's table.
fn reads_one_table(mut plan: &LogicalPlan) -> bool {
    while let [input] = plan.inputs()[..] {
        plan = input;
    }
    StoreTable::scanned_by(plan).is_some()
}

/// `node` with another input.
fn over(node: &LogicalPlan, input: LogicalPlan) -> Result<LogicalPlan> {
    node.with_new_exprs(node.expressions(), vec![input])
}

/// An expression over a projection's columns, as one over its input.
fn inlined(expr: Expr, projection: &Projection) -> Result<Expr> {
    expr.transform_up(|expr| match &expr {
        Expr::Column(column) => {
            Ok(Transformed::yes(projection.expr[projection.schema.index_of_column(column)?].clone().unalias()))
        }
        _ => Ok(Transformed::no(expr)),
    })
    .data()
}
