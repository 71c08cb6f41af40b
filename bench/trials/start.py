"""From starting Sluice's process, with the split layout's stores configured, to the answer to `SELECT 1`."""

from bench import targets
from bench.engines import SLUICE
from bench.options import Options
from bench.report import Report, Table, Verdict, show_megabytes, show_milliseconds
from bench.testbed import Testbed
from harness.config import Config
from harness.sluice import Sluice


def run(testbed: Testbed, options: Options) -> Report:
    if SLUICE not in options.engines:
        return Report()
    config = testbed.sources("split").sluice_config()
    # Not counted, because the client loads its driver on first use.
    _start(config)
    seconds, peak_rss = min((_start(config) for _ in range(options.repeat)), key=lambda start: start[0])
    row = [SLUICE, show_milliseconds(seconds), show_megabytes(peak_rss)]
    return Report(
        tables=[Table("start: until the first answer", ["Engine", "ms", "Memory then, MB"], [row])],
        figures={"seconds": seconds, "peak_rss": peak_rss},
        verdicts=[Verdict(targets.START, seconds * 1000)],
    )


def _start(config: Config) -> tuple[float, int | None]:
    with Sluice(config) as server:
        return server.startup_seconds, server.peak_rss()
