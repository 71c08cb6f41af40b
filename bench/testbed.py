"""The stores that the engines read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from bench import cache, load
from bench.layouts import LAYOUTS, Sources, Store
from bench.reference import Reference
from bench.tpch.schema import TABLES, Table
from harness.database import Database
from harness.mariadb import MariaDb
from harness.postgres import Postgres
from harness.proxy import Proxy

_POSTGRES_SETTINGS = {"shared_buffers": "2GB", "work_mem": "64MB", "random_page_cost": "1.1"}
_MARIADB_SETTINGS = {"innodb_buffer_pool_size": "1G"}

_Server = TypeVar("_Server", bound=Database)


class Testbed:
    """Builds and starts each store when it is first needed. Closing `servers` stops them."""

    def __init__(self, scale: float, folder: Path, servers: ExitStack) -> None:
        self.folder = folder
        self._scale = scale
        self._servers = servers

    def sources(self, layout: str) -> Sources:
        return self._sources(layout, lambda server: server.port)

    @contextmanager
    def metered_sources(self, layout: str) -> Iterator[tuple[Sources, Callable[[], int]]]:
        """The layout with its databases behind proxies, and a count of the bytes that they have sent so far."""
        proxies: list[Proxy] = []
        with ExitStack() as stack:

            def through_proxy(server: Database) -> int:
                proxies.append(stack.enter_context(Proxy(server.port)))
                return proxies[-1].port

            yield self._sources(layout, through_proxy), lambda: sum(proxy.bytes_from_store for proxy in proxies)

    @cached_property
    def reference(self) -> Reference:
        answers = cache.ensure(self.folder / "answers", load.GENERATOR, lambda _: None)
        return Reference(self.sources("all-lake"), answers)

    def _sources(self, layout: str, port_of: Callable[[Database], int]) -> Sources:
        def locate(store: Store) -> str:
            if store is Store.LAKE:
                return str(self._lake)
            server = self._postgres if store is Store.POSTGRES else self._mariadb
            return server.url(load.DATABASE, port_of(server))

        tables = LAYOUTS[layout]
        return Sources(tables, {store: locate(store) for store in Store if store in tables.values()})

    @cached_property
    def _lake(self) -> Path:
        return cache.ensure(
            self.folder / "lake", load.GENERATOR, lambda folder: load.generate("parquet", self._scale, TABLES, folder)
        )

    @cached_property
    def _postgres(self) -> Postgres:
        return self._start(Store.POSTGRES, lambda folder: Postgres(_POSTGRES_SETTINGS, folder), load.load_postgres)

    @cached_property
    def _mariadb(self) -> MariaDb:
        return self._start(Store.MARIADB, lambda folder: MariaDb(_MARIADB_SETTINGS, folder), load.load_mariadb)

    def _start(
        self,
        store: Store,
        server_in: Callable[[Path], _Server],
        fill: Callable[[_Server, float, Sequence[Table]], None],
    ) -> _Server:
        tables = [table for table in TABLES if any(layout[table.name] is store for layout in LAYOUTS.values())]

        # The server restarts after loading, so that a first run starts as cold as any later one.
        def build(folder: Path) -> None:
            with server_in(folder) as server:
                fill(server, self._scale, tables)

        folder = cache.ensure(self.folder / store, f"{load.GENERATOR} {tables}", build)
        server = server_in(folder)
        self._servers.enter_context(server)
        return server
