"""The life cycle that the database servers share."""

import shutil
import signal
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from harness.ports import LOOPBACK, free_port
from harness.process import Process, server_account

Row = tuple[Any, ...]


class Database(ABC):
    """A server on a free loopback port, running for the length of a `with` block.

    `settings` override the defaults. The data lives in a scratch folder that is removed afterwards, or in `folder`,
    which is kept and may hold the data of an earlier run. Under root the server runs as `nobody`, who must be able
    to reach that folder.
    """

    scheme: ClassVar[str]
    user: ClassVar[str]
    _default_settings: ClassVar[Mapping[str, str]]
    _connection_error: ClassVar[type[Exception]]
    _clean_shutdown: ClassVar[signal.Signals]
    _abrupt_shutdown: ClassVar[signal.Signals]

    def __init__(self, settings: Mapping[str, str] | None = None, folder: Path | None = None) -> None:
        self.port = free_port()
        self.folder = folder.resolve() if folder else Path(tempfile.mkdtemp(prefix=f"sluice-{self.scheme}-"))
        self._persistent = folder is not None
        self._settings = {**self._default_settings, **(settings or {})}
        self._data = self.folder / "data"
        self._process: Process | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._persistent:
            self.stop()
        else:
            self._end(self._abrupt_shutdown)
            shutil.rmtree(self.folder)

    def start(self) -> None:
        """Starts the server. After `stop`, it comes back on the same port with the same data."""
        self.folder.mkdir(parents=True, exist_ok=True)
        account = server_account(self.folder)
        log = self.folder / "server.log"
        if not self._data.exists():
            Process(self._initialize_command(), log, account).wait_for_success()
        options = [f"--{name}={value}" for name, value in self._settings.items()]
        self._process = Process([*self._serve_command(), *options], log, account)
        self._process.wait_until_ready(lambda: self.execute("SELECT 1"), (self._connection_error,), interval=0.05)

    def stop(self) -> None:
        self._end(self._clean_shutdown)

    def create_database(self, name: str) -> None:
        self.execute(f"CREATE DATABASE {name}")

    def url(self, database: str, port: int | None = None) -> str:
        """The store URL for Sluice. Give a proxy's `port` to go through the proxy."""
        return f"{self.scheme}://{self.user}@{LOOPBACK}:{port or self.port}/{database}"

    @abstractmethod
    def execute(self, *statements: str, database: str | None = None) -> list[Row]:
        """Runs the statements in one autocommitting session. Returns the rows of the last, if it has any."""

    @abstractmethod
    def _initialize_command(self) -> list[str]: ...

    @abstractmethod
    def _serve_command(self) -> list[str]: ...

    def _end(self, how: signal.Signals) -> None:
        if self._process:
            self._process.stop(how)
            self._process = None
