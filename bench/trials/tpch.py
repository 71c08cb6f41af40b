"""The 22 queries on each layout: time, bytes sent by the databases, and peak memory."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from statistics import geometric_mean

from bench import targets
from bench.compare import Expected
from bench.engines import BASELINE, SLUICE, Engine
from bench.layouts import LAYOUTS, Store
from bench.options import Options
from bench.race import race, start_engines, whole_table
from bench.report import Failure, Report, Table, Verdict, progress, ratio, show_megabytes, show_milliseconds, show_ratio
from bench.testbed import Testbed
from bench.tpch import queries


@dataclass(frozen=True)
class _Query:
    name: str
    sql: str
    expected: Expected


@dataclass
class _Score:
    """One engine on one layout, by query name. A query that failed has no entry."""

    seconds: dict[str, float] = field(default_factory=dict)
    bytes_sent: dict[str, int] = field(default_factory=dict)
    peak_rss: int | None = None

    def geomean(self) -> float | None:
        return geometric_mean(self.seconds.values()) if self.seconds else None

    def geomean_against(self, baseline: "_Score") -> float | None:
        """Over the queries that both answered."""
        ratios = [
            seconds / baseline.seconds[name] for name, seconds in self.seconds.items() if name in baseline.seconds
        ]
        return geometric_mean(ratios) if ratios else None


def run(testbed: Testbed, options: Options) -> Report:
    texts = queries.render(options.scale, options.seed)
    workload = [_Query(f"Q{n}", texts[n], testbed.reference.expected(texts[n])) for n in options.queries]
    report = Report()
    for layout in options.layouts:
        heat = _Heat(testbed, options, layout, workload)
        heat.time()
        if options.count_bytes and set(LAYOUTS[layout].values()) != {Store.LAKE}:
            heat.count_bytes()
        report.tables += [_query_table(layout, workload, heat.scores), _summary_table(layout, workload, heat.scores)]
        report.failures += heat.failures
        report.figures[layout] = {
            engine: asdict(score) | {"geomean_seconds": score.geomean()} for engine, score in heat.scores.items()
        }
        if layout == "split" and len(workload) == len(texts) and {SLUICE, BASELINE} <= heat.scores.keys():
            sluice = heat.scores[SLUICE]
            measured = sluice.geomean_against(heat.scores[BASELINE]) if len(sluice.seconds) == len(workload) else None
            report.verdicts.append(Verdict(targets.SPLIT_GEOMEAN, measured))
    return report


class _Heat:
    """The workload on one layout."""

    def __init__(self, testbed: Testbed, options: Options, layout: str, workload: list[_Query]) -> None:
        self.scores = {engine: _Score() for engine in options.engines}
        self.failures: list[Failure] = []
        self._testbed = testbed
        self._options = options
        self._layout = layout
        self._workload = workload

    def time(self) -> None:
        with start_engines(self._testbed.sources(self._layout), self._options) as engines:
            progress(f"timing the queries on {self._layout}")
            for query in self._workload:
                for name, seconds in self._race(engines, query, self._options.repeat).items():
                    self.scores[name].seconds[query.name] = seconds
            for name, engine in engines.items():
                self.scores[name].peak_rss = engine.peak_rss()

    def count_bytes(self) -> None:
        """A pass of its own, because the counting proxy slows the engines down."""
        progress(f"counting bytes on {self._layout}")
        with (
            self._testbed.metered_sources(self._layout) as (sources, sent_so_far),
            start_engines(sources, self._options) as engines,
        ):
            for query in self._workload:
                for name, engine in engines.items():
                    before = sent_so_far()
                    if query.name in self.scores[name].seconds and self._race({name: engine}, query, rounds=1):
                        self.scores[name].bytes_sent[query.name] = sent_so_far() - before

    def _race(self, engines: Mapping[str, Engine], query: _Query, rounds: int) -> dict[str, float]:
        """The times of the engines that answered rightly."""
        label = f"{self._layout} {query.name}"
        check = query.expected.difference
        outcome = race(engines, query.sql, label=label, rounds=rounds, inspect=whole_table, find_fault=check)
        self.failures += outcome.failures
        return {name: seconds for name, seconds in outcome.seconds.items() if seconds is not None}


def _query_table(layout: str, workload: list[_Query], scores: dict[str, _Score]) -> Table:
    names = [query.name for query in workload]
    columns = {"Query": names}
    for engine, score in scores.items():
        columns[f"{engine} ms"] = [show_milliseconds(score.seconds.get(name)) for name in names]
        if engine != BASELINE and BASELINE in scores:
            baseline = scores[BASELINE].seconds
            columns[f"{engine} / {BASELINE}"] = [
                show_ratio(ratio(score.seconds.get(name), baseline.get(name))) for name in names
            ]
    for engine, score in scores.items():
        if score.bytes_sent:
            columns[f"{engine} MB"] = [show_megabytes(score.bytes_sent.get(name)) for name in names]
    return Table(f"{layout}: each query", list(columns), list(zip(*columns.values(), strict=True)))


def _summary_table(layout: str, workload: list[_Query], scores: dict[str, _Score]) -> Table:
    each = scores.values()
    rows = [
        ["Right answers", *(f"{len(score.seconds)} of {len(workload)}" for score in each)],
        ["Their geomean, ms", *(show_milliseconds(score.geomean()) for score in each)],
    ]
    if baseline := scores.get(BASELINE):
        rows.append([f"Against {BASELINE}", *(show_ratio(score.geomean_against(baseline)) for score in each)])
    if any(score.bytes_sent for score in each):
        rows.append(["MB sent by the databases", *(show_megabytes(sum(score.bytes_sent.values())) for score in each)])
    rows.append(["Peak memory, MB", *(show_megabytes(score.peak_rss) for score in each)])
    return Table(f"{layout}: in all", ["", *scores], rows)
