"""A statement that is too large is refused, and none takes the server down."""

import pyarrow as pa
import pytest

from harness.config import Config
from harness.expect import fails
from harness.flight import FlightSql
from harness.sluice import Sluice
from harness.stores import SqliteStore

TOO_LARGE = "the statement has more than"


@pytest.fixture
def sluice(tmp_path):
    """A server for each test, so that a crash fails only the test that caused it."""
    store = SqliteStore(tmp_path / "one.db")
    store.execute("CREATE TABLE t (id integer)", "INSERT INTO t VALUES (1)")
    with Sluice(Config({"db": store.url}, extra='memory_limit = "32MiB"'), call_timeout=60) as sluice:
        yield sluice


def nested(template, core, depth):
    before, after = template.split("{}")
    return before * depth + core + after * depth


def chained_with(count):
    steps = "".join(f", t{n + 1} AS (SELECT id FROM t{n})" for n in range(count))
    return f"WITH t0 AS (SELECT id FROM db.t){steps} SELECT id FROM t{count}"


def doubling_with(count):
    steps = "".join(f", t{n + 1} AS (SELECT id FROM t{n} UNION SELECT id FROM t{n})" for n in range(count))
    return f"WITH t0 AS (SELECT id FROM db.t){steps} SELECT id FROM t{count}"


# Statements of any size whose answer is one row that holds 1.
SHAPES = {
    "bytes": lambda n: "SELECT 1 --".ljust(n, "x"),
    "words": lambda n: f"SELECT id FROM db.t WHERE id IN ({'-1, ' * n} 1)",
    "parentheses": lambda n: f"SELECT {nested('({})', 'id', n)} FROM db.t",
    "functions": lambda n: f"SELECT {nested('abs({})', 'id', n)} FROM db.t",
    "cases": lambda n: f"SELECT {nested('CASE WHEN id > 0 THEN {} END', 'id', n)} FROM db.t",
    "negations": lambda n: f"SELECT id FROM db.t WHERE {'NOT ' * n} id = 1",
    "betweens": lambda n: f"SELECT id FROM db.t WHERE {nested('({}) BETWEEN false AND true', 'id = 1', n)}",
    "derived tables": lambda n: nested("SELECT id FROM ({}) s", "SELECT id FROM db.t", n),
    "scalar subqueries": lambda n: nested("SELECT ({})", "SELECT id FROM db.t", n),
    "IN subqueries": lambda n: nested("SELECT id FROM db.t WHERE id IN ({})", "SELECT id FROM db.t", n),
    "products": lambda n: f"SELECT id{' * id' * n} AS id FROM db.t",
    "casts": lambda n: f"SELECT id{'::int::bigint' * (n // 2)} AS id FROM db.t",
    "alternatives": lambda n: "SELECT id FROM db.t WHERE " + " OR ".join(f"id % {k + 2} = 1" for k in range(n)),
    "unions": lambda n: f"SELECT max(id) FROM ({' UNION ALL '.join(['SELECT 1 id'] * n)})",
    "joins": lambda n: "SELECT id FROM db.t" + "".join(f" JOIN db.t t{k} USING (id)" for k in range(n)),
    "chained WITH": chained_with,
    "doubling WITH": doubling_with,
}


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ("bytes", (1 << 20) + 1),
        ("words", 100_001),
        ("parentheses", 100_000),
        ("functions", 10_000),
        ("cases", 200),
        ("negations", 10_000),
        ("derived tables", 10_000),
        ("scalar subqueries", 10_000),
        ("products", 40_000),
        ("casts", 40_000),
        ("alternatives", 10_000),
        ("unions", 10_000),
        ("joins", 1001),
        ("chained WITH", 1001),
    ],
)
def test_a_statement_over_a_limit_is_refused(sluice, shape, size):
    with fails("InvalidArgument", TOO_LARGE):
        sluice.query(SHAPES[shape](size))


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ("bytes", 1 << 20),
        ("words", 10_000),
        ("parentheses", 90),
        ("functions", 90),
        ("cases", 90),
        ("negations", 90),
        ("derived tables", 45),
        ("scalar subqueries", 8),
        ("IN subqueries", 8),
        ("products", 60),
        ("alternatives", 200),
        ("unions", 200),
        ("joins", 15),
        ("chained WITH", 200),
    ],
)
def test_a_large_statement_is_answered(sluice, shape, size):
    assert sluice.rows(SHAPES[shape](size)) == [(1,)]


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ("scalar subqueries", 45),
        ("IN subqueries", 30),
        ("betweens", 18),
        ("products", 990),
        ("casts", 990),
        ("alternatives", 990),
        ("unions", 990),
        ("joins", 990),
        ("chained WITH", 990),
        ("doubling WITH", 16),
    ],
)
def test_a_statement_that_is_slow_to_plan_neither_outlasts_its_deadline_nor_takes_the_server_down(sluice, shape, size):
    with FlightSql(sluice.port, {"sluice-deadline": "500ms"}, timeout=15) as client:
        try:
            assert client.stream(SHAPES[shape](size)).read_all()[0].to_pylist() == [1]
        except pa.ArrowException as error:
            assert TOO_LARGE in str(error) or "deadline of 500ms passed" in str(error)
    assert sluice.rows("SELECT id FROM db.t") == [(1,)]


def test_a_long_list_of_values_is_answered(sluice):
    assert sluice.rows(f"SELECT id FROM db.t WHERE id IN ({', '.join(map(str, range(40_000)))})") == [(1,)]


HUNGRY = {
    "join": "SELECT count(*) FROM range(20000000) a(n) JOIN range(20000000) b(n) USING (n)",
    "aggregate": "SELECT array_agg(value) FROM generate_series(1, 20000000)",
}


@pytest.mark.parametrize("sql", HUNGRY.values(), ids=HUNGRY)
def test_a_query_over_the_memory_limit_fails_and_gives_its_memory_back(sluice, sql):
    with fails("ResourceExhausted", "memory_limit"):
        sluice.query(sql)
    assert sluice.rows("SELECT count(DISTINCT value) FROM generate_series(1, 100000)") == [(100_000,)]


def test_a_result_larger_than_the_memory_limit_streams(sluice):
    assert sluice.query("SELECT repeat('x', 100) || value FROM generate_series(1, 500000)").nbytes > 32 << 20
