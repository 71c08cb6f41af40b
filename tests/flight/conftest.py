"""One Sluice for the whole folder, over a small shop in PostgreSQL, MariaDB, SQLite and files."""

import pytest

from harness.config import Config
from harness.flight import FlightSql
from harness.proxy import Proxy
from harness.sluice import Sluice
from harness.stores import MariaDbStore, PostgresStore, SqliteStore

ITEMS = """
    CREATE TABLE items (
        id integer NOT NULL PRIMARY KEY, name varchar(20), price decimal(8, 2), weight double precision,
        sold boolean, day date, seen {timestamp}, photo {binary})
"""
ROWS = """
    INSERT INTO items VALUES
        (1, 'bolt', 0.25, 1.5, true, '2026-01-01', '2026-01-01 08:00:00.000001', {photo}),
        (2, 'o''ring', 12.50, 0.1, false, '2026-02-01', '2026-02-01 09:30:00', NULL),
        (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
"""


@pytest.fixture(scope="package")
def lake(tmp_path_factory):
    """The folder of the store `lake`, where a test may put files of its own."""
    return tmp_path_factory.mktemp("lake")


@pytest.fixture(scope="package")
def sluice(postgres, mariadb, lake, tmp_path_factory):
    """The stores `pg`, `my` and `lite` hold the same `items`. `down` cannot be reached."""
    pg, my, lite = PostgresStore(postgres), MariaDbStore(mariadb), SqliteStore(tmp_path_factory.mktemp("lite") / "s.db")
    pg.execute(ITEMS.format(timestamp="timestamp", binary="bytea"), ROWS.format(photo=r"'\x00ff'"))
    my.execute(ITEMS.format(timestamp="datetime(6)", binary="blob"), ROWS.format(photo="x'00ff'"))
    lite.execute(ITEMS.format(timestamp="timestamp", binary="blob"), ROWS.format(photo="x'00ff'"))
    pg.execute(
        "CREATE SCHEMA sales",
        "CREATE TABLE sales.lines (item integer, sale integer, at timestamptz, tags text[], PRIMARY KEY (sale, item))",
        "INSERT INTO sales.lines VALUES (1, 7, '2026-01-01 12:00+02', '{new}')",
        "CREATE VIEW sales.recent AS SELECT item FROM sales.lines",
    )
    with Proxy(postgres.port) as link:
        link.cut()
        stores = {"pg": pg.url, "my": my.url, "lite": lite.url, "lake": str(lake), "down": pg.url_through(link.port)}
        with Sluice(Config(stores, {"goods": ["pg.items"], "lines": ["pg.sales.lines"]}), call_timeout=60) as sluice:
            yield sluice


@pytest.fixture
def client(sluice):
    with FlightSql(sluice.port) as client:
        yield client


@pytest.fixture
def connection(sluice):
    with sluice.connect() as connection:
        yield connection
