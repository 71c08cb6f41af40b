"""A fresh store and a fresh Sluice for each test."""

from contextlib import ExitStack

import pytest

from harness.config import Config
from harness.flight import FlightSql
from harness.proxy import Proxy
from harness.sluice import Sluice
from harness.stores import MariaDbStore, PostgresStore, SqliteStore


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_store(request, stack, tmp_path_factory):
    def new(kind, options=""):
        if kind == "sqlite":
            store = SqliteStore(tmp_path_factory.mktemp("sqlite") / "store.db")
        else:
            store = {"postgres": PostgresStore, "mariadb": MariaDbStore}[kind](request.getfixturevalue(kind), options)
        stack.callback(store.drop)
        return store

    return new


@pytest.fixture(params=["postgres", "mariadb", "sqlite"])
def store(request, new_store):
    """A test narrows the kinds with `parametrize("store", [...], indirect=True)`."""
    return new_store(request.param)


@pytest.fixture
def serve(stack):
    """Starts a Sluice with a store for each keyword."""

    def start(max_connections=8, **urls):
        config = Config(urls, store_settings=f"max_connections = {max_connections}")
        return stack.enter_context(Sluice(config, call_timeout=60))

    return start


@pytest.fixture
def sluice(serve, store):
    """Serves `store` as `db`."""
    return serve(db=store.url)


@pytest.fixture
def proxy(store, stack):
    return stack.enter_context(Proxy(store.server.port))


@pytest.fixture
def start_reading(stack):
    """Reads a query's first batch and no more. Gives the stream, and that batch."""

    def start(sluice, sql, **options):
        headers = {f"sluice-{name}": value for name, value in options.items()}
        stream = stack.enter_context(FlightSql(sluice.port, headers)).stream(sql)
        stack.callback(stream.cancel)
        return stream, stream.read_chunk().data

    return start


@pytest.fixture
def numbers(store):
    """A table of 1,000 rows of 1 kB, and views of it: `wide` is 40 MB, `endless` never ends, `stuck` never answers."""
    four_times = "numbers a CROSS JOIN numbers b CROSS JOIN numbers c CROSS JOIN numbers d"
    store.execute(
        "CREATE TABLE numbers (id integer PRIMARY KEY, label varchar(1000))",
        f"INSERT INTO numbers SELECT n, '{'x' * 1000}' FROM {store.series(1000)}",
        "CREATE VIEW wide AS SELECT a.id, b.id AS copy, a.label FROM numbers a CROSS JOIN numbers b WHERE b.id <= 40",
        f"CREATE VIEW endless AS SELECT a.id, a.label FROM {four_times}",
        f"CREATE VIEW stuck AS SELECT a.id FROM {four_times} WHERE a.id + b.id + c.id + d.id < 0",
    )
