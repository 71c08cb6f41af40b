//! Reads what a file holds, and gives each column the type that it declares.

use arrow::datatypes::{DataType, TimeUnit};
use rusqlite::{Connection, Result};
use sluice_dialects::quote;
use sluice_dialects::sqlite::{ANY, ROWID};
use sluice_fragment::{Catalog, Column, Dialect, StoreKind, Table, UNBOUNDED_DECIMAL, decimal, instant, wall_clock};

const SCHEMA: &str = "main";

pub fn describe(connection: &Connection) -> Result<Catalog> {
    let encoding: String = connection.pragma_query_value(None, "encoding", |row| row.get(0))?;
    let mut listing = connection.prepare(
        "SELECT name, type = 'view' FROM sqlite_schema \
         WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name",
    )?;
    let tables = listing.query_map([], |row| {
        let (name, view): (String, bool) = (row.get(0)?, row.get(1)?);
        let blank = Table { schema: SCHEMA.into(), name, view, ..Table::default() };
        // A view of a missing table, or a virtual table of a missing module, must not hide the others.
        Ok(match columns(connection, &blank.name) {
            Ok((columns, primary_key)) => Table {
                schema_token: token(&columns),
                rows: estimate_rows(connection, &blank),
                columns,
                primary_key,
                ..blank
            },
            Err(error) => Table { unreadable: Some(error.to_string()), ..blank },
        })
    })?;
    Ok(Catalog {
        dialect: Dialect::new(StoreKind::Sqlite, encoding == "UTF-8"),
        default_schema: SCHEMA.into(),
        tables: tables.collect::<Result<_>>()?,
    })
}

/// The token that `describe` would give the table now.
pub fn schema_token(connection: &Connection, table: &Table) -> Result<String> {
    Ok(token(&columns(connection, &table.name)?.0))
}

fn token(columns: &[Column]) -> String {
    columns
        .iter()
        .map(|column| format!("{} {} {} {},", column.name, *column.r#type, column.native, column.nullable))
        .collect()
}

/// The columns and the primary key.
fn columns(connection: &Connection, table: &str) -> Result<(Vec<Column>, Vec<String>)> {
    // A primary key of one column that needs no index of its own is the row id.
    let mut statement = connection.prepare_cached(
        "SELECT c.name, c.type, c.\"notnull\", c.pk,
                c.pk > 0 AND upper(c.type) = 'INTEGER'
                    AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'),
                EXISTS (SELECT 1 FROM pragma_index_list(?1) l, pragma_index_info(l.name) i
                        WHERE i.seqno = 0 AND i.name = c.name)
                    OR EXISTS (SELECT 1 FROM sqlite_schema WHERE name = ?1 AND type = 'view')
         FROM pragma_table_xinfo(?1) c WHERE c.hidden <> 1 ORDER BY c.cid",
    )?;
    let rows = statement.query_map([table], |row| {
        let (declared, is_rowid): (String, bool) = (row.get::<_, String>(1)?.to_lowercase(), row.get(4)?);
        let (data_type, native) = declared_type(&declared);
        let column = Column {
            nullable: !(row.get(2)? || is_rowid),
            indexed: row.get(5)?,
            ..Column::new(row.get::<_, String>(0)?, data_type, if is_rowid { ROWID } else { native })
        };
        Ok((column, row.get::<_, u32>(3)?))
    })?;
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let mut key: Vec<_> = rows.iter().filter(|(_, place)| *place > 0).collect();
    key.sort_by_key(|(_, place)| place);
    let key = key.into_iter().map(|(column, _)| column.name.clone()).collect();
    Ok((rows.into_iter().map(|(column, _)| column).collect(), key))
}

/// Follows the store's own rules for a column's affinity, after the common names that those rules lump together.
fn declared_type(declared: &str) -> (DataType, &'static str) {
    let mentions = |words: &[&str]| words.iter().any(|word| declared.contains(word));
    let sizes: Vec<u8> = declared.split(['(', ',', ')']).filter_map(|size| size.trim().parse().ok()).collect();
    match (declared.split(['(', ' ']).next().unwrap_or_default(), sizes.as_slice()) {
        ("bool" | "boolean", _) => (DataType::Boolean, "boolean"),
        ("bit" | "year", _) => (DataType::Int64, "integer"),
        ("date", _) => (DataType::Date32, "date"),
        ("time", _) => (DataType::Time64(TimeUnit::Microsecond), "time"),
        ("timestamptz", _) => (instant(), "timestamptz"),
        ("timestamp", _) if mentions(&["with time zone"]) => (instant(), "timestamptz"),
        ("datetime" | "timestamp", _) => (wall_clock(), "timestamp"),
        ("decimal" | "numeric", [precision @ 1..=76]) => (decimal(*precision, 0), "decimal"),
        ("decimal" | "numeric", [precision @ 1..=76, scale]) if scale <= precision => {
            (decimal(*precision, *scale as i8), "decimal")
        }
        ("decimal" | "numeric" | "number" | "money", _) => (UNBOUNDED_DECIMAL, "decimal"),
        _ if mentions(&["int"]) => (DataType::Int64, "integer"),
        _ if mentions(&["char", "clob", "text"]) => (DataType::Utf8, "text"),
        _ if mentions(&["blob", "binary", "bytea"]) => (DataType::Binary, "blob"),
        _ if mentions(&["real", "floa", "doub"]) => (DataType::Float64, "real"),
        _ => (DataType::Utf8, ANY),
    }
}

/// The span of the row ids: found in two steps, and close to the count unless they were chosen by hand.
fn estimate_rows(connection: &Connection, table: &Table) -> Option<u64> {
    const SMALLEST_ROW_BYTES: i64 = 8;
    let name = quote(&table.name);
    let sql = format!(
        "SELECT CAST(min((SELECT max(rowid) FROM {name}) - (SELECT min(rowid) FROM {name}) + 1,
                         page_count * page_size / {SMALLEST_ROW_BYTES}) AS INTEGER)
         FROM pragma_page_count, pragma_page_size"
    );
    let rows = (!table.view).then(|| connection.query_row(&sql, [], |row| row.get::<_, i64>(0)))?;
    rows.ok()?.try_into().ok()
}
