"""A throwaway PostgreSQL server."""

import shutil
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import psycopg

from harness.database import Database, Row
from harness.ports import LOOPBACK


class Postgres(Database):
    """Sorts text by ICU's en-US rules and keeps local time, so that code which assumes bytes or UTC is found out."""

    scheme = "postgres"
    user = "postgres"
    _default_settings: ClassVar[Mapping[str, str]] = {"timezone": "America/St_Johns", "fsync": "off"}
    _connection_error = psycopg.OperationalError
    _clean_shutdown = signal.SIGINT
    # SIGKILL would leave the backends and their shared memory behind.
    _abrupt_shutdown = signal.SIGQUIT

    def connect(self, database: str | None = None) -> psycopg.Connection[Row]:
        return psycopg.connect(self.url(database or "postgres"), autocommit=True)

    def execute(self, *statements: str, database: str | None = None) -> list[Row]:
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description is not None else []

    def _initialize_command(self) -> list[str]:
        return [
            _program("initdb"),
            f"--pgdata={self._data}",
            f"--username={self.user}",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=icu",
            "--icu-locale=en-US",
            "--no-sync",
        ]

    def _serve_command(self) -> list[str]:
        return [
            _program("postgres"),
            "-D",
            str(self._data),
            f"--listen_addresses={LOOPBACK}",
            f"--port={self.port}",
            "--unix_socket_directories=",
        ]


def _program(name: str) -> str:
    """Finds a server program on PATH, or else in the newest of Debian's per-version folders."""
    if on_path := shutil.which(name):
        return on_path
    installed = list(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if not installed:
        raise FileNotFoundError(f"PostgreSQL's {name} is not installed: source scripts/setup")
    return str(max(installed, key=lambda program: float(program.parents[1].name)))
