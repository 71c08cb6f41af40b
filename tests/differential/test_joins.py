"""Random joins across stores give PostgreSQL's own answer. Turning pushdown off would not undo their reordering."""

import sqlite3
from contextlib import closing
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.config import Config
from harness.sluice import Sluice
from tests.differential import settings
from tests.differential.answers import ask, same_rows, show
from tests.differential.joins import COLUMNS, JoinQuery, random_tables

QUERIES = 100


@pytest.mark.parametrize("seed", settings.seeds())
def test_joins_give_postgres_answer(seed, postgres, mariadb, tmp_path):
    tables, database = random_tables(Random(seed)), f"differential_joins_{seed}"
    urls = fill_every_store(tables, database, postgres, mariadb, tmp_path)
    numbers = settings.query_numbers(QUERIES)
    failures, with_rows = [], 0
    with Sluice(Config(urls)) as sluice, sluice.connect(cache="off") as router, postgres.connect(database) as oracle:
        for number in numbers:
            random = Random(f"joins {seed} {number}")
            query = JoinQuery(random, tables)
            expected = oracle.execute(query.sql.format_map({name: name for name in tables})).fetchall()
            # PostgreSQL's sum of counts is a decimal.
            expected = [tuple(None if cell is None else int(cell) for cell in row) for row in expected]
            sql = query.sql.format_map({name: f"{random.choice(list(urls))}.{name}" for name in tables})
            answer = ask(router, sql)
            rows = [] if answer.error else answer.rows
            with_rows += bool(expected)
            if answer.error or not same_rows(rows, expected, False, [None] * query.width):
                failures.append(
                    f"seed {seed}, query {number}: {sql}\n"
                    f"  Sluice: {answer.error or show(rows, expected)}\n  PostgreSQL: {show(expected, rows)}"
                )
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
    assert not settings.is_sample(numbers) or with_rows >= 0.5 * len(numbers), "too many answers are empty"


def fill_every_store(tables, database, postgres, mariadb, folder):
    """Returns the stores' URLs by name."""
    statements = []
    for name, rows in tables.items():
        statements.append(f"CREATE TABLE {name} (a integer PRIMARY KEY, b smallint, c bigint)")
        if rows:
            statements.append(f"INSERT INTO {name} VALUES {', '.join(map(str, rows)).replace('None', 'NULL')}")
    # The order of joins follows from the stores' statistics.
    for server, analyze in ((postgres, "ANALYZE"), (mariadb, "ANALYZE TABLE")):
        server.create_database(database)
        server.execute(*statements, f"{analyze} {', '.join(tables)}", database=database)
    postgres.execute(f"ALTER DATABASE {database} SET jit = off")
    with closing(sqlite3.connect(folder / "store.db")) as connection:
        connection.executescript(";".join(statements))
    lake = folder / "lake"
    lake.mkdir()
    schema = pa.schema(zip(COLUMNS, (pa.int32(), pa.int16(), pa.int64()), strict=True))
    for name, rows in tables.items():
        table = pa.Table.from_pylist([dict(zip(COLUMNS, row, strict=True)) for row in rows], schema)
        pq.write_table(table, lake / f"{name}.parquet", row_group_size=8)
    return {
        "pg": postgres.url(database),
        "my": mariadb.url(database),
        "lite": f"sqlite:{folder / 'store.db'}",
        "lake": str(lake),
    }
