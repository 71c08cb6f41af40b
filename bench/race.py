"""Starts the engines side by side and times one query on each."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pyarrow as pa

from bench.engines import SLUICE, Engine, Finding, QueryError
from bench.engines.peer import Peer
from bench.engines.sluice import start_sluice
from bench.layouts import Sources
from bench.options import Options
from bench.report import Failure

_PROBLEM_WIDTH = 600


@dataclass(frozen=True)
class Outcome:
    """Each engine's best time. An engine that failed even once has None."""

    seconds: dict[str, float | None]
    failures: list[Failure]


@contextmanager
def start_engines(sources: Sources, options: Options) -> Iterator[dict[str, Engine]]:
    with ExitStack() as stack:
        engines: dict[str, Engine] = {}
        for name in options.engines:
            if name == SLUICE:
                engines[name] = stack.enter_context(start_sluice(sources, options.timeout))
            else:
                engines[name] = stack.enter_context(Peer(name, sources, options.timeout))
        yield engines


def race(
    engines: Mapping[str, Engine],
    sql: str,
    *,
    label: str,
    rounds: int,
    inspect: Callable[[pa.Table], Finding],
    find_fault: Callable[[Finding], str | None],
) -> Outcome:
    """The engines take turns, so that noise hits all alike, and a different one opens each round."""
    names = list(engines)
    times: dict[str, list[float]] = {name: [] for name in names}
    failures = []
    for turn in range(rounds):
        first = turn % len(names)
        for name in [name for name in names[first:] + names[:first] if name in times]:
            try:
                seconds, finding = engines[name].run(sql, inspect)
                times[name].append(seconds)
                problem = find_fault(finding)
            except QueryError as error:
                problem = str(error)
            if problem is not None:
                failures.append(Failure(name, label, textwrap.shorten(problem, _PROBLEM_WIDTH)))
                del times[name]
    return Outcome({name: min(times[name]) if name in times else None for name in names}, failures)


def whole_table(table: pa.Table) -> pa.Table:
    return table
