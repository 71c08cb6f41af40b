//! The leaf of a logical plan that stands for a fragment's rows.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::common::{DFSchemaRef, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use sluice_fragment::{Fragment, StoreKind};

use crate::StoreTable;

#[derive(Debug)]
pub struct PlannedFragment {
    /// Its place in the plan, from 1.
    pub number: usize,
    pub source: StoreTable,
    pub fragment: Fragment,
    pub estimated_rows: f64,
    /// What was not pushed down above it, each with its reason.
    pub kept_local: Vec<String>,
}

/// With fewer rows than this, handing them among threads costs more than it saves.
const ROWS_WORTH_SPREADING: u64 = 20_000;

impl PlannedFragment {
    /// Whether the fragment yields so many rows, or reads so many to find them, that it pays to spread it over threads.
    pub fn is_large(&self) -> bool {
        let (root, table) = (&self.fragment.root, &self.source.table);
        let is_divisible = match self.source.dialect.kind() {
            StoreKind::Files => root.is_row_by_row() && table.rows >= Some(ROWS_WORTH_SPREADING),
            _ => root.pages_to_split(table).is_some(),
        };
        is_divisible || self.estimated_rows >= ROWS_WORTH_SPREADING as f64
    }
}

#[derive(Clone, Debug)]
pub struct Remote {
    pub planned: Arc<PlannedFragment>,
    pub schema: DFSchemaRef,
}

impl UserDefinedLogicalNodeCore for Remote {
    fn name(&self) -> &str {
        "Remote"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        Vec::new()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Fragment {}", self.planned.number)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, _: Vec<LogicalPlan>) -> Result<Self> {
        Ok(self.clone())
    }
}

impl PartialEq for Remote {
    fn eq(&self, other: &Self) -> bool {
        self.planned.number == other.planned.number
    }
}

impl Eq for Remote {}

impl PartialOrd for Remote {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.planned.number.partial_cmp(&other.planned.number)
    }
}

impl Hash for Remote {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.planned.number.hash(state);
    }
}
