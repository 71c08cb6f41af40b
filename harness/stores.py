"""One empty database of each kind behind one interface, so that a test can be written once for all of them."""

import sqlite3
import uuid
from abc import ABC, abstractmethod
from contextlib import closing, suppress
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import psycopg
import pymysql
from pymysql.constants import ER

from harness.database import Database, Row
from harness.mariadb import MariaDb
from harness.postgres import Postgres

Server = TypeVar("Server", bound=Database)


class Store(ABC):
    kind: ClassVar[str]
    url: str

    @abstractmethod
    def execute(self, *statements: str) -> list[Row]:
        """Runs the statements in one autocommitting session. Returns the rows of the last, if it has any."""

    @abstractmethod
    def series(self, count: int) -> str:
        """A FROM item whose column `n` counts from 1 to `count`."""

    @abstractmethod
    def is_held(self, table: str) -> bool:
        """Whether a running statement or an open transaction keeps others from having `table` to themselves."""

    @abstractmethod
    def drop(self) -> None:
        """Removes the database, and ends whatever still runs in it."""


class ServerStore(Store, Generic[Server]):
    def __init__(self, server: Server, options: str = "") -> None:
        self.server = server
        self.name = f"db_{uuid.uuid4().hex[:12]}"
        self.url = server.url(self.name)
        server.execute(f"CREATE DATABASE {self.name} {options}")

    def execute(self, *statements: str) -> list[Row]:
        return self.server.execute(*statements, database=self.name)

    def url_through(self, port: int) -> str:
        return self.server.url(self.name, port)

    @abstractmethod
    def connections(self) -> list[int]:
        """The server's ids for the connections to this database."""

    @abstractmethod
    def end_connections(self) -> None: ...


class PostgresStore(ServerStore[Postgres]):
    kind = "postgres"

    def series(self, count: int) -> str:
        return f"generate_series(1, {count}) AS series(n)"

    def is_held(self, table: str) -> bool:
        locks = f"SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = '{table}'::regclass"
        return bool(self.execute(f"{locks} AND datname = current_database() AND backend_type = 'client backend'"))

    def connections(self) -> list[int]:
        clients = f"SELECT pid FROM pg_stat_activity WHERE datname = '{self.name}' AND application_name = 'sluice'"
        return [pid for (pid,) in self.server.execute(f"{clients} AND backend_type = 'client backend'")]

    def end_connections(self) -> None:
        for pid in self.connections():
            self.server.execute(f"SELECT pg_terminate_backend({pid})")

    def drop(self) -> None:
        # Dropping a database forces a checkpoint, and the whole server is thrown away soon.
        with suppress(psycopg.OperationalError):
            self.end_connections()


class MariaDbStore(ServerStore[MariaDb]):
    kind = "mariadb"

    def series(self, count: int) -> str:
        return f"(SELECT CAST(seq AS SIGNED) AS n FROM seq_1_to_{count}) AS series"

    def is_held(self, table: str) -> bool:
        try:
            self.execute(f"LOCK TABLES {table} WRITE NOWAIT", "UNLOCK TABLES")
        except pymysql.OperationalError as error:
            if error.args[0] != ER.LOCK_WAIT_TIMEOUT:
                raise
            return True
        return False

    def connections(self) -> list[int]:
        rows = self.server.execute(f"SELECT id FROM information_schema.processlist WHERE db = '{self.name}'")
        return [number for (number,) in rows]

    def end_connections(self) -> None:
        for number in self.connections():
            # It may have ended by itself since it was listed.
            with suppress(pymysql.OperationalError):
                self.server.execute(f"KILL CONNECTION {number}")

    def drop(self) -> None:
        self.end_connections()
        self.server.execute(f"DROP DATABASE {self.name}")


class SqliteStore(Store):
    kind = "sqlite"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.url = f"sqlite:{path}"

    def connect(self, lock_wait: float = 30) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.path, timeout=lock_wait, isolation_level=None))

    def execute(self, *statements: str) -> list[Row]:
        with self.connect() as connection:
            cursor = connection.execute("PRAGMA synchronous = OFF")
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall()

    def series(self, count: int) -> str:
        return f"(WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) SELECT n FROM s)"

    def is_held(self, table: str) -> bool:
        """SQLite locks the whole file, and in WAL mode a reader holds nothing that this can see."""
        with self.connect(lock_wait=0) as connection:
            try:
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                return True
        return False

    def drop(self) -> None:
        self.path.unlink(missing_ok=True)
