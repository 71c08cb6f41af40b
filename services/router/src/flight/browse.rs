//! Flight SQL's catalog commands, each with exactly the columns that the specification gives it.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema};
use arrow_flight::error::FlightError;
use arrow_flight::sql::{Command, CommandGetPrimaryKeys};

use super::info;
use crate::Router;
use crate::listing::{SYSTEM_TABLE, TABLE, VIEW};

/// The rows for a catalog command, or `None` if it is some other command.
pub async fn rows(router: &Router, command: Command) -> Result<Option<RecordBatch>, FlightError> {
    Ok(Some(match command {
        Command::CommandGetCatalogs(command) => {
            let mut rows = command.into_builder();
            router.catalogs().for_each(|catalog| rows.append(catalog));
            rows.build()?
        }
        Command::CommandGetDbSchemas(command) => {
            let listing = router.listing(command.catalog.as_deref()).await;
            let mut rows = command.into_builder();
            let schemas: BTreeSet<_> = listing.iter().map(|table| (&table.catalog, &table.schema)).collect();
            schemas.into_iter().for_each(|(catalog, schema)| rows.append(catalog, schema));
            rows.build()?
        }
        Command::CommandGetTables(command) => {
            let listing = router.listing(command.catalog.as_deref()).await;
            let mut rows = command.into_builder();
            for table in listing {
                rows.append(table.catalog, table.schema, table.name, table.kind, &table.columns)?;
            }
            rows.build()?
        }
        Command::CommandGetTableTypes(command) => {
            let mut rows = command.into_builder();
            [SYSTEM_TABLE, TABLE, VIEW].into_iter().for_each(|kind| rows.append(kind));
            rows.build()?
        }
        Command::CommandGetSqlInfo(command) => command.into_builder(&info::sql_info()?).build()?,
        Command::CommandGetXdbcTypeInfo(command) => command.into_builder(&info::type_info()?).build()?,
        Command::CommandGetPrimaryKeys(command) => primary_keys(router, command).await?,
        Command::CommandGetImportedKeys(_)
        | Command::CommandGetExportedKeys(_)
        | Command::CommandGetCrossReference(_) => no_foreign_keys(),
        _ => return Ok(None),
    }))
}

async fn primary_keys(router: &Router, command: CommandGetPrimaryKeys) -> Result<RecordBatch, FlightError> {
    let listing = router.listing(command.catalog.as_deref()).await;
    let is_in_schema = |schema: &String| command.db_schema.as_ref().is_none_or(|wanted| wanted == schema);
    let tables = listing.iter().filter(|table| table.name == command.table && is_in_schema(&table.schema));
    let keys: Vec<_> = tables.flat_map(|table| (1..).zip(&table.primary_key).map(move |key| (table, key))).collect();
    let text = |values: Vec<Option<&String>>| Arc::new(StringArray::from_iter(values)) as ArrayRef;
    Ok(RecordBatch::try_from_iter_with_nullable([
        ("catalog_name", text(keys.iter().map(|(table, _)| Some(&table.catalog)).collect()), true),
        ("db_schema_name", text(keys.iter().map(|(table, _)| Some(&table.schema)).collect()), true),
        ("table_name", text(keys.iter().map(|(table, _)| Some(&table.name)).collect()), false),
        ("column_name", text(keys.iter().map(|(_, (_, column))| Some(*column)).collect()), false),
        ("key_name", text(vec![None; keys.len()]), true),
        ("key_sequence", Arc::new(Int32Array::from_iter_values(keys.iter().map(|(_, (place, _))| *place))), false),
    ])?)
}

fn no_foreign_keys() -> RecordBatch {
    let text = |name: String, nullable| Field::new(name, DataType::Utf8, nullable);
    let side = |side: &'static str| {
        [("catalog", true), ("db_schema", true), ("table", false), ("column", false)]
            .map(|(part, nullable)| text(format!("{side}_{part}_name"), nullable))
    };
    let rest = [
        Field::new("key_sequence", DataType::Int32, false),
        text("fk_key_name".into(), true),
        text("pk_key_name".into(), true),
        Field::new("update_rule", DataType::UInt8, false),
        Field::new("delete_rule", DataType::UInt8, false),
    ];
    RecordBatch::new_empty(Arc::new(Schema::new([&side("pk")[..], &side("fk"), &rest].concat())))
}
