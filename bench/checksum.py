"""A digest of all of lineitem, for results too large to compare row by row."""

from typing import NamedTuple

import duckdb
import pyarrow as pa

from bench.tpch.schema import LINEITEM


class Checksum(NamedTuple):
    rows: int
    digest: int


def checksum(lineitem: pa.Table | pa.RecordBatchReader) -> Checksum:
    """Covers every value, but neither the order of the rows nor the Arrow types that an engine chose."""
    values = ", ".join(f"CAST({name} AS {sql_type})" for name, sql_type in LINEITEM.columns.items())
    with duckdb.connect() as connection:
        [(rows, digest)] = connection.from_arrow(lineitem).aggregate(f"count(*), sum(hash({values}))").fetchall()
    return Checksum(rows, digest or 0)
