"""CSV files as programs and spreadsheets save them."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

PEOPLE = [{"id": 1, "name": "Zoë"}, {"id": 2, "name": "Bob"}]

SPELLINGS = {
    "commas": "id,name\n1,Zoë\n2,Bob\n",
    "semicolons": "id;name\n1;Zoë\n2;Bob\n",
    "tabs": "id\tname\n1\tZoë\n2\tBob\n",
    "bars": "id|name\n1|Zoë\n2|Bob\n",
    "byte order mark": '\ufeff"id",name\n1,Zoë\n2,Bob\n',
    "CRLF": "id,name\r\n1,Zoë\r\n2,Bob\r\n",
    "CR": "id,name\r1,Zoë\r2,Bob\r",
    "no final line break": "id,name\n1,Zoë\n2,Bob",
    "all quoted": '"id","name"\n"1","Zoë"\n"2","Bob"\n',
    "blank lines": "\nid,name\n\n1,Zoë\n  \n2,Bob\n\n",
    "empty rows at the end": "id,name\n1,Zoë\n2,Bob\n,\n,\n",
    "empty columns at the end": "id,name,,\n1,Zoë,,\n2,Bob,,\n",
    "title": "Staff list\n\nid,name\n1,Zoë\n2,Bob\n",
    "padded title": "Staff list;\n;\nid;name\n1;Zoë\n2;Bob\n",
    "separator hint": "sep=;\nid;name\n1;Zoë\n2;Bob\n",
    "spaces around names and numbers": " id , name \n 1 ,Zoë\n2,Bob\n",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_rows(table, text):
    table.write("a.csv", text)
    assert table.rows() == PEOPLE


COLUMNS = {
    "integers": (["-9223372036854775808", "0"], [-(2**63), 0]),
    "integers past 64 bits": (["1", "123456789012345678901234567890"], [Decimal(1), Decimal("1234567890" * 3)]),
    "decimals": (["0.1", "12.25", "3"], [Decimal("0.1"), Decimal("12.25"), Decimal(3)]),
    "decimal commas": (["0,1", "-12,25"], [Decimal("0.1"), Decimal("-12.25")]),
    "commas that may mark thousands": (["1,500", "2,250"], ["1,500", "2,250"]),
    "commas beside points": (["1,5", "1.5"], ["1,5", "1.5"]),
    "exponents": (["1e3", "2.5E-1", "-inf"], [1000.0, 0.25, float("-inf")]),
    "leading zeros": (["90210", "01234"], ["90210", "01234"]),
    "telephone numbers": (["+4912345"], ["+4912345"]),
    "booleans": (["true", "FALSE"], [True, False]),
    "dates": (["2024-02-29", "9999-12-31"], [date(2024, 2, 29), date(9999, 12, 31)]),
    "impossible dates": (["2024-02-29", "2023-02-29"], ["2024-02-29", "2023-02-29"]),
    "timestamps": (
        ["2024-01-02 03:04:05.5", "2024-01-02"],
        [datetime(2024, 1, 2, 3, 4, 5, 500_000), datetime(2024, 1, 2)],
    ),
    "zoned timestamps": (["2024-01-02T03:00:00+02:00"], [datetime(2024, 1, 2, 1, tzinfo=UTC)]),
    "zoned beside local": (
        ["2024-01-02T03:00:00Z", "2024-01-02T03:00:00"],
        ["2024-01-02T03:00:00Z", "2024-01-02T03:00:00"],
    ),
    "empty cells": (["", "1"], [None, 1]),
    "only empty cells": ([""], [None]),
    "words for nothing": (["NA", "null"], ["NA", "null"]),
}


@pytest.mark.parametrize(("cells", "expected"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_is_typed_by_its_cells(table, cells, expected):
    table.write("a.csv", "k;v\n" + "".join(f"x;{cell}\n" for cell in cells))
    values = table.values("SELECT v FROM {t}")
    assert [(type(value), value) for value in values] == [(type(value), value) for value in expected]


def test_a_long_integer_is_not_rounded_by_a_float_in_its_column(table):
    table.write("a.csv", "k,v\na,9007199254740993\nb,1e3\n")
    assert Decimal(table.values("SELECT v FROM {t}")[0]) == 9007199254740993


@pytest.mark.parametrize(("last", "expected"), [("n/a", "n/a"), ("007", "007"), ("0.5", Decimal("0.5"))])
def test_the_last_row_can_change_a_columns_type(table, last, expected):
    table.write("a.csv", "id,v\n" + "".join(f"{n},{n}\n" for n in range(20_000)) + f"-1,{last}\n")
    assert table.values("SELECT v FROM {t} WHERE id = -1") == [expected]


def test_quotes_protect_separators_quotes_and_line_breaks(table):
    table.write("a.csv", 'id,v\n1,"a,b"\n2,"say ""hi"""\n3,"x\r\n\ny"\n')
    assert table.values("SELECT v FROM {t}") == ["a,b", 'say "hi"', "x\r\n\ny"]


def test_quoted_line_breaks_in_a_large_file_do_not_make_rows(table):
    note = "\n0,decoy" * 130
    table.write("a.csv", "id,note\n" + f'1,"{note}"\n' * 11_000)
    assert table.rows("SELECT id, count(*) AS n FROM {t} GROUP BY id") == [{"id": 1, "n": 11_000}]


def test_commas_in_the_values_do_not_outvote_the_separator(table):
    table.write("a.csv", "id;v\n1;a,b,c\n2;d,e,f\n")
    assert table.values("SELECT v FROM {t}") == ["a,b,c", "d,e,f"]


def test_a_comma_in_a_name_does_not_split_decimal_commas(table):
    table.write("a.csv", "name;price, net\nx;1,5\n")
    assert table.rows() == [{"name": "x", "price, net": Decimal("1.5")}]


def test_a_spreadsheets_empty_row_is_not_a_row(table):
    table.write("a.csv", "a,b\n1,x\n,\n2,y\n")
    assert table.values("SELECT a FROM {t}") == [1, 2]


def test_an_unnamed_column_is_named_for_its_position(table):
    table.write("a.csv", ",v\n0,a\n")
    assert table.rows() == [{"column_1": 0, "v": "a"}]


def test_a_header_alone_is_an_empty_table(table):
    table.write("a.csv", "a,b\n")
    assert table.query().to_pydict() == {"a": [], "b": []}


def test_one_column_needs_no_separator(table):
    table.write("a.csv", 'name\nAnn Lee\n""\n"Lee, Bob"\n')
    assert table.values("SELECT name FROM {t}") == ["Ann Lee", None, "Lee, Bob"]


def test_a_line_that_could_be_a_title_or_the_only_header_is_refused(table):
    table.write("a.csv", "tags\nred;blue\ngreen;blue\n")
    assert "line 1 could be a title or the header" in table.error()


FAULTS = {
    "short row": ("a,b\n1,2\n3\n4,5\n", "line 3"),
    "long row": ("a,b\n1,2\n3,4,5\n", "line 3"),
    "short row with CRLF": ("a,b\r\n1,2\r\n3\r\n4,5\r\n", "line 3"),
    "short row after a blank line": ("a,b\n1,2\n\n3\n4,5\n", "line 4"),
    "short row after a quoted line break": ('a,b\n1,"x\ny"\n3\n4,5\n', "line 4"),
    "unclosed quote": ('a,b\n1,"x\n2,y\n3,z\n', "line 2"),
    "Latin-1": ("a,b\n1,x\n2,Zoë\n".encode("latin-1"), "line 3 is not UTF-8"),
    "UTF-16": ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
    "no header": ("1,2\n3,4\n", "header"),
    "repeated name": ("price,price\n1,2\n", "price twice"),
    "no bytes": ("", "empty"),
}


@pytest.mark.parametrize(("content", "clue"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(table, content, clue):
    table.write("faulty.csv", content)
    error = table.error()
    assert "faulty.csv" in error
    assert clue in error
