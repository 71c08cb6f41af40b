"""One module a trial, each with a `run` function."""

from collections.abc import Callable

from bench.options import Options
from bench.report import Report
from bench.testbed import Testbed
from bench.trials import pull, start, stream, tpch

TRIALS: dict[str, Callable[[Testbed, Options], Report]] = {
    "tpch": tpch.run,
    "pull": pull.run,
    "stream": stream.run,
    "start": start.run,
}
