"""Columns that are written in folder names."""

from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

NULL = "__HIVE_DEFAULT_PARTITION__"


@pytest.fixture(params=["parquet", "csv", "jsonl"])
def partition(request, table):
    """Writes one row into each folder, with ids from 0."""

    def write(*folders):
        for number, folder in enumerate(folders):
            name = f"{folder}/part.{request.param}"
            if request.param == "parquet":
                table.write_parquet(name, {"id": [number]})
            else:
                table.write(name, f"id\n{number}\n" if request.param == "csv" else f'{{"id":{number}}}\n')

    return write


VALUES = {
    "integers": (["01", "10", "-2"], [1, 10, -2]),
    "dates": (["2024-02-29"], [date(2024, 2, 29)]),
    "mixed": (["01", "x"], ["01", "x"]),
    "escapes": (["a%2Fb", "Zo%C3%AB", "a+b c", "%2520", "x=y"], ["a/b", "Zoë", "a+b c", "%20", "x=y"]),
    "null marker": (["1", NULL], [1, None]),
    "empty and null": (["", NULL], ["", None]),
}


@pytest.mark.parametrize(("written", "expected"), VALUES.values(), ids=VALUES)
def test_folder_names_become_typed_values(table, partition, written, expected):
    partition(*(f"k={value}" for value in written))
    assert table.values("SELECT k FROM {t} ORDER BY id") == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("m = 1", [0, 2]),
        ("m > 9", [1]),
        ("m IS NULL", [3]),
        ("m <> 1", [1]),
        ("y = 2024 AND m = 1", [2]),
        ("m = 10 OR id = 0", [0, 1]),
        ("y = 1999", []),
    ],
)
def test_filters_use_the_typed_values(table, partition, condition, expected):
    partition("y=2023/m=01", "y=2023/m=10", "y=2024/m=1", f"y=2024/m={NULL}")
    assert table.values("SELECT id FROM {t} WHERE " + condition + " ORDER BY id") == expected


def test_a_partition_column_can_be_read_alone(table, partition):
    partition("k=a/1", "k=a/2", "k=b")
    assert table.values("SELECT count(*) FROM {t} GROUP BY k ORDER BY k") == [2, 1]


def test_a_file_outside_the_partitions_has_null(table, partition):
    partition("k=1", ".")
    assert table.values("SELECT k FROM {t} ORDER BY id") == [1, None]


def test_a_partition_that_is_ruled_out_is_not_read(table):
    table.write_parquet("k=1/part.parquet", {"id": [1]})
    damaged = table.write_parquet("k=2/part.parquet", {"id": [2]})
    damaged.write_bytes(b"PAR1" + b"\xff" * 20 + damaged.read_bytes()[24:])
    assert table.error("SELECT id FROM {t}")
    assert table.values("SELECT id FROM {t} WHERE k = 1") == [1]


def test_a_column_in_both_the_folder_and_the_file_appears_once(table):
    table.write_parquet("k=1/part.parquet", {"k": [1], "id": [0]})
    assert table.query().column_names == ["k", "id"]


def test_a_column_that_only_some_files_repeat_is_refused_by_name(table):
    table.write_parquet("k=1/part.parquet", {"k": [1], "id": [0]})
    table.write_parquet("k=2/part.parquet", {"id": [1]})
    assert "partition column k" in table.error()


def test_a_dataset_that_pyarrow_partitions_reads_back(table):
    rows = [{"id": 0, "city": "São Paulo/SP", "day": date(2024, 1, 2)}, {"id": 1, "city": None, "day": None}]
    pq.write_to_dataset(pa.Table.from_pylist(rows), table.folder, partition_cols=["city", "day"])
    assert table.rows("SELECT * FROM {t} ORDER BY id") == rows
