"""Sluice as its users reach it: a server, and ADBC over loopback."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa
from adbc_driver_flightsql import dbapi

from bench.engines import Finding, QueryError
from bench.layouts import Sources
from harness.sluice import QUERY_ERRORS, Sluice


class SluiceEngine:
    def __init__(self, server: Sluice, connection: dbapi.Connection) -> None:
        self._server = server
        self._connection = connection

    def run(self, sql: str, inspect: Callable[[pa.Table], Finding]) -> tuple[float, Finding]:
        try:
            # A cursor that had seen this text before would skip preparing it, and planning belongs in the time.
            with self._connection.cursor() as cursor:
                began = time.perf_counter()
                cursor.execute(sql)
                table = cursor.fetch_arrow_table()
                seconds = time.perf_counter() - began
        except QUERY_ERRORS as error:
            raise QueryError(str(error)) from error
        return seconds, inspect(table)

    def peak_rss(self) -> int | None:
        return self._server.peak_rss()


@contextmanager
def start_sluice(sources: Sources, timeout: float) -> Iterator[SluiceEngine]:
    with Sluice(sources.sluice_config(), call_timeout=timeout) as server, server.connect(cache="off") as connection:
        yield SluiceEngine(server, connection)
