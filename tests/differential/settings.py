"""How much to run. `SLUICE_DIFF_SEEDS=7,100-120 SLUICE_DIFF_QUERIES=1000 pytest tests/differential` hunts further.

A seed fixes the data and the queries. Query N is the same however many are run, and `SLUICE_DIFF_ONLY=N` runs it alone.
A long run also needs `--timeout 0`.
"""

import os


def seeds():
    spans = (span.split("-") for span in os.environ.get("SLUICE_DIFF_SEEDS", "1").split(","))
    return [seed for span in spans for seed in range(int(span[0]), int(span[-1]) + 1)]


def query_numbers(default):
    if only := os.environ.get("SLUICE_DIFF_ONLY"):
        return [int(only)]
    return range(int(os.environ.get("SLUICE_DIFF_QUERIES", default)))


def is_sample(numbers):
    """Whether there are enough queries for their proportions to mean something."""
    return len(numbers) >= 40
