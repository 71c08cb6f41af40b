"""The right answers: what DuckDB computes from the Parquet files."""

import hashlib
import re
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from bench.checksum import Checksum, checksum
from bench.compare import Expected
from bench.engines import duckdb_peer
from bench.layouts import Sources

_ORDERING = re.compile(r"^ORDER BY (?P<keys>.+)(?:\nLIMIT (?P<limit>\d+))?\s*\Z", re.MULTILINE)


class Reference:
    def __init__(self, lake: Sources, folder: Path) -> None:
        self._lake = lake
        self._folder = folder

    def expected(self, sql: str) -> Expected:
        """What a query must return. Its ORDER BY, if any, names output columns on one line at the end."""
        ordering = _ORDERING.search(sql)
        if not ordering:
            return Expected(self._answer(sql), order_by=[], limit=None)
        return Expected(
            # Without the LIMIT, to see the rows that tie with the last one kept.
            self._answer(sql[: ordering.end("keys")]),
            order_by=[key.split()[0] for key in ordering["keys"].split(",")],
            limit=int(ordering["limit"]) if ordering["limit"] else None,
        )

    def lineitem_checksum(self) -> Checksum:
        with parquet.ParquetFile(self._lake.parquet_file("lineitem")) as file:
            return checksum(pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches()))

    def row_count(self, table: str) -> int:
        return int(parquet.read_metadata(self._lake.parquet_file(table)).num_rows)

    def _answer(self, sql: str) -> pa.Table:
        file = self._folder / f"{hashlib.sha256(sql.encode()).hexdigest()}.parquet"
        if not file.exists():
            draft = file.with_suffix(".draft")
            parquet.write_table(duckdb_peer.connect(self._lake)(sql), draft)
            draft.replace(file)
        return parquet.read_table(file)
