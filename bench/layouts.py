"""Which store holds which table."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from bench.tpch.schema import TABLES
from harness.config import Config


class Store(StrEnum):
    POSTGRES = "pg"
    MARIADB = "maria"
    LAKE = "lake"


LAYOUTS: dict[str, dict[str, Store]] = {
    "split": {
        "lineitem": Store.LAKE,
        **dict.fromkeys(("orders", "customer"), Store.POSTGRES),
        **dict.fromkeys(("part", "partsupp", "supplier", "nation", "region"), Store.MARIADB),
    },
    "all-pg": {table.name: Store.POSTGRES for table in TABLES},
    "all-lake": {table.name: Store.LAKE for table in TABLES},
}


@dataclass(frozen=True)
class Sources:
    """A layout made real: each table's store, and each store's URL or folder."""

    tables: Mapping[str, Store]
    locations: Mapping[Store, str]

    def parquet_file(self, table: str) -> Path:
        return Path(self.locations[Store.LAKE]) / f"{table}.parquet"

    def sluice_config(self) -> Config:
        return Config(
            stores={store.value: location for store, location in self.locations.items()},
            datasets={table: [f"{store}.{table}"] for table, store in self.tables.items()},
        )
