"""Fills a store with the same rows twice: the table `plain` has no indexes, and `indexed` has one on every column."""

import sqlite3
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

TABLES = ("plain", "indexed")
ROW_COUNT = 160
_ROWS_PER_GROUP = 8


def random_rows(random, columns):
    """Each row starts with its `id`."""
    return list(zip(range(ROW_COUNT), *(_cells(random, column) for column in columns), strict=True))


def _cells(random, column):
    pool = [*column.values, *column.spellings]
    pool += [None] * (len(pool) // 6 + 1) if column.nullable else []
    # A long run gives a row group that is constant, or all NULL.
    runs = [[value] * 2 * _ROWS_PER_GROUP for value in random.choices(pool, k=2)]
    runs += [[value] for value in [*pool, *column.unreadable]]
    runs += [[value] for value in random.choices(pool, k=ROW_COUNT - sum(map(len, runs)))]
    random.shuffle(runs)
    return [value for run in runs for value in run]


def _create(cursor, columns, rows, placeholder, index_key=lambda column: column.name):
    declarations = ", ".join(f"{column.name} {column.declaration}" for column in columns)
    for table, key in zip(TABLES, ("", "PRIMARY KEY"), strict=True):
        cursor.execute(f"CREATE TABLE {table} (id integer {key}, {declarations})")
        cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join([placeholder] * len(rows[0]))})", rows)
    for column in filter(index_key, columns):
        cursor.execute(f"CREATE INDEX by_{column.name} ON indexed ({index_key(column)})")


def fill_postgres(server, database, columns, rows, labels, encoding):
    server.execute(
        f"CREATE DATABASE {database} TEMPLATE template0 ENCODING '{encoding}'",
        # The tables are too small for the store to choose an index unprompted.
        f"ALTER DATABASE {database} SET enable_seqscan = off",
        f"ALTER DATABASE {database} SET jit = off",
    )

    def spell(value, declaration):
        if value is None or isinstance(value, bytes):
            return value
        return f"{value:03b}" if declaration == "bit(3)" else str(value)

    declarations = ["integer", *(column.declaration for column in columns)]
    with server.connect(database) as connection, connection.cursor() as cursor:
        cursor.execute("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
        cursor.execute(f"CREATE TYPE label AS ENUM {tuple(labels)}")
        cursor.execute("CREATE DOMAIN quantity AS smallint")
        _create(cursor, columns, [list(map(spell, row, declarations)) for row in rows], "%s")
        cursor.execute("ANALYZE plain, indexed")
    return server.url(database)


def fill_mysql(server, database, columns, rows):
    def index_key(column):
        if column.declaration == "json":
            return None
        return f"{column.name}(20)" if column.declaration in ("text", "varchar(1000)") else column.name

    server.create_database(database)
    with server.connect(database) as connection, connection.cursor() as cursor:
        cursor.execute("SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES'")
        _create(cursor, columns, rows, "%s", index_key)
        cursor.execute("ANALYZE TABLE plain, indexed")
    return server.url(database)


def fill_sqlite(file, columns, rows, encoding):
    def spell(value):
        return str(value) if isinstance(value, Decimal | date | datetime | time) else value

    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(f"PRAGMA encoding = '{encoding}'")
        _create(connection, columns, [list(map(spell, row)) for row in rows], "?")
    return f"sqlite:{file}"


def fill_parquet(folder, columns, rows):
    schema = pa.schema([("id", pa.int32()), *((column.name, column.declaration) for column in columns)])
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
    folder.mkdir()
    pq.write_table(table, folder / "plain.parquet", row_group_size=_ROWS_PER_GROUP * 5, write_statistics=False)
    pq.write_table(
        table,
        folder / "indexed.parquet",
        row_group_size=_ROWS_PER_GROUP,
        max_rows_per_page=_ROWS_PER_GROUP // 2,
        write_page_index=True,
        bloom_filter_options={column.name: {"ndv": 16} for column in columns if column.family != "boolean"},
    )
    return str(folder)
