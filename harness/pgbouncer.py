"""A throwaway PgBouncer."""

import shutil
import signal
import socket
import tempfile
from pathlib import Path
from typing import Self

from harness.ports import LOOPBACK, free_port
from harness.postgres import Postgres
from harness.process import Process, server_account


class PgBouncer:
    """Pools transactions to every database of `server` on `port`, for the length of a `with` block."""

    def __init__(self, server: Postgres, pool_size: int) -> None:
        self.port = free_port()
        self._settings = [
            "[databases]",
            f"* = host={LOOPBACK} port={server.port} user={server.user}",
            "[pgbouncer]",
            f"listen_addr = {LOOPBACK}",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            f"default_pool_size = {pool_size}",
        ]

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="sluice-pgbouncer-"))
        settings = self._folder / "pgbouncer.ini"
        settings.write_text("\n".join(self._settings) + "\n")
        self._process = Process(["pgbouncer", settings], self._folder / "server.log", server_account(self._folder))
        try:
            self._process.wait_until_ready(self._probe, (OSError,), interval=0.01)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.stop(signal.SIGKILL)
        shutil.rmtree(self._folder)

    def _probe(self) -> None:
        socket.create_connection((LOOPBACK, self.port)).close()
