"""Parameters as ADBC sends them, typed by Python, and as JDBC does, typed by the server."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest

from harness.expect import fails

each_store = pytest.mark.parametrize("store", ["pg", "my", "lite"])

VALUES = [
    None,
    True,
    -(2**63),
    2**63 - 1,
    0.1,
    float("inf"),
    Decimal("-12345678901234567890.123456789"),
    "",
    "it's \\ \" ? $1 \0 水",
    b"\x00\xff",
    date(1, 1, 1),
    time(23, 59, 59, 999999),
    datetime(9999, 12, 31, 23, 59, 59, 999999),
    datetime(2026, 1, 1, 12, tzinfo=UTC),
    timedelta(days=1, microseconds=1),
    [1, None, 3],
]


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_a_value_comes_back_unchanged(sluice, value):
    assert sluice.rows("SELECT ?", [value]) == [(value,)]


@each_store
@pytest.mark.parametrize(
    ("column", "value", "matches"),
    [
        ("id", 2, [2]),
        ("id", 2**40, []),
        ("id", 2.0, [2]),
        ("id", 1.5, []),
        ("id", Decimal("1.5"), []),
        ("id", None, []),
        ("name", "o'ring", [2]),
        ("name", "BOLT", []),
        ("name", "' OR ''='", []),
        ("name", None, []),
        ("price", Decimal("12.5"), [2]),
        ("price", Decimal("0.251"), []),
        ("price", 0.25, [1]),
        ("weight", 0.1, [2]),
        ("day", date(2026, 2, 1), [2]),
        ("day", "2026-02-01", [2]),
        ("day", datetime(2026, 2, 1, 9), []),
        ("seen", datetime(2026, 1, 1, 8, 0, 0, 1), [1]),
        ("photo", b"\x00\xff", [1]),
    ],
    ids=str,
)
def test_a_parameter_filters_a_column(sluice, store, column, value, matches):
    assert sluice.query(f"SELECT id FROM {store}.items WHERE {column} = ?", [value])["id"].to_pylist() == matches


def test_a_zoned_parameter_is_an_instant(sluice):
    moment = datetime(2026, 1, 1, 5, tzinfo=timezone(timedelta(hours=-5)))
    assert sluice.rows("SELECT sale FROM lines WHERE at = ?", [moment]) == [(7,)]


POSITIONS = {
    "numbered": ("SELECT $2 AS b, $1 AS a, $2 AS again", ["a", "b"], [("b", "a", "b")]),
    "beside a quoted question mark": ("SELECT '?' AS mark, ? AS v -- ?", ["a"], [("?", "a")]),
    "boolean": ("SELECT id FROM goods WHERE sold = ?", [False], [(2,)]),
    "whole condition": ("SELECT count(*) FROM goods WHERE ?", [True], [(3,)]),
    "limit": ("SELECT id FROM goods ORDER BY id LIMIT ? OFFSET ?", [1, 1], [(2,)]),
    "list": ("SELECT id FROM goods WHERE id IN (?, ?, ?) ORDER BY id", [3, None, 1], [(1,), (3,)]),
    "negated list with null": ("SELECT id FROM goods WHERE id NOT IN (?, ?)", [3, None], []),
    "range": ("SELECT id FROM goods WHERE id BETWEEN ? AND ?", [2, 2], [(2,)]),
    "pattern": ("SELECT id FROM goods WHERE name LIKE ?", ["b%"], [(1,)]),
    "arithmetic": ("SELECT id + ? FROM goods WHERE id = 1", [41], [(42,)]),
    "text function": ("SELECT upper(?)", ["a"], [("A",)]),
    "number function": ("SELECT abs(?)", [-4], [(4,)]),
    "mixed function": ("SELECT substr(?, ?)", ["sluice", 3], [("uice",)]),
    "coalesce": ("SELECT coalesce(name, ?) FROM goods WHERE id = 3", ["none"], [("none",)]),
    "cast": ("SELECT CAST(? AS INTEGER) + 1", [41], [(42,)]),
    "case": ("SELECT CASE WHEN id = ? THEN ? ELSE ? END FROM goods WHERE id = 1", [1, "y", "n"], [("y",)]),
    "optional filter": ("SELECT count(*) FROM goods WHERE $1 IS NULL OR id = $1", [None], [(3,)]),
    "having": ("SELECT count(*) FROM goods HAVING count(*) > ?", [2], [(3,)]),
    "subquery": ("SELECT id FROM goods WHERE id IN (SELECT id FROM my.items WHERE name = ?)", ["bolt"], [(1,)]),
    "with query": ("WITH g AS (SELECT id FROM goods WHERE id > ?) SELECT id + ? FROM g", [2, 1], [(4,)]),
    "beside a limit": ("SELECT id FROM goods WHERE name = ? AND id < ? LIMIT ?", ["bolt", 9, 5], [(1,)]),
}
each_position = pytest.mark.parametrize(("sql", "values", "rows"), POSITIONS.values(), ids=POSITIONS)


@each_position
def test_a_parameter_typed_by_the_client_can_stand_anywhere(sluice, sql, values, rows):
    assert sluice.rows(sql, values) == rows


@each_position
def test_a_parameter_typed_by_the_server_can_stand_anywhere(client, sql, values, rows):
    prepared = client.prepare(sql)
    answer = client.read(client.bind(prepared, values).descriptor)
    assert [tuple(row.values()) for row in answer.to_pylist()] == rows
    assert answer.schema == prepared.result


def test_a_cursor_runs_one_statement_with_new_values(connection):
    with connection.cursor() as cursor:
        names = [cursor.execute("SELECT name FROM goods WHERE id = ?", [n]).fetchall() for n in (1, 2, None, 1)]
    assert names == [[("bolt",)], [("o'ring",)], [], [("bolt",)]]


@pytest.mark.parametrize("values", [None, [1], [1, 2, 3]], ids=str)
def test_the_wrong_number_of_values_is_refused(sluice, values):
    with fails("InvalidArgument", "2 parameters"):
        sluice.query("SELECT ? AS a, ? AS b", values)


@pytest.mark.parametrize("sql", ["SELECT ?, $1", "SELECT $0", "SELECT $name"])
def test_other_spellings_are_refused(sluice, sql):
    with fails("InvalidArgument", "$1"):
        sluice.query(sql, [1])


def test_a_value_that_does_not_fit_its_place_is_refused(sluice):
    with fails("InvalidArgument", "soon"):
        sluice.query("SELECT id FROM goods WHERE day = ?", ["soon"])


def test_several_rows_of_values_are_refused(connection):
    with connection.cursor() as cursor, fails("InvalidArgument", "one row"):
        cursor.execute("SELECT ?", pa.record_batch({"0": [1, 2]}))
