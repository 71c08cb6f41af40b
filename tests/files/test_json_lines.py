"""JSON Lines files."""

from decimal import Decimal

import pytest

SPELLINGS = {
    "plain": '{"id":1}\n{"id":2}\n',
    "no final line break": '{"id":1}\n{"id":2}',
    "CRLF": '{"id":1}\r\n{"id":2}\r\n',
    "byte order mark": '\ufeff{"id":1}\n{"id":2}\n',
    "blank lines": '\n{"id":1}\n  \n{"id":2}\n\n',
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_rows(table, text):
    table.write("a.jsonl", text)
    assert table.values() == [1, 2]


COLUMNS = {
    "integers": (["-9223372036854775808", "9223372036854775807"], [-(2**63), 2**63 - 1]),
    "integers and fractions": (["1", "0.5"], [1.0, 0.5]),
    "booleans": (["true", "null"], [True, None]),
    "escapes": (['"\\ud83d\\ude00\\n"', '""'], ["😀\n", ""]),
    "mixed scalars": (["1", '"x"', "true", "1.50"], ["1", "x", "true", "1.50"]),
    "only nulls": (["null"], [None]),
    "lists": (["[1,null]", "[]", "null"], [[1, None], [], None]),
    "lists of lists": (["[[1],[2,3]]"], [[[1], [2, 3]]]),
    "objects": (['{"a":1}', '{"b":{"c":"x"}}', "null"], [{"a": 1, "b": None}, {"a": None, "b": {"c": "x"}}, None]),
    "lists of objects": (['[{"a":1},{}]'], [[{"a": 1}, {"a": None}]]),
    "null in a list of objects": (['[{"a":1},null]'], [[{"a": 1}, None]]),
}


@pytest.mark.parametrize(("written", "expected"), COLUMNS.values(), ids=COLUMNS)
def test_values_arrive_as_written(table, written, expected):
    table.write("a.jsonl", "".join(f'{{"v":{value}}}\n' for value in written))
    assert table.values() == expected


@pytest.mark.parametrize(
    ("integer", "neighbour"), [(2**64 - 1, 1), (10**30 + 1, 1), (-(2**63) - 1, 1), (2**53 + 1, 0.5)]
)
def test_a_big_integer_keeps_its_digits(table, integer, neighbour):
    table.write("a.jsonl", f'{{"v":{integer}}}\n{{"v":{neighbour}}}\n')
    assert Decimal(table.values()[0]) == integer


def test_columns_come_in_the_order_of_the_keys(table):
    table.write("a.jsonl", '{"id":1,"city":"Oslo"}\n')
    assert table.query().column_names == ["id", "city"]


def test_a_missing_key_is_null(table):
    table.write("a.jsonl", '{"a":1}\n{"b":2}\n{}\n')
    assert table.rows() == [{"a": 1, "b": None}, {"a": None, "b": 2}, {"a": None, "b": None}]


def test_a_key_on_the_last_line_is_a_column(table):
    table.write("a.jsonl", '{"a":1}\n' * 20_000 + '{"late":2}\n')
    assert table.values("SELECT sum(late) FROM {t}") == [2]


def test_a_nested_field_can_be_filtered(table):
    table.write("a.jsonl", '{"id":1,"home":{"city":"Oslo"}}\n{"id":2,"home":{"city":"Rome"}}\n')
    assert table.values("SELECT id FROM {t} WHERE home['city'] = 'Rome'") == [2]


def test_an_empty_file_adds_no_rows(table):
    table.write("a.jsonl", "")
    table.write("b.jsonl", '{"v":1}\n')
    assert table.values() == [1]


BAD_LINES = {
    "cut short": b'{"v":',
    "prose": b"export finished",
    "an array": b'[{"v":1}]',
    "two objects": b'{"v":1}{"v":2}',
    "not UTF-8": b'{"v":"Zo\xeb"}',
}


@pytest.mark.parametrize("line", BAD_LINES.values(), ids=BAD_LINES)
def test_a_bad_line_is_refused_by_file_and_number(table, line):
    table.write("faulty.jsonl", b'{"v":1}\n\n' + line + b'\n{"v":2}\n')
    error = table.error()
    assert "faulty.jsonl" in error
    assert "line 3" in error


@pytest.mark.parametrize("value", ['{"a":1}', "[1,2]"])
def test_a_key_that_changes_shape_is_refused_by_name_and_line(table, value):
    table.write("faulty.jsonl", f'{{"price":1}}\n{{"price":{value}}}\n')
    error = table.error()
    assert "price" in error
    assert "line 2" in error
