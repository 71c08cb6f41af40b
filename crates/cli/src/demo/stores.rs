//! The demo's made-up data. It is seeded, so every run shows the same answers.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Date32Array, Int64Array, RecordBatch};
use datafusion::parquet::arrow::ArrowWriter;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rusqlite::{Connection, params};

const CUSTOMERS: i64 = 2000;
const PRODUCTS: i64 = 100;
const ORDERS_A_YEAR: i64 = 50_000;

const REGIONS: [&str; 4] = ["North", "South", "East", "West"];
const GOODS: [&str; 5] = ["Lamp", "LAMP", "Chair", "Desk", "Shelf"];

/// Each year, and its first day as days since 1970.
const YEARS: [(i32, i32); 2] = [(2025, 20_089), (2026, 20_454)];

const TARGETS: &str = "region,target\nNorth,8000000\nSouth,7500000\nEast,7000000\nWest,8500000\n";

pub fn build(folder: &Path) -> anyhow::Result<()> {
    let mut random = StdRng::seed_from_u64(1);
    build_shop(&folder.join("shop.db"), &mut random)?;
    build_orders(&folder.join("lake/orders"), &mut random)?;
    Ok(std::fs::write(folder.join("lake/targets.csv"), TARGETS)?)
}

fn build_shop(file: &Path, random: &mut StdRng) -> rusqlite::Result<()> {
    let shop = Connection::open(file)?;
    shop.execute_batch(
        "BEGIN;
         CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, region TEXT NOT NULL);
         CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, price DECIMAL(8, 2) NOT NULL);",
    )?;
    for id in 1..=CUSTOMERS {
        let region = REGIONS[random.random_range(0..REGIONS.len())];
        shop.execute("INSERT INTO customers VALUES (?, ?, ?)", params![id, format!("Customer {id}"), region])?;
    }
    for id in 1..=PRODUCTS {
        let (name, cents) = (GOODS[random.random_range(0..GOODS.len())], random.random_range(500..20_000));
        shop.execute("INSERT INTO products VALUES (?, ?, ? / 100.0)", params![id, format!("{name} {id}"), cents])?;
    }
    shop.execute_batch("COMMIT")
}

fn build_orders(folder: &Path, random: &mut StdRng) -> anyhow::Result<()> {
    for (number, (year, first_day)) in (0..).zip(YEARS) {
        let mut up_to = |most: i64| {
            Arc::new(Int64Array::from_iter_values((0..ORDERS_A_YEAR).map(|_| random.random_range(1..=most))))
                as ArrayRef
        };
        let ids = (1..=ORDERS_A_YEAR).map(|id| number * ORDERS_A_YEAR + id);
        let days = (0..ORDERS_A_YEAR).map(|order| first_day + (order * 365 / ORDERS_A_YEAR) as i32);
        let orders = RecordBatch::try_from_iter([
            ("id", Arc::new(Int64Array::from_iter_values(ids)) as ArrayRef),
            ("day", Arc::new(Date32Array::from_iter_values(days))),
            ("customer_id", up_to(CUSTOMERS)),
            ("product_id", up_to(PRODUCTS)),
            ("quantity", up_to(5)),
        ])?;
        let partition = folder.join(format!("year={year}"));
        std::fs::create_dir_all(&partition)?;
        let mut writer = ArrowWriter::try_new(File::create(partition.join("orders.parquet"))?, orders.schema(), None)?;
        writer.write(&orders)?;
        writer.close()?;
    }
    Ok(())
}
