//! Reads what a database holds from its system catalogs.

use std::collections::HashMap;

use arrow::datatypes::DataType;
use sluice_fragment::{Catalog, Collation, Column, Dialect, StoreKind, Table};
use tokio_postgres::{Client, Error, Row};

use crate::types::arrow_type;

/// Before this version, reading a range of pages scans the whole table.
const FIRST_WITH_PAGE_RANGES: i32 = 140_000;

/// Read as JSON where a column's name or presence depends on the server's version.
const SERVER: &str = "
    SELECT coalesce(current_schema(), 'public')::text, current_setting('server_encoding') = 'UTF8',
           current_setting('server_version_num')::int4,
           d.datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c'
    FROM pg_catalog.pg_database d WHERE d.datname = current_database()";

const READABLE: &str = "
    c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')";

const TYPES: &str = "
    SELECT oid, typname::text, typnamespace = 'pg_catalog'::regnamespace, typbasetype, typtypmod,
           CASE WHEN typcategory = 'A' AND typlen = -1 THEN typelem ELSE 0 END
    FROM pg_catalog.pg_type t
    WHERE typrelid = 0 AND NOT EXISTS (SELECT FROM pg_catalog.pg_type e WHERE e.oid = t.typelem AND e.typrelid <> 0)";

/// The query for the token of the table with this `oid`: all that a plan assumes about it.
pub fn schema_token(oid: &str) -> String {
    format!(
        "SELECT concat_ws(',', r.relkind, r.relhassubclass, (
             SELECT string_agg(concat_ws(' ', attname, atttypid, atttypmod, attcollation, attnotnull), ',' ORDER BY attnum)
             FROM pg_catalog.pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped))
         FROM pg_catalog.pg_class r WHERE r.oid = {oid}"
    )
}

fn tables_query() -> String {
    format!(
        "SELECT c.oid, n.nspname::text, c.relname::text, c.relkind::text, coalesce(({token}), ''),
                CASE WHEN c.relkind = 'p' OR c.reltuples < 0 THEN (
                    SELECT sum(greatest(p.reltuples, 0))::int8 FROM pg_catalog.pg_inherits i
                    JOIN pg_catalog.pg_class p ON p.oid = i.inhrelid WHERE i.inhparent = c.oid
                ) ELSE c.reltuples::int8 END,
                CASE WHEN c.relkind IN ('r', 'm') AND NOT c.relhassubclass THEN c.relpages::int8 END,
                has_table_privilege(c.oid, 'SELECT'),
                ARRAY(SELECT a.attname::text FROM pg_catalog.pg_constraint k, unnest(k.conkey) WITH ORDINALITY u(n, i),
                      pg_catalog.pg_attribute a WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attrelid = c.oid
                      AND a.attnum = u.n ORDER BY u.i)
         FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
         WHERE {READABLE} ORDER BY 2, 3",
        token = schema_token("c.oid"),
    )
}

/// NOT NULL is trusted only where the store enforces it on every row that a scan returns.
fn columns_query() -> String {
    format!(
        "SELECT c.oid, a.attname::text, a.atttypid, a.atttypmod,
                a.attnotnull AND c.relkind = 'r' AND NOT c.relhassubclass AND NOT EXISTS (
                    SELECT FROM pg_catalog.pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'n'
                    AND NOT k.convalidated),
                coalesce(l.collname::text, 'default'), coalesce(l.collisdeterministic, true),
                c.relkind IN ('v', 'f') OR EXISTS (
                    SELECT FROM pg_catalog.pg_index i WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum),
                (SELECT max(CASE WHEN s.n_distinct < 0 THEN -s.n_distinct * c.reltuples ELSE s.n_distinct END)::int8
                 FROM pg_catalog.pg_stats s
                 WHERE s.schemaname = n.nspname AND s.tablename = c.relname AND s.attname = a.attname)
         FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
         JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
         LEFT JOIN pg_catalog.pg_collation l ON l.oid = a.attcollation
         WHERE {READABLE} ORDER BY c.oid, a.attnum"
    )
}

pub async fn describe(client: &Client) -> Result<Catalog, Error> {
    // One snapshot, so that each token belongs to the columns beside it.
    let (tables_query, columns_query) = (tables_query(), columns_query());
    let (_, server, types, tables, columns, _) = futures::try_join!(
        client.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off"),
        client.query_typed_one(SERVER, &[]),
        client.query_typed(TYPES, &[]),
        client.query_typed(&tables_query, &[]),
        client.query_typed(&columns_query, &[]),
        client.batch_execute("ROLLBACK"),
    )?;
    let types = Types::read(&types)?;
    let (has_page_ranges, orders_by_bytes) =
        (server.try_get::<_, i32>(2)? >= FIRST_WITH_PAGE_RANGES, server.try_get(3)?);
    let mut columns_by_table: HashMap<u32, Vec<Column>> = HashMap::new();
    for row in &columns {
        columns_by_table.entry(row.try_get(0)?).or_default().push(column(row, &types, orders_by_bytes)?);
    }
    let table = |row: &Row| {
        let (kind, may_read_whole): (&str, bool) = (row.try_get(3)?, row.try_get(7)?);
        Ok(Table {
            schema: row.try_get(1)?,
            name: row.try_get(2)?,
            view: kind == "v",
            columns: columns_by_table.remove(&row.try_get(0)?).unwrap_or_default(),
            primary_key: row.try_get(8)?,
            schema_token: row.try_get(4)?,
            rows: estimate(row, 5)?,
            pages: estimate(row, 6)?.filter(|_| has_page_ranges && may_read_whole),
            lockable: may_read_whole && matches!(kind, "r" | "p" | "v"),
            unreadable: None,
        })
    };
    Ok(Catalog {
        dialect: Dialect::new(StoreKind::Postgres, server.try_get(1)?),
        default_schema: server.try_get(0)?,
        tables: tables.iter().map(table).collect::<Result<_, _>>()?,
    })
}

fn column(row: &Row, types: &Types, default_orders_by_bytes: bool) -> Result<Column, Error> {
    let (native, data_type) = types.resolve(row.try_get(2)?, row.try_get(3)?);
    let collation = match (row.try_get(5)?, row.try_get(6)?) {
        (_, false) => Collation::Loose,
        ("C" | "POSIX" | "ucs_basic", _) => Collation::ByteOrder,
        ("default", _) if default_orders_by_bytes => Collation::ByteOrder,
        _ => Collation::ByteEquality,
    };
    Ok(Column {
        nullable: !row.try_get::<_, bool>(4)?,
        collation: collation.into(),
        indexed: row.try_get(7)?,
        distinct: estimate(row, 8)?,
        ..Column::new(row.try_get::<_, &str>(1)?, data_type, native)
    })
}

fn estimate(row: &Row, position: usize) -> Result<Option<u64>, Error> {
    Ok(row.try_get::<_, Option<i64>>(position)?.and_then(|count| count.try_into().ok()).filter(|count| *count > 0))
}

struct Types(HashMap<u32, TypeEntry>);

struct TypeEntry {
    name: String,
    is_built_in: bool,
    /// For a domain, the type and modifier that it is declared over.
    base: u32,
    base_modifier: i32,
    /// For an array, its items' type.
    item: u32,
}

impl Types {
    fn read(rows: &[Row]) -> Result<Self, Error> {
        let entry = |row: &Row| {
            let (name, is_built_in) = (row.try_get(1)?, row.try_get(2)?);
            let (base, base_modifier, item) = (row.try_get(3)?, row.try_get(4)?, row.try_get(5)?);
            Ok((row.try_get(0)?, TypeEntry { name, is_built_in, base, base_modifier, item }))
        };
        rows.iter().map(entry).collect::<Result<_, _>>().map(Self)
    }

    /// The native name and Arrow type of a type, seen through its domains.
    fn resolve(&self, oid: u32, modifier: i32) -> (String, DataType) {
        match self.0.get(&oid) {
            Some(entry) if entry.base != 0 => self.resolve(entry.base, entry.base_modifier),
            Some(entry) if entry.item != 0 => match self.resolve(entry.item, modifier) {
                (item, DataType::List(_) | DataType::UInt64) => (format!("{item}[]"), DataType::Utf8),
                (item, data_type) => (format!("{item}[]"), DataType::new_list(data_type, true)),
            },
            Some(entry) if entry.is_built_in => (entry.name.clone(), arrow_type(&entry.name, modifier)),
            // The prefix keeps a user's type from passing for a built-in one of the same name.
            Some(entry) => (format!("user-defined {}", entry.name), DataType::Utf8),
            None => ("record".into(), DataType::Utf8),
        }
    }
}
