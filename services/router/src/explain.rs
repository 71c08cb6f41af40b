//! `EXPLAIN` and `EXPLAIN ANALYZE`: each fragment's remote SQL, why the rest stayed local, and the local plan.

use std::sync::Arc;

use arrow::array::{RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::metrics::MetricType;
use futures::{StreamExt, TryStreamExt, future, stream};
use sluice_dialects::render;
use sluice_fragment::Node;
use sluice_planner::PlannedFragment;

use crate::QueryError;
use crate::answer::Batches;
use crate::ledger::Ledger;
use crate::query::Plan;

pub fn schema() -> SchemaRef {
    Arc::new(Schema::new(vec![Field::new("plan", DataType::Utf8, false)]))
}

pub fn plan(plan: Plan) -> Batches {
    stream::iter([lines(&plan, None)]).boxed()
}

/// Reads the query's `rows` to their end, and then shows the plan with what each part did.
pub fn analysis(rows: Batches, plan: Plan, ledger: Arc<Ledger>) -> Batches {
    let analyze = async move {
        rows.try_for_each(|_| future::ok(())).await?;
        lines(&plan, Some(&ledger))
    };
    stream::once(analyze).boxed()
}

fn lines(plan: &Plan, ledger: Option<&Ledger>) -> Result<RecordBatch, QueryError> {
    let mut lines = Vec::new();
    for planned in &plan.fragments {
        let source = &planned.source;
        let (store, table, kind) = (&source.store, &source.table.name, source.dialect.kind().label());
        lines.push(format!(
            "Fragment {}: {store}.{table} ({kind}), about {:.0} rows",
            planned.number, planned.estimated_rows
        ));
        lines.extend(work(planned));
        lines.extend(planned.kept_local.iter().map(|note| format!("  stays local: {note}")));
        lines.extend(ledger.map(|ledger| match ledger.source(planned.number) {
            Some(read) => format!("  actual: {} rows, {} bytes, {:.1} ms", read.rows, read.bytes, read.ms),
            None => "  actual: not needed".to_owned(),
        }));
    }
    let local = match ledger {
        Some(_) => {
            DisplayableExecutionPlan::with_metrics(plan.physical.as_ref()).set_metric_types(vec![MetricType::Summary])
        }
        None => DisplayableExecutionPlan::new(plan.physical.as_ref()),
    };
    lines.push("Local plan:".to_owned());
    lines.extend(local.indent(false).to_string().lines().map(|line| format!("  {line}")));
    Ok(RecordBatch::try_new(schema(), vec![Arc::new(StringArray::from(lines))])?)
}

/// What the store is asked to do.
fn work(planned: &PlannedFragment) -> Vec<String> {
    if let Ok(statement) = render(planned.source.dialect, &planned.fragment, None) {
        let parameters: Vec<_> = statement.parameters.iter().map(ToString::to_string).collect();
        let parameters = (!parameters.is_empty()).then(|| format!("  parameters: {}", parameters.join(", ")));
        return [format!("  sql: {}", statement.sql)].into_iter().chain(parameters).collect();
    }
    // Files take no SQL.
    let step = |node: &Node| match node {
        Node::Scan(scan) => {
            Some(format!("  reads: {}", scan.columns.iter().map(|column| &*column.name).collect::<Vec<_>>().join(", ")))
        }
        Node::Filter(filter) => Some(format!("  filters while reading: {} conditions", filter.predicates.len())),
        Node::Limit(limit) => Some(format!("  stops after: {} rows", limit.rows)),
        _ => None,
    };
    planned.fragment.root.nodes().filter_map(step).collect::<Vec<_>>().into_iter().rev().collect()
}
