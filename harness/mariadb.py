"""A throwaway MariaDB server."""

import signal
from collections.abc import Mapping
from typing import ClassVar

import pymysql
from pymysql.cursors import Cursor

from harness.database import Database, Row
from harness.ports import LOOPBACK


class MariaDb(Database):
    """Compares text without regard to case and keeps local time, so that code which assumes otherwise is found out."""

    scheme = "mysql"
    user = "root"
    _default_settings: ClassVar[Mapping[str, str]] = {"character_set_server": "utf8mb4", "default_time_zone": "+09:30"}
    _connection_error = pymysql.OperationalError
    _clean_shutdown = signal.SIGTERM
    _abrupt_shutdown = signal.SIGKILL

    def connect(self, database: str | None = None) -> "pymysql.Connection[Cursor]":
        return pymysql.connect(
            host=LOOPBACK, port=self.port, user=self.user, database=database, autocommit=True, local_infile=True
        )

    def execute(self, *statements: str, database: str | None = None) -> list[Row]:
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall())

    def _initialize_command(self) -> list[str]:
        return [
            "mariadb-install-db",
            "--no-defaults",
            f"--datadir={self._data}",
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]

    def _serve_command(self) -> list[str]:
        return [
            "mariadbd",
            "--no-defaults",
            f"--datadir={self._data}",
            f"--bind-address={LOOPBACK}",
            f"--port={self.port}",
            # Relative to the data folder, whose full path may be too long for a socket's name.
            "--socket=mariadb.sock",
        ]
