"""All of lineitem, from PostgreSQL into an Arrow table."""

from bench import targets
from bench.checksum import checksum
from bench.engines import BASELINE, SLUICE
from bench.options import Options
from bench.race import race, start_engines
from bench.report import Report, Table, Verdict, progress, ratio, show_milliseconds, show_ratio
from bench.testbed import Testbed


def run(testbed: Testbed, options: Options) -> Report:
    expected = testbed.reference.lineitem_checksum()
    with start_engines(testbed.sources("all-pg"), options) as engines:
        progress("pulling lineitem")
        outcome = race(
            engines,
            "SELECT * FROM lineitem",
            label="pull",
            rounds=options.repeat,
            inspect=checksum,
            find_fault=lambda found: None if found == expected else f"{found} instead of {expected}",
        )

    ratios = {engine: ratio(seconds, outcome.seconds.get(BASELINE)) for engine, seconds in outcome.seconds.items()}
    rows = [[engine, show_milliseconds(outcome.seconds[engine]), show_ratio(ratios[engine])] for engine in ratios]
    title = f"pull: {expected.rows:,} rows from PostgreSQL to Arrow"
    return Report(
        tables=[Table(title, ["Engine", "ms", f"Against {BASELINE}"], rows)],
        figures={"rows": expected.rows, "seconds": outcome.seconds},
        failures=outcome.failures,
        verdicts=[Verdict(targets.PULL, ratios[SLUICE])] if {SLUICE, BASELINE} <= ratios.keys() else [],
    )
