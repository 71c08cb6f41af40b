"""Writes sluice.toml."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harness.ports import LOOPBACK


@dataclass(frozen=True)
class Config:
    """Store URLs by name, the copies of one-shard datasets by name, and TOML text for anything else.

    `store_settings` is TOML text that goes into every store's table.
    """

    stores: Mapping[str, str] = field(default_factory=dict)
    datasets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    extra: str = ""
    store_settings: str = ""

    def to_toml(self, flight_port: int) -> str:
        sections = [
            # First, because top-level keys cannot follow a table.
            self.extra,
            f'[listen]\nflight = "{LOOPBACK}:{flight_port}"',
            *(f"[stores.{name}]\nurl = {_value(url)}\n{self.store_settings}" for name, url in self.stores.items()),
            *(f"[datasets.{name}]\ncopies = {_value(list(copies))}" for name, copies in self.datasets.items()),
        ]
        return "\n\n".join(filter(None, sections)) + "\n"


def _value(value: str | list[str]) -> str:
    # JSON's strings and arrays are also TOML, apart from the surrogate pairs that ASCII-only output would use.
    return json.dumps(value, ensure_ascii=False)
