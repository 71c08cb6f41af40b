//! Reads what a database holds from the information schema.

use std::collections::BTreeMap;

use arrow::datatypes::{DataType, TimeUnit};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error};
use sluice_fragment::{Catalog, Column, Dialect, StoreKind, Table, decimal, instant, wall_clock};

const COLUMNS: &str = "SELECT table_schema, table_name, column_name, column_type, is_nullable = 'YES', \
                       collation_name, character_maximum_length, ordinal_position FROM information_schema.columns";

type ColumnRow = (String, String, String, String, bool, Option<String>, Option<u64>, u64);

pub async fn describe(conn: &mut Conn) -> Result<Catalog, Error> {
    let database = conn.opts().db_name().filter(|name| !name.is_empty()).map(str::to_owned);
    let scope = match database {
        Some(_) => "table_schema = DATABASE()",
        None => "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')",
    };

    let mut tables = BTreeMap::new();
    let listing =
        format!("SELECT table_schema, table_name, table_type, table_rows FROM information_schema.tables WHERE {scope}");
    for (schema, name, kind, rows) in conn.query::<(String, String, String, Option<u64>), _>(listing).await? {
        let (key, rows) = ((schema.clone(), name.clone()), rows.filter(|rows| *rows > 0));
        tables.insert(key, Table { schema, name, view: kind == "VIEW", rows, ..Table::default() });
    }
    for row in columns(conn.query(format!("{COLUMNS} WHERE {scope}")).await?) {
        if let Some(table) = tables.get_mut(&(row.0.clone(), row.1.clone())) {
            table.schema_token += &token(&row);
            table.columns.push(Column { indexed: table.view, ..column(row) });
        }
    }
    let indexes = format!(
        "SELECT table_schema, table_name, column_name, index_name = 'PRIMARY', seq_in_index = 1, cardinality \
         FROM information_schema.statistics WHERE {scope} AND column_name IS NOT NULL ORDER BY seq_in_index"
    );
    for row in conn.query::<(String, String, String, bool, bool, Option<u64>), _>(indexes).await? {
        let (schema, table, name, is_primary, is_first, distinct) = row;
        let Some(table) = tables.get_mut(&(schema, table)) else { continue };
        if is_first && let Some(column) = table.columns.iter_mut().find(|column| column.name == name) {
            column.indexed = true;
            column.distinct = distinct.filter(|distinct| *distinct > 0);
        }
        if is_primary {
            table.primary_key.push(name);
        }
    }

    let note_if_broken = |mut table: Table| {
        table.unreadable = table.columns.is_empty().then(|| "the store lists no columns for it".into());
        table
    };
    Ok(Catalog {
        dialect: Dialect::new(StoreKind::Mysql, true),
        default_schema: database.unwrap_or_default(),
        tables: tables.into_values().map(note_if_broken).collect(),
    })
}

/// The token that `describe` would give the table now.
pub async fn schema_token(conn: &mut Conn, table: &Table) -> Result<String, Error> {
    let sql = format!("{COLUMNS} WHERE table_schema = ? AND table_name = ?");
    let rows = columns(conn.exec(sql, (&table.schema, &table.name)).await?);
    // The information schema may match names whatever their case.
    Ok(rows.iter().filter(|row| row.0 == table.schema && row.1 == table.name).map(token).collect())
}

fn columns(mut rows: Vec<ColumnRow>) -> Vec<ColumnRow> {
    rows.sort_by_key(|row| row.7);
    rows
}

fn token((_, _, name, declared, nullable, collation_name, ..): &ColumnRow) -> String {
    format!("{name} {declared} {nullable} {collation_name:?},")
}

fn column((_, _, name, declared, nullable, collation_name, max_length, _): ColumnRow) -> Column {
    let native = declared.split(['(', ' ']).next().unwrap_or_default();
    let sizes: Vec<u8> = declared.split(['(', ',', ')']).filter_map(|size| size.parse().ok()).collect();
    let integer = |signed, unsigned| Some(if declared.contains(" unsigned") { unsigned } else { signed });
    let data_type = match (native, sizes.as_slice()) {
        ("tinyint", _) => integer(DataType::Int8, DataType::UInt8),
        ("smallint", _) => integer(DataType::Int16, DataType::UInt16),
        ("mediumint" | "int", _) => integer(DataType::Int32, DataType::UInt32),
        ("bigint", _) => integer(DataType::Int64, DataType::UInt64),
        ("bit", _) => Some(DataType::UInt64),
        ("year", _) => Some(DataType::UInt16),
        ("float", _) => Some(DataType::Float32),
        ("double", _) => Some(DataType::Float64),
        ("decimal", [precision, scale]) => Some(decimal(*precision, *scale as i8)),
        ("date", _) => Some(DataType::Date32),
        ("datetime", _) => Some(wall_clock()),
        ("timestamp", _) => Some(instant()),
        ("time", _) => Some(DataType::Duration(TimeUnit::Microsecond)),
        ("char" | "varchar" | "enum" | "set" | "json" | "uuid" | "inet4" | "inet6", _) => Some(DataType::Utf8),
        _ if native.ends_with("text") => Some(DataType::Utf8),
        _ if native.ends_with("binary") || native.ends_with("blob") => Some(DataType::Binary),
        _ => None,
    };
    let is_rounded = matches!(native, "float" | "double") && sizes.len() == 2;
    Column {
        // The all-zero date is NULL to Sluice, and any date column may hold it.
        nullable: nullable || matches!(native, "date" | "datetime" | "timestamp"),
        collation_name,
        max_length,
        unreadable: data_type.is_none().then(|| format!("its type {native} is not supported")),
        ..Column::new(name, data_type.unwrap_or(DataType::Binary), if is_rounded { "rounded float" } else { native })
    }
}
