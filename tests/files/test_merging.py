"""A table made of several files."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest


def test_parquet_columns_are_matched_by_name(table):
    table.write_parquet("1.parquet", {"a": [1], "b": [2]})
    table.write_parquet("2.parquet", {"b": [4], "a": [3]})
    assert table.rows("SELECT * FROM {t} ORDER BY a") == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]


@pytest.mark.parametrize("second", ["b,a\n4,3\n", "B,A\n4,3\n", "Title\n\nb;a\n4;3\n"])
def test_csv_columns_are_matched_by_name(table, second):
    table.write("1.csv", "a,b\n1,2\n")
    table.write("2.csv", second)
    assert table.rows("SELECT * FROM {t} ORDER BY a") == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]


@pytest.fixture(params=["parquet", "csv", "jsonl"])
def grown(request, table):
    """A table whose second file has a column more."""
    match request.param:
        case "parquet":
            table.write_parquet("1.parquet", {"id": [1]})
            table.write_parquet("2.parquet", {"id": [2], "added": ["x"]})
        case "csv":
            table.write("1.csv", "id\n1\n")
            table.write("2.csv", "id,added\n2,x\n")
        case "jsonl":
            table.write("1.jsonl", '{"id":1}\n')
            table.write("2.jsonl", '{"id":2,"added":"x"}\n')
    return table


def test_a_column_that_a_file_lacks_is_null_there(grown):
    assert grown.values("SELECT added FROM {t} ORDER BY added") == ["x", None]


def test_a_filter_finds_the_nulls_of_a_file_that_lacks_the_column(grown):
    assert grown.values("SELECT id FROM {t} WHERE added IS NULL") == [1]


def write_pair(table, first, second):
    table.write_parquet("first.parquet", {"id": [1], "amount": first})
    table.write_parquet("second.parquet", {"id": [2], "amount": second})


MOMENT = datetime(2024, 1, 2, 3, 4, 5)
INSTANT = MOMENT.replace(tzinfo=UTC)

WIDENINGS = [
    (pa.int8(), -128, pa.int64(), 2**63 - 1),
    (pa.uint32(), 2**32 - 1, pa.int32(), -1),
    (pa.uint64(), 2**64 - 1, pa.int64(), -1),
    (pa.int32(), 2**31 - 1, pa.float32(), 0.5),
    (pa.float32(), 0.5, pa.float64(), 0.1),
    (pa.int64(), 2**63 - 1, pa.decimal128(3, 2), Decimal("1.25")),
    (pa.decimal128(38, 0), Decimal("9" * 38), pa.decimal128(5, 5), Decimal("0.00001")),
    (pa.null(), None, pa.string(), "x"),
    (pa.dictionary(pa.int8(), pa.string()), "x", pa.large_string(), "y"),
    (pa.timestamp("ms"), MOMENT, pa.timestamp("ns"), MOMENT),
    (pa.timestamp("us", "Asia/Tokyo"), INSTANT, pa.timestamp("ms", "UTC"), INSTANT),
    (pa.list_(pa.int32()), [1], pa.list_(pa.int64()), [2**40]),
    (pa.list_(pa.null()), [], pa.list_(pa.string()), ["x"]),
    (pa.list_(pa.string()), ["x"], pa.large_list(pa.large_string()), ["y"]),
]


@pytest.mark.parametrize(
    ("first_type", "first", "second_type", "second"), WIDENINGS, ids=[f"{case[0]}+{case[2]}" for case in WIDENINGS]
)
def test_types_widen_without_loss(table, first_type, first, second_type, second):
    write_pair(table, pa.array([first], first_type), pa.array([second], second_type))
    assert table.values("SELECT amount FROM {t} ORDER BY id") == [first, second]


def test_a_date_widens_to_its_midnight(table):
    write_pair(table, [date(2024, 1, 1)], [MOMENT])
    assert table.values("SELECT amount FROM {t} ORDER BY id") == [datetime(2024, 1, 1), MOMENT]


def test_a_filter_on_a_widened_column_may_exceed_the_narrow_type(table):
    write_pair(table, pa.array([1], pa.int8()), [1000])
    assert table.values("SELECT id FROM {t} WHERE amount < 257") == [1]


def test_struct_fields_are_matched_by_name(table):
    write_pair(table, [{"a": 1, "b": 2}], [{"c": 5, "b": 4}])
    expected = [{"a": 1, "b": 2, "c": None}, {"a": None, "b": 4, "c": 5}]
    assert table.values("SELECT amount FROM {t} ORDER BY id") == expected


CONFLICTS = {
    "integer and text": ([1], ["x"]),
    "long integer and double": ([2**53 + 1], [0.5]),
    "decimal and double": ([Decimal("0.1")], [0.1]),
    "zoned and local": ([INSTANT], [MOMENT]),
    "scalar and list": ([1], [[1]]),
}


@pytest.mark.parametrize(("first", "second"), CONFLICTS.values(), ids=CONFLICTS)
def test_a_conflict_names_the_file_and_the_column(table, first, second):
    write_pair(table, first, second)
    error = table.error()
    assert "second.parquet" in error
    assert "amount" in error


def test_a_timestamp_that_the_wider_type_cannot_hold_names_its_file(table):
    write_pair(table, [datetime(9999, 12, 31)], pa.array([1], pa.timestamp("ns")))
    assert "first.parquet" in table.error()


def test_a_parquet_column_in_another_letter_case_is_not_read_as_null(table):
    table.write_parquet("first.parquet", {"amount": [1]})
    table.write_parquet("second.parquet", {"Amount": [2]})
    assert "second.parquet" in table.error()


def test_numbers_beside_text_in_another_csv_file_stay_as_written(table):
    table.write("1.csv", "v\n1.50\n")
    table.write("2.csv", "v\n007\n")
    assert table.values("SELECT v FROM {t} ORDER BY v") == ["007", "1.50"]


def test_json_objects_gain_the_keys_of_other_files(table):
    table.write("1.jsonl", '{"id":1,"v":{"a":1}}\n')
    table.write("2.jsonl", '{"id":2,"v":{"b":2}}\n')
    assert table.values("SELECT v FROM {t} ORDER BY id") == [{"a": 1, "b": None}, {"a": None, "b": 2}]


def test_a_limit_holds_across_files(table):
    for number in range(8):
        table.write(f"{number}.csv", "v\n1\n2\n")
    assert table.query("SELECT v FROM {t} LIMIT 5").num_rows == 5


def test_mixed_formats_are_refused(table):
    table.write("first.csv", "v\n1\n")
    table.write_parquet("second.parquet", {"v": [2]})
    assert "second.parquet" in table.error()
