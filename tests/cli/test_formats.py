"""`sluice sql --format`."""

import csv
import io
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EMPTY = "SELECT 1 AS a, 'x' AS b WHERE false"
TWINS = "SELECT * FROM (SELECT 1 AS id) l, (SELECT 2 AS id) r"
NOT_FINITE = "SELECT CAST(column1 AS DOUBLE) AS v FROM (VALUES ('NaN'), ('inf'), ('-inf'), (NULL))"
NESTED = "SELECT [1, NULL] AS items, named_struct('city', 'Oslo') AS home"
TYPED = "SELECT 9007199254740993 AS i, 12345678901234567890.12 AS d, DATE '2024-02-29' AS day, 'Zoë' AS t, NULL AS n"
FAILS_MIDWAY = "SELECT 1 / (20000 - value) AS v FROM generate_series(1, 20000)"

TYPED_ROW = {"i": 2**53 + 1, "d": Decimal("12345678901234567890.12"), "day": date(2024, 2, 29), "t": "Zoë", "n": None}


def cells(table):
    lines = (line.strip("│") for line in table.splitlines() if line.startswith("│"))
    return [[cell.strip() for cell in line.split("┆")] for line in lines]


@pytest.fixture
def as_table(sluice):
    return lambda statement: cells(sluice.output("sql", statement))


@pytest.fixture
def as_csv(sluice):
    return lambda statement: list(csv.reader(io.StringIO(sluice.output("sql", "--format=csv", statement))))


@pytest.fixture
def as_json(sluice):
    return lambda statement: json.loads(sluice.output("sql", "--format=json", statement), parse_float=Decimal)


@pytest.fixture
def as_parquet(sluice):
    return lambda statement: read_parquet(sluice.output("sql", "--format=parquet", statement, encoding=None))


def read_parquet(content):
    return pq.ParquetFile(pa.BufferReader(content)).read()


def test_a_table_shows_every_digit_and_spells_out_null(as_table):
    assert as_table(TYPED)[1] == ["9007199254740993", "12345678901234567890.12", "2024-02-29", "Zoë", "NULL"]


def test_a_table_ends_with_its_count_and_status(sluice, sql):
    assert sluice.output(*sql, "VALUES (1), (2)").splitlines()[-1].startswith("2 rows, complete")


def test_an_empty_table_has_its_header(as_table):
    assert as_table(EMPTY) == [["a", "b"]]


def test_a_table_keeps_columns_of_the_same_name(as_table):
    assert as_table(TWINS) == [["id", "id"], ["1", "2"]]


def test_a_table_tells_nan_from_null(as_table):
    assert as_table(NOT_FINITE)[1:] == [["NaN"], ["inf"], ["-inf"], ["NULL"]]


def test_a_table_shows_nested_values(as_table):
    assert as_table(NESTED)[1] == ["[1, NULL]", "{city: Oslo}"]


def test_a_long_table_loses_no_rows(as_table):
    rows = as_table("SELECT value FROM generate_series(1, 2001)")
    assert [int(cell) for [cell] in rows if cell != "value"] == list(range(1, 2002))


def test_a_table_spells_out_control_characters(as_table):
    assert as_table("SELECT 'a\x1b[2J\r\x9b' AS \"b\x07\"") == [[r"b\u{7}"], [r"a\u{1b}[2J\r\u{9b}"]]


def test_an_error_spells_out_control_characters(sluice):
    assert r"\u{1b}[2J" in sluice.failure(1, "sql", "SELECT CAST('\x1b[2J' AS INTEGER)")


def test_csv_keeps_every_digit(as_csv):
    assert as_csv(TYPED)[1] == ["9007199254740993", "12345678901234567890.12", "2024-02-29", "Zoë", ""]


def test_csv_keeps_awkward_text_as_it_is(as_csv):
    text = 'a,"b"\n\x1b'
    assert as_csv(f"SELECT '{text}' AS \"x,y\"") == [["x,y"], [text]]


def test_empty_csv_has_its_header(sluice, sql):
    assert sluice.output(*sql, "--format=csv", EMPTY) == "a,b\n"


def test_long_csv_has_one_header(as_csv):
    assert len(as_csv("SELECT value FROM generate_series(1, 20000)")) == 20_001


def test_csv_keeps_columns_of_the_same_name(as_csv):
    assert as_csv(TWINS) == [["id", "id"], ["1", "2"]]


def test_csv_tells_nan_from_null(as_csv):
    assert as_csv(NOT_FINITE)[1:] == [["NaN"], ["inf"], ["-inf"], [""]]


def test_csv_has_nested_values_as_text(as_csv):
    assert as_csv(NESTED)[1] == ["[1, NULL]", "{city: Oslo}"]


def test_json_keeps_every_digit(as_json):
    assert as_json(TYPED) == [{**TYPED_ROW, "day": "2024-02-29"}]


def test_empty_json_is_an_empty_array(as_json):
    assert as_json(EMPTY) == []


def test_long_json_is_one_array(as_json):
    assert len(as_json("SELECT value FROM generate_series(1, 20000)")) == 20_000


def test_json_renames_a_repeated_column(sluice, sql):
    assert json.loads(sluice.output(*sql, "--format=json", TWINS)) == [{"id": 1, "id:1": 2}]


def test_json_tells_nan_from_null(as_json):
    assert [row["v"] for row in as_json(NOT_FINITE)] == ["NaN", "Infinity", "-Infinity", None]


def test_json_keeps_nan_inside_a_list(as_json):
    assert as_json("SELECT [CAST('NaN' AS DOUBLE)] AS v") == [{"v": ["NaN"]}]


def test_json_nests_values(as_json):
    assert as_json(NESTED) == [{"items": [1, None], "home": {"city": "Oslo"}}]


def test_parquet_keeps_types(sluice, sql):
    assert read_parquet(sluice.output(*sql, "--format=parquet", TYPED, encoding=None)).to_pylist() == [TYPED_ROW]


def test_empty_parquet_has_its_columns(as_parquet):
    assert as_parquet(EMPTY).to_pydict() == {"a": [], "b": []}


def test_parquet_renames_a_repeated_column(as_parquet):
    assert as_parquet(TWINS).to_pylist() == [{"id": 1, "id:1": 2}]


def test_parquet_tells_nan_from_null(as_parquet):
    assert repr(as_parquet(NOT_FINITE)["v"].to_pylist()) == "[nan, inf, -inf, None]"


def test_parquet_nests_values(as_parquet):
    assert as_parquet(NESTED).to_pylist() == [{"items": [1, None], "home": {"city": "Oslo"}}]


def test_parquet_takes_only_one_statement(sluice):
    assert "one statement" in sluice.failure(2, "sql", "--format=parquet", "SELECT 1; SELECT 2")


def test_parquet_is_not_written_to_a_terminal(sluice):
    terminal = sluice.on_terminal("sql", "--format=parquet", "SELECT 1")
    terminal.expect("redirect")
    assert terminal.status() == 2


@pytest.mark.parametrize("form", ["table", "csv", "json", "parquet"])
def test_every_format_takes_the_rarer_types(sluice, form):
    statement = "SELECT TIME '01:02:03' AS a, now() AS b, X'00ff' AS c, MAP {'a': 1} AS d"
    assert sluice.output("sql", "--format", form, statement, encoding=None)


@pytest.mark.parametrize(("form", "value"), [("parquet", "INTERVAL '1 month 2 days'"), ("json", "MAP {1: 'a'}")])
def test_a_value_that_a_format_cannot_hold_names_its_column(sluice, form, value):
    assert b"awkward" in sluice.failure(1, "sql", "--format", form, f"SELECT {value} AS awkward", encoding=None)


def test_a_failure_midway_is_reported(sluice, sql):
    assert "zero" in sluice.failure(1, *sql, "--format=csv", FAILS_MIDWAY)


def test_a_table_that_fails_midway_is_not_called_complete(sluice):
    done = sluice.run("sql", FAILS_MIDWAY)
    assert done.returncode == 1
    assert "complete" not in done.stdout


@pytest.mark.parametrize(("form", "parse"), [("json", json.loads), ("parquet", read_parquet)])
def test_output_that_fails_midway_cannot_pass_for_whole(sluice, form, parse):
    done = sluice.run("sql", "--format", form, FAILS_MIDWAY, encoding=None)
    assert done.returncode == 1
    with pytest.raises(ValueError):
        parse(done.stdout)


@pytest.mark.parametrize("form", ["table", "csv", "json", "parquet"])
def test_a_full_disk_is_a_failure(sluice, form):
    with Path("/dev/full").open("w") as full:
        assert "No space" in sluice.failure(1, "sql", "--format", form, "SELECT 1", stdout=full)
