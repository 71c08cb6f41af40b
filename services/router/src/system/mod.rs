//! Sluice's own tables. Each is built in memory for the query that names it.

mod information_schema;
mod queries;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef};
use arrow::error::ArrowError;
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::logical_expr::{DescribeTable, LogicalPlan, LogicalPlanBuilder, TableSource, col, lit};
use sluice_engine::Name;
use sluice_seams::QueryRecord;

use crate::listing::Listed;
use crate::{QueryError, Router, edge};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SystemTable {
    Queries,
    Schemata,
    Tables,
    Columns,
}

impl SystemTable {
    pub const ALL: [Self; 4] = [Self::Queries, Self::Schemata, Self::Tables, Self::Columns];

    /// Its schema and its name.
    pub fn name(self) -> (&'static str, &'static str) {
        match self {
            Self::Queries => ("system", "queries"),
            Self::Schemata => ("information_schema", "schemata"),
            Self::Tables => ("information_schema", "tables"),
            Self::Columns => ("information_schema", "columns"),
        }
    }

    pub fn named(schema: &Name, table: &Name) -> Option<Self> {
        Self::ALL.into_iter().find(|each| schema.could_mean(each.name().0) && table.could_mean(each.name().1))
    }

    pub fn schema(self) -> SchemaRef {
        self.rows(&[], &[]).map(|empty| empty.schema()).unwrap_or_else(|_| Arc::new(Schema::empty()))
    }

    pub async fn load(self, router: &Router) -> Result<Arc<dyn TableSource>, QueryError> {
        let batch = match self {
            Self::Queries => self.rows(&router.gateway.queries().await, &[])?,
            _ => self.rows(&[], &router.listing(None).await)?,
        };
        Ok(provider_as_source(Arc::new(MemTable::try_new(batch.schema(), vec![vec![batch]])?)))
    }

    fn rows(self, records: &[Arc<QueryRecord>], listing: &[Listed]) -> Result<RecordBatch, ArrowError> {
        let columns = match self {
            Self::Queries => queries::columns(records),
            Self::Schemata => information_schema::schemata(listing),
            Self::Tables => information_schema::tables(listing),
            Self::Columns => information_schema::columns(listing),
        };
        RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, values)| (name, values, true)))
    }
}

/// The rows of DESCRIBE, with the types' SQL names. Any other plan is returned as it is.
pub fn described(plan: LogicalPlan) -> Result<LogicalPlan, QueryError> {
    let LogicalPlan::DescribeTable(DescribeTable { schema, output_schema }) = &plan else { return Ok(plan) };
    let row = |field: &FieldRef| {
        let data_type = match field.data_type() {
            DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
                format!("DECIMAL({precision}, {scale})")
            }
            other => edge::type_name(&edge::plain(other)),
        };
        vec![lit(field.name()), lit(data_type), lit(if field.is_nullable() { "YES" } else { "NO" })]
    };
    let names =
        (1..).zip(output_schema.fields()).map(|(number, field)| col(format!("column{number}")).alias(field.name()));
    Ok(LogicalPlanBuilder::values(schema.fields().iter().map(row).collect())?.project(names)?.build()?)
}

type Columns = Vec<(&'static str, ArrayRef)>;

/// One column of type `A`, with a value for each of `rows`.
fn column<'a, A, R, V>(rows: &'a [R], value: impl Fn(&'a R) -> Option<V>) -> ArrayRef
where
    A: Array + FromIterator<Option<V>> + 'static,
{
    Arc::new(rows.iter().map(value).collect::<A>())
}
