"""The engines under test, behind one interface."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import pyarrow as pa

SLUICE = "sluice"
BASELINE = "duckdb"
ENGINES = (SLUICE, BASELINE, "clickhouse")

Finding = TypeVar("Finding")


class QueryError(Exception):
    """The engine gave no answer."""


class Engine(Protocol):
    def run(self, sql: str, inspect: Callable[[pa.Table], Finding]) -> tuple[float, Finding]:
        """Returns the seconds until the whole Arrow table was there, and what `inspect` then made of it.

        `inspect` may run in another process, which spares copying a large table, so it must be picklable.
        """

    def peak_rss(self) -> int | None:
        """In bytes, or None if the engine has died."""
