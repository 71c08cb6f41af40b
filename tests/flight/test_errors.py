"""A failure has the right code, and says what to look at."""

import pyarrow as pa
import pytest

from harness.expect import fails


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("-- nothing", "one statement"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT 1,\n2 +* FROM goods", "Line: 2"),
        ("SELECT 'open", "syntax error"),
        ("SELECT * FROM nowhere.items", "nowhere.items"),
        ("SELECT * FROM pg.nothing", "pg.nothing"),
        ("SELECT colour FROM goods", "colour"),
        ("SELECT no_such_function(1)", "no_such_function"),
        ("SELECT name, count(*) FROM goods", "GROUP BY"),
        ("SELECT day + sold FROM goods", "Boolean"),
        ("SELECT CAST(name AS INTEGER) FROM goods", "bolt"),
        ("SELECT 1 / 0", "zero"),
        ("SELECT 1 / (id - 1) FROM pg.items", "zero"),
        ("SELECT 1 / (id - 1) FROM my.items", "zero"),
        ("SELECT 1 / (id - 1) FROM lite.items", "zero"),
        ("SELECT 9223372036854775807 + id FROM goods", "verflow"),
        ("DELETE FROM goods", "read-only"),
    ],
)
def test_a_fault_in_the_statement_is_an_invalid_argument(sluice, sql, words):
    with fails("InvalidArgument", words):
        sluice.query(sql)


def test_a_store_that_is_down_is_unavailable(sluice):
    with fails("Unavailable", "store down"):
        sluice.query("SELECT * FROM goods JOIN down.items USING (id)")


def test_an_error_after_the_first_rows_ends_the_stream_with_it(client):
    stream = client.stream("SELECT 1 / (100000 - value) FROM generate_series(1, 100000)")
    with pytest.raises(pa.ArrowInvalid, match="zero"):
        stream.read_all()


def test_an_error_that_quotes_a_huge_value_keeps_its_code(sluice):
    with fails("InvalidArgument", "水水水"):
        sluice.query("SELECT CAST(repeat('水', 100000) AS INTEGER)")


def test_a_cursor_works_after_an_error(connection):
    with connection.cursor() as cursor:
        with fails("InvalidArgument"):
            cursor.execute("SELECT 1 / (id - 1) FROM goods").fetchall()
        assert cursor.execute("SELECT count(*) FROM goods").fetchall() == [(3,)]
