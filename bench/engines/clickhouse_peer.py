"""ClickHouse, embedded as chDB."""

from collections.abc import Callable
from urllib.parse import urlsplit

import pyarrow as pa
from chdb.session import Session

from bench.layouts import Sources, Store

_TABLE_ENGINES = {Store.POSTGRES: "PostgreSQL", Store.MARIADB: "MySQL"}


def connect(sources: Sources) -> Callable[[str], pa.Table]:
    session = Session()
    # Otherwise zeros stand in for NULL: in an outer join's unmatched rows, and as the sum of no rows.
    session.query("SET join_use_nulls = 1, aggregate_functions_null_for_empty = 1")
    for table, store in sources.tables.items():
        if store is Store.LAKE:
            engine = f"File(Parquet, '{sources.parquet_file(table)}')"
        else:
            url = urlsplit(sources.locations[store])
            arguments = f"'{url.hostname}:{url.port}', '{url.path[1:]}', '{table}', '{url.username}', ''"
            engine = f"{_TABLE_ENGINES[store]}({arguments})"
        session.query(f"CREATE TABLE {table} ENGINE = {engine}")
    return lambda sql: session.query(sql, "ArrowTable")
