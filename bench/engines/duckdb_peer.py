"""DuckDB with its PostgreSQL and MySQL extensions."""

from collections.abc import Callable
from importlib.resources import files
from urllib.parse import urlsplit

import duckdb
import pyarrow as pa

from bench.layouts import Sources, Store


def connect(sources: Sources) -> Callable[[str], pa.Table]:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    if url := sources.locations.get(Store.POSTGRES):
        connection.load_extension(_extension("postgres_scanner"))
        connection.execute(f"ATTACH '{url}' AS {Store.POSTGRES} (TYPE postgres, READ_ONLY)")
    if url := sources.locations.get(Store.MARIADB):
        parts = urlsplit(url)
        # Compression is on by default, and on loopback it nearly doubles the time.
        address = f"host={parts.hostname} port={parts.port} user={parts.username} database={parts.path[1:]} compress=0"
        connection.load_extension(_extension("mysql_scanner"))
        connection.execute(f"ATTACH '{address}' AS {Store.MARIADB} (TYPE mysql, READ_ONLY)")
    for table, store in sources.tables.items():
        origin = f"read_parquet('{sources.parquet_file(table)}')" if store is Store.LAKE else f"{store}.{table}"
        connection.execute(f"CREATE VIEW {table} AS SELECT * FROM {origin}")
    return lambda sql: connection.execute(sql).to_arrow_table()


def _extension(name: str) -> str:
    """The copy that pip installed, so that DuckDB downloads nothing."""
    return str(files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}" / f"{name}.duckdb_extension")
