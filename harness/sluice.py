"""The `sluice` server as a child process, reached through the ADBC Flight SQL driver."""

import json
import os
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from adbc_driver_flightsql import DatabaseOptions, dbapi

from harness.config import Config
from harness.ports import LOOPBACK, free_port
from harness.process import Process, peak_rss

Receipt = dict[str, Any]

# A failure before the first batch comes from the driver, and a later one from pyarrow's reader.
QUERY_ERRORS = (dbapi.Error, pa.ArrowException, OSError)


class Sluice:
    """Runs `$SLUICE_BIN serve` for the length of a `with` block.

    Its configuration, state and log live in a scratch folder that is removed afterwards, or in `folder`, which is
    kept. `call_timeout` bounds each call in seconds, since Python cannot interrupt the driver.
    """

    startup_seconds: float
    """From the start of the process to the answer to its first query."""

    def __init__(self, config: Config, folder: Path | None = None, call_timeout: float = 120) -> None:
        self._binary = Path(os.environ["SLUICE_BIN"]).resolve()
        self.port = free_port()
        self.folder = folder.resolve() if folder else Path(tempfile.mkdtemp(prefix="sluice-"))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config_file = self.folder / "sluice.toml"
        self.log_file = self.folder / "sluice.log"
        self.config_file.write_text(config.to_toml(self.port), encoding="utf-8")
        self._persistent = folder is not None
        self._call_timeout = call_timeout
        self._process: Process | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if not self._persistent:
            shutil.rmtree(self.folder)

    def start(self) -> None:
        """Starts the server. After `stop`, it comes back on the same port with the same state."""
        began = time.perf_counter()
        self._process = Process([self._binary, "serve", "--config", self.config_file], self.log_file)
        self._process.wait_until_ready(self._probe, QUERY_ERRORS, interval=0.001)
        self.startup_seconds = time.perf_counter() - began

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        if self._process:
            self._process.stop(how)
            self._process = None

    def peak_rss(self) -> int | None:
        """The most memory that the server has had resident, in bytes, or None if it is not running."""
        return peak_rss(self._process.pid) if self._process and self._process.running else None

    def connect(self, **options: str) -> dbapi.Connection:
        """Each option becomes a call header: `max_staleness="5s"` sends `sluice-max-staleness: 5s`.

        A trailing underscore is dropped, which allows `class_`.
        """
        timeouts = (DatabaseOptions.TIMEOUT_QUERY, DatabaseOptions.TIMEOUT_FETCH, DatabaseOptions.TIMEOUT_UPDATE)
        settings = {timeout.value: str(self._call_timeout) for timeout in timeouts}
        for name, value in options.items():
            header = "sluice-" + name.removesuffix("_").replace("_", "-")
            settings[DatabaseOptions.RPC_CALL_HEADER_PREFIX.value + header] = value
        return dbapi.connect(f"grpc://{LOOPBACK}:{self.port}", db_kwargs=settings, autocommit=True)

    def query(self, sql: str, parameters: Sequence[object] | None = None, **options: str) -> pa.Table:
        """Runs one query on a connection of its own."""
        with self.connect(**options) as connection, connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return cursor.fetch_arrow_table()

    def rows(self, sql: str, parameters: Sequence[object] | None = None, **options: str) -> list[tuple[Any, ...]]:
        """Like `query`, as Python values."""
        columns = self.query(sql, parameters, **options).columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def receipt(self, answer: pa.Table) -> Receipt:
        """The whole receipt of an answer, from `system.queries`."""
        query_id = early_receipt(answer)["id"]
        [text] = self.query(f"SELECT receipt FROM system.queries WHERE id = '{query_id}'").column(0).to_pylist()
        receipt: Receipt = json.loads(text)
        return receipt

    def _probe(self) -> None:
        # A bare connection goes first because it fails in microseconds, which keeps the polling fine.
        socket.create_connection((LOOPBACK, self.port)).close()
        self.query("SELECT 1")


def early_receipt(answer: pa.Table) -> Receipt:
    """What was known before the first row, from the answer's schema metadata."""
    receipt: Receipt = json.loads(answer.schema.metadata[b"sluice.receipt"])
    return receipt
