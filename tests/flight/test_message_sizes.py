"""Messages stay under gRPC's default limit wherever the rows allow it."""

import pyarrow.compute as pc
import pytest

from harness.expect import fails
from harness.flight import FlightSql

MIB = 1 << 20


@pytest.fixture
def strict(sluice):
    with FlightSql(sluice.port, max_message_bytes=4 * MIB) as client:
        yield client


@pytest.mark.parametrize("shape", ["{}", "[{}]", "named_struct('a', {})"])
@pytest.mark.parametrize("length", ["2000", f"CASE WHEN value <= 5 THEN {2 * MIB} ELSE 1 END"], ids=["even", "skewed"])
def test_a_large_result_arrives_whole_and_in_order(strict, shape, length):
    text = shape.format(f"repeat('x', {length})")
    answer = strict.stream(f"SELECT value, {text} FROM generate_series(1, 5000) ORDER BY value").read_all()
    assert answer["value"].to_pylist() == list(range(1, 5001))
    assert answer.nbytes > 8 * MIB


def test_many_narrow_columns_are_split_too(strict):
    columns = ", ".join(f"value + {n} AS c{n}" for n in range(200))
    assert strict.stream(f"SELECT {columns} FROM generate_series(1, 8192)").read_all().num_rows == 8192


def test_a_row_just_under_the_default_limit_is_read_by_adbc(sluice):
    size = 16_000_000 - 4096
    assert pc.binary_length(sluice.query(f"SELECT repeat('x', {size})")[0]).to_pylist() == [size]


def test_a_row_that_is_too_large_is_explained(sluice):
    with fails("ResourceExhausted", "a row of", "sluice-max-row-size"):
        sluice.query(f"SELECT repeat('x', {17 * MIB})")


def test_a_row_that_is_too_large_fails_the_query_in_its_record(sluice):
    with fails("ResourceExhausted"):
        sluice.query(f"SELECT repeat('y', {17 * MIB}) AS oversized")
    assert sluice.rows("SELECT status FROM system.queries WHERE sql LIKE '% AS oversized'") == [("failed",)]


def test_the_limit_on_a_row_can_be_raised(sluice):
    with FlightSql(sluice.port, {"sluice-max-row-size": "32MiB"}) as client:
        assert client.stream(f"SELECT repeat('x', {17 * MIB})").read_all().nbytes > 17 * MIB


def test_the_limit_on_a_row_can_be_lowered(sluice):
    with fails("ResourceExhausted", "sluice-max-row-size"):
        sluice.query(f"SELECT repeat('x', value * {MIB // 2}) FROM generate_series(1, 3)", max_row_size="1MiB")


def test_a_large_parameter_is_accepted(sluice):
    assert sluice.rows("SELECT length(?)", ["x" * 5 * MIB]) == [(5 * MIB,)]
