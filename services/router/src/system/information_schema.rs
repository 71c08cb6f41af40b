//! `information_schema`. A store is a catalog.

use std::collections::BTreeSet;

use arrow::array::{Int32Array, StringArray};
use arrow::datatypes::{DataType, Field};

use super::{Columns, column};
use crate::edge::type_name;
use crate::listing::{Listed, TABLE};

pub fn schemata(listing: &[Listed]) -> Columns {
    let schemas: Vec<_> =
        listing.iter().map(|table| (&table.catalog, &table.schema)).collect::<BTreeSet<_>>().into_iter().collect();
    vec![
        ("catalog_name", column::<StringArray, _, _>(&schemas, |(catalog, _)| Some(catalog))),
        ("schema_name", column::<StringArray, _, _>(&schemas, |(_, schema)| Some(schema))),
    ]
}

pub fn tables(listing: &[Listed]) -> Columns {
    let kind = |table: &Listed| Some(if table.kind == TABLE { "BASE TABLE" } else { table.kind });
    let mut columns = names(listing, |table| table);
    columns.push(("table_type", column::<StringArray, _, _>(listing, kind)));
    columns
}

pub fn columns(listing: &[Listed]) -> Columns {
    let numbered = |table| (1..).zip(Listed::fields(table)).map(move |(position, field)| (table, position, field));
    let rows: Vec<(&Listed, i32, &Field)> = listing.iter().flat_map(numbered).collect();
    let digits = |field: &Field| match *field.data_type() {
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            Some((precision.into(), scale.into()))
        }
        _ => None::<(i32, i32)>,
    };
    let mut columns = names(&rows, |row| row.0);
    columns.extend([
        ("column_name", column::<StringArray, _, _>(&rows, |row| Some(row.2.name()))),
        ("ordinal_position", column::<Int32Array, _, _>(&rows, |row| Some(row.1))),
        ("is_nullable", column::<StringArray, _, _>(&rows, |row| Some(if row.2.is_nullable() { "YES" } else { "NO" }))),
        ("data_type", column::<StringArray, _, _>(&rows, |row| Some(type_name(row.2.data_type())))),
        ("numeric_precision", column::<Int32Array, _, _>(&rows, |row| Some(digits(row.2)?.0))),
        ("numeric_scale", column::<Int32Array, _, _>(&rows, |row| Some(digits(row.2)?.1))),
    ]);
    columns
}

fn names<'a, R>(rows: &'a [R], table: impl Fn(&'a R) -> &'a Listed) -> Columns {
    vec![
        ("table_catalog", column::<StringArray, _, _>(rows, |row| Some(&table(row).catalog))),
        ("table_schema", column::<StringArray, _, _>(rows, |row| Some(&table(row).schema))),
        ("table_name", column::<StringArray, _, _>(rows, |row| Some(&table(row).name))),
    ]
}
