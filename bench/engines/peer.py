"""Runs an embedded engine in a child process, so that its memory is its own and a crash or a hang costs one query."""

import importlib
import multiprocessing
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Self

import pyarrow as pa

from bench.engines import Finding, QueryError
from bench.layouts import Sources
from harness.process import peak_rss

_EXIT_SECONDS = 5


class Peer:
    """The engine that the module `bench.engines.<name>_peer` connects to."""

    def __init__(self, name: str, sources: Sources, timeout: float) -> None:
        self._name = name
        self._sources = sources
        self._timeout = timeout

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, sql: str, inspect: Callable[[pa.Table], Finding]) -> tuple[float, Finding]:
        if not self._child.is_alive():
            self._start()
        self._pipe.send((sql, inspect))
        seconds, finding = self._receive()
        return seconds, finding

    def peak_rss(self) -> int | None:
        return peak_rss(self._child.pid) if self._child.pid and self._child.is_alive() else None

    def _start(self) -> None:
        # A forked child would inherit this process's memory, and be charged for it.
        context = multiprocessing.get_context("spawn")
        self._pipe, child_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(self._name, self._sources, child_end), daemon=True)
        self._child.start()
        child_end.close()
        self._receive()

    def _stop(self) -> None:
        # An idle child exits when the pipe closes, and removes its temporary files on the way.
        self._pipe.close()
        self._child.join(_EXIT_SECONDS)
        self._child.kill()
        self._child.join()

    def _receive(self) -> Any:
        if not self._pipe.poll(self._timeout):
            self._stop()
            raise QueryError(f"no answer within {self._timeout:g} s")
        try:
            reply = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._stop()
            raise QueryError(f"the {self._name} process ended with status {self._child.exitcode}") from None
        if isinstance(reply, QueryError):
            raise reply
        return reply


def _serve(name: str, sources: Sources, pipe: Connection) -> None:
    # Ctrl-C reaches the whole process group, and the parent does the stopping.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    query = importlib.import_module(f"bench.engines.{name}_peer").connect(sources)
    try:
        pipe.send("ready")
        while True:
            pipe.send(_answer(query, *pipe.recv()))
    except (EOFError, ConnectionError):
        return


def _answer(query: Callable[[str], pa.Table], sql: str, inspect: Callable[[pa.Table], object]) -> object:
    try:
        began = time.perf_counter()
        table = query(sql)
        return time.perf_counter() - began, inspect(table)
    except Exception as error:  # Each engine has exceptions of its own, and not all of them survive pickling.
        return QueryError(str(error))
