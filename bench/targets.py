"""What Sluice aims for. Each figure is an upper bound, set for scale 1."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    subject: str
    limit: float
    unit: str


SPLIT_GEOMEAN = Target("Geomean of the queries on split, against DuckDB's", 1.5, "x")
PULL = Target("Pulling lineitem from PostgreSQL, against DuckDB's time", 1.0, "x")
STREAM_MEMORY = Target("Peak memory while streaming lineitem to a slow reader", 300, " MB")
START = Target("From process start to the first answer", 200, " ms")
