//! What each kind of store computes exactly, and the SQL that asks for it.
//!
//! The allow-list is the renderer: what it cannot write with Sluice's meaning, it refuses with a reason. So the
//! router, which asks, and the adapter, which renders, cannot disagree. Nothing here does I/O.

mod expression;
mod files;
mod mysql;
mod pattern;
mod postgres;
mod select;
pub mod sqlite;
mod statement;
mod syntax;
#[cfg(test)]
mod tests;

use arrow::datatypes::DataType;
use sluice_fragment::{Dialect, Expr, Fragment, Relation, StoreKind, Value};

use expression::Renderer;
pub use mysql::quote as quote_mysql;
pub use statement::{Output, Parameter, Statement};
use syntax::Syntax;
pub use syntax::quote;

/// How the rows that a store keeps for a predicate compare with the rows that Sluice would keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    Exact,
    /// It may keep more, so the router checks the predicate again.
    Superset,
}

/// Why a store cannot be given some work. `EXPLAIN` shows it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("the store computes {operation} of {data_type} differently")]
    Operation { operation: &'static str, data_type: DataType },
    #[error("the store cannot be sent this {0} constant")]
    Constant(DataType),
    #[error("the store sorts and groups long values by a prefix")]
    LongValue,
    #[error("the store can only narrow the rows down for this filter")]
    Inexact,
    #[error("the statement would be too large for the store")]
    TooLarge,
    #[error("files are read by Sluice's own engine, so nothing is gained")]
    NoEngine,
    #[error("the fragment is malformed")]
    Malformed,
}

impl Unsupported {
    fn operation(operation: &'static str, data_type: &DataType) -> Self {
        Self::Operation { operation, data_type: data_type.clone() }
    }
}

/// The pages `first..end` of a table. The last range of a scan has no end, as the table may have grown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageRange {
    pub first: u64,
    pub end: Option<u64>,
}

/// Whether the store gives exactly the rows of `relation`.
pub fn check(dialect: Dialect, relation: &Relation, parameters: &[Value]) -> Result<(), Unsupported> {
    match syntax(dialect) {
        Some(syntax) => Renderer::new(syntax, parameters).statement(relation, None).map(drop),
        None => files::check(relation),
    }
}

/// How well the store can filter the rows of `input` by `predicate`.
pub fn check_predicate(
    dialect: Dialect,
    input: &Relation,
    predicate: &Expr,
    parameters: &[Value],
) -> Result<Fidelity, Unsupported> {
    let Some(syntax) = syntax(dialect) else { return files::check_predicate(input) };
    let mut renderer = Renderer::new(syntax, parameters);
    let select = renderer.select(input)?;
    Ok(renderer.condition(predicate, &select.columns)?.1)
}

/// The statement that runs `fragment`, over the whole table or over `pages` of it.
pub fn render(dialect: Dialect, fragment: &Fragment, pages: Option<PageRange>) -> Result<Statement, Unsupported> {
    let syntax = syntax(dialect).ok_or(Unsupported::NoEngine)?;
    Renderer::new(syntax, &fragment.parameters).statement(&fragment.root, pages)
}

fn syntax(dialect: Dialect) -> Option<&'static dyn Syntax> {
    match (dialect.kind(), dialect.utf8) {
        (StoreKind::Postgres, true) => Some(&postgres::Postgres { utf8: true }),
        (StoreKind::Postgres, false) => Some(&postgres::Postgres { utf8: false }),
        (StoreKind::Mysql, _) => Some(&mysql::MySql),
        (StoreKind::Sqlite, true) => Some(&sqlite::Sqlite { utf8: true }),
        (StoreKind::Sqlite, false) => Some(&sqlite::Sqlite { utf8: false }),
        (StoreKind::Files, _) => None,
    }
}
