"""What a trial found, and how it is printed."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bench.targets import Target

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        widths = [max(3, *map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

        def line(cells: Sequence[str]) -> str:
            return "| " + " | ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]) + " |"

        return "\n".join([f"### {self.title}", "", *map(line, [self.header, rule, *self.rows])])


@dataclass(frozen=True)
class Failure:
    """An error or a wrong answer."""

    engine: str
    where: str
    problem: str


@dataclass(frozen=True)
class Verdict:
    """`measured` is None when a failure left nothing to measure."""

    target: Target
    measured: float | None

    @property
    def met(self) -> bool:
        return self.measured is not None and self.measured <= self.target.limit


@dataclass
class Report:
    """`figures` holds the numbers behind the tables, for the JSON file."""

    tables: list[Table] = field(default_factory=list)
    figures: dict[str, object] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)

    def markdown(self) -> str:
        failures = "\n".join(f"- **{each.engine} failed** on {each.where}: {each.problem}" for each in self.failures)
        return "\n\n".join(filter(None, [*(table.markdown() for table in self.tables), failures]))


def targets_table(verdicts: Iterable[Verdict]) -> Table:
    rows = [
        [
            verdict.target.subject,
            f"{verdict.target.limit:g}{verdict.target.unit}",
            "failed" if verdict.measured is None else f"{verdict.measured:.2f}{verdict.target.unit}",
            "met" if verdict.met else "missed",
        ]
        for verdict in verdicts
    ]
    return Table("Targets", ["Target", "At most", "Measured", "Verdict"], rows)


def ratio(value: float | None, baseline: float | None) -> float | None:
    return value / baseline if value is not None and baseline else None


def show_milliseconds(seconds: float | None) -> str:
    return "failed" if seconds is None else f"{seconds * 1000:,.1f}"


def show_megabytes(size: int | None) -> str:
    return "failed" if size is None else f"{size / MEGABYTE:,.1f}"


def show_ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}x"


def progress(message: str) -> None:
    """Goes to standard error, which leaves standard output as pure Markdown."""
    print(f"bench: {message}", file=sys.stderr, flush=True)
