"""The command line."""

import argparse
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bench.engines import ENGINES
from bench.layouts import LAYOUTS
from bench.tpch.queries import NUMBERS

_ENVIRONMENT = (
    "SLUICE_BIN names a binary to use instead of building one. "
    "SLUICE_BENCH_CACHE moves the cache of generated and loaded data."
)


@dataclass(frozen=True)
class Options:
    scale: float
    seed: int | None
    repeat: int
    layouts: list[str]
    engines: list[str]
    queries: list[int]
    trials: list[str]
    count_bytes: bool
    json: Path | None
    serve: bool

    @property
    def timeout(self) -> float:
        """How many seconds one query may take before it counts as failed."""
        return 120 * max(1, self.scale)


def parse(trials: Collection[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Races Sluice against its peers and checks every answer.", epilog=_ENVIRONMENT
    )
    add = parser.add_argument
    several = "repeatable (default: all)"
    add("--scale", type=float, default=1.0, help="TPC-H scale factor (default: 1)")
    add("--seed", type=int, help="draw the queries' parameters instead of using the validation ones")
    add("--repeat", type=int, default=3, metavar="N", help="keep the best of N timings (default: 3)")
    add("--layout", action="append", choices=list(LAYOUTS), help=several)
    add("--engine", action="append", choices=ENGINES, help=several)
    add("--query", action="append", type=int, choices=NUMBERS, metavar="N", help=f"1 to 22; {several}")
    add("--trial", action="append", choices=list(trials), help=several)
    add("--no-bytes", action="store_true", help="skip the pass that counts the bytes the databases send")
    add("--json", type=Path, metavar="FILE", help="also write the figures to FILE")
    add("--serve", action="store_true", help="keep one layout's stores up for profiling (default layout: split)")
    given = parser.parse_args()

    if not 0 < given.scale < math.inf:
        parser.error("--scale must be a positive number")
    if given.repeat < 1:
        parser.error("--repeat must be at least 1")
    if given.serve and len(given.layout or ()) > 1:
        parser.error("--serve takes one --layout")
    if given.json and not given.json.parent.is_dir():
        parser.error(f"--json: there is no folder {given.json.parent}")
    return Options(
        scale=given.scale,
        seed=given.seed,
        repeat=given.repeat,
        layouts=list(dict.fromkeys(given.layout or LAYOUTS)),
        engines=list(dict.fromkeys(given.engine or ENGINES)),
        queries=list(dict.fromkeys(given.query or NUMBERS)),
        trials=list(dict.fromkeys(given.trial or trials)),
        count_bytes=not given.no_bytes,
        json=given.json,
        serve=given.serve,
    )
