use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::logical_expr::{LogicalPlan, TableScan, TableSource};
use sluice_fragment::{Column, Dialect, Table};

/// A store's table as DataFusion's planner sees it. It takes no filters: they stay in the plan until it is cut.
#[derive(Clone, Debug)]
pub struct StoreTable {
    pub store: String,
    pub dialect: Dialect,
    pub table: Arc<Table>,
    schema: SchemaRef,
}

impl StoreTable {
    pub fn new(store: &str, dialect: Dialect, table: Arc<Table>) -> Self {
        Self { store: store.to_owned(), dialect, schema: Arc::new(table.arrow_schema()), table }
    }

    /// The table that `plan` scans, and the columns that it takes.
    pub(crate) fn scanned_by(plan: &LogicalPlan) -> Option<(&Self, Vec<&Column>)> {
        let LogicalPlan::TableScan(TableScan { source, projection, .. }) = plan else { return None };
        let source = source.downcast_ref::<Self>()?;
        let all = &source.table.columns;
        let columns = match projection {
            Some(positions) => positions.iter().map(|position| &all[*position]).collect(),
            None => all.iter().collect(),
        };
        Some((source, columns))
    }
}

impl TableSource for StoreTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
