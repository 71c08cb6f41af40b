"""Sluice's memory while a slow client reads all of lineitem: it must wait for the client, not buffer for it."""

import time

from adbc_driver_flightsql import StatementOptions

from bench import targets
from bench.engines import SLUICE
from bench.options import Options
from bench.report import MEGABYTE, Failure, Report, Table, Verdict, progress, show_megabytes
from bench.testbed import Testbed
from harness.sluice import QUERY_ERRORS, Sluice

_LAYOUT_BY_ORIGIN = {"PostgreSQL": "all-pg", "Parquet": "all-lake"}
_STALL_SECONDS = 5
# Well under what either store delivers.
_ROWS_PER_SECOND = 300_000


def run(testbed: Testbed, options: Options) -> Report:
    if SLUICE not in options.engines:
        return Report()
    expected = testbed.reference.row_count("lineitem")
    peaks: dict[str, int | None] = {}
    failures = []
    for origin, layout in _LAYOUT_BY_ORIGIN.items():
        with Sluice(testbed.sources(layout).sluice_config(), call_timeout=options.timeout) as server:
            progress(f"streaming lineitem from {origin}")
            try:
                count = _read_slowly(server)
                problem = None if count == expected else f"{count} rows instead of {expected}"
            except QUERY_ERRORS as error:
                problem = str(error)
            peaks[origin] = server.peak_rss() if problem is None else None
        if problem is not None:
            failures.append(Failure(SLUICE, f"stream from {origin}", problem))

    measured = [peak / MEGABYTE for peak in peaks.values() if peak is not None]
    rows = [[origin, show_megabytes(peak)] for origin, peak in peaks.items()]
    return Report(
        tables=[Table("stream: lineitem to a slow reader", ["From", "Sluice's peak memory, MB"], rows)],
        figures={"peak_rss": peaks},
        failures=failures,
        verdicts=[Verdict(targets.STREAM_MEMORY, max(measured) if len(measured) == len(peaks) else None)],
    )


def _read_slowly(server: Sluice) -> int:
    count = 0
    with server.connect(cache="off") as connection, connection.cursor() as cursor:
        # The driver reads ahead until this queue is full, and only then does gRPC's flow control hold the server up.
        cursor.adbc_statement.set_options(**{StatementOptions.QUEUE_SIZE.value: "1"})
        cursor.execute("SELECT * FROM lineitem")
        time.sleep(_STALL_SECONDS)
        for batch in cursor.fetch_record_batch():
            count += batch.num_rows
            time.sleep(batch.num_rows / _ROWS_PER_SECOND)
    return count
