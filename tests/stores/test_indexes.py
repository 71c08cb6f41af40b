"""Filters reach the store in a form that its indexes can serve, by the store's own account."""

import re
from datetime import date, timedelta

import pytest

from harness.config import Config
from harness.expect import eventually
from harness.sluice import QUERY_ERRORS, Sluice
from harness.stores import MariaDbStore, PostgresStore, SqliteStore

ROWS = 5000
FIRST_DAY = date(2000, 1, 1)

LOOKUPS = {
    "integer": ("WHERE id = 42", 1),
    "integer range": ("WHERE id BETWEEN 10 AND 19", 10),
    "integer list": ("WHERE id IN (1, 20, 300, 4000, 77)", 5),
    "either of two integers": ("WHERE id = 1 OR id = 4000", 2),
    "text": ("WHERE code = 'c42'", 1),
    "text list": ("WHERE code IN ('c1', 'c20', 'C300', 'c4000', 'c77')", 4),
    "date": ("WHERE day = DATE '2000-01-05'", 1),
    "date range": ("WHERE day >= DATE '2000-01-05' AND day < DATE '2000-01-08'", 3),
    "beside a local filter": ("WHERE id = 42 AND md5(code) <> ''", 1),
    "top rows": ("ORDER BY id DESC LIMIT 3", 3),
}

each_lookup = pytest.mark.parametrize(("clause", "matches"), LOOKUPS.values(), ids=LOOKUPS)


@pytest.fixture(scope="module")
def stores(postgres, mariadb, tmp_path_factory):
    stores = PostgresStore(postgres), MariaDbStore(mariadb), SqliteStore(tmp_path_factory.mktemp("indexes") / "t.db")
    values = ", ".join(f"({n}, 'c{n}', '{FIRST_DAY + timedelta(n)}', '{'x' * 100}')" for n in range(ROWS))
    for store in stores:
        store.execute(
            "CREATE TABLE items (id integer NOT NULL PRIMARY KEY, code varchar(20), day date, pad varchar(100))",
            f"INSERT INTO items VALUES {values}",
            "CREATE INDEX by_code ON items (code)",
            "CREATE INDEX by_day ON items (day)",
            "ANALYZE TABLE items" if store.kind == "mariadb" else "ANALYZE items",
        )
    return {store.kind: store for store in stores}


@pytest.fixture(scope="module")
def sluice(stores):
    with Sluice(Config({kind: store.url for kind, store in stores.items()})) as sluice:
        sluice.query("SHOW TABLES")
        yield sluice


@each_lookup
def test_postgres_uses_an_index(stores, sluice, clause, matches):
    store = stores["postgres"]

    def scans():
        # A backend reports its counters when it ends.
        store.end_connections()
        eventually(lambda: not store.connections())
        return store.execute("SELECT seq_scan, idx_scan FROM pg_stat_user_tables")[0]

    sequential, indexed = scans()
    assert len(sluice.rows(f"SELECT * FROM postgres.items {clause}")) == matches
    eventually(lambda: scans() != (sequential, indexed))
    assert scans()[0] == sequential


@each_lookup
def test_mariadb_uses_an_index(mariadb, sluice, clause, matches):
    def rows_read():
        return int(mariadb.execute("SHOW GLOBAL STATUS LIKE 'Rows_read'")[0][1])

    before = rows_read()
    assert len(sluice.rows(f"SELECT * FROM mariadb.items {clause}")) == matches
    assert matches <= rows_read() - before < ROWS / 10


@pytest.mark.parametrize("clause", [clause for name, (clause, _) in LOOKUPS.items() if "date" not in name])
def test_sqlite_uses_an_index(stores, sluice, clause):
    """Dates are left out: SQLite keeps them as text in several spellings, which an index does not order."""
    lines = [line for (line,) in sluice.rows(f"EXPLAIN SELECT * FROM sqlite.items {clause}")]
    [sql] = [line.removeprefix("  sql: ") for line in lines if line.startswith("  sql: ")]
    with stores["sqlite"].connect() as connection:
        for function in re.findall(r"\bsluice_\w+", sql):
            connection.create_function(function, -1, lambda *_: None, deterministic=True)
        plan = connection.execute(f"EXPLAIN QUERY PLAN {sql}", [None] * sql.count("?"))
        steps = [step for *_, step in plan]
    assert any(step.startswith("SEARCH") for step in steps) or ("LIMIT" in clause and len(steps) == 1), steps


@pytest.mark.parametrize("kind", ["postgres", "mariadb", "sqlite"])
@pytest.mark.parametrize("select", ["* FROM {} WHERE id = 42", "* FROM {} LIMIT 1", "count(*), max(id) FROM {}"])
def test_only_the_answer_leaves_the_store(sluice, kind, select):
    answer = sluice.query("SELECT " + select.format(f"{kind}.items"))
    assert [source["rows"] for source in sluice.receipt(answer)["sources"]] == [1]


@pytest.mark.parametrize("kind", ["postgres", "mariadb", "sqlite"])
@pytest.mark.parametrize("constant", ["42", "0", "42.0"])
def test_text_is_not_compared_with_a_number_by_the_stores_own_rules(sluice, kind, constant):
    def outcome(pushdown):
        try:
            return sluice.rows(f"SELECT count(*) FROM {kind}.items WHERE code = {constant}", pushdown=pushdown)
        except QUERY_ERRORS:
            return "error"

    assert outcome("on") == outcome("off")
