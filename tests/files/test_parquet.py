"""Parquet files as pyarrow writes them."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MOMENT = datetime(2024, 3, 31, 1, 30, 15)

SCALARS = [
    (pa.bool_(), [False, True]),
    *((pa.type_for_alias(f"int{bits}"), [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1]) for bits in (8, 16, 32, 64)),
    *((pa.type_for_alias(f"uint{bits}"), [1, 2**bits - 1]) for bits in (8, 16, 32, 64)),
    (pa.float16(), [-0.5, 2.0]),
    (pa.float32(), [-0.5, math.inf]),
    (pa.float64(), [5e-324, 1.7976931348623157e308]),
    (pa.decimal32(5, 2), [Decimal("-999.99"), Decimal("0.01")]),
    (pa.decimal64(15, 2), [Decimal("-0.01"), Decimal("9999999999999.99")]),
    (pa.decimal128(38, 10), [Decimal("-1E-10"), Decimal("9" * 28 + "." + "9" * 10)]),
    (pa.decimal256(50, 2), [Decimal("-0.01"), Decimal("9" * 48 + ".99")]),
    *((kind, ["", "Zoë 😀 and more than twelve bytes"]) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *((kind, [b"", b"\xff\x00"]) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
    (pa.binary(2), [b"\x00\x01", b"\xff\x00"]),
    *((kind, [date(1, 1, 1), date(9999, 12, 31)]) for kind in (pa.date32(), pa.date64())),
    *((kind, [time(0), time(23, 59, 59)]) for kind in (pa.time32("s"), pa.time32("ms"))),
    *((kind, [time(0), time(23, 59, 59, 999_999)]) for kind in (pa.time64("us"), pa.time64("ns"))),
    *((pa.timestamp(unit), [datetime(1, 1, 1), datetime(9999, 12, 31)]) for unit in ("s", "ms", "us")),
    (pa.timestamp("ns"), [datetime(1700, 1, 1), MOMENT]),
    (pa.duration("us"), [timedelta(microseconds=-1), timedelta(days=400)]),
]
SCALAR_NAMES = [str(kind) for kind, _ in SCALARS]

POINT = pa.struct({"x": pa.int32(), "label": pa.string()})
NESTED = {
    "list": (pa.list_(pa.int64()), [[1, None], []]),
    "large list": (pa.large_list(pa.string()), [["a", None], []]),
    "fixed list": (pa.list_(pa.float32(), 2), [[1.0, 2.0], [3.0, None]]),
    "list of lists": (pa.list_(pa.list_(pa.int8())), [[[1], [], None]]),
    "struct": (POINT, [{"x": 1, "label": "a"}, {"x": None, "label": None}]),
    "list of structs": (pa.list_(POINT), [[{"x": 1, "label": "a"}, None]]),
    "map": (pa.map_(pa.string(), pa.int64()), [[("a", 1), ("b", None)], []]),
}


@pytest.mark.parametrize(("kind", "values"), [*SCALARS, *NESTED.values()], ids=[*SCALAR_NAMES, *NESTED])
def test_values_arrive_as_written(table, kind, values):
    table.write_parquet("a.parquet", {"v": pa.array([*values, None], kind)})
    assert table.values() == [*values, None]


@pytest.mark.parametrize(("kind", "values"), SCALARS, ids=SCALAR_NAMES)
def test_values_sort_in_their_own_order(table, kind, values):
    table.write_parquet("a.parquet", {"v": pa.array([None, *reversed(values)], kind)})
    assert table.values("SELECT v FROM {t} ORDER BY v") == [*values, None]


@pytest.mark.parametrize(
    ("kind", "values", "condition"),
    [
        (pa.uint32(), [1, 2**32 - 1], "v > 5"),
        (pa.uint64(), [1, 2**64 - 1], "v = 18446744073709551615"),
        (pa.int8(), [None, 127], "v < 1000"),
        (pa.decimal128(20, 2), [Decimal("1.00"), Decimal("-1.01")], "v < -1.005"),
        (pa.string(), ["z", "é"], "v > 'z'"),
        (pa.string(), ["x" * 5000, "x" * 5000 + "y"], "v LIKE 'x%y'"),
        (pa.date64(), [date(2024, 1, 1), date(2024, 1, 2)], "v = DATE '2024-01-02'"),
        (pa.timestamp("ms"), [datetime(1970, 1, 1), MOMENT], "v > TIMESTAMP '2024-03-31 01:30:14.9995'"),
        (pa.timestamp("ns"), [None, MOMENT], "v < TIMESTAMP '9999-12-31 00:00:00'"),
        (pa.bool_(), [True, None], "v IS NOT TRUE"),
        (pa.int64(), [1, None], "v IS DISTINCT FROM 1"),
    ],
    ids=lambda part: "" if isinstance(part, list) else str(part),
)
@pytest.mark.parametrize("group_rows", [1, 2])
def test_statistics_do_not_hide_a_matching_row(table, kind, values, condition, group_rows):
    table.write_parquet("a.parquet", {"v": pa.array(values, kind)}, row_group_size=group_rows, write_page_index=True)
    assert table.values("SELECT v FROM {t} WHERE " + condition) == values[1:]


def test_a_column_of_the_null_type_is_null(table):
    table.write_parquet("a.parquet", {"v": pa.nulls(2)})
    assert table.values() == [None, None]


def test_a_uuid_is_text(table):
    value = UUID("12345678-9abc-def0-1234-56789abcdef0")
    table.write_parquet("a.parquet", {"v": pa.array([value.bytes], pa.uuid())})
    assert table.values() == [str(value)]


def test_json_is_text(table):
    table.write_parquet("a.parquet", {"v": pa.array(['{"a": 1}'], pa.json_())})
    assert table.values() == ['{"a": 1}']


def test_a_struct_field_can_be_filtered(table):
    table.write_parquet("a.parquet", {"p": pa.array([{"x": 1, "label": "a"}, {"x": 2, "label": "b"}, None], POINT)})
    assert table.values("SELECT p['label'] FROM {t} WHERE p['x'] = 2") == ["b"]


def test_a_struct_field_does_not_lend_its_statistics_to_a_column_of_the_same_name(table):
    table.write_parquet("a.parquet", {"p": [{"x": 1}], "x": [100]})
    assert table.values("SELECT x FROM {t} WHERE x = 100") == [100]


def test_a_column_name_may_hold_dots_spaces_and_capitals(table):
    table.write_parquet("a.parquet", {"Net Price.EUR": [1, 2]})
    assert table.values('SELECT "Net Price.EUR" FROM {t} WHERE "Net Price.EUR" > 1') == [2]


def test_a_file_name_may_hold_any_character(table):
    table.write_parquet("Zoë 100% #1 [a]?.parquet", {"v": [1]})
    assert table.values() == [1]


def test_a_dictionary_column_is_plain_text(table):
    table.write_parquet("a.parquet", {"v": pa.array(["b", None, "a", "b"]).dictionary_encode()})
    assert table.query("SELECT v FROM {t} WHERE v > 'a'").column(0) == pa.chunked_array([["b", "b"]])


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_every_page_codec_is_read(table, codec):
    table.write_parquet("a.parquet", {"v": [1, 2]}, compression=codec)
    assert table.values() == [1, 2]


@pytest.mark.parametrize("store_schema", [True, False])
def test_int96_timestamps_reach_past_the_range_of_nanoseconds(table, store_schema):
    values = [datetime(1000, 1, 1), MOMENT, datetime(9999, 12, 31)]
    table.write_parquet("a.parquet", {"v": values}, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert table.values("SELECT v FROM {t} WHERE v > TIMESTAMP '0900-01-01 00:00:00'") == values


def test_int96_timestamps_inside_a_struct_fail_there_rather_than_wrap(table):
    values = [{"at": datetime(9999, 12, 31)}]
    table.write_parquet("a.parquet", {"v": values}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert "overflow" in table.error().lower()


def test_nanoseconds_are_kept(table):
    table.write_parquet("a.parquet", {"v": pa.array([1_000_000_001], pa.timestamp("ns"))})
    assert table.query().column(0).cast(pa.int64()).to_pylist() == [1_000_000_001]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "-03:30"])
def test_a_zoned_timestamp_is_in_utc(table, zone):
    table.write_parquet("a.parquet", {"v": pa.array([MOMENT.replace(tzinfo=UTC)], pa.timestamp("ms", zone))})
    assert table.values("SELECT extract(hour FROM v) FROM {t} WHERE v = TIMESTAMPTZ '2024-03-31 03:30:15+02'") == [1]


def test_nan_beside_a_constant_is_not_replaced_by_it(table):
    table.write_parquet("a.parquet", {"v": [1.0, math.nan]})
    assert repr(table.values()) == "[1.0, nan]"


@pytest.mark.parametrize("condition", ["v > 2", "v <> 1", "v NOT IN (1, 2)", "isnan(v)"])
def test_nan_is_found_outside_the_bounds_in_the_statistics(table, condition):
    table.write_parquet("a.parquet", {"id": [1, 2], "v": [1.0, math.nan]})
    assert table.values("SELECT id FROM {t} WHERE " + condition) == [2]


def test_nan_is_the_maximum(table):
    table.write_parquet("a.parquet", {"v": [1.0, math.nan]})
    assert repr(table.values("SELECT max(v) FROM {t}")) == "[nan]"


def test_negative_zero_keeps_its_sign(table):
    table.write_parquet("a.parquet", {"v": [-0.0, 0.0]})
    assert repr(table.values()) == "[-0.0, 0.0]"


def test_a_file_without_statistics_is_still_filtered(table):
    table.write_parquet("a.parquet", {"v": [1, 2, None]}, write_statistics=False)
    assert table.values("SELECT count(*) FROM {t} WHERE v = 2 OR v IS NULL") == [2]


@pytest.fixture
def groups(table):
    ids = range(20_000)
    columns = {"id": ids, "sparse": [None if n % 7000 else n for n in ids]}
    table.write_parquet("a.parquet", columns, row_group_size=500, write_page_index=True)
    return table


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("WHERE id BETWEEN 499 AND 501 ORDER BY id", [499, 500, 501]),
        ("WHERE id IN (0, 19999, 20000) ORDER BY id", [0, 19_999]),
        ("WHERE sparse IS NOT NULL ORDER BY id", [0, 7000, 14_000]),
        ("WHERE id % 10000 = 9999 AND id > 10000 LIMIT 1", [19_999]),
        ("WHERE id < 0", []),
        ("ORDER BY id DESC LIMIT 2 OFFSET 499", [19_500, 19_499]),
        ("LIMIT 0", []),
    ],
)
def test_filters_and_limits_span_row_groups(groups, clauses, expected):
    assert groups.values("SELECT id FROM {t} " + clauses) == expected


def test_a_limit_counts_rows_after_the_filter(groups):
    ids = groups.values("SELECT id FROM {t} WHERE id % 10 = 3 LIMIT 777")
    assert (len(ids), len(set(ids)), {n % 10 for n in ids}) == (777, 777, {3})


def test_every_row_group_is_counted_once(groups):
    assert groups.values("SELECT count(*) FROM {t}") == [20_000]


def test_a_file_without_rows_keeps_its_columns(table):
    table.write_parquet("a.parquet", {"v": pa.array([], pa.int32())})
    assert table.query().to_pydict() == {"v": []}


def test_a_file_without_row_groups_adds_nothing(table):
    full = table.write_parquet("b.parquet", {"v": [1]})
    pq.ParquetWriter(full.with_name("a.parquet"), pq.read_schema(full)).close()
    assert table.values() == [1]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda _: b"", id="no bytes"),
        pytest.param(lambda _: b"a,b\n1,2\n3,4\n", id="another format"),
        pytest.param(lambda whole: whole[:-20], id="cut short"),
        pytest.param(lambda whole: whole[:-8] + b"\xff\xff\xff\x7fPAR1", id="footer length"),
        pytest.param(lambda whole: whole[:4] + whole[3000:], id="pages missing"),
        pytest.param(lambda whole: whole[:4] + b"\xff" * 60 + whole[64:], id="page header"),
    ],
)
def test_a_corrupt_file_is_named(table, damage):
    good = table.write_parquet("good.parquet", {"v": range(1000)})
    table.write("broken.parquet", damage(good.read_bytes()))
    assert "broken.parquet" in table.error()


def test_a_page_that_fails_its_checksum_is_not_read(table):
    path = table.write_parquet(
        "broken.parquet", {"v": ["a", "m-m-m", "z"]}, compression="none", write_page_checksum=True
    )
    path.write_bytes(path.read_bytes().replace(b"m-m-m", b"m-n-m"))
    assert "broken.parquet" in table.error()
